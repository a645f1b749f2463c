//! What `finding.json` holds.

use crate::{History, title};
use plumb_check::{Detours, FlagOwner, Forgiven, Verdict};
use plumb_diagnose::{Culprit, Diagnosis, Examination, Need, Reduction, Reproducer};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    /// The same for all findings that one fix would mend. It is the id in a finding from before there were causes.
    pub cause: String,
    /// The id that it would have, had another cause not been the first to show there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split_from: Option<String>,
    /// What is wrong, in one line.
    #[serde(default)]
    pub title: String,
    #[serde(flatten)]
    pub history: History,
    pub kind: Kind,
    pub verdict: Verdict,
    /// It tells apart the symptoms of one verdict, whatever the program.
    pub symptom: String,
    pub pass: Option<String>,
    pub pattern: Option<String>,
    pub op: Option<String>,
    /// The cases that showed it, or would have if it had not been forgiven.
    pub hits: u64,
    /// The seed and the number of the first such case. Neither exists under cargo-fuzz.
    pub seed: Option<u64>,
    pub first_case: Option<u64>,
    /// The report of the same fault, and that of a built-in known one which shows in the same place.
    pub known: Option<String>,
    #[serde(default)]
    pub may_be: Option<String>,
    pub disputed: Option<String>,
    pub message: String,
    /// The flag that is forgiven on the ops which the pattern makes.
    pub false_flag: Option<String>,
    /// The op that has that flag, if it is forgiven on every such op instead.
    #[serde(default, rename = "promiser")]
    pub flagged_op: Option<String>,
    /// The ids that reduction has shown to be this finding too.
    #[serde(default)]
    pub merged: Vec<String>,
    /// What the reduced program cannot do without, if that is part of the id.
    #[serde(default)]
    pub needs: BTreeSet<Need>,
    /// The ops that stand out in that program, if the first is part of the id.
    #[serde(default)]
    pub telling_ops: Vec<String>,
    #[serde(default)]
    pub reduced: Option<Reduction>,
    /// The `--run-with` that has shown it. It is never run from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Where it lies now, whatever was stored.
    pub dir: String,
}

/// What it takes to show a finding again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A check of its program.
    Check,
    /// Another compiler: the one that made the IR for `--after`, or that of `--run-with`.
    External,
    /// The audit whose rule it breaks.
    Audit,
}

impl From<&Diagnosis> for Finding {
    fn from(diagnosis: &Diagnosis) -> Self {
        let forgiven = diagnosis.forgiven();
        let flagged_op = |forgiven: Forgiven| if let FlagOwner::Op(op) = forgiven.owner { Some(op) } else { None };
        Self {
            id: diagnosis.id.clone(),
            cause: diagnosis.cause.clone(),
            split_from: None,
            title: title::what_is_wrong(diagnosis, false),
            history: History::default(),
            kind: match diagnosis.culprit {
                Culprit::External(_) => Kind::External,
                Culprit::Audit { .. } => Kind::Audit,
                _ => Kind::Check,
            },
            verdict: diagnosis.verdict,
            symptom: diagnosis.symptom.clone(),
            pass: diagnosis.pass.clone(),
            pattern: diagnosis.culprit.pattern().map(Into::into),
            op: diagnosis.op.clone(),
            hits: 1,
            seed: None,
            first_case: None,
            known: None,
            may_be: None,
            disputed: diagnosis.disputed.clone(),
            message: diagnosis.message.clone(),
            false_flag: forgiven.as_ref().map(|forgiven| forgiven.flag.to_string()),
            flagged_op: forgiven.and_then(flagged_op),
            merged: Vec::new(),
            needs: BTreeSet::new(),
            telling_ops: diagnosis.telling_ops.clone(),
            reduced: None,
            command: None,
            dir: String::new(),
        }
    }
}

impl From<&Reproducer> for Finding {
    fn from(reproducer: &Reproducer) -> Self {
        let mut finding = Self::from(&reproducer.diagnosis);
        finding.needs = reproducer.needs.clone();
        finding.reduced = reproducer.reduction;
        finding.title = title::what_is_wrong(&reproducer.diagnosis, reproducer.reduction.is_some());
        reproducer.other_ids.iter().for_each(|id| finding.merge(id));
        finding
    }
}

impl Finding {
    /// Forgives the flags that these findings' patterns set falsely.
    pub fn detours<'f>(findings: impl Iterator<Item = &'f Self>) -> Detours {
        let mut detours = Detours::default();
        findings.for_each(|finding| finding.step_around(&mut detours));
        detours
    }

    pub fn step_around(&self, detours: &mut Detours) {
        if self.history.is_fixed() {
            return;
        }
        let owner = self.flagged_op.as_deref().or(self.pattern.as_deref());
        let words = owner.zip(self.false_flag.as_deref());
        if let Some(forgiven) = words.and_then(|(owner, flag)| Forgiven::from_words(&self.id, owner, flag)) {
            detours.forgive(forgiven);
        }
    }

    /// The id that users' lists have for it.
    pub fn plain_id(&self) -> &str {
        self.split_from.as_deref().unwrap_or(&self.id)
    }

    /// Whether it was stored before there were causes.
    pub fn lacks_a_cause(&self) -> bool {
        self.cause == self.id
    }

    /// Whether both tell their mechanism, and those differ. With no pattern, that takes a reduced program.
    pub fn has_another_cause_than(&self, other: &Self) -> bool {
        let tells = |own: &Self| !own.lacks_a_cause() && (own.reduced.is_some() || own.pattern.is_some());
        self.cause != other.cause && tells(self) && tells(other)
    }

    /// With an id of its own, for when a finding of another cause has the plain one.
    pub fn split_off(self) -> Self {
        let hash = self.cause.rsplit('-').next().unwrap_or_default();
        Self { id: format!("{}-{hash}", self.plain_id()), split_from: Some(self.plain_id().into()), ..self }
    }

    /// Whether no code is blamed for a program's fault, and it has this finding's op and draws the same complaint from
    /// the verifier.
    pub fn is_echoed_by(&self, reproducer: &Reproducer) -> bool {
        let diagnosis = &reproducer.diagnosis;
        [diagnosis.verdict, self.verdict] == [Verdict::InvalidIr; 2]
            && !diagnosis.is_settled()
            && self.reduced.is_some()
            && diagnosis.symptom == self.symptom
            && reproducer.module.has(|op| self.op.as_deref() == Some(&op.name))
    }

    /// Whether one pass has one symptom on both programs, and one of them has the other's most telling op.
    ///
    /// Reduction then has most likely left in an op that only makes a buffer, and that op has got into the id.
    pub fn is_akin_to(&self, other: &Self) -> bool {
        let has_first =
            |own: &Self, other: &Self| other.telling_ops.first().is_some_and(|op| own.telling_ops.contains(op));
        let symptom =
            |finding: &Self| (finding.verdict, finding.pass.clone(), finding.disputed.clone(), finding.symptom.clone());
        (has_first(self, other) || has_first(other, self)) && symptom(self) == symptom(other)
    }

    /// A fault with no pattern has its id only once it is reduced, so the pass has to do.
    fn is_shown_by(&self, fault: &Diagnosis) -> bool {
        let is_nameless = self.pattern.is_none() || fault.culprit.pattern().is_none() || self.verdict.is_death();
        self.plain_id() == fault.id
            || self.cause == fault.cause
            || self.merged.contains(&fault.id)
            || (self.pass == fault.pass && is_nameless)
    }

    /// Going by a check of its program, if that can tell.
    pub fn is_fixed_in(&self, Examination { outcome, diagnoses }: &Examination) -> Option<bool> {
        match diagnoses.first() {
            Some(fault) if self.is_shown_by(fault) => Some(false),
            // Another fault leaves the question open, unless it comes after the finding's own pass.
            Some(fault) => fault
                .passes
                .0
                .iter()
                .take(fault.position)
                .any(|own| self.pass.as_ref() == Some(&own.name))
                .then_some(true),
            // What a device has shown stays open where there is none.
            None => {
                (outcome.verdict() == Verdict::Agree && (outcome.executed() || self.pass.is_some())).then_some(true)
            }
        }
    }

    /// With the hits and the other ids of a second record of the same fault.
    pub fn joined(mut self, other: &Self) -> Self {
        other.merged.iter().map(String::as_str).chain([other.plain_id()]).for_each(|id| self.merge(id));
        self.history.join(&other.history);
        Self { hits: self.hits.saturating_add(other.hits), reduced: self.reduced.or(other.reduced), ..self }
    }

    pub(crate) fn blame(&self) -> String {
        blame(self.verdict, self.pass.as_deref(), self.pattern.as_deref(), self.op.as_deref())
    }

    pub fn headline(&self) -> String {
        format!("{} {}", self.verdict, self.blame())
    }

    /// Its title, or else its headline if it was stored with none.
    pub fn caption(&self) -> String {
        if self.title.is_empty() { self.headline() } else { self.title.clone() }
    }

    /// The gravest come first, and within a verdict they go by pass.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.verdict, self.pass.clone(), self.id.clone())
    }

    /// Notes that a fault with this id has turned out to be this finding.
    pub fn merge(&mut self, id: &str) {
        if id != self.plain_id() && !self.merged.iter().any(|merged| merged == id) {
            self.merged.push(id.into());
        }
    }
}

/// Such as "in canonicalize (ForOpTensorCastFolder on scf.for)".
pub fn blame(verdict: Verdict, pass: Option<&str>, pattern: Option<&str>, op: Option<&str>) -> String {
    let other = if matches!(verdict, Verdict::BackendMismatch | Verdict::UninitRead) {
        "native code"
    } else {
        "the compiled IR"
    };
    let place = format!("in {}", pass.unwrap_or(other));
    match (pattern, op) {
        (Some(pattern), Some(op)) => format!("{place} ({pattern} on {op})"),
        (Some(one), None) | (None, Some(one)) => format!("{place} ({one})"),
        (None, None) => place,
    }
}
