//! Bounds for an expression that a compiler may regroup, multiply out, factor or fuse.
//!
//! They depend on the whole expression: `(1e30 - 1e30) + 1.0` is exact as it is written, and not when it is regrouped.

use super::{Ball, Curve, Format, Formula, lowest_bit};
use crate::Scalar;
use crate::float::{FloatOp, holds};
use crate::stop::{Cause, Limit, Result, stop};
use plumb_ir::FloatKind;
use rustc_hash::FxHashMap;

/// Each takes about 70 bytes.
const MAX_RESULTS: usize = 1 << 20;

/// An estimate of a reciprocal that has been refined once is off by no more than so many roundings.
const ROUNDINGS_OF_A_RECIPROCAL: f64 = 8.0;

/// What is known of an expression once it is multiplied out into a sum of products.
#[derive(Clone, Copy)]
struct Expansion {
    /// Each term is a multiple of this power of two, which is at most 1.
    unit: f64,
    /// The sum of the terms' magnitudes.
    size: f64,
    /// The same if no operand counts for less than 1. No part of any rewriting is greater.
    magnitude: f64,
    terms: f64,
    /// The most roundings that the factors of one term take.
    depth: f64,
    /// How far the radii of the operands can move the unrounded value.
    inherited: f64,
}

impl Expansion {
    fn of_operand(ball: Ball) -> Self {
        Self {
            unit: if ball.center == 0.0 { 1.0 } else { lowest_bit(ball.center).min(1.0) },
            size: ball.center.abs(),
            magnitude: ball.reach().max(1.0),
            terms: 1.0,
            depth: 0.0,
            inherited: ball.radius,
        }
    }

    fn sum(self, other: Self) -> Self {
        Self {
            unit: self.unit.min(other.unit),
            size: self.size + other.size,
            magnitude: self.magnitude + other.magnitude,
            terms: self.terms + other.terms,
            depth: self.depth.max(other.depth),
            inherited: self.inherited + other.inherited,
        }
    }

    fn product(self, other: Self) -> Self {
        Self {
            unit: self.unit * other.unit,
            size: self.size * other.size,
            magnitude: self.magnitude * other.magnitude,
            terms: self.terms * other.terms,
            depth: self.depth + other.depth + 1.0,
            inherited: self.size * other.inherited + self.inherited * (other.size + other.inherited),
        }
    }

    /// The reciprocal of this expression, whose value is in `ball`, as one more operand.
    fn reciprocal(self, ball: Ball) -> Option<Self> {
        let image = Curve::PoleAtZero.image(f64::recip, ball)?;
        let center = ball.center.recip();
        let own = Self::of_operand(Ball { center, radius: image.radius + (image.center - center).abs() });
        // Divisors may be multiplied with each other.
        Some(Self { magnitude: own.magnitude * self.magnitude, depth: ROUNDINGS_OF_A_RECIPROCAL, ..own })
    }

    /// What holds of both.
    fn widest(self, other: Self) -> Self {
        Self {
            unit: self.unit.min(other.unit),
            size: self.size.max(other.size),
            magnitude: self.magnitude.max(other.magnitude),
            terms: self.terms.max(other.terms),
            depth: self.depth.max(other.depth),
            inherited: self.inherited.max(other.inherited),
        }
    }

    /// Whether this kind holds every multiple of the unit up to the magnitude, as an ordinary number.
    fn is_exact_in(self, kind: FloatKind) -> bool {
        // Of two multiples in a row one is odd, and the largest odd one needs the most bits.
        self.magnitude / self.unit < 2_f64.powi(52)
            && holds(self.unit, kind)
            && holds(self.magnitude, kind)
            && holds(self.magnitude - self.unit, kind)
    }

    /// How far any two rewritings can be apart. `None` if one may overflow.
    fn radius(self, format: Format) -> Option<f64> {
        let roundings = self.terms + self.depth;
        let rounding = format.growth(roundings)? * (self.size + self.inherited);
        let underflow = 2.0 * roundings * self.terms * format.underflow * self.magnitude;
        (self.magnitude * format.least_normal <= 1.0).then_some(self.inherited + 2.0 * (rounding + underflow))
    }
}

/// The expansion of each result that may be rewritten.
///
/// Values carry no history, so it is kept by the magnitude and the radius of the number. It then follows that number
/// through loops, calls and memory, and an unrelated value that is equal to it only gets a wider bound than it needs.
#[derive(Clone, Default)]
pub(crate) struct Rewritings(FxHashMap<[u64; 2], Expansion>);

fn key(ball: Ball) -> [u64; 2] {
    [ball.center.abs().to_bits().rotate_left(32), ball.radius.to_bits().rotate_left(32)]
}

impl Rewritings {
    /// The result of an op that may be rewritten. `as_written` is that of its own order, if its operands are definite
    /// or zeros.
    pub fn result(
        &mut self,
        formula: Formula,
        kind: FloatKind,
        operands: &[Scalar],
        as_written: Scalar,
    ) -> Result<Scalar> {
        if self.0.len() >= MAX_RESULTS {
            return stop(Cause::Limit(Limit::Rewritable(MAX_RESULTS)));
        }
        let balls: Option<Vec<Ball>> = operands.iter().map(|&operand| Ball::of(operand, kind)).collect();
        Ok(balls.and_then(|balls| self.of_balls(formula, kind, &balls, as_written)).unwrap_or(Scalar::Unspecified))
    }

    fn of_balls(&mut self, formula: Formula, kind: FloatKind, balls: &[Ball], as_written: Scalar) -> Option<Scalar> {
        let picks = matches!(formula, Formula::Binary(op) if op.picks_an_operand());
        if balls.iter().any(|ball| !ball.center.is_finite()) {
            return formula.of_balls(kind, balls).filter(|_| picks);
        }
        if let Formula::Function { compute, curve, .. } = formula {
            return Formula::Function { compute, curve, is_approximate: true }.of_balls(kind, balls);
        }
        let expansion = self.expansion(formula, balls)?;
        let result_kind = if let Formula::Convert(to) = formula { to } else { kind };
        let is_exact = !matches!(formula, Formula::Binary(FloatOp::Div))
            && expansion.is_exact_in(kind)
            && expansion.is_exact_in(result_kind);
        let result = match (formula, as_written) {
            (Formula::Compare(_), Scalar::Bits(_)) if is_exact => return Some(as_written),
            // A comparison may become that of a difference with zero, and be regrouped as that.
            (Formula::Compare(_), _) => {
                let radius = expansion.radius(Format::of(kind)?)?;
                return formula.of_balls(kind, &[Ball { radius, ..balls[0] }, Ball::exact(balls[1].center)]);
            }
            // Rewriting can change the sign of a zero even without `nsz`: `-1 × (a - a)` is -0, and `-a + a` is +0.
            (_, Scalar::Bits(bits)) if is_exact && result_kind.decode(bits) == 0.0 => {
                Ball::ZERO.scalar(Format::of(result_kind)?)
            }
            (_, Scalar::Bits(_)) if is_exact => as_written,
            _ if picks || matches!(formula, Formula::Convert(_)) => {
                let loosened: Vec<Ball> = balls.iter().map(|ball| ball.widened(Ball::ZERO.radius)).collect();
                return formula.of_balls(kind, &loosened);
            }
            _ => {
                let format = Format::of(kind)?;
                Ball { center: format.round(center(formula, balls)?), radius: expansion.radius(format)? }.scalar(format)
            }
        };
        let known = self.0.entry(key(Ball::of(result, result_kind)?)).or_insert(expansion);
        *known = known.widest(expansion);
        Some(result)
    }

    fn expansion(&self, formula: Formula, balls: &[Ball]) -> Option<Expansion> {
        let of = |ball: Ball| self.0.get(&key(ball)).copied().unwrap_or_else(|| Expansion::of_operand(ball));
        Some(match (formula, balls) {
            (Formula::Binary(FloatOp::Rem), _) => return None,
            (Formula::Binary(FloatOp::Mul), &[lhs, rhs]) => of(lhs).product(of(rhs)),
            (Formula::Binary(FloatOp::Div), &[lhs, rhs]) => of(lhs).product(of(rhs).reciprocal(rhs)?),
            (Formula::Binary(_) | Formula::Compare(_), &[lhs, rhs]) => of(lhs).sum(of(rhs)),
            (Formula::MultiplyAdd, &[lhs, rhs, addend]) => of(lhs).product(of(rhs)).sum(of(addend)),
            (Formula::Negate | Formula::Convert(_), &[only]) => of(only),
            _ => return None,
        })
    }
}

/// The op's result on the centers of its operands.
fn center(formula: Formula, balls: &[Ball]) -> Option<f64> {
    Some(match (formula, balls) {
        (Formula::Binary(FloatOp::Add), [lhs, rhs]) => lhs.center + rhs.center,
        (Formula::Binary(FloatOp::Sub), [lhs, rhs]) => lhs.center - rhs.center,
        (Formula::Binary(FloatOp::Mul), [lhs, rhs]) => lhs.center * rhs.center,
        (Formula::Binary(FloatOp::Div), [lhs, rhs]) => lhs.center / rhs.center,
        (Formula::MultiplyAdd, [lhs, rhs, addend]) => lhs.center.mul_add(rhs.center, addend.center),
        (Formula::Negate, [only]) => -only.center,
        _ => return None,
    })
}
