//! Atomic read-modify-write ops.

use super::combiner::Combiner;
use super::{Rule, nothing, op};
use crate::machine::Machine;
use crate::memory::{Pointer, ensure_aligned};
use crate::operands::{attr, operands};
use crate::stop::Result;
use plumb_ir::{Attr, Op, ValueId};

/// The kinds of `memref.atomic_rmw`, by their numbers since MLIR 22.
const MEMREF_KINDS: [&str; 16] = [
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
    "mulf", "muli", "ori", "xori",
];
const LLVM_KINDS: [&str; 15] =
    ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin"];

pub(super) const OPS: &[Rule] = &[
    op("memref.atomic_rmw", &["kind"], memref_rmw),
    op("llvm.atomicrmw", &["bin_op", "ordering", "syncscope", "alignment"], llvm_rmw),
    // Only barriers are taken to order accesses, so a fence adds nothing.
    op("llvm.fence", &["ordering", "syncscope"], nothing),
];

/// Combines `operand` into memory, and gives what was there. That may depend on the order of threads.
pub(super) fn modify(m: &mut Machine, op: &Op, pointer: Pointer, kind: &str, operand: ValueId) -> Result<()> {
    let ty = m.type_of(operand);
    ensure_aligned(pointer, crate::layout::extent(ty)?.align)?;
    m.state.simt.depends_on_order |= m.state.memory.races.is_concurrent();
    m.state.memory.races.is_atomic = true;
    let old = m.state.memory.load(pointer, ty)?;
    let new = Combiner::named(kind, ty)?.reduce(ty, &[&old, m.value(operand)?])?;
    m.state.memory.store(pointer, ty, &new)?;
    m.state.memory.races.is_atomic = false;
    m.define(op, old)
}

fn numbered(op: &Op, name: &str, kinds: &[&'static str]) -> Result<&'static str> {
    attr(op, name, |kind| kinds.get(kind.as_i64()? as usize).copied())
}

/// Older versions number the kinds differently. Their driver adds the name.
fn memref_rmw(m: &mut Machine, op: &Op) -> Result<()> {
    let [value, memref] = operands(op)?;
    let pointer = m.address(&*m.view(memref)?, &m.indices(&op.operands[2..], "an index")?, m.type_of(value), true)?;
    let kind = op.attr("plumb.kind").and_then(Attr::as_str).map_or_else(|| numbered(op, "kind", &MEMREF_KINDS), Ok)?;
    modify(m, op, pointer, kind, value)
}

fn llvm_rmw(m: &mut Machine, op: &Op) -> Result<()> {
    let [pointer, value] = operands(op)?;
    modify(m, op, m.pointer(pointer)?, numbered(op, "bin_op", &LLVM_KINDS)?, value)
}
