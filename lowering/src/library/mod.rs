//! The `library` driver: MLIR's C API, loaded once into a long-lived worker.

#[allow(unsafe_code)]
mod capi;
pub(crate) mod link;
pub(crate) mod plugins;
mod server;
mod test_archives;

use crate::actions::without_namespaces;
use crate::cost::{Cost, PARSING, TRANSLATING, VERIFYING};
use crate::driver::Driver;
use crate::failure::{Attempt, Failure, complaint};
use crate::ir::Form;
use crate::patterns::PatternCounts;
use crate::pipeline::Pass;
use crate::version::Version;
use plumb_coverage::{Hit, Probe};
use plumb_sandbox::memcheck::ErrorCounts;
use plumb_sandbox::{Callgrind, Fate, Limits, Memcheck, MemoryError, Worker, Writes, take_peak_memory};
use server::{Abilities, Refusal, Reply, Request};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A context never frees its types and attributes, so a worker is replaced after this many modules.
const MODULES_PER_WORKER: usize = 4_000;

pub(crate) struct LibraryDriver {
    library: PathBuf,
    version: Version,
    writes: Writes,
    memcheck: Option<Memcheck>,
    error_counts: ErrorCounts,
    memory_errors: Vec<MemoryError>,
    abilities: Abilities,
    worker: Option<Worker<Request, Result<Reply, Refusal>>>,
    /// It is dropped after the worker, which writes into its folder as it ends.
    callgrind: Option<Callgrind>,
    probe: Option<Probe>,
    modules: usize,
    /// The passes that have run so far, and how often a worker has had to set them up again.
    passes: BTreeSet<Pass>,
    deaths: u32,
    marked: Vec<String>,
    disabled: Option<String>,
    limits: Limits,
}

impl LibraryDriver {
    pub fn new(library: &Path, version: &Version, writes: Writes, memcheck: Option<&Memcheck>) -> Self {
        Self {
            library: library.into(),
            version: version.clone(),
            writes,
            memcheck: memcheck.cloned(),
            error_counts: ErrorCounts::default(),
            memory_errors: Vec::new(),
            abilities: Abilities::default(),
            worker: None,
            callgrind: None,
            probe: None,
            modules: 0,
            passes: BTreeSet::new(),
            deaths: 0,
            marked: Vec::new(),
            disabled: None,
            limits: Limits::default(),
        }
    }

    /// The most bytes that the worker has had resident since the last call.
    fn take_peak_memory(&mut self) -> Result<u64, Failure> {
        self.call(&Request::Ready).map(|reply| take_peak_memory(reply.process))
    }

    pub fn under(self, callgrind: Callgrind) -> Self {
        Self { callgrind: Some(callgrind), ..self }
    }

    pub fn with_probe(self, probe: Option<Probe>) -> Self {
        Self { probe, ..self }
    }

    fn is_under_valgrind(&self) -> bool {
        self.memcheck.is_some() || self.callgrind.is_some()
    }

    /// That of the last request.
    fn take_cost(&self) -> f64 {
        match &self.callgrind {
            Some(callgrind) => callgrind.take() as f64,
            None => self.worker.as_ref().map_or(0.0, |worker| worker.last_time().as_secs_f64()),
        }
    }

    fn call(&mut self, request: &Request) -> Result<Reply, Failure> {
        let worker = match self.worker.take().filter(|worker| !worker.is_lost()) {
            Some(worker) => worker,
            None => self.start().map_err(Failure::Unavailable)?,
        };
        let limits = if self.is_under_valgrind() { Memcheck::stretched(self.limits) } else { self.limits };
        let worker = self.worker.insert(worker);
        let reply = worker.call(request, limits);
        if self.memcheck.is_some() {
            self.memory_errors.extend(self.error_counts.read(&worker.output()));
        }
        let reply = reply.map_err(|death| {
            self.deaths += 1;
            self.error_counts = ErrorCounts::default();
            let (pass, attempt) = server::whereabouts(&death.output);
            match Failure::of_death(death) {
                Failure::Died { death, .. } => Failure::Died { death, pass, attempt },
                other => other,
            }
        })?;
        reply.map_err(|refusal| match refusal {
            Refusal::Refused(message) => Failure::Refused(message),
            // LLVM's option parser prints its complaint instead of returning it.
            Refusal::BadPass(message) => Failure::Refused(complaint(&(worker.output() + &message))),
            Refusal::Invalid(message) => Failure::Invalid(message),
        })
    }

    /// The text is empty unless a form is asked for.
    fn run(&mut self, passes: &[Pass], form: Option<Form>) -> Result<String, Failure> {
        let reply = self.call(&Request::Apply(passes.into(), form))?;
        for pass in passes {
            if !self.passes.contains(pass) {
                self.passes.insert(pass.clone());
            }
        }
        Ok(self.version.with_kinds_marked(reply.text))
    }

    fn start(&mut self) -> Result<Worker<Request, Result<Reply, Refusal>>, String> {
        let counted = self.callgrind.as_ref().map(|callgrind| callgrind.worker("compiler"));
        let worker = match counted.or(self.memcheck.as_ref().map(|memcheck| memcheck.worker("compiler"))) {
            Some(mut command) => Worker::start(self.writes, command.arg(&self.library)),
            None => Worker::spawn(self.writes, || server::start(&self.library, &self.passes, self.probe.as_ref())),
        };
        let mut worker = worker.map_err(|error| error.to_string())?;
        self.error_counts = ErrorCounts::default();
        let ready = worker.call(&Request::Ready, Memcheck::stretched(Limits::default()));
        self.error_counts.read(&worker.output());
        match ready {
            Ok(Ok(Reply { abilities, .. })) => {
                self.abilities = abilities;
                Ok(worker)
            }
            Ok(Err(Refusal::Refused(why) | Refusal::BadPass(why) | Refusal::Invalid(why))) => Err(why),
            Err(death) => Err(format!("loading {}, it {death}", self.library.display())),
        }
    }
}

impl Driver for LibraryDriver {
    fn version(&self) -> &Version {
        &self.version
    }

    fn load(&mut self, source: &[u8], name: &str) -> Result<(), Failure> {
        if self.modules >= MODULES_PER_WORKER {
            self.restart();
        }
        let may_retry = self.modules > 0 && !self.is_under_valgrind();
        self.modules += 1;
        // Forks inherit the passes that their worker set up. Now and then a new worker takes in those seen since.
        if !self.is_under_valgrind() && self.deaths >= 4 && self.deaths.is_power_of_two() {
            self.worker = None;
            self.deaths += 1;
        }
        let request = Request::Load {
            source: source.into(),
            name: name.into(),
            marked: self.marked.clone(),
            disabled: self.disabled.clone(),
        };
        let loaded = self.call(&request).map(drop);
        let has_crashed = matches!(&loaded, Err(Failure::Died { death, .. }) if matches!(death.fate, Fate::Signal(_)));
        // A pass may have damaged the worker's memory on an earlier module. The next call gets a fresh fork.
        if has_crashed && may_retry { self.call(&request).map(drop) } else { loaded }
    }

    fn has_dialect(&mut self, name: &str) -> bool {
        self.call(&Request::LoadDialect(name.into())).is_ok()
    }

    fn validate(&mut self, pass: &Pass) -> Result<(), Failure> {
        self.call(&Request::Validate(pass.clone())).map(drop)
    }

    fn offers(&mut self, pass: &Pass) -> bool {
        self.passes.contains(pass) || self.validate(pass).is_ok()
    }

    fn apply(&mut self, passes: &[Pass]) -> Result<(), Failure> {
        self.run(passes, None).map(drop)
    }

    fn apply_and_print(&mut self, passes: &[Pass], form: Form) -> Result<String, Failure> {
        self.run(passes, Some(form))
    }

    fn apply_counting(&mut self, passes: &[Pass], form: Form) -> Result<(String, Option<PatternCounts>), Failure> {
        let Reply { text, patterns, .. } = self.call(&Request::Count(passes.into(), form))?;
        Ok((self.version.with_kinds_marked(text), self.abilities.has_hooks.then_some(patterns)))
    }

    fn trace(&mut self, pass: &Pass) -> Result<Vec<Attempt>, Failure> {
        self.call(&Request::Trace(pass.clone(), self.version.announces_conversions())).map(|reply| reply.attempts)
    }

    fn snapshot(&mut self, pass: &Pass, moment: usize, form: Form) -> Result<Option<String>, Failure> {
        match self.call(&Request::Snapshot(pass.clone(), moment, form)) {
            Ok(reply) => Ok(Some(self.version.with_kinds_marked(reply.text)).filter(|text| !text.is_empty())),
            // The rest of the pass may well die of IR that does not verify.
            Err(Failure::Died { death, .. }) if server::breakage(&death.output).is_some() => {
                Err(Failure::Invalid(server::breakage(&death.output).unwrap_or_default().into()))
            }
            Err(other) => Err(other),
        }
    }

    fn print(&mut self, form: Form) -> Result<String, Failure> {
        self.call(&Request::Print(form)).map(|reply| self.version.with_kinds_marked(reply.text))
    }

    fn translate(&mut self) -> Result<String, Failure> {
        match self.call(&Request::Translate) {
            Ok(Reply { text, .. }) => Ok(self.version.respelled(text)),
            Err(Failure::Died { .. }) if !self.abilities.refuses_gracefully => {
                Err(Failure::Refused("it cannot be translated".into()))
            }
            Err(failure) => Err(failure),
        }
    }

    fn measure(&mut self, source: &str, passes: &[Pass], translates: bool) -> Result<Cost, Failure> {
        // Setting a pass up and dropping the last module are no part of any stage.
        passes.iter().try_for_each(|pass| self.validate(pass))?;
        self.load(b"", "")?;
        self.take_peak_memory()?;
        self.take_cost();
        let load = Request::Load { source: source.into(), name: "workload".into(), marked: Vec::new(), disabled: None };
        let runs = passes.iter().map(|pass| (&*pass.name, Request::Run(pass.clone())));
        let mut cost = Cost::default();
        for (stage, request) in
            [(PARSING, load)].into_iter().chain(runs).chain([(VERIFYING, Request::Apply(Vec::new(), None))])
        {
            self.call(&request)?;
            cost.add(stage, self.take_cost());
        }
        if translates {
            cost.llvm_ir = Some(self.translate()?);
            cost.add(TRANSLATING, self.take_cost());
        }
        Ok(Cost { peak_memory: self.take_peak_memory()?, ..cost })
    }

    fn take_memory_errors(&mut self) -> Vec<MemoryError> {
        std::mem::take(&mut self.memory_errors)
    }

    fn take_hits(&mut self) -> Vec<Hit> {
        let shortened = |hit| match hit {
            Hit::Tried(pattern) => Hit::Tried(without_namespaces(&pattern)),
            Hit::Applied(rewrite) => Hit::Applied(without_namespaces(&rewrite)),
            other => other,
        };
        self.probe.iter_mut().flat_map(Probe::take).map(shortened).collect()
    }

    fn can_mark(&mut self) -> bool {
        (self.worker.is_some() || self.call(&Request::Ready).is_ok()) && self.abilities.has_hooks
    }

    fn mark(&mut self, patterns: &[String]) {
        patterns.clone_into(&mut self.marked);
    }

    fn disable(&mut self, pattern: Option<&str>) {
        self.disabled = pattern.map(Into::into);
    }

    fn limit(&mut self, limits: Limits) {
        self.limits = limits;
    }

    fn restart(&mut self) {
        self.modules = 0;
        self.error_counts = ErrorCounts::default();
        self.worker.iter_mut().for_each(Worker::refresh);
    }
}

/// The whole life of a process that [`Memcheck::worker`] has started as a `compiler`.
pub fn serve_compiler(library: &Path) {
    plumb_sandbox::serve(|| server::start_warm(library));
}
