//! The threads of a kernel: running them one at a time, and having them meet.
//!
//! A thread runs until it ends or needs others, as at a barrier or a shuffle. It then unwinds like a stop, noting each
//! op that it was in. Once the others have come, it goes down the same way, with the values that it had.

mod record;

use crate::Undefined;
use crate::dialects::{AsyncCopies, Resource};
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::races::Parallelism;
use crate::stop::{Cause, Result, Site, Stop, unsupported};
use crate::value::Value;
use plumb_ir::Op;
pub(crate) use record::Parameter;
pub use record::{Argument, Bound, Buffer, Contents, Launch};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::mem::{swap, take};
use std::rc::Rc;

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
    /// Those of each block.
    pub threads: [u32; 3],
}

#[derive(Clone, Default)]
pub(crate) struct Simt {
    pub gpu: Gpu,
    /// The thread that is running.
    pub thread: Option<Thread>,
    /// The way down to where it waits, innermost first.
    pub resume: Vec<Step>,
    /// The memory of its workgroup, by the address of what declares it.
    workgroup: FxHashMap<usize, Pointer>,
    /// The buffers of a SPIR-V kernel.
    pub bindings: Vec<Pointer>,
    /// Those that fat pointers have been made for.
    pub fat_buffers: Vec<Resource>,
    /// The matrices that the workgroup has written: by which thread, at which op, and with which operands.
    written_matrices: Vec<(usize, usize, Vec<Value>)>,
    /// Threads and iterations run from the last to the first.
    pub is_reversed: bool,
    /// The most that a workgroup of the launch has had.
    pub workgroup_bytes: u64,
    pub depends_on_order: bool,
    pub depends_on_subgroups: bool,
    pub launches: Option<Vec<Launch>>,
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

/// An op's place in a region. For the turn of a loop, `op` is that turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub block: usize,
    pub op: usize,
}

/// Whom a thread waits for.
#[derive(Clone, Copy)]
pub(crate) enum Company {
    /// All its workgroup. That orders the accesses to workgroup memory, to all other memory, to both or to neither.
    Workgroup([bool; 2]),
    /// These lanes of its subgroup, as far as they exist. It is undefined if they do not all come.
    Lanes(u128),
    /// The same, for an op that makes do with the lanes that happen to be active.
    ActiveLanes(u128),
}

#[derive(Clone)]
struct Wait {
    company: Company,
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

    /// Makes a wait the stop that it looks like.
    pub fn cannot_wait(&mut self) {
        self.thread.iter_mut().for_each(|thread| thread.waiting = None);
    }

    fn is_waiting(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| thread.waiting.is_some())
    }

    /// The turn that a loop begins with. It is 0 unless a thread is on its way back in.
    pub fn resumed_turn(&mut self) -> usize {
        self.resume.pop().map_or(0, |step| step.op)
    }
}

impl Machine<'_> {
    /// Runs one turn of a loop.
    pub fn turn<T>(&mut self, turn: usize, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        body(self).inspect_err(|_| {
            let simt = &mut self.state.simt;
            simt.resume.extend(simt.is_waiting().then_some(Step { block: 0, op: turn }));
        })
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

    /// Waits until the company is at this very op. The op is run again then, so it must have had no effect so far.
    pub fn meet(&mut self, op: &Op, company: Company, brought: Vec<Value>) -> Result<Meeting> {
        self.thread()?;
        for thread in self.state.simt.thread.iter_mut() {
            match thread.met.take() {
                Some(meeting) => return Ok(meeting),
                None => thread.waiting = Some(Wait { company, brought: brought.clone(), site: op.into() }),
            }
        }
        unsupported("threads that meet within a recursion, or within the op around this one")
    }

    /// Whether another lane has done this very write, where the lanes of a subgroup write a matrix as one.
    pub fn repeats_a_write_of_its_subgroup(&mut self, op: &Op) -> Result<bool> {
        let Some(thread) = self.state.simt.thread.as_ref().filter(|_| self.state.simt.gpu.shares_matrices) else {
            return Ok(false);
        };
        let (own, site, operands) = (thread.number, std::ptr::from_ref(op) as usize, self.values(&op.operands)?);
        let size = self.state.simt.gpu.subgroup_size as usize;
        let written = &mut self.state.simt.written_matrices;
        let is_repeat = written.iter().any(|(writer, other_site, other_operands)| {
            *writer != own && writer / size == own / size && *other_site == site && *other_operands == operands
        });
        written.extend((!is_repeat).then_some((own, site, operands)));
        Ok(is_repeat)
    }

    /// The running workgroup's memory for `owner`. The first thread to ask has it made.
    pub fn workgroup_memory<T>(
        &mut self,
        owner: &T,
        make: impl FnOnce(&mut Self) -> Result<Pointer>,
    ) -> Result<Pointer> {
        let key = std::ptr::from_ref(owner) as usize;
        let pointer = self.state.simt.workgroup.get(&key).copied().map_or_else(|| make(self), Ok)?;
        self.state.simt.workgroup.insert(key, pointer);
        Ok(pointer)
    }

    /// Runs `body` on each thread. It is called again each time that a thread goes on after a wait.
    pub fn run_grid(&mut self, grid: Grid, mut body: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.state.simt.thread.is_some() {
            return unsupported("a launch within a kernel");
        }
        let (blocks, threads) = (count(grid.blocks), count(grid.threads));
        if threads > 1024 {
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
            self.state.simt.written_matrices.clear();
            let live_bytes = self.state.memory.live_bytes;
            for pointer in take(&mut self.state.simt.workgroup).into_values() {
                self.state.memory.release(pointer);
            }
            let simt = &mut self.state.simt;
            simt.workgroup_bytes = simt.workgroup_bytes.max(live_bytes - self.state.memory.live_bytes);
            self.state.memory.races.next_group();
        }
        self.state.memory.races.leave();
        Ok(())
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
                return threads
                    .iter()
                    .filter_map(|parked| parked.thread.waiting.as_ref())
                    .min_by_key(|wait| wait.gravity())
                    .map_or(Ok(()), Wait::in_vain);
            }
            if self.state.simt.is_reversed {
                ready.reverse();
            }
            ready.into_iter().try_for_each(|parked| self.run_thread(parked, body))?;
            self.gather(&mut threads);
        }
    }

    /// A thread that has never waited needs no values of its own: it defines each before it uses it.
    fn run_thread(&mut self, parked: &mut Parked, body: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let (has_values, frames) = (!parked.values.is_empty(), self.state.frames.len());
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
        self.state.simt.thread.take().into_iter().for_each(|thread| parked.thread = thread);
        exchange(self, parked);
        Ok(())
    }

    /// Lets each set of threads go on that waits at one op for none but each other.
    fn gather(&mut self, threads: &mut [Parked]) {
        let company = |parked: &Parked| parked.thread.waiting.as_ref().map(|wait| wait.company);
        if let Some(Company::Workgroup(ordered)) = company(&threads[0])
            && threads.iter().all(|other| other.resume == threads[0].resume)
        {
            self.state.memory.races.synchronize(ordered);
            self.state.simt.written_matrices.clear();
            return release(threads, |_| true);
        }
        for lanes in threads.chunks_mut(self.state.simt.gpu.subgroup_size as usize) {
            let existing = u128::MAX >> (128 - lanes.len());
            for first in 0..lanes.len() {
                let is_there =
                    |lane: &usize| company(&lanes[*lane]).is_some() && lanes[*lane].resume == lanes[first].resume;
                let there: Vec<usize> = (0..lanes.len()).filter(is_there).collect();
                let present = there.iter().fold(0, |mask, lane| mask | 1 << lane);
                let is_content = |&lane: &usize| match company(&lanes[lane]) {
                    Some(Company::Lanes(wanted) | Company::ActiveLanes(wanted)) => wanted & existing & !present == 0,
                    _ => false,
                };
                if there.first() == Some(&first) && there.iter().all(is_content) {
                    release(lanes, |lane| present >> lane & 1 == 1);
                }
            }
        }
    }
}

fn release(threads: &mut [Parked], is_member: impl Fn(usize) -> bool) {
    let brought = |(position, parked): (usize, &mut Parked)| {
        Some(parked.thread.waiting.take_if(|_| is_member(position))?.brought)
    };
    let meeting: Meeting = threads.iter_mut().enumerate().map(brought).collect();
    threads
        .iter_mut()
        .zip(&*meeting)
        .filter(|pair| pair.1.is_some())
        .for_each(|pair| pair.0.thread.met = Some(meeting.clone()));
}

impl Wait {
    /// Where threads are stuck at several ops, the least of these says the most.
    fn gravity(&self) -> u8 {
        match self.company {
            Company::ActiveLanes(_) => 0,
            Company::Lanes(_) => 1,
            Company::Workgroup(_) => 2,
        }
    }

    fn in_vain(&self) -> Result<()> {
        let cause = match self.company {
            Company::ActiveLanes(_) => Cause::Unsupported("which lanes are active where they have diverged".into()),
            Company::Lanes(_) => Cause::Undefined(Undefined::DivergentLanes),
            Company::Workgroup(_) => Cause::Undefined(Undefined::DivergentWorkgroup),
        };
        Err(Box::new(Stop { cause, site: Some(self.site.clone()) }))
    }
}
