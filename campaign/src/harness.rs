//! Examining one generated case, and recording what is new.

use crate::Error;
use crate::ledger::{Decision, Ledger};
use plumb_check::{Checker, Depth, Detours, Fault, Job, Patience, Verdict, needs};
use plumb_generator::Case;
use plumb_generator::caller::ENTRY;
use plumb_lowering::Toolchain;
use plumb_lowering::worker::{cpu_time, release_memory};
use plumb_reports::{Contents, Counters, Features, Finding, Known, State, Store, StoreError, Triage};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Most reductions take a twentieth of this.
const TIME_TO_REDUCE: Duration = Duration::from_secs(10);

/// Repeats of a fault are reduced, in case they have another cause, once in this many cases. Unlike a clock, that
/// is the same in every run.
const CASES_FOR_A_SECOND_LOOK: u64 = 50;

/// It bounds the use of the disk. A night on MLIR 22 gives a few hundred.
const MOST_FINDINGS: usize = 5_000;

/// The findings of a folder, shared by the jobs that add to them.
pub struct Harness {
    pub(crate) store: Store,
    toolchain: Toolchain,
    known: Known,
    reduces: bool,
    ledger: Mutex<Ledger>,
    /// How many cases there have been, and how many second looks.
    effort: Mutex<(u64, u64)>,
    features: Mutex<Features>,
    /// As of the last checkpoint.
    saved_cpu_time: Mutex<Duration>,
    /// The stored files that could not be read.
    pub damaged: Vec<StoreError>,
    /// As it was when the folder was opened.
    pub state: Option<State>,
}

#[derive(Default)]
pub struct Examined {
    /// The counters of this one case.
    pub counters: Counters,
    pub new_findings: Vec<Finding>,
    /// The id of each finding that it shows.
    pub hits: Vec<String>,
    pub features: BTreeSet<u32>,
    /// Whether it is the first to reach one of those, and the compiler has got it right.
    pub is_worth_keeping: bool,
}

impl Examined {
    /// The workers may have been left in the middle of the case, and are replaced.
    pub(crate) fn after_panic(checker: &mut Checker) -> Self {
        checker.restart(false);
        Self { counters: Counters::of_internal_error(), ..Self::default() }
    }
}

/// A case under examination.
pub struct Exam<'a> {
    pub case: &'a Case,
    /// Whether it ends after the optimizations.
    pub skips_lowering: bool,
    /// Its seed and its number.
    pub origin: Option<(u64, u64)>,
    /// Whether the run is to end now, which cuts a reduction short.
    pub is_stopped: &'a dyn Fn() -> bool,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Harness {
    /// Refuses a folder that is of another toolchain. It is for the caller to lock it first.
    pub fn open(store: Store, toolchain: &Toolchain, known: Known, reduces: bool) -> Result<Self, Error> {
        let (Contents { state, features, findings, damaged }, mut ledger) = (store.contents()?, Ledger::new());
        let (folder, current) = (store.folder().to_owned(), toolchain.version().to_string());
        match &state {
            Some(state) if state.toolchain != current => {
                return Err(Error::OtherToolchain { folder, stored: state.toolchain.clone(), current });
            }
            Some(State { build: Some(build), .. }) if build != toolchain.fingerprint() => {
                return Err(Error::OtherBuild(folder));
            }
            _ => {}
        }
        for mut finding in findings {
            known.label(&mut finding);
            ledger.insert(finding);
        }
        Ok(Self {
            store,
            toolchain: toolchain.clone(),
            known,
            reduces,
            ledger: ledger.into(),
            effort: Mutex::default(),
            features: features.into(),
            saved_cpu_time: cpu_time().into(),
            damaged,
            state,
        })
    }

    /// Checks a case, stepping around the recorded faults.
    pub fn examine(&self, checker: &mut Checker, exam: &Exam) -> Result<Examined, Error> {
        let (detours, mut examined, job) =
            (locked(&self.ledger).detours.clone(), Examined::default(), Job::from(exam.case));
        let mut outcome = match checker
            .check(Job { depth: if exam.skips_lowering { Depth::Passes } else { job.depth }, ..job }, &detours)
        {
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
            examined.hits = forgiven.cloned().collect();
            examined.hits.iter().for_each(|id| _ = locked(&self.ledger).hit(id));
            examined.hits.extend(identified.values().flatten().cloned());
            examined.features = std::mem::take(&mut outcome.effects.features);
            let (mut reached, mut is_first) = (locked(&self.features), false);
            examined.features.iter().for_each(|&feature| is_first |= reached.insert(feature));
            examined.is_worth_keeping = is_first && outcome.verdict == Verdict::Agree;
            let finding = |id: String| identified.get(&id).cloned().unwrap_or(Some(id));
            outcome.stepped_around =
                std::mem::take(&mut outcome.stepped_around).into_iter().filter_map(finding).collect();
        }
        examined.counters.count(outcome.as_ref());
        let mut dialects = BTreeSet::new();
        exam.case.program.walk(&mut |op| _ = dialects.insert(op.dialect()));
        examined.counters.by_dialect = dialects.into_iter().map(|name| (name.into(), 1)).collect();
        locked(&self.effort).0 += 1;
        Ok(examined)
    }

    /// Counts a fault for its finding, which may be new, and gives that finding's id.
    pub(crate) fn identify(
        &self,
        checker: &mut Checker,
        exam: &Exam,
        fault: &Fault,
        detours: &Detours,
        examined: &mut Examined,
    ) -> Result<Option<String>, Error> {
        let before = fault.before.as_deref().filter(|_| !fault.is_settled()).and_then(|ir| plumb_ir::read(ir).ok());
        let has = before.map_or_else(BTreeSet::new, |before| needs(&before, ENTRY));
        let (cases, second_looks) = *locked(&self.effort);
        let may_reduce = self.reduces && second_looks * CASES_FOR_A_SECOND_LOOK <= cases;
        let decision = locked(&self.ledger).decide(fault, &has, may_reduce);
        let likeliest = match decision {
            Decision::Doubt => None,
            Decision::Count(id) => Some(id),
            Decision::LookInto(likeliest) => {
                let found = self.look_into(checker, exam, fault, detours, &mut examined.new_findings)?;
                locked(&self.effort).1 += u64::from(likeliest.is_some());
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
        let may_repeat_a_hang = self.reduces && fault.is_endless() && locked(&self.ledger).knows(&fault.id);
        let repeat = may_repeat_a_hang.then(|| triage.reduce_repeat(checker, &original)).flatten().filter(|case| {
            let ledger = locked(&self.ledger);
            ledger.findings.contains_key(&ledger.id_for(case))
        });
        let reduced = repeat.or_else(|| self.reduces.then(|| triage.reduce(checker, &original)).flatten());
        if reduced.is_none() && locked(&self.ledger).knows(&fault.id) {
            return Ok(None);
        }
        let own = reduced.as_ref().unwrap_or(&original);
        let id = locked(&self.ledger).id_for(own);
        let is_new = !locked(&self.ledger).findings.contains_key(&id);
        if is_new && self.count() >= MOST_FINDINGS {
            return Err(Error::Full(MOST_FINDINGS));
        }
        let folder = is_new.then(|| triage.folder(checker, &original, reduced.as_ref(), self.reduces));
        let mut ledger = locked(&self.ledger);
        // Another job may have recorded it in the meantime.
        if let (false, Some((mut finding, files))) = (ledger.hit(&id), folder) {
            (finding.seed, finding.first_case) = exam.origin.unzip();
            finding.merge(&fault.id);
            finding.merged.retain(|id| !ledger.knows(id));
            // And so may another process.
            let (finding, is_new) = self.store.add(finding, &files)?;
            ledger.insert(finding.clone());
            new.extend(is_new.then_some(finding));
        }
        [&fault.id, &own.finding.id].into_iter().for_each(|other| ledger.merge(other, &id));
        Ok(Some(id))
    }

    /// Adds the hits, the features and the CPU time since the last checkpoint to what is on disk, and saves the state
    /// as `update` leaves it.
    pub fn checkpoint(&self, update: impl FnOnce(&mut State)) -> Result<State, Error> {
        release_memory();
        let (changed, mut features) = (locked(&self.ledger).take_changed(), locked(&self.features).clone());
        let (count, _turn) = (self.count(), self.store.turn());
        let mut state = self.store.state(&mut Vec::new())?.unwrap_or_default();
        (state.toolchain, state.build) =
            (self.toolchain.version().to_string(), Some(self.toolchain.fingerprint().into()));
        let mut saved = locked(&self.saved_cpu_time);
        let spent = cpu_time().saturating_sub(*saved);
        (state.counters.cpu_seconds, *saved) = (state.counters.cpu_seconds + spent.as_secs_f64(), *saved + spent);
        update(&mut state);
        features.add(&self.store.features().unwrap_or_default());
        state.features = features.count();
        state.note_moment(count.max(state.history.last().map_or(0, |moment| moment.findings)));
        self.store.save_state(&state)?;
        self.store.save_features(&features)?;
        changed.iter().try_for_each(|(finding, hits)| self.store.update(finding, *hits))?;
        Ok(state)
    }

    pub fn count(&self) -> usize {
        locked(&self.ledger).findings.len()
    }

    pub fn finding(&self, id: &str) -> Option<Finding> {
        locked(&self.ledger).findings.get(id).cloned()
    }

    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = locked(&self.ledger).findings.values().cloned().collect();
        findings.sort_by_cached_key(Finding::rank);
        findings
    }
}
