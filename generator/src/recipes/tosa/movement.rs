//! The steps that move elements.

use super::named;
use crate::builder::Builder;
use plumb_ir::{Attr, DYNAMIC, Type, ValueId};

pub(super) fn reshape(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let mut shape = b.parts(tensor).0;
    if b.one_in(2) {
        let rank = 1 + b.below(4);
        return b.with_rank(tensor, rank);
    }
    shape.rotate_left(1);
    b.reshaped_to(tensor, shape)
}

pub(super) fn transpose(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let order = b.permutation(shape.len());
    let op = named("transpose", &[tensor]).with("perms", Attr::Ints(32, order.iter().map(|&dim| dim as i64).collect()));
    b.tosa(op, order.iter().map(|&dim| shape[dim]).collect(), &element)
}

pub(super) fn reverse(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let axis = Attr::int(b.below(shape.len()) as i128, Type::I32);
    b.tosa(named("reverse", &[tensor]).with("axis", axis), shape, &element)
}

pub(super) fn concat(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (mut shape, element) = b.parts(tensor);
    let axis = b.below(shape.len());
    let mut op = named("concat", &[tensor]).with("axis", Attr::int(axis as i128, Type::I32));
    for _ in 0..b.one_of(&[1, 1, 1, 2, 0]) {
        let mut other_shape = shape.clone();
        other_shape[axis] = b.between(1..=2);
        let other = b.tosa_operand(&other_shape, &element)?;
        op.operands.insert(b.below(2), other);
        shape[axis] += other_shape[axis];
    }
    let joined = b.tosa(op, shape, &element)?;
    if b.one_in(4) { slice(b, joined) } else { Some(joined) }
}

pub(super) fn slice(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (mut shape, element) = b.parts(tensor);
    let mut starts = Vec::new();
    for size in &mut shape {
        let start = b.one_of(&[0, 0, 1, 2]).min(*size - 1);
        *size = (*size - start - b.one_of(&[0, 0, 1, 2])).max(1);
        starts.push(start);
    }
    let op = named("slice", &[tensor, b.tosa_shape(&starts)?, b.tosa_shape(&shape)?]);
    b.tosa(op, shape, &element)
}

pub(super) fn tile(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let multiples: Vec<i64> = shape.iter().map(|_| b.between(1..=2)).collect();
    let op = named("tile", &[tensor, b.tosa_shape(&multiples)?]);
    b.tosa(op, shape.iter().zip(multiples).map(|(size, multiple)| size * multiple).collect(), &element)
}

/// `amounts` has two for each dimension, and `padding` has one element.
pub(super) fn padded(b: &mut Builder, tensor: ValueId, amounts: &[i64], padding: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let op = named("pad", &[tensor, b.tosa_shape(amounts)?, padding]);
    b.tosa(op, shape.iter().zip(amounts.chunks(2)).map(|(size, sides)| sides[0] + size + sides[1]).collect(), &element)
}

pub(super) fn pad(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let amounts: Vec<i64> = (0..2 * shape.len()).map(|_| b.one_of(&[0, 1, 0])).collect();
    let number = b.one_of(&[0, 0, 5]);
    let padding = b.filled(&[1], &element, number)?;
    let result = padded(b, tensor, &amounts, padding)?;
    if b.one_in(4) { slice(b, result) } else { Some(result) }
}

/// A `gather` or a `scatter` of some rows of each batch. No row is indexed twice.
pub(super) fn by_rows(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let values = b.with_rank(tensor, 3)?;
    let (shape, element) = b.parts(values);
    let count = b.between(1..=shape[1].min(3));
    let mut rows = Vec::new();
    for _ in 0..shape[0] {
        rows.extend(b.permutation(shape[1] as usize).into_iter().take(count as usize).map(|row| row as i64));
    }
    let indices = b.listed(&[shape[0], count], &Type::I32, &rows)?;
    let chosen = vec![shape[0], count, shape[2]];
    if b.one_in(2) {
        return b.tosa(named("gather", &[values, indices]), chosen, &element);
    }
    let op = named("scatter", &[values, indices, b.tosa_operand(&chosen, &element)?]);
    b.tosa(op, shape, &element)
}

/// The same tensor, of which some sizes are no longer static.
pub(super) fn hide_sizes(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (mut shape, element) = b.parts(tensor);
    let dim = if b.one_in(2) { 0 } else { b.below(shape.len()) };
    shape[dim] = DYNAMIC;
    b.cast(tensor, &Type::tensor(shape, element))
}
