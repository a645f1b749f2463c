//! Integers of 1 to 128 bits: the one copy of the arithmetic that `arith`, `index` and `llvm` share.

use crate::{PoisonReason, Scalar};
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    bits: u128,
    width: u32,
}

/// A promise that an op can carry. Breaking it makes the result poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    Nsw,
    Nuw,
    Exact,
    Disjoint,
    NonNegative,
    InBounds,
    Nusw,
    NoNans,
    NoInfs,
    Range,
}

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

impl Int {
    /// Keeps the low `width` bits.
    pub fn new(bits: u128, width: u32) -> Self {
        Self { bits: bits & (u128::MAX >> (128 - width)), width }
    }

    pub fn from_signed(value: i128, width: u32) -> Self {
        Self::new(value as u128, width)
    }

    pub fn min_signed(width: u32) -> Self {
        Self::new(1 << (width - 1), width)
    }

    pub fn max_signed(width: u32) -> Self {
        Self::new((1 << (width - 1)) - 1, width)
    }

    pub(crate) fn width(self) -> u32 {
        self.width
    }

    pub fn unsigned(self) -> u128 {
        self.bits
    }

    pub fn signed(self) -> i128 {
        (self.bits as i128) << (128 - self.width) >> (128 - self.width)
    }

    pub(crate) fn fits_signed(value: i128, width: u32) -> bool {
        Self::from_signed(value, width).signed() == value
    }

    pub(crate) fn fits_unsigned(value: u128, width: u32) -> bool {
        Self::new(value, width).bits == value
    }

    /// Whether dividing by `rhs` as signed numbers overflows, as only the minimum by -1 does.
    pub(crate) fn division_overflows(self, rhs: Self) -> bool {
        self == Self::min_signed(self.width) && rhs.signed() == -1
    }

    pub(crate) fn compare(self, predicate: &str, rhs: Self) -> bool {
        let order =
            if predicate.starts_with('s') { self.signed().cmp(&rhs.signed()) } else { self.bits.cmp(&rhs.bits) };
        match predicate {
            "eq" => order.is_eq(),
            "ne" => order.is_ne(),
            "slt" | "ult" => order.is_lt(),
            "sle" | "ule" => order.is_le(),
            "sgt" | "ugt" => order.is_gt(),
            _ => order.is_ge(),
        }
    }

    /// The upper half of the product at twice the width.
    pub(crate) fn mul_high(self, rhs: Self, signed: bool) -> Self {
        // Long multiplication with digits of 64 bits gives the upper 128 bits of the product.
        let top = |bits: u128| bits >> 64;
        let bottom = |bits: u128| bits & u128::from(u64::MAX);
        let cross = [top(self.bits) * bottom(rhs.bits), bottom(self.bits) * top(rhs.bits)];
        let carry = top(bottom(cross[0]) + bottom(cross[1]) + top(bottom(self.bits) * bottom(rhs.bits)));
        let upper = top(self.bits) * top(rhs.bits) + top(cross[0]) + top(cross[1]) + carry;
        let lower = self.bits.wrapping_mul(rhs.bits);
        let mut high = lower.unbounded_shr(self.width) | upper.unbounded_shl(128 - self.width);
        // Read as unsigned, a negative factor is too large by 2^width, which adds the other factor to the upper half.
        for (factor, other) in [(self, rhs), (rhs, self)] {
            if signed && factor.signed() < 0 {
                high = high.wrapping_sub(other.bits);
            }
        }
        Self::new(high, self.width)
    }
}

impl From<Int> for Scalar {
    fn from(int: Int) -> Self {
        Self::Bits(int.bits)
    }
}

impl IntOp {
    pub(crate) fn divides(self) -> bool {
        self.divides_signed() || matches!(self, Self::DivU | Self::CeilDivU | Self::RemU)
    }

    pub(crate) fn divides_signed(self) -> bool {
        matches!(self, Self::DivS | Self::CeilDivS | Self::FloorDivS | Self::RemS)
    }

    pub(crate) fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::ShrS | Self::ShrU)
    }

    /// The result modulo 2^width. A divisor must not be zero, and a shift must be by less than the width.
    pub(crate) fn wrapping(self, lhs: Int, rhs: Int) -> Int {
        let (a, b) = (lhs.bits, rhs.bits);
        let (sa, sb) = (lhs.signed(), rhs.signed());
        // Division truncates. Rounding up adds 1 to an inexact positive quotient, and rounding down takes 1 from an
        // inexact negative one.
        let rounds = |up: bool| i128::from(sa.wrapping_rem(sb) != 0 && ((sa < 0) == (sb < 0)) == up);
        let bits = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::DivS => sa.wrapping_div(sb) as u128,
            Self::DivU => a / b,
            Self::CeilDivS => (sa.wrapping_div(sb) + rounds(true)) as u128,
            Self::CeilDivU => a.div_ceil(b),
            Self::FloorDivS => (sa.wrapping_div(sb) - rounds(false)) as u128,
            Self::RemS => sa.wrapping_rem(sb) as u128,
            Self::RemU => a % b,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << b,
            Self::ShrS => (sa >> b) as u128,
            Self::ShrU => a >> b,
            Self::MinS => sa.min(sb) as u128,
            Self::MinU => a.min(b),
            Self::MaxS => sa.max(sb) as u128,
            Self::MaxU => a.max(b),
        };
        Int::new(bits, lhs.width)
    }

    /// Whether these operands keep the promise that `flag` makes on this op.
    pub(crate) fn keeps(self, flag: Flag, lhs: Int, rhs: Int) -> bool {
        let result = self.wrapping(lhs, rhs);
        let (a, b) = (lhs.bits, rhs.bits);
        let (sa, sb) = (lhs.signed(), rhs.signed());
        match (flag, self) {
            (Flag::Nsw, Self::Add) => sa.checked_add(sb) == Some(result.signed()),
            (Flag::Nsw, Self::Sub) => sa.checked_sub(sb) == Some(result.signed()),
            (Flag::Nsw, Self::Mul) => sa.checked_mul(sb) == Some(result.signed()),
            (Flag::Nsw, Self::Shl) => result.signed() >> b == sa,
            (Flag::Nuw, Self::Add) => a.checked_add(b) == Some(result.bits),
            (Flag::Nuw, Self::Sub) => a >= b,
            (Flag::Nuw, Self::Mul) => a.checked_mul(b) == Some(result.bits),
            (Flag::Nuw, Self::Shl) => result.bits >> b == a,
            (Flag::Exact, Self::DivS) => sa.wrapping_rem(sb) == 0,
            (Flag::Exact, Self::DivU) => a.is_multiple_of(b),
            (Flag::Exact, Self::ShrS | Self::ShrU) => a & ((1 << b) - 1) == 0,
            (Flag::Disjoint, Self::Or) => a & b == 0,
            _ => true,
        }
    }

    /// How these operands break `flag`, which they do not [keep](Self::keeps).
    pub(crate) fn breach(self, flag: Flag, lhs: Int, rhs: Int) -> PoisonReason {
        let (lhs, rhs) = (lhs.signed(), rhs.signed());
        match (flag, self) {
            (Flag::Disjoint, _) => PoisonReason::CommonBits { lhs, rhs },
            (Flag::Exact, Self::ShrS | Self::ShrU) => PoisonReason::InexactShift { lhs, rhs },
            (Flag::Exact, _) => PoisonReason::InexactDivision { lhs, rhs },
            (_, Self::Add) => PoisonReason::SumWraps { lhs, rhs },
            (_, Self::Sub) => PoisonReason::DifferenceWraps { lhs, rhs },
            (_, Self::Mul) => PoisonReason::ProductWraps { lhs, rhs },
            _ => PoisonReason::ShiftWraps { lhs, rhs },
        }
    }
}

impl Flag {
    pub const ALL: [Self; 10] = [
        Self::Nsw,
        Self::Nuw,
        Self::Exact,
        Self::Disjoint,
        Self::NonNegative,
        Self::InBounds,
        Self::Nusw,
        Self::NoNans,
        Self::NoInfs,
        Self::Range,
    ];
}

impl Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Nsw => "nsw",
            Self::Nuw => "nuw",
            Self::Exact => "exact",
            Self::Disjoint => "disjoint",
            Self::NonNegative => "nneg",
            Self::InBounds => "inbounds",
            Self::Nusw => "nusw",
            Self::NoNans => "nnan",
            Self::NoInfs => "ninf",
            Self::Range => "range",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(width: u32) -> impl Iterator<Item = (Int, Int)> {
        (0..1 << (2 * width)).map(move |bits| (Int::new(bits >> width, width), Int::new(bits, width)))
    }

    #[test]
    fn rounding_divisions_match_real_arithmetic() {
        for (lhs, rhs) in pairs(5).filter(|(lhs, rhs)| rhs.bits != 0 && !lhs.division_overflows(*rhs)) {
            let quotient = lhs.signed() as f64 / rhs.signed() as f64;
            assert_eq!(IntOp::CeilDivS.wrapping(lhs, rhs).signed() as f64, quotient.ceil());
            assert_eq!(IntOp::FloorDivS.wrapping(lhs, rhs).signed() as f64, quotient.floor());
        }
    }

    #[test]
    fn overflow_flags_hold_just_when_the_true_result_fits() {
        for (lhs, rhs) in pairs(4) {
            let (sa, sb) = (lhs.signed(), rhs.signed());
            for (op, exact) in [(IntOp::Add, sa + sb), (IntOp::Sub, sa - sb), (IntOp::Mul, sa * sb)] {
                assert_eq!(op.keeps(Flag::Nsw, lhs, rhs), (-8..8).contains(&exact));
            }
            assert_eq!(IntOp::Mul.keeps(Flag::Nuw, lhs, rhs), lhs.bits * rhs.bits < 16);
        }
    }

    #[test]
    fn the_high_half_of_a_product() {
        for (lhs, rhs) in pairs(5) {
            assert_eq!(lhs.mul_high(rhs, false).bits, (lhs.bits * rhs.bits) >> 5);
            assert_eq!(lhs.mul_high(rhs, true).signed(), (lhs.signed() * rhs.signed()) >> 5);
        }
        let ones = Int::from_signed(-1, 128);
        let min = Int::min_signed(128);
        assert_eq!(ones.mul_high(ones, false).bits, u128::MAX - 1);
        assert_eq!(min.mul_high(min, true).bits, 1 << 126);
        assert_eq!(Int::new(1 << 99, 100).mul_high(Int::new(6, 100), false).bits, 3);
    }
}
