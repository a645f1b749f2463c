//! `linalg.pack` and `linalg.unpack`, which only a schedule lowers.

use super::Chain;
use crate::builder::Builder;
use plumb_ir::{Attr, Op, Type};

/// Packs the last result. It is unpacked again as often as not, perhaps to more than it was.
pub(super) fn packed(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    (b.has_schedule && chain.on_tensors).then_some(())?;
    let plain = chain.loops(b, None);
    (!plain.is_empty() && plain.len() <= 3 && !plain.contains(&0)).then_some(())?;
    let of_shape = |shape: &[i64]| Type::tensor(shape.into(), chain.element.clone());
    let last = chain.last.filter(|&last| b.ty(last) == of_shape(&plain));
    let source = last.or_else(|| b.small_tensor(&plain, &chain.element))?;
    let count = 1 + b.below(plain.len().min(2));
    let tiled = &b.permutation(plain.len())[..count];
    let tiles: Vec<i64> = tiled.iter().map(|_| b.between(1..=3)).collect();
    let order = b.one_in(2).then(|| b.permutation(plain.len()));
    let tile = |dim: usize| tiled.iter().position(|&own| own == dim).map_or(1, |position| tiles[position]);
    let counts: Vec<i64> = (0..plain.len()).map(|dim| (plain[dim] + tile(dim) - 1) / tile(dim)).collect();
    let outer = (0..plain.len()).map(|dim| counts[order.as_ref().map_or(dim, |order| order[dim])]);
    let shape: Vec<i64> = outer.chain(tiles.iter().copied()).collect();
    let padded: Vec<i64> = (0..plain.len()).map(|dim| counts[dim] * tile(dim)).collect();
    let list = |dims: &[usize]| Attr::i64s(&dims.iter().map(|&dim| dim as i64).collect::<Vec<_>>());
    let named = |name: &str| {
        let op = Op::new(name).with("inner_dims_pos", list(tiled)).with("static_inner_tiles", Attr::i64s(&tiles));
        order.iter().fold(op, |op, order| op.with("outer_dims_perm", list(order)))
    };
    let padding = Vec::from_iter((padded != plain || b.one_in(4)).then(|| b.scalar(&chain.element)));
    let empty = b.emit(Op::new("tensor.empty"), of_shape(&shape))?;
    let mut result =
        b.emit(named("linalg.pack").with_segments(&[&[source], &[empty], &padding, &[]]), of_shape(&shape))?;
    if shape.len() > 3 || b.one_in(2) {
        let ty = of_shape(if b.one_in(3) { &padded } else { &plain });
        let empty = b.emit(Op::new("tensor.empty"), ty.clone())?;
        result = b.emit(named("linalg.unpack").with_operands(&[result, empty]), ty)?;
    }
    chain.last = Some(result);
    Some(())
}
