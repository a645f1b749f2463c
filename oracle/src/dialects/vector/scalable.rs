//! The ops that only scalable vectors need. `Module::at_vscale` has given every vector its length by now.

use crate::dialects::tensor::{self, tabulate};
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, int_width, operands, ranked};
use crate::stop::{Result, unsupported};
use crate::{Array, Int, Value};
use plumb_ir::{Attr, Op, ValueId};
use std::ops::Range;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("vector.vscale", &[], vscale),
    op("vector.scalable.extract", &["pos"], extract),
    op("vector.scalable.insert", &["pos"], |m, op| operands(op).and_then(|[part, whole]| insert(m, op, part, whole))),
    op("llvm.intr.vscale", &[], vscale),
    op("llvm.intr.vector.extract", &["pos"], extract),
    op("llvm.intr.vector.insert", &["pos"], |m, op| operands(op).and_then(|[whole, part]| insert(m, op, part, whole))),
    op("llvm.intr.vector.interleave2", &[], super::shapes::interleave),
    op("llvm.intr.vector.deinterleave2", &[], deinterleave),
    op("llvm.intr.get.active.lane.mask", &[], active_lanes),
];

fn vscale(m: &mut Machine, op: &Op) -> Result<()> {
    m.state.depends_on_vscale = true;
    let vscale = Int::new(m.state.vscale.max(1).into(), int_width(m.result_type(op)?)?);
    m.define(op, Value::Scalar(vscale.into()))
}

/// The lanes of the whole that a part of this length has.
fn lanes(op: &Op, whole: &Array, length: usize) -> Result<Range<usize>> {
    let start = usize::try_from(attr(op, "pos", Attr::as_i64)?).unwrap_or(usize::MAX);
    match start.checked_add(length).filter(|&end| end <= whole.elements.len()) {
        Some(end) => Ok(start..end),
        None => unsupported("a part that does not lie within its vector"),
    }
}

fn extract(m: &mut Machine, op: &Op) -> Result<()> {
    let whole = tensor::source(m, op)?;
    let shape = ranked(m.result_type(op)?)?.to_vec();
    let lanes = lanes(op, &whole, shape.iter().product::<i64>() as usize)?;
    tensor::define(m, op, shape, lanes.map(|lane| whole.elements.at(lane)).collect())
}

fn insert(m: &mut Machine, op: &Op, part: ValueId, whole: ValueId) -> Result<()> {
    let part = m.array(part)?;
    let mut whole = (*m.array(whole)?).clone();
    for (lane, element) in lanes(op, &whole, part.elements.len())?.zip(part.elements.iter()) {
        whole.elements.set(lane, element);
    }
    tensor::define(m, op, whole.shape, whole.elements)
}

fn deinterleave(m: &mut Machine, op: &Op) -> Result<()> {
    let source = tensor::source(m, op)?;
    let half = |first| {
        let elements = source.elements.iter().skip(first).step_by(2).collect();
        Value::from(Array { shape: vec![source.elements.len() as i64 / 2], elements })
    };
    m.define(op, Value::Aggregate([half(0), half(1)].into()))
}

/// Lane `i` is on if `base + i < end`, as unsigned numbers that do not wrap.
fn active_lanes(m: &mut Machine, op: &Op) -> Result<()> {
    let [base, end] = operands(op)?;
    if m.passes_on_poison(op, &[base, end])? {
        return Ok(());
    }
    let count = m.int(end, "a bound")?.unsigned().saturating_sub(m.int(base, "a bound")?.unsigned());
    tabulate(m, op, ranked(m.result_type(op)?)?.to_vec(), |_, lane| Ok(((lane[0] as u128) < count).into()))
}
