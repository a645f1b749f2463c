//! Worker processes and tools, their limits, and valgrind.
//!
//! A crash, a hang or a memory blow-up in the code under test kills a worker, never its caller. No worker, tool or
//! temporary file outlives the caller, however that ends.

#[allow(unsafe_code)]
mod backtrace;
mod callgrind;
mod cancellation;
mod confinement;
mod death;
mod janitor;
mod limits;
pub mod memcheck;
mod paths;
#[allow(unsafe_code)]
mod process;
mod tool;
mod usage;
mod worker;

pub use backtrace::print_at_hangs;
pub use callgrind::{Callgrind, counted};
pub use cancellation::{cancel, cancel_at, is_cancelled};
pub use confinement::{Writes, can_confine};
pub use death::{Death, Fate};
pub use janitor::{clean_up, scratch_folder};
pub use limits::Limits;
pub use memcheck::{Memcheck, MemoryError};
pub use paths::{cache_folder, on_path};
pub use process::{ignores, print_line, release_memory};
pub use tool::{Done, run_tool};
pub use usage::{cpu_time, take_peak_memory};
pub use worker::{Worker, serve};

/// Why valgrind cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ValgrindError {
    #[error("there is no valgrind on the PATH\n  help: on Debian, `apt-get install valgrind`")]
    Missing,
    #[error("there is no place for valgrind's files: {0}")]
    NoFolder(#[from] std::io::Error),
}
