//! Copies from global memory straight into that of the workgroup.

use super::collectives::first_lanes;
use crate::dialects::{Rule, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::{attr, operands, segment};
use crate::simt::Participants;
use crate::stop::{Result, undefined, unsupported};
use crate::{PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, Type};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("nvgpu.device_async_copy", &["dstElements", "bypassL1"], nvgpu_copy),
    op("nvgpu.device_async_create_group", &[], commit),
    op("nvgpu.device_async_wait", &["numGroups"], nvgpu_wait),
    op("nvvm.cp.async.shared.global", &["size", "modifier"], nvvm_copy),
    op("nvvm.cp.async.commit.group", &[], commit),
    op("nvvm.cp.async.wait.group", &["n"], |m, op| wait_for_all_but(m, attr(op, "n", Attr::as_i64)?)),
    op("amdgpu.gather_to_lds", &["transferType"], amdgpu_gather),
    op("rocdl.load.to.lds", &["size", "offset", "aux"], rocdl_gather),
];

/// The copies that a thread has begun and not waited for.
#[derive(Clone, Default)]
pub(crate) struct AsyncCopies {
    /// The number of groups so far. A token of `nvgpu` is that number once its own group is among them.
    groups: u64,
    pending: Vec<PendingCopy>,
}

#[derive(Clone)]
struct PendingCopy {
    /// The number of groups before its own.
    group: u64,
    from: Pointer,
    to: Pointer,
    size: u64,
    /// The bytes that are read. Zeros follow them.
    taken: u64,
}

fn own_copies<'m>(m: &'m mut Machine) -> Result<&'m mut AsyncCopies> {
    m.state.simt.thread.as_mut().map_or_else(|| unsupported("this op outside a kernel"), |own| Ok(&mut own.copies))
}

fn fill(m: &mut Machine, first: Pointer, bytes: std::ops::Range<u64>, scalar: Scalar) -> Result<()> {
    for byte in bytes {
        m.state.memory.store(first.offset(byte as i64), &Type::int(8), &scalar.into())?;
    }
    Ok(())
}

/// Until the thread waits for it, its destination is poison.
fn begin(m: &mut Machine, op: &Op, [from, to]: [Pointer; 2], size: u64, taken: u64) -> Result<()> {
    if ![4, 8, 16].contains(&size) {
        return unsupported("a copy of this size");
    }
    if taken > size {
        return undefined(Undefined::CopyReadsTooMuch { taken, size });
    }
    m.state.memory.ensure_aligned_within(from, size)?;
    m.state.memory.ensure_aligned_within(to, size)?;
    m.state.memory.access(from, taken, false)?;
    let poison = m.poison(op, PoisonReason::CopyInFlight);
    fill(m, to, 0..size, poison)?;
    let copies = own_copies(m)?;
    copies.pending.push(PendingCopy { group: copies.groups, from, to, size, taken });
    Ok(())
}

fn nvgpu_copy(m: &mut Machine, op: &Op) -> Result<()> {
    let to = m.element_at(&[segment(op, 0)?, segment(op, 1)?].concat())?;
    let from = m.element_at(&[segment(op, 2)?, segment(op, 3)?].concat())?;
    let bytes = extent(m.type_of(op.operands[0]).element())?.stride();
    let count = attr(op, "dstElements", Attr::as_i64)?;
    let taken = m.indices(segment(op, 4)?, "the number of elements")?.pop().unwrap_or(count);
    begin(m, op, [from, to], bytes.saturating_mul(count as u64), bytes.saturating_mul(taken as u64))?;
    m.define(op, Scalar::Bits(0))
}

fn nvvm_copy(m: &mut Machine, op: &Op) -> Result<()> {
    let [to, from] = operands(op)?;
    let size = attr(op, "size", Attr::as_i64)?;
    let taken = m.indices(&op.operands[2..], "the number of bytes")?.pop().unwrap_or(size);
    begin(m, op, [m.pointer(from)?, m.pointer(to)?], size as u64, taken as u64)
}

fn commit(m: &mut Machine, op: &Op) -> Result<()> {
    let copies = own_copies(m)?;
    copies.groups += 1;
    let token = Scalar::Bits(copies.groups.into());
    m.bind(&op.results, vec![token.into(); op.results.len()])
}

fn finish_groups(m: &mut Machine, count: u64) -> Result<()> {
    let finished: Vec<PendingCopy> = own_copies(m)?.pending.extract_if(.., |copy| copy.group < count).collect();
    for PendingCopy { from, to, size, taken, .. } in finished {
        m.state.memory.copy(from, to, taken)?;
        fill(m, to, taken..size, Scalar::Bits(0))?;
    }
    Ok(())
}

fn wait_for_all_but(m: &mut Machine, latest: i64) -> Result<()> {
    let count = own_copies(m)?.groups.saturating_sub(latest as u64);
    finish_groups(m, count)
}

fn nvgpu_wait(m: &mut Machine, op: &Op) -> Result<()> {
    let token = m.bits_of(m.value(operands::<1>(op)?[0])?, "the token")?;
    match op.attr("numGroups").and_then(Attr::as_i64) {
        Some(latest) => wait_for_all_but(m, latest),
        None => finish_groups(m, token as u64),
    }
}

/// The lanes' bytes are put side by side, from the first lane's destination on.
fn gather(m: &mut Machine, op: &Op, [from, to]: [Pointer; 2], size: u64) -> Result<()> {
    if ![4, 16].contains(&size) {
        return unsupported("a gather that pads what it reads");
    }
    let (lane, lanes) = m.lane()?;
    let meeting = m.meet(op, Participants::Lanes(first_lanes(lanes)), vec![Scalar::Pointer(to).into()])?;
    let first: Option<&Value> = meeting.iter().flatten().flatten().next();
    let first = first.map_or(Ok(to), |first| m.pointer_of(first))?;
    m.state.memory.copy(from, first.offset(lane as i64 * size as i64), size)
}

fn amdgpu_gather(m: &mut Machine, op: &Op) -> Result<()> {
    let from = m.element_at(&[segment(op, 0)?, segment(op, 1)?].concat())?;
    let to = m.element_at(&[segment(op, 2)?, segment(op, 3)?].concat())?;
    gather(m, op, [from, to], extent(attr(op, "transferType", Attr::as_type)?)?.stored)
}

/// Its offset counts for both addresses.
fn rocdl_gather(m: &mut Machine, op: &Op) -> Result<()> {
    let [from, to] = operands(op)?;
    let offset = attr(op, "offset", Attr::as_i64)?;
    let ends = [m.pointer(from)?, m.pointer(to)?].map(|pointer| pointer.offset(offset));
    gather(m, op, ends, attr(op, "size", Attr::as_i64)? as u64)
}
