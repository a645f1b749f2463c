//! From the step that has shown a fault to the rewrite pattern, the folder or the op.

mod backend;
mod death;
mod effect;
mod invalid;
mod lines;
mod miscompile;
mod parting;
mod patterns;
mod ranges;
mod side_by_side;
mod stack;

use crate::culprit::{Culprit, Elsewhere};
use crate::diagnosis::{BrokenPromise, Diagnosis};
use crate::disputes;
use crate::signature::{diagnostic_signature, symptom_signature};
use parting::Way;
use patterns::Scene;
pub(crate) use patterns::only_folds;
use plumb_check::{Doubt, Fault, Observation, Place, Step, Symptom, Tools, Verdict};
use plumb_generator::TestCase;
use plumb_lowering::{Ir, Property};

/// How closely to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// No further than the pass, which costs nothing.
    Pass,
    /// Within the pass, which costs more than the rest of a check.
    Culprit,
}

struct Blamed {
    /// Where the fault shows, which makes its id.
    culprit: Culprit,
    /// The code behind that, if it is other code.
    root: Option<Culprit>,
    /// What became of the op.
    way: Option<Way>,
}

impl From<Culprit> for Blamed {
    fn from(culprit: Culprit) -> Self {
        Self { culprit, root: None, way: None }
    }
}

/// Finds the culprit of a fault of this case.
pub fn blame(tools: &mut Tools, case: &TestCase, fault: &Fault, effort: Effort) -> Diagnosis {
    let symptom = &fault.witness.symptom;
    let mut diagnosis = match (&case.compiled, &fault.doubt) {
        (Some(compiled), _) => {
            let culprit = Culprit::External(Elsewhere::Compiled(format!("{}{compiled}", case.program)));
            let mut diagnosis = Diagnosis::new(fault.verdict(), None, culprit, fault.to_string());
            let looks_closely = effort == Effort::Culprit && fault.step == Step::OtherCompiler;
            if let Some((op, how)) =
                looks_closely.then(|| side_by_side::parting(fault, &case.program, compiled)).flatten()
            {
                diagnosis.op = Some(op);
                diagnosis.message += &format!(". {how}");
            }
            Diagnosis { before: Some(Ir::of(&case.program)), after: Some(Ir::located(compiled)), ..diagnosis }
        }
        (None, doubt) => Diagnosis {
            needs_native_code: matches!(fault.step, Step::Native(_) | Step::Device(_)),
            passes: fault.passes.clone(),
            position: fault.position,
            before: fault.before.clone(),
            after: fault.after.clone(),
            ..match doubt {
                Some(doubt) => in_doubt(tools, fault, doubt),
                None => in_its_step(tools, fault, effort),
            }
        },
    };
    diagnosis.symptom = symptom_signature(symptom);
    let of_the_symptom = symptom.stop().and_then(|stop| disputes::reading_that_stops(&diagnosis, stop));
    diagnosis.disputed = of_the_symptom.map(Into::into).or(fault.dispute.map(|dispute| dispute.to_string()));
    diagnosis.source_ran = !fault.reference.inputs.is_empty();
    diagnosis.is_endless |= matches!(symptom, Symptom::CompilerDied(death) if death.recurses);
    let lives = |observation: &&Observation| observation.has_returned() || observation.stop().is_some();
    diagnosis.actual = fault.observation.as_ref().filter(lives).map(|observation| observation.printed.clone());
    let poison = symptom.stop().and_then(|stop| stop.poison());
    diagnosis.leaves_a_lane_unfilled = poison.is_some_and(parting::is_of_a_new_vector);
    let promise = poison.and_then(|poison| Some(BrokenPromise { op: poison.site.op.to_string(), flag: poison.flag? }));
    let mut diagnosis = diagnosis.with_broken_promise(promise);
    diagnosis.cause = crate::cause::at_first_sight(&diagnosis);
    tracing::debug!(id = diagnosis.id, "blamed");
    diagnosis
}

/// For a fault that an earlier step may have caused.
fn in_doubt(tools: &mut Tools, fault: &Fault, doubt: &Doubt) -> Diagnosis {
    let (pass, why) = match doubt {
        Doubt::Unjudged { since, reason } => (since.name(), reason.to_string()),
        Doubt::Open(place) => (first_pass_to_open(tools, fault, *place), "the IR leaves that number open".into()),
        Doubt::BeyondTheOracle { suspects } => {
            let which = if suspects.len() > 1 { "this pass or a later one" } else { "this pass" };
            let message = format!(
                "{fault}. It first differs after {which}. The source is too large for the oracle, and so is not known to be defined"
            );
            return Diagnosis::new(
                fault.verdict(),
                suspects.first().map(|pass| &*pass.name),
                Culprit::Unjudged,
                message,
            );
        }
    };
    let message = format!("{fault}. This pass or a later one is at fault: after it, {why}");
    let effect = format!("or a later pass {}", effect::of(fault, None, None));
    Diagnosis { effect, ..Diagnosis::new(fault.verdict(), pass.or(fault.step.name()), Culprit::Unjudged, message) }
}

/// The first pass after which the IR leaves a number open.
fn first_pass_to_open<'f>(tools: &mut Tools, fault: &'f Fault, place: Place) -> Option<&'f str> {
    let reference = &fault.reference;
    let mut ir = Ir::of(&reference.program);
    for pass in &fault.passes.0[..fault.position] {
        ir = tools.compiler.compile(&ir, std::slice::from_ref(pass), &reference.settings).ok()?;
        let judged = reference.judge(ir.clone(), fault.demands);
        if judged.observations.first().is_some_and(|observation| observation.is_open_at(place)) {
            return Some(&pass.name);
        }
    }
    None
}

/// For a fault that the step which shows it has caused.
fn in_its_step(tools: &mut Tools, fault: &Fault, effort: Effort) -> Diagnosis {
    if let Some(diagnosis) = stack::overflow(tools, fault) {
        return diagnosis;
    }
    let looks_closely = effort == Effort::Culprit;
    let scene = match (&fault.step, &fault.before) {
        (Step::Pass(pass), Some(before)) if looks_closely => Some(Scene { fault, pass, before }),
        _ => None,
    };
    let mut message = fault.to_string();
    let Blamed { culprit, root, way } = match (&fault.witness.symptom, &fault.step) {
        (_, Step::External(command)) => {
            Culprit::External(Elsewhere::Ran { command: command.clone(), ops: Vec::new() }).into()
        }
        (Symptom::CompilerDied(death), _) => death::culprit(tools, scene, death).into(),
        (Symptom::CompilerMemoryError(errors), step) => {
            let (error, culprit) = death::most_telling(errors, step.name());
            message = Symptom::CompilerMemoryError(vec![error.clone()]).to_string();
            culprit.into()
        }
        (Symptom::InvalidIr(complaint), _) => {
            scene.map_or(Culprit::PASS, |scene| invalid::culprit(tools, scene, complaint)).into()
        }
        (Symptom::InvalidSpirv(complaint), _) => {
            Culprit::Pass { op: None, damage: Some(diagnostic_signature(complaint)) }.into()
        }
        (_, Step::Device(_)) => Culprit::Device(fault.reference.platform.target).into(),
        (Symptom::ProgramMemoryError(error), _) => {
            Culprit::Backend { op: None, detail: Some(diagnostic_signature(&error.what)) }.into()
        }
        (_, &Step::Native(level)) => {
            let blamed = looks_closely.then(|| backend::culprit(tools, fault, level)).flatten();
            blamed.unwrap_or(Culprit::Backend { op: None, detail: None }.into())
        }
        // The IR leaks all through the pass that frees its buffers.
        (Symptom::Leaks(_), Step::Pass(pass)) if pass.has(Property::FreesBuffers) => {
            Culprit::Pass { op: None, damage: Some(Verdict::Leak.to_string()) }.into()
        }
        _ => scene.map_or(Culprit::PASS.into(), |scene| miscompile::culprit(tools, scene)),
    };
    let explanations = way.as_ref().and_then(Way::explanation).into_iter().chain(root.as_ref().and_then(of_a_root));
    message.extend(explanations.map(|explanation| format!(". {explanation}")));
    let diagnosis = Diagnosis::new(fault.verdict(), fault.step.name(), culprit, message);
    let culprit = root.unwrap_or(diagnosis.culprit);
    let effect = effect::of(fault, Some(&culprit), way.as_ref());
    let gives_another_number = way.as_ref().is_some_and(Way::gives_another_number);
    Diagnosis { op: culprit.op().map(Into::into), culprit, effect, gives_another_number, ..diagnosis }
}

fn of_a_root(root: &Culprit) -> Option<String> {
    match root {
        Culprit::Range { op } => Some(format!("The range that is inferred for `{op}` lacks a value that it has")),
        Culprit::Runtime { function } => Some(format!("The value comes from `{function}` in MLIR's runtime library")),
        _ => None,
    }
}
