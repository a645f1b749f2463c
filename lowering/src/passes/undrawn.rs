//! The passes that no campaign draws, each with the reason.
//!
//! `doctor --passes` shows this list. A pass that gets a row in another table must leave it.

pub(crate) struct Group {
    pub kind: &'static str,
    pub reason: &'static str,
    /// With spaces between them.
    pub passes: &'static str,
}

pub(crate) const UNDRAWN: &[Group] = &[
    Group {
        kind: "changes-meaning",
        reason: "It changes what a program means, or how it is called from outside, by design.",
        passes: "llvm-request-c-wrappers llvm-use-default-visibility sparse-assembler symbol-privatize test-clone \
            test-func-erase-arg test-func-erase-result test-func-insert-arg test-func-insert-result \
            test-func-set-type test-mapping-to-processing-elements test-nvgpu-mmasync-f32-to-tf32-patterns \
            test-scf-for-utils test-scf-while-op-builder test-symbol-rauw test-take-body tosa-narrow-f64-to-f32 \
            tosa-narrow-i64-to-i32 tosa-test-quant-utils",
    },
    Group {
        kind: "unchecked",
        reason: "It leaves it to its user to see that it is sound: it checks no dependences, or takes every loop to run.",
        passes: "convert-affine-for-to-gpu test-affine-parametric-tile test-extract-fixed-outer-loops \
            test-loop-fusion test-scf-pipelining",
    },
    Group {
        kind: "analysis",
        reason: "It only prints or checks something, and rewrites nothing.",
        passes: "affine-super-vectorizer-test print-ir print-op-stats slice-analysis-test test-acc-support \
            test-affine-access-analysis test-affine-walk test-alias-analysis test-alias-analysis-extending \
            test-alias-analysis-modref test-block-is-in-loop test-cfg-loop-info test-data-layout-query \
            test-dead-code-analysis test-foo-analysis test-generic-ir-block-visitors-interrupt \
            test-generic-ir-region-visitors-interrupt test-generic-ir-visitors \
            test-generic-ir-visitors-interrupt test-ir-visitors test-last-modified test-liveness-analysis \
            test-match-reduction test-matchers test-memref-bound-check test-memref-dependence-check \
            test-memref-stride-calculation test-next-access test-operations-equality test-print-callgraph \
            test-print-defuse test-print-dominance test-print-invalid test-print-liveness test-print-nesting \
            test-print-shape-mapping test-print-topological-sort test-shape-function-report test-side-effects \
            test-spirv-op-availability test-strided-metadata-range-analysis test-symbol-uses \
            test-topological-sort-analysis test-tosa-op-availability test-written-to tosa-validate \
            transform-dialect-check-uses view-op-graph",
    },
    Group {
        kind: "annotation",
        reason: "It only sets locations or attributes that running the program does not show.",
        passes: "ensure-debug-info-scope-on-llvm-func llvm-add-comdats llvm-target-to-data-layout \
            llvm-target-to-target-features snapshot-op-locations strip-debuginfo test-opaque-loc \
            test-spirv-entry-point-abi tosa-attach-target transform-infer-effects transform-preload-library",
    },
    Group {
        kind: "infrastructure",
        reason: "It tests the pass manager, the bytecode, diagnostics or another part of the infrastructure.",
        passes: "convert-pdl-to-pdl-interp test-bytecode-roundtrip test-diagnostic-filter test-diagnostic-metadata \
            test-dialect-conversion-pdll test-distinct-attrs test-dynamic-pipeline test-elements-attr-interface \
            test-function-pass test-interface-pass test-irdl-conversion-check test-lazy-loading \
            test-mlir-reducer test-module-pass test-options-pass test-options-pass-a test-options-pass-b \
            test-options-pass-pipeline test-options-super-pass test-options-super-pass-pipeline \
            test-options-super-set-ab-pipeline test-pass-crash test-pass-create-invalid-ir test-pass-failure \
            test-pass-invalid-parent test-pass-state-extension-communication test-pdl-bytecode-pass \
            test-pdll-pass test-pm-nested-pipeline test-recursive-types test-remark test-stats-pass \
            test-textual-pm-nested-pipeline test-type-interfaces test-verify-uselistorder",
    },
    Group {
        kind: "test-input",
        reason: "It works only on the ops of the `test` dialect, or on IR of just the shape that its own test has.",
        passes: "test-affine-data-copy test-affine-reify-value-bounds test-arith-emulate-wide-int \
            test-control-flow-sink test-convert-call-op test-create-vector-broadcast \
            test-decompose-call-graph-types test-derived-attr test-fold-type-converting-op test-greedy-patterns \
            test-inline test-inline-callback test-legalize-patterns test-legalize-type-conversion \
            test-legalize-unknown-root-patterns test-llvm-legalize-patterns test-make-isolated-from-above \
            test-merge-blocks test-one-shot-module-bufferize test-pattern-selective-replacement \
            test-remapped-value test-return-type test-rewrite-dynamic-op test-scf-if-utils test-spirv-target-env \
            test-strict-pattern-driver test-target-materialization-with-no-uses test-tensorlike-bufferlike \
            test-trait-folder test-walk-pattern-rewrite-driver",
    },
    Group {
        kind: "same-as-drawn",
        reason: "It only runs passes or patterns that are drawn under other names.",
        passes: "convert-amdgpu-to-rocdl convert-arith-to-spirv convert-cf-to-spirv convert-func-to-spirv \
            convert-index-to-spirv convert-math-to-rocdl convert-math-to-spirv convert-memref-to-spirv \
            convert-scf-to-spirv convert-ub-to-spirv convert-vector-to-spirv gpu-lower-to-nvvm-pipeline \
            lower-sparse-foreach-to-scf lower-sparse-ops-to-foreach map-memref-spirv-storage-class \
            pre-sparsification-rewrite sparse-buffer-rewrite sparse-reinterpret-map sparse-tensor-codegen \
            sparse-vectorization sparsification sparsifier stage-sparse-ops test-cf-assert \
            test-composite-fixed-point-pass test-convert-func-op test-convert-to-spirv test-lower-to-llvm \
            test-memref-to-llvm-with-transforms test-transform-dialect-erase-schedule test-vector-scan-lowering \
            test-vulkan-runner-pipeline",
    },
    Group {
        kind: "no-model",
        reason: "The oracle has no model of the ops or the calls that it takes or makes.",
        passes: "acc-if-clause-lowering acc-implicit-data acc-implicit-declare acc-implicit-routine \
            acc-legalize-serial acc-loop-tiling acc-specialize-for-device acc-specialize-for-host \
            affine-pipeline-data-transfer arm-neon-2d-to-intr arm-sme-outer-product-fusion \
            arm-sme-vector-legalization arm-sve-legalize-vector-storage convert-arith-to-arm-sme \
            convert-arith-to-emitc convert-arm-sme-to-llvm convert-arm-sme-to-scf convert-complex-to-libm \
            convert-complex-to-rocdl-library-calls convert-func-to-emitc convert-gpu-to-llvm-spv \
            convert-linalg-to-std convert-math-to-apfloat convert-math-to-emitc convert-math-to-xevm \
            convert-memref-to-emitc convert-nvvm-to-llvm convert-openacc-to-scf convert-openmp-to-llvm \
            convert-scf-to-emitc convert-scf-to-openmp convert-shard-to-mpi convert-to-emitc \
            convert-vector-to-amx convert-vector-to-arm-sme convert-vector-to-xegpu convert-xegpu-to-xevm \
            convert-xevm-to-llvm enable-arm-streaming form-expressions gpu-lower-to-xevm-pipeline \
            lower-host-to-llvm offload-livein-value-canonicalization omp-offload-privatization-prepare \
            openacc-legalize-data-values shard-partition sharding-propagation sparse-gpu-codegen \
            sparse-tensor-conversion test-acc-pointer-like-interface test-acc-recipe-populate \
            test-arm-sme-tile-allocation test-grid-all-slice-op-lowering \
            test-grid-process-multi-index-op-lowering test-grid-resharding-partition test-grid-simplifications \
            test-lower-to-arm-sme test-math-to-vcix test-spirv-cpu-runner-pipeline \
            test-vector-reduction-to-spirv-dot-prod test-xegpu-layout-interface test-xegpu-move-func-to-warp-op \
            test-xegpu-sg-distribute test-xegpu-unrolling-patterns wrap-emitc-func-in-class xegpu-blocking \
            xegpu-fold-alias-ops xegpu-optimize-block-loads xegpu-propagate-layout xegpu-subgroup-distribute \
            xegpu-vector-linearize xegpu-wg-to-sg-distribute xevm-attach-target",
    },
    Group {
        kind: "not-generated",
        reason: "It keeps meaning, but no generated program has the ops or the types that it works on. `--passes` takes it.",
        passes: "async-func-to-async-runtime async-runtime-policy-based-ref-counting convert-complex-to-spirv \
            convert-tensor-to-spirv decorate-spirv-composite-type-layout llvm-optimize-for-nvvm-target \
            lower-sparse-iteration-to-scf nvgpu-optimize-shared-memory outline-shape-computation \
            sparse-space-collapse spirv-canonicalize-gl spirv-promote-to-replicated-constants \
            spirv-rewrite-inserts spirv-unify-aliased-resource spirv-webgpu-prepare test-gpu-memory-promotion \
            test-spirv-func-signature-conversion test-spirv-module-combiner test-spirv-vector-unrolling \
            test-vector-warp-distribute tosa-to-mlprogram",
    },
];
