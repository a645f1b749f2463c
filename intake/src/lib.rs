//! From a file as people send it to programs with their commands.
//!
//! A [`Document`] is MLIR text or bytecode, a lit test, a crash reproducer or a report in Markdown. Reading one starts
//! no compiler and runs nothing that it holds. What looks like a command and cannot be understood is an [`Error`]
//! among the program's commands, so that passes are never lost in silence.

#![forbid(unsafe_code)]

mod context;
mod document;
mod dump;
mod error;
mod file;
mod lit;
mod program;
mod report;
mod script;
mod sentence;
mod shell;
mod syntax;
mod text;
mod tools;
mod tree;

pub use document::{Document, name_of, read_bytes};
pub use dump::Step;
pub use error::{Cause, Error, Problem};
pub use lit::Expectation;
pub use program::{Command, Exit, Program};
pub use text::decode;
pub use tree::is_dump_tree;
