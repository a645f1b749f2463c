//! The arguments of one call, apart from how a function takes them.
//!
//! Passes turn a tensor into a buffer, and a buffer into the fields of its descriptor. An input stays the same.

use crate::{Datum, Number};
use plumb_ir::{Strided, Type};
use std::fmt::{self, Display};

/// One value for each parameter of a function. The default is the input of a function that takes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input(pub Vec<InputValue>);

#[derive(Clone, Debug, PartialEq)]
pub struct InputValue {
    pub element: Type,
    /// `None` for a scalar.
    pub shape: Option<Vec<i64>>,
    /// For a memref that is a view of a longer buffer.
    pub layout: Option<Strided>,
    /// The bits of each element of the value or of that buffer, or fewer that repeat.
    pub elements: Vec<u128>,
    /// The earlier argument whose buffer this is too.
    pub same_as: Option<usize>,
    /// That of its buffer in bytes, if it is more than that of an element.
    pub alignment: Option<u64>,
}

impl Input {
    /// Whether two of its memrefs are one buffer.
    pub fn aliases(&self) -> bool {
        self.0.iter().any(|value| value.same_as.is_some())
    }
}

impl InputValue {
    /// The shape of the constant or of the buffer that holds it.
    pub fn stored_shape(&self) -> Vec<i64> {
        let shape = self.shape.clone().unwrap_or_default();
        let Some(Strided { strides, offset }) = &self.layout else { return shape };
        let spans = shape.iter().zip(strides).map(|(&size, &stride)| (size - 1).max(0).saturating_mul(stride).max(0));
        vec![spans.fold(*offset, i64::saturating_add).saturating_add(1).max(1)]
    }

    /// The bits of each element of that constant or buffer, in row-major order.
    pub fn stored_elements(&self) -> impl Iterator<Item = u128> {
        let count = crate::value::element_count(&self.stored_shape());
        self.elements.iter().copied().cycle().take(count as usize)
    }

    /// Where its elements lie in that buffer.
    pub fn strided(&self) -> Strided {
        self.layout.clone().unwrap_or_else(|| Strided::row_major(self.shape.as_deref().unwrap_or_default()))
    }
}

/// As in `3, [1, 2]`. A long value is cut short.
impl Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shortened = |text: String| if text.len() > 70 { format!("{text:.60}…") } else { text };
        let values: Vec<String> = self.0.iter().map(|value| shortened(value.to_string())).collect();
        f.write_str(&values.join(", "))
    }
}

impl Display for InputValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(twin) = self.same_as {
            return write!(f, "argument {} again", twin + 1);
        }
        let elements: Vec<Number> = self.stored_elements().map(|bits| Number::of_bits(bits, &self.element)).collect();
        let stored = self.stored_shape();
        if let Some(alignment) = self.alignment {
            write!(f, "{alignment}-byte aligned ")?;
        }
        if let (Some(shape), Some(layout)) = (&self.shape, &self.layout) {
            write!(f, "{shape:?} {layout} of ")?;
        }
        Datum { shape: self.shape.as_ref().map(|_| stored), elements }.fmt(f)
    }
}
