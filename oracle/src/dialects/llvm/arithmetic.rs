//! Arithmetic, comparisons and conversions.

use crate::dialects::arith::{overflowing, rounding};
use crate::dialects::elementwise::{self as lanes, float_binary, int_binary, int_resize};
use crate::dialects::{Rule, op};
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
    op("llvm.add", OVERFLOW, |m, op| int_binary(m, op, IntOp::Add)),
    op("llvm.sub", OVERFLOW, |m, op| int_binary(m, op, IntOp::Sub)),
    op("llvm.mul", OVERFLOW, |m, op| int_binary(m, op, IntOp::Mul)),
    op("llvm.sdiv", EXACT, |m, op| int_binary(m, op, IntOp::DivS)),
    op("llvm.udiv", EXACT, |m, op| int_binary(m, op, IntOp::DivU)),
    op("llvm.srem", &[], |m, op| int_binary(m, op, IntOp::RemS)),
    op("llvm.urem", &[], |m, op| int_binary(m, op, IntOp::RemU)),
    op("llvm.and", &[], |m, op| int_binary(m, op, IntOp::And)),
    op("llvm.or", &["isDisjoint"], |m, op| int_binary(m, op, IntOp::Or)),
    op("llvm.xor", &[], |m, op| int_binary(m, op, IntOp::Xor)),
    op("llvm.shl", OVERFLOW, |m, op| int_binary(m, op, IntOp::Shl)),
    op("llvm.ashr", EXACT, |m, op| int_binary(m, op, IntOp::ShrS)),
    op("llvm.lshr", EXACT, |m, op| int_binary(m, op, IntOp::ShrU)),
    op("llvm.intr.smin", &[], |m, op| int_binary(m, op, IntOp::MinS)),
    op("llvm.intr.umin", &[], |m, op| int_binary(m, op, IntOp::MinU)),
    op("llvm.intr.smax", &[], |m, op| int_binary(m, op, IntOp::MaxS)),
    op("llvm.intr.umax", &[], |m, op| int_binary(m, op, IntOp::MaxU)),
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
    op("llvm.fadd", FAST_MATH, |m, op| float_binary(m, op, FloatOp::Add)),
    op("llvm.fsub", FAST_MATH, |m, op| float_binary(m, op, FloatOp::Sub)),
    op("llvm.fmul", FAST_MATH, |m, op| float_binary(m, op, FloatOp::Mul)),
    op("llvm.fdiv", FAST_MATH, |m, op| float_binary(m, op, FloatOp::Div)),
    op("llvm.frem", FAST_MATH, |m, op| float_binary(m, op, FloatOp::Rem)),
    op("llvm.intr.minimum", FAST_MATH, |m, op| float_binary(m, op, FloatOp::Minimum)),
    op("llvm.intr.maximum", FAST_MATH, |m, op| float_binary(m, op, FloatOp::Maximum)),
    op("llvm.intr.minnum", FAST_MATH, |m, op| float_binary(m, op, FloatOp::MinNum)),
    op("llvm.intr.maxnum", FAST_MATH, |m, op| float_binary(m, op, FloatOp::MaxNum)),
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
