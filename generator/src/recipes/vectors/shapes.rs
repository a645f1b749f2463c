//! The steps that move lanes. Each gives `None` if the vector does not suit it.

use super::MAX_LANES;
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{Attr, Op, Type, ValueId};

fn list(numbers: &[i64]) -> Attr {
    Attr::Array(numbers.iter().map(|&number| Attr::i64(number)).collect())
}

impl Builder<'_> {
    /// Writes an op whose result has this shape and the element type of `like`, unless that is too large.
    fn step(&mut self, op: Op, like: ValueId, shape: Vec<i64>) -> Option<ValueId> {
        if shape.iter().product::<i64>() > 2 * MAX_LANES || shape.len() > 4 {
            return None;
        }
        self.emit(op, self.reshaped(like, shape))
    }

    /// A position along the first dimensions, and the shape of what lies there. Only the last index can be dynamic.
    fn lane_position(&mut self, op: Op, vector: ValueId) -> (Op, Vec<i64>) {
        let mut outer = self.shape_of(vector);
        let inner = outer.split_off(self.between(1..=outer.len() as i64) as usize);
        let mut position: Vec<Mixed> = outer.iter().map(|&size| Mixed::Static(self.between(0..=size - 1))).collect();
        if inner.is_empty() && self.one_in(3) {
            position[outer.len() - 1] = Mixed::Dynamic(self.index_in(0..=outer[outer.len() - 1] - 1));
        }
        let op = op.with_operands(&Mixed::operands(&position));
        (op.with("static_position", Attr::i64s(&Mixed::statics(&position))), inner)
    }
}

pub(super) fn transpose(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let shape = b.shape_of(vector);
    let order: Vec<i64> = b.permutation(shape.len()).into_iter().map(|dim| dim as i64).collect();
    let op = Op::new("vector.transpose").with_operands(&[vector]).with("permutation", Attr::i64s(&order));
    b.step(op, vector, order.iter().map(|&dim| shape[dim as usize]).collect())
}

/// Joins or splits dimensions, or adds one of size 1.
pub(super) fn shape_cast(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let mut shape = b.shape_of(vector);
    let dim = b.below(shape.len());
    let factor = b.one_of(&[2, 3, 1]);
    if dim + 1 < shape.len() && b.one_in(2) {
        shape[dim] *= shape.remove(dim + 1);
    } else {
        let factor = if shape[dim] % factor == 0 { factor } else { 1 };
        shape[dim] /= factor;
        shape.insert(dim + b.below(2), factor);
    }
    b.step(Op::new("vector.shape_cast").with_operands(&[vector]), vector, shape)
}

pub(super) fn broadcast(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let mut shape: Vec<i64> =
        b.shape_of(vector).into_iter().map(|size| if size == 1 { b.between(1..=3) } else { size }).collect();
    if shape == b.shape_of(vector) || b.one_in(2) {
        shape.insert(0, b.between(1..=3));
    }
    b.step(Op::new("vector.broadcast").with_operands(&[vector]), vector, shape)
}

pub(super) fn extract(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let (op, shape) = b.lane_position(Op::new("vector.extract").with_operands(&[vector]), vector);
    b.step(op, vector, shape)
}

/// Puts something into the vector, or the vector into a larger one.
pub(super) fn insert(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let shape = b.shape_of(vector);
    if b.one_in(3) {
        let rows = b.between(2..=3);
        let row = b.between(0..=1);
        let larger = [&[rows], &shape[..]].concat();
        let dest = b.vector_of(&b.reshaped(vector, larger.clone()))?;
        let op = Op::new("vector.insert").with_operands(&[vector, dest]).with("static_position", Attr::i64s(&[row]));
        return b.step(op, vector, larger);
    }
    let (mut op, inner) = b.lane_position(Op::new("vector.insert").with_operands(&[vector]), vector);
    op.operands.insert(0, b.vector_of(&b.reshaped(vector, inner))?);
    b.step(op, vector, shape)
}

pub(super) fn extract_slice(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let mut shape = b.shape_of(vector);
    let mut offsets = Vec::new();
    let count = b.between(1..=shape.len() as i64) as usize;
    for size in &mut shape[..count] {
        let offset = b.between(0..=*size - 1);
        *size = b.between(1..=*size - offset);
        offsets.push(offset);
    }
    let op = Op::new("vector.extract_strided_slice").with_operands(&[vector]).with("offsets", list(&offsets));
    b.step(op.with("sizes", list(&shape[..count])).with("strides", list(&vec![1; count])), vector, shape)
}

pub(super) fn insert_slice(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let mut shape = b.shape_of(vector);
    let rank = shape.len();
    if b.one_in(3) {
        shape.insert(0, 1);
    }
    let mut offsets = Vec::new();
    for size in &mut shape {
        let room = b.between(0..=2);
        *size += room;
        offsets.push(b.between(0..=room));
    }
    if shape.iter().product::<i64>() > MAX_LANES {
        return None;
    }
    let dest = b.vector_of(&b.reshaped(vector, shape.clone()))?;
    let op = Op::new("vector.insert_strided_slice").with_operands(&[vector, dest]).with("offsets", list(&offsets));
    b.step(op.with("strides", list(&vec![1; rank])), vector, shape)
}

pub(super) fn shuffle(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let mut shape = b.shape_of(vector);
    let rows = shape[0];
    shape[0] = if b.one_in(3) { b.between(1..=3) } else { rows };
    let other = if shape[0] == rows && b.one_in(3) { vector } else { b.vector_of(&b.reshaped(vector, shape.clone()))? };
    let mask: Vec<i64> = match b.below(4) {
        // This mask interleaves the two vectors.
        0 => (0..rows + shape[0]).map(|row| (row / 2 + row % 2 * rows).min(rows + shape[0] - 1)).collect(),
        _ => (0..b.between(1..=rows + 2)).map(|_| b.between(0..=rows + shape[0] - 1)).collect(),
    };
    shape[0] = mask.len() as i64;
    b.step(Op::new("vector.shuffle").with_operands(&[vector, other]).with("mask", Attr::i64s(&mask)), vector, shape)
}

pub(super) fn interleave(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let mut shape = b.shape_of(vector);
    let length = shape.last_mut()?;
    if *length % 2 == 0 && b.one_in(2) {
        *length /= 2;
        let halves =
            b.emit_all(Op::new("vector.deinterleave").with_operands(&[vector]), &vec![b.reshaped(vector, shape); 2])?;
        return Some(b.one_of(&halves));
    }
    *length *= 2;
    let other = b.vector_of(&b.ty(vector))?;
    b.step(Op::new("vector.interleave").with_operands(&[vector, other]), vector, shape)
}

/// Changes the width of integers, by their bits or by their values.
pub(super) fn bitcast(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let Type::Int(from, _) = *b.ty(vector).element() else { return None };
    let to = b.one_of(&[8, 16, 32, 64]);
    if from == to {
        return None;
    }
    let mut shape = b.shape_of(vector);
    let length = shape.last_mut()?;
    let bits = *length * i64::from(from);
    let name = if bits % i64::from(to) == 0 && bits / i64::from(to) <= 8 {
        *length = bits / i64::from(to);
        "vector.bitcast"
    } else if from < to {
        "arith.extsi"
    } else {
        "arith.trunci"
    };
    b.emit(Op::new(name).with_operands(&[vector]), Type::vector(shape, Type::int(to)))
}

/// Takes a short vector apart, and puts its lanes together in much the same order.
pub(super) fn rebuild(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let count = b.shape_of(vector).iter().product::<i64>() as usize;
    if count > 6 {
        return None;
    }
    let mut lanes =
        b.emit_all(Op::new("vector.to_elements").with_operands(&[vector]), &vec![ty.element().clone(); count])?;
    let (first, second) = (b.below(count), b.below(count));
    match b.below(3) {
        0 => lanes[first] = b.scalar(ty.element()),
        1 => lanes.swap(first, second),
        _ => lanes.rotate_left(first),
    }
    b.emit(Op::new("vector.from_elements").with_operands(&lanes), ty)
}
