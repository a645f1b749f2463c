//! The host's side of the `gpu` dialect. Host and device have one memory.

use super::{kernel, streams};
use crate::dialects::memref::allocation::{alloc, free, new_buffer, workgroup_buffer};
use crate::dialects::{Rule, exit, nothing, op};
use crate::layout::extent;
use crate::machine::{Machine, region};
use crate::memory::Storage;
use crate::operands::{attr, ranked, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::{Grid, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, Type, ValueId};

const FUNCTION: &[&str] =
    &["sym_name", "function_type", "kernel", "known_block_size", "known_grid_size", "workgroup_attributions"];

// Operand segments of a launch. The six sizes are those of the grid and then those of a block, each as x, y and z.
const FIRST_SIZE: usize = 1;
const FIRST_CLUSTER_SIZE: usize = 7;
const KERNEL_OPERANDS: usize = 11;
const ASYNC_OBJECT: usize = 12;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("gpu.module", &["sym_name", "targets"], nothing),
    op("gpu.func", FUNCTION, nothing),
    op("gpu.launch", &["workgroup_attributions", "module", "function", "kernelModule", "kernelFunc"], |m, op| {
        in_order(m, op, launch)
    }),
    op("gpu.launch_func", &["kernel"], |m, op| in_order(m, op, launch_func)),
    exit("gpu.terminator"),
    exit("gpu.return"),
    exit("gpu.yield"),
    op("gpu.alloc", &["hostShared"], |m, op| in_order(m, op, |m, op| alloc(m, op, Storage::Heap))),
    op("gpu.dealloc", &[], |m, op| in_order(m, op, release)),
    op("gpu.memcpy", &[], |m, op| in_order(m, op, copy)),
    op("gpu.memset", &[], |m, op| in_order(m, op, fill)),
    op("gpu.wait", &[], |m, op| in_order(m, op, nothing)),
    op("gpu.host_register", &[], nothing),
    op("gpu.host_unregister", &[], nothing),
];

/// The operands that follow the tokens.
fn last<const N: usize>(op: &Op) -> Result<[ValueId; N]> {
    op.operands.last_chunk().copied().map_or_else(|| unsupported("this number of operands"), Ok)
}

fn is_token(m: &Machine, value: ValueId) -> bool {
    matches!(m.type_of(value), Type::Opaque(name) if &**name == "!gpu.async.token")
}

/// Does an op's work once its tokens are complete. Unless the op has a token of its own, the host waits for that work.
fn in_order(m: &mut Machine, op: &Op, work: impl FnOnce(&mut Machine, &Op) -> Result<()>) -> Result<()> {
    let awaited: Vec<ValueId> = op.operands.iter().copied().take_while(|&operand| is_token(m, operand)).collect();
    let awaited = m.values(&awaited)?;
    let Some(&token) = op.results.last().filter(|&&result| is_token(m, result)) else {
        streams::wait(m, &awaited)?;
        return work(m, op);
    };
    let end = streams::run_after(m, &awaited, |m| work(m, op))?;
    let handle = streams::create(m, end);
    m.bind(&[token], vec![Scalar::Bits(handle.into()).into()])
}

fn copy(m: &mut Machine, op: &Op) -> Result<()> {
    let [to, from] = last(op)?;
    m.copy_view(&*m.view(from)?, &*m.view(to)?, extent(m.type_of(from).element())?.stride())
}

fn fill(m: &mut Machine, op: &Op) -> Result<()> {
    let [to, value] = last(op)?;
    let view = m.view(to)?;
    let contents = m.splat(view.sizes.clone(), m.scalar(value)?)?;
    m.write_all(&view, m.type_of(value), &contents)
}

fn release(m: &mut Machine, op: &Op) -> Result<()> {
    let [memref] = last(op)?;
    free(m, &*m.view(memref)?)
}

/// A launch with a size of 0 runs nothing.
fn grid(m: &Machine, op: &Op) -> Result<Grid> {
    if !segment(op, FIRST_CLUSTER_SIZE)?.is_empty() {
        return unsupported("clusters of workgroups");
    }
    let mut sizes = [0; 6];
    for (position, size) in sizes.iter_mut().enumerate() {
        let wanted = m.indices(segment(op, FIRST_SIZE + position)?, "the size of the grid")?.pop().unwrap_or(1);
        *size = u32::try_from(wanted).or_else(|_| undefined(Undefined::InvalidGridSize { size: wanted }))?;
    }
    let [blocks @ .., _, _, _] = sizes;
    let [_, _, _, threads @ ..] = sizes;
    Ok(Grid { blocks, threads })
}

/// The body takes the ids of the block and of the thread, the two sizes, and the attributions.
fn launch(m: &mut Machine, op: &Op) -> Result<()> {
    m.run_grid(grid(m, op)?, |m| {
        let thread = m.thread()?;
        let numbers = [thread.block, thread.id, thread.grid.blocks, thread.grid.threads].concat();
        run_body(m, op, numbers.into_iter().map(|number| Scalar::index(number.into()).into()).collect())
    })
}

/// Runs the body of a kernel on the running thread, with a buffer for each attribution that follows its arguments.
pub(super) fn run_body(m: &mut Machine, op: &Op, mut arguments: Vec<Value>) -> Result<()> {
    let body = region(op, 0)?;
    let attributions = body.blocks.first().and_then(|entry| entry.arguments.get(arguments.len()..)).unwrap_or_default();
    let shared = op.attr("workgroup_attributions").and_then(Attr::as_i64).unwrap_or(0);
    // A thread that resumes has its buffers already.
    let to_allocate = if m.state.simt.resume.is_empty() { attributions } else { &[] };
    for (position, attribution) in (0..).zip(to_allocate) {
        let ty = m.type_of(*attribution);
        let buffer = match position < shared {
            true => workgroup_buffer(m, op, attribution, ty, ranked(ty)?.to_vec()),
            false => new_buffer(m, op, ty, ranked(ty)?.to_vec(), &[], Storage::Stack),
        };
        arguments.push(buffer?.into());
    }
    m.enter(body, arguments).map(drop)
}

/// Once the host is lowered, its last operand may be a stream.
fn launch_func(m: &mut Machine, op: &Op) -> Result<()> {
    let run = |m: &mut Machine| {
        kernel::launch(m, op, attr(op, "kernel", Attr::as_nested_symbol)?, grid(m, op)?, segment(op, KERNEL_OPERANDS)?)
    };
    match m.values(op.segment(ASYNC_OBJECT).unwrap_or_default())?.pop() {
        Some(stream) => streams::enqueue(m, &stream, run),
        None => run(m),
    }
}
