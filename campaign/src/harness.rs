//! Examining one case of a campaign, and recording what is new.

mod budget;
mod external;
mod identify;
mod queue;
mod reach;
mod record;
mod repeats;
mod sampling;

use crate::jobs::{contained, locked};
use crate::ledger::Ledger;
use crate::{Error, Workers, memory};
use budget::Budget;
use plumb_check::{Depth, Options, Outcome, Skips, check};
use plumb_coverage::{Hit, Reached};
use plumb_generator::{Feedback, NoCase, TestCase};
use plumb_lowering::Toolchain;
use plumb_reports::{Contents, Corpus, Counters, Features, Finding, InternalError, Known, State, Store, StoreError};
use plumb_sandbox::{cpu_time, is_cancelled, release_memory};
use queue::Queue;
use repeats::Repeats;
use sampling::Sampler;
use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

/// The first cases of a run go all the way. Most have something new, and whoever runs a few wants all that they show.
const CASES_IN_FULL: u64 = 2_000;

/// It bounds the use of the disk. A night on MLIR 22 gives a few hundred.
const MOST_FINDINGS: usize = 5_000;

/// The findings of a folder, shared by the jobs that add to them.
pub struct Harness {
    pub(crate) store: Store,
    toolchain: Toolchain,
    known: Known,
    reduces: bool,
    ledger: Mutex<Ledger>,
    budget: Mutex<Budget>,
    /// Whether stages are sampled and repeats go unblamed. That depends on the cases before, so a campaign that has to
    /// be repeatable does neither.
    pub(crate) takes_shortcuts: bool,
    sampler: Mutex<Sampler>,
    repeats: Mutex<Repeats>,
    /// Without one, each new fault is reduced at once.
    pub(crate) queue: Option<Mutex<Queue>>,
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

impl Origin<'_> {
    /// The seed and the number, if it has them.
    pub(crate) fn numbered(self) -> Option<(u64, u64)> {
        if let Self::Numbered { seed, number } = self { Some((seed, number)) } else { None }
    }

    /// Its place in the campaign. A case that has none counts as the first.
    pub(crate) fn number(self) -> u64 {
        self.numbered().map_or(0, |(_, number)| number)
    }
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
            budget: Mutex::default(),
            takes_shortcuts: false,
            sampler: Mutex::default(),
            repeats: Mutex::default(),
            queue: None,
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
        // The sampler learns from the first cases too.
        let skips: Skips = &|stage, module| {
            self.may_take_shortcuts(exam.case)
                && !locked(&self.sampler).selects(stage, module)
                && self.is_past_its_first_cases()
        };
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
        locked(&self.budget).cases += 1;
        workers.unprobed(|tools, _| self.work_on_the_queue(tools, &mut examined))?;
        Ok(examined)
    }

    /// With passes of the user's own, it is for the user to say how far a case goes.
    fn may_take_shortcuts(&self, case: &TestCase) -> bool {
        self.takes_shortcuts && !case.plan.is_aimed
    }

    fn is_past_its_first_cases(&self) -> bool {
        locked(&self.budget).cases >= CASES_IN_FULL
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
