//! Removing what a block computes and does not use.

use crate::{Block, Op, ValueId};
use rustc_hash::FxHashSet;

impl Block {
    /// Removes each op that has results, none of which is needed, here and in the blocks within.
    ///
    /// It does not ask whether such an op has effects. No other block may use the values of this one.
    pub fn remove_unused_ops(&mut self) {
        let mut needed = FxHashSet::<ValueId>::default();
        let mut kept: Vec<Op> = Vec::new();
        while let Some(mut op) = self.ops.pop() {
            if !op.results.is_empty() && !op.results.iter().any(|result| needed.contains(result)) {
                continue;
            }
            for region in &mut op.regions {
                if let [block] = &mut region.blocks[..] {
                    block.remove_unused_ops();
                }
            }
            needed.extend(op.free_values());
            kept.push(op);
        }
        kept.reverse();
        self.ops = kept;
    }

    /// Whether an op of the block, or one within those, has this operand.
    pub fn uses(&self, value: ValueId) -> bool {
        self.ops.iter().any(|op| op.free_values().contains(&value))
    }
}
