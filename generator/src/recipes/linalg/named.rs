//! The named ops. Each has the region and the maps that MLIR would give it.

use super::{Chain, Structure};
use crate::builder::Builder;
use crate::recipes::payload::Payload;
use crate::recipes::scalars::is_float;
use plumb_ir::AffineExpr::{Constant, Dim};
use plumb_ir::AffineOp::{Add, Mul};
use plumb_ir::{AffineExpr, Attr, Dense, Type, ValueId};
use std::rc::Rc;

/// The op, its number of inputs, and its body for integers and for floats.
const ELEMENTWISE: [(&str, usize, [&str; 2]); 11] = [
    ("add", 2, ["arith.addi", "arith.addf"]),
    ("sub", 2, ["arith.subi", "arith.subf"]),
    ("mul", 2, ["arith.muli", "arith.mulf"]),
    ("max", 2, ["arith.maxsi", "arith.maximumf"]),
    ("min", 2, ["arith.minsi", "arith.minimumf"]),
    ("square", 1, ["arith.muli", "arith.mulf"]),
    ("abs", 1, ["", "math.absf"]),
    ("negf", 1, ["", "arith.negf"]),
    ("ceil", 1, ["", "math.ceil"]),
    ("floor", 1, ["", "math.floor"]),
    ("round", 1, ["", "math.round"]),
];

/// The op, its loops in order, and the indices of its operands. `(wk)` is a window: `w` times a stride, plus `k`.
const PRODUCTS: [(&str, &str, [&str; 3]); 14] = [
    ("matmul", "mnk", ["m k", "k n", "m n"]),
    ("matmul", "mnk", ["m k", "k n", "m n"]),
    ("matmul", "mnk", ["m k", "k n", "m n"]),
    ("matvec", "mk", ["m k", "k", "m"]),
    ("vecmat", "nk", ["k", "k n", "n"]),
    ("dot", "k", ["k", "k", ""]),
    ("batch_matmul", "bmnk", ["b m k", "b k n", "b m n"]),
    ("batch_matvec", "bmk", ["b m k", "b k", "b m"]),
    ("conv_1d", "wk", ["wk", "k", "w"]),
    ("conv_2d", "hwjk", ["hj wk", "j k", "h w"]),
    ("conv_1d_nwc_wcf", "nwfkc", ["n wk c", "k c f", "n w f"]),
    ("depthwise_conv_1d_nwc_wc", "nwck", ["n wk c", "k c", "n w c"]),
    ("pooling_nwc_sum", "nwck", ["n wk c", "k", "n w c"]),
    ("pooling_nwc_max", "nwck", ["n wk c", "k", "n w c"]),
];

pub(super) fn identity(rank: usize) -> Vec<AffineExpr> {
    (0..rank).map(Dim).collect()
}

pub(super) fn for_type(names: [&'static str; 2], ty: &Type) -> &'static str {
    names[usize::from(is_float(ty))]
}

pub(super) fn elementwise(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let ((name, inputs, bodies), loops) = (b.one_of(&ELEMENTWISE), chain.loops(b, None));
    let (body, maps) = (
        Some(for_type(bodies, &chain.element)).filter(|body| !body.is_empty())?,
        vec![identity(loops.len()); inputs + 1],
    );
    chain.write(b, Structure::new(name, loops, maps), |b, payload, own| match name {
        "square" => payload.apply(b, body, &[own[0]; 2]),
        _ => payload.apply(b, body, &own[..inputs]),
    })
}

/// One of the ops that only move elements, with its input's map, or a `reduce` or a `map`.
pub(super) fn moving(b: &mut Builder, chain: &Chain) -> Structure {
    let (name, loops) =
        (b.one_of(&["transpose", "broadcast", "reduce", "copy", "fill", "map", "transpose"]), chain.loops(b, None));
    let (rank, chosen) = (loops.len(), b.below(loops.len()));
    let (dropped, kept): (Vec<usize>, Vec<usize>) = (0..rank).partition(|&dim| dim == chosen || b.one_in(4));
    let (order, list) =
        (b.permutation(rank), |dims: &[usize]| Attr::i64s(&dims.iter().map(|&dim| dim as i64).collect::<Vec<_>>()));
    let mut own = Structure::new(name, loops, vec![identity(rank); 2]);
    match name {
        "transpose" => {
            own.maps[0].sort_by_key(|dim| if let Dim(dim) = dim { order[*dim] } else { 0 });
            own.loops = order.iter().map(|&dim| own.loops[dim]).collect();
            own.op = own.op.with("permutation", list(&order));
        }
        "broadcast" | "reduce" => {
            own.maps[usize::from(name == "reduce")] = kept.into_iter().map(Dim).collect();
            own.op = own.op.with("dimensions", list(&dropped));
        }
        "fill" => (own.maps[0], own.scalar) = (Vec::new(), Some(0)),
        "map" => own.lacks_output_argument = b.lacking.has("linalg.map", crate::Lacking::OUTPUT_ARGUMENT),
        _ => {}
    }
    own
}

pub(super) fn moved(b: &mut Builder, payload: &mut Payload, name: &str, own: &[ValueId]) -> ValueId {
    match name {
        "linalg.map" => payload.unary(b, own[0]),
        "linalg.reduce" => {
            let name = b.reduction_op(&b.ty(own[0])).0;
            payload.apply(b, name, &[own[1], own[0]])
        }
        _ => own[0],
    }
}

pub(super) fn layout(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let own = moving(b, chain);
    let name = own.op.name.clone();
    chain.write(b, own, |b, payload, own| moved(b, payload, &name, own))
}

/// A product, a convolution or a pooling.
pub(super) fn windowed(b: &mut Builder, chain: &Chain) -> Structure {
    let (name, loops, operands) = b.one_of(&PRODUCTS);
    let has_strides = name.contains("nwc");
    let [stride, dilation] = [(); 2].map(|()| if has_strides { b.one_of(&[1, 1, 2]) } else { 1 });
    let scaled = |letter: char, factor: i64| match (Dim(loops.find(letter).unwrap_or(0)), factor) {
        (dim, 1) => dim,
        (dim, _) => dim.with(Mul, Constant(factor)),
    };
    let index = |word: &str| match word.chars().collect::<Vec<_>>()[..] {
        [position, offset] => scaled(position, stride).with(Add, scaled(offset, dilation)),
        ref letters => scaled(letters[0], 1),
    };
    let maps = operands.map(|operand| operand.split_whitespace().map(index).collect());
    let mut own = Structure::new(name, chain.loops(b, Some(loops.len())), maps.into());
    for (attr, number) in [("strides", stride), ("dilations", dilation)].into_iter().filter(|_| has_strides) {
        let dense = Dense { ty: Type::tensor(vec![1], Type::I64), elements: vec![number as u128] };
        own.op = own.op.with(attr, Attr::Dense(Rc::new(dense)));
    }
    own
}

pub(super) fn product(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let mut own = windowed(b, chain);
    // MLIR keeps the maps of a named op there, and the oracle reads them.
    own.op.attributes.set("linalg.memoized_indexing_maps", own.maps_attr());
    let (name, ty) = (own.op.name.clone(), chain.element.clone());
    chain.write(b, own, |b, payload, own| {
        let term = if name.contains("pooling") {
            own[0]
        } else {
            payload.apply(b, for_type(["arith.muli", "arith.mulf"], &ty), &own[..2])
        };
        let names =
            if name.ends_with("max") { ["arith.maxsi", "arith.maximumf"] } else { ["arith.addi", "arith.addf"] };
        payload.apply(b, for_type(names, &ty), &[own[2], term])
    })
}
