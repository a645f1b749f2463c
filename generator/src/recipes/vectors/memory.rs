//! Moving vectors to and from memrefs and tensors. An access that is undefined or disputed is dropped.

use crate::builder::Builder;
use crate::pool::Mixed;
use crate::recipes::affine::map_attr;
use crate::recipes::expressions::element_count;
use crate::recipes::producers::Source;
use crate::recipes::slices::with_slice;
use crate::recipes::tensors::is_tensor;
use plumb_ir::{AffineExpr, Attr, Op, Type, ValueId};

/// Where a vector lies in a tensor or a memref.
#[derive(Clone)]
struct Place {
    base: ValueId,
    indices: Vec<ValueId>,
    /// One for each dimension of the vector.
    dims: Vec<VectorDim>,
}

#[derive(Clone, Copy)]
struct VectorDim {
    /// The dimension of the base that it runs along, or `None` if it is broadcast.
    along: Option<usize>,
    in_bounds: bool,
}

const BROADCAST: VectorDim = VectorDim { along: None, in_bounds: true };

impl Place {
    /// The shape of a transfer's mask: the sizes that are not broadcast, in the order of the base's dimensions.
    fn mask_shape(&self, vector_shape: &[i64]) -> Vec<i64> {
        let mut sizes: Vec<_> =
            self.dims.iter().zip(vector_shape).filter_map(|(dim, &size)| Some((dim.along?, size))).collect();
        sizes.sort_unstable();
        sizes.into_iter().map(|(_, size)| size).collect()
    }
}

impl Builder<'_> {
    /// A place in a new tensor or memref. A plain place suits `vector.load` and its kin: its rows are contiguous, and
    /// the vector lies in bounds along its last dimensions.
    fn place(&mut self, ty: &Type, is_plain: bool, may_broadcast: bool) -> Option<Place> {
        let shape = ty.shape().filter(|shape| shape.len() <= 3)?;
        let rank = shape.len() + usize::from(self.one_in(4));
        let order = if !is_plain && self.one_in(3) { self.permutation(rank) } else { (0..rank).collect() };
        let mut sizes = vec![2; rank];
        let mut starts = vec![self.between(0..=1); rank];
        let mut dims = Vec::new();
        let is_exact = self.one_in(3);
        for (&length, &dim) in shape.iter().zip(&order[rank - shape.len()..]) {
            if may_broadcast && !is_plain && self.one_in(8) {
                dims.push(BROADCAST);
                continue;
            }
            // `room` is what the base has beyond the end of the vector. If it is negative, the vector is out of bounds.
            let least_room = if is_plain { 0 } else { -1 };
            let start = if is_exact { 0 } else { self.one_of(&[0, 0, 1, 2]) };
            let room = if is_exact { 0 } else { self.between(least_room..=1) };
            starts[dim] = start;
            sizes[dim] = (start + length + room).max(1);
            dims.push(VectorDim { along: Some(dim), in_bounds: room >= 0 });
        }
        let on_tensors = self.tensors && !is_plain && !(self.memrefs && self.one_in(2));
        let source: Source = if on_tensors {
            |b, shape, element| b.tensor_like(shape, element)
        } else {
            |b, shape, element| b.buffer(shape, element)
        };
        let base = match self.below(6) {
            0 | 1 if self.has_room() => self.derived(&sizes, ty.element(), source)?,
            2 if !on_tensors && !is_plain => self.strided_view(&sizes, ty.element())?,
            _ => source(self, &sizes, ty.element())?,
        };
        if is_plain && self.ty(base).shaped()?.strided()?.strides.last().is_some_and(|&stride| stride != 1) {
            return None;
        }
        Some(Place { base, indices: starts.into_iter().map(|start| self.index(start)).collect(), dims })
    }

    /// A `transfer_write` of `stored`, or else a `transfer_read`.
    fn transfer(&mut self, place: &Place, ty: &Type, stored: Option<ValueId>) -> Option<ValueId> {
        let base_type = self.ty(place.base);
        let mask_shape = place.mask_shape(ty.shape()?);
        let mask = if !mask_shape.is_empty() && self.one_in(3) { self.mask(&mask_shape) } else { None };
        // The mask is an operand of the transfer, or else of a `vector.mask` around it.
        let outer_mask = mask.filter(|_| self.one_in(3));
        let mask_operand = if outer_mask.is_none() { mask.as_slice() } else { &[] };
        let (op, results) = match stored {
            Some(vector) => {
                let segments = [&[vector][..], &[place.base], &place.indices, mask_operand];
                let results = if is_tensor(&base_type) { vec![base_type] } else { Vec::new() };
                (Op::new("vector.transfer_write").with_segments(&segments), results)
            }
            None => {
                let padding = self.scalar(ty.element());
                let segments = [&[place.base][..], &place.indices, &[padding], mask_operand];
                (Op::new("vector.transfer_read").with_segments(&segments), vec![ty.clone()])
            }
        };
        let along = place.dims.iter().map(|dim| dim.along.map_or(AffineExpr::Constant(0), AffineExpr::Dim)).collect();
        // A transfer need not say that it is in bounds, except along a dimension that is broadcast.
        let says_in_bounds = !self.one_in(3);
        let in_bounds = place.dims.iter().map(|dim| dim.in_bounds && (says_in_bounds || dim.along.is_none()));
        let in_bounds = in_bounds.map(|flag| Attr::int(flag.into(), Type::I1)).collect();
        let mut op = op
            .with("permutation_map", map_attr(place.indices.len(), 0, along))
            .with("in_bounds", Attr::Array(in_bounds));
        if let Some(mask) = outer_mask {
            op = self.under(mask, op, &results);
        }
        Some(self.attempt(op, &results)?.pop().unwrap_or(place.base))
    }

    /// A store of `stored`, or else a load, by one of the ops that are not transfers.
    fn plain_access(&mut self, place: &Place, ty: &Type, stored: Option<ValueId>) -> Option<ValueId> {
        const NAMES: [[&str; 2]; 4] =
            [["load", "store"], ["maskedload", "maskedstore"], ["expandload", "compressstore"], ["gather", "scatter"]];
        let shape = ty.shape()?;
        let [load, store] = if shape.len() == 1 { self.one_of(&NAMES) } else { NAMES[0] };
        let mut operands = [&[place.base], &place.indices[..]].concat();
        if load == "gather" {
            let offsets_type = ty.with_element(self.one_of(&[Type::I32, Type::Index]));
            let count = shape[0] as usize;
            let order = if self.one_in(3) { (0..count).collect() } else { self.permutation(count) };
            let offsets = order.into_iter().map(|offset| offset as u128).collect();
            let is_constant = self.one_in(2);
            operands.push(self.literal(&offsets_type, offsets, is_constant)?);
        }
        if load != "load" {
            // The mask is followed by the stored vector, or by the pass-through vector of a load.
            operands.push(self.mask(shape)?);
            operands.push(stored.or_else(|| self.vector_of(ty))?);
        } else if let Some(vector) = stored {
            operands.insert(0, vector);
        }
        let (name, results) = if stored.is_some() { (store, Vec::new()) } else { (load, vec![ty.clone()]) };
        let op = Op::new(format!("vector.{name}")).with_operands(&operands);
        Some(self.attempt(op, &results)?.pop().unwrap_or(place.base))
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
    // A gather is not lowered once bufferization has given its tensor dynamic strides.
    let odds = if b.tensors { 24 } else { 6 };
    if b.one_in(odds) { gather(b, ty) } else { access(b, ty, None).map(|(_, loaded)| loaded) }
}

/// A gather of any rank from one row of a tensor or a memref, whose elements may lie apart.
fn gather(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    let shape = [b.between(1..=2), b.between(2..=4)];
    let shape = &shape[b.below(2)..];
    let base = match b.below(3) {
        _ if b.tensors => b.derived(shape, ty.element(), |b, shape, element| b.tensor_like(shape, element))?,
        0 => b.buffer(shape, ty.element())?,
        _ => b.derived(shape, ty.element(), |b, shape, element| b.buffer(shape, element))?,
    };
    if b.ty(base).shaped()?.strided()?.strides.last() != Some(&1) {
        return None;
    }
    let starts: Vec<i64> = shape.iter().map(|&size| b.between(0..=size - 1)).collect();
    let last = shape.len() - 1;
    let offsets = (0..element_count(ty)).map(|_| b.between(0..=shape[last] - 1 - starts[last]) as u128).collect();
    let mut operands = vec![base];
    operands.extend(starts.into_iter().map(|start| b.index(start)));
    operands.extend([b.literal(&ty.with_element(Type::I32), offsets, false)?, b.mask(ty.shape()?)?, b.vector_of(ty)?]);
    b.attempt(Op::new("vector.gather").with_operands(&operands), std::slice::from_ref(ty))?.pop()
}

pub(super) fn write(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    access(b, &b.ty(vector), Some(vector)).map(|(_, written)| written)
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
    if !b.one_in(3) {
        return b.transfer(&place, &ty, None);
    }
    // It may come back transposed, or broadcast along a new dimension.
    let mut shape = b.shape_of(vector);
    shape.reverse();
    place.dims.reverse();
    if shape.len() < 3 && b.one_in(2) {
        let dim = b.below(shape.len() + 1);
        shape.insert(dim, 2);
        place.dims.insert(dim, BROADCAST);
    }
    b.transfer(&place, &Type::vector(shape, ty.element().clone()), None)
}

/// Reads a place, and writes back what it has read or a function of that. Gives the base as it then is.
fn read_and_write(b: &mut Builder, place: &Place, ty: &Type) -> Option<ValueId> {
    let old = b.transfer(place, ty, None)?;
    let other = b.vector_of(ty)?;
    let new = if b.one_in(4) { old } else { b.combine(old, other)? };
    b.transfer(place, ty, Some(new))
}

/// The same place, or one that is moved by an element, perhaps through another value.
fn near(b: &mut Builder, place: &Place) -> Option<Place> {
    let mut near = place.clone();
    if b.one_in(2) {
        let dim = b.below(near.indices.len());
        let index = b.ints(near.indices[dim])?[0] as i64;
        near.indices[dim] = b.index(if index > 0 { index - 1 } else { 1 });
        for vector_dim in &mut near.dims {
            if vector_dim.along == Some(dim) {
                vector_dim.in_bounds = false;
            }
        }
    }
    if !is_tensor(&b.ty(near.base)) && b.one_in(3) {
        near.base = b.alias(near.base)?;
    }
    Some(near)
}

/// Writes a vector over a slice of a tensor, and puts that slice back.
fn through_slice(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    let shape = ty.shape()?;
    let (larger, slice, kept) = b.surroundings(shape);
    let whole = b.tensor_like(&larger, ty.element())?;
    let is_written_first = b.one_in(3) && kept.len() == larger.len();
    let base = if is_written_first { b.small_tensor(shape, ty.element())? } else { b.sliced(whole, &slice, &kept)? };
    let dims = (0..shape.len()).map(|dim| VectorDim { along: Some(dim), in_bounds: true }).collect();
    let place = Place { base, indices: vec![b.constant(&Type::Index, 0); shape.len()], dims };
    let mut written = read_and_write(b, &place, ty)?;
    if is_written_first {
        let all = [vec![Mixed::Static(0); shape.len()], slice[1].clone(), vec![Mixed::Static(1); shape.len()]];
        written = b.sliced(written, &all, &kept)?;
    }
    b.emit(with_slice(Op::new("tensor.insert_slice"), &[written, whole], &slice), b.ty(whole))
}

/// Updates a place, and perhaps one near it, once or in a loop. Passes forward such transfers, and hoist them.
pub(in crate::recipes) fn update(b: &mut Builder) -> Option<()> {
    if b.lanes().len() > 6 {
        return None;
    }
    let ty = Type::vector(b.vector_shape(), b.plain_type());
    if b.tensors && b.one_in(4) {
        let result = through_slice(b, &ty)?;
        b.show(result);
        return Some(());
    }
    let first = b.place(&ty, false, false)?;
    let second = if b.one_in(2) { near(b, &first) } else { None };
    let on_tensors = is_tensor(&b.ty(first.base));
    let body = |b: &mut Builder, mut base: ValueId| {
        for place in [Some(&first), second.as_ref()].into_iter().flatten() {
            let current = Place { base: if on_tensors { base } else { place.base }, ..place.clone() };
            base = read_and_write(b, &current, &ty)?;
        }
        Some(base)
    };
    let result = match b.below(3) {
        0 => body(b, first.base)?,
        _ if on_tensors => b.repeat(&[first.base], |b, _, carried| Some(vec![body(b, carried[0])?]))?.pop()?,
        _ => {
            b.repeat(&[], |b, _, _| {
                body(b, first.base)?;
                Some(Vec::new())
            })?;
            first.base
        }
    };
    b.show(result);
    Some(())
}
