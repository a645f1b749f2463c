//! A memref at run time: a strided view of an allocation.

use crate::Undefined;
use crate::memory::Pointer;
use crate::stop::{Result, undefined, unsupported};
use crate::value::{element_count, for_each_index};
use plumb_ir::{Attr, DYNAMIC, Layout, Strided, Type};

/// Whether a layout with interleaved dimensions aliases itself is found by listing its positions, up to this many.
const MAX_LISTED_POSITIONS: u64 = 4096;

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// What a deallocation frees.
    pub(crate) allocated: Pointer,
    /// What the offset counts from.
    pub(crate) aligned: Pointer,
    pub offset: i64,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl View {
    pub(crate) fn contiguous(pointer: Pointer, sizes: Vec<i64>) -> Self {
        Self { allocated: pointer, aligned: pointer, offset: 0, strides: Strided::row_major(&sizes).strides, sizes }
    }

    /// Another view of the same buffer.
    pub(crate) fn with_layout(&self, offset: i64, sizes: Vec<i64>, strides: Vec<i64>) -> Self {
        Self { allocated: self.allocated, aligned: self.aligned, offset, sizes, strides }
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.contains(&0)
    }

    /// Whether its elements follow each other in row-major order, with no gaps.
    pub(crate) fn is_contiguous(&self) -> bool {
        let mut span = 1_i64;
        for (&size, &stride) in self.sizes.iter().zip(&self.strides).rev() {
            if size != 1 && stride != span {
                return false;
            }
            span = span.saturating_mul(size);
        }
        true
    }

    pub fn shares_allocation(&self, other: &Self) -> bool {
        self.aligned.provenance == other.aligned.provenance
    }

    /// How many elements after the aligned pointer these indices lie.
    pub fn position(&self, indices: &[i64]) -> i64 {
        let steps = indices.iter().zip(&self.strides).map(|(&index, &stride)| index.wrapping_mul(stride));
        steps.fold(self.offset, i64::wrapping_add)
    }

    pub(crate) fn pointer(&self, indices: &[i64], element_size: u64) -> Pointer {
        self.aligned.offset(self.position(indices).wrapping_mul(element_size as i64))
    }

    /// The position of each element, in row-major order.
    pub fn positions(&self) -> Vec<i64> {
        let mut positions = Vec::new();
        let Ok(()) = for_each_index::<std::convert::Infallible>(&self.sizes, |indices| {
            positions.push(self.position(indices));
            Ok(())
        });
        positions
    }

    /// The least and the greatest position of a view that is not empty.
    pub(crate) fn reach(&self) -> (i64, i64) {
        self.sizes.iter().zip(&self.strides).fold((self.offset, self.offset), |(low, high), (&size, &stride)| {
            let span = (size - 1).saturating_mul(stride);
            (low.saturating_add(span.min(0)), high.saturating_add(span.max(0)))
        })
    }

    /// Whether two indices name one element.
    pub(crate) fn aliases_itself(&self) -> Result<bool> {
        if self.is_contiguous() {
            return Ok(false);
        }
        // The size and the absolute stride of each dimension that has more than one index.
        let dims = || {
            let all = self.sizes.iter().zip(&self.strides).map(|(&size, &stride)| (size, stride.unsigned_abs()));
            all.filter(|&(size, _)| size > 1)
        };
        // No two indices meet if each stride steps over everything that the smaller strides span.
        let steps_over_smaller = |dim: usize, stride: u64| {
            let mut span = 0_u64;
            for (other, (other_size, other_stride)) in dims().enumerate() {
                if (other_stride, other) < (stride, dim) {
                    span = span.saturating_add(other_stride.saturating_mul(other_size as u64 - 1));
                }
            }
            stride > span
        };
        if self.is_empty() || dims().enumerate().all(|(dim, (_, stride))| steps_over_smaller(dim, stride)) {
            return Ok(false);
        }
        if dims().any(|(_, stride)| stride == 0) {
            return Ok(true);
        }
        if element_count(&self.sizes) > MAX_LISTED_POSITIONS {
            return unsupported("a large layout whose dimensions interleave");
        }
        let mut positions = self.positions();
        positions.sort_unstable();
        Ok(positions.windows(2).any(|pair| pair[0] == pair[1]))
    }

    /// Gives the view this memref type. It is undefined if the type says something false about it.
    ///
    /// The stride of a dimension of size 1 reaches no element, and neither does any part of an empty view's layout.
    /// There the type's number is taken.
    pub(crate) fn conform(mut self, ty: &Type) -> Result<Self> {
        let Some(shape) = ty.shape() else { return Ok(self) };
        ensure_shape(&self.sizes, ty)?;
        let claimed = match ty.shaped().map(|shaped| (&shaped.layout, shaped.strided())) {
            Some((Layout::Identity, _)) => Strided::row_major(&self.sizes),
            Some((_, Some(strided))) if strided.strides.len() == shape.len() => strided,
            // No op can tell where such a layout puts its elements.
            Some((Layout::Other(Attr::Map(_)), None)) => return Ok(self),
            _ => return unsupported(format!("the layout of {ty}")),
        };
        let differs = |actual: i64, claimed: i64| claimed != DYNAMIC && claimed != actual;
        let wrong_stride =
            (0..shape.len()).any(|dim| self.sizes[dim] > 1 && differs(self.strides[dim], claimed.strides[dim]));
        if !self.is_empty() && (wrong_stride || differs(self.offset, claimed.offset)) {
            return undefined(Undefined::FalseLayout { ty: ty.clone(), strides: self.strides, offset: self.offset });
        }
        overwrite_with_static(&mut self.strides, &claimed.strides);
        if claimed.offset != DYNAMIC {
            self.offset = claimed.offset;
        }
        Ok(self)
    }
}

/// Takes over each size or stride that `claimed` knows statically.
pub(crate) fn overwrite_with_static(numbers: &mut [i64], claimed: &[i64]) {
    for (number, &claimed) in numbers.iter_mut().zip(claimed) {
        if claimed != DYNAMIC {
            *number = claimed;
        }
    }
}

/// A value of a shaped type has the type's rank and its static sizes.
pub(crate) fn ensure_shape(sizes: &[i64], ty: &Type) -> Result<()> {
    let fits = |shape: &[i64]| {
        shape.len() == sizes.len() && shape.iter().zip(sizes).all(|(&size, &actual)| size == DYNAMIC || size == actual)
    };
    if sizes.iter().any(|&size| size < 0) {
        undefined(Undefined::NegativeSize { sizes: sizes.into() })
    } else if ty.shape().is_none_or(fits) {
        Ok(())
    } else {
        undefined(Undefined::FalseShape { ty: ty.clone(), shape: sizes.into() })
    }
}

pub(crate) fn ensure_in_bounds(indices: &[i64], shape: &[i64]) -> Result<()> {
    if indices.len() == shape.len() && indices.iter().zip(shape).all(|(index, &size)| (0..size).contains(index)) {
        return Ok(());
    }
    undefined(Undefined::IndexOutOfBounds { indices: indices.into(), shape: shape.into() })
}
