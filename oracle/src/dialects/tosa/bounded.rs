//! The ops on floats of which some are only bounded, as the results of a long sum are.

use crate::Scalar;
use crate::bounds::{Ball, Format, Formula, Sum};
use crate::dialects::combiner::Combiner;
use crate::dialects::math::Function;
use crate::float::FloatOp;
use crate::machine::Machine;
use plumb_ir::{Attr, Op, Type, ValueId};

/// The format of the op's result, if it is a float and the op computes in no other type.
pub(super) fn format_of(m: &Machine, op: &Op) -> Option<Format> {
    let ty @ &Type::Float(kind) = m.result_type(op).ok()?.element() else { return None };
    Format::of(kind).filter(|_| op.attr("acc_type").and_then(Attr::as_type).is_none_or(|own| own == ty))
}

/// One element of the result, from those that it depends on. `None` if the op carries no bound.
pub(super) fn result(m: &Machine, op: &Op, elements: &[(Scalar, ValueId)]) -> Option<Scalar> {
    let format = format_of(m, op)?;
    let kind = format.kind;
    let scalars: Vec<Scalar> = elements.iter().map(|element| element.0).collect();
    let name = op.name.strip_prefix("tosa.")?;
    if let ("cast", &Type::Float(from)) = (name, m.type_of(elements.first()?.1).element()) {
        return Some(Formula::Convert(kind).bound(from, &scalars));
    }
    // What a NaN does depends on `nan_mode`.
    let ball = |&(scalar, id): &(Scalar, ValueId)| {
        Ball::of(scalar, kind).filter(|ball| *m.type_of(id).element() == Type::Float(kind) && !ball.center.is_nan())
    };
    let balls: Vec<Ball> = elements.iter().map(ball).collect::<Option<_>>()?;
    let combined =
        |operation, scalars: &[Scalar]| Combiner::Float(operation).in_order(&Type::Float(kind), scalars).ok();
    let limit = |name| if let Attr::Number(bits, _) = op.attr(name)? { Some(Scalar::Bits(*bits)) } else { None };
    match name {
        "add" => combined(FloatOp::Add, &scalars),
        "sub" => combined(FloatOp::Sub, &scalars),
        "mul" => combined(FloatOp::Mul, &scalars),
        "maximum" | "reduce_max" | "max_pool2d" => combined(FloatOp::Maximum, &scalars),
        "minimum" | "reduce_min" => combined(FloatOp::Minimum, &scalars),
        "clamp" => {
            let raised = combined(FloatOp::Maximum, &[scalars[0], limit("min_val")?])?;
            combined(FloatOp::Minimum, &[raised, limit("max_val")?])
        }
        "negate" => Some(Formula::Negate.bound(kind, &scalars)),
        "reduce_sum" => Some(sum(balls.into_iter(), format)),
        "avg_pool2d" => Some(mean(sum(balls.into_iter(), format), scalars.len(), format)),
        // The factors come by turns, and then perhaps a bias.
        "matmul" | "conv2d" | "conv3d" | "depthwise_conv2d" => {
            let term =
                |factors: &[Ball]| factors.get(1).map_or(factors[0], |&rhs| factors[0].times_maybe_fused(rhs, format));
            Some(sum(balls.chunks(2).map(term), format))
        }
        _ => Some(Function::of(op).ok()?.formula(op).bound(kind, &scalars)),
    }
}

pub(super) fn sum(terms: impl Iterator<Item = Ball>, format: Format) -> Scalar {
    let mut sum = Sum::new(format);
    for term in terms {
        sum.add(term.scalar(format), false);
    }
    sum.result()
}

/// It may be a product with the reciprocal of the count.
pub(super) fn mean(sum: Scalar, count: usize, format: Format) -> Scalar {
    let reciprocal = Ball::spanning(1.0 / count as f64, 1.0 / count as f64).rounded(format).scalar(format);
    Formula::Binary(FloatOp::Mul).bound(format.kind, &[sum, reciprocal])
}
