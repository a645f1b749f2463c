//! Random numbers that lean towards the edges of their types.

use crate::term::{Format, mask};
use crate::value::{float_kind, lane_count, width};
use fastrand::Rng;
use plumb_ir::Type;
use plumb_oracle::{Input, InputValue};

pub fn input(random: &mut Rng, types: &[Type]) -> Input {
    let mut values: Vec<InputValue> = Vec::new();
    for ty in types {
        let mut elements: Vec<u128> = (0..lane_count(ty).unwrap()).map(|_| number(random, ty.element())).collect();
        // Operands that are equal or close make ties, and sums that cancel.
        if let Some(previous) = values.last().filter(|previous| previous.element == *ty && random.u8(..6) == 0) {
            let width = width(ty).unwrap();
            let sign = u128::from(random.bool()) << (width - 1);
            elements[0] = (previous.elements[0].wrapping_add(random.u128(..2)) ^ sign) & mask(width);
        }
        let shape = ty.shape().map(Vec::from);
        values.push(InputValue {
            element: ty.element().clone(),
            shape,
            layout: None,
            elements,
            same_as: None,
            alignment: None,
        });
    }
    Input(values)
}

fn number(random: &mut Rng, ty: &Type) -> u128 {
    match float_kind(ty) {
        Some(kind) if kind.width() > 8 => float(random, Format::of(kind)),
        _ => integer(random, width(ty).unwrap()),
    }
}

pub fn integer(random: &mut Rng, width: u32) -> u128 {
    let minimum = 1 << (width - 1);
    let edges = [0, 1, u128::MAX, minimum, minimum - 1];
    let bits = match random.u8(..10) {
        0..4 => random.choice(edges).unwrap(),
        4..6 => random.u128(..4),
        6 => u128::from(width - random.u32(..2)),
        7 => (1_u128 << random.u32(..width)).wrapping_add_signed(random.i128(-1..=1)),
        8 => (random.i128(..) >> random.u32(128 - width..128)) as u128,
        _ => random.u128(..),
    };
    bits & mask(width)
}

fn float(random: &mut Rng, format: Format) -> u128 {
    let infinity = format.infinity();
    let least_normal = 1 << format.fraction_width();
    let edges = [0, 0, 1, least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1, format.quiet_nan()];
    let limit_of_an_integer = 2_f64.powi(random.choice([0, 1, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128]).unwrap());
    let magnitude = match random.u8(..10) {
        0..3 => random.choice(edges).unwrap(),
        3..5 => format.kind().encode(f64::from(random.u16(..600) >> random.u8(..9)) / 2.0),
        5 => format.kind().encode(limit_of_an_integer) + random.u128(..3) - 1,
        6 => format.kind().encode(random.f64() * 4.0),
        // With few bits, it is often halfway between two floats of a narrower format.
        7 => format.kind().encode(random.f64() * 4.0) & u128::MAX << random.u32(..format.fraction_width()),
        8 => random.u128(..infinity) >> random.u32(..format.width()),
        _ => random.u128(..infinity),
    };
    magnitude | if random.bool() { format.sign_bit() } else { 0 }
}
