//! Native code on both sides, for a source that is beyond the oracle's limits.
//!
//! Nothing then shows that the source is defined, or which floats it leaves open. So a difference counts only if the
//! source does the same at both levels of optimization, and if rounding cannot explain it.

use super::compilation::Compilation;
use super::lower;
use crate::evidence::{Evidence, Observer, Reason, Testimony, Witness};
use crate::fault::{Doubt, Fault, Step};
use crate::observation::Observation;
use crate::outcome::Outcome;
use crate::reference::Reference;
use crate::refine::refine;
use crate::tools::Tools;
use plumb_execute::OptLevel;
use plumb_ir::{Module, Type};
use plumb_lowering::{Ir, Tolerance};
use plumb_oracle::{Input, Number};
use std::time::Duration;

/// For one run.
const TIME: Duration = Duration::from_secs(20);

/// What another order of a sum might come to, as a share of the number and of the largest number that the run shows.
const ROUNDING: f64 = 1e-3;

/// A source, its passes, and what they have made of it with nothing judged.
pub(super) struct Sides<'a> {
    pub reference: &'a Reference,
    pub source: &'a Ir,
    pub compiled: &'a Compilation,
}

/// `limit` is what the oracle has reached. It stays the answer if the source does not run natively either.
pub(super) fn compare(tools: &mut Tools, sides: &Sides, inputs: &[Input], limit: Reason) -> Outcome {
    let mut outcome = Outcome::default();
    for input in inputs {
        let source = sides.run(tools, sides.source, input, OptLevel::O2).filter(Observation::has_returned);
        let Some(expected) = source.map(|run| run.within(sides.reference.meaning.terms.tolerance)) else { continue };
        let actual = sides.run(tools, &sides.compiled.current.ir, input, OptLevel::O2);
        let evidence = match &actual {
            Some(actual) => sides.judge(tools, input, &expected, actual),
            None => Evidence::Unknown(Reason::NotExecuted(format!("{limit}, and the compiled IR does not lower"))),
        };
        let position = outcome.expected.len();
        outcome.expected.push(expected.clone());
        outcome.actual.extend(actual.clone());
        outcome.ran_on = Some("the CPU".into());
        if let (Evidence::Violated(witness), Some(actual)) = (&evidence, actual) {
            outcome.faults.push(sides.first_fault(tools, input, expected, (witness.clone(), actual)));
            break;
        }
        outcome.testimonies.push(Testimony { observer: Observer::Native, input: Some(position), evidence });
    }
    if outcome.expected.is_empty() { Outcome::unknown(limit) } else { outcome }
}

impl Sides<'_> {
    fn run(&self, tools: &mut Tools, ir: &Ir, input: &Input, level: OptLevel) -> Option<Observation> {
        let mut program = lower::lowered(&mut *tools.compiler, self.reference, ir, level)?;
        program.running.time = TIME;
        program.running.memory *= 4;
        tools.native.run(&program, std::slice::from_ref(input)).ok()?.pop()
    }

    fn judge(&self, tools: &mut Tools, input: &Input, expected: &Observation, actual: &Observation) -> Evidence {
        let evidence = refine(expected, actual);
        if !matches!(evidence, Evidence::Violated(_)) {
            return evidence;
        }
        if self.departure(expected, actual).is_none() {
            return Evidence::Unknown(Reason::MayBeRounding);
        }
        match self.run(tools, self.source, input, OptLevel::O0) {
            Some(again) if self.departure(expected, &again).is_none() => evidence,
            _ => {
                let why = "the source is beyond the oracle's limits, and may be undefined: it differs at -O0 and -O2";
                Evidence::Unknown(Reason::NotExecuted(why.into()))
            }
        }
    }

    /// A violation that rounding does not explain.
    fn departure(&self, expected: &Observation, actual: &Observation) -> Option<Witness> {
        let magnitude = |(_, number)| match number {
            Number::Float(float) | Number::Near(float, _) if f64::is_finite(float) => float.abs(),
            _ => 0.0,
        };
        let largest = expected.numbers().map(magnitude).fold(0.0, f64::max);
        let share = if has_short_floats(&self.reference.program) { f64::INFINITY } else { ROUNDING };
        let rounding = Tolerance { relative: 0.0, absolute: share * largest.max(f64::MIN_POSITIVE) };
        if let Evidence::Violated(witness) = refine(&expected.clone().within(rounding), actual) {
            Some(witness)
        } else {
            None
        }
    }

    /// Bisects the passes. `wrong` is what the IR after the last one shows.
    fn first_fault(
        &self,
        tools: &mut Tools,
        input: &Input,
        expected: Observation,
        mut wrong: (Witness, Observation),
    ) -> Fault {
        let passes = &self.compiled.passes[..self.compiled.done];
        let mut before = self.source.clone();
        let mut after = self.compiled.current.ir.clone();
        let mut suspects = 0..passes.len();
        while suspects.len() > 1 {
            let middle = suspects.start + suspects.len() / 2;
            let Ok(ir) = tools.compiler.compile(&before, &passes[suspects.start..middle], &self.reference.settings)
            else {
                break;
            };
            let Some(run) = self.run(tools, &ir, input, OptLevel::O2) else { break };
            match self.departure(&expected, &run) {
                Some(witness) => {
                    wrong = (witness, run);
                    after = ir;
                    suspects.end = middle;
                }
                None => {
                    before = ir;
                    suspects.start = middle;
                }
            }
        }
        let (mut witness, observation) = wrong;
        if let Evidence::Violated(exact) = refine(&expected, &observation) {
            witness.symptom = exact.symptom;
        }
        let reference =
            Reference { inputs: vec![input.clone()], observations: vec![expected], ..self.reference.clone() };
        let fault = self.compiled.fault(&reference, Step::Native(OptLevel::O2), 0, witness);
        Fault {
            doubt: Some(Doubt::BeyondTheOracle { suspects: passes[suspects.clone()].into() }),
            position: suspects.start,
            before: Some(before),
            after: Some(after),
            observation: Some(observation),
            ..fault
        }
    }
}

/// In those, a long sum can come to almost anything in another order.
fn has_short_floats(module: &Module) -> bool {
    let is_short = |ty: &Type| matches!(ty, Type::Float(_)) && ty.width().is_some_and(|width| width < 32);
    module.root().definitions().into_iter().any(|value| is_short(module.type_of(value).element()))
}
