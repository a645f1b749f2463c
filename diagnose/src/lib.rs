//! From a fault to its culprit, its id, its smallest program and its cause.
//!
//! A check says which step has shown a fault. [`blame`] looks within that step for the pattern, the folder or the op,
//! and [`Triage`] confirms the fault and reduces its program.
#![forbid(unsafe_code)]

mod blame;
mod case_file;
mod cause;
mod circumstances;
mod closing;
mod culprit;
mod diagnosis;
mod disputes;
mod essence;
mod examine;
mod external;
mod function;
mod needs;
mod probes;
mod reduce;
mod siblings;
mod signature;
mod triage;

pub use blame::{Effort, blame};
pub use case_file::case_text;
pub use circumstances::{Circumstance, circumstances};
pub use closing::diagnose_as_a_program;
pub use culprit::{Culprit, Elsewhere};
pub use diagnosis::{BrokenPromise, Diagnosis};
pub use essence::Essence;
pub use examine::{Examination, examine};
pub use external::{Mismatch, examine_externally};
pub use function::{Answer, examine_function};
pub use needs::{Need, needs};
pub use reduce::{reduced_while, without_schedule};
pub use signature::diagnostic_signature;
pub use triage::{Reduction, Reproducer, Triage};
