//! The steps that make buffers, and those on one allocation.

use super::script::{Script, boolean, transform};
use plumb_ir::{Attr, Op, Type};

impl Script<'_, '_> {
    pub(super) fn on_any_allocation(&mut self) -> Option<()> {
        let is_on_the_heap = |op: &Op| &*op.name == "memref.alloc";
        let has_dynamic_sizes = |op: &Op| &*op.name == "memref.alloca" && !op.operands.is_empty();
        let (op, handle) = self.mark_any(|op| is_on_the_heap(op) || has_dynamic_sizes(op))?;
        let step = if is_on_the_heap(&op) {
            transform("memref.multibuffer", &[handle]).with("factor", Attr::i64(self.b.between(2..=3)))
        } else {
            transform("memref.make_loop_independent", &[handle]).with("num_loops", Attr::i64(1))
        };
        self.giving(step, 1);
        Some(())
    }

    /// Runs One-Shot Bufferize on the whole program, unless it has an op that must be lowered first.
    pub(super) fn bufferize_all(&mut self) -> Option<()> {
        let module = &self.b.module;
        let gives_a_tensor = |op: &Op| op.results.iter().any(|&value| matches!(module.type_of(value), Type::Tensor(_)));
        let is_bufferizable = |op: &Op| match op.dialect() {
            "tensor" | "linalg" | "scf" | "func" | "vector" | "bufferization" => true,
            _ => &*op.name == "arith.constant",
        };
        let has_other_ops = module.has(|op| gives_a_tensor(op) && !is_bufferizable(op));
        let must_be_lowered =
            ["linalg.pack", "linalg.unpack", "vector.mask", "bufferization.to_tensor", "sparse_tensor."];
        if !module.has(gives_a_tensor) || has_other_ops || must_be_lowered.iter().any(|name| self.may_have(name)) {
            return None;
        }
        let step = transform("bufferization.one_shot_bufferize", &[self.whole_program()])
            .with("bufferize_function_boundaries", boolean(true))
            .with("allow_return_allocs_from_loops", boolean(true))
            .with("function_boundary_type_conversion", Attr::int(self.b.below(3) as i128, Type::I32))
            .with("memcpy_op", Attr::string(self.b.one_of(&["linalg.copy", "memref.copy"])));
        self.giving(step, 1);
        Some(())
    }
}
