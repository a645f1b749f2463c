//! The `llvm` dialect as a source: arithmetic for its folders, and functions for its inliner, `sroa` and `mem2reg`.

mod functions;
mod slots;

use crate::builder::{Builder, Domain};
pub(super) use functions::call;
use plumb_ir::{Attr, Op, Type, ValueId};
use std::rc::Rc;

/// The flag that an op may carry, such as `nsw` or `exact`. Its result is poison where the flag does not hold.
#[derive(Clone, Copy)]
enum Promise {
    None,
    NoOverflow,
    Unit(&'static str),
}

/// The binary ops, each with whether it is defined for all operands as long as it has no flag.
const BINARY: [(&str, Domain, Promise); 13] = [
    ("llvm.add", Domain::Total, Promise::NoOverflow),
    ("llvm.sub", Domain::Total, Promise::NoOverflow),
    ("llvm.mul", Domain::Total, Promise::NoOverflow),
    ("llvm.and", Domain::Total, Promise::None),
    ("llvm.or", Domain::Total, Promise::Unit("isDisjoint")),
    ("llvm.xor", Domain::Total, Promise::None),
    ("llvm.shl", Domain::Partial, Promise::NoOverflow),
    ("llvm.lshr", Domain::Partial, Promise::Unit("isExact")),
    ("llvm.ashr", Domain::Partial, Promise::Unit("isExact")),
    ("llvm.sdiv", Domain::Partial, Promise::Unit("isExact")),
    ("llvm.udiv", Domain::Partial, Promise::Unit("isExact")),
    ("llvm.srem", Domain::Partial, Promise::None),
    ("llvm.urem", Domain::Partial, Promise::None),
];

/// How many predicates `llvm.icmp` has.
const PREDICATES: i64 = 10;

fn constant(ty: &Type, number: i128) -> Op {
    Op::new("llvm.mlir.constant").with("value", Attr::int(number, ty.clone()))
}

fn comparison(b: &mut Builder, operands: [ValueId; 2]) -> Op {
    Op::new("llvm.icmp").with_operands(&operands).with("predicate", Attr::i64(b.between(0..=PREDICATES - 1)))
}

/// The folders want constants of their own dialect.
fn operand(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    if b.one_in(2) {
        return Some(b.scalar(ty));
    }
    let bits = b.bits(ty);
    b.emit(constant(ty, bits as i128), ty.clone())
}

fn binary(b: &mut Builder, lhs: ValueId) -> Option<ValueId> {
    let ty = b.ty(lhs);
    let (name, mut domain, promise) = b.one_of(&BINARY);
    let mut op = Op::new(name).with_operands(&[lhs, operand(b, &ty)?]);
    if b.one_in(3) {
        op = match promise {
            Promise::None => op,
            Promise::NoOverflow => op.with("overflowFlags", Attr::int(b.between(1..=3).into(), Type::I32)),
            Promise::Unit(name) => op.with(name, Attr::Unit),
        };
        domain = Domain::Partial;
    }
    if !b.is_safe(&mut op, std::slice::from_ref(&ty), domain) {
        return None;
    }
    b.emit(op, ty)
}

fn select(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let ty = b.ty(value);
    let other = operand(b, &ty)?;
    let comparison = comparison(b, [value, other]);
    let condition = b.emit(comparison, Type::I1)?;
    b.emit(Op::new("llvm.select").with_operands(&[condition, value, other]), ty)
}

fn resize(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let from = b.ty(value).width()?;
    let to = b.one_of(&[8, 16, 32, 64]);
    let name = match to.cmp(&from) {
        std::cmp::Ordering::Less => "llvm.trunc",
        std::cmp::Ordering::Equal => "llvm.bitcast",
        std::cmp::Ordering::Greater => b.one_of(&["llvm.sext", "llvm.zext"]),
    };
    b.convert(name, value, Type::int(to))
}

/// Some insertions into a nested aggregate, of scalars and of whole rows, and then an extraction.
fn through_aggregate(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let ty = b.ty(value);
    let row = Type::Array(2, Rc::new(ty.clone()));
    let whole = Type::Struct([row.clone(), row.clone()].into());
    let at = |name: &str, operands: &[ValueId], position: &[i64]| {
        Op::new(name).with_operands(operands).with("position", Attr::i64s(position))
    };
    let mut aggregate = b.emit(Op::new("llvm.mlir.zero"), whole.clone())?;
    for turn in 0..=b.below(3) {
        let position = [b.between(0..=1), b.between(0..=1)];
        let insertion = if turn > 0 && b.one_in(3) {
            let moved = b.emit(at("llvm.extractvalue", &[aggregate], &position[..1]), row.clone())?;
            at("llvm.insertvalue", &[aggregate, moved], &position[1..])
        } else {
            let inserted = if turn == 0 { value } else { operand(b, &ty)? };
            at("llvm.insertvalue", &[aggregate, inserted], &position)
        };
        aggregate = b.emit(insertion, whole.clone())?;
    }
    let position = [b.between(0..=1), b.between(0..=1)];
    if b.one_in(2) {
        return b.emit(at("llvm.extractvalue", &[aggregate], &position), ty);
    }
    let part = b.emit(at("llvm.extractvalue", &[aggregate], &position[..1]), row)?;
    b.emit(at("llvm.extractvalue", &[part], &position[1..]), ty)
}

pub(super) fn arithmetic(b: &mut Builder) -> Option<()> {
    let first = b.scalar_where(|ty| matches!(ty, Type::Int(2.., _)))?;
    let mut value = if b.one_in(3) { operand(b, &b.ty(first))? } else { first };
    for _ in 0..=b.below(3) {
        let step = b.one_of(&[binary, binary, binary, select, resize, through_aggregate]);
        value = step(b, value).unwrap_or(value);
    }
    if value == first {
        return None;
    }
    b.offer(value);
    Some(())
}
