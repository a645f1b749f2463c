//! The interpreter's state, and how it steps through regions and calls.

use crate::dialects::{self, Action};
use crate::effects::has_memory_effects;
use crate::memory::{AllocationId, Memory, Pointer, Storage};
use crate::prepared::PreparedBlocks;
use crate::simt::{Simt, Step};
use crate::stop::{Cause, Limit, Result, stop, unsupported};
use crate::value::PoisonId;
use crate::{Call, Declared, Dispute, Flag, Number, Poison, PoisonReason, Probe, Scalar, Value};
use plumb_ir::{Module, Name, Op, Region, ValueId};
use rustc_hash::FxHashMap;

const MAX_CALL_DEPTH: usize = 2_000;

/// Runs one level of a recursion whose depth the program decides, on a new piece of stack if little is left.
#[inline]
pub(crate) fn with_enough_stack<T>(body: impl FnOnce() -> T) -> T {
    const RED_ZONE_BYTES: usize = 128 << 10;
    const NEW_STACK_BYTES: usize = 4 << 20;
    stacker::maybe_grow(RED_ZONE_BYTES, NEW_STACK_BYTES, body)
}

#[derive(Clone, Default)]
pub(crate) struct State {
    /// The latest value of each SSA value. A recursive call saves and restores those of its function.
    pub values: Vec<Option<Value>>,
    pub memory: Memory,
    /// The address of each global, by the name of its GPU module, which is empty on the host, and by its own name.
    globals: FxHashMap<(Name, Name), Pointer>,
    /// The live stack allocations, oldest first.
    pub stack: Vec<Pointer>,
    pub poisons: Vec<Poison>,
    pub printed: Vec<Number>,
    pub calls: Vec<Call>,
    pub opaque: dialects::OpaqueOps,
    pub mixes_buffers_and_tensors: Option<bool>,
    pub lenders: FxHashMap<AllocationId, dialects::Lender>,
    pub computes_with_poison: bool,
    /// Whether the program has read an *idle* stride: that of a dimension of size 1, which reaches no element.
    pub reads_idle_strides: bool,
    /// What is added to an idle stride when it is read, so that a second run shows what depends on it.
    pub idle_stride_shift: i64,
    pub probes: Vec<Probe>,
    pub disputes: Vec<Dispute>,
    pub steps: u64,
    /// The iteration indices of each `linalg` op that is running.
    pub linalg_indices: Vec<Vec<i64>>,
    /// The mask of the `vector.mask` around the op that is to run.
    pub vector_mask: Option<std::rc::Rc<crate::Array>>,
    pub fast_math: dialects::FastMathState,
    pub tolerance: crate::tolerance::Tolerance,
    /// The position of each symbol among the first `indexed` ops of the module.
    symbols: FxHashMap<Name, usize>,
    indexed: usize,
    /// The address of each function that is running.
    pub frames: Vec<usize>,
    pub simt: Simt,
    pub async_runtime: dialects::AsyncRuntime,
    pub streams: dialects::Streams,
    /// What has been stored to each `ml_program.global`, by the address that stands for it.
    pub stored_globals: FxHashMap<u64, Value>,
    /// The `vscale` of the machine, where 0 stands for 1.
    pub vscale: u32,
    pub depends_on_vscale: bool,
    /// The layouts behind the SPIR-V pointer types that have been seen.
    pub pointees: FxHashMap<Name, std::rc::Rc<dialects::Pointee>>,
}

pub(crate) struct Machine<'m> {
    pub module: &'m Module,
    /// The program that `module` was compiled from, or else `module` itself.
    pub source: &'m Module,
    /// The module of the kernel that is running, whose symbols are those in scope.
    pub device_module: Option<&'m Op>,
    pub state: &'m mut State,
    pub budget: u64,
    pub forgives: &'m dyn Fn(&Op, Flag) -> bool,
    pub declared: &'m dyn Fn(&str) -> Declared,
    pub on_op: Option<&'m dyn Fn(&Op)>,
    pub blocks: PreparedBlocks,
}

impl<'m> Machine<'m> {
    pub fn new(module: &'m Module, state: &'m mut State, budget: u64) -> Self {
        state.values.resize(module.value_count(), None);
        for (position, op) in module.body().iter().enumerate().skip(state.indexed) {
            if let Some(name) = op.symbol_name() {
                state.symbols.insert(name.into(), position);
            }
        }
        state.indexed = module.body().len();
        Self {
            module,
            source: module,
            device_module: None,
            state,
            budget,
            forgives: &|_, _| false,
            declared: &|_| Declared::Unknown,
            on_op: None,
            blocks: PreparedBlocks::default(),
        }
    }

    /// Refuses work whose cost is known to be beyond the budget, before any of it is done.
    pub fn ensure_affordable(&self, steps: u64) -> Result<()> {
        if self.state.steps.saturating_add(steps) > self.budget {
            stop(Cause::Limit(Limit::Steps(self.budget)))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<()> {
        self.state.steps = self.state.steps.saturating_add(steps);
        self.ensure_affordable(0)
    }

    /// Runs one op that is no terminator.
    pub fn execute(&mut self, op: &Op) -> Result<()> {
        let result = self.begin(op).and_then(|action| action.run(self, op));
        at(op, result)
    }

    fn begin(&mut self, op: &Op) -> Result<Action> {
        self.spend(1)?;
        self.action(op)
    }

    /// Looks up the rule of an op that is about to run, or of a function or a global that is about to be used.
    fn action(&self, op: &Op) -> Result<Action> {
        if let Some(on_op) = self.on_op {
            on_op(op);
        }
        dialects::action(op)
    }

    /// Runs a region up to the terminator that leaves it, and gives that terminator.
    pub fn enter<'r>(&mut self, region: &'r Region, arguments: Vec<Value>) -> Result<&'r Op> {
        with_enough_stack(|| self.run_blocks(region, arguments))
    }

    #[inline]
    fn run_blocks<'r>(&mut self, region: &'r Region, mut arguments: Vec<Value>) -> Result<&'r Op> {
        let mut resumed = self.state.simt.resume.pop();
        let mut position = resumed.map_or(0, |step| step.block);
        loop {
            let Some(block) = region.blocks.get(position) else { return unsupported("an empty region") };
            let Some((last, ops)) = block.ops.split_last() else { return unsupported("an empty region") };
            let first = match resumed.take() {
                // The block's arguments have the values that they had when the thread stopped.
                Some(step) => {
                    arguments.clear();
                    step.op
                }
                None => {
                    self.bind_from(&block.arguments, &mut arguments)?;
                    0
                }
            };
            let prepared = self.prepared(block);
            for (index, op) in ops.iter().enumerate().skip(first) {
                let result = match &prepared {
                    Some(prepared) => self.execute_prepared(op, &prepared[index]),
                    None => self.execute(op),
                };
                result.inspect_err(|_| self.state.simt.unwind(op, Step { block: position, op: index }))?;
            }
            let action = match &prepared {
                Some(prepared) => self.spend(1).map(|()| prepared[ops.len()].action),
                None => self.begin(last),
            };
            match at(last, action)? {
                Action::Exit => return Ok(last),
                Action::Unknown if dialects::is_return(self, region, last) => return Ok(last),
                Action::Unknown => return at(last, dialects::unknown(last)),
                Action::Branch(choose) => {
                    let (successor, operands) = at(last, choose(self, last))?;
                    for &operand in operands {
                        arguments.push(self.value(operand)?.clone());
                    }
                    position = last.successors.get(successor).copied().unwrap_or(usize::MAX);
                }
                action => {
                    at(last, action.run(self, last))?;
                    return at(last, unsupported("a block with no terminator"));
                }
            }
        }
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
        for pointer in stack.drain(depth.min(stack.len())..) {
            memory.release(pointer);
        }
    }

    /// New memory, which is uninitialized.
    pub fn allocate(&mut self, op: &Op, size: u64, alignment: u64, storage: Storage) -> Result<Pointer> {
        let fill = self.new_poison(op, None, PoisonReason::UninitializedMemory);
        let pointer = self.state.memory.allocate(size, alignment, storage, fill)?;
        self.spend(4 + size / 32)?;
        if storage == Storage::Stack {
            self.state.stack.push(pointer);
        }
        Ok(pointer)
    }

    pub fn symbol(&self, name: &str) -> Result<&'m Op> {
        let on_host = || self.state.symbols.get(name).map(|&position| &self.module.body()[position]);
        let found = self.device_module.map_or_else(on_host, |module| module.symbol(name));
        found.map_or_else(|| unsupported(format!("the symbol @{name}")), Ok)
    }

    /// The memory of a global. `initialize` makes it on first use.
    pub fn global(&mut self, global: &Op, initialize: impl FnOnce(&mut Self) -> Result<Pointer>) -> Result<Pointer> {
        if let Some(&pointer) = self.state.globals.get(&self.key_of(global)) {
            return Ok(pointer);
        }
        let initialize = |m: &mut Self| m.action(global).and_then(|_| initialize(m));
        let pointer = at(global, self.unwatched(initialize))?;
        self.note_global(global, pointer);
        Ok(pointer)
    }

    /// Runs `body`, whose accesses are the oracle's own. They neither race nor break any promise.
    pub fn unwatched<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let races = std::mem::take(&mut self.state.memory.races);
        let effects = std::mem::take(&mut self.state.memory.effects);
        let promises = std::mem::take(&mut self.state.memory.aliasing.promises);
        let result = body(self);
        self.state.memory.aliasing.promises = promises;
        self.state.memory.races = races;
        self.state.memory.effects = effects;
        result
    }

    /// What runs from here until the task is finished is concurrent with what follows.
    pub fn start_task(&mut self) -> Result<()> {
        if self.state.simt.thread.is_some() {
            return unsupported("a task in a kernel");
        }
        // A task copies a vector clock, which has an entry for each task so far.
        self.spend(self.state.memory.races.tasks.started() as u64 / 8)?;
        self.state.memory.races.tasks.orders_atomics = self.is_source();
        self.state.memory.races.tasks.start();
        Ok(())
    }

    /// Whether the module is a source, and not what passes have made of one.
    pub fn is_source(&self) -> bool {
        std::ptr::eq(self.module, self.source)
    }

    /// Lets a global's initializer take its address.
    pub fn note_global(&mut self, global: &Op, pointer: Pointer) {
        self.state.globals.insert(self.key_of(global), pointer);
    }

    fn key_of(&self, global: &Op) -> (Name, Name) {
        let name = |op: Option<&Op>| op.and_then(Op::symbol_name).unwrap_or_default().into();
        (name(self.device_module), name(Some(global)))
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
        let function = self.symbol(name)?;
        at(function, self.action(function).and_then(|_| dialects::ensure_callable(self, function)))?;
        let run = |m: &mut Self, arguments| {
            if has_memory_effects(function) {
                return m.with_effects(function, arguments, |m, arguments| m.run_function(function, arguments, finish));
            }
            m.run_function(function, arguments, finish)
        };
        if dialects::has_attributed_arguments(function) {
            return at(function, self.with_attributed_arguments(function, arguments, run));
        }
        run(self, arguments)
    }

    fn run_function<T>(
        &mut self,
        function: &Op,
        arguments: Vec<Value>,
        finish: impl FnOnce(&mut Self, Vec<Value>) -> Result<T>,
    ) -> Result<T> {
        let address = std::ptr::from_ref(function) as usize;
        if function.blocks().next().is_none() {
            let results = dialects::call_external(self, function, &arguments)?;
            return finish(self, results);
        }
        if self.state.frames.len() == MAX_CALL_DEPTH {
            return stop(Cause::Limit(Limit::CallDepth(MAX_CALL_DEPTH)));
        }
        // A recursive call overwrites the values of its function, so those of the outer call are put aside.
        let is_recursive = self.state.frames.contains(&address);
        let overwritten = if is_recursive { function.definitions() } else { Vec::new() };
        self.spend(overwritten.len() as u64)?;
        let mut saved = Vec::with_capacity(overwritten.len());
        for id in overwritten {
            saved.push((id, self.state.values[id.index()].take()));
        }
        self.state.frames.push(address);
        let finished =
            self.allocation_scope(|m| m.run_region(function, 0, arguments).and_then(|results| finish(m, results)));
        if finished.is_err() && !saved.is_empty() {
            // A thread that unwinds in order to wait would lose the saved values.
            self.state.simt.cannot_wait();
        }
        let finished = finished?;
        self.state.frames.pop();
        self.state.memory.aliasing.return_to(self.state.frames.len());
        for (id, value) in saved {
            self.state.values[id.index()] = value;
        }
        Ok(finished)
    }

    pub fn bind(&mut self, ids: &[ValueId], mut values: Vec<Value>) -> Result<()> {
        self.bind_from(ids, &mut values)
    }

    /// Leaves `values` empty, to be used again.
    fn bind_from(&mut self, ids: &[ValueId], values: &mut Vec<Value>) -> Result<()> {
        if ids.len() != values.len() {
            return unsupported(format!("{} values where {} are expected", values.len(), ids.len()));
        }
        for (id, value) in ids.iter().zip(values.drain(..)) {
            self.state.values[id.index()] = Some(value);
        }
        Ok(())
    }

    /// Sets the op's only result.
    pub fn define(&mut self, op: &Op, value: impl Into<Value>) -> Result<()> {
        let [result] = op.results[..] else { return unsupported("this number of results") };
        self.state.values[result.index()] = Some(value.into());
        Ok(())
    }

    pub fn new_poison(&mut self, op: &Op, flag: Option<Flag>, reason: PoisonReason) -> PoisonId {
        // An origin is kept for the whole run, so it is charged for: the step budget then bounds the list.
        self.state.steps += 8;
        self.state.poisons.push(Poison { site: op.into(), flag, reason });
        PoisonId(self.state.poisons.len() as u32 - 1)
    }

    pub fn poison(&mut self, op: &Op, reason: PoisonReason) -> Scalar {
        Scalar::Poison(self.new_poison(op, None, reason))
    }

    /// The poison for a promise that `op` broke, unless that flag is forgiven there.
    pub fn broken(&mut self, op: &Op, flag: Flag, reason: PoisonReason) -> Option<Scalar> {
        if (self.forgives)(op, flag) {
            return None;
        }
        Some(Scalar::Poison(self.new_poison(op, Some(flag), reason)))
    }

    /// How many numbers have been printed, and calls been observed.
    pub fn events(&self) -> usize {
        self.state.printed.len() + self.state.calls.len()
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
#[inline]
pub(crate) fn at<T>(op: &Op, result: Result<T>) -> Result<T> {
    result.map_err(|mut stop| {
        stop.site.get_or_insert_with(|| op.into());
        stop
    })
}
