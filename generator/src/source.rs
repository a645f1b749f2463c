//! Where test cases come from.

use crate::opened::opened;
use crate::{Config, Guide, TestCase, inputs};
use plumb_lowering::Compiler;
use plumb_oracle::Run;
use std::sync::{Mutex, PoisonError};

/// The generator, the mutator, a user's file and an audit each are one.
pub trait CaseSource {
    /// The case of this number, or `None` if there are not so many. The compiler is there to verify what is built.
    fn case(&mut self, number: u64, compiler: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>>;

    /// How many cases in a row are best made by one job.
    fn batch_size(&self) -> u64 {
        1
    }

    /// Is told what has come of a case.
    fn learn(&mut self, _case: &TestCase, _feedback: Feedback) {}
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Feedback {
    /// The compiler has done something with it that it had not done before, and has got it right.
    pub is_novel: bool,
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
    /// Some are mutants of the inputs that the guide has kept.
    Guided { seed: u64, guide: &'a Mutex<Guide> },
    /// libFuzzer has chosen them.
    Given(&'a [u8]),
}

impl Bytes<'_> {
    fn numbered(self, number: u64, config: &Config) -> Vec<u8> {
        match self {
            Self::Seeded { seed } => inputs::numbered(seed, number, config),
            Self::Guided { seed, guide } => {
                guide.lock().unwrap_or_else(PoisonError::into_inner).bytes(seed, number, config)
            }
            Self::Given(bytes) => bytes.into(),
        }
    }

    fn learn(self, case: &TestCase, feedback: Feedback) {
        if let (Self::Guided { guide, .. }, true) = (self, feedback.is_novel) {
            guide.lock().unwrap_or_else(PoisonError::into_inner).keep(&case.bytes);
        }
    }
}

/// Programs of our own.
pub struct Generated<'a> {
    pub bytes: Bytes<'a>,
    pub config: &'a Config,
}

impl CaseSource for Generated<'_> {
    fn case(&mut self, number: u64, _: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>> {
        let case = TestCase::from_bytes(&self.bytes.numbered(number, self.config), self.config);
        // Every other program keeps its constants, for the folders.
        let takes_inputs = number % 2 == 1 && (self.config.inputs.is_some() || !self.config.aim.is_empty());
        Some(Ok(takes_inputs.then(|| opened(&case, number, self.config)).flatten().unwrap_or(case)))
    }

    fn learn(&mut self, case: &TestCase, feedback: Feedback) {
        self.bytes.learn(case, feedback);
    }
}
