//! Short expressions of `arith` and `math` ops, on scalars, vectors or tensors alike.
//!
//! Peephole patterns look for an op on the result of another, with an operand in common or a constant such as 0 or -1.
//! So an expression has few leaves, uses its own values again, and often repeats an op. Folders have one path for a
//! splat, one for other constants and one for poison, and each leaf may be any of those.

use super::math::OF_FLOATS;
use super::scalars::predicate::{EQUAL, NOT_EQUAL, SIGNED_LESS, UNSIGNED_LESS};
use super::scalars::{
    FAST_MATH, FLOAT_OPS, INT_OPS, Optional, Rhs, any_float_predicate, any_int_predicate, converted, is_float,
};
use crate::builder::Builder;
use crate::builder::Domain::Partial;
use plumb_ir::{Attr, Dense, FloatKind, Op, Type, ValueId};
use std::rc::Rc;

/// Gives `None` if the value does not suit it, or if the result would not be definite.
type Step = fn(&mut Expression, &mut Builder, ValueId) -> Option<ValueId>;

const OF_ARITH: &[Step] = &[
    Expression::binary,
    Expression::binary,
    Expression::binary,
    Expression::binary,
    Expression::binary,
    Expression::convert,
    Expression::convert,
    Expression::convert,
    Expression::round_trip,
    Expression::of_extensions,
    Expression::compare,
    Expression::compare,
    Expression::select,
    Expression::extended,
];

const OF_MATH: &[Step] =
    &[Expression::function, Expression::function, Expression::function, Expression::binary, Expression::convert];

pub(super) fn element_count(ty: &Type) -> usize {
    ty.shape().unwrap_or_default().iter().product::<i64>() as usize
}

impl Builder<'_> {
    /// A scalar, a short vector or a small tensor, whose element type is for the caller to set.
    pub(super) fn container(&mut self) -> Type {
        let shape = self.one_of(&[&[2][..], &[3], &[2, 2], &[4], &[1], &[2, 1, 2]]).to_vec();
        match self.below(6) {
            0 | 1 => Type::vector(shape, Type::I1),
            2 if self.tensors && !self.scope().flat => Type::tensor(shape, Type::I1),
            _ => Type::I1,
        }
    }

    /// A value with these elements, or a splat if only one is given. Unless `is_constant`, it reaches the function as
    /// an argument, so that it cannot be folded.
    pub(super) fn literal(&mut self, ty: &Type, mut elements: Vec<u128>, is_constant: bool) -> Option<ValueId> {
        if ty.shaped().is_none() {
            return Some(if is_constant { self.constant(ty, elements[0]) } else { self.input(ty, elements[0]) });
        }
        for bits in &mut elements {
            *bits = self.fitted(*bits, ty.element());
        }
        let op = Op::new("arith.constant").with("value", Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements })));
        if is_constant { self.emit(op, ty.clone()) } else { self.in_main(|b| b.emit(op, ty.clone())) }
    }

    /// The bits of an identity or an absorbing element of some op, which folders have special cases for.
    fn identity_bits(&mut self, ty: &Type) -> u128 {
        match ty {
            Type::Float(kind) => kind.encode(self.one_of(&[0.0, 1.0, -0.0, -1.0, f64::INFINITY, f64::NEG_INFINITY])),
            _ => self.one_of(&[0, 1, u128::MAX, 1, u128::MAX, 2]),
        }
    }

    /// An element type of at most 64 bits, since the elements of a vector are printed as they are.
    fn printable_element_type(&mut self) -> Type {
        match self.below(8) {
            0 | 1 => Type::int(self.one_of(&[32, 8, 16, 64])),
            2 => Type::Float(self.one_of(&FloatKind::NATIVE)),
            3 => self.one_of(&[Type::I1, Type::Index, Type::int(4)]),
            _ => Some(self.scalar_type()).filter(|ty| ty.width() <= Some(64)).unwrap_or(Type::I64),
        }
    }
}

struct Expression {
    /// Its leaves and its results so far.
    values: Vec<ValueId>,
    /// Every leaf is a constant, so that it is folded as a whole.
    is_constant: bool,
    /// The row in [`INT_OPS`] of its last binary op on integers, which the next one may repeat.
    last_op: usize,
}

impl Expression {
    fn leaf(&mut self, b: &mut Builder, ty: &Type, needs: Rhs) -> Option<ValueId> {
        let element = ty.element();
        let is_constant = self.is_constant || (!self.values.is_empty() && !b.one_in(3));
        let is_identity = is_constant && b.one_in(3);
        let count = if is_identity || b.one_in(3) { 1 } else { element_count(ty) };
        let mut bits = || match needs {
            Rhs::Shift => b.below(element.width().unwrap_or(1) as usize) as u128,
            _ if is_identity => b.identity_bits(element),
            _ if !is_float(element) && b.one_in(2) => b.between(-9..=9) as u128,
            _ => b.bits(element),
        };
        let elements = (0..count).map(|_| bits()).collect();
        let leaf = b.literal(ty, elements, is_constant)?;
        self.values.push(leaf);
        Some(leaf)
    }

    fn operand(&mut self, b: &mut Builder, ty: &Type, needs: Rhs) -> Option<ValueId> {
        let earlier: Vec<ValueId> = self.values.iter().copied().filter(|&own| b.module.type_of(own) == ty).collect();
        if !earlier.is_empty() && b.one_in(3) { Some(b.one_of(&earlier)) } else { self.leaf(b, ty, needs) }
    }

    /// The value and a partner, mostly in that order.
    fn pair(&mut self, b: &mut Builder, value: ValueId, needs: Rhs) -> Option<[ValueId; 2]> {
        let other = self.operand(b, &b.ty(value), needs)?;
        Some(if needs != Rhs::Shift && b.one_in(4) { [other, value] } else { [value, other] })
    }

    /// Writes an op. Now and then one operand is poison instead, and the result goes to the arm that a `select` does
    /// not take.
    fn write(&mut self, b: &mut Builder, mut op: Op, ty: Type, optional: Optional) -> Option<ValueId> {
        // `math.ipowi` is lowered to a loop that branches on its operands, and a branch on poison is undefined.
        if !b.one_in(24) || matches!(ty, Type::Tensor(_)) || &*op.name == "math.ipowi" {
            return b.pure(op, ty, Partial, optional);
        }
        let position = b.below(op.operands.len());
        let poison = Op::new("ub.poison").with("value", Attr::opaque("#ub.poison"));
        op.operands[position] = b.emit(poison, b.ty(op.operands[position]))?;
        let poisoned = b.emit(op, ty.clone())?;
        let operands = [b.input(&Type::I1, 0), poisoned, self.leaf(b, &ty, Rhs::Any)?];
        b.pure(Op::new("arith.select").with_operands(&operands), ty, Partial, None)
    }

    fn binary(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let ty = b.ty(value);
        if is_float(ty.element()) {
            let (name, _) = b.one_of(&FLOAT_OPS);
            let operands = if name == "arith.negf" { vec![value] } else { self.pair(b, value, Rhs::Any)?.into() };
            return self.write(b, Op::new(name).with_operands(&operands), ty, FAST_MATH);
        }
        if !b.one_in(3) {
            self.last_op = b.below(INT_OPS.len());
        }
        let (name, in_index, needs, optional) = INT_OPS[self.last_op];
        let operands = self.pair(b, value, needs)?;
        let (name, optional) = if ty == Type::Index && b.one_in(2) { (in_index, None) } else { (name, optional) };
        self.write(b, Op::new(name).with_operands(&operands), ty, optional)
    }

    /// It often goes back to a type that the expression has had.
    fn convert(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let earlier = b.one_of(&self.values);
        let to = if b.one_in(3) { b.ty(earlier).element().clone() } else { b.printable_element_type() };
        converted(b, value, to)
    }

    /// A conversion to another type and back. Folding the pair away is right only if the other type loses nothing.
    fn round_trip(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let other = b.printable_element_type();
        let there = converted(b, value, other)?;
        converted(b, there, b.ty(value).element().clone())
    }

    /// An op on two integers that are widened, mostly in the same way. A product may be narrowed to its upper half.
    fn of_extensions(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let narrow = b.ty(value);
        let Type::Int(width @ ..=32, _) = *narrow.element() else { return None };
        let wide = narrow.with_element(Type::int(if b.one_in(4) { 64 } else { 2 * width }));
        let mut name = b.one_of(&["arith.extsi", "arith.extui"]);
        let mut operands = self.pair(b, value, Rhs::Any)?;
        for operand in &mut operands {
            *operand = b.convert(name, *operand, wide.clone())?;
            if b.one_in(8) {
                name = b.one_of(&["arith.extsi", "arith.extui"]);
            }
        }
        let name = b.one_of(&["arith.andi", "arith.ori", "arith.xori", "arith.cmpi", "arith.muli", "arith.addi"]);
        let op = Op::new(name).with_operands(&operands);
        if name == "arith.cmpi" {
            let predicate = b.one_of(&[EQUAL, NOT_EQUAL, EQUAL, NOT_EQUAL, SIGNED_LESS, UNSIGNED_LESS]);
            return b.emit(op.with("predicate", Attr::i64(predicate)), narrow.with_element(Type::I1));
        }
        let result = b.emit(op, wide.clone())?;
        if name != "arith.muli" {
            return Some(result);
        }
        // Shifting by the narrow width matches the patterns for `mul*i_extended`. One bit less is a near miss.
        let amount = width - u32::from(b.one_in(4));
        let operands = [result, b.literal(&wide, vec![amount.into()], true)?];
        let shift = b.one_of(&["arith.shrui", "arith.shrsi"]);
        let upper = b.emit(Op::new(shift).with_operands(&operands), wide)?;
        b.convert("arith.trunci", upper, narrow)
    }

    fn compare(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let ty = b.ty(value);
        let operands = self.pair(b, value, Rhs::Any)?;
        let op = if is_float(ty.element()) {
            Op::new("arith.cmpf").with("predicate", any_float_predicate(b))
        } else {
            Op::new("arith.cmpi").with("predicate", any_int_predicate(b))
        };
        self.write(b, op.with_operands(&operands), ty.with_element(Type::I1), None)
    }

    /// The value is the condition, which may be negated, or else one of the arms.
    fn select(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let ty = b.ty(value);
        let (mut condition, first) = if *ty.element() == Type::I1 {
            (value, b.one_of(&self.values))
        } else if b.one_in(2) {
            (self.compare(b, value)?, value)
        } else {
            (self.operand(b, &ty.with_element(Type::I1), Rhs::Any)?, value)
        };
        self.values.push(condition);
        if b.one_in(4) {
            let operands = [condition, b.literal(&b.ty(condition), vec![1], true)?];
            condition = b.emit(Op::new("arith.xori").with_operands(&operands), b.ty(condition))?;
        }
        let arms = self.pair(b, first, Rhs::Any)?;
        self.write(b, Op::new("arith.select").with_operands(&[condition]).with_operands(&arms), b.ty(first), None)
    }

    fn extended(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let ty = b.ty(value);
        if !matches!(ty.element(), Type::Int(..)) {
            return None;
        }
        let name = b.one_of(&["arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended"]);
        let second = if name.contains("add") { ty.with_element(Type::I1) } else { ty.clone() };
        let operands = self.pair(b, value, Rhs::Any)?;
        let results = b.emit_all(Op::new(name).with_operands(&operands), &[ty, second])?;
        self.values.push(results[0]);
        Some(if b.one_in(3) { results[0] } else { results[1] })
    }

    /// An exact function of `math`.
    fn function(&mut self, b: &mut Builder, value: ValueId) -> Option<ValueId> {
        let ty = b.ty(value);
        let (name, count) = match ty.element() {
            Type::Float(_) => {
                let (name, count, _) = b.one_of(&OF_FLOATS);
                (name, count)
            }
            Type::Int(2.., _) => {
                b.one_of(&[("math.absi", 1), ("math.ctlz", 1), ("math.cttz", 1), ("math.ctpop", 1), ("math.ipowi", 2)])
            }
            _ => return None,
        };
        // A program with an op that no pass lowers cannot be executed, so such ops are rare.
        let is_lowered = match name {
            "math.isinf" | "math.isnormal" => false,
            "math.isnan" | "math.isfinite" | "math.ctlz" | "math.cttz" | "math.absi" => {
                ty.shape().is_none_or(|shape| shape.len() == 1)
            }
            _ => true,
        };
        if !is_lowered && !b.one_in(8) {
            return None;
        }
        let mut operands = vec![value];
        for _ in 1..count {
            operands.push(if name == "math.ipowi" {
                let exponent = b.between(-2..=6);
                let is_constant = self.is_constant || !b.one_in(3);
                b.literal(&ty, vec![exponent as u128], is_constant)?
            } else {
                self.operand(b, &ty, Rhs::Any)?
            });
        }
        let result = if name.starts_with("math.is") { ty.with_element(Type::I1) } else { ty };
        self.write(b, Op::new(name).with_operands(&operands), result, None)
    }
}

fn expression(b: &mut Builder, element: Type, steps: &[Step]) -> Option<()> {
    let ty = b.container().with_element(element);
    let mut own = Expression { values: Vec::new(), is_constant: b.one_in(3), last_op: b.below(INT_OPS.len()) };
    let mut value = own.leaf(b, &ty, Rhs::Any)?;
    for _ in 0..b.between(2..=5) {
        if let Some(result) = b.one_of(steps)(&mut own, b, value) {
            value = result;
            own.values.push(result);
        }
        if !b.has_room() {
            break;
        }
    }
    match b.ty(value) {
        Type::Vector(_) => b.print_lanes(value)?,
        Type::Tensor(_) => b.show(value),
        _ => {
            b.offer(value);
        }
    }
    Some(())
}

pub(super) fn of_arith(b: &mut Builder) -> Option<()> {
    let element = b.printable_element_type();
    expression(b, element, OF_ARITH)
}

pub(super) fn of_math(b: &mut Builder) -> Option<()> {
    let element = if b.one_in(3) { b.printable_element_type() } else { Type::Float(b.one_of(&FloatKind::NATIVE)) };
    expression(b, element, OF_MATH)
}
