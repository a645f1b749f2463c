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
use plumb_lowering::Pipeline;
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
        let started = cpu_time();
        let mut definitions = Vec::new();
        let is_wanted = |name: &str| ops.is_empty() || ops.iter().any(|op| op.starts_with(name));
        for dialect in dialects.iter().filter(|dialect| is_wanted(&format!("{dialect}."))) {
            definitions.extend(definitions::read(self.toolchain, dialect).map_err(Error::NoDefinitions)?);
        }
        definitions.retain(|op| ops.is_empty() || ops.contains(&op.name));
        if let Some(op) = ops.iter().find(|&name| definitions.iter().all(|op| op.name != *name)) {
            return Err(Error::NoSuchOp(op.clone()));
        }
        let store = Store::open(self.out)?;
        let audited = Mutex::default();
        let jobs = jobs.min(definitions.len());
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
        let mut tools = Tools::under(self.toolchain, self.memcheck)?;
        let seeds = Instance::seeds();
        tools.read(b"", "")?;
        let mut unproven = Vec::new();
        while let Some(mut op) = next() {
            progress(&op.name, None);
            // Each op is searched afresh, so that what is found does not depend on the job that gets it.
            let mut search = Search::default();
            for attr in &mut op.attrs {
                attr.values.retain(|value| search.parses(&mut tools, value));
            }
            let instances = instances_of(&mut tools, &op, &seeds, &mut search);
            for (instance, passes) in instances.iter().flatten() {
                let (counters, faults) = variants::examine(&mut tools, &op, instance, passes, &mut unproven)?;
                locked(audited).counters.add(counters);
                for fault in faults {
                    self.record(&mut tools, store, audited, fault, progress)?;
                }
            }
            locked(audited).ops.insert(op.name, instances.map(|instances| instances.len()));
        }
        // These come last, since another op may have shown which attribute the same fault is about.
        for fault in unproven {
            self.record(&mut tools, store, audited, fault, progress)?;
        }
        Ok(())
    }
}

/// The op's seeds that can be lowered, or else the one instance that the search finds. Each comes with its passes.
fn instances_of(
    tools: &mut Tools,
    op: &Definition,
    seeds: &[Instance],
    search: &mut Search,
) -> Result<Vec<(Instance, Pipeline)>, String> {
    let mut instances = Vec::new();
    for seed in seeds.iter().filter(|seed| seed.op == op.name) {
        if let Ok(module) = tools.read(seed.text().as_bytes(), "seed") {
            instances.extend(seed.find_lowering(tools, &module));
        }
    }
    if instances.is_empty() {
        instances.push(search.find(tools, op)?);
    }
    Ok(instances)
}
