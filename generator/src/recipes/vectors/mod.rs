//! Chains of `vector` ops: from memory or from scalars, through a few steps, and back to memory or to a print.
//!
//! No vector is in the pool, so it stays within its chain.

mod memory;
mod pairs;
mod shapes;
mod sums;

use super::scalars::is_float;
use crate::builder::{Builder, Domain};
use crate::pool::Mixed;
pub(super) use memory::update;
use plumb_ir::{Attr, DYNAMIC, Dense, FloatKind, Op, Type, ValueId};
use std::rc::Rc;

const MAX_LANES: i64 = 24;

/// The number that is printed in place of a NaN, whose bits are not specified.
const NAN_STAND_IN: f64 = -77.0;

type Step = fn(&mut Builder, ValueId) -> Option<ValueId>;

const STEPS: [Step; 30] = [
    arithmetic,
    arithmetic,
    select,
    shapes::transpose,
    shapes::shape_cast,
    shapes::shape_cast,
    shapes::broadcast,
    shapes::extract,
    shapes::extract,
    shapes::insert,
    shapes::extract_slice,
    shapes::insert_slice,
    shapes::shuffle,
    shapes::interleave,
    shapes::bitcast,
    shapes::rebuild,
    sums::reduce,
    sums::scan,
    sums::contract,
    sums::outer_product,
    sums::contract,
    memory::round_trip,
    memory::round_trip,
    pairs::moved_alike,
    pairs::through_narrow_lanes,
    pairs::through_rank_zero,
    pairs::reinsert,
    pairs::reduced_product,
    pairs::carried,
    shapes::transpose,
];

impl Builder<'_> {
    fn shape_of(&self, vector: ValueId) -> Vec<i64> {
        self.module.type_of(vector).shape().unwrap_or_default().to_vec()
    }

    /// A vector type of this shape with the element type of `like`, or that element type if the shape is empty.
    fn reshaped(&self, like: ValueId, shape: Vec<i64>) -> Type {
        let element = self.ty(like).element().clone();
        if shape.is_empty() { element } else { Type::vector(shape, element) }
    }

    fn vector_shape(&mut self) -> Vec<i64> {
        let mut room = MAX_LANES;
        let mut shape = Vec::new();
        for _ in 0..self.one_of(&[1, 1, 2, 2, 3]) {
            let size = self.one_of(&[2, 4, 3, 1, 2, 1, 4, 6]).min(room);
            room /= size;
            shape.push(size);
        }
        shape
    }

    fn splat(&mut self, ty: &Type, bits: u128) -> Option<ValueId> {
        let dense = Dense { ty: ty.clone(), elements: vec![bits] };
        self.emit(Op::new("arith.constant").with("value", Attr::Dense(Rc::new(dense))), ty.clone())
    }

    /// A new vector or scalar. Mostly its lanes differ.
    fn vector_of(&mut self, ty: &Type) -> Option<ValueId> {
        let Some(shape) = ty.shape() else { return Some(self.scalar(ty)) };
        let element = ty.element();
        let constant = |b: &mut Self| {
            let value = b.small_numbers(ty);
            b.emit(Op::new("arith.constant").with("value", value), ty.clone())
        };
        let op = match (self.below(10), shape.iter().product::<i64>()) {
            (0, _) => Op::new("vector.broadcast").with_operands(&[self.scalar(element)]),
            (1, count @ ..=6) => {
                let lanes: Vec<ValueId> = (0..count).map(|_| self.scalar(element)).collect();
                Op::new("vector.from_elements").with_operands(&lanes)
            }
            (2, _) if shape.len() == 1 && !is_float(element) => {
                let steps = self.emit(Op::new("vector.step"), ty.with_element(Type::Index))?;
                Op::new("arith.index_cast").with_operands(&[steps])
            }
            (3 | 4, _) => return constant(self),
            (5, _) => {
                let bits = self.bits(element);
                return self.splat(ty, bits);
            }
            (6, _) if shape.len() > 1 => {
                let row = self.vector_of(&Type::vector(shape[1..].into(), element.clone()))?;
                Op::new("vector.broadcast").with_operands(&[row])
            }
            // It reaches this function as an argument.
            _ => return self.in_main(constant),
        };
        self.emit(op, ty.clone())
    }

    fn mask(&mut self, shape: &[i64]) -> Option<ValueId> {
        let ty = Type::vector(shape.into(), Type::I1);
        let mut sizes: Vec<i64> =
            shape.iter().map(|&size| if self.one_in(3) { size } else { self.between(0..=size) }).collect();
        let op = match self.below(5) {
            4 if shape.len() == 1 => {
                let counts = ty.with_element(Type::Index);
                let operands =
                    [self.emit(Op::new("vector.step"), counts.clone())?, self.splat(&counts, sizes[0] as u128)?];
                Op::new("arith.cmpi").with_operands(&operands).with("predicate", Attr::i64(self.between(0..=9)))
            }
            0 => {
                if sizes.contains(&0) {
                    sizes.fill(0);
                }
                Op::new("vector.constant_mask").with("mask_dim_sizes", Attr::i64s(&sizes))
            }
            1 => {
                let elements = (0..shape.iter().product()).map(|_| self.below(2) as u128).collect();
                Op::new("arith.constant").with("value", Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements })))
            }
            _ => {
                let beyond = self.one_of(&[0, 0, 0, 2, -3]);
                let bounds: Vec<ValueId> = sizes.iter().map(|size| self.index(size + beyond)).collect();
                Op::new("vector.create_mask").with_operands(&bounds)
            }
        };
        self.emit(op, ty)
    }

    /// The op within a `vector.mask`.
    fn under(&mut self, mask: ValueId, op: Op, results: &[Type]) -> Op {
        let inner = self.detached(op, results);
        let block = self.terminated(vec![inner.clone()], Op::new("vector.yield"), &inner.results);
        Op::new("vector.mask").with_operands(&[mask]).with_regions(vec![block.into()])
    }

    /// The bits of a vector of floats, with [`NAN_STAND_IN`] in place of each NaN.
    fn float_lanes_as_bits(&mut self, vector: ValueId, kind: FloatKind) -> Option<ValueId> {
        let ty = self.ty(vector);
        let bits = ty.with_element(Type::int(kind.width()));
        let mut cast = Op::new("arith.bitcast").with_operands(&[vector]);
        if !self.is_safe(&mut cast, std::slice::from_ref(&bits), Domain::Partial) {
            let test = Op::new("arith.cmpf")
                .with_operands(&[vector, vector])
                .with("predicate", Attr::i64(crate::observe::IS_NAN));
            let is_nan = self.emit(test, ty.with_element(Type::I1))?;
            let stand_in = self.splat(&ty, kind.encode(NAN_STAND_IN))?;
            cast.operands[0] = self.emit(Op::new("arith.select").with_operands(&[is_nan, stand_in, vector]), ty)?;
        }
        self.emit(cast, bits)
    }

    /// Prints every lane. Floats are printed as their bits.
    pub(super) fn print_lanes(&mut self, mut vector: ValueId) -> Option<()> {
        if *self.ty(vector).element() == Type::Index {
            vector = self.convert("arith.index_cast", vector, self.ty(vector).with_element(Type::I64))?;
        }
        if let Type::Float(kind) = *self.ty(vector).element() {
            vector = self.float_lanes_as_bits(vector, kind)?;
        }
        if matches!(self.ty(vector).element(), Type::Int(8 | 16 | 32 | 64, _)) && self.one_in(4) {
            return self.emit_all(Op::new("vector.print").with_operands(&[vector]), &[]).map(drop);
        }
        let count = self.shape_of(vector).iter().product();
        let element = self.ty(vector).element().clone();
        if self.shape_of(vector).len() != 1 {
            vector = self.convert("vector.shape_cast", vector, Type::vector(vec![count], element.clone()))?;
        }
        let nest = self.loop_nest(&[Mixed::Static(count)], |b, lane| {
            let extract = Op::new("vector.extract")
                .with_operands(&[vector, lane[0]])
                .with("static_position", Attr::i64s(&[DYNAMIC]));
            let extract = b.detached(extract, &[element]);
            let print = b.detached(Op::new("vector.print").with_operands(&extract.results), &[]);
            vec![extract, print]
        });
        self.scope_mut().ops.extend(nest);
        Some(())
    }
}

fn arithmetic(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let (op, domain) = match b.below(6) {
        0 => (Op::new(b.unary_op(&ty)).with_operands(&[vector]), Domain::Total),
        1 if is_float(ty.element()) && b.is_tame(vector) => {
            let other = b.small_vector(&ty)?;
            (Op::new("vector.fma").with_operands(&[vector, other, vector]), Domain::Partial)
        }
        _ => (Op::new(b.binary_op(&ty)).with_operands(&[vector, b.vector_of(&ty)?]), Domain::Total),
    };
    b.pure(op, ty, domain, None)
}

fn select(b: &mut Builder, vector: ValueId) -> Option<ValueId> {
    let ty = b.ty(vector);
    let mask = b.mask(&b.shape_of(vector))?;
    let other = b.vector_of(&ty)?;
    b.emit(Op::new("arith.select").with_operands(&[mask, vector, other]), ty)
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    let ty = Type::vector(b.vector_shape(), b.plain_type());
    let first = match b.below(8) {
        0..=2 => memory::read(b, &ty),
        3 => pairs::from_mask(b, &ty),
        _ => None,
    };
    let mut vector = first.or_else(|| b.vector_of(&ty))?;
    let mut step = b.one_of(&STEPS);
    for _ in 0..b.between(0..=5) {
        if b.ty(vector).shape().is_none() || !b.has_room() {
            break;
        }
        vector = step(b, vector).unwrap_or(vector);
        // Many patterns merge two ops of a kind.
        if !b.one_in(6) {
            step = b.one_of(&STEPS);
        }
    }
    if b.ty(vector).shape().is_none() {
        b.offer(vector);
        return Some(());
    }
    let written = if b.one_in(3) { memory::write(b, vector) } else { None };
    match written {
        Some(written) => b.show(written),
        None => b.print_lanes(vector)?,
    }
    Some(())
}
