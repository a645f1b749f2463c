//! Control flow in the shapes that its patterns and passes look for, with near misses of those.
//!
//! Each piece is written without facts, from a few integers and conditions that it uses over and over. It is then run,
//! and dropped if the oracle refuses it.

mod conditionals;
mod graphs;
mod nests;
mod whiles;

use super::payload::Payload;
use crate::builder::{Builder, blurred};
pub(super) use conditionals::conditionals;
pub(super) use graphs::graph;
pub(super) use nests::{for_nest, parallel_nest, tiled_forall};
use plumb_ir::{Block, Op, Type, ValueId};
pub(super) use whiles::while_loop;

impl Builder<'_> {
    /// A condition that the compiler cannot see.
    fn unseen_condition(&mut self) -> ValueId {
        let bit = self.below(2);
        self.input(&Type::I1, bit as u128)
    }

    /// A small `i32` that the compiler cannot see.
    fn unseen_number(&mut self) -> ValueId {
        let number = self.between(-9..=9);
        self.input(&Type::I32, number as u128)
    }

    /// Writes an op if it is defined, and offers most of its results. Some patterns need a result that nothing uses.
    fn attempt_and_offer(&mut self, op: Op, types: &[Type]) -> Option<()> {
        for result in self.attempt(op, types)? {
            if !self.one_in(4) {
                self.offer(result);
            }
        }
        Some(())
    }

    /// The bounds and the step of a loop with a few iterations. Those of an empty one may be the wrong way round.
    fn few_iterations(&mut self, is_empty: bool) -> [i64; 3] {
        let lower = self.one_of(&[0, 0, 0, 1, -2, 3]);
        let step = self.one_of(&[1, 1, 1, 2, 3]);
        let span = if is_empty { self.between(-3..=0) } else { self.between(1..=step + 2) };
        [lower, lower + span, step]
    }

    /// A short `scf.for` that carries `initial`. `body` gets the induction variable and the carried values, of which
    /// only the shapes are known, and gives the next ones.
    pub(super) fn repeat(
        &mut self,
        initial: &[ValueId],
        body: impl FnOnce(&mut Self, ValueId, &[ValueId]) -> Option<Vec<ValueId>>,
    ) -> Option<Vec<ValueId>> {
        let is_empty = self.one_in(6);
        let bounds = self.few_iterations(is_empty).map(|number| self.index(number));
        let memory = self.sandbox.clone();
        self.open(self.lanes().collect(), false);
        let mut arguments = vec![self.new_value(Type::Index, self.unknown())];
        for &value in initial {
            arguments.push(self.new_value(self.ty(value), self.facts(value).map(blurred).collect()));
        }
        let next = body(self, arguments[0], &arguments[1..]);
        let ops = self.close();
        self.sandbox = memory;
        let block = Block { arguments, ..self.terminated(ops, Op::new("scf.yield"), &next?) };
        let types: Vec<Type> = initial.iter().map(|&value| self.ty(value)).collect();
        let op = Op::new("scf.for").with_operands(&bounds).with_operands(initial).with_regions(vec![block.into()]);
        self.attempt(op, &types)
    }
}

impl Payload {
    fn print(&mut self, b: &mut Builder, value: ValueId) {
        self.effect(b, Op::new("vector.print").with_operands(&[value]));
    }

    /// A new number from two of these.
    fn mix(&mut self, b: &mut Builder, numbers: &[ValueId]) -> ValueId {
        let operands = [b.one_of(numbers), b.one_of(numbers)];
        let name = if operands[0] == operands[1] { "arith.muli" } else { b.one_of(&["arith.addi", "arith.subi"]) };
        self.apply(b, name, &operands)
    }

    /// Adds an op with regions, and gives its results.
    fn nested(&mut self, b: &mut Builder, op: Op, types: &[Type]) -> Vec<ValueId> {
        let op = b.detached(op, types);
        let results = op.results.clone();
        self.0.push(op);
        results
    }
}
