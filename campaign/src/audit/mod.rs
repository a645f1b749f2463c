//! `audit attributes`: each optional attribute of each op, absent, at its default and at other values.

mod definitions;
mod instance;
mod search;
mod values;
mod variants;

use crate::Error;
pub use definitions::DIALECTS;
use definitions::Definition;
use instance::Instance;
use plumb_check::{Checker, Detours, Patience};
use plumb_lowering::worker::cpu_time;
use plumb_lowering::{Memcheck, Toolchain};
use plumb_reports::{Case, Counters, Finding, Known, Store, Triage};
use search::Search;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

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

impl Audit<'_> {
    /// With no `ops`, it takes every op of the dialects. `progress` is told of the ops as they are begun, and of each new finding.
    pub fn attributes(
        &self,
        dialects: &[String],
        ops: &[String],
        jobs: usize,
        progress: &(impl Fn(&str, Option<&Finding>) + Sync),
    ) -> Result<Audited, Error> {
        let (started, mut definitions) = (cpu_time(), Vec::new());
        let is_wanted = |name: &str| ops.is_empty() || ops.iter().any(|op| op.starts_with(name));
        for dialect in dialects.iter().filter(|dialect| is_wanted(&format!("{dialect}."))) {
            definitions.extend(definitions::read(self.toolchain, dialect).map_err(Error::NoDefinitions)?);
        }
        definitions.retain(|op| ops.is_empty() || ops.contains(&op.name));
        if let Some(op) = ops.iter().find(|&name| definitions.iter().all(|op| op.name != *name)) {
            return Err(Error::NoSuchOp(op.clone()));
        }
        let (store, audited, jobs) = (Store::open(self.out)?, Mutex::default(), jobs.min(definitions.len()));
        let pending = Mutex::new(definitions.into_iter());
        let next = || pending.lock().unwrap_or_else(PoisonError::into_inner).next();
        crate::on_jobs(jobs, || self.job(&next, &store, &audited, progress))?;
        let mut audited: Audited = audited.into_inner().unwrap_or_else(PoisonError::into_inner);
        audited.counters.cpu_seconds = (cpu_time() - started).as_secs_f64();
        Ok(audited)
    }

    /// Writes a case up, or counts it for the finding that has its id.
    pub(crate) fn record(
        &self,
        checker: &mut Checker,
        store: &Store,
        audited: &Mutex<Audited>,
        case: Case,
        progress: &impl Fn(&str, Option<&Finding>),
    ) -> Result<(), Error> {
        let audited = || audited.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(finding) = audited().findings.get_mut(&case.finding.id) {
            finding.hits += 1;
            return Ok(());
        }
        let (toolchain, known, detours) = (self.toolchain, self.known, &Detours::default());
        let triage = Triage { toolchain, known, detours, patience: Patience::Ample, has_time: &|| false };
        let (finding, files) = triage.folder(checker, &case, Some(&case), true);
        let finding = Finding { hits: 1, ..store.record(finding, &files)? };
        progress(finding.op.as_deref().unwrap_or_default(), Some(&finding));
        audited().findings.insert(finding.id.clone(), finding);
        Ok(())
    }

    fn job(
        &self,
        next: &impl Fn() -> Option<Definition>,
        store: &Store,
        audited: &Mutex<Audited>,
        progress: &impl Fn(&str, Option<&Finding>),
    ) -> Result<(), Error> {
        let (mut checker, seeds) = (Checker::under(self.toolchain, self.memcheck)?, Instance::seeds());
        let record = |checker: &mut Checker, case| self.record(checker, store, audited, case, progress);
        let audited = || audited.lock().unwrap_or_else(PoisonError::into_inner);
        checker.read(b"", "")?;
        let mut unproven = Vec::new();
        while let Some(mut op) = next() {
            progress(&op.name, None);
            // Each op is searched afresh, so that what is found does not depend on the job that gets it.
            let mut search = Search::default();
            op.attrs.iter_mut().for_each(|attr| attr.values.retain(|value| search.parses(&mut checker, value)));
            let mut seeded = |seed: &Instance| {
                checker.read(seed.text().as_bytes(), "seed").ok().and_then(|module| seed.route(&mut checker, &module))
            };
            let mut instances: Vec<_> =
                seeds.iter().filter(|seed| seed.op == op.name).filter_map(&mut seeded).collect();
            let reached = if instances.is_empty() {
                search.find(&mut checker, &op).map(|found| instances.push(found))
            } else {
                Ok(())
            };
            for (instance, passes) in &instances {
                let (counters, cases) = variants::examine(&mut checker, &op, instance, passes, &mut unproven)?;
                audited().counters.add(counters);
                cases.into_iter().try_for_each(|case| record(&mut checker, case))?;
            }
            audited().ops.insert(op.name, reached.map(|()| instances.len()));
        }
        // These come last, since another op may have shown which attribute the same fault is about.
        unproven.into_iter().try_for_each(|case| record(&mut checker, case))
    }
}
