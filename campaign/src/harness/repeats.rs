//! Recognizing a repeat of a crash, a hang or invalid IR without blaming it.

use plumb_check::{Fault, Tools};
use plumb_diagnose::{Diagnosis, Effort, blame};
use plumb_generator::TestCase;
use std::collections::HashMap;

/// Once more than this many faults in a row with one signature have been one finding, only one in this many is blamed.
const REPEATS_TO_TRUST: u64 = 8;

/// What can be told of a fault at no cost: its pass, and its stack or its message.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    id: String,
    pass: Option<String>,
    symptom: String,
}

#[derive(Default)]
pub(super) struct Repeats(HashMap<Signature, Streak>);

struct Streak {
    finding: String,
    length: u64,
}

impl Signature {
    /// `None` for a silent fault. Those of one pass all look alike, so each has to be blamed.
    pub fn of(tools: &mut Tools, case: &TestCase, fault: &Fault) -> Option<Self> {
        if fault.verdict().is_silent() {
            return None;
        }
        let Diagnosis { id, pass, symptom, .. } = blame(tools, case, fault, Effort::Pass);
        Some(Self { id, pass, symptom })
    }
}

impl Repeats {
    /// The findings that the faults of a case repeat, unless one of them has to be blamed.
    pub fn recognize(&self, signatures: &[Option<Signature>]) -> Option<Vec<String>> {
        let trusted = |signature: &Option<Signature>| {
            let streak = self.0.get(signature.as_ref()?)?;
            let is_due = streak.length.is_multiple_of(REPEATS_TO_TRUST);
            (streak.length > REPEATS_TO_TRUST && !is_due).then(|| streak.finding.clone())
        };
        signatures.iter().map(trusted).collect()
    }

    /// Notes which finding a fault has been counted for, if for any.
    pub fn note(&mut self, signature: Signature, finding: Option<&String>) {
        let before = self.0.remove(&signature).filter(|streak| Some(&streak.finding) == finding);
        if let Some(finding) = finding.cloned() {
            self.0.insert(signature, Streak { finding, length: before.map_or(0, |streak| streak.length) + 1 });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_is_trusted_until_a_sample_turns_out_to_be_another_finding() {
        let mut repeats = Repeats::default();
        let crash = Signature { id: "crash".into(), pass: None, symptom: String::new() };
        let is_blamed = |repeats: &mut Repeats, truth: &str| {
            let recognized = repeats.recognize(&[Some(crash.clone())]).map(|mut findings| findings.remove(0));
            repeats.note(crash.clone(), Some(recognized.as_ref().unwrap_or(&truth.into())));
            recognized.is_none()
        };
        assert!((0..9).all(|_| is_blamed(&mut repeats, "first")));
        assert_eq!((0..80).filter(|_| is_blamed(&mut repeats, "first")).count(), 10);
        assert_eq!(repeats.recognize(&[Some(crash.clone()), None]), None, "a silent fault beside it is blamed");
        assert_eq!((0..16).filter(|_| is_blamed(&mut repeats, "second")).count(), 9);
        assert_eq!(repeats.recognize(&[Some(crash.clone())]), Some(vec!["second".into()]));
    }
}
