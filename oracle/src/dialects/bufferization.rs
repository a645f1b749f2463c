//! The `bufferization` dialect.

use super::memref::allocation::{buffer_of, free, new_buffer};
use super::{Rule, nothing, op, tensor};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::operands::{operands, segment};
use crate::stop::{Result, undefined};
use crate::{Scalar, Undefined, Value, View};
use plumb_ir::Op;
use std::rc::Rc;

pub(super) const OPS: &[Rule] = &[
    op("bufferization.alloc_tensor", &["memory_space"], alloc_tensor),
    op("bufferization.dealloc_tensor", &[], nothing),
    op("bufferization.to_tensor", &["restrict", "writable"], to_tensor),
    op("bufferization.to_buffer", &["read_only"], to_buffer),
    op("bufferization.to_memref", &["read_only"], to_buffer),
    op("bufferization.materialize_in_destination", &["restrict", "writable"], materialize_in_destination),
    op("bufferization.clone", &[], clone),
    op("bufferization.dealloc", &[], dealloc),
];

fn alloc_tensor(m: &mut Machine, op: &Op) -> Result<()> {
    match *segment(op, 1)? {
        [copied] => m.define(op, m.value(copied)?.clone()),
        _ => tensor::empty(m, op, segment(op, 0)?),
    }
}

/// The tensor has the contents that the buffer has now.
fn to_tensor(m: &mut Machine, op: &Op) -> Result<()> {
    let [buffer] = operands(op)?;
    let contents = m.read_all(&*m.view(buffer)?, m.type_of(buffer).element())?;
    m.define(op, contents)
}

fn to_buffer(m: &mut Machine, op: &Op) -> Result<()> {
    let buffer = buffer_of(m, op, &*tensor::source(m, op)?)?;
    m.define(op, buffer)
}

fn materialize_in_destination(m: &mut Machine, op: &Op) -> Result<()> {
    let ([_, dest], contents) = (operands(op)?, tensor::source(m, op)?);
    if op.results.is_empty() {
        return m.write_all(&*m.view(dest)?, m.type_of(dest).element(), &contents);
    }
    let shape = &m.array(dest)?.shape;
    if contents.shape != *shape {
        return undefined(Undefined::DestinationShapeDiffers { from: contents.shape.clone(), to: shape.clone() });
    }
    m.define(op, Value::Array(contents))
}

fn clone(m: &mut Machine, op: &Op) -> Result<()> {
    let ([source], ty) = (operands(op)?, m.result_type(op)?);
    let source = m.view(source)?;
    let copy = new_buffer(m, op, ty, source.sizes.clone(), &[], Storage::Heap)?;
    m.copy_view(&source, &copy, extent(ty.element())?.stride())?;
    m.define(op, copy)
}

/// Frees, once, each buffer that is owned and not retained. A result says whether a retained buffer is owned.
fn dealloc(m: &mut Machine, op: &Op) -> Result<()> {
    let mut owned: Vec<Rc<View>> = Vec::new();
    for (&memref, &condition) in segment(op, 0)?.iter().zip(segment(op, 1)?) {
        if m.condition(condition)? {
            let view = m.view(memref)?;
            owned.retain(|other| !other.shares_allocation(&view));
            owned.push(view);
        }
    }
    let retained = segment(op, 2)?.iter().map(|&id| m.view(id)).collect::<Result<Vec<_>>>()?;
    let is_among = |view: &View, views: &[Rc<View>]| views.iter().any(|other| other.shares_allocation(view));
    owned.iter().filter(|view| !is_among(view, &retained)).try_for_each(|view| free(m, view))?;
    m.bind(&op.results, retained.iter().map(|view| Scalar::from(is_among(view, &owned)).into()).collect())
}
