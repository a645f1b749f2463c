//! The `func` dialect.

use super::{Rule, exit, nothing, op};
use crate::Value;
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, operands};
use crate::stop::Result;
use plumb_ir::{Attr, Op};

pub(super) const OPS: &[Rule] = &[
    op("func.func", &["sym_name", "sym_visibility", "function_type", "no_inline"], nothing),
    op("func.call", &["callee", "no_inline"], call),
    op("func.call_indirect", &[], call),
    op("func.constant", &["value"], |m, op| m.define(op, Value::Function(attr(op, "value", Attr::as_str)?.into()))),
    exit("func.return"),
];

/// Calls the `callee`, or else the first operand.
pub(super) fn call(m: &mut Machine, op: &Op) -> Result<()> {
    let results = if op.attr("callee").is_some() {
        m.call(attr(op, "callee", Attr::as_str)?, m.values(&op.operands)?)?
    } else {
        let [callee] = operands(op)?;
        match m.value(callee)?.clone() {
            Value::Function(name) => m.call(&name, m.values(&op.operands[1..])?)?,
            other => return m.indefinite(as_scalar(&other)?, "the callee"),
        }
    };
    m.bind(&op.results, results)
}
