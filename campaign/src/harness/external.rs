//! Recording the faults of a user's own compiler and runtime.

use super::{Exam, Examined, Harness, MOST_FINDINGS, ensure_uninterrupted};
use crate::Error;
use crate::jobs::locked;
use plumb_check::Tools;
use plumb_diagnose::{Diagnosis, Mismatch};
use plumb_reports::Folder;
use plumb_sandbox::is_cancelled;
use std::time::{Duration, Instant};

/// Each try runs the whole compiler. This is enough for a few dozen.
const TIME_TO_REDUCE: Duration = Duration::from_secs(60);

impl Harness {
    /// Counts a fault for its finding, and gives that finding's id. Only its reduced function tells which that is.
    pub(super) fn identify_external(
        &self,
        tools: &mut Tools,
        exam: &Exam,
        fault: &Diagnosis,
        examined: &mut Examined,
    ) -> Result<Option<String>, Error> {
        let started = Instant::now();
        let original = Mismatch::confirm(tools, exam.case, fault, &|| !is_cancelled());
        let has_time = &|| started.elapsed() < TIME_TO_REDUCE && !is_cancelled();
        let reduced = original.as_ref().filter(|_| self.reduces).map(|original| original.reduced(tools, has_time));
        ensure_uninterrupted()?;
        let Some(original) = original else {
            examined.counters.unconfirmed += 1;
            return Ok(None);
        };
        let Folder { finding, files } = Folder::of_mismatch(tools, &self.known, &original, reduced.as_ref());
        let id = finding.id.clone();
        tracing::info!(id, "{}", finding.message);
        let mut ledger = locked(&self.ledger);
        if ledger.hit(&id) {
            return Ok(Some(id));
        }
        if ledger.findings.len() >= MOST_FINDINGS {
            return Err(Error::Full(MOST_FINDINGS));
        }
        examined.new_findings.extend(self.add(&mut ledger, finding, &files, exam.origin.numbered())?);
        Ok(Some(id))
    }
}
