//! The `nvvm` dialect, as the PTX manual defines its instructions.

use super::collectives::{brought_by, full_barrier, reduce};
use super::ids::{Id, RANGE, register};
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::simt::Participants;
use crate::stop::{Result, undefined, unsupported};
use crate::{PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, ValueId};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("nvvm.read.ptx.sreg.tid.x", RANGE, |m, op| register(m, op, Id::Thread)),
    op("nvvm.read.ptx.sreg.tid.y", RANGE, |m, op| register(m, op, Id::Thread)),
    op("nvvm.read.ptx.sreg.tid.z", RANGE, |m, op| register(m, op, Id::Thread)),
    op("nvvm.read.ptx.sreg.ntid.x", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("nvvm.read.ptx.sreg.ntid.y", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("nvvm.read.ptx.sreg.ntid.z", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("nvvm.read.ptx.sreg.ctaid.x", RANGE, |m, op| register(m, op, Id::Block)),
    op("nvvm.read.ptx.sreg.ctaid.y", RANGE, |m, op| register(m, op, Id::Block)),
    op("nvvm.read.ptx.sreg.ctaid.z", RANGE, |m, op| register(m, op, Id::Block)),
    op("nvvm.read.ptx.sreg.nctaid.x", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("nvvm.read.ptx.sreg.nctaid.y", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("nvvm.read.ptx.sreg.nctaid.z", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("nvvm.read.ptx.sreg.laneid", RANGE, |m, op| register(m, op, Id::Lane)),
    op("nvvm.read.ptx.sreg.warpsize", RANGE, |m, op| register(m, op, Id::SubgroupSize)),
    op("nvvm.barrier0", &[], full_barrier),
    op("nvvm.barrier", &["aligned"], |m, op| {
        if op.operands.is_empty() { full_barrier(m, op) } else { unsupported("a named barrier") }
    }),
    op("nvvm.shfl.sync", &["kind", "return_value_and_is_valid"], shuffle),
    op("nvvm.redux.sync", &["kind", "abs", "nan"], redux),
];

/// The running lane, and a mask of members, which must have it.
fn members(m: &mut Machine, mask: ValueId) -> Result<(i64, u128)> {
    let lane = m.lane()?.0;
    let mask = m.int(mask, "the mask")?.unsigned();
    if mask >> lane & 1 == 0 {
        return undefined(Undefined::LaneOutsideMask { lane, mask });
    }
    Ok((lane as i64, mask))
}

/// The last operand holds the last lane, or for `up` the first, and above it a mask that splits the warp into segments.
fn shuffle(m: &mut Machine, op: &Op) -> Result<()> {
    let [mask, value, offset, packed] = operands(op)?;
    let (lane, mask) = members(m, mask)?;
    let offset = m.index(offset, "the offset")? & 31;
    let packed = m.index(packed, "the clamp")?;
    let segments = packed >> 8 & 31;
    let start = lane & segments;
    let kind = op.keyword("kind");
    let limit = start | (packed & 31 & !segments);
    let source = match kind {
        Some("up") => lane - offset,
        Some("down") => lane + offset,
        Some("bfly") => lane ^ offset,
        _ => start | (offset & !segments),
    };
    let is_valid = if kind == Some("up") { source >= limit } else { source <= limit };
    let source = if is_valid { source } else { lane };
    let meeting = m.meet(op, Participants::Lanes(mask), m.values(&[value])?)?;
    let value = match mask >> source & 1 {
        1 => brought_by(m, op, &meeting, source as usize, value)?,
        _ => m.poison(op, PoisonReason::LaneOutsideMask { lane: source }).into(),
    };
    match op.attr("return_value_and_is_valid") {
        Some(_) => m.define(op, Value::Aggregate([value, Scalar::from(is_valid).into()].into())),
        None => m.define(op, value),
    }
}

fn redux(m: &mut Machine, op: &Op) -> Result<()> {
    if ["abs", "nan"].iter().any(|flag| op.attr(flag).and_then(Attr::as_i64) == Some(1)) {
        return unsupported("`abs` and `nan`");
    }
    let [value, mask] = operands(op)?;
    let (_, mask) = members(m, mask)?;
    let kind = attr(op, "kind", |kind| kind.keywords().last())?;
    reduce(m, op, (value, kind), Participants::Lanes(mask), |lane| mask >> lane & 1 == 1)
}
