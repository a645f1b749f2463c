//! `compare`: the same cases through two builds, for their output and their speed. The tested build comes first in each
//! pair, and the baseline second.

mod case;
mod descriptors;
mod outputs;
mod speed;

use crate::bench::workload::{DESCRIPTORS, Workload, focus, shared_config};
use crate::{Build, Error};
use outputs::Outputs;
use plumb_audit::Audit;
use plumb_campaign::{Harness, on_jobs};
use plumb_generator::{Config, Focus, Seed};
use plumb_lowering::{Pipeline, Toolchain};
use plumb_reports::{Finding, Known, Store};
use serde::Serialize;
pub use speed::{Ratio, Speed};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

pub struct Comparison<'a> {
    /// Both have the same driver.
    pub toolchains: &'a [Toolchain; 2],
    pub known: &'a Known,
    pub out: &'a Path,
    pub seed: u64,
    pub cases: u64,
    /// The user's own functions, which are mutated in place of generating programs.
    pub seeds: &'a [Seed],
    /// When the comparison of outputs has to end.
    pub deadline: Option<Instant>,
    pub jobs: usize,
    pub passes: Option<&'a Pipeline>,
    pub interrupted: &'a AtomicBool,
    /// Is told what comes next.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

/// Each case is in one of these counts.
#[derive(Default, Serialize)]
pub struct Tally {
    pub cases: u64,
    pub identical: u64,
    pub same_meaning: u64,
    /// Each has a finding on one side.
    pub different_meaning: u64,
    /// A side has refused it, or the oracle cannot judge what that made of it.
    pub not_comparable: u64,
    /// The IR differs, and only one side had a fault, which did not show again.
    pub unconfirmed: u64,
    /// A build differs from itself.
    pub unstable: u64,
    /// For each stage, the cases whose IR first differs after it.
    pub first_differs_after: BTreeMap<String, u64>,
}

#[derive(Default, Serialize)]
pub struct Compared {
    #[serde(flatten)]
    pub tally: Tally,
    /// The faults that only the tested build has.
    pub findings: Vec<Finding>,
    /// Those that only the baseline has.
    pub fixed: Vec<Finding>,
    /// Those that both have, and that some case has met in only one.
    pub shared: Vec<Finding>,
    /// The folder of a small program whose IR differs with the same meaning.
    pub example: Option<PathBuf>,
}

impl Tally {
    /// The cases whose IR differs.
    pub fn differing(&self) -> u64 {
        self.cases - self.identical - self.unstable
    }
}

impl Comparison<'_> {
    fn builds(&self) -> Result<[Build; 2], Error> {
        let start = |toolchain| {
            let mut build = Build::new(toolchain)?;
            if let Some(passes) = self.passes {
                build.tools.validate(&passes.0)?;
            }
            Ok::<_, Error>(build)
        };
        Ok([start(&self.toolchains[0])?, start(&self.toolchains[1])?])
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// A rebuilt toolchain gets a folder of its own.
    fn folder(&self, side: usize) -> PathBuf {
        self.out.join(format!("{}-{:.8}", ["tested", "baseline"][side], self.toolchains[side].fingerprint()))
    }

    /// Compares the IR of generated cases. What `asked` leaves open is as in the programs of these workloads.
    pub fn outputs(&self, asked: Focus, workloads: &[String]) -> Result<Compared, Error> {
        let foci: Vec<Focus> = workloads.iter().filter_map(|name| focus(name)).collect();
        let mut compared = Compared::default();
        let open = |side: usize| {
            let store = Store::open(&self.folder(side))?;
            Ok::<_, Error>((store.lock()?, Harness::open(store, &self.toolchains[side], self.known.clone(), true)?))
        };
        let mut builds = self.builds()?;
        let (_own_lock, own) = open(0)?;
        let (_other_lock, other) = open(1)?;
        if workloads.is_empty() || !foci.is_empty() {
            let targets: BTreeSet<_> = foci.iter().flat_map(|focus| focus.targets.clone()).collect();
            let targets = targets.into_iter().collect();
            let dialects = foci.into_iter().flat_map(|focus| focus.dialects).collect();
            let config = shared_config(&mut builds, &asked.or(Focus { targets, dialects, ..Focus::default() }))?;
            let config = &Config { aim: self.passes.cloned().unwrap_or_default().0, ..config };
            let harnesses = &[own, other];
            let outputs = Outputs { comparison: self, config, harnesses, next: 0.into(), seen: Default::default() };
            on_jobs(self.jobs, || outputs.job())?;
            outputs.conclude(&mut compared)?;
        }
        if workloads.iter().any(|name| name == DESCRIPTORS) {
            let audit =
                Audit { toolchain: &self.toolchains[0], memcheck: None, known: self.known, out: &self.folder(0) };
            descriptors::compare(&audit, &mut builds, self.out, &mut compared)?;
        }
        Ok(compared)
    }

    /// Times these workloads. With `counter`, which is this program, it counts their instructions instead.
    pub fn speed(&self, names: &[String], rounds: usize, counter: Option<&Path>) -> Result<Vec<Speed>, Error> {
        let mut builds = self.builds()?;
        let workloads = names.iter().map(|name| Workload::generated(name, self.passes, &mut builds));
        let workloads = workloads.collect::<Result<Vec<_>, _>>()?;
        let start = &|| match counter {
            _ if self.interrupted.load(Relaxed) => Err(Error::Interrupted),
            Some(program) => {
                Ok([Build::counting(&self.toolchains[0], program)?, Build::counting(&self.toolchains[1], program)?])
            }
            None => self.builds(),
        };
        speed::compare(&workloads, rounds, counter.is_some(), start, self.progress)
    }
}
