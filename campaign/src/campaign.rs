//! Running numbered cases on several jobs, until the time or the cases run out.

use crate::jobs::{STACK, contained, locked};
use crate::memory::{Replay, kept_case};
use crate::{Error, Exam, Examined, Harness, Origin, Workers, is_fixed};
use crossbeam::channel::{RecvTimeoutError, Sender, unbounded};
use plumb_check::{Depth, Patience, Tools};
use plumb_coverage::Gain;
use plumb_generator::{
    Bytes, CaseSource, Config, Focus, Generated, Guide, Guided, Mutants, Parent, Profile, Seed, TestCase, config_for,
};
use plumb_lowering::{Ir, Pipeline, Toolchain, Trial};
use plumb_reports::{Corpus, Counters, Finding, Known, Series, Shard, State, Store, StoreError};
use plumb_sandbox::{Limits, Memcheck, cancel_at};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub(crate) const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// The cases that have begun when the time is up get this long to finish. The next run takes up those that do not.
const GRACE: Duration = Duration::from_secs(2);

/// What is left open here is as in the folder's last series, unless a seed is given.
pub struct Settings {
    pub out: PathBuf,
    /// In a new folder it is random by default, or 0 for a shard.
    pub seed: Option<u64>,
    pub focus: Focus,
    /// Whether the `test-` passes are drawn. By default they are, where that is no loss.
    pub test_passes: Option<bool>,
    /// The passes under test.
    pub passes: Option<Pipeline>,
    /// Whether the stock lowering and native code follow those even where nothing needs them.
    pub always_lowers: bool,
    /// How many inputs a function gets.
    pub inputs: Option<usize>,
    /// A fault that this has too is not recorded.
    pub baseline: Option<Toolchain>,
    pub shard: Option<Shard>,
    pub corpus: Vec<PathBuf>,
    /// Whether the compiler can write only in the scratch folder while it has programs from there.
    pub confines_corpus: bool,
    /// The series ends before the case of this number. Earlier runs in the folder count towards it.
    pub cases: Option<u64>,
    pub jobs: usize,
    pub known: Known,
    /// Whether each new finding is reduced and written up.
    pub reduces: bool,
    /// Whether findings are held against a list. Reduction can change an id, so none may then be left in the queue.
    pub needs_final_ids: bool,
    /// Whether cases that reach new code are mutated.
    pub is_guided: bool,
    pub measures_coverage: bool,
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
    /// The findings of earlier runs that the baseline has too. They are not among the others.
    pub shared: Vec<Finding>,
    /// How many findings were still waiting to be reduced when this run ended.
    pub unreduced: usize,
}

pub struct Campaign {
    toolchain: Toolchain,
    settings: Settings,
    harness: Harness,
    series: Series,
    config: Config,
    /// The same toolchain with breakpoints.
    probed: Toolchain,
    guide: Option<Guide>,
    /// The functions of the series' corpus. It is for the caller to read them.
    pub seeds: Vec<Seed>,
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
    pub fn open(toolchain: &Toolchain, mut settings: Settings) -> Result<Self, Error> {
        // A toolchain that does not work is refused before anything is written.
        let mut tools = Tools::new(toolchain)?;
        tools.read(b"", "")?;
        settings.passes.iter().try_for_each(|passes| tools.validate(&passes.0))?;
        let store = Store::open(&settings.out)?;
        let _lock = store.lock()?;
        let mut harness = Harness::open(store, toolchain, settings.known.clone(), settings.reduces)?;
        let mut series = settings.series(harness.state.as_ref().map(|state| &state.series));
        if tools.meaning.terms.runner.is_some() && series.corpus.is_empty() {
            series.focus.profile = Some(Profile::Tensors);
        }
        let stored = harness.state.iter().flat_map(|state| state.earlier_series.iter().chain([&state.series]));
        let is_begun = stored.clone().any(|stored| is_same(stored, &series));
        let draws_freely = series.passes.is_none() && settings.baseline.is_none() && series.focus.suits_test_passes();
        series.focus.test_passes = settings.test_passes.unwrap_or_else(|| {
            series.focus.test_passes || (!is_begun && draws_freely && toolchain.can_add_test_passes())
        });
        series.next_case =
            stored.filter(|stored| is_same(stored, &series)).map(|stored| stored.next_case).max().unwrap_or(0);
        // On another build, the cases that were asked for have not been done.
        let shard = series.shard.unwrap_or_default();
        if harness.is_rebuilt && settings.cases.is_some_and(|end| shard.case(series.next_case) >= end) {
            series.next_case = 0;
        }
        let aim: Pipeline = series.passes.as_deref().unwrap_or_default().parse()?;
        // The `tools` driver alone takes many cases through one process.
        let mut toolchain = match tools.compiler.why_tools(&aim.0) {
            _ if series.focus.test_passes => toolchain.with_test_passes(),
            Some(why) => toolchain.with_tools(why),
            None => toolchain.clone(),
        };
        if !series.corpus.is_empty() && settings.confines_corpus {
            toolchain = toolchain.confined();
            settings.baseline = settings.baseline.map(|baseline| baseline.confined());
        }
        let mut tools = Tools::new(&toolchain)?;
        tools.validate(&aim.0)?;
        let mut config = config_for(&toolchain, &mut *tools.compiler, &series.focus)?;
        if let Some(baseline) = settings.baseline.as_ref().filter(|baseline| baseline.place() != toolchain.place()) {
            config = config.and(&config_for(baseline, &mut *baseline.compiler(None)?, &series.focus)?);
        }
        let config = Config { aim: aim.0, inputs: settings.inputs, ..config };
        // What a guide has kept depends on the order in which cases end, and a shard must be repeatable.
        let guide = (settings.is_guided && series.shard.is_none()).then(|| resumed_guide(&mut harness, &series));
        // Whoever pays for memcheck wants it on every stage.
        harness.takes_shortcuts = guide.is_some() && settings.memcheck.is_none();
        // A fixed number of cases leaves no reason to hurry. With `--passes` or a baseline, a crash matters as much as
        // a miscompile.
        let is_open_ended = settings.cases.is_none() && config.aim.is_empty() && settings.baseline.is_none();
        let has_a_queue = harness.takes_shortcuts && is_open_ended && settings.reduces && !settings.needs_final_ids;
        harness.queue = has_a_queue.then(Mutex::default);
        harness.corpus = Some(harness.store.corpus(&series));
        let probed = if settings.measures_coverage {
            toolchain.probed(&mut locked(&harness.reached))
        } else {
            toolchain.clone()
        };
        Ok(Self { toolchain, probed, settings, harness, series, config, guide, seeds: Vec::new(), _lock })
    }

    /// The series that will run, and where it starts.
    pub fn series(&self) -> &Series {
        &self.series
    }

    /// What is generated for this toolchain.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// With the driver that is used.
    pub fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    /// Whether the folder was of another build. Its findings have then been replayed, and its corpus will be.
    pub fn is_rebuilt(&self) -> bool {
        self.harness.is_rebuilt
    }

    pub fn damaged(&self) -> &[StoreError] {
        &self.harness.damaged
    }

    fn checkpoint(&self, tally: &mut Tally) -> Result<State, Error> {
        self.harness.checkpoint(|state| {
            let last =
                std::mem::replace(&mut state.series, Series { next_case: tally.next_case, ..self.series.clone() });
            state.earlier_series.push(last);
            state.earlier_series.retain(|earlier| earlier.next_case > 0 && !is_same(earlier, &self.series));
            state.counters.add(std::mem::take(&mut tally.unsaved));
        })
    }

    /// Runs until the cases run out, the deadline has come or `interrupted` is set.
    pub fn run(
        self,
        deadline: Option<Instant>,
        interrupted: &AtomicBool,
        mut report: impl FnMut(Event),
    ) -> Result<Summary, Error> {
        let started = Instant::now();
        let stop = &AtomicBool::new(false);
        let next = AtomicU64::new(self.series.next_case);
        let kept = self.harness.corpus.iter().filter(|_| self.is_rebuilt()).flat_map(Corpus::files).collect();
        let replay = &Replay {
            files: Mutex::new(kept),
            until: deadline.map(|end| started + end.saturating_duration_since(started) / 2),
        };
        let (sender, receiver) = unbounded();
        let mut tally = Tally { next_case: self.series.next_case, ..Tally::default() };
        self.checkpoint(&mut tally)?;
        let ended = std::thread::scope(|scope| {
            let _stop_jobs_on_error = StopOnDrop(stop);
            for sender in vec![sender; self.settings.jobs] {
                let campaign = &self;
                let next = &next;
                let job = move || {
                    // A job that ends, for whatever reason, ends the others once they have finished what they have begun.
                    let _stop_other_jobs = StopOnDrop(stop);
                    cancel_at(deadline.and_then(|deadline| deadline.checked_add(GRACE)));
                    let goes_on = || {
                        !stop.load(Relaxed)
                            && !interrupted.load(Relaxed)
                            && deadline.is_none_or(|end| Instant::now() < end)
                    };
                    if let Err(error) = campaign.job(replay, next, &goes_on, &sender)
                        && !plumb_sandbox::is_cancelled()
                    {
                        drop(sender.send(Err(error)));
                    }
                };
                std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, job)?;
            }
            let mut saved = started;
            let mut shown = started;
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
        let unreduced = self.harness.empty_the_queue();
        let state = self.checkpoint(&mut tally);
        let state = ended.and(state)?;
        let unreduced = unreduced?.len();
        let (shared, findings) = self.sorted_by_the_baseline()?;
        Ok(Summary { state, findings, shared, unreduced })
    }

    /// The findings that the baseline has too, and the others.
    fn sorted_by_the_baseline(&self) -> Result<(Vec<Finding>, Vec<Finding>), Error> {
        let findings = self.harness.findings();
        let is_stored = |finding: &Finding| !self.harness.is_brought(&finding.id);
        let Some(baseline) = self.settings.baseline.as_ref().filter(|_| findings.iter().any(is_stored)) else {
            return Ok((Vec::new(), findings));
        };
        let mut tools = Tools::new(&self.toolchain)?;
        let mut baseline = Tools::new(baseline)?;
        let is_shared =
            |finding: &Finding| is_stored(finding) && is_fixed(finding, &mut tools, &mut baseline) == Some(false);
        Ok(findings.into_iter().partition(is_shared))
    }

    fn source(&self, tools: &Tools) -> Box<dyn CaseSource + '_> {
        let seed = self.series.seed;
        let stride = self.series.shard.unwrap_or_default().stride();
        match (&self.seeds[..], self.guide.as_ref()) {
            ([], None) => Box::new(Generated { bytes: Bytes::Seeded { seed }, config: &self.config }),
            ([], Some(guide)) => Box::new(Guided::new(guide, &self.config, seed, limits)),
            (seeds, guide) => Box::new(
                Mutants::new(seeds, &self.config, tools.meaning.clone(), limits, seed, stride).guided_by(guide),
            ),
        }
    }

    /// Whether the lowering is under test besides a user's own passes. A kernel is nothing without its own.
    pub fn always_lowers(&self) -> bool {
        self.settings.always_lowers || self.settings.memcheck.is_some() || !self.series.focus.targets.is_empty()
    }

    fn examine(&self, workers: &mut Workers, case: &mut TestCase, origin: Origin) -> Result<Examined, Error> {
        if case.trial.is_none() && !self.config.aim.is_empty() {
            let ir = Ir::of(&case.program);
            let settings = plumb_lowering::Settings { limits: limits(ir.text().len()), ..Default::default() };
            let is_counted = Trial::is_counted(&case.program, origin.number());
            case.trial = Some(Trial::run(&mut *workers.tools.compiler, &ir, &self.config.aim, is_counted, &settings));
        }
        let depth =
            if case.trial.is_some() && !self.always_lowers() { Depth::AsNeeded } else { Depth::OptimizedNative };
        self.harness.examine(workers, &Exam { case, depth, origin })
    }

    /// Replays the corpus, and then takes one batch of cases after another. `next` is the place of the next case among
    /// those of this shard.
    fn job(
        &self,
        replay: &Replay,
        next: &AtomicU64,
        goes_on: &dyn Fn() -> bool,
        results: &Sender<Result<(Option<u64>, Examined), Error>>,
    ) -> Result<(), Error> {
        let shard = self.series.shard.unwrap_or_default();
        let mut workers = Workers::new(&self.toolchain, &self.probed, self.settings.memcheck.as_ref())?;
        // This runs the passes, which may hang, so it waits until the deadline applies.
        workers.unprobed(|tools, _| tools.validate_nesting(&self.config.aim))?;
        let baseline = self.settings.baseline.as_ref();
        workers.baseline =
            baseline.map(|baseline| Tools::under(baseline, self.settings.memcheck.as_ref())).transpose()?;
        while let Some(path) = replay.next().filter(|_| goes_on()) {
            let is_aimed = !self.config.aim.is_empty();
            if let Ok(Some(mut case)) = contained(|| workers.unprobed(|tools, _| kept_case(tools, &path, is_aimed))) {
                drop(results.send(Ok((None, self.examine(&mut workers, &mut case, Origin::Kept(&path))?))));
            }
        }
        let mut source = self.source(&workers.tools);
        let batch_size =
            if self.seeds.is_empty() { workers.tools.compiler.batch_size() as u64 } else { source.batch_size() };
        let end_of_batch = |first: u64| (first / batch_size + 1) * batch_size;
        while goes_on() {
            let (Ok(first) | Err(first)) = next.fetch_update(Relaxed, Relaxed, |first| Some(end_of_batch(first)));
            let mut batch = Vec::new();
            for place in (first..end_of_batch(first))
                .filter(|&place| self.settings.cases.is_none_or(|end| shard.case(place) < end))
            {
                let drawn =
                    contained(|| workers.unprobed(|tools, _| source.case(shard.case(place), &mut *tools.compiler)))
                        .transpose();
                batch.extend(drawn.map(|drawn| (place, drawn)));
            }
            if batch.is_empty() {
                break;
            }
            workers
                .tools
                .prepare(&batch.iter().filter_map(|(_, drawn)| drawn.as_ref().ok()?.as_ref().ok()).collect::<Vec<_>>());
            // Cases are counted in order, so the other jobs' batches would not count if this one were left unfinished.
            for (place, drawn) in batch {
                let origin = Origin::Numbered { seed: self.series.seed, number: shard.case(place) };
                let examined = match drawn {
                    Ok(Ok(mut case)) => {
                        let examined = self.examine(&mut workers, &mut case, origin)?;
                        source.learn(shard.case(place), &case, examined.feedback);
                        examined
                    }
                    Ok(Err(why)) => Examined::of_no_case(&why),
                    Err(panic) => self.harness.save_internal_error(origin, None, panic)?,
                };
                drop(results.send(Ok((Some(place), examined))));
            }
        }
        Ok(())
    }
}

/// With the cases that earlier runs have kept.
fn resumed_guide(harness: &mut Harness, series: &Series) -> Guide {
    let guide = Guide::default();
    harness.store.corpus(series).parents().for_each(|parent| guide.keep(parent));
    let inputs = harness.store.inputs().map_err(|error| harness.damaged.push(error)).unwrap_or_default();
    for bytes in inputs {
        guide.keep(Parent { bytes, gain: Gain { blocks: 1, ..Gain::default() }, ..Parent::default() });
    }
    guide
}

/// What the compiler gets for so many bytes of a case.
pub fn limits(bytes: usize) -> Limits {
    Patience::Little.limits(bytes)
}

fn is_same(a: &Series, b: &Series) -> bool {
    *a == Series { next_case: a.next_case, ..b.clone() }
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
    /// A case of the corpus has no place.
    fn count(&mut self, place: Option<u64>, counters: Counters) {
        let Some(place) = place else { return self.add(counters) };
        self.early.insert(place, counters);
        while let Some(counters) = self.early.remove(&self.next_case) {
            self.add(counters);
            self.next_case += 1;
        }
    }

    fn add(&mut self, counters: Counters) {
        self.counters.add(counters.clone());
        self.unsaved.add(counters);
    }
}

struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
