//! Running ops one at a time, in a module that is still being written.

use crate::layout::extent;
use crate::machine::{Machine, State};
use crate::memory::{HEAP_ALIGNMENT, Storage};
use crate::{Stop, Value, View};
use plumb_ir::{Module, Op, Type, ValueId};

/// The steps that one op may take, its regions included.
const STEPS_PER_OP: u64 = 1_000_000;

/// Values and memory that last from one op to the next. A clone is a snapshot.
#[derive(Clone, Default)]
pub struct Sandbox(State);

impl Sandbox {
    pub fn set(&mut self, id: ValueId, value: Value) {
        if self.0.values.len() <= id.index() {
            self.0.values.resize(id.index() + 1, None);
        }
        self.0.values[id.index()] = Some(value);
    }

    pub fn get(&self, id: ValueId) -> Option<&Value> {
        self.0.values.get(id.index())?.as_ref()
    }

    /// Runs an op whose operands have been set, and gives its results. The module may only grow between calls.
    pub fn execute(&mut self, module: &Module, op: &Op) -> Result<Vec<Value>, Box<Stop>> {
        let budget = self.0.steps + STEPS_PER_OP;
        let mut machine = Machine::new(module, &mut self.0, budget);
        machine.execute(op)?;
        machine.values(&op.results)
    }

    /// Whether an op has relied on a disputed reading since the last call.
    pub fn take_disputed(&mut self) -> bool {
        !std::mem::take(&mut self.0.disputes).is_empty()
    }

    /// Whether an op has given an approximate result since the last call.
    pub fn take_approximate(&mut self) -> bool {
        let tolerance = std::mem::take(&mut self.0.tolerance);
        tolerance.count > 0 || tolerance.has_bounded_sums
    }

    pub fn is_writable(&self, view: &View) -> bool {
        self.0.memory.allocation(view.aligned).is_some_and(|allocation| allocation.storage != Storage::Constant)
    }

    pub fn is_on_stack(&self, view: &View) -> bool {
        self.0.memory.allocation(view.aligned).is_some_and(|allocation| allocation.storage == Storage::Stack)
    }

    /// The alignment that an element has wherever its allocation is placed.
    pub fn alignment(&self, view: &View, position: i64, element: &Type) -> u64 {
        let (Some(allocation), Ok(element)) = (self.0.memory.allocation(view.aligned), extent(element)) else {
            return 1;
        };
        let offset = view.aligned.offset(position * element.stride() as i64).address.wrapping_sub(allocation.base);
        // What `malloc` happens to give is no promise of `memref.alloc`.
        let is_default = allocation.storage == Storage::Heap && allocation.alignment == HEAP_ALIGNMENT;
        let promised = if is_default { element.align } else { allocation.alignment };
        1 << (offset | promised).trailing_zeros()
    }
}
