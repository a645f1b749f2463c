//! One program through two builds.

use crate::Error;
use plumb_check::{Checker, Depth, Detours, Fault, Job, Outcome, Patience, Program, Verdict};
use plumb_generator::Case;
use plumb_generator::caller::ENTRY;
use plumb_ir::Module;
use plumb_lowering::{Pass, Pipeline};

/// A candidate for an example that takes more steps has got a loop that runs wild.
const STEPS_OF_AN_EXAMPLE: u64 = 200_000;

/// Where the outputs of two builds part.
#[derive(PartialEq)]
pub(super) struct Parting {
    /// The pass, or `parse` or `translation`.
    pub stage: String,
    pub outputs: [String; 2],
}

pub(super) enum Meaning {
    Same,
    /// With the faults that only one side has.
    Differs([Vec<Fault>; 2]),
    /// A side has refused the program, or the oracle cannot judge what it made.
    Unknown,
}

/// A module of one build for the other. Where their generic forms differ, their custom ones may not.
pub(super) fn carried(module: &Module, own: &mut Checker, other: &mut Checker) -> Option<Module> {
    match other.verify(module) {
        Ok(()) => Some(module.clone()),
        Err(_) => other.read(own.custom(&module.to_string())?.as_bytes(), "generated").ok(),
    }
}

/// `None` if both print the same at every stage.
pub(super) fn parting(sides: [(&mut Checker, &Module); 2], passes: &[Pass]) -> Result<Option<Parting>, Error> {
    let [own, other] = sides.map(|(checker, module)| checker.outputs(module, passes));
    let stages = ["parse"].into_iter().chain(passes.iter().map(|pass| &*pass.name)).chain(["translation"]);
    let first = stages.zip(own?.into_iter().zip(other?)).find(|(_, (own, other))| own != other);
    Ok(first.map(|(stage, outputs)| Parting { stage: stage.into(), outputs: outputs.into() }))
}

/// Whether a program means the same after either fault. Which code is to blame may well have changed between builds.
fn is_alike(a: &Fault, b: &Fault) -> bool {
    let is_same_symptom = a.verdict == b.verdict && (a.verdict != Verdict::WrongResult || a.actual == b.actual);
    a.pass == b.pass && (is_same_symptom || (a.verdict.is_death() && b.verdict.is_death()))
}

fn meaning_of(outcomes: [Option<Outcome>; 2]) -> Meaning {
    let judged =
        |outcome: Option<Outcome>| outcome.filter(|own| own.verdict == Verdict::Agree || own.verdict.is_fault());
    let [Some(own), Some(other)] = outcomes.map(judged) else { return Meaning::Unknown };
    let beyond = |own: &Outcome, other: &Outcome| -> Vec<Fault> {
        own.faults.iter().filter(|fault| !other.faults.iter().any(|twin| is_alike(fault, twin))).cloned().collect()
    };
    let faults = [beyond(&own, &other), beyond(&other, &own)];
    if faults.iter().all(Vec::is_empty) { Meaning::Same } else { Meaning::Differs(faults) }
}

/// A false flag that both builds set is added to `shared`, so that it does not hide a fault of one alone.
pub(super) fn meaning(checkers: &mut [Checker; 2], cases: &[Case; 2], shared: &mut Detours) -> Meaning {
    loop {
        let outcomes = [0, 1].map(|side| checkers[side].check((&cases[side]).into(), shared).ok());
        let [own, other] = outcomes.each_ref().map(|outcome| outcome.as_ref().and_then(|own| own.faults.last()));
        if !own.zip(other).is_some_and(|(own, other)| own.id == other.id && shared.learn(own)) {
            return meaning_of(outcomes);
        }
    }
}

/// Where the outputs part, if the program is defined and both builds keep its meaning.
pub(super) fn harmless_parting(
    own: &mut Checker,
    other: &mut Checker,
    module: &Module,
    passes: &Pipeline,
) -> Option<Parting> {
    own.verify(module).ok()?;
    let theirs = carried(module, own, other)?;
    let parting = parting([(own, module), (other, &theirs)], &passes.0).ok()??;
    let agrees = |(checker, module): (&mut Checker, _)| {
        let job = Job::of(Program::Module { module, passes }, ENTRY);
        let job =
            Job { depth: Depth::Passes, patience: Patience::Enough, blames: false, steps: STEPS_OF_AN_EXAMPLE, ..job };
        checker.check(job, &Detours::default()).is_ok_and(|outcome| outcome.verdict == Verdict::Agree)
    };
    [(own, module), (other, &theirs)].into_iter().all(agrees).then_some(parting)
}
