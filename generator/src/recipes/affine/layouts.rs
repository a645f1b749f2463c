//! Buffers whose layout is an affine map, which only `normalize-memrefs` lowers.

use super::map_attr;
use crate::builder::Builder;
use plumb_ir::AffineExpr::{Constant, Dim};
use plumb_ir::AffineOp::{Add, FloorDiv, Mod, Mul};
use plumb_ir::{Layout, Op, Type};

/// Stores to a few elements, and then loads each.
pub(in crate::recipes) fn laid_out(b: &mut Builder) -> Option<()> {
    // The pass normalizes a function together with its callers and callees, and gives up if one has a strided view.
    if !b.scope().exact || b.tensors || b.memrefs {
        return None;
    }
    let shape = vec![b.between(1..=4), b.between(2..=6)];
    let tile = Constant(b.between(2..=4));
    let tile_of = |dim| Dim(dim).with(FloorDiv, tile.clone());
    let within_tile = |dim| Dim(dim).with(Mod, tile.clone());
    let results = match b.below(5) {
        0 => vec![Dim(1), Dim(0)],
        1 => vec![Dim(0), tile_of(1), within_tile(1)],
        2 => vec![tile_of(0), tile_of(1), within_tile(0), within_tile(1)],
        3 => vec![Dim(0).with(Add, Constant(1)), Dim(1).with(Add, Dim(0))],
        _ => vec![Dim(0).with(Mul, Constant(shape[1] + 1)).with(Add, Dim(1))],
    };
    let element = b.plain_type();
    let ty = Type::memref(shape.clone(), element.clone(), Layout::Other(map_attr(2, 0, results)));
    let allocation = Op::new(b.one_of(&["memref.alloc", "memref.alloca"])).with_segments(&[&[], &[]]);
    let buffer = b.emit(allocation, ty)?;
    let mut places = Vec::new();
    for _ in 0..3 {
        let indices = shape.iter().map(|&size| Constant(b.between(0..=size - 1))).collect();
        places.push(map_attr(0, 0, indices));
    }
    for place in &places {
        let value = b.fresh(&element);
        b.attempt(Op::new("affine.store").with_operands(&[value, buffer]).with("map", place.clone()), &[])?;
    }
    for place in places {
        let load = Op::new("affine.load").with_operands(&[buffer]).with("map", place);
        if let Some(loaded) = b.emit(load, element.clone()) {
            b.offer(loaded);
        }
    }
    Some(())
}
