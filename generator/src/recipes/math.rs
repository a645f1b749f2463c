//! The ops of `math`. An approximate result is only compared with bounds, and nothing else uses it.

use super::scalars::is_float;
use crate::builder::Builder;
use crate::builder::Domain::{self, Partial, Total};
use crate::pool::is_integer;
use plumb_ir::{FloatKind, Op, Type};

/// Each with its number of operands.
const OF_FLOATS: [(&str, usize, Domain); 14] = [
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

pub(super) fn of_floats(b: &mut Builder) -> Option<()> {
    let (name, count, domain) = b.one_of(&OF_FLOATS);
    // No conversion takes these, so that a program with one is seldom executed.
    if matches!(name, "math.isinf" | "math.isnormal" | "math.clampf") && !b.one_in(8) {
        return None;
    }
    let existing = b.scalar_where(is_float).filter(|_| !b.one_in(2));
    let first = existing.unwrap_or_else(|| {
        // Rounding changes its behaviour at zero, at each half, and where the floats become whole.
        let (kind, whole) =
            (b.one_of(&FloatKind::NATIVE), b.one_of(&[0.0, 0.0, 0.0, 1.0, 2.0, 1024.0, 8_388_607.0, 1e19]));
        let magnitude = whole + b.one_of(&[0.5, 0.25, 0.75, 0.0, 0.499_999_97]);
        let sign = b.one_of(&[1.0, -1.0]);
        b.with_bits(&Type::Float(kind), kind.encode(sign * magnitude))
    });
    let ty = b.ty(first);
    let operands: Vec<_> = [first].into_iter().chain((1..count).map(|_| b.scalar(&ty))).collect();
    let result = if name.starts_with("math.is") { Type::I1 } else { ty };
    let result = b.pure(Op::new(name).with_operands(&operands), result, domain, None)?;
    b.offer(result);
    Some(())
}

pub(super) fn of_integers(b: &mut Builder) -> Option<()> {
    let value = b.scalar_where(|ty| is_integer(ty) && *ty != Type::Index)?;
    let (ty, name) = (b.ty(value), b.one_of(&["math.absi", "math.ctlz", "math.cttz", "math.ctpop", "math.ipowi"]));
    let (mut op, mut domain) = (Op::new(name).with_operands(&[value]), Total);
    if name == "math.ipowi" {
        let exponent = b.between(-3..=9);
        op.operands.push(b.with_bits(&ty, exponent as u128));
        domain = Partial;
    }
    let result = b.pure(op, ty, domain, None)?;
    b.offer(result);
    Some(())
}

const APPROXIMATE: [&str; 28] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp", "exp2",
    "expm1", "log", "log10", "log1p", "log2", "powf", "powf", "powf", "fpowi", "rsqrt", "sin", "sinh", "tan", "tanh",
];

/// Its operands are small, where no expansion of it has a reason to lose precision.
pub(super) fn approximate(b: &mut Builder) -> Option<()> {
    let (name, kind) = (b.one_of(&APPROXIMATE), b.one_of(&[FloatKind::F32, FloatKind::F64]));
    let is_inverse = ["acos", "asin", "atanh"].contains(&name);
    let first = b.between(-15..=15) as f64 / if is_inverse { 16.0 } else { 4.0 };
    let first = if name.contains("log") || name == "acosh" || name == "rsqrt" { first.abs() + 1.0 } else { first };
    let mut operands = vec![b.with_bits(&Type::Float(kind), kind.encode(first))];
    // The expansions of a power have cases of their own for these.
    let second = b.one_of(&[2.0, 3.0, 1.0, 0.0, -1.0, -2.0, 0.5, -0.5, 0.75, 5.0]);
    match name {
        "atan2" | "powf" => operands.push(b.with_bits(&Type::Float(kind), kind.encode(second))),
        "fpowi" => operands.push(b.with_bits(&Type::I32, second as i128 as u128)),
        _ => {}
    }
    // These two may be fused.
    let names = if ["sin", "cos"].contains(&name) && b.one_in(2) { &["sin", "cos"] } else { &[name][..] };
    let ops = names.iter().map(|name| Op::new(format!("math.{name}")).with_operands(&operands));
    let results: Vec<_> = b.roughly(|b| ops.map(|op| b.emit(op, Type::Float(kind))).collect::<Option<_>>())?;
    b.observe_roughly(&results)
}
