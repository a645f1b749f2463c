//! The bodies of loop nests and of `linalg` ops. They are written without facts, from ops that are defined for any value.

use super::scalars::is_float;
use crate::builder::{Builder, blurred};
use plumb_ir::{Attr, Block, Dense, FloatKind, Op, Type, ValueId};
use plumb_oracle::Int;
use std::rc::Rc;

/// The ops of a block that is being written.
#[derive(Default)]
pub(super) struct Payload(pub Vec<Op>);

/// The associative and commutative ops, each with its `#vector.kind`. A repeated row is drawn more often.
pub(super) const INT_REDUCTIONS: [(&str, &str); 12] = [
    ("arith.addi", "add"),
    ("arith.addi", "add"),
    ("arith.addi", "add"),
    ("arith.addi", "add"),
    ("arith.muli", "mul"),
    ("arith.xori", "xor"),
    ("arith.andi", "and"),
    ("arith.ori", "or"),
    ("arith.maxsi", "maxsi"),
    ("arith.minsi", "minsi"),
    ("arith.maxui", "maxui"),
    ("arith.minui", "minui"),
];
pub(super) const FLOAT_REDUCTIONS: [(&str, &str); 4] =
    [("arith.addf", "add"), ("arith.addf", "add"), ("arith.maximumf", "maximumf"), ("arith.minimumf", "minimumf")];

impl Payload {
    pub fn add(&mut self, b: &mut Builder, op: Op, ty: &Type) -> ValueId {
        let op = b.detached(op, std::slice::from_ref(ty));
        let result = op.results[0];
        self.0.push(op);
        result
    }

    pub fn effect(&mut self, b: &mut Builder, op: Op) {
        self.0.push(b.detached(op, &[]));
    }

    /// An op whose result has the type of its first operand.
    pub fn apply(&mut self, b: &mut Builder, name: &str, operands: &[ValueId]) -> ValueId {
        self.add(b, Op::new(name).with_operands(operands), &b.ty(operands[0]))
    }

    pub fn unary(&mut self, b: &mut Builder, value: ValueId) -> ValueId {
        let name = b.unary_op(&b.ty(value));
        self.apply(b, name, &[value])
    }

    pub fn binary(&mut self, b: &mut Builder, mut operands: [ValueId; 2]) -> ValueId {
        let name = b.binary_op(&b.ty(operands[0]));
        if b.one_in(4) {
            operands.reverse();
        }
        self.apply(b, name, &operands)
    }

    /// An `index` as a number of this type.
    pub fn counted(&mut self, b: &mut Builder, index: ValueId, ty: &Type) -> ValueId {
        let whole = if is_float(ty) { &Type::I32 } else { ty };
        let cast = self.add(b, Op::new("arith.index_cast").with_operands(&[index]), whole);
        if is_float(ty) { self.add(b, Op::new("arith.sitofp").with_operands(&[cast]), ty) } else { cast }
    }

    pub fn block(self, b: &mut Builder, arguments: Vec<ValueId>, terminator: &str, results: &[ValueId]) -> Block {
        Block { arguments, ..b.terminated(self.0, Op::new(terminator), results) }
    }
}

impl Builder<'_> {
    pub(super) fn unary_op(&mut self, ty: &Type) -> &'static str {
        self.one_of(match is_float(ty.element()) {
            true => &["arith.negf", "arith.negf", "math.absf", "math.ceil", "math.floor"],
            false => &["math.absi", "math.absi", "math.ctpop", "math.ctlz", "math.cttz"],
        })
    }

    pub(super) fn binary_op(&mut self, ty: &Type) -> &'static str {
        self.one_of(match is_float(ty.element()) {
            true => &["arith.addf", "arith.addf", "arith.subf", "arith.mulf", "arith.mulf", "arith.maximumf"],
            false => &["arith.addi", "arith.addi", "arith.subi", "arith.muli", "arith.xori", "arith.maxsi"],
        })
    }

    pub(super) fn reduction_op(&mut self, ty: &Type) -> (&'static str, &'static str) {
        self.one_of(if is_float(ty.element()) { &FLOAT_REDUCTIONS[..] } else { &INT_REDUCTIONS })
    }

    /// A type that fills its bytes, as the elements of a vector in memory must.
    pub(super) fn plain_type(&mut self) -> Type {
        match self.scalar_type() {
            _ if self.one_in(5) => Type::Float(FloatKind::F32),
            ty @ (Type::Int(8 | 16 | 32 | 64, _) | Type::Float(FloatKind::F32 | FloatKind::F64)) => ty,
            _ => Type::I32,
        }
    }

    /// Small whole numbers, of which sums and products do not round. `ty` is a tensor or a vector.
    pub(super) fn small_numbers(&mut self, ty: &Type) -> Attr {
        let first = self.between(0..=6);
        let step = self.between(1..=3);
        let count: i64 = ty.shape().unwrap_or_default().iter().product();
        let number = |position: i64| {
            // The numbers cycle through -6..=4. The modulus is prime, so no step repeats one early.
            let number = (first + position * step) % 11 - 6;
            match ty.element() {
                Type::Float(kind) => kind.encode(number as f64),
                element => Int::from_signed(number.into(), element.width().unwrap_or(64)).unsigned(),
            }
        };
        Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: (0..count).map(number).collect() }))
    }

    /// Writes an op that may touch memory, if it is defined on every lane. If it is not, memory stays as it was.
    pub(super) fn attempt(&mut self, op: Op, results: &[Type]) -> Option<Vec<ValueId>> {
        let mut is_lacking = false;
        let mut has_buffers = false;
        op.walk(&mut |inner| {
            is_lacking |= self.lacking.rules_out(inner);
            has_buffers |=
                inner.operands.iter().any(|&operand| matches!(self.module.type_of(operand), Type::MemRef(_)));
        });
        if is_lacking {
            return None;
        }
        let before = self.sandbox.clone();
        let Some(results) = self.emit_all(op, results) else {
            self.sandbox = before;
            return None;
        };
        // Outside an exact scope the contents of memory are unknown, and so is whatever may be computed from them.
        if has_buffers && !self.scope().exact {
            for &result in &results {
                self.set_facts(result, self.facts(result).map(blurred).collect());
            }
        }
        Some(results)
    }

    /// Observes a tensor or a memref. One of integers is mostly printed in full, and any other is sampled twice.
    pub(super) fn show(&mut self, value: ValueId) {
        if matches!(self.ty(value).element(), Type::Int(..=64, _)) && !self.one_in(6) {
            self.unused.remove(&value);
            self.print_all(value);
        } else {
            self.observe(value);
            self.observe(value);
        }
    }
}
