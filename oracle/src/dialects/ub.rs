//! The `ub` dialect.

use super::{Rule, op};
use crate::machine::Machine;
use crate::stop::{Result, undefined};
use crate::{PoisonReason, Undefined};
use plumb_ir::Op;

pub(super) const OPS: &[Rule] = &[op("ub.poison", &["value"], poison), op("ub.unreachable", &[], unreachable)];

pub(super) fn poison(m: &mut Machine, op: &Op) -> Result<()> {
    let poison = m.poison(op, PoisonReason::Constant);
    let value = m.uniform(m.result_type(op)?, &|_| poison)?;
    m.define(op, value)
}

pub(super) fn unreachable(_: &mut Machine, _: &Op) -> Result<()> {
    undefined(Undefined::Unreachable)
}
