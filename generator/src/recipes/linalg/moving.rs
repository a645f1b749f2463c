//! The named ops that move elements, and `reduce` and `map`, which take any region.

use super::Chain;
use super::structure::{Structure, identity};
use crate::builder::Builder;
use crate::recipes::payload::Payload;
use plumb_ir::AffineExpr::Dim;
use plumb_ir::{Attr, ValueId};

/// One of the ops that only move elements, with its input's map, or a `reduce` or a `map`.
pub(super) fn moving(b: &mut Builder, chain: &Chain) -> Structure {
    const NAMES: [&str; 9] =
        ["transpose", "broadcast", "reduce", "copy", "fill", "map", "transpose", "broadcast", "reduce"];
    let name = b.one_of(&NAMES);
    let mut loops = chain.loops(b);
    let chosen = b.below(loops.len());
    // A broadcast of the last result has a loop more.
    if name == "broadcast" && chain.last.is_some() && loops.len() < 4 {
        loops.insert(chosen, b.between(1..=2));
    }
    let rank = loops.len();
    let (dropped, kept): (Vec<usize>, Vec<usize>) = (0..rank).partition(|&dim| dim == chosen || b.one_in(4));
    let order = b.permutation(rank);
    let list = |dims: &[usize]| Attr::i64s(&dims.iter().map(|&dim| dim as i64).collect::<Vec<_>>());
    let mut structure = Structure::new(name, loops, vec![identity(rank); 2], &chain.element);
    match name {
        "transpose" => {
            structure.maps[0].sort_by_key(|dim| if let Dim(dim) = dim { order[*dim] } else { 0 });
            structure.loops = order.iter().map(|&dim| structure.loops[dim]).collect();
            structure.op = structure.op.with("permutation", list(&order));
        }
        "broadcast" | "reduce" => {
            // The dimensions are missing from the input of a broadcast, and from the output of a reduction.
            let smaller = if name == "reduce" { 1 } else { 0 };
            structure.maps[smaller] = kept.into_iter().map(Dim).collect();
            structure.op = structure.op.with("dimensions", list(&dropped));
        }
        "fill" => {
            structure.maps[0].clear();
            structure.scalars = vec![0];
        }
        "map" => structure.lacks_output_argument = b.lacking.has("linalg.map", crate::Lacking::OUTPUT_ARGUMENT),
        _ => {}
    }
    structure
}

/// What the region of such an op yields.
pub(super) fn moved(b: &mut Builder, payload: &mut Payload, name: &str, arguments: &[ValueId]) -> ValueId {
    match name {
        "linalg.map" => payload.unary(b, arguments[0]),
        "linalg.reduce" => {
            let name = b.reduction_op(&b.ty(arguments[0])).0;
            let operands = if b.one_in(3) { [arguments[0], arguments[1]] } else { [arguments[1], arguments[0]] };
            payload.apply(b, name, &operands)
        }
        _ => arguments[0],
    }
}

pub(super) fn layout(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let structure = moving(b, chain);
    let name = structure.op.name.clone();
    chain.write(b, structure, |b, payload, arguments| vec![moved(b, payload, &name, arguments)])
}
