//! What it takes to drive a compiler.

use crate::worker::{Death, Limits};
use crate::{Cost, MemoryError, Pass, Pipeline, Version};
use serde::{Deserialize, Serialize};

/// The discardable attribute that names the pattern which made an op. See [`Driver::mark`].
pub const PATTERN_MARK: &str = "plumb_pattern";

/// A compiler that holds one module at a time. After a [`Failure`] it holds none, and [`Self::load`] comes next.
pub trait Driver {
    fn version(&self) -> &Version;

    /// Parses and verifies a module in any syntax. Its locations will bear `name`.
    fn load(&mut self, source: &[u8], name: &str) -> Result<(), Failure>;

    /// Checks that the pass exists and takes these options, without running it.
    fn validate(&mut self, pass: &Pass) -> Result<(), Failure>;

    /// The same question about a pass that we would choose, which may be quicker to answer.
    fn offers(&mut self, pass: &Pass) -> bool {
        self.validate(pass).is_ok()
    }

    /// The arguments that make the toolchain's `*-opt` run these passes.
    fn arguments(&mut self, passes: &[Pass]) -> Vec<String> {
        Pipeline(passes.into()).arguments()
    }

    /// How many cases it should be [prepared](Self::prepare) for at a time.
    fn batch_size(&self) -> usize {
        1
    }

    /// Announces sources in generic form, each with passes that will be applied to it. It changes no answer.
    fn prepare(&mut self, _jobs: &[(&str, &[Pass])]) {}

    /// Runs passes on the module, and verifies it after the last.
    fn apply(&mut self, passes: &[Pass]) -> Result<(), Failure>;

    /// The same, and prints the module.
    fn apply_and_print(&mut self, passes: &[Pass], form: Form) -> Result<String, Failure> {
        self.apply(passes).and_then(|()| self.print(form))
    }

    /// Runs one pass, and lists the patterns that it tries. The module is spent afterwards.
    fn trace(&mut self, pass: &Pass) -> Result<Vec<Attempt>, Failure>;

    /// Runs one pass up to a moment, and gives the IR then. The module is spent afterwards.
    ///
    /// Moment `2n` is just before attempt `n`, and `2n + 1` just after it.
    ///
    /// It is [`Failure::Invalid`] if the IR does not verify then, and `None` if the pass ends before that moment.
    fn snapshot(&mut self, pass: &Pass, moment: usize, form: Form) -> Result<Option<String>, Failure>;

    fn print(&mut self, form: Form) -> Result<String, Failure>;

    /// Translates the module, which must be all in the `llvm` dialect, to the text of LLVM IR.
    fn translate(&mut self) -> Result<String, Failure>;

    /// Parses a module, runs the passes with no verifier between them, and perhaps translates it. The module is spent afterwards.
    fn measure(&mut self, source: &str, passes: &[Pass], translates: bool) -> Result<Cost, Failure>;

    /// From now on, printed ops that these patterns made carry the pattern's name in [`PATTERN_MARK`].
    ///
    /// Says whether the driver can do that.
    fn mark(&mut self, _patterns: &[String]) -> bool {
        false
    }

    /// From now on, this pattern matches nothing, as far as the driver can see to that.
    fn disable(&mut self, _pattern: Option<&str>) {}

    /// Under memcheck, the errors since the last call.
    fn take_memory_errors(&mut self) -> Vec<MemoryError>;

    /// Sets what each later request may use.
    fn limit(&mut self, limits: Limits);

    /// Makes the next module start in a compiler that has seen no other.
    fn restart(&mut self);
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Form {
    Generic,
    /// Generic, with each op's location.
    Located,
    Custom,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// An ordinary diagnostic: the source does not parse, the pass does not exist, or it refuses the module.
    #[error("{0}")]
    Refused(String),
    /// The passes succeeded, and left IR that does not verify.
    #[error("{0}")]
    Invalid(String),
    #[error("the compiler {death}")]
    Died {
        death: Box<Death>,
        /// The position of the pass that was running, among those that were being applied.
        pass: Option<usize>,
        /// The attempt that a traced pass was in.
        attempt: Option<Attempt>,
    },
    /// The compiler could not be started. This says nothing about the module.
    #[error("cannot start the compiler: {0}")]
    Unavailable(String),
}

/// One try of a rewrite pattern on an op. It need not have matched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    /// The C++ class, without its namespaces.
    pub pattern: String,
    pub op: String,
    /// The op's line in the module that was loaded.
    pub line: u32,
    /// Whether the IR is whole before and after it. Within a conversion or another pattern it is not.
    pub self_contained: bool,
}

/// The first line of a message about a pipeline, without its place in a text that the user never wrote.
pub(crate) fn complaint(message: &str) -> String {
    let line = message.trim().lines().next().unwrap_or_default();
    ["error: ", "Parser>: "].iter().find_map(|prefix| line.split_once(prefix)).map_or(line, |parts| parts.1).into()
}

/// The op that a pass runs on, from the complaint about a pipeline that has it elsewhere.
pub(crate) fn required_anchor(complaint: &str) -> Option<&str> {
    Some(complaint.split_once("restricted to '")?.1.split_once('\'')?.0)
}
