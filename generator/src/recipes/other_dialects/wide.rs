//! Arithmetic on `i128` with only those ops that its emulation by pairs of `i64` takes.

use crate::builder::Builder;
use plumb_ir::{Attr, Layout, Op, Type, ValueId};

const WIDE: Type = Type::int(128);

const BINARY: [&str; 10] = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui"];

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    let mut value = operand(b)?;
    for _ in 0..b.between(2..=4) {
        value = step(b, value)?;
    }
    b.observe(value)
}

fn arith(name: &str, operands: &[ValueId]) -> Op {
    Op::new(format!("arith.{name}")).with_operands(operands)
}

/// A constant that stays out of the pool, since another recipe could give it to an op that the emulation refuses.
fn unshared_constant(b: &mut Builder, bits: u128) -> Option<ValueId> {
    b.emit(arith("constant", &[]).with("value", Attr::Number(bits, WIDE)), WIDE)
}

/// A constant, or a narrower number that the compiler cannot see.
fn operand(b: &mut Builder) -> Option<ValueId> {
    if b.one_in(2) {
        let bits = b.bits(&WIDE);
        return unshared_constant(b, bits);
    }
    let (ty, casts) = match b.one_in(3) {
        true => (Type::Index, ["index_cast", "index_castui"]),
        false => (Type::int(b.one_of(&[64, 32])), ["extsi", "extui"]),
    };
    let cast = arith(b.one_of(&casts), &[b.scalar(&ty)]);
    b.emit(cast, WIDE)
}

fn step(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let op = match b.below(8) {
        0 | 1 => {
            let distance = b.one_of(&[1, 63, 64, 65, 127, 0, 31]);
            arith(b.one_of(&["shli", "shrsi", "shrui"]), &[value, unshared_constant(b, distance)?])
        }
        2 => {
            let other = operand(b)?;
            let comparison = arith("cmpi", &[value, other]).with("predicate", Attr::i64(b.between(0..=9)));
            arith("select", &[b.emit(comparison, Type::I1)?, other, value])
        }
        3 => {
            let cast = arith(b.one_of(&["index_cast", "index_castui"]), &[value]);
            arith("index_cast", &[b.emit(cast, Type::Index)?])
        }
        4 if b.one_in(2) && b.scope().exact => return through_memory(b, value),
        _ => arith(b.one_of(&BINARY), &[value, operand(b)?]),
    };
    b.emit(op, WIDE)
}

fn through_memory(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let ty = Type::memref(vec![2], WIDE, Layout::Identity);
    let buffer = b.emit(Op::new("memref.alloc").with_segments(&[&[], &[]]), ty)?;
    let index = b.index(1);
    b.emit_all(Op::new("memref.store").with_operands(&[value, buffer, index]), &[])?;
    b.emit(Op::new("memref.load").with_operands(&[buffer, index]), WIDE)
}
