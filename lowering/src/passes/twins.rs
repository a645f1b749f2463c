//! The passes that do what a step of a schedule or a wrapping pass does, to every op that they can.

use crate::{Pass, Property};
use plumb_ir::{Attr, Op};

/// A step, its pass, and the attributes of the step that are options of the pass.
const TWINS: &[(&str, &str, &[&str])] = &[
    ("apply_cse", "cse", &[]),
    ("apply_licm", "loop-invariant-code-motion", &[]),
    ("loop.hoist_loop_invariant_subsets", "loop-invariant-subset-hoisting", &[]),
    ("loop.peel", "scf-for-loop-peeling", &["peel_front"]),
    ("loop.coalesce", "affine-loop-coalescing", &[]),
    ("loop.unroll", "affine-loop-unroll", &[]),
    ("loop.unroll_and_jam", "affine-loop-unroll-jam", &[]),
    ("loop.forall_to_for", "scf-forall-to-for", &[]),
    ("loop.forall_to_parallel", "scf-forall-to-parallel", &[]),
    ("structured.generalize", "linalg-generalize-named-ops", &[]),
    ("structured.specialize", "linalg-specialize-generic-ops", &[]),
    ("structured.convert_to_loops", "convert-linalg-to-loops", &[]),
    ("bufferization.one_shot_bufferize", "one-shot-bufferize", &[]),
    ("bufferization.buffer_loop_hoisting", "buffer-loop-hoisting", &[]),
    ("bufferization.eliminate_empty_tensors", "eliminate-empty-tensors", &[]),
];

pub fn twin_of(step: &Op) -> Option<Pass> {
    let name = step.name.strip_prefix("transform.")?;
    let (_, pass, switches) = TWINS.iter().find(|twin| twin.0 == name)?;
    let on = switches.iter().filter(|switch| step.attr(switch).and_then(Attr::as_i64).is_some_and(|value| value != 0));
    let options: Vec<String> = on.map(|switch| format!("{}=true", switch.replace('_', "-"))).collect();
    Some(Pass::new(pass, &options.join(" ")))
}

/// The passes that this one does nothing but repeat.
pub fn repeated_by(pass: &Pass) -> Vec<Pass> {
    let Some(name) = pass.pipeline_option().filter(|_| pass.has(Property::OnlyRepeats)) else { return Vec::new() };
    let pipeline = pass.options.split_whitespace().find_map(|option| option.strip_prefix(name)?.strip_prefix('='));
    pipeline.unwrap_or_default().split_terminator(',').map(|name| Pass::new(name, "")).collect()
}
