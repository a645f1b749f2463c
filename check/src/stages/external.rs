//! The whole check of a case that goes to a user's own compiler and runtime. No pass of the toolchain runs.

use super::compilation::Compilation;
use super::source::{self, Source};
use crate::error::Error;
use crate::evidence::{Evidence, Observer, Reason, Symptom, Testimony, Witness};
use crate::executor::{Executor, External, NotRun, TensorProgram};
use crate::fault::{Fault, Step};
use crate::npy;
use crate::observation::Observation;
use crate::options::{Depth, Options};
use crate::outcome::Outcome;
use crate::reference::Reference;
use crate::refine::refine;
use crate::tools::Tools;
use plumb_generator::TestCase;
use plumb_ir::{FunctionType, Type};
use plumb_lowering::{Runner, readable_syntax};
use plumb_oracle::{find_entry, signature};

pub(super) fn run(tools: &mut Tools, case: &TestCase, options: Options, runner: &Runner) -> Result<Outcome, Error> {
    if options.depth == Depth::Compiler {
        return Ok(not_checked("it takes a function that the oracle can run"));
    }
    let signature = signature(&case.program, find_entry(&case.program, &case.entry)?);
    if let Some(why) = why_unfit(&signature) {
        return Ok(not_checked(&why));
    }
    let Source { reference, ir, .. } = match source::run(tools, case, options)? {
        Ok(source) => source,
        Err(reason) => return Ok(Outcome::unknown(reason)),
    };
    if reference.observations.iter().any(|source| !source.printed.is_empty() || !source.calls.is_empty()) {
        return Ok(not_checked("it compares results, and the function prints or calls one that has no body"));
    }
    let program = TensorProgram {
        text: readable_syntax(&mut *tools.compiler, &case.program.to_string()),
        entry: case.entry.clone(),
        results: signature.results,
    };
    let ran = External { runner, writes: tools.writes }.run(&program, &reference.inputs);
    let judge = Judge { reference: &reference, start: Compilation::new(ir, Vec::new()), name: runner.name() };
    let outcome = match ran {
        Ok(observations) => judge.compare(observations),
        Err(not_run) => judge.without_a_run(not_run)?,
    };
    Ok(Outcome { expected: reference.observations, ..outcome })
}

fn not_checked(why: &str) -> Outcome {
    Outcome::unknown(Reason::NotChecked(format!("`--run-with` cannot check it: {why}")))
}

/// Why a function cannot be called through `.npy` files, if it cannot.
fn why_unfit(signature: &FunctionType) -> Option<String> {
    let fits = |ty: &Type| matches!(ty, Type::Tensor(_)) && npy::can_hold(ty.element());
    if signature.results.is_empty() {
        Some("the function returns nothing".into())
    } else if !signature.inputs.iter().chain(&signature.results).all(fits) {
        Some("the function takes or returns something else than tensors of NumPy's types".into())
    } else {
        None
    }
}

/// Turns what the command has done into an outcome.
struct Judge<'a> {
    reference: &'a Reference,
    start: Compilation,
    name: String,
}

impl Judge<'_> {
    fn fault(&self, input: usize, witness: Witness) -> Fault {
        self.start.fault(self.reference, Step::External(self.name.clone()), input, witness)
    }

    fn compare(&self, observations: Vec<Observation>) -> Outcome {
        let mut outcome = Outcome { ran_on: Some(format!("`{}`", self.name)), ..Outcome::default() };
        for (input, (expected, actual)) in self.reference.observations.iter().zip(&observations).enumerate() {
            match refine(expected, actual) {
                Evidence::Violated(witness) => {
                    outcome.faults.push(Fault { observation: Some(actual.clone()), ..self.fault(input, witness) });
                    break;
                }
                evidence => {
                    outcome.testimonies.push(Testimony { observer: Observer::External, input: Some(input), evidence })
                }
            }
        }
        Outcome { actual: observations, ..outcome }
    }

    fn without_a_run(&self, not_run: NotRun) -> Result<Outcome, Error> {
        match not_run {
            NotRun::Refused(diagnostic) => {
                Ok(Outcome::unknown(Reason::Declined { step: self.name.clone(), diagnostic }))
            }
            NotRun::NoAnswer(how) => Ok(Outcome::unknown(Reason::ToolFailed { tool: "--run-with", how })),
            NotRun::CodeGeneration(death) => {
                let witness = Witness { symptom: Symptom::CompilerDied(death), compared: 0 };
                Ok(Outcome { faults: vec![self.fault(0, witness)], ..Outcome::default() })
            }
            NotRun::Unavailable(cause) => Err(Error::Unavailable(cause)),
            other => Err(Error::Internal(format!("{other:?}"))),
        }
    }
}
