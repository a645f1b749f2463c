//! The ops that work element by element, and stretch dimensions of size 1.

use super::Number::{self, Float, Int};
use super::{constants, extreme, fitting, input, range, with_numbers, zero_point};
use crate::dialects::math::Function;
use crate::dialects::tensor::tabulate;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, float_kind, int_width};
use crate::stop::{Result, undefined, unsupported};
use crate::{Scalar, Undefined};
use plumb_ir::{Attr, Op, Type};

const RESCALE: &[&str] = &["scale32", "rounding_mode", "per_channel", "input_unsigned", "output_unsigned"];

pub(in crate::dialects) const OPS: &[Rule] =
    &[
        op("tosa.add", &[], |m, op| arithmetic(m, op, |a, b| a + b, |a, b| a + b)),
        op("tosa.sub", &[], |m, op| arithmetic(m, op, |a, b| a - b, |a, b| a - b)),
        op("tosa.mul", &[], multiply),
        op("tosa.intdiv", &[], |m, op| {
            of_ints(m, op, |[a, b], width| {
                a.checked_div(b).map_or_else(|| undefined(Undefined::DivisionByZero), |own| fitting(own, width))
            })
        }),
        op("tosa.abs", &[], |m, op| match float_kind(m.result_type(op)?) {
            Ok(_) => function(m, op),
            Err(_) => of_ints(m, op, |[a], width| fitting(a.abs(), width)),
        }),
        op("tosa.negate", &[], negate),
        op("tosa.maximum", &["nan_mode"], |m, op| each(m, op, 2, |numbers| Ok(extreme(op, numbers, true)))),
        op("tosa.minimum", &["nan_mode"], |m, op| each(m, op, 2, |numbers| Ok(extreme(op, numbers, false)))),
        op("tosa.clamp", &["min_val", "max_val", "nan_mode"], clamp),
        op("tosa.bitwise_and", &[], |m, op| of_ints(m, op, |[a, b], _| Ok(a & b))),
        op("tosa.bitwise_or", &[], |m, op| of_ints(m, op, |[a, b], _| Ok(a | b))),
        op("tosa.bitwise_xor", &[], |m, op| of_ints(m, op, |[a, b], _| Ok(a ^ b))),
        op("tosa.bitwise_not", &[], |m, op| of_ints(m, op, |[a], _| Ok(!a))),
        op("tosa.logical_and", &[], |m, op| of_ints(m, op, |[a, b], _| Ok(a & b))),
        op("tosa.logical_or", &[], |m, op| of_ints(m, op, |[a, b], _| Ok(a | b))),
        op("tosa.logical_xor", &[], |m, op| of_ints(m, op, |[a, b], _| Ok(a ^ b))),
        op("tosa.logical_not", &[], |m, op| of_ints(m, op, |[a], _| Ok(!a))),
        op("tosa.logical_left_shift", &[], |m, op| of_ints(m, op, |[a, b], width| Ok(a << amount(b, width)?))),
        op("tosa.logical_right_shift", &[], |m, op| {
            of_ints(m, op, |[a, b], width| Ok(unsigned(a, width) >> amount(b, width)?))
        }),
        op("tosa.arithmetic_right_shift", &["round"], |m, op| {
            let rounds = is_set(op, "round");
            of_ints(m, op, |[a, b], width| {
                Ok((a >> amount(b, width)?) + if rounds && b > 0 { a >> (b - 1) & 1 } else { 0 })
            })
        }),
        op("tosa.clz", &[], |m, op| {
            of_ints(m, op, |[a], width| Ok((unsigned(a, width).leading_zeros() + width - 128).into()))
        }),
        op("tosa.equal", &[], |m, op| each(m, op, 2, |own| Ok(Some(Int((own[0] == own[1]).into()))))),
        op("tosa.greater", &[], |m, op| each(m, op, 2, |own| Ok(Some(Int((own[0] > own[1]).into()))))),
        op("tosa.greater_equal", &[], |m, op| each(m, op, 2, |own| Ok(Some(Int((own[0] >= own[1]).into()))))),
        op("tosa.select", &[], |m, op| each(m, op, 3, |own| Ok(Some(own[if own[0] == Int(0) { 2 } else { 1 }])))),
        op("tosa.cast", &[], cast),
        op("tosa.rescale", RESCALE, rescale),
        op("tosa.apply_scale", &["rounding_mode"], apply_scale),
        op("tosa.ceil", &[], function),
        op("tosa.floor", &[], function),
        op("tosa.exp", &[], function),
        op("tosa.log", &[], function),
        op("tosa.pow", &[], function),
        op("tosa.sin", &[], function),
        op("tosa.cos", &[], function),
        op("tosa.tanh", &[], function),
        op("tosa.erf", &[], function),
        op("tosa.sigmoid", &[], function),
        op("tosa.rsqrt", &[], function),
        op("tosa.reciprocal", &[], function),
    ];

fn is_set(op: &Op, name: &str) -> bool {
    op.attr(name).and_then(Attr::as_i64) == Some(1)
}

fn unsigned(int: i128, width: u32) -> i128 {
    int & ((1 << width) - 1)
}

fn amount(bits: i128, width: u32) -> Result<u32> {
    u32::try_from(bits)
        .ok()
        .filter(|&bits| bits < width)
        .map_or_else(|| undefined(Undefined::ShiftOutOfRange { width, amount: bits }), Ok)
}

/// Stretches the dimensions of size 1 to those of `other`, and says whether the two shapes can be broadcast.
fn stretch(shape: &mut [i64], other: &[i64]) -> bool {
    if shape.len() != other.len() {
        return false;
    }
    for (own, &size) in shape.iter_mut().zip(other) {
        if *own == 1 {
            *own = size;
        } else if size != 1 && size != *own {
            return false;
        }
    }
    true
}

/// Computes each element of the result from its index, and from those of the first `count` operands.
fn broadcast(
    m: &mut Machine,
    op: &Op,
    count: usize,
    compute: impl Fn(&mut Machine, &[i64], &[Number]) -> Result<Scalar>,
) -> Result<()> {
    let inputs = (0..count).map(|operand| input(m, op, operand)).collect::<Result<Vec<_>>>()?;
    let mut shape = inputs[0].shape.clone();
    for input in &inputs {
        if !stretch(&mut shape, &input.shape) {
            return undefined(Undefined::InvalidBroadcast { from: input.shape.clone(), to: shape });
        }
    }
    tabulate(m, op, shape, |m, index| {
        let mut elements = Vec::new();
        for (input, &id) in inputs.iter().zip(&op.operands) {
            let own: Vec<i64> = index.iter().zip(&input.shape).map(|(index, size)| index % size).collect();
            elements.push((input.get(m, &own)?, id));
        }
        with_numbers(m, op, &elements, |m, numbers| compute(m, index, numbers))
    })
}

/// `compute` gives `None` where the result is left open.
fn each(m: &mut Machine, op: &Op, count: usize, compute: impl Fn(&[Number]) -> Result<Option<Number>>) -> Result<()> {
    let ty = m.result_type(op)?;
    broadcast(m, op, count, |_, _, numbers| {
        compute(numbers)?.map_or(Ok(Scalar::Unspecified), |number| number.scalar(ty))
    })
}

fn of_ints<const N: usize>(m: &mut Machine, op: &Op, compute: impl Fn([i128; N], u32) -> Result<i128>) -> Result<()> {
    let width = int_width(m.result_type(op)?)?;
    each(m, op, N, |numbers| {
        let mut ints = [0; N];
        for (int, number) in ints.iter_mut().zip(numbers) {
            *int = number.int()?;
        }
        Ok(Some(Int(compute(ints, width)?)))
    })
}

fn arithmetic(m: &mut Machine, op: &Op, on_ints: fn(i128, i128) -> i128, on_floats: fn(f64, f64) -> f64) -> Result<()> {
    match float_kind(m.result_type(op)?) {
        Ok(_) => each(m, op, 2, |own| Ok(Some(Float(on_floats(own[0].float(), own[1].float()))))),
        Err(_) => of_ints(m, op, |[a, b], width| fitting(on_ints(a, b), width)),
    }
}

/// Without a shift, a product keeps its low bits.
fn multiply(m: &mut Machine, op: &Op) -> Result<()> {
    match (zero_point(m, op, 2)?, float_kind(m.result_type(op)?)) {
        (0, Ok(_)) => arithmetic(m, op, |a, b| a * b, |a, b| a * b),
        (0, _) => of_ints(m, op, |[a, b], _| Ok(a.wrapping_mul(b))),
        (shift, _) => of_ints(m, op, |[a, b], width| fitting((a * b + (1 << amount(shift, 64)? >> 1)) >> shift, width)),
    }
}

fn negate(m: &mut Machine, op: &Op) -> Result<()> {
    let (before, after) = (zero_point(m, op, 1)?, zero_point(m, op, 2)?);
    if float_kind(m.result_type(op)?).is_ok() {
        return each(m, op, 1, |own| Ok(Some(Float(-own[0].float()))));
    }
    of_ints(m, op, |[a], width| {
        let negated = fitting(before - a + after, width.max(32))?;
        let (least, greatest) = range(width, false);
        Ok(negated.clamp(least, greatest))
    })
}

fn clamp(m: &mut Machine, op: &Op) -> Result<()> {
    let ty = m.result_type(op)?;
    let bound =
        |name| Number::of(attr(op, name, |own| if let Attr::Number(bits, _) = own { Some(*bits) } else { None })?, ty);
    let (least, greatest) = (bound("min_val")?, bound("max_val")?);
    each(m, op, 1, |own| Ok(extreme(op, &[own[0], least], true).and_then(|own| extreme(op, &[own, greatest], false))))
}

/// A float becomes the nearest integer that fits.
fn cast(m: &mut Machine, op: &Op) -> Result<()> {
    let to = m.result_type(op)?.element();
    each(m, op, 1, |own| {
        Ok(match (own[0], to) {
            (Float(float), _) if float.is_nan() && float_kind(to).is_err() => None,
            (number, Type::Int(1, _)) => Some(Int((number.float() != 0.0).into())),
            // It would be rounded twice, first to an `f64`.
            (Int(int), Type::Float(_)) if int.unsigned_abs() >> 53 != 0 => None,
            (number, Type::Float(_)) => Some(Float(number.float())),
            (Float(float), _) => {
                let (least, greatest) = range(int_width(to)?.min(64), false);
                Some(Int((float.round_ties_even() as i128).clamp(least, greatest)))
            }
            (int, _) => Some(int),
        })
    })
}

fn function(m: &mut Machine, op: &Op) -> Result<()> {
    let function = Function::of(op)?;
    let kind = float_kind(m.result_type(op)?)?;
    broadcast(m, op, op.operands.len(), |m, _, numbers| {
        if numbers.len() == 2 && numbers[0].float() <= 0.0 {
            return Ok(Scalar::Unspecified);
        }
        let floats = numbers.iter().map(|number| crate::float::Float { bits: kind.encode(number.float()), kind });
        function.apply(m, &floats.collect::<Vec<_>>())
    })
}

/// `value × multiplier ÷ 2^shift`, rounded. The multiplier has 32 bits, or else 16.
pub(super) fn scaled(op: &Op, [value, multiplier, shift]: [i128; 3], is_wide: bool) -> Result<i128> {
    if multiplier < 0 || !(2..=62).contains(&shift) || (is_wide && !crate::Int::fits_signed(value, shift as u32)) {
        return undefined(Undefined::InvalidScale { value, multiplier, shift });
    }
    fitting(rounded(op, [value, multiplier, shift], is_wide)?, 32)
}

fn rounded(op: &Op, [value, multiplier, shift]: [i128; 3], may_round_twice: bool) -> Result<i128> {
    let mode = op.attr("rounding_mode").map(Attr::to_string).unwrap_or_default();
    if mode.contains("INEXACT") {
        return unsupported("inexact rounding");
    }
    let again = if may_round_twice && mode.contains("DOUBLE") && shift > 31 {
        (if value >= 0 { 1 } else { -1 }) << 30
    } else {
        0
    };
    let half = (1 << amount(shift, 64)?) >> 1;
    Ok((value.wrapping_mul(multiplier) + half + again) >> shift)
}

/// It is no op of the specification, and lowerings give it what `rescale` must not be given.
fn apply_scale(m: &mut Machine, op: &Op) -> Result<()> {
    let ty = m.result_type(op)?;
    let value = crate::dialects::elementwise::map(m, op, |m, scalars: [Scalar; 3]| {
        let elements: Vec<_> = scalars.into_iter().zip(op.operands.iter().copied()).collect();
        with_numbers(m, op, &elements, |_, own| {
            match rounded(op, [own[0].int()?, own[1].int()?, own[2].int()?], true)? {
                result if crate::Int::fits_signed(result, 32) => Int(result).scalar(ty),
                _ => Ok(Scalar::Unspecified),
            }
        })
    })?;
    m.define(op, value)
}

fn rescale(m: &mut Machine, op: &Op) -> Result<()> {
    let multipliers = constants(m, op, 1)?;
    let shifts = constants(m, op, 2)?;
    let ty = m.result_type(op)?;
    let from = int_width(m.type_of(op.operands[0]))?;
    let to = int_width(ty)?.min(64);
    let read = |int: i128, width, flag| if is_set(op, flag) { unsigned(int, width) } else { int };
    let before = read(zero_point(m, op, 3)?, from, "input_unsigned");
    let after = read(zero_point(m, op, 4)?, to, "output_unsigned");
    let (least, greatest) = range(to, is_set(op, "output_unsigned"));
    broadcast(m, op, 1, |_, index, own| {
        let channel = index.last().filter(|_| is_set(op, "per_channel")).map_or(0, |&channel| channel as usize);
        let Some((multiplier, shift)) = multipliers.get(channel).zip(shifts.get(channel)) else {
            return undefined(Undefined::MissingScale { channel });
        };
        let value = read(own[0].int()?, from, "input_unsigned") - before;
        let result = scaled(op, [value, multiplier.int()?, shift.int()?], is_set(op, "scale32"))?;
        Int(fitting(result + after, 32)?.clamp(least, greatest)).scalar(ty)
    })
}
