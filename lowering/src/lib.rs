//! Finding a toolchain, choosing pipelines, and running real MLIR passes.
//!
//! A [`Compiler`] takes [`Ir`] and gives [`Ir`]. Behind it stands MLIR's C API in a worker, or any `*-opt` binary.

mod actions;
mod binaries;
mod card;
mod compiler;
mod cost;
mod draw;
mod driven;
mod driver;
mod failure;
mod fallback;
mod gpu;
mod guard;
mod ir;
mod layout;
mod library;
mod llvm_text;
mod meaning;
mod offer;
mod passes;
mod patterns;
mod pipeline;
mod plan;
mod probed;
mod routes;
mod runner;
mod syntax;
mod toolchain;
mod tools;
mod traits;
mod trial;
mod version;

pub use actions::is_nameless;
pub use binaries::{Binaries, kernel_binaries};
pub use card::Card;
pub use compiler::{Compiler, Phase, Settings};
pub use cost::{Cost, PARSING};
pub use failure::{Attempt, Failure};
pub use gpu::{Platform, Target, has_kernels, is_for_a_gpu};
pub use guard::{FileOption, file_option_in_module, file_option_in_passes};
pub use ir::{Form, Ir, PATTERN_MARK};
pub use library::plugins::{Plugin, PluginKind};
pub use library::serve_compiler;
pub use meaning::{Meaning, Terms, Tolerance};
pub use offer::Offer;
pub use passes::{
    Drawn, Inventory, LOWER_PACKS, Property, TO_BINARY, Undrawn, is_test_pass, optimization_passes, passes_with,
};
pub use patterns::{PatternCount, PatternCounts};
pub use pipeline::{Pass, Pipeline, PipelineError, for_a_shell};
pub use plan::Plan;
pub use routes::default_lowering;
pub use runner::{Runner, RunnerError};
pub use syntax::{custom_syntax, exact_syntax, readable_syntax, renumbered};
pub use toolchain::{Toolchain, ToolchainError, Wish};
pub use trial::Trial;
pub use version::Version;
