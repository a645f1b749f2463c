//! Where memrefs come from, and how they end.

use crate::dialects::scf::yield_from;
use crate::dialects::tensor::result_shape;
use crate::dialects::{Rule, exit, nothing, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::{HEAP_ALIGNMENT, Pointer, Storage};
use crate::operands::{alignment, attr, operands, ranked, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::view::overwrite_with_static;
use crate::{Array, Undefined, Value, View};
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
/// `symbols` give the dynamic offset and strides, in that order. With none, these are those of a row-major layout,
/// as far as the static strides leave room for that.
pub(in crate::dialects) fn new_buffer(
    m: &mut Machine,
    op: &Op,
    ty: &Type,
    sizes: Vec<i64>,
    symbols: &[ValueId],
    storage: Storage,
) -> Result<View> {
    let mut view = View::contiguous(Pointer::NULL, sizes);
    let laid_out = ty.shaped().filter(|shaped| shaped.layout != Layout::Identity);
    if let Some((Layout::Other(layout), None)) = laid_out.map(|shaped| (&shaped.layout, shaped.strided())) {
        ensure_injective(m, layout, &view.sizes, symbols)?;
    } else if let Some(layout) = laid_out.and_then(|shaped| shaped.strided()) {
        let claimed = [&[layout.offset][..], &layout.strides].concat();
        let resolved = if symbols.is_empty() { claimed } else { m.mixed(&claimed, symbols, "the layout")? };
        if resolved[0] != DYNAMIC {
            view.offset = resolved[0];
        }
        overwrite_with_static(&mut view.strides, &resolved[1..]);
        if resolved[1..].contains(&DYNAMIC) && view.aliases_itself()? {
            spread_open_strides(&mut view, &resolved[1..]);
        }
    }
    let element = extent(ty.element())?;
    let (first, last) = if view.is_empty() { (0, -1) } else { view.reach() };
    if first < 0 {
        return undefined(Undefined::LayoutBeforeBuffer);
    }
    let least = if storage == Storage::Heap { HEAP_ALIGNMENT } else { element.align };
    let size = (last.saturating_add(1) as u64).saturating_mul(element.stride());
    view.allocated = m.allocate(op, size, alignment(op).max(least).max(element.align), storage)?;
    view.aligned = view.allocated;
    view.conform(ty)
}

/// Makes each stride that the type leaves open step over all that the others span, so that no two indices meet for it.
fn spread_open_strides(view: &mut View, claimed: &[i64]) {
    let span_of = |view: &View, dim: usize| view.strides[dim].saturating_abs().saturating_mul(view.sizes[dim] - 1);
    let (open, fixed): (Vec<usize>, Vec<usize>) = (0..claimed.len()).partition(|&dim| claimed[dim] == DYNAMIC);
    let mut span = fixed.into_iter().map(|dim| span_of(view, dim)).fold(0, i64::saturating_add);
    for dim in open.into_iter().rev() {
        view.strides[dim] = span.saturating_add(1);
        span = span.saturating_add(span_of(view, dim));
    }
}

/// An affine layout that is not strided is modelled as if it were the identity, so no two indices may meet in it.
fn ensure_injective(m: &mut Machine, layout: &Attr, sizes: &[i64], symbols: &[ValueId]) -> Result<()> {
    let symbols = m.indices(symbols, "the layout")?;
    let mut places = std::collections::HashSet::new();
    m.reserve(sizes)?;
    crate::value::for_each_index(sizes, |indices| {
        let place = layout.as_map().map(|map| crate::dialects::affine::evaluate(map, &[indices, &symbols].concat()));
        match place.transpose()? {
            Some(place) if place.iter().all(|&index| index >= 0) && places.insert(place.clone()) => Ok(()),
            _ => unsupported(format!("the layout {layout}")),
        }
    })
}

/// A buffer of the op's result type with these contents. Nobody owns it, so it is neither freed nor leaked.
pub(in crate::dialects) fn buffer_of(m: &mut Machine, op: &Op, contents: &Array) -> Result<View> {
    let ty = m.result_type(op)?;
    let view = new_buffer(m, op, ty, contents.shape.clone(), &[], Storage::Global)?;
    m.write_all(&view, ty.element(), contents)?;
    Ok(view)
}

/// Whether a thread is running, and a memref of this type lies in the memory of its workgroup.
fn is_workgroup_memory(m: &Machine, ty: &Type) -> bool {
    let space = ty.shaped().and_then(|shaped| shaped.space.as_ref()).filter(|_| m.state.simt.thread.is_some());
    space.is_some_and(|space| {
        space.as_i64() == Some(3) || space.keywords().any(|word| word.eq_ignore_ascii_case("workgroup"))
    })
}

/// The threads of a workgroup get one and the same buffer in its memory.
pub(in crate::dialects) fn alloc(m: &mut Machine, op: &Op, storage: Storage) -> Result<()> {
    let ty = m.result_type(op)?;
    // The first operand segment of `gpu.alloc` has its async dependencies.
    let first = usize::from(op.dialect() == "gpu");
    let sizes = result_shape(m, op, segment(op, first)?)?;
    let symbols = segment(op, first + 1)?;
    let view = match is_workgroup_memory(m, ty) {
        true => workgroup_buffer(m, op, op, ty, sizes)?,
        false => new_buffer(m, op, ty, sizes, symbols, storage)?,
    };
    m.bind(&op.results[..1], vec![view.into()])
}

/// The running workgroup's buffer for `owner`.
pub(in crate::dialects) fn workgroup_buffer<T>(
    m: &mut Machine,
    op: &Op,
    owner: &T,
    ty: &Type,
    sizes: Vec<i64>,
) -> Result<View> {
    if ty.shaped().is_some_and(|shaped| shaped.layout != Layout::Identity) {
        return unsupported("a layout in workgroup memory");
    }
    let make = |m: &mut Machine| Ok(new_buffer(m, op, ty, sizes.clone(), &[], Storage::Workgroup)?.aligned);
    Ok(View::contiguous(m.workgroup_memory(owner, make)?, sizes))
}

/// Keeps the contents up to the lesser size. The old memref must not be used again.
fn realloc(m: &mut Machine, op: &Op) -> Result<()> {
    let [source] = operands(op)?;
    let ty = m.result_type(op)?;
    let old = m.view(source)?;
    let new = new_buffer(m, op, ty, result_shape(m, op, &op.operands[1..])?, &[], Storage::Heap)?;
    let kept = old.sizes.iter().chain(&new.sizes).min().map_or(0, |&size| size as u64) * extent(ty.element())?.stride();
    m.state.memory.copy(old.aligned, new.aligned, kept)?;
    free(m, &old)?;
    m.define(op, new)
}

pub(in crate::dialects) fn free(m: &mut Machine, view: &View) -> Result<()> {
    match m.state.memory.allocation(view.allocated) {
        // It lives as long as its workgroup.
        Some(allocation) if allocation.storage == Storage::Workgroup => Ok(()),
        _ => m.state.memory.free(view.allocated),
    }
}

fn get_global(m: &mut Machine, op: &Op) -> Result<()> {
    let name = attr(op, "name", Attr::as_str)?;
    let ty = m.result_type(op)?;
    let sizes = ranked(ty)?.to_vec();
    let global = m.symbol(name)?;
    let pointer = match is_workgroup_memory(m, ty) {
        true => m.workgroup_memory(global, |m| initialize(m, global, ty, Storage::Workgroup))?,
        false => m.global(global, |m| initialize(m, global, ty, Storage::Global))?,
    };
    m.define(op, View::contiguous(pointer, sizes).conform(ty)?)
}

fn initialize(m: &mut Machine, global: &Op, ty: &Type, storage: Storage) -> Result<Pointer> {
    let sizes = ranked(ty)?.to_vec();
    let view = new_buffer(m, global, ty, sizes.clone(), &[], storage)?;
    match global.attr("initial_value") {
        _ if storage == Storage::Workgroup => {}
        None => return unsupported("a global that is defined elsewhere"),
        Some(Attr::Unit) => {}
        Some(initial) => {
            let Value::Array(contents) = m.constant(initial, &Type::tensor(sizes, ty.element().clone()))? else {
                return unsupported("this initial value");
            };
            m.write_all(&view, ty.element(), &contents)?;
        }
    }

    if global.attr("constant").is_some() {
        m.state.memory.make_constant(view.aligned);
    }
    Ok(view.aligned)
}
