//! Floats that the IR does not fix to the last bit, with a sound bound on how far off each can be.
//!
//! An open order or a fast-math flag leaves a set of results that are all right. The oracle keeps a center, and a
//! radius around it within which that whole set lies. Later ops widen the radius by what they may add.

mod formula;
mod reduction;
mod rewriting;

use crate::Scalar;
use crate::marks::PAYLOAD_BITS;
pub(crate) use formula::{Curve, Formula};
use plumb_ir::FloatKind;
pub(crate) use reduction::{Sum, product};
pub(crate) use rewriting::Rewritings;
use rustc_apfloat::Round;

/// A finite float that is within a radius of a center.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Near {
    /// The bits of the center.
    pub(crate) bits: u64,
    pub(crate) kind: FloatKind,
    pub(crate) radius: Radius,
}

/// The leading bits of a positive `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Radius(pub u32);

impl Radius {
    const DROPPED_BITS: u32 = 63 - PAYLOAD_BITS;

    /// Rounds up, by more than the arithmetic that has computed the radius can have rounded down.
    pub fn at_least(radius: f64) -> Self {
        let padded = radius.max(f64::MIN_POSITIVE) * (1.0 + 1e-9);
        Self(padded.to_bits().div_ceil(1 << Self::DROPPED_BITS) as u32)
    }

    #[inline]
    pub fn value(self) -> f64 {
        f64::from_bits(u64::from(self.0) << Self::DROPPED_BITS)
    }
}

impl Near {
    pub(crate) fn ball(self) -> Ball {
        Ball { center: self.kind.decode(self.bits.into()), radius: self.radius.value() }
    }

    /// A float of its kind that is just below all that it may be, and one that is just above.
    pub fn enclosure(self) -> [f64; 2] {
        let ball = self.ball();
        let below = self.kind.encode_rounding(ball.low().next_down(), Round::TowardNegative);
        let above = self.kind.encode_rounding(ball.high().next_up(), Round::TowardPositive);
        [below, above].map(|bits| self.kind.decode(bits))
    }

    /// Whether it is a zero of which only the sign is open.
    pub(crate) fn is_zero(self) -> bool {
        self.ball().center == 0.0 && self.radius == Radius::at_least(0.0)
    }
}

/// What rounding can do in one kind of float.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub kind: FloatKind,
    /// The most by which rounding to nearest changes a normal number, as a share of it.
    pub roundoff: f64,
    /// No less than the most by which it changes any other.
    pub underflow: f64,
    pub least_normal: f64,
    pub largest: f64,
}

impl Format {
    /// `None` for the formats of 8 bits, in which no bound would say anything.
    pub fn of(kind: FloatKind) -> Option<Self> {
        // 2 to a power, made from the biased exponent of an `f64`. It is never less than the least normal one.
        let power = |exponent: i32| f64::from_bits(((1023 + exponent.max(-1022)) as u64) << 52);
        let (precision, max_exponent) = match kind {
            FloatKind::F16 => (11, 15),
            FloatKind::BF16 => (8, 127),
            FloatKind::F32 => (24, 127),
            FloatKind::F64 => (53, 1023),
            FloatKind::Byte(_) => return None,
        };
        Some(Self {
            kind,
            roundoff: power(-precision),
            underflow: power(2 - max_exponent - precision),
            least_normal: power(1 - max_exponent),
            largest: power(max_exponent) * (2.0 - power(1 - precision)),
        })
    }

    #[inline]
    pub fn round(self, value: f64) -> f64 {
        match self.kind {
            FloatKind::F64 => value,
            FloatKind::F32 => (value as f32).into(),
            kind => kind.decode(kind.encode(value)),
        }
    }

    /// The most by which rounding changes a number of up to this magnitude.
    #[inline]
    pub fn rounding_error(self, magnitude: f64) -> f64 {
        let power_of_two = f64::from_bits(magnitude.to_bits() >> 52 << 52);
        power_of_two * self.roundoff + self.underflow
    }

    /// The share by which so many roundings in a row can change a number. `None` if it is too large to be of use.
    pub fn growth(self, roundings: f64) -> Option<f64> {
        let share = roundings * self.roundoff;
        (share < 0.5).then(|| share / (1.0 - share))
    }
}

/// The real numbers within a radius of a center. With a radius of 0 it is one definite float, perhaps no finite one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ball {
    pub center: f64,
    pub radius: f64,
}

impl Ball {
    pub fn exact(center: f64) -> Self {
        Self { center, radius: 0.0 }
    }

    /// `None` for poison, and for what is unspecified.
    #[inline]
    pub fn of(scalar: Scalar, kind: FloatKind) -> Option<Self> {
        match scalar {
            Scalar::Bits(bits) => Some(Self::exact(kind.decode(bits))),
            Scalar::Near(near) if near.kind == kind => Some(near.ball()),
            _ => None,
        }
    }

    /// A zero of either sign.
    pub const ZERO: Self = Self { center: 0.0, radius: f64::MIN_POSITIVE };

    /// One that holds both ends, and an `f64` more on either side in case those have been rounded.
    pub fn spanning(first: f64, second: f64) -> Self {
        let center = f64::midpoint(first, second);
        let slack = first.abs().max(second.abs()) * f64::EPSILON * 2.0;
        Self { center, radius: (first - second).abs() / 2.0 + slack + f64::MIN_POSITIVE }
    }

    pub fn is_exact(self) -> bool {
        self.radius == 0.0
    }

    pub fn low(self) -> f64 {
        if self.is_exact() { self.center } else { (self.center - self.radius).next_down() }
    }

    pub fn high(self) -> f64 {
        if self.is_exact() { self.center } else { (self.center + self.radius).next_up() }
    }

    /// The greatest magnitude in it.
    #[inline]
    pub fn reach(self) -> f64 {
        self.center.abs() + self.radius
    }

    pub fn may_be_zero(self) -> bool {
        self.center.abs() <= self.radius
    }

    pub fn widened(self, by: f64) -> Self {
        Self { radius: self.radius + by, ..self }
    }

    #[inline]
    pub fn negated(self) -> Self {
        Self { center: -self.center, ..self }
    }

    /// What its numbers round to, and those numbers themselves. Its center may be the rounded result of an op on `f64`.
    #[inline]
    pub fn rounded(self, format: Format) -> Self {
        let error = if self.is_exact() { 0.0 } else { 2.0 * format.rounding_error(self.reach()) };
        Self { center: format.round(self.center), radius: self.radius + error }
    }

    #[inline]
    pub fn plus(self, other: Self, format: Format) -> Self {
        Self { center: self.center + other.center, radius: self.radius + other.radius }.rounded(format)
    }

    #[inline]
    pub fn times(self, other: Self, format: Format) -> Self {
        self.unrounded_product(other).rounded(format)
    }

    /// As [`Self::times`], for a product that may be fused with a sum, and so may not be rounded at all.
    #[inline]
    pub fn times_maybe_fused(self, other: Self, format: Format) -> Self {
        let product = self.times(other, format);
        let has_rounded = || match format.kind {
            FloatKind::F64 => self.center.mul_add(other.center, -product.center) != 0.0,
            _ => product.center != self.center * other.center,
        };
        if product.is_exact() && has_rounded() && product.center.is_finite() {
            return product.widened(format.rounding_error(product.reach()));
        }
        product
    }

    #[inline]
    fn unrounded_product(self, other: Self) -> Self {
        let center = self.center * other.center;
        if self.radius + other.radius == 0.0 {
            return Self::exact(center);
        }
        // The last term keeps a radius that underflows from looking exact.
        Self { center, radius: self.center.abs() * other.radius + self.radius * other.reach() + f64::MIN_POSITIVE }
    }

    /// It is unspecified if it may be beyond the finite floats.
    pub fn scalar(self, format: Format) -> Scalar {
        let kind = format.kind;
        let bits = kind.encode(self.center);
        if self.is_exact() {
            return Scalar::Bits(bits);
        }
        let ball = self.widened((kind.decode(bits) - self.center).abs());
        if ball.reach() <= format.largest {
            Scalar::Near(Near { bits: bits as u64, kind, radius: Radius::at_least(ball.radius) })
        } else {
            Scalar::Unspecified
        }
    }
}

/// The value of the lowest bit that is set in a finite number other than zero.
#[inline]
pub(crate) fn lowest_bit(value: f64) -> f64 {
    let bits = value.abs().to_bits();
    // The sign and the exponent take 12 bits, and a power of two has no others.
    let is_power_of_two = bits << 12 == 0;
    if is_power_of_two { value.abs() } else { value.abs() - f64::from_bits(bits & (bits - 1)) }
}

#[cfg(test)]
mod tests;
