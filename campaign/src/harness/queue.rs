//! The new crashes, hangs and invalid IR that wait to be reduced, so that the search for silent faults comes first.
//!
//! A fault is confirmed before it gets here. If the run ends before its turn, it is stored as it was found.

use super::budget::Expense;
use super::{Exam, Examined, Harness, Origin};
use crate::Error;
use crate::jobs::locked;
use plumb_check::{Depth, Detours, Options, Patience, Tools};
use plumb_diagnose::{Diagnosis, Effort, Reproducer, Triage, examine};
use plumb_generator::TestCase;
use plumb_lowering::Pipeline;
use plumb_reports::{Finding, Folder};

#[derive(Default)]
pub(crate) struct Queue(Vec<Entry>);

struct Entry {
    fault: Waiting,
    /// What is stored if it is never reduced. Its hits go on being counted.
    unreduced: Folder,
    /// Whether a job is at work on it.
    is_taken: bool,
}

/// What it takes for any job to show a fault again.
#[derive(Clone)]
struct Waiting {
    key: Key,
    /// In generic form.
    program: String,
    passes: Pipeline,
    depth: Depth,
    is_endless: bool,
    /// The seed and the number of its case, if it has them.
    numbered: Option<(u64, u64)>,
}

/// The id and the cause that a fault has at first sight.
type Key = [String; 2];

fn key_of(fault: &Diagnosis) -> Key {
    [fault.id.clone(), fault.cause.clone()]
}

impl Queue {
    /// Counts a hit, and says whether such a fault is waiting.
    pub(super) fn hit(&mut self, fault: &Diagnosis) -> bool {
        let key = key_of(fault);
        let Some(entry) = self.0.iter_mut().find(|entry| entry.fault.key == key) else { return false };
        entry.unreduced.finding.hits += 1;
        true
    }

    /// `seen` is the fault as the case has shown it, and `original` the same once it is confirmed.
    fn push(&mut self, seen: &Diagnosis, original: &Reproducer, unreduced: Folder, origin: Origin) {
        // Another job may have been quicker.
        if self.hit(seen) {
            return;
        }
        let fault = Waiting {
            key: key_of(seen),
            program: original.module.to_string(),
            passes: original.passes.clone(),
            depth: seen.depth(),
            is_endless: seen.is_endless,
            numbered: origin.numbered(),
        };
        self.0.push(Entry { fault, unreduced, is_taken: false });
    }

    /// The one that has waited longest. Hangs come last, since each takes as long as ten of the others.
    fn next(&mut self) -> Option<&mut Entry> {
        self.0.iter_mut().filter(|entry| !entry.is_taken).min_by_key(|entry| entry.fault.is_endless)
    }

    fn remove(&mut self, key: &Key) -> Option<Entry> {
        let position = self.0.iter().position(|entry| entry.fault.key == *key)?;
        Some(self.0.remove(position))
    }
}

impl Harness {
    /// Says whether the fault has shown again, and so is in the queue now.
    pub(super) fn enqueue(&self, tools: &mut Tools, exam: &Exam, fault: &Diagnosis, detours: &Detours) -> bool {
        let triage = Triage { detours, patience: Patience::Enough, has_time: &|| true };
        let (Some(queue), Some(original)) = (&self.queue, triage.confirm(tools, &exam.case.program, fault)) else {
            return false;
        };
        let unreduced = Folder::plain(tools, &self.known, &original, None);
        locked(queue).push(fault, &original, unreduced, exam.origin);
        true
    }

    /// Reduces and records the next fault of the queue, if the budget covers that.
    pub(super) fn work_on_the_queue(&self, tools: &mut Tools, examined: &mut Examined) -> Result<(), Error> {
        let Some(queue) = &self.queue else { return Ok(()) };
        let waiting = match locked(queue).next() {
            Some(entry) if locked(&self.budget).try_to_spend(Expense::ReducingALoudFault) => {
                entry.is_taken = true;
                entry.fault.clone()
            }
            _ => return Ok(()),
        };
        let found = self.reduce_waiting(tools, &waiting, examined)?;
        super::ensure_uninterrupted()?;
        let Some(entry) = locked(queue).remove(&waiting.key) else { return Ok(()) };
        match found {
            // Recording it has counted the first hit.
            Some(id) => drop(locked(&self.ledger).add_hits(&id, entry.unreduced.finding.hits - 1)),
            None => examined.new_findings.extend(self.store_unreduced(entry)?),
        }
        Ok(())
    }

    /// Gives the id of its finding, unless it does not show again.
    fn reduce_waiting(
        &self,
        tools: &mut Tools,
        waiting: &Waiting,
        examined: &mut Examined,
    ) -> Result<Option<String>, Error> {
        let Ok(program) = plumb_ir::read(&waiting.program) else { return Ok(None) };
        let case = TestCase::new(program, &waiting.passes.0);
        let [id, _] = &waiting.key;
        let detours = &locked(&self.ledger).detours.to_reach(id);
        let options = Options { depth: waiting.depth, reads_back: true, ..Options::of_a_candidate(detours) };
        let diagnoses = examine(tools, &case, options, Effort::Culprit).unwrap_or_default().diagnoses;
        let Some(fault) = diagnoses.first().filter(|fault| !fault.verdict.is_silent()) else { return Ok(None) };
        let found = self.look_into(tools, &case.program, waiting.numbered, fault, detours, examined)?;
        if let Some(finding) = &found {
            locked(&self.ledger).merge(id, finding);
        }
        Ok(found)
    }

    /// Stores all that is still waiting, and gives the findings that are new.
    pub(crate) fn empty_the_queue(&self) -> Result<Vec<Finding>, Error> {
        let entries = self.queue.as_ref().map(|queue| std::mem::take(&mut locked(queue).0)).unwrap_or_default();
        entries.into_iter().filter_map(|entry| self.store_unreduced(entry).transpose()).collect()
    }

    fn store_unreduced(&self, Entry { fault, unreduced, .. }: Entry) -> Result<Option<Finding>, Error> {
        let Folder { finding, files } = unreduced;
        let mut ledger = locked(&self.ledger);
        if let Some(id) = ledger.same_as(&finding).map(|stored| stored.id.clone()) {
            ledger.add_hits(&id, finding.hits);
            return Ok(None);
        }
        self.add(&mut ledger, finding, &files, fault.numbered)
    }
}
