//! What a function has promised of the memory that it touches, as LLVM's `memory(…)` attribute does.

use crate::machine::Machine;
use crate::memory::{AllocationId, Storage};
use crate::stop::{Result, undefined};
use crate::{Scalar, Undefined, Value};
use plumb_ir::Op;

/// What may be done to one class of memory.
#[derive(Clone, Copy)]
struct Permission {
    reads: bool,
    writes: bool,
}

/// The promise of one function that is running.
#[derive(Clone)]
pub(crate) struct Effects {
    /// The allocations that its pointer arguments reach.
    arguments: Vec<AllocationId>,
    /// The first allocation that was made during the call.
    first_own: AllocationId,
    on_arguments: Permission,
    on_other: Permission,
}

impl Permission {
    /// What the function's attributes say of a class, such as `argMem`.
    fn of(function: &Op, class: &str) -> Self {
        let effects = function.attr("memory_effects").into_iter().flat_map(|effects| effects.keywords());
        // The words are as in `argMem = read`. `llvm.readnone` has none, and permits nothing.
        let word = effects.skip_while(|&word| word != class).nth(2);
        Self { reads: matches!(word, Some("read" | "readwrite")), writes: matches!(word, Some("write" | "readwrite")) }
    }

    fn allows(self, writes: bool) -> bool {
        if writes { self.writes } else { self.reads }
    }
}

pub(crate) fn has_memory_effects(function: &Op) -> bool {
    function.attr("memory_effects").is_some() || function.attr("llvm.readnone").is_some()
}

impl Effects {
    /// A function may always use what it has allocated itself, and read constants.
    pub fn ensure_allowed(&self, id: AllocationId, storage: Storage, writes: bool) -> Result<()> {
        let is_free_to_use = match storage {
            Storage::Stack | Storage::Heap => id >= self.first_own,
            Storage::Constant => true,
            Storage::Global | Storage::Workgroup => false,
        };
        let is_argument = self.arguments.contains(&id);
        // A global that is also an argument may be reached either way, and its provenance does not say which.
        let may_be_other = !is_argument || storage != Storage::Stack;
        if is_free_to_use
            || (is_argument && self.on_arguments.allows(writes))
            || (may_be_other && self.on_other.allows(writes))
        {
            return Ok(());
        }
        undefined(if writes { Undefined::WriteAgainstEffects } else { Undefined::ReadAgainstEffects })
    }
}

impl Machine<'_> {
    /// Runs a call of a function that [`has_memory_effects`], and holds it to them.
    ///
    /// The state of the output and of the heap is memory that the program cannot reach: `inaccessibleMem`.
    pub fn with_effects<T>(
        &mut self,
        function: &Op,
        arguments: Vec<Value>,
        call: impl FnOnce(&mut Self, Vec<Value>) -> Result<T>,
    ) -> Result<T> {
        let reached = |argument: &Value| match argument {
            Value::Scalar(Scalar::Pointer(pointer)) => self.state.memory.origin(*pointer),
            Value::MemRef(view) => self.state.memory.origin(view.aligned),
            _ => None,
        };
        let reached = arguments.iter().filter_map(reached).collect();
        let first_own = self.state.memory.next_id();
        self.state.memory.effects.push(Effects {
            arguments: reached,
            first_own,
            on_arguments: Permission::of(function, "argMem"),
            on_other: Permission::of(function, "other"),
        });
        let events_before = self.events();
        // A thread cannot wait in such a call: on resuming, it would no longer know which allocations are its own.
        let result = call(self, arguments).inspect_err(|_| self.state.simt.cannot_wait())?;
        self.state.memory.effects.pop();
        let has_side_effects = self.events() > events_before || self.state.memory.has_heap_allocation_from(first_own);
        if has_side_effects && !Permission::of(function, "inaccessibleMem").writes {
            return undefined(Undefined::SideEffectAgainstEffects);
        }
        Ok(result)
    }
}
