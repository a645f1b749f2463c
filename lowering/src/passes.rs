//! The optimization passes, with their options and preconditions, and the choice of a series of them.

use crate::routes;
use crate::traits::Traits;
use crate::{Offer, Pass, Pipeline, Platform, Target};
use arbitrary::Unstructured;
use plumb_ir::Module;

/// The passes of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub optimizations: Vec<Pass>,
    /// From there down to the `llvm` dialect.
    pub lowering: Vec<Pass>,
    /// Nothing is known of what the optimizations make, so the lowering is to be chosen after them.
    pub is_aimed: bool,
}

/// Each option with the values to try. It is left out as often as not, and always where a value is empty. One with `!`
/// before its name is never left out.
pub(crate) type Options = &'static [(&'static str, &'static [&'static str])];

struct Row {
    name: &'static str,
    weight: u32,
    /// Whether the pass may be given the program, and has something to work on there.
    suits: fn(&Traits) -> bool,
    options: Options,
    /// The dialects that it may bring into the program, which the route must then lower.
    makes: &'static [&'static str],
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
    pass("scf-forall-to-for", 4, |p| p.has("scf.forall") && !p.tensors, &[]),
    pass("scf-forall-to-parallel", 4, |p| p.has("scf.forall") && !p.tensors, &[]),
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

/// The passes, or their first words, that work within kernels and leave what every target converts.
const FOR_KERNELS: [&str; 13] = [
    "gpu-",
    "canonicalize",
    "cse",
    "sccp",
    "control-flow-sink",
    "loop-invariant-code-motion",
    "mem2reg",
    "sroa",
    "int-range-optimizations",
    "arith-unsigned-when-equivalent",
    "arith-expand",
    "scf-for-",
    "fold-memref-alias-ops",
];

/// The name of each optimization pass that a plan may hold.
pub fn optimization_passes() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|row| row.name)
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

pub(crate) fn all_optimizations() -> impl Iterator<Item = Pass> {
    PASSES.iter().flat_map(|row| variants(row.name, row.options))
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

impl Plan {
    /// A series of passes that suit the program, and a route down from there.
    pub fn choose(bytes: &mut Unstructured, program: &Module, offer: &Offer, platform: &Platform) -> Self {
        let (mut traits, mut optimizations) = (Traits::of(&[program]), Vec::new());
        let count = [1, 1, 2, 2, 3, 3, 4, 6][below(bytes, 8)];
        // Bufferizing among the optimizations lets the later ones work on buffers.
        let bufferize_before = below(bytes, 3 * count);
        for position in 0..count {
            if traits.tensors && position == bufferize_before {
                optimizations.extend(routes::bufferization(bytes, &mut traits));
            }
            if traits.tensors && position > 0 && traits.has("tosa.") && below(bytes, 3) == 2 {
                optimizations.extend(routes::from_tosa(&mut traits));
            }
            let suits_target = |row: &Row| {
                platform.target == Target::Cpu || FOR_KERNELS.iter().any(|start| row.name.starts_with(start))
            };
            let suitable: Vec<&Row> = PASSES
                .iter()
                .filter(|row| (row.suits)(&traits) && suits_target(row) && offer.has(row.name, ""))
                .collect();
            let mut ticket = below(bytes, suitable.iter().map(|row| row.weight as usize).sum());
            let drawn =
                suitable.iter().find(|row| ticket.checked_sub(row.weight as usize).map(|rest| ticket = rest).is_none());
            optimizations.extend(drawn.map(|row| with_options(bytes, row.name, row.options)));
            drawn.iter().flat_map(|row| row.makes).for_each(|op| traits.add(op));
            if optimizations.last().is_some_and(promises_deallocation) {
                traits.add("memref.dealloc");
            }
        }
        let mut lowering = match platform.target {
            Target::Cpu => routes::choose(bytes, traits, offer.converts_vectors_apart),
            _ => platform.route(bytes, program),
        };
        [&mut optimizations, &mut lowering].into_iter().for_each(|passes| offer.trim(passes));
        Self { optimizations, lowering, is_aimed: false }
    }

    /// These passes, on the program as it is or, now and then, as it is after bufferization.
    pub fn aimed_at(passes: &[Pass], bytes: &mut Unstructured, program: &Module, offer: &Offer) -> Self {
        let mut traits = Traits::of(&[program]);
        let mut optimizations =
            if traits.tensors && below(bytes, 4) == 3 { routes::bufferization(bytes, &mut traits) } else { Vec::new() };
        offer.trim(&mut optimizations);
        optimizations.extend_from_slice(passes);
        Self { optimizations, lowering: Vec::new(), is_aimed: true }
    }

    pub fn pipeline(&self) -> Pipeline {
        Pipeline([&self.optimizations[..], &self.lowering].concat())
    }
}
