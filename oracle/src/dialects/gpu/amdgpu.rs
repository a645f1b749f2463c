//! The `amdgpu` dialect's prefetch, barriers and waits.

use crate::Undefined;
use crate::dialects::{Rule, nothing, op};
use crate::machine::Machine;
use crate::races::Fence;
use crate::simt::Participants;
use crate::stop::{Result, undefined};
use plumb_ir::Op;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("amdgpu.global_prefetch", &["cacheScope", "temporalHint", "speculative"], prefetch),
    op("amdgpu.lds_barrier", &[], |m, op| m.meet(op, Participants::Workgroup(Fence::WORKGROUP), Vec::new()).map(drop)),
    // An access is taken to be complete when its op ends.
    op("amdgpu.memory_counter_wait", &["load", "store", "ds", "exp", "tensor"], nothing),
];

fn prefetch(m: &mut Machine, op: &Op) -> Result<()> {
    if op.attr("speculative").is_some() {
        return Ok(());
    }
    let pointer = m.element_at(&op.operands)?;
    if m.state.memory.in_bounds(pointer) { Ok(()) } else { undefined(Undefined::PrefetchOutOfBounds) }
}
