//! Finds data races, between the iterations of parallel loops and between the threads of a kernel.

use crate::Undefined;
use crate::memory::Storage;
use crate::stop::{Result, undefined};
use rustc_hash::FxHashMap;

/// One log for each parallel loop and kernel that is running, outermost first.
#[derive(Clone, Default)]
pub(crate) struct Races {
    logs: Vec<Log>,
    /// Whether accesses are part of an atomic op.
    pub is_atomic: bool,
}

#[derive(Clone, Default)]
struct Log {
    is_kernel: bool,
    group: u64,
    thread: u32,
    /// How many barriers have ordered the memory of the workgroup, and all other memory.
    epochs: [u32; 2],
    /// For each byte, who has read it, written it, and changed it atomically.
    bytes: FxHashMap<u64, [Option<Accessor>; 3]>,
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

    /// What a third access is ordered after just if it is ordered after both.
    fn joined(self, later: Self) -> Self {
        match self.precedes(later) {
            true => later,
            false => Self { group: self.group.filter(|_| self.group == later.group), thread: None, ..later },
        }
    }
}

impl Races {
    pub fn enter(&mut self, is_kernel: bool) {
        self.logs.push(Log { is_kernel, ..Log::default() });
    }

    pub fn leave(&mut self) {
        self.logs.pop();
    }

    pub fn is_concurrent(&self) -> bool {
        !self.logs.is_empty()
    }

    /// The next iteration or workgroup begins.
    pub fn next_group(&mut self) {
        self.logs.last_mut().into_iter().for_each(|log| log.group += 1);
    }

    pub fn switch_to(&mut self, thread: usize) {
        self.logs.last_mut().into_iter().for_each(|log| log.thread = thread as u32);
    }

    /// The group has passed a barrier for its own memory, for all other memory, or for both.
    pub fn synchronize(&mut self, ordered: [bool; 2]) {
        let epochs = self.logs.last_mut().into_iter().flat_map(|log| &mut log.epochs);
        epochs.zip(ordered).for_each(|(epoch, is_ordered)| *epoch += u32::from(is_ordered));
    }

    /// Two accesses to a byte race if nothing orders them, unless both read or both are atomic.
    pub fn record(&mut self, address: u64, length: u64, writes: bool, storage: Storage) -> Result<()> {
        const WRITE: usize = 1;
        let kind = if self.is_atomic { 2 } else { usize::from(writes) };
        for log in &mut self.logs {
            let epoch = log.epochs[usize::from(storage != Storage::Workgroup)];
            let now = Accessor { group: Some(log.group), thread: Some(log.thread), epoch };
            for byte in address..address + length {
                let seen = log.bytes.entry(byte).or_default();
                let mut rivals = (0..3).filter(|&other| other != kind || kind == WRITE).filter_map(|other| seen[other]);
                if let Some(rival) = rivals.find(|rival| !rival.precedes(now)) {
                    return undefined(match (log.is_kernel, rival.group == now.group) {
                        (false, _) => Undefined::RaceBetweenIterations,
                        (true, false) => Undefined::RaceBetweenWorkgroups,
                        (true, true) => Undefined::RaceWithinWorkgroup,
                    });
                }
                seen[kind] = Some(seen[kind].map_or(now, |earlier| earlier.joined(now)));
            }
        }
        Ok(())
    }
}
