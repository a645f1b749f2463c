//! What one op, evaluated as it is written, makes of operands that are only bounded.

use super::{Ball, Format};
use crate::float::{Float, FloatOp};
use crate::tolerance::share;
use crate::{Near, Scalar};
use plumb_ir::FloatKind;

/// What an op on floats computes.
#[derive(Clone, Copy)]
pub(crate) enum Formula {
    Binary(FloatOp),
    /// `a × b + c`, fused or not.
    MultiplyAdd,
    Negate,
    /// Rounds to nearest.
    Convert(FloatKind),
    /// With a predicate that is numbered as in `arith.cmpf`.
    Compare(i64),
    Function {
        compute: fn(f64) -> f64,
        curve: Curve,
        is_approximate: bool,
    },
    /// One through which no bound is carried.
    Other,
}

/// What is known of a function, by which its values near a point are bounded.
#[derive(Clone, Copy)]
pub(crate) enum Curve {
    /// It only rises or only falls, from one end of its domain to the other.
    Monotone,
    /// It does so on each side of zero.
    PoleAtZero,
    /// Its slope is between -1 and 1.
    Gentle,
}

impl Formula {
    /// The result for operands of this kind. It is unspecified if one has no bound, or if the result has none.
    pub fn bound(self, kind: FloatKind, operands: &[Scalar]) -> Scalar {
        // A negation must keep the radius to the bit, since `Rewritings` recognizes a number by its radius.
        if let (Self::Negate, &[Scalar::Near(near)]) = (self, operands) {
            return Scalar::Near(Near { bits: near.bits ^ 1 << (near.kind.width() - 1), ..near });
        }
        let mut balls = [Ball::default(); 3];
        for (ball, &operand) in balls.iter_mut().zip(operands) {
            let Some(own) = Ball::of(operand, kind) else { return Scalar::Unspecified };
            *ball = own;
        }
        self.of_balls(kind, &balls[..operands.len().min(3)]).unwrap_or(Scalar::Unspecified)
    }

    pub fn of_balls(self, kind: FloatKind, operands: &[Ball]) -> Option<Scalar> {
        let format = Format::of(kind)?;
        let result = match (self, operands) {
            (Self::Binary(op), &[lhs, rhs]) => binary(op, lhs, rhs, format)?,
            (Self::MultiplyAdd, &[lhs, rhs, addend]) => {
                let product = lhs.times_maybe_fused(rhs, format);
                let is_finite = product.reach() <= format.largest;
                if !is_finite {
                    return None;
                }
                binary(FloatOp::Add, product, addend, format)?
            }
            (Self::Negate, &[only]) => only.negated(),
            (Self::Convert(to), &[only]) => {
                let to = Format::of(to)?;
                let is_widening = to.roundoff <= format.roundoff && to.largest >= format.largest;
                return Some(if is_widening { only } else { only.rounded(to) }.scalar(to));
            }
            (Self::Compare(predicate), &[lhs, rhs]) => return compare(predicate, lhs, rhs).map(Scalar::from),
            (Self::Function { compute, curve, is_approximate }, &[only]) => {
                let image = curve.image(compute, only)?;
                let tolerance = if is_approximate { share(kind) * image.reach().max(1.0) } else { 0.0 };
                image.widened(tolerance).rounded(format)
            }
            _ => return None,
        };
        Some(result.scalar(format))
    }
}

impl Curve {
    /// Holds the function's value at each number of a ball. `None` if one may be no finite number.
    pub fn image(self, compute: fn(f64) -> f64, ball: Ball) -> Option<Ball> {
        let image = match self {
            Self::PoleAtZero if ball.may_be_zero() => return None,
            Self::Monotone | Self::PoleAtZero => Ball::spanning(compute(ball.low()), compute(ball.high())),
            Self::Gentle => Ball::spanning(compute(ball.center), compute(ball.center)).widened(ball.radius),
        };
        image.reach().is_finite().then_some(image)
    }
}

fn binary(op: FloatOp, lhs: Ball, rhs: Ball, format: Format) -> Option<Ball> {
    let are_finite = lhs.center.is_finite() && rhs.center.is_finite();
    let has_nan = lhs.center.is_nan() || rhs.center.is_nan();
    Some(match op {
        FloatOp::MinNum | FloatOp::MaxNum if has_nan => return None,
        _ if has_nan => Ball::exact(f64::NAN),
        FloatOp::Minimum | FloatOp::MinNum => maximum(lhs.negated(), rhs.negated()).negated(),
        FloatOp::Maximum | FloatOp::MaxNum => maximum(lhs, rhs),
        FloatOp::Sub => return binary(FloatOp::Add, lhs, rhs.negated(), format),
        FloatOp::Add if are_finite => lhs.plus(rhs, format),
        FloatOp::Add => Ball::exact(lhs.center + rhs.center),
        FloatOp::Mul if are_finite => lhs.times(rhs, format),
        FloatOp::Div if are_finite && !rhs.may_be_zero() => {
            let corners = [lhs.low(), lhs.high()].map(|dividend| [dividend / rhs.low(), dividend / rhs.high()]);
            let corners = corners.as_flattened().iter().copied();
            let least = corners.clone().fold(f64::INFINITY, f64::min);
            Ball::spanning(least, corners.fold(f64::NEG_INFINITY, f64::max)).rounded(format)
        }
        FloatOp::Mul | FloatOp::Div | FloatOp::Rem => return None,
    })
}

fn maximum(lhs: Ball, rhs: Ball) -> Ball {
    if lhs.low() > rhs.high() {
        lhs
    } else if rhs.low() > lhs.high() {
        rhs
    } else {
        Ball::spanning(lhs.low().max(rhs.low()), lhs.high().max(rhs.high()))
    }
}

/// `None` unless it is the same for all numbers of the two balls.
fn compare(predicate: i64, lhs: Ball, rhs: Ball) -> Option<bool> {
    let float = |value: f64| Float { bits: value.to_bits().into(), kind: FloatKind::F64 };
    let holds = |lhs, rhs| float(lhs).compare(predicate, float(rhs));
    let are_apart = lhs.high() < rhs.low() || rhs.high() < lhs.low();
    if are_apart || lhs.center.is_nan() || rhs.center.is_nan() {
        return holds(lhs.center, rhs.center);
    }
    // The balls overlap, so only a predicate that ignores the order, such as `ord` or `uno`, has one result.
    let if_equal = holds(0.0, 0.0);
    if_equal.filter(|_| holds(0.0, 1.0) == if_equal && holds(1.0, 0.0) == if_equal)
}
