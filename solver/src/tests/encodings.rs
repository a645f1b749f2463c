//! Holds the encoding of each op against the oracle, both as it is evaluated here and as Z3 reads it.

use super::{LIMIT, parse, samples, scalar_ops, solver};
use crate::arguments::{Arguments, Placement};
use crate::choices::Chooser;
use crate::dialects::rules;
use crate::float::Float;
use crate::outcome::{Observed, Outcome};
use crate::term::{self, Assignment, Precision, Term};
use crate::value::{Scalar, Value, float_kind};
use crate::why::Why;
use crate::z3::Z3;
use fastrand::Rng;
use plumb_ir::{Module, Op};
use plumb_oracle::{Input, Number, Options, Run, signature};
use std::cell::RefCell;
use std::collections::BTreeSet;

/// A function of [`programs`].
#[derive(Clone, Copy)]
struct Case<'m> {
    module: &'m Module,
    function: &'m Op,
}

/// A case on one input.
struct Trial {
    description: String,
    /// The variables, with the values that the input gives them.
    pins: Vec<(Term, u128)>,
    /// Whether the encoding differs from what the oracle shows.
    differs: Term,
}

fn programs() -> Module {
    parse(&(scalar_ops::functions() + include_str!("../../tests/ops.mlir")))
}

fn cases(module: &Module) -> Vec<Case<'_>> {
    module.body().iter().map(|function| Case { module, function }).collect()
}

impl Case<'_> {
    fn name(&self) -> &str {
        self.function.symbol_name().unwrap()
    }

    fn input(&self, random: &mut Rng) -> Input {
        samples::input(random, &signature(self.module, self.function).inputs)
    }

    fn run(&self, input: &Input, options: Options) -> Run {
        plumb_oracle::call(self.module, self.name(), input, options).unwrap()
    }

    /// The arguments for which `is_constant` holds are given to the encoder as constants.
    fn trial(&self, input: &Input, mut is_constant: impl FnMut() -> bool) -> Trial {
        let description = format!("@{} on {input}", self.name());
        let mut arguments = Arguments::new(&signature(self.module, self.function).inputs, Placement::Apart).unwrap();
        let mut pins = Vec::new();
        for (position, value) in input.0.iter().enumerate() {
            let variables = arguments.lanes(position).iter().map(|lane| lane.bits);
            let own: Vec<(Term, u128)> = variables.zip(value.elements.iter().copied()).collect();
            if matches!(arguments.values[position], Value::Lanes(_)) && is_constant() {
                arguments.values[position] = own.iter().map(|&(term, bits)| Scalar::from(term.like(bits))).collect();
            }
            pins.extend(own);
        }
        let outcome = Outcome::of_call(self.module, self.function, &arguments, &mut Chooser::Target(Vec::new()));
        let run = self.run(input, Options::default());
        let agrees = match outcome {
            Ok(outcome) => agrees(&outcome, &run),
            Err(Why::NeverLeaves) => Term::truth(run.end.is_err_and(|stop| stop.is_undefined())),
            Err(why) => panic!("{description}: {why}"),
        };
        Trial { description, pins, differs: !agrees }
    }
}

fn agrees(outcome: &Outcome, run: &Run) -> Term {
    let results = match &run.end {
        Ok(results) => results,
        Err(stop) if stop.is_undefined() => return outcome.is_undefined,
        Err(stop) => panic!("{stop}"),
    };
    let buffers = run.buffers.iter().flat_map(|buffer| &buffer.contents);
    let numbers: Vec<Number> = results.iter().chain(buffers).flat_map(|datum| datum.elements.clone()).collect();
    assert_eq!(numbers.len(), outcome.observed.len());
    let all_shown = outcome.observed.iter().zip(numbers).map(|(observed, number)| shows(outcome, observed, number));
    !outcome.is_undefined & Term::all(all_shown) & prints(outcome, &run.printed)
}

fn shows(outcome: &Outcome, observed: &Observed, number: Number) -> Term {
    let Scalar { bits, is_poison } = observed.scalar;
    match (number, observed.kind) {
        (Number::Poison, _) => is_poison,
        (Number::Unspecified | Number::Near(..), _) => outcome.is_open,
        (Number::Int(value), None) => !is_poison & bits.is(value as u128),
        (Number::Float(value), Some(kind)) => {
            !is_poison & Float::read(bits.like(kind.encode(value)), kind).is_alike(Float::read(bits, kind))
        }
        _ => Term::truth(false),
    }
}

fn prints(outcome: &Outcome, printed: &[Number]) -> Term {
    let mut count = Term::index(0);
    let mut is_right = Term::truth(true);
    for print in &outcome.prints {
        let observed = Observed { scalar: print.bits.into(), kind: float_kind(&print.ty) };
        let is_next = |(&number, position)| count.is(position) & shows(outcome, &observed, number);
        is_right = is_right & (!print.path | Term::any(printed.iter().zip(0..).map(is_next)));
        count = count + print.path.resize(64, false);
    }
    is_right & count.is(printed.len() as u128)
}

/// The descriptions of the trials on which Z3 does not show that the encoding agrees, whatever is chosen.
fn refuted_by_z3(trials: &[Trial]) -> Vec<String> {
    let pins = trials.iter().flat_map(|trial| &trial.pins).map(|&(variable, bits)| variable.is(bits));
    let goal = Term::all(pins) & Term::any(trials.iter().map(|trial| trial.differs));
    let answer = Z3 { program: &solver().program, time_left: LIMIT }.ask(goal, Precision::Exact, LIMIT);
    match (answer, trials) {
        (Ok(None), _) => Vec::new(),
        (answer, [trial]) => vec![format!("{}: {:?}", trial.description, answer.err())],
        _ => trials.chunks(trials.len().div_ceil(2)).flat_map(refuted_by_z3).collect(),
    }
}

#[test]
fn z3_reads_each_encoding_as_the_oracle_does() {
    const INPUTS: usize = 2;
    const TRIALS_IN_A_RUN: usize = 60;
    let module = programs();
    let cases = cases(&module);
    let mut random = Rng::with_seed(2);
    // Z3 is not told what a remainder of floats is.
    let is_told = |case: &&Case| !case.name().starts_with("arith.remf") && !case.name().starts_with("llvm.frem");
    let repeated: Vec<&Case> = cases.iter().filter(is_told).flat_map(|case| vec![case; INPUTS]).collect();
    let mut failures = Vec::new();
    for batch in repeated.chunks(TRIALS_IN_A_RUN) {
        term::scope(|| {
            let trials: Vec<Trial> = batch.iter().map(|case| case.trial(&case.input(&mut random), || false)).collect();
            failures.extend(refuted_by_z3(&trials));
        });
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_encoding_evaluates_to_what_the_oracle_shows() {
    let module = programs();
    let mut random = Rng::with_seed(1);
    for case in cases(&module) {
        for _ in 0..120 {
            let input = case.input(&mut random);
            term::scope(|| {
                let trial = case.trial(&input, || random.u8(..3) == 0);
                let assignment: Assignment = trial.pins.into_iter().collect();
                assert!(!assignment.satisfies(trial.differs), "{}", trial.description);
            });
        }
    }
}

#[test]
fn the_oracle_runs_each_op_of_the_tables() {
    let module = programs();
    let unseen = RefCell::new(rules().map(|rule| rule.name).collect::<BTreeSet<_>>());
    let on_op = |op: &Op| _ = unseen.borrow_mut().remove(&*op.name);
    let mut random = Rng::with_seed(1);
    for case in cases(&module) {
        for _ in 0..40 {
            case.run(&case.input(&mut random), Options { on_op: Some(&on_op), ..Options::default() });
        }
    }
    assert_eq!(unseen.into_inner(), BTreeSet::new(), "these need a case in `scalar_ops.rs` or `ops.mlir`");
}
