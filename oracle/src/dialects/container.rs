//! A tensor or a memref, for the ops that take either.

use super::elementwise::elements;
use crate::machine::Machine;
use crate::operands::as_scalar;
use crate::stop::{Result, unsupported};
use crate::value::linear;
use crate::view::ensure_in_bounds;
use crate::{Scalar, Value};
use plumb_ir::{Op, Type, ValueId};
use std::rc::Rc;

pub(super) struct Container<'m> {
    /// A tensor is changed in place. Any other value is a scalar, which has no dimensions.
    pub value: Value,
    /// With that of the elements, if those are vectors.
    pub shape: Vec<i64>,
    pub element: &'m Type,
}

impl<'m> Container<'m> {
    pub fn new(m: &Machine<'m>, id: ValueId) -> Result<Self> {
        let value = m.value(id)?.clone();
        let ty = m.type_of(id);
        let shape = match (&value, ty) {
            (Value::MemRef(view), _) => [&view.sizes, ty.element().shape().unwrap_or_default()].concat(),
            (Value::Array(array), _) if ty.element().shaped().is_none() => array.shape.clone(),
            (Value::Scalar(poison), Type::MemRef(_)) => return m.indefinite(*poison, "the memref"),
            (Value::Scalar(_), _) if ty.shaped().is_none() => Vec::new(),
            _ => return unsupported(format!("this value of the type {ty}")),
        };
        Ok(Self { value, shape, element: ty.element() })
    }

    pub fn get(&self, m: &mut Machine, indices: &[i64]) -> Result<Scalar> {
        ensure_in_bounds(indices, &self.shape)?;
        match &self.value {
            Value::Array(array) => Ok(array.elements.at(linear(indices, &self.shape))),
            Value::MemRef(view) => {
                let (outer, inner) = indices.split_at(view.sizes.len());
                Ok(elements(&m.read(view, outer, self.element)?)?[linear(inner, &self.shape[outer.len()..])])
            }
            scalar => as_scalar(scalar),
        }
    }

    pub fn set(&mut self, m: &mut Machine, indices: &[i64], scalar: Scalar) -> Result<()> {
        ensure_in_bounds(indices, &self.shape)?;
        match &mut self.value {
            Value::Array(array) => Rc::make_mut(array).elements.set(linear(indices, &self.shape), scalar),
            Value::MemRef(view) => {
                let (outer, inner) = indices.split_at(view.sizes.len());
                let mut element =
                    if self.element.shaped().is_some() { m.read(view, outer, self.element)? } else { scalar.into() };
                if let Value::Array(vector) = &mut element {
                    Rc::make_mut(vector).elements.set(linear(inner, &self.shape[outer.len()..]), scalar);
                }
                m.write(view, outer, self.element, &element)?;
            }
            _ => return unsupported("a scalar output"),
        }
        Ok(())
    }

    /// Ends an op that has written to it. A tensor is that op's result.
    pub fn finish(self, m: &mut Machine, op: &Op) -> Result<()> {
        if op.results.is_empty() { Ok(()) } else { m.define(op, self.value) }
    }
}
