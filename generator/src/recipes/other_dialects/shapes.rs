//! Chains of `shape` ops on extent tensors, which is the form that has a lowering.

use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{Attr, Block, DYNAMIC, Dense, Op, Type, ValueId};
use plumb_oracle::{Scalar, Value};
use std::rc::Rc;

fn of_any_rank() -> Type {
    Type::tensor(vec![DYNAMIC], Type::Index)
}

fn op(name: &str, operands: &[ValueId]) -> Op {
    Op::new(name).with_operands(operands)
}

/// What a shape is on the first lane.
fn extents_of(b: &Builder, shape: ValueId) -> Vec<i64> {
    let Value::Array(tensor) = b.fact(shape, 0) else { return Vec::new() };
    let known = |extent| if let Scalar::Bits(bits) = extent { bits as i64 } else { 1 };
    tensor.elements.iter().map(known).collect()
}

/// A constant, the shape of a new tensor, or one that is put together from values.
fn with_extents(b: &mut Builder, extents: &[i64]) -> Option<ValueId> {
    let exact = Type::tensor(vec![extents.len() as i64], Type::Index);
    let ty = if b.one_in(4) { of_any_rank() } else { exact.clone() };
    match b.below(3) {
        0 => {
            let elements = extents.iter().map(|&extent| extent as u128).collect();
            let shape = Attr::Dense(Rc::new(Dense { ty: exact.clone(), elements }));
            let constant = b.emit(Op::new("shape.const_shape").with("shape", shape), exact)?;
            b.cast(constant, &ty)
        }
        1 => {
            let sizes = b.all_mixed(extents);
            let tensor = Type::tensor(Mixed::statics(&sizes), Type::I32);
            let tensor = b.emit(op("tensor.empty", &Mixed::operands(&sizes)), tensor)?;
            b.emit(op("shape.shape_of", &[tensor]), ty)
        }
        _ => {
            let values: Vec<ValueId> = extents.iter().map(|&extent| b.index(extent)).collect();
            let tensor = b.emit(op("tensor.from_elements", &values), exact)?;
            b.cast(tensor, &ty)
        }
    }
}

/// Another shape, which can mostly be broadcast with `shape`.
fn partner(b: &mut Builder, shape: ValueId) -> Option<ValueId> {
    let mut extents = extents_of(b, shape);
    if b.one_in(3) {
        return with_extents(b, &extents);
    }
    for extent in &mut extents {
        let other = if *extent == 1 || b.one_in(6) { b.between(0..=4) } else { 1 };
        *extent = b.one_of(&[*extent, other]);
    }
    match b.below(3) {
        0 => extents.insert(0, b.between(1..=3)),
        1 if !extents.is_empty() => {
            extents.remove(0);
        }
        _ => {}
    }
    with_extents(b, &extents)
}

fn with_partners(b: &mut Builder, shape: ValueId) -> Option<Vec<ValueId>> {
    let mut shapes = vec![shape, partner(b, shape)?];
    if b.one_in(3) {
        shapes.push(if b.one_in(3) { shape } else { partner(b, shape)? });
    }
    let first = b.below(shapes.len());
    shapes.rotate_left(first);
    Some(shapes)
}

/// The type of a broadcast of these shapes. Mostly it states the rank, which is the greatest of theirs.
fn broadcast_type(b: &mut Builder, shapes: &[ValueId]) -> Type {
    let rank = shapes.iter().map(|&shape| extents_of(b, shape).len()).max().unwrap_or(0);
    if b.one_in(4) { of_any_rank() } else { Type::tensor(vec![rank as i64], Type::Index) }
}

fn broadcast(b: &mut Builder, shape: ValueId) -> Option<ValueId> {
    let shapes = with_partners(b, shape)?;
    let ty = broadcast_type(b, &shapes);
    b.emit(op("shape.broadcast", &shapes), ty)
}

/// A broadcast within `shape.assuming`, under a constraint that holds.
fn guarded_broadcast(b: &mut Builder, shape: ValueId) -> Option<ValueId> {
    let witness_type = Type::Opaque("!shape.witness".into());
    let shapes = with_partners(b, shape)?;
    let mut witness = b.emit(op("shape.cstr_broadcastable", &shapes), witness_type.clone())?;
    if b.one_in(2) {
        let same = with_extents(b, &extents_of(b, shape))?;
        let equal = b.emit(op("shape.cstr_eq", &[shape, same]), witness_type.clone())?;
        witness = b.emit(op("shape.assuming_all", &[witness, equal]), witness_type)?;
    }
    let ty = broadcast_type(b, &shapes);
    let inner = b.detached(op("shape.broadcast", &shapes), std::slice::from_ref(&ty));
    let exit = b.detached(op("shape.assuming_yield", &inner.results), &[]);
    let body = Block { arguments: Vec::new(), ops: vec![inner, exit] };
    b.emit(op("shape.assuming", &[witness]).with_regions(vec![body.into()]), ty)
}

fn split(b: &mut Builder, shape: ValueId) -> Option<ValueId> {
    let rank = extents_of(b, shape).len() as i64;
    let position = b.between(-rank..=rank);
    let operands = [shape, b.index(position)];
    let parts = b.emit_all(op("shape.split_at", &operands), &[of_any_rank(), of_any_rank()])?;
    Some(b.one_of(&parts))
}

/// The sum of each extent times its position.
fn weighted_sum(b: &mut Builder, shape: ValueId) -> Option<ValueId> {
    let arguments = [(); 3].map(|()| b.module.new_value(Type::Index));
    let product = b.detached(op("shape.mul", &arguments[..2]), &[Type::Index]);
    let sum = b.detached(op("shape.add", &[product.results[0], arguments[2]]), &[Type::Index]);
    let exit = b.detached(op("shape.yield", &sum.results), &[]);
    let body = Block { arguments: arguments.into(), ops: vec![product, sum, exit] };
    let operands = [shape, b.index_in(0..=3)];
    b.emit(op("shape.reduce", &operands).with_regions(vec![body.into()]), Type::Index)
}

fn query(b: &mut Builder, shape: ValueId) -> Option<ValueId> {
    match b.below(7) {
        0 => b.emit(op("shape.rank", &[shape]), Type::Index),
        1 => b.emit(op("shape.num_elements", &[shape]), Type::Index),
        2 => weighted_sum(b, shape),
        3 | 4 => {
            let last = extents_of(b, shape).len().checked_sub(1)?;
            let dim = b.index_in(0..=last as i64);
            b.emit(op("shape.get_extent", &[shape, dim]), Type::Index)
        }
        other => {
            let shapes = with_partners(b, shape)?;
            b.emit(op(if other == 5 { "shape.shape_eq" } else { "shape.is_broadcastable" }, &shapes), Type::I1)
        }
    }
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    let extents: Vec<i64> = (0..b.below(4)).map(|_| b.one_of(&[2, 1, 3, 1, 4, 0])).collect();
    let mut shape = with_extents(b, &extents)?;
    for _ in 0..b.below(3) {
        let step = b.one_of(&[broadcast, broadcast, broadcast, guarded_broadcast, guarded_broadcast, split]);
        shape = step(b, shape).unwrap_or(shape);
    }
    for _ in 0..=b.below(2) {
        let answer = query(b, shape)?;
        b.offer(answer);
    }
    Some(())
}
