//! What the matrix instructions of every vendor share: the meeting of a whole subgroup, and one element of a product.

use super::collectives::first_lanes;
use crate::dialects::combiner::{exact_sum, with_bits};
use crate::dialects::elementwise::{elements, of_elements, regrouped};
use crate::float::{Float, holds};
use crate::machine::Machine;
use crate::simt::{Meeting, Participants};
use crate::stop::{Result, undefined, unsupported};
use crate::{Array, Int, Scalar, Undefined, Value};
use plumb_ir::{FloatKind, Op, Signedness, Type, ValueId};

pub(super) const WARP: usize = 32;

/// What becomes of an integer result that does not fit.
#[derive(Clone, Copy)]
pub(super) enum Overflow {
    Wraps,
    Saturates,
    Open,
}

/// D = A × B + C.
pub(super) struct Product {
    /// The elements of A, B and C. D has those of C.
    pub types: [Type; 3],
    pub overflow: Overflow,
    /// Factors of `f32` are cut to the ten bits of fraction that TensorFloat-32 has.
    pub is_tf32: bool,
}

/// One lane's part of a matrix.
pub(super) fn fragment(elements: Vec<Scalar>) -> Value {
    Array { shape: vec![elements.len() as i64], elements: elements.into() }.into()
}

/// The elements in some registers, each of which may pack several.
pub(super) fn unpacked(m: &Machine, registers: &[ValueId], element: &Type) -> Result<Vec<Scalar>> {
    let mut all = Vec::new();
    for &register in registers {
        let value = m.value(register)?;
        let from = m.type_of(register).element();
        all.extend(match from.width() == element.width() {
            true => elements(value)?,
            false => elements(&reinterpreted(value, from, element)?)?,
        });
    }
    Ok(all)
}

/// A structure of registers, which share these elements evenly.
pub(super) fn in_registers(fields: &[Type], all: &[Scalar]) -> Value {
    let registers = fields.iter().zip(all.chunks((all.len() / fields.len().max(1)).max(1)));
    Value::Aggregate(registers.map(|(ty, part)| of_elements(ty, part.to_vec())).collect())
}

/// The same bits as a vector of other elements.
pub(super) fn reinterpreted(value: &Value, from: &Type, to: &Type) -> Result<Value> {
    let bits = elements(value)?.len() as u32 * from.width().unwrap_or(0);
    regrouped(value, from, &Type::vector(vec![(bits / to.width().unwrap_or(1).max(1)).into()], to.clone()))
}

/// Waits for all lanes of a subgroup, which must have this size.
pub(super) fn meet_all(m: &mut Machine, op: &Op, size: usize, brought: Vec<Value>) -> Result<Meeting> {
    if m.lane()?.1 != size {
        return unsupported(format!("this op in subgroups that do not have {size} lanes"));
    }
    let meeting = m.meet(op, Participants::Lanes(first_lanes(size)), brought)?;
    if meeting.len() < size {
        return undefined(Undefined::PartialWarp { lanes: meeting.len() });
    }
    Ok(meeting)
}

/// An element of one of the fragments that a lane has brought.
pub(super) fn held_by(meeting: &Meeting, lane: usize, matrix: usize, position: usize) -> Scalar {
    match meeting.get(lane).and_then(Option::as_ref).map(|brought| &brought[matrix]) {
        Some(Value::Array(fragment)) => fragment.elements.get(position).unwrap_or(Scalar::Unspecified),
        _ => Scalar::Unspecified,
    }
}

impl Product {
    /// One element of D, from that of C and from the pairs of a row of A and a column of B.
    pub fn dot(&self, accumulator: Scalar, pairs: impl Iterator<Item = [Scalar; 2]>) -> Result<Scalar> {
        let scalars: Vec<Scalar> = [accumulator].into_iter().chain(pairs.flatten()).collect();
        with_bits(&scalars, |bits| self.sum(bits[0], &bits[1..]))
    }

    /// NaN for a factor whose product may be rounded.
    fn factor(&self, bits: u128, ty: &Type) -> f64 {
        // TensorFloat-32 drops the lowest 13 bits of an `f32`.
        let is_cut = self.is_tf32 && bits & 0x1fff != 0;
        let is_too_long = *ty == Type::Float(FloatKind::F64) && !holds(number(bits, ty), FloatKind::F32);
        if is_cut || is_too_long { f64::NAN } else { number(bits, ty) }
    }

    /// `factors` has an element of A and one of B by turns. The order of the sum is open, and so is its rounding.
    fn sum(&self, accumulator: u128, factors: &[u128]) -> Scalar {
        // A product's sign of zero is lost in the sum, since the accumulator's is positive.
        let product = |pair: &[u128]| self.factor(pair[0], &self.types[0]) * self.factor(pair[1], &self.types[1]) + 0.0;
        let terms: Vec<f64> =
            [number(accumulator, &self.types[2])].into_iter().chain(factors.chunks(2).map(product)).collect();
        if let Type::Float(kind) = self.types[2] {
            return exact_sum(&terms, kind);
        }
        let sum_with = |part: fn(f64) -> f64| (terms[0] + terms[1..].iter().copied().map(part).sum::<f64>()) as i128;
        let total = sum_with(|product| product);
        // In any order, each partial sum lies between these two.
        let least = sum_with(|product| product.min(0.0));
        let greatest = sum_with(|product| product.max(0.0));
        let result = match self.overflow {
            Overflow::Wraps => total,
            _ if Int::fits_signed(least, 32) && Int::fits_signed(greatest, 32) => total,
            // With products of both signs, it would matter whether partial sums saturate.
            Overflow::Saturates if total == least || total == greatest => total.clamp(i32::MIN.into(), i32::MAX.into()),
            _ => return Scalar::Unspecified,
        };
        Int::from_signed(result, 32).into()
    }
}

fn number(bits: u128, ty: &Type) -> f64 {
    match *ty {
        Type::Float(kind) if (Float { bits, kind }).is_ordinary() => kind.decode(bits),
        Type::Int(_, Signedness::Unsigned) => bits as f64,
        Type::Int(width, _) => Int::new(bits, width).signed() as f64,
        _ => f64::NAN,
    }
}

/// The three parts of an intrinsic's name such as `f32.32x32x8f16`: the type of the sum, the shape, and that of the factors.
pub(super) fn shape_in_name(name: &str) -> Option<(&str, [usize; 3], &str)> {
    let (sum, rest) = name.split_once('.')?;
    let (shape, factors) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != 'x')?);
    let shape: Vec<usize> = shape.split('x').map(|size| size.parse().ok()).collect::<Option<_>>()?;
    Some((sum, shape.try_into().ok()?, factors.trim_start_matches('.')))
}

/// By its name in PTX, in MLIR or in one of AMD's intrinsics.
pub(super) fn element_named(name: &str) -> Option<Type> {
    Some(match name {
        "s8" | "si8" | "i8" | "iu8" => Type::int(8),
        "s4" | "iu4" => Type::int(4),
        "u8" | "ui8" => Type::Int(8, Signedness::Unsigned),
        "u4" => Type::Int(4, Signedness::Unsigned),
        "s32" | "i32" => Type::I32,
        "f16" => Type::Float(FloatKind::F16),
        "bf16" => Type::Float(FloatKind::BF16),
        "f32" | "tf32" => Type::Float(FloatKind::F32),
        "f64" => Type::Float(FloatKind::F64),
        _ => return None,
    })
}
