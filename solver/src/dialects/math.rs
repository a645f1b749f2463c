//! The ops of the `math` dialect that have one right result.

use super::{Rule, float, floats, integers, op};
use crate::float::Float;
use crate::term::FloatOperator::{Fma, Sqrt, ToIntegral};
use crate::term::Rounding;

const FAST_MATH: &[&str] = &["fastmath"];

pub(super) const OPS: &[Rule] = &[
    op("math.absi", &[], integers::absolute),
    op("math.ctlz", &[], integers::leading_zeros),
    op("math.cttz", &[], integers::trailing_zeros),
    op("math.ctpop", &[], integers::count_ones),
    op("math.ipowi", &[], integers::power),
    op("math.absf", FAST_MATH, floats::absolute),
    op("math.copysign", FAST_MATH, floats::copy_sign),
    op("math.clampf", FAST_MATH, floats::clamp),
    float("math.ceil", FAST_MATH, ToIntegral(Rounding::Up)),
    float("math.floor", FAST_MATH, ToIntegral(Rounding::Down)),
    float("math.round", FAST_MATH, ToIntegral(Rounding::NearestAway)),
    float("math.roundeven", FAST_MATH, ToIntegral(Rounding::NearestEven)),
    float("math.trunc", FAST_MATH, ToIntegral(Rounding::TowardZero)),
    float("math.sqrt", FAST_MATH, Sqrt),
    float("math.fma", FAST_MATH, Fma),
    op("math.isnan", &[], |e, op| floats::classify(e, op, Float::is_nan)),
    op("math.isinf", &[], |e, op| floats::classify(e, op, Float::is_infinite)),
    op("math.isnormal", &[], floats::is_normal),
    op("math.isfinite", &[], |e, op| floats::classify(e, op, Float::is_finite)),
];
