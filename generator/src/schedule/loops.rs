//! The steps on one loop or branch.

use super::script::{Script, boolean, transform};
use plumb_ir::{Attr, Op, ValueId};
use std::collections::BTreeMap;

/// Pipelining moves ops from one iteration to another, and looks at no dependence through memory.
fn only_reads(looping: &Op) -> bool {
    let mut body = looping.blocks().flat_map(|block| &block.ops);
    body.all(|op| {
        let computes = matches!(op.dialect(), "arith" | "index" | "math" | "tensor") && op.regions.is_empty();
        computes || matches!(&*op.name, "memref.load" | "vector.transfer_read" | "scf.yield")
    })
}

impl Script<'_, '_> {
    pub(super) fn on_any_loop(&mut self) -> Option<()> {
        // Each kind is as likely as another, however many loops of it there are.
        let mut kinds = vec!["scf.for", "affine.for", "scf.forall", "scf.parallel"];
        kinds.retain(|&kind| self.b.module.has(|op| &*op.name == kind));
        let kind = *kinds.get(self.b.below(kinds.len()))?;
        let (op, handle) = self.mark_any(|op| &*op.name == kind)?;
        match &*op.name {
            "scf.for" if only_reads(&op) && self.b.one_in(2) => self.pipeline(handle),
            "scf.for" => self.on_counted_loop(handle, true),
            "affine.for" => self.on_counted_loop(handle, false),
            "scf.parallel" => {
                self.giving(transform("loop.parallel_for_to_nested_fors", &[handle]), 1);
            }
            _ if self.b.one_in(2) => {
                self.giving(transform("loop.forall_to_parallel", &[handle]), 1);
            }
            _ => {
                let rank = op.attr("staticUpperBound")?.as_ints()?.len();
                self.giving(transform("loop.forall_to_for", &[handle]), rank);
            }
        }
        Some(())
    }

    /// Keeps the side that a constant condition takes.
    pub(super) fn on_any_branch(&mut self) -> Option<()> {
        let mut constants = BTreeMap::new();
        self.b.module.walk(&mut |op| {
            if let Some(value) = op.attr("value").and_then(Attr::as_i64).filter(|_| &*op.name == "arith.constant") {
                constants.insert(op.results[0], value);
            }
        });
        let has_both_sides = |op: &Op| &*op.name == "scf.if" && op.blocks().count() == 2;
        let (op, handle) = self.mark_any(|op| has_both_sides(op) && constants.contains_key(&op.operands[0]))?;
        let step = transform("scf.take_assumed_branch", &[handle]);
        self.giving(if constants[&op.operands[0]] == 0 { step.with("take_else_branch", Attr::Unit) } else { step }, 0);
        Some(())
    }

    /// For a loop that writes no memory.
    pub(super) fn pipeline(&mut self, handle: ValueId) {
        let step = transform("loop.pipeline", &[handle])
            .with("iteration_interval", Attr::i64(self.b.one_of(&[2, 1, 3, 5])))
            .with("read_latency", Attr::i64(self.b.between(1..=3)));
        self.giving(step, 1);
    }

    /// For an `scf.for`, or else an `affine.for`.
    pub(super) fn on_counted_loop(&mut self, mut handle: ValueId, is_scf: bool) {
        if is_scf && self.b.one_in(2) {
            let peel = transform("loop.peel", &[handle]).with("peel_front", boolean(self.b.one_in(2)));
            // Go on with either of the two loops that peeling leaves.
            let parts = self.giving(peel, 2);
            handle = parts[self.b.below(2)];
            if !self.b.one_in(3) {
                return;
            }
        }
        match self.b.below(8) {
            0 => self.giving(transform("loop.promote_if_one_iteration", &[handle]), 0),
            1 | 2 => self.giving(transform("loop.coalesce", &[handle]), 1),
            3 if is_scf => self.giving(transform("loop.outline", &[handle]).with("func_name", Attr::string("loop")), 2),
            4 => self.giving(transform("loop.hoist_loop_invariant_subsets", &[handle]), 0),
            _ => {
                let factor = Attr::i64(self.b.between(2..=4));
                self.giving(transform("loop.unroll", &[handle]).with("factor", factor), 0)
            }
        };
    }
}
