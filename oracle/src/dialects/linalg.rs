//! The part of the `linalg` dialect that bufferization produces. Each op runs through its region and indexing maps.

use super::affine::evaluate;
use super::{Rule, exit, op};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr};
use crate::stop::{Result, undefined, unsupported};
use crate::value::{for_each_index, linear};
use crate::view::ensure_in_bounds;
use crate::{Scalar, Value};
use plumb_ir::{AffineExpr, AffineMap, Attr, Op};
use std::rc::Rc;

pub(super) const OPS: &[Rule] = &[
    op("linalg.generic", &["indexing_maps", "iterator_types", "doc"], generic),
    op("linalg.map", &[], elementwise),
    op("linalg.fill", &[], elementwise),
    op("linalg.copy", &["cast"], elementwise),
    op("linalg.index", &["dim"], index),
    exit("linalg.yield"),
];

fn shape(value: &Value) -> &[i64] {
    match value {
        Value::Array(tensor) => &tensor.shape,
        Value::MemRef(view) => &view.sizes,
        _ => &[],
    }
}

fn generic(m: &mut Machine, op: &Op) -> Result<()> {
    let maps: Vec<_> = attr(op, "indexing_maps", |maps| maps.as_array()?.iter().map(Attr::as_map).collect())?;
    let is_parallel = |iterator: &Attr| iterator.keywords().any(|word| word == "parallel");
    if !attr(op, "iterator_types", Attr::as_array)?.iter().all(is_parallel) {
        return unsupported("reductions in `linalg`");
    }
    structured(m, op, &maps)
}

/// Every shaped operand is indexed by the identity.
fn elementwise(m: &mut Machine, op: &Op) -> Result<()> {
    let operands = m.values(&op.operands)?;
    let dims = operands.last().map_or(0, |output| shape(output).len());
    let identity =
        |value| AffineMap { dims, symbols: 0, results: (0..shape(value).len()).map(AffineExpr::Dim).collect() };
    structured(m, op, &operands.iter().map(identity).collect::<Vec<_>>().iter().collect::<Vec<_>>())
}

/// The size of each loop, from the operand dimensions that it indexes directly. They must agree.
fn loop_sizes(maps: &[&AffineMap], operands: &[Value]) -> Result<Vec<i64>> {
    let mut sizes = vec![None; maps.first().map_or(0, |map| map.dims)];
    for (expr, &size) in maps.iter().zip(operands).flat_map(|(map, operand)| map.results.iter().zip(shape(operand))) {
        if let AffineExpr::Dim(dim) = *expr
            && let Some(other) = sizes[dim].replace(size).filter(|&other| other != size)
        {
            return undefined(format!("has operands of the sizes {other} and {size} along loop {dim}"));
        }
    }
    sizes.into_iter().collect::<Option<_>>().map_or_else(|| unsupported("a loop that indexes no operand directly"), Ok)
}

/// Runs the region at each point. It reads an element of each operand, and yields one for each of the last few.
fn structured(m: &mut Machine, op: &Op, maps: &[&AffineMap]) -> Result<()> {
    let mut operands = m.values(&op.operands)?;
    let Some(body) = op.blocks().next() else { return unsupported("an empty region") };
    if op
        .operands
        .iter()
        .zip(&operands)
        .any(|(&id, value)| m.type_of(id).shaped().is_some() && as_scalar(value).is_ok())
    {
        return unsupported("an operand whose shape is poison");
    }
    for_each_index(&loop_sizes(maps, &operands)?, |point| {
        let places = maps.iter().map(|map| evaluate(map, point)).collect::<Result<Vec<_>>>()?;
        let element_type = |m: &Machine<'_>, position: usize| m.module.type_of(op.operands[position]).element().clone();
        let mut arguments = Vec::new();
        for (position, (operand, indices)) in operands.iter().zip(&places).enumerate().take(body.arguments.len()) {
            ensure_in_bounds(indices, shape(operand))?;
            arguments.push(match operand {
                Value::Array(tensor) => tensor.elements[linear(indices, &tensor.shape)].into(),
                Value::MemRef(view) => m.read(view, indices, &element_type(m, position))?,
                scalar => scalar.clone(),
            });
        }
        m.state.linalg_indices.push(point.to_vec());
        let yielded = m.run_region(op, 0, arguments)?;
        m.state.linalg_indices.pop();
        for (position, value) in (operands.len().saturating_sub(yielded.len())..).zip(yielded) {
            let indices = &places[position];
            match &mut operands[position] {
                Value::MemRef(view) => m.write(view, indices, &element_type(m, position), &value)?,
                Value::Array(tensor) => {
                    let tensor = Rc::make_mut(tensor);
                    tensor.elements[linear(indices, &tensor.shape)] = as_scalar(&value)?;
                }
                _ => return unsupported("a scalar output"),
            }
        }
        Ok::<_, Box<crate::Stop>>(())
    })?;
    m.bind(&op.results, operands.split_off(operands.len().saturating_sub(op.results.len())))
}

fn index(m: &mut Machine, op: &Op) -> Result<()> {
    let dim = attr(op, "dim", Attr::as_i64)? as usize;
    match m.state.linalg_indices.last().and_then(|point| point.get(dim)) {
        Some(&index) => m.define(op, Scalar::index(index)),
        None => unsupported("an index outside any `linalg` op"),
    }
}
