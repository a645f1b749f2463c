//! Leaving out the work on a case that is unlikely to show anything new.
//!
//! What is left out depends on the cases before, so a campaign that has to be repeatable does it all.

use plumb_check::{Stage, kinds_of_ops};
use plumb_diagnose::Diagnosis;
use plumb_ir::Module;
use plumb_reports::Features;
use std::collections::HashMap;

/// The first cases of a run go all the way. Most have something new, and whoever runs a few wants all that they show.
const CASES_IN_FULL: u64 = 2_000;

/// A fault may need only other values, so one in so many modules with nothing new goes through a stage all the same.
const ONE_IN_SAMPLED: u64 = 3;

/// Once more than this many faults in a row with one [`Look`] have been one finding, only one in this many is blamed.
const REPEATS_TO_TRUST: u64 = 8;

#[derive(Default)]
pub(crate) struct Thrift {
    cases: u64,
    lowering: Novelty,
    native_code: Novelty,
    streaks: HashMap<Look, Streak>,
}

/// What has gone through a stage.
#[derive(Default)]
struct Novelty {
    kinds_of_ops: Features,
    modules_with_nothing_new: u64,
}

/// What a crash, a hang or invalid IR looks like before any blame.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Look {
    id: String,
    pass: Option<String>,
    symptom: String,
}

struct Streak {
    finding: String,
    length: u64,
}

impl Look {
    /// `None` for a silent fault. Those of one pass all look alike, so each has to be blamed.
    pub fn of(fault: Diagnosis) -> Option<Self> {
        let Diagnosis { id, pass, symptom, verdict, .. } = fault;
        (!verdict.is_silent()).then_some(Self { id, pass, symptom })
    }
}

impl Thrift {
    pub(super) fn count_a_case(&mut self) {
        self.cases += 1;
    }

    fn has_begun(&self) -> bool {
        self.cases >= CASES_IN_FULL
    }

    /// Whether a module, which the oracle finds right, can do without a stage.
    pub(super) fn skips(&mut self, stage: Stage, module: &Module) -> bool {
        let novelty = match stage {
            Stage::Lowering => &mut self.lowering,
            Stage::NativeCode => &mut self.native_code,
        };
        let new_kinds = kinds_of_ops(module).into_iter().filter(|&kind| novelty.kinds_of_ops.insert(kind)).count();
        if new_kinds > 0 {
            return false;
        }
        novelty.modules_with_nothing_new += 1;
        !novelty.modules_with_nothing_new.is_multiple_of(ONE_IN_SAMPLED) && self.has_begun()
    }

    /// The findings that the faults of a case repeat, unless one of them has to be blamed.
    pub(super) fn recognize(&self, looks: &[Option<Look>]) -> Option<Vec<String>> {
        let looks: Vec<&Look> = looks.iter().map(Option::as_ref).collect::<Option<_>>()?;
        let trusted = |look: &&Look| {
            let streak = self.streaks.get(*look)?;
            let is_due = streak.length.is_multiple_of(REPEATS_TO_TRUST);
            (streak.length > REPEATS_TO_TRUST && !is_due).then(|| streak.finding.clone())
        };
        looks.iter().map(trusted).collect::<Option<_>>().filter(|_| self.has_begun())
    }

    /// Notes which finding a fault has been counted for, if for any.
    pub(super) fn note(&mut self, look: Look, finding: Option<&String>) {
        let before = self.streaks.remove(&look).filter(|streak| Some(&streak.finding) == finding);
        if let Some(finding) = finding.cloned() {
            self.streaks.insert(look, Streak { finding, length: before.map_or(0, |streak| streak.length) + 1 });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn begun() -> Thrift {
        Thrift { cases: CASES_IN_FULL, ..Thrift::default() }
    }

    fn module(op: &str, ty: &str) -> Module {
        plumb_ir::read(&format!("%0 = \"{op}\"() : () -> {ty}")).unwrap()
    }

    #[test]
    fn a_stage_gets_each_new_kind_of_op_and_a_sample_of_the_rest() {
        let mut thrift = begun();
        let old = module("a.old", "i32");
        assert!(!thrift.skips(Stage::Lowering, &old));
        assert_eq!((0..30).filter(|_| !thrift.skips(Stage::Lowering, &old)).count(), 10);
        assert!(!thrift.skips(Stage::Lowering, &module("a.new", "i32")));
        assert!(!thrift.skips(Stage::Lowering, &module("a.old", "vector<2xi32>")));
        assert!(!thrift.skips(Stage::NativeCode, &old), "each stage has a memory of its own");
    }

    #[test]
    fn the_first_cases_skip_nothing() {
        let mut thrift = Thrift::default();
        assert!((0..10).all(|_| !thrift.skips(Stage::NativeCode, &module("a.old", "i32"))));
    }

    #[test]
    fn a_repeat_is_trusted_until_a_sample_turns_out_to_be_another_finding() {
        let mut thrift = begun();
        let look = Look { id: "crash".into(), pass: None, symptom: String::new() };
        let is_blamed = |thrift: &mut Thrift, truth: &str| {
            let recognized = thrift.recognize(&[Some(look.clone())]).map(|mut findings| findings.remove(0));
            thrift.note(look.clone(), Some(recognized.as_ref().unwrap_or(&truth.into())));
            recognized.is_none()
        };
        assert!((0..9).all(|_| is_blamed(&mut thrift, "first")));
        assert_eq!((0..80).filter(|_| is_blamed(&mut thrift, "first")).count(), 10);
        assert_eq!(thrift.recognize(&[Some(look.clone()), None]), None, "a silent fault beside it is blamed");
        assert_eq!((0..16).filter(|_| is_blamed(&mut thrift, "second")).count(), 9);
        assert_eq!(thrift.recognize(&[Some(look.clone())]), Some(vec!["second".into()]));
    }
}
