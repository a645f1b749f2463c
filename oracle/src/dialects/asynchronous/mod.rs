//! The `async` dialect, and the coroutines and calls of its runtime that lowering makes of it.
//!
//! A task runs to its end as soon as it is started, so a coroutine never has to suspend. `tasks.rs` finds the races.

pub(super) mod lowered;
mod objects;

use super::{Rule, branch, exit, nothing, op};
use crate::machine::Machine;
use crate::operands::{attr, operands, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::{Scalar, Undefined, Value};
pub(crate) use objects::AsyncRuntime;
use objects::{add_to_group, change_references, complete, create, is_error, object, resume, wait};
use plumb_ir::{Attr, Op, ValueId};

pub(super) const OPS: &[Rule] = &[
    op("async.execute", &[], execute),
    exit("async.yield"),
    op("async.await", &[], await_one),
    op("async.await_all", &[], await_one),
    op("async.create_group", &[], create_group),
    op("async.add_to_group", &[], join_group),
    op("async.runtime.create", &[], |m, op| create(m, op, None, 0).and_then(|handle| m.define(op, handle))),
    op("async.runtime.create_group", &[], create_group),
    op("async.runtime.add_to_group", &[], join_group),
    op("async.runtime.set_available", &[], |m, op| complete(m, &first(m, op)?, false)),
    op("async.runtime.set_error", &[], |m, op| complete(m, &first(m, op)?, true)),
    op("async.runtime.is_error", &[], |m, op| is_error(m, &first(m, op)?).and_then(|failed| m.define(op, failed))),
    op("async.runtime.await", &[], |m, op| wait(m, &first(m, op)?)),
    op("async.runtime.resume", &[], |m, _| resume(m)),
    op("async.runtime.await_and_resume", &[], |m, op| resume(m).and_then(|()| wait(m, &first(m, op)?))),
    op("async.runtime.store", &[], store),
    op("async.runtime.load", &[], |m, op| payload(m, &first(m, op)?).and_then(|value| m.define(op, value))),
    op("async.runtime.add_ref", &["count"], |m, op| count_references(m, op, 1)),
    op("async.runtime.drop_ref", &["count"], |m, op| count_references(m, op, -1)),
    op("async.runtime.num_worker_threads", &[], |m, op| m.define(op, objects::worker_threads(m))),
    op("async.coro.id", &[], no_value),
    op("async.coro.begin", &[], |m, op| objects::begin_coroutine(m).and_then(|()| no_value(m, op))),
    op("async.coro.save", &[], no_value),
    // The second successor is where it is resumed.
    branch("async.coro.suspend", &[], |m, _| objects::suspend(m).map(|()| (1, &[][..]))),
    op("async.coro.free", &[], nothing),
    op("async.coro.end", &[], |m, _| objects::end_coroutine(m)),
];

fn first(m: &Machine, op: &Op) -> Result<Value> {
    m.value(operands::<1>(op)?[0]).cloned()
}

/// For a result that only links ops with each other.
fn no_value(m: &mut Machine, op: &Op) -> Result<()> {
    m.define(op, Scalar::Bits(0))
}

fn payload(m: &mut Machine, handle: &Value) -> Result<Value> {
    object(m, handle)?.payload.clone().map_or_else(|| unsupported("an `!async.value` that holds nothing"), Ok)
}

fn store(m: &mut Machine, op: &Op) -> Result<()> {
    let [value, storage] = operands(op)?;
    let (value, storage) = (m.value(value)?.clone(), m.value(storage)?.clone());
    object(m, &storage)?.payload = Some(value);
    Ok(())
}

fn count_references(m: &mut Machine, op: &Op, sign: i64) -> Result<()> {
    change_references(m, &first(m, op)?, sign * attr(op, "count", Attr::as_i64)?)
}

/// Waits for an operand, and gives what it holds if it is an `!async.value`. Its lowering asserts that there is no error.
fn awaited(m: &mut Machine, operand: ValueId) -> Result<Option<Value>> {
    let handle = m.value(operand)?.clone();
    wait(m, &handle)?;
    if is_error(m, &handle)? == true.into() {
        return undefined(Undefined::Abort);
    }
    Ok(object(m, &handle)?.payload.clone())
}

fn await_one(m: &mut Machine, op: &Op) -> Result<()> {
    let held = awaited(m, operands::<1>(op)?[0])?;
    m.bind(&op.results, held.into_iter().collect())
}

/// The first result is the task's token, and each other holds a value that it yields.
fn execute(m: &mut Machine, op: &Op) -> Result<()> {
    m.start_task()?;
    for &dependency in segment(op, 0)? {
        awaited(m, dependency)?;
    }
    let mut arguments = Vec::new();
    for &operand in segment(op, 1)? {
        arguments.extend(awaited(m, operand)?);
    }
    let yielded = m.allocation_scope(|m| m.run_region(op, 0, arguments))?;
    let mut handles = Vec::new();
    for payload in [None].into_iter().chain(yielded.into_iter().map(Some)) {
        let handle = create(m, op, None, 0)?.into();
        object(m, &handle)?.payload = payload;
        complete(m, &handle, false)?;
        handles.push(handle);
    }
    m.state.memory.races.tasks.finish();
    m.bind(&op.results, handles)
}

fn create_group(m: &mut Machine, op: &Op) -> Result<()> {
    let size = m.index(operands::<1>(op)?[0], "the size")?;
    let group = create(m, op, Some(size), 0)?;
    m.define(op, group)
}

fn join_group(m: &mut Machine, op: &Op) -> Result<()> {
    let [member, group] = operands(op)?;
    let rank = add_to_group(m, &m.value(member)?.clone(), &m.value(group)?.clone())?;
    m.define(op, rank)
}
