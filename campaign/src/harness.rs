//! Examining one generated case, and recording what is new.

use crate::Error;
use plumb_check::{Checker, Detours, Fault, Job, Outcome, Patience, Program, Verdict};
use plumb_generator::Case;
use plumb_reports::{Counters, Files, Finding, Known, Store, StoreError, case_text, sides};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The findings of a folder, shared by the jobs that add to them.
pub struct Harness {
    pub(crate) store: Store,
    known: Known,
    ledger: Mutex<Ledger>,
    /// The stored findings that could not be read.
    pub damaged: Vec<StoreError>,
}

#[derive(Default)]
struct Ledger {
    findings: BTreeMap<String, Finding>,
    /// The ids of those with hits that are not on disk yet.
    changed: BTreeSet<String>,
    detours: Arc<Detours>,
    /// For an id that turned out to be another when it was confirmed, that other.
    aliases: BTreeMap<String, String>,
    /// How often each id has been seen without being confirmed.
    doubts: BTreeMap<String, u64>,
}

#[derive(Default)]
pub struct Examined {
    /// The counters of this one case.
    pub counters: Counters,
    pub new_findings: Vec<Finding>,
}

impl Ledger {
    fn insert(&mut self, finding: Finding) {
        if let (Some(pattern), Some(flag)) = (&finding.pattern, &finding.false_flag) {
            Arc::make_mut(&mut self.detours).forgive(&finding.id, pattern, flag);
        }
        self.findings.insert(finding.id.clone(), finding);
    }

    /// Whether to try to confirm this id. One that has failed before is tried ever more rarely.
    fn is_worth_confirming(&mut self, id: &str) -> bool {
        let doubts = self.doubts.entry(id.into()).or_default();
        *doubts += 1;
        *doubts < 4 || doubts.is_power_of_two()
    }

    /// Counts a hit, and says whether the finding exists.
    fn hit(&mut self, id: &str) -> bool {
        let id = self.aliases.get(id).map_or(id, String::as_str);
        let Some(finding) = self.findings.get_mut(id) else { return false };
        finding.hits += 1;
        self.changed.insert(id.into());
        true
    }
}

impl Harness {
    pub fn open(folder: &Path, known: Known) -> Result<Self, Error> {
        let store = Store::open(folder)?;
        let detours = Arc::new(Detours::skipping_faulty_passes());
        let (mut ledger, mut damaged) = (Ledger { detours, ..Ledger::default() }, Vec::new());
        for stored in store.findings()? {
            match stored {
                Ok(mut finding) => {
                    known.label(&mut finding);
                    ledger.insert(finding);
                }
                Err(error @ StoreError::Newer { .. }) => return Err(error.into()),
                Err(error) => damaged.push(error),
            }
        }
        Ok(Self { store, known, ledger: Mutex::new(ledger), damaged })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks a case, stepping around the recorded faults. `origin` is its seed and its number.
    pub fn examine(&self, checker: &mut Checker, case: &Case, origin: Option<(u64, u64)>) -> Result<Examined, Error> {
        let (detours, mut examined) = (self.ledger().detours.clone(), Examined::default());
        let outcome = match checker.check(case.into(), &detours) {
            Err(error @ plumb_check::Error::Unavailable(_)) => return Err(error.into()),
            outcome => outcome.ok(),
        };
        examined.counters.count(outcome.as_ref());
        let Some(outcome) = outcome else { return Ok(examined) };
        for id in outcome.faults.iter().map(|fault| &fault.id).chain(&outcome.stepped_around).collect::<BTreeSet<_>>() {
            let fault = outcome.faults.iter().find(|fault| fault.id == *id);
            let (false, Some(fault)) = (self.ledger().hit(id), fault) else { continue };
            let is_worth_it = self.ledger().is_worth_confirming(id);
            let Some((mut finding, files)) =
                is_worth_it.then(|| confirm(checker, case, &outcome, fault, &detours)).flatten()
            else {
                examined.counters.unconfirmed += 1;
                continue;
            };
            (finding.seed, finding.first_case) = origin.unzip();
            self.known.label(&mut finding);
            let mut ledger = self.ledger();
            if finding.id != *id {
                ledger.aliases.insert(id.clone(), finding.id.clone());
            }
            // Another job may have recorded it in the meantime.
            if !ledger.hit(&finding.id) {
                self.store.add(&mut finding, &files)?;
                ledger.insert(finding.clone());
                examined.new_findings.push(finding);
            }
        }
        Ok(examined)
    }

    /// Writes the hits that are not on disk yet.
    pub fn flush(&self) -> Result<(), Error> {
        let mut ledger = self.ledger();
        let changed: Vec<Finding> =
            std::mem::take(&mut ledger.changed).iter().map(|id| ledger.findings[id].clone()).collect();
        drop(ledger);
        Ok(changed.iter().try_for_each(|finding| self.store.update(finding))?)
    }

    /// The gravest first, and within a verdict by pass.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.ledger().findings.values().cloned().collect();
        findings.sort_by(|a, b| (a.verdict, &a.pass).cmp(&(b.verdict, &b.pass)));
        findings
    }
}

/// Writes the case as a file, in custom syntax if that will do, and checks it alone in fresh workers.
///
/// Gives the finding, if it shows again.
fn confirm(
    checker: &mut Checker,
    case: &Case,
    outcome: &Outcome,
    fault: &Fault,
    detours: &Detours,
) -> Option<(Finding, Files)> {
    let (generic, expected) = (case.program.to_string(), outcome.expected.as_deref()?);
    let (original, confirmed) = checker.custom(&generic).into_iter().chain([generic]).find_map(|text| {
        let original = case_text(&fault.passes, expected, &text);
        checker.restart();
        let program = Program::File { bytes: original.as_bytes(), name: "original.mlir", passes: &fault.passes };
        let again = checker.check(Job { program, patience: Patience::Enough, ..case.into() }, detours).ok()?;
        // Endless recursion ends as a hang or as a crash in any of its frames, depending on the time that it gets.
        let is_death = |fault: &Fault| matches!(fault.verdict, Verdict::CompilerCrash | Verdict::CompilerHang);
        let is_same =
            |again: &Fault| again.id == fault.id || (is_death(fault) && is_death(again) && again.pass == fault.pass);
        Some((original, again.faults.into_iter().find(is_same)?))
    })?;
    let mut files = sides(checker, &confirmed);
    files.push(("original.mlir", original));
    Some(((&confirmed).into(), files))
}
