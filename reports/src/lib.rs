//! Reducing findings, and keeping them on disk.
//!
//! A finding is a folder that can be read, attached to an issue and merged by copying. Every write is atomic.
#![forbid(unsafe_code)]

mod case_file;
mod finding;
mod json;
mod known;
mod reduce;
mod store;
mod triage;
mod writeup;

pub use case_file::{case_text, file_option, passes_in};
pub use finding::{Counters, Finding, Series, State};
pub use json::{JsonDatum, JsonNumber, numbers};
pub use known::Known;
pub use store::{Store, StoreError};
pub use triage::{Files, Triage, Triaged, sides};
