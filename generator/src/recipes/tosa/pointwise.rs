//! The steps that work element by element.

use super::{ELEMENTS, I8, RARE_ELEMENTS, named};
use crate::builder::Builder;
use crate::recipes::scalars::is_float;
use plumb_ir::{Attr, Type, ValueId};

pub(super) fn binary(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    const FOR_FLOATS: &[&str] = &["add", "sub", "maximum", "minimum", "mul"];
    const FOR_I64: &[&str] = &["add", "sub", "maximum", "minimum"];
    const FOR_NARROW_INTEGERS: &[&str] = &[
        "mul",
        "bitwise_and",
        "bitwise_or",
        "bitwise_xor",
        "logical_left_shift",
        "logical_right_shift",
        "arithmetic_right_shift",
    ];
    let (shape, mut element) = b.parts(tensor);
    let name = match element {
        Type::Float(_) => b.one_of(FOR_FLOATS),
        Type::I32 => b.one_of(&[FOR_I64, FOR_NARROW_INTEGERS, &["intdiv"]].concat()),
        Type::I1 => b.one_of(&["logical_and", "logical_or", "logical_xor"]),
        Type::I64 => b.one_of(FOR_I64),
        _ => b.one_of(FOR_NARROW_INTEGERS),
    };
    let mut op = named(name, &[tensor, b.partner(tensor)?]);
    if name.ends_with("shift") {
        let amount = b.between(0..=i64::from(element.width()?) - 1);
        op.operands[1] = b.filled(&vec![1; shape.len()], &element, amount)?;
    } else if b.one_in(3) {
        op.operands.reverse();
    }
    if name == "mul" {
        let shift = if element == Type::I32 { b.one_of(&[0, 0, 1, 3]) } else { 0 };
        op.operands.push(b.filled(&[1], &I8, shift)?);
        element = if is_float(&element) { element } else { Type::I32 };
    } else if name == "arithmetic_right_shift" {
        op = op.with("round", Attr::int(b.between(0..=1).into(), Type::I1));
    } else if matches!(name, "maximum" | "minimum") {
        op = b.with_nan_mode(op, &element);
    }
    b.tosa(op, shape, &element)
}

pub(super) fn unary(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let name = b.one_of(match element {
        Type::Float(_) => &["abs", "ceil", "floor", "negate", "identity"][..],
        Type::I1 => &["logical_not"],
        Type::I32 | Type::I64 => &["abs", "clz", "bitwise_not", "negate"],
        _ => &["bitwise_not", "negate"],
    });
    let mut op = named(name, &[tensor]);
    if name == "negate" {
        op.operands.extend([b.zero_point(&element)?, b.zero_point(&element)?]);
    }
    b.tosa(op, shape, &element)
}

/// Now and then its bounds are those of the type.
pub(super) fn clamp(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let extremes = match element {
        Type::Float(_) => [f64::NEG_INFINITY, f64::INFINITY],
        Type::Int(width @ (8 | 16), _) => [-f64::from(1 << (width - 1)), f64::from((1 << (width - 1)) - 1)],
        _ => return None,
    };
    let least = b.between(-6..=3);
    let bounds = [least, least + b.between(0..=6)];
    let is_wide = b.one_in(5);
    let mut op = b.with_nan_mode(named("clamp", &[tensor]), &element);
    for (side, name) in ["min_val", "max_val"].into_iter().enumerate() {
        let bound = if is_wide && !b.one_in(4) { extremes[side] } else { bounds[side] as f64 };
        let attr = match element {
            Type::Float(kind) => Attr::Number(kind.encode(bound), element.clone()),
            _ => Attr::int(bound as i128, element.clone()),
        };
        op = op.with(name, attr);
    }
    b.tosa(op, shape, &element)
}

/// It gives the booleans that the logical ops and reductions go on from.
pub(super) fn compare(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    if element.width() != Some(32) && !is_float(&element) {
        return None;
    }
    let op = named(b.one_of(&["equal", "greater", "greater_equal"]), &[tensor, b.partner(tensor)?]);
    b.tosa(op, shape, &Type::I1)
}

pub(super) fn select(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let mut condition = compare(b, tensor).or_else(|| b.tosa_operand(&shape, &Type::I1))?;
    if b.one_in(2) {
        condition = b.one_of(&[unary, binary])(b, condition)?;
    }
    let op = named("select", &[condition, tensor, b.partner(tensor)?]);
    b.tosa(op, shape, &element)
}

pub(super) fn cast(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let is_usual = b.is_model() || !b.one_in(3);
    let to = if is_usual { b.one_of(&ELEMENTS) } else { b.one_of(&RARE_ELEMENTS) };
    b.tosa(named("cast", &[tensor]), b.parts(tensor).0, &to)
}

/// A `tosa.table` whose entries follow a line or a sawtooth.
pub(super) fn table(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let (count, result) = match element {
        Type::Int(8, _) => (256, I8),
        Type::Int(16, _) => (513, Type::I32),
        _ => return None,
    };
    let slope = b.between(-9..=9);
    let period = b.one_of(&[count, 7, 100]);
    let entries: Vec<i64> = (0..count).map(|position| slope * (position % period) - 50).collect();
    let op = named("table", &[tensor, b.listed(&[count], &element, &entries)?]);
    b.tosa(op, shape, &result)
}

pub(super) fn rescale(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, from) = b.parts(tensor);
    if !matches!(from, Type::Int(8 | 16 | 32, _)) {
        return None;
    }
    let to = b.one_of(&[I8, Type::int(16), Type::I32]);
    let is_wide = !b.one_in(3);
    // The verifier wants as many multipliers as the type says that there are channels.
    let per_channel = b.one_in(3) && b.ty(tensor).shape()?.last() != Some(&plumb_ir::DYNAMIC);
    let width = if is_wide { 32 } else { 16 };
    let channels = if per_channel { *shape.last()? } else { 1 };
    let mut multipliers = Vec::new();
    let mut shifts = Vec::new();
    // Each multiplier is normalized to the upper half of its positive range, and the scale lies between 1/32 and 8.
    for _ in 0..channels {
        multipliers.push((1 << (width - 2)) + b.between(0..=999) * (1 << (width - 12)));
        shifts.push(i64::from(width) + b.between(-4..=3));
    }
    let scale = [b.listed(&[channels], &Type::int(width), &multipliers)?, b.listed(&[channels], &I8, &shifts)?];
    let mut op = named("rescale", &[tensor, scale[0], scale[1], b.zero_point(&from)?, b.zero_point(&to)?]);
    // The specification allows one side to be unsigned, if neither has 32 bits.
    let unsigned_side = (from != Type::I32 && to != Type::I32 && !b.is_model()).then(|| b.below(4));
    let flags = [
        ("scale32", is_wide),
        ("per_channel", per_channel),
        ("input_unsigned", unsigned_side == Some(2)),
        ("output_unsigned", unsigned_side == Some(3)),
    ];
    for (name, is_set) in flags {
        op = op.with(name, Attr::int(is_set.into(), Type::I1));
    }
    let mode = if is_wide && b.one_in(2) { "DOUBLE_ROUND" } else { "SINGLE_ROUND" };
    b.tosa(op.with("rounding_mode", Attr::opaque(&format!("#tosa.rounding_mode<{mode}>"))), shape, &to)
}
