//! `audit attributes`: each optional attribute of each op, absent, at its default and at other values.

mod definitions;
mod instance;
mod search;
mod values;
mod variants;

use crate::{Audit, Audited, Error};
pub use definitions::DIALECTS;
use definitions::Definition;
use instance::Instance;
use plumb_campaign::{locked, on_jobs};
use plumb_check::Tools;
use plumb_reports::{Finding, Store};
use plumb_sandbox::cpu_time;
use search::Search;
use std::sync::{Mutex, PoisonError};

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
        let next = || locked(&pending).next();
        on_jobs(jobs, || self.job(&next, &store, &audited, progress))?;
        let mut audited: Audited = audited.into_inner().unwrap_or_else(PoisonError::into_inner);
        audited.counters.cpu_seconds = (cpu_time() - started).as_secs_f64();
        Ok(audited)
    }

    fn job(
        &self,
        next: &impl Fn() -> Option<Definition>,
        store: &Store,
        audited: &Mutex<Audited>,
        progress: &impl Fn(&str, Option<&Finding>),
    ) -> Result<(), Error> {
        let (mut tools, seeds) = (Tools::under(self.toolchain, self.memcheck)?, Instance::seeds());
        let record = |tools: &mut Tools, case| self.record(tools, store, audited, case, progress);
        let audited = || locked(audited);
        tools.read(b"", "")?;
        let mut unproven = Vec::new();
        while let Some(mut op) = next() {
            progress(&op.name, None);
            // Each op is searched afresh, so that what is found does not depend on the job that gets it.
            let mut search = Search::default();
            op.attrs.iter_mut().for_each(|attr| attr.values.retain(|value| search.parses(&mut tools, value)));
            let mut seeded = |seed: &Instance| {
                tools.read(seed.text().as_bytes(), "seed").ok().and_then(|module| seed.route(&mut tools, &module))
            };
            let mut instances: Vec<_> =
                seeds.iter().filter(|seed| seed.op == op.name).filter_map(&mut seeded).collect();
            let reached = if instances.is_empty() {
                search.find(&mut tools, &op).map(|found| instances.push(found))
            } else {
                Ok(())
            };
            for (instance, passes) in &instances {
                let (counters, cases) = variants::examine(&mut tools, &op, instance, passes, &mut unproven)?;
                audited().counters.add(counters);
                cases.into_iter().try_for_each(|case| record(&mut tools, case))?;
            }
            audited().ops.insert(op.name, reached.map(|()| instances.len()));
        }
        // These come last, since another op may have shown which attribute the same fault is about.
        unproven.into_iter().try_for_each(|case| record(&mut tools, case))
    }
}
