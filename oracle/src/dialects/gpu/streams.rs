//! The order of work on a device. Each piece runs at once, as a task that follows only what it has been told to wait for.
//!
//! So a missing wait is a race. Tokens, streams and events are all a clock: what has happened once they are complete.

use crate::machine::Machine;
use crate::memory::Pointer;
use crate::stop::{Result, undefined};
use crate::tasks::Clock;
use crate::{Scalar, Undefined, Value};

/// The clock of each that has been made, or `None` once it is destroyed.
#[derive(Clone, Default)]
pub(crate) struct Streams(Vec<Option<Clock>>);

/// A new token, stream or event. It is a small number, so that no handle is a null pointer.
pub(super) fn create(m: &mut Machine, clock: Clock) -> u64 {
    m.state.streams.0.push(Some(clock));
    m.state.streams.0.len() as u64
}

/// A stream or an event as the runtime gives it.
pub(super) fn as_pointer(handle: u64) -> Value {
    Scalar::Pointer(Pointer { address: handle, provenance: None }).into()
}

fn slot<'s>(m: &'s mut Machine, handle: &Value) -> Result<&'s mut Option<Clock>> {
    let number = match handle {
        Value::Scalar(Scalar::Pointer(pointer)) => pointer.address as usize,
        token => m.bits_of(token, "the token")? as usize,
    };
    let slot = m.state.streams.0.get_mut(number.wrapping_sub(1)).filter(|slot| slot.is_some());
    slot.map_or_else(|| undefined(Undefined::DestroyedStream), Ok)
}

pub(super) fn destroy(m: &mut Machine, handle: &Value) -> Result<()> {
    *slot(m, handle)? = None;
    Ok(())
}

pub(super) fn set(m: &mut Machine, handle: &Value, clock: Clock) -> Result<()> {
    *slot(m, handle)? = Some(clock);
    Ok(())
}

/// What has happened once all of these are complete.
pub(super) fn joined(m: &mut Machine, handles: &[Value]) -> Result<Clock> {
    let mut clock = Clock::default();
    for handle in handles {
        if let Some(own) = slot(m, handle)? {
            clock.join(own);
        }
    }
    Ok(clock)
}

/// The host blocks until these are complete.
pub(super) fn wait(m: &mut Machine, handles: &[Value]) -> Result<()> {
    let clock = joined(m, handles)?;
    m.state.memory.races.tasks.acquire(&clock);
    Ok(())
}

/// Runs work that follows these and all that the host has done so far, and gives the clock of its end.
pub(super) fn run_after(
    m: &mut Machine,
    handles: &[Value],
    work: impl FnOnce(&mut Machine) -> Result<()>,
) -> Result<Clock> {
    let clock = joined(m, handles)?;
    m.start_task()?;
    m.state.memory.races.tasks.acquire(&clock);
    work(m)?;
    let end = m.state.memory.races.tasks.publish();
    m.state.memory.races.tasks.finish();
    Ok(end)
}

/// Runs work at the end of a stream. Without one, the host waits for it.
pub(super) fn enqueue(m: &mut Machine, stream: &Value, work: impl FnOnce(&mut Machine) -> Result<()>) -> Result<()> {
    if matches!(stream, Value::Scalar(Scalar::Pointer(pointer)) if pointer.address == 0) {
        return work(m);
    }
    let end = run_after(m, std::slice::from_ref(stream), work)?;
    set(m, stream, end)
}
