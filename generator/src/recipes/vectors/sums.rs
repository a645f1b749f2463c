//! Reductions and products of vectors. Floats take part only where no order of the work rounds.

use crate::builder::{Builder, Domain, is_definite};
use crate::recipes::affine::map_attr;
use crate::recipes::scalars::is_float;
use plumb_ir::{AffineExpr, Attr, FloatKind, Op, Type, ValueId};
use plumb_oracle::{Scalar, Value};

impl Builder<'_> {
    /// Whether it has integers, or floats that are known to be small whole numbers.
    pub(in crate::recipes) fn is_tame(&self, value: ValueId) -> bool {
        let &Type::Float(kind) = self.module.type_of(value).element() else { return true };
        let is_small = |scalar: Scalar| {
            let Scalar::Bits(bits) = scalar else { return false };
            let number = kind.decode(bits);
            bits == 0 || ((1.0..=16.0).contains(&number.abs()) && number.fract() == 0.0)
        };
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
        let kind = match is_plain {
            true => "add",
            false if is_float(result.element()) && self.one_in(3) => self.one_of(&["minnumf", "maxnumf", "mul"]),
            false => self.reduction_op(&result).1,
        };
        let mut op = op.with("kind", Attr::opaque(&format!("#vector.kind<{kind}>")));
        if self.lacking.rules_out(&op) {
            return None;
        }
        if !is_plain && self.one_in(4) {
            let mask = self.mask(points)?;
            op = self.under(mask, op, std::slice::from_ref(&result));
        }
        if is_float(result.element()) {
            // `is_safe` would not see the operands within a mask.
            let facts = self.evaluate(&mut op, std::slice::from_ref(&result))?;
            if !facts.iter().flatten().all(is_definite) {
                return None;
            }
        }
        self.pure(op, result, Domain::Total, None)
    }
}

pub(super) fn reduce(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    if !b.is_tame(vector) {
        return None;
    }
    let shape = b.shape_of(vector);
    // Now and then no dimension is reduced.
    let chosen = if b.one_in(12) { shape.len() } else { b.below(shape.len()) };
    let dims: Vec<i64> = (0..shape.len()).filter(|&dim| dim == chosen || b.one_in(3)).map(|dim| dim as i64).collect();
    let kept = (0..).zip(&shape).filter(|(dim, _)| !dims.contains(dim)).map(|(_, &size)| size).collect();
    let result = b.reshaped(vector, kept);
    let mut initial = b.small_vector(&result)?;
    // A pattern merges a reduction into the next, if that goes on from it.
    if shape.len() == 1 && dims.len() == 1 && b.one_in(4) {
        let other = b.small_vector(&b.ty(vector))?;
        initial = b.combining(Op::new("vector.reduction").with_operands(&[other, initial]), result.clone(), &shape)?;
    }
    let op = if shape.len() == 1 && dims.len() == 1 && !b.one_in(3) {
        let operands = if b.one_in(2) { vec![vector, initial] } else { vec![vector] };
        Op::new("vector.reduction").with_operands(&operands)
    } else {
        Op::new("vector.multi_reduction").with_operands(&[vector, initial]).with("reduction_dims", Attr::i64s(&dims))
    };
    b.combining(op, result, &shape)
}

/// The right operand of a contraction. Patterns fold a transposition into that.
fn right_factor(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    let mut shape = ty.shape()?.to_vec();
    if shape.len() != 2 || !b.one_in(3) {
        return b.small_vector(ty);
    }
    shape.reverse();
    let transposed = b.small_vector(&Type::vector(shape, ty.element().clone()))?;
    b.emit(
        Op::new("vector.transpose").with_operands(&[transposed]).with("permutation", Attr::i64s(&[1, 0])),
        ty.clone(),
    )
}

/// The numbers below `count`, in order or shuffled.
fn any_order(b: &mut Builder, count: usize) -> Vec<usize> {
    if b.one_in(2) { b.permutation(count) } else { (0..count).collect() }
}

/// The vector is the left operand. One or two of its dimensions are contracted, and each other is free or a batch.
pub(super) fn contract(b: &mut Builder, lhs: ValueId) -> Option<ValueId> {
    // The size of each loop. The first `rank` loops are the dimensions of the left operand.
    let mut sizes = b.shape_of(lhs);
    let rank = sizes.len();
    if rank > 3 || !b.is_tame(lhs) {
        return None;
    }
    let mut contracted = vec![b.below(rank)];
    if b.one_in(6) {
        contracted.push(b.below(rank));
    }
    // Mostly the right operand has a free dimension of its own.
    if !b.one_in(3) {
        sizes.push(b.between(1..=3));
    }
    let mut right_dims = any_order(b, sizes.len());
    right_dims.retain(|&dim| contracted.contains(&dim) || dim == rank || b.one_in(5));
    let mut result_dims = any_order(b, sizes.len());
    result_dims.retain(|dim| !contracted.contains(dim));
    let dims = [(0..rank).collect(), right_dims, result_dims];
    let [_, right, mut result] =
        dims.each_ref().map(|dims| b.reshaped(lhs, dims.iter().map(|&dim| sizes[dim]).collect()));
    let mut operands = vec![lhs, right_factor(b, &right)?];
    let wider = match result.element() {
        Type::Int(..32, _) => Some(("arith.extsi", Type::I32)),
        Type::Float(FloatKind::F32) => Some(("arith.extf", Type::Float(FloatKind::F64))),
        _ => None,
    };
    if let Some((name, element)) = wider.filter(|_| b.one_in(3)) {
        for operand in &mut operands {
            *operand = b.convert(name, *operand, b.ty(*operand).with_element(element.clone()))?;
        }
        result = result.with_element(element);
    }
    // A sum that follows a contraction from zero becomes its accumulator.
    let adds_afterwards = result.shape().is_some() && b.one_in(4);
    let initial = b.small_vector(&result)?;
    operands.push(if adds_afterwards { b.splat(&result, 0)? } else { initial });
    let maps = dims.map(|dims| map_attr(sizes.len(), 0, dims.into_iter().map(AffineExpr::Dim).collect()));
    let iterator = |dim| {
        let kind = if contracted.contains(&dim) { "reduction" } else { "parallel" };
        Attr::opaque(&format!("#vector.iterator_type<{kind}>"))
    };
    let op = Op::new("vector.contract").with_operands(&operands).with("indexing_maps", Attr::Array(maps.into()));
    let op = op.with("iterator_types", Attr::Array((0..sizes.len()).map(iterator).collect()));
    let product = b.combining(op, result.clone(), &sizes)?;
    if !adds_afterwards {
        return Some(product);
    }
    let sum = if is_float(result.element()) { "arith.addf" } else { "arith.addi" };
    b.emit(Op::new(sum).with_operands(&[product, initial]), result)
}

pub(super) fn outer_product(b: &mut Builder, lhs: ValueId) -> Option<ValueId> {
    let mut shape = b.shape_of(lhs);
    if shape.len() != 1 || shape[0] > 6 || !b.is_tame(lhs) {
        return None;
    }
    // The right operand is mostly a vector, and else a scalar.
    if !b.one_in(4) {
        shape.push(b.between(1..=4));
    }
    let [right, result] = [&shape[1..], &shape].map(|shape| b.reshaped(lhs, shape.to_vec()));
    let operands = [lhs, b.small_vector(&right)?, b.small_vector(&result)?];
    b.combining(Op::new("vector.outerproduct").with_operands(&operands), result, &shape)
}

/// A `vector.scan`, which only a schedule lowers.
pub(super) fn scan(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    if !b.has_schedule || !b.is_tame(vector) {
        return None;
    }
    let ty = b.ty(vector);
    let mut shape = b.shape_of(vector);
    let dim = b.below(shape.len());
    shape.remove(dim);
    let rest = Type::vector(shape, ty.element().clone());
    let (_, kind) = b.reduction_op(&ty);
    let constant = Op::new("arith.constant").with("value", b.small_numbers(&rest));
    let op = Op::new("vector.scan")
        .with_operands(&[vector, b.emit(constant, rest.clone())?])
        .with("kind", Attr::opaque(&format!("#vector.kind<{kind}>")))
        .with("reduction_dim", Attr::i64(dim as i64))
        .with("inclusive", Attr::int(b.one_in(2).into(), Type::I1));
    let results = b.emit_all(op, &[ty, rest])?;
    let (scanned, accumulated) = (results[0], results[1]);
    Some(if !b.shape_of(accumulated).is_empty() && b.one_in(3) { accumulated } else { scanned })
}
