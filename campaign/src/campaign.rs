//! Running numbered cases on several jobs, until the time or the cases run out.

use crate::{Error, Exam, Examined, Harness};
use crossbeam::channel::{RecvTimeoutError, Sender, unbounded};
use plumb_check::Checker;
use plumb_generator::{Case, Config};
use plumb_lowering::Toolchain;
use plumb_lowering::worker::cpu_time;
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
    pub ops: Option<usize>,
    /// How long this run lasts.
    pub time: Option<Duration>,
    /// The series ends before the case of this number. Earlier runs in the folder count towards it.
    pub cases: Option<u64>,
    pub jobs: usize,
    pub known: Known,
    /// Whether each new finding is reduced and written up.
    pub reduces: bool,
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

pub struct Campaign<'a> {
    toolchain: &'a Toolchain,
    settings: Settings,
    harness: Harness,
    state: State,
    _lock: std::fs::File,
}

impl<'a> Campaign<'a> {
    /// Opens the folder, to start a campaign or to resume the one that it holds.
    pub fn open(toolchain: &'a Toolchain, settings: Settings) -> Result<Self, Error> {
        // A toolchain that does not work is refused before anything is written.
        Checker::new(toolchain)?.read(b"", "")?;
        let harness = Harness::open(&settings.out, toolchain, settings.known.clone(), settings.reduces)?;
        let (lock, stored) = (harness.store.lock()?, harness.store.state()?);
        let current = toolchain.version().to_owned();
        if let Some(State { toolchain: stored, .. }) = stored.clone().filter(|state| state.toolchain != current) {
            return Err(Error::OtherToolchain { folder: settings.out, stored, current });
        }
        let last = stored.as_ref().map(|state| &state.series);
        let seed = settings.seed.or(last.map(|series| series.seed)).unwrap_or_else(|| fastrand::u32(..).into());
        let ops = settings.ops.or(last.filter(|_| settings.seed.is_none()).and_then(|series| series.ops));
        let (mut all, counters) = stored
            .map(|state| ([state.earlier_series, vec![state.series]].concat(), state.counters))
            .unwrap_or_default();
        let position = all.iter().position(|series| (series.seed, series.ops) == (seed, ops));
        let series = position.map_or(Series { seed, ops, next_case: 0 }, |position| all.remove(position));
        let state = State { toolchain: current, series, earlier_series: all, counters };
        harness.store.save_state(&state)?;
        Ok(Self { toolchain, settings, harness, state, _lock: lock })
    }

    /// The series that will run, and where it starts.
    pub fn series(&self) -> &Series {
        &self.state.series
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
                    // A job that fails or panics ends the others. At a limit, they end by themselves.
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
        let Series { seed, ops, .. } = self.state.series;
        let (config, mut checker) = (ops.map_or_else(Config::default, Config::with_ops), Checker::new(self.toolchain)?);
        while !stop.load(Relaxed)
            && !interrupted.load(Relaxed)
            && self.settings.time.is_none_or(|time| started.elapsed() < time)
        {
            let number = next.fetch_add(1, Relaxed);
            if self.settings.cases.is_some_and(|cases| number >= cases) {
                break;
            }
            let case = &Case::numbered(seed, number, &config);
            let exam = Exam { case, origin: Some((seed, number)), is_stopped: &|| interrupted.load(Relaxed) };
            let examined = self.harness.examine(&mut checker, &exam)?;
            drop(results.send(Ok((number, examined))));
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
