//! Printing values, one by one, in a form that shows every bit.

use crate::Feature;
use crate::builder::{Builder, Domain};
use crate::pool::Mixed;
use plumb_ir::{Attr, Block, FloatKind, Op, Type, ValueId};
use plumb_oracle::{Scalar, Value};

/// Predicates of `arith.cmpf`.
const IS_GREATER: i64 = 2;
const IS_LESS: i64 = 4;
pub(crate) const IS_NAN: i64 = 14;

/// Printed in place of a NaN, whose bits are unspecified.
const NAN_STAND_IN: f64 = -77.0;

impl Builder<'_> {
    /// Observes what the innermost scope wrote, and each of its values that nothing uses.
    pub fn observe_leftovers(&mut self) {
        if self.scope().pure {
            return;
        }
        for (memref, indices) in std::mem::take(&mut self.scope_mut().written) {
            let (memref, indices) = self.alias_of(memref, &indices).unwrap_or((memref, indices));
            if let Some(element) = self.read(memref, &indices) {
                self.observe(element);
            }
        }
        for value in self.scope().pool.clone() {
            if self.unused.contains(&value) {
                self.observe(value);
            }
        }
    }

    /// The same element through another view, where a wrong address cannot cancel out.
    fn alias_of(&mut self, memref: ValueId, indices: &[ValueId]) -> Option<(ValueId, Vec<ValueId>)> {
        let indices = indices.iter().map(|&index| Some(self.ints(index)?[0] as i64)).collect::<Option<Vec<_>>>()?;
        let view = self.views(memref).next()?.clone();
        let element = self.ty(memref).element().clone();
        // The row-major position of the element in another view, if that view has it.
        let place = |b: &Self, other: ValueId| {
            let other = b.views(other).next().filter(|other| other.shares_allocation(&view))?;
            other.positions().into_iter().position(|position| position == view.position(&indices))
        };
        let other =
            self.pick(|b, other, ty| other != memref && *ty.element() == element && place(b, other).is_some())?;
        let mut rest = place(self, other)? as i64;
        let sizes = self.uniform_sizes(other)?;
        let mut indices = Vec::new();
        for size in sizes.into_iter().rev() {
            indices.insert(0, self.index(rest % size));
            rest /= size;
        }
        self.features.insert(Feature::AliasingViews);
        Some((other, indices))
    }

    /// Prints a value, or in a kernel stores it for the host to print.
    pub fn observe(&mut self, value: ValueId) -> Option<()> {
        self.unused.remove(&value);
        let word = if self.in_kernel() { 32 } else { 64 };
        match self.ty(value) {
            Type::Index => {
                let integer = self.convert("arith.index_cast", value, Type::int(word))?;
                self.observe(integer)
            }
            Type::Int(width, _) if width <= word && self.in_kernel() => self.report(value),
            Type::Int(width, _) if width <= word => {
                self.emit_all(Op::new("vector.print").with_operands(&[value]), &[])?;
                Some(())
            }
            Type::Int(..) => self.observe_halves(value, word),
            Type::Float(kind) => self.observe_float(value, kind),
            _ => self.observe_shaped(value),
        }
    }

    /// Observes an integer of more than `word` bits as its lower and its upper word.
    fn observe_halves(&mut self, value: ValueId, word: u32) -> Option<()> {
        let ty = self.ty(value);
        let by = self.constant(&ty, word.into());
        let upper = self.emit(Op::new("arith.shrui").with_operands(&[value, by]), ty)?;
        for half in [value, upper] {
            let truncated = self.convert("arith.trunci", half, Type::int(word))?;
            self.observe(truncated)?;
        }
        Some(())
    }

    /// Observes the bits of a float.
    fn observe_float(&mut self, value: ValueId, kind: FloatKind) -> Option<()> {
        let ty = Type::Float(kind);
        let integer = Type::int(kind.width());
        let mut cast = Op::new("arith.bitcast").with_operands(&[value]);
        let may_be_nan = !self.in_kernel() && !self.is_safe(&mut cast, std::slice::from_ref(&integer), Domain::Partial);
        if may_be_nan {
            let comparison = Op::new("arith.cmpf").with_operands(&[value, value]).with("predicate", Attr::i64(IS_NAN));
            let is_nan = self.emit(comparison, Type::I1)?;
            let stand_in = self.constant(&ty, kind.encode(NAN_STAND_IN));
            cast.operands[0] = self.emit(Op::new("arith.select").with_operands(&[is_nan, stand_in, value]), ty)?;
        }
        let bits = self.emit(cast, integer)?;
        self.observe(bits)
    }

    /// Prints whether each part of an approximate number is near what it should be. The margin is far above the tolerance.
    pub fn observe_roughly(&mut self, parts: &[ValueId]) -> Option<()> {
        let Type::Float(kind) = self.ty(parts[0]) else { return None };
        let value_of = |&part: &ValueId| match *self.fact(part, 0) {
            Value::Scalar(Scalar::Bits(bits)) => Some(kind.decode(bits)),
            _ => None,
        };
        let values: Vec<f64> = parts.iter().map(value_of).collect::<Option<_>>()?;
        if !values.iter().all(|value| value.is_finite()) {
            return None;
        }
        let exponent = match kind.width() {
            64 => -30,
            32 => -8,
            _ => -2,
        };
        let magnitude = values.iter().fold(1.0, |size, value| value.abs().max(size));
        let margin = magnitude * 2_f64.powi(exponent);
        for (&part, value) in parts.iter().zip(values) {
            self.observe_between(part, [value - margin, value + margin])?;
        }
        Some(())
    }

    /// The same for one element of a tensor of approximate numbers.
    pub fn observe_element_roughly(&mut self, tensor: ValueId) -> Option<()> {
        let mut indices = Vec::new();
        for size in self.least_sizes(tensor) {
            let index = self.between(0..=size - 1);
            indices.push(self.index(index));
        }
        let element = self.read(tensor, &indices)?;
        self.observe_roughly(&[element])
    }

    /// Prints whether a float is above one number, and whether it is below another.
    pub fn observe_between(&mut self, value: ValueId, [low, high]: [f64; 2]) -> Option<()> {
        let ty @ Type::Float(kind) = self.ty(value) else { return None };
        for (predicate, bound) in [(IS_GREATER, low), (IS_LESS, high)] {
            let operands = [value, self.constant(&ty, kind.encode(bound))];
            let comparison = Op::new("arith.cmpf").with_operands(&operands).with("predicate", Attr::i64(predicate));
            let holds = self.emit(comparison, Type::I1)?;
            self.observe(holds);
        }
        Some(())
    }

    pub fn convert(&mut self, name: &str, value: ValueId, ty: Type) -> Option<ValueId> {
        self.emit(Op::new(name).with_operands(&[value]), ty)
    }

    /// Observes one dynamic size of a shaped value, if it has any, and then one element or all of them.
    fn observe_shaped(&mut self, value: ValueId) -> Option<()> {
        let ty = self.ty(value);
        let shape = ty.shape()?;
        let dynamic: Vec<usize> = (0..shape.len()).filter(|&dim| shape[dim] == plumb_ir::DYNAMIC).collect();
        if !dynamic.is_empty() {
            // A size that differs from the others is likelier to be the one that changed.
            let sizes = self.least_sizes(value);
            let dim = match self.below(3) {
                0 => dynamic.iter().copied().max_by_key(|&dim| sizes[dim])?,
                _ => self.one_of(&dynamic),
            };
            if let Some(size) = self.dim(value, dim) {
                self.observe(size);
            }
        }
        let can_print_in_loops = (1..=2).contains(&shape.len())
            && matches!(ty.element(), Type::Int(..=64, _))
            && !self.scope().flat
            && !self.in_kernel();
        if can_print_in_loops && self.one_in(3) {
            return self.print_all(value);
        }
        if self.has_elements(value) {
            let indices = self.indices(value);
            let element = self.read(value, &indices)?;
            self.observe(element)?;
        }
        Some(())
    }

    pub fn print_all(&mut self, value: ValueId) -> Option<()> {
        let ty = self.ty(value);
        let sizes = self.sizes(value)?;
        let name = if matches!(ty, Type::Tensor(_)) { "tensor.extract" } else { "memref.load" };
        let nest = self.loop_nest(&sizes, |b, indices| {
            let read = b.detached(
                Op::new(name).with_operands(&[value]).with_operands(indices),
                std::slice::from_ref(ty.element()),
            );
            let print = b.detached(Op::new("vector.print").with_operands(&read.results), &[]);
            vec![read, print]
        });
        self.scope_mut().ops.extend(nest);
        Some(())
    }

    /// `scf.for` loops over every index of these sizes, around the ops that `body` makes. Nothing is run.
    pub fn loop_nest(&mut self, sizes: &[Mixed], body: impl FnOnce(&mut Self, &[ValueId]) -> Vec<Op>) -> Vec<Op> {
        let (bounds, shifts): (Vec<_>, Vec<_>) = sizes.iter().map(|&size| self.bounds_over(size)).unzip();
        let counters: Vec<ValueId> = sizes.iter().map(|_| self.module.new_value(Type::Index)).collect();
        let mut ops = Vec::new();
        let mut indices = counters.clone();
        for (index, shift) in indices.iter_mut().zip(shifts) {
            if let Some(shift) = shift {
                let sum = self.detached(Op::new("arith.addi").with_operands(&[*index, shift]), &[Type::Index]);
                *index = sum.results[0];
                ops.push(sum);
            }
        }
        ops.extend(body(self, &indices));
        for (bounds, &index) in bounds.iter().zip(&counters).rev() {
            ops.push(self.detached(Op::new("scf.yield"), &[]));
            let region = Block { arguments: vec![index], ops }.into();
            ops = vec![self.detached(Op::new("scf.for").with_operands(bounds).with_regions(vec![region]), &[])];
        }
        ops
    }

    /// The bounds and the step of a loop over one dimension, and what to add to its counter to get an index.
    fn bounds_over(&mut self, size: Mixed) -> ([ValueId; 3], Option<ValueId>) {
        match size {
            // A loop that starts below zero tells a signed comparison from an unsigned one.
            Mixed::Static(size @ 1..) if self.kernel.is_none() && !self.one_in(4) => {
                let shift = self.index(size);
                ([self.index(-size), self.index(0), self.index(1)], Some(shift))
            }
            _ => ([self.index(0), self.value_of(size), self.index(1)], None),
        }
    }
}
