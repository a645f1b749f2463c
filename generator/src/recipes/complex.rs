//! Chains of `complex` ops. A complex number never enters the pool, so no other recipe uses it.

use crate::builder::Builder;
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

/// Chains of ops with approximate results, each op with its number of operands. The folders look for the inverse pairs.
const APPROXIMATE: [&[(&str, usize)]; 21] = [
    &[("mul", 2)],
    &[("mul", 2)],
    &[("div", 2)],
    &[("div", 2)],
    &[("abs", 1)],
    &[("angle", 1)],
    &[("sign", 1)],
    &[("exp", 1)],
    &[("expm1", 1)],
    &[("log", 1)],
    &[("log1p", 1)],
    &[("sqrt", 1)],
    &[("rsqrt", 1)],
    &[("sin", 1)],
    &[("cos", 1)],
    &[("tan", 1)],
    &[("tanh", 1)],
    &[("pow", 2)],
    &[("powi", 2)],
    &[("log", 1), ("exp", 1)],
    &[("exp", 1), ("log", 1)],
];

fn apply(b: &mut Builder, name: &str, operands: &[ValueId]) -> Option<ValueId> {
    let ty = match (name, b.ty(operands[0])) {
        ("create", Type::Float(kind)) => Type::Complex(kind),
        ("re" | "im" | "abs" | "angle", Type::Complex(kind)) => Type::Float(kind),
        ("eq" | "neq", _) => Type::I1,
        (_, ty) => ty,
    };
    b.emit(Op::new(format!("complex.{name}")).with_operands(operands), ty)
}

fn with_parts(b: &mut Builder, parts: [u128; 2], kind: FloatKind) -> Option<ValueId> {
    let ty = Type::Float(kind);
    if b.one_in(3) {
        let value = Attr::Array(parts.map(|bits| Attr::Number(bits, ty.clone())).into());
        return b.emit(Op::new("complex.constant").with("value", value), Type::Complex(kind));
    }
    let parts = parts.map(|bits| b.with_bits(&ty, bits));
    apply(b, "create", &parts)
}

/// Any number, with infinities, NaNs and both zeros among its parts.
fn any(b: &mut Builder, kind: FloatKind) -> Option<ValueId> {
    let ty = Type::Float(kind);
    if b.one_in(2) {
        let parts = [b.scalar(&ty), b.scalar(&ty)];
        return apply(b, "create", &parts);
    }
    let parts = if b.one_in(4) { [0, 0] } else { [b.bits(&ty), b.bits(&ty)] };
    with_parts(b, parts, kind)
}

/// Later steps often undo earlier ones, as in `a - b + b`.
pub(super) fn exact(b: &mut Builder) -> Option<()> {
    let kind = b.one_of(&[FloatKind::F32, FloatKind::F64, FloatKind::F32, FloatKind::F16]);
    let mut value = any(b, kind)?;
    let other = any(b, kind)?;
    for _ in 0..=b.below(3) {
        value = match b.one_of(&["add", "sub", "add", "sub", "neg", "conj", "create", "select"]) {
            name @ ("neg" | "conj") => apply(b, name, &[value]),
            "create" => {
                let source = b.one_of(&[value, value, other]);
                let parts = [apply(b, "re", &[value])?, apply(b, "im", &[source])?];
                apply(b, "create", &parts)
            }
            "select" => {
                let operands = [b.known(&Type::I1), value, other];
                b.emit(Op::new("arith.select").with_operands(&operands), Type::Complex(kind))
            }
            name if b.one_in(4) => apply(b, name, &[other, value]),
            name => apply(b, name, &[value, other]),
        }?;
    }
    let comparison = b.one_of(&["eq", "neq"]);
    let results = if b.one_in(4) {
        vec![apply(b, comparison, &[value, other])]
    } else {
        vec![apply(b, "re", &[value]), apply(b, "im", &[value])]
    };
    for result in results.into_iter().flatten() {
        b.offer(result);
    }
    Some(())
}

/// A small number that lies on no branch cut.
fn moderate(b: &mut Builder, kind: FloatKind) -> Option<ValueId> {
    let re = b.between(-8..=8) as f64 / 4.0;
    let im = b.between(-20..=20) as f64 / 4.0;
    let parts = if b.one_in(6) || im == 0.0 { [re.abs().max(1.0), 0.0] } else { [re, im] };
    with_parts(b, parts.map(|part| kind.encode(part)), kind)
}

pub(super) fn approximate(b: &mut Builder) -> Option<()> {
    let kind = b.one_of(&[FloatKind::F32, FloatKind::F64]);
    let mut value = moderate(b, kind)?;
    for &(name, count) in b.one_of(&APPROXIMATE) {
        let other = match (name, count) {
            ("powi", _) => {
                let exponent = b.between(-2..=4);
                b.with_bits(&Type::I32, exponent as u128)
            }
            (_, 2) => moderate(b, kind)?,
            _ => value,
        };
        value = b.roughly(|b| apply(b, name, &[value, other][..count]))?;
    }
    let parts = match b.ty(value) {
        Type::Complex(_) => vec![apply(b, "re", &[value])?, apply(b, "im", &[value])?],
        _ => vec![value],
    };
    b.observe_roughly(&parts)
}
