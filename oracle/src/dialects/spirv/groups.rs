//! The ops in which invocations meet.

use crate::Scalar;
use crate::dialects::elementwise::{elements, of_elements};
use crate::dialects::gpu::collectives::{brought_by, reduce};
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::races::Fence;
use crate::simt::Participants;
use crate::stop::{Result, unsupported};
use plumb_ir::{Op, Type};

const SCOPE: &[&str] = &["execution_scope"];
const GROUP: &[&str] = &["execution_scope", "group_operation"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("spirv.ControlBarrier", &["execution_scope", "memory_scope", "memory_semantics"], barrier),
    op("spirv.GroupNonUniformShuffle", SCOPE, |m, op| shuffle(m, op, |_, id| id)),
    op("spirv.GroupNonUniformShuffleXor", SCOPE, |m, op| shuffle(m, op, |own, mask| own ^ mask)),
    op("spirv.GroupNonUniformShuffleDown", SCOPE, |m, op| shuffle(m, op, |own, delta| own + delta)),
    op("spirv.GroupNonUniformShuffleUp", SCOPE, |m, op| shuffle(m, op, |own, delta| own - delta)),
    op("spirv.GroupNonUniformIAdd", GROUP, |m, op| combine(m, op, "add")),
    op("spirv.GroupNonUniformIMul", GROUP, |m, op| combine(m, op, "mul")),
    op("spirv.GroupNonUniformFAdd", GROUP, |m, op| combine(m, op, "add")),
    op("spirv.GroupNonUniformFMul", GROUP, |m, op| combine(m, op, "mul")),
    op("spirv.GroupNonUniformSMin", GROUP, |m, op| combine(m, op, "min")),
    op("spirv.GroupNonUniformSMax", GROUP, |m, op| combine(m, op, "max")),
    op("spirv.GroupNonUniformUMin", GROUP, |m, op| combine(m, op, "umin")),
    op("spirv.GroupNonUniformUMax", GROUP, |m, op| combine(m, op, "umax")),
    op("spirv.GroupNonUniformFMin", GROUP, |m, op| combine(m, op, "fmin")),
    op("spirv.GroupNonUniformFMax", GROUP, |m, op| combine(m, op, "fmax")),
    op("spirv.GroupNonUniformBitwiseAnd", GROUP, |m, op| combine(m, op, "and")),
    op("spirv.GroupNonUniformBitwiseOr", GROUP, |m, op| combine(m, op, "or")),
    op("spirv.GroupNonUniformBitwiseXor", GROUP, |m, op| combine(m, op, "xor")),
    op("spirv.GroupIAdd", GROUP, |m, op| combine(m, op, "add")),
    op("spirv.GroupFAdd", GROUP, |m, op| combine(m, op, "add")),
    op("spirv.GroupSMin", GROUP, |m, op| combine(m, op, "min")),
    op("spirv.GroupSMax", GROUP, |m, op| combine(m, op, "max")),
    op("spirv.GroupUMin", GROUP, |m, op| combine(m, op, "umin")),
    op("spirv.GroupUMax", GROUP, |m, op| combine(m, op, "umax")),
];

/// It orders only the kinds of memory that its semantics name. Storage buffers are `UniformMemory`.
fn barrier(m: &mut Machine, op: &Op) -> Result<()> {
    if op.keyword("execution_scope") != Some("Workgroup") {
        return unsupported("a barrier of something other than a workgroup");
    }
    if matches!(op.keyword("memory_scope"), Some("Subgroup" | "Invocation")) {
        return unsupported("a barrier that orders memory for less than its workgroup");
    }
    let semantics = attr(op, "memory_semantics", |semantics| semantics.keywords().last())?;
    let fence = Fence {
        workgroup_memory: semantics.contains("WorkgroupMemory"),
        other_memory: semantics.contains("UniformMemory"),
    };
    m.meet(op, Participants::Workgroup(fence), Vec::new()).map(drop)
}

fn shuffle(m: &mut Machine, op: &Op, source: fn(i64, i64) -> i64) -> Result<()> {
    let [value, operand] = operands(op)?;
    let (lane, size) = m.lane()?;
    let source = source(lane as i64, m.int(operand, "the lane")?.unsigned() as u32 as i64);
    let source = usize::try_from(source).map_or(size, |source| source.min(size));
    let meeting = m.meet(op, Participants::ActiveLanes(1_u128.unbounded_shl(source as u32)), m.values(&[value])?)?;
    let value = brought_by(m, op, &meeting, source, value)?;
    m.define(op, value)
}

/// A float that is zero has either sign here too.
fn combine(m: &mut Machine, op: &Op, kind: &str) -> Result<()> {
    reduce_in_scope(m, op, kind)?;
    let ty = m.result_type(op)?;
    let &Type::Float(float) = ty.element() else { return Ok(()) };
    let mut lanes = elements(m.value(op.results[0])?)?;
    for lane in &mut lanes {
        if matches!(*lane, Scalar::Bits(bits) if float.decode(bits) == 0.0) {
            *lane = m.either_zero(float);
        }
    }
    m.define(op, of_elements(ty, lanes))
}

fn reduce_in_scope(m: &mut Machine, op: &Op, kind: &str) -> Result<()> {
    let term = (operands::<1>(op)?[0], kind);
    match (op.keyword("execution_scope"), op.keyword("group_operation"), op.operands.get(1)) {
        (Some("Workgroup"), Some("Reduce"), _) => reduce(m, op, term, Participants::Workgroup(Fence::NONE), |_| true),
        (Some("Subgroup"), Some("Reduce" | "ClusteredReduce"), cluster) => {
            let (lane, size) = m.lane()?;
            let size = cluster.map_or(Ok(size as i64), |&size| m.index(size, "the size of a cluster"))?.max(1) as usize;
            reduce(m, op, term, Participants::ActiveLanes(u128::MAX), |other| other / size == lane / size)
        }
        _ => unsupported("this scope or operation"),
    }
}
