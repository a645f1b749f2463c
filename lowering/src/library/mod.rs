//! The `library` driver: MLIR's C API, loaded once into a long-lived worker.

#[allow(unsafe_code)]
mod capi;
mod link;
mod server;

use crate::worker::{Limits, Worker};
use crate::{Attempt, Driver, Failure, Form, Pass, Toolchain, ToolchainError};
use server::{Refusal, Reply, Request};
use std::collections::HashSet;
use std::path::PathBuf;

/// A context never frees its types and attributes, so a worker is replaced after this many modules.
const MODULES_PER_WORKER: usize = 4_000;

pub struct LibraryDriver {
    library: PathBuf,
    worker: Option<Worker<Request, Result<Reply, Refusal>>>,
    modules: usize,
    /// The passes that have run so far, and how often a worker has had to set them up again.
    passes: HashSet<Pass>,
    deaths: u32,
    marked: Vec<String>,
    disabled: Option<String>,
    limits: Limits,
}

impl LibraryDriver {
    /// The first driver for a toolchain links its C API, which takes a few seconds.
    pub fn new(toolchain: &Toolchain) -> Result<Self, ToolchainError> {
        let library = link::shared_library(toolchain)?;
        Ok(Self {
            library,
            worker: None,
            modules: 0,
            passes: HashSet::new(),
            deaths: 0,
            marked: Vec::new(),
            disabled: None,
            limits: Limits::default(),
        })
    }

    fn call(&mut self, request: &Request) -> Result<Reply, Failure> {
        let worker = match self.worker.take().filter(|worker| !worker.is_lost()) {
            Some(worker) => worker,
            None => self.start().map_err(Failure::Unavailable)?,
        };
        let worker = self.worker.insert(worker);
        let reply = worker.call(request, self.limits).map_err(|death| {
            self.deaths += 1;
            let (pass, attempt) = server::whereabouts(&death.output);
            Failure::Died { death: Box::new(death), pass, attempt }
        })?;
        reply.map_err(|refusal| match refusal {
            Refusal::Refused(message) => Failure::Refused(message),
            // LLVM's option parser prints its complaint instead of returning it.
            Refusal::BadPass(message) => Failure::Refused(complaint(&(worker.output() + &message))),
            Refusal::Invalid(message) => Failure::Invalid(message),
        })
    }

    fn start(&mut self) -> Result<Worker<Request, Result<Reply, Refusal>>, String> {
        let mut worker =
            Worker::spawn(|| server::start(&self.library, &self.passes)).map_err(|error| error.to_string())?;
        match worker.call(&Request::Ready, Limits::default()) {
            Ok(Ok(_)) => Ok(worker),
            Ok(Err(Refusal::Refused(why) | Refusal::BadPass(why) | Refusal::Invalid(why))) => Err(why),
            Err(death) => Err(format!("loading {}, it {death}", self.library.display())),
        }
    }
}

impl Driver for LibraryDriver {
    fn load(&mut self, source: &[u8], name: &str) -> Result<(), Failure> {
        if self.modules >= MODULES_PER_WORKER {
            self.restart();
        }
        self.modules += 1;
        // Forks inherit the passes that their worker set up. Now and then a new worker takes in those seen since.
        if self.deaths >= 4 && self.deaths.is_power_of_two() {
            (self.worker, self.deaths) = (None, self.deaths + 1);
        }
        self.call(&Request::Load {
            source: source.into(),
            name: name.into(),
            marked: self.marked.clone(),
            disabled: self.disabled.clone(),
        })
        .map(drop)
    }

    fn validate(&mut self, pass: &Pass) -> Result<(), Failure> {
        self.call(&Request::Validate(pass.clone())).map(drop)
    }

    fn apply(&mut self, passes: &[Pass]) -> Result<(), Failure> {
        self.call(&Request::Apply(passes.into()))?;
        self.passes.extend(passes.iter().cloned());
        Ok(())
    }

    fn trace(&mut self, pass: &Pass) -> Result<Vec<Attempt>, Failure> {
        self.call(&Request::Trace(pass.clone())).map(|reply| reply.attempts)
    }

    fn snapshot(&mut self, pass: &Pass, moment: usize, form: Form) -> Result<Option<String>, Failure> {
        match self.call(&Request::Snapshot(pass.clone(), moment, form)) {
            Ok(reply) => Ok(Some(reply.text).filter(|text| !text.is_empty())),
            // The rest of the pass may well die of IR that does not verify.
            Err(Failure::Died { death, .. }) if server::breakage(&death.output).is_some() => {
                Err(Failure::Invalid(server::breakage(&death.output).unwrap_or_default().into()))
            }
            Err(other) => Err(other),
        }
    }

    fn print(&mut self, form: Form) -> Result<String, Failure> {
        self.call(&Request::Print(form)).map(|reply| reply.text)
    }

    fn translate(&mut self) -> Result<String, Failure> {
        self.call(&Request::Translate).map(|reply| reply.text)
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
        self.worker.iter_mut().for_each(Worker::refresh);
    }
}

/// The first line of a message about a pipeline, without its place in a text that the user never wrote.
fn complaint(message: &str) -> String {
    let line = message.trim().lines().next().unwrap_or_default();
    ["error: ", "Parser>: "].iter().find_map(|prefix| line.split_once(prefix)).map_or(line, |parts| parts.1).into()
}
