//! The `arith` dialect.

use super::floats::{self, Extreme};
use super::{Rule, elementwise, float, int, integers, op};
use crate::encoder::Encoder;
use crate::int::IntOp;
use crate::term::{FloatOperator, Operator, Rounding};
use crate::why::{Result, Why};
use plumb_ir::{Attr, Op};
use plumb_oracle::Flag;

const OVERFLOW: &[&str] = &["overflowFlags"];
const EXACT: &[&str] = &["isExact"];
const FAST_MATH: &[&str] = &["fastmath"];

pub(super) const OPS: &[Rule] = &[
    op("arith.constant", &["value"], elementwise::constant),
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
    op("arith.addui_extended", &[], add_extended),
    op("arith.mulsi_extended", &[], |e, op| integers::mul_extended(e, op, Operator::MulHighS)),
    op("arith.mului_extended", &[], |e, op| integers::mul_extended(e, op, Operator::MulHighU)),
    op("arith.cmpi", &["predicate"], |e, op| integers::compare(e, op, "predicate")),
    op("arith.select", &[], elementwise::select),
    op("arith.extsi", &[], |e, op| integers::resize(e, op, true)),
    op("arith.extui", &["nonNeg"], |e, op| integers::resize(e, op, false)),
    op("arith.trunci", OVERFLOW, |e, op| integers::resize(e, op, false)),
    op("arith.index_cast", &[], |e, op| integers::resize(e, op, true)),
    op("arith.index_castui", &[], |e, op| integers::resize(e, op, false)),
    op("arith.bitcast", &[], elementwise::bitcast),
    float("arith.addf", FAST_MATH, FloatOperator::Add),
    float("arith.subf", FAST_MATH, FloatOperator::Sub),
    float("arith.mulf", FAST_MATH, FloatOperator::Mul),
    float("arith.divf", FAST_MATH, FloatOperator::Div),
    float("arith.remf", FAST_MATH, FloatOperator::Rem),
    op("arith.minimumf", FAST_MATH, |e, op| floats::extreme(e, op, Extreme::Least)),
    op("arith.maximumf", FAST_MATH, |e, op| floats::extreme(e, op, Extreme::Greatest)),
    op("arith.minnumf", FAST_MATH, |e, op| floats::extreme_number(e, op, Extreme::Least)),
    op("arith.maxnumf", FAST_MATH, |e, op| floats::extreme_number(e, op, Extreme::Greatest)),
    op("arith.negf", FAST_MATH, floats::negate),
    op("arith.cmpf", &["predicate", "fastmath"], floats::compare),
    op("arith.extf", FAST_MATH, |e, op| floats::convert(e, op, Rounding::NearestEven)),
    op("arith.truncf", &["fastmath", "roundingmode"], |e, op| floats::convert(e, op, rounding(op)?)),
    op("arith.sitofp", &[], |e, op| floats::from_int(e, op, true)),
    op("arith.uitofp", &["nonNeg"], |e, op| floats::from_int(e, op, false)),
    op("arith.fptosi", &[], |e, op| floats::to_int(e, op, true)),
    op("arith.fptoui", &[], |e, op| floats::to_int(e, op, false)),
];

fn add_extended(e: &mut Encoder, op: &Op) -> Result<()> {
    let results = integers::overflowing(e, op, IntOp::Add, Flag::Nuw)?;
    e.bind(&op.results, results)
}

fn rounding(op: &Op) -> Result<Rounding> {
    match op.attr("roundingmode").map(Attr::as_i64) {
        None | Some(Some(0)) => Ok(Rounding::NearestEven),
        Some(Some(1)) => Ok(Rounding::Down),
        Some(Some(2)) => Ok(Rounding::Up),
        Some(Some(3)) => Ok(Rounding::TowardZero),
        Some(Some(4)) => Ok(Rounding::NearestAway),
        Some(_) => Err(Why::attribute(op, "roundingmode")),
    }
}
