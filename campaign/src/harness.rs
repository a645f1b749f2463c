//! Examining one case of a campaign, and recording what is new.

mod allowance;
mod external;
mod reach;
mod thrift;

use crate::baseline::has_too;
use crate::jobs::{contained, locked};
use crate::ledger::{Decision, Ledger};
use crate::{Error, Workers, memory};
use allowance::{Allowance, Luxury};
use plumb_check::{Depth, Detours, Options, Outcome, Patience, Skips, Tools, check};
use plumb_coverage::{Hit, Reached};
use plumb_diagnose::{Diagnosis, Effort, Examination, Triage, blame, diagnose_as_a_program, needs};
use plumb_generator::caller::ENTRY;
use plumb_generator::{Feedback, NoCase, TestCase};
use plumb_lowering::Toolchain;
use plumb_reports::{
    Contents, Corpus, Counters, Features, Files, Finding, Folder, InternalError, Known, OtherBuilds, State, Store,
    StoreError,
};
use plumb_sandbox::{cpu_time, is_cancelled, release_memory};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use thrift::{Look, Thrift};

/// Most reductions take a twentieth of this.
const TIME_TO_REDUCE: Duration = Duration::from_secs(10);

const REPLAYS_OF_A_DIFFERENCE: usize = 3;

/// It bounds the use of the disk. A night on MLIR 22 gives a few hundred.
const MOST_FINDINGS: usize = 5_000;

/// The findings of a folder, shared by the jobs that add to them.
pub struct Harness {
    pub(crate) store: Store,
    toolchain: Toolchain,
    known: Known,
    reduces: bool,
    ledger: Mutex<Ledger>,
    allowance: Mutex<Allowance>,
    /// Without it, each case goes all the way and each fault is blamed.
    pub(crate) thrift: Option<Mutex<Thrift>>,
    features: Mutex<Features>,
    pub(crate) reached: Mutex<Reached>,
    /// Where the cases go that reach new code.
    pub(crate) corpus: Option<Corpus>,
    /// The ids of the findings that a case has shown here and not on the baseline.
    brought: Mutex<BTreeSet<String>>,
    /// As of the last checkpoint.
    saved_cpu_time: Mutex<Duration>,
    /// The stored files that could not be read.
    pub damaged: Vec<StoreError>,
    /// As it was when the folder was opened.
    pub state: Option<State>,
    /// Whether the folder was of another build until then.
    pub is_rebuilt: bool,
}

#[derive(Default)]
pub struct Examined {
    /// The counters of this one case.
    pub counters: Counters,
    pub new_findings: Vec<Finding>,
    /// The id of each finding that it shows.
    pub hits: Vec<String>,
    pub features: BTreeSet<u32>,
    /// What it has made its compiler do for the first time.
    pub reached: Vec<Hit>,
    pub feedback: Feedback,
}

/// A fault of a case.
#[derive(Clone)]
struct Sighting {
    /// The one that it has at first sight.
    id: String,
    finding: Option<String>,
}

/// A case under examination.
pub struct Exam<'a> {
    pub case: &'a TestCase,
    /// It goes no further than this.
    pub depth: Depth,
    pub origin: Origin<'a>,
}

/// What it takes to make a case again.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Numbered {
        seed: u64,
        number: u64,
    },
    /// libFuzzer's input.
    Bytes(&'a [u8]),
    /// A file of the folder's own corpus.
    Kept(&'a Path),
}

impl Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Numbered { seed, number } => write!(f, "seed-{seed}-case-{number}"),
            Self::Kept(path) => write!(f, "corpus-{}", path.file_stem().unwrap_or_default().display()),
            Self::Bytes(bytes) => {
                let mut hasher = DefaultHasher::new();
                hasher.write(bytes);
                write!(f, "input-{:016x}", hasher.finish())
            }
        }
    }
}

impl Examined {
    pub(crate) fn of_no_case(why: &NoCase) -> Self {
        let mut examined = Self::default();
        examined.counters.count(&Outcome::of_no_case(why));
        examined
    }
}

impl Harness {
    /// Takes the folder over to this build, if it was of another. It is for the caller to lock it first.
    pub fn open(store: Store, toolchain: &Toolchain, known: Known, reduces: bool) -> Result<Self, Error> {
        let is_rebuilt = memory::carry_over(&store, toolchain)?;
        let Contents { state, features, reached, findings, damaged } = store.contents()?;
        let mut ledger = Ledger::new(toolchain.build_name());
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
            allowance: Mutex::default(),
            thrift: None,
            brought: Mutex::default(),
            features: features.into(),
            reached: reached.into(),
            corpus: None,
            saved_cpu_time: cpu_time().into(),
            damaged,
            state,
            is_rebuilt,
        })
    }

    /// Checks a case, stepping around the recorded faults. If we ourselves fail on it, it is saved, and counts as an error.
    ///
    /// A fault that the baseline has in the same case is counted, and not recorded.
    pub fn examine(&self, workers: &mut Workers, exam: &Exam) -> Result<Examined, Error> {
        let _span = tracing::info_span!("case", origin = %exam.origin).entered();
        let message = match contained(|| self.examine_or_fail(workers, exam)) {
            Ok(Err(Error::Check(error @ (plumb_check::Error::Unavailable(_) | plumb_check::Error::Interrupted)))) => {
                return Err(error.into());
            }
            // Such as that the compiler refuses a program that we wrote.
            Ok(Err(Error::Check(error))) => error.to_string(),
            Ok(examined) => return examined,
            Err(panic) => panic,
        };
        // The workers may have been left in the middle of the case.
        workers.restart();
        self.save_internal_error(exam.origin, Some(exam.case), message)
    }

    pub(crate) fn save_internal_error(
        &self,
        origin: Origin,
        case: Option<&TestCase>,
        message: String,
    ) -> Result<Examined, Error> {
        let text = case.and_then(|case| contained(|| format!("{case:?}")).ok());
        let case = match (text, origin) {
            (Some(text), _) => Some(("case.mlir", text.into_bytes())),
            (None, Origin::Bytes(bytes)) => Some(("input", bytes.into())),
            (None, Origin::Numbered { .. } | Origin::Kept(_)) => None,
        };
        let error = InternalError { name: origin.to_string(), message, case };
        if let Some(folder) = error.save(&self.store)? {
            tracing::warn!("{}: {}", folder.display(), error.message.lines().next().unwrap_or_default());
        }
        Ok(Examined { counters: Counters::of_internal_error(), ..Examined::default() })
    }

    fn examine_or_fail(&self, workers: &mut Workers, exam: &Exam) -> Result<Examined, Error> {
        let mut examined = Examined::default();
        if let Some(trial) = &exam.case.trial {
            examined.counters.patterns = trial.patterns.clone().unwrap_or_default();
            if !trial.has_an_effect && exam.depth <= Depth::AsNeeded {
                let outcome = Outcome::of_unchanged(&exam.case.plan.optimizations);
                examined.counters.count(&outcome);
                self.note_reach(&mut *workers.tools.compiler, exam, &outcome, &mut examined)?;
                return Ok(examined);
            }
        }
        let detours = locked(&self.ledger).detours.clone();
        let mut options = Options::in_campaign(exam.case, &detours);
        options.depth = options.depth.min(exam.depth);
        let thrift = self.thrift_for(exam.case);
        let skips: Skips = &|stage, module| thrift.is_some_and(|thrift| locked(thrift).skips(stage, module));
        let outcome =
            check(&mut workers.tools, exam.case, Options { skips, ..options }).or_else(|error| match error {
                plumb_check::Error::Unavailable(_) | plumb_check::Error::Interrupted => Err(error),
                // A pass of an earlier case may have damaged the worker's memory, so that it refuses what is valid.
                _ => {
                    workers.restart();
                    check(&mut workers.tools, exam.case, options)
                }
            })?;
        self.note_reach(&mut *workers.tools.compiler, exam, &outcome, &mut examined)?;
        workers.unprobed(|tools, baseline| self.record(tools, baseline, exam, options, outcome, &mut examined))?;
        examined.feedback.has_a_new_miscompile = examined.new_findings.iter().any(|new| new.verdict.is_silent());
        locked(&self.allowance).count_a_case();
        thrift.into_iter().for_each(|thrift| locked(thrift).count_a_case());
        Ok(examined)
    }

    /// Counts each fault of a case for its finding, which may be new, and counts the case.
    fn record(
        &self,
        tools: &mut Tools,
        baseline: Option<&mut Tools>,
        exam: &Exam,
        options: Options,
        outcome: Outcome,
        examined: &mut Examined,
    ) -> Result<(), Error> {
        let thrift = self.thrift_for(exam.case).filter(|_| baseline.is_none());
        let glance = |fault| Look::of(blame(tools, exam.case, fault, Effort::Pass));
        let looks: Vec<_> = outcome.faults.iter().filter(|_| thrift.is_some()).map(glance).collect();
        let (outcome, sightings) = match thrift.and_then(|thrift| locked(thrift).recognize(&looks)) {
            Some(findings) => (outcome, findings.into_iter().map(|id| self.count_a_repeat(id)).collect()),
            None => self.blame_and_identify(tools, baseline, exam, options, outcome, examined)?,
        };
        if let Some(thrift) = thrift.filter(|_| looks.len() == sightings.len()) {
            for (look, sighting) in looks.into_iter().zip(&sightings) {
                look.into_iter().for_each(|look| locked(thrift).note(look, sighting.finding.as_ref()));
            }
        }
        let findings: BTreeMap<_, _> = sightings.iter().map(|own| (&own.id, own.finding.clone())).collect();
        for id in outcome.forgiven.iter().filter(|id| !findings.contains_key(id)) {
            locked(&self.ledger).hit(id);
            examined.hits.push(id.clone());
        }
        examined.hits.extend(findings.values().flatten().cloned());
        let skipped = outcome.faults.iter().zip(&sightings).filter(|(fault, _)| fault.is_stepped_around);
        for id in skipped.map(|(_, sighting)| &sighting.id).chain(&outcome.forgiven) {
            if let Some(finding) = findings.get(id).cloned().unwrap_or(Some(id.clone())) {
                *examined.counters.stepped_around.entry(finding).or_default() += 1;
            }
        }
        examined.counters.count(&outcome);
        exam.case.program.walk(&mut |op| {
            if !examined.counters.by_dialect.contains_key(op.dialect()) {
                examined.counters.by_dialect.insert(op.dialect().into(), 1);
            }
        });
        Ok(())
    }

    fn count_a_repeat(&self, id: String) -> Sighting {
        locked(&self.ledger).hit(&id);
        Sighting { finding: Some(id.clone()), id }
    }

    /// Gives the outcome of the case as a program that takes no arguments, and a sighting for each of its faults.
    fn blame_and_identify(
        &self,
        tools: &mut Tools,
        mut baseline: Option<&mut Tools>,
        exam: &Exam,
        options: Options,
        outcome: Outcome,
        examined: &mut Examined,
    ) -> Result<(Outcome, Vec<Sighting>), Error> {
        let detours = options.detours;
        let (case, Examination { outcome, diagnoses }) = diagnose_as_a_program(tools, exam.case, options, outcome)?;
        let exam = &Exam { case: &case, ..*exam };
        let mut sightings: Vec<Sighting> = Vec::new();
        for diagnosis in &diagnoses {
            if let Some(same) = sightings.iter().find(|earlier| earlier.id == diagnosis.id) {
                sightings.push(same.clone());
                continue;
            }
            let is_old =
                baseline.as_deref_mut().map(|baseline| self.is_old(baseline, tools, &case, diagnosis, detours));
            ensure_uninterrupted()?;
            let finding = if is_old == Some(true) {
                *examined.counters.in_baseline.entry(diagnosis.id.clone()).or_default() += 1;
                None
            } else {
                self.identify(tools, exam, diagnosis, detours, examined)?
            };
            locked(&self.brought).extend(finding.clone().filter(|_| is_old.is_some()));
            sightings.push(Sighting { id: diagnosis.id.clone(), finding });
        }
        Ok((outcome, sightings))
    }

    /// With passes of the user's own, it is for the user to say how far a case goes.
    fn thrift_for(&self, case: &TestCase) -> Option<&Mutex<Thrift>> {
        self.thrift.as_ref().filter(|_| !case.plan.is_aimed)
    }

    /// Whether the baseline has the same fault in this case. One that depends on the state of the heap may show in only
    /// one of two equal builds, so the first difference has to last in fresh workers.
    fn is_old(
        &self,
        baseline: &mut Tools,
        tools: &mut Tools,
        case: &TestCase,
        fault: &Diagnosis,
        detours: &Detours,
    ) -> bool {
        let mut is_old = has_too(baseline, tools, case, fault, detours);
        let is_first = !locked(&self.ledger).knows(&fault.id);
        for _ in 0..REPLAYS_OF_A_DIFFERENCE {
            if is_first && !is_old {
                baseline.restart();
                is_old = has_too(baseline, tools, case, fault, detours);
            }
        }
        if let Some(forgiven) = fault.forgiven().filter(|_| is_old) {
            Arc::make_mut(&mut locked(&self.ledger).detours).forgive(forgiven);
        }
        is_old
    }

    /// Whether a case of this run has shown the finding, and the baseline had no such fault in that case.
    pub(crate) fn is_brought(&self, id: &str) -> bool {
        locked(&self.brought).contains(id)
    }

    /// Counts a fault for its finding, which may be new, and gives that finding's id.
    pub fn identify(
        &self,
        tools: &mut Tools,
        exam: &Exam,
        fault: &Diagnosis,
        detours: &Detours,
        examined: &mut Examined,
    ) -> Result<Option<String>, Error> {
        if fault.is_of_a_command() {
            return self.identify_external(tools, exam, fault, examined);
        }
        let before = fault.before.as_ref().filter(|_| !fault.is_settled()).and_then(|ir| ir.module().ok());
        let has = before.map_or_else(BTreeSet::new, |before| needs(before, ENTRY));
        let second_look = if fault.is_endless { Luxury::SecondLookAtAHang } else { Luxury::SecondLook };
        let may_reduce = self.reduces && locked(&self.allowance).covers(second_look);
        let decision = locked(&self.ledger).decide(fault, &has, may_reduce);
        let likeliest = match decision {
            Decision::Doubt => None,
            Decision::Count(id) => Some(id),
            Decision::LookInto(likeliest) => {
                let found = self.look_into(tools, exam, fault, detours, &mut examined.new_findings)?;
                if likeliest.is_some() {
                    locked(&self.allowance).spend(second_look);
                }
                if found.is_some() {
                    return Ok(found);
                }
                ensure_uninterrupted()?;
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
        tools: &mut Tools,
        exam: &Exam,
        fault: &Diagnosis,
        detours: &Detours,
        new: &mut Vec<Finding>,
    ) -> Result<Option<String>, Error> {
        tracing::info!(id = fault.id, "confirming");
        let started = Instant::now();
        let has_time = &|| started.elapsed() < TIME_TO_REDUCE && !is_cancelled();
        let triage = Triage { detours, patience: Patience::Enough, has_time };
        let Some(original) = triage.confirm(tools, &exam.case.program, fault) else { return Ok(None) };
        let may_repeat_a_hang = self.reduces && fault.is_endless && locked(&self.ledger).knows(&fault.id);
        let repeat = may_repeat_a_hang.then(|| triage.reduce_repeat(tools, &original)).flatten().filter(|repeat| {
            let ledger = locked(&self.ledger);
            ledger.findings.contains_key(&ledger.place_of(repeat).id)
        });
        let reduced = repeat.or_else(|| self.reduces.then(|| triage.reduce(tools, &original)).flatten());
        if reduced.is_none() && locked(&self.ledger).has_live(fault) {
            return Ok(None);
        }
        let shown = reduced.as_ref().unwrap_or(&original);
        let Finding { id, split_from, .. } = locked(&self.ledger).place_of(shown);
        let stored = self.finding(&id);
        if stored.is_none() && self.count() >= MOST_FINDINGS {
            return Err(Error::Full(MOST_FINDINGS));
        }
        // The program of one that was fixed shows nothing any more.
        let needs_files = stored.is_none_or(|stored| stored.history.is_fixed());
        let folder = needs_files.then(|| match self.reduces {
            true => {
                let other_builds = self.other_builds_for(&shown.diagnosis);
                Folder::written_up(tools, &self.toolchain, &self.known, &original, reduced.as_ref(), other_builds)
            }
            false => Folder::plain(tools, &self.known, &original, None),
        });
        ensure_uninterrupted()?;
        let mut ledger = locked(&self.ledger);
        // Another job may have recorded it in the meantime.
        match (ledger.findings.get(&id).cloned(), folder) {
            (None, Some(Folder { mut finding, files })) => {
                finding.merge(&fault.id);
                finding.merged.retain(|id| !ledger.knows(id));
                new.extend(self.add(
                    &mut ledger,
                    Finding { id: id.clone(), split_from, ..finding },
                    &files,
                    exam.origin,
                )?);
            }
            (Some(mut fixed), Some(Folder { finding, files })) if fixed.history.is_fixed() => {
                fixed.history.note_seen(&ledger.build);
                fixed.hits += 1;
                let _turn = self.store.turn();
                let renewed = plumb_reports::renew_finding(&fixed, finding, &files)?;
                ledger.insert(renewed.clone());
                new.push(renewed);
            }
            _ => drop(ledger.hit(&id)),
        }
        ledger.merge(&fault.id, &id);
        ledger.merge(&shown.diagnosis.id, &id);
        ledger.note_outcome(fault, &id);
        Ok(Some(id))
    }

    /// Asking takes several times as long as reducing does, and new findings are frequent at first.
    fn other_builds_for(&self, fault: &Diagnosis) -> OtherBuilds {
        let mut allowance = locked(&self.allowance);
        if !fault.verdict.is_silent() || !allowance.covers(Luxury::OtherBuilds) {
            return OtherBuilds::LeftAlone;
        }
        allowance.spend(Luxury::OtherBuilds);
        OtherBuilds::Asked
    }

    /// Stores a finding that is new to the ledger, and gives it unless another process has stored it first.
    fn add(
        &self,
        ledger: &mut Ledger,
        mut finding: Finding,
        files: &Files,
        origin: Origin,
    ) -> Result<Option<Finding>, Error> {
        if let Origin::Numbered { seed, number } = origin {
            finding.seed = Some(seed);
            finding.first_case = Some(number);
        }
        finding.history.note_seen(&ledger.build);
        let sibling =
            ledger.findings.values().find(|other| other.cause == finding.cause && other.history.mark.is_some());
        finding.history.set_mark(sibling.and_then(|sibling| sibling.history.mark.clone()));
        let (finding, is_new) = self.store.add(finding, files)?;
        ledger.insert(finding.clone());
        Ok(is_new.then_some(finding))
    }

    /// Adds the hits, the coverage and the CPU time since the last checkpoint to what is on disk, and saves the state
    /// as `update` leaves it.
    pub fn checkpoint(&self, update: impl FnOnce(&mut State)) -> Result<State, Error> {
        release_memory();
        let changed = locked(&self.ledger).take_changed();
        let mut features = locked(&self.features).clone();
        let mut reached = locked(&self.reached).clone();
        let count = self.count();
        let _turn = self.store.turn();
        let mut state = self.store.state(&mut Vec::new())?.unwrap_or_default();
        state.toolchain = self.toolchain.version().to_string();
        state.build = Some(self.toolchain.fingerprint().into());
        let mut saved = locked(&self.saved_cpu_time);
        let spent = cpu_time().saturating_sub(*saved);
        state.counters.cpu_seconds += spent.as_secs_f64();
        *saved += spent;
        update(&mut state);
        features.add(&self.store.features().unwrap_or_default());
        state.features = features.count();
        reached.add(self.store.reached().unwrap_or_default());
        state.coverage = reached.totals();
        state.note_moment(count.max(state.history.last().map_or(0, |moment| moment.findings)));
        self.store.save_state(&state)?;
        self.store.save_features(&features)?;
        self.store.save_reached(&reached)?;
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

/// A reduction that was cut short would give a finding the wrong id. The case is left for the next run instead.
fn ensure_uninterrupted() -> Result<(), Error> {
    if is_cancelled() { Err(plumb_check::Error::Interrupted.into()) } else { Ok(()) }
}
