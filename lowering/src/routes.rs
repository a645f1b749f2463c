//! The routes from a program down to the `llvm` dialect.

mod other_dialects;

use crate::draw::{below, drawn, variants};
use crate::passes::row;
use crate::pipeline::Pass;
use crate::traits::Traits;
use arbitrary::Unstructured;
use plumb_ir::Module;

/// The passes that together do what [`TO_LLVM_AT_ONCE`] does.
const TO_LLVM: [&str; 6] = [
    "finalize-memref-to-llvm",
    "convert-arith-to-llvm",
    "convert-index-to-llvm",
    "convert-ub-to-llvm",
    "convert-func-to-llvm",
    "convert-cf-to-llvm",
];

/// The ops of `math` that LLVM has no intrinsic for, in some version.
const IN_LIBM_ALONE: [&str; 8] = ["acos", "asin", "atan", "cbrt", "cosh", "erf", "sinh", "tan"];

/// Each pass with how the names of the ops begin that only it lowers, and at which a route would be refused without it.
pub(crate) const ONLY_LOWERED_BY: [(&str, &[&str]); 4] = [
    ("convert-shape-to-std", &["shape."]),
    ("lower-quant-ops", &["quant."]),
    ("tosa-to-scf", &["tosa.cond_if", "tosa.scatter", "tosa.while_loop"]),
    (
        "tosa-to-linalg-named",
        &["tosa.avg_pool", "tosa.conv", "tosa.depthwise_conv", "tosa.matmul", "tosa.max_pool", "tosa.transpose"],
    ),
];

/// It turns all arithmetic on floats into calls of a library.
pub(crate) const TO_APFLOAT: &str = "convert-arith-to-apfloat";

pub(crate) const TO_LLVM_AT_ONCE: &str = "convert-to-llvm";

/// The translation to LLVM IR folds addresses with the module's data layout. LLVM's default puts an `i80` in 12 bytes,
/// and a 64-bit host in 16, so a module with such integers has to say which it is for.
const HOST_LAYOUT: &str = "data-layout=e-i64:64-i128:128";

/// The plainest route that suits each of these programs, on any version. It is empty if they are lowered already.
pub fn default_lowering(programs: &[&Module]) -> Vec<Pass> {
    let mut is_lowered = true;
    programs.iter().for_each(|program| program.walk(&mut |op| is_lowered &= op.dialect() == "llvm"));
    if is_lowered { Vec::new() } else { choose(&mut Unstructured::new(&[]), Traits::of(programs), true) }
}

/// Each pass that a route may have, other than the optimizations, with each of its options.
pub(crate) fn all_steps() -> impl Iterator<Item = Pass> {
    let names = TO_LLVM.into_iter().chain(["one-shot-bufferize", "convert-vector-to-llvm"]);
    let with_options = names.flat_map(|name| variants(row(name)));
    let others = ["convert-linalg-to-parallel-loops", "convert-complex-to-llvm"].map(plain);
    choose(&mut Unstructured::new(&[]), Traits::everything(), true)
        .into_iter()
        .chain(with_options)
        .chain(others)
        .chain(other_dialects::all_steps())
}

pub(crate) fn plain(name: &str) -> Pass {
    Pass::new(name, "")
}

/// Down to `linalg` on tensors. The last pass removes the shapes that are left unused.
pub(crate) fn from_tosa(traits: &mut Traits) -> Vec<Pass> {
    for name in ["erf", "tanh"].into_iter().filter(|name| traits.has(&format!("tosa.{name}"))).collect::<Vec<_>>() {
        traits.add(&format!("math.{name}"));
    }
    let has_loops = ["tosa.cond_if", "tosa.scatter", "tosa.while_loop"].iter().any(|op| traits.has(op));
    let first_steps =
        [(traits.has("tosa.transpose_conv2d"), "tosa-optional-decompositions"), (has_loops, "tosa-to-scf")];
    if !traits.remove("tosa.") {
        return Vec::new();
    }
    ["linalg.yield", "math."].into_iter().for_each(|op| traits.add(op));

    let to_arith = Pass::new("tosa-to-arith", "include-apply-rescale=true");
    let steps =
        [plain("tosa-to-linalg-named"), plain("tosa-to-linalg"), plain("tosa-to-tensor"), to_arith, plain("cse")];
    first_steps.into_iter().filter(|step| step.0).map(|step| plain(step.1)).chain(steps).collect()
}

pub(crate) fn bufferization(bytes: &mut Unstructured, traits: &mut Traits) -> Vec<Pass> {
    let to_tensors = other_dialects::to_core_dialects(bytes, traits);
    let bufferize = other_dialects::sparsification(bytes, traits).unwrap_or_else(|| {
        let mut pass = drawn(bytes, "one-shot-bufferize");
        pass.options =
            format!("bufferize-function-boundaries allow-return-allocs-from-loops {}", pass.options).trim().into();
        vec![pass]
    });
    traits.tensors = false;
    ["memref.alloc", "memref.dim", "linalg.map"].into_iter().for_each(|op| traits.add(op));
    let elementwise = std::mem::take(&mut traits.elementwise_tensors).then(|| plain("convert-elementwise-to-linalg"));
    let masks = traits.has("vector.yield").then(|| plain("lower-vector-mask"));
    to_tensors.into_iter().chain(masks).chain(from_tosa(traits)).chain(elementwise).chain(bufferize).collect()
}

/// With no bytes, every choice is the first, and that is the default route.
pub(crate) fn choose(bytes: &mut Unstructured, mut traits: Traits, converts_vectors_apart: bool) -> Vec<Pass> {
    let first_steps = [
        (traits.has("transform."), "symbol-dce"),
        (traits.affine_layouts, "normalize-memrefs"),
        (traits.has("vector.yield") && !traits.tensors, "lower-vector-mask"),
    ];
    let mut route: Vec<Pass> = first_steps.into_iter().filter(|step| step.0).map(|step| plain(step.1)).collect();
    route.extend(other_dialects::on_llvm_source(bytes, &traits));
    if traits.tensors {
        route.extend(bufferization(bytes, &mut traits));
    }
    route.extend(other_dialects::to_core_dialects(bytes, &mut traits));
    route.extend(traits.has("sparse_tensor.storage_specifier").then(|| plain(other_dialects::FROM_SPECIFIERS)));
    let computes_math = traits.has("math.") || traits.has("linalg.softmax");
    let needs_libm = traits.has("complex.") || IN_LIBM_ALONE.iter().any(|name| traits.has(&format!("math.{name}")));
    let loops =
        ["convert-linalg-to-loops", "convert-linalg-to-loops", "convert-linalg-to-parallel-loops"][below(bytes, 3)];
    let steps = [
        (traits.has("bufferization.") || traits.has("memref.dealloc"), plain("convert-bufferization-to-memref")),
        (traits.has("linalg."), plain(loops)),
        (traits.has("memref.realloc"), plain("expand-realloc")),
        (traits.has("memref.reshape") || traits.has("tensor.reshape"), plain("memref-expand")),
        (traits.has("complex."), drawn(bytes, "convert-complex-to-standard")),
        (traits.has("math.clampf"), Pass::new("math-expand-ops", "ops=clampf")),
        (traits.has("math.ipowi") || traits.has("math.fpowi"), plain("convert-math-to-funcs")),
        (traits.has("vector.multi_reduction"), plain("lower-vector-multi-reduction")),
        // With another `target-rank` it would leave transfers that no later pass takes.
        (traits.vectors, Pass::new("convert-vector-to-scf", ["", "", "full-unroll=true"][below(bytes, 3)])),
        (traits.has("memref.") && below(bytes, 6) == 5, plain("fold-memref-alias-ops")),
        (traits.has("memref."), plain("expand-strided-metadata")),
        (true, plain("lower-affine")),
        (needs_libm, plain("convert-math-to-llvm")),
        (needs_libm, plain("convert-math-to-libm")),
        (true, Pass::new("arith-expand", if traits.has("arith.scaling_") { "include-f8e8m0=true" } else { "" })),
        (traits.byte_floats, plain(TO_APFLOAT)),
    ];
    route.extend(steps.into_iter().filter_map(|(wanted, pass)| wanted.then_some(pass)));
    route.extend(other_dialects::to_coroutines(bytes, &traits));
    route.push(plain("convert-scf-to-cf"));
    route.extend(traits.wide_integers.then(|| Pass::new("set-llvm-module-datalayout", HOST_LAYOUT)));
    route.extend(cleanup(bytes, &["canonicalize", "cse", "sccp", "mem2reg"]));
    route.extend(traits.has("async.").then(|| plain(other_dialects::ASYNC_TO_LLVM)));
    let one_by_one = below(bytes, 3) == 2;
    if traits.vectors || one_by_one || (converts_vectors_apart && traits.has("vector.")) {
        route.push(if traits.vectors {
            drawn(bytes, "convert-vector-to-llvm")
        } else {
            plain("convert-vector-to-llvm")
        });
    }
    route.extend((one_by_one && computes_math).then(|| plain("convert-math-to-llvm")));
    route.extend((one_by_one && traits.has("complex.")).then(|| plain("convert-complex-to-llvm")));
    if one_by_one {
        let mut remaining = TO_LLVM.to_vec();
        while !remaining.is_empty() {
            let name = remaining.remove(below(bytes, remaining.len()));
            route.push(drawn(bytes, name));
        }
    } else {
        route.push(plain(TO_LLVM_AT_ONCE));
    }
    route.push(plain("reconcile-unrealized-casts"));
    route.extend(cleanup(bytes, &["canonicalize", "cse", "mem2reg", "sroa", "inline"]));
    route
}

/// Now and then, one of these passes. Only the first gets options.
pub(crate) fn cleanup(bytes: &mut Unstructured, names: &[&str]) -> Option<Pass> {
    let position = below(bytes, 4 * names.len()).checked_sub(3 * names.len())?;
    Some(if position == 0 { drawn(bytes, names[0]) } else { plain(names[position]) })
}
