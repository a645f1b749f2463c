//! Integers and booleans.

use crate::dialects::elementwise::{self as lanes, int_compare_by, int_resize, operand_type};
use crate::dialects::{Rule, int, op};
use crate::int::IntOp;
use crate::machine::Machine;
use crate::operands::int_width;
use crate::stop::{Result, undefined};
use crate::{Flag, Int, PoisonReason, Scalar, Undefined, Value};
use plumb_ir::Op;

pub(in crate::dialects) const OPS: &[Rule] = &[
    int("spirv.IAdd", &[], IntOp::Add),
    int("spirv.ISub", &[], IntOp::Sub),
    int("spirv.IMul", &[], IntOp::Mul),
    int("spirv.SDiv", &[], IntOp::DivS),
    int("spirv.UDiv", &[], IntOp::DivU),
    int("spirv.UMod", &[], IntOp::RemU),
    op("spirv.SRem", &[], signed_remainder),
    op("spirv.SMod", &[], signed_remainder),
    op("spirv.SNegate", &[], negate),
    op("spirv.GL.SAbs", &[], |m, op| unary(m, op, i128::wrapping_abs)),
    int("spirv.GL.SMin", &[], IntOp::MinS),
    int("spirv.GL.UMin", &[], IntOp::MinU),
    int("spirv.GL.SMax", &[], IntOp::MaxS),
    int("spirv.GL.UMax", &[], IntOp::MaxU),
    op("spirv.IAddCarry", &[], |m, op| {
        pair(m, op, |lhs, rhs| [IntOp::Add.wrapping(lhs, rhs).into(), (!IntOp::Add.keeps(Flag::Nuw, lhs, rhs)).into()])
    }),
    op("spirv.SMulExtended", &[], |m, op| {
        pair(m, op, |lhs, rhs| [IntOp::Mul.wrapping(lhs, rhs), lhs.mul_high(rhs, true)].map(Scalar::from))
    }),
    op("spirv.UMulExtended", &[], |m, op| {
        pair(m, op, |lhs, rhs| [IntOp::Mul.wrapping(lhs, rhs), lhs.mul_high(rhs, false)].map(Scalar::from))
    }),
    op("spirv.Not", &[], |m, op| unary(m, op, |number| !number)),
    int("spirv.BitwiseAnd", &[], IntOp::And),
    int("spirv.BitwiseOr", &[], IntOp::Or),
    int("spirv.BitwiseXor", &[], IntOp::Xor),
    int("spirv.ShiftLeftLogical", &[], IntOp::Shl),
    int("spirv.ShiftRightArithmetic", &[], IntOp::ShrS),
    int("spirv.ShiftRightLogical", &[], IntOp::ShrU),
    op("spirv.LogicalNot", &[], |m, op| unary(m, op, |number| !number)),
    op("spirv.LogicalAnd", &[], |m, op| logical(m, op, false)),
    op("spirv.LogicalOr", &[], |m, op| logical(m, op, true)),
    op("spirv.LogicalEqual", &[], |m, op| int_compare_by(m, op, "eq")),
    op("spirv.LogicalNotEqual", &[], |m, op| int_compare_by(m, op, "ne")),
    op("spirv.IEqual", &[], |m, op| int_compare_by(m, op, "eq")),
    op("spirv.INotEqual", &[], |m, op| int_compare_by(m, op, "ne")),
    op("spirv.SLessThan", &[], |m, op| int_compare_by(m, op, "slt")),
    op("spirv.SLessThanEqual", &[], |m, op| int_compare_by(m, op, "sle")),
    op("spirv.SGreaterThan", &[], |m, op| int_compare_by(m, op, "sgt")),
    op("spirv.SGreaterThanEqual", &[], |m, op| int_compare_by(m, op, "sge")),
    op("spirv.ULessThan", &[], |m, op| int_compare_by(m, op, "ult")),
    op("spirv.ULessThanEqual", &[], |m, op| int_compare_by(m, op, "ule")),
    op("spirv.UGreaterThan", &[], |m, op| int_compare_by(m, op, "ugt")),
    op("spirv.UGreaterThanEqual", &[], |m, op| int_compare_by(m, op, "uge")),
    op("spirv.Select", &[], lanes::select),
    op("spirv.SConvert", &[], |m, op| int_resize(m, op, true)),
    op("spirv.UConvert", &[], |m, op| int_resize(m, op, false)),
    op("spirv.Bitcast", &[], lanes::bitcast),
];

fn unary(m: &mut Machine, op: &Op, compute: fn(i128) -> i128) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    lanes::define(m, op, |_, [bits]| Ok(Int::from_signed(compute(Int::new(bits, width).signed()), width).into()))
}

/// With `no_signed_wrap`, the minimum gives poison.
fn negate(m: &mut Machine, op: &Op) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    let zero = Int::new(0, width);
    lanes::define(m, op, |m, [bits]| {
        let int = Int::new(bits, width);
        let is_broken = op.attr("no_signed_wrap").is_some() && !IntOp::Sub.keeps(Flag::Nsw, zero, int);
        let poison = if is_broken { m.broken(op, Flag::Nsw, IntOp::Sub.breach(Flag::Nsw, zero, int)) } else { None };
        Ok(poison.unwrap_or_else(|| IntOp::Sub.wrapping(zero, int).into()))
    })
}

/// An undefined value is still some boolean, so an operand that is `decisive` gives the result whatever the other is.
fn logical(m: &mut Machine, op: &Op, decisive: bool) -> Result<()> {
    let value = lanes::map(m, op, |_, scalars: [Scalar; 2]| match scalars.contains(&decisive.into()) {
        true => Ok(decisive.into()),
        false => lanes::definite(scalars, |_| Ok((!decisive).into())),
    })?;
    m.define(op, value)
}

/// Vulkan leaves the result undefined if either operand is negative.
fn signed_remainder(m: &mut Machine, op: &Op) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    lanes::define(m, op, |m, bits| match bits.map(|bits| Int::new(bits, width).signed()) {
        [_, 0] => undefined(Undefined::DivisionByZero),
        [lhs, rhs] if lhs >= 0 && rhs > 0 => Ok(Int::from_signed(lhs % rhs, width).into()),
        [lhs, rhs] => Ok(m.poison(op, PoisonReason::NegativeRemainderOperand { lhs, rhs })),
    })
}

fn pair(m: &mut Machine, op: &Op, compute: fn(Int, Int) -> [Scalar; 2]) -> Result<()> {
    let results = crate::dialects::arith::two_results(m, op, compute)?;
    m.define(op, Value::Aggregate(results.into()))
}
