//! The elements of a constant, however it is spelled.
//!
//! `sparse<…>` and `dense_resource<…>` stay text in the IR, so that the compiler gets them as they were written.

use crate::reader::{dense_elements, read_type};
use crate::{Attr, Dense, Module, Type};
use std::rc::Rc;

/// A few bytes of `sparse<…>` can name any number of elements.
const MAX_SPARSE_ELEMENTS: usize = 1 << 22;

impl Module {
    /// The integers or floats of `dense<…>`, `sparse<…>`, or `dense_resource<…>` with a blob in this module.
    pub fn elements(&self, attr: &Attr) -> Option<Rc<Dense>> {
        let text = match attr {
            Attr::Dense(dense) => return Some(dense.clone()),
            Attr::Opaque(text) => text,
            _ => return None,
        };
        let (keyword, rest) = text.split_once('<')?;
        let (body, rest) = rest.split_once('>')?;
        let ty = read_type(rest.trim_start().strip_prefix(':')?)?;
        let elements = match keyword {
            "sparse" => sparse_elements(body.trim(), &ty)?,
            "dense_resource" => self.resource_elements(body.trim(), &ty)?,
            _ => return None,
        };
        Some(Rc::new(Dense { ty, elements }))
    }

    /// A blob is a string of hexadecimal digits: four bytes that give its alignment, and then the elements.
    fn resource_elements(&self, key: &str, ty: &Type) -> Option<Vec<u128>> {
        let is_whole_key = |before: &str| before.ends_with([' ', '\n', '{', ',']);
        let (start, entry) = self
            .metadata
            .match_indices(&format!("{key}: \"0x"))
            .find(|found| is_whole_key(&self.metadata[..found.0]))?;
        let (digits, _) = self.metadata[start + entry.len()..].split_once('"')?;
        let alignment_digits = 8;
        let digits = digits.get(alignment_digits..)?;
        let size = ty.element().stored_width()?.div_ceil(8) as usize;
        // Unlike `dense<…>`, a blob is never a splat, and never packs booleans.
        if element_count(ty)?.checked_mul(2 * size)? != digits.len() {
            return None;
        }
        dense_elements(&format!("\"0x{digits}\""), ty)
    }
}

fn element_count(ty: &Type) -> Option<usize> {
    ty.shape()?.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.try_into().ok()?))
}

/// `body` has the coordinates of some elements, and then their values. Either may be a splat. All others are zero.
fn sparse_elements(body: &str, ty: &Type) -> Option<Vec<u128>> {
    let shape = ty.shape()?;
    let mut elements = vec![0; element_count(ty).filter(|&count| count <= MAX_SPARSE_ELEMENTS)?];
    if body.is_empty() {
        return Some(elements);
    }
    let (coordinates, values) = split_at_outer_comma(body)?;
    let numbers = coordinates.split(['[', ']', ',']).map(str::trim).filter(|number| !number.is_empty());
    let mut numbers: Vec<i64> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
    if !coordinates.starts_with('[') {
        numbers = numbers.repeat(shape.len());
    }
    let points = numbers.chunks(shape.len().max(1));
    let values = dense_elements(values.trim(), &Type::tensor(vec![points.len() as i64], ty.element().clone()))?;
    // Where coordinates repeat, the first value counts.
    for (entry, point) in points.enumerate().rev() {
        let mut position = 0;
        for (&index, &size) in point.iter().zip(shape) {
            if !(0..size).contains(&index) {
                return None;
            }
            position = position * size + index;
        }
        *elements.get_mut(position as usize)? = values[entry % values.len()];
    }
    Some(elements)
}

fn split_at_outer_comma(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (position, character) in text.char_indices() {
        match character {
            '[' => depth += 1,
            ']' => depth -= 1,
            ',' if depth == 0 => return Some((&text[..position], &text[position + 1..])),
            _ => {}
        }
    }
    None
}
