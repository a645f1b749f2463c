//! Buffers whose layout is an affine map, which only `normalize-memrefs` lowers.

use super::map_attr;
use crate::builder::Builder;
use plumb_ir::AffineExpr::{Constant, Dim};
use plumb_ir::AffineOp::{Add, FloorDiv, Mod, Mul};
use plumb_ir::{Layout, Op, Type};

/// Stores to a few elements, and then loads each.
pub(in crate::recipes) fn laid_out(b: &mut Builder) -> Option<()> {
    // Its callers and its callees must be normalized with a function, which a strided view among them rules out.
    (b.scope().exact && !b.tensors && !b.memrefs).then_some(())?;
    let (shape, tile) = (vec![b.between(1..=4), b.between(2..=6)], Constant(b.between(2..=4)));
    let tiled = |dim| [FloorDiv, Mod].map(|op| Dim(dim).with(op, tile.clone()));
    let results = match b.below(5) {
        0 => vec![Dim(1), Dim(0)],
        1 => [&[Dim(0)][..], &tiled(1)].concat(),
        2 => [0, 1].into_iter().flat_map(|part| [0, 1].map(|dim| tiled(dim)[part].clone())).collect(),
        3 => vec![Dim(0).with(Add, Constant(1)), Dim(1).with(Add, Dim(0))],
        _ => vec![Dim(0).with(Mul, Constant(shape[1] + 1)).with(Add, Dim(1))],
    };
    let element = b.plain_type();
    let ty = Type::memref(shape.clone(), element.clone(), Layout::Other(map_attr(2, 0, results)));
    let allocation = Op::new(b.one_of(&["memref.alloc", "memref.alloca"])).with_segments(&[&[], &[]]);
    let buffer = b.emit(allocation, ty)?;
    let places: Vec<_> =
        (0..3).map(|_| map_attr(0, 0, shape.iter().map(|&size| Constant(b.between(0..=size - 1))).collect())).collect();
    for place in &places {
        let value = b.fresh(&element);
        b.attempt(Op::new("affine.store").with_operands(&[value, buffer]).with("map", place.clone()), &[])?;
    }
    for place in places {
        b.emit(Op::new("affine.load").with_operands(&[buffer]).with("map", place), element.clone())
            .map(|own| b.offer(own));
    }
    Some(())
}
