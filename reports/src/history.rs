//! What has become of a finding from build to build, and what its user has said of it.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    pub state: FindingState,
    /// It outlasts a fix and a regression.
    pub mark: Option<Mark>,
    /// The names of builds.
    pub first_seen: Option<String>,
    pub last_seen: Option<String>,
    pub fixed_on: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingState {
    #[default]
    Open,
    Filed,
    Ignored,
    Fixed,
    /// It was fixed, and is back. So it stays until it is marked or fixed again.
    Regressed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub state: MarkKind,
    pub link: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkKind {
    Filed,
    Ignored,
}

impl History {
    pub fn is_fixed(&self) -> bool {
        self.state == FindingState::Fixed
    }

    /// That of a finding which is there, and has not come back.
    fn as_marked(&self) -> FindingState {
        self.mark.as_ref().map_or(FindingState::Open, |mark| mark.state.into())
    }

    pub fn note_seen(&mut self, build: &str) {
        // If another program shows it on the very build that seemed to fix it, it has never been away.
        if let Some(fixed_on) = self.fixed_on.take() {
            self.state = if fixed_on == build { self.as_marked() } else { FindingState::Regressed };
        }
        self.first_seen.get_or_insert_with(|| build.into());
        self.last_seen = Some(build.into());
    }

    pub fn note_fixed(&mut self, build: &str) {
        self.state = FindingState::Fixed;
        self.fixed_on.get_or_insert_with(|| build.into());
    }

    /// A fix or a regression stays in sight.
    pub fn set_mark(&mut self, mark: Option<Mark>) {
        self.mark = mark;
        if !matches!(self.state, FindingState::Fixed | FindingState::Regressed) {
            self.state = self.as_marked();
        }
    }

    /// For a user who has seen the finding as it is now, regressed or not.
    pub fn mark_anew(&mut self, mark: Option<Mark>) {
        self.mark = mark;
        if !self.is_fixed() {
            self.state = self.as_marked();
        }
    }

    /// Adds a later record of the same finding. The mark stays, since the user may have changed it meanwhile.
    pub(crate) fn join(&mut self, other: &Self) {
        self.first_seen = self.first_seen.take().or(other.first_seen.clone());
        if let Some(build) = other.last_seen.as_ref().filter(|_| !other.is_fixed()) {
            self.note_seen(build);
        }
    }
}

impl From<MarkKind> for FindingState {
    fn from(kind: MarkKind) -> Self {
        match kind {
            MarkKind::Filed => Self::Filed,
            MarkKind::Ignored => Self::Ignored,
        }
    }
}

impl Display for FindingState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl Display for MarkKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fault_that_was_away_for_a_whole_build_has_regressed() {
        let after_a_fix_on_b = |build| {
            let mut history = History::default();
            history.note_seen("a");
            history.mark_anew(Some(Mark { state: MarkKind::Filed, link: None }));
            history.note_fixed("b");
            history.note_seen(build);
            history.state
        };
        assert_eq!(["b", "c"].map(after_a_fix_on_b), [FindingState::Filed, FindingState::Regressed]);
    }
}
