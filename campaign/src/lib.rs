//! Many cases: jobs, feedback and checkpoints.
//!
//! A [`Harness`] examines one case, and keeps the findings. [`Campaign`] feeds it numbered cases on every core, and
//! cargo-fuzz feeds it libFuzzer's bytes.
#![forbid(unsafe_code)]

mod baseline;
mod campaign;
mod harness;
mod jobs;
mod ledger;
mod libfuzzer;
mod memory;
mod workers;

pub use baseline::{carried, is_fixed};
pub use campaign::{Campaign, Event, Settings, Summary, limits};
pub use harness::{Exam, Examined, Harness, Origin};
pub use jobs::{contained, locked, on_jobs};
pub use libfuzzer::FuzzTarget;
pub use workers::Workers;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Toolchain(#[from] plumb_lowering::ToolchainError),
    #[error(transparent)]
    Store(#[from] plumb_reports::StoreError),
    #[error(transparent)]
    Check(#[from] plumb_check::Error),
    #[error("{} holds a campaign on MLIR {stored}, and this is MLIR {current}\n  help: choose another folder with `--out`", .folder.display())]
    OtherToolchain { folder: std::path::PathBuf, stored: String, current: String },
    #[error(
        "the toolchain has been rebuilt while the campaign ran\n  help: what was found is saved; run the same command again, or fuzz a copy of the build"
    )]
    Rebuilt,
    #[error(transparent)]
    Passes(#[from] plumb_lowering::PipelineError),
    #[error(transparent)]
    Vocabulary(#[from] plumb_generator::VocabularyError),
    #[error("the folder has reached its limit of {0} findings\n  help: choose another with `--out`")]
    Full(usize),
    #[error("{0}: {1}")]
    Setting(&'static str, String),
    #[error("cannot start a job: {0}")]
    Thread(#[from] std::io::Error),
}
