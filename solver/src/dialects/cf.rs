//! The `cf` dialect. `llvm` has the same branches.

use super::{Rule, Ways, branch, op};
use crate::encoder::{Encoder, attr, operands, segment};
use crate::term::Term;
use crate::why::{Result, Why};
use plumb_ir::{Attr, Op};

pub(super) const SWITCH: &[&str] = &["case_values", "case_operand_segments", "branch_weights"];

pub(super) const OPS: &[Rule] = &[
    branch("cf.br", &[], jump),
    branch("cf.cond_br", &["branch_weights"], conditional),
    branch("cf.switch", SWITCH, switch),
    op("cf.assert", &["msg"], assert),
];

pub(super) fn jump<'o>(_: &mut Encoder, op: &'o Op) -> Result<Ways<'o>> {
    Ok(vec![(Term::truth(true), &op.operands)])
}

pub(super) fn conditional<'o>(e: &mut Encoder, op: &'o Op) -> Result<Ways<'o>> {
    let [condition] = operands(op)?;
    let holds = e.definite(condition)?;
    Ok(vec![(holds, segment(op, 1)?), (!holds, segment(op, 2)?)])
}

/// The first successor is the default.
pub(super) fn switch<'o>(e: &mut Encoder, op: &'o Op) -> Result<Ways<'o>> {
    let [key] = operands(op)?;
    let cases = match op.attr("case_values") {
        Some(Attr::Dense(values)) => &values.elements[..],
        Some(_) => return Err(Why::attribute(op, "case_values")),
        None => &[],
    };
    let conditions = case_conditions(e.definite(key)?, cases);
    let mut arguments = vec![segment(op, 1)?];
    let mut rest = segment(op, 2)?;
    for &size in attr(op, "case_operand_segments", Attr::as_ints)? {
        arguments.push(rest.split_off(..size as usize).ok_or_else(|| Why::attribute(op, "case_operand_segments"))?);
    }
    Ok(conditions.into_iter().zip(arguments).collect())
}

/// The condition of the default, and then that of each case. The first case that matches is taken.
pub(super) fn case_conditions(key: Term, cases: &[u128]) -> Vec<Term> {
    let mut is_unmatched = Term::truth(true);
    let mut conditions = Vec::new();
    for &case in cases {
        conditions.push(is_unmatched & key.is(case));
        is_unmatched = is_unmatched & !key.is(case);
    }
    conditions.insert(0, is_unmatched);
    conditions
}

/// A program that aborts has no result to compare, so it counts as undefined.
pub(super) fn assert(e: &mut Encoder, op: &Op) -> Result<()> {
    let [condition] = operands(op)?;
    let holds = e.definite(condition)?;
    e.undefined_if(!holds);
    Ok(())
}
