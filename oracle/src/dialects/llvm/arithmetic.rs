//! Arithmetic, comparisons and conversions.

use crate::dialects::arith::{overflowing, rounding};
use crate::dialects::elementwise::{self as lanes, int_resize};
use crate::dialects::{Rule, float, int, op};
use crate::float::FloatOp;
use crate::int::IntOp;
use crate::machine::Machine;
use crate::stop::{Result, unsupported};
use crate::{Flag, Undefined, Value};
use plumb_ir::Op;
use rustc_apfloat::Round;

const OVERFLOW: &[&str] = &["overflowFlags"];
const EXACT: &[&str] = &["isExact"];
const FAST_MATH: &[&str] = &["fastmathFlags"];

pub(in crate::dialects) const OPS: &[Rule] = &[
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
    op("llvm.intr.sadd.with.overflow", &[], |m, op| with_overflow(m, op, IntOp::Add, Flag::Nsw)),
    op("llvm.intr.uadd.with.overflow", &[], |m, op| with_overflow(m, op, IntOp::Add, Flag::Nuw)),
    op("llvm.intr.ssub.with.overflow", &[], |m, op| with_overflow(m, op, IntOp::Sub, Flag::Nsw)),
    op("llvm.intr.usub.with.overflow", &[], |m, op| with_overflow(m, op, IntOp::Sub, Flag::Nuw)),
    op("llvm.intr.smul.with.overflow", &[], |m, op| with_overflow(m, op, IntOp::Mul, Flag::Nsw)),
    op("llvm.intr.umul.with.overflow", &[], |m, op| with_overflow(m, op, IntOp::Mul, Flag::Nuw)),
    op("llvm.icmp", &["predicate"], |m, op| lanes::int_compare(m, op, "predicate")),
    op("llvm.select", FAST_MATH, select),
    op("llvm.sext", &[], |m, op| int_resize(m, op, true)),
    op("llvm.zext", &["nonNeg"], |m, op| int_resize(m, op, false)),
    op("llvm.trunc", OVERFLOW, |m, op| int_resize(m, op, false)),
    op("llvm.bitcast", &[], lanes::bitcast),
    float("llvm.fadd", FAST_MATH, FloatOp::Add),
    float("llvm.fsub", FAST_MATH, FloatOp::Sub),
    float("llvm.fmul", FAST_MATH, FloatOp::Mul),
    float("llvm.fdiv", FAST_MATH, FloatOp::Div),
    float("llvm.frem", FAST_MATH, FloatOp::Rem),
    float("llvm.intr.minimum", FAST_MATH, FloatOp::Minimum),
    float("llvm.intr.maximum", FAST_MATH, FloatOp::Maximum),
    float("llvm.intr.minnum", FAST_MATH, FloatOp::MinNum),
    float("llvm.intr.maxnum", FAST_MATH, FloatOp::MaxNum),
    op("llvm.fneg", FAST_MATH, lanes::float_negate),
    op("llvm.fcmp", &["predicate", "fastmathFlags"], lanes::float_compare),
    op("llvm.fpext", FAST_MATH, |m, op| lanes::float_convert(m, op, Round::NearestTiesToEven)),
    op("llvm.fptrunc", FAST_MATH, |m, op| lanes::float_convert(m, op, Round::NearestTiesToEven)),
    op("llvm.intr.experimental.constrained.fptrunc", &["roundingmode", "fpExceptionBehavior"], constrained_fptrunc),
    op("llvm.sitofp", &[], |m, op| lanes::int_to_float(m, op, true)),
    op("llvm.uitofp", &["nonNeg"], |m, op| lanes::int_to_float(m, op, false)),
    op("llvm.fptosi", &[], |m, op| lanes::float_to_int(m, op, true)),
    op("llvm.fptoui", &[], |m, op| lanes::float_to_int(m, op, false)),
];

fn with_overflow(m: &mut Machine, op: &Op, kind: IntOp, flag: Flag) -> Result<()> {
    let pair = overflowing(m, op, kind, flag)?;
    m.define(op, Value::Aggregate(pair.into()))
}

fn select(m: &mut Machine, op: &Op) -> Result<()> {
    if op.attr("fastmathFlags").is_some_and(|flags| flags.keywords().any(|word| word != "none")) {
        return unsupported("fast-math flags on a select");
    }
    lanes::select(m, op)
}

/// The rounding mode does not choose how to round. It asserts the mode that the thread is in, which is to nearest.
fn constrained_fptrunc(m: &mut Machine, op: &Op) -> Result<()> {
    match rounding(op)? {
        Round::NearestTiesToEven => lanes::float_convert(m, op, Round::NearestTiesToEven),
        other => crate::stop::undefined(Undefined::FalseRoundingMode { mode: other }),
    }
}
