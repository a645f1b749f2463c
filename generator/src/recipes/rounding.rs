//! Floats whose rounding is open: expressions with fast-math flags, and reductions in no fixed order.
//!
//! Such a value is only compared with the ends of the oracle's bound on it, and no other recipe uses it. So every
//! printed number stays definite, and a compiler that leaves the bound changes one.

use super::affine::map_attr;
use super::payload::Payload;
use crate::builder::Builder;
use plumb_ir::{AffineExpr, Attr, Dense, FloatKind, Op, Type, ValueId};
use plumb_oracle::{Scalar, Value};
use std::rc::Rc;

const FLAGS: [&str; 6] = ["fast", "fast", "reassoc", "contract", "reassoc,nsz", "reassoc,nsz,arcp,contract"];

/// The ops of a chain, each with its number of operands. Sums and products are what compilers regroup and fuse.
const STEPS: [(&str, usize); 16] = [
    ("arith.addf", 2),
    ("arith.addf", 2),
    ("arith.addf", 2),
    ("arith.subf", 2),
    ("arith.subf", 2),
    ("arith.mulf", 2),
    ("arith.mulf", 2),
    ("arith.mulf", 2),
    ("arith.divf", 2),
    ("arith.divf", 2),
    ("arith.maximumf", 2),
    ("arith.negf", 1),
    ("math.fma", 3),
    ("math.exp", 1),
    ("math.tanh", 1),
    ("math.sqrt", 1),
];

impl Builder<'_> {
    fn wide_float(&mut self) -> FloatKind {
        self.one_of(&[FloatKind::F32, FloatKind::F32, FloatKind::F64])
    }

    /// A number of moderate size that takes all the bits of its type, so that sums and products of it round.
    fn uneven_number(&mut self, kind: FloatKind) -> u128 {
        let numerator = 2 * self.between(-100..=100) + 1;
        kind.encode(numerator as f64 / 61.7)
    }

    fn uneven_scalar(&mut self, kind: FloatKind) -> ValueId {
        let bits = self.uneven_number(kind);
        self.with_bits(&Type::Float(kind), bits)
    }

    /// A vector or a tensor of such numbers, which the compiler mostly cannot see.
    fn uneven_elements(&mut self, ty: &Type, kind: FloatKind) -> Option<ValueId> {
        let count: i64 = ty.shape()?.iter().product();
        let elements = (0..count).map(|_| self.uneven_number(kind)).collect();
        let constant =
            Op::new("arith.constant").with("value", Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements })));
        if self.one_in(4) { self.emit(constant, ty.clone()) } else { self.in_main(|b| b.emit(constant, ty.clone())) }
    }

    /// The floats just below and just above the bound on a value. `None` unless it is bounded.
    fn enclosure_of(&self, value: ValueId) -> Option<[f64; 2]> {
        if let Value::Scalar(Scalar::Near(near)) = self.fact(value, 0) { Some(near.enclosure()) } else { None }
    }

    /// Applies up to `steps` ops in a chain from `first`, and observes the last result that the oracle can bound.
    fn observe_rounding_chain(
        &mut self,
        first: ValueId,
        kind: FloatKind,
        steps: i64,
        flags: Option<&str>,
    ) -> Option<()> {
        let mut values = vec![first];
        for _ in 0..steps {
            let (name, count) = self.one_of(&STEPS);
            let mut op = Op::new(name).with_operands(&values[values.len() - 1..]);
            for _ in 1..count {
                let earlier = self.one_of(&values);
                // `x - x` and `x / x` would depend on nothing.
                let is_shared = self.one_in(4) && !op.operands.contains(&earlier);
                let operand = if is_shared { earlier } else { self.uneven_scalar(kind) };
                let position = self.below(op.operands.len() + 1);
                op.operands.insert(position, operand);
            }
            if let Some(flags) = flags
                && !self.one_in(8)
            {
                op = op.with("fastmath", Attr::opaque(&format!("#arith.fastmath<{flags}>")));
            }
            let facts = self.evaluate(&mut op, &[Type::Float(kind)]);
            if facts.is_some_and(|facts| matches!(facts[0][0], Value::Scalar(Scalar::Near(_)))) {
                values.push(self.emit(op, Type::Float(kind))?);
            }
        }
        let last = values.pop()?;
        let ends = self.enclosure_of(last)?;
        self.observe_between(last, ends)
    }

    fn observe_rounded_reduction(&mut self, result: ValueId, kind: FloatKind) -> Option<()> {
        let steps = self.between(0..=2);
        self.observe_rounding_chain(result, kind, steps, None)
    }
}

pub(super) fn fast_math(b: &mut Builder) -> Option<()> {
    let kind = b.wide_float();
    let first = b.uneven_scalar(kind);
    let steps = b.between(2..=7);
    let flags = b.one_of(&FLAGS);
    b.observe_rounding_chain(first, kind, steps, Some(flags))
}

pub(super) fn vector_reduction(b: &mut Builder) -> Option<()> {
    let kind = b.wide_float();
    let ty = Type::vector(vec![b.between(3..=16)], Type::Float(kind));
    let operands = [b.uneven_elements(&ty, kind)?, b.uneven_scalar(kind)];
    let combiner = b.one_of(&["add", "add", "mul"]);
    // The second operand is the optional accumulator.
    let operand_count = 1 + b.below(2);
    let op = Op::new("vector.reduction")
        .with_operands(&operands[..operand_count])
        .with("kind", Attr::opaque(&format!("#vector.kind<{combiner}>")));
    let result = b.emit(op, Type::Float(kind))?;
    b.observe_rounded_reduction(result, kind)
}

/// A dot product over one loop or two, which passes may tile, split, interchange and vectorize.
pub(super) fn dot_product(b: &mut Builder) -> Option<()> {
    if !b.tensors {
        return None;
    }
    let kind = b.wide_float();
    let element = Type::Float(kind);
    let shape = if b.one_in(2) { vec![b.between(3..=16)] } else { vec![b.between(2..=4), b.between(2..=4)] };
    let factors = Type::tensor(shape.clone(), element.clone());
    let factors = [b.uneven_elements(&factors, kind)?, b.uneven_elements(&factors, kind)?];
    let output = Type::tensor(Vec::new(), element.clone());
    let initial = b.uneven_elements(&output, kind)?;

    let arguments: Vec<ValueId> = (0..3).map(|_| b.module.new_value(element.clone())).collect();
    let mut payload = Payload::default();
    let product = payload.apply(b, "arith.mulf", &arguments[..2]);
    let combiner = b.one_of(&["arith.addf", "arith.addf", "arith.subf"]);
    let sum = payload.apply(b, combiner, &[arguments[2], product]);
    let body = payload.block(b, arguments, "linalg.yield", &[sum]);
    let each = map_attr(shape.len(), 0, (0..shape.len()).map(AffineExpr::Dim).collect());
    let reduction = Attr::opaque("#linalg.iterator_type<reduction>");
    let op = Op::new("linalg.generic")
        .with_segments(&[&factors, &[initial]])
        .with("indexing_maps", Attr::Array([each.clone(), each, map_attr(shape.len(), 0, Vec::new())].into()))
        .with("iterator_types", Attr::Array(vec![reduction; shape.len()].into()))
        .with_regions(vec![body.into()]);
    let sums = b.roughly(|b| b.emit(op, output))?;
    let result = b.emit(Op::new("tensor.extract").with_operands(&[sums]), element)?;
    b.observe_rounded_reduction(result, kind)
}
