//! IEEE floats as their bits. Only what rounds is left to Z3's theory of floats.

use crate::int::magnitude;
use crate::term::{ByteConversion, FloatOperator, Format, Operator, Rounding, Term, mask};
use crate::value::Scalar;
use plumb_ir::FloatKind;

#[derive(Clone, Copy)]
pub(crate) struct Float {
    pub bits: Term,
    pub format: Format,
}

impl Float {
    /// The float that these bits stand for, in the format in which its kind is computed.
    pub fn read(bits: Term, kind: FloatKind) -> Self {
        let format = Format::of(kind);
        match kind {
            FloatKind::Byte(_) => {
                Self { bits: Term::apply(Operator::Byte(ByteConversion::Widen(kind)), &[bits], format.width()), format }
            }
            _ => Self { bits, format },
        }
    }

    /// The bits of a result of this kind, which has been computed in [`Format::of`] it.
    pub fn written(self, kind: FloatKind, rounding: Rounding) -> Term {
        match kind {
            FloatKind::Byte(_) => {
                Term::apply(Operator::Byte(ByteConversion::Narrow(kind, rounding)), &[self.bits], kind.width())
            }
            _ => self.bits,
        }
    }

    pub fn apply(operator: FloatOperator, operands: &[Term], format: Format) -> Self {
        Self { bits: Term::apply(Operator::Float(operator, format), operands, format.width()), format }
    }

    pub fn from_int(int: Term, signed: bool, format: Format) -> Self {
        let unsigned = if signed { magnitude(int) } else { int };
        let is_negative = int.is_negative() & Term::truth(signed);
        Self::apply(FloatOperator::FromUnsigned, &[unsigned], format).with_sign(is_negative)
    }

    pub fn converted(self, to: Format, rounding: Rounding) -> Self {
        Self::apply(FloatOperator::Convert(self.format, rounding), &[self.canonical()], to)
    }

    /// Its bits, with one NaN for all. An operator that is abstracted then gives the same result for floats that are alike.
    pub fn canonical(self) -> Term {
        self.is_nan().select(self.bits.like(self.format.quiet_nan()), self.bits)
    }

    pub fn sign(self) -> Term {
        self.bits.is_negative()
    }

    /// The bits of its absolute value.
    pub fn magnitude(self) -> Term {
        self.bits & self.bits.like(!self.format.sign_bit())
    }

    pub fn negated(self) -> Self {
        Self { bits: self.bits ^ self.bits.like(self.format.sign_bit()), ..self }
    }

    pub fn with_sign(self, is_negative: Term) -> Self {
        let sign = is_negative.select(self.bits.like(self.format.sign_bit()), self.bits.like(0));
        Self { bits: self.magnitude() | sign, ..self }
    }

    pub fn is_nan(self) -> Term {
        self.bits.like(self.format.infinity()).ult(self.magnitude())
    }

    pub fn is_signaling(self) -> Term {
        self.is_nan() & !self.bits.bit(self.format.fraction_width() - 1)
    }

    pub fn is_infinite(self) -> Term {
        self.magnitude().is(self.format.infinity())
    }

    pub fn is_finite(self) -> Term {
        self.magnitude().ult(self.bits.like(self.format.infinity()))
    }

    pub fn is_zero(self) -> Term {
        self.magnitude().is(0)
    }

    pub fn is_normal(self) -> Term {
        self.is_finite() & !self.exponent().is(0)
    }

    /// With its bias.
    fn exponent(self) -> Term {
        self.bits.extract(self.format.fraction_width(), self.format.exponent_width())
    }

    /// Whether no observer can tell them apart. All NaNs are alike.
    pub fn is_alike(self, other: Self) -> Term {
        self.bits.equals(other.bits) | (self.is_nan() & other.is_nan())
    }

    /// Whether it is the lesser, where -0 is less than +0. Neither may be a NaN.
    pub fn precedes(self, rhs: Self) -> Term {
        let both_negative = self.sign() & rhs.sign();
        both_negative.select(rhs.bits.slt(self.bits), self.bits.slt(rhs.bits))
    }

    /// `predicate` is numbered as in `arith.cmpf` and `llvm.fcmp`, from 0 to 15.
    pub fn compare(self, predicate: usize, rhs: Self) -> Term {
        let is_unordered = self.is_nan() | rhs.is_nan();
        let is_equal = self.bits.equals(rhs.bits) | (self.is_zero() & rhs.is_zero());
        let is_less = self.precedes(rhs) & !is_equal;
        let is_greater = rhs.precedes(self) & !is_equal;
        // These are eq, gt, ge, lt, le and ne.
        let relations = [is_equal, is_greater, !is_less, is_less, !is_greater, !is_equal];
        match predicate {
            0 => Term::truth(false),
            1..=6 => !is_unordered & relations[predicate - 1],
            7 => !is_unordered,
            8..=13 => is_unordered | relations[predicate - 8],
            14 => is_unordered,
            _ => Term::truth(true),
        }
    }

    /// Rounds towards zero. A value that does not fit gives poison.
    pub fn to_int(self, signed: bool, width: u32) -> Scalar {
        let wide = width.max(self.format.width());
        let number = |value: u128| Term::constant(value, wide);
        let fraction_width = self.format.fraction_width();
        let bias = mask(self.format.exponent_width() - 1);
        let exponent = self.exponent().resize(wide, false);
        // A denormal has no hidden bit, but all of it is shifted out anyway.
        let significand = self.bits.extract(0, fraction_width).resize(wide, false) | number(1 << fraction_width);
        let shift = exponent - number(bias + u128::from(fraction_width));
        let whole = shift.is_negative().select(significand.lshr(-shift), significand << shift);

        let has_few_bits = self.is_finite() & exponent.ult(number(bias + u128::from(width)));
        let largest = match signed {
            true => self.sign().select(number(1 << (width - 1)), number(mask(width) >> 1)),
            false => self.sign().select(number(0), number(mask(width))),
        };
        let bits = self.sign().select(-whole, whole).resize(width, false);
        Scalar { bits, is_poison: !has_few_bits | largest.ult(whole) }
    }
}
