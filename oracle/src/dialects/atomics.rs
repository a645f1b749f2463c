//! Atomic read-modify-write ops.

use super::combiner::Combiner;
use super::{Rule, exit, nothing, op};
use crate::machine::Machine;
use crate::memory::{Pointer, ensure_aligned};
use crate::operands::{alignment, attr, operands};
use crate::races::Scope;
use crate::stop::{Result, unsupported};
use crate::{Scalar, Value};
use plumb_ir::{Attr, Op, Type, ValueId};

/// The kinds of `memref.atomic_rmw` and `affine.parallel` in the order of their numbers, since MLIR 22 and before it.
const KINDS: [&str; 2] = [
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori",
    "addf addi assign maximumf maxs maxu minimumf mins minu mulf muli ori andi maxnumf minnumf",
];
const LLVM_KINDS: [&str; 15] =
    ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin"];

pub(super) const OPS: &[Rule] = &[
    op("memref.atomic_rmw", &["kind", "plumb.older_kinds"], memref_rmw),
    op("memref.generic_atomic_rmw", &[], generic_rmw),
    exit("memref.atomic_yield"),
    op("llvm.cmpxchg", &["success_ordering", "failure_ordering", "syncscope", "alignment"], exchange),
    op("llvm.atomicrmw", &["bin_op", "ordering", "syncscope", "alignment"], llvm_rmw),
    // Only barriers are taken to order accesses, so a fence adds nothing.
    op("llvm.fence", &["ordering", "syncscope"], nothing),
];

/// Combines `operand` into memory, and gives what was there. That may depend on the order of threads.
pub(super) fn modify(m: &mut Machine, op: &Op, pointer: Pointer, kind: &str, operand: ValueId) -> Result<()> {
    let old = modified(m, op, pointer, kind, operand)?;
    m.define(op, old)
}

/// The same, for an op that may have no result.
pub(super) fn modified(m: &mut Machine, op: &Op, pointer: Pointer, kind: &str, operand: ValueId) -> Result<Value> {
    let ty = m.type_of(operand);
    update(m, op, pointer, ty, |m, old| Combiner::named(kind, ty)?.reduce(ty, &[old, m.value(operand)?]))
}

/// By its name in LLVM, in its NVPTX and AMDGPU targets, or in SPIR-V. With none, an op is atomic among all threads.
fn scope(op: &Op) -> Result<Scope> {
    let name = op.attr("syncscope").and_then(Attr::as_str).or_else(|| op.keyword("memory_scope")).unwrap_or_default();
    // That suffix of AMDGPU's limits which memory is ordered, and not among whom.
    Ok(match name.trim_end_matches("one-as").trim_end_matches('-') {
        "" | "agent" | "device" | "CrossDevice" | "Device" | "QueueFamily" => Scope::Device,
        "workgroup" | "block" | "Workgroup" => Scope::Workgroup,
        "singlethread" | "Invocation" => Scope::Thread,
        _ => return unsupported(format!("the scope `{name}`")),
    })
}

fn update(
    m: &mut Machine,
    op: &Op,
    pointer: Pointer,
    ty: &Type,
    change: impl FnOnce(&mut Machine, &Value) -> Result<Value>,
) -> Result<Value> {
    // A SPIR-V buffer has no address. Wherever its memref lay, it is bound at one that suits all its elements.
    if op.dialect() != "spirv" {
        ensure_aligned(pointer, crate::layout::extent(ty)?.align.max(alignment(op)))?;
    }
    m.state.simt.depends_on_order |= m.state.memory.races.is_concurrent();
    m.state.memory.races.atomic = Some(scope(op)?);
    let old = match m.state.memory.load(pointer, ty)? {
        // SPIR-V has no poison. A byte that is emulated is stored by clearing and setting bits of a word that may be fresh.
        Value::Scalar(Scalar::Poison(id))
            if op.dialect() == "spirv" && m.state.poisons[id.0 as usize].is_uninitialized() =>
        {
            Scalar::Unspecified.into()
        }
        old => old,
    };
    let new = change(m, &old)?;
    m.state.memory.store(pointer, ty, &new)?;
    m.state.memory.races.atomic = None;
    Ok(old)
}

/// The documentation says that the op gives the new value, and its lowering gives the old one. So the result is
/// specified only if the two are equal.
fn generic_rmw(m: &mut Machine, op: &Op) -> Result<()> {
    let [memref] = operands(op)?;
    let ty = m.result_type(op)?;
    let pointer = m.address(&*m.view(memref)?, &m.indices(&op.operands[1..], "an index")?, ty, true)?;
    let mut new = Value::from(Scalar::Unspecified);
    let old = update(m, op, pointer, ty, |m, old| {
        if let Some(yielded) = m.run_region(op, 0, vec![old.clone()])?.pop() {
            new = yielded;
        }
        Ok(new.clone())
    })?;
    m.define(op, if old == new { old } else { Scalar::Unspecified.into() })
}

/// Gives what was there, and whether that was expected.
pub(super) fn compare_and_swap(
    m: &mut Machine,
    op: &Op,
    pointer: Pointer,
    expected: ValueId,
    new: ValueId,
) -> Result<(Value, bool)> {
    let mut is_equal = false;
    let old = update(m, op, pointer, m.type_of(new), |m, old| {
        is_equal = m.bits_of(old, "the comparison")? == m.bits_of(m.value(expected)?, "the comparison")?;
        Ok(if is_equal { m.value(new)? } else { old }.clone())
    })?;
    Ok((old, is_equal))
}

fn exchange(m: &mut Machine, op: &Op) -> Result<()> {
    let [pointer, expected, new] = operands(op)?;
    let (old, is_equal) = compare_and_swap(m, op, m.pointer(pointer)?, expected, new)?;
    m.define(op, Value::Aggregate([old, Scalar::from(is_equal).into()].into()))
}

/// The name of a kind of atomic op. The driver of an older MLIR marks the op, since its kinds have other numbers.
pub(super) fn kind_name(op: &Op, number: i64) -> &'static str {
    let [newer, older] = KINDS;
    let names = if op.attr("plumb.older_kinds").is_some() { older } else { newer };
    names.split(' ').nth(number as usize).unwrap_or("an unknown kind")
}

fn memref_rmw(m: &mut Machine, op: &Op) -> Result<()> {
    let [value, memref] = operands(op)?;
    let pointer = m.address(&*m.view(memref)?, &m.indices(&op.operands[2..], "an index")?, m.type_of(value), true)?;
    let kind = kind_name(op, attr(op, "kind", Attr::as_i64)?);
    modify(m, op, pointer, kind, value)
}

fn llvm_rmw(m: &mut Machine, op: &Op) -> Result<()> {
    let [pointer, value] = operands(op)?;
    let pointer = m.pointer(pointer)?;
    let kind = attr(op, "bin_op", |kind| LLVM_KINDS.get(kind.as_i64()? as usize))?;
    modify(m, op, pointer, kind, value)
}
