//! Reading and writing the elements of a vector, a tensor or a memref at indices that are not known.

use crate::term::Term;
use crate::value::Scalar;

/// A row of a shape: the elements that have these first indices.
pub(super) struct Position {
    /// In row-major order. It means nothing if it is out of bounds.
    row: Term,
    row_length: usize,
    pub is_out_of_bounds: Term,
}

impl Position {
    /// The indices have 64 bits. With as many as the shape has dimensions, the row is one element.
    pub fn new(indices: &[Term], shape: &[i64]) -> Self {
        let mut row = Term::index(0);
        let mut is_out_of_bounds = Term::truth(false);
        for (&index, &size) in indices.iter().zip(shape) {
            is_out_of_bounds |= !index.ult(Term::index(size));
            row = row * Term::index(size) + index;
        }
        let row_length = shape.iter().skip(indices.len()).product::<i64>() as usize;
        Self { row, row_length, is_out_of_bounds }
    }

    /// Whether this element is in the row.
    pub fn has(&self, element: usize) -> Term {
        self.row.is((element / self.row_length) as u128)
    }

    pub fn read(&self, elements: &[Scalar]) -> Vec<Scalar> {
        let mut row = elements[..self.row_length].to_vec();
        for (position, &element) in elements.iter().enumerate().skip(self.row_length) {
            let column = position % self.row_length;
            row[column] = Scalar::select(self.has(position), element, row[column]);
        }
        row
    }

    /// The elements, with `row` in place of this one.
    pub fn replace(&self, elements: &[Scalar], row: &[Scalar]) -> Vec<Scalar> {
        let replaced = |(position, &old)| Scalar::select(self.has(position), row[position % row.len()], old);
        elements.iter().enumerate().map(replaced).collect()
    }
}
