//! What the `library` and the `tools` driver have in common: a compiler that holds one module at a time.

use crate::cost::Cost;
use crate::failure::{Attempt, Failure};
use crate::ir::Form;
use crate::patterns::PatternCounts;
use crate::pipeline::{Pass, Pipeline};
use crate::version::Version;
use plumb_coverage::Hit;
use plumb_sandbox::{Limits, MemoryError};

/// After a [`Failure`] it holds no module, and [`Self::load`] comes next.
pub(crate) trait Driver {
    fn version(&self) -> &Version;

    /// Parses and verifies a module in any syntax. Its locations will bear `name`.
    fn load(&mut self, source: &[u8], name: &str) -> Result<(), Failure>;

    /// Checks that the pass exists and takes these options, without running it.
    fn validate(&mut self, pass: &Pass) -> Result<(), Failure>;

    fn has_dialect(&mut self, name: &str) -> bool;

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

    /// The same, with how often each pattern was tried and applied, if the driver can tell.
    fn apply_counting(&mut self, passes: &[Pass], form: Form) -> Result<(String, Option<PatternCounts>), Failure> {
        Ok((self.apply_and_print(passes, form)?, None))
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

    /// Whether it can do what [`Self::mark`] asks.
    fn can_mark(&mut self) -> bool {
        false
    }

    /// From the next module on, the printed ops that these patterns made carry the pattern's name.
    fn mark(&mut self, _patterns: &[String]) {}

    /// From the next module on, this pattern matches nothing, as far as the driver can see to that.
    fn disable(&mut self, _pattern: Option<&str>) {}

    /// Under memcheck, the errors since the last call.
    fn take_memory_errors(&mut self) -> Vec<MemoryError>;

    /// With a probe, what the modules since the last call have been the first to reach.
    fn take_hits(&mut self) -> Vec<Hit>;

    /// Sets what each later request may use.
    fn limit(&mut self, limits: Limits);

    /// Makes the next module start in a compiler that has seen no other.
    fn restart(&mut self);
}
