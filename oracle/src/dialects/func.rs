//! The `func` dialect.

use super::runtime::C_INTERFACE;
use super::{Rule, exit, foreign, nothing, op};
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
    let indirect;
    let (name, arguments) = if op.attr("callee").is_some() {
        (attr(op, "callee", Attr::as_str)?, m.values(&op.operands)?)
    } else {
        let [callee] = operands(op)?;
        indirect = m.value(callee)?.clone();
        let Value::Function(name) = &indirect else { return m.indefinite(as_scalar(&indirect)?, "the callee") };
        (&**name, m.values(&op.operands[1..])?)
    };
    let results = match foreign::callee(m, op, name) {
        Some(callee) => foreign::call(m, op, callee, &arguments, name.starts_with(C_INTERFACE))?,
        None => m.call(name, arguments)?,
    };
    m.bind(&op.results, results)
}
