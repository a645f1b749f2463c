//! `bench` and `compare`: how fast a build lowers, and how two builds differ in their output and their speed.
#![forbid(unsafe_code)]

mod bench;
mod build;
mod compare;

pub use bench::Bench;
pub use bench::workload::{WORKLOADS, Workload};
pub use build::Build;
pub use compare::{Compared, Comparison, Ratio, Speed, Tally};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Toolchain(#[from] plumb_lowering::ToolchainError),
    #[error(transparent)]
    Store(#[from] plumb_reports::StoreError),
    #[error(transparent)]
    Check(#[from] plumb_check::Error),
    #[error(transparent)]
    Vocabulary(#[from] plumb_generator::VocabularyError),
    #[error(transparent)]
    Campaign(#[from] plumb_campaign::Error),
    #[error(transparent)]
    Audit(#[from] plumb_audit::Error),
    #[error("nothing of {0} gets through the passes: {1}")]
    NoWorkload(String, String),
    #[error("it was interrupted, so the comparison is not complete")]
    Interrupted,
    #[error("cannot start a job: {0}")]
    Thread(#[from] std::io::Error),
}
