//! The `arith` dialect.

use super::elementwise::{self as lanes, int_resize, operand_type};
use super::memref::allocation::buffer_of;
use super::{Rule, float, int, op};
use crate::float::{Float, FloatOp, scale_bits};
use crate::int::IntOp;
use crate::machine::Machine;
use crate::operands::{attr, float_kind, int_width, operands};
use crate::stop::{Result, unsupported};
use crate::{Flag, Int, Scalar, Value};
use plumb_ir::{Attr, Op, Type};
use rustc_apfloat::Round;

const OVERFLOW: &[&str] = &["overflowFlags"];
const EXACT: &[&str] = &["isExact"];
const FAST_MATH: &[&str] = &["fastmath"];
const ROUNDING: &[&str] = &["fastmath", "roundingmode"];

pub(super) const OPS: &[Rule] = &[
    op("arith.constant", &["value"], constant),
    int("arith.addi", OVERFLOW, IntOp::Add),
    int("arith.subi", OVERFLOW, IntOp::Sub),
    int("arith.muli", OVERFLOW, IntOp::Mul),
    int("arith.divsi", EXACT, IntOp::DivS),
    int("arith.divui", EXACT, IntOp::DivU),
    int("arith.ceildivsi", &[], IntOp::CeilDivS),
    int("arith.ceildivui", &[], IntOp::CeilDivU),
    int("arith.floordivsi", &[], IntOp::FloorDivS),
    int("arith.remsi", &[], IntOp::RemS),
    int("arith.remui", &[], IntOp::RemU),
    int("arith.andi", &[], IntOp::And),
    int("arith.ori", &[], IntOp::Or),
    int("arith.xori", &[], IntOp::Xor),
    int("arith.shli", OVERFLOW, IntOp::Shl),
    int("arith.shrsi", EXACT, IntOp::ShrS),
    int("arith.shrui", EXACT, IntOp::ShrU),
    int("arith.minsi", &[], IntOp::MinS),
    int("arith.minui", &[], IntOp::MinU),
    int("arith.maxsi", &[], IntOp::MaxS),
    int("arith.maxui", &[], IntOp::MaxU),
    op("arith.addui_extended", &[], |m, op| with_overflow(m, op, IntOp::Add, Flag::Nuw)),
    op("arith.mulsi_extended", &[], |m, op| mul_extended(m, op, true)),
    op("arith.mului_extended", &[], |m, op| mul_extended(m, op, false)),
    op("arith.cmpi", &["predicate"], |m, op| lanes::int_compare(m, op, "predicate")),
    op("arith.select", &[], lanes::select),
    op("arith.extsi", &[], |m, op| int_resize(m, op, true)),
    op("arith.extui", &["nonNeg"], |m, op| int_resize(m, op, false)),
    op("arith.trunci", OVERFLOW, |m, op| int_resize(m, op, false)),
    op("arith.index_cast", &[], |m, op| int_resize(m, op, true)),
    op("arith.index_castui", &[], |m, op| int_resize(m, op, false)),
    op("arith.bitcast", &[], lanes::bitcast),
    float("arith.addf", FAST_MATH, FloatOp::Add),
    float("arith.subf", FAST_MATH, FloatOp::Sub),
    float("arith.mulf", FAST_MATH, FloatOp::Mul),
    float("arith.divf", FAST_MATH, FloatOp::Div),
    float("arith.remf", FAST_MATH, FloatOp::Rem),
    float("arith.minimumf", FAST_MATH, FloatOp::Minimum),
    float("arith.maximumf", FAST_MATH, FloatOp::Maximum),
    float("arith.minnumf", FAST_MATH, FloatOp::MinNum),
    float("arith.maxnumf", FAST_MATH, FloatOp::MaxNum),
    op("arith.negf", FAST_MATH, lanes::float_negate),
    op("arith.cmpf", &["predicate", "fastmath"], lanes::float_compare),
    op("arith.extf", FAST_MATH, |m, op| lanes::float_convert(m, op, Round::NearestTiesToEven)),
    op("arith.truncf", ROUNDING, |m, op| lanes::float_convert(m, op, rounding(op)?)),
    op("arith.scaling_extf", &[], |m, op| scaling(m, op, FloatOp::Mul)),
    op("arith.scaling_truncf", &["roundingmode"], |m, op| scaling(m, op, FloatOp::Div)),
    op("arith.sitofp", &[], |m, op| lanes::int_to_float(m, op, true)),
    op("arith.uitofp", &["nonNeg"], |m, op| lanes::int_to_float(m, op, false)),
    op("arith.fptosi", &[], |m, op| lanes::float_to_int(m, op, true)),
    op("arith.fptoui", &[], |m, op| lanes::float_to_int(m, op, false)),
];

pub(super) fn constant(m: &mut Machine, op: &Op) -> Result<()> {
    let ty = m.result_type(op)?;
    match (m.constant(attr(op, "value", Some)?, ty)?, ty) {
        (Value::Array(contents), Type::MemRef(_)) => {
            let buffer = buffer_of(m, op, &contents)?;
            m.state.memory.make_constant(buffer.aligned);
            m.define(op, buffer)
        }
        (value, _) => m.define(op, value),
    }
}

/// The wrapped result, and whether computing it breaks `flag`.
pub(super) fn overflowing(m: &mut Machine, op: &Op, kind: IntOp, flag: Flag) -> Result<Vec<Value>> {
    two_results(m, op, |lhs, rhs| [kind.wrapping(lhs, rhs).into(), (!kind.keeps(flag, lhs, rhs)).into()])
}

fn with_overflow(m: &mut Machine, op: &Op, kind: IntOp, flag: Flag) -> Result<()> {
    let results = overflowing(m, op, kind, flag)?;
    m.bind(&op.results, results)
}

/// The low and the high half of the product at twice the width.
fn mul_extended(m: &mut Machine, op: &Op, signed: bool) -> Result<()> {
    let halves = |lhs, rhs| [IntOp::Mul.wrapping(lhs, rhs), lhs.mul_high(rhs, signed)].map(Scalar::from);
    let results = two_results(m, op, halves)?;
    m.bind(&op.results, results)
}

pub(super) fn two_results(m: &mut Machine, op: &Op, compute: impl Fn(Int, Int) -> [Scalar; 2]) -> Result<Vec<Value>> {
    let width = int_width(operand_type(m, op)?)?;
    let result = |n: usize| lanes::map_bits(m, op, |_, [a, b]| Ok(compute(Int::new(a, width), Int::new(b, width))[n]));
    (0..2).map(result).collect()
}

/// The op's rounding mode. The default is to the nearest, with ties to even.
pub(super) fn rounding(op: &Op) -> Result<Round> {
    // `arith` numbers the modes differently from `llvm`.
    let [even, down, up, zero, away] = [
        Round::NearestTiesToEven,
        Round::TowardNegative,
        Round::TowardPositive,
        Round::TowardZero,
        Round::NearestTiesToAway,
    ];
    let modes = if op.dialect() == "llvm" { [zero, even, up, down, away] } else { [even, down, up, zero, away] };
    match op.attr("roundingmode").map(Attr::as_i64) {
        None => Ok(even),
        Some(Some(number @ 0..5)) => Ok(modes[number as usize]),
        Some(_) => unsupported("this rounding mode"),
    }
}

/// Multiplies or divides by a scale, in the wider of the input's and the result's types.
///
/// The scale first becomes an f8E8M0FNU, which holds only powers of two. How any other scale rounds is left open.
fn scaling(m: &mut Machine, op: &Op, operation: FloatOp) -> Result<()> {
    let [input, scale] = operands(op)?;
    let (from, scale_kind) = (float_kind(m.type_of(input))?, float_kind(m.type_of(scale))?);
    let to = float_kind(m.result_type(op)?)?;
    let round = rounding(op)?;
    let wide = if operation == FloatOp::Mul { to } else { from };
    lanes::define(m, op, |_, [input, scale]| {
        let [input, scale] = [Float { bits: input, kind: from }, Float { bits: scale, kind: scale_kind }];
        if scale_bits(scale.value()).is_none() {
            return Ok(Scalar::Unspecified);
        }
        let [input, scale] = [input, scale].map(|float| float.convert(wide, Round::NearestTiesToEven));
        Ok(operation.apply(input, scale).map_or(Scalar::Unspecified, |result| result.convert(to, round).into()))
    })
}
