//! The formats of floats, and their bits.

use rustc_apfloat::{Float, FloatConvert, Round, ieee};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    F16,
    BF16,
    F32,
    F64,
    Byte(ByteFloat),
}

/// A format of 8 bits, of which one is the sign. `rustc_apfloat` has only two of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteFloat {
    fraction_bits: u8,
    bias: u8,
    specials: Specials,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Specials {
    /// The greatest exponent is for infinities and NaNs.
    Ieee,
    /// It has no infinity, and the greatest magnitude is NaN.
    Finite,
    /// It has no infinity, and what would be -0 is NaN.
    UnsignedZero,
}

const fn byte(fraction_bits: u8, bias: u8, specials: Specials) -> FloatKind {
    FloatKind::Byte(ByteFloat { fraction_bits, bias, specials })
}

const SPELLINGS: [(&str, FloatKind); 11] = [
    ("f16", FloatKind::F16),
    ("bf16", FloatKind::BF16),
    ("f32", FloatKind::F32),
    ("f64", FloatKind::F64),
    ("f8E5M2", byte(2, 15, Specials::Ieee)),
    ("f8E5M2FNUZ", byte(2, 16, Specials::UnsignedZero)),
    ("f8E4M3", byte(3, 7, Specials::Ieee)),
    ("f8E4M3FN", byte(3, 7, Specials::Finite)),
    ("f8E4M3FNUZ", byte(3, 8, Specials::UnsignedZero)),
    ("f8E4M3B11FNUZ", byte(3, 11, Specials::UnsignedZero)),
    ("f8E3M4", byte(4, 3, Specials::Ieee)),
];

impl FloatKind {
    /// Those that LLVM has.
    pub const NATIVE: [Self; 4] = [Self::F16, Self::BF16, Self::F32, Self::F64];

    /// In the order of `llvm::APFloat`.
    pub fn of_eight_bits() -> impl Iterator<Item = Self> {
        SPELLINGS[Self::NATIVE.len()..].iter().map(|row| row.1)
    }

    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Byte(_) => 8,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// The bits of the nearest value of this kind.
    #[inline]
    pub fn encode(self, value: f64) -> u128 {
        match self {
            // The processor may give a NaN any bits.
            Self::F32 if !value.is_nan() => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits().into(),
            _ => self.encode_rounding(value, Round::NearestTiesToEven),
        }
    }

    pub fn encode_rounding(self, value: f64, round: Round) -> u128 {
        fn rounded<To: Float>(value: f64, round: Round) -> u128
        where
            ieee::Double: FloatConvert<To>,
        {
            ieee::Double::from_bits(value.to_bits().into()).convert_r(round, &mut false).value.to_bits()
        }
        match self {
            Self::F16 => rounded::<ieee::Half>(value, round),
            Self::BF16 => rounded::<ieee::BFloat>(value, round),
            Self::F32 => rounded::<ieee::Single>(value, round),
            Self::F64 => value.to_bits().into(),
            Self::Byte(format) => format.encode(value, round).into(),
        }
    }

    /// The value that these bits have. Every kind converts to `f64` exactly.
    #[inline]
    pub fn decode(self, bits: u128) -> f64 {
        match self {
            Self::F32 if !f32::from_bits(bits as u32).is_nan() => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits as u64),
            _ => self.decode_in_software(bits),
        }
    }

    fn decode_in_software(self, bits: u128) -> f64 {
        fn widened<From: FloatConvert<ieee::Double>>(bits: u128) -> u128 {
            From::from_bits(bits).convert(&mut false).value.to_bits()
        }
        let double = match self {
            Self::F16 => widened::<ieee::Half>(bits),
            Self::BF16 => widened::<ieee::BFloat>(bits),
            Self::F32 => widened::<ieee::Single>(bits),
            Self::F64 => bits,
            Self::Byte(format) => return format.decode(bits as u8),
        };
        f64::from_bits(double as u64)
    }

    pub(crate) fn spelled(word: &str) -> Option<Self> {
        SPELLINGS.iter().find(|row| row.0 == word).map(|row| row.1)
    }

    pub(crate) fn spelling(self) -> &'static str {
        SPELLINGS.iter().find(|row| row.1 == self).map_or("", |row| row.0)
    }
}

impl ByteFloat {
    const SIGN: u8 = 0x80;

    pub fn least_normal(self) -> f64 {
        self.magnitude(1 << self.fraction_bits)
    }

    /// The bits of the greatest finite value.
    fn largest(self) -> u8 {
        match self.specials {
            Specials::Ieee => 0x7F - (1 << self.fraction_bits),
            Specials::Finite => 0x7E,
            Specials::UnsignedZero => 0x7F,
        }
    }

    /// What these bits would mean if there were no sign and no special values.
    fn magnitude(self, bits: u8) -> f64 {
        let exponent = i32::from(bits >> self.fraction_bits);
        let one = 1_u8 << self.fraction_bits;
        let significand = bits % one + if exponent == 0 { 0 } else { one };
        f64::from(significand) * 2_f64.powi(exponent.max(1) - i32::from(self.bias + self.fraction_bits))
    }

    fn decode(self, bits: u8) -> f64 {
        let magnitude = match (bits & !Self::SIGN, self.specials) {
            (_, Specials::UnsignedZero) if bits == Self::SIGN => f64::NAN,
            (own, _) if own <= self.largest() => self.magnitude(own),
            (own, Specials::Ieee) if own == self.largest() + 1 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & Self::SIGN == 0 { magnitude } else { -magnitude }
    }

    /// Where there is no infinity, what would be one is NaN.
    fn encode(self, value: f64, round: Round) -> u8 {
        let has_negative_zero = self.specials != Specials::UnsignedZero;
        if value.is_nan() {
            return if has_negative_zero { 0x7F } else { Self::SIGN };
        }
        let size = value.abs();
        let is_negative = value.is_sign_negative();
        let below = (0..=self.largest()).rfind(|&bits| self.magnitude(bits) <= size).unwrap_or(0);
        let middle = f64::midpoint(self.magnitude(below), self.magnitude(below + 1));
        let goes_up = match round {
            _ if size == self.magnitude(below) || size.is_infinite() => size.is_infinite(),
            Round::NearestTiesToEven => size > middle || (size == middle && below % 2 == 1),
            Round::NearestTiesToAway => size >= middle,
            Round::TowardPositive => !is_negative,
            Round::TowardNegative => is_negative,
            Round::TowardZero => false,
        };
        // The bits after those of the largest value are infinity, or else NaN.
        let bits = below + u8::from(goes_up);
        if is_negative && (bits != 0 || has_negative_zero) { bits | Self::SIGN } else { bits }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_as_in_apfloat<F: Float + FloatConvert<ieee::Double>>(name: &str)
    where
        ieee::Double: FloatConvert<F>,
    {
        use Round::*;
        let kind = FloatKind::spelled(name).unwrap();
        let double =
            |own: F| f64::from_bits(FloatConvert::<ieee::Double>::convert(own, &mut false).value.to_bits() as u64);
        let assert_same = |a: f64, b: f64| assert!(a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan(), "{a} {b}");
        for bits in 0..256 {
            assert_same(kind.decode(bits), double(F::from_bits(bits)));
            for value in (0..40).map(|step| kind.decode(bits) * f64::from(step) / 16.0) {
                for round in [NearestTiesToEven, NearestTiesToAway, TowardPositive, TowardNegative, TowardZero] {
                    // Unlike LLVM's, this port forgets the sign of a value that rounds to the bits of NaN.
                    let mirrored = if value.is_sign_negative() { -round } else { round };
                    let size = ieee::Double::from_bits(value.abs().to_bits().into());
                    let theirs = double(size.convert_r(mirrored, &mut false).value).copysign(value);
                    assert_same(kind.decode(kind.encode_rounding(value, round)), theirs);
                }
            }
        }
    }

    #[test]
    fn eight_bits_round_as_in_apfloat() {
        assert_as_in_apfloat::<ieee::Float8E5M2>("f8E5M2");
        assert_as_in_apfloat::<ieee::Float8E4M3FN>("f8E4M3FN");
    }
}
