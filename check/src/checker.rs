//! The one function that every front end calls, and what it is asked.

use crate::judge::{Judge, Judged};
use crate::session::Session;
use crate::{Detours, Outcome, Verdict};
use plumb_execute::Jit;
use plumb_generator::Case;
use plumb_ir::Module;
use plumb_lowering::worker::Limits;
use plumb_lowering::{Driver, Failure, Form, LibraryDriver, Pass, Pipeline, Toolchain, ToolchainError};
use plumb_oracle::{EntryError, Options, Run};
use std::time::Duration;

/// One compiler and one JIT, each in its own worker. A thread needs a checker of its own.
pub struct Checker {
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) jit: Jit,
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
        Ok(Self { driver: Box::new(LibraryDriver::new(toolchain)?), jit: Jit::default() })
    }

    /// Makes the next check start in fresh workers.
    pub fn restart(&mut self) {
        self.driver.restart();
        self.jit.restart();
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

    /// What a pass makes of a module, if that verifies.
    pub fn compile(&mut self, module: &Module, pass: &Pass) -> Option<Module> {
        self.verify(module).ok()?;
        let text = self.driver.apply(std::slice::from_ref(pass)).and_then(|()| self.driver.print(Form::Generic));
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

    /// Fails unless the compiler has each of these passes, with these options.
    pub fn validate(&mut self, passes: &Pipeline) -> Result<(), Error> {
        passes.0.iter().try_for_each(|pass| match self.driver.validate(pass) {
            Ok(()) => Ok(()),
            Err(Failure::Unavailable(cause)) => Err(Error::Unavailable(cause)),
            Err(failure) => Err(Error::Pass { pass: pass.name.clone(), cause: failure.to_string() }),
        })
    }

    /// Do these passes keep this program's meaning?
    pub fn check(&mut self, job: Job, detours: &Detours) -> Result<Outcome, Error> {
        self.driver.mark(&detours.patterns());
        self.driver.disable(detours.disabled.as_deref());
        let (text, read);
        let (module, passes) = match job.program {
            Program::Generated(case) => {
                text = case.program.to_string();
                self.load_source(text.as_bytes(), "generated")?;
                (&case.program, case.plan.pipeline())
            }
            Program::File { bytes, name, passes } => {
                self.validate(passes)?;
                (read, text) = self.read_located(bytes, name)?;
                (&read, passes.clone())
            }
            Program::Module { module, passes } => {
                text = if job.blames { format!("{module:#}") } else { module.to_string() };
                self.load_source(text.as_bytes(), "built")?;
                (module, passes.clone())
            }
            Program::Compiled { source, .. } => {
                text = source.to_string();
                (source, Pipeline::default())
            }
        };
        let runs = job.depth > Depth::Compiler;
        let source = if runs {
            plumb_oracle::run(module, job.entry, Options { steps: job.steps, ..Options::default() })?
        } else {
            Run::default()
        };
        if let Some(outcome) = Outcome::of_stopped(&source) {
            return Ok(outcome);
        }
        let limits = job.patience.limits(text.len());
        self.driver.limit(limits);
        let explains = job.blames && !matches!(job.program, Program::Generated(_));
        let mut session = Session {
            checker: self,
            judge: Judge { entry: runs.then_some(job.entry), module, source: &source, detours, must_free: false },
            limits,
            form: if explains { Form::Located } else { Form::Generic },
            blames: job.blames,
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
        Ok(session.finish())
    }
}

impl Patience {
    /// A pass takes about a microsecond for a byte of IR, and a lowering makes several times as much.
    fn limits(self, bytes: usize) -> Limits {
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
