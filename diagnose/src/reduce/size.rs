//! Which of two programs is the simpler.

use super::is_constant;
use plumb_ir::{Attr, DYNAMIC, Layout, Module, Type};
use plumb_oracle::Int;

/// First the ops, of which a constant counts for less than any other. Then their operands, types and numbers.
pub(super) fn size(module: &Module) -> (usize, usize) {
    let (mut ops, mut detail) = (0, 0);
    module.walk(&mut |op| {
        ops += if is_constant(op) { 1 } else { 2 + op.blocks().count() };
        let values = op.results.iter().chain(op.blocks().flat_map(|block| &block.arguments));
        detail += usize::from(op.dialect() == "index")
            + values.map(|&value| 4 + of_type(module.type_of(value))).sum::<usize>()
            + op.operands.len();
        detail += op
            .properties
            .entries()
            .iter()
            .chain(op.attributes.entries())
            .map(|entry| 1 + of_attr(&entry.1))
            .sum::<usize>();
    });
    (ops, detail)
}

fn digits(number: i128) -> usize {
    (128 - number.unsigned_abs().leading_zeros()) as usize + usize::from(number < 0)
}

fn of_extents(extents: &[i64]) -> usize {
    extents
        .iter()
        .map(|&extent| if extent == DYNAMIC { 8 } else { 3 + digits(extent.into()) + usize::from(extent == 3) })
        .sum()
}

fn of_type(ty: &Type) -> usize {
    ty.shaped().map_or(0, |shaped| {
        let layout = if let Layout::Strided(layout) = &shaped.layout { of_extents(&layout.strides) } else { 0 };
        of_extents(shaped.shape.as_deref().unwrap_or(&[DYNAMIC; 4])) + layout
    })
}

fn of_number(bits: u128, ty: &Type) -> usize {
    match ty {
        Type::Float(kind) if bits != 0 => Some(kind.decode(bits))
            .filter(|float| float.fract() == 0.0 && float.abs() < 1e9)
            .map_or(40, |float| digits(float as i128)),
        _ => digits(Int::new(bits, ty.width().unwrap_or(64).clamp(1, 128)).signed()),
    }
}

fn of_attr(attr: &Attr) -> usize {
    match attr {
        Attr::Number(bits, ty) => of_number(*bits, ty),
        Attr::Dense(dense) => dense.elements.iter().map(|&bits| 1 + of_number(bits, dense.ty.element())).sum(),
        Attr::Ints(_, numbers) => of_extents(numbers),
        Attr::Map(map) => map.to_string().len(),
        _ => 0,
    }
}
