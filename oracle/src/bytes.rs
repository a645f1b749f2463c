//! Values as the bytes that hold them in memory.

use crate::float::Float;
use crate::layout::{extent, field_offsets};
use crate::marks::Mark;
use crate::memory::Pointer;
use crate::stop::{Result, unsupported};
use crate::store::Byte;
use crate::value::element_count;
use crate::{Array, Int, Near, Scalar, Value};
use plumb_ir::Type;

/// The type and the offset of each part of a struct or an array.
fn parts(ty: &Type) -> Result<Vec<(&Type, usize)>> {
    match ty {
        Type::Struct(fields) => {
            Ok(fields.iter().zip(field_offsets(fields)?.0).map(|(ty, at)| (ty, at as usize)).collect())
        }
        Type::Array(length, element) => {
            let stride = extent(element)?.stride();
            if stride == 0 && *length > 1 << 16 {
                return unsupported(format!("{ty} in memory"));
            }
            Ok((0..*length).map(|index| (&**element, (index * stride) as usize)).collect())
        }
        _ => unsupported(format!("an aggregate of the type {ty}")),
    }
}

/// The width of a vector's lanes, and the bit at which each begins.
fn lanes(ty: &Type) -> Result<(usize, impl Iterator<Item = usize>)> {
    let shape = ty.shape().unwrap_or_default();
    let width = ty.element().width().unwrap_or(64) as usize;
    let length = shape.last().map_or(1, |&length| length as usize);
    let row_bits = 8 * extent(&Type::vector(vec![length as i64], ty.element().clone()))?.stride() as usize;
    let start = move |lane: usize| lane / length * row_bits + lane % length * width;
    Ok((width, (0..element_count(shape) as usize).map(start)))
}

pub(crate) fn decode(bytes: &[Byte], ty: &Type) -> Result<Value> {
    Ok(match ty {
        Type::Struct(_) | Type::Array(..) => {
            Value::Aggregate(parts(ty)?.into_iter().map(|(ty, at)| decode(&bytes[at..], ty)).collect::<Result<_>>()?)
        }
        Type::Vector(_) => {
            let (width, starts) = lanes(ty)?;
            let lane = |start: usize| match width % 8 {
                0 => decode_scalar(&bytes[start / 8..], ty.element()),
                _ => decode_bits(bytes, start..start + width),
            };
            Array { shape: ty.shape().unwrap_or_default().to_vec(), elements: starts.map(lane).collect() }.into()
        }
        _ => decode_scalar(bytes, ty).into(),
    })
}

fn decode_bits(bytes: &[Byte], bits: std::ops::Range<usize>) -> Scalar {
    let mut word = 0_u128;
    for bit in bits.rev() {
        let byte = bytes[bit / 8];
        match byte.mark {
            None => word = word << 1 | u128::from(byte.data >> (bit % 8) & 1),
            Some(Mark::Poison(poison)) => return Scalar::Poison(poison),
            _ => return Scalar::Unspecified,
        }
    }
    Scalar::Bits(word)
}

/// A byte cannot be poison in part, so one that a lane without a value lies in is unspecified.
fn encode_bits(bytes: &mut [Byte], bits: std::ops::Range<usize>, scalar: Scalar) {
    for (place, bit) in bits.enumerate() {
        let byte = &mut bytes[bit / 8];
        let so_far = if bit % 8 == 0 { Byte::plain(0) } else { *byte };
        *byte = match (so_far, scalar) {
            (Byte { data: low, mark: None }, Scalar::Bits(own)) => {
                Byte::plain(low | ((own >> place & 1) as u8) << (bit % 8))
            }
            _ => Byte::UNSPECIFIED,
        };
    }
}

fn decode_scalar(bytes: &[Byte], ty: &Type) -> Scalar {
    let bytes = &bytes[..ty.stored_width().unwrap_or(64).div_ceil(8) as usize];
    let word = bytes.iter().rev().fold(0, |high, byte| high << 8 | u128::from(byte.data));
    let mark = bytes.iter().rev().map(|byte| byte.mark).reduce(|first, second| joined(first, second, ty));
    decode_word(word, mark.flatten(), ty)
}

/// The mark of a scalar of this type, some of whose bytes have one mark and some another.
fn joined(first: Option<Mark>, second: Option<Mark>, ty: &Type) -> Option<Mark> {
    match (first, second) {
        _ if first == second => first,
        (Some(Mark::Poison(_)), _) => first,
        (_, Some(Mark::Poison(_))) => second,
        (None | Some(Mark::Nan), None | Some(Mark::Nan)) => Some(Mark::Nan),
        (None | Some(Mark::Pointer(_)), None | Some(Mark::Pointer(_))) if ty.is_pointer() => Some(Mark::Pointer(None)),
        _ => Some(Mark::Unspecified),
    }
}

/// The scalar whose bytes have these bits, and all have this mark.
#[inline]
pub(crate) fn decode_word(bits: u128, mark: Option<Mark>, ty: &Type) -> Scalar {
    match (mark, ty) {
        (None, Type::Pointer(_)) => Scalar::Pointer(Pointer { address: bits as u64, provenance: None }),
        (None, _) => Int::new(bits, ty.stored_width().unwrap_or(64)).into(),
        (Some(Mark::Poison(poison)), _) => Scalar::Poison(poison),
        (Some(Mark::Pointer(provenance)), Type::Pointer(_)) => {
            Scalar::Pointer(Pointer { address: bits as u64, provenance })
        }
        (Some(Mark::Nan), &Type::Float(kind)) if (Float { bits, kind }).is_nan() => Scalar::Bits(bits),
        (Some(Mark::Near(kind, radius)), &Type::Float(read)) if kind == read => {
            Scalar::Near(Near { bits: bits as u64, kind, radius })
        }
        _ => Scalar::Unspecified,
    }
}

pub(crate) fn encode(bytes: &mut [Byte], ty: &Type, value: &Value) -> Result<()> {
    match value {
        Value::Scalar(scalar) => encode_scalar(bytes, ty, *scalar),
        Value::Array(vector) => {
            let (width, starts) = lanes(ty)?;
            for (start, lane) in starts.zip(vector.elements.iter()) {
                match width % 8 {
                    0 => encode_scalar(&mut bytes[start / 8..], ty.element(), lane),
                    _ => encode_bits(bytes, start..start + width, lane),
                }
            }
        }
        Value::Aggregate(fields) => {
            for ((ty, at), field) in parts(ty)?.into_iter().zip(fields.iter()) {
                encode(&mut bytes[at..], ty, field)?;
            }
        }
        Value::MemRef(_) | Value::Function(_) => return unsupported("a memref or a function in memory"),
    }
    Ok(())
}

fn encode_scalar(bytes: &mut [Byte], ty: &Type, scalar: Scalar) {
    let (word, mark) = encode_word(scalar, ty);
    let size = ty.stored_width().unwrap_or(64).div_ceil(8) as usize;
    for (byte, data) in bytes[..size].iter_mut().zip(word.to_le_bytes()) {
        *byte = Byte { data, mark };
    }
}

/// The bits of a scalar in memory, and the mark that each of its bytes has.
#[inline]
pub(crate) fn encode_word(scalar: Scalar, ty: &Type) -> (u128, Option<Mark>) {
    match (scalar, ty) {
        (Scalar::Bits(bits), &Type::Float(kind)) if (Float { bits, kind }).is_nan() => (bits, Some(Mark::Nan)),
        (Scalar::Bits(bits), _) => (bits, None),
        (Scalar::Pointer(Pointer { address, provenance }), _) => {
            (address.into(), provenance.map(|id| Mark::Pointer(Some(id))))
        }
        (Scalar::Near(near), _) => (near.bits.into(), Some(Mark::Near(near.kind, near.radius))),
        (Scalar::Unspecified, _) => (0, Some(Mark::Unspecified)),
        (Scalar::Poison(poison), _) => (0, Some(Mark::Poison(poison))),
    }
}
