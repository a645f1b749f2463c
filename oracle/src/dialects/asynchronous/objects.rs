//! Tokens, values, groups and coroutines, as MLIR's async runtime keeps them.

use crate::machine::Machine;
use crate::memory::{HEAP_ALIGNMENT, Storage};
use crate::stop::{Result, undefined, unsupported};
use crate::tasks::Clock;
use crate::{Scalar, Undefined, Value};
use plumb_ir::Op;
use rustc_hash::FxHashMap;

/// Any number would do. With this one, a loop of a few iterations is split unevenly.
const WORKER_THREADS: i64 = 3;

#[derive(Clone, Default)]
pub(crate) struct AsyncRuntime {
    /// By the address that is their handle.
    objects: FxHashMap<u64, Object>,
    /// Those that are running, outermost first.
    coroutines: Vec<Coroutine>,
}

#[derive(Clone, Default)]
pub(super) struct Object {
    references: i64,
    /// How many completions it still waits for: its own, or those of a group's members.
    pending: i64,
    members: i64,
    is_error: bool,
    /// All that has happened before it is ready.
    clock: Clock,
    pub payload: Option<Value>,
}

#[derive(Clone, Default)]
struct Coroutine {
    /// Whether it has left its caller's task.
    is_a_task: bool,
    /// Whether the runtime has been asked to resume it from its next suspension.
    will_resume: bool,
}

/// A group of this size, or else a token or a value. The handle points to `bytes` of storage.
///
/// A token or a value has a second reference, which its completion drops.
pub(super) fn create(m: &mut Machine, op: &Op, group_size: Option<i64>, bytes: u64) -> Result<Scalar> {
    let handle = m.allocate(op, bytes, HEAP_ALIGNMENT, Storage::Global)?;
    let references = if group_size.is_some() { 1 } else { 2 };
    let object = Object { references, pending: group_size.unwrap_or(1), ..Object::default() };
    m.state.async_runtime.objects.insert(handle.address, object);
    Ok(Scalar::Pointer(handle))
}

pub(super) fn object<'s>(m: &'s mut Machine, handle: &Value) -> Result<&'s mut Object> {
    let address = m.pointer_of(handle)?.address;
    m.state.async_runtime.objects.get_mut(&address).map_or_else(|| undefined(Undefined::DroppedAsyncObject), Ok)
}

/// The object ends with its last reference.
pub(super) fn change_references(m: &mut Machine, handle: &Value, change: i64) -> Result<()> {
    let object = object(m, handle)?;
    object.references = object.references.saturating_add(change);
    match object.references {
        ..0 => return undefined(Undefined::DroppedAsyncObject),
        0 => {
            let pointer = m.pointer_of(handle)?;
            m.state.async_runtime.objects.remove(&pointer.address);
            m.state.memory.release(pointer);
        }
        _ => {}
    }
    Ok(())
}

/// Makes a token or a value ready.
pub(super) fn complete(m: &mut Machine, handle: &Value, is_error: bool) -> Result<()> {
    let clock = m.state.memory.races.tasks.publish();
    let object = object(m, handle)?;
    if object.pending != 1 {
        return unsupported("completing a token or a value twice");
    }
    *object = Object { pending: 0, is_error, clock, ..object.clone() };
    change_references(m, handle, -1)
}

pub(super) fn is_error(m: &mut Machine, handle: &Value) -> Result<Scalar> {
    Ok(object(m, handle)?.is_error.into())
}

/// Gives the member's rank in the group. Where tasks add members, that depends on their order.
pub(super) fn add_to_group(m: &mut Machine, member: &Value, group: &Value) -> Result<Scalar> {
    let member = object(m, member)?.clone();
    let adder = m.state.memory.races.tasks.publish();
    let is_in_entry = m.state.memory.races.tasks.is_in_entry();
    let group = object(m, group)?;
    if member.pending != 0 || group.pending <= 0 {
        return unsupported("a member that is not ready yet, or is one too many for its group");
    }
    group.clock.join(&member.clock);
    group.clock.join(&adder);
    group.is_error |= member.is_error;
    group.pending -= 1;
    group.members += 1;
    Ok(if is_in_entry { Scalar::index(group.members - 1) } else { Scalar::Unspecified })
}

/// If the entry's task waits for what is not ready, no task is left to make it so.
pub(super) fn wait(m: &mut Machine, handle: &Value) -> Result<()> {
    let Object { pending, clock, .. } = object(m, handle)?.clone();
    let tasks = &mut m.state.memory.races.tasks;
    if pending != 0 && tasks.is_in_entry() {
        return undefined(Undefined::EndlessWait);
    }
    if pending != 0 {
        return unsupported("a task that waits for what a later op makes ready");
    }
    tasks.acquire(&clock);
    Ok(())
}

/// A source cannot rely on their number.
pub(super) fn worker_threads(m: &Machine) -> Scalar {
    if m.is_source() { Scalar::Unspecified } else { Scalar::index(WORKER_THREADS) }
}

fn coroutine<'s>(m: &'s mut Machine) -> Result<&'s mut Coroutine> {
    m.state.async_runtime.coroutines.last_mut().map_or_else(|| unsupported("this op outside a coroutine"), Ok)
}

pub(super) fn begin_coroutine(m: &mut Machine) -> Result<()> {
    m.state.async_runtime.coroutines.push(Coroutine::default());
    Ok(())
}

/// The runtime is to resume the running coroutine. From the first time on, that is a task of its own.
pub(super) fn resume(m: &mut Machine) -> Result<()> {
    let was = std::mem::replace(coroutine(m)?, Coroutine { is_a_task: true, will_resume: true });
    if was.is_a_task { Ok(()) } else { m.start_task() }
}

pub(super) fn suspend(m: &mut Machine) -> Result<()> {
    if std::mem::take(&mut coroutine(m)?.will_resume) {
        Ok(())
    } else {
        unsupported("a coroutine that the async runtime does not resume")
    }
}

pub(super) fn end_coroutine(m: &mut Machine) -> Result<()> {
    if coroutine(m)?.is_a_task {
        m.state.memory.races.tasks.finish();
    }
    m.state.async_runtime.coroutines.pop();
    Ok(())
}
