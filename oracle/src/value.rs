//! Run-time values. They carry no type: that of the SSA value says how to read them.

use crate::memory::Pointer;
use crate::{Elements, Near, View};
use plumb_ir::Name;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// An integer or a float. The bits above its width are zero.
    Bits(u128),
    Pointer(Pointer),
    /// A float that the IR fixes only to within a bound.
    Near(Near),
    /// Some value, but the IR leaves open which.
    Unspecified,
    Poison(PoisonId),
}

/// A position in the run's list of [`Poison`](crate::Poison) origins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoisonId(pub(crate) u32);

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Also a memref, or a tensor of unknown shape, that is poison as a whole.
    Scalar(Scalar),
    /// A tensor or a vector.
    Array(Rc<Array>),
    MemRef(Rc<View>),
    /// An `!llvm.struct` or `!llvm.array`.
    Aggregate(Rc<[Value]>),
    Function(Name),
}

/// Elements in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub shape: Vec<i64>,
    pub elements: Elements,
}

impl Scalar {
    /// An `index` or an `i64`.
    pub fn index(value: i64) -> Self {
        Self::Bits((value as u64).into())
    }
}

impl From<bool> for Scalar {
    fn from(value: bool) -> Self {
        Self::Bits(value.into())
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(Rc::new(array))
    }
}

impl From<View> for Value {
    fn from(view: View) -> Self {
        Self::MemRef(Rc::new(view))
    }
}

/// The number of elements in a shape, saturated.
pub(crate) fn element_count(shape: &[i64]) -> u64 {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size.unsigned_abs()))
}

/// The row-major position of indices that are in bounds.
pub(crate) fn linear(indices: &[i64], shape: &[i64]) -> usize {
    indices.iter().zip(shape).fold(0, |position, (&index, &size)| position * size + index) as usize
}

/// Visits every index of a shape in row-major order.
pub(crate) fn for_each_index<E>(shape: &[i64], mut visit: impl FnMut(&[i64]) -> Result<(), E>) -> Result<(), E> {
    if shape.iter().any(|&size| size <= 0) {
        return Ok(());
    }
    let mut indices = vec![0; shape.len()];
    loop {
        visit(&indices)?;
        let Some(dim) = (0..shape.len()).rfind(|&dim| indices[dim] + 1 < shape[dim]) else { return Ok(()) };
        indices[dim] += 1;
        indices[dim + 1..].fill(0);
    }
}
