//! Exact IEEE arithmetic in each format: the one copy that `arith` and `llvm` share.

use crate::{Int, Scalar};
use plumb_ir::{FloatKind, Type};
use rustc_apfloat::{Float as _, Round, Status, ieee};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Float {
    pub bits: u128,
    pub kind: FloatKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Minimum,
    Maximum,
    MinNum,
    MaxNum,
}

/// Evaluates `$body` with `$format` naming the software float type of a kind, for a float that is [`Float::widened`].
macro_rules! in_format {
    ($kind:expr, $format:ident => $body:expr) => {
        match $kind {
            FloatKind::F16 => in_format!(@ ieee::Half, $format, $body),
            FloatKind::BF16 => in_format!(@ ieee::BFloat, $format, $body),
            FloatKind::F32 => in_format!(@ ieee::Single, $format, $body),
            FloatKind::F64 | FloatKind::Byte(_) => in_format!(@ ieee::Double, $format, $body),
        }
    };
    (@ $concrete:ty, $format:ident, $body:expr) => {{
        type $format = $concrete;
        $body
    }};
}

impl Float {
    /// `None` unless the scalar is definite.
    pub fn of(scalar: Scalar, kind: FloatKind) -> Option<Self> {
        if let Scalar::Bits(bits) = scalar { Some(Self { bits, kind }) } else { None }
    }

    #[inline]
    pub fn value(self) -> f64 {
        self.kind.decode(self.bits)
    }

    /// Arithmetic on 8 bits is done in `f64`, which is so much wider that rounding twice does no harm.
    fn widened(self) -> Self {
        if self.kind.width() == 8 { self.convert(FloatKind::F64, Round::NearestTiesToEven) } else { self }
    }

    /// With the bits of a result that has been computed from widened floats.
    fn narrowed(bits: u128, kind: FloatKind) -> Self {
        Self { bits: if kind.width() == 8 { kind.encode(FloatKind::F64.decode(bits)) } else { bits }, kind }
    }

    #[inline]
    pub fn is_nan(self) -> bool {
        self.value().is_nan()
    }

    /// Whether every device treats it alike: it is no NaN, no infinity, no denormal and no negative zero.
    pub fn is_ordinary(self) -> bool {
        let is_denormal = matches!(self.kind, FloatKind::Byte(format) if self.value().abs() < format.least_normal());
        (!is_denormal && in_format!(self.kind, F => F::from_bits(self.widened().bits).is_normal())) || self.bits == 0
    }

    /// `self * factor + addend`, rounded once.
    pub fn fused(self, factor: Self, addend: Self) -> Self {
        let [a, b, c] = [self, factor, addend].map(|float| float.widened().bits);
        let bits =
            in_format!(self.kind, F => F::from_bits(a).mul_add(F::from_bits(b), F::from_bits(c)).value.to_bits());
        Self::narrowed(bits, self.kind)
    }

    pub fn negated(self) -> Self {
        let Self { bits, kind } = self.widened();
        Self::narrowed(bits ^ 1 << (kind.width() - 1), self.kind)
    }

    pub fn convert(self, kind: FloatKind, round: Round) -> Self {
        Self { bits: kind.encode_rounding(self.value(), round), kind }
    }

    pub fn from_int(int: Int, signed: bool, kind: FloatKind) -> Self {
        let bits = in_format!(kind, F => {
            if signed { F::from_i128(int.signed()) } else { F::from_u128(int.unsigned()) }.value.to_bits()
        });
        Self::narrowed(bits, kind)
    }

    /// Rounds towards zero. `None` if the result does not fit.
    pub fn to_int(self, signed: bool, width: u32) -> Option<Int> {
        let wide = ieee::Double::from_bits(self.value().trunc().abs().to_bits().into());
        let magnitude = wide.to_u128_r(128, Round::TowardZero, &mut false);
        let negative = self.value() <= -1.0;
        let largest = match (signed, negative) {
            (true, true) => Int::min_signed(width).unsigned(),
            (true, false) => Int::max_signed(width).unsigned(),
            (false, true) => 0,
            (false, false) => Int::from_signed(-1, width).unsigned(),
        };
        let fits = !magnitude.status.contains(Status::INVALID_OP) && magnitude.value <= largest;
        fits.then(|| Int::new(if negative { magnitude.value.wrapping_neg() } else { magnitude.value }, width))
    }

    /// `predicate` is numbered as in `arith.cmpf` and `llvm.fcmp`.
    pub fn compare(self, predicate: i64, rhs: Self) -> Option<bool> {
        let order = self.value().partial_cmp(&rhs.value());
        // After `false` come oeq, ogt, oge, olt, ole, one and ord. Then come ueq to une, uno and `true`.
        let ordered = |relation: i64| {
            order.is_some_and(|o| {
                [o.is_eq(), o.is_gt(), o.is_ge(), o.is_lt(), o.is_le(), o.is_ne(), true][relation as usize]
            })
        };
        match predicate {
            0 => Some(false),
            1..=7 => Some(ordered(predicate - 1)),
            8..=13 => Some(order.is_none() || ordered(predicate - 8)),
            14 => Some(order.is_none()),
            15 => Some(true),
            _ => None,
        }
    }
}

/// Whether it is an ordinary number of this kind, without rounding.
pub(crate) fn holds(value: f64, kind: FloatKind) -> bool {
    let float = Float { bits: kind.encode(value), kind };
    float.value() == value && float.is_ordinary()
}

/// The type of the scale in `arith.scaling_extf`, which holds only an exponent. Expanding that op makes constants,
/// conversions and bitcasts of it, and no more of it is modelled.
const SCALE: &str = "f8E8M0FNU";

pub(crate) fn is_scale(ty: &Type) -> bool {
    matches!(ty, Type::Opaque(name) if &**name == SCALE)
}

/// The bits of a constant such as `8.0 : f8E8M0FNU`.
pub(crate) fn scale_constant(text: &str) -> Option<u128> {
    let value: f64 = text.strip_suffix(SCALE)?.trim_end_matches([' ', ':']).parse().ok()?;
    scale_bits(value.log2().round().exp2())
}

pub(crate) fn scale_value(bits: u128) -> f64 {
    if bits == 0xFF { f64::NAN } else { 2_f64.powi(bits as i32 - 127) }
}

/// `None` for a value that is no power of two in range. How that rounds is left open.
pub(crate) fn scale_bits(value: f64) -> Option<u128> {
    (0..=0xFF).find(|&bits| scale_value(bits) == value || (bits == 0xFF && value.is_nan()))
}

impl From<Float> for Scalar {
    fn from(float: Float) -> Self {
        Self::Bits(float.bits)
    }
}

impl FloatOp {
    /// Whether it is a minimum or a maximum.
    pub fn picks_an_operand(self) -> bool {
        matches!(self, Self::Minimum | Self::Maximum | Self::MinNum | Self::MaxNum)
    }

    /// Whether this is a sum or a product whose result has been rounded.
    pub fn has_rounded(self, [lhs, rhs, result]: [f64; 3]) -> bool {
        let rhs = if self == Self::Sub { -rhs } else { rhs };
        match self {
            Self::Add | Self::Sub => result - lhs != rhs || result - rhs != lhs,
            Self::Mul => lhs.mul_add(rhs, -result) != 0.0,
            _ => false,
        }
    }

    /// `None` where the result is left open.
    #[inline]
    pub fn apply(self, lhs: Float, rhs: Float) -> Option<Float> {
        self.in_hardware(lhs, rhs).or_else(|| self.in_software(lhs, rhs))
    }

    /// `None` for the cases that need care. `f64` is so much wider than `f32` that rounding twice does no harm.
    #[inline]
    fn in_hardware(self, lhs: Float, rhs: Float) -> Option<Float> {
        let kind @ (FloatKind::F32 | FloatKind::F64) = lhs.kind else { return None };
        let (a, b) = (lhs.value(), rhs.value());
        let result = match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Minimum | Self::MinNum if a < b => a,
            Self::Minimum | Self::MinNum if a > b => b,
            Self::Maximum | Self::MaxNum if a > b => a,
            Self::Maximum | Self::MaxNum if a < b => b,
            _ => return None,
        };
        (!result.is_nan()).then(|| Float { bits: kind.encode(result), kind })
    }

    fn in_software(self, lhs: Float, rhs: Float) -> Option<Float> {
        let may_signal = lhs.kind.width() == 8 && (lhs.is_nan() || rhs.is_nan());
        let bits = in_format!(lhs.kind, F => {
            let (a, b) = (F::from_bits(lhs.widened().bits), F::from_bits(rhs.widened().bits));
            let lhs_is_less = a < b || (a.is_neg_zero() && b.is_pos_zero());
            let result = match self {
                Self::Add => (a + b).value,
                Self::Sub => (a - b).value,
                Self::Mul => (a * b).value,
                Self::Div => (a / b).value,
                Self::Rem => a.c_fmod(b).value,
                Self::Minimum | Self::Maximum if a.is_nan() || b.is_nan() => F::NAN,
                // Of +0 and -0 they give either.
                Self::MinNum | Self::MaxNum if a.is_zero() && b.is_zero() && lhs.bits != rhs.bits => return None,
                // Whether a signaling NaN is ignored differs between LLVM's versions and targets.
                Self::MinNum | Self::MaxNum if may_signal || a.is_signaling() || b.is_signaling() => return None,
                Self::MinNum | Self::MaxNum if a.is_nan() => b,
                Self::MinNum | Self::MaxNum if b.is_nan() => a,
                Self::Minimum | Self::MinNum => if lhs_is_less { a } else { b },
                Self::Maximum | Self::MaxNum => if lhs_is_less { b } else { a },
            };
            result.to_bits()
        });
        Some(Float::narrowed(bits, lhs.kind))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_processor_computes_what_apfloat_does() {
        use FloatOp::*;
        let mut random = fastrand::Rng::with_seed(1);
        for kind in [FloatKind::F32, FloatKind::F64] {
            for _ in 0..5_000 {
                let bits = random.u128(..1 << kind.width());
                let changed = (random.u128(..1 << kind.width()) >> random.u32(..kind.width())) ^ bits;
                let [lhs, rhs] = [bits, changed].map(|bits| Float { bits, kind });
                for op in [Add, Sub, Mul, Div, Minimum, Maximum, MinNum, MaxNum] {
                    let bits = |result: Option<Float>| result.map(|float| float.bits);
                    assert_eq!(bits(op.apply(lhs, rhs)), bits(op.in_software(lhs, rhs)), "{op:?} {lhs:?} {rhs:?}");
                }
            }
        }
    }
}
