//! The `math` dialect, and the intrinsics and functions of libm that it is lowered to. All three go by one set of names.

use super::elementwise::{self as lanes, definite, operand_type};
use super::fast_math::{FastMath, Lane};
use super::{Rule, op};
use crate::bounds::{Curve, Formula};
use crate::float::{Float, FloatOp};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, float_kind, int_width, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::{Int, PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Attr, FloatKind, Op};

const FAST_MATH: &[&str] = &["fastmath", "fastmathFlags"];

macro_rules! named {
    ($prefix:literal: $($name:literal)*) => {
        &[$(op(concat!($prefix, $name), FAST_MATH, by_name)),*]
    };
}

pub(super) const FUNCTIONS: &[Rule] = named!("math.":
    "absf" "acos" "acosh" "asin" "asinh" "atan" "atan2" "atanh" "cbrt" "ceil" "clampf" "copysign" "cos" "cosh" "erf" "erfc"
    "exp" "exp2" "expm1" "floor" "fma" "log" "log10" "log1p" "log2" "powf" "round" "roundeven" "rsqrt" "sin" "sinh" "sqrt"
    "tan" "tanh" "trunc");

pub(super) const INTRINSICS: &[Rule] = named!("llvm.intr.":
    "acos" "asin" "atan" "atan2" "ceil" "copysign" "cos" "cosh" "exp" "exp2" "fabs" "floor" "fma" "fmuladd" "log" "log10"
    "log2" "pow" "round" "roundeven" "sin" "sinh" "sqrt" "tan" "tanh" "trunc");

/// Bits of LLVM's `is.fpclass`.
const NAN: i64 = 0x3;
const INFINITE: i64 = 0x204;
const NORMAL: i64 = 0x108;
const FINITE: i64 = 0x1F8;

pub(super) const OPS: &[Rule] = &[
    op("math.absi", &[], absolute),
    op("math.ctlz", &[], leading_zeros),
    op("math.cttz", &[], trailing_zeros),
    op("math.ctpop", &[], ones),
    op("math.ipowi", &[], integer_power),
    op("math.fpowi", FAST_MATH, power),
    op("math.sincos", FAST_MATH, |m, op| sine_and_cosine(m, op).and_then(|pair| m.bind(&op.results, pair))),
    op("math.isnan", &[], |m, op| is_in_class(m, op, NAN)),
    op("math.isinf", &[], |m, op| is_in_class(m, op, INFINITE)),
    op("math.isnormal", &[], |m, op| is_in_class(m, op, NORMAL)),
    op("math.isfinite", &[], |m, op| is_in_class(m, op, FINITE)),
    op("vector.fma", &[], by_name),
    op("llvm.intr.abs", &["is_int_min_poison"], absolute),
    op("llvm.intr.ctlz", &["is_zero_poison"], leading_zeros),
    op("llvm.intr.cttz", &["is_zero_poison"], trailing_zeros),
    op("llvm.intr.ctpop", &[], ones),
    op("llvm.intr.powi", FAST_MATH, power),
    op("llvm.intr.sincos", FAST_MATH, |m, op| {
        sine_and_cosine(m, op).and_then(|pair| m.define(op, Value::Aggregate(pair.into())))
    }),
    op("llvm.intr.is.fpclass", &["bit"], |m, op| is_in_class(m, op, attr(op, "bit", Attr::as_i64)?)),
];

#[derive(Clone, Copy)]
pub(super) enum Function {
    /// Its result in `f64` is exact, or rounds correctly once more.
    Exact(fn(f64) -> f64),
    Approximate(fn(f64) -> f64),
    OfTwo(fn(f64, f64) -> f64),
    CopySign,
    Fused,
    MaybeFused,
    Clamp,
}

/// By their names in libm, for `double`.
const LIBM: [(&str, Function); 33] = {
    use Function::{Approximate, Exact, OfTwo};
    [
        ("fabs", Exact(f64::abs)),
        ("ceil", Exact(f64::ceil)),
        ("floor", Exact(f64::floor)),
        ("round", Exact(f64::round)),
        ("roundeven", Exact(f64::round_ties_even)),
        ("trunc", Exact(f64::trunc)),
        ("sqrt", Exact(f64::sqrt)),
        ("copysign", Function::CopySign),
        ("fma", Function::Fused),
        ("acos", Approximate(libm::acos)),
        ("acosh", Approximate(libm::acosh)),
        ("asin", Approximate(libm::asin)),
        ("asinh", Approximate(libm::asinh)),
        ("atan", Approximate(libm::atan)),
        ("atanh", Approximate(libm::atanh)),
        ("cbrt", Approximate(libm::cbrt)),
        ("cos", Approximate(libm::cos)),
        ("cosh", Approximate(libm::cosh)),
        ("erf", Approximate(libm::erf)),
        ("erfc", Approximate(libm::erfc)),
        ("exp", Approximate(libm::exp)),
        ("exp2", Approximate(libm::exp2)),
        ("expm1", Approximate(libm::expm1)),
        ("log", Approximate(libm::log)),
        ("log10", Approximate(libm::log10)),
        ("log1p", Approximate(libm::log1p)),
        ("log2", Approximate(libm::log2)),
        ("sin", Approximate(libm::sin)),
        ("sinh", Approximate(libm::sinh)),
        ("tan", Approximate(libm::tan)),
        ("tanh", Approximate(libm::tanh)),
        ("atan2", OfTwo(libm::atan2)),
        ("pow", OfTwo(libm::pow)),
    ]
};

/// The functions of libm that a program may call.
pub fn libm_functions() -> impl Iterator<Item = String> {
    LIBM.iter().flat_map(|(name, _)| [(*name).to_owned(), format!("{name}f")])
}

impl Function {
    /// The function of libm with this name, and the type that it takes.
    pub fn in_libm(name: &str) -> Option<(Self, FloatKind)> {
        let find = |name: &str| LIBM.iter().find(|row| row.0 == name).map(|row| row.1);
        find(name)
            .map(|double| (double, FloatKind::F64))
            .or_else(|| Some((find(name.strip_suffix('f')?)?, FloatKind::F32)))
    }

    /// By the last word in the name of an op.
    pub fn of(op: &Op) -> Result<Self> {
        Ok(match op.name.rsplit('.').next().unwrap_or_default() {
            "abs" | "absf" => Self::Exact(f64::abs),
            "rsqrt" => Self::Approximate(|x| 1.0 / x.sqrt()),
            "reciprocal" => Self::Approximate(f64::recip),
            "sigmoid" => Self::Approximate(|x| 1.0 / (1.0 + libm::exp(-x))),
            "fmuladd" => Self::MaybeFused,
            "clampf" => Self::Clamp,
            name => return Self::in_libm(name).map_or_else(|| unsupported("this function"), |found| Ok(found.0)),
        })
    }

    pub fn apply(self, m: &mut Machine, floats: &[Float]) -> Result<Scalar> {
        Ok(match (self, floats) {
            (Self::Exact(compute), [x]) => Scalar::Bits(x.kind.encode(compute(x.value()))),
            (Self::Approximate(compute), [x]) => m.approximately(compute(x.value()), x.kind),
            (Self::OfTwo(compute), [x, y]) => m.approximately(compute(x.value(), y.value()), x.kind),
            // The sign of a NaN is among its unspecified bits.
            (Self::CopySign, [_, sign]) if sign.is_nan() => Scalar::Unspecified,
            (Self::CopySign, [x, sign]) => Scalar::Bits(x.kind.encode(x.value().copysign(sign.value()))),
            (Self::Fused, &[x, y, z]) => x.fused(y, z).into(),
            (Self::MaybeFused, &[x, y, z]) => {
                let fused = x.fused(y, z);
                let apart = FloatOp::Mul.apply(x, y).and_then(|xy| FloatOp::Add.apply(xy, z));
                let is_alike = |apart: Float| apart.bits == fused.bits || (apart.is_nan() && fused.is_nan());
                let bound = || Formula::MultiplyAdd.bound(x.kind, &[x, y, z].map(Scalar::from));
                if apart.is_some_and(is_alike) {
                    fused.into()
                } else {
                    Some(bound()).filter(lanes::is_near).unwrap_or(Scalar::Unspecified)
                }
            }
            // Its documentation does not say which minimum and maximum it takes.
            (Self::Clamp, &[x, least, greatest]) if floats.iter().all(|float| !float.is_nan()) => {
                let below = FloatOp::MinNum.apply(x, greatest).filter(|_| least.value() <= greatest.value());
                below.and_then(|x| FloatOp::MaxNum.apply(x, least)).map_or(Scalar::Unspecified, Scalar::from)
            }
            (Self::Clamp, _) => Scalar::Unspecified,
            _ => return unsupported("this number of operands"),
        })
    }

    /// A call of the function of libm.
    pub fn call(self, m: &mut Machine, kind: FloatKind, arguments: &[Value]) -> Result<Scalar> {
        let scalars = arguments.iter().map(as_scalar).collect::<Result<Vec<_>>>()?;
        match lanes::all_bits(&scalars) {
            Ok(bits) => self.apply(m, &bits.into_iter().map(|bits| Float { bits, kind }).collect::<Vec<_>>()),
            Err(indefinite) => Ok(indefinite),
        }
    }

    fn over<const N: usize>(self, m: &mut Machine, op: &Op) -> Result<Value> {
        let kind = float_kind(operand_type(m, op)?)?;
        lanes::map_floats::<N>(m, op, self.formula(op), Some(kind), |m, floats| self.apply(m, &floats))
    }

    /// How a bound on the operands of this op becomes one on its result.
    pub fn formula(self, op: &Op) -> Formula {
        let curve = match op.name.rsplit('.').next().unwrap_or_default() {
            "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "ceil" | "erf" | "erfc" | "exp"
            | "exp2" | "expm1" | "floor" | "log" | "log10" | "log1p" | "log2" | "round" | "roundeven" | "sigmoid"
            | "sinh" | "sqrt" | "tanh" | "trunc" => Some(Curve::Monotone),
            "reciprocal" | "rsqrt" => Some(Curve::PoleAtZero),
            "abs" | "absf" | "fabs" | "cos" | "sin" | "sincos" => Some(Curve::Gentle),
            _ => None,
        };
        match (self, curve) {
            (Self::Exact(compute), Some(curve)) => Formula::Function { compute, curve, is_approximate: false },
            (Self::Approximate(compute), Some(curve)) => Formula::Function { compute, curve, is_approximate: true },
            (Self::Fused | Self::MaybeFused, _) => Formula::MultiplyAdd,
            _ => Formula::Other,
        }
    }
}

fn by_name(m: &mut Machine, op: &Op) -> Result<()> {
    let function = Function::of(op)?;
    let value = match op.operands.len() {
        1 => function.over::<1>(m, op),
        2 => function.over::<2>(m, op),
        _ => function.over::<3>(m, op),
    }?;
    m.define(op, value)
}

fn sine_and_cosine(m: &mut Machine, op: &Op) -> Result<Vec<Value>> {
    [libm::sin, libm::cos].into_iter().map(|compute| Function::Approximate(compute).over::<1>(m, op)).collect()
}

fn power(m: &mut Machine, op: &Op) -> Result<()> {
    let [base, exponent] = operands(op)?;
    let kind = float_kind(m.type_of(base))?;
    let width = int_width(m.type_of(exponent))?;
    lanes::define(m, op, |m, [bits, exponent]| {
        let base = Float { bits, kind };
        let exponent = Int::new(exponent, width).signed();
        // A large exponent would lose its parity as a float.
        let sign = if exponent % 2 == 0 { 1.0 } else { base.value() };
        let result = m.approximately(libm::pow(base.value().abs(), exponent as f64).copysign(sign), kind);
        let Some(flags) = FastMath::of(op) else { return Ok(result) };
        let operands = &[base.into()];
        flags.apply(m, op, Lane { formula: Formula::Other, kind, operands, result, result_kind: Some(kind) })
    })
}

/// A negative exponent divides, and rounds towards zero.
fn integer_power(m: &mut Machine, op: &Op) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    let value = lanes::map(m, op, |_, scalars| {
        definite(scalars, |bits| {
            let result = match bits.map(|bits| Int::new(bits, width).signed()) {
                [0, ..0] => return undefined(Undefined::NegativePowerOfZero),
                [base @ (1 | -1), exponent @ ..0] => base.pow(u32::from(exponent % 2 != 0)),
                [_, ..0] => 0,
                [base, exponent] => (0..width).rev().fold(1_i128, |power, bit| {
                    power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
                }),
            };
            Ok(Int::from_signed(result, width).into())
        })
    })?;
    m.define(op, value)
}

/// `excluded` has the attribute with which an intrinsic gives poison for one operand, and that operand.
fn of_integer(
    m: &mut Machine,
    op: &Op,
    excluded: (&str, fn(u32) -> u128),
    compute: fn(Int, u32) -> u128,
) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    let excludes = op.attr(excluded.0).and_then(Attr::as_i64) == Some(1);
    lanes::define(m, op, |m, [bits]| match Int::new(bits, width) {
        int if excludes && bits == excluded.1(width) => {
            Ok(m.poison(op, PoisonReason::ExcludedOperand { value: int.signed() }))
        }
        int => Ok(Int::new(compute(int, width), width).into()),
    })
}

fn absolute(m: &mut Machine, op: &Op) -> Result<()> {
    of_integer(m, op, ("is_int_min_poison", |width| 1 << (width - 1)), |int, _| int.signed().unsigned_abs())
}

fn leading_zeros(m: &mut Machine, op: &Op) -> Result<()> {
    of_integer(m, op, ("is_zero_poison", |_| 0), |int, width| (int.unsigned().leading_zeros() + width - 128).into())
}

fn trailing_zeros(m: &mut Machine, op: &Op) -> Result<()> {
    of_integer(m, op, ("is_zero_poison", |_| 0), |int, width| int.unsigned().trailing_zeros().min(width).into())
}

fn ones(m: &mut Machine, op: &Op) -> Result<()> {
    of_integer(m, op, ("", |_| 0), |int, _| int.unsigned().count_ones().into())
}

/// After the two for NaNs, `classes` has a bit for each class of number from -∞ to +∞.
fn is_in_class(m: &mut Machine, op: &Op, classes: i64) -> Result<()> {
    let kind = float_kind(operand_type(m, op)?)?;
    lanes::define(m, op, |_, [bits]| {
        let float = Float { bits, kind };
        let value = kind.decode(bits);
        // On either side come zero, the denormals, the normal numbers and infinity. Bits 5 and 6 are -0 and +0.
        let distance_from_zero = match value {
            _ if float.is_nan() && matches!(classes & NAN, 0 | NAN) => return Ok((classes & NAN != 0).into()),
            _ if float.is_nan() => return Ok(Scalar::Unspecified),
            0.0 => 0,
            _ if value.is_infinite() => 3,
            _ => 1 + u32::from(float.is_ordinary()),
        };
        let bit = if value.is_sign_negative() { 5 - distance_from_zero } else { 6 + distance_from_zero };
        Ok((classes >> bit & 1 == 1).into())
    })
}
