//! Operands of a wanted shape that are a view of something else. Many patterns fold such a view into its user.

use super::buffers::is_memref;
use super::payload::Payload;
use super::slices::{OFFSETS, SIZES, STRIDES, Slice};
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{Op, Type, ValueId};

/// Makes a new tensor or memref of a shape, with its elements initialized.
pub(super) type Source = fn(&mut Builder, &[i64], &Type) -> Option<ValueId>;

impl Builder<'_> {
    /// A tensor or a memref of this shape, whose elements are among those of what `source` makes.
    pub(super) fn derived(&mut self, shape: &[i64], element: &Type, source: Source) -> Option<ValueId> {
        match self.below(8) {
            _ if shape.contains(&0) => source(self, shape, element),
            0 | 1 if shape.len() > 1 => {
                let dim = self.below(shape.len() - 1);
                let mut merged = shape.to_vec();
                merged.splice(dim..=dim + 1, [shape[dim] * shape[dim + 1]]);
                let base = source(self, &merged, element)?;
                self.expanded(base, dim, shape[dim + 1], 1)
            }
            2 | 3 if !shape.is_empty() => {
                let dim = self.below(shape.len());
                let factors: Vec<i64> = (1..=shape[dim]).filter(|factor| shape[dim] % factor == 0).collect();
                let factor = self.one_of(&factors);
                let mut split = shape.to_vec();
                split.splice(dim..=dim, [shape[dim] / factor, factor]);
                let base = source(self, &split, element)?;
                self.collapsed(base, dim)
            }
            4 if !self.is_model() => {
                let base = source(self, shape, element)?;
                self.alias(base)
            }
            _ => {
                let (larger, slice, kept) = self.surroundings(shape);
                let base = source(self, &larger, element)?;
                self.sliced(base, &slice, &kept)
            }
        }
    }

    /// A larger shape, a slice of it that has this one, and the dimensions which that slice keeps.
    pub(super) fn surroundings(&mut self, shape: &[i64]) -> (Vec<i64>, Slice, Vec<usize>) {
        let mut sizes = shape.to_vec();
        let mut kept: Vec<usize> = (0..shape.len()).collect();
        if shape.is_empty() || (shape.len() < 4 && self.one_in(4)) {
            // The verifier takes the first dimension of size 1 to be the one that is dropped.
            let last_place = shape.iter().position(|&size| size == 1).unwrap_or(shape.len());
            let dropped = self.below(last_place + 1);
            sizes.insert(dropped, 1);
            kept = (0..sizes.len()).filter(|&dim| dim != dropped).collect();
        }
        let mut larger = Vec::new();
        let mut slice = Slice::default();
        // At least this dimension is larger than the slice.
        let widened = self.below(sizes.len());
        for (dim, size) in sizes.into_iter().enumerate() {
            let has_room = dim == widened || (shape.len() < 4 && self.one_in(2));
            let step = if has_room && dim + 1 < shape.len() && self.one_in(6) { 2 } else { 1 };
            let room = if has_room { self.between(1..=2) } else { 0 };
            let offset = self.between(0..=room);
            larger.push((size - 1) * step + 1 + room);
            slice[OFFSETS].push(if has_room { self.mixed(offset) } else { Mixed::Static(0) });
            let may_be_dynamic = kept.contains(&dim) && self.one_in(3);
            slice[SIZES].push(if may_be_dynamic { self.mixed(size) } else { Mixed::Static(size) });
            slice[STRIDES].push(Mixed::Static(step));
        }
        (larger, slice, kept)
    }

    /// An alias of a tensor or a memref that an analysis has to see through: a call, an `scf.if` or an `arith.select`.
    pub(super) fn alias(&mut self, value: ValueId) -> Option<ValueId> {
        let ty = self.ty(value);
        let other = self.pick(|_, other, own| *own == ty && other != value).unwrap_or(value);
        let is_first = self.one_in(2);
        let arms = if is_first { [value, other] } else { [other, value] };
        let op = match self.below(3) {
            0 if is_memref(&ty) => {
                let body = Payload::default().block(self, Vec::new(), "func.return", &[value]);
                self.outline(body.into(), vec![ty.clone()], None)
            }
            1 if !self.scope().flat => {
                let regions = arms.map(|arm| Payload::default().block(self, Vec::new(), "scf.yield", &[arm]).into());
                Op::new("scf.if").with_operands(&[self.input(&Type::I1, is_first.into())]).with_regions(regions.into())
            }
            _ => Op::new("arith.select").with_operands(&[self.input(&Type::I1, is_first.into())]).with_operands(&arms),
        };
        self.emit(op, ty)
    }
}
