//! The `tensor` dialect.

use super::slice::{self, Slice};
use super::{Rule, elementwise, exit, op};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, int_width, operands, ranked, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::value::{for_each_index, linear};
use crate::view::{ensure_in_bounds, ensure_shape};
use crate::{Array, Elements, Int, PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, ValueId};
use std::rc::Rc;

pub(super) const OPS: &[Rule] = &[
    op("tensor.empty", &[], |m, op| empty(m, op, &op.operands)),
    op("tensor.splat", &[], splat),
    op("tensor.from_elements", &[], from_elements),
    op("tensor.generate", &[], generate),
    op("tensor.extract", &[], extract),
    op("tensor.insert", &[], insert),
    op("tensor.extract_slice", slice::ATTRS, extract_slice),
    op("tensor.insert_slice", slice::ATTRS, insert_slice),
    op("tensor.dim", &[], |m, op| slice::dim(m, op, &source(m, op)?.shape)),
    op("tensor.rank", &[], |m, op| m.define(op, Scalar::index(source(m, op)?.shape.len() as i64))),
    op("tensor.cast", &[], cast),
    op("tensor.bitcast", &[], bitcast),
    op("tensor.reshape", &[], reshape),
    op("tensor.collapse_shape", &["reassociation"], collapse_shape),
    op("tensor.expand_shape", &["reassociation", "static_output_shape"], expand_shape),
    op("tensor.concat", &["dim"], |m, op| concat(m, op, attr(op, "dim", Attr::as_i64)? as usize)),
    op("tensor.pad", &["static_low", "static_high", "nofold"], pad),
    op("tensor.gather", &["gather_dims", "unique"], gather),
    op("tensor.scatter", &["scatter_dims", "unique"], scatter),
    exit("tensor.yield"),
];

pub(super) fn source(m: &Machine, op: &Op) -> Result<Rc<Array>> {
    operands(op).and_then(|[source]| m.array(source))
}

/// Sets the result, which must have the static sizes of its type.
pub(super) fn define(m: &mut Machine, op: &Op, shape: Vec<i64>, elements: Elements) -> Result<()> {
    ensure_shape(&shape, m.result_type(op)?)?;
    m.reserve_in_bulk(&shape)?;
    m.define(op, Array { shape, elements })
}

/// The result's shape, with its dynamic sizes taken from these operands.
pub(super) fn result_shape(m: &Machine, op: &Op, dynamic: &[ValueId]) -> Result<Vec<i64>> {
    let ty = m.result_type(op)?;
    let shape = m.mixed(ranked(ty)?, dynamic, "a size")?;
    ensure_shape(&shape, ty).map(|()| shape)
}

pub(super) fn empty(m: &mut Machine, op: &Op, sizes: &[ValueId]) -> Result<()> {
    let zero = super::sparse_tensor::implicit_zero(m.result_type(op)?);
    let element = zero.unwrap_or_else(|| m.poison(op, PoisonReason::UninitializedTensor));
    let tensor = m.splat(result_shape(m, op, sizes)?, element)?;
    m.define(op, tensor)
}

fn splat(m: &mut Machine, op: &Op) -> Result<()> {
    let [element] = operands(op)?;
    let tensor = m.splat(result_shape(m, op, &op.operands[1..])?, m.scalar(element)?)?;
    m.define(op, tensor)
}

fn from_elements(m: &mut Machine, op: &Op) -> Result<()> {
    let elements = op.operands.iter().map(|&id| m.scalar(id)).collect::<Result<_>>()?;
    define(m, op, result_shape(m, op, &[])?, elements)
}

/// The element that the op's region yields at these indices.
fn yielded(m: &mut Machine, op: &Op, indices: &[i64]) -> Result<Scalar> {
    let events = m.events();
    let results = m.run_region(op, 0, indices.iter().map(|&index| Scalar::index(index).into()).collect())?;
    match &results[..] {
        [element] if m.events() == events => as_scalar(element),
        _ => unsupported("a region that prints or calls out, in an op that runs it in no fixed order"),
    }
}

/// Sets the result to a tensor whose elements are computed from their indices.
pub(super) fn tabulate(
    m: &mut Machine,
    op: &Op,
    shape: Vec<i64>,
    mut element: impl FnMut(&mut Machine, &[i64]) -> Result<Scalar>,
) -> Result<()> {
    ensure_shape(&shape, m.result_type(op)?)?;
    let mut elements = Elements::with_capacity(m.reserve_packed(&shape)?);
    for_each_index(&shape, |indices| {
        elements.push(element(m, indices)?);
        Result::Ok(())
    })?;
    m.define(op, Array { shape, elements })
}

fn generate(m: &mut Machine, op: &Op) -> Result<()> {
    tabulate(m, op, result_shape(m, op, &op.operands)?, |m, indices| yielded(m, op, indices))
}

fn position(m: &Machine, tensor: &Array, indices: &[ValueId]) -> Result<usize> {
    let indices = m.indices(indices, "an index")?;
    ensure_in_bounds(&indices, &tensor.shape).map(|()| linear(&indices, &tensor.shape))
}

fn extract(m: &mut Machine, op: &Op) -> Result<()> {
    let tensor = source(m, op)?;
    m.define(op, tensor.elements.at(position(m, &tensor, &op.operands[1..])?))
}

fn insert(m: &mut Machine, op: &Op) -> Result<()> {
    let [element, dest] = operands(op)?;
    let mut tensor = (*m.array(dest)?).clone();
    let position = position(m, &tensor, &op.operands[2..])?;
    tensor.elements.set(position, m.scalar(element)?);
    define(m, op, tensor.shape, tensor.elements)
}

fn extract_slice(m: &mut Machine, op: &Op) -> Result<()> {
    let tensor = source(m, op)?;
    let slice = Slice::of(m, op, 1)?;
    let elements =
        slice.positions(m, &tensor.shape)?.into_iter().map(|position| tensor.elements.at(position)).collect();
    let shape = slice::kept_dims(op, ranked(m.result_type(op)?)?)?.into_iter().map(|dim| slice.sizes[dim]).collect();
    define(m, op, shape, elements)
}

fn insert_slice(m: &mut Machine, op: &Op) -> Result<()> {
    let [inserted, dest] = operands(op)?;
    let mut tensor = (*m.array(dest)?).clone();
    Slice::of(m, op, 2)?.insert(m, &*m.array(inserted)?, &mut tensor)?;
    define(m, op, tensor.shape, tensor.elements)
}

/// Undefined if the tensor does not have the shape that the new type claims.
fn cast(m: &mut Machine, op: &Op) -> Result<()> {
    let [source] = operands(op)?;
    let ty = m.result_type(op)?;
    let value = match m.value(source)?.clone() {
        Value::Array(tensor) => ensure_shape(&tensor.shape, ty).map(|()| Value::Array(tensor))?,
        other => as_scalar(&other).and_then(|poison| m.uniform(ty, &|_| poison))?,
    };
    m.define(op, value)
}

fn bitcast(m: &mut Machine, op: &Op) -> Result<()> {
    ensure_shape(&source(m, op)?.shape, m.result_type(op)?)?;
    elementwise::bitcast(m, op)
}

fn reshape(m: &mut Machine, op: &Op) -> Result<()> {
    let [_, sizes] = operands(op)?;
    let tensor = source(m, op)?;
    define(m, op, slice::reshaped(m, &*m.array(sizes)?, &tensor.shape)?, tensor.elements.clone())
}

fn collapse_shape(m: &mut Machine, op: &Op) -> Result<()> {
    let tensor = source(m, op)?;
    define(m, op, slice::collapsed(&slice::reassociation(op)?, &tensor.shape)?, tensor.elements.clone())
}

fn expand_shape(m: &mut Machine, op: &Op) -> Result<()> {
    let tensor = source(m, op)?;
    define(m, op, slice::expanded(m, op, &tensor.shape)?, tensor.elements.clone())
}

/// The inputs must agree in every other dimension.
pub(super) fn concat(m: &mut Machine, op: &Op, dim: usize) -> Result<()> {
    let inputs = op.operands.iter().map(|&id| m.array(id)).collect::<Result<Vec<_>>>()?;
    let mut shape = source(m, op)?.shape.clone();
    if let Some(odd) = inputs.iter().find(|input| (0..shape.len()).any(|d| d != dim && input.shape[d] != shape[d])) {
        return undefined(Undefined::ConcatShapesDiffer { first: shape, other: odd.shape.clone(), dim });
    }
    shape[dim] = inputs.iter().map(|input| input.shape[dim]).sum();
    tabulate(m, op, shape, |_, indices| {
        let mut indices = indices.to_vec();
        let mut input = 0;
        while indices[dim] >= inputs[input].shape[dim] {
            indices[dim] -= inputs[input].shape[dim];
            input += 1;
        }
        Ok(inputs[input].elements.at(linear(&indices, &inputs[input].shape)))
    })
}

/// The region gives each added element, from its position in the result.
fn pad(m: &mut Machine, op: &Op) -> Result<()> {
    let tensor = source(m, op)?;
    let amounts = |index, name| m.mixed(attr(op, name, Attr::as_ints)?, segment(op, index)?, "a size");
    let (low, high) = (amounts(1, "static_low")?, amounts(2, "static_high")?);
    if low.iter().chain(&high).any(|&amount| amount < 0) {
        return unsupported("negative padding");
    }
    let shape = (0..low.len()).map(|dim| low[dim].saturating_add(tensor.shape[dim]).saturating_add(high[dim]));
    tabulate(m, op, shape.collect(), |m, indices| {
        let inner: Vec<i64> = indices.iter().zip(&low).map(|(index, low)| index - low).collect();
        let inside = inner.iter().zip(&tensor.shape).all(|(index, &size)| (0..size).contains(index));
        if inside { Ok(tensor.elements.at(linear(&inner, &tensor.shape))) } else { yielded(m, op, indices) }
    })
}

/// For each element of the slices that a tensor of coordinates picks along `dims`, its position in `tensor`.
fn picked(m: &mut Machine, op: &Op, (tensor, coordinates): (&Array, ValueId), dims: &[i64]) -> Result<Vec<usize>> {
    let width = int_width(m.type_of(coordinates))?;
    let mut slice = tensor.shape.clone();
    let mut positions = Vec::new();
    for &dim in dims {
        slice[dim as usize] = 1;
    }
    for point in m.array(coordinates)?.elements.to_vec().chunks(dims.len().max(1)) {
        m.reserve(&slice)?;
        for_each_index(&slice, |within| {
            let mut place = within.to_vec();
            for (&dim, &index) in dims.iter().zip(point) {
                place[dim as usize] = Int::new(m.bits_of(&index.into(), "an index")?, width).signed() as i64;
            }
            ensure_in_bounds(&place, &tensor.shape)?;
            positions.push(linear(&place, &tensor.shape));
            Result::Ok(())
        })?;
    }
    let distinct: std::collections::HashSet<_> = positions.iter().collect();
    if op.attr("unique").is_some() && distinct.len() < positions.len() {
        return undefined(Undefined::RepeatedCoordinates);
    }
    Ok(positions)
}

fn gather(m: &mut Machine, op: &Op) -> Result<()> {
    let [_, coordinates] = operands(op)?;
    let tensor = source(m, op)?;
    let shape = ranked(m.result_type(op)?)?;
    if shape.contains(&plumb_ir::DYNAMIC) {
        return unsupported("a result with dynamic sizes");
    }
    let positions = picked(m, op, (&tensor, coordinates), attr(op, "gather_dims", Attr::as_ints)?)?;
    define(m, op, shape.to_vec(), positions.into_iter().map(|position| tensor.elements.at(position)).collect())
}

fn scatter(m: &mut Machine, op: &Op) -> Result<()> {
    let [_, dest, coordinates] = operands(op)?;
    let slices = source(m, op)?;
    let mut tensor = (*m.array(dest)?).clone();
    let positions = picked(m, op, (&tensor, coordinates), attr(op, "scatter_dims", Attr::as_ints)?)?;
    for (position, element) in positions.into_iter().zip(slices.elements.iter()) {
        tensor.elements.set(position, element);
    }
    define(m, op, tensor.shape, tensor.elements)
}
