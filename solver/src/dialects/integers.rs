//! Ops on integers, with their flags. `arith`, `index`, `math` and `llvm` differ only in their tables.

use super::elementwise::{define, map, map_bits};
use crate::encoder::{Encoder, attr};
use crate::int::{self, IntOp, PREDICATES, is_minimum, magnitude};
use crate::term::{Operator, Term};
use crate::value::{Scalar, Value, width};
use crate::why::Result;
use plumb_ir::{Attr, Op};
use plumb_oracle::Flag;

/// The promises that an op makes. `arith` spells its overflow flags out, and `llvm` gives them as bits.
pub(super) fn flags(op: &Op) -> Vec<Flag> {
    let overflow = |word: &str, bit: u128| match op.attr("overflowFlags") {
        Some(Attr::Number(bits, _)) => bits & bit != 0,
        Some(attr) => attr.keywords().any(|own| own == word),
        None => false,
    };
    let all = [
        (Flag::Nsw, overflow("nsw", 1)),
        (Flag::Nuw, overflow("nuw", 2)),
        (Flag::Exact, op.attr("isExact").is_some()),
        (Flag::Disjoint, op.attr("isDisjoint").is_some()),
        (Flag::NonNegative, op.attr("nonNeg").is_some()),
    ];
    all.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).collect()
}

/// A broken flag gives poison, and so does a shift by the width or more.
pub(super) fn binary(e: &mut Encoder, op: &Op, kind: IntOp) -> Result<()> {
    let flags = flags(op);
    let value = map(e, op, |e, [lhs, rhs]| {
        if kind.divides() {
            ensure_divisible(e, op, kind, lhs, rhs);
        }
        let mut is_poison = lhs.is_poison | rhs.is_poison;
        if kind.shifts() {
            is_poison |= !rhs.bits.ult(rhs.bits.like(rhs.bits.width().into()));
        }
        for &flag in &flags {
            is_poison |= !kind.keeps(flag, lhs.bits, rhs.bits);
        }
        Scalar { bits: kind.wrapping(lhs.bits, rhs.bits), is_poison }
    })?;
    e.define(op, value)
}

/// Dividing by zero or by poison is undefined, and so is dividing the minimum or poison by -1.
fn ensure_divisible(e: &mut Encoder, op: &Op, kind: IntOp, lhs: Scalar, rhs: Scalar) {
    e.undefined_if(rhs.is_poison | rhs.bits.is(0));
    if kind.divides_signed() {
        // Outside `llvm`, the remainder of the minimum by -1 is 0.
        let can_overflow = Term::truth(kind != IntOp::RemS || op.dialect() == "llvm");
        e.undefined_if(rhs.bits.is(u128::MAX) & (lhs.is_poison | (can_overflow & is_minimum(lhs.bits))));
    }
}

/// The wrapped result, and whether computing it breaks `flag`.
pub(super) fn overflowing(e: &mut Encoder, op: &Op, kind: IntOp, flag: Flag) -> Result<Vec<Value>> {
    let result = map_bits(e, op, |_, [lhs, rhs]| kind.wrapping(lhs, rhs))?;
    let overflows = map_bits(e, op, |_, [lhs, rhs]| !kind.keeps(flag, lhs, rhs))?;
    Ok(vec![result, overflows])
}

/// The low and the high half of the product at twice the width.
pub(super) fn mul_extended(e: &mut Encoder, op: &Op, mul_high: Operator) -> Result<()> {
    let low = map_bits(e, op, |_, [lhs, rhs]| lhs * rhs)?;
    let high = map_bits(e, op, |_, [lhs, rhs]| lhs.binary(mul_high, rhs))?;
    e.bind(&op.results, vec![low, high])
}

/// `name` is that of the attribute with the predicate.
pub(super) fn compare(e: &mut Encoder, op: &Op, name: &str) -> Result<()> {
    let predicate = attr(op, name, |attr| match attr.as_i64() {
        Some(number) => usize::try_from(number).ok().filter(|&number| number < PREDICATES.len()),
        None => PREDICATES.iter().position(|&word| attr.keywords().last() == Some(word)),
    })?;
    define(e, op, |_, [lhs, rhs]| int::compare(predicate, lhs, rhs))
}

/// Extends or truncates to the result's width.
pub(super) fn resize(e: &mut Encoder, op: &Op, signed: bool) -> Result<()> {
    let to = width(e.result_type(op)?)?;
    let flags = flags(op);
    define(e, op, |_, [operand]| {
        let bits = operand.resize(to, signed);
        let keeps = |&flag: &Flag| match flag {
            Flag::Nsw | Flag::Nuw => bits.resize(operand.width(), flag == Flag::Nsw).equals(operand),
            _ => !operand.is_negative(),
        };
        Scalar { bits, is_poison: !Term::all(flags.iter().map(keeps)) }
    })
}

fn is_set(op: &Op, name: &str) -> Term {
    Term::truth(op.attr(name).and_then(Attr::as_i64) == Some(1))
}

pub(super) fn absolute(e: &mut Encoder, op: &Op) -> Result<()> {
    let excludes_minimum = is_set(op, "is_int_min_poison");
    define(e, op, |_, [int]| Scalar { bits: magnitude(int), is_poison: excludes_minimum & is_minimum(int) })
}

pub(super) fn leading_zeros(e: &mut Encoder, op: &Op) -> Result<()> {
    count_zeros(e, op, |width, count| width - 1 - count)
}

pub(super) fn trailing_zeros(e: &mut Encoder, op: &Op) -> Result<()> {
    count_zeros(e, op, |_, count| count)
}

/// `position` gives, for a width, the bit that comes after so many zeros.
fn count_zeros(e: &mut Encoder, op: &Op, position: fn(u32, u32) -> u32) -> Result<()> {
    let excludes_zero = is_set(op, "is_zero_poison");
    define(e, op, |_, [int]| {
        let width = int.width();
        let mut bits = int.like(width.into());
        for count in (0..width).rev() {
            bits = int.bit(position(width, count)).select(int.like(count.into()), bits);
        }
        Scalar { bits, is_poison: excludes_zero & int.is(0) }
    })
}

pub(super) fn count_ones(e: &mut Encoder, op: &Op) -> Result<()> {
    define(e, op, |_, [int]| {
        let ones = (0..int.width()).map(|position| int.bit(position).resize(8, false));
        ones.fold(Term::constant(0, 8), |sum, one| sum + one).resize(int.width(), false)
    })
}

/// A negative exponent divides, and rounds towards zero. It is undefined for a base of zero.
pub(super) fn power(e: &mut Encoder, op: &Op) -> Result<()> {
    define(e, op, |e, [base, exponent]| {
        e.undefined_if(base.is(0) & exponent.is_negative());
        let one = base.like(1);
        let mut power = one;
        for position in (0..base.width()).rev() {
            power = power * power * exponent.bit(position).select(base, one);
        }
        let is_unit = base.is(1) | base.is(u128::MAX);
        let reciprocal = is_unit.select(exponent.bit(0).select(base, one), base.like(0));
        exponent.is_negative().select(reciprocal, power)
    })
}
