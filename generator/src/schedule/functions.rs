//! The steps on whole functions, and on their signatures.

use super::script::{Script, transform};
use plumb_ir::{Attr, Name, Op};

/// The start of an op's name, a step for functions that have such an op, and how many results it has.
const STEPS: &[(&str, &str, usize)] = &[
    ("vector.transfer", "structured.hoist_redundant_vector_transfers", 1),
    ("vector.transfer", "structured.hoist_redundant_vector_transfers", 1),
    ("vector.broadcast", "structured.hoist_redundant_vector_broadcasts", 1),
    ("tensor.empty", "structured.eliminate_empty_tensors", 0),
    ("tensor.empty", "bufferization.eliminate_empty_tensors", 0),
    ("memref.alloc", "memref.erase_dead_alloc_and_stores", 0),
    ("vector.transfer", "memref.erase_dead_alloc_and_stores", 0),
];

impl Script<'_, '_> {
    pub(super) fn on_all_functions(&mut self) -> Option<()> {
        if self.may_have("affine.min") && self.b.one_in(3) {
            return self.simplify_minima();
        }
        let steps: Vec<_> = STEPS.iter().filter(|row| self.may_have(row.0)).collect();
        let &&(_, name, results) = steps.get(self.b.below(steps.len()))?;
        // That step rewires the region of a named op too. Only a later pass would show that, and be blamed for it.
        let is_named = |op: &Op| op.dialect() == "linalg" && !op.regions.is_empty() && !op.name.ends_with("generic");
        if name == "structured.eliminate_empty_tensors"
            && self.b.module.has(|op| is_named(op) && &*op.name != "linalg.fill")
        {
            return None;
        }
        let mut step = transform(name, &[self.all("func.func")]);
        // Without this it hoists out of a loop that may not run.
        if name.ends_with("vector_transfers") {
            step = step.with("verify_non_zero_trip", Attr::Unit);
        }
        self.giving(step, results);
        Some(())
    }

    fn simplify_minima(&mut self) -> Option<()> {
        let minima = self.all("affine.min");
        let step = if self.b.one_in(2) {
            transform("affine.simplify_min_max_affine_ops", &[minima])
        } else {
            transform("affine.simplify_bounded_affine_ops", &[minima])
                .with("lower_bounds", Attr::i64s(&[]))
                .with("upper_bounds", Attr::i64s(&[]))
        };
        self.giving(step, 0);
        Some(())
    }

    /// Reorders or merges the arguments of a function that has one use, which is a call.
    pub(super) fn on_any_call(&mut self) -> Option<()> {
        let mut uses: Vec<(Name, &Op)> = Vec::new();
        self.b.module.walk(&mut |op| {
            if op.regions.is_empty() {
                uses.extend(op.symbols_named().into_iter().map(|name| (name, op)));
            }
        });
        let is_used_once = |name: &Name| uses.iter().filter(|(other, _)| other == name).count() == 1;
        let calls = uses.iter().filter(|(name, op)| &*op.name == "func.call" && is_used_once(name));
        let calls: Vec<(Name, Op)> = calls.map(|(name, op)| (name.clone(), (*op).clone())).collect();
        let (name, call) = calls.get(self.b.below(calls.len()))?;
        if self.b.module.symbol(name)?.blocks().count() != 1 {
            return None;
        }
        let repeats = (1..call.operands.len()).any(|at| call.operands[..at].contains(&call.operands[at]));
        let program = self.whole_program();
        let step = if repeats && self.b.one_in(2) {
            transform("func.deduplicate_func_args", &[program])
        } else {
            transform("func.replace_func_signature", &[program])
                .with("args_interchange", Attr::Ints(32, self.any_order(call.operands.len()).into()))
                .with("results_interchange", Attr::Ints(32, self.any_order(call.results.len()).into()))
                .with("adjust_func_calls", Attr::Unit)
        };
        self.giving(step.with("function_name", Attr::Symbol(name.clone())), 2);
        Some(())
    }
}
