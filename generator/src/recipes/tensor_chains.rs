//! Chains of `tensor` and `bufferization` ops, each on the result of the one before. Their patterns match such pairs.

use super::slices::{SIZES, with_slice};
use super::swarm::Group::Linalg;
use super::views::strided_type;
use crate::builder::Builder;
use crate::config::MAX_RANK;
use crate::pool::Mixed;
use plumb_ir::{Attr, DYNAMIC, Op, Type, ValueId};

/// A chain is written only in a block that runs at most this often, since each of its ops is evaluated on every lane.
pub(super) const MAX_CHAIN_LANES: usize = 6;

/// Gives `None` if the tensor does not suit it.
type Step = fn(&mut Builder, ValueId) -> Option<ValueId>;

const STEPS: [Step; 16] = [
    |b, tensor| b.expand(tensor),
    |b, tensor| b.expand(tensor),
    |b, tensor| b.collapse(tensor),
    |b, tensor| b.collapse(tensor),
    slice,
    slice,
    slice,
    insert_into_larger,
    insert_into_larger,
    pad,
    pad,
    cast,
    cast,
    concat,
    reshape,
    materialize,
];

fn slice(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    if b.least_sizes(tensor).is_empty() {
        return None;
    }
    if b.one_in(3) { b.any_slice(tensor) } else { b.plain_slice(tensor) }
}

/// A new tensor with the element type of another. Some patterns merge the two if both come from a `linalg.fill`.
fn neighbour(b: &mut Builder, tensor: ValueId, shape: &[i64]) -> Option<ValueId> {
    let element = b.ty(tensor).element().clone();
    if b.has_group(Linalg) && b.one_in(2) {
        let value = b.scalar(&element);
        return b.filled_tensor(shape, value);
    }
    b.tensor_like(shape, &element)
}

/// A `tensor.insert_slice` into a larger tensor. Now and then the same slice is extracted again.
fn insert_into_larger(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let shape = b.uniform_sizes(tensor).filter(|shape| !shape.contains(&0) && shape.len() <= MAX_RANK)?;
    if !shape.is_empty() && !b.can_grow(tensor, None, 2) {
        return None;
    }
    let (larger, mut slice, kept) = b.surroundings(&shape);
    for (&dim, size) in kept.iter().zip(b.sizes(tensor)?) {
        slice[SIZES][dim] = size;
    }
    let dest = neighbour(b, tensor, &larger)?;
    let inserted = b.emit(with_slice(Op::new("tensor.insert_slice"), &[tensor, dest], &slice), b.ty(dest))?;
    if b.one_in(6) { b.sliced(inserted, &slice, &kept) } else { Some(inserted) }
}

fn pad(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    if !b.can_grow(tensor, None, 3) {
        return None;
    }
    let rank = b.least_sizes(tensor).len();
    let only_at_the_end = b.one_in(2);
    let low: Vec<i64> = (0..rank).map(|_| if only_at_the_end { 0 } else { b.between(0..=1) }).collect();
    let high: Vec<i64> = (0..rank).map(|_| b.one_of(&[0, 1, 0, 2])).collect();
    let low = b.mostly_static(&low);
    let high = b.mostly_static(&high);
    b.padded(tensor, &low, &high)
}

fn cast(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let ty = b.true_type(tensor);
    b.cast(tensor, &ty)
}

fn concat(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    if !b.can_grow(tensor, None, 2) {
        return None;
    }
    let mut shape = b.uniform_sizes(tensor)?;
    let dim = b.below(shape.len());
    shape[dim] = b.one_of(&[1, 2, 1, 2, 0]);
    let other = neighbour(b, tensor, &shape)?;
    let inputs = if b.one_in(2) { [tensor, other] } else { [other, tensor] };
    b.concatenated(dim, inputs)
}

/// A `tensor.reshape`, to another shape or to the sizes that the tensor has.
fn reshape(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let ty = b.ty(tensor);
    let (sizes, claimed) = if b.one_in(3) {
        let sizes = (0..ty.shape()?.len()).map(|dim| b.dim(tensor, dim)).collect::<Option<Vec<_>>>()?;
        (sizes, ty.shape()?.to_vec())
    } else {
        let (shape, claimed) = b.other_shape(tensor)?;
        (shape.into_iter().map(|size| b.index(size)).collect(), claimed)
    };
    if sizes.is_empty() {
        return None;
    }
    let list = Type::tensor(vec![sizes.len() as i64], Type::Index);
    let sizes = b.emit(Op::new("tensor.from_elements").with_operands(&sizes), list)?;
    b.emit(Op::new("tensor.reshape").with_operands(&[tensor, sizes]), Type::tensor(claimed, ty.element().clone()))
}

/// A copy of the tensor, for which a `bufferization` op asks for a buffer of its own.
fn materialize(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let ty = b.ty(tensor);
    let allocation = Op::new("bufferization.alloc_tensor");
    if b.one_in(3) {
        return b.emit(allocation.with_segments(&[&[], &[tensor], &[]]), ty);
    }
    let sizes = b.sizes(tensor)?;
    let dest = if b.one_in(2) {
        b.emit(allocation.with_segments(&[&Mixed::operands(&sizes), &[], &[]]), ty.clone())?
    } else {
        b.empty_tensor(&sizes, ty.element())?
    };
    b.emit(Op::new("bufferization.materialize_in_destination").with_operands(&[tensor, dest]), ty)
}

/// Takes one step from a tensor.
pub(super) fn step(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    b.one_of(&STEPS)(b, tensor)
}

/// Reads the tensor back from a buffer that it is stored in.
fn through_buffer(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let ty = b.ty(tensor);
    let sizes = b.sizes(tensor)?;
    let buffer = b.allocate("memref.alloc", &sizes, ty.element())?;
    let store = Op::new("bufferization.materialize_in_destination").with_operands(&[tensor, buffer]);
    b.emit_all(store.with("writable", Attr::Unit), &[])?;
    b.emit(Op::new("bufferization.to_tensor").with_operands(&[buffer]).with("restrict", Attr::Unit), ty)
}

/// Reads an element and a size through a buffer that may only be read.
fn read_as_buffer(b: &mut Builder, tensor: ValueId) -> Option<()> {
    if !b.has_elements(tensor) {
        return None;
    }
    let ty = b.ty(tensor);
    let shape = ty.shape()?.to_vec();
    let buffer = strided_type(shape.clone(), ty.element(), vec![DYNAMIC; shape.len()], DYNAMIC);
    let op = Op::new("bufferization.to_buffer").with_operands(&[tensor]).with("read_only", Attr::Unit);
    let buffer = b.emit(op, buffer)?;
    b.observe(buffer)
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    if b.lanes().len() > MAX_CHAIN_LANES {
        return None;
    }
    let mut tensor = if b.one_in(2) { b.fresh_tensor()? } else { b.tensor()? };
    let mut next = b.one_of(&STEPS);
    for _ in 0..b.between(2..=4) {
        tensor = next(b, tensor).unwrap_or(tensor);
        if !b.has_room() {
            break;
        }
        // Now and then the step is repeated, since many patterns merge two ops of a kind.
        if !b.one_in(4) {
            next = b.one_of(&STEPS);
        }
    }
    match b.below(12) {
        0 => tensor = through_buffer(b, tensor)?,
        1 => return read_as_buffer(b, tensor),
        _ => {}
    }
    b.offer(tensor);
    Some(())
}
