//! Floats. Vulkan may flush denormals, lose NaNs, infinities and the sign of zero, round either way, and fuse ops.
//!
//! So a result is specified only if it is exact, and it and the operands are ordinary numbers or zeros. A zero that an
//! op gives has either sign.
//!
//! A device may also regroup an expression, and no division of its is exact. What it is expected to leave in memory is
//! therefore bounded as fast-math is. A conversion to SPIR-V is not blamed for that.

use crate::bounds::{Ball, Format, Formula};
use crate::dialects::elementwise::{self as lanes, operand_type};
use crate::dialects::{Rule, op};
use crate::float::{Float, FloatOp};
use crate::machine::Machine;
use crate::operands::{float_kind, int_width};
use crate::stop::Result;
use crate::{Int, Scalar};
use plumb_ir::{FloatKind, Op};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("spirv.FAdd", &[], |m, op| arithmetic(m, op, FloatOp::Add, |[lhs, rhs]| sum(lhs, rhs))),
    op("spirv.FSub", &[], |m, op| arithmetic(m, op, FloatOp::Sub, |[lhs, rhs]| sum(lhs, -rhs))),
    op("spirv.FMul", &[], |m, op| arithmetic(m, op, FloatOp::Mul, |[lhs, rhs]| product(lhs, rhs))),
    // A division may be a product with the reciprocal. That is exact for a power of two, which has no fraction bits.
    op("spirv.FDiv", &[], |m, op| {
        arithmetic(m, op, FloatOp::Div, |[lhs, rhs]| product(lhs, 1.0 / rhs).filter(|_| rhs.to_bits() << 12 == 0))
    }),
    op("spirv.FRem", &[], |m, op| exactly(m, op, |[_, _]| None)),
    op("spirv.FNegate", &[], |m, op| exactly(m, op, |[value]| Some(-value))),
    op("spirv.FConvert", &[], |m, op| exactly(m, op, |[value]| Some(value))),
    op("spirv.GL.FMin", &[], |m, op| exactly(m, op, |[lhs, rhs]| Some(lhs.min(rhs)))),
    op("spirv.GL.NMin", &[], |m, op| exactly(m, op, |[lhs, rhs]| Some(lhs.min(rhs)))),
    op("spirv.GL.FMax", &[], |m, op| exactly(m, op, |[lhs, rhs]| Some(lhs.max(rhs)))),
    op("spirv.GL.NMax", &[], |m, op| exactly(m, op, |[lhs, rhs]| Some(lhs.max(rhs)))),
    op("spirv.IsNan", &[], |m, op| ordinary(m, op, |_, [_]| false.into())),
    op("spirv.IsInf", &[], |m, op| ordinary(m, op, |_, [_]| false.into())),
    op("spirv.FOrdEqual", &[], |m, op| compare(m, op, f64::eq)),
    op("spirv.FUnordEqual", &[], |m, op| compare(m, op, f64::eq)),
    op("spirv.FOrdNotEqual", &[], |m, op| compare(m, op, f64::ne)),
    op("spirv.FUnordNotEqual", &[], |m, op| compare(m, op, f64::ne)),
    op("spirv.FOrdLessThan", &[], |m, op| compare(m, op, f64::lt)),
    op("spirv.FUnordLessThan", &[], |m, op| compare(m, op, f64::lt)),
    op("spirv.FOrdLessThanEqual", &[], |m, op| compare(m, op, f64::le)),
    op("spirv.FUnordLessThanEqual", &[], |m, op| compare(m, op, f64::le)),
    op("spirv.FOrdGreaterThan", &[], |m, op| compare(m, op, f64::gt)),
    op("spirv.FUnordGreaterThan", &[], |m, op| compare(m, op, f64::gt)),
    op("spirv.FOrdGreaterThanEqual", &[], |m, op| compare(m, op, f64::ge)),
    op("spirv.FUnordGreaterThanEqual", &[], |m, op| compare(m, op, f64::ge)),
    op("spirv.ConvertSToF", &[], |m, op| from_int(m, op, true)),
    op("spirv.ConvertUToF", &[], |m, op| from_int(m, op, false)),
    op("spirv.ConvertFToS", &[], |m, op| lanes::float_to_int(m, op, true)),
    op("spirv.ConvertFToU", &[], |m, op| lanes::float_to_int(m, op, false)),
];

fn sum(lhs: f64, rhs: f64) -> Option<f64> {
    Some(lhs + rhs).filter(|sum| sum - lhs == rhs && sum - rhs == lhs)
}

fn product(lhs: f64, rhs: f64) -> Option<f64> {
    Some(lhs * rhs).filter(|product| lhs.mul_add(rhs, -product) == 0.0)
}

/// Whether every device takes it for the same number. The sign of a zero is no part of that.
fn is_portable(float: Float) -> bool {
    float.is_ordinary() || float.value() == 0.0
}

fn if_exact(value: Option<f64>, kind: FloatKind) -> Scalar {
    let Some(value) = value else { return Scalar::Unspecified };
    let float = Float { bits: kind.encode(value), kind };
    if float.value() == value && is_portable(float) { float.into() } else { Scalar::Unspecified }
}

/// Gives `compute` the operands, if they are portable.
fn ordinary<const N: usize>(
    m: &mut Machine,
    op: &Op,
    compute: impl Fn(&mut Machine, [f64; N]) -> Scalar,
) -> Result<()> {
    let kind = float_kind(operand_type(m, op)?)?;
    lanes::define(m, op, |m, bits: [u128; N]| {
        let floats = bits.map(|bits| Float { bits, kind });
        Ok(if floats.into_iter().all(is_portable) { compute(m, floats.map(Float::value)) } else { Scalar::Unspecified })
    })
}

fn exactly<const N: usize>(m: &mut Machine, op: &Op, compute: fn([f64; N]) -> Option<f64>) -> Result<()> {
    let kind = float_kind(m.result_type(op)?)?;
    ordinary(m, op, |m, values| match compute(values) {
        Some(0.0) => m.either_zero(kind),
        result => if_exact(result, kind),
    })
}

fn arithmetic(m: &mut Machine, op: &Op, operation: FloatOp, compute: fn([f64; 2]) -> Option<f64>) -> Result<()> {
    let is_for_a_device = m.state.simt.launches.is_some();
    let kind = float_kind(m.result_type(op)?)?;
    let Some(format) = Format::of(kind).filter(|_| is_for_a_device) else { return exactly(m, op, compute) };
    // A bound allows for gradual underflow, and not for a flush to zero.
    let is_clear_of_underflow =
        |ball: Ball| ball.center == 0.0 || ball.center.abs() - ball.radius >= format.least_normal;
    let result = lanes::map(m, op, |m, operands: [Scalar; 2]| {
        if let Some(&poison) = operands.iter().find(|operand| matches!(operand, Scalar::Poison(_))) {
            return Ok(poison);
        }
        let [Some(lhs), Some(rhs)] =
            operands.map(|own| Ball::of(own, kind).filter(|&ball| is_clear_of_underflow(ball)))
        else {
            return Ok(Scalar::Unspecified);
        };
        let exact = compute([lhs.center, rhs.center]).filter(|_| lhs.is_exact() && rhs.is_exact());
        let result =
            m.state.fast_math.rewritings.result(Formula::Binary(operation), kind, &operands, if_exact(exact, kind))?;
        Ok(match result {
            Scalar::Near(near) if near.is_zero() => m.either_zero(kind),
            Scalar::Near(near) if near.ball().center == 0.0 || !is_clear_of_underflow(near.ball()) => {
                Scalar::Unspecified
            }
            other => other,
        })
    })?;
    m.define(op, result)
}

fn compare(m: &mut Machine, op: &Op, holds: fn(&f64, &f64) -> bool) -> Result<()> {
    ordinary(m, op, |_, [lhs, rhs]| holds(&lhs, &rhs).into())
}

fn from_int(m: &mut Machine, op: &Op, signed: bool) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    let kind = float_kind(m.result_type(op)?)?;
    lanes::define(m, op, |_, [bits]| {
        let number = if signed { Int::new(bits, width).signed() } else { bits as i128 };
        let float = number as f64;
        Ok(match (if_exact(Some(float).filter(|&float| float as i128 == number), kind), Format::of(kind)) {
            // It is the float on either side.
            (Scalar::Unspecified, Some(format)) => {
                Ball::exact(float).widened(2.0 * format.rounding_error(float.abs())).scalar(format)
            }
            (exact, _) => exact,
        })
    })
}
