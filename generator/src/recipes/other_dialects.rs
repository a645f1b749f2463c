//! The recipes of the dialects and the types that few programs have.

mod globals;
mod llvm;
mod packed;
mod quant;
mod scalable;
mod shapes;
mod sparse;
mod spirv;
mod tasks;
mod wide;

use super::Needs::{Effects, Nothing, Regions};
use super::swarm::Group::{Async, Globals, Llvm, Packed, Quant, Scalable, Shapes, Sparse, Spirv, Wide};
use super::{Recipe, recipe};
use crate::builder::Builder;
use plumb_ir::{Op, Type, ValueId};

pub(super) const RECIPES: &[Recipe] = &[
    recipe(Llvm, 90, 20, Nothing, llvm::call),
    recipe(Llvm, 40, 6, Nothing, llvm::arithmetic),
    recipe(Scalable, 120, 20, Nothing, scalable::chain),
    recipe(Sparse, 120, 16, Regions, sparse::kernel),
    recipe(Async, 70, 12, Regions, tasks::batch),
    recipe(Globals, 150, 4, Effects, globals::access),
    recipe(Shapes, 90, 10, Regions, shapes::chain),
    recipe(Quant, 90, 8, Regions, quant::chain),
    recipe(Spirv, 120, 6, Nothing, spirv::chain),
    recipe(Packed, 120, 20, Nothing, packed::chain),
    recipe(Wide, 200, 8, Effects, wide::chain),
];

impl Builder<'_> {
    /// Writes an op that is defined by construction, without running it. Nothing is known of its result.
    fn unrun(&mut self, op: Op, result: Type) -> ValueId {
        self.assume(op, &[result], vec![self.unknown()])[0]
    }

    fn unrun_statement(&mut self, op: Op) {
        self.assume(op, &[], Vec::new());
    }

    /// Writes an op that changes the state of the run. It is run only where the sandbox has the real state.
    fn stateful(&mut self, op: Op, results: &[Type]) -> Vec<ValueId> {
        self.compound(|b| (op, results.to_vec(), vec![b.unknown(); results.len()]))
    }
}
