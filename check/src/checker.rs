//! The one function that every front end calls, and what it is asked.

use crate::judge::{Judge, Judged};
use crate::memcheck::Watcher;
use crate::session::Session;
use crate::{Detours, Devices, Outcome, Verdict};
use plumb_execute::Jit;
use plumb_generator::Case;
use plumb_ir::Module;
use plumb_lowering::worker::Limits;
use plumb_lowering::{
    Driver, Failure, Form, Memcheck, Offer, Pass, Pipeline, Platform, TO_BINARY, Target, Toolchain, ToolchainError,
    default_lowering, has_kernels, is_for_a_gpu,
};
use plumb_oracle::{Dispute, EntryError, Gpu, Options, Run};
use std::time::Duration;

/// Converting a kernel begins with building some hundreds of patterns, and a reduction becomes hundreds of ops. That
/// is as much work as this many bytes of IR.
pub(crate) const KERNEL_ALLOWANCE: usize = 40_000;

/// One compiler and one JIT, each in its own worker. A thread needs a checker of its own.
pub struct Checker {
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) jit: Jit,
    pub(crate) watcher: Option<Watcher>,
    pub devices: Devices,
    /// What to lower kernels to, where the passes do not say.
    pub target: Option<Target>,
    pub(crate) toolchain: Toolchain,
    pub(crate) memcheck: Option<Memcheck>,
    /// While the `tools` driver stands in for a library that lacks a pass, that library's driver and its watcher.
    pub(crate) library: Option<(Box<dyn Driver>, Option<Watcher>)>,
}

#[derive(Clone, Copy)]
pub enum Program<'a> {
    /// It is judged after its optimizations and after its lowering, and pass by pass only if either is wrong.
    Generated(&'a Case),
    /// A file in any syntax that the toolchain reads. It is judged after every pass, and then lowered the rest of the way.
    File { bytes: &'a [u8], name: &'a str, passes: &'a Pipeline },
    /// As a file, for a module that has been read or built. Messages give the lines that its ops have.
    Module { module: &'a Module, passes: &'a Pipeline },
    /// A source, and what some other compiler made of it.
    Compiled { source: &'a Module, compiled: &'a Module },
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: Program<'a>,
    pub entry: &'a str,
    pub depth: Depth,
    pub patience: Patience,
    /// Whether to look for the cause of a fault within its pass, which costs more than the rest of a check.
    pub blames: bool,
    /// The oracle's budget for the source.
    pub steps: u64,
    /// Whether memcheck has a say, if the checker has it.
    pub watches: bool,
}

/// How much time and memory the compiler gets before it is said to hang.
#[derive(Clone, Copy)]
pub enum Patience {
    /// Some tens of times what a generated case needs. A campaign cannot wait longer for each repeat of a hang.
    Little,
    /// To confirm that a generated case hangs.
    Enough,
    /// For programs and passes that we know nothing about.
    Ample,
}

/// How far a check goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The passes run, and nothing else does. Only a crash, a hang or invalid IR shows.
    Compiler,
    /// The oracle judges a file's passes, and no more is done.
    Passes,
    /// Native code runs at -O0.
    Native,
    /// And at -O2.
    OptimizedNative,
}

/// Why there is no verdict on the compiler.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Source(String),
    #[error("{0}")]
    Entry(#[from] EntryError),
    #[error("cannot run the pass `{pass}`: {cause}")]
    Pass { pass: String, cause: String },
    #[error("cannot start the compiler: {0}")]
    Unavailable(String),
    #[error(
        "this toolchain compiles no kernel for {0}\n  help: it needs the passes and the LLVM backend of that target"
    )]
    Target(Target),
}

impl<'a> Job<'a> {
    /// The most thorough check of a program.
    pub fn of(program: Program<'a>, entry: &'a str) -> Self {
        Self {
            program,
            entry,
            depth: Depth::OptimizedNative,
            patience: Patience::Ample,
            blames: true,
            watches: true,
            steps: Options::default().steps,
        }
    }

    pub fn file(bytes: &'a [u8], name: &'a str, passes: &'a Pipeline, entry: &'a str) -> Self {
        Self::of(Program::File { bytes, name, passes }, entry)
    }
}

impl<'a> From<&'a Case> for Job<'a> {
    fn from(case: &'a Case) -> Self {
        let depth = if case.optimize_natively { Depth::OptimizedNative } else { Depth::Native };
        Self { depth, patience: Patience::Little, ..Self::of(Program::Generated(case), "main") }
    }
}

impl Checker {
    pub fn new(toolchain: &Toolchain) -> Result<Self, ToolchainError> {
        Self::under(toolchain, None)
    }

    /// With memcheck, if it is given.
    pub fn under(toolchain: &Toolchain, memcheck: Option<&Memcheck>) -> Result<Self, ToolchainError> {
        let watcher = |memcheck| Ok(Watcher { driver: toolchain.driver(Some(memcheck))?, jit: Jit::under(memcheck) });
        let (driver, watcher) = (toolchain.driver(None)?, memcheck.map(watcher).transpose()?);
        Ok(Self {
            driver,
            jit: Jit::default(),
            watcher,
            devices: Devices::default(),
            target: None,
            toolchain: toolchain.clone(),
            memcheck: memcheck.cloned(),
            library: None,
        })
    }

    /// Makes the next check start in fresh workers. Those under valgrind take seconds to get going again.
    pub fn restart(&mut self, under_valgrind_too: bool) {
        self.driver.restart();
        self.jit.restart();
        self.devices.restart();
        if let Some(Watcher { driver, jit }) = self.watcher.as_mut().filter(|_| under_valgrind_too) {
            driver.restart();
            jit.restart();
        }
    }

    pub fn has_memcheck(&self) -> bool {
        self.watcher.is_some()
    }

    /// `None` while the `library` driver is in use.
    pub fn why_tools(&self) -> Option<&str> {
        self.toolchain.why_tools().or(self.library.as_ref().map(|_| "its library lacks a pass that its `mlir-opt` has"))
    }

    pub(crate) fn offer(&mut self, passes: &[Pass]) -> Offer {
        Offer::among(passes.iter().cloned(), &mut *self.driver)
    }

    /// As much of the default lowering as the toolchain has.
    pub(crate) fn lowering(&mut self, module: &Module, platform: &Platform) -> Vec<Pass> {
        let mut passes = match platform.target != Target::Cpu && is_for_a_gpu(module) {
            true if has_kernels(module) => platform.default_route(module),
            true => Vec::new(),
            false => default_lowering(&[module]),
        };
        self.offer(&passes).trim(&mut passes);
        passes
    }

    /// The arguments that make the toolchain's `*-opt` run these passes, with those that load its plugins.
    pub fn arguments(&mut self, passes: &[Pass]) -> Vec<String> {
        [self.toolchain.plugin_flags(), &self.driver.arguments(passes)].concat()
    }

    /// How many cases to [prepare](Self::prepare) at a time.
    pub fn batch_size(&self) -> usize {
        self.driver.batch_size()
    }

    /// Lets a driver that starts processes take these cases through one.
    pub fn prepare(&mut self, cases: &[&Case]) {
        if cases.len() > 1 {
            let whole: Vec<(String, Pipeline)> =
                cases.iter().map(|case| (case.program.to_string(), case.plan.pipeline())).collect();
            let jobs: Vec<(&str, &[Pass])> = whole.iter().map(|(text, passes)| (&**text, &passes.0[..])).collect();
            let mut stages: Vec<_> =
                jobs.iter().zip(cases).flat_map(|(job, case)| [(job.0, &case.plan.optimizations[..]), *job]).collect();
            stages.dedup();
            self.driver.limit(Patience::Little.limits(jobs.iter().map(|job| job.0.len()).max().unwrap_or(0)));
            self.driver.prepare(&stages);
            self.watcher.iter_mut().for_each(|watcher| watcher.driver.prepare(&jobs));
        }
    }

    /// Reads and verifies a file in any syntax. Its ops keep their lines.
    pub fn read(&mut self, bytes: &[u8], name: &str) -> Result<Module, Error> {
        self.read_located(bytes, name).map(|(module, _)| module)
    }

    fn read_located(&mut self, bytes: &[u8], name: &str) -> Result<(Module, String), Error> {
        self.load_source(bytes, name)?;
        let text = self.driver.print(Form::Located).map_err(|failure| source_error(name, failure))?;
        let module = plumb_ir::read(&text).map_err(|error| Error::Source(format!("{name}: {}", error.message)))?;
        Ok((module, text))
    }

    fn load_source(&mut self, bytes: &[u8], name: &str) -> Result<(), Error> {
        self.driver.limit(Patience::Ample.limits(bytes.len()));
        self.driver.load(bytes, name).map_err(|failure| source_error(name, failure))
    }

    /// Fails unless the compiler's verifier accepts a module that has been built. Only then may the oracle run it.
    pub fn verify(&mut self, module: &Module) -> Result<(), Error> {
        self.load_source(format!("{module:#}").as_bytes(), "built")
    }

    /// The LLVM IR that these passes and the translation make of a source. For a GPU, that is the module with its binary.
    pub fn translated(&mut self, source: &str, passes: &Pipeline) -> Result<String, Error> {
        self.load_source(source.as_bytes(), "source")?;
        let driver = &mut self.driver;
        let lowered = driver.apply_and_print(&passes.0, Form::Generic);
        lowered
            .and_then(|ir| if ir.contains("\"gpu.binary\"") { Ok(ir) } else { driver.translate() })
            .map_err(|failure| source_error("source", failure))
    }

    /// What a pass makes of a module, if that verifies.
    pub fn compile(&mut self, module: &Module, pass: &Pass) -> Option<Module> {
        self.verify(module).ok()?;
        let text = self.driver.apply_and_print(std::slice::from_ref(pass), Form::Generic);
        plumb_ir::read(&text.ok()?).ok()
    }

    /// The module in custom syntax, which may leave out attributes that are at their default.
    ///
    /// `None` if the toolchain does not read back what it prints.
    pub fn custom(&mut self, generic: &str) -> Option<String> {
        let mut custom = self.reprint(generic, Form::Custom)? + "\n";
        // A module that says nothing of its own goes without saying.
        if let Some(body) = custom
            .strip_prefix("module {\n")
            .and_then(|rest| rest.strip_suffix("}\n"))
            .filter(|body| !body.starts_with("  module"))
        {
            custom = body.lines().flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect();
        }
        self.driver.load(custom.as_bytes(), "").ok().map(|()| custom)
    }

    /// The module in generic form, with its values numbered in order.
    pub fn renumbered(&mut self, generic: &str) -> String {
        self.reprint(generic, Form::Generic).map_or_else(|| generic.into(), |text| text + "\n")
    }

    /// The module in custom syntax if that loses nothing, and else as it is.
    pub fn exact(&mut self, generic: &str) -> String {
        let faithful = self
            .custom(generic)
            .filter(|custom| self.reprint(custom, Form::Generic) == self.reprint(generic, Form::Generic));
        faithful.unwrap_or_else(|| generic.into())
    }

    fn reprint(&mut self, text: &str, form: Form) -> Option<String> {
        self.driver.load(text.as_bytes(), "").and_then(|()| self.driver.print(form)).ok()
    }

    /// Fails unless the compiler has each of these passes, with these options. Takes the driver that has them.
    pub fn validate(&mut self, passes: &Pipeline) -> Result<(), Error> {
        let validate = |driver: &mut dyn Driver| {
            passes.0.iter().try_for_each(|pass| match driver.validate(pass) {
                Ok(()) => Ok(()),
                Err(Failure::Unavailable(cause)) => Err(Error::Unavailable(cause)),
                Err(failure) => Err(Error::Pass { pass: pass.name.clone(), cause: failure.to_string() }),
            })
        };
        if let Some(library) = self.library.take_if(|library| validate(&mut *library.0).is_ok()) {
            (self.driver, self.watcher) = library;
        }
        let (Err(error @ Error::Pass { .. }), None) = (validate(&mut *self.driver), self.why_tools()) else {
            return validate(&mut *self.driver);
        };
        let Some(mut tools) = self.toolchain.tools_driver(None).ok() else { return Err(error) };
        validate(&mut *tools).map_err(|_| error)?;
        let watcher = self.memcheck.as_ref().and_then(|memcheck| {
            Some(Watcher { driver: self.toolchain.tools_driver(Some(memcheck)).ok()?, jit: Jit::under(memcheck) })
        });
        self.library =
            Some((std::mem::replace(&mut self.driver, tools), std::mem::replace(&mut self.watcher, watcher)));
        Ok(())
    }

    /// Do these passes keep this program's meaning?
    pub fn check(&mut self, job: Job, detours: &Detours) -> Result<Outcome, Error> {
        if let Program::File { passes, .. } = job.program {
            self.validate(passes)?;
        }
        let is_marked = self.driver.mark(&detours.patterns());
        self.driver.disable(detours.disabled.as_deref());
        let (text, read);
        let (module, mut passes) = match job.program {
            Program::Generated(case) => {
                text = case.program.to_string();
                self.load_source(text.as_bytes(), "generated")?;
                (&case.program, case.plan.pipeline())
            }
            Program::File { bytes, name, passes } => {
                (read, text) = self.read_located(bytes, name)?;
                (&read, passes.clone())
            }
            Program::Module { module, passes } => {
                text = if job.blames { format!("{module:#}") } else { module.to_string() };
                self.driver.limit(job.patience.limits(text.len()));
                self.driver
                    .prepare(&(0..=passes.0.len()).map(|length| (&*text, &passes.0[..length])).collect::<Vec<_>>());
                self.load_source(text.as_bytes(), "built")?;
                (module, passes.clone())
            }
            Program::Compiled { source, .. } => {
                text = source.to_string();
                (source, Pipeline::default())
            }
        };
        let (runs, platform) = (
            job.depth > Depth::Compiler,
            match job.program {
                Program::Generated(case) if case.plan.is_aimed => case.platform.clone(),
                Program::Compiled { compiled, .. } => Platform::of(compiled, &[], self.target),
                _ => Platform::of(module, &passes.0, self.target),
            },
        );
        // The oracle does not read binaries, and the check makes its own.
        if runs && platform.target != Target::Cpu {
            passes.0.truncate(
                passes
                    .0
                    .iter()
                    .position(|pass| [TO_BINARY, "gpu-to-llvm"].contains(&&*pass.name))
                    .unwrap_or(usize::MAX),
            );
        }
        let options = Options { steps: job.steps, gpu: gpu_of(&platform), ..Options::default() };
        let mut source = if runs { plumb_oracle::run(module, job.entry, options)? } else { Run::default() };
        if runs && platform.has_narrow_index && !matches!(job.program, Program::Generated(_)) {
            let wide = plumb_oracle::run(
                module,
                job.entry,
                Options { gpu: Gpu { has_narrow_index: false, ..options.gpu }, ..options },
            )?;
            source
                .disputes
                .extend((wide.end.is_err() || wide.printed != source.printed).then_some(Dispute::NarrowIndex));
        }
        if let Some(outcome) = Outcome::of_stopped(&source) {
            return Ok(outcome);
        }
        let limits =
            job.patience.limits(text.len() + if platform.target == Target::Cpu { 0 } else { KERNEL_ALLOWANCE });
        self.driver.limit(limits);
        let explains = job.blames && !matches!(job.program, Program::Generated(_));
        let watched = (job.watches && self.watcher.is_some()).then(|| text.clone());
        let mut session = Session {
            checker: self,
            judge: Judge {
                entry: runs.then_some(job.entry),
                module,
                source: &source,
                detours,
                must_free: false,
                is_marked,
                gpu: options.gpu,
            },
            platform,
            limits,
            form: if explains { Form::Located } else { Form::Generic },
            blames: job.blames,
            watches: watched.is_some(),
            is_translated: false,
            notes_effects: false,
            current: Judged::of(text),
            unjudged_since: None,
            passes: passes.0,
            done: 0,
            outcome: Outcome { expected: runs.then(|| source.printed.clone()), ..Outcome::new(Verdict::Agree, "") },
        };
        let ran = match job.program {
            Program::Generated(case) => session.run_case(case, job.depth),
            Program::File { .. } | Program::Module { .. } => session.run_file(module, job.depth),
            Program::Compiled { compiled, .. } => {
                session.run_compiled(compiled);
                Ok(())
            }
        };
        match ran {
            // The source has been read. What the compiler could not read back is its own output.
            Err(Error::Source(why)) => session.decline(why),
            other => other?,
        }
        if let Some(text) = watched.filter(|_| !matches!(job.program, Program::Compiled { .. })) {
            session.watch_compiler(&text)?;
        }
        Ok(session.finish())
    }
}

fn gpu_of(platform: &Platform) -> Gpu {
    Gpu { subgroup_size: platform.subgroup_size(), has_narrow_index: platform.has_narrow_index }
}

/// Runs a program in the oracle, as it is meant for the target that it and its passes speak of.
pub fn run_source(module: &Module, passes: &[Pass], entry: &str) -> Result<Run, EntryError> {
    plumb_oracle::run(module, entry, Options { gpu: gpu_of(&Platform::of(module, passes, None)), ..Options::default() })
}

impl Patience {
    /// A pass takes about a microsecond for a byte of IR, and a lowering makes several times as much.
    pub(crate) fn limits(self, bytes: usize) -> Limits {
        let (factor, memory) = match self {
            Self::Little => (1, Limits::default().memory / 8),
            Self::Enough => (5, Limits::default().memory),
            Self::Ample => (50, Limits::default().memory),
        };
        let time = Duration::from_millis(60) + Duration::from_micros(5 * bytes as u64);
        Limits { time: time * factor, memory: memory + 200 * bytes as u64 }
    }
}

pub(crate) fn source_error(name: &str, failure: Failure) -> Error {
    match failure {
        Failure::Unavailable(cause) => Error::Unavailable(cause),
        Failure::Refused(diagnostic) if diagnostic.starts_with(name) => Error::Source(diagnostic),
        other => Error::Source(format!("{name}: {other}")),
    }
}
