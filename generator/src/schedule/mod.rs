//! A schedule in the `transform` dialect. It lies in a private module within the program, and finds its ops by marks.
//!
//! It has a few *rounds*, each of which is a series of steps. A step that does not apply ends its round. A step whose
//! soundness is left to its user, such as `unroll_and_jam` or padding, is written only where it is sound.

mod buffers;
mod functions;
mod layouts;
mod loops;
mod matchers;
mod patterns;
mod script;
mod structured;
mod tensors;
mod tiling;

use crate::builder::Builder;
use script::Script;
use std::collections::BTreeSet;
pub(crate) use structured::Structured;

/// The steps that not every supported version of MLIR has, apart from the sets of patterns.
const NEWER_STEPS: [&str; 10] = [
    "affine.simplify_min_max_affine_ops",
    "func.deduplicate_func_args",
    "func.replace_func_signature",
    "loop.forall_to_parallel",
    "loop.parallel_for_to_nested_fors",
    "structured.continuous_tile_sizes",
    "structured.hoist_redundant_vector_broadcasts",
    "structured.linalg_copy_to_memref",
    "structured.pad_tiling_interface",
    "structured.promote_tensor",
];

/// The ops that a toolchain is asked for by name, since a sample of programs may have none of them.
pub(crate) fn rare_ops() -> BTreeSet<String> {
    let sets = patterns::SETS.iter().flat_map(|row| row.1).map(|name| format!("transform.apply_patterns.{name}"));
    sets.chain(NEWER_STEPS.map(|name| format!("transform.{name}"))).collect()
}

type Round = fn(&mut Script) -> Option<()>;

/// Rounds with their odds: one with odds of 3 is written in about a third of the schedules.
const OTHER_ROUNDS: [(usize, Round); 5] = [
    (2, |script| script.on_any_tensor_op()),
    (3, |script| script.on_any_loop()),
    (6, |script| script.on_any_branch()),
    (4, |script| script.on_any_allocation()),
    (3, |script| script.on_all_functions()),
];

/// Adds a schedule to the finished program, if there is anything in it to work on.
pub(crate) fn write(b: &mut Builder) {
    let mut script = Script::new(b);
    // These go first, since they count on the loops that an op was written with.
    for _ in 0..script.b.one_of(&[2, 1, 3, 0, 4, 6]) {
        script.round(Script::on_any_structured_op);
    }
    if script.b.one_in(8) {
        script.round(Script::fuse_siblings);
    }
    for (odds, write_round) in OTHER_ROUNDS {
        if script.b.one_in(odds) {
            script.round(write_round);
        }
    }
    let has_vectors = script.may_have("vector.transfer") || script.may_have("vector.extract");
    let least = usize::from(has_vectors || script.is_empty());
    for _ in 0..least + script.b.one_of(&[0, 0, 1, 2, 3]) {
        script.round(Script::with_any_patterns);
    }
    // No pass of a lowering takes these ops.
    if script.may_have("linalg.softmax") {
        script.round(Script::decompose_softmax);
    }
    if script.may_have("vector.scan") {
        script.round(Script::lower_scans);
    }
    // Each of these consumes the handles to the whole program, so nothing can follow it.
    match script.b.below(8) {
        6 => script.round(Script::on_any_call),
        7 => script.round(Script::bufferize_all),
        _ => {}
    }
    script.finish();
}
