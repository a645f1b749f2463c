//! Running numbered cases on several jobs, until the time or the cases run out.

use crate::{Error, Exam, Examined, Harness};
use crossbeam::channel::{RecvTimeoutError, Sender, unbounded};
use plumb_check::Checker;
use plumb_generator::{Case, Config, Focus};
use plumb_lowering::worker::cpu_time;
use plumb_lowering::{Memcheck, Pipeline, Toolchain};
use plumb_reports::{Counters, Finding, Known, Series, State, StoreError};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub struct Settings {
    pub out: PathBuf,
    /// By default the folder's last seed, or a random one in a new folder.
    pub seed: Option<u64>,
    /// Without a seed, what is left open here is as in the folder's last series.
    pub focus: Focus,
    /// How long this run lasts.
    pub time: Option<Duration>,
    /// The series ends before the case of this number. Earlier runs in the folder count towards it.
    pub cases: Option<u64>,
    pub jobs: usize,
    pub known: Known,
    /// Whether each new finding is reduced and written up.
    pub reduces: bool,
    /// The passes under test. By default, those of the folder's last series.
    pub passes: Option<Pipeline>,
    pub memcheck: Option<Memcheck>,
}

pub enum Event<'a> {
    /// The counters of this run alone.
    Progress {
        elapsed: Duration,
        counters: &'a Counters,
        findings: usize,
    },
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
    state: State,
    config: Config,
    why_tools: Option<String>,
    _lock: std::fs::File,
}

impl Campaign {
    /// Opens the folder, to start a campaign or to resume the one that it holds.
    pub fn open(toolchain: &Toolchain, settings: Settings) -> Result<Self, Error> {
        // A toolchain that does not work is refused before anything is written.
        let mut checker = Checker::new(toolchain)?;
        checker.read(b"", "")?;
        settings.passes.iter().try_for_each(|passes| checker.validate(passes))?;
        let harness = Harness::open(&settings.out, toolchain, settings.known.clone(), settings.reduces)?;
        let (lock, stored) = (harness.store.lock()?, harness.store.state()?);
        let (current, build) = (toolchain.version().to_string(), Some(toolchain.fingerprint().to_owned()));
        if let Some(State { toolchain: stored, .. }) = stored.clone().filter(|state| state.toolchain != current) {
            return Err(Error::OtherToolchain { folder: settings.out, stored, current });
        }
        if stored.as_ref().is_some_and(|state| state.build.is_some() && state.build != build) {
            return Err(Error::OtherBuild(settings.out));
        }
        let last = stored.as_ref().map(|state| &state.series);
        let seed = settings.seed.or(last.map(|series| series.seed)).unwrap_or_else(|| fastrand::u32(..).into());
        let resumed = last.filter(|_| settings.seed.is_none());
        let passes =
            settings.passes.as_ref().map(Pipeline::to_string).or(resumed.and_then(|series| series.passes.clone()));
        let focus = settings.focus.clone().or(resumed.map(|series| series.focus.clone()).unwrap_or_default());
        let toolchain = if focus.test_passes { toolchain.with_test_passes() } else { toolchain.clone() };
        if focus.test_passes {
            checker = Checker::new(&toolchain)?;
        }
        let (mut all, counters) = stored
            .map(|state| ([state.earlier_series, vec![state.series]].concat(), state.counters))
            .unwrap_or_default();
        let position =
            all.iter().position(|series| (series.seed, &series.focus, &series.passes) == (seed, &focus, &passes));
        let aim: Pipeline = passes.as_deref().unwrap_or_default().parse()?;
        checker.validate(&aim)?;
        let (config, why_tools) =
            (Config { aim: aim.0, ..checker.config(&focus)? }, checker.why_tools().map(Into::into));
        let series = position.map_or(Series { seed, focus, passes, next_case: 0 }, |position| all.remove(position));
        let state = State { toolchain: current, build, series, earlier_series: all, counters };
        harness.store.save_state(&state)?;
        Ok(Self { toolchain, settings, harness, state, config, why_tools, _lock: lock })
    }

    /// The series that will run, and where it starts.
    pub fn series(&self) -> &Series {
        &self.state.series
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

    /// Runs until a limit is reached or `interrupted` is set. Cases that have begun are finished.
    pub fn run(self, interrupted: &AtomicBool, mut report: impl FnMut(Event)) -> Result<Summary, Error> {
        let (started, cpu_before, stop) = (Instant::now(), cpu_time(), &AtomicBool::new(false));
        let (next, (sender, receiver)) = (AtomicU64::new(self.state.series.next_case), unbounded());
        let mut tally =
            Tally { next_case: self.state.series.next_case, counters: Counters::default(), early: BTreeMap::new() };
        let checkpoint = |tally: &Tally| -> Result<State, Error> {
            let mut state = self.state.clone();
            state
                .counters
                .add(Counters { cpu_seconds: (cpu_time() - cpu_before).as_secs_f64(), ..tally.counters.clone() });
            state.series.next_case = tally.next_case;
            self.harness.flush()?;
            Ok(self.harness.store.save_state(&state).map(|()| state)?)
        };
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
                std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, job).map_err(Error::Thread)?;
            }
            let (mut saved, mut shown, mut findings) = (started, started, self.harness.findings().len());
            loop {
                match receiver.recv_timeout(PROGRESS_INTERVAL) {
                    Err(RecvTimeoutError::Disconnected) => return Ok::<_, Error>(()),
                    Err(RecvTimeoutError::Timeout) => {}
                    Ok(message) => {
                        let (number, Examined { counters, new_findings }) = message?;
                        findings += new_findings.len();
                        new_findings.iter().for_each(|finding| report(Event::Found(finding)));
                        tally.count(number, counters);
                    }
                }
                if shown.elapsed() >= PROGRESS_INTERVAL {
                    report(Event::Progress { elapsed: started.elapsed(), counters: &tally.counters, findings });
                    shown = Instant::now();
                }
                if saved.elapsed() >= CHECKPOINT_INTERVAL {
                    checkpoint(&tally)?;
                    saved = Instant::now();
                    if self.toolchain.has_changed() {
                        return Err(Error::Rebuilt);
                    }
                }
            }
        });
        let state = checkpoint(&tally);
        ended.and(state).map(|state| Summary { state, findings: self.harness.findings() })
    }

    fn job(
        &self,
        next: &AtomicU64,
        [stop, interrupted]: [&AtomicBool; 2],
        started: Instant,
        results: &Sender<Result<(u64, Examined), Error>>,
    ) -> Result<(), Error> {
        let (seed, mut checker) =
            (self.state.series.seed, Checker::under(&self.toolchain, self.settings.memcheck.as_ref())?);
        checker.validate(&Pipeline(self.config.aim.clone()))?;
        let is_stopped = &|| interrupted.load(Relaxed);
        let goes_on =
            || !stop.load(Relaxed) && !is_stopped() && self.settings.time.is_none_or(|time| started.elapsed() < time);
        while goes_on() {
            let first = next.fetch_add(checker.batch_size() as u64, Relaxed);
            let numbers = first..(first + checker.batch_size() as u64).min(self.settings.cases.unwrap_or(u64::MAX));
            let cases: Vec<Case> = numbers.clone().map(|number| Case::numbered(seed, number, &self.config)).collect();
            if cases.is_empty() {
                break;
            }
            checker.prepare(&cases);
            // Cases are counted in order, so the other jobs' batches would not count if this one were left unfinished.
            for (number, case) in numbers.zip(&cases).take_while(|(number, _)| *number == first || !is_stopped()) {
                let examined =
                    self.harness.examine(&mut checker, &Exam { case, origin: Some((seed, number)), is_stopped })?;
                drop(results.send(Ok((number, examined))));
            }
        }
        Ok(())
    }
}

/// Counts cases in order, so that a checkpoint covers just those before `next_case`.
struct Tally {
    next_case: u64,
    counters: Counters,
    /// Cases that were done before one with a lower number.
    early: BTreeMap<u64, Counters>,
}

impl Tally {
    fn count(&mut self, number: u64, counters: Counters) {
        self.early.insert(number, counters);
        while let Some(counters) = self.early.remove(&self.next_case) {
            self.counters.add(counters);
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
