//! The three audits, each of which walks all of something that a toolchain has: the optional attributes of its ops, the
//! ops that can be undefined, and AMD's DMA descriptors.
#![forbid(unsafe_code)]

mod attributes;
pub mod descriptors;
mod speculation;

pub use attributes::DIALECTS;
use plumb_campaign::locked;
use plumb_check::{Tools, Verdict};
use plumb_diagnose::Reproducer;
use plumb_lowering::Toolchain;
use plumb_reports::{Counters, Finding, Folder, Known, OtherBuilds, Store};
use plumb_sandbox::Memcheck;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

pub struct Audit<'a> {
    pub toolchain: &'a Toolchain,
    pub memcheck: Option<&'a Memcheck>,
    pub known: &'a Known,
    pub out: &'a Path,
}

#[derive(Default)]
pub struct Audited {
    /// A case is one variant of one instance.
    pub counters: Counters,
    pub findings: BTreeMap<String, Finding>,
    /// For each op, how many instances of it were lowered, or why none was.
    pub ops: BTreeMap<String, Result<usize, String>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Toolchain(#[from] plumb_lowering::ToolchainError),
    #[error(transparent)]
    Store(#[from] plumb_reports::StoreError),
    #[error(transparent)]
    Check(#[from] plumb_check::Error),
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
    #[error("cannot start a job: {0}")]
    Thread(#[from] std::io::Error),
}

impl Audited {
    /// Counts an instance that has been checked, under the verdict of its first fault.
    fn count(&mut self, faults: &[Reproducer]) {
        self.counters.count_verdict(faults.first().map_or(Verdict::Agree, |fault| fault.diagnosis.verdict));
        self.counters.judged += 1;
    }

    /// Notes that an instance of an op was examined, or why it could not be.
    fn note<T>(&mut self, op: &str, examined: &Result<T, String>) {
        match examined {
            Ok(_) => {
                let earlier = if let Some(Ok(count)) = self.ops.get(op) { *count } else { 0 };
                self.ops.insert(op.into(), Ok(earlier + 1));
            }
            Err(why) => {
                self.ops.entry(op.into()).or_insert_with(|| Err(why.clone()));
            }
        }
    }
}

impl Audit<'_> {
    /// Writes a fault up, or counts it for the finding that has its id.
    pub fn record(
        &self,
        tools: &mut Tools,
        store: &Store,
        audited: &Mutex<Audited>,
        fault: Reproducer,
        progress: &impl Fn(&str, Option<&Finding>),
    ) -> Result<(), Error> {
        if let Some(finding) = locked(audited).findings.get_mut(&fault.diagnosis.id) {
            finding.hits += 1;
            return Ok(());
        }
        let Folder { finding, files } =
            Folder::written_up(tools, self.toolchain, self.known, &fault, Some(&fault), OtherBuilds::Asked);
        let finding = Finding { hits: 1, ..store.record(finding, &files)? };
        progress(finding.op.as_deref().unwrap_or_default(), Some(&finding));
        locked(audited).findings.insert(finding.id.clone(), finding);
        Ok(())
    }
}
