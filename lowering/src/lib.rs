//! Finding a toolchain, choosing pipelines, and running real MLIR passes in a worker process.
//!
//! A crash, a hang or a memory blow-up in the compiler kills a worker, never its caller.

mod actions;
mod callgrind;
mod cost;
mod driver;
mod gpu;
mod library;
mod llvm_text;
pub mod memcheck;
mod offer;
mod passes;
mod pipeline;
mod plan;
mod routes;
mod toolchain;
mod tools;
mod traits;
mod version;
pub mod worker;

pub use cost::{Cost, PARSING};
pub use driver::{Attempt, Driver, Failure, Form, PATTERN_MARK};
pub use gpu::{Platform, TO_BINARY, Target, has_kernels, is_for_a_gpu, to_binary};
use library::LibraryDriver;
pub use library::serve_compiler;
pub use memcheck::{Memcheck, MemoryError};
pub use offer::Offer;
pub use passes::{optimization_passes, promises_deallocation};
pub use pipeline::{Pass, Pipeline, PipelineError, for_a_shell};
pub use plan::Plan;
pub use routes::default_lowering;
pub use toolchain::{Toolchain, ToolchainError, Wish};
use tools::ToolsDriver;
pub use version::Version;
