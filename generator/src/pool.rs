//! Finding operands: values that are in scope, or new ones with a wanted value.

use crate::builder::{Builder, is_definite};
use plumb_ir::{Attr, DYNAMIC, Op, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::{Int, Scalar, Value, View};
use std::ops::RangeInclusive;

/// [`Builder::pick`] looks at this many of the latest values.
const PICK_WINDOW: usize = 96;
/// It chooses among at most this many that fit.
const MOST_CANDIDATES: usize = 12;

/// A number in an op that takes it as an attribute or as an operand.
#[derive(Clone, Copy)]
pub(crate) enum Mixed {
    Static(i64),
    Dynamic(ValueId),
}

impl Mixed {
    pub fn statics(entries: &[Self]) -> Vec<i64> {
        entries.iter().map(|entry| if let Self::Static(number) = entry { *number } else { DYNAMIC }).collect()
    }

    pub fn operands(entries: &[Self]) -> Vec<ValueId> {
        entries.iter().filter_map(|entry| if let Self::Dynamic(value) = entry { Some(*value) } else { None }).collect()
    }
}

pub(crate) fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Int(..) | Type::Index)
}

pub(crate) fn sizes_of(value: &Value) -> &[i64] {
    match value {
        Value::Array(array) => &array.shape,
        Value::MemRef(view) => &view.sizes,
        _ => &[],
    }
}

impl Builder<'_> {
    pub fn is_known(&self, value: ValueId) -> bool {
        self.facts(value).all(is_definite)
    }

    /// An integer's signed value on each lane, if all are known.
    pub fn ints(&self, value: ValueId) -> Option<Vec<i128>> {
        let width = self.module.type_of(value).width()?;
        let signed = |fact: &Value| {
            if let Value::Scalar(Scalar::Bits(bits)) = fact { Some(Int::new(*bits, width).signed()) } else { None }
        };
        self.facts(value).map(signed).collect()
    }

    pub fn views(&self, value: ValueId) -> impl Iterator<Item = &View> {
        self.facts(value).filter_map(|fact| if let Value::MemRef(view) = fact { Some(&**view) } else { None })
    }

    /// A number that `read` gives on every lane alike.
    pub fn uniform(&self, value: ValueId, read: impl Fn(&Value) -> i64) -> Option<i64> {
        let first = read(self.fact(value, 0));
        self.facts(value).all(|fact| read(fact) == first).then_some(first)
    }

    /// The sizes of a tensor or a memref, if they are the same on every lane.
    pub fn uniform_sizes(&self, value: ValueId) -> Option<Vec<i64>> {
        let first = sizes_of(self.fact(value, 0));
        self.facts(value).all(|fact| sizes_of(fact) == first).then(|| first.to_vec())
    }

    /// The least size of each dimension, over all lanes.
    pub fn least_sizes(&self, value: ValueId) -> Vec<i64> {
        let least = |dim| self.facts(value).map(|fact| sizes_of(fact)[dim]).min().unwrap_or(0);
        (0..sizes_of(self.fact(value, 0)).len()).map(least).collect()
    }

    pub fn has_elements(&self, value: ValueId) -> bool {
        self.facts(value).all(|fact| !sizes_of(fact).contains(&0))
    }

    /// A value in scope. Most passes match short chains, so recent values and unused ones are likelier.
    pub fn pick(&mut self, wanted: impl Fn(&Self, ValueId, &Type) -> bool) -> Option<ValueId> {
        let scopes = self.scopes.iter().rev().filter(|scope| !scope.provisional);
        let recent = scopes.flat_map(|scope| scope.pool.iter().rev().copied()).take(PICK_WINDOW);
        let candidates: Vec<ValueId> =
            recent.filter(|&value| wanted(self, value, self.module.type_of(value))).take(MOST_CANDIDATES).collect();
        let unused = candidates.iter().copied().find(|value| self.unused.contains(value));
        // The choice is among the latest `reach` candidates. A reach of 0 prefers the latest unused one.
        let reach = self.one_of(&[0, 0, 1, 3, MOST_CANDIDATES]);
        let position = self.below(reach.clamp(1, candidates.len().max(1)));
        if reach == 0 && unused.is_some() { unused } else { candidates.get(position).copied() }
    }

    pub fn constant(&mut self, ty: &Type, bits: u128) -> ValueId {
        let bits = self.fitted(bits, ty);
        let name = match ty {
            _ if self.target() == Target::Spirv || self.lacking.has("index.constant", "") => "arith.constant",
            Type::Index if self.one_in(8) => "index.constant",
            _ if *ty == Type::I1 && self.one_in(8) => "index.bool.constant",
            _ => "arith.constant",
        };
        let facts = self.lanes().map(|_| Scalar::Bits(bits).into()).collect();
        let op = Op::new(name).with("value", Attr::Number(bits, ty.clone()));
        let value = self.assume(op, std::slice::from_ref(ty), vec![facts])[0];
        self.share(value)
    }

    /// A value that the compiler cannot see: a constant of `@main`, which reaches this function as an argument.
    pub fn input(&mut self, ty: &Type, bits: u128) -> ValueId {
        self.in_main(|b| b.constant(ty, bits))
    }

    /// A value with these bits on every lane: one that is in scope, a constant or an input.
    pub fn with_bits(&mut self, ty: &Type, bits: u128) -> ValueId {
        let wanted = Value::Scalar(Scalar::Bits(self.fitted(bits, ty)));
        let existing = self.pick(|b, value, own| own == ty && b.facts(value).all(|fact| *fact == wanted));
        match existing {
            Some(value) if !self.one_in(8) => value,
            _ if self.one_in(2) => self.input(ty, bits),
            _ => self.constant(ty, bits),
        }
    }

    pub fn index(&mut self, number: i64) -> ValueId {
        self.with_bits(&Type::Index, number as u128)
    }

    /// An index that is in the range on every lane.
    pub fn index_in(&mut self, range: RangeInclusive<i64>) -> ValueId {
        let fits = |b: &Self, value, ty: &Type| {
            *ty == Type::Index && b.ints(value).is_some_and(|all| all.iter().all(|&n| range.contains(&(n as i64))))
        };
        // One that differs between lanes, such as an induction variable, is worth more than any constant.
        let varying =
            self.pick(|b, value, ty| fits(b, value, ty) && b.facts(value).any(|fact| fact != b.fact(value, 0)));
        let computed = varying.or_else(|| self.pick(|b, value, ty| b.unused.contains(&value) && fits(b, value, ty)));
        if let Some(value) = computed
            && !self.one_in(4)
        {
            return value;
        }
        let number = if self.one_in(3) { *range.end() } else { self.between(range) };
        self.index(number)
    }

    /// Indices that are in bounds for a value that has elements.
    pub fn indices(&mut self, shaped: ValueId) -> Vec<ValueId> {
        self.least_sizes(shaped).into_iter().map(|size| self.index_in(0..=size - 1)).collect()
    }

    /// The number as an attribute, or sometimes as an operand.
    pub fn mixed(&mut self, number: i64) -> Mixed {
        if self.one_in(3) && !self.needs_static_layouts() && !self.is_model() {
            Mixed::Dynamic(self.index(number))
        } else {
            Mixed::Static(number)
        }
    }

    pub fn all_mixed(&mut self, numbers: &[i64]) -> Vec<Mixed> {
        numbers.iter().map(|&number| self.mixed(number)).collect()
    }

    /// A scalar with newly drawn bits.
    pub fn fresh(&mut self, ty: &Type) -> ValueId {
        let bits = self.bits(ty);
        self.with_bits(ty, bits)
    }

    /// Any scalar of this type.
    pub fn scalar(&mut self, ty: &Type) -> ValueId {
        match self.pick(|_, _, own| own == ty) {
            Some(value) if self.unused.contains(&value) || !self.one_in(3) => value,
            _ => self.fresh(ty),
        }
    }

    /// Any scalar of a type that `wanted` takes, if the palette or the scope has one.
    pub fn scalar_where(&mut self, wanted: fn(&Type) -> bool) -> Option<ValueId> {
        let types: Vec<Type> = self.palette.iter().filter(|ty| wanted(ty)).cloned().collect();
        let existing = self.pick(|_, _, ty| wanted(ty));
        if types.is_empty() || existing.is_some_and(|value| self.unused.contains(&value) || self.one_in(2)) {
            return existing;
        }
        let ty = self.one_of(&types);
        Some(self.scalar(&ty))
    }

    /// A scalar of this type that is known on every lane.
    pub fn known(&mut self, ty: &Type) -> ValueId {
        match self.pick(|b, value, own| own == ty && b.is_known(value)) {
            Some(value) if !self.one_in(3) => value,
            _ => self.fresh(ty),
        }
    }

    /// The size of one dimension of a tensor or a memref, as the program reads it.
    pub fn dim(&mut self, shaped: ValueId, dim: usize) -> Option<ValueId> {
        let name = if matches!(self.ty(shaped), Type::Tensor(_)) { "tensor.dim" } else { "memref.dim" };
        let dim =
            if self.avoids_rare_forms() { self.constant(&Type::Index, dim as u128) } else { self.index(dim as i64) };
        self.emit(Op::new(name).with_operands(&[shaped, dim]), Type::Index)
    }

    /// Each size of a tensor or a memref: a number where the type has it, and else what the program reads.
    pub fn sizes(&mut self, shaped: ValueId) -> Option<Vec<Mixed>> {
        let shape = self.ty(shaped).shape()?.to_vec();
        let size = |(dim, size)| {
            if size == DYNAMIC { self.dim(shaped, dim).map(Mixed::Dynamic) } else { Some(Mixed::Static(size)) }
        };
        shape.into_iter().enumerate().map(size).collect()
    }

    pub fn value_of(&mut self, entry: Mixed) -> ValueId {
        match entry {
            Mixed::Static(number) => self.index(number),
            Mixed::Dynamic(value) => value,
        }
    }

    /// `lhs` plus a number, in the type of `lhs`.
    pub fn plus(&mut self, lhs: ValueId, number: i64) -> Option<ValueId> {
        let ty = self.ty(lhs);
        let name = if number < 0 { "arith.subi" } else { "arith.addi" };
        let rhs = self.with_bits(&ty, number.unsigned_abs().into());
        self.emit(Op::new(name).with_operands(&[lhs, rhs]), ty)
    }

    /// Casts a tensor or a memref to a type that its actual sizes and layout satisfy.
    pub fn cast(&mut self, value: ValueId, ty: &Type) -> Option<ValueId> {
        if self.module.type_of(value) == ty {
            return Some(value);
        }
        let name = if matches!(ty, Type::Tensor(_)) { "tensor.cast" } else { "memref.cast" };
        self.emit(Op::new(name).with_operands(&[value]), ty.clone())
    }
}
