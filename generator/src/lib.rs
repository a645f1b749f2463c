//! Everything that makes a [`TestCase`]: programs that are defined by construction, pipelines, inputs and mutants.
//!
//! The generator runs the oracle as it writes, so it knows the value of each SSA value on every execution of its
//! block. It can put an index in bounds, or a sum at the edge of overflow, with no guard code. `builder` has the
//! machinery, `recipes` the ops, and `config` every tuning number.
#![forbid(unsafe_code)]

mod builder;
pub mod caller;
mod case;
mod choice;
mod config;
mod draws;
mod feature;
mod guide;
pub mod inputs;
mod kernel;
mod lacking;
mod mutants;
mod observe;
mod opened;
mod pool;
mod recipes;
mod schedule;
mod source;
mod vocabulary;

pub use case::{Scrutiny, TestCase};
pub use config::{Config, Focus, Profile};
pub use feature::Feature;
pub use guide::{Guide, Guided, Parent};
pub use lacking::Lacking;
pub use mutants::{Mutants, Seed};
pub use recipes::dialects;
pub use source::{Bytes, CaseSource, Feedback, Generated, NoCase};
pub use vocabulary::{VocabularyError, config_for};
