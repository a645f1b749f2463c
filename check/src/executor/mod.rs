//! Whatever can run a program: the oracle, the JIT, a GPU and a user's own compiler.

mod device;
mod external;
mod native;
mod oracle;

use crate::observation::Observation;
pub(crate) use device::{expected_memory, memory_in};
pub use external::argument_file;
pub(crate) use external::{External, TensorProgram, diagnostic};
pub use oracle::run_source;
pub(crate) use oracle::{Oracle, gpu_of};
use plumb_oracle::{EntryError, Input};
use plumb_sandbox::Death;

/// `Code` is the form in which it takes a program.
pub trait Executor<Code> {
    /// Runs the code on each input, each time from a fresh state. It may stop after one on which the code dies.
    fn run(&mut self, code: &Code, inputs: &[Input]) -> Result<Vec<Observation>, NotRun>;

    /// Makes the next run start in a process that no other code has run in.
    fn restart(&mut self) {}
}

/// Why an executor has no observation.
#[derive(Debug)]
pub enum NotRun {
    Entry(EntryError),
    Refused(String),
    /// LLVM has died while compiling the code, or a user's command has.
    CodeGeneration(Box<Death>),
    /// A GPU's driver has died, or the kernel has faulted or hung.
    DeviceLost(String),
    /// A user's command has ended well, and has left no results that can be read.
    NoAnswer(String),
    /// It could not be started or was interrupted, which says nothing about the code.
    Unavailable(String),
    /// Our own code in its worker has failed.
    Internal(String),
}
