//! One case, from a program to a verdict and the blame for it.
//!
//! The rule is refinement: if the source is defined, what the compiler makes of it must be defined and observe the
//! same. The oracle judges the IR between passes, and native code is the second witness. The command line, campaigns,
//! cargo-fuzz and the benchmarks all go through [`Checker::check`].
#![forbid(unsafe_code)]

mod blame;
mod checker;
mod detours;
mod device;
mod effects;
mod fault;
mod function;
mod judge;
mod lines;
mod measure;
mod memcheck;
mod native;
mod needs;
mod probes;
mod session;
mod verdict;
mod vocabulary;

pub use blame::only_folds;
pub use checker::{Checker, Depth, Error, Job, Patience, Program, run_source};
pub use detours::Detours;
pub use device::{Devices, VALIDATION};
pub use effects::{Effects, FEATURES};
pub use fault::{Fault, gist};
pub use function::{Called, Compiler};
pub use native::TRANSLATION;
pub use needs::{Need, needs};
pub use probes::first_values;
pub use verdict::{Outcome, Verdict};
