//! The `rocdl` dialect, as LLVM's guide to the AMDGPU backend defines its intrinsics.

use super::collectives::{brought_by, first_lanes, full_barrier};
use super::ids::{Id, RANGE, register};
use crate::dialects::llvm::control::keep_promises;
use crate::dialects::{Rule, nothing, op};
use crate::machine::Machine;
use crate::operands::operands;
use crate::simt::Participants;
use crate::stop::{Result, unsupported};
use crate::{Int, Scalar, Value};
use plumb_ir::{Attr, Op};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("rocdl.workitem.id.x", RANGE, |m, op| register(m, op, Id::Thread)),
    op("rocdl.workitem.id.y", RANGE, |m, op| register(m, op, Id::Thread)),
    op("rocdl.workitem.id.z", RANGE, |m, op| register(m, op, Id::Thread)),
    op("rocdl.workgroup.id.x", RANGE, |m, op| register(m, op, Id::Block)),
    op("rocdl.workgroup.id.y", RANGE, |m, op| register(m, op, Id::Block)),
    op("rocdl.workgroup.id.z", RANGE, |m, op| register(m, op, Id::Block)),
    op("rocdl.workgroup.dim.x", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("rocdl.workgroup.dim.y", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("rocdl.workgroup.dim.z", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("rocdl.grid.dim.x", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("rocdl.grid.dim.y", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("rocdl.grid.dim.z", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("rocdl.wave.id", RANGE, |m, op| register(m, op, Id::Subgroup)),
    op("rocdl.wavefrontsize", RANGE, |m, op| register(m, op, Id::SubgroupSize)),
    op("rocdl.mbcnt.lo", &["res_attrs"], |m, op| count_lanes_below(m, op, 0)),
    op("rocdl.mbcnt.hi", &["res_attrs"], |m, op| count_lanes_below(m, op, 32)),
    op("rocdl.ds_bpermute", &[], permute),
    // The fences around a bare barrier are taken to be there.
    op("rocdl.barrier", &[], full_barrier),
    op("rocdl.s.barrier", &[], full_barrier),
    op("rocdl.s.barrier.signal", &["id"], |_, op| ensure_workgroup_barrier(op)),
    op("rocdl.s.barrier.wait", &["id"], |m, op| ensure_workgroup_barrier(op).and_then(|()| full_barrier(m, op))),
    op("rocdl.s.waitcnt", &["bitfield"], nothing),
    // A speculative one may be given any address.
    op("rocdl.global.prefetch", &["cachePolicy", "scope"], |m, op| m.pointer(operands::<1>(op)?[0]).map(drop)),
];

/// The barrier of the whole workgroup has the id -1.
fn ensure_workgroup_barrier(op: &Op) -> Result<()> {
    if op.attr("id").and_then(Attr::as_i64) == Some(-1) { Ok(()) } else { unsupported("a named barrier") }
}

/// What the device library's `__ockl_get_local_size` or `__ockl_get_num_groups` gives.
pub(in crate::dialects) fn size_of_grid(m: &mut Machine, counts_blocks: bool, dim: &Value) -> Result<Vec<Value>> {
    let id = if counts_blocks { Id::GridSize } else { Id::BlockSize };
    let dim = m.bits_of(dim, "the dimension")?;
    Ok(vec![Scalar::Bits(if dim < 3 { id.of(m, dim as usize)?.into() } else { 1 }).into()])
}

/// Adds the bits of a mask, which stands for 32 lanes from `first` on, that belong to lower lanes.
fn count_lanes_below(m: &mut Machine, op: &Op, first: usize) -> Result<()> {
    if m.passes_on_poison(op, &op.operands)? {
        return keep_promises(m, op);
    }
    let [mask, base] = operands(op)?;
    let (lane, _) = m.lane()?;
    let below = m.int(mask, "the mask")?.unsigned() & first_lanes(lane.saturating_sub(first));
    m.define(op, Scalar::from(Int::new(m.int(base, "the base")?.unsigned() + u128::from(below.count_ones()), 32)))?;
    keep_promises(m, op)
}

/// The address is four times the lane, and wraps around. A lane that is not active gives some value, and no poison.
fn permute(m: &mut Machine, op: &Op) -> Result<()> {
    let [address, value] = operands(op)?;
    let (_, size) = m.lane()?;
    let source = (m.int(address, "the lane")?.unsigned() / 4) as usize % size;
    let meeting = m.meet(op, Participants::ActiveLanes(1 << source), m.values(&[value])?)?;
    let value = match meeting.get(source) {
        Some(Some(_)) => brought_by(m, op, &meeting, source, value)?,
        _ => m.uniform(m.type_of(value), &|_| Scalar::Unspecified)?,
    };
    m.define(op, value)
}
