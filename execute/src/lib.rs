//! Running lowered code on the CPU, with inkwell's JIT in a worker process.
//!
//! A segfault or an endless loop costs only that run. The code can call our own runtime, and nothing else.

#[allow(unsafe_code)]
mod aggregates;
#[allow(unsafe_code)]
mod apfloat;
mod engine;
#[allow(unsafe_code)]
mod jit;
#[allow(unsafe_code)]
mod runtime;
#[allow(unsafe_code)]
mod sections;

use plumb_lowering::memcheck::ErrorCounts;
use plumb_lowering::worker::{self, Death, Limits, Worker};
use plumb_lowering::{Memcheck, MemoryError};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// LLVM keeps a little from each module, so a worker is replaced after this many.
const MODULES_PER_WORKER: usize = 4_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OptLevel {
    O0,
    O2,
}

/// The argument of one call of the runner's print functions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Printed {
    Int(i128),
    Float(f64),
}

#[derive(Debug)]
pub enum Failure {
    /// The code was not run, for this reason.
    Refused(String),
    /// LLVM died while compiling it.
    Compiling(Death),
    Running(Death),
}

#[derive(Serialize, Deserialize)]
enum Request {
    Compile {
        ir: String,
        entry: String,
        level: OptLevel,
    },
    Run,
    /// Machine code at -O0, which is thrown away.
    Emit(String),
}

type Reply = Result<Vec<Printed>, String>;

#[derive(Default)]
pub struct Jit {
    worker: Option<Worker<Request, Reply>>,
    modules: usize,
    memcheck: Option<Memcheck>,
    error_counts: ErrorCounts,
    memory_errors: Vec<MemoryError>,
}

impl Jit {
    /// One whose worker runs under valgrind.
    pub fn under(memcheck: &Memcheck) -> Self {
        Self { memcheck: Some(memcheck.clone()), ..Self::default() }
    }

    /// Under memcheck, the errors of compiled code since the last call. Those of LLVM itself are not looked at.
    pub fn take_memory_errors(&mut self) -> Vec<MemoryError> {
        std::mem::take(&mut self.memory_errors)
    }

    /// Compiles the text of LLVM IR, calls `entry`, and gives what it printed.
    pub fn run(
        &mut self,
        ir: &str,
        entry: &str,
        level: OptLevel,
        compiling: Limits,
        running: Limits,
    ) -> Result<Vec<Printed>, Failure> {
        if self.modules >= MODULES_PER_WORKER {
            self.restart();
        }
        let worker = started(&mut self.worker, self.memcheck.as_ref(), &mut self.error_counts)?;
        self.modules += 1;
        let mut call = |request, limits| {
            let Some(_) = self.memcheck else { return worker.call(&request, limits) };
            let reply = worker.call(&request, Memcheck::stretched(limits));
            self.memory_errors.extend(self.error_counts.read(&worker.output()));
            reply.inspect_err(|_| self.error_counts = ErrorCounts::default())
        };
        let reply = match call(Request::Compile { ir: ir.into(), entry: entry.into(), level }, compiling)
            .map_err(Failure::Compiling)?
        {
            Ok(_) => call(Request::Run, running).map_err(Failure::Running)?,
            refusal => refusal,
        };
        reply.map_err(Failure::Refused)
    }

    /// The CPU time to read the text of LLVM IR and make machine code of it at -O0, if that succeeds.
    pub fn time_to_compile(&mut self, ir: &str, limits: Limits) -> Option<Duration> {
        let worker = started(&mut self.worker, self.memcheck.as_ref(), &mut self.error_counts).ok()?;
        worker.call(&Request::Emit(ir.into()), limits).ok()?.ok().map(|_| worker.last_time())
    }

    /// Makes the next run start in a process that no other code has run in.
    pub fn restart(&mut self) {
        (self.modules, self.error_counts) = (0, ErrorCounts::default());
        self.worker.iter_mut().for_each(Worker::refresh);
    }
}

fn started<'w>(
    place: &'w mut Option<Worker<Request, Reply>>,
    memcheck: Option<&Memcheck>,
    error_counts: &mut ErrorCounts,
) -> Result<&'w mut Worker<Request, Reply>, Failure> {
    if let Some(worker) = place.take().filter(|worker| !worker.is_lost()) {
        return Ok(place.insert(worker));
    }
    *error_counts = ErrorCounts::default();
    let worker =
        memcheck.map_or_else(|| Worker::spawn(jit::start), |memcheck| Worker::start(&mut memcheck.worker("jit")));
    worker
        .map(|worker| place.insert(worker))
        .map_err(|error| Failure::Refused(format!("cannot start a worker: {error}")))
}

/// The whole life of a process that [`Memcheck::worker`] has started as a `jit`.
pub fn serve() {
    worker::serve(jit::start_warm);
}

/// The version of the LLVM that compiles the code.
pub fn llvm_version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}
