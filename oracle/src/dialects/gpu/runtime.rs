//! The calls that `gpu-to-llvm` makes, as MLIR's wrappers around CUDA and HIP carry them out.

use super::streams::{self, as_pointer, enqueue};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, unsupported};
use crate::tasks::Clock;
use crate::{Scalar, Value};
use plumb_ir::{Op, Type};

pub(in crate::dialects) const PREFIX: &str = "mgpu";

/// What `cuMemAlloc` guarantees.
const ALIGNMENT: u64 = 256;

/// `name` is what follows the prefix.
pub(in crate::dialects) fn call(m: &mut Machine, function: &Op, name: &str, arguments: &[Value]) -> Result<Vec<Value>> {
    match (name, arguments) {
        ("StreamCreate" | "EventCreate", []) => return Ok(vec![as_pointer(streams::create(m, Clock::default()))]),
        ("MemAlloc", [bytes, _, _]) => {
            let bytes = m.bits_of(bytes, "the size")? as u64;
            return Ok(vec![Scalar::Pointer(m.allocate(function, bytes, ALIGNMENT, Storage::Heap)?).into()]);
        }
        ("StreamDestroy" | "EventDestroy", [handle]) => streams::destroy(m, handle)?,
        ("StreamSynchronize" | "EventSynchronize", [_]) => streams::wait(m, arguments)?,
        ("StreamWaitEvent", [stream, _]) => {
            let both = streams::joined(m, arguments)?;
            streams::set(m, stream, both)?;
        }
        ("EventRecord", [event, _]) => {
            let so_far = streams::joined(m, &arguments[1..])?;
            streams::set(m, event, so_far)?;
        }
        ("MemFree", [buffer, stream]) => enqueue(m, stream, |m| m.state.memory.free(m.pointer_of(buffer)?))?,
        ("Memcpy", [to, from, bytes, stream]) => enqueue(m, stream, |m| {
            let bytes = m.bits_of(bytes, "the size")? as u64;
            m.spend(bytes / 32)?;
            m.state.memory.copy(m.pointer_of(from)?, m.pointer_of(to)?, bytes)
        })?,
        ("Memset16", [to, value, count, stream]) => enqueue(m, stream, |m| fill(m, to, value, count, 16))?,
        ("Memset32", [to, value, count, stream]) => enqueue(m, stream, |m| fill(m, to, value, count, 32))?,
        ("MemHostRegisterMemRef" | "MemHostUnregisterMemRef", [_, _, _]) => {}
        _ => return unsupported(format!("@{PREFIX}{name}")),
    }
    Ok(Vec::new())
}

fn fill(m: &mut Machine, to: &Value, value: &Value, count: &Value, width: u32) -> Result<()> {
    let start = m.pointer_of(to)?;
    let count = m.bits_of(count, "the count")? as u64;
    m.spend(count)?;
    for position in 0..count as i64 {
        m.state.memory.store(start.offset(position * i64::from(width / 8)), &Type::int(width), value)?;
    }
    Ok(())
}
