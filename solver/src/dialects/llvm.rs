//! The `llvm` dialect, without pointers and memory.

use super::floats::{self, Extreme};
use super::{Rule, branch, cf, elementwise, exit, float, func, int, integers, nothing, op, ub, vector};
use crate::encoder::{Encoder, attr, operands};
use crate::int::IntOp;
use crate::term::{FloatOperator, Rounding, Term};
use crate::value::Scalar;
use crate::why::{Result, Why};
use plumb_ir::{Attr, Op, ValueId};
use plumb_oracle::Flag;

const OVERFLOW: &[&str] = &["overflowFlags"];
const EXACT: &[&str] = &["isExact"];
const FAST_MATH: &[&str] = &["fastmathFlags"];
const FUNCTION: &[&str] = &[
    "sym_name",
    "sym_visibility",
    "function_type",
    "linkage",
    "visibility_",
    "unnamed_addr",
    "dso_local",
    "no_inline",
    "always_inline",
];

pub(super) const OPS: &[Rule] = &[
    op("llvm.func", FUNCTION, nothing),
    op("llvm.call", &["callee", "no_inline", "always_inline"], func::call),
    exit("llvm.return"),
    branch("llvm.br", &[], cf::jump),
    branch("llvm.cond_br", &["branch_weights"], cf::conditional),
    branch("llvm.switch", cf::SWITCH, cf::switch),
    branch("llvm.unreachable", &[], ub::unreachable),
    op("llvm.intr.assume", &[], cf::assert),
    op("llvm.mlir.constant", &["value"], elementwise::constant),
    op("llvm.mlir.zero", &[], |e, op| elementwise::uniform(e, op, |width| Term::constant(0, width).into())),
    op("llvm.mlir.poison", &[], ub::poison),
    // `undef` is what reading uninitialized memory gives, and that counts as poison.
    op("llvm.mlir.undef", &[], ub::poison),
    op("llvm.freeze", &[], elementwise::freeze),
    op("llvm.select", &[], elementwise::select),
    op("llvm.bitcast", &[], elementwise::bitcast),
    op("llvm.extractvalue", &["position"], extract_value),
    op("llvm.insertvalue", &["position"], insert_value),
    op("llvm.extractelement", &[], extract_element),
    op("llvm.insertelement", &[], insert_element),
    op("llvm.shufflevector", &["mask"], vector::shuffle),
    int("llvm.add", OVERFLOW, IntOp::Add),
    int("llvm.sub", OVERFLOW, IntOp::Sub),
    int("llvm.mul", OVERFLOW, IntOp::Mul),
    int("llvm.sdiv", EXACT, IntOp::DivS),
    int("llvm.udiv", EXACT, IntOp::DivU),
    int("llvm.srem", &[], IntOp::RemS),
    int("llvm.urem", &[], IntOp::RemU),
    int("llvm.and", &[], IntOp::And),
    int("llvm.or", &["isDisjoint"], IntOp::Or),
    int("llvm.xor", &[], IntOp::Xor),
    int("llvm.shl", OVERFLOW, IntOp::Shl),
    int("llvm.ashr", EXACT, IntOp::ShrS),
    int("llvm.lshr", EXACT, IntOp::ShrU),
    int("llvm.intr.smin", &[], IntOp::MinS),
    int("llvm.intr.umin", &[], IntOp::MinU),
    int("llvm.intr.smax", &[], IntOp::MaxS),
    int("llvm.intr.umax", &[], IntOp::MaxU),
    op("llvm.intr.sadd.with.overflow", &[], |e, op| with_overflow(e, op, IntOp::Add, Flag::Nsw)),
    op("llvm.intr.uadd.with.overflow", &[], |e, op| with_overflow(e, op, IntOp::Add, Flag::Nuw)),
    op("llvm.intr.ssub.with.overflow", &[], |e, op| with_overflow(e, op, IntOp::Sub, Flag::Nsw)),
    op("llvm.intr.usub.with.overflow", &[], |e, op| with_overflow(e, op, IntOp::Sub, Flag::Nuw)),
    op("llvm.intr.smul.with.overflow", &[], |e, op| with_overflow(e, op, IntOp::Mul, Flag::Nsw)),
    op("llvm.intr.umul.with.overflow", &[], |e, op| with_overflow(e, op, IntOp::Mul, Flag::Nuw)),
    op("llvm.icmp", &["predicate"], |e, op| integers::compare(e, op, "predicate")),
    op("llvm.sext", &[], |e, op| integers::resize(e, op, true)),
    op("llvm.zext", &["nonNeg"], |e, op| integers::resize(e, op, false)),
    op("llvm.trunc", OVERFLOW, |e, op| integers::resize(e, op, false)),
    op("llvm.intr.abs", &["is_int_min_poison"], integers::absolute),
    op("llvm.intr.ctlz", &["is_zero_poison"], integers::leading_zeros),
    op("llvm.intr.cttz", &["is_zero_poison"], integers::trailing_zeros),
    op("llvm.intr.ctpop", &[], integers::count_ones),
    float("llvm.fadd", FAST_MATH, FloatOperator::Add),
    float("llvm.fsub", FAST_MATH, FloatOperator::Sub),
    float("llvm.fmul", FAST_MATH, FloatOperator::Mul),
    float("llvm.fdiv", FAST_MATH, FloatOperator::Div),
    float("llvm.frem", FAST_MATH, FloatOperator::Rem),
    float("llvm.intr.sqrt", FAST_MATH, FloatOperator::Sqrt),
    float("llvm.intr.fma", FAST_MATH, FloatOperator::Fma),
    float("llvm.intr.ceil", FAST_MATH, FloatOperator::ToIntegral(Rounding::Up)),
    float("llvm.intr.floor", FAST_MATH, FloatOperator::ToIntegral(Rounding::Down)),
    float("llvm.intr.round", FAST_MATH, FloatOperator::ToIntegral(Rounding::NearestAway)),
    float("llvm.intr.roundeven", FAST_MATH, FloatOperator::ToIntegral(Rounding::NearestEven)),
    float("llvm.intr.trunc", FAST_MATH, FloatOperator::ToIntegral(Rounding::TowardZero)),
    op("llvm.intr.fmuladd", FAST_MATH, floats::multiply_add),
    op("llvm.intr.minimum", FAST_MATH, |e, op| floats::extreme(e, op, Extreme::Least)),
    op("llvm.intr.maximum", FAST_MATH, |e, op| floats::extreme(e, op, Extreme::Greatest)),
    op("llvm.intr.minnum", FAST_MATH, |e, op| floats::extreme_number(e, op, Extreme::Least)),
    op("llvm.intr.maxnum", FAST_MATH, |e, op| floats::extreme_number(e, op, Extreme::Greatest)),
    op("llvm.intr.fabs", FAST_MATH, floats::absolute),
    op("llvm.intr.copysign", FAST_MATH, floats::copy_sign),
    op("llvm.intr.is.fpclass", &["bit"], is_in_classes),
    op("llvm.fneg", FAST_MATH, floats::negate),
    op("llvm.fcmp", &["predicate", "fastmathFlags"], floats::compare),
    op("llvm.fpext", FAST_MATH, |e, op| floats::convert(e, op, Rounding::NearestEven)),
    op("llvm.fptrunc", FAST_MATH, |e, op| floats::convert(e, op, Rounding::NearestEven)),
    op("llvm.sitofp", &[], |e, op| floats::from_int(e, op, true)),
    op("llvm.uitofp", &["nonNeg"], |e, op| floats::from_int(e, op, false)),
    op("llvm.fptosi", &[], |e, op| floats::to_int(e, op, true)),
    op("llvm.fptoui", &[], |e, op| floats::to_int(e, op, false)),
];

/// For scalars, whose result is a struct of two.
fn with_overflow(e: &mut Encoder, op: &Op, kind: IntOp, flag: Flag) -> Result<()> {
    let pair = integers::overflowing(e, op, kind, flag)?;
    e.define_lanes(op, [pair[0].lanes()?, pair[1].lanes()?].concat())
}

/// A struct holds only scalars, so a position has one entry.
fn field(op: &Op) -> Result<usize> {
    attr(op, "position", |position| match position.as_ints()? {
        &[field] => field.try_into().ok(),
        _ => None,
    })
}

fn extract_value(e: &mut Encoder, op: &Op) -> Result<()> {
    let [container] = operands(op)?;
    e.define(op, e.lanes(container)?[field(op)?])
}

fn insert_value(e: &mut Encoder, op: &Op) -> Result<()> {
    let [container, inserted] = operands(op)?;
    let mut fields = e.lanes(container)?.to_vec();
    fields[field(op)?] = e.scalar(inserted)?;
    e.define_lanes(op, fields)
}

/// An unsigned position of any width, as an index. One that does not fit is out of bounds, which gives poison.
fn lane_index(e: &Encoder, position: ValueId) -> Result<Scalar> {
    let Scalar { bits, is_poison } = e.scalar(position)?;
    let index = bits.resize(64, false);
    Ok(Scalar { bits: index, is_poison: is_poison | !index.resize(bits.width(), false).equals(bits) })
}

fn extract_element(e: &mut Encoder, op: &Op) -> Result<()> {
    let [_, position] = operands(op)?;
    vector::extract(e, op, &[lane_index(e, position)?])
}

fn insert_element(e: &mut Encoder, op: &Op) -> Result<()> {
    let [vector, element, position] = operands(op)?;
    vector::insert(e, op, element, vector, &[lane_index(e, position)?])
}

/// After the two for NaNs, the attribute has a bit for each class of number from -∞ to +∞.
fn is_in_classes(e: &mut Encoder, op: &Op) -> Result<()> {
    let classes = attr(op, "bit", Attr::as_i64)?;
    let has = |bit: usize| Term::truth(classes >> bit & 1 == 1);
    // Whether a NaN signals is among its unspecified bits.
    if has(0) != has(1) {
        return Err(Why::attribute(op, "bit"));
    }
    floats::classify(e, op, |float| {
        let is_denormal = float.is_finite() & !float.is_normal() & !float.is_zero();
        let by_magnitude = [float.is_zero(), is_denormal, float.is_normal(), float.is_infinite()];
        let mut is_in_a_class = has(0) & float.is_nan();
        for (distance, has_magnitude) in by_magnitude.into_iter().enumerate() {
            is_in_a_class |= has_magnitude & float.sign().select(has(5 - distance), has(6 + distance));
        }
        is_in_a_class
    })
}
