//! The passes that only lowerings and users' pipelines have. One with nothing to say of it needs no row.

use super::Nesting::{AnyFunction, Func};
use super::Property::{
    FreesBuffers, LeavesGpuDialect, MakesBlocks, NeedsSchedule, ReturnsToTheCpu, Reusable, SharesMatrices, Switches,
    TargetsLlvm,
};
use super::{BOOL, INTERPRETER, Row, TO_BINARY, step};

pub(super) const STEPS: &[Row] = &[
    step(INTERPRETER, &[]).with(&[NeedsSchedule]),
    step("tosa-to-linalg", &[]).on(AnyFunction),
    step("tosa-to-linalg-named", &[]).on(AnyFunction),
    step(
        "one-shot-bufferize",
        &[
            (
                "function-boundary-type-conversion",
                &["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"],
            ),
            ("analysis-heuristic", &["bottom-up", "top-down", "bottom-up-from-terminators"]),
            ("copy-before-write", &["", "", "", "", "", "", "", "true"]),
            ("buffer-alignment", &["", "0", "16"]),
        ],
    )
    .with(&[Switches { option: "function-boundary-type-conversion=identity-layout-map" }]),
    step("ownership-based-buffer-deallocation", &[]).with(&[FreesBuffers]),
    step(
        "sparsification-and-bufferization",
        &[
            ("vl", &["2", "4"]),
            ("enable-vla-vectorization", &["", "true"]),
            ("enable-simd-index32", BOOL),
            ("parallelization-strategy", &["", "", "dense-outer-loop", "any-storage-any-loop"]),
        ],
    ),
    step("lower-quant-ops", &[]).on(Func),
    step("convert-async-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-scf-to-cf", &[]).with(&[MakesBlocks]),
    step("set-llvm-module-datalayout", &[]).with(&[TargetsLlvm]),
    step(
        "convert-vector-to-llvm",
        &[
            ("vector-contract-lowering", &["dot", "outerproduct", "parallelarith"]),
            ("vector-transpose-lowering", &["eltwise", "shuffle1d", "shuffle16x16"]),
            ("force-32bit-vector-indices", BOOL),
        ],
    )
    .with(&[TargetsLlvm]),
    step("finalize-memref-to-llvm", &[("use-aligned-alloc", BOOL)]).with(&[TargetsLlvm]),
    step("convert-arith-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-cf-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-complex-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-func-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-index-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-math-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-ub-to-llvm", &[]).with(&[TargetsLlvm]),
    step("convert-to-llvm", &[]).with(&[TargetsLlvm, Reusable]),
    step("convert-spirv-to-llvm", &[]).with(&[ReturnsToTheCpu]),
    step("convert-vector-to-gpu", &[]).with(&[SharesMatrices]),
    step("gpu-async-region", &[]).on(Func),
    step("gpu-to-llvm", &[]).with(&[TargetsLlvm]),
    step(TO_BINARY, &[]).with(&[LeavesGpuDialect]),
];
