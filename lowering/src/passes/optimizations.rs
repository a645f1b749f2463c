//! The optimization passes, with their options and preconditions.

use super::Nesting::{AnyFunction, Func};
use super::Property::{
    AddsBuffers, Basic, ComesFirst, Expands, FreesBuffers, KnowsNoOp, Lowers, OnlyRepeats, Reusable, RunsPipeline,
    Switches, Unfuses, UsesRanges, WorksInKernels, WorksOnPacks,
};
use super::{BOOL, Row, pass};
use crate::traits::{Kind, Traits};

/// The passes that move or free buffers follow ownership through regions and calls, but not around `cf` loops. They
/// expect to place every deallocation themselves.
fn owns_buffers(program: &Traits) -> bool {
    let manages_memory =
        program.has("memref.dealloc") || program.has("memref.realloc") || program.has("bufferization.clone");
    program.has("memref.alloc") && !program.tensors && !manages_memory && !program.has("cf.")
}

/// The calling convention of deallocation copies a returned view of an argument, which ends their aliasing.
fn can_be_deallocated(program: &Traits) -> bool {
    owns_buffers(program) && !program.returns_memrefs && !program.has("func.call_indirect")
}

/// An out-parameter gets a copy of what was returned, so nothing else may refer to that.
fn returns_own_buffers(program: &Traits) -> bool {
    let returns_buffers = program.returns_memrefs || program.returns_tensors;
    let is_called_directly = !program.has("func.call_indirect");
    returns_buffers
        && is_called_directly
        && !program.tensors
        && !program.returns_views
        && !program.returns_dynamic_shapes
}

/// The emulation refuses divisions and regions, and rounds twice on the way to a float.
fn has_emulable_integers(program: &Traits, other_ops: &str) -> bool {
    const ARITHMETIC: &str = "arith.addi arith.andi arith.cmpi arith.constant arith.extsi arith.extui arith.index_cast \
        arith.index_castui arith.maxsi arith.maxui arith.minsi arith.minui arith.muli arith.ori arith.select \
        arith.shli arith.shrsi arith.shrui arith.subi arith.trunci arith.xori";
    program.wide_integers
        && !program.odd_wide_integers
        && program.has_only_on(Kind::WideInteger, "", &format!("{ARITHMETIC} {other_ops}"))
}

/// The conversion refuses a program with any other op of `math`.
fn has_only_libm_functions(program: &Traits) -> bool {
    const IN_LIBM: &str = "absf acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor \
        fma log log10 log1p log2 powf round roundeven sin sinh sqrt tan tanh trunc";
    program.has_only("math.", IN_LIBM) && !program.elementwise_tensors && !program.byte_floats && !has_tosa(program)
}

/// It has structured control flow, and no op around that whose region must stay one block.
fn can_have_blocks(program: &Traits) -> bool {
    let needs_one_block = ["affine.", "linalg.", "memref.alloca_scope", "async.", "gpu."];
    program.has("scf.") && !program.tensors && !needs_one_block.iter().any(|name| program.has(name))
}

pub(super) fn has_nests(program: &Traits) -> bool {
    program.has("affine.for")
}

fn has_tosa(program: &Traits) -> bool {
    program.has("tosa.")
}

pub(super) fn has_linalg(program: &Traits) -> bool {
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
    .with(&[WorksInKernels, WorksOnPacks, Reusable, Basic]),
    pass("cse", 8, |_| true, &[]).with(&[WorksInKernels]),
    pass("sccp", 8, |_| true, &[]).with(&[WorksInKernels, Basic, KnowsNoOp]),
    pass("inline", 10, |p| p.has("func.call"), &[("max-iterations", &["1", "4"])])
        .with(&[Reusable, RunsPipeline { option: "default-pipeline" }]),
    pass("composite-fixed-point-pass", 2, |_| true, &[("!pipeline", &["canonicalize,cse", "sccp,canonicalize"])])
        .with(&[RunsPipeline { option: "pipeline" }, OnlyRepeats]),
    pass("topological-sort", 1, |_| true, &[]),
    pass("symbol-dce", 1, |_| true, &[]),
    pass("duplicate-function-elimination", 1, |p| p.has("func.call"), &[]),
    pass("remove-dead-values", 4, |_| true, &[("canonicalize", BOOL)]),
    pass("control-flow-sink", 4, |p| p.has("scf."), &[]).with(&[WorksInKernels]),
    pass("loop-invariant-code-motion", 14, |p| p.has("scf.for") || p.has("scf.while") || p.has("scf.parallel"), &[])
        .with(&[WorksInKernels]),
    pass("loop-invariant-subset-hoisting", 4, |p| p.tensors && p.has("scf."), &[]),
    pass("mem2reg", 4, |p| p.has("memref.alloca"), &[("region-simplify", BOOL)]).with(&[WorksInKernels]),
    pass("sroa", 4, |p| p.has("memref.alloca"), &[]).with(&[WorksInKernels]),
    pass("int-range-optimizations", 7, |_| true, &[]).with(&[WorksInKernels, UsesRanges]),
    pass("arith-unsigned-when-equivalent", 4, |_| true, &[]).with(&[WorksInKernels, UsesRanges]),
    pass(
        "arith-int-range-narrowing",
        4,
        |_| true,
        &[("int-bitwidths-supported", &["8", "16", "32", "8,16,32", "1,8,24"])],
    )
    .with(&[UsesRanges]),
    pass(
        "arith-expand",
        3,
        |p| !p.elementwise_tensors,
        &[("include-bf16", BOOL), ("include-f8e8m0", BOOL), ("include-f4e2m1", BOOL)],
    )
    .with(&[WorksInKernels]),
    pass(
        "arith-emulate-wide-int",
        400,
        |p| has_emulable_integers(p, "func.call func.return"),
        &[("!widest-int-supported", &["64"])],
    )
    .with(&[ComesFirst])
    .making(&["vector.insert"]),
    pass(
        "memref-emulate-wide-int",
        200,
        |p| has_emulable_integers(p, "memref.alloc memref.load memref.store"),
        &[("!widest-int-supported", &["64"])],
    )
    .with(&[ComesFirst])
    .making(&["vector.insert"]),
    pass("scf-for-loop-canonicalization", 4, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-for-loop-peeling", 6, |p| p.has("scf.for"), &[("peel-front", BOOL), ("skip-partial", BOOL)])
        .with(&[WorksInKernels, Switches { option: "peel-front" }]),
    pass("scf-for-loop-range-folding", 5, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-for-loop-specialization", 2, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-for-to-while", 4, |p| p.has("scf.for"), &[]).with(&[WorksInKernels]),
    pass("scf-forall-to-for", 15, |p| p.has("scf.forall") && !p.tensors, &[]),
    pass("scf-forall-to-parallel", 15, |p| p.has("scf.forall") && !p.tensors, &[]),
    pass("scf-parallel-for-to-nested-fors", 12, |p| p.has("scf.parallel"), &[]),
    pass("scf-parallel-loop-fusion", 25, |p| p.has("scf.parallel"), &[]),
    pass("scf-parallel-loop-specialization", 8, |p| p.has("scf.parallel"), &[]),
    pass(
        "scf-parallel-loop-tiling",
        40,
        |p| p.has("scf.parallel"),
        &[("parallel-loop-tile-sizes", &["2", "3", "2,2", "4,1"]), ("no-min-max-bounds", BOOL)],
    ),
    pass("lift-cf-to-scf", 6, |p| p.has("cf.br") || p.has("cf.cond_br") || p.has("cf.switch"), &[]),
    pass("lift-cf-to-scf", 4, can_have_blocks, &[]).after(&["convert-scf-to-cf"]).making(&["cf.br", "scf.while"]),
    pass("fold-memref-alias-ops", 8, |p| p.has("memref."), &[]).with(&[WorksInKernels]),
    pass("expand-strided-metadata", 4, |p| p.has("memref."), &[]),
    pass("expand-realloc", 10, |p| p.has("memref.realloc"), &[]).with(&[Lowers]).making(&["scf.if", "memref.dealloc"]),
    pass("normalize-memrefs", 30, |p| p.affine_layouts && !p.tensors, &[]).with(&[Lowers]).making(&["affine.apply"]),
    pass("bubble-down-memory-space-casts", 2, |p| p.has("memref."), &[]),
    pass("memref-expand", 20, |p| p.has("memref.reshape"), &[]),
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
    pass(
        "affine-loop-tile",
        8,
        has_nests,
        &[("!", &["cache-size=1", "tile-sizes=2,3", "tile-sizes=3,1,2"]), ("separate", BOOL)],
    )
    .on(Func),
    pass("affine-loop-tile", 30, has_nests, &[("tile-size", &["2", "3", "2", "4"]), ("separate", BOOL)])
        .on(Func)
        .with(&[Switches { option: "separate" }]),
    pass(
        "affine-loop-unroll",
        12,
        has_nests,
        &[
            ("unroll-factor", &["2", "3", "-1", "-1 unroll-full-threshold=3"]),
            ("unroll-up-to-factor", BOOL),
            ("cleanup-unroll", BOOL),
            ("unroll-num-reps", &["", "2"]),
        ],
    )
    .on(AnyFunction),
    pass("affine-loop-unroll-jam", 12, has_nests, &[("unroll-jam-factor", &["2", "3"])]).on(AnyFunction),
    pass("affine-loop-invariant-code-motion", 30, has_nests, &[]).on(Func),
    pass("affine-loop-normalize", 10, has_nests, &[("promote-single-iter", BOOL)]).on(Func),
    pass("affine-loop-coalescing", 10, |p| has_nests(p) || p.has("scf.for"), &[]).on(Func),
    pass("affine-parallelize", 20, has_nests, &[("max-nested", &["1", "2"]), ("parallel-reductions", BOOL)])
        .on(Func)
        .with(&[Switches { option: "parallel-reductions" }]),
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
        &[(
            "!virtual-vector-size",
            &[
                "2",
                "4",
                "2,2",
                "2 vectorize-reductions=true",
                "2 test-fastest-varying=0",
                "2,2 test-fastest-varying=1,0",
                "2,2,2",
            ],
        )],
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
    pass("linalg-morph-ops", 25, has_linalg, &[("!named-to-category", &["true"]), ("category-to-generic", BOOL)]),
    pass("linalg-morph-ops", 6, has_linalg, &[("!generic-to-named", &["true"])]),
    pass("linalg-morph-ops", 4, has_linalg, &[("!named-to-generic", &["true"])]),
    pass("simplify-depthwise-conv", 60, |p| p.tensors && p.has("linalg.depthwise_conv_2d_nhwc_hwcm"), &[]),
    // Only a schedule lowers the packs that it makes.
    pass(
        "linalg-block-pack-matmul",
        200,
        |p| p.lowers_packs && (p.has("linalg.matmul") || p.has("linalg.batch_matmul")),
        &[
            ("!block-factors", &["2,2,2", "1,2,3", "3,1,2", "2,3,1"]),
            ("allow-padding", BOOL),
            ("mnk-order", &["1,0,2", "2,1,0"]),
            ("mnk-padded-multiples", &["", "", "2,2,2"]),
            ("lhs-transpose-outer-blocks", BOOL),
            ("lhs-transpose-inner-blocks", BOOL),
            ("rhs-transpose-outer-blocks", BOOL),
            ("rhs-transpose-inner-blocks", BOOL),
        ],
    )
    .with(&[WorksOnPacks])
    .making(&["linalg.pack"]),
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
        &[("full-unroll", BOOL), ("lower-tensors", BOOL), ("target-rank", &["", "2"])],
    )
    .with(&[Lowers])
    .making(&["scf.for"]),
    pass("tosa-layerwise-constant-fold", 40, has_tosa, &[("aggressive-reduce-constant", BOOL)]).on(Func),
    pass("tosa-reduce-transposes", 40, |p| p.has("tosa.transpose"), &[]).on(Func),
    pass("tosa-optional-decompositions", 60, |p| p.has("tosa.depthwise"), &[]).on(Func),
    pass("tosa-infer-shapes", 4, has_tosa, &[]).on(Func),
    pass("tosa-arith-const-to-tosa-const", 6, |p| has_tosa(p) && p.tensors, &[]).on(Func),
    pass("tosa-make-broadcastable", 15, has_tosa, &[]).on(Func),
    pass("tosa-convert-integer-type-to-signless", 4, has_tosa, &[]).on(Func),
    pass("tosa-to-linalg-named", 20, has_tosa, &[("prefer-conv2d-kernel-layout-hwcf", BOOL)])
        .on(AnyFunction)
        .with(&[Lowers])
        .making(&["linalg.yield"]),
    pass("tosa-to-tensor", 6, has_tosa, &[]).with(&[Lowers]).making(&["tensor.pad", "tensor.concat"]),
    pass("tosa-to-scf", 3, has_tosa, &[]).on(AnyFunction).with(&[Lowers]).making(&["scf.for"]),
    pass(
        "tosa-to-arith",
        40,
        |p| p.has("tosa.rescale"),
        &[("!include-apply-rescale", &["true"]), ("use-32-bit", BOOL)],
    )
    .after(&["tosa-to-linalg-named", "tosa-to-linalg"])
    .with(&[Lowers])
    .making(&["linalg.yield"]),
    pass(
        "tosa-to-arith",
        40,
        |p| p.has("tosa.rescale") && p.tensors,
        &[("!include-apply-rescale", &["true"]), ("!use-32-bit", &["true"])],
    )
    .after(&["tosa-optional-decompositions", "tosa-to-linalg-named", "tosa-to-linalg"])
    .with(&[Lowers])
    .making(&["linalg.yield"]),
    pass("tosa-to-linalg-pipeline", 12, |p| has_tosa(p) && p.tensors, &[]).with(&[Lowers]).making(&["linalg.yield"]),
    pass("convert-math-to-libm", 120, has_only_libm_functions, &[]).with(&[Lowers]),
    pass("math-uplift-to-fma", 40, |p| p.contracts_floats, &[]).making(&["math.fma"]),
    pass("math-expand-ops", 60, |p| p.has("math."), &[]).with(&[Expands, Unfuses]),
    pass("math-extend-to-supported-types", 8, |p| p.has("math."), &[("extra-types", &["f16"])]),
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
    pass(
        "buffer-results-to-out-params",
        30,
        returns_own_buffers,
        &[("hoist-static-allocs", BOOL), ("add-result-attr", BOOL)],
    )
    .with(&[AddsBuffers]),
    pass("buffer-deallocation-pipeline", 6, can_be_deallocated, &[("private-function-dynamic-ownership", BOOL)])
        .with(&[FreesBuffers]),
    pass("ownership-based-buffer-deallocation", 4, can_be_deallocated, &[("private-function-dynamic-ownership", BOOL)])
        .with(&[FreesBuffers])
        .making(&["bufferization.dealloc"]),
    pass("buffer-deallocation-simplification", 100, |p| p.has("bufferization.dealloc"), &[]),
    pass("bufferization-lower-deallocations", 40, |p| p.has("bufferization.dealloc"), &[]).with(&[Lowers]),
    pass("optimize-allocation-liveness", 3, |p| p.has("memref.dealloc"), &[]).on(Func),
    pass("gpu-kernel-outlining", 8, |p| p.has("gpu.terminator"), &[]).with(&[WorksInKernels]),
    pass("gpu-launch-sink-index-computations", 4, |p| p.has("gpu.terminator"), &[]).with(&[WorksInKernels]),
    pass("gpu-decompose-memrefs", 8, |p| p.has("gpu.terminator"), &[]).with(&[WorksInKernels]),
    pass("gpu-eliminate-barriers", 30, |p| p.has("gpu.terminator") && p.has("gpu.barrier"), &[])
        .on(Func)
        .with(&[WorksInKernels]),
];
