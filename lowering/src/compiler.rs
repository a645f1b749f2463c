//! What can be asked of a compiler. No answer depends on what was asked before.

use crate::cost::Cost;
use crate::failure::{Attempt, Failure};
use crate::ir::{Form, Ir};
use crate::patterns::PatternCounts;
use crate::pipeline::{Pass, Pipeline};
use crate::version::Version;
use plumb_coverage::Hit;
use plumb_sandbox::{Limits, MemoryError};

/// How one request is to be served.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    /// How the result is printed.
    pub form: Form,
    /// The ops that these patterns make carry the pattern's name in [`PATTERN_MARK`](crate::PATTERN_MARK), if the
    /// compiler [can mark](Compiler::can_mark).
    pub marked: Vec<String>,
    /// This pattern matches nothing, as far as the compiler can see to that.
    pub disabled: Option<String>,
}

/// A step of a compilation in which memcheck has seen an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Parsing,
    /// The position of a stage of passes.
    Passes(usize),
    Translation,
}

pub trait Compiler {
    fn version(&self) -> &Version;

    /// Reads and verifies a module in any syntax, or bytecode. It comes back [located](Form::Located) in `name`.
    fn parse(&mut self, source: &[u8], name: &str, limits: Limits) -> Result<Ir, Failure>;

    /// Fails unless it parses and verifies.
    fn verify(&mut self, ir: &Ir, settings: &Settings) -> Result<(), Failure>;

    /// Runs passes, and verifies the result. With none, it gives the IR as the compiler prints it.
    fn compile(&mut self, ir: &Ir, passes: &[Pass], settings: &Settings) -> Result<Ir, Failure>;

    /// The same, with how often each pattern was tried and applied, if it can tell.
    fn compile_counting(
        &mut self,
        ir: &Ir,
        passes: &[Pass],
        settings: &Settings,
    ) -> Result<(Ir, Option<PatternCounts>), Failure> {
        Ok((self.compile(ir, passes, settings)?, None))
    }

    /// Translates IR that is all in the `llvm` dialect to the text of LLVM IR.
    fn translate(&mut self, ir: &Ir, settings: &Settings) -> Result<String, Failure>;

    /// Runs one pass, and lists the patterns that it tries.
    fn trace(&mut self, ir: &Ir, pass: &Pass, settings: &Settings) -> Result<Vec<Attempt>, Failure>;

    /// Runs one pass up to a moment, and gives the IR then. Moment `2n` is just before attempt `n`, and `2n + 1` just
    /// after it.
    ///
    /// It is [`Failure::Invalid`] if the IR does not verify then, and `None` if the pass ends before that moment.
    fn snapshot(&mut self, ir: &Ir, pass: &Pass, moment: usize, settings: &Settings) -> Result<Option<Ir>, Failure>;

    /// Checks that the pass exists and takes these options, without running it.
    fn validate(&mut self, pass: &Pass) -> Result<(), Failure>;

    /// The same question about a pass that we would choose, which may be quicker to answer.
    fn offers(&mut self, pass: &Pass) -> bool {
        self.validate(pass).is_ok()
    }

    /// Whether it knows a dialect, and does not just let its ops pass.
    fn has_dialect(&mut self, _name: &str) -> bool {
        false
    }

    /// The arguments that make the toolchain's `*-opt` run these passes, less those that load its plugins.
    fn arguments(&mut self, passes: &[Pass]) -> Vec<String> {
        Pipeline(passes.into()).arguments()
    }

    /// Whether it has [`Settings::marked`].
    fn can_mark(&mut self) -> bool {
        false
    }

    /// How many cases it should be [prepared](Self::prepare) for at a time. It is 1 unless it starts a process for
    /// each request.
    fn batch_size(&self) -> usize {
        1
    }

    /// Announces texts in generic form, each with passes that will be applied to it. It changes no answer.
    fn prepare(&mut self, _jobs: &[(&str, &[Pass])], _limits: Limits) {}

    /// Why these passes take the toolchain's `*-opt`, though it has a library that loads.
    fn why_tools(&mut self, _passes: &[Pass]) -> Option<&'static str> {
        None
    }

    /// Parses a text, runs the passes with no verifier between them, and perhaps translates it.
    fn measure(&mut self, _text: &str, _passes: &[Pass], _translates: bool, _limits: Limits) -> Result<Cost, Failure> {
        Err(Failure::Unavailable("it cannot be timed".into()))
    }

    /// Under memcheck, the errors of parsing the IR, of each stage of passes, and perhaps of the translation.
    fn memory_errors(
        &mut self,
        _ir: &Ir,
        _stages: &[&[Pass]],
        _translates: bool,
        _limits: Limits,
    ) -> Result<Vec<(Phase, MemoryError)>, Failure> {
        Ok(Vec::new())
    }

    /// What the requests since the last call have been the first to reach, if its toolchain is
    /// [probed](crate::Toolchain::probed).
    fn take_hits(&mut self) -> Vec<Hit> {
        Vec::new()
    }

    /// Makes the next request start in a process that has seen no module.
    fn restart(&mut self) {}
}
