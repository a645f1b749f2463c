//! Stack slots, and the accesses that are defined whatever they hold.

use super::constant;
use crate::builder::Builder;
use plumb_ir::{Attr, Op, Type, ValueId};
use std::rc::Rc;

/// In `rawConstantIndices`, for an index that is an operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;
/// `inbounds`, with the `nusw` that it implies.
const IN_BOUNDS: i128 = 3;

/// Memory of which every byte is initialized.
#[derive(Clone)]
pub(super) struct Slot {
    pub pointer: ValueId,
    pub ty: Type,
    pub is_writable: bool,
    /// A bit for each allocation that it may be.
    pub origins: u64,
}

/// An integer within a slot.
#[derive(Clone)]
struct Field {
    path: Vec<i64>,
    offset: i64,
    ty: Type,
}

/// None has padding, and no `i64` is in an aggregate, so MLIR's default data layout agrees with the host's.
pub(super) fn slot_type(b: &mut Builder) -> Type {
    let (word, half) = b.one_of(&[(Type::I32, Type::int(16)), (Type::int(16), Type::int(8))]);
    match b.below(6) {
        0 | 1 => word,
        2 => Type::I64,
        3 => Type::Array(b.between(1..=3) as u64, Rc::new(word)),
        4 => Type::Struct([word, half.clone(), half].into()),
        _ => Type::Struct([Type::Array(2, Rc::new(half)), word].into()),
    }
}

fn size_of(ty: &Type) -> i64 {
    fields(ty).iter().map(|field| i64::from(field.ty.width().unwrap_or(0) / 8)).sum()
}

fn fields(ty: &Type) -> Vec<Field> {
    let parts = match ty {
        Type::Struct(parts) => parts.to_vec(),
        Type::Array(length, element) => vec![(**element).clone(); *length as usize],
        _ => return vec![Field { path: Vec::new(), offset: 0, ty: ty.clone() }],
    };
    let mut all = Vec::new();
    let mut start = 0;
    for (position, part) in (0..).zip(&parts) {
        for Field { path, offset, ty } in fields(part) {
            all.push(Field { path: [vec![position], path].concat(), offset: start + offset, ty });
        }
        start += size_of(part);
    }
    all
}

pub(super) fn number(b: &mut Builder, ty: &Type, number: i64) -> ValueId {
    b.unrun(constant(ty, number.into()), ty.clone())
}

/// A constant, or the low bits of an `i64`.
fn content(b: &mut Builder, ty: &Type, source: ValueId) -> ValueId {
    if b.one_in(3) {
        let bits = b.bits(ty);
        return number(b, ty, bits as i64);
    }
    if *ty == Type::I64 { source } else { b.unrun(Op::new("llvm.trunc").with_operands(&[source]), ty.clone()) }
}

fn element_pointer(b: &mut Builder, operands: &[ValueId], ty: Type, indices: &[i64]) -> ValueId {
    let mut op = Op::new("llvm.getelementptr")
        .with_operands(operands)
        .with("elem_type", Attr::Type(ty))
        .with("rawConstantIndices", Attr::Ints(32, indices.into()));
    if b.one_in(2) && !b.lacking.has("llvm.getelementptr", "noWrapFlags") {
        op = op.with("noWrapFlags", Attr::int(IN_BOUNDS, Type::I32));
    }
    b.unrun(op, Type::PTR)
}

fn bulk_access(b: &mut Builder, name: &str, [to, from]: [ValueId; 2], length: i64) {
    let length = number(b, &Type::I64, length);
    b.unrun_statement(Op::new(name).with_operands(&[to, from, length]).with("isVolatile", Attr::int(0, Type::I1)));
}

impl Slot {
    pub fn allocate(b: &mut Builder, ty: Type, origins: u64, source: ValueId) -> Self {
        let one = number(b, &Type::I32, 1);
        let mut alloca = Op::new("llvm.alloca").with_operands(&[one]).with("elem_type", Attr::Type(ty.clone()));
        if b.one_in(3) {
            alloca = alloca.with("alignment", Attr::i64(b.one_of(&[8, 16])));
        }
        let slot = Self { pointer: b.unrun(alloca, Type::PTR), ty, is_writable: true, origins };
        if b.one_in(2) {
            slot.fill_up_to(b, source, size_of(&slot.ty));
        } else {
            for field in fields(&slot.ty) {
                let operands = [content(b, &field.ty, source), slot.address(b, &field)];
                b.unrun_statement(Op::new("llvm.store").with_operands(&operands));
            }
        }
        slot
    }

    /// What its type asks for on the host.
    pub fn alignment(&self) -> i64 {
        fields(&self.ty).iter().map(|field| size_of(&field.ty)).max().unwrap_or(1)
    }

    /// By the field's indices, or by its offset in bytes.
    fn address(&self, b: &mut Builder, field: &Field) -> ValueId {
        if field.path.is_empty() || (field.offset == 0 && b.one_in(2)) {
            return self.pointer;
        }
        if b.one_in(4) {
            return element_pointer(b, &[self.pointer], Type::int(8), &[field.offset]);
        }
        let mut indices = [&[0], &field.path[..]].concat();
        if matches!(self.ty, Type::Array(..)) && b.one_in(3) {
            let index = number(b, &Type::I32, indices[1]);
            indices[1] = DYNAMIC_INDEX;
            return element_pointer(b, &[self.pointer, index], self.ty.clone(), &indices);
        }
        element_pointer(b, &[self.pointer], self.ty.clone(), &indices)
    }

    /// The address of a field, and its type or that of its first bytes.
    fn any_place(&self, b: &mut Builder) -> (ValueId, Type) {
        let field = b.one_of(&fields(&self.ty));
        let width = field.ty.width().unwrap_or(8);
        let width = if b.one_in(4) { b.one_of(&[8, 16, 32]).min(width) } else { width };
        (self.address(b, &field), Type::int(width))
    }

    /// Gives an integer: by itself, as a part of the whole aggregate, or as a vector of its bytes.
    pub fn load(&self, b: &mut Builder) -> ValueId {
        if self.ty.width().is_none() && b.one_in(5) {
            let whole = b.unrun(Op::new("llvm.load").with_operands(&[self.pointer]), self.ty.clone());
            let Field { path, ty, .. } = b.one_of(&fields(&self.ty));
            let extract = Op::new("llvm.extractvalue").with_operands(&[whole]).with("position", Attr::i64s(&path));
            return b.unrun(extract, ty);
        }
        let (address, ty) = self.any_place(b);
        let load = Op::new("llvm.load").with_operands(&[address]);
        if !b.one_in(8) {
            return b.unrun(load, ty);
        }
        let bytes = b.unrun(load, Type::vector(vec![size_of(&ty)], Type::int(8)));
        b.unrun(Op::new("llvm.bitcast").with_operands(&[bytes]), ty)
    }

    pub fn store(&self, b: &mut Builder, source: ValueId) {
        let (address, ty) = self.any_place(b);
        let operands = [content(b, &ty, source), address];
        b.unrun_statement(Op::new("llvm.store").with_operands(&operands));
    }

    /// All of its bytes, or only the first few.
    fn any_length(&self, b: &mut Builder) -> i64 {
        let size = size_of(&self.ty);
        if b.one_in(3) { b.between(0..=size) } else { size }
    }

    pub fn fill(&self, b: &mut Builder, source: ValueId) {
        let length = self.any_length(b);
        self.fill_up_to(b, source, length);
    }

    fn fill_up_to(&self, b: &mut Builder, source: ValueId, length: i64) {
        let byte = content(b, &Type::int(8), source);
        bulk_access(b, "llvm.intr.memset", [self.pointer, byte], length);
    }

    /// Two slots are apart or the very same, and `memcpy` allows both.
    pub fn copy_from(&self, b: &mut Builder, other: &Self) {
        let length = self.any_length(b).min(size_of(&other.ty));
        let name = b.one_of(&["llvm.intr.memcpy", "llvm.intr.memcpy", "llvm.intr.memmove"]);
        bulk_access(b, name, [self.pointer, other.pointer], length);
    }
}
