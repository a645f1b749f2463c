//! Blocks that run often. The rule and the attributes of each of their ops are looked up once, and not on every run.

use crate::aliasing::has_scopes;
use crate::dialects::{self, Action, Shortcut};
use crate::machine::{Machine, at};
use crate::stop::Result;
use plumb_ir::{Block, Op};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Preparing a block costs about as much as running it twice.
const RUNS_UNPREPARED: u32 = 4;

pub(crate) struct Prepared {
    pub action: Action,
    shortcut: Option<Shortcut>,
}

/// By the address of the block, which is the same as long as a machine lives.
#[derive(Default)]
pub(crate) struct PreparedBlocks(FxHashMap<usize, Entry>);

enum Entry {
    Runs(u32),
    /// `None` if one of its ops is unsupported.
    Prepared(Option<Rc<[Prepared]>>),
}

impl Machine<'_> {
    /// The ops of a block that is about to run, once it has run often enough.
    pub fn prepared(&mut self, block: &Block) -> Option<Rc<[Prepared]>> {
        if self.on_op.is_some() {
            return None;
        }
        let address = std::ptr::from_ref(block) as usize;
        match self.blocks.0.entry(address).or_insert(Entry::Runs(0)) {
            Entry::Prepared(prepared) => prepared.clone(),
            Entry::Runs(runs) if *runs < RUNS_UNPREPARED => {
                *runs += 1;
                None
            }
            Entry::Runs(_) => {
                let prepared: Option<Rc<[Prepared]>> = block.ops.iter().map(|op| self.prepare(op)).collect();
                self.blocks.0.insert(address, Entry::Prepared(prepared.clone()));
                prepared
            }
        }
    }

    fn prepare(&mut self, op: &Op) -> Option<Prepared> {
        let action = dialects::action(op).ok()?;
        let shortcut = if has_scopes(op) { None } else { Shortcut::of(self, op, action) };
        Some(Prepared { action, shortcut })
    }

    /// Does what [`Self::execute`] does.
    #[inline]
    pub fn execute_prepared(&mut self, op: &Op, prepared: &Prepared) -> Result<()> {
        at(op, self.spend(1))?;
        if prepared.shortcut.as_ref().is_some_and(|shortcut| shortcut.take(self, op).is_some()) {
            return Ok(());
        }
        at(op, prepared.action.run(self, op))
    }
}
