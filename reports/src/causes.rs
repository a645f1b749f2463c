//! Findings grouped by what one fix would mend, which is what people count, read and mark.

use crate::{Finding, FindingState, Mark, MarkKind};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

pub struct Cause<'f> {
    pub standing: Standing,
    /// There is at least one. The first is the one to read.
    pub findings: Vec<&'f Finding>,
}

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It was first seen on the latest build.
    New,
    Regressed,
    /// The latest build has fixed it.
    Fixed,
    /// An earlier build had it too, and nobody has dealt with it.
    Open,
    Disputed,
    Filed,
    Known,
    Ignored,
    FixedEarlier,
}

impl Standing {
    pub const ALL: [Self; 9] = [
        Self::New,
        Self::Regressed,
        Self::Fixed,
        Self::Open,
        Self::Disputed,
        Self::Filed,
        Self::Known,
        Self::Ignored,
        Self::FixedEarlier,
    ];

    pub fn heading(self) -> &'static str {
        match self {
            Self::New => "New",
            Self::Regressed => "Regressed",
            Self::Fixed => "Fixed",
            Self::Open => "Open",
            Self::Disputed => "Disputed",
            Self::Filed => "Filed",
            Self::Known => "Known",
            Self::Ignored => "Ignored",
            Self::FixedEarlier => "Fixed earlier",
        }
    }

    pub fn needs_a_look(self) -> bool {
        matches!(self, Self::New | Self::Regressed | Self::Open)
    }
}

impl Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.heading().to_lowercase().replace(' ', "-"))
    }
}

/// By their standing, and within that the silent ones first. `latest` has the names of the builds that ran last.
pub fn causes<'f>(findings: &'f [Finding], latest: &BTreeSet<String>) -> Vec<Cause<'f>> {
    let mut groups = BTreeMap::<&str, Vec<&Finding>>::new();
    for finding in findings {
        groups.entry(&finding.cause).or_default().push(finding);
    }
    let cause = |mut findings: Vec<&'f Finding>| {
        findings.sort_by_cached_key(|own| {
            let size = own.reduced.map_or(usize::MAX, |reduced| reduced.ops);
            (own.history.is_fixed(), own.disputed.is_some(), own.verdict, size, own.id.clone())
        });
        let cause = Cause { standing: Standing::Open, findings };
        Cause { standing: cause.standing_on(latest), ..cause }
    };
    let mut causes: Vec<Cause> = groups.into_values().map(cause).collect();
    causes.sort_by_cached_key(|cause| (cause.standing, !cause.is_silent(), cause.first().rank()));
    causes
}

impl<'f> Cause<'f> {
    pub fn first(&self) -> &'f Finding {
        self.findings[0]
    }

    pub fn is_silent(&self) -> bool {
        self.first().verdict.is_silent()
    }

    pub fn known(&self) -> Option<&'f str> {
        self.findings.iter().find_map(|finding| finding.known.as_deref())
    }

    pub fn may_be(&self) -> Option<&'f str> {
        self.findings.iter().find_map(|finding| finding.may_be.as_deref()).filter(|_| self.known().is_none())
    }

    pub fn mark(&self) -> Option<&'f Mark> {
        self.findings.iter().find_map(|finding| finding.history.mark.as_ref())
    }

    pub fn filed_as(&self) -> Option<&'f str> {
        self.mark().filter(|mark| mark.state == MarkKind::Filed)?.link.as_deref()
    }

    /// Why it needs no look, though it is there.
    pub(crate) fn excuse(&self) -> Option<String> {
        let detail = match self.standing {
            Standing::Known => self.known().map(String::from),
            Standing::Filed | Standing::Ignored => self.mark()?.link.clone(),
            Standing::Disputed => self.first().disputed.as_ref().map(|reading| format!("it assumes that {reading}")),
            _ => return None,
        };
        Some(format!("{}{}", self.standing, detail.map(|detail| format!(": {detail}")).unwrap_or_default()))
    }

    fn standing_on(&self, latest: &BTreeSet<String>) -> Standing {
        // With no campaign in the folder, or a finding from before builds had names, there is no earlier build.
        let is_latest =
            |build: &Option<String>| latest.is_empty() || build.as_ref().is_none_or(|own| latest.contains(own));
        let histories = || self.findings.iter().map(|finding| &finding.history);
        let first = self.first();
        match self.mark().map(|mark| mark.state) {
            Some(MarkKind::Ignored) => Standing::Ignored,
            _ if first.history.is_fixed() && histories().any(|own| is_latest(&own.fixed_on)) => Standing::Fixed,
            _ if first.history.is_fixed() => Standing::FixedEarlier,
            _ if histories().any(|own| own.state == FindingState::Regressed) => Standing::Regressed,
            Some(MarkKind::Filed) => Standing::Filed,
            None if self.known().is_some() => Standing::Known,
            None if first.disputed.is_some() => Standing::Disputed,
            None if histories().all(|own| is_latest(&own.first_seen)) => Standing::New,
            None => Standing::Open,
        }
    }
}
