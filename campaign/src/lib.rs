//! Many cases: jobs, counters and checkpoints.
//!
//! A harness examines one case, and keeps the findings. [`Campaign`] feeds it numbered cases on every core, and
//! cargo-fuzz feeds it libFuzzer's bytes.
#![forbid(unsafe_code)]

mod campaign;
mod harness;
mod ledger;
mod libfuzzer;

pub use campaign::{Campaign, Event, Settings, Summary};
use harness::{Exam, Examined, Harness};
pub use libfuzzer::examine_for_libfuzzer;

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
    #[error("cannot start a job: {0}")]
    Thread(std::io::Error),
}
