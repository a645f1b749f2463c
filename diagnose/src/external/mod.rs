//! The faults of a user's own compiler and runtime: confirming one, and reducing its function.
//!
//! The function stays open, with one input, since such a compiler takes no `main` that prints.

mod edits;
mod reduce;

use crate::blame::Effort;
use crate::culprit::{Culprit, Elsewhere};
use crate::diagnosis::Diagnosis;
use crate::examine::{Examination, examine};
use crate::function::Answer;
use crate::triage::Reduction;
use plumb_check::{Detours, Error, Fault, Observation, Options, Symptom, Tools};
use plumb_generator::TestCase;
use plumb_ir::{Module, Op};
use plumb_oracle::{Input, Number};
use std::collections::BTreeSet;
use std::time::Instant;

/// What any function needs to have values and to return them.
const SCAFFOLDING: [&str; 5] = ["func.", ".constant", ".const", ".yield", "tensor.empty"];

/// A function, one input, and the fault that the command has on them.
#[derive(Clone)]
pub struct Mismatch {
    pub case: TestCase,
    pub diagnosis: Diagnosis,
    /// What the oracle gives, and what the command does if it has come to its end.
    pub expected: Observation,
    pub actual: Option<Observation>,
    /// What the command has printed, if it has died.
    pub output: Option<String>,
    pub reduction: Option<Reduction>,
}

/// The answer for a user's function. `name` is what they call it.
pub fn examine_externally(tools: &mut Tools, case: TestCase, name: &str) -> Result<Answer, Error> {
    let examination = examine(tools, &case, Options::thorough(&Detours::default()), Effort::Culprit)?;
    let Some(fault @ Fault { observation: Some(actual), .. }) = examination.outcome.faults.first() else {
        return Ok(Answer::new(case, examination));
    };
    let input = fault.reference.inputs[0].clone();
    let expected = Some(numbers(&fault.reference.observations[0]));
    let actual = Some(numbers(actual));
    let message = format!("for @{name}({input}), {}", examination.message());
    Ok(Answer { message, expected, actual, ..Answer::new(TestCase { inputs: vec![input], ..case }, examination) })
}

fn numbers(observation: &Observation) -> Vec<Number> {
    observation.numbers().map(|(_, number)| number).collect()
}

impl Mismatch {
    /// The first input of the case on which the command, given that one alone, has such a fault.
    pub fn confirm(tools: &mut Tools, case: &TestCase, like: &Diagnosis, has_time: &dyn Fn() -> bool) -> Option<Self> {
        for input in &case.inputs {
            let shown = Self::shown_by(tools, case.program.clone(), &case.entry, input.clone(), like);
            if shown.is_some() || !has_time() {
                return shown;
            }
        }
        None
    }

    fn shown_by(tools: &mut Tools, program: Module, entry: &str, input: Input, like: &Diagnosis) -> Option<Self> {
        let case = TestCase { entry: entry.into(), inputs: vec![input], ..TestCase::new(program, &[]) };
        let Examination { outcome, diagnoses } =
            examine(tools, &case, Options::of_a_candidate(&Detours::default()), Effort::Pass).ok()?;
        let fault = outcome.faults.into_iter().next()?;
        let diagnosis = diagnoses.into_iter().next()?;
        if (diagnosis.verdict, &diagnosis.symptom) != (like.verdict, &like.symptom) {
            return None;
        }
        let output = if let Symptom::CompilerDied(death) = fault.witness.symptom { Some(death.output) } else { None };
        let expected = outcome.expected.into_iter().next()?;
        Some(Self { case, diagnosis, expected, actual: fault.observation, output, reduction: None })
    }

    /// The smallest function that is found to have such a fault, with an id that is made of its ops.
    pub fn reduced(&self, tools: &mut Tools, has_time: &dyn Fn() -> bool) -> Self {
        let _span = tracing::debug_span!("reduce", id = self.diagnosis.id).entered();
        let started = Instant::now();
        let mut reduced = reduce::smallest(tools, self.clone(), has_time);
        let diagnosis = &mut reduced.diagnosis;
        if let Culprit::External(Elsewhere::Ran { ops, .. }) = &mut diagnosis.culprit {
            *ops = computing_ops(&reduced.case.program);
        }
        diagnosis.id = diagnosis.culprit.id(diagnosis.verdict, None);
        diagnosis.op = diagnosis.culprit.op().map(Into::into);
        reduced.reduction = Some(Reduction {
            ops: reduced.case.program.op_count(),
            passes: 0,
            original_ops: self.case.program.op_count(),
            seconds: started.elapsed().as_millis() as f64 / 1e3,
        });
        reduced
    }
}

/// The names of the ops that do the work, in order of name.
fn computing_ops(module: &Module) -> Vec<String> {
    fn collect(op: &Op, names: &mut BTreeSet<String>) {
        let inner = || op.blocks().flat_map(|block| &block.ops);
        let computes = |op: &Op| !SCAFFOLDING.iter().any(|part| op.name.contains(part));
        // A generic op means what its body does, and any other what its name says.
        let has_own_meaning = &*op.name != "linalg.generic" || !inner().any(computes);
        if computes(op) && has_own_meaning {
            names.insert(op.name.to_string());
        } else {
            inner().for_each(|op| collect(op, names));
        }
    }
    let mut names = BTreeSet::new();
    module.body().iter().for_each(|op| collect(op, &mut names));
    names.into_iter().collect()
}
