//! The `gpu` ops in which threads meet.

use crate::dialects::combiner::Combiner;
use crate::dialects::{Declared, Rule, op, opaque};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::races::Fence;
use crate::simt::{Meeting, Participants};
use crate::stop::{Result, undefined, unsupported};
use crate::{PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, ValueId};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("gpu.barrier", &["address_spaces", "scope"], barrier),
    op("gpu.shuffle", &["mode"], shuffle),
    op("gpu.subgroup_reduce", &["op", "uniform", "cluster_size", "cluster_stride"], subgroup_reduce),
    op("gpu.all_reduce", &["op", "uniform"], all_reduce),
];

/// A barrier of the workgroup that orders all memory.
pub(super) fn full_barrier(m: &mut Machine, op: &Op) -> Result<()> {
    m.meet(op, Participants::Workgroup(Fence::ALL), Vec::new()).map(drop)
}

/// It orders all memory, unless it names some.
fn barrier(m: &mut Machine, op: &Op) -> Result<()> {
    if m.state.simt.thread.is_none() {
        return opaque::run_without_a_launch(m, op, Declared::Unknown);
    }
    if op.keyword("scope").is_some_and(|scope| scope != "workgroup") || !op.operands.is_empty() {
        return unsupported("a barrier of something other than a workgroup");
    }
    let Some(spaces) = op.attr("address_spaces").and_then(Attr::as_array) else { return full_barrier(m, op) };
    let names = |name| spaces.iter().any(|space| space.keywords().eq([name]));
    let fence = Fence { workgroup_memory: names("workgroup"), other_memory: names("global") };
    m.meet(op, Participants::Workgroup(fence), Vec::new()).map(drop)
}

/// The lanes below `count`.
pub(super) fn first_lanes(count: usize) -> u128 {
    !u128::MAX.unbounded_shl(count as u32)
}

/// The first value that a lane has brought to the meeting. If that lane is inactive, poison of the type of `own`.
pub(in crate::dialects) fn brought_by(
    m: &mut Machine,
    op: &Op,
    meeting: &Meeting,
    lane: usize,
    own: ValueId,
) -> Result<Value> {
    if let Some(Some(brought)) = meeting.get(lane) {
        return Ok(brought[0].clone());
    }
    let poison = m.poison(op, PoisonReason::InactiveLane { lane });
    m.uniform(m.type_of(own), &|_| poison)
}

/// The first `width` lanes must all be active, with one width. The others get an unspecified value, and `false`.
fn shuffle(m: &mut Machine, op: &Op) -> Result<()> {
    let [value, offset, width] = operands(op)?;
    let (lane, size) = m.lane()?;
    let (offset, lanes) = (m.index(offset, "the offset")?, m.index(width, "the width")?);
    let Some(lanes) = usize::try_from(lanes).ok().filter(|lanes| (1..=size).contains(lanes)) else {
        return undefined(Undefined::InvalidShuffleWidth { width: lanes, subgroup_size: size });
    };
    let meeting = m.meet(op, Participants::Lanes(first_lanes(lanes)), m.values(&[value, width])?)?;
    if meeting.len() < lanes {
        return undefined(Undefined::InactiveShuffleLanes { width: lanes, active: meeting.len() });
    }
    if meeting.iter().flatten().any(|brought| m.value(width).is_ok_and(|own| *own != brought[1])) {
        return undefined(Undefined::ShuffleWidthsDiffer);
    }
    let mode = op.keyword("mode");
    let own = lane as i64;
    let source = match mode {
        Some("xor") => own ^ offset,
        Some("down") => own + offset,
        Some("up") => own - offset,
        _ => offset,
    };
    let (element, is_valid) = match (lane < lanes, (0..lanes as i64).contains(&source), mode) {
        (true, true, _) if offset >= 0 => {
            let value = brought_by(m, op, &meeting, source as usize, value)?;
            return m.bind(&op.results, vec![value, Scalar::from(true).into()]);
        }
        (false, ..) => (Scalar::Unspecified, false.into()),
        (true, false, Some("down" | "up")) if offset >= 0 => {
            (m.poison(op, PoisonReason::LaneBeyondWidth { lane: source, width: lanes }), false.into())
        }
        _ => (Scalar::Unspecified, Scalar::Unspecified),
    };
    let value = m.uniform(m.type_of(value), &|_| element)?;
    m.bind(&op.results, vec![value, is_valid.into()])
}

/// Sets the op's result to the combination of `value` over the members that have come.
pub(in crate::dialects) fn reduce(
    m: &mut Machine,
    op: &Op,
    (value, kind): (ValueId, &str),
    participants: Participants,
    is_member: impl Fn(usize) -> bool,
) -> Result<()> {
    let ty = m.type_of(value);
    let meeting = m.meet(op, participants, m.values(&[value])?)?;
    let members = meeting.iter().enumerate().filter(|member| is_member(member.0));
    let terms: Vec<&Value> = members.filter_map(|member| member.1.as_ref()?.first()).collect();
    m.spend(terms.len() as u64 / 4)?;
    m.define(op, Combiner::named(kind, ty)?.reduce(ty, &terms)?)
}

/// A cluster has `cluster_size` lanes that are `cluster_stride` apart.
fn subgroup_reduce(m: &mut Machine, op: &Op) -> Result<()> {
    let [value] = operands(op)?;
    let (lane, size) = m.lane()?;
    let number = |name, default| op.attr(name).and_then(Attr::as_i64).map_or(default, |number| number.max(1) as usize);
    let (lanes, stride) = (number("cluster_size", size), number("cluster_stride", 1));
    let cluster = |lane: usize| (lane / lanes.saturating_mul(stride), lane % stride);
    let participants = if op.attr("uniform").is_some() { Participants::Lanes } else { Participants::ActiveLanes };
    let kind = attr(op, "op", |kind| kind.keywords().last())?;
    reduce(m, op, (value, kind), participants(u128::MAX), |other| cluster(other) == cluster(lane))
}

/// The order is open. The result of a region is unspecified if it is not the same from the left and from the right.
fn all_reduce(m: &mut Machine, op: &Op) -> Result<()> {
    let [value] = operands(op)?;
    let participants = Participants::Workgroup(Fence::NONE);
    if let Some(kind) = op.keyword("op") {
        return reduce(m, op, (value, kind), participants, |_| true);
    }
    let meeting = m.meet(op, participants, m.values(&[value])?)?;
    let mut fold = |mut terms: Vec<Value>| {
        let first = terms.split_off(terms.len() - 1);
        terms.into_iter().try_fold(first, |sum, term| m.run_region(op, 0, [sum, vec![term]].concat()))
    };
    let terms = || meeting.iter().flatten().flatten().cloned();
    let result = fold(terms().collect())?;
    let other = fold(terms().rev().collect())?;
    m.bind(&op.results, if result == other { result } else { vec![Scalar::Unspecified.into()] })
}
