//! Finds data races between asynchronous tasks.
//!
//! A task runs to its end as soon as it is started, which is one of the orders that `async` allows. Vector clocks say
//! which accesses would keep their order in every other.

use crate::Undefined;
use crate::stop::{Result, undefined, unsupported};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// For each task, how much of it is known to have happened.
#[derive(Clone, Default)]
pub(crate) struct Clock(Vec<u32>);

#[derive(Clone, Default)]
pub(crate) struct Tasks {
    /// The entry's task, and then each task that the one before it has started. It is empty until there is a second.
    running: Vec<Task>,
    started: usize,
    /// For the address of each byte, the accesses that a new one may race with and that no later access covers.
    accesses: FxHashMap<u64, Vec<Access>>,
    last_output: Option<Moment>,
    /// Whether atomics need an order too. What they give depends on it, and no other order is tried.
    pub orders_atomics: bool,
}

#[derive(Clone)]
struct Task {
    id: usize,
    clock: Clock,
}

#[derive(Clone, Copy)]
struct Moment {
    task: usize,
    time: u32,
}

#[derive(Clone, Copy)]
struct Access {
    moment: Moment,
    writes: bool,
    is_atomic: bool,
}

impl Clock {
    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = other.max(*own);
        }
    }

    fn tick(&mut self, task: usize) {
        self.0.resize(self.0.len().max(task + 1), 0);
        self.0[task] += 1;
    }

    fn has_seen(&self, moment: Moment) -> bool {
        self.0.get(moment.task).is_some_and(|&time| time >= moment.time)
    }
}

impl Task {
    fn now(&self) -> Moment {
        Moment { task: self.id, time: self.clock.0[self.id] }
    }
}

impl Tasks {
    #[inline]
    pub fn have_begun(&self) -> bool {
        !self.running.is_empty()
    }

    /// Whether the entry's own task is the one that runs, so that every other has ended.
    pub fn is_in_entry(&self) -> bool {
        self.running.len() <= 1
    }

    pub fn started(&self) -> usize {
        self.started
    }

    fn push(&mut self, mut clock: Clock) {
        clock.tick(self.started);
        self.running.push(Task { id: self.started, clock });
        self.started += 1;
    }

    /// What runs from here to [`Self::finish`] is a new task.
    pub fn start(&mut self) {
        if self.running.is_empty() {
            self.push(Clock::default());
        }
        let inherited = self.publish();
        self.push(inherited);
    }

    pub fn finish(&mut self) {
        self.running.pop();
    }

    /// All that has happened before this point of the running task.
    pub fn publish(&mut self) -> Clock {
        let Some(task) = self.running.last_mut() else { return Clock::default() };
        let so_far = task.clock.clone();
        task.clock.tick(task.id);
        so_far
    }

    /// The running task has waited for what was published.
    pub fn acquire(&mut self, published: &Clock) {
        if let Some(task) = self.running.last_mut() {
            task.clock.join(published);
        }
    }

    /// Two accesses to a byte race if one writes, one is not atomic, and nothing orders them.
    pub fn record(&mut self, bytes: Range<u64>, writes: bool, is_atomic: bool) -> Result<()> {
        let Some(task) = self.running.last() else { return Ok(()) };
        for address in bytes {
            let accesses = self.accesses.entry(address).or_default();
            for rival in accesses.iter().filter(|rival| (rival.writes || writes) && !task.clock.has_seen(rival.moment))
            {
                if !(rival.is_atomic && is_atomic) {
                    return undefined(Undefined::RaceBetweenTasks);
                }
                if self.orders_atomics {
                    return unsupported("the order of atomics in concurrent tasks");
                }
            }
            let is_covered = |earlier: &Access| {
                task.clock.has_seen(earlier.moment) && (writes || !earlier.writes) && (earlier.is_atomic || !is_atomic)
            };
            accesses.retain(|earlier| !is_covered(earlier));
            accesses.push(Access { moment: task.now(), writes, is_atomic });
        }
        Ok(())
    }

    /// The running task prints, or calls a function with no body.
    pub fn record_output(&mut self) -> Result<()> {
        let Some(task) = self.running.last() else { return Ok(()) };
        match self.last_output.replace(task.now()) {
            Some(last) if !task.clock.has_seen(last) => unsupported("the order in which tasks print or call out"),
            _ => Ok(()),
        }
    }
}
