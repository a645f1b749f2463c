//! The value of an operation on floats whose operands are known.
//!
//! Narrow formats are computed in `f64`. It is so much wider that rounding twice does no harm to a sum, a product, a
//! quotient or a root. Where it would, the first rounding is *to odd*, which keeps the fact that bits were lost.

use super::{FloatOperator, Format, Rounding};

pub(super) fn fold(operator: FloatOperator, format: Format, operands: &[u128]) -> u128 {
    let operand = |position: usize| format.kind().decode(operands[position]);
    let value = match operator {
        FloatOperator::Add => operand(0) + operand(1),
        FloatOperator::Sub => operand(0) - operand(1),
        FloatOperator::Mul => operand(0) * operand(1),
        FloatOperator::Div => operand(0) / operand(1),
        FloatOperator::Rem => operand(0) % operand(1),
        FloatOperator::Sqrt => operand(0).sqrt(),
        FloatOperator::Fma if format == Format::F64 => operand(0).mul_add(operand(1), operand(2)),
        FloatOperator::Fma => sum_to_odd(operand(0) * operand(1), operand(2)),
        FloatOperator::ToIntegral(Rounding::NearestEven) => operand(0).round_ties_even(),
        FloatOperator::ToIntegral(Rounding::NearestAway) => operand(0).round(),
        FloatOperator::ToIntegral(Rounding::Down) => operand(0).floor(),
        FloatOperator::ToIntegral(Rounding::Up) => operand(0).ceil(),
        FloatOperator::ToIntegral(Rounding::TowardZero) => operand(0).trunc(),
        FloatOperator::FromUnsigned if format == Format::F64 => operands[0] as f64,
        FloatOperator::FromUnsigned => integer_to_odd(operands[0]),
        FloatOperator::Convert(from, rounding) => return rounded(from.kind().decode(operands[0]), format, rounding),
    };
    rounded(value, format, Rounding::NearestEven)
}

fn rounded(value: f64, format: Format, rounding: Rounding) -> u128 {
    if value.is_nan() {
        return format.quiet_nan();
    }
    let magnitude_of = |bits: u128| format.kind().decode(bits).abs();
    let nearest = format.kind().encode(value);
    if magnitude_of(nearest) == value.abs() {
        return nearest;
    }
    let inner = if magnitude_of(nearest) < value.abs() { nearest } else { nearest - 1 };
    let outer = inner + 1;
    let is_tie = value.abs() == magnitude_of(inner).midpoint(magnitude_of(outer));
    match rounding {
        Rounding::NearestAway if is_tie => outer,
        Rounding::NearestAway | Rounding::NearestEven => nearest,
        Rounding::Up if value > 0.0 => outer,
        Rounding::Down if value < 0.0 => outer,
        Rounding::Up | Rounding::Down | Rounding::TowardZero => inner,
    }
}

fn sum_to_odd(lhs: f64, rhs: f64) -> f64 {
    let sum = lhs + rhs;
    // Knuth's two-sum gives the error of the rounding exactly.
    let share_of_rhs = sum - lhs;
    let error = (lhs - (sum - share_of_rhs)) + (rhs - share_of_rhs);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        return sum;
    }
    if error > 0.0 { sum.next_up() } else { sum.next_down() }
}

fn integer_to_odd(value: u128) -> f64 {
    let excess = (128 - value.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let loses_bits = value.trailing_zeros() < excess;
    ((value >> excess | u128::from(loses_bits)) << excess) as f64
}
