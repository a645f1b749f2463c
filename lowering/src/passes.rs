//! The optimization passes, with their options and preconditions.

use crate::Pass;
use crate::traits::Traits;
use arbitrary::Unstructured;

/// Each option with the values to try. It is left out as often as not, and always where a value is empty. One with `!`
/// before its name is never left out.
pub(crate) type Options = &'static [(&'static str, &'static [&'static str])];

pub(crate) struct Row {
    pub name: &'static str,
    pub weight: u32,
    /// Whether the pass may be given the program, and has something to work on there.
    pub suits: fn(&Traits) -> bool,
    pub options: Options,
    /// The dialects that it may bring into the program, which the route must then lower.
    pub makes: &'static [&'static str],
}

impl Row {
    const fn making(self, makes: &'static [&'static str]) -> Self {
        Self { makes, ..self }
    }
}

const fn pass(name: &'static str, weight: u32, suits: fn(&Traits) -> bool, options: Options) -> Row {
    Row { name, weight, suits, options, makes: &[] }
}

pub(crate) const BOOL: &[&str] = &["true", "false"];

pub(crate) const CANONICALIZE: Options = &[
    ("top-down", BOOL),
    ("region-simplify", &["disabled", "normal", "aggressive"]),
    ("max-iterations", &["", "", "1"]),
];

const DEALLOCATION: &str = "buffer-deallocation-pipeline";

/// The passes that move or free buffers follow ownership through regions and calls, but not around `cf` loops. They
/// expect to place every deallocation themselves.
fn owns_buffers(program: &Traits) -> bool {
    let manages_memory =
        program.has("memref.dealloc") || program.has("memref.realloc") || program.has("bufferization.clone");
    program.has("memref.alloc") && !program.tensors && !manages_memory && !program.has("cf.")
}

pub(crate) const VECTOR_TO_SCF: Options = &[("full-unroll", BOOL)];

pub(crate) const COMPLEX_TO_STANDARD: Options = &[("complex-range", &["improved", "basic"])];

fn has_nests(program: &Traits) -> bool {
    program.has("affine.for")
}

fn has_tosa(program: &Traits) -> bool {
    program.has("tosa.")
}

fn has_linalg(program: &Traits) -> bool {
    program.has("linalg.yield")
}

const PASSES: &[Row] = &[
    pass("canonicalize", 30, |_| true, CANONICALIZE),
    pass("cse", 8, |_| true, &[]),
    pass("sccp", 8, |_| true, &[]),
    pass("inline", 10, |p| p.has("func.call"), &[("max-iterations", &["1", "4"])]),
    pass("symbol-dce", 1, |_| true, &[]),
    pass("duplicate-function-elimination", 1, |p| p.has("func.call"), &[]),
    pass("remove-dead-values", 4, |_| true, &[]),
    pass("control-flow-sink", 4, |p| p.has("scf."), &[]),
    pass("loop-invariant-code-motion", 14, |p| p.has("scf.for") || p.has("scf.while") || p.has("scf.parallel"), &[]),
    pass("loop-invariant-subset-hoisting", 4, |p| p.tensors && p.has("scf."), &[]),
    pass("mem2reg", 4, |p| p.has("memref.alloca"), &[("region-simplify", BOOL)]),
    pass("sroa", 4, |p| p.has("memref.alloca"), &[]),
    pass("int-range-optimizations", 7, |_| true, &[]),
    pass("arith-unsigned-when-equivalent", 4, |_| true, &[]),
    pass(
        "arith-int-range-narrowing",
        4,
        |_| true,
        &[("int-bitwidths-supported", &["8", "16", "32", "8,16,32", "1,8,24"])],
    ),
    pass("arith-expand", 3, |p| !p.elementwise_tensors, &[("include-bf16", BOOL)]),
    pass("scf-for-loop-canonicalization", 4, |p| p.has("scf.for"), &[]),
    pass("scf-for-loop-peeling", 6, |p| p.has("scf.for"), &[("peel-front", BOOL), ("skip-partial", BOOL)]),
    pass("scf-for-loop-range-folding", 5, |p| p.has("scf.for"), &[]),
    pass("scf-for-loop-specialization", 2, |p| p.has("scf.for"), &[]),
    pass("scf-for-to-while", 4, |p| p.has("scf.for"), &[]),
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
    pass("fold-memref-alias-ops", 8, |p| p.has("memref."), &[]),
    pass("expand-strided-metadata", 4, |p| p.has("memref."), &[]),
    pass("memref-expand", 2, |p| p.has("memref.reshape"), &[]),
    pass("resolve-ranked-shaped-type-result-dims", 3, |p| p.has("tensor.dim") || p.has("memref.dim"), &[]),
    pass("resolve-shaped-type-result-dims", 3, |p| p.has("tensor.dim") || p.has("memref.dim"), &[]),
    pass("reify-result-shapes", 3, |p| p.tensors && (p.has("tensor.pad") || p.has("tensor.concat")), &[]),
    pass("fold-tensor-subset-ops", 5, |p| p.tensors, &[]),
    pass("eliminate-empty-tensors", 6, |p| p.tensors && p.has("tensor.empty"), &[]),
    pass("empty-tensor-to-alloc-tensor", 3, |p| p.tensors && p.has("tensor.empty"), &[]),
    pass("convert-tensor-to-linalg", 2, |p| p.tensors && p.has("tensor.pad"), &[]),
    pass("convert-elementwise-to-linalg", 4, |p| p.elementwise_tensors, &[]).making(&["linalg.generic"]),
    pass("drop-equivalent-buffer-results", 2, |p| p.returns_memrefs && !p.has("func.call_indirect"), &[]),
    pass(
        "affine-loop-fusion",
        90,
        has_nests,
        &[("maximal", BOOL), ("mode", &["greedy", "producer", "sibling"]), ("compute-tolerance", &["0", "1"])],
    ),
    pass("affine-loop-tile", 30, has_nests, &[("tile-size", &["2", "3", "2", "4"]), ("separate", BOOL)]),
    pass(
        "affine-loop-unroll",
        12,
        has_nests,
        &[("unroll-factor", &["2", "3", "-1"]), ("unroll-up-to-factor", BOOL), ("cleanup-unroll", BOOL)],
    ),
    pass("affine-loop-unroll-jam", 12, has_nests, &[("unroll-jam-factor", &["2", "3"])]),
    pass("affine-loop-invariant-code-motion", 30, has_nests, &[]),
    pass("affine-loop-normalize", 10, has_nests, &[("promote-single-iter", BOOL)]),
    pass("affine-loop-coalescing", 10, |p| has_nests(p) || p.has("scf.for"), &[]),
    pass("affine-parallelize", 20, has_nests, &[("max-nested", &["1", "2"]), ("parallel-reductions", BOOL)]),
    pass("affine-scalrep", 25, has_nests, &[]),
    pass("affine-simplify-structures", 10, |p| p.has("affine."), &[]),
    pass("affine-simplify-min-max", 20, |p| p.has("affine.m"), &[]),
    pass(
        "affine-data-copy-generate",
        10,
        has_nests,
        &[("!generate-dma", &["false"]), ("!fast-mem-space", &["0"]), ("skip-non-unit-stride-loops", BOOL)],
    ),
    pass(
        "affine-super-vectorize",
        20,
        has_nests,
        &[("!virtual-vector-size", &["2", "4", "2,2", "2 vectorize-reductions=true"])],
    )
    .making(&["vector.transfer_read"]),
    pass("affine-raise-from-memref", 6, has_nests, &[]),
    pass("affine-fold-memref-alias-ops", 4, has_nests, &[]),
    pass("affine-expand-index-ops", 30, |p| p.has("affine.linearize") || p.has("affine.delinearize"), &[]),
    pass("affine-expand-index-ops-as-affine", 30, |p| p.has("affine.linearize") || p.has("affine.delinearize"), &[]),
    pass("lower-affine", 8, |p| p.has("affine."), &[]),
    pass("linalg-generalize-named-ops", 20, has_linalg, &[]),
    pass("linalg-specialize-generic-ops", 50, has_linalg, &[]),
    // With options for both directions it would not end.
    pass("linalg-morph-ops", 12, has_linalg, &[("!named-to-category", &["true"]), ("category-to-generic", BOOL)]),
    pass("linalg-morph-ops", 6, has_linalg, &[("!generic-to-named", &["true"])]),
    pass("linalg-fuse-elementwise-ops", 50, |p| p.tensors && has_linalg(p), &[]),
    pass("linalg-fold-unit-extent-dims", 40, has_linalg, &[("use-rank-reducing-slices", BOOL)]),
    pass("linalg-fold-into-elementwise", 4, has_linalg, &[]),
    pass("linalg-inline-scalar-operands", 15, has_linalg, &[]),
    pass("convert-linalg-to-affine-loops", 40, |p| !p.tensors && has_linalg(p), &[]).making(&["affine.for"]),
    pass("convert-linalg-to-parallel-loops", 10, |p| !p.tensors && has_linalg(p), &[]).making(&["scf.parallel"]),
    pass("convert-linalg-to-loops", 10, |p| !p.tensors && has_linalg(p), &[]).making(&["scf.for"]),
    pass("lower-vector-mask", 15, |p| p.has("vector.yield"), &[]),
    pass(
        "lower-vector-multi-reduction",
        40,
        |p| p.has("vector.multi_reduction"),
        &[("lowering-strategy", &["inner-parallel", "inner-reduction"])],
    ),
    pass("lower-vector-to-from-elements-to-shuffle-tree", 40, |p| p.has("vector.to_elements"), &[]),
    pass(
        "convert-vector-to-scf",
        20,
        |p| p.has("vector.transfer") && !p.tensors && !p.has("vector.yield"),
        VECTOR_TO_SCF,
    )
    .making(&["scf.for"]),
    pass("tosa-layerwise-constant-fold", 40, has_tosa, &[("aggressive-reduce-constant", BOOL)]),
    pass("tosa-reduce-transposes", 40, |p| p.has("tosa.transpose"), &[]),
    pass("tosa-optional-decompositions", 60, |p| p.has("tosa.depthwise"), &[]),
    pass("tosa-infer-shapes", 4, has_tosa, &[]),
    pass("math-expand-ops", 60, |p| p.has("math."), &[]),
    pass("math-extend-to-supported-types", 8, |p| p.has("math."), &[]),
    pass("convert-math-to-funcs", 15, |p| p.has("math.ctlz") || p.has("math.ipowi"), &[("convert-ctlz", BOOL)]),
    pass("math-sincos-fusion", 40, |p| p.has("math.sin") && p.has("math.cos"), &[]),
    pass("convert-complex-to-standard", 30, |p| p.has("complex."), COMPLEX_TO_STANDARD).making(&["math.atan2"]),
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
    pass("linalg-detensorize", 4, |p| p.tensors && has_linalg(p) && !p.has("cf."), &[("aggressive-mode", BOOL)]),
    // No check that it adds may fail in a program that is defined.
    pass("generate-runtime-verification", 3, |p| p.has("memref.") || p.tensors, &[("!verbose-level", &["0"])])
        .making(&["cf.assert"]),
    pass("buffer-hoisting", 3, owns_buffers, &[]),
    pass("buffer-loop-hoisting", 3, owns_buffers, &[]),
    pass(
        "promote-buffers-to-stack",
        3,
        owns_buffers,
        &[("max-alloc-size-in-bytes", &["64", "4096"]), ("max-rank-of-allocated-memref", &["1", "4"])],
    ),
    // Its calling convention copies a returned view of an argument, which ends their aliasing.
    pass(
        DEALLOCATION,
        6,
        |p| owns_buffers(p) && !p.returns_memrefs && !p.has("func.call_indirect"),
        &[("private-function-dynamic-ownership", BOOL)],
    ),
    pass("optimize-allocation-liveness", 3, |p| p.has("memref.dealloc"), &[]),
    pass("gpu-kernel-outlining", 8, |p| p.has("gpu.terminator"), &[]),
    pass("gpu-launch-sink-index-computations", 4, |p| p.has("gpu.terminator"), &[]),
    pass("gpu-decompose-memrefs", 8, |p| p.has("gpu.terminator"), &[]),
    pass("gpu-eliminate-barriers", 30, |p| p.has("gpu.terminator") && p.has("gpu.barrier"), &[]),
];

fn has_transfers(program: &Traits) -> bool {
    program.has("vector.transfer") && !program.has("vector.yield")
}

/// Those of MLIR's own tests that keep a program's meaning. They try patterns that downstream compilers use.
const TEST_PASSES: &[Row] = &[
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

pub(crate) const INTERPRETER: &str = "transform-interpreter";

pub(crate) fn rows(with_test_passes: bool) -> impl Iterator<Item = &'static Row> {
    PASSES.iter().chain(TEST_PASSES.iter().filter(move |_| with_test_passes))
}

/// The name of each optimization pass that a plan may hold.
pub fn optimization_passes() -> impl Iterator<Item = &'static str> {
    rows(true).map(|row| row.name).chain([INTERPRETER])
}

/// A pass once for each value of each of its options.
pub(crate) fn variants(name: &'static str, options: Options) -> impl Iterator<Item = Pass> {
    let words = options.iter().flat_map(|(option, values)| {
        values
            .iter()
            .filter(|value| !value.is_empty())
            .map(move |value| format!("{}={value}", option.trim_start_matches('!')))
    });
    words.chain([String::new()]).map(move |word| Pass::new(name, &word))
}

pub(crate) fn all_optimizations(with_test_passes: bool) -> impl Iterator<Item = Pass> {
    rows(with_test_passes).flat_map(|row| variants(row.name, row.options)).chain([Pass::new(INTERPRETER, "")])
}

/// Whether, after this pass, the program frees every buffer that it allocates.
pub fn promises_deallocation(pass: &Pass) -> bool {
    pass.name == DEALLOCATION || pass.name == "ownership-based-buffer-deallocation"
}

/// A number below `bound`. It is 0 once the bytes have run out.
pub(crate) fn below(bytes: &mut Unstructured, bound: usize) -> usize {
    bytes.choose_index(bound).unwrap_or(0)
}

pub(crate) fn with_options(bytes: &mut Unstructured, name: &str, options: Options) -> Pass {
    let mut chosen = Vec::new();
    for (option, values) in options {
        let (omissions, option) = option.strip_prefix('!').map_or((values.len(), *option), |option| (0, option));
        let value = below(bytes, omissions + values.len()).checked_sub(omissions).map_or("", |index| values[index]);
        chosen.extend((!value.is_empty()).then(|| format!("{option}={value}")));
    }
    Pass::new(name, &chosen.join(" "))
}
