//! `linalg.pack` and `linalg.unpack`, which only a schedule lowers.

use super::Chain;
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{Attr, DYNAMIC, Op, ValueId};

/// How a plain shape is cut into tiles.
#[derive(Clone)]
struct Tiling {
    plain: Vec<i64>,
    /// The dimensions that are tiled, and the size of each one's tile.
    dims: Vec<usize>,
    tiles: Vec<i64>,
    /// The `outer_dims_perm`, if there is one.
    order: Option<Vec<usize>>,
}

impl Tiling {
    fn draw(b: &mut Builder, plain: Vec<i64>) -> Option<Self> {
        if !(1..=3).contains(&plain.len()) || plain.contains(&0) {
            return None;
        }
        let count = 1 + b.below(plain.len().min(2));
        let mut dims = if b.one_in(2) { b.permutation(plain.len()) } else { (0..plain.len()).collect() };
        dims.drain(..plain.len() - count);
        // A tile that is the whole dimension makes the op a padding or a reshaping.
        let tiles = dims.iter().map(|&dim| b.one_of(&[2, plain[dim], 1, 3, 2, plain[dim] + 1])).collect();
        let order = b.one_in(2).then(|| b.permutation(plain.len()));
        Some(Self { plain, dims, tiles, order })
    }

    fn tile(&self, dim: usize) -> i64 {
        self.dims.iter().position(|&tiled| tiled == dim).map_or(1, |position| self.tiles[position])
    }

    fn count(&self, dim: usize) -> i64 {
        (self.plain[dim] + self.tile(dim) - 1) / self.tile(dim)
    }

    fn padded(&self) -> Vec<i64> {
        (0..self.plain.len()).map(|dim| self.count(dim) * self.tile(dim)).collect()
    }

    fn packed(&self) -> Vec<i64> {
        let outer = (0..self.plain.len()).map(|dim| self.count(self.order.as_ref().map_or(dim, |order| order[dim])));
        outer.chain(self.tiles.iter().copied()).collect()
    }

    fn op(&self, name: &str) -> Op {
        let list = |dims: &[usize]| Attr::i64s(&dims.iter().map(|&dim| dim as i64).collect::<Vec<_>>());
        let op =
            Op::new(name).with("inner_dims_pos", list(&self.dims)).with("static_inner_tiles", Attr::i64s(&self.tiles));
        match &self.order {
            Some(order) => op.with("outer_dims_perm", list(order)),
            None => op,
        }
    }

    fn pack(&self, b: &mut Builder, source: ValueId) -> Option<ValueId> {
        let element = b.ty(source).element().clone();
        let needs_padding = self.padded() != self.plain;
        let padding = (needs_padding || b.one_in(4)).then(|| b.small_scalar(&element));
        let mut sizes = b.mostly_static(&self.packed()[..self.plain.len()]);
        sizes.extend(self.tiles.iter().copied().map(Mixed::Static));
        let empty = b.empty_tensor(&sizes, &element)?;
        b.emit(self.op("linalg.pack").with_segments(&[&[source], &[empty], padding.as_slice(), &[]]), b.ty(empty))
    }

    /// It may give more than was packed: the padding too.
    fn unpack(&self, b: &mut Builder, source: ValueId) -> Option<ValueId> {
        let shape = if b.one_in(4) { self.padded() } else { self.plain.clone() };
        let is_static = !b.ty(source).shape()?.contains(&DYNAMIC) && !b.one_in(6);
        let sizes = if is_static { shape.iter().copied().map(Mixed::Static).collect() } else { b.all_mixed(&shape) };
        let empty = b.empty_tensor(&sizes, b.ty(source).element())?;
        b.emit(self.op("linalg.unpack").with_operands(&[source, empty]), b.ty(empty))
    }
}

/// Packs the last result. Now and then it is unpacked again.
pub(super) fn pack(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    if !b.has_schedule || !chain.on_tensors {
        return None;
    }
    let plain = match chain.last {
        Some(last) => b.uniform_sizes(last)?,
        None => chain.loops(b),
    };
    let tiling = Tiling::draw(b, plain)?;
    let source = chain.last.or_else(|| chain.fresh(b, &tiling.plain, &chain.element, false))?;
    let mut result = tiling.pack(b, source)?;
    if b.one_in(3) {
        result = tiling.unpack(b, result)?;
    }
    chain.go_on_from(b, result, &[source]);
    Some(())
}

/// Unpacks the last result, whose last dimension is taken for a tile, or else a new tensor. It may be packed again.
pub(super) fn unpack(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    if !b.has_schedule || !chain.on_tensors {
        return None;
    }
    let produced = chain.last.and_then(|last| b.ty(last).shape().map(<[i64]>::to_vec)).unwrap_or_default();
    let (tiling, source) = match (&produced[..], chain.last) {
        ([outer @ .., tile], Some(last)) if !outer.is_empty() && produced.iter().all(|&size| size > 0) => {
            let dim = b.below(outer.len());
            let mut plain = outer.to_vec();
            plain[dim] = outer[dim] * tile - b.between(0..=(tile - 1).min(1));
            (Tiling { plain, dims: vec![dim], tiles: vec![*tile], order: None }, last)
        }
        _ => {
            let plain = chain.loops(b);
            let tiling = Tiling::draw(b, plain)?;
            let source = b.small_tensor(&tiling.packed(), &chain.element)?;
            (tiling, source)
        }
    };
    let mut result = tiling.unpack(b, source)?;
    if b.one_in(5) {
        result = Tiling { plain: b.uniform_sizes(result)?, ..tiling }.pack(b, result)?;
    }
    chain.go_on_from(b, result, &[source]);
    Some(())
}
