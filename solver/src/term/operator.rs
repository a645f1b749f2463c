//! What a term can compute.

use super::ByteConversion;
use plumb_ir::FloatKind;

/// Each means what it does in SMT-LIB, a division by zero and a shift beyond the width included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Constant(u128),
    Variable(usize),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// The upper half of the product at twice the width.
    MulHighS,
    MulHighU,
    DivS,
    DivU,
    RemS,
    RemU,
    Shl,
    ShrS,
    ShrU,
    Equal,
    LessS,
    LessU,
    Select,
    Extract {
        low: u32,
    },
    ExtendS,
    ExtendU,
    /// With the format of its result. A NaN that it gives is always [`Format::quiet_nan`].
    Float(FloatOperator, Format),
    Byte(ByteConversion),
}

/// The operations on floats that round. All others are built from those on bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatOperator {
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`, which SMT-LIB lacks. Z3 is told only that it is a function.
    Rem,
    Sqrt,
    Fma,
    ToIntegral(Rounding),
    Convert(Format, Rounding),
    FromUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    NearestEven,
    NearestAway,
    Down,
    Up,
    TowardZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    F16,
    BF16,
    F32,
    F64,
}

impl Operator {
    pub fn commutes(self) -> bool {
        use Operator::*;
        matches!(self, And | Or | Xor | Add | Mul | MulHighS | MulHighU | Equal)
            || matches!(self, Float(FloatOperator::Add | FloatOperator::Mul, _))
    }
}

impl Format {
    /// The one in which floats of this kind are computed. `f64` is so much wider than 8 bits that rounding twice does no harm.
    pub fn of(kind: FloatKind) -> Self {
        match kind {
            FloatKind::F16 => Self::F16,
            FloatKind::BF16 => Self::BF16,
            FloatKind::F32 => Self::F32,
            FloatKind::F64 | FloatKind::Byte(_) => Self::F64,
        }
    }

    pub fn kind(self) -> FloatKind {
        match self {
            Self::F16 => FloatKind::F16,
            Self::BF16 => FloatKind::BF16,
            Self::F32 => FloatKind::F32,
            Self::F64 => FloatKind::F64,
        }
    }

    pub fn width(self) -> u32 {
        self.kind().width()
    }

    pub fn exponent_width(self) -> u32 {
        match self {
            Self::F16 => 5,
            Self::BF16 | Self::F32 => 8,
            Self::F64 => 11,
        }
    }

    /// Without the hidden bit.
    pub fn fraction_width(self) -> u32 {
        self.width() - self.exponent_width() - 1
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    pub fn infinity(self) -> u128 {
        super::mask(self.exponent_width()) << self.fraction_width()
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction_width() - 1)
    }
}
