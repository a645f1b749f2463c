//! Each bound against what the processor computes, in many orders and at the edges of the operands.

use super::*;
use crate::float::{Float, FloatOp};
use fastrand::Rng;

fn number(random: &mut Rng, format: Format) -> f64 {
    let scale = 2_f64.powi(random.i32(-6..3));
    format.round(if random.u8(..8) == 0 { random.i8(-3..4).into() } else { (random.f64() * 2.0 - 1.0) * scale })
}

fn definite(value: f64, kind: FloatKind) -> Scalar {
    Scalar::Bits(kind.encode(value))
}

/// Whether the scalar says anything. If it does, it must allow the value.
#[track_caller]
fn assert_holds(scalar: Scalar, kind: FloatKind, value: f64) -> bool {
    let Some(ball) = Ball::of(scalar, kind) else { return false };
    assert!(value == ball.center || (value - ball.center).abs() <= ball.radius, "{value} is outside {ball:?}");
    true
}

/// Combines two of them at a time, in any order.
fn in_some_order(random: &mut Rng, mut values: Vec<f64>, combine: impl Fn(f64, f64) -> f64) -> f64 {
    let is_chain = random.bool();
    let mut last = values.swap_remove(random.usize(..values.len()));
    while !values.is_empty() {
        if !is_chain {
            let position = random.usize(..values.len());
            std::mem::swap(&mut last, &mut values[position]);
        }
        last = combine(last, values.swap_remove(random.usize(..values.len())));
    }
    last
}

#[test]
fn every_order_of_a_sum_or_a_product_is_within_its_bound() {
    let mut random = Rng::with_seed(1);
    let mut bounded = 0;
    for kind in FloatKind::NATIVE.repeat(200) {
        let format = Format::of(kind).unwrap();
        let values: Vec<f64> = (0..random.usize(1..30)).map(|_| number(&mut random, format)).collect();
        let mut sum = Sum::new(format);
        for &value in &values {
            sum.add(definite(value, kind), false);
        }
        let factors = &values[..values.len().min(4)];
        let product = product(&factors.iter().copied().map(Ball::exact).collect::<Vec<_>>(), format).unwrap();
        for _ in 0..10 {
            let added = in_some_order(&mut random, values.clone(), |a, b| format.round(a + b));
            let multiplied = in_some_order(&mut random, factors.to_vec(), |a, b| format.round(a * b));
            bounded += usize::from(assert_holds(sum.result(), kind, added));
            bounded += usize::from(assert_holds(product.scalar(format), kind, multiplied));
        }
    }
    assert_eq!(bounded, 16_000);
}

/// Each of these additions loses half a unit in the last place, which is all that one can lose.
#[test]
fn the_bound_of_a_sum_is_reached() {
    let format = Format::of(FloatKind::F32).unwrap();
    let mut sum = Sum::new(format);
    for value in [1.0].into_iter().chain([format.roundoff; 1000]) {
        sum.add(definite(value, format.kind), false);
    }
    assert_holds(sum.result(), format.kind, 1.0);
    assert!(Ball::of(sum.result(), format.kind).unwrap().low() > 1.0 - 4.0 * format.roundoff);
}

#[test]
fn a_sum_of_small_integers_is_exact() {
    let mut sum = Sum::new(Format::of(FloatKind::F32).unwrap());
    for value in 0..1000 {
        sum.add(definite(value.into(), FloatKind::F32), value % 2 == 0);
    }
    assert_eq!(sum.result(), definite(500.0, FloatKind::F32));
}

#[test]
fn an_op_on_any_numbers_within_bounds_is_within_its_own() {
    use FloatOp::*;
    let mut random = Rng::with_seed(2);
    let mut bounded = 0;
    for kind in FloatKind::NATIVE.repeat(500) {
        let format = Format::of(kind).unwrap();
        let mut operand = || {
            let center = number(&mut random, format);
            let member = format.round(center + number(&mut random, format) * 0.5_f64.powi(random.i32(0..20)));
            let scalar = Ball { center, radius: (member - center).abs() }.widened(f64::MIN_POSITIVE).scalar(format);
            (scalar, Float { bits: kind.encode(member), kind })
        };
        let [(a, x), (b, y), (c, z)] = [operand(), operand(), operand()];
        let mut check = |formula: Formula, operands: &[Scalar], value: f64| {
            bounded += usize::from(assert_holds(formula.bound(kind, operands), kind, value));
        };
        for op in [Add, Sub, Mul, Div, Minimum, Maximum] {
            check(Formula::Binary(op), &[a, b], op.apply(x, y).unwrap().value());
        }
        check(Formula::MultiplyAdd, &[a, b, c], x.fused(y, z).value());
        check(Formula::Negate, &[a], -x.value());
        let functions = [
            (libm::exp as fn(f64) -> f64, Curve::Monotone),
            (f64::floor, Curve::Monotone),
            (f64::recip, Curve::PoleAtZero),
            (libm::sin, Curve::Gentle),
        ];
        for (compute, curve) in functions {
            check(Formula::Function { compute, curve, is_approximate: false }, &[a], format.round(compute(x.value())));
        }
        for predicate in 0..16 {
            let decided = Formula::Compare(predicate).bound(kind, &[a, b]);
            assert!(decided == Scalar::Unspecified || decided == x.compare(predicate, y).unwrap().into());
        }
    }
    assert!(bounded > 22_000, "only {bounded} of 24,000 results have a bound");
}

/// `(x₁ + … + xₙ) × y / z + w`, against forms of it that are multiplied out and regrouped.
#[test]
fn every_rewriting_of_an_expression_is_within_its_bound() {
    let mut random = Rng::with_seed(3);
    let mut bounded = 0;
    for kind in [FloatKind::F32, FloatKind::F64].repeat(500) {
        let format = Format::of(kind).unwrap();
        let terms: Vec<f64> = (0..random.usize(1..8)).map(|_| number(&mut random, format)).collect();
        let [y, z, w] = [(); 3].map(|()| number(&mut random, format));
        let mut rewritings = Rewritings::default();
        let mut apply = |op: FloatOp, lhs: Scalar, rhs: f64| {
            let rhs = Float { bits: kind.encode(rhs), kind };
            let as_written = Float::of(lhs, kind).and_then(|lhs| op.apply(lhs, rhs));
            let as_written = as_written.map_or(Scalar::Unspecified, Scalar::from);
            rewritings.result(Formula::Binary(op), kind, &[lhs, rhs.into()], as_written).unwrap()
        };
        let mut result = definite(terms[0], kind);
        for &term in &terms[1..] {
            result = apply(FloatOp::Add, result, term);
        }
        for (op, operand) in [(FloatOp::Mul, y), (FloatOp::Div, z), (FloatOp::Add, w)] {
            result = apply(op, result, operand);
        }
        let mut parts = vec![w];
        for &term in &terms {
            parts.push(in_some_order(&mut random, vec![term, y, format.round(1.0 / z)], |a, b| format.round(a * b)));
        }
        let rewritten = in_some_order(&mut random, parts, |a, b| format.round(a + b));
        bounded += usize::from(assert_holds(result, kind, rewritten));
    }
    assert!(bounded > 950, "only {bounded} of 1,000 results have a bound");
}
