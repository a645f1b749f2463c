//! From a [`TestCase`](plumb_generator::TestCase) to evidence and a verdict.
//!
//! The rule is refinement: if the source is defined, what the compiler makes of it must be defined and observe the
//! same. Every front end calls [`check`]. Its stages each take values and give a value, [`refine`] turns two
//! observations into evidence, and [`verdict`] is the only place that can say `agree`.
#![forbid(unsafe_code)]

mod detours;
mod devices;
mod difference;
mod effects;
mod error;
mod evidence;
mod executor;
#[cfg(feature = "fake")]
pub mod fake;
mod fault;
pub mod npy;
mod observation;
mod opaque;
mod options;
mod outcome;
mod reference;
mod refine;
mod stages;
mod tools;
mod verdict;

pub use detours::{Detours, FlagOwner, Forgiven};
pub use devices::Devices;
pub use difference::Difference;
pub use effects::{Effects, FEATURES, kinds_of_ops};
pub use error::Error;
pub use evidence::{Evidence, Observer, Reason, Symptom, Testimony, Witness};
pub use executor::{Executor, NotRun, argument_file, run_source};
pub use fault::{Doubt, Fault, Step, TRANSLATION, VALIDATION};
pub use observation::{End, Observation, Place};
pub use options::{Depth, KERNEL_ALLOWANCE, Options, Pace, Patience, Search, Skips, Stage};
pub use outcome::Outcome;
pub use plumb_execute::OptLevel;
pub use reference::{Demands, Judged, Reference};
pub use refine::refine;
pub use stages::{check, default_route, run_natively};
pub use tools::Tools;
pub use verdict::{Basis, Judgement, Verdict, verdict};
