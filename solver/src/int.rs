//! Arithmetic on integers, which `arith`, `index` and `llvm` share.

use crate::term::{Operator, Term};
use plumb_oracle::Flag;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IntOp {
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    CeilDivS,
    CeilDivU,
    FloorDivS,
    RemS,
    RemU,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    MinS,
    MinU,
    MaxS,
    MaxU,
}

/// The comparisons, in the order in which `arith`, `index` and `llvm` all number them.
pub(crate) const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// `predicate` is a position in [`PREDICATES`].
pub(crate) fn compare(predicate: usize, lhs: Term, rhs: Term) -> Term {
    let name = PREDICATES[predicate];
    let less = if name.starts_with('s') { Term::slt } else { Term::ult };
    match name {
        "eq" => lhs.equals(rhs),
        "ne" => !lhs.equals(rhs),
        "slt" | "ult" => less(lhs, rhs),
        "sle" | "ule" => !less(rhs, lhs),
        "sgt" | "ugt" => less(rhs, lhs),
        _ => !less(lhs, rhs),
    }
}

pub(crate) fn is_minimum(value: Term) -> Term {
    value.is(1 << (value.width() - 1))
}

/// That of the minimum is right if it is read as unsigned.
pub(crate) fn magnitude(value: Term) -> Term {
    value.is_negative().select(-value, value)
}

impl IntOp {
    pub fn divides(self) -> bool {
        self.divides_signed() || matches!(self, Self::DivU | Self::CeilDivU | Self::RemU)
    }

    pub fn divides_signed(self) -> bool {
        matches!(self, Self::DivS | Self::CeilDivS | Self::FloorDivS | Self::RemS)
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::ShrS | Self::ShrU)
    }

    /// The result modulo 2^width. It means nothing for a zero divisor, or for a shift by the width or more.
    pub fn wrapping(self, lhs: Term, rhs: Term) -> Term {
        let one_if = |condition: Term| condition.resize(lhs.width(), false);
        let is_inexact = |division: Self| !division.keeps(Flag::Exact, lhs, rhs);
        let signs_differ = || lhs.is_negative() ^ rhs.is_negative();
        match self {
            Self::Add => lhs + rhs,
            Self::Sub => lhs - rhs,
            Self::Mul => lhs * rhs,
            Self::DivS => lhs.binary(Operator::DivS, rhs),
            Self::DivU => lhs.binary(Operator::DivU, rhs),
            Self::CeilDivS => Self::DivS.wrapping(lhs, rhs) + one_if(is_inexact(Self::DivS) & !signs_differ()),
            Self::CeilDivU => Self::DivU.wrapping(lhs, rhs) + one_if(is_inexact(Self::DivU)),
            Self::FloorDivS => Self::DivS.wrapping(lhs, rhs) - one_if(is_inexact(Self::DivS) & signs_differ()),
            Self::RemS => lhs.binary(Operator::RemS, rhs),
            Self::RemU => lhs.binary(Operator::RemU, rhs),
            Self::And => lhs & rhs,
            Self::Or => lhs | rhs,
            Self::Xor => lhs ^ rhs,
            Self::Shl => lhs << rhs,
            Self::ShrS => lhs.ashr(rhs),
            Self::ShrU => lhs.lshr(rhs),
            Self::MinS => lhs.slt(rhs).select(lhs, rhs),
            Self::MinU => lhs.ult(rhs).select(lhs, rhs),
            Self::MaxS => lhs.slt(rhs).select(rhs, lhs),
            Self::MaxU => lhs.ult(rhs).select(rhs, lhs),
        }
    }

    /// Whether these operands keep the promise that `flag` makes on this op.
    pub fn keeps(self, flag: Flag, lhs: Term, rhs: Term) -> Term {
        let result = self.wrapping(lhs, rhs);
        match (flag, self) {
            (Flag::Nsw, Self::Add) => !((lhs ^ result) & (rhs ^ result)).is_negative(),
            (Flag::Nsw, Self::Sub) => !((lhs ^ rhs) & (lhs ^ result)).is_negative(),
            (Flag::Nsw, Self::Mul) => {
                lhs.binary(Operator::MulHighS, rhs).equals(result.is_negative().resize(lhs.width(), true))
            }
            (Flag::Nsw, Self::Shl) => result.ashr(rhs).equals(lhs),
            (Flag::Nuw, Self::Add) => !result.ult(lhs),
            (Flag::Nuw, Self::Sub) => !lhs.ult(rhs),
            (Flag::Nuw, Self::Mul) => lhs.binary(Operator::MulHighU, rhs).is(0),
            (Flag::Nuw, Self::Shl) => result.lshr(rhs).equals(lhs),
            (Flag::Exact, Self::DivS) => Self::RemS.wrapping(lhs, rhs).is(0),
            (Flag::Exact, Self::DivU) => Self::RemU.wrapping(lhs, rhs).is(0),
            (Flag::Exact, Self::ShrS | Self::ShrU) => (result << rhs).equals(lhs),
            (Flag::Disjoint, Self::Or) => (lhs & rhs).is(0),
            _ => Term::truth(true),
        }
    }
}
