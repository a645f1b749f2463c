//! Reducing findings, and keeping them on disk.
//!
//! A finding is a folder that can be read, attached to an issue and merged by copying. Every write is atomic.
#![forbid(unsafe_code)]

mod case_file;
mod finding;
mod json;
mod reduce;
mod store;
mod triage;

pub use case_file::{case_text, passes_in};
pub use finding::{Counters, Finding, Series, State};
pub use json::{JsonDatum, JsonNumber, numbers};
pub use store::{Store, StoreError};
pub use triage::{Files, Triaged, sides, triage};
