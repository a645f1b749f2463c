//! The `shape` dialect. A `!shape.shape` is the tensor of its extents, and a `!shape.size` is an `index`.
//!
//! Their error values are not modelled. An op that fails is undefined if its result's type has no such value.

use super::scf::yield_from;
use super::{Rule, exit, op};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::{Array, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, Type, ValueId};

pub(super) const OPS: &[Rule] = &[
    op("shape.const_shape", &["shape"], |m, op| define_shape(m, op, &attr(op, "shape", Attr::integers)?)),
    op("shape.const_size", &["value"], |m, op| m.define(op, Scalar::index(attr(op, "value", Attr::as_i64)?))),
    op("shape.shape_of", &[], |m, op| define_shape(m, op, &sizes_of(m, operands::<1>(op)?[0])?)),
    op("shape.from_extents", &[], |m, op| define_shape(m, op, &m.indices(&op.operands, "a size")?)),
    op("shape.from_extent_tensor", &[], concat),
    op("shape.to_extent_tensor", &[], concat),
    op("shape.concat", &[], concat),
    op("shape.split_at", &[], split_at),
    op("shape.any", &[], any),
    op("shape.broadcast", &["error"], |m, op| match broadcast(&shapes(m, op)?) {
        Some(shape) => define_shape(m, op, &shape),
        None => fail(m, op),
    }),
    op("shape.rank", &[], |m, op| m.define(op, Scalar::index(first_shape(m, op)?.len() as i64))),
    op("shape.num_elements", &[], |m, op| {
        m.define(op, Scalar::index(first_shape(m, op)?.into_iter().fold(1, i64::wrapping_mul)))
    }),
    op("shape.get_extent", &[], |m, op| extent(m, op, &first_shape(m, op)?)),
    op("shape.dim", &[], |m, op| extent(m, op, &sizes_of(m, operands::<1>(op)?[0])?)),
    op("shape.index_to_size", &[], |m, op| m.define(op, Scalar::index(size(m, operands::<1>(op)?[0])?))),
    op("shape.size_to_index", &[], |m, op| m.define(op, m.scalar(operands::<1>(op)?[0])?)),
    op("shape.add", &[], |m, op| arithmetic(m, op, i64::wrapping_add)),
    op("shape.mul", &[], |m, op| arithmetic(m, op, i64::wrapping_mul)),
    op("shape.div", &[], divide),
    op("shape.reduce", &[], reduce),
    exit("shape.yield"),
    op("shape.shape_eq", &[], |m, op| m.define(op, Scalar::from(are_equal(&shapes(m, op)?)))),
    op("shape.is_broadcastable", &[], |m, op| m.define(op, Scalar::from(broadcast(&shapes(m, op)?).is_some()))),
    op("shape.cstr_eq", &[], |m, op| require(m, op, are_equal(&shapes(m, op)?))),
    op("shape.cstr_broadcastable", &[], |m, op| require(m, op, broadcast(&shapes(m, op)?).is_some())),
    op("shape.cstr_require", &["msg"], |m, op| require(m, op, m.condition(operands::<1>(op)?[0])?)),
    op("shape.const_witness", &["passing"], |m, op| {
        m.define(op, Scalar::from(attr(op, "passing", Attr::as_i64)? != 0))
    }),
    op("shape.assuming_all", &[], |m, op| m.define(op, Scalar::from(all_pass(m, op)?))),
    op("shape.assuming", &[], |m, op| {
        if all_pass(m, op)? { yield_from(m, op, 0) } else { undefined(Undefined::FalseAssumption) }
    }),
    exit("shape.assuming_yield"),
];

/// For an op whose operands do not fit.
fn fail<T>(m: &Machine, op: &Op) -> Result<T> {
    match m.result_type(op)? {
        Type::Opaque(_) => unsupported("the error value of a shape or a size"),
        _ => undefined(Undefined::InvalidShapeOperands),
    }
}

fn size(m: &Machine, id: ValueId) -> Result<i64> {
    match number(m, m.scalar(id)?)? {
        size @ 0.. => Ok(size),
        size => undefined(Undefined::NegativeSize { sizes: vec![size] }),
    }
}

/// Most of these ops may be speculated, so poison is not taken to make them undefined.
fn number(m: &Machine, scalar: Scalar) -> Result<i64> {
    match scalar {
        Scalar::Poison(_) => unsupported("poison in a shape or a size"),
        _ => m.bits_of(&scalar.into(), "a size").map(|bits| bits as i64),
    }
}

fn shape(m: &Machine, id: ValueId) -> Result<Vec<i64>> {
    let extents: Vec<i64> = m.array(id)?.elements.iter().map(|extent| number(m, extent)).collect::<Result<_>>()?;
    if extents.iter().any(|&extent| extent < 0) { unsupported("a negative extent") } else { Ok(extents) }
}

fn first_shape(m: &Machine, op: &Op) -> Result<Vec<i64>> {
    shape(m, operands::<1>(op)?[0])
}

fn shapes(m: &Machine, op: &Op) -> Result<Vec<Vec<i64>>> {
    op.operands.iter().map(|&operand| shape(m, operand)).collect()
}

fn sizes_of(m: &Machine, id: ValueId) -> Result<Vec<i64>> {
    match m.value(id)? {
        Value::MemRef(view) => Ok(view.sizes.clone()),
        _ => Ok(m.array(id)?.shape.clone()),
    }
}

fn tensor_of(extents: &[i64], ty: &Type) -> Result<Value> {
    let shape = vec![extents.len() as i64];
    crate::view::ensure_shape(&shape, ty)?;
    Ok(Array { shape, elements: extents.iter().copied().map(Scalar::index).collect() }.into())
}

fn define_shape(m: &mut Machine, op: &Op, extents: &[i64]) -> Result<()> {
    m.reserve(&[extents.len() as i64])?;
    m.define(op, tensor_of(extents, m.result_type(op)?)?)
}

fn concat(m: &mut Machine, op: &Op) -> Result<()> {
    define_shape(m, op, &shapes(m, op)?.concat())
}

/// A negative position counts from the end.
fn split_at(m: &mut Machine, op: &Op) -> Result<()> {
    let [whole, position] = operands(op)?;
    let whole = shape(m, whole)?;
    let position = number(m, m.scalar(position)?)?;
    let position = if position < 0 { position + whole.len() as i64 } else { position };
    let Some(parts) = usize::try_from(position).ok().and_then(|position| whole.split_at_checked(position)) else {
        return fail(m, op);
    };
    let parts = [parts.0, parts.1].into_iter().zip(&op.results);
    let parts = parts.map(|(part, &result)| tensor_of(part, m.type_of(result))).collect::<Result<_>>()?;
    m.bind(&op.results, parts)
}

fn are_equal(shapes: &[Vec<i64>]) -> bool {
    shapes.windows(2).all(|pair| pair[0] == pair[1])
}

fn any(m: &mut Machine, op: &Op) -> Result<()> {
    let shapes = shapes(m, op)?;
    match shapes.first().filter(|_| are_equal(&shapes)) {
        Some(shape) => define_shape(m, op, shape),
        None => unsupported("a choice among shapes that differ"),
    }
}

/// The shapes are aligned at their ends, and an extent of 1 stretches to any other.
fn broadcast(shapes: &[Vec<i64>]) -> Option<Vec<i64>> {
    let mut result = vec![1; shapes.iter().map(Vec::len).max().unwrap_or(0)];
    for shape in shapes {
        for (own, &extent) in result.iter_mut().rev().zip(shape.iter().rev()) {
            if *own == 1 {
                *own = extent;
            } else if extent != 1 && extent != *own {
                return None;
            }
        }
    }
    Some(result)
}

fn extent(m: &mut Machine, op: &Op, extents: &[i64]) -> Result<()> {
    let [_, dim] = operands(op)?;
    match usize::try_from(number(m, m.scalar(dim)?)?).ok().and_then(|dim| extents.get(dim)) {
        Some(&extent) => m.define(op, Scalar::index(extent)),
        None => fail(m, op),
    }
}

fn arithmetic(m: &mut Machine, op: &Op, compute: fn(i64, i64) -> i64) -> Result<()> {
    super::elementwise::define(m, op, |_, [lhs, rhs]| Ok(Scalar::index(compute(lhs as i64, rhs as i64))))
}

/// Rounds towards negative infinity. Only an `index` may be negative.
fn divide(m: &mut Machine, op: &Op) -> Result<()> {
    let [lhs, rhs] = operands(op)?;
    let are_indices = op.operands.iter().chain(&op.results).all(|&value| *m.type_of(value) == Type::Index);
    let read = |id| if are_indices { number(m, m.scalar(id)?) } else { size(m, id) };
    let (lhs, rhs) = (read(lhs)?, read(rhs)?);
    if rhs == 0 {
        return undefined(Undefined::DivisionByZero);
    }
    let Some(quotient) = lhs.checked_div(rhs) else {
        return undefined(Undefined::DivisionOverflow { dividend: lhs.into() });
    };
    let was_rounded_up = lhs % rhs != 0 && (lhs < 0) != (rhs < 0);
    m.define(op, Scalar::index(quotient - i64::from(was_rounded_up)))
}

/// The region takes a position, the extent there, and the results so far.
fn reduce(m: &mut Machine, op: &Op) -> Result<()> {
    let extents = first_shape(m, op)?;
    let mut results = m.values(&op.operands[1..])?;
    for (position, extent) in (0..).zip(extents) {
        let leading = [position, extent].map(|number| Value::from(Scalar::index(number)));
        results = m.run_region(op, 0, leading.into_iter().chain(results).collect())?;
    }
    m.bind(&op.results, results)
}

/// A constraint is an assertion. It gives a witness that passes.
fn require(m: &mut Machine, op: &Op, holds: bool) -> Result<()> {
    if holds { m.define(op, Scalar::from(true)) } else { undefined(Undefined::FailedShapeConstraint) }
}

fn all_pass(m: &Machine, op: &Op) -> Result<bool> {
    op.operands.iter().try_fold(true, |all, &witness| Ok(m.condition(witness)? && all))
}
