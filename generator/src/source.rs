//! Where test cases come from.

use crate::opened::opened;
use crate::{Config, TestCase};
use plumb_coverage::Gain;
use plumb_lowering::Compiler;
use plumb_oracle::Run;

/// A numbered series of cases: from the generator, the mutator, a user's file or an audit.
pub trait CaseSource {
    /// The case of this number, or `None` if there are not so many. The compiler is there to verify what is built.
    fn case(&mut self, number: u64, compiler: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>>;

    /// How many cases in a row are best made by one job.
    fn batch_size(&self) -> u64 {
        1
    }

    /// Takes the outcome of a case, so that a guided source can choose later ones by it.
    fn learn(&mut self, _number: u64, _case: &TestCase, _feedback: Feedback) {}
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Feedback {
    /// The coverage that the case was the first to reach.
    pub gain: Gain,
    pub has_a_fault: bool,
    /// Whether a silent fault of it has become a finding.
    pub has_a_new_miscompile: bool,
}

/// Why a source has no case of some number.
#[derive(Debug, thiserror::Error)]
pub enum NoCase {
    #[error("{0}")]
    Unsupported(String),
    /// The function was undefined or unsupported on every input. This is the most telling run.
    #[error("no input was found on which @{function} runs")]
    NoInput { function: String, run: Box<Run> },
}

/// The bytes that cases are made from.
#[derive(Clone, Copy)]
pub enum Bytes<'a> {
    /// They depend on the seed and the number alone.
    Seeded { seed: u64 },
    /// libFuzzer has chosen them.
    Given(&'a [u8]),
}

/// Programs of our own.
pub struct Generated<'a> {
    pub bytes: Bytes<'a>,
    pub config: &'a Config,
}

impl CaseSource for Generated<'_> {
    fn case(&mut self, number: u64, _: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>> {
        let case = match self.bytes {
            Bytes::Seeded { seed } => TestCase::numbered(seed, number, self.config),
            Bytes::Given(bytes) => TestCase::from_bytes(bytes, self.config),
        };
        Some(Ok(with_inputs_if_wanted(case, number, self.config)))
    }
}

/// Every other program keeps its constants, for the folders.
pub(crate) fn with_inputs_if_wanted(case: TestCase, number: u64, config: &Config) -> TestCase {
    let takes_inputs = number % 2 == 1 && (config.inputs.is_some() || !config.aim.is_empty());
    if takes_inputs { opened(&case, number, config).unwrap_or(case) } else { case }
}
