//! Finding a toolchain, choosing pipelines, and running real MLIR passes in a worker process.
//!
//! A crash, a hang or a memory blow-up in the compiler kills a worker, never its caller.

mod driver;
mod library;
mod passes;
mod pipeline;
mod routes;
mod toolchain;
mod traits;
pub mod worker;

pub use driver::{Attempt, Driver, Failure, Form, PATTERN_MARK};
pub use library::LibraryDriver;
pub use passes::{Plan, optimization_passes, promises_deallocation};
pub use pipeline::{Pass, Pipeline, PipelineError};
pub use routes::default_lowering;
pub use toolchain::{Toolchain, ToolchainError};
