//! Running numbered cases on several jobs, until the time or the cases run out.

use crate::guide::Guide;
use crate::harness::locked;
use crate::{Error, Exam, Examined, Harness, SeedText, seeds};
use crossbeam::channel::{RecvTimeoutError, Sender, unbounded};
use plumb_check::Checker;
use plumb_generator::{Case, Config, Focus, inputs};
use plumb_lowering::{Memcheck, Pipeline, Toolchain};
use plumb_reports::{Counters, Finding, Known, Series, Shard, State, Store, StoreError};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub(crate) const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// What is left open here is as in the folder's last series, unless a seed is given.
pub struct Settings {
    pub out: PathBuf,
    /// In a new folder it is random by default, or 0 for a shard.
    pub seed: Option<u64>,
    pub focus: Focus,
    /// The passes under test.
    pub passes: Option<Pipeline>,
    pub shard: Option<Shard>,
    pub corpus: Vec<PathBuf>,
    /// How long this run lasts.
    pub time: Option<Duration>,
    /// The series ends before the case of this number. Earlier runs in the folder count towards it.
    pub cases: Option<u64>,
    pub jobs: usize,
    pub known: Known,
    /// Whether each new finding is reduced and written up.
    pub reduces: bool,
    /// Whether cases that reach new features are kept and mutated.
    pub is_guided: bool,
    pub memcheck: Option<Memcheck>,
}

pub enum Event<'a> {
    /// The counters of this run alone.
    Progress { elapsed: Duration, counters: &'a Counters, findings: usize },
    /// It is on disk by now.
    Found(&'a Finding),
}

/// The whole folder's counters and findings, earlier runs included.
pub struct Summary {
    pub state: State,
    pub findings: Vec<Finding>,
}

pub struct Campaign {
    toolchain: Toolchain,
    settings: Settings,
    harness: Harness,
    series: Series,
    config: Config,
    guide: Option<Mutex<Guide>>,
    /// The functions of the series' corpus. It is for the caller to read them.
    pub seeds: Vec<SeedText>,
    why_tools: Option<String>,
    _lock: std::fs::File,
}

impl Settings {
    /// The series that is asked for, from its start.
    fn series(&self, last: Option<&Series>) -> Series {
        let resumed = last.filter(|_| self.seed.is_none()).cloned().unwrap_or_default();
        let first_seed = || if self.shard.is_some() { 0 } else { fastrand::u32(..).into() };
        Series {
            seed: self.seed.or(last.map(|series| series.seed)).unwrap_or_else(first_seed),
            focus: self.focus.clone().or(resumed.focus),
            passes: self.passes.as_ref().map(Pipeline::to_string).or(resumed.passes),
            shard: self.shard.or(resumed.shard),
            corpus: if self.corpus.is_empty() { resumed.corpus } else { self.corpus.clone() },
            next_case: 0,
        }
    }
}

impl Campaign {
    /// Opens the folder, to start a campaign or to resume the one that it holds.
    pub fn open(toolchain: &Toolchain, settings: Settings) -> Result<Self, Error> {
        // A toolchain that does not work is refused before anything is written.
        let mut checker = Checker::new(toolchain)?;
        checker.read(b"", "")?;
        settings.passes.iter().try_for_each(|passes| checker.validate(passes))?;
        let store = Store::open(&settings.out)?;
        let _lock = store.lock()?;
        let mut harness = Harness::open(store, toolchain, settings.known.clone(), settings.reduces)?;
        let mut series = settings.series(harness.state.as_ref().map(|state| &state.series));
        let stored = harness.state.iter().flat_map(|state| state.earlier_series.iter().chain([&state.series]));
        series.next_case =
            stored.filter(|stored| is_same(stored, &series)).map(|stored| stored.next_case).max().unwrap_or(0);
        let toolchain = if series.focus.test_passes { toolchain.with_test_passes() } else { toolchain.clone() };
        if series.focus.test_passes {
            checker = Checker::new(&toolchain)?;
        }
        let aim: Pipeline = series.passes.as_deref().unwrap_or_default().parse()?;
        checker.validate(&aim)?;
        let (config, why_tools) =
            (Config { aim: aim.0, ..checker.config(&series.focus)? }, checker.why_tools().map(Into::into));
        // What a guide has kept depends on the order in which cases end, and a shard must be repeatable.
        let guide = (settings.is_guided && series.shard.is_none()).then(|| {
            let kept = harness.store.inputs().map_err(|error| harness.damaged.push(error)).unwrap_or_default();
            Mutex::new(Guide { kept, has_changed: false })
        });
        Ok(Self { toolchain, settings, harness, series, config, guide, seeds: Vec::new(), why_tools, _lock })
    }

    /// The series that will run, and where it starts.
    pub fn series(&self) -> &Series {
        &self.series
    }

    /// What is generated for this toolchain.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// `None` if the `library` driver is used.
    pub fn why_tools(&self) -> Option<&str> {
        self.why_tools.as_deref()
    }

    pub fn damaged(&self) -> &[StoreError] {
        &self.harness.damaged
    }

    fn checkpoint(&self, tally: &mut Tally) -> Result<State, Error> {
        let state = self.harness.checkpoint(|state| {
            let last =
                std::mem::replace(&mut state.series, Series { next_case: tally.next_case, ..self.series.clone() });
            state.earlier_series.push(last);
            state.earlier_series.retain(|earlier| earlier.next_case > 0 && !is_same(earlier, &self.series));
            state.counters.add(std::mem::take(&mut tally.unsaved));
        })?;
        let changed = |guide: &mut Guide| std::mem::take(&mut guide.has_changed).then(|| guide.kept.clone());
        let kept = self.guide.as_ref().and_then(|guide| changed(&mut locked(guide)));
        kept.iter().try_for_each(|kept| self.harness.store.save_inputs(kept))?;
        Ok(state)
    }

    /// Runs until a limit is reached or `interrupted` is set. Cases that have begun are finished.
    pub fn run(self, interrupted: &AtomicBool, mut report: impl FnMut(Event)) -> Result<Summary, Error> {
        let (started, stop) = (Instant::now(), &AtomicBool::new(false));
        let (next, (sender, receiver)) = (AtomicU64::new(self.series.next_case), unbounded());
        let mut tally = Tally { next_case: self.series.next_case, ..Tally::default() };
        self.checkpoint(&mut tally)?;
        let ended = std::thread::scope(|scope| {
            let _stop_jobs_on_error = StopOnDrop(stop);
            for sender in vec![sender; self.settings.jobs] {
                let (campaign, next) = (&self, &next);
                let job = move || {
                    // A job that ends, for whatever reason, ends the others once they have finished what they have begun.
                    let _stop_other_jobs = StopOnDrop(stop);
                    campaign
                        .job(next, [stop, interrupted], started, &sender)
                        .unwrap_or_else(|error| drop(sender.send(Err(error))));
                };
                std::thread::Builder::new().stack_size(crate::STACK).spawn_scoped(scope, job).map_err(Error::Thread)?;
            }
            let (mut saved, mut shown) = (started, started);
            loop {
                match receiver.recv_timeout(PROGRESS_INTERVAL) {
                    Err(RecvTimeoutError::Disconnected) => return Ok::<_, Error>(()),
                    Err(RecvTimeoutError::Timeout) => {}
                    Ok(message) => {
                        let (place, Examined { counters, new_findings, .. }) = message?;
                        new_findings.iter().for_each(|finding| report(Event::Found(finding)));
                        tally.count(place, counters);
                    }
                }
                if shown.elapsed() >= PROGRESS_INTERVAL {
                    report(Event::Progress {
                        elapsed: started.elapsed(),
                        counters: &tally.counters,
                        findings: self.harness.count(),
                    });
                    shown = Instant::now();
                }
                if saved.elapsed() >= CHECKPOINT_INTERVAL {
                    self.checkpoint(&mut tally)?;
                    saved = Instant::now();
                    if self.toolchain.has_changed() {
                        return Err(Error::Rebuilt);
                    }
                }
            }
        });
        let state = self.checkpoint(&mut tally);
        ended.and(state).map(|state| Summary { state, findings: self.harness.findings() })
    }

    fn job(
        &self,
        next: &AtomicU64,
        [stop, interrupted]: [&AtomicBool; 2],
        started: Instant,
        results: &Sender<Result<(u64, Examined), Error>>,
    ) -> Result<(), Error> {
        let (shard, mut checker) =
            (self.series.shard.unwrap_or_default(), Checker::under(&self.toolchain, self.settings.memcheck.as_ref())?);
        checker.validate(&Pipeline(self.config.aim.clone()))?;
        let is_stopped = &|| interrupted.load(Relaxed);
        let goes_on =
            || !stop.load(Relaxed) && !is_stopped() && self.settings.time.is_none_or(|time| started.elapsed() < time);
        while goes_on() {
            // A mutant is verified as it is made, and may need another driver than the one before.
            let size = if self.seeds.is_empty() { checker.batch_size() as u64 } else { 1 };
            let first = next.fetch_add(size, Relaxed);
            let places =
                (first..first + size).filter(|&place| self.settings.cases.is_none_or(|end| shard.case(place) < end));
            let drawn: Vec<_> = places.map(|place| (place, self.draw(shard.case(place), &mut checker))).collect();
            if drawn.is_empty() {
                break;
            }
            checker.prepare(
                &drawn.iter().filter_map(|(_, drawn)| drawn.as_ref().map(|drawn| &drawn.0)).collect::<Vec<_>>(),
            );
            // Cases are counted in order, so the other jobs' batches would not count if this one were left unfinished.
            for (place, drawn) in drawn.iter().take_while(|(place, _)| *place == first || !is_stopped()) {
                let origin = Some((self.series.seed, shard.case(*place)));
                let examined = drawn.as_ref().and_then(|(case, _)| {
                    contained(|| {
                        self.harness.examine(&mut checker, &Exam { case, skips_lowering: false, origin, is_stopped })
                    })
                });
                let examined = examined.transpose()?.unwrap_or_else(|| Examined::after_panic(&mut checker));
                if let Some((guide, (case, bytes))) =
                    self.guide.as_ref().zip(drawn.as_ref()).filter(|_| examined.is_worth_keeping)
                {
                    locked(guide).keep(&bytes[..case.bytes_used]);
                }
                drop(results.send(Ok((*place, examined))));
            }
        }
        Ok(())
    }

    /// A case, and the bytes that it is made from.
    fn draw(&self, number: u64, checker: &mut Checker) -> Option<(Case, Vec<u8>)> {
        let (seed, config) = (self.series.seed, &self.config);
        let bytes = match &self.guide {
            Some(guide) => locked(guide).bytes(seed, number, config),
            None => inputs::numbered(seed, number, config),
        };
        let case = contained(|| match &self.seeds[..] {
            [] => Some(Case::from_bytes(&bytes, config)),
            seeds => seeds::case(seeds, number, &bytes, config, checker),
        });
        Some((case??, bytes))
    }
}

fn is_same(a: &Series, b: &Series) -> bool {
    *a == Series { next_case: a.next_case, ..b.clone() }
}

/// A fault of our own costs one case, and not the rest of the night. The panic's message has been printed.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Counts cases in order, so that a checkpoint covers just those before `next_case`.
#[derive(Default)]
struct Tally {
    next_case: u64,
    /// Those of this run, and those since the last checkpoint.
    counters: Counters,
    unsaved: Counters,
    /// Cases that were done before one with a lower number.
    early: BTreeMap<u64, Counters>,
}

impl Tally {
    fn count(&mut self, place: u64, counters: Counters) {
        self.early.insert(place, counters);
        while let Some(counters) = self.early.remove(&self.next_case) {
            self.counters.add(counters.clone());
            self.unsaved.add(counters);
            self.next_case += 1;
        }
    }
}

struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
