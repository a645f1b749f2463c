//! What a run shows to the outside.

use crate::float::Float;
use crate::{Int, Scalar};
use plumb_ir::{Name, Signedness, Type};
use std::fmt::{self, Display};

/// The name of an op that records its operand in [`Run::probes`](crate::Run::probes), under its `id` attribute.
///
/// No MLIR knows the op, so passes leave it in place, and a run before a pass can be compared with one after it.
pub const PROBE: &str = "plumb.probe";

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int(i128),
    Float(f64),
    /// A float that the IR does not fix to the last bit, and how far from it another implementation may be.
    Near(f64, f64),
    /// The IR leaves it open.
    Unspecified,
    /// Poison or uninitialized. Printing it is undefined, so only a result or a probe holds it.
    Poison,
}

/// A scalar, which has no shape, or the contents of a tensor, a vector or a memref.
#[derive(Clone, Debug, PartialEq)]
pub struct Datum {
    pub shape: Option<Vec<i64>>,
    pub elements: Vec<Number>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub id: usize,
    /// The number of the thread within its launch, if it is in a kernel.
    pub thread: Option<u64>,
    /// `None` for a value that cannot be read, and for a probe without an operand, which only shows that it ran.
    pub value: Option<Datum>,
}

/// A call of a function that has no body, or a run of an opaque op.
#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Name,
    /// How many numbers had been printed by then.
    pub printed_before: usize,
    pub arguments: Vec<Datum>,
}

impl Call {
    /// Whether a compiled program may make `actual` where its source makes this call.
    pub fn allows(&self, actual: &Self) -> bool {
        self.callee == actual.callee
            && self.printed_before == actual.printed_before
            && self.arguments.len() == actual.arguments.len()
            && self.arguments.iter().zip(&actual.arguments).all(|(own, other)| own.allows(other))
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let arguments: Vec<String> = self.arguments.iter().map(Datum::to_string).collect();
        write!(f, "@{}({})", self.callee, arguments.join(", "))
    }
}

impl Number {
    /// `i1` is 0 or 1, and other integers are signed unless their type says otherwise.
    pub(crate) fn of(scalar: Scalar, ty: &Type) -> Self {
        match (scalar, ty, ty.width()) {
            (Scalar::Poison(_), ..) => Self::Poison,
            (Scalar::Near(near), &Type::Float(kind), _) if near.kind == kind => {
                Self::Near(near.ball().center, near.ball().radius)
            }
            (Scalar::Bits(bits), &Type::Float(kind), _) => Self::Float(Float { bits, kind }.value()),
            (Scalar::Bits(bits), Type::Int(1, _) | Type::Int(_, Signedness::Unsigned), _) => Self::Int(bits as i128),
            (Scalar::Bits(bits), _, Some(width @ 1..=128)) => Self::Int(Int::new(bits, width).signed()),
            _ => Self::Unspecified,
        }
    }

    /// The number that these bits are in an integer or a float type. Those above its width are ignored.
    pub fn of_bits(bits: u128, ty: &Type) -> Self {
        Self::of(Int::new(bits, ty.width().unwrap_or(128)).into(), ty)
    }

    /// Whether it is a value to compare with, as against one that is open or poison.
    pub fn is_definite(self) -> bool {
        !matches!(self, Self::Unspecified | Self::Poison)
    }

    fn radius(self) -> f64 {
        if let Self::Near(_, radius) = self { radius } else { 0.0 }
    }

    /// A number that covers both this one and the one that another run gives in its place. If that run has nudged its
    /// approximate results, two floats that differ become one with a radius.
    pub(crate) fn widened(self, other: Self, is_nudged: bool) -> Self {
        let (Self::Near(own, _) | Self::Float(own), Self::Near(theirs, _) | Self::Float(theirs)) = (self, other) else {
            return if self == other { self } else { Self::Unspecified };
        };
        let is_bounded = self.radius() + other.radius() > 0.0;
        if !is_bounded && self == other {
            return self;
        }
        let distance = (own - theirs).abs();
        // Two bounds that meet are on one result, which each run has reached in another order.
        if distance.is_finite() && (is_nudged || (is_bounded && self.allows(other))) {
            return Self::Near(own, self.radius().max(2.0 * distance + other.radius()).max(f64::MIN_POSITIVE));
        }
        Self::Unspecified
    }

    /// Whether a compiled program may show `actual` where its source shows this.
    pub fn allows(self, actual: Self) -> bool {
        match (self, actual) {
            (Self::Poison, _) => true,
            (_, Self::Poison) => false,
            (Self::Unspecified, _) | (_, Self::Unspecified) => true,
            (Self::Near(a, _) | Self::Float(a), Self::Near(b, _) | Self::Float(b))
                if self.radius() + actual.radius() > 0.0 =>
            {
                (a - b).abs() <= self.radius() + actual.radius()
            }
            _ => self == actual,
        }
    }
}

/// Floats are equal if their bits are, and all NaNs are alike.
impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            (Self::Near(a, _), Self::Near(b, _)) => a == b,
            (Self::Unspecified, Self::Unspecified) | (Self::Poison, Self::Poison) => true,
            _ => false,
        }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Near(value, _) => write!(f, "~{value:?}"),
            Self::Unspecified => f.write_str("?"),
            Self::Poison => f.write_str("poison"),
        }
    }
}

impl Datum {
    pub fn allows(&self, actual: &Self) -> bool {
        self.shape == actual.shape && self.elements.iter().zip(&actual.elements).all(|(own, &other)| own.allows(other))
    }
}

/// Nested lists, as in `[[1, 2], [3, 4]]`.
impl Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fn nested(f: &mut fmt::Formatter, shape: &[i64], elements: &[Number]) -> fmt::Result {
            let Some((&size, inner)) = shape.split_first() else { return elements[0].fmt(f) };
            let length = elements.len() / size.max(1) as usize;
            f.write_str("[")?;
            for row in 0..size as usize {
                f.write_str(if row == 0 { "" } else { ", " })?;
                nested(f, inner, &elements[row * length..][..length])?;
            }
            f.write_str("]")
        }
        nested(f, self.shape.as_deref().unwrap_or_default(), &self.elements)
    }
}
