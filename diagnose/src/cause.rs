//! What one fix would mend: the code at fault, less what tells siblings apart, and the rule that it breaks.
//!
//! A cause depends on its own fault alone, so that the findings of any two folders and of a known list agree on it.

use crate::circumstances::{Circumstance, circumstances};
use crate::culprit::{Culprit, cause_of_its_own, id};
use crate::diagnosis::{BrokenPromise, Diagnosis};
use crate::needs::{is_accessory, is_ordinary, telling_ops};
use crate::reduce::without_schedule;
use crate::siblings::{arithmetic_family, family, is_arithmetic, pattern_family};
use plumb_check::Verdict;
use plumb_ir::{Module, Op, Type, ValueId};
use plumb_lowering::{Pass, Property};
use plumb_oracle::Flag;

/// The less usual ops whose regions an analysis has to follow.
const CONTROL_FLOW: [&str; 4] = ["async.execute", "scf.forall", "scf.index_switch", "scf.parallel"];

/// They make a vector or a mask for another op, or show what it has given.
const AROUND_VECTORS: [&str; 5] =
    ["vector.broadcast", "vector.constant_mask", "vector.create_mask", "vector.extract", "vector.insert"];

/// Where only a pass is blamed, this tells nothing of its mechanism.
pub(crate) fn at_first_sight(fault: &Diagnosis) -> String {
    of_named_code(fault).unwrap_or_else(|| cause_of_its_own(&fault.id))
}

/// The fault's program is reduced, and its id is settled.
pub(crate) fn once_reduced(fault: &Diagnosis) -> String {
    let of_a_pass = || {
        let pass = fault.pass.as_deref().filter(|_| fault.verdict.is_silent())?;
        let leak = if fault.verdict == Verdict::Leak { "leak" } else { "" };
        let mechanism = match &fault.disputed {
            // The rest of the program is there to get a verdict on IR that the oracle cannot follow.
            _ if fault.culprit == Culprit::Unjudged => {
                let has_a_schedule = Pass::new(pass, "").has(Property::NeedsSchedule);
                let step = telling_ops(program(fault)?).first().copied().filter(|_| has_a_schedule);
                format!("unjudged {}", step.unwrap_or_default().trim_start_matches("transform."))
            }
            Some(reading) => reading.clone(),
            // Packed memory cannot be compared, so a program shows only which op reads it.
            None if packs_elements(fault) => String::new(),
            None => mechanism(fault, pass, program(fault)?),
        };
        let switches = if fault.culprit == Culprit::Unjudged { String::new() } else { switches(fault) };
        Some(named(&[&library_of(pass), &switches, &mechanism, leak]))
    };
    of_named_code(fault).or_else(of_a_pass).unwrap_or_else(|| cause_of_its_own(&fault.id))
}

/// The last step of the schedule in the fault's program.
pub(crate) fn last_step(fault: &Diagnosis) -> Option<&str> {
    fault.faulty_pass().filter(|pass| pass.has(Property::NeedsSchedule))?;
    telling_ops(program(fault)?).first().copied().filter(|op| op.starts_with("transform."))
}

pub(crate) fn program(fault: &Diagnosis) -> Option<&Module> {
    fault.before.as_ref()?.module().ok()
}

fn library_of(pass: &str) -> String {
    let pass = Pass::new(pass, "");
    let shared = pass.properties().iter().find_map(|property| match property {
        Property::Runs { library } => Some(*library),
        _ => None,
    });
    shared.unwrap_or(&pass.name).into()
}

fn packs_elements(fault: &Diagnosis) -> bool {
    fault.faulty_pass().is_some_and(|pass| pass.has(Property::PacksElements))
}

fn named(parts: &[&str]) -> String {
    id(parts, "cause")
}

fn switches(fault: &Diagnosis) -> String {
    fault.faulty_pass().map(Pass::switches).unwrap_or_default().join(" ")
}

fn of_named_code(fault: &Diagnosis) -> Option<String> {
    let rule = broken_rule(fault);
    let pass = fault.pass.as_deref().unwrap_or_default();
    Some(match &fault.culprit {
        _ if fault.broken_promise.as_ref().is_some_and(BrokenPromise::is_of_a_target) => cause_of_its_own(&fault.id),
        _ if packs_elements(fault) && fault.verdict == Verdict::WrongResult => return None,
        // Whichever pattern meets it, the reading is what is at stake.
        Culprit::Pattern { .. } if fault.disputed.is_some() && fault.verdict.is_silent() => return None,
        // A conversion builds vectors from poison with ops that further patterns lower, so the first says little.
        Culprit::Pattern { op, is_conversion: true, .. }
            if op.starts_with("vector.") && fault.leaves_a_lane_unfilled =>
        {
            return None;
        }
        Culprit::Pattern { name, op, is_conversion } => {
            let [stem, ops] = pattern_family(name, op);
            // Each target has a pattern of that name.
            let target = if *is_conversion && op.starts_with("gpu.") { pass } else { "" };
            named(&[&stem, &ops, &switches(fault), &rule, target, special_types(fault, op)])
        }
        Culprit::Folder { op: Some(op) } => named(&["fold", &arithmetic_family(op), &rule, special_types(fault, op)]),
        Culprit::Range { op } => named(&["range of", &arithmetic_family(op)]),
        Culprit::Runtime { function } => named(&["runtime", function]),
        Culprit::Speculated { op: Some(op) } => named(&["speculated", &family(op)]),
        _ => return None,
    })
}

/// Code that is right for most types needs a check of its own for these, and so a fix of its own.
fn special_types(fault: &Diagnosis, blamed: &str) -> &'static str {
    let Some(program) = program(fault) else { return "" };
    let types = |op: &Op| op.operands.iter().chain(&op.results).map(|&own| program.type_of(own)).collect::<Vec<_>>();
    let is_scalable = |op: &Op| types(op).into_iter().any(Type::has_scalable_vector);
    let converts = |op: &Op| types(op).windows(2).any(|pair| pair[0].element() != pair[1].element());
    let changes_rank = |op: &Op| {
        let rank = |value: Option<&ValueId>| Some(program.type_of(*value?).shape()?.len());
        rank(op.operands.first()) != rank(op.results.first())
    };
    if program.has(|op| &*op.name == blamed && is_scalable(op)) {
        "scalable"
    } else if blamed.starts_with("linalg.") && program.has(|op| &*op.name == blamed && converts(op)) {
        "mixed elements"
    } else if blamed == "tensor.insert_slice" && program.has(|op| &*op.name == blamed && changes_rank(op)) {
        "rank-expanding"
    } else {
        ""
    }
}

/// It is empty for the commonest, that the meaning is kept.
fn broken_rule(fault: &Diagnosis) -> String {
    // A wrong value can also break a promise of the source's own, far from the culprit.
    let is_the_culprits = |promise: &&BrokenPromise| {
        fault.op.as_deref().map(family) == Some(family(&promise.op))
            || program(fault).is_some_and(|before| !before.has(|op| *op.name == promise.op))
    };
    match (fault.verdict, fault.broken_promise.as_ref().filter(is_the_culprits).map(|promise| promise.flag)) {
        _ if fault.is_endless => "hang".into(),
        (Verdict::CompilerCrash, _) => "crash".into(),
        (Verdict::InvalidIr, _) => "invalid".into(),
        (Verdict::Leak, _) => "leak".into(),
        _ if fault.gives_another_number => String::new(),
        (_, Some(Flag::Nsw | Flag::Nuw | Flag::Nusw)) => "wraps".into(),
        (_, Some(flag)) => flag.to_string(),
        // Elsewhere one wrong index may give another element or one out of bounds, as it happens.
        (Verdict::NewUb, None) if fault.op.as_deref().is_some_and(is_arithmetic) => "undefined".into(),
        _ => String::new(),
    }
}

/// What a pass with no patterns has overlooked, going by what its reduced program cannot do without.
fn mechanism(fault: &Diagnosis, pass: &str, program: &Module) -> String {
    use Circumstance::*;
    let present = circumstances(program);
    let first_of = |wanted: &[Circumstance]| wanted.iter().find(|own| present.contains(own)).map(|own| own.name());
    if let Some(step) = last_step(fault) {
        // Every step that cuts a structured op into pieces has one helper find their slices.
        let cuts = ["tile", "fuse", "split"].iter().any(|word| step.contains(word));
        if let Some(indexing) = first_of(&[ComputedIndexing]).filter(|_| cuts) {
            return format!("tiling {indexing}");
        }
        // A step has code for each kind of op that it takes, and all structured ops are one kind.
        let is_structured = |op: &&str| op.starts_with("linalg.") && !op.ends_with("pack");
        let kind = fault.op.as_deref().filter(|op| !is_structured(op) && !is_ordinary(op)).map(family);
        let step = step.trim_start_matches("transform.");
        if program.has(|op| &*op.name == "linalg.index") {
            // The indices of a tile are shifted by the same code, whichever kind of loop is around it.
            return format!("{} linalg.index", step.split_once("_using_").map_or(step, |(stem, _)| stem));
        }
        return format!("{step} {}", kind.unwrap_or_default());
    }
    // A schedule has only made the IR that this pass is given.
    let payload = without_schedule(program);
    let mut ops = telling_ops(&payload);
    let only_computes = |op: &str| op.starts_with("math.") && fault.op.as_deref() != Some(op);
    ops.retain(|op| !AROUND_VECTORS.contains(op) && !only_computes(op));
    let steers = |name: &&str| CONTROL_FLOW.contains(name);
    // An analysis that knows no op still follows the flow of control.
    if Pass::new(pass, "").has(Property::KnowsNoOp) {
        return ops.into_iter().find(steers).unwrap_or_default().into();
    }
    let is_rare = |op: &&&str| !is_accessory(op) && family(op) != "affine.map";
    let mishandled = ops.iter().filter(is_rare).find(|&&op| fault.op.as_deref() == Some(op));
    let rare_op = ops.iter().find(|op| steers(op)).or(mishandled).or(ops.iter().find(is_rare));
    first_of(&[AliasedArguments, ScalableVector, Mask, AffineCondition, EmptyLoop, Call])
        .map(String::from)
        .or_else(|| rare_op.map(|op| family(op)))
        .or_else(|| first_of(&[Alias, ScaledIndex, CarriedValues]).map(Into::into))
        .or_else(|| ops.iter().find(|op| is_accessory(op)).map(|op| family(op)))
        // With nothing else to go by, each way to be undefined is taken for a fault of its own.
        .or_else(|| (fault.verdict == Verdict::NewUb).then(|| fault.symptom.clone()))
        .unwrap_or_default()
}
