//! Finds data races, between the iterations of parallel loops and between the threads of a kernel.

use crate::Undefined;
use crate::memory::Storage;
use crate::stop::{Cause, Limit, Result, stop, undefined};
use crate::tasks::Tasks;
use rustc_hash::FxHashMap;

/// One log for each parallel loop and kernel that is running, outermost first.
#[derive(Clone, Default)]
pub(crate) struct Races {
    logs: Vec<Log>,
    /// The scope of the atomic op that is running, if one is.
    pub atomic: Option<Scope>,
    /// The load that is running sees all or nothing of an atomic op.
    pub reads_whole: bool,
    pub tasks: Tasks,
}

/// The threads among which an op is atomic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Thread,
    Workgroup,
    Device,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    WholeRead,
    Write,
    WorkgroupAtomic,
    DeviceAtomic,
}

impl Access {
    const ALL: [Self; 5] = [Self::Read, Self::WholeRead, Self::Write, Self::WorkgroupAtomic, Self::DeviceAtomic];

    /// Two accesses need no order if both read, or if both are atomic and each is in the scope of the other.
    fn conflicts_with(self, other: Self, is_one_workgroup: bool) -> bool {
        match (self, other) {
            (Self::Write, _) | (_, Self::Write) => true,
            (Self::WholeRead, _) | (_, Self::WholeRead) => false,
            (Self::Read, Self::Read) | (Self::DeviceAtomic, Self::DeviceAtomic) => false,
            (Self::Read, _) | (_, Self::Read) => true,
            _ => !is_one_workgroup,
        }
    }
}

/// What runs side by side.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Parallelism {
    #[default]
    Loop,
    Forall,
    Kernel,
}

impl Parallelism {
    /// The kind of race that two conflicting accesses are.
    fn race(self, accesses: [Access; 2], is_one_group: bool) -> Undefined {
        match self {
            Self::Forall if accesses == [Access::Write; 2] => Undefined::WritesRaceInForall,
            Self::Loop | Self::Forall => Undefined::RaceBetweenIterations,
            Self::Kernel if is_one_group => Undefined::RaceWithinWorkgroup,
            Self::Kernel => Undefined::RaceBetweenWorkgroups,
        }
    }
}

/// Which memory a barrier orders the accesses to.
#[derive(Clone, Copy)]
pub(crate) struct Fence {
    pub workgroup_memory: bool,
    pub other_memory: bool,
}

impl Fence {
    pub const ALL: Self = Self { workgroup_memory: true, other_memory: true };
    pub const WORKGROUP: Self = Self { workgroup_memory: true, other_memory: false };
    pub const NONE: Self = Self { workgroup_memory: false, other_memory: false };
}

#[derive(Clone, Default)]
struct Log {
    parallelism: Parallelism,
    group: u64,
    thread: u32,
    /// How many barriers have ordered the memory of the workgroup.
    workgroup_epoch: u32,
    /// How many have ordered all other memory.
    other_epoch: u32,
    /// By the address of each word that has only been accessed as a whole.
    words: FxHashMap<u64, Accessors>,
    /// For each byte of the other words.
    bytes: FxHashMap<u64, Accessors>,
}

/// Who has made each kind of [`Access`] to one place.
type Accessors = [Option<Accessor>; Access::ALL.len()];

const WORD: u64 = 4;
/// For one log, which takes about 170 bytes for each.
const MAX_WATCHED: usize = 1 << 20;

impl Log {
    /// The accessors of the next word or byte of an access that has `rest` bytes left, and the size of that piece.
    fn piece(&mut self, address: u64, rest: u64) -> (&mut Accessors, u64) {
        let word = address / WORD * WORD;
        if !self.bytes.contains_key(&word) {
            if address == word && rest >= WORD {
                return (self.words.entry(word).or_default(), WORD);
            }
            let whole = self.words.remove(&word).unwrap_or_default();
            self.bytes.extend((word..word + WORD).map(|byte| (byte, whole)));
        }
        (self.bytes.entry(address).or_default(), 1)
    }
}

/// An iteration of a loop is a group of one thread.
#[derive(Clone, Copy)]
struct Accessor {
    /// `None` stands for several.
    group: Option<u64>,
    thread: Option<u32>,
    epoch: u32,
}

impl Accessor {
    /// Only a barrier orders the threads of a group, and nothing orders groups.
    fn precedes(self, later: Self) -> bool {
        self.group == later.group && (self.epoch < later.epoch || self.thread == later.thread)
    }

    /// One accessor that stands for both: a third access is ordered after it exactly if it is ordered after each.
    fn joined(self, later: Self) -> Self {
        match self.precedes(later) {
            true => later,
            false => Self { group: self.group.filter(|_| self.group == later.group), thread: None, ..later },
        }
    }
}

impl Races {
    pub fn enter(&mut self, parallelism: Parallelism) {
        self.logs.push(Log { parallelism, ..Log::default() });
    }

    pub fn leave(&mut self) {
        self.logs.pop();
    }

    pub fn is_concurrent(&self) -> bool {
        !self.logs.is_empty() || self.tasks.have_begun()
    }

    /// The next iteration or workgroup begins.
    pub fn next_group(&mut self) {
        if let Some(log) = self.logs.last_mut() {
            log.group += 1;
        }
    }

    pub fn switch_to(&mut self, thread: usize) {
        if let Some(log) = self.logs.last_mut() {
            log.thread = thread as u32;
        }
    }

    /// The running workgroup has passed a barrier.
    pub fn synchronize(&mut self, fence: Fence) {
        if let Some(log) = self.logs.last_mut() {
            log.workgroup_epoch += u32::from(fence.workgroup_memory);
            log.other_epoch += u32::from(fence.other_memory);
        }
    }

    /// Two accesses to a byte race if they conflict and nothing orders them.
    pub fn record(&mut self, address: u64, length: u64, writes: bool, storage: Storage) -> Result<()> {
        let is_atomic = self.atomic.is_some_and(|scope| scope != Scope::Thread);
        self.tasks.record(address..address + length, writes, is_atomic)?;
        for log in &mut self.logs {
            let access = match self.atomic {
                Some(Scope::Workgroup) if log.parallelism == Parallelism::Kernel => Access::WorkgroupAtomic,
                Some(Scope::Workgroup | Scope::Device) => Access::DeviceAtomic,
                Some(Scope::Thread) | None if writes => Access::Write,
                Some(Scope::Thread) | None if self.reads_whole => Access::WholeRead,
                Some(Scope::Thread) | None => Access::Read,
            };
            let epoch = if storage == Storage::Workgroup { log.workgroup_epoch } else { log.other_epoch };
            let now = Accessor { group: Some(log.group), thread: Some(log.thread), epoch };
            let parallelism = log.parallelism;
            let mut done = 0;
            while done < length {
                if log.words.len() + log.bytes.len() >= MAX_WATCHED {
                    return stop(Cause::Limit(Limit::Watched(MAX_WATCHED)));
                }
                let (seen, size) = log.piece(address + done, length - done);
                done += size;
                for (other, rival) in Access::ALL.into_iter().zip(seen.iter()) {
                    let Some(rival) = rival.filter(|rival| !rival.precedes(now)) else { continue };
                    let is_one_group = rival.group == now.group;
                    if access.conflicts_with(other, is_one_group) {
                        return undefined(parallelism.race([access, other], is_one_group));
                    }
                }
                let own = &mut seen[access as usize];
                *own = Some(own.map_or(now, |earlier| earlier.joined(now)));
            }
        }
        Ok(())
    }
}
