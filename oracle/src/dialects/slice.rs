//! Offsets, sizes, strides and reassociations, which tensors and memrefs share.

use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::{attr, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::{Array, Undefined, View};
use plumb_ir::{Attr, Op};

pub(super) const ATTRS: &[&str] = &["static_offsets", "static_sizes", "static_strides"];

pub(super) struct Slice {
    pub offsets: Vec<i64>,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Slice {
    /// Reads an op whose dynamic offsets are the operand segment `first`, followed by its sizes and strides.
    pub fn of(m: &Machine, op: &Op, first: usize) -> Result<Self> {
        let read =
            |index: usize, role| m.mixed(attr(op, ATTRS[index], Attr::as_ints)?, segment(op, first + index)?, role);
        Ok(Self { offsets: read(0, "an offset")?, sizes: read(1, "a size")?, strides: read(2, "a stride")? })
    }

    /// The part of `source` that the slice names, at the same rank. It must be in bounds.
    pub fn apply(&self, source: &View) -> Result<View> {
        let Self { offsets, sizes, strides } = self;
        let in_bounds = |dim: usize| {
            let first = i128::from(offsets[dim]);
            let range = 0..i128::from(source.sizes[dim]);
            let last = first + (i128::from(sizes[dim]) - 1) * i128::from(strides[dim]);
            // An empty slice may begin just past the end.
            if sizes[dim] == 0 {
                (0..=range.end).contains(&first)
            } else {
                sizes[dim] > 0 && range.contains(&first) && range.contains(&last)
            }
        };
        if sizes.len() != source.sizes.len() || !(0..sizes.len()).all(in_bounds) {
            return undefined(Undefined::SliceOutOfBounds {
                offsets: offsets.clone(),
                sizes: sizes.clone(),
                strides: strides.clone(),
                shape: source.sizes.clone(),
            });
        }
        let strides = strides.iter().zip(&source.strides).map(|(own, &outer)| own.wrapping_mul(outer)).collect();
        Ok(source.with_layout(source.position(offsets), sizes.clone(), strides))
    }

    /// The slice's elements, as row-major positions in a tensor of this shape.
    pub fn positions(&self, m: &mut Machine, shape: &[i64]) -> Result<Vec<usize>> {
        let view = self.apply(&View::contiguous(Pointer::NULL, shape.to_vec()))?;
        m.reserve(&self.sizes)?;
        Ok(view.positions().into_iter().map(|position| position as usize).collect())
    }

    /// Writes `source` into the slice of `dest`, and gives the positions written.
    pub fn insert(&self, m: &mut Machine, source: &Array, dest: &mut Array) -> Result<Vec<usize>> {
        let positions = self.positions(m, &dest.shape)?;
        if !source.shape.iter().filter(|&&size| size != 1).eq(self.sizes.iter().filter(|&&size| size != 1)) {
            return undefined(Undefined::SliceShapeDiffers { shape: source.shape.clone(), sizes: self.sizes.clone() });
        }
        let repeats_an_element = self.sizes.iter().zip(&self.strides).any(|(&size, &stride)| size > 1 && stride == 0);
        if repeats_an_element && !positions.is_empty() {
            return undefined(Undefined::ZeroStrideInsert);
        }
        for (&position, element) in positions.iter().zip(source.elements.iter()) {
            dest.elements.set(position, element);
        }
        Ok(positions)
    }
}

/// The dimensions that a slicing op keeps in a result of this static shape. It may drop those of static size 1.
pub(super) fn kept_dims(op: &Op, result: &[i64]) -> Result<Vec<usize>> {
    let sizes = attr(op, "static_sizes", Attr::as_ints)?;
    let mut kept = Vec::new();
    for (dim, &size) in sizes.iter().enumerate() {
        let result_has_unit_dim_here = result.get(kept.len()) == Some(&1);
        let must_keep_the_rest = result.len().saturating_sub(kept.len()) == sizes.len() - dim;
        if size != 1 || result_has_unit_dim_here || must_keep_the_rest {
            kept.push(dim);
        }
    }
    if kept.len() == result.len() { Ok(kept) } else { unsupported("this rank reduction") }
}

/// For each dimension of the collapsed shape, the dimensions of the expanded one that make it up.
pub(super) fn reassociation(op: &Op) -> Result<Vec<Vec<usize>>> {
    let group = |group: &Attr| group.as_array()?.iter().map(|dim| Some(dim.as_i64()? as usize)).collect();
    let groups: Vec<Vec<usize>> = attr(op, "reassociation", |groups| groups.as_array()?.iter().map(group).collect())?;
    // MLIR's verifier looks only at the lower 32 bits of each.
    let is_in_order = groups.iter().flatten().enumerate().all(|(position, &dim)| position == dim);
    if is_in_order { Ok(groups) } else { unsupported("a reassociation that does not count its dimensions in order") }
}

/// With no groups the result has rank 0, and every size must be 1.
pub(super) fn collapsed(groups: &[Vec<usize>], expanded: &[i64]) -> Result<Vec<i64>> {
    if groups.is_empty() && expanded.iter().any(|&size| size != 1) {
        return undefined(Undefined::InvalidReshape { from: expanded.into(), to: Vec::new() });
    }
    Ok(groups.iter().map(|group| group.iter().fold(1_i64, |size, &dim| size.saturating_mul(expanded[dim]))).collect())
}

/// The result shape of an `expand_shape`. It must multiply back to the source's.
pub(super) fn expanded(m: &Machine, op: &Op, source: &[i64]) -> Result<Vec<i64>> {
    let shape = m.mixed(attr(op, "static_output_shape", Attr::as_ints)?, &op.operands[1..], "a size")?;
    if collapsed(&reassociation(op)?, &shape)? == source {
        Ok(shape)
    } else {
        undefined(Undefined::InvalidExpansion { from: source.into(), to: shape })
    }
}

/// The size of the dimension that the op's second operand names.
pub(super) fn dim(m: &mut Machine, op: &Op, shape: &[i64]) -> Result<()> {
    let [_, dim] = crate::operands::operands(op)?;
    let dim = m.index(dim, "the dimension")?;
    match usize::try_from(dim).ok().and_then(|dim| shape.get(dim)) {
        Some(&size) => m.define(op, crate::Scalar::index(size)),
        None => undefined(Undefined::DimensionOutOfRange { dim, rank: shape.len() }),
    }
}

/// The sizes that the shape operand of a `reshape` holds. They must keep the number of elements.
pub(super) fn reshaped(m: &Machine, sizes: &Array, source: &[i64]) -> Result<Vec<i64>> {
    let shape = sizes.elements.iter().map(|size| Ok(m.bits_of(&size.into(), "a size")? as i64));
    let shape = shape.collect::<Result<Vec<_>>>()?;
    if crate::value::element_count(&shape) == crate::value::element_count(source) {
        Ok(shape)
    } else {
        undefined(Undefined::InvalidReshape { from: source.into(), to: shape })
    }
}
