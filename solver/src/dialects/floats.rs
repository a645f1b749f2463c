//! Ops on floats, with their flags. `arith`, `math` and `llvm` differ only in their tables.

use super::elementwise::define;
use super::fast_math::FastMath;
use super::integers;
use crate::choices::Question;
use crate::encoder::{Encoder, attr};
use crate::float::Float;
use crate::term::{FloatOperator, Format, Rounding, Term};
use crate::value::{Scalar, float_kind, width};
use crate::why::{Result, Why};
use plumb_ir::{FloatKind, Op, Type};
use plumb_oracle::Flag;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extreme {
    Least,
    Greatest,
}

fn kind_of(ty: &Type) -> Result<FloatKind> {
    float_kind(ty).ok_or_else(|| Why::UnsupportedType(ty.to_string()))
}

/// For an op on `N` floats of one kind. It gives poison if one of them, or its result, breaks a promise.
fn define_floats<const N: usize>(
    e: &mut Encoder,
    op: &Op,
    lane: impl FnMut(&mut Encoder, [Float; N]) -> Term,
) -> Result<()> {
    define_rounding(e, op, Rounding::NearestEven, lane)
}

/// `rounding` takes a result from the format in which it is computed to its own kind.
fn define_rounding<const N: usize>(
    e: &mut Encoder,
    op: &Op,
    rounding: Rounding,
    mut lane: impl FnMut(&mut Encoder, [Float; N]) -> Term,
) -> Result<()> {
    let from = kind_of(e.operand_type(op)?)?;
    let to = float_kind(e.result_type(op)?);
    let flags = FastMath::of(op)?;
    define(e, op, |e, operands: [Term; N]| {
        let floats = operands.map(|bits| Float::read(bits, from));
        let computed = lane(e, floats);
        let strict = to.map_or(computed, |to| Float { bits: computed, format: Format::of(to) }.written(to, rounding));
        let bits = flags.result(e, op, &floats, strict);
        let involved = floats.into_iter().chain(to.map(|to| Float::read(bits, to)));
        Scalar { bits, is_poison: Term::any(involved.map(|float| flags.is_broken_by(float))) }
    })
}

pub(super) fn rounded(e: &mut Encoder, op: &Op, operator: FloatOperator) -> Result<()> {
    match op.operands.len() {
        1 => define_floats::<1>(e, op, |_, floats| apply(operator, floats)),
        2 => define_floats::<2>(e, op, |_, floats| apply(operator, floats)),
        _ => define_floats::<3>(e, op, |_, floats| apply(operator, floats)),
    }
}

fn apply<const N: usize>(operator: FloatOperator, floats: [Float; N]) -> Term {
    Float::apply(operator, &floats.map(Float::canonical), floats[0].format).bits
}

/// It may round once or twice.
pub(super) fn multiply_add(e: &mut Encoder, op: &Op) -> Result<()> {
    define_floats(e, op, |e, [x, y, z]| {
        let fused = apply(FloatOperator::Fma, [x, y, z]);
        let product = Float { bits: apply(FloatOperator::Mul, [x, y]), ..x };
        let apart = apply(FloatOperator::Add, [product, z]);
        let operands = [x.bits, y.bits, z.bits];
        let is_fused = e.choose(!fused.equals(apart), Question::IsFused(x.format), &operands, Term::truth(true));
        is_fused.select(fused, apart)
    })
}

pub(super) fn negate(e: &mut Encoder, op: &Op) -> Result<()> {
    define_floats(e, op, |_, [float]| float.negated().bits)
}

pub(super) fn absolute(e: &mut Encoder, op: &Op) -> Result<()> {
    define_floats(e, op, |_, [float]| float.magnitude())
}

/// The sign of a NaN is among its unspecified bits.
pub(super) fn copy_sign(e: &mut Encoder, op: &Op) -> Result<()> {
    define_floats(e, op, |e, [float, signed]| {
        let sign = e.choose(signed.is_nan(), Question::SignOfNan(signed.format), &[signed.bits], signed.sign());
        float.with_sign(sign).bits
    })
}

impl Extreme {
    /// -0 is less than +0. Neither may be a NaN.
    fn of(self, lhs: Float, rhs: Float) -> Term {
        // Either order of the operands gives the same term.
        let (lhs, rhs) = if lhs.bits <= rhs.bits { (lhs, rhs) } else { (rhs, lhs) };
        let is_first = if self == Self::Least { lhs.precedes(rhs) } else { rhs.precedes(lhs) };
        is_first.select(lhs.bits, rhs.bits)
    }

    /// Ignores a quiet NaN. Of two zeros it may give either, and a signaling NaN may or may not be ignored.
    fn of_numbers(self, e: &mut Encoder, lhs: Float, rhs: Float) -> Term {
        let usual = lhs.is_nan().select(rhs.bits, rhs.is_nan().select(lhs.bits, self.of(lhs, rhs)));
        let zeros_differ = lhs.is_zero() & rhs.is_zero() & (lhs.sign() ^ rhs.sign());
        let signals = lhs.is_signaling() | rhs.is_signaling();
        let other = signals.select(usual.like(lhs.format.quiet_nan()), Float { bits: usual, ..lhs }.negated().bits);
        let question = Question::OtherExtreme(lhs.format);
        let operands = [lhs.bits, rhs.bits];
        e.choose(zeros_differ | signals, question, &operands, Term::truth(false)).select(other, usual)
    }
}

/// `minimumf` and `maximumf`, which give a NaN if either operand is one.
pub(super) fn extreme(e: &mut Encoder, op: &Op, extreme: Extreme) -> Result<()> {
    define_floats(e, op, |_, [lhs, rhs]| {
        (lhs.is_nan() | rhs.is_nan()).select(lhs.bits.like(lhs.format.quiet_nan()), extreme.of(lhs, rhs))
    })
}

/// `minnumf` and `maxnumf`.
pub(super) fn extreme_number(e: &mut Encoder, op: &Op, extreme: Extreme) -> Result<()> {
    define_floats(e, op, |e, [lhs, rhs]| extreme.of_numbers(e, lhs, rhs))
}

/// The result is open if an operand is a NaN, or if the bounds are the wrong way round.
pub(super) fn clamp(e: &mut Encoder, op: &Op) -> Result<()> {
    const UNORDERED_OR_GREATER: usize = 9;
    define_floats(e, op, |e, [float, least, greatest]| {
        let below = Float { bits: Extreme::Least.of_numbers(e, float, greatest), ..float };
        let clamped = Extreme::Greatest.of_numbers(e, below, least);
        let is_open = float.is_nan() | least.compare(UNORDERED_OR_GREATER, greatest);
        e.choose(is_open, Question::ValueOfClamp(float.format), &[float.bits, least.bits, greatest.bits], clamped)
    })
}

pub(super) fn compare(e: &mut Encoder, op: &Op) -> Result<()> {
    let predicate = attr(op, "predicate", |attr| attr.as_i64().filter(|number| (0..16).contains(number)))?;
    define_floats(e, op, |_, [lhs, rhs]| lhs.compare(predicate as usize, rhs))
}

pub(super) fn classify(e: &mut Encoder, op: &Op, is_in_class: impl Fn(Float) -> Term) -> Result<()> {
    define_floats(e, op, |_, [float]| is_in_class(float))
}

pub(super) fn is_normal(e: &mut Encoder, op: &Op) -> Result<()> {
    match kind_of(e.operand_type(op)?)? {
        FloatKind::Byte(byte) => classify(e, op, |float| {
            let least = float.bits.like(float.format.kind().encode(byte.least_normal()));
            float.is_finite() & !float.magnitude().ult(least)
        }),
        _ => classify(e, op, Float::is_normal),
    }
}

pub(super) fn convert(e: &mut Encoder, op: &Op, rounding: Rounding) -> Result<()> {
    let to = Format::of(kind_of(e.result_type(op)?)?);
    define_rounding(e, op, rounding, |_, [float]| float.converted(to, rounding).bits)
}

pub(super) fn from_int(e: &mut Encoder, op: &Op, signed: bool) -> Result<()> {
    let kind = kind_of(e.result_type(op)?)?;
    let excludes_negative = Term::truth(integers::flags(op).contains(&Flag::NonNegative));
    define(e, op, |_, [int]| Scalar {
        bits: Float::from_int(int, signed, Format::of(kind)).written(kind, Rounding::NearestEven),
        is_poison: excludes_negative & int.is_negative(),
    })
}

pub(super) fn to_int(e: &mut Encoder, op: &Op, signed: bool) -> Result<()> {
    let kind = kind_of(e.operand_type(op)?)?;
    let width = width(e.result_type(op)?)?;
    define(e, op, |_, [bits]| Float::read(bits, kind).to_int(signed, width))
}
