//! Values as the bytes that hold them in memory.

use crate::float::Float;
use crate::layout::{extent, field_offsets};
use crate::memory::{Byte, Pointer};
use crate::stop::{Result, unsupported};
use crate::value::element_count;
use crate::{Array, Int, Scalar, Value};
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
    let (shape, width) = (ty.shape().unwrap_or_default(), ty.element().width().unwrap_or(64) as usize);
    let length = shape.last().map_or(1, |&length| length as usize);
    let row = 8 * extent(&Type::vector(vec![length as i64], ty.element().clone()))?.stride() as usize;
    Ok((width, (0..element_count(shape) as usize).map(move |lane| lane / length * row + lane % length * width)))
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
    let with_next = |high: u128, bit: usize| match bytes[bit / 8] {
        Byte::Data(data) => Ok(high << 1 | u128::from(data >> (bit % 8) & 1)),
        Byte::Poison(poison) => Err(Scalar::Poison(poison)),
        _ => Err(Scalar::Unspecified),
    };
    bits.rev().try_fold(0, with_next).map_or_else(|indefinite| indefinite, Scalar::Bits)
}

/// A byte cannot be poison in part, so one that a lane without a value lies in is unspecified.
fn encode_bits(bytes: &mut [Byte], bits: std::ops::Range<usize>, scalar: Scalar) {
    for (place, bit) in bits.enumerate() {
        let byte = &mut bytes[bit / 8];
        *byte = match (if bit % 8 == 0 { Byte::Data(0) } else { *byte }, scalar) {
            (Byte::Data(low), Scalar::Bits(own)) => Byte::Data(low | ((own >> place & 1) as u8) << (bit % 8)),
            _ => Byte::Unspecified,
        };
    }
}

fn decode_scalar(bytes: &[Byte], ty: &Type) -> Scalar {
    let width = ty.stored_width().unwrap_or(64);
    let bytes = &bytes[..width.div_ceil(8) as usize];
    let (mut bits, mut unspecified, mut nan) = (0_u128, false, false);
    for byte in bytes.iter().rev() {
        let data = match *byte {
            Byte::Poison(poison) => return Scalar::Poison(poison),
            Byte::Data(data) | Byte::Pointer(data, _) | Byte::Nan(data) => data,
            Byte::Unspecified => 0,
        };
        nan |= matches!(byte, Byte::Nan(_));
        unspecified |= matches!(byte, Byte::Unspecified) || (matches!(byte, Byte::Pointer(..)) && !ty.is_pointer());
        bits = bits << 8 | u128::from(data);
    }
    if unspecified || (nan && !matches!(*ty, Type::Float(kind) if Float { bits, kind }.is_nan())) {
        return Scalar::Unspecified;
    }
    if !ty.is_pointer() {
        return Int::new(bits, width).into();
    }
    let provenance_of = |byte: &Byte| if let Byte::Pointer(_, id) = byte { Some(*id) } else { None };
    let provenance = provenance_of(&bytes[0]).filter(|&id| bytes.iter().all(|byte| provenance_of(byte) == Some(id)));
    Scalar::Pointer(Pointer { address: bits as u64, provenance })
}

pub(crate) fn encode(bytes: &mut [Byte], ty: &Type, value: &Value) -> Result<()> {
    match value {
        Value::Scalar(scalar) => encode_scalar(bytes, ty, *scalar),
        Value::Array(vector) => {
            let (width, starts) = lanes(ty)?;
            starts.zip(&vector.elements).for_each(|(start, &lane)| match width % 8 {
                0 => encode_scalar(&mut bytes[start / 8..], ty.element(), lane),
                _ => encode_bits(bytes, start..start + width, lane),
            });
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
    let is_nan = matches!((ty, scalar), (&Type::Float(kind), Scalar::Bits(bits)) if Float { bits, kind }.is_nan());
    for (position, byte) in bytes[..ty.stored_width().unwrap_or(64).div_ceil(8) as usize].iter_mut().enumerate() {
        let part = |bits: u128| (bits >> (8 * position)) as u8;
        *byte = match scalar {
            Scalar::Bits(bits) if is_nan => Byte::Nan(part(bits)),
            Scalar::Bits(bits) => Byte::Data(part(bits)),
            Scalar::Pointer(Pointer { address, provenance: Some(id) }) => Byte::Pointer(part(address.into()), id),
            Scalar::Pointer(Pointer { address, provenance: None }) => Byte::Data(part(address.into())),
            Scalar::Unspecified => Byte::Unspecified,
            Scalar::Poison(poison) => Byte::Poison(poison),
        };
    }
}
