//! Taking a program through its passes, and judging it on the way.

use crate::fault::Cause;
use crate::judge::{Judge, Judged, Opinion};
use crate::{Detours, Fault, Outcome, Verdict};
use plumb_execute::Jit;
use plumb_generator::Case;
use plumb_ir::Module;
use plumb_lowering::worker::{Death, Limits};
use plumb_lowering::{Driver, Failure, Form, LibraryDriver, Pass, Pipeline, Toolchain, ToolchainError};
use plumb_lowering::{default_lowering, optimization_passes, promises_deallocation};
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
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: Program<'a>,
    pub entry: &'a str,
    pub depth: Depth,
    pub patience: Patience,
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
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
    /// The most thorough check of a file.
    pub fn file(bytes: &'a [u8], name: &'a str, passes: &'a Pipeline, entry: &'a str) -> Self {
        Self {
            program: Program::File { bytes, name, passes },
            entry,
            depth: Depth::OptimizedNative,
            patience: Patience::Ample,
        }
    }
}

impl<'a> From<&'a Case> for Job<'a> {
    fn from(case: &'a Case) -> Self {
        let depth = if case.optimize_natively { Depth::OptimizedNative } else { Depth::Native };
        Self { program: Program::Generated(case), entry: "main", depth, patience: Patience::Little }
    }
}

/// A check in progress.
pub(crate) struct Session<'a> {
    pub checker: &'a mut Checker,
    pub judge: Judge<'a>,
    pub limits: Limits,
    /// How IR is printed for the oracle. With locations, messages give lines of the source.
    form: Form,
    /// The latest IR that is not known to be wrong.
    pub current: Judged,
    /// If the oracle cannot judge that IR, the first pass after which it could not, and why.
    pub unjudged_since: Option<(String, String)>,
    /// The passes of the case, less those that were stepped around, and how many of them have run.
    passes: Vec<Pass>,
    done: usize,
    pub outcome: Outcome,
}

/// What a pass did, if it was not right.
pub(crate) enum Symptom {
    Declined(String),
    Invalid(String),
    /// With the position of the pass that it died in, if that is known.
    Died(Box<Death>, Option<usize>),
    Wrong(Verdict, String, Box<Judged>),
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
        self.driver.limit(Patience::Ample.limits(bytes.len()));
        self.driver.load(bytes, name).map_err(|failure| source_error(name, failure))?;
        let text = self.driver.print(Form::Located).map_err(|failure| source_error(name, failure))?;
        plumb_ir::read(&text).map_err(|error| Error::Source(format!("{name}: {}", error.message)))
    }

    /// The module in custom syntax, which may leave out attributes that are at their default.
    ///
    /// `None` if the toolchain does not read back what it prints.
    pub fn custom(&mut self, generic: &str) -> Option<String> {
        let custom = self.reprint(generic, Form::Custom)? + "\n";
        self.driver.load(custom.as_bytes(), "").ok().map(|()| custom)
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
        let (text, read, form);
        let (module, passes) = match job.program {
            Program::Generated(case) => {
                (text, form) = (case.program.to_string(), Form::Generic);
                self.driver.limit(Patience::Ample.limits(text.len()));
                self.driver.load(text.as_bytes(), "generated").map_err(|failure| source_error("generated", failure))?;
                (&case.program, case.plan.pipeline())
            }
            Program::File { bytes, name, passes } => {
                self.validate(passes)?;
                (read, form) = (self.read(bytes, name)?, Form::Located);
                text = self.driver.print(form).map_err(|failure| source_error(name, failure))?;
                (&read, passes.clone())
            }
        };
        let source = plumb_oracle::run(module, job.entry, Options::default())?;
        if let Err(stop) = &source.end {
            return Ok(Outcome { site: stop.site.clone(), ..Outcome::new(Verdict::of_source(stop), stop.to_string()) });
        }
        let limits = job.patience.limits(text.len());
        self.driver.limit(limits);
        let mut session = Session {
            checker: self,
            judge: Judge { entry: job.entry, source: &source, detours },
            limits,
            form,
            current: Judged {
                text,
                module: Module::default(),
                run: None,
                opinion: Opinion::Refines,
                forgiven: Vec::new(),
            },
            unjudged_since: None,
            passes: passes.0,
            done: 0,
            outcome: Outcome { expected: Some(source.printed.clone()), ..Outcome::new(Verdict::Agree, "") },
        };
        let ran = match job.program {
            Program::Generated(case) => session.run_case(case, job.depth),
            Program::File { .. } => session.run_file(module, job.depth),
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

fn source_error(name: &str, failure: Failure) -> Error {
    match failure {
        Failure::Unavailable(cause) => Error::Unavailable(cause),
        Failure::Refused(diagnostic) if diagnostic.starts_with(name) => Error::Source(diagnostic),
        other => Error::Source(format!("{name}: {other}")),
    }
}

impl Session<'_> {
    fn run_case(&mut self, case: &Case, depth: Depth) -> Result<(), Error> {
        if self.run_stage(case.plan.optimizations.len())? && self.run_stage(case.plan.lowering.len())? {
            self.execute(depth)?;
        }
        Ok(())
    }

    fn run_file(&mut self, source: &Module, depth: Depth) -> Result<(), Error> {
        if !self.run_stepwise(self.passes.len(), None)? {
            return Ok(());
        }
        if depth == Depth::Passes {
            (self.outcome.verdict, self.outcome.message) = self.verdict_of_the_oracle();
            return Ok(());
        }
        let asked = (!self.passes.is_empty()).then(|| self.verdict_of_the_oracle());
        let completion = default_lowering(if self.done == 0 { source } else { &self.current.module });
        let count = completion.len();
        self.passes.extend(completion);
        if count == 0 && self.done == 0 {
            self.current = self.judge.judge(std::mem::take(&mut self.current.text));
        }
        if self.run_stepwise(count, None)? {
            self.execute(depth)?;
        }
        // That the lowering which we added could not be finished is nothing against the passes that were asked for.
        if let (Some((verdict, doubt)), Verdict::Declined) = (asked, self.outcome.verdict) {
            let note = format!("{doubt}; not executed, since {}", self.outcome.message);
            (self.outcome.verdict, self.outcome.message) = (verdict, note);
        }
        Ok(())
    }

    pub fn verdict_of_the_oracle(&self) -> (Verdict, String) {
        match &self.current.opinion {
            Opinion::Unknown(why) | Opinion::Runaway(why) => (Verdict::Unsupported, format!("after the passes, {why}")),
            _ => (Verdict::Agree, "the oracle finds the meaning kept".into()),
        }
    }

    /// Runs the next passes together, and one by one only if that goes wrong. Says whether the case goes on.
    fn run_stage(&mut self, count: usize) -> Result<bool, Error> {
        let passes = self.passes[self.done..][..count].to_vec();
        let death = match self.attempt(&passes)? {
            Ok(next) if matches!(next.opinion, Opinion::Refines) || count == 0 => {
                (self.current, self.unjudged_since, self.done) = (next, None, self.done + count);
                return Ok(true);
            }
            Err(Symptom::Died(death, Some(position))) => Some((position, death)),
            _ => None,
        };
        self.reload()?;
        self.run_stepwise(count, death)
    }

    /// `death` is one that has been seen already, with the position of its pass. Waiting for it again would be slow.
    fn run_stepwise(&mut self, count: usize, mut death: Option<(usize, Box<Death>)>) -> Result<bool, Error> {
        for position in 0..count {
            let pass = self.passes[self.done].clone();
            let result = match death.take_if(|death| death.0 == position) {
                Some((_, death)) => Err(Symptom::Died(death, None)),
                None => self.attempt(std::slice::from_ref(&pass))?,
            };
            let fault = match result {
                Ok(next) => {
                    self.unjudged_since = match &next.opinion {
                        Opinion::Unknown(why) => self.unjudged_since.take().or_else(|| Some((pass.name, why.clone()))),
                        _ => None,
                    };
                    (self.current, self.done) = (next, self.done + 1);
                    continue;
                }
                Err(Symptom::Declined(why)) => {
                    self.decline(format!("`{}` refused the program: {why}", pass.name));
                    return Ok(false);
                }
                Err(symptom) => self.blame(&pass, symptom),
            };
            let id = fault.id.clone();
            self.record(fault);
            if !self.judge.detours.skip_faulty_passes || !optimization_passes().any(|name| name == pass.name) {
                return Ok(false);
            }
            death = None;
            self.outcome.stepped_around.push(id);
            self.passes.remove(self.done);
            self.reload()?;
        }
        Ok(true)
    }

    /// Runs passes on the module that the compiler holds, and judges the result.
    fn attempt(&mut self, passes: &[Pass]) -> Result<Result<Judged, Symptom>, Error> {
        let driver = &mut self.checker.driver;
        let mut next = match driver.apply(passes).and_then(|()| driver.print(self.form)) {
            Ok(text) => self.judge.judge(text),
            Err(Failure::Unavailable(cause)) => return Err(Error::Unavailable(cause)),
            Err(Failure::Refused(why)) => return Ok(Err(Symptom::Declined(why))),
            Err(Failure::Invalid(why)) => return Ok(Err(Symptom::Invalid(why))),
            Err(Failure::Died { death, pass, .. }) => return Ok(Err(Symptom::Died(death, pass))),
        };
        // MLIR's verifier lets some malformed attributes through, which its parser then refuses.
        if let Opinion::Unknown(_) = next.opinion
            && let Err(Failure::Refused(why)) = driver.load(next.text.as_bytes(), "compiled")
        {
            return Ok(Err(Symptom::Invalid(why)));
        }
        if let Opinion::Runaway(why) = &next.opinion {
            next.opinion = self.confirm_runaway(&next, why);
            self.load(&next.text)?;
        }
        let frees_everything = self.passes[..self.done].iter().chain(passes).any(promises_deallocation);
        if let (Opinion::Refines, Some(Run { leaked: leaked @ 1.., end: Ok(results), .. })) = (&next.opinion, &next.run)
            && frees_everything
            && results.iter().all(|result| result.shape.is_none())
        {
            next.opinion = Opinion::Wrong(Verdict::Leak, format!("buffers still allocated at the end: {leaked}"));
        }
        Ok(match &next.opinion {
            Opinion::Wrong(verdict, message) => Err(Symptom::Wrong(*verdict, message.clone(), Box::new(next))),
            _ => Ok(next),
        })
    }

    pub fn load(&mut self, text: &str) -> Result<(), Error> {
        self.checker
            .driver
            .load(text.as_bytes(), "compiled")
            .map_err(|failure| source_error("the compiler's own output", failure))
    }

    fn reload(&mut self) -> Result<(), Error> {
        self.load(&self.current.text.clone())
    }

    pub fn decline(&mut self, why: String) {
        (self.outcome.verdict, self.outcome.message) = (Verdict::Declined, why);
    }

    pub fn record(&mut self, mut fault: Fault) {
        let disputes = self.judge.source.disputes.iter().chain(self.current.run.iter().flat_map(|run| &run.disputes));
        fault.disputed = disputes.map(ToString::to_string).next();
        fault.passes = Pipeline(self.passes.clone());
        self.outcome.faults.push(fault);
    }

    /// The fault behind a symptom that follows IR which the oracle could not judge, if it does follow such IR.
    pub fn unjudged_fault(&self, verdict: Verdict, symptom: &str) -> Option<Fault> {
        let (pass, why) = self.unjudged_since.as_ref()?;
        let message = format!("{symptom}. This pass or a later one is at fault: after it, {why}");
        Some(Fault::new(verdict, Some(pass), Cause { detail: Some("unjudged".into()), ..Cause::default() }, message))
    }

    /// A fault of the compiler that died in a step which is no pass.
    pub fn record_death(&mut self, step: &str, death: &Death) {
        let (verdict, cause) = Cause::of_death(death);
        self.record(Fault::new(verdict, Some(step), cause, format!("the compiler {death}")));
    }

    fn finish(mut self) -> Outcome {
        self.outcome.stepped_around.append(&mut self.current.forgiven);
        if let Some(first) = self.outcome.faults.first() {
            (self.outcome.verdict, self.outcome.message) = (first.verdict, first.message.clone());
        }
        self.outcome
    }
}
