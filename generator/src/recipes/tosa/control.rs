//! The steps with regions. Each region takes the tensor, and yields another of its type.

use super::{named, pointwise};
use crate::builder::Builder;
use crate::builder::Domain::Partial;
use plumb_ir::{Block, Region, Type, ValueId};

/// A region whose arguments stand for these values. It is written as if it ran once, on them.
fn region(
    b: &mut Builder,
    values: &[ValueId],
    write: impl FnOnce(&mut Builder, &[ValueId]) -> Option<Vec<ValueId>>,
) -> Option<Region> {
    b.open(b.lanes().collect(), false);
    let arguments: Vec<ValueId> =
        values.iter().map(|&value| b.new_value(b.ty(value), b.facts(value).cloned().collect())).collect();
    let results = write(b, &arguments);
    let ops = b.close();
    Some(Block { arguments, ..b.terminated(ops, named("yield", &[]), &results?) }.into())
}

fn changed(b: &mut Builder, tensor: ValueId) -> ValueId {
    let result = b.one_of(&[pointwise::binary, pointwise::unary])(b, tensor);
    result.filter(|&result| b.ty(result) == b.ty(tensor)).unwrap_or(tensor)
}

pub(super) fn conditional(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let condition = b.tosa_operand(&[], &Type::I1)?;
    let mut arm = || region(b, &[tensor], |b, arguments| Some(vec![changed(b, arguments[0])]));
    let op = named("cond_if", &[condition, tensor]).with_regions(vec![arm()?, arm()?]);
    b.pure(op, b.ty(tensor), Partial, None)
}

pub(super) fn while_loop(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let trips = b.between(0..=3);
    let carried = [b.filled(&[], &Type::I32, 0)?, tensor];
    let test = region(b, &carried, |b, arguments| {
        let op = named("greater", &[b.filled(&[], &Type::I32, trips)?, arguments[0]]);
        Some(vec![b.tosa(op, Vec::new(), &Type::I1)?])
    })?;
    let body = region(b, &carried, |b, arguments| {
        let op = named("add", &[arguments[0], b.filled(&[], &Type::I32, 1)?]);
        Some(vec![b.tosa(op, Vec::new(), &Type::I32)?, changed(b, arguments[1])])
    })?;
    let mut op = named("while_loop", &carried).with_regions(vec![test, body]);
    let types = carried.map(|value| b.ty(value));
    if !b.is_safe(&mut op, &types, Partial) {
        return None;
    }
    b.emit_all(op, &types)?.pop()
}
