//! The optimization passes, with their options and preconditions.

use super::Nesting::{AnyFunction, Func};
use super::Property::{Basic, Expands, FreesBuffers, KnowsNoOp, Lowers, Reusable, RunsPipeline, WorksInKernels};
use super::{BOOL, Row, pass};
use crate::traits::Traits;

/// The passes that move or free buffers follow ownership through regions and calls, but not around `cf` loops. They
/// expect to place every deallocation themselves.
fn owns_buffers(program: &Traits) -> bool {
    let manages_memory =
        program.has("memref.dealloc") || program.has("memref.realloc") || program.has("bufferization.clone");
    program.has("memref.alloc") && !program.tensors && !manages_memory && !program.has("cf.")
}

fn has_nests(program: &Traits) -> bool {
    program.has("affine.for")
}

fn has_tosa(program: &Traits) -> bool {
    program.has("tosa.")
}

fn has_linalg(program: &Traits) -> bool {
    program.has("linalg.yield")
}

pub(super) const PASSES: &[Row] = &[
    pass(
        "canonicalize",
        30,
        |_| true,
        &[
            ("top-down", BOOL),
            ("region-simplify", &["disabled", "normal", "aggressive"]),
            ("max-iterations", &["", "", "1"]),
        ],
    )
    .with(&[WorksInKernels, Reusable, Basic]),
    pass("cse", 8, |_| true, &[]).with(&[WorksInKernels]),
    pass("sccp", 8, |_| true, &[]).with(&[WorksInKernels, Basic, KnowsNoOp]),
    pass("inline", 10, |p| p.has("func.call"), &[("max-iterations", &["1", "4"])])
        .with(&[Reusable, RunsPipeline { option: "default-pipeline" }]),
    pass("symbol-dce", 1, |_| true, &[]),
    pass("duplicate-function-elimination", 1, |p| p.has("func.call"), &[]),
    pass("remove-dead-values", 4, |_| true, &[]),
    pass("control-flow-sink", 4, |p| p.has("scf."), &[]).with(&[WorksInKernels]),
    pass("loop-invariant-code-motion", 14, |p| p.has("scf.for") || p.has("scf.while") || p.has("scf.parallel"), &[])
        .with(&[WorksInKernels]),
    pass("loop-invariant-subset-hoisting", 4, |p| p.tensors && p.has("scf."), &[]),
    pass("mem2reg", 4, |p| p.has("memref.alloca"), &[("region-simplify", BOOL)]).with(&[WorksInKernels]),
    pass("sroa", 4, |p| p.has("memref.alloca"), &[]).with(&[WorksInKernels]),
    pass("int-range-optimizations", 7, |_| true, &[]).with(&[WorksInKernels]),
    pass("arith-unsigned-when-equivalent", 4, |_| true, &[]).with(&[WorksInKernels]),
    pass(
        "arith-int-range-narrowing",
        4,
        |_| true,
        &[("int-bitwidths-supported", &["8", "16", "32", "8,16,32", "1,8,24"])],
    ),
    pass("arith-expand", 3, |p| !p.elementwise_tensors, &[("include-bf16", BOOL)]).with(&[WorksInKernels]),
    pass("scf-for-loop-canonicalization", 4, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-for-loop-peeling", 6, |p| p.has("scf.for"), &[("peel-front", BOOL), ("skip-partial", BOOL)])
        .with(&[WorksInKernels]),
    pass("scf-for-loop-range-folding", 5, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-for-loop-specialization", 2, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-for-to-while", 4, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-forall-to-for", 15, |p| p.has("scf.forall") && !p.tensors, &[]),
    pass("scf-forall-to-parallel", 15, |p| p.has("scf.forall") && !p.tensors, &[]),
    pass("scf-parallel-for-to-nested-fors", 4, |p| p.has("scf.parallel"), &[]),
    pass("scf-parallel-loop-fusion", 6, |p| p.has("scf.parallel"), &[]),
    pass("scf-parallel-loop-specialization", 2, |p| p.has("scf.parallel"), &[]),
    pass(
        "scf-parallel-loop-tiling",
        8,
        |p| p.has("scf.parallel"),
        &[("parallel-loop-tile-sizes", &["2", "3", "2,2", "4,1"]), ("no-min-max-bounds", BOOL)],
    ),
    pass("lift-cf-to-scf", 6, |p| p.has("cf.br") || p.has("cf.cond_br") || p.has("cf.switch"), &[]),
    pass("fold-memref-alias-ops", 8, |p| p.has("memref."), &[]).with(&[WorksInKernels]),
    pass("expand-strided-metadata", 4, |p| p.has("memref."), &[]),
    pass("memref-expand", 2, |p| p.has("memref.reshape"), &[]),
    pass("resolve-ranked-shaped-type-result-dims", 3, |p| p.has("tensor.dim") || p.has("memref.dim"), &[]),
    pass("resolve-shaped-type-result-dims", 3, |p| p.has("tensor.dim") || p.has("memref.dim"), &[]),
    pass("reify-result-shapes", 3, |p| p.tensors && (p.has("tensor.pad") || p.has("tensor.concat")), &[]),
    pass("fold-tensor-subset-ops", 5, |p| p.tensors, &[]),
    pass("eliminate-empty-tensors", 6, |p| p.tensors && p.has("tensor.empty"), &[]),
    pass("empty-tensor-to-alloc-tensor", 3, |p| p.tensors && p.has("tensor.empty"), &[]),
    pass("convert-tensor-to-linalg", 2, |p| p.tensors && p.has("tensor.pad"), &[]).with(&[Lowers]),
    pass("convert-elementwise-to-linalg", 4, |p| p.elementwise_tensors, &[])
        .with(&[Lowers])
        .making(&["linalg.generic"]),
    pass("drop-equivalent-buffer-results", 2, |p| p.returns_memrefs && !p.has("func.call_indirect"), &[]),
    pass(
        "affine-loop-fusion",
        90,
        has_nests,
        &[("maximal", BOOL), ("mode", &["greedy", "producer", "sibling"]), ("compute-tolerance", &["0", "1"])],
    ),
    pass("affine-loop-tile", 30, has_nests, &[("tile-size", &["2", "3", "2", "4"]), ("separate", BOOL)]).on(Func),
    pass(
        "affine-loop-unroll",
        12,
        has_nests,
        &[("unroll-factor", &["2", "3", "-1"]), ("unroll-up-to-factor", BOOL), ("cleanup-unroll", BOOL)],
    )
    .on(AnyFunction),
    pass("affine-loop-unroll-jam", 12, has_nests, &[("unroll-jam-factor", &["2", "3"])]).on(AnyFunction),
    pass("affine-loop-invariant-code-motion", 30, has_nests, &[]).on(Func),
    pass("affine-loop-normalize", 10, has_nests, &[("promote-single-iter", BOOL)]).on(Func),
    pass("affine-loop-coalescing", 10, |p| has_nests(p) || p.has("scf.for"), &[]).on(Func),
    pass("affine-parallelize", 20, has_nests, &[("max-nested", &["1", "2"]), ("parallel-reductions", BOOL)]).on(Func),
    pass("affine-scalrep", 25, has_nests, &[]).on(Func),
    pass("affine-simplify-structures", 10, |p| p.has("affine."), &[]).on(Func),
    pass("affine-simplify-min-max", 20, |p| p.has("affine.m"), &[]).on(AnyFunction),
    pass(
        "affine-data-copy-generate",
        10,
        has_nests,
        &[("!generate-dma", &["false"]), ("!fast-mem-space", &["0"]), ("skip-non-unit-stride-loops", BOOL)],
    )
    .on(Func),
    pass(
        "affine-super-vectorize",
        20,
        has_nests,
        &[("!virtual-vector-size", &["2", "4", "2,2", "2 vectorize-reductions=true"])],
    )
    .on(Func)
    .making(&["vector.transfer_read"]),
    pass("affine-raise-from-memref", 6, has_nests, &[]).on(Func),
    pass("affine-fold-memref-alias-ops", 4, has_nests, &[]),
    pass("affine-expand-index-ops", 30, |p| p.has("affine.linearize") || p.has("affine.delinearize"), &[]),
    pass("affine-expand-index-ops-as-affine", 30, |p| p.has("affine.linearize") || p.has("affine.delinearize"), &[]),
    pass("lower-affine", 8, |p| p.has("affine."), &[]).with(&[Lowers]),
    pass("linalg-generalize-named-ops", 20, has_linalg, &[]),
    pass("linalg-specialize-generic-ops", 50, has_linalg, &[]),
    // With options for both directions it would not end.
    pass("linalg-morph-ops", 12, has_linalg, &[("!named-to-category", &["true"]), ("category-to-generic", BOOL)]),
    pass("linalg-morph-ops", 6, has_linalg, &[("!generic-to-named", &["true"])]),
    pass("linalg-fuse-elementwise-ops", 50, |p| p.tensors && has_linalg(p), &[]),
    pass("linalg-fold-unit-extent-dims", 40, has_linalg, &[("use-rank-reducing-slices", BOOL)]),
    pass("linalg-fold-into-elementwise", 4, has_linalg, &[]),
    pass("linalg-inline-scalar-operands", 15, has_linalg, &[]),
    pass("convert-linalg-to-affine-loops", 40, |p| !p.tensors && has_linalg(p), &[])
        .with(&[Lowers])
        .making(&["affine.for"]),
    pass("convert-linalg-to-parallel-loops", 10, |p| !p.tensors && has_linalg(p), &[])
        .with(&[Lowers])
        .making(&["scf.parallel"]),
    pass("convert-linalg-to-loops", 10, |p| !p.tensors && has_linalg(p), &[]).with(&[Lowers]).making(&["scf.for"]),
    pass("lower-vector-mask", 15, |p| p.has("vector.yield"), &[]).on(Func).with(&[Lowers]),
    pass(
        "lower-vector-multi-reduction",
        40,
        |p| p.has("vector.multi_reduction"),
        &[("lowering-strategy", &["inner-parallel", "inner-reduction"])],
    )
    .on(Func)
    .with(&[Lowers]),
    pass("lower-vector-to-from-elements-to-shuffle-tree", 40, |p| p.has("vector.to_elements"), &[])
        .on(Func)
        .with(&[Lowers]),
    pass(
        "convert-vector-to-scf",
        20,
        |p| p.has("vector.transfer") && !p.tensors && !p.has("vector.yield"),
        &[("full-unroll", BOOL)],
    )
    .with(&[Lowers])
    .making(&["scf.for"]),
    pass("tosa-layerwise-constant-fold", 40, has_tosa, &[("aggressive-reduce-constant", BOOL)]).on(Func),
    pass("tosa-reduce-transposes", 40, |p| p.has("tosa.transpose"), &[]).on(Func),
    pass("tosa-optional-decompositions", 60, |p| p.has("tosa.depthwise"), &[]).on(Func),
    pass("tosa-infer-shapes", 4, has_tosa, &[]).on(Func),
    pass("math-expand-ops", 60, |p| p.has("math."), &[]).with(&[Expands]),
    pass("math-extend-to-supported-types", 8, |p| p.has("math."), &[]),
    pass("convert-math-to-funcs", 15, |p| p.has("math.ctlz") || p.has("math.ipowi"), &[("convert-ctlz", BOOL)])
        .with(&[Lowers]),
    pass("math-sincos-fusion", 40, |p| p.has("math.sin") && p.has("math.cos"), &[]),
    pass("convert-complex-to-standard", 30, |p| p.has("complex."), &[("complex-range", &["improved", "basic"])])
        .with(&[Lowers])
        .making(&["math.atan2"]),
    pass(
        "arith-emulate-unsupported-floats",
        30,
        |p| p.byte_floats,
        &[
            ("!source-types", &["f8E5M2,f8E5M2FNUZ,f8E4M3,f8E4M3FN,f8E4M3FNUZ,f8E3M4"]),
            ("target-type", &["f16", "f64"]),
        ],
    ),
    pass("flatten-memref", 3, |p| p.has("memref.") && !p.affine_layouts, &[]),
    pass("linalg-detensorize", 4, |p| p.tensors && has_linalg(p) && !p.has("cf."), &[("aggressive-mode", BOOL)])
        .on(AnyFunction),
    // No check that it adds may fail in a program that is defined.
    pass("generate-runtime-verification", 3, |p| p.has("memref.") || p.tensors, &[("!verbose-level", &["0"])])
        .making(&["cf.assert"]),
    pass("buffer-hoisting", 3, owns_buffers, &[]).on(Func),
    pass("buffer-loop-hoisting", 3, owns_buffers, &[]).on(Func),
    pass(
        "promote-buffers-to-stack",
        3,
        owns_buffers,
        &[("max-alloc-size-in-bytes", &["64", "4096"]), ("max-rank-of-allocated-memref", &["1", "4"])],
    )
    .on(Func),
    // Its calling convention copies a returned view of an argument, which ends their aliasing.
    pass(
        "buffer-deallocation-pipeline",
        6,
        |p| owns_buffers(p) && !p.returns_memrefs && !p.has("func.call_indirect"),
        &[("private-function-dynamic-ownership", BOOL)],
    )
    .with(&[FreesBuffers]),
    pass("optimize-allocation-liveness", 3, |p| p.has("memref.dealloc"), &[]).on(Func),
    pass("gpu-kernel-outlining", 8, |p| p.has("gpu.terminator"), &[]).with(&[WorksInKernels]),
    pass("gpu-launch-sink-index-computations", 4, |p| p.has("gpu.terminator"), &[]).with(&[WorksInKernels]),
    pass("gpu-decompose-memrefs", 8, |p| p.has("gpu.terminator"), &[]).with(&[WorksInKernels]),
    pass("gpu-eliminate-barriers", 30, |p| p.has("gpu.terminator") && p.has("gpu.barrier"), &[])
        .with(&[WorksInKernels]),
];

fn has_transfers(program: &Traits) -> bool {
    program.has("vector.transfer") && !program.has("vector.yield")
}

/// Those of MLIR's own tests that keep a program's meaning. They try patterns that downstream compilers use.
pub(super) const TEST_PASSES: &[Row] = &[
    pass("test-affine-loop-unswitch", 30, |p| p.has("affine.if"), &[]),
    pass("test-commutativity-utils", 4, |_| true, &[]),
    pass("test-compose-subview", 30, |p| p.has("memref.subview"), &[]),
    pass("test-decompose-affine-ops", 20, |p| p.has("affine.apply"), &[]),
    pass("test-linalg-decompose-ops", 30, |p| p.tensors && has_linalg(p), &[]),
    pass("test-linalg-rank-reduce-contraction-ops", 30, has_linalg, &[]),
    pass("test-loop-unrolling", 20, |p| p.has("scf.for"), &[("!unroll-factor", &["2", "3"])]),
    pass(
        "test-math-algebraic-simplification",
        40,
        |p| p.has("math.pow") || p.has("math.fpowi") || p.has("math.ipowi"),
        &[],
    ),
    pass("test-scalar-vector-transfer-lowering", 20, has_transfers, &[("allow-multiple-uses", BOOL)]),
    pass("test-scf-uplift-while-to-for", 30, |p| p.has("scf.while"), &[]),
    pass("test-vector-break-down-reduction-patterns", 40, |p| p.has("vector.reduction"), &[]),
    pass("test-vector-emulate-masked-load-store", 40, |p| p.has("vector.masked"), &[]),
    pass("test-vector-to-vector-lowering", 20, |p| p.vectors, &[("unroll", BOOL)]),
    pass("test-vector-transfer-flatten-patterns", 30, has_transfers, &[]),
    pass("test-vector-transferop-opt", 30, has_transfers, &[]),
    pass("test-vector-unrolling-patterns", 30, |p| p.vectors && !p.has("vector.yield"), &[]),
    pass("test-wrap-scf-while-loop-in-zero-trip-check", 30, |p| p.has("scf.while"), &[("force-create-check", BOOL)]),
];
