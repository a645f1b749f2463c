//! What `convert-async-to-llvm` makes: LLVM's coroutine intrinsics, and calls of `libmlir_async_runtime`.

use super::no_value;
use super::objects::{self, add_to_group, change_references, complete, create, is_error, object, resume, wait};
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::operands;
use crate::stop::{Result, unsupported};
use crate::{Scalar, Value};
use plumb_ir::Op;

/// What the name of each function of the runtime begins with. One of them lacks the last letter of `Runtime`.
pub const ASYNC_RUNTIME_PREFIX: &str = "mlirAsyncRuntim";

/// Nothing is kept in a coroutine's frame, so any size and alignment will do.
const FRAME_BYTES: i64 = 16;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("llvm.mlir.none", &[], no_value),
    op("llvm.intr.coro.id", &[], no_value),
    op("llvm.intr.coro.size", &[], |m, op| m.define(op, Scalar::index(FRAME_BYTES))),
    op("llvm.intr.coro.align", &[], |m, op| m.define(op, Scalar::index(FRAME_BYTES))),
    op("llvm.intr.coro.begin", &[], |m, op| objects::begin_coroutine(m).and_then(|()| frame(m, op))),
    op("llvm.intr.coro.save", &[], no_value),
    // It gives 0 where it is resumed.
    op("llvm.intr.coro.suspend", &[], |m, op| objects::suspend(m).and_then(|()| m.define(op, Scalar::Bits(0)))),
    op("llvm.intr.coro.free", &[], frame),
    op("llvm.intr.coro.end", &[], end),
];

/// The handle of a coroutine is the address of its frame.
fn frame(m: &mut Machine, op: &Op) -> Result<()> {
    let [_, frame] = operands(op)?;
    m.define(op, m.scalar(frame)?)
}

fn end(m: &mut Machine, op: &Op) -> Result<()> {
    objects::end_coroutine(m)?;
    m.bind(&op.results, op.results.iter().map(|_| Scalar::Unspecified.into()).collect())
}

/// `name` is what follows the prefix.
pub(in crate::dialects) fn call(m: &mut Machine, function: &Op, name: &str, arguments: &[Value]) -> Result<Vec<Value>> {
    let number = |m: &Machine, value| m.bits_of(value, "the size").map(|bits| bits as i64);
    let gives = |scalar: Scalar| Ok(vec![Value::from(scalar)]);
    // The last letter of `Runtime` is no part of the prefix.
    match (name.strip_prefix('e').unwrap_or(name), arguments) {
        ("CreateToken", []) => return gives(create(m, function, None, 0)?),
        ("CreateValue", [bytes]) => return gives(create(m, function, None, number(m, bytes)? as u64)?),
        ("CreateGroup", [size]) => return gives(create(m, function, Some(number(m, size)?), 0)?),
        ("AddTokenToGroup", [token, group]) => return gives(add_to_group(m, token, group)?),
        ("GetValueStorage", [value]) => {
            object(m, value)?;
            return gives(Scalar::Pointer(m.pointer_of(value)?));
        }
        ("IsTokenError" | "IsValueError" | "IsGroupError", [handle]) => return gives(is_error(m, handle)?),
        ("GetNumWorkerThreads", []) => return gives(objects::worker_threads(m)),
        ("AddRef", [handle, count]) => change_references(m, handle, number(m, count)?)?,
        ("DropRef", [handle, count]) => change_references(m, handle, number(m, count)?.wrapping_neg())?,
        ("EmplaceToken" | "EmplaceValue", [handle]) => complete(m, handle, false)?,
        ("SetTokenError" | "SetValueError", [handle]) => complete(m, handle, true)?,
        ("AwaitToken" | "AwaitValue" | "AwaitAllInGroup", [handle]) => wait(m, handle)?,
        ("Execute", [_, _]) => resume(m)?,
        ("AwaitTokenAndExecute" | "AwaitValueAndExecute" | "AwaitAllInGroupAndExecute", [handle, _, _]) => {
            resume(m)?;
            wait(m, handle)?;
        }
        _ => return unsupported(format!("@{ASYNC_RUNTIME_PREFIX}{name}")),
    }
    Ok(Vec::new())
}
