//! Reductions and products of vectors. Floats take part only where no order of the work rounds.

use crate::builder::{Builder, Domain};
use crate::recipes::affine::map_attr;
use crate::recipes::scalars::is_float;
use plumb_ir::{AffineExpr, Attr, Op, Type, ValueId};
use plumb_oracle::{Scalar, Value};

impl Builder<'_> {
    /// Whether it has integers, or floats that are known to be small whole numbers.
    pub(in crate::recipes) fn is_tame(&self, value: ValueId) -> bool {
        let &Type::Float(kind) = self.module.type_of(value).element() else { return true };
        let is_small = |scalar: Scalar| matches!(scalar, Scalar::Bits(bits) if bits == 0 || ((1.0..=16.0).contains(&kind.decode(bits).abs()) && kind.decode(bits).fract() == 0.0));
        self.facts(value).all(|fact| match fact {
            Value::Scalar(scalar) => is_small(*scalar),
            Value::Array(array) => array.elements.iter().all(is_small),
            _ => false,
        })
    }

    /// A vector or a scalar that is tame.
    pub(super) fn small_vector(&mut self, ty: &Type) -> Option<ValueId> {
        match (ty.element(), ty.shape()) {
            (Type::Float(kind), None) => Some(self.with_bits(ty, kind.encode(3.0))),
            (Type::Float(_), _) => self.in_main(|b| {
                let value = b.small_numbers(ty);
                b.emit(Op::new("arith.constant").with("value", value), ty.clone())
            }),
            _ => self.vector_of(ty),
        }
    }

    /// Writes an op with a `kind`, now and then under a mask of this shape.
    fn combining(&mut self, op: Op, result: Type, points: &[i64]) -> Option<ValueId> {
        // Few contractions of another kind are lowered, and few under a mask.
        let is_plain = &*op.name == "vector.contract" && !self.one_in(10);
        let kind = if is_plain { "add" } else { self.reduction_op(&result).1 };
        let mut op = op.with("kind", Attr::opaque(&format!("#vector.kind<{kind}>")));
        if self.lacking.rules_out(&op) {
            return None;
        }
        if !is_plain && self.one_in(4) {
            let mask = self.mask(points)?;
            op = self.under(mask, op, std::slice::from_ref(&result));
        }
        // `is_safe` would not see the operands within a mask.
        let is_definite = |b: &mut Self, op: &mut Op| {
            b.evaluate(op, std::slice::from_ref(&result))
                .is_some_and(|facts| facts.iter().flatten().all(crate::builder::is_definite))
        };
        (!is_float(result.element()) || is_definite(self, &mut op))
            .then(|| self.pure(op, result, Domain::Total, None))?
    }
}

pub(super) fn reduce(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let shape = Some(b.shape_of(vector)).filter(|_| b.is_tame(vector))?;
    let chosen = b.below(shape.len());
    let dims: Vec<i64> = (0..shape.len()).filter(|&dim| dim == chosen || b.one_in(3)).map(|dim| dim as i64).collect();
    let result =
        b.reshaped(vector, (0..).zip(&shape).filter(|(dim, _)| !dims.contains(dim)).map(|pair| *pair.1).collect());
    let initial = b.small_vector(&result)?;
    let op = match shape.len() == 1 && !b.one_in(3) {
        true => Op::new("vector.reduction").with_operands(&[vector, initial][..1 + b.below(2)]),
        false => Op::new("vector.multi_reduction")
            .with_operands(&[vector, initial])
            .with("reduction_dims", Attr::i64s(&dims)),
    };
    b.combining(op, result, &shape)
}

/// The vector is the left operand. One of its dimensions is contracted, and each other is free or a batch.
pub(super) fn contract(b: &mut Builder, lhs: ValueId) -> Option<ValueId> {
    let mut sizes = Some(b.shape_of(lhs)).filter(|shape| shape.len() <= 3 && b.is_tame(lhs))?;
    let (rank, contracted) = (sizes.len(), b.below(sizes.len()));
    sizes.extend(b.one_in(2).then(|| b.between(1..=3)));
    let mut shuffled = |wanted: &mut dyn FnMut(&mut Builder, usize) -> bool| {
        let order = if b.one_in(2) { b.permutation(sizes.len()) } else { (0..sizes.len()).collect() };
        order.into_iter().filter(|&dim| wanted(b, dim)).collect::<Vec<_>>()
    };
    let right = shuffled(&mut |b, dim| dim == contracted || dim == rank || b.one_in(4));
    let dims = [(0..rank).collect(), right, shuffled(&mut |_, dim| dim != contracted)];
    let [_, right, result] = dims.each_ref().map(|dims| b.reshaped(lhs, dims.iter().map(|&dim| sizes[dim]).collect()));
    let operands = [lhs, b.small_vector(&right)?, b.small_vector(&result)?];
    let maps = dims.map(|dims| map_attr(sizes.len(), 0, dims.into_iter().map(AffineExpr::Dim).collect()));
    let iterator = |dim| {
        Attr::opaque(&format!("#vector.iterator_type<{}>", if dim == contracted { "reduction" } else { "parallel" }))
    };
    let op = Op::new("vector.contract").with_operands(&operands).with("indexing_maps", Attr::Array(maps.into()));
    b.combining(op.with("iterator_types", Attr::Array((0..sizes.len()).map(iterator).collect())), result, &sizes)
}

pub(super) fn outer_product(b: &mut Builder, lhs: ValueId) -> Option<ValueId> {
    let mut shape = Some(b.shape_of(lhs)).filter(|shape| shape.len() == 1 && shape[0] <= 6 && b.is_tame(lhs))?;
    shape.extend((!b.one_in(4)).then(|| b.between(1..=4)));
    let [right, result] = [&shape[1..], &shape].map(|shape| b.reshaped(lhs, shape.to_vec()));
    let operands = [lhs, b.small_vector(&right)?, b.small_vector(&result)?];
    b.combining(Op::new("vector.outerproduct").with_operands(&operands), result, &shape)
}

/// Only a schedule lowers it.
pub(super) fn scan(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let mut shape = Some(b.shape_of(vector)).filter(|_| b.has_schedule && b.is_tame(vector))?;
    let (ty, dim) = (b.ty(vector), b.below(shape.len()));
    shape.remove(dim);
    let (rest, kind) = (Type::vector(shape, ty.element().clone()), b.reduction_op(&ty).1);
    let constant = Op::new("arith.constant").with("value", b.small_numbers(&rest));
    let op = Op::new("vector.scan")
        .with_operands(&[vector, b.emit(constant, rest.clone())?])
        .with("kind", Attr::opaque(&format!("#vector.kind<{kind}>")))
        .with("reduction_dim", Attr::i64(dim as i64))
        .with("inclusive", Attr::int(b.one_in(2).into(), Type::I1));
    let results = b.emit_all(op, &[ty, rest])?;
    Some(results[usize::from(!b.shape_of(results[1]).is_empty() && b.one_in(3))])
}
