//! AMD's raw buffers, which check an offset against their length.

use crate::dialects::atomics::{compare_and_swap, modified};
use crate::dialects::{Rule, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::{operands, segment};
use crate::stop::{Result, unsupported};
use crate::value::element_count;
use crate::{Dispute, Scalar, Value, View};
use plumb_ir::{Attr, Op, Type, ValueId};

const OF_A_MEMREF: &[&str] = &["boundsCheck", "indexOffset"];

/// The address space of a pointer that carries its buffer with it.
pub(in crate::dialects) const FAT_POINTER: Type = Type::Pointer(7);

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("amdgpu.raw_buffer_load", OF_A_MEMREF, load),
    op("amdgpu.raw_buffer_store", OF_A_MEMREF, store),
    op("amdgpu.raw_buffer_atomic_fadd", OF_A_MEMREF, |m, op| combine(m, op, "fadd")),
    op("amdgpu.raw_buffer_atomic_fmax", OF_A_MEMREF, |m, op| combine(m, op, "fmax")),
    op("amdgpu.raw_buffer_atomic_smax", OF_A_MEMREF, |m, op| combine(m, op, "smax")),
    op("amdgpu.raw_buffer_atomic_umin", OF_A_MEMREF, |m, op| combine(m, op, "umin")),
    op("amdgpu.raw_buffer_atomic_cmpswap", OF_A_MEMREF, swap),
    op("amdgpu.fat_raw_buffer_cast", &["boundsCheck", "resetOffset"], fat_cast),
    op("rocdl.make.buffer.rsrc", &[], make_resource),
    op("rocdl.raw.ptr.buffer.load", &["aux"], load),
    op("rocdl.raw.ptr.buffer.store", &["aux"], store),
    op("rocdl.raw.ptr.buffer.atomic.fadd", &["aux"], |m, op| combine(m, op, "fadd")),
    op("rocdl.raw.ptr.buffer.atomic.fmax", &["aux"], |m, op| combine(m, op, "fmax")),
    op("rocdl.raw.ptr.buffer.atomic.smax", &["aux"], |m, op| combine(m, op, "smax")),
    op("rocdl.raw.ptr.buffer.atomic.umin", &["aux"], |m, op| combine(m, op, "umin")),
    op("rocdl.raw.ptr.buffer.atomic.cmpswap", &["aux"], swap),
];

/// A raw buffer, with its length in bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Resource {
    base: Pointer,
    length: i64,
    is_checked: bool,
}

impl Resource {
    /// `None` if the access is out of bounds, and does nothing. Chips differ on one that is so in part, and on
    /// whether the second offset counts.
    fn address(&self, ty: &Type, [own, shared]: [i64; 2]) -> Result<Option<Pointer>> {
        let size = extent(ty)?.stored as i64;
        let whole = own.saturating_add(shared);
        if own >= 0 && shared >= 0 && whole.saturating_add(size) <= self.length {
            Ok(Some(self.base.offset(whole)))
        } else if self.is_checked && (self.length..1 << 31).contains(&own) {
            Ok(None)
        } else {
            unsupported("an access to a raw buffer that some chips take to be out of bounds")
        }
    }
}

/// Unless it is told otherwise, a buffer has the greatest size times stride of its memref for its length.
fn length_of(view: &View) -> Result<i64> {
    if view.strides.iter().any(|&stride| stride < 0) {
        return unsupported("a raw buffer with a negative stride");
    }
    Ok(view.sizes.iter().zip(&view.strides).map(|(size, stride)| size.saturating_mul(*stride)).max().unwrap_or(1))
}

/// The buffer begins at the memref's first element. Gives the offset that the indices and `indexOffset` make, and that
/// of `sgprOffset`.
fn of_memref(m: &mut Machine, op: &Op, first: usize) -> Result<(Resource, [i64; 2])> {
    let &[memref] = segment(op, first)? else { return unsupported("this number of operands") };
    let view = m.view(memref)?;
    let size = extent(m.type_of(memref).element())?.stride();
    let length = length_of(&view)?;
    let position = view.position(&m.indices(segment(op, first + 1)?, "an index")?).wrapping_sub(view.offset);
    let offsets = [
        position.wrapping_add(op.attr("indexOffset").and_then(Attr::as_i64).unwrap_or(0)),
        m.indices(segment(op, first + 2)?, "the offset")?.pop().unwrap_or(0),
    ];
    // The documentation lets the memref's own offset count in the check of the bounds.
    if view.offset != 0
        && offsets[0] < length
        && offsets[0].saturating_add(view.offset) >= element_count(&view.sizes) as i64
    {
        m.dispute(Dispute::RawBufferOffset);
    }
    let [length, offsets @ ..] = [length, offsets[0], offsets[1]].map(|elements| elements.saturating_mul(size as i64));
    let is_checked = op.attr("boundsCheck").and_then(Attr::as_i64) != Some(0);
    Ok((Resource { base: view.pointer(&[], size), length, is_checked }, offsets))
}

fn of_descriptor(m: &Machine, op: &Op, first: usize) -> Result<(Resource, [i64; 2])> {
    let Some(&[resource, own, shared, ..]) = op.operands.get(first..) else {
        return unsupported("this number of operands");
    };
    let offset = |id: ValueId| m.index(id, "the offset");
    let Value::Aggregate(parts) = m.value(resource)? else { return unsupported("this buffer resource") };
    let base = m.pointer_of(&parts[0])?;
    let length = m.bits_of(&parts[1], "the length")? as i64;
    Ok((Resource { base, length, is_checked: true }, [offset(own)?, offset(shared)?]))
}

/// Where an op of either dialect accesses a value of this type, if it is in bounds. The buffer is operand `first`.
fn place(m: &mut Machine, op: &Op, first: usize, ty: &Type) -> Result<Option<Pointer>> {
    let (buffer, offsets) =
        if op.dialect() == "amdgpu" { of_memref(m, op, first) } else { of_descriptor(m, op, first) }?;
    buffer.address(ty, offsets)
}

/// What is out of bounds reads as zero. Some versions give some of these ops no result.
fn give(m: &mut Machine, op: &Op, read: Option<Value>) -> Result<()> {
    if op.results.is_empty() {
        return Ok(());
    }
    let value = match read {
        Some(value) => value,
        None => m.uniform(m.result_type(op)?, &|_| Scalar::Bits(0))?,
    };
    m.define(op, value)
}

/// It is one instruction, and a loop of compare-and-swap begins with it. So it does not race with an atomic op.
fn load(m: &mut Machine, op: &Op) -> Result<()> {
    let ty = m.result_type(op)?;
    let Some(pointer) = place(m, op, 0, ty)? else { return give(m, op, None) };
    m.state.memory.races.reads_whole = true;
    let read = m.state.memory.load(pointer, ty);
    m.state.memory.races.reads_whole = false;
    give(m, op, Some(read?))
}

fn store(m: &mut Machine, op: &Op) -> Result<()> {
    let [value] = operands(op)?;
    let ty = m.type_of(value);
    let value = m.value(value)?.clone();
    place(m, op, 1, ty)?.map_or(Ok(()), |pointer| m.state.memory.store(pointer, ty, &value))
}

fn combine(m: &mut Machine, op: &Op, kind: &str) -> Result<()> {
    let [value] = operands(op)?;
    let old = place(m, op, 1, m.type_of(value))?.map(|pointer| modified(m, op, pointer, kind, value)).transpose()?;
    give(m, op, old)
}

fn swap(m: &mut Machine, op: &Op) -> Result<()> {
    let [new, expected] = operands(op)?;
    let pointer = place(m, op, 2, m.type_of(new))?;
    if matches!(m.value(expected)?, Value::Scalar(Scalar::Poison(_))) {
        return unsupported("a compare-and-swap of a raw buffer with what was never written");
    }
    let swapped = pointer.map(|pointer| compare_and_swap(m, op, pointer, expected, new)).transpose()?;
    give(m, op, swapped.map(|(old, _)| old))
}

/// The same view. It is modelled only if the buffer has all of its elements, so that no access is out of bounds.
fn fat_cast(m: &mut Machine, op: &Op) -> Result<()> {
    let [source] = operands(op)?;
    let mut view = View::clone(&*m.view(source)?);
    let size = extent(m.type_of(source).element())?.stride();
    if op.attr("resetOffset").is_some() {
        view = View { aligned: view.pointer(&[], size), offset: 0, ..view };
    }
    let length = match m.indices(segment(op, 1)?, "the length")?.pop() {
        Some(bytes) => bytes / size as i64,
        None => length_of(&view)?,
    };
    let (first, last) = view.reach();
    if !view.is_empty() && (first < 0 || last >= length) {
        return unsupported("a fat buffer that lacks some elements of its memref");
    }
    m.define(op, view.conform(m.result_type(op)?)?)
}

/// Its value is the base and the length. A fat pointer is just the base, and its buffer is noted.
fn make_resource(m: &mut Machine, op: &Op) -> Result<()> {
    // With this bit, the stride only steers the cache.
    const SWIZZLES_THE_CACHE: i64 = 1 << 14;
    let [base, stride, length] = operands(op)?;
    let stride = m.index(stride, "the stride")?;
    if stride != 0 && stride & SWIZZLES_THE_CACHE == 0 {
        return unsupported("a buffer with a stride");
    }
    if *m.result_type(op)? != FAT_POINTER {
        return m.define(op, Value::Aggregate(m.values(&[base, length])?.into()));
    }
    let buffer = Resource { base: m.pointer(base)?, length: m.index(length, "the length")?, is_checked: true };
    let noted = &mut m.state.simt.fat_buffers;
    if !noted.contains(&buffer) {
        noted.push(buffer);
    }
    m.define(op, Scalar::Pointer(buffer.base))
}

/// Whether a load or a store through a fat pointer does nothing, since no buffer in its allocation has that address.
pub(in crate::dialects) fn is_beyond_its_buffer(m: &Machine, pointer: ValueId, ty: &Type) -> Result<bool> {
    if *m.type_of(pointer) != FAT_POINTER {
        return Ok(false);
    }
    let pointer = m.pointer(pointer)?;
    let buffers = m.state.simt.fat_buffers.iter().filter(|buffer| buffer.base.provenance == pointer.provenance);
    let places: Vec<Result<Option<Pointer>>> = buffers
        .map(|buffer| buffer.address(ty, [pointer.address.wrapping_sub(buffer.base.address) as i64, 0]))
        .collect();
    if places.is_empty() || places.iter().any(|place| matches!(place, Ok(Some(_)))) {
        return Ok(false);
    }
    // It is out of bounds of each buffer, unless chips differ on one of them.
    for place in places {
        place?;
    }
    Ok(true)
}
