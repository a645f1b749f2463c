//! Chains of `quant` casts. Their rounding is open, so each scale is such that no step rounds.

use crate::builder::{Builder, Domain};
use plumb_ir::{FloatKind, Op, Type, ValueId};

/// The quantized type for a scalar or a tensor of floats, and the width of its storage.
fn quantized_type(b: &mut Builder, expressed: &Type) -> (Type, u32) {
    let sign = b.one_of(&["i", "i", "u"]);
    let width = b.one_of(&[8, 16, 32]);
    let bounds = match (b.one_in(10), sign) {
        (false, _) => "",
        (true, "i") => "<-8:7>",
        (true, _) => "<2:30>",
    };
    let channel = |b: &mut Builder| {
        let zero_point = if sign == "u" { b.one_of(&[0, 24, 128]) } else { b.one_of(&[0, 0, -3, 5]) };
        format!("{:?}:{zero_point}", b.one_of(&[0.5, 1.0, 2.0, 0.25, 1.5]))
    };
    let parameters = match expressed.shape().filter(|_| b.one_in(2)) {
        Some(shape) => {
            let axis = b.below(shape.len());
            let channels: Vec<String> = (0..shape[axis]).map(|_| channel(b)).collect();
            format!(":{axis}, {{{}}}", channels.join(","))
        }
        None => format!(", {}", channel(b)),
    };
    let text = format!("!quant.uniform<{sign}{width}{bounds}:{}{parameters}>", expressed.element());
    (expressed.with_element(Type::Opaque(text.into())), width)
}

/// Writes the cast if its result is exact.
fn cast(b: &mut Builder, name: &str, value: ValueId, ty: Type) -> Option<ValueId> {
    let mut op = Op::new(name).with_operands(&[value]);
    if !b.is_safe(&mut op, std::slice::from_ref(&ty), Domain::Partial) {
        return None;
    }
    b.emit(op, ty)
}

/// Multiples of 6, which each scale divides.
fn floats(b: &mut Builder, kind: FloatKind) -> Option<ValueId> {
    let element = Type::Float(kind);
    let number = |b: &mut Builder| {
        let multiple = if b.one_in(6) { -1 } else { b.between(0..=4) };
        b.with_bits(&element, kind.encode((6 * multiple) as f64))
    };
    if b.one_in(2) {
        return Some(number(b));
    }
    let shape = b.one_of(&[vec![2], vec![1], vec![2, 2], vec![1, 3], vec![2, 1]]);
    let elements: Vec<ValueId> = (0..shape.iter().product()).map(|_| number(b)).collect();
    b.emit(Op::new("tensor.from_elements").with_operands(&elements), Type::tensor(shape, element))
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    let kind = b.one_of(&[FloatKind::F32, FloatKind::F64]);
    let mut value = floats(b, kind)?;
    let expressed = b.ty(value);
    for _ in 0..=b.below(2) {
        let (quantized, width) = quantized_type(b, &expressed);
        let Some(mut stored) = cast(b, "quant.qcast", value, quantized) else { break };
        if b.one_in(2) {
            let integer = cast(b, "quant.scast", stored, expressed.with_element(Type::int(width)))?;
            b.offer(integer);
            let (other, other_width) = quantized_type(b, &expressed);
            if other_width == width {
                stored = cast(b, "quant.scast", integer, other)?;
            }
        }
        value = cast(b, "quant.dcast", stored, expressed.clone())?;
    }
    b.offer(value);
    Some(())
}
