//! Noting what a case has reached of the compiler.

use super::{Exam, Examined, Harness, Origin};
use crate::Error;
use crate::jobs::locked;
use plumb_check::Outcome;
use plumb_generator::{Feedback, Parent};
use plumb_lowering::{Compiler, Pass, TO_BINARY, for_a_shell};

impl Harness {
    /// `compiler` has the breakpoints, and has just checked the case.
    pub(super) fn note_reach(
        &self,
        compiler: &mut dyn Compiler,
        exam: &Exam,
        outcome: &Outcome,
        examined: &mut Examined,
    ) -> Result<(), Error> {
        examined.reached = compiler.take_hits();
        examined.features = outcome.effects.features.clone();
        let mut gain = locked(&self.reached).insert(&examined.reached);
        let mut features = locked(&self.features);
        let new_features = examined.features.iter().filter(|&&feature| features.insert(feature)).count();
        drop(features);
        if self.is_blind() {
            gain.pairs = new_features;
        }
        let has_a_fault = !outcome.faults.is_empty();
        examined.feedback = Feedback { gain, has_a_fault, ..Feedback::default() };
        let is_kept = matches!(exam.origin, Origin::Kept(_));
        let Some(corpus) = self.corpus.as_ref().filter(|_| gain.has_code() && !is_kept) else { return Ok(()) };
        let plan = &exam.case.plan;
        let lowering = if plan.is_aimed { &outcome.effects.lowering } else { &plan.lowering };
        let to_binary = Vec::from_iter(outcome.compiled.then(|| Pass::new(TO_BINARY, "format=isa")));
        let flags = for_a_shell(&compiler.arguments(&[&plan.optimizations[..], lowering, &to_binary].concat()));
        let number = exam.origin.number();
        Ok(corpus.add(&flags, &Parent::of(exam.case, number, gain), has_a_fault)?)
    }

    /// Whether the compiler tells of neither blocks nor patterns. What its passes changed is then all there is to go by.
    pub(crate) fn is_blind(&self) -> bool {
        locked(&self.reached).is_empty()
    }
}
