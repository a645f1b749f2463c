//! The threads of a kernel: running them one at a time, and having them meet.
//!
//! A thread runs until it ends or needs others, as at a barrier or a shuffle. It then unwinds like a stop, noting each
//! op that it was in. Once the others have come, it goes down the same way, with the values that it had.

mod record;

use crate::Undefined;
use crate::dialects::{AsyncCopies, Resource};
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::races::{Fence, Parallelism};
use crate::stop::{Cause, Result, Site, Stop, unsupported};
use crate::value::Value;
use plumb_ir::Op;
pub(crate) use record::Parameter;
pub use record::{Argument, Bound, Buffer, Contents, Launch};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::mem::{swap, take};
use std::rc::Rc;

const MAX_THREADS_PER_BLOCK: u64 = 1024;

/// The ops with regions or callees that can be entered again in the middle.
const RESUMABLE: [&str; 12] = [
    "affine.for",
    "func.call",
    "llvm.call",
    "memref.alloca_scope",
    "scf.execute_region",
    "scf.for",
    "scf.if",
    "scf.index_switch",
    "scf.while",
    "spirv.FunctionCall",
    "spirv.mlir.loop",
    "spirv.mlir.selection",
];

/// What a program's meaning depends on in its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// At most 128.
    pub subgroup_size: u32,
    /// `index` has 32 bits.
    pub has_narrow_index: bool,
    /// AMD's instructions for floats of 8 bits take the formats that have no negative zero.
    pub has_fnuz_floats: bool,
    /// A vector of two dimensions belongs to a whole subgroup, as `convert-vector-to-gpu` takes it to.
    pub shares_matrices: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    pub blocks: [u32; 3],
    /// The threads of each block.
    pub threads: [u32; 3],
}

#[derive(Clone, Default)]
pub(crate) struct Simt {
    pub gpu: Gpu,
    /// The thread that is running.
    pub thread: Option<Thread>,
    /// The ops that the thread was in when it began to wait, innermost first. It resumes by entering them again.
    pub resume: Vec<Step>,
    /// The memory of its workgroup, by the address of what declares it.
    workgroup: FxHashMap<usize, Pointer>,
    /// The buffers of a SPIR-V kernel.
    pub bindings: Vec<Pointer>,
    /// The raw buffers that fat pointers have been made for.
    pub fat_buffers: Vec<Resource>,
    /// The matrices that the workgroup has written since its last barrier.
    written_matrices: Vec<MatrixWrite>,
    /// Threads and iterations run from the last to the first.
    pub is_reversed: bool,
    /// The most workgroup memory that one workgroup of the launch has had.
    pub workgroup_bytes: u64,
    pub depends_on_order: bool,
    pub depends_on_subgroups: bool,
    pub launches: Option<Vec<Launch>>,
}

#[derive(Clone)]
struct MatrixWrite {
    thread: usize,
    /// The address of the op.
    op: usize,
    operands: Vec<Value>,
}

#[derive(Clone)]
pub(crate) struct Thread {
    pub grid: Grid,
    pub block: [u32; 3],
    pub id: [u32; 3],
    /// Within its workgroup.
    pub number: usize,
    pub copies: AsyncCopies,
    waiting: Option<Wait>,
    met: Option<Meeting>,
}

/// An op's place in a region. For an iteration of a loop, `op` is the number of that iteration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub block: usize,
    pub op: usize,
}

/// The threads that take part in a barrier or a collective op, and that each of them waits for.
#[derive(Clone, Copy)]
pub(crate) enum Participants {
    /// The whole workgroup.
    Workgroup(Fence),
    /// These lanes of its subgroup, as far as they exist. It is undefined if they do not all come.
    Lanes(u128),
    /// The same, for an op that makes do with the lanes that happen to be active.
    ActiveLanes(u128),
}

#[derive(Clone)]
struct Wait {
    participants: Participants,
    brought: Vec<Value>,
    site: Site,
}

/// What each lane of a subgroup, or each thread of a workgroup, has brought, if it has come.
pub(crate) type Meeting = Rc<[Option<Vec<Value>>]>;

/// A thread that is not running.
struct Parked {
    thread: Thread,
    is_done: bool,
    resume: Vec<Step>,
    values: Vec<Option<Value>>,
    stack: Vec<Pointer>,
}

impl Default for Gpu {
    fn default() -> Self {
        Self { subgroup_size: 32, has_narrow_index: false, has_fnuz_floats: false, shares_matrices: false }
    }
}

impl Grid {
    pub(crate) fn threads_per_block(&self) -> usize {
        count(self.threads) as usize
    }
}

fn count(sizes: [u32; 3]) -> u64 {
    sizes.into_iter().fold(1, |count, size| count.saturating_mul(size.into()))
}

/// `x` runs fastest.
fn point(number: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = sizes.map(u64::from);
    [number % x, number / x % y, number / x / y].map(|index| index as u32)
}

impl Thread {
    /// Its number within the launch.
    pub fn serial(&self) -> u64 {
        let block =
            (0..3).rev().fold(0, |sum, dim| sum * u64::from(self.grid.blocks[dim]) + u64::from(self.block[dim]));
        block * count(self.grid.threads) + self.number as u64
    }
}

impl Simt {
    /// Notes an op that a thread is leaving in order to wait.
    pub fn unwind(&mut self, op: &Op, step: Step) {
        if self.is_waiting() && (self.resume.is_empty() || RESUMABLE.contains(&&*op.name)) {
            self.resume.push(step);
        } else {
            self.cannot_wait();
        }
    }

    /// Cancels the wait of the running thread, so that the stop with which it unwinds ends the run as unsupported.
    pub fn cannot_wait(&mut self) {
        if let Some(thread) = &mut self.thread {
            thread.waiting = None;
        }
    }

    fn is_waiting(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| thread.waiting.is_some())
    }

    /// The iteration that a loop begins with. It is 0 unless a thread is resuming.
    pub fn resumed_iteration(&mut self) -> usize {
        self.resume.pop().map_or(0, |step| step.op)
    }
}

impl Machine<'_> {
    /// Runs one iteration of a loop. If the thread begins to wait in it, that is where the loop will resume.
    pub fn iteration<T>(&mut self, number: usize, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = body(self);
        if result.is_err() && self.state.simt.is_waiting() {
            self.state.simt.resume.push(Step { block: 0, op: number });
        }
        result
    }

    pub fn thread(&self) -> Result<&Thread> {
        self.state.simt.thread.as_ref().map_or_else(|| unsupported("this op outside a kernel"), Ok)
    }

    /// The running thread's lane, and the size of a subgroup.
    pub fn lane(&mut self) -> Result<(usize, usize)> {
        let size = self.state.simt.gpu.subgroup_size as usize;
        self.state.simt.depends_on_subgroups = true;
        Ok((self.thread()?.number % size, size))
    }

    /// Waits until all participants are at this very op, and gives the values that each has brought.
    ///
    /// The first call unwinds the thread with a stop. The op is run again once the others have come, so it must have
    /// had no effect so far.
    pub fn meet(&mut self, op: &Op, participants: Participants, brought: Vec<Value>) -> Result<Meeting> {
        self.thread()?;
        if let Some(thread) = &mut self.state.simt.thread {
            if let Some(meeting) = thread.met.take() {
                return Ok(meeting);
            }
            thread.waiting = Some(Wait { participants, brought, site: op.into() });
        }
        // `run_thread` discards this stop, unless the thread is in an op that it cannot resume.
        unsupported("threads that meet within a recursion, or within the op around this one")
    }

    /// Whether another lane has done this very write, where the lanes of a subgroup write a matrix as one.
    pub fn repeats_a_write_of_its_subgroup(&mut self, op: &Op) -> Result<bool> {
        let Some(thread) = self.state.simt.thread.as_ref().filter(|_| self.state.simt.gpu.shares_matrices) else {
            return Ok(false);
        };
        let write = MatrixWrite {
            thread: thread.number,
            op: std::ptr::from_ref(op) as usize,
            operands: self.values(&op.operands)?,
        };
        let size = self.state.simt.gpu.subgroup_size as usize;
        let written = &mut self.state.simt.written_matrices;
        let is_repeat = written.iter().any(|earlier| {
            let is_by_another_lane = earlier.thread != write.thread && earlier.thread / size == write.thread / size;
            is_by_another_lane && earlier.op == write.op && earlier.operands == write.operands
        });
        if !is_repeat {
            written.push(write);
        }
        Ok(is_repeat)
    }

    /// The running workgroup's memory for `owner`. The first thread to ask has it made.
    pub fn workgroup_memory<T>(
        &mut self,
        owner: &T,
        make: impl FnOnce(&mut Self) -> Result<Pointer>,
    ) -> Result<Pointer> {
        let key = std::ptr::from_ref(owner) as usize;
        let pointer = match self.state.simt.workgroup.get(&key) {
            Some(&pointer) => pointer,
            None => make(self)?,
        };
        self.state.simt.workgroup.insert(key, pointer);
        Ok(pointer)
    }

    /// Runs `body` on each thread. It is called again each time that a thread goes on after a wait.
    pub fn run_grid(&mut self, grid: Grid, mut body: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.state.simt.thread.is_some() {
            return unsupported("a launch within a kernel");
        }
        let (blocks, threads) = (count(grid.blocks), count(grid.threads));
        if threads > MAX_THREADS_PER_BLOCK {
            return unsupported("a block of more than 1024 threads, which devices refuse");
        }
        self.state.memory.races.enter(Parallelism::Kernel);
        for block in (0..blocks).take_while(|_| threads > 0) {
            let block = point(if self.state.simt.is_reversed { blocks - 1 - block } else { block }, grid.blocks);
            let parked = |number| {
                let id = point(number, grid.threads);
                let copies = AsyncCopies::default();
                let thread = Thread { grid, block, id, number: number as usize, copies, waiting: None, met: None };
                Parked { thread, is_done: false, resume: Vec::new(), values: Vec::new(), stack: Vec::new() }
            };
            self.run_workgroup((0..threads).map(parked).collect(), &mut body)?;
            self.end_workgroup();
        }
        self.state.memory.races.leave();
        Ok(())
    }

    /// Releases the memory of the workgroup that has run, and notes how much it was.
    fn end_workgroup(&mut self) {
        self.state.simt.written_matrices.clear();
        let live_bytes = self.state.memory.live_bytes;
        for pointer in take(&mut self.state.simt.workgroup).into_values() {
            self.state.memory.release(pointer);
        }
        let released = live_bytes - self.state.memory.live_bytes;
        self.state.simt.workgroup_bytes = self.state.simt.workgroup_bytes.max(released);
        self.state.memory.races.next_group();
    }

    fn run_workgroup(
        &mut self,
        mut threads: Vec<Parked>,
        body: &mut impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        loop {
            let mut ready: Vec<&mut Parked> =
                threads.iter_mut().filter(|parked| !parked.is_done && parked.thread.waiting.is_none()).collect();
            if ready.is_empty() {
                // Each thread has ended, or waits for one that will never come.
                let stuck = threads.iter().filter_map(|parked| parked.thread.waiting.as_ref());
                return stuck.min_by_key(|wait| wait.report_order()).map_or(Ok(()), Wait::deadlock);
            }
            if self.state.simt.is_reversed {
                ready.reverse();
            }
            for parked in ready {
                self.run_thread(parked, body)?;
            }
            self.wake_complete_groups(&mut threads);
        }
    }

    /// Runs a thread until it ends or waits.
    ///
    /// A thread that has never waited needs no values of its own: it defines each before it uses it.
    fn run_thread(&mut self, parked: &mut Parked, body: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let has_values = !parked.values.is_empty();
        let frames = self.state.frames.len();
        let exchange = |m: &mut Self, parked: &mut Parked| {
            swap(&mut m.state.stack, &mut parked.stack);
            swap(&mut m.state.simt.resume, &mut parked.resume);
            if has_values {
                swap(&mut m.state.values, &mut parked.values);
            }
        };
        exchange(self, parked);
        self.state.memory.races.switch_to(parked.thread.number);
        self.state.simt.thread = Some(parked.thread.clone());
        let ran = body(self);
        parked.is_done = !self.state.simt.is_waiting();
        if parked.is_done {
            ran?;
            self.unwind_stack(0);
        } else if !has_values {
            parked.values = self.state.values.clone();
        }
        self.state.frames.truncate(frames);
        if let Some(thread) = self.state.simt.thread.take() {
            parked.thread = thread;
        }
        exchange(self, parked);
        Ok(())
    }

    /// Wakes each set of threads that wait at one op, if all their participants are among them.
    fn wake_complete_groups(&mut self, threads: &mut [Parked]) {
        if let Some(Participants::Workgroup(fence)) = threads[0].waits_for()
            && threads.iter().all(|other| other.resume == threads[0].resume)
        {
            self.state.memory.races.synchronize(fence);
            self.state.simt.written_matrices.clear();
            return wake(threads, |_| true);
        }
        for subgroup in threads.chunks_mut(self.state.simt.gpu.subgroup_size as usize) {
            wake_complete_lanes(subgroup);
        }
    }
}

impl Parked {
    fn waits_for(&self) -> Option<Participants> {
        self.thread.waiting.as_ref().map(|wait| wait.participants)
    }
}

fn wake_complete_lanes(lanes: &mut [Parked]) {
    let existing = u128::MAX >> (128 - lanes.len());
    for first in 0..lanes.len() {
        let is_at_same_op =
            |&lane: &usize| lanes[lane].waits_for().is_some() && lanes[lane].resume == lanes[first].resume;
        let at_same_op: Vec<usize> = (0..lanes.len()).filter(is_at_same_op).collect();
        let present = at_same_op.iter().fold(0, |mask, lane| mask | 1 << lane);
        let misses_none = |&lane: &usize| match lanes[lane].waits_for() {
            Some(Participants::Lanes(wanted) | Participants::ActiveLanes(wanted)) => wanted & existing & !present == 0,
            _ => false,
        };
        if at_same_op.first() == Some(&first) && at_same_op.iter().all(misses_none) {
            wake(lanes, |lane| present >> lane & 1 == 1);
        }
    }
}

/// Ends the wait of the members, and gives each of them what they all have brought.
fn wake(threads: &mut [Parked], is_member: impl Fn(usize) -> bool) {
    let mut brought = Vec::with_capacity(threads.len());
    for (position, parked) in threads.iter_mut().enumerate() {
        let wait = if is_member(position) { parked.thread.waiting.take() } else { None };
        brought.push(wait.map(|wait| wait.brought));
    }
    let meeting = Meeting::from(brought);
    for (parked, values) in threads.iter_mut().zip(meeting.iter()) {
        if values.is_some() {
            parked.thread.met = Some(meeting.clone());
        }
    }
}

impl Wait {
    /// Where threads are stuck at several ops, the wait with the least number is reported.
    fn report_order(&self) -> u8 {
        match self.participants {
            Participants::ActiveLanes(_) => 0,
            Participants::Lanes(_) => 1,
            Participants::Workgroup(_) => 2,
        }
    }

    fn deadlock(&self) -> Result<()> {
        let cause = match self.participants {
            Participants::ActiveLanes(_) => {
                Cause::Unsupported("which lanes are active where they have diverged".into())
            }
            Participants::Lanes(_) => Cause::Undefined(Undefined::DivergentLanes),
            Participants::Workgroup(_) => Cause::Undefined(Undefined::DivergentWorkgroup),
        };
        Err(Box::new(Stop { cause, site: Some(self.site.clone()) }))
    }
}
