//! Running lowered code on the CPU, with inkwell's JIT in a worker process.
//!
//! A segfault or an endless loop costs only that run. The code can call our own runtime, and nothing else.

#[allow(unsafe_code)]
mod aggregates;
#[allow(unsafe_code)]
mod apfloat;
mod call;
mod engine;
#[allow(unsafe_code)]
mod gpu_runtime;
#[allow(unsafe_code)]
mod invoke;
#[allow(unsafe_code)]
mod jit;
mod protocol;
#[allow(unsafe_code)]
mod runtime;
#[allow(unsafe_code)]
mod sections;
#[allow(unsafe_code)]
mod trampoline;

use call::Call;
pub use call::Output;
use plumb_ir::FunctionType;
use plumb_oracle::{Input, Launch};
use plumb_sandbox::memcheck::ErrorCounts;
use plumb_sandbox::{Death, Limits, Memcheck, MemoryError, Worker, Writes};
pub use protocol::OptLevel;
use protocol::{Reply, Request};
use std::time::Duration;

/// LLVM keeps a little from each module, so a worker is replaced after this many.
const MODULES_PER_WORKER: usize = 4_000;

/// The text of LLVM IR, and how to run it.
pub struct LlvmProgram {
    pub ir: String,
    pub entry: String,
    /// The entry's type before it was lowered.
    pub signature: FunctionType,
    pub level: OptLevel,
    pub compiling: Limits,
    /// The limits for each call.
    pub running: Limits,
    /// The kernel launches that it is expected to make.
    pub launches: Vec<Launch>,
}

impl LlvmProgram {
    /// A program whose `@main` takes and gives nothing.
    pub fn closed(ir: String, level: OptLevel, limits: Limits) -> Self {
        let signature = FunctionType { inputs: Vec::new(), results: Vec::new() };
        Self { ir, entry: "main".into(), signature, level, compiling: limits, running: limits, launches: Vec::new() }
    }
}

/// Why the code was not run.
#[derive(Debug)]
pub enum Failure {
    Refused(String),
    /// LLVM died while compiling it.
    Compiling(Death),
    /// No worker could be started, which says nothing about the code.
    Unavailable(std::io::Error),
}

#[derive(Default)]
pub struct Jit {
    worker: Option<Worker<Request, Result<Reply, String>>>,
    modules: usize,
    memcheck: Option<Memcheck>,
    error_counts: ErrorCounts,
    memory_errors: Vec<MemoryError>,
}

impl Jit {
    /// A JIT whose worker runs under valgrind.
    pub fn under(memcheck: &Memcheck) -> Self {
        Self { memcheck: Some(memcheck.clone()), ..Self::default() }
    }

    /// Under memcheck, the errors of compiled code since the last call. Those of LLVM itself are not looked at.
    pub fn take_memory_errors(&mut self) -> Vec<MemoryError> {
        std::mem::take(&mut self.memory_errors)
    }

    /// Compiles a program, and calls it on each input, up to the first on which it dies.
    ///
    /// Each call finds the globals as the program initializes them.
    pub fn run(&mut self, program: &LlvmProgram, inputs: &[Input]) -> Result<Vec<Result<Output, Death>>, Failure> {
        let mut outputs = Vec::new();
        let mut must_compile = true;
        for input in inputs {
            let call = Call::new(&program.signature, input).map_err(Failure::Refused)?;
            if must_compile {
                // A module with mutable globals is compiled anew for each input.
                must_compile = self.compile(program)?.has_state;
            }
            match self.call(&Request::Run(call, program.launches.clone()), program.running)? {
                Ok(reply) => outputs.push(Ok(reply.output.typed(&program.signature, input))),
                Err(death) => {
                    outputs.push(Err(death));
                    break;
                }
            }
        }
        Ok(outputs)
    }

    /// The CPU time to read the text of LLVM IR and make machine code of it at -O0, if that succeeds.
    pub fn time_to_compile(&mut self, ir: &str, limits: Limits) -> Option<Duration> {
        self.call(&Request::Emit(ir.into()), limits).ok()?.ok()?;
        self.worker.as_ref().map(Worker::last_time)
    }

    /// Makes the next run start in a process that no other code has run in.
    pub fn restart(&mut self) {
        self.modules = 0;
        self.error_counts = ErrorCounts::default();
        if let Some(worker) = &mut self.worker {
            worker.refresh();
        }
    }

    fn compile(&mut self, program: &LlvmProgram) -> Result<Reply, Failure> {
        if self.modules >= MODULES_PER_WORKER {
            self.restart();
        }
        self.modules += 1;
        let request = Request::Compile { ir: program.ir.clone(), entry: program.entry.clone(), level: program.level };
        self.call(&request, program.compiling)?.map_err(Failure::Compiling)
    }

    fn call(&mut self, request: &Request, limits: Limits) -> Result<Result<Reply, Death>, Failure> {
        let worker = match self.worker.take().filter(|worker| !worker.is_lost()) {
            Some(worker) => worker,
            None => self.start().map_err(Failure::Unavailable)?,
        };
        let worker = self.worker.insert(worker);
        let limits = if self.memcheck.is_some() { Memcheck::stretched(limits) } else { limits };
        let reply = worker.call(request, limits);
        if self.memcheck.is_some() {
            self.memory_errors.extend(self.error_counts.read(&worker.output()));
        }
        match reply {
            Ok(Ok(reply)) => Ok(Ok(reply)),
            Ok(Err(why)) => Err(Failure::Refused(why)),
            Err(death) => {
                self.error_counts = ErrorCounts::default();
                Ok(Err(death))
            }
        }
    }

    fn start(&mut self) -> std::io::Result<Worker<Request, Result<Reply, String>>> {
        self.error_counts = ErrorCounts::default();
        match &self.memcheck {
            Some(memcheck) => Worker::start(Writes::ScratchOnly, &mut memcheck.worker("jit")),
            None => Worker::spawn(Writes::ScratchOnly, jit::start),
        }
    }
}

/// The whole life of a process that [`Memcheck::worker`] has started as a `jit`.
pub fn serve() {
    plumb_sandbox::serve(jit::start_warm);
}

/// The version of the LLVM that compiles the code.
pub fn llvm_version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}
