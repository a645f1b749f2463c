//! Examining one generated case, and recording what is new.

use crate::Error;
use crate::ledger::{Decision, Ledger};
use plumb_check::{Checker, Detours, Fault, Patience, needs};
use plumb_generator::Case;
use plumb_generator::caller::ENTRY;
use plumb_lowering::Toolchain;
use plumb_reports::{Counters, Finding, Known, Store, StoreError, Triage};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Most reductions take a twentieth of this.
const TIME_TO_REDUCE: Duration = Duration::from_secs(10);

/// Reducing the repeats of a fault, in case they have another cause, takes at most one part in this many of the time.
const SHARE_OF_SECOND_LOOKS: u32 = 10;

/// The findings of a folder, shared by the jobs that add to them.
pub struct Harness {
    pub(crate) store: Store,
    toolchain: Toolchain,
    known: Known,
    reduces: bool,
    ledger: Mutex<Ledger>,
    /// The time that all cases have taken, and the part of it that second looks took.
    time: Mutex<(Duration, Duration)>,
    /// The stored findings that could not be read.
    pub damaged: Vec<StoreError>,
}

#[derive(Default)]
pub struct Examined {
    /// The counters of this one case.
    pub counters: Counters,
    pub new_findings: Vec<Finding>,
}

/// A case under examination.
pub struct Exam<'a> {
    pub case: &'a Case,
    /// Its seed and its number.
    pub origin: Option<(u64, u64)>,
    /// Whether the run is to end now, which cuts a reduction short.
    pub is_stopped: &'a dyn Fn() -> bool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Harness {
    pub fn open(folder: &Path, toolchain: &Toolchain, known: Known, reduces: bool) -> Result<Self, Error> {
        let (store, mut ledger, mut damaged) = (Store::open(folder)?, Ledger::new(), Vec::new());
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
        Ok(Self {
            store,
            toolchain: toolchain.clone(),
            known,
            reduces,
            ledger: ledger.into(),
            time: Mutex::default(),
            damaged,
        })
    }

    /// Checks a case, stepping around the recorded faults.
    pub fn examine(&self, checker: &mut Checker, exam: &Exam) -> Result<Examined, Error> {
        let (detours, mut examined, started) =
            (locked(&self.ledger).detours.clone(), Examined::default(), Instant::now());
        let mut outcome = match checker.check(exam.case.into(), &detours) {
            Err(error @ plumb_check::Error::Unavailable(_)) => return Err(error.into()),
            outcome => outcome.ok(),
        };
        if let Some(outcome) = &mut outcome {
            let mut identified = BTreeMap::new();
            for fault in &outcome.faults {
                if !identified.contains_key(&fault.id) {
                    identified.insert(fault.id.clone(), self.identify(checker, exam, fault, &detours, &mut examined)?);
                }
            }
            let forgiven = outcome.stepped_around.iter().filter(|id| !identified.contains_key(*id));
            forgiven.for_each(|id| _ = locked(&self.ledger).hit(id));
            let finding = |id: String| identified.get(&id).cloned().unwrap_or(Some(id));
            outcome.stepped_around =
                std::mem::take(&mut outcome.stepped_around).into_iter().filter_map(finding).collect();
        }
        examined.counters.count(outcome.as_ref());
        locked(&self.time).0 += started.elapsed();
        Ok(examined)
    }

    /// Counts a fault for its finding, which may be new, and gives that finding's id.
    fn identify(
        &self,
        checker: &mut Checker,
        exam: &Exam,
        fault: &Fault,
        detours: &Detours,
        examined: &mut Examined,
    ) -> Result<Option<String>, Error> {
        let before = fault.before.as_deref().filter(|_| !fault.is_settled()).and_then(|ir| plumb_ir::read(ir).ok());
        let has = before.map_or_else(BTreeSet::new, |before| needs(&before, ENTRY));
        let (total, second_looks) = *locked(&self.time);
        let may_reduce = self.reduces && second_looks * SHARE_OF_SECOND_LOOKS <= total;
        let decision = locked(&self.ledger).decide(fault, &has, may_reduce);
        let likeliest = match decision {
            Decision::Doubt => None,
            Decision::Count(id) => Some(id),
            Decision::LookInto(likeliest) => {
                let started = Instant::now();
                let found = self.look_into(checker, exam, fault, detours, &mut examined.new_findings)?;
                locked(&self.time).1 += if likeliest.is_some() { started.elapsed() } else { Duration::ZERO };
                if found.is_some() {
                    return Ok(found);
                }
                likeliest
            }
        };
        match &likeliest {
            Some(id) => drop(locked(&self.ledger).hit(id)),
            None => examined.counters.unconfirmed += 1,
        }
        Ok(likeliest)
    }

    /// Confirms a fault and reduces it. Then it is either a hit of a finding or a new one, whose id this gives.
    fn look_into(
        &self,
        checker: &mut Checker,
        exam: &Exam,
        fault: &Fault,
        detours: &Detours,
        new: &mut Vec<Finding>,
    ) -> Result<Option<String>, Error> {
        let started = Instant::now();
        let has_time = &|| started.elapsed() < TIME_TO_REDUCE && !(exam.is_stopped)();
        let triage =
            Triage { toolchain: &self.toolchain, known: &self.known, detours, patience: Patience::Enough, has_time };
        let Some(original) = triage.confirm(checker, &exam.case.program, fault) else { return Ok(None) };
        let reduced = self.reduces.then(|| triage.reduce(checker, &original)).flatten();
        if reduced.is_none() && locked(&self.ledger).knows(&fault.id) {
            return Ok(None);
        }
        let own = reduced.as_ref().unwrap_or(&original);
        let id = locked(&self.ledger).id_for(own);
        let is_new = !locked(&self.ledger).findings.contains_key(&id);
        let folder = is_new.then(|| triage.folder(checker, &original, reduced.as_ref(), self.reduces));
        let mut ledger = locked(&self.ledger);
        // Another job may have recorded it in the meantime.
        if let (false, Some((mut finding, files))) = (ledger.hit(&id), folder) {
            (finding.seed, finding.first_case) = exam.origin.unzip();
            finding.merge(&fault.id);
            finding.merged.retain(|id| !ledger.knows(id));
            self.store.add(&mut finding, &files)?;
            ledger.insert(finding.clone());
            new.push(finding);
        }
        [&fault.id, &own.finding.id].into_iter().for_each(|other| ledger.merge(other, &id));
        Ok(Some(id))
    }

    /// Writes the hits that are not on disk yet.
    pub fn flush(&self) -> Result<(), Error> {
        let changed = locked(&self.ledger).take_changed();
        Ok(changed.iter().try_for_each(|finding| self.store.update(finding))?)
    }

    /// The gravest first, and within a verdict by pass.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = locked(&self.ledger).findings.values().cloned().collect();
        findings.sort_by(|a, b| (a.verdict, &a.pass).cmp(&(b.verdict, &b.pass)));
        findings
    }
}
