//! One program through two builds.

use crate::{Build, Error};
use plumb_campaign::carried;
use plumb_check::{Depth, Detours, Options, Verdict, check};
use plumb_diagnose::{Diagnosis, Effort, Examination, examine};
use plumb_generator::TestCase;
use plumb_ir::Module;
use plumb_lowering::{Pass, Pipeline};

/// If a candidate for an example takes more steps than this, reduction has given it a runaway loop.
const STEPS_OF_AN_EXAMPLE: u64 = 200_000;

/// The first stage after which the outputs of two builds differ.
#[derive(PartialEq)]
pub(super) struct Divergence {
    /// The pass, or `parse` or `translation`.
    pub stage: String,
    pub outputs: [String; 2],
}

pub(super) enum Meaning {
    Same,
    /// With the faults that only one side has.
    Differs([Vec<Diagnosis>; 2]),
    /// A side has refused the program, or the oracle cannot judge what it made.
    Unknown,
}

/// `None` if both print the same at every stage.
pub(super) fn divergence(sides: [(&mut Build, &Module); 2], passes: &[Pass]) -> Result<Option<Divergence>, Error> {
    let [own, other] = sides.map(|(build, module)| build.outputs(module, passes));
    let stages = ["parse"].into_iter().chain(passes.iter().map(|pass| &*pass.name)).chain(["translation"]);
    let first = stages.zip(own?.into_iter().zip(other?)).find(|(_, (own, other))| own != other);
    Ok(first.map(|(stage, outputs)| Divergence { stage: stage.into(), outputs: outputs.into() }))
}

/// Whether a program means the same after either fault. Which code is to blame may well have changed between builds.
fn is_alike(a: &Diagnosis, b: &Diagnosis) -> bool {
    let is_same_symptom = a.verdict == b.verdict && (a.verdict != Verdict::WrongResult || a.actual == b.actual);
    a.pass == b.pass && (is_same_symptom || (a.verdict.is_death() && b.verdict.is_death()))
}

fn meaning_of(examinations: [Option<Examination>; 2]) -> Meaning {
    let has_a_verdict = |examination: &Examination| examination.outcome.judgement().reason.is_none();
    let [Some(own), Some(other)] = examinations.map(|own| own.filter(has_a_verdict)) else { return Meaning::Unknown };
    let only_in = |own: &Examination, other: &Examination| -> Vec<Diagnosis> {
        own.diagnoses
            .iter()
            .filter(|fault| !other.diagnoses.iter().any(|twin| is_alike(fault, twin)))
            .cloned()
            .collect()
    };
    let faults = [only_in(&own, &other), only_in(&other, &own)];
    if faults.iter().all(Vec::is_empty) { Meaning::Same } else { Meaning::Differs(faults) }
}

/// Whether a case means the same in both builds. If both set a flag such as `nuw` falsely, it is forgiven in `shared`
/// and the case is examined again, so that the flag does not hide a fault that only one build has.
pub(super) fn meaning(builds: &mut [Build; 2], cases: &[TestCase; 2], shared: &mut Detours) -> Meaning {
    loop {
        let examinations = [0, 1].map(|side| {
            let options = Options::in_campaign(&cases[side], shared);
            examine(&mut builds[side].tools, &cases[side], options, Effort::Culprit).ok()
        });
        let [own, other] = examinations.each_ref().map(|own| own.as_ref().and_then(|own| own.diagnoses.last()));
        let in_both = own.filter(|own| other.is_some_and(|other| own.id == other.id));
        let is_newly_forgiven = match in_both.and_then(Diagnosis::forgiven) {
            Some(flag) => shared.forgive(flag),
            None => false,
        };
        if !is_newly_forgiven {
            return meaning_of(examinations);
        }
    }
}

/// Where the outputs first differ, if the program is defined and both builds keep its meaning.
pub(super) fn harmless_divergence(
    own: &mut Build,
    other: &mut Build,
    module: &Module,
    passes: &Pipeline,
) -> Option<Divergence> {
    own.tools.verify(module).ok()?;
    let theirs = carried(module, &mut own.tools, &mut other.tools)?;
    let divergence = divergence([(own, module), (other, &theirs)], &passes.0).ok()??;
    let detours = &Detours::default();
    let options = Options { depth: Depth::Passes, steps: STEPS_OF_AN_EXAMPLE, ..Options::of_a_candidate(detours) };
    let agrees = |(build, module): (&mut Build, &Module)| {
        let outcome = check(&mut build.tools, &TestCase::new(module.clone(), &passes.0), options);
        outcome.is_ok_and(|outcome| outcome.verdict() == Verdict::Agree)
    };
    [(own, module), (other, &theirs)].into_iter().all(agrees).then_some(divergence)
}
