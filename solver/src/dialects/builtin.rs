//! `unrealized_conversion_cast`, which joins a partly lowered program.

use super::{Rule, elementwise, op};
use crate::encoder::Encoder;
use crate::why::{Result, Why};
use plumb_ir::{Op, Type};

pub(super) const OPS: &[Rule] = &[op("builtin.unrealized_conversion_cast", &[], cast)];

/// Only that between integers of one width, such as `index` and `i64`.
fn cast(e: &mut Encoder, op: &Op) -> Result<()> {
    let (from, to) = (e.operand_type(op)?, e.result_type(op)?);
    let is_integer = |ty: &Type| matches!(ty, Type::Int(..) | Type::Index);
    if op.operands.len() == 1 && is_integer(from) && is_integer(to) && from.width() == to.width() {
        elementwise::forward(e, op)
    } else {
        Err(Why::UnsupportedUse("this `unrealized_conversion_cast`"))
    }
}
