//! Variables, pointers into them, and atomics.

use super::Pointee;
use crate::dialects::gpu::ids::Id;
use crate::dialects::{Rule, action, atomics, nothing, op};
use crate::machine::{Machine, at};
use crate::memory::{Pointer, Storage, ensure_aligned};
use crate::operands::{alignment, attr, operands};
use crate::stop::{Result, unsupported};
use crate::{Flag, Int, PoisonReason, Scalar};
use plumb_ir::{Attr, Op, Type};

/// A variable has no address of its own in Vulkan, so only an offset into it can break a claim of alignment.
const VARIABLE_ALIGNMENT: u64 = 1 << 12;

const ACCESS: &[&str] = &["memory_access", "alignment"];
const ATOMIC: &[&str] = &["memory_scope", "semantics"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("spirv.GlobalVariable", &["sym_name", "type", "built_in", "binding", "descriptor_set"], nothing),
    op("spirv.mlir.addressof", &["variable"], address_of),
    op("spirv.Variable", &["storage_class"], variable),
    op("spirv.AccessChain", &[], access_chain),
    op("spirv.Load", ACCESS, |m, op| {
        let value = m.state.memory.load(accessed(m, op)?, m.result_type(op)?)?;
        m.define(op, value)
    }),
    op("spirv.Store", ACCESS, |m, op| {
        let [_, value] = operands(op)?;
        m.state.memory.store(accessed(m, op)?, m.type_of(value), &m.value(value)?.clone())
    }),
    op("spirv.AtomicIAdd", ATOMIC, |m, op| atomic(m, op, "add")),
    op("spirv.AtomicISub", ATOMIC, |m, op| atomic(m, op, "sub")),
    op("spirv.AtomicAnd", ATOMIC, |m, op| atomic(m, op, "and")),
    op("spirv.AtomicOr", ATOMIC, |m, op| atomic(m, op, "or")),
    op("spirv.AtomicXor", ATOMIC, |m, op| atomic(m, op, "xor")),
    op("spirv.AtomicSMin", ATOMIC, |m, op| atomic(m, op, "min")),
    op("spirv.AtomicSMax", ATOMIC, |m, op| atomic(m, op, "max")),
    op("spirv.AtomicUMin", ATOMIC, |m, op| atomic(m, op, "umin")),
    op("spirv.AtomicUMax", ATOMIC, |m, op| atomic(m, op, "umax")),
    op("spirv.AtomicExchange", ATOMIC, |m, op| atomic(m, op, "xchg")),
];

/// The pointer of a load or a store, which must have the op's `alignment`.
fn accessed(m: &Machine, op: &Op) -> Result<Pointer> {
    let [pointer] = operands(op)?;
    let pointer = m.pointer(pointer)?;
    ensure_aligned(pointer, alignment(op)).map(|()| pointer)
}

fn atomic(m: &mut Machine, op: &Op, kind: &str) -> Result<()> {
    let [pointer, value] = operands(op)?;
    atomics::modify(m, op, m.pointer(pointer)?, kind, value)
}

fn reserve(m: &mut Machine, op: &Op, storage: Storage) -> Result<Pointer> {
    let size = m.pointee(m.result_type(op)?)?.size();
    m.allocate(op, size, VARIABLE_ALIGNMENT, storage)
}

fn variable(m: &mut Machine, op: &Op) -> Result<()> {
    let pointer = reserve(m, op, Storage::Stack)?;
    for &initial in &op.operands {
        m.state.memory.store(pointer, m.type_of(initial), &m.value(initial)?.clone())?;
    }
    m.define(op, Scalar::Pointer(pointer))
}

fn address_of(m: &mut Machine, op: &Op) -> Result<()> {
    let global = m.symbol(attr(op, "variable", Attr::as_str)?)?;
    at(global, action(global))?;
    let binding =
        global.attr("binding").and_then(Attr::as_i64).and_then(|number| m.state.simt.bindings.get(number as usize));
    let pointer = match (binding, global.attr("built_in").and_then(Attr::as_str)) {
        (Some(&buffer), _) => buffer,
        (None, Some(name)) => built_in(m, op, name)?,
        _ if matches!(m.result_type(op)?, Type::Opaque(text) if text.ends_with("Workgroup>")) => {
            m.workgroup_memory(global, |m| reserve(m, op, Storage::Workgroup))?
        }
        _ => return unsupported("this kind of global variable"),
    };
    m.define(op, Scalar::Pointer(pointer))
}

/// A copy of the running thread's own.
fn built_in(m: &mut Machine, op: &Op, name: &str) -> Result<Pointer> {
    let id = match name {
        "LocalInvocationId" => Id::Thread,
        "WorkgroupId" => Id::Block,
        "WorkgroupSize" => Id::BlockSize,
        "NumWorkgroups" => Id::GridSize,
        "GlobalInvocationId" => Id::Global,
        "SubgroupLocalInvocationId" => Id::Lane,
        "SubgroupId" => Id::Subgroup,
        "NumSubgroups" => Id::Subgroups,
        "SubgroupSize" => Id::SubgroupSize,
        _ => return unsupported(format!("the built-in {name}")),
    };
    let pointee = m.pointee(m.result_type(op)?)?;
    let pointer = reserve(m, op, Storage::Stack)?;
    let grain = pointee.grain();
    let ty = Type::int(8 * pointee.grain() as u32);
    for dim in 0..(pointee.size() / grain).min(3) {
        let number = Scalar::Bits(id.of(m, dim as usize)?.into());
        m.state.memory.store(pointer.offset((dim * grain) as i64), &ty, &number.into())?;
    }
    Ok(pointer)
}

/// Indices are signed. One that is outside the length in an array's type gives a pointer that must not be used.
fn access_chain(m: &mut Machine, op: &Op) -> Result<()> {
    if m.passes_on_poison(op, &op.operands)? {
        return Ok(());
    }
    let [base] = operands(op)?;
    let whole = m.pointee(m.type_of(base))?;
    let mut pointer = m.pointer(base)?;
    let mut part = &*whole;
    for &id in &op.operands[1..] {
        let Scalar::Bits(bits) = m.scalar(id)? else { return m.define(op, m.scalar(id)?) };
        let index = Int::new(bits, crate::operands::int_width(m.type_of(id))?).signed() as i64;
        let offset = match part {
            Pointee::Struct(members) if (index as usize) < members.len() => {
                part = &members[index as usize].1;
                members[index as usize].0 as i64
            }
            Pointee::Array { length, stride, element } => {
                let beyond = length.filter(|&length| index as u64 >= length);
                let reason = |length| PoisonReason::ElementOutOfBounds { index, length };
                if let Some(poison) = beyond.and_then(|length| m.broken(op, Flag::InBounds, reason(length))) {
                    return m.define(op, poison);
                }
                part = element;
                index.wrapping_mul(*stride as i64)
            }
            _ => return unsupported("this index"),
        };
        pointer = pointer.offset(offset);
    }
    m.define(op, Scalar::Pointer(pointer))
}
