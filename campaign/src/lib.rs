//! Many cases: jobs, counters and checkpoints, the audits, timing, and two builds side by side.
//!
//! A harness examines one case, and keeps the findings. [`Campaign`] feeds it numbered cases on every core, and
//! cargo-fuzz feeds it libFuzzer's bytes.
#![forbid(unsafe_code)]

mod audit;
mod bench;
mod campaign;
mod compare;
mod descriptors;
mod guide;
mod harness;
mod ledger;
mod libfuzzer;
mod seeds;
mod speculation;

pub use audit::{Audit, Audited, DIALECTS};
pub use bench::Bench;
pub use bench::workload::{WORKLOADS, Workload};
pub use campaign::{Campaign, Event, Settings, Summary};
pub use compare::{Compared, Comparison, Ratio, Speed, Tally};
use harness::{Exam, Examined, Harness};
pub use libfuzzer::FuzzTarget;
pub use seeds::SeedText;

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
    #[error("{} holds a campaign on another build of this version, or on this one before it was rebuilt\n  help: choose another folder with `--out`; `triage` on this one says which findings are fixed", .0.display())]
    OtherBuild(std::path::PathBuf),
    #[error(
        "the toolchain has been rebuilt while the campaign ran\n  help: what was found is saved; fuzz a copy of the build, or start anew in another folder"
    )]
    Rebuilt,
    #[error(transparent)]
    Passes(#[from] plumb_lowering::PipelineError),
    #[error(
        "cannot read the toolchain's op definitions: {0}\n  help: they come with its headers; on Debian, in libmlir-22-dev and llvm-22"
    )]
    NoDefinitions(String),
    #[error("`{0}` is no op with optional attributes in the dialects that are audited")]
    NoSuchOp(String),
    #[error("`{0}` is not among the ops that are known to be undefined for some operands")]
    NeverUndefined(String),
    #[error("this toolchain lowers no DMA descriptor: {0}\n  help: the ops are in MLIR 22 and later")]
    NoDescriptors(String),
    #[error("the folder has reached its limit of {0} findings\n  help: choose another with `--out`")]
    Full(usize),
    #[error("nothing of {0} gets through the passes: {1}")]
    NoWorkload(String, String),
    #[error("it was interrupted, so the comparison is not complete")]
    Interrupted,
    #[error("{0}: {1}")]
    Setting(&'static str, String),
    #[error("cannot start a job: {0}")]
    Thread(std::io::Error),
}

/// The oracle recurses at each call and each region.
const STACK: usize = 16 << 20;

/// Runs a job on so many threads, and waits for all of them.
fn on_jobs(count: usize, job: impl Fn() -> Result<(), Error> + Sync) -> Result<(), Error> {
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, &job).map_err(Error::Thread);
        let jobs = (0..count).map(start).collect::<Result<Vec<_>, _>>()?;
        jobs.into_iter().try_for_each(|job| job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
