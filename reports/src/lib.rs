//! Findings on disk, their drafts, and the HTML pages.
//!
//! A finding is a folder that can be read, attached to an issue and merged by copying. Every write is atomic.
#![forbid(unsafe_code)]

mod causes;
mod corpus;
mod example;
mod external;
mod features;
mod files;
mod finding;
mod folder;
mod history;
mod internal_error;
mod json;
mod junit;
mod known;
mod measurements;
mod merge;
mod migration;
mod page;
mod state;
mod store;
mod title;
mod writeup;

pub use causes::{Cause, Standing, causes};
pub use corpus::{Corpus, KeptCase};
pub use example::Example;
pub use features::Features;
pub use files::StoreError;
pub use finding::{Finding, Kind, blame};
pub use folder::{Files, Folder, OtherBuilds};
pub use history::{FindingState, History, Mark, MarkKind};
pub use internal_error::InternalError;
pub use json::{JsonDatum, JsonNumber, numbers};
pub use junit::{SuiteCase, SuiteResult, write_suite};
pub use known::Known;
pub use measurements::{Interval, Measured, Measurements, Size, Stage};
pub use merge::Merged;
pub use state::{Build, Counters, Moment, PassCounters, Series, Shard, State};
pub use store::{Contents, Store, read_finding, renew_finding, save_finding};
