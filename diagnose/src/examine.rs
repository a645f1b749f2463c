//! A check, with blame for each of its faults.

use crate::blame::{Effort, blame};
use crate::diagnosis::Diagnosis;
use plumb_check::{Error, Options, Outcome, Tools, check};
use plumb_generator::TestCase;

#[derive(Clone, Default)]
pub struct Examination {
    pub outcome: Outcome,
    /// One for each of the outcome's faults.
    pub diagnoses: Vec<Diagnosis>,
}

pub fn examine(tools: &mut Tools, case: &TestCase, options: Options, effort: Effort) -> Result<Examination, Error> {
    let outcome = check(tools, case, options)?;
    diagnose(tools, case, outcome, effort)
}

pub(crate) fn diagnose(
    tools: &mut Tools,
    case: &TestCase,
    outcome: Outcome,
    effort: Effort,
) -> Result<Examination, Error> {
    let diagnoses = outcome.faults.iter().map(|fault| blame(tools, case, fault, effort)).collect();
    // Blame takes a compiler that fails for one that tells nothing.
    if plumb_sandbox::is_cancelled() {
        return Err(Error::Interrupted);
    }
    Ok(Examination { outcome, diagnoses })
}

impl Examination {
    /// One sentence on the verdict. For a fault, it has what blame has found out.
    pub fn message(&self) -> String {
        self.diagnoses.first().map_or_else(|| self.outcome.message(), |diagnosis| diagnosis.message.clone())
    }
}
