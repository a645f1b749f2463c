//! The interpreter's state, and how it steps through regions and calls.

use crate::dialects::{self, Action};
use crate::memory::{Memory, Pointer, Storage};
use crate::stop::{Cause, Limit, Result, UNINITIALIZED, stop, unsupported};
use crate::value::PoisonId;
use crate::{Call, Dispute, Flag, Number, Poison, Probe, Scalar, Value};
use plumb_ir::{Module, Name, Op, Region, ValueId};
use rustc_hash::FxHashMap;

const MAX_CALL_DEPTH: usize = 2_000;

#[derive(Clone, Default)]
pub(crate) struct State {
    /// The latest value of each SSA value. A recursive call saves and restores those of its function.
    pub values: Vec<Option<Value>>,
    pub memory: Memory,
    pub globals: FxHashMap<Name, Pointer>,
    /// The live stack allocations, oldest first.
    pub stack: Vec<Pointer>,
    pub poisons: Vec<Poison>,
    pub printed: Vec<Number>,
    pub calls: Vec<Call>,
    pub mixes_buffers_and_tensors: Option<bool>,
    pub computes_with_poison: bool,
    pub probes: Vec<Probe>,
    pub disputes: Vec<Dispute>,
    pub steps: u64,
    /// The iteration indices of each `linalg` op that is running.
    pub linalg_indices: Vec<Vec<i64>>,
    /// The position of each symbol among the first `indexed` ops of the module.
    symbols: FxHashMap<Name, usize>,
    indexed: usize,
    /// The functions that are running, as positions in the module.
    frames: Vec<usize>,
}

pub(crate) struct Machine<'m> {
    pub module: &'m Module,
    /// The program that `module` was compiled from, or else `module` itself.
    pub source: &'m Module,
    pub state: &'m mut State,
    pub budget: u64,
    pub forgives: &'m dyn Fn(&Op, Flag) -> bool,
}

impl<'m> Machine<'m> {
    pub fn new(module: &'m Module, state: &'m mut State, budget: u64) -> Self {
        state.values.resize(module.value_count(), None);
        for (position, op) in module.body().iter().enumerate().skip(state.indexed) {
            state.symbols.extend(op.symbol_name().map(|name| (name.into(), position)));
        }
        state.indexed = module.body().len();
        Self { module, source: module, state, budget, forgives: &|_, _| false }
    }

    pub fn spend(&mut self, steps: u64) -> Result<()> {
        self.state.steps = self.state.steps.saturating_add(steps);
        if self.state.steps > self.budget { stop(Cause::Limit(Limit::Steps(self.budget))) } else { Ok(()) }
    }

    /// Runs one op that is no terminator.
    pub fn execute(&mut self, op: &Op) -> Result<()> {
        let result = self.begin(op).and_then(|action| match action {
            Action::Run(run) => run(self, op),
            Action::Branch(_) | Action::Exit => unsupported("a terminator in the middle of a block"),
        });
        at(op, result)
    }

    fn begin(&mut self, op: &Op) -> Result<Action> {
        self.spend(1)?;
        dialects::action(op)
    }

    /// Runs a region up to the terminator that leaves it, and gives that terminator.
    pub fn enter<'r>(&mut self, region: &'r Region, mut arguments: Vec<Value>) -> Result<&'r Op> {
        let mut block = region.blocks.first();
        stacker::maybe_grow(128 << 10, 4 << 20, || {
            loop {
                let Some((current, (last, ops))) = block.and_then(|block| Some((block, block.ops.split_last()?)))
                else {
                    return unsupported("an empty region");
                };
                self.bind(&current.arguments, std::mem::take(&mut arguments))?;
                ops.iter().try_for_each(|op| self.execute(op))?;
                match at(last, self.begin(last))? {
                    Action::Exit => return Ok(last),
                    Action::Branch(choose) => {
                        let (successor, operands) = at(last, choose(self, last))?;
                        arguments = self.values(operands)?;
                        block = last.successors.get(successor).and_then(|&position| region.blocks.get(position));
                    }
                    Action::Run(run) => {
                        return at(last, run(self, last).and_then(|()| unsupported("a block with no terminator")));
                    }
                }
            }
        })
    }

    /// Runs one of an op's regions, and gives the operands of the terminator that leaves it.
    pub fn run_region(&mut self, op: &Op, index: usize, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let terminator = self.enter(region(op, index)?, arguments)?;
        self.values(&terminator.operands)
    }

    /// Runs `body`, and then releases what it allocated on the stack.
    pub fn allocation_scope<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.state.stack.len();
        let result = body(self)?;
        self.unwind_stack(depth);
        Ok(result)
    }

    pub fn unwind_stack(&mut self, depth: usize) {
        let State { stack, memory, .. } = self.state;
        stack.drain(depth.min(stack.len())..).for_each(|pointer| memory.release(pointer));
    }

    /// New memory, which is uninitialized.
    pub fn allocate(&mut self, op: &Op, size: u64, alignment: u64, storage: Storage) -> Result<Pointer> {
        let fill = self.new_poison(op, None, UNINITIALIZED.into());
        let pointer = self.state.memory.allocate(size, alignment, storage, fill)?;
        self.spend(4 + size / 32)?;
        if storage == Storage::Stack {
            self.state.stack.push(pointer);
        }
        Ok(pointer)
    }

    pub fn symbol(&self, name: &str) -> Result<&'m Op> {
        self.position_of(name).map(|position| &self.module.body()[position])
    }

    fn position_of(&self, name: &str) -> Result<usize> {
        self.state.symbols.get(name).copied().map_or_else(|| unsupported(format!("the symbol @{name}")), Ok)
    }

    pub fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Vec<Value>> {
        self.call_then(name, arguments, |_, results| Ok(results))
    }

    /// Calls a function, and hands its results to `finish` before its stack is released.
    pub fn call_then<T>(
        &mut self,
        name: &str,
        arguments: Vec<Value>,
        finish: impl FnOnce(&mut Self, Vec<Value>) -> Result<T>,
    ) -> Result<T> {
        let position = self.position_of(name)?;
        let function = &self.module.body()[position];
        at(function, dialects::action(function))?;
        if function.blocks().next().is_none() {
            let results = dialects::call_external(self, function, &arguments)?;
            return finish(self, results);
        }
        if self.state.frames.len() == MAX_CALL_DEPTH {
            return stop(Cause::Limit(Limit::CallDepth(MAX_CALL_DEPTH)));
        }
        let own = if self.state.frames.contains(&position) { function.definitions() } else { Vec::new() };
        self.spend(own.len() as u64)?;
        let saved: Vec<_> = own.into_iter().map(|id| (id, self.state.values[id.index()].take())).collect();
        self.state.frames.push(position);
        let finished =
            self.allocation_scope(|m| m.run_region(function, 0, arguments).and_then(|results| finish(m, results)))?;
        self.state.frames.pop();
        saved.into_iter().for_each(|(id, value)| self.state.values[id.index()] = value);
        Ok(finished)
    }

    pub fn bind(&mut self, ids: &[ValueId], values: Vec<Value>) -> Result<()> {
        if ids.len() != values.len() {
            return unsupported(format!("{} values where {} are expected", values.len(), ids.len()));
        }
        ids.iter().zip(values).for_each(|(id, value)| self.state.values[id.index()] = Some(value));
        Ok(())
    }

    /// Sets the op's only result.
    pub fn define(&mut self, op: &Op, value: impl Into<Value>) -> Result<()> {
        let [result] = op.results[..] else { return unsupported("this number of results") };
        self.state.values[result.index()] = Some(value.into());
        Ok(())
    }

    pub fn new_poison(&mut self, op: &Op, flag: Option<Flag>, reason: String) -> PoisonId {
        // An origin is kept for the whole run, so it is charged for: the step budget then bounds the list.
        self.state.steps += 8;
        self.state.poisons.push(Poison { site: op.into(), flag, reason });
        PoisonId(self.state.poisons.len() as u32 - 1)
    }

    pub fn poison(&mut self, op: &Op, reason: impl Into<String>) -> Scalar {
        Scalar::Poison(self.new_poison(op, None, reason.into()))
    }

    /// The poison for a promise that `op` broke, unless that flag is forgiven there.
    pub fn broken(&mut self, op: &Op, flag: Flag, reason: impl FnOnce() -> String) -> Option<Scalar> {
        (!(self.forgives)(op, flag)).then(|| Scalar::Poison(self.new_poison(op, Some(flag), reason())))
    }

    pub fn dispute(&mut self, dispute: Dispute) {
        if !self.state.disputes.contains(&dispute) {
            self.state.disputes.push(dispute);
        }
    }
}

pub(crate) fn region(op: &Op, index: usize) -> Result<&Region> {
    op.regions.get(index).map_or_else(|| unsupported("this number of regions"), Ok)
}

/// Names `op` as the place of a stop that has none yet.
pub(crate) fn at<T>(op: &Op, result: Result<T>) -> Result<T> {
    result.map_err(|mut stop| {
        stop.site.get_or_insert_with(|| op.into());
        stop
    })
}
