//! The `func` dialect. A call is inlined.

use super::{Rule, exit, nothing, op};
use crate::encoder::{Encoder, attr};
use crate::why::Result;
use plumb_ir::Op;

pub(super) const OPS: &[Rule] = &[
    op("func.func", &["sym_name", "sym_visibility", "function_type", "no_inline"], nothing),
    op("func.call", &["callee", "no_inline"], call),
    exit("func.return"),
];

pub(super) fn call(e: &mut Encoder, op: &Op) -> Result<()> {
    let callee = attr(op, "callee", |name| e.module.symbol(name.as_str()?))?;
    let results = e.call(callee, e.values(&op.operands)?)?;
    e.bind(&op.results, results)
}
