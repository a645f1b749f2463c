//! Finds data races between the iterations of parallel loops.

use crate::stop::{Result, undefined};
use rustc_hash::FxHashMap;

/// One log for each parallel loop that is running, outermost first.
#[derive(Clone, Default)]
pub(crate) struct Races(Vec<Log>);

#[derive(Clone, Default)]
struct Log {
    iteration: u64,
    bytes: FxHashMap<u64, Access>,
}

#[derive(Clone, Copy)]
struct Access {
    first_iteration: u64,
    written: bool,
}

impl Races {
    pub fn enter_loop(&mut self) {
        self.0.push(Log::default());
    }

    pub fn next_iteration(&mut self) {
        if let Some(log) = self.0.last_mut() {
            log.iteration += 1;
        }
    }

    pub fn leave_loop(&mut self) {
        self.0.pop();
    }

    /// Two iterations race if both touch a byte and one of them writes it.
    pub fn record(&mut self, address: u64, length: u64, writes: bool) -> Result<()> {
        for log in &mut self.0 {
            for byte in address..address + length {
                let seen = log.bytes.entry(byte).or_insert(Access { first_iteration: log.iteration, written: false });
                seen.written |= writes;
                if seen.written && seen.first_iteration != log.iteration {
                    return undefined("races with another iteration of a parallel loop");
                }
            }
        }
        Ok(())
    }
}
