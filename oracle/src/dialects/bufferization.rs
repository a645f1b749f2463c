//! The `bufferization` dialect.

use super::memref::allocation::{buffer_of, free, new_buffer};
use super::{Rule, nothing, op, tensor};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::operands::{operands, segment};
use crate::stop::{Result, undefined, unsupported};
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

/// An op that has given tensors access to a buffer, by its address.
#[derive(Clone, Copy)]
pub(crate) struct Lender {
    op: usize,
    is_restrict: bool,
}

fn alloc_tensor(m: &mut Machine, op: &Op) -> Result<()> {
    match *segment(op, 1)? {
        [copied] => m.define(op, m.value(copied)?.clone()),
        _ => tensor::empty(m, op, segment(op, 0)?),
    }
}

/// The tensor has the contents that the buffer has now.
///
/// Bufferization may write a `writable` tensor in place, so in a source that leaves the buffer's contents open.
fn to_tensor(m: &mut Machine, op: &Op) -> Result<()> {
    let [buffer] = operands(op)?;
    let view = m.view(buffer)?;
    let element = m.type_of(buffer).element();
    let contents = m.read_all(&view, element)?;
    lend(m, op, &view)?;
    if m.is_source() && op.attr("writable").is_some() {
        if m.state.memory.allocation(view.aligned).is_some_and(|own| own.storage == Storage::Constant) {
            return unsupported("a constant buffer as a `writable` tensor");
        }
        let open = m.splat(view.sizes.clone(), Scalar::Unspecified)?;
        m.unwatched(|m| m.write_all(&view, element, &open))?;
    }
    m.define(op, contents)
}

/// Notes that `op` gives tensors access to a buffer. `restrict` promises that no other op of the source does.
///
/// That is a promise about the program's text, which passes that copy ops do not keep, so compiled IR is not held to
/// it.
fn lend(m: &mut Machine, op: &Op, view: &View) -> Result<()> {
    let Some(allocation) = view.aligned.provenance.filter(|_| m.is_source()) else { return Ok(()) };
    let own = Lender { op: std::ptr::from_ref(op) as usize, is_restrict: op.attr("restrict").is_some() };
    let first = *m.state.lenders.entry(allocation).or_insert(own);
    if first.op != own.op && (first.is_restrict || own.is_restrict) {
        return unsupported("`restrict` on a buffer that another op also makes a tensor of");
    }
    Ok(())
}

/// Writing to a `read_only` buffer is undefined.
fn to_buffer(m: &mut Machine, op: &Op) -> Result<()> {
    let buffer = buffer_of(m, op, &*tensor::source(m, op)?)?;
    if op.attr("read_only").is_some() {
        m.state.memory.make_constant(buffer.aligned);
    }
    m.define(op, buffer)
}

fn materialize_in_destination(m: &mut Machine, op: &Op) -> Result<()> {
    let [_, dest] = operands(op)?;
    let contents = tensor::source(m, op)?;
    if op.results.is_empty() {
        let view = m.view(dest)?;
        if op.attr("restrict").is_some() {
            lend(m, op, &view)?;
        }
        return m.write_all(&view, m.type_of(dest).element(), &contents);
    }
    let shape = &m.array(dest)?.shape;
    if contents.shape != *shape {
        return undefined(Undefined::DestinationShapeDiffers { from: contents.shape.clone(), to: shape.clone() });
    }
    m.define(op, Value::Array(contents))
}

fn clone(m: &mut Machine, op: &Op) -> Result<()> {
    let [source] = operands(op)?;
    let ty = m.result_type(op)?;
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
    for view in &owned {
        if !is_among(view, &retained) {
            free(m, view)?;
        }
    }
    m.bind(&op.results, retained.iter().map(|view| Scalar::from(is_among(view, &owned)).into()).collect())
}
