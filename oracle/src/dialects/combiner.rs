//! The operations that reductions and atomics combine values with, in an order that is left open.

use super::elementwise::{all_bits, definite, elements, is_near, of_elements};
use crate::bounds::{self, Ball, Format, Formula, Sum, lowest_bit};
use crate::float::{Float, FloatOp, holds};
use crate::int::IntOp;
use crate::operands::{float_kind, int_width};
use crate::stop::{Result, unsupported};
use crate::{Int, Scalar, Value};
use plumb_ir::{FloatKind, Type};

#[derive(Clone, Copy)]
pub(super) enum Combiner {
    Int(IntOp),
    Float(FloatOp),
    /// It keeps the last.
    Assign,
}

impl Combiner {
    /// By its name in any dialect.
    pub fn named(name: &str, ty: &Type) -> Result<Self> {
        let is_float = float_kind(ty).is_ok();
        Ok(match name {
            "add" | "addf" | "fadd" if is_float => Self::Float(FloatOp::Add),
            "mul" | "mulf" | "fmul" if is_float => Self::Float(FloatOp::Mul),
            "minnumf" | "fmin" => Self::Float(FloatOp::MinNum),
            "maxnumf" | "fmax" => Self::Float(FloatOp::MaxNum),
            "minimumf" | "fminimum" => Self::Float(FloatOp::Minimum),
            "maximumf" | "fmaximum" => Self::Float(FloatOp::Maximum),
            "add" | "addi" => Self::Int(IntOp::Add),
            "sub" => Self::Int(IntOp::Sub),
            "mul" | "muli" => Self::Int(IntOp::Mul),
            "and" | "andi" => Self::Int(IntOp::And),
            "or" | "ori" => Self::Int(IntOp::Or),
            "xor" | "xori" => Self::Int(IntOp::Xor),
            "minsi" | "mins" | "min" | "smin" => Self::Int(IntOp::MinS),
            "maxsi" | "maxs" | "max" | "smax" => Self::Int(IntOp::MaxS),
            "minui" | "minu" | "umin" => Self::Int(IntOp::MinU),
            "maxui" | "maxu" | "umax" => Self::Int(IntOp::MaxU),
            "assign" | "xchg" => Self::Assign,
            _ => return unsupported(format!("combining with `{name}`")),
        })
    }

    /// Combines scalars, or vectors lane by lane, as threads do. There is at least one.
    ///
    /// A float that may round is unspecified, since a device need not round as the bounds assume.
    pub fn reduce(self, ty: &Type, terms: &[&Value]) -> Result<Value> {
        let terms = terms.iter().map(|term| elements(term)).collect::<Result<Vec<_>>>()?;
        let lane = |lane: usize| self.exactly(ty.element(), &terms.iter().map(|term| term[lane]).collect::<Vec<_>>());
        Ok(of_elements(ty, (0..terms[0].len()).map(lane).collect::<Result<_>>()?))
    }

    /// What no terms at all combine to.
    fn identity(self, ty: &Type) -> Result<Scalar> {
        let float = |value: f64| Ok(Scalar::Bits(float_kind(ty)?.encode(value)));
        let int = |make: fn(u32) -> Int| Ok(make(int_width(ty)?).into());
        match self {
            Self::Int(IntOp::Mul) => int(|width| Int::new(1, width)),
            Self::Int(IntOp::And | IntOp::MinU) => int(|width| Int::from_signed(-1, width)),
            Self::Int(IntOp::MinS) => int(Int::max_signed),
            Self::Int(IntOp::MaxS) => int(Int::min_signed),
            Self::Int(_) | Self::Float(FloatOp::Add) => Ok(Scalar::Bits(0)),
            Self::Float(FloatOp::Mul) => float(1.0),
            Self::Float(FloatOp::Minimum) => float(f64::INFINITY),
            Self::Float(FloatOp::Maximum) => float(f64::NEG_INFINITY),
            _ => Ok(Scalar::Unspecified),
        }
    }

    /// Combines from the left.
    pub fn in_order(self, ty: &Type, terms: &[Scalar]) -> Result<Scalar> {
        let Some((&first, rest)) = terms.split_first() else { return self.identity(ty) };
        rest.iter().try_fold(first, |sum, &term| match self {
            Self::Assign => Ok(term),
            Self::Int(op) => definite([sum, term], |[lhs, rhs]| {
                int_width(ty).map(|width| op.wrapping(Int::new(lhs, width), Int::new(rhs, width)).into())
            }),
            Self::Float(op) => {
                let kind = float_kind(ty)?;
                let result = definite([sum, term], |bits| {
                    let [lhs, rhs] = bits.map(|bits| Float { bits, kind });
                    Ok(op.apply(lhs, rhs).map_or(Scalar::Unspecified, Scalar::from))
                })?;
                let is_bounded = result == Scalar::Unspecified && [sum, term].iter().any(is_near);
                Ok(if is_bounded { Formula::Binary(op).bound(kind, &[sum, term]) } else { result })
            }
        })
    }

    /// Combines in any order. A float that some order rounds is only bounded.
    pub fn scalars(self, ty: &Type, terms: &[Scalar]) -> Result<Scalar> {
        let exact = self.exactly(ty, terms)?;
        let format = float_kind(ty).ok().and_then(Format::of).filter(|_| exact == Scalar::Unspecified);
        Ok(match (self, format) {
            (Self::Float(FloatOp::Add), Some(format)) => bounded_sum(terms, format),
            (Self::Float(FloatOp::Mul), Some(format)) => {
                let factors: Option<Vec<Ball>> = terms.iter().map(|&term| Ball::of(term, format.kind)).collect();
                let product = factors.and_then(|factors| bounds::product(&factors, format));
                product.map_or(Scalar::Unspecified, |product| product.scalar(format))
            }
            _ => exact,
        })
    }

    /// Combines in any order. A float that some order rounds is unspecified.
    fn exactly(self, ty: &Type, terms: &[Scalar]) -> Result<Scalar> {
        let exact: fn(&[f64], FloatKind) -> Scalar = match self {
            Self::Float(FloatOp::Add) if !terms.is_empty() => exact_sum,
            Self::Float(FloatOp::Mul) => exact_product,
            _ => return self.in_order(ty, terms),
        };
        let kind = float_kind(ty)?;
        with_bits(terms, |bits| exact(&bits.iter().map(|&bits| kind.decode(bits)).collect::<Vec<_>>(), kind))
    }
}

fn bounded_sum(terms: &[Scalar], format: Format) -> Scalar {
    let mut sum = Sum::new(format);
    for &term in terms {
        sum.add(term, false);
    }
    match sum.result() {
        // A lowering may start from +0, which a -0 among the terms would notice.
        Scalar::Bits(bits) if format.kind.decode(bits) == 0.0 => Ball::ZERO.scalar(format),
        result => result,
    }
}

/// Calls `compute` if every scalar is definite.
pub(super) fn with_bits(scalars: &[Scalar], compute: impl FnOnce(&[u128]) -> Scalar) -> Result<Scalar> {
    Ok(all_bits(scalars).map_or_else(|indefinite| indefinite, |bits| compute(&bits)))
}

/// The product, if no order of multiplying can round, overflow or meet a denormal. Otherwise it is unspecified.
fn exact_product(factors: &[f64], kind: FloatKind) -> Scalar {
    if factors.iter().any(|factor| !factor.is_finite()) {
        return Scalar::Unspecified;
    }
    let magnitudes = || factors.iter().filter(|&&factor| factor != 0.0).map(|factor| factor.abs());
    let odd_part: f64 = magnitudes().map(|factor| factor / lowest_bit(factor)).product();
    let extremes = [magnitudes().map(|own| own.max(1.0)).product(), magnitudes().map(|own| own.min(1.0)).product()];
    let is_exact = odd_part < 2_f64.powi(53)
        && holds(odd_part, kind)
        && extremes.iter().all(|&extreme: &f64| extreme != 0.0 && holds(extreme, kind));
    if is_exact { Scalar::Bits(kind.encode(factors.iter().product())) } else { Scalar::Unspecified }
}

/// The sum, if no order of adding can round, overflow or meet a denormal. Otherwise it is unspecified.
pub(super) fn exact_sum(terms: &[f64], kind: FloatKind) -> Scalar {
    if terms.iter().any(|term| !term.is_finite()) {
        return Scalar::Unspecified;
    }
    let unit = terms.iter().copied().filter(|&term| term != 0.0).map(lowest_bit).fold(f64::INFINITY, f64::min);
    let sum = terms.iter().sum::<f64>();
    let magnitude = terms.iter().map(|term| term.abs()).sum::<f64>();
    let holds = |value: f64| holds(value, kind);
    // Every partial sum is a multiple of the unit up to the magnitude, and the largest odd one needs the most bits.
    let is_exact = magnitude == 0.0
        || (magnitude / unit < 2_f64.powi(52) && holds(unit) && holds(magnitude) && holds(magnitude - unit));
    let has_open_sign = sum == 0.0 && terms.iter().any(|term| *term == 0.0 && term.is_sign_negative());
    if is_exact && !has_open_sign { Scalar::Bits(kind.encode(sum)) } else { Scalar::Unspecified }
}
