//! The ops of `math`. An approximate result is only compared with bounds, and nothing else uses it.

use super::expressions::element_count;
use super::scalars::is_float;
use super::tensors::is_tensor;
use crate::builder::Builder;
use crate::builder::Domain::{self, Partial, Total};
use crate::pool::is_integer;
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

/// The exact functions of floats, each with its number of operands.
pub(super) const OF_FLOATS: [(&str, usize, Domain); 14] = [
    ("math.absf", 1, Total),
    ("math.ceil", 1, Total),
    ("math.floor", 1, Total),
    ("math.round", 1, Total),
    ("math.roundeven", 1, Total),
    ("math.trunc", 1, Total),
    ("math.sqrt", 1, Total),
    ("math.fma", 3, Total),
    ("math.copysign", 2, Partial),
    ("math.clampf", 3, Partial),
    ("math.isnan", 1, Total),
    ("math.isinf", 1, Total),
    ("math.isfinite", 1, Total),
    ("math.isnormal", 1, Total),
];

/// A float where rounding changes its behaviour: near zero, near a half, or where all floats become whole numbers.
fn near_rounding_boundary(b: &mut Builder) -> ValueId {
    let kind = if b.is_model() { FloatKind::F32 } else { b.one_of(&FloatKind::NATIVE) };
    // From 2^23 on an `f32` has no fraction, and 1e19 does not fit an `i64`.
    let whole = b.one_of(&[0.0, 0.0, 0.0, 1.0, 2.0, 1024.0, 8_388_607.0, 1e19]);
    // The last is the greatest `f32` below a half.
    let fraction = b.one_of(&[0.5, 0.25, 0.75, 0.0, 0.499_999_97]);
    let sign = b.one_of(&[1.0, -1.0]);
    b.with_bits(&Type::Float(kind), kind.encode(sign * (whole + fraction)))
}

pub(super) fn of_floats(b: &mut Builder) -> Option<()> {
    let (name, count, domain) = b.one_of(&OF_FLOATS);
    // No pass lowers these, and a program with one is seldom executed, so they are rare.
    if matches!(name, "math.isinf" | "math.isnormal" | "math.clampf") && !b.one_in(8) {
        return None;
    }
    let first = match b.scalar_where(is_float) {
        Some(existing) if !b.one_in(2) => existing,
        _ => near_rounding_boundary(b),
    };
    let ty = b.ty(first);
    let mut operands = vec![first];
    for _ in 1..count {
        operands.push(b.scalar(&ty));
    }
    let result = if name.starts_with("math.is") { Type::I1 } else { ty };
    let result = b.pure(Op::new(name).with_operands(&operands), result, domain, None)?;
    b.offer(result);
    Some(())
}

pub(super) fn of_integers(b: &mut Builder) -> Option<()> {
    let value = b.scalar_where(|ty| is_integer(ty) && *ty != Type::Index)?;
    let ty = b.ty(value);
    let name = b.one_of(&["math.absi", "math.ctlz", "math.cttz", "math.ctpop", "math.ipowi"]);
    let mut op = Op::new(name).with_operands(&[value]);
    let mut domain = Total;
    if name == "math.ipowi" {
        let exponent = b.between(-3..=9);
        op.operands.push(b.with_bits(&ty, exponent as u128));
        domain = Partial;
    }
    let result = b.pure(op, ty, domain, None)?;
    b.offer(result);
    Some(())
}

const APPROXIMATE: [&str; 29] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp", "exp2",
    "expm1", "log", "log10", "log1p", "log2", "powf", "powf", "powf", "fpowi", "rsqrt", "sin", "sincos", "sinh", "tan",
    "tanh",
];

/// A number in the function's domain. It is small, so that no expansion has a reason to lose precision.
fn argument(b: &mut Builder, name: &str) -> f64 {
    let needs_less_than_one = ["acos", "asin", "atanh"].contains(&name);
    let number = b.between(-15..=15) as f64 / if needs_less_than_one { 16.0 } else { 4.0 };
    if name.contains("log") || name == "acosh" || name == "rsqrt" { number.abs() + 1.0 } else { number }
}

/// One element of a vector, or a scalar itself.
fn any_element(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let ty = b.ty(value);
    let Some(shape) = ty.shape() else { return Some(value) };
    let position: Vec<i64> = shape.iter().map(|&size| b.between(0..=size - 1)).collect();
    let op = Op::new("vector.extract").with_operands(&[value]).with("static_position", Attr::i64s(&position));
    b.emit(op, ty.element().clone())
}

pub(super) fn approximate(b: &mut Builder) -> Option<()> {
    let name = b.one_of(&APPROXIMATE);
    let kind = b.one_of(&[FloatKind::F32, FloatKind::F64, FloatKind::F32, FloatKind::F16]);
    let ty = b.container().with_element(Type::Float(kind));
    let is_constant = b.one_in(3);
    let count = if b.one_in(3) { 1 } else { element_count(&ty) };
    let firsts = (0..count).map(|_| kind.encode(argument(b, name))).collect();
    let mut operands = vec![b.literal(&ty, firsts, is_constant)?];
    // The patterns that expand a power have special cases for these exponents.
    let second = b.one_of(&[2.0, 3.0, 1.0, 0.0, -1.0, -2.0, 0.5, -0.5, 0.75, 5.0]);
    let is_constant = is_constant || b.one_in(2);
    match name {
        "atan2" | "powf" => operands.push(b.literal(&ty, vec![kind.encode(second)], is_constant)?),
        "fpowi" => operands.push(b.literal(&ty.with_element(Type::I32), vec![second as i128 as u128], is_constant)?),
        _ => {}
    }
    // A sine and a cosine of one operand may be fused into `math.sincos`.
    let names = if ["sin", "cos"].contains(&name) && b.one_in(2) { &["sin", "cos"] } else { &[name][..] };
    let types = vec![ty.clone(); 1 + usize::from(name == "sincos")];
    for name in names {
        let op = Op::new(format!("math.{name}")).with_operands(&operands);
        for result in b.roughly(|b| b.emit_all(op, &types))? {
            if is_tensor(&ty) {
                b.observe_element_roughly(result)?;
            } else {
                let element = any_element(b, result)?;
                b.observe_roughly(&[element])?;
            }
        }
    }
    Some(())
}
