//! The steps that write two or three ops which some pattern rewrites as a whole.

use super::shapes::{broadcast, extract, extract_slice, shape_cast, transpose};
use super::{Step, sums};
use crate::builder::Builder;
use crate::recipes::expressions::element_count;
use crate::recipes::scalars::is_float;
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

/// The steps whose one op has the vector for its only vector operand.
const MOVES: [Step; 7] = [transpose, transpose, broadcast, shape_cast, shape_cast, extract, extract_slice];

/// A mask that is moved about before it selects between two vectors.
pub(super) fn from_mask(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    let mut mask = b.mask(ty.shape()?)?;
    for _ in 0..b.between(1..=2) {
        mask = b.one_of(&MOVES)(b, mask).unwrap_or(mask);
        if b.ty(mask).shape().is_none() {
            return Some(mask);
        }
    }
    let ty = b.ty(mask).with_element(ty.element().clone());
    let operands = [mask, b.vector_of(&ty)?, b.vector_of(&ty)?];
    b.emit(Op::new("arith.select").with_operands(&operands), ty)
}

/// Moves the vector and another in the same way, and then combines them. A pattern may combine them first.
pub(super) fn moved_alike(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let other = b.vector_of(&b.ty(vector))?;
    let moved = b.one_of(&MOVES)(b, vector)?;
    let mut twin = b.scope().ops.last()?.clone();
    twin.operands[0] = other;
    let ty = b.ty(moved);
    let operands = [moved, b.emit(twin, ty.clone())?];
    let name = b.binary_op(&ty);
    b.emit(Op::new(name).with_operands(&operands), ty)
}

/// Goes through integers of less than a byte, by their values or by their bits.
pub(super) fn through_narrow_lanes(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let Type::Int(width @ 8.., _) = *ty.element() else { return None };
    let narrow = b.one_of(&[4, 4, 2, 3, 4, 6]);
    let resized = |b: &Builder, vector: ValueId, from: u32, to: u32| {
        let mut shape = b.shape_of(vector);
        let bits = shape.pop()? * i64::from(from);
        shape.push(bits / i64::from(to));
        (bits % i64::from(to) == 0 && shape.iter().product::<i64>() <= 32).then(|| Type::vector(shape, Type::int(to)))
    };
    let mut lanes = match resized(b, vector, width, narrow).filter(|_| b.one_in(2)) {
        Some(ty) => b.convert("vector.bitcast", vector, ty)?,
        None => b.convert("arith.trunci", vector, ty.with_element(Type::int(narrow)))?,
    };
    if b.one_in(4) {
        lanes = transpose(b, lanes)?;
    }
    if let Some(bytes) = resized(b, lanes, narrow, 8).filter(|_| b.one_in(3)) {
        return b.convert("vector.bitcast", lanes, bytes);
    }
    let (name, to) = match b.below(6) {
        0 => (b.one_of(&["arith.sitofp", "arith.uitofp"]), Type::Float(FloatKind::F32)),
        _ => (b.one_of(&["arith.extsi", "arith.extui"]), Type::int(b.one_of(&[8, 32]))),
    };
    b.convert(name, lanes, b.ty(lanes).with_element(to))
}

/// One lane as a vector of rank 0, which is changed or stored, and broadcast again.
pub(super) fn through_rank_zero(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let position: Vec<i64> = ty.shape()?.iter().map(|&size| b.between(0..=size - 1)).collect();
    let lane = Op::new("vector.extract").with_operands(&[vector]).with("static_position", Attr::i64s(&position));
    let lane = b.emit(lane, ty.element().clone())?;
    let point = Type::vector(Vec::new(), ty.element().clone());
    let mut single = b.convert("vector.broadcast", lane, point.clone())?;
    single = match b.below(4) {
        0 => {
            let name = b.binary_op(&point);
            b.emit(Op::new(name).with_operands(&[single, single]), point)?
        }
        1 => b.convert("vector.shape_cast", single, Type::vector(vec![1], ty.element().clone()))?,
        _ => super::memory::round_trip(b, single)?,
    };
    if element_count(&b.ty(single)) > 1 {
        return Some(single);
    }
    let spread = b.convert("vector.broadcast", single, ty)?;
    b.combine(vector, spread)
}

/// Builds the vector again, row by row or lane by lane, in one that starts as poison.
pub(super) fn reinsert(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let shape = b.shape_of(vector);
    if shape[0] > 4 {
        return None;
    }
    let part = b.reshaped(vector, shape[1..].to_vec());
    let mut rebuilt = b.emit(Op::new("ub.poison").with("value", Attr::opaque("#ub.poison")), ty.clone())?;
    let order = if b.one_in(2) { b.permutation(shape[0] as usize) } else { (0..shape[0] as usize).collect() };
    for (to, from) in order.into_iter().enumerate() {
        let at = |op: Op, position: usize| op.with("static_position", Attr::i64s(&[position as i64]));
        let moved = b.emit(at(Op::new("vector.extract").with_operands(&[vector]), from), part.clone())?;
        rebuilt = b.emit(at(Op::new("vector.insert").with_operands(&[moved, rebuilt]), to), ty.clone())?;
    }
    Some(rebuilt)
}

/// A product that is then reduced, which is a contraction.
pub(super) fn reduced_product(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    if is_float(ty.element()) {
        return None;
    }
    let other = b.vector_of(&ty)?;
    let product = b.emit(Op::new("arith.muli").with_operands(&[vector, other]), ty)?;
    sums::reduce(b, product)
}

/// A loop that carries the vector, and changes a part of it or all.
pub(super) fn carried(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let results = b.repeat(&[vector], |b, induction, carried| {
        let part = if b.one_in(2) { extract(b, carried[0])? } else { carried[0] };
        let count = b.coerce(induction, ty.element())?;
        let count =
            if b.ty(part).shape().is_some() { b.convert("vector.broadcast", count, b.ty(part))? } else { count };
        let changed = b.combine(part, count)?;
        Some(vec![if part == carried[0] { changed } else { b.convert("vector.broadcast", changed, ty.clone())? }])
    });
    results?.pop()
}
