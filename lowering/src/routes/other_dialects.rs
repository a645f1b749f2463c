//! The stretches of a route that only the rarer dialects need.

use super::{cleanup, plain};
use crate::draw::{below, drawn, variants};
use crate::passes::row;
use crate::pipeline::Pass;
use crate::traits::Traits;
use arbitrary::Unstructured;

pub(super) const ASYNC_TO_LLVM: &str = "convert-async-to-llvm";

const FROM_QUANT: [&str; 2] = ["lower-quant-ops", "strip-func-quant-types"];
const FROM_SHAPE: [&str; 2] = ["shape-to-shape-lowering", "convert-shape-to-std"];
/// Either makes every witness a constant. The first keeps the constraints as assertions.
const FROM_CONSTRAINTS: [&str; 2] = ["convert-shape-constraints", "remove-shape-constraints"];
const FROM_SPIRV: &str = "convert-spirv-to-llvm";
const SPARSIFICATION: &str = "sparsification-and-bufferization";
pub(super) const FROM_SPECIFIERS: &str = "sparse-storage-specifier-to-llvm";
const TO_COROUTINES: [&str; 2] = ["async-to-async-runtime", "async-runtime-ref-counting"];
const FEWER_REFERENCES: &str = "async-runtime-ref-counting-opt";

/// Each pass of these stretches, with each of its options.
pub(super) fn all_steps() -> impl Iterator<Item = Pass> {
    let names = [FROM_QUANT, FROM_SHAPE, FROM_CONSTRAINTS, TO_COROUTINES].into_iter().flatten();
    names
        .chain([FROM_SPIRV, FROM_SPECIFIERS, FEWER_REFERENCES, ASYNC_TO_LLVM])
        .map(plain)
        .chain(variants(row(SPARSIFICATION)))
}

/// The passes that know the `llvm` dialect, for a program that is partly written in it.
pub(super) fn on_llvm_source(bytes: &mut Unstructured, traits: &Traits) -> Vec<Pass> {
    if !traits.has("llvm.") {
        return Vec::new();
    }
    let series: [&[&str]; 8] = [
        &[],
        &["inline"],
        &["sroa", "mem2reg"],
        &["inline", "mem2reg"],
        &["inline", "sroa", "mem2reg"],
        &["inline", "sroa", "mem2reg", "canonicalize"],
        &["sroa", "mem2reg", "inline", "sccp"],
        &["mem2reg", "inline", "cse"],
    ];
    series[below(bytes, series.len())].iter().map(|name| drawn(bytes, name)).collect()
}

/// Takes `quant` and `shape` down to `arith`, `tensor`, `linalg` and `scf`, and `spirv` to `llvm`.
///
/// Only canonicalization removes the casts and the regions that they leave.
pub(super) fn to_core_dialects(bytes: &mut Unstructured, traits: &mut Traits) -> Vec<Pass> {
    let mut passes = Vec::new();
    if traits.remove("quant.") {
        passes.extend(FROM_QUANT.map(plain));
        traits.elementwise_tensors |= traits.tensors;
    }
    if traits.remove("shape.") {
        passes.extend(FROM_SHAPE.map(plain));
        passes.push(plain(FROM_CONSTRAINTS[below(bytes, FROM_CONSTRAINTS.len())]));
    }
    passes.extend((!passes.is_empty()).then(|| plain("canonicalize")));
    passes.extend(traits.remove("spirv.").then(|| plain(FROM_SPIRV)));
    passes
}

/// What bufferizes a program with sparse tensors. Its code needs no runtime library.
pub(super) fn sparsification(bytes: &mut Unstructured, traits: &mut Traits) -> Option<Vec<Pass>> {
    if !traits.remove("sparse_tensor.") {
        return None;
    }
    for op in ["memref.realloc", "memref.dealloc", "math.ctlz", "scf.while", "vector.maskedload"] {
        traits.add(op);
    }
    let mut passes = vec![plain("linalg-generalize-named-ops"), drawn(bytes, SPARSIFICATION)];
    passes.extend(cleanup(bytes, &["canonicalize"]));
    passes.push(plain(FROM_SPECIFIERS));
    Some(passes)
}

/// It splits blocks at each `async.await`, so no `affine` loop may be left.
pub(super) fn to_coroutines(bytes: &mut Unstructured, traits: &Traits) -> Vec<Pass> {
    if !traits.has("async.") {
        return Vec::new();
    }
    let fewer = (below(bytes, 2) == 1).then_some(FEWER_REFERENCES);
    TO_COROUTINES.into_iter().chain(fewer).map(plain).collect()
}
