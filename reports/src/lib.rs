//! Reducing findings, and keeping them on disk.
//!
//! A finding is a folder that can be read, attached to an issue and merged by copying. Every write is atomic.
#![forbid(unsafe_code)]

mod case_file;
mod commands;
mod example;
mod features;
mod files;
mod finding;
mod json;
mod junit;
mod known;
mod measurements;
mod merge;
mod page;
mod reduce;
mod state;
mod store;
mod triage;
mod writeup;

pub use case_file::case_text;
pub use commands::{Command, commands_in, file_option};
pub use example::Example;
pub use features::Features;
pub use files::StoreError;
pub use finding::{Finding, Reduction, blame};
pub use json::{JsonDatum, JsonNumber, numbers};
pub use known::Known;
pub use measurements::{Interval, Measured, Measurements, Size, Stage};
pub use merge::Merged;
pub use reduce::reduced_while;
pub use state::{Counters, Moment, PassCounters, Series, Shard, State};
pub use store::{Contents, Store, read_finding};
pub use triage::{Case, Files, Triage};
