//! The `complex` dialect. A number is one scalar, with the bits of its imaginary part above those of its real part.

use super::elementwise::{self as lanes, operand_type};
use super::{Rule, op};
use crate::Scalar;
use crate::float::{Float, FloatOp};
use crate::machine::Machine;
use crate::operands::{attr, int_width, operands};
use crate::stop::{Result, unsupported};
use num_complex::Complex64;
use plumb_ir::{Attr, FloatKind, Op, Type};

pub(super) const OPS: &[Rule] = &[
    op("complex.constant", &["value"], constant),
    op("complex.create", &[], create),
    op("complex.bitcast", &[], bitcast),
    op("complex.re", &[], |m, op| exactly(m, op, |[[re, _]]| re.into())),
    op("complex.im", &[], |m, op| exactly(m, op, |[[_, im]]| im.into())),
    op("complex.neg", &[], |m, op| exactly(m, op, |[parts]| joined(parts.map(Float::negated)))),
    op("complex.conj", &[], |m, op| exactly(m, op, |[[re, im]]| joined([re, im.negated()]))),
    op("complex.add", &[], |m, op| exactly(m, op, |operands| part_by_part(FloatOp::Add, operands))),
    op("complex.sub", &[], |m, op| exactly(m, op, |operands| part_by_part(FloatOp::Sub, operands))),
    op("complex.eq", &[], |m, op| exactly(m, op, |[lhs, rhs]| (number(lhs) == number(rhs)).into())),
    op("complex.neq", &[], |m, op| exactly(m, op, |[lhs, rhs]| (number(lhs) != number(rhs)).into())),
    op("complex.mul", &[], |m, op| nearly(m, op, |[a, b]| a * b)),
    op("complex.div", &[], |m, op| nearly(m, op, |[a, b]| a.fdiv(b))),
    op("complex.abs", &[], |m, op| nearly(m, op, |[z]| z.norm().into())),
    op("complex.angle", &[], |m, op| nearly(m, op, |[z]| z.arg().into())),
    op("complex.sign", &[], |m, op| nearly(m, op, |[z]| if z.norm() == 0.0 { z } else { z / z.norm() })),
    op("complex.exp", &[], |m, op| nearly(m, op, |[z]| z.exp())),
    op("complex.expm1", &[], |m, op| nearly(m, op, |[z]| z.exp() - 1.0)),
    op("complex.log", &[], |m, op| nearly(m, op, |[z]| z.ln())),
    op("complex.log1p", &[], |m, op| nearly(m, op, |[z]| (z + 1.0).ln())),
    op("complex.sqrt", &[], |m, op| nearly(m, op, |[z]| z.sqrt())),
    op("complex.rsqrt", &[], |m, op| nearly(m, op, |[z]| z.sqrt().finv())),
    op("complex.sin", &[], |m, op| nearly(m, op, |[z]| z.sin())),
    op("complex.cos", &[], |m, op| nearly(m, op, |[z]| z.cos())),
    op("complex.tan", &[], |m, op| nearly(m, op, |[z]| z.tan())),
    op("complex.tanh", &[], |m, op| nearly(m, op, |[z]| z.tanh())),
    op("complex.pow", &[], |m, op| nearly(m, op, |[a, b]| (b * a.ln()).exp())),
    op("complex.powi", &[], integer_power),
    // As its documentation has it: -i * log((x + i * y) / sqrt(x**2 + y**2)).
    op("complex.atan2", &[], |m, op| {
        nearly(m, op, |[y, x]| -Complex64::I * (x + Complex64::I * y).fdiv((x * x + y * y).sqrt()).ln())
    }),
];

fn kind_of(ty: &Type) -> Result<FloatKind> {
    if let Type::Complex(kind) = ty { Ok(*kind) } else { unsupported(format!("the type {ty}")) }
}

fn split(bits: u128, kind: FloatKind) -> [Float; 2] {
    [bits % (1 << kind.width()), bits >> kind.width()].map(|bits| Float { bits, kind })
}

fn joined([re, im]: [Float; 2]) -> Scalar {
    Scalar::Bits(re.bits | im.bits << re.kind.width())
}

/// The real and the imaginary part.
pub(crate) fn parts(number: Scalar, ty: &Type) -> [Scalar; 2] {
    match (number, ty) {
        (Scalar::Bits(bits), &Type::Complex(kind)) => split(bits, kind).map(Scalar::from),
        _ => [number; 2],
    }
}

/// It is poison or unspecified as a whole if either part is.
pub(super) fn of_parts(parts: [Scalar; 2], kind: FloatKind) -> Result<Scalar> {
    lanes::definite(parts, |parts| Ok(joined(parts.map(|bits| Float { bits, kind }))))
}

fn number([re, im]: [Float; 2]) -> Complex64 {
    Complex64::new(re.value(), im.value())
}

fn constant(m: &mut Machine, op: &Op) -> Result<()> {
    let [Attr::Number(re, _), Attr::Number(im, _)] = attr(op, "value", Attr::as_array)? else {
        return unsupported("this constant");
    };
    let number = of_parts([*re, *im].map(Scalar::Bits), kind_of(m.result_type(op)?)?)?;
    m.define(op, number)
}

fn create(m: &mut Machine, op: &Op) -> Result<()> {
    let kind = kind_of(m.result_type(op)?)?;
    let value = lanes::map(m, op, |_, parts| of_parts(parts, kind))?;
    m.define(op, value)
}

/// The bits of a NaN are unspecified.
fn bitcast(m: &mut Machine, op: &Op) -> Result<()> {
    let from = operand_type(m, op)?;
    lanes::define(m, op, |_, [bits]| {
        let has_nan = match *from {
            Type::Complex(kind) => number(split(bits, kind)).is_nan(),
            Type::Float(kind) => Float { bits, kind }.is_nan(),
            _ => false,
        };
        Ok(if has_nan { Scalar::Unspecified } else { Scalar::Bits(bits) })
    })
}

fn exactly<const N: usize>(m: &mut Machine, op: &Op, compute: fn([[Float; 2]; N]) -> Scalar) -> Result<()> {
    let kind = kind_of(operand_type(m, op)?)?;
    lanes::define(m, op, |_, operands: [u128; N]| Ok(compute(operands.map(|bits| split(bits, kind)))))
}

fn part_by_part(operation: FloatOp, [lhs, rhs]: [[Float; 2]; 2]) -> Scalar {
    let parts = operation.apply(lhs[0], rhs[0]).zip(operation.apply(lhs[1], rhs[1]));
    parts.map_or(Scalar::Unspecified, |parts| joined(parts.into()))
}

fn nearly<const N: usize>(m: &mut Machine, op: &Op, compute: fn([Complex64; N]) -> Complex64) -> Result<()> {
    let kind = kind_of(operand_type(m, op)?)?;
    lanes::define(m, op, |m, operands: [u128; N]| {
        let operands = operands.map(|bits| number(split(bits, kind)));
        approximation(m, op, kind, &operands, compute(operands))
    })
}

fn integer_power(m: &mut Machine, op: &Op) -> Result<()> {
    let [base, exponent] = operands(op)?;
    let kind = kind_of(m.type_of(base))?;
    let width = int_width(m.type_of(exponent))?;
    lanes::define(m, op, |m, [base, exponent]| {
        let base = number(split(base, kind));
        let exponent = crate::Int::new(exponent, width).signed();
        approximation(m, op, kind, &[base], (base.ln() * exponent as f64).exp())
    })
}

/// The documentation says nothing of infinities and NaNs, nor of what may overflow or underflow on the way. So the
/// result is unspecified unless its square and those of the operands are within the range of the type.
fn approximation(
    m: &mut Machine,
    op: &Op,
    kind: FloatKind,
    operands: &[Complex64],
    result: Complex64,
) -> Result<Scalar> {
    let is_moderate = |own: &Complex64| {
        let square = Float { bits: kind.encode(own.norm_sqr()), kind };
        *own == Complex64::ZERO || (square.bits != 0 && square.is_ordinary())
    };
    if !operands.iter().chain([&result]).all(is_moderate) {
        return Ok(Scalar::Unspecified);
    }
    let parts = [result.re, result.im].map(|part| m.approximately_beside(part, result.norm(), kind));
    if matches!(m.result_type(op)?, Type::Complex(_)) { of_parts(parts, kind) } else { Ok(parts[0]) }
}
