//! The optimization passes of the dialects that few programs have.

use super::Nesting::Func;
use super::Property::Lowers;
use super::{BOOL, Row, pass};

pub(super) const PASSES: &[Row] = &[
    // Bufferization does not follow tensors into a task.
    pass(
        "async-parallel-for",
        12,
        |p| p.has("scf.parallel") && !p.tensors,
        &[("async-dispatch", BOOL), ("num-workers", &["1", "2", "-1"]), ("!min-task-size", &["1", "2", "1000"])],
    )
    .making(&["async.execute"]),
    pass("mlprogram-pipeline-globals", 150, |p| p.tensors && p.has("ml_program.global_"), &[]),
    pass("shape-to-shape-lowering", 10, |p| p.has("shape.num_elements"), &[]).on(Func).with(&[Lowers]),
    pass("remove-shape-constraints", 10, |p| p.has("shape.cstr_"), &[]).on(Func).with(&[Lowers]),
    pass("normalize-quant-types", 40, |p| p.has("quant."), &[]).on(Func),
    pass("llvm-legalize-for-export", 10, |p| p.has("llvm.cond_br"), &[]),
];
