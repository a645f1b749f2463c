//! Those of MLIR's own tests that keep a program's meaning. They try patterns that downstream compilers use.

use super::Nesting::Func;
use super::Property::{ComesFirst, NeedsItsOptions, PacksElements, Runs, WorksInKernels, WorksOnPacks};
use super::optimizations::{has_linalg, has_nests};
use super::{BOOL, Row, pass};
use crate::traits::{Kind, Traits};

fn has_transfers(program: &Traits) -> bool {
    program.has("vector.transfer") && !program.has("vector.yield")
}

fn has_unmasked_vectors(program: &Traits) -> bool {
    program.vectors && !program.has("vector.yield")
}

/// Linearization refuses a program in which any other op of `vector` has several dimensions.
fn can_be_linearized(program: &Traits) -> bool {
    const LINEARIZED: &str = "bitcast broadcast extract extract_strided_slice from_elements insert insert_strided_slice \
        shape_cast shuffle to_elements";
    program.has_only_on(Kind::VectorOfSeveralDimensions, "vector.", LINEARIZED)
}

/// The emulation refuses a program with any other op on a buffer that it converts.
fn can_be_packed(program: &Traits) -> bool {
    const EMULATED: &str = "func.call func.return memref.alloc memref.alloca memref.collapse_shape memref.copy \
        memref.dealloc memref.load memref.store memref.subview vector.load vector.maskedload vector.maskedstore \
        vector.store vector.transfer_read";
    program.has_only_on(Kind::BufferOfPartsOfBytes, "", EMULATED) && !program.tensors
}

fn has_linalg_on_tensors(program: &Traits) -> bool {
    program.tensors && has_linalg(program)
}

fn has_packs(program: &Traits) -> bool {
    program.lowers_packs && program.has("linalg.pack")
}

fn has_reshapes(program: &Traits) -> bool {
    program.has("tensor.collapse_shape") || program.has("tensor.expand_shape")
}

pub(super) const TEST_PASSES: &[Row] = &[
    // Any op.
    pass("test-commutativity-utils", 4, |_| true, &[]).on(Func),
    pass("test-single-fold", 4, |_| true, &[("max-iterations", &["2"])]),
    // `affine`.
    pass("test-affine-loop-unswitch", 30, |p| p.has("affine.if"), &[]),
    pass("test-decompose-affine-ops", 20, |p| p.has("affine.apply"), &[]).on(Func),
    pass(
        "test-loop-permutation",
        20,
        has_nests,
        &[("!permutation-map", &["1,0", "1,0", "1,2,0", "2,1,0", "0,2,1"]), ("!check-validity", &["true"])],
    )
    .with(&[NeedsItsOptions]),
    // `scf`.
    pass(
        "test-loop-unrolling",
        20,
        |p| p.has("scf.for"),
        &[("!unroll-factor", &["2", "3"]), ("loop-depth", &["1"]), ("unroll-up-to-factor", BOOL)],
    ),
    pass(
        "test-parallel-loop-unrolling",
        20,
        |p| p.has("scf.parallel"),
        &[("!unroll-factors", &["2", "3", "2,2", "1,2"]), ("loop-depth", &["", "1"])],
    ),
    pass(
        "test-scf-parallel-loop-collapsing",
        20,
        |p| p.has("scf.parallel") && !p.has("scf.reduce.return"),
        &[("!collapsed-indices-0", &["0,1", "0,1", "0", "0,2 collapsed-indices-1=1", "1 collapsed-indices-1=0"])],
    ),
    pass("test-scf-uplift-while-to-for", 30, |p| p.has("scf.while"), &[]),
    pass("test-wrap-scf-while-loop-in-zero-trip-check", 30, |p| p.has("scf.while"), &[("force-create-check", BOOL)])
        .on(Func),
    // `memref` and `tensor`.
    pass(
        "test-emulate-narrow-int",
        400,
        can_be_packed,
        // A width of 1 leaves all arithmetic as it is.
        &[
            ("!arith-compute-bitwidth", &["1"]),
            ("!memref-load-bitwidth", &["8", "8", "32"]),
            ("disable-atomic-rmw", BOOL),
        ],
    )
    .on(Func)
    .with(&[ComesFirst, PacksElements, Runs { library: "narrow type emulation" }])
    .making(&["affine.apply", "vector.bitcast"]),
    pass("test-memref-flatten-and-vector-narrow-type-emulation", 80, can_be_packed, &[])
        .on(Func)
        .with(&[ComesFirst, PacksElements, Runs { library: "narrow type emulation" }])
        .making(&["affine.apply", "vector.bitcast"]),
    // These take every lane to be active, in subgroups of 32, or of 64 if they are given a target.
    pass("test-gpu-rewrite", 60, |p| p.whole_subgroups == Some(32), &[]).with(&[WorksInKernels]),
    pass(
        "test-gpu-subgroup-reduce-lowering",
        300,
        |p| p.whole_subgroups == Some(32) && p.has("gpu.subgroup_reduce"),
        &[("!expand-to-shuffles", &["true"])],
    )
    .with(&[WorksInKernels]),
    pass(
        "test-gpu-subgroup-reduce-lowering",
        300,
        |p| p.whole_subgroups == Some(64) && p.has("gpu.subgroup_reduce"),
        &[("!expand-to-shuffles", &["true"]), ("!target", &["gfx942"])],
    )
    .with(&[WorksInKernels, NeedsItsOptions]),
    pass("test-compose-subview", 30, |p| p.has("memref.subview"), &[]),
    pass(
        "test-multi-buffering",
        10,
        |p| p.has("memref.alloc") && p.has("memref.copy") && p.has("scf.for"),
        &[("!multiplier", &["2", "3"])],
    ),
    pass(
        "test-tensor-copy-insertion",
        4,
        |p| p.tensors && !p.has("tosa.") && !p.elementwise_tensors && !p.has("vector.yield"),
        &[("!allow-return-allocs-from-loops", &["true"]), ("bufferize-function-boundaries", BOOL)],
    )
    .with(&[Runs { library: "one-shot-bufferize" }]),
    pass(
        "test-tensor-transform-patterns",
        15,
        |p| p.has("tensor.extract_slice") || p.has("tensor.insert_slice"),
        &[(
            "!",
            &[
                "test-fold-constant-extract-slice=true",
                "test-fold-consecutive-insert-extract-slice=true",
                "test-drop-redundant-insert-slice-rank-expansion=true",
            ],
        )],
    ),
    pass(
        "test-tensor-transform-patterns",
        25,
        has_reshapes,
        &[(
            "!",
            &[
                "test-expand-shape-bubbling=true",
                "test-fold-extract-from-collapse-shape=true",
                "test-reassociative-reshape-folding=true",
                "test-rewrite-extract-slice-from-collapse-shape=true",
                "test-rewrite-extract-slice-from-collapse-shape=true use-foreach=true",
            ],
        )],
    ),
    // `linalg`.
    pass("test-linalg-decompose-ops", 30, has_linalg_on_tensors, &[("remove-dead-args-and-results", BOOL)]),
    pass("test-linalg-rank-reduce-contraction-ops", 30, has_linalg, &[]).on(Func),
    pass("test-linalg-drop-unit-dims", 10, has_linalg, &[]).on(Func),
    pass("test-linalg-greedy-fusion", 15, |p| has_linalg_on_tensors(p) && p.has("tensor.extract_slice"), &[]).on(Func),
    pass("test-linalg-pad-fusion", 30, |p| has_linalg(p) && p.has("tensor.pad"), &[]),
    pass(
        "test-linalg-elementwise-fusion-patterns",
        60,
        has_linalg_on_tensors,
        &[(
            "!",
            &[
                "fuse-generic-ops=true",
                "fuse-generic-ops-control=true",
                "fuse-multiuse-producer=true",
                "collapse-dimensions-control=0,1",
                "collapse-dimensions-control=1,2",
                "fuse-with-reshape-by-expansion=true",
                "control-fusion-by-expansion=true",
                "fuse-with-reshape-by-collapsing=true",
                "fuse-with-reshape-by-collapsing-control=true",
            ],
        )],
    )
    .on(Func),
    pass(
        "test-linalg-transform-patterns",
        30,
        has_linalg,
        &[(
            "!",
            &[
                "test-erase-unused-operands-and-results=true",
                "test-erase-unnecessary-inputs=true",
                "test-bubble-up-extract-slice-op-pattern=true",
                "test-swap-extract-slice-with-fill-pattern=true",
            ],
        )],
    )
    .on(Func),
    pass(
        "test-linalg-transform-patterns",
        30,
        |p| p.has("tensor.pad"),
        &[("!", &["test-decompose-pad-tensor=true", "test-swap-subtensor-padtensor=true"])],
    )
    .on(Func)
    .making(&["linalg.yield"]),
    pass(
        "test-linalg-transform-patterns",
        8,
        |p| p.has("memref.copy"),
        &[("!", &["test-patterns=true", "test-vector-transfer-forwarding-patterns=true"])],
    )
    .on(Func)
    .making(&["vector.transfer_read"]),
    pass(
        "test-linalg-transform-patterns",
        100,
        has_packs,
        &[(
            "!",
            &[
                "test-decompose-linalg-pack=true",
                "test-decompose-tensor-unpack=true",
                "test-fold-into-pack-and-unpack=true",
                "test-fold-into-pack-and-unpack-control=true",
                "test-simplify-pack-unpack-patterns=true",
            ],
        )],
    )
    .on(Func)
    .with(&[WorksOnPacks]),
    pass("test-linalg-data-layout-propagation", 120, has_packs, &[]).with(&[WorksOnPacks]),
    // `math`.
    pass(
        "test-math-algebraic-simplification",
        40,
        |p| p.has("math.pow") || p.has("math.fpowi") || p.has("math.ipowi") || p.has("complex.pow"),
        &[],
    ),
    pass(
        "test-math-polynomial-approximation",
        60,
        |p| p.has("math.") && !p.has("tosa.") && !p.elementwise_tensors,
        &[],
    ),
    // `vector`.
    pass("test-scalar-vector-transfer-lowering", 20, has_transfers, &[("allow-multiple-uses", BOOL)]).on(Func),
    pass("test-vector-transfer-flatten-patterns", 30, has_transfers, &[("target-vector-bitwidth", &["128"])]).on(Func),
    pass("test-vector-transfer-unrolling-patterns", 20, has_transfers, &[("reverse-unroll-order", BOOL)]).on(Func),
    pass("test-vector-transferop-opt", 30, has_transfers, &[]).on(Func),
    pass("test-vector-to-vector-lowering", 20, |p| p.vectors, &[("unroll", BOOL)]).on(Func),
    pass("test-vector-unrolling-patterns", 40, has_unmasked_vectors, &[("unroll-based-on-type", BOOL)]).on(Func),
    pass("test-vector-linearize", 400, can_be_linearized, &[]).with(&[ComesFirst]),
    pass(
        "test-bit-width-constrained-vector-linearize",
        100,
        can_be_linearized,
        &[("!target-vector-bitwidth", &["64", "128", "1024"])],
    )
    .with(&[ComesFirst]),
    pass("test-vector-sink-patterns", 15, has_unmasked_vectors, &[]).on(Func),
    pass("test-eliminate-vector-masks", 20, |p| p.has("vector.create_mask"), &[]).on(Func),
    pass("test-vector-emulate-masked-load-store", 40, |p| p.has("vector.masked"), &[]).on(Func),
    pass("test-vector-break-down-bitcast", 40, |p| p.has("vector.bitcast"), &[]).on(Func),
    pass("test-vector-break-down-reduction-patterns", 40, |p| p.has("vector.reduction"), &[]).on(Func),
    pass("test-vector-chained-reduction-folding-patterns", 30, |p| p.has("vector.reduction"), &[]).on(Func),
    pass(
        "test-vector-reduction-to-contract-patterns",
        20,
        |p| p.has("vector.multi_reduction") || p.has("vector.contract"),
        &[],
    )
    .on(Func),
    pass("test-vector-contraction-prepare-for-mmt-lowering", 30, |p| p.has("vector.contract"), &[]).on(Func),
    pass("test-fold-arith-extf-into-vector-contract-patterns", 10, |p| p.has("vector.contract"), &[]).on(Func),
    pass("test-vector-extract-strided-slice-lowering", 30, |p| p.has("vector.extract_strided_slice"), &[]).on(Func),
    pass("test-vector-gather-lowering", 40, |p| p.has("vector.gather"), &[]).on(Func),
    pass("test-vector-shuffle-lowering", 30, |p| p.has("vector.shuffle"), &[]).on(Func),
];
