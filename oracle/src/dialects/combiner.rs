//! The operations that reductions and atomics combine values with, in an order that is left open.

use super::elementwise::{definite, elements, of_elements};
use crate::float::{Float, FloatOp};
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
    /// By its name in `gpu`, `nvvm`, `memref` or `llvm`.
    pub fn named(name: &str, ty: &Type) -> Result<Self> {
        let is_float = float_kind(ty).is_ok();
        Ok(match name {
            "add" | "addf" | "fadd" if is_float => Self::Float(FloatOp::Add),
            "mul" | "mulf" if is_float => Self::Float(FloatOp::Mul),
            "minnumf" | "fmin" => Self::Float(FloatOp::MinNum),
            "maxnumf" | "fmax" => Self::Float(FloatOp::MaxNum),
            "minimumf" => Self::Float(FloatOp::Minimum),
            "maximumf" => Self::Float(FloatOp::Maximum),
            "add" | "addi" => Self::Int(IntOp::Add),
            "sub" => Self::Int(IntOp::Sub),
            "mul" | "muli" => Self::Int(IntOp::Mul),
            "and" | "andi" => Self::Int(IntOp::And),
            "or" | "ori" => Self::Int(IntOp::Or),
            "xor" | "xori" => Self::Int(IntOp::Xor),
            "minsi" | "mins" | "min" => Self::Int(IntOp::MinS),
            "maxsi" | "maxs" | "max" => Self::Int(IntOp::MaxS),
            "minui" | "minu" | "umin" => Self::Int(IntOp::MinU),
            "maxui" | "maxu" | "umax" => Self::Int(IntOp::MaxU),
            "assign" | "xchg" => Self::Assign,
            _ => return unsupported(format!("combining with `{name}`")),
        })
    }

    /// Combines scalars, or vectors lane by lane. There is at least one.
    pub fn reduce(self, ty: &Type, terms: &[&Value]) -> Result<Value> {
        let terms = terms.iter().map(|term| elements(term)).collect::<Result<Vec<_>>>()?;
        let lane = |lane: usize| self.scalars(ty.element(), &terms.iter().map(|term| term[lane]).collect::<Vec<_>>());
        Ok(of_elements(ty, (0..terms[0].len()).map(lane).collect::<Result<_>>()?))
    }

    fn scalars(self, ty: &Type, terms: &[Scalar]) -> Result<Scalar> {
        let folded = |combine: &dyn Fn([u128; 2]) -> Scalar| {
            terms[1..].iter().try_fold(terms[0], |sum, &term| definite([sum, term], |bits| Ok(combine(bits))))
        };
        match self {
            Self::Assign => Ok(terms[terms.len() - 1]),
            Self::Int(op) => {
                let width = int_width(ty)?;
                folded(&|[lhs, rhs]| op.wrapping(Int::new(lhs, width), Int::new(rhs, width)).into())
            }
            Self::Float(FloatOp::Add) => {
                let kind = float_kind(ty)?;
                with_bits(terms, |bits| {
                    exact_sum(&bits.iter().map(|&bits| kind.decode(bits)).collect::<Vec<_>>(), kind)
                })
            }
            Self::Float(FloatOp::Mul) => folded(&|_| Scalar::Unspecified),
            Self::Float(op) => {
                let kind = float_kind(ty)?;
                folded(&|bits| {
                    let [lhs, rhs] = bits.map(|bits| Float { bits, kind });
                    op.apply(lhs, rhs).map_or(Scalar::Unspecified, Scalar::from)
                })
            }
        }
    }
}

/// Calls `compute` if every scalar is definite.
pub(super) fn with_bits(scalars: &[Scalar], compute: impl FnOnce(&[u128]) -> Scalar) -> Result<Scalar> {
    let bits: Vec<u128> =
        scalars.iter().filter_map(|scalar| if let Scalar::Bits(bits) = scalar { Some(*bits) } else { None }).collect();
    let poison = scalars.iter().copied().find(|scalar| matches!(scalar, Scalar::Poison(_)));
    Ok(if bits.len() == scalars.len() { compute(&bits) } else { poison.unwrap_or(Scalar::Unspecified) })
}

/// The sum, if no order of adding can round, overflow or meet a denormal. Otherwise it is unspecified.
pub(super) fn exact_sum(terms: &[f64], kind: FloatKind) -> Scalar {
    let lowest_bit = |term: &f64| {
        let (exponent, fraction) = ((term.to_bits() >> 52 & 0x7FF) as i32, term.to_bits() | 1 << 52);
        2_f64.powi(exponent - 1075 + fraction.trailing_zeros() as i32)
    };
    let unit = terms.iter().filter(|&&term| term != 0.0).map(lowest_bit).fold(f64::INFINITY, f64::min);
    let (sum, magnitude) = (terms.iter().sum::<f64>(), terms.iter().map(|term| term.abs()).sum::<f64>());
    let holds =
        |value: f64| kind.decode(kind.encode(value)) == value && Float { bits: kind.encode(value), kind }.is_ordinary();
    // Every partial sum is a multiple of the unit up to the magnitude, and the largest odd one needs the most bits.
    let is_exact = magnitude == 0.0
        || (magnitude / unit < 2_f64.powi(52) && holds(unit) && holds(magnitude) && holds(magnitude - unit));
    let has_open_sign = sum == 0.0 && terms.iter().any(|term| *term == 0.0 && term.is_sign_negative());
    if is_exact && !has_open_sign { Scalar::Bits(kind.encode(sum)) } else { Scalar::Unspecified }
}
