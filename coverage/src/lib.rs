//! Which of the compiler's code a run reached, with no rebuild of the compiler.
//!
//! Every basic block of a copy of the compiler's code begins with a breakpoint that fires once. [`Breakpoints`] makes
//! those copies, a [`Probe`] brings them into a process and tells what has fired, and [`Reached`] adds that up. A
//! [`Map`] names the libraries, files and functions. The user's own files are only read.

mod blocks;
mod breakpoints;
mod cache;
mod map;
mod names;
#[allow(unsafe_code)]
mod probe;
mod reached;

pub use breakpoints::Breakpoints;
pub use map::{Map, Part, Scope};
pub use probe::{Block, Hit, Probe};
pub use reached::{Gain, Reached, Totals};

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", .path.display())]
    File { path: PathBuf, cause: String },
    #[error("{} has changed since the campaign ran\n  help: the map needs the same build", .0.display())]
    Changed(PathBuf),
}

fn at<T>(path: &std::path::Path, result: Result<T, impl ToString>) -> Result<T, Error> {
    result.map_err(|cause| Error::File { path: path.into(), cause: cause.to_string() })
}
