//! `vector.print`, and the ops that build a vector or take one apart.

use super::{Rule, elementwise, op, tensor};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, operands, ranked};
use crate::stop::{Result, unsupported};
use crate::value::{element_count, for_each_index, linear};
use crate::view::ensure_in_bounds;
use crate::{Array, Number, Scalar, Value};
use plumb_ir::{Attr, Op, Signedness, Type};

pub(super) const OPS: &[Rule] = &[
    op("vector.print", &["punctuation", "stringLiteral"], print),
    op("vector.extract", &["static_position"], extract),
    op("vector.insert", &["static_position"], insert),
    op("vector.from_elements", &[], |m, op| {
        let elements = op.operands.iter().map(|&element| m.scalar(element)).collect::<Result<_>>()?;
        tensor::define(m, op, ranked(m.result_type(op)?)?.to_vec(), elements)
    }),
    op("vector.broadcast", &[], broadcast),
    op("vector.shape_cast", &[], |m, op| {
        tensor::define(m, op, ranked(m.result_type(op)?)?.to_vec(), tensor::source(m, op)?.elements.clone())
    }),
];

impl Machine<'_> {
    /// Prints one number. Printing poison is undefined.
    pub fn print(&mut self, scalar: Scalar, ty: &Type) -> Result<()> {
        if matches!(scalar, Scalar::Poison(_)) {
            return self.indefinite(scalar, "the output");
        }
        if ty.width().is_none() {
            return unsupported(format!("printing {ty}"));
        }
        self.state.printed.push(Number::of(scalar, ty));
        self.spend(1)
    }
}

/// Only numbers are observed: punctuation and strings are not. `index` prints as unsigned.
fn print(m: &mut Machine, op: &Op) -> Result<()> {
    let Some(&source) = op.operands.first() else { return Ok(()) };
    let ty = match m.type_of(source).element() {
        Type::Index => &Type::Int(64, Signedness::Unsigned),
        other => other,
    };
    match m.value(source)?.clone() {
        Value::Array(vector) => vector.elements.iter().try_for_each(|&lane| m.print(lane, ty)),
        other => m.print(as_scalar(&other)?, ty),
    }
}

/// A position out of bounds gives poison.
fn extract(m: &mut Machine, op: &Op) -> Result<()> {
    let (vector, ty) = (tensor::source(m, op)?, m.result_type(op)?);
    let position = m.mixed(attr(op, "static_position", Attr::as_ints)?, &op.operands[1..], "an index")?;
    let (outer, inner) = vector.shape.split_at(position.len().min(vector.shape.len()));
    if ensure_in_bounds(&position, outer).is_err() {
        let poison = m.poison(op, format!("extracts at {position:?} from the shape {:?}", vector.shape));
        let value = m.uniform(ty, &|_| poison)?;
        return m.define(op, value);
    }
    let length = element_count(inner) as usize;
    let elements = &vector.elements[linear(&position, outer) * length..][..length];
    match ty.shape() {
        Some(shape) => m.define(op, Array { shape: shape.to_vec(), elements: elements.to_vec() }),
        None => m.define(op, elements[0]),
    }
}

/// A position out of bounds gives poison.
fn insert(m: &mut Machine, op: &Op) -> Result<()> {
    let [source, dest] = operands(op)?;
    let (inserted, mut vector) = (elementwise::elements(m.value(source)?)?, (*m.array(dest)?).clone());
    let position = m.mixed(attr(op, "static_position", Attr::as_ints)?, &op.operands[2..], "an index")?;
    m.reserve(&vector.shape)?;
    let outer = &vector.shape[..position.len().min(vector.shape.len())];
    if ensure_in_bounds(&position, outer).is_ok() {
        vector.elements[linear(&position, outer) * inserted.len()..][..inserted.len()].copy_from_slice(&inserted);
    } else {
        vector.elements.fill(m.poison(op, format!("inserts at {position:?} into the shape {outer:?}")));
    }
    m.define(op, vector)
}

/// Adds leading dimensions, and stretches those of size 1.
fn broadcast(m: &mut Machine, op: &Op) -> Result<()> {
    let ([source], shape) = (operands(op)?, ranked(m.result_type(op)?)?);
    let (from, own) = (elementwise::elements(m.value(source)?)?, m.type_of(source).shape().unwrap_or_default());
    let mut elements = Vec::with_capacity(m.reserve(shape)?);
    for_each_index(shape, |indices| {
        let inner: Vec<i64> =
            indices[shape.len() - own.len()..].iter().zip(own).map(|(index, size)| index % size).collect();
        elements.push(from[linear(&inner, own)]);
        Result::Ok(())
    })?;
    tensor::define(m, op, shape.to_vec(), elements)
}
