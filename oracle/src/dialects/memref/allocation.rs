//! Where memrefs come from, and how they end.

use crate::dialects::scf::yield_from;
use crate::dialects::tensor::result_shape;
use crate::dialects::{Rule, action, exit, nothing, op};
use crate::layout::extent;
use crate::machine::{Machine, at};
use crate::memory::{HEAP_ALIGNMENT, Pointer, Storage};
use crate::operands::{alignment, attr, operands, ranked, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::{Array, Value, View};
use plumb_ir::{Attr, DYNAMIC, Layout, Op, Type, ValueId};

const GLOBAL: &[&str] = &["sym_name", "sym_visibility", "type", "initial_value", "constant", "alignment"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("memref.alloc", &["alignment"], |m, op| alloc(m, op, Storage::Heap)),
    op("memref.alloca", &["alignment"], |m, op| alloc(m, op, Storage::Stack)),
    op("memref.alloca_scope", &[], |m, op| m.allocation_scope(|m| yield_from(m, op, 0))),
    exit("memref.alloca_scope.return"),
    op("memref.realloc", &["alignment"], realloc),
    op("memref.dealloc", &[], |m, op| operands(op).and_then(|[memref]| free(m, &*m.view(memref)?))),
    op("memref.global", GLOBAL, nothing),
    op("memref.get_global", &["name"], get_global),
];

/// A new buffer that holds just what a view of this type and these sizes reaches.
///
/// `symbols` give the dynamic offset and strides, in that order. With none, these are those of a row-major layout.
pub(in crate::dialects) fn new_buffer(
    m: &mut Machine,
    op: &Op,
    ty: &Type,
    sizes: Vec<i64>,
    symbols: &[ValueId],
    storage: Storage,
) -> Result<View> {
    let mut view = View::contiguous(Pointer::NULL, sizes);
    if let Some(Layout::Strided(layout)) = ty.shaped().map(|shaped| &shaped.layout) {
        let claimed = [&[layout.offset][..], &layout.strides].concat();
        let resolved = if symbols.is_empty() { claimed } else { m.mixed(&claimed, symbols, "the layout")? };
        let own = [&mut view.offset].into_iter().chain(&mut view.strides);
        own.zip(resolved).filter(|pair| pair.1 != DYNAMIC).for_each(|(own, resolved)| *own = resolved);
    }
    let (element, (first, last)) = (extent(ty.element())?, if view.is_empty() { (0, -1) } else { view.reach() });
    if first < 0 {
        return undefined("allocates a layout that reaches before the start of its buffer");
    }
    let least = if storage == Storage::Heap { HEAP_ALIGNMENT } else { element.align };
    let size = (last.saturating_add(1) as u64).saturating_mul(element.stride());
    view.allocated = m.allocate(op, size, alignment(op).max(least).max(element.align), storage)?;
    view.aligned = view.allocated;
    view.conform(ty)
}

/// A buffer of the op's result type with these contents. Nobody owns it, so it is neither freed nor leaked.
pub(in crate::dialects) fn buffer_of(m: &mut Machine, op: &Op, contents: &Array) -> Result<View> {
    let ty = m.result_type(op)?;
    let view = new_buffer(m, op, ty, contents.shape.clone(), &[], Storage::Global)?;
    m.write_all(&view, ty.element(), contents).map(|()| view)
}

fn alloc(m: &mut Machine, op: &Op, storage: Storage) -> Result<()> {
    let view = new_buffer(m, op, m.result_type(op)?, result_shape(m, op, segment(op, 0)?)?, segment(op, 1)?, storage)?;
    m.define(op, view)
}

/// Keeps the contents up to the lesser size. The old memref must not be used again.
fn realloc(m: &mut Machine, op: &Op) -> Result<()> {
    let ([source], ty) = (operands(op)?, m.result_type(op)?);
    let old = m.view(source)?;
    let new = new_buffer(m, op, ty, result_shape(m, op, &op.operands[1..])?, &[], Storage::Heap)?;
    let kept = old.sizes.iter().chain(&new.sizes).min().map_or(0, |&size| size as u64) * extent(ty.element())?.stride();
    m.state.memory.copy(old.aligned, new.aligned, kept)?;
    free(m, &old)?;
    m.define(op, new)
}

pub(in crate::dialects) fn free(m: &mut Machine, view: &View) -> Result<()> {
    m.state.memory.free(view.allocated)
}

fn get_global(m: &mut Machine, op: &Op) -> Result<()> {
    let (name, ty) = (attr(op, "name", Attr::as_str)?, m.result_type(op)?);
    let sizes = ranked(ty)?.to_vec();
    let pointer = match m.state.globals.get(name) {
        Some(&pointer) => pointer,
        None => {
            let global = m.symbol(name)?;
            let pointer = at(global, initialize(m, global, ty))?;
            m.state.globals.insert(name.into(), pointer);
            pointer
        }
    };
    m.define(op, View::contiguous(pointer, sizes).conform(ty)?)
}

/// A global comes to be on its first use. That is no access, so it cannot race.
fn initialize(m: &mut Machine, global: &Op, ty: &Type) -> Result<Pointer> {
    action(global)?;
    let sizes = ranked(ty)?.to_vec();
    let view = new_buffer(m, global, ty, sizes.clone(), &[], Storage::Global)?;
    let races = std::mem::take(&mut m.state.memory.races);
    match global.attr("initial_value") {
        None => return unsupported("a global that is defined elsewhere"),
        Some(Attr::Unit) => {}
        Some(initial) => {
            let Value::Array(contents) = m.constant(initial, &Type::tensor(sizes, ty.element().clone()))? else {
                return unsupported("this initial value");
            };
            m.write_all(&view, ty.element(), &contents)?;
        }
    }
    m.state.memory.races = races;
    if global.attr("constant").is_some() {
        m.state.memory.make_constant(view.aligned);
    }
    Ok(view.aligned)
}
