//! `pack` and `unpack`, which older versions have in the `tensor` dialect.

use crate::Undefined;
use crate::dialects::container::Container;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, operands, segment};
use crate::stop::{Result, undefined};
use crate::value::for_each_index;
use crate::view::ensure_in_bounds;
use plumb_ir::{Attr, Op, ValueId};

const ATTRS: &[&str] = &["outer_dims_perm", "inner_dims_pos", "static_inner_tiles"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("linalg.pack", ATTRS, pack),
    op("linalg.unpack", ATTRS, unpack),
    op("tensor.pack", ATTRS, pack),
    op("tensor.unpack", ATTRS, unpack),
];

/// Visits each index of the packed shape, with the index that it stands for in the plain one if there is any.
fn for_each_pair(
    m: &mut Machine,
    (op, tiles): (&Op, &[ValueId]),
    [packed, plain]: [Vec<i64>; 2],
    mut visit: impl FnMut(&mut Machine, &[i64], Option<&[i64]>) -> Result<()>,
) -> Result<()> {
    let tiles = m.mixed(attr(op, "static_inner_tiles", Attr::as_ints)?, tiles, "the size of a tile")?;
    let tiled = attr(op, "inner_dims_pos", Attr::as_ints)?;
    let order = op.attr("outer_dims_perm").and_then(Attr::as_ints);
    let outer = |dim: usize| order.and_then(|order| order.get(dim)).map_or(dim, |&own| own as usize);
    let tile_of = |dim: usize| tiled.iter().position(|&own| own as usize == dim);
    let tile_size = |dim: usize| tile_of(dim).map_or(1, |tile| tiles[tile]);
    let count = |dim: usize| (plain[dim] as u64).div_ceil(tile_size(dim) as u64) as i64;
    let expected_shape = (0..plain.len()).map(outer).map(count).chain(tiles.iter().copied());
    if tiles.iter().any(|&size| size <= 0) || !expected_shape.eq(packed.iter().copied()) {
        return undefined(Undefined::InvalidTiles { plain, packed, tiles });
    }
    m.reserve(&packed)?;
    for_each_index(&packed, |index| {
        let mut own = vec![0; plain.len()];
        for (dim, start) in (0..plain.len()).map(outer).zip(index) {
            own[dim] = start * tile_size(dim) + tile_of(dim).map_or(0, |tile| index[plain.len() + tile]);
        }
        let is_padding = ensure_in_bounds(&own, &plain).is_err();
        visit(m, index, if is_padding { None } else { Some(&own) })
    })
}

fn pack(m: &mut Machine, op: &Op) -> Result<()> {
    let [plain, packed] = operands(op)?.map(|operand| Container::new(m, operand));
    let plain = plain?;
    let mut packed = packed?;
    let padding = segment(op, 2)?.first();
    for_each_pair(m, (op, segment(op, 3)?), [packed.shape.clone(), plain.shape.clone()], |m, to, from| {
        let element = match (from, padding) {
            (Some(from), _) => plain.get(m, from)?,
            (None, Some(&padding)) => m.scalar(padding)?,
            (None, None) => return undefined(Undefined::MissingPadding),
        };
        packed.set(m, to, element)
    })?;
    packed.finish(m, op)
}

fn unpack(m: &mut Machine, op: &Op) -> Result<()> {
    let [packed, plain] = operands(op)?.map(|operand| Container::new(m, operand));
    let packed = packed?;
    let mut plain = plain?;
    for_each_pair(m, (op, &op.operands[2..]), [packed.shape.clone(), plain.shape.clone()], |m, from, to| {
        let Some(to) = to else { return Ok(()) };
        let element = packed.get(m, from)?;
        plain.set(m, to, element)
    })?;
    plain.finish(m, op)
}
