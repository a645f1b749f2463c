//! The `cf` dialect. `llvm` has the same branches.

use super::{Rule, branch, op};
use crate::Undefined;
use crate::machine::Machine;
use crate::operands::{attr, operands, segment};
use crate::stop::{Result, undefined, unsupported};
use plumb_ir::{Attr, Op, ValueId};

pub(super) const SWITCH: &[&str] = &["case_values", "case_operand_segments", "branch_weights"];

pub(super) const OPS: &[Rule] = &[
    branch("cf.br", &[], jump),
    branch("cf.cond_br", &["branch_weights"], conditional),
    branch("cf.switch", SWITCH, switch),
    op("cf.assert", &["msg"], assert),
];

pub(super) fn jump<'o>(_: &mut Machine, op: &'o Op) -> Result<(usize, &'o [ValueId])> {
    Ok((0, &op.operands))
}

pub(super) fn conditional<'o>(m: &mut Machine, op: &'o Op) -> Result<(usize, &'o [ValueId])> {
    let [condition] = operands(op)?;
    let successor = usize::from(!m.condition(condition)?);
    Ok((successor, segment(op, 1 + successor)?))
}

pub(super) fn switch<'o>(m: &mut Machine, op: &'o Op) -> Result<(usize, &'o [ValueId])> {
    switch_by(m, op, "case_values")
}

/// The first successor is the default. `cases` names the attribute with the values of the others.
pub(super) fn switch_by<'o>(m: &mut Machine, op: &'o Op, cases: &str) -> Result<(usize, &'o [ValueId])> {
    let [flag] = operands(op)?;
    let flag = m.int(flag, "the condition")?.unsigned();
    let case = match op.attr(cases) {
        Some(Attr::Dense(values)) => values.elements.iter().position(|&value| value == flag),
        Some(_) => return unsupported("these case values"),
        None => None,
    };
    let Some(case) = case else { return Ok((0, segment(op, 1)?)) };
    let sizes = attr(op, "case_operand_segments", Attr::as_ints)?;
    let start = sizes.iter().take(case).sum::<i64>() as usize;
    let arguments = sizes.get(case).and_then(|&size| op.segment(2)?.get(start..start + size as usize));
    arguments.map_or_else(|| unsupported("these case operands"), |arguments| Ok((1 + case, arguments)))
}

/// A program that aborts has no result to compare, so it counts as undefined.
fn assert(m: &mut Machine, op: &Op) -> Result<()> {
    let [condition] = operands(op)?;
    let message = op.attr("msg").and_then(Attr::as_str).unwrap_or_default();
    if m.condition(condition)? {
        Ok(())
    } else {
        undefined(Undefined::FailedAssertion { text: message.lines().last().unwrap_or_default().into() })
    }
}
