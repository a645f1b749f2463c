//! Pointers, the stack, globals, loads and stores.

use super::arguments::ensure_aligned_as_promised;
use crate::dialects::gpu::buffers::is_beyond_its_buffer;
use crate::dialects::{Rule, elementwise, nothing, op};
use crate::layout::{extent, field_offsets};
use crate::machine::Machine;
use crate::marks::Mark;
use crate::memory::{Pointer, Storage, ensure_aligned};
use crate::operands::{alignment, attr, int_width, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::store::Byte;
use crate::{Flag, Int, PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, Type};

const ACCESS: &[&str] = &["alignment", "nontemporal", "volatile_", "ordering", "alias_scopes", "noalias_scopes"];
const BULK_ACCESS: &[&str] = &["isVolatile", "alias_scopes", "noalias_scopes"];
const GLOBAL: &[&str] = &[
    "sym_name",
    "global_type",
    "value",
    "constant",
    "alignment",
    "linkage",
    "addr_space",
    "visibility_",
    "unnamed_addr",
    "dso_local",
];

// The bits of `noWrapFlags`.
const IN_BOUNDS: i64 = 1;
const NUSW: i64 = 2;
const NUW: i64 = 4;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("llvm.alloca", &["alignment", "elem_type"], alloca),
    op("llvm.load", ACCESS, |m, op| m.within_scopes(op, load)),
    op("llvm.store", ACCESS, |m, op| m.within_scopes(op, store)),
    op("llvm.getelementptr", &["elem_type", "rawConstantIndices", "noWrapFlags", "inbounds"], get_element_pointer),
    op("llvm.ptrtoint", &[], pointer_to_int),
    op("llvm.inttoptr", &[], |m, op| {
        elementwise::define(m, op, |m, [address]| Ok(Scalar::Pointer(m.state.memory.pointer_at(address as u64))))
    }),
    op("llvm.addrspacecast", &[], |m, op| m.define(op, m.scalar(operands::<1>(op)?[0])?)),
    op("llvm.mlir.global", GLOBAL, nothing),
    op("llvm.mlir.addressof", &["global_name"], address_of),
    op("llvm.intr.memcpy", BULK_ACCESS, |m, op| m.within_scopes(op, |m, op| copy(m, op, false))),
    op("llvm.intr.memmove", BULK_ACCESS, |m, op| m.within_scopes(op, |m, op| copy(m, op, true))),
    op("llvm.intr.memset", BULK_ACCESS, |m, op| m.within_scopes(op, fill)),
    op("llvm.intr.lifetime.start", &["size"], forget),
    op("llvm.intr.lifetime.end", &["size"], forget),
    op("llvm.intr.prefetch", &["rw", "hint", "cache"], nothing),
    // The saved pointer holds the depth of the stack, and reaches no memory.
    op("llvm.intr.stacksave", &[], |m, op| {
        m.define(op, Scalar::Pointer(Pointer::NULL.offset(m.state.stack.len() as i64)))
    }),
    op("llvm.intr.stackrestore", &[], |m, op| {
        let saved = m.pointer(operands::<1>(op)?[0])?;
        m.unwind_stack(saved.address as usize);
        Ok(())
    }),
];

/// The op's own alignment, or else that of the type.
fn alignment_for(op: &Op, ty: &Type) -> Result<u64> {
    if op.attr("alignment").and_then(Attr::as_i64).is_some_and(|bytes| bytes > 0) {
        Ok(alignment(op))
    } else {
        Ok(extent(ty)?.align)
    }
}

fn alloca(m: &mut Machine, op: &Op) -> Result<()> {
    let [count] = operands(op)?;
    let ty = attr(op, "elem_type", Attr::as_type)?;
    let size =
        u64::try_from(m.int(count, "the size")?.unsigned()).unwrap_or(u64::MAX).saturating_mul(extent(ty)?.stride());
    let pointer = m.allocate(op, size, alignment_for(op, ty)?, Storage::Stack)?;
    m.define(op, Scalar::Pointer(pointer))
}

fn address(m: &Machine, op: &Op, pointer: plumb_ir::ValueId, ty: &Type) -> Result<Pointer> {
    if op.attr("ordering").and_then(Attr::as_i64).is_some_and(|ordering| ordering != 0) {
        return unsupported("atomic accesses");
    }
    let pointer = m.pointer(pointer)?;
    ensure_aligned(pointer, alignment_for(op, ty)?).map(|()| pointer)
}

fn load(m: &mut Machine, op: &Op) -> Result<()> {
    let [pointer] = operands(op)?;
    let ty = m.result_type(op)?;
    m.spend(extent(ty)?.stored / 16)?;
    let value = match is_beyond_its_buffer(m, pointer, ty)? {
        true => m.uniform(ty, &|_| Scalar::Bits(0))?,
        false => m.state.memory.load(address(m, op, pointer, ty)?, ty)?,
    };
    m.define(op, value)
}

fn store(m: &mut Machine, op: &Op) -> Result<()> {
    let [value, pointer] = operands(op)?;
    let ty = m.type_of(value);
    let value = m.value(value)?.clone();
    m.spend(extent(ty)?.stored / 16)?;
    if is_beyond_its_buffer(m, pointer, ty)? {
        return Ok(());
    }
    m.state.memory.store(address(m, op, pointer, ty)?, ty, &value)
}

/// Each index with the size that it is multiplied by, or the first index that has no definite value.
fn terms(m: &Machine, op: &Op, lane: usize) -> Result<std::result::Result<Vec<(i64, u64)>, Scalar>> {
    const DYNAMIC_INDEX: i64 = i32::MIN as i64;
    let mut dynamic = op.operands.iter().skip(1);
    let mut ty = attr(op, "elem_type", Attr::as_type)?;
    let mut terms = Vec::new();
    for &raw in attr(op, "rawConstantIndices", Attr::as_ints)? {
        let operand = if raw == DYNAMIC_INDEX { dynamic.next() } else { None };
        let index = match operand {
            None => raw,
            Some(&id) => match on_lane(m, id, lane)? {
                Scalar::Bits(bits) => Int::new(bits, int_width(m.type_of(id))?).signed() as i64,
                indefinite => return Ok(Err(indefinite)),
            },
        };
        let term = match ty {
            _ if terms.is_empty() => (index, extent(ty)?.stride()),
            Type::Array(_, element) => {
                ty = element;
                (index, extent(ty)?.stride())
            }
            Type::Struct(fields) if (index as usize) < fields.len() => {
                ty = &fields[index as usize];
                (field_offsets(fields)?.0[index as usize] as i64, 1)
            }
            _ => return unsupported(format!("an index into {ty}")),
        };
        terms.push(term);
    }
    Ok(Ok(terms))
}

/// A scalar stands on every lane.
fn on_lane(m: &Machine, operand: plumb_ir::ValueId, lane: usize) -> Result<Scalar> {
    if let Value::Array(vector) = m.value(operand)? { Ok(vector.elements.at(lane)) } else { m.scalar(operand) }
}

fn get_element_pointer(m: &mut Machine, op: &Op) -> Result<()> {
    let Some(shape) = op.operands.iter().find_map(|&operand| m.type_of(operand).shape()) else {
        return element_pointer(m, op, 0).and_then(|pointer| m.define(op, pointer));
    };
    let elements = (0..m.reserve(shape)?).map(|lane| element_pointer(m, op, lane)).collect::<Result<_>>()?;
    m.define(op, crate::Array { shape: shape.to_vec(), elements })
}

/// With `inbounds`, each step stays in the allocation. With `nusw` or `nuw`, no product or sum wraps.
fn element_pointer(m: &mut Machine, op: &Op, lane: usize) -> Result<Scalar> {
    let [base] = operands(op)?;
    let (mut pointer, terms) = match (on_lane(m, base, lane)?, terms(m, op, lane)?) {
        (Scalar::Pointer(pointer), Ok(terms)) => (pointer, terms),
        (_, Err(poison @ Scalar::Poison(_))) => return Ok(poison),
        (Scalar::Pointer(_), Err(indefinite)) | (indefinite, _) => return Ok(indefinite),
    };
    // Older versions have a unit attribute for `inbounds` alone, which implies `nusw`.
    let older_bits = if op.attr("inbounds").is_some() { IN_BOUNDS | NUSW } else { 0 };
    let bits = op.attr("noWrapFlags").and_then(Attr::as_i64).unwrap_or(older_bits);
    for (index, size) in terms.into_iter().filter(|term| term.0 != 0) {
        let next = pointer.offset(index.wrapping_mul(size as i64));
        let signed = index.checked_mul(size as i64).and_then(|bytes| pointer.address.checked_add_signed(bytes));
        let unsigned = (index as u64).checked_mul(size).and_then(|bytes| pointer.address.checked_add(bytes));
        let promises = [
            (IN_BOUNDS, Flag::InBounds, m.state.memory.in_bounds(pointer) && m.state.memory.in_bounds(next)),
            (NUSW, Flag::Nusw, signed.is_some()),
            (NUW, Flag::Nuw, unsigned.is_some()),
        ];
        for (_, flag, _) in promises.into_iter().filter(|&(bit, _, kept)| bits & bit != 0 && !kept) {
            let reason = match flag {
                Flag::InBounds => PoisonReason::OffsetOutOfBounds { index, size },
                _ => PoisonReason::OffsetWraps { index, size },
            };
            if let Some(poison) = m.broken(op, flag, reason) {
                return Ok(poison);
            }
        }
        pointer = next;
    }
    Ok(Scalar::Pointer(pointer))
}

/// Exposes the provenance, so that `inttoptr` can recover it.
fn pointer_to_int(m: &mut Machine, op: &Op) -> Result<()> {
    let width = int_width(m.result_type(op)?)?;
    let value = elementwise::map(m, op, |m, [scalar]| match scalar {
        Scalar::Pointer(pointer) if m.state.memory.aliasing.is_promised(pointer) => {
            unsupported("the address of a `noalias` or `readonly` argument as an integer")
        }
        Scalar::Pointer(pointer) => Ok(Int::new(m.state.memory.expose(pointer).into(), width).into()),
        other => Ok(other),
    })?;
    m.define(op, value)
}

fn address_of(m: &mut Machine, op: &Op) -> Result<()> {
    let name = attr(op, "global_name", Attr::as_str)?;
    let global = m.symbol(name)?;
    let pointer = match (&*global.name, global.attr("addr_space").and_then(Attr::as_i64)) {
        // Address space 3 is the memory of a workgroup.
        ("llvm.mlir.global", Some(3)) if m.state.simt.thread.is_some() => {
            m.workgroup_memory(global, |m| reserve(m, global, Storage::Workgroup))?
        }
        ("llvm.mlir.global", _) => m.global(global, |m| initialize(m, global))?,
        _ => return m.define(op, Value::Function(name.into())),
    };
    m.define(op, Scalar::Pointer(pointer))
}

fn reserve(m: &mut Machine, global: &Op, storage: Storage) -> Result<Pointer> {
    let ty = attr(global, "global_type", Attr::as_type)?;
    if storage == Storage::Workgroup && matches!(ty, Type::Array(0, _)) {
        return unsupported("dynamic shared memory");
    }
    m.allocate(global, extent(ty)?.stride(), alignment_for(global, ty)?, storage)
}

fn initialize(m: &mut Machine, global: &Op) -> Result<Pointer> {
    let ty = attr(global, "global_type", Attr::as_type)?;
    let pointer = reserve(m, global, Storage::Global)?;
    m.note_global(global, pointer);
    let initial = match global.attr("value") {
        Some(value) => Some(m.constant(value, ty)?),
        None if global.blocks().next().is_some() => m.run_region(global, 0, Vec::new())?.pop(),
        None => None,
    };
    let Some(initial) = initial else { return unsupported("a global that is defined elsewhere") };
    m.state.memory.store(pointer, ty, &initial)?;
    if global.attr("constant").is_some() {
        m.state.memory.make_constant(pointer);
    }
    Ok(pointer)
}

/// Unless they may overlap, the two ranges must be disjoint or the very same. A length of zero does nothing.
fn copy(m: &mut Machine, op: &Op, may_overlap: bool) -> Result<()> {
    let [to, from, length] = operands(op)?;
    let length = m.int(length, "the length")?.unsigned() as u64;
    if length == 0 {
        return Ok(());
    }
    ensure_aligned_as_promised(m, op)?;
    let (to, from) = (m.pointer(to)?, m.pointer(from)?);
    m.state.memory.copy(from, to, length)?;
    if !may_overlap && (1..length).contains(&to.address.abs_diff(from.address)) {
        return undefined(Undefined::OverlappingRanges);
    }
    m.spend(length / 16)
}

fn fill(m: &mut Machine, op: &Op) -> Result<()> {
    let [to, byte, length] = operands(op)?;
    let length = m.int(length, "the length")?.unsigned() as u64;
    let byte = match m.scalar(byte)? {
        Scalar::Bits(bits) => Byte::plain(bits as u8),
        Scalar::Poison(poison) => Byte::marked(Mark::Poison(poison)),
        _ => Byte::UNSPECIFIED,
    };
    if length > 0 {
        ensure_aligned_as_promised(m, op)?;
        m.state.memory.access(m.pointer(to)?, length, true)?.fill(byte);
    }
    m.spend(length / 16)
}

/// At either end of its lifetime, a stack allocation loses its contents.
fn forget(m: &mut Machine, op: &Op) -> Result<()> {
    let pointer = m.pointer(operands::<1>(op)?[0])?;
    let size = m.state.memory.allocation(pointer).map_or(0, |allocation| allocation.size);
    let poison = m.new_poison(op, None, PoisonReason::UninitializedMemory);
    let fresh = if m.state.memory.is_zeroed { Byte::plain(0) } else { Byte::marked(Mark::Poison(poison)) };
    m.state.memory.access(pointer, size, true)?.fill(fresh);
    m.spend(size / 16)
}
