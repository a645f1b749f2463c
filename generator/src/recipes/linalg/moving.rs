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
    let (order, list) =
        (b.permutation(rank), |dims: &[usize]| Attr::i64s(&dims.iter().map(|&dim| dim as i64).collect::<Vec<_>>()));
    let mut own = Structure::new(name, loops, vec![identity(rank); 2], &chain.element);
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
        "fill" => (own.maps[0], own.scalars) = (Vec::new(), vec![0]),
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
            let operands = if b.one_in(3) { [own[0], own[1]] } else { [own[1], own[0]] };
            payload.apply(b, name, &operands)
        }
        _ => own[0],
    }
}

pub(super) fn layout(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let own = moving(b, chain);
    let name = own.op.name.clone();
    chain.write(b, own, |b, payload, own| vec![moved(b, payload, &name, own)])
}
