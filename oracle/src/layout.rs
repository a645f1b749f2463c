//! Sizes and alignments in memory, as on a 64-bit little-endian host.

use crate::stop::{Result, unsupported};
use crate::value::element_count;
use plumb_ir::Type;

#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// The bytes that a load or a store touches.
    pub stored: u64,
    pub align: u64,
}

impl Extent {
    /// The distance between two elements of an array.
    pub fn stride(self) -> u64 {
        self.stored.next_multiple_of(self.align)
    }
}

pub(crate) fn extent(ty: &Type) -> Result<Extent> {
    // Far beyond any allocation, and small enough that no sum of sizes overflows.
    const LARGEST: u64 = 1 << 40;
    let natural = |stored: u64| Extent { stored: stored.min(LARGEST), align: stored.min(LARGEST).next_power_of_two() };
    match (ty, ty.width()) {
        (_, Some(width @ 1..=128)) => Ok(natural(width.div_ceil(8).into())),
        (&Type::Complex(kind), _) => Ok(field_offsets(&[Type::Float(kind), Type::Float(kind)])?.1),
        (Type::Pointer(_), _) => Ok(natural(8)),
        (Type::Opaque(text), _) if &**text == "!amdgpu.ds_barrier_state" => Ok(natural(8)),
        (Type::Array(length, element), _) => {
            let element = extent(element)?;
            Ok(Extent { stored: element.stride().saturating_mul(*length).min(LARGEST), align: element.align })
        }
        (Type::Struct(fields), _) => Ok(field_offsets(fields)?.1),
        // A row's lanes are packed, and the rows of a vector with more dimensions make an array.
        (Type::Vector(vector), _) if matches!(vector.element.width(), Some(1..=128)) => {
            let shape = ty.shape().unwrap_or_default();
            let (rows, lanes) = shape.split_at(shape.len().saturating_sub(1));
            let row_bits = element_count(lanes).saturating_mul(vector.element.width().unwrap_or(1).into());
            let row = natural(row_bits.div_ceil(8));
            let stored = if rows.is_empty() {
                row.stored
            } else {
                row.stride().saturating_mul(element_count(rows)).min(LARGEST)
            };
            Ok(Extent { stored, ..row })
        }
        _ => unsupported(format!("{ty} in memory")),
    }
}

/// Where each field of a struct begins, and the extent of the whole.
pub(crate) fn field_offsets(fields: &[Type]) -> Result<(Vec<u64>, Extent)> {
    let mut offsets = Vec::with_capacity(fields.len());
    let mut end = 0_u64;
    let mut align = 1;
    for field in fields {
        let field = extent(field)?;
        let offset = end.next_multiple_of(field.align);
        offsets.push(offset);
        end = offset + field.stride();
        align = align.max(field.align);
    }
    Ok((offsets, Extent { stored: end.next_multiple_of(align), align }))
}
