//! Moving vectors to and from memrefs and tensors. The oracle refuses a try that is undefined or disputed.

use crate::builder::Builder;
use crate::recipes::affine::map_attr;
use crate::recipes::tensors::is_tensor;
use plumb_ir::{AffineExpr, Attr, Dense, Op, Type, ValueId};
use std::rc::Rc;

/// Where a vector lies in a tensor or a memref.
#[derive(Clone)]
struct Place {
    base: ValueId,
    indices: Vec<ValueId>,
    /// For each dimension of the vector, the one that it runs along, and whether it stays within that.
    dims: Vec<(Option<usize>, bool)>,
}

impl Builder<'_> {
    /// A new base. A `plain` place has contiguous rows, and the vector lies within it, along its last dimensions.
    fn place(&mut self, ty: &Type, is_plain: bool, may_broadcast: bool) -> Option<Place> {
        let shape = ty.shape().filter(|shape| shape.len() <= 3)?;
        let rank = shape.len() + usize::from(self.one_in(4));
        let order = if !is_plain && self.one_in(3) { self.permutation(rank) } else { (0..rank).collect() };
        let (mut sizes, mut starts, mut dims) = (vec![2; rank], vec![self.between(0..=1); rank], Vec::new());
        let is_exact = self.one_in(3);
        for (&length, &dim) in shape.iter().zip(&order[rank - shape.len()..]) {
            if may_broadcast && !is_plain && self.one_in(8) {
                dims.push((None, true));
                continue;
            }
            let (start, room) =
                if is_exact { (0, 0) } else { (self.one_of(&[0, 0, 1, 2]), self.between(-i64::from(!is_plain)..=1)) };
            (starts[dim], sizes[dim]) = (start, (start + length + room).max(1));
            dims.push((Some(dim), room >= 0));
        }
        let base = match self.tensors && !is_plain && !(self.memrefs && self.one_in(2)) {
            true => self.tensor_like(&sizes, ty.element()),
            false if !is_plain && self.one_in(3) => self.strided_view(&sizes, ty.element()),
            false => self.buffer(&sizes, ty.element()),
        };
        Some(Place { base: base?, indices: starts.into_iter().map(|start| self.index(start)).collect(), dims })
    }

    /// A `transfer_write` of `stored`, or else a `transfer_read`.
    fn transfer(&mut self, place: &Place, ty: &Type, stored: Option<ValueId>) -> Option<ValueId> {
        let (shape, base) = (ty.shape()?, self.ty(place.base));
        let mut masked: Vec<_> = place.dims.iter().zip(shape).filter_map(|(dim, &size)| Some((dim.0?, size))).collect();
        masked.sort_unstable();
        let masked: Vec<i64> = masked.into_iter().map(|dim| dim.1).collect();
        let mask = (!masked.is_empty() && self.one_in(3)).then(|| self.mask(&masked)).flatten();
        let around = mask.filter(|_| self.one_in(3));
        let own = mask.filter(|_| around.is_none());
        let (op, results) = match stored {
            Some(vector) => (
                Op::new("vector.transfer_write").with_segments(&[
                    &[vector],
                    &[place.base],
                    &place.indices,
                    own.as_slice(),
                ]),
                Vec::from_iter(Some(base).filter(is_tensor)),
            ),
            None => {
                let padding = [self.scalar(ty.element())];
                (
                    Op::new("vector.transfer_read").with_segments(&[
                        &[place.base],
                        &place.indices,
                        &padding,
                        own.as_slice(),
                    ]),
                    vec![ty.clone()],
                )
            }
        };
        let along = place.dims.iter().map(|dim| dim.0.map_or(AffineExpr::Constant(0), AffineExpr::Dim)).collect();
        let says = !self.one_in(3);
        let promises =
            place.dims.iter().map(|&(dim, fits)| Attr::int((fits && (says || dim.is_none())).into(), Type::I1));
        let mut op = op
            .with("permutation_map", map_attr(place.indices.len(), 0, along))
            .with("in_bounds", Attr::Array(promises.collect()));
        if let Some(mask) = around {
            op = self.under(mask, op, &results);
        }
        Some(self.attempt(op, &results)?.pop().unwrap_or(place.base))
    }

    /// Any other store of `stored`, or else load.
    fn plain_access(&mut self, place: &Place, ty: &Type, stored: Option<ValueId>) -> Option<ValueId> {
        const NAMES: [[&str; 2]; 4] =
            [["load", "store"], ["maskedload", "maskedstore"], ["expandload", "compressstore"], ["gather", "scatter"]];
        let shape = ty.shape()?;
        let kind = if shape.len() == 1 { self.below(NAMES.len()) } else { 0 };
        let mut operands = [&[place.base], &place.indices[..]].concat();
        if kind == 3 {
            let (offsets, elements) =
                (ty.with_element(self.one_of(&[Type::I32, Type::Index])), self.permutation(shape[0] as usize));
            let dense =
                Dense { ty: offsets.clone(), elements: elements.into_iter().map(|offset| offset as u128).collect() };
            operands.push(self.emit(Op::new("arith.constant").with("value", Attr::Dense(Rc::new(dense))), offsets)?);
        }
        match (kind, stored) {
            (0, _) => drop(operands.splice(0..0, stored)),
            _ => operands.extend([self.mask(shape)?, stored.or_else(|| self.vector_of(ty))?]),
        }
        let op = Op::new(format!("vector.{}", NAMES[kind][usize::from(stored.is_some())])).with_operands(&operands);
        Some(self.attempt(op, stored.map_or(std::slice::from_ref(ty), |_| &[]))?.pop().unwrap_or(place.base))
    }
}

/// Gives what is loaded, or else the base as it is after the store.
fn access(b: &mut Builder, ty: &Type, stored: Option<ValueId>) -> Option<(Place, ValueId)> {
    // No pass lowers a plain access with several dimensions.
    let is_plain = b.one_in(if ty.shape()?.len() == 1 { 2 } else { 30 });
    let place = b.place(ty, is_plain, stored.is_none())?;
    let result = if is_plain { b.plain_access(&place, ty, stored) } else { b.transfer(&place, ty, stored) };
    Some((place, result?))
}

pub(super) fn read(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    access(b, ty, None).map(|done| done.1)
}

pub(super) fn write(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    access(b, &b.ty(vector), Some(vector)).map(|done| done.1)
}

/// Writes the vector, perhaps writes over it, and reads the same place again.
pub(super) fn round_trip(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let (mut place, written) = access(b, &ty, Some(vector))?;
    place.base = written;
    if b.one_in(3) {
        let other = b.vector_of(&ty)?;
        place.base = b.transfer(&place, &ty, Some(other))?;
    }
    b.transfer(&place, &ty, None)
}
