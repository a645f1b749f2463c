//! The harness of a cargo-fuzz target, which has environment variables in place of arguments.

use crate::campaign::CHECKPOINT_INTERVAL;
use crate::jobs::{contained, locked};
use crate::{Error, Exam, Examined, Harness, Origin, Workers};
use plumb_check::Depth;
use plumb_coverage::Reached;
use plumb_generator::{Bytes, CaseSource, Config, Focus, Generated, TestCase, config_for};
use plumb_lowering::{Target, Toolchain, exact_syntax};
use plumb_reports::{Counters, Finding, Known, Series, Store};
use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// In the folder of a finding that has been made a crash. It stays one, or `cargo fuzz tmin` could not work on it.
const CRASHED: &str = ".crashed";

thread_local!(static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) });

#[derive(Clone, Copy, PartialEq)]
pub enum FuzzTarget {
    Lowering(Target),
    /// The programs for the CPU, judged by the oracle alone after their optimizations.
    Optimizations,
}

struct Session {
    harness: Harness,
    workers: Workers,
    config: Config,
    fails_on_new: bool,
    unsaved: Counters,
    saved: Instant,
    _lock: std::fs::File,
}

fn setting(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl FuzzTarget {
    /// The target of this name in `fuzz/`.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "lowering" => Some(Self::Lowering(Target::Cpu)),
            "optimizations" => Some(Self::Optimizations),
            _ => name.parse().ok().map(Self::Lowering),
        }
    }

    pub fn focus(self) -> Focus {
        Focus::on(if let Self::Lowering(target) = self { target } else { Target::Cpu })
    }

    /// The toolchain and the focus of its cases, with the `test-` passes where a campaign would have them.
    fn setup(self) -> Result<(Toolchain, Focus), Error> {
        let toolchain = Toolchain::locate(setting("MLIR_PLUMB_MLIR").as_deref())?;
        let test_passes = self.focus().suits_test_passes() && toolchain.can_add_test_passes();
        Ok((if test_passes { toolchain.with_test_passes() } else { toolchain }, Focus { test_passes, ..self.focus() }))
    }

    /// The case as a file, which is what `cargo fuzz fmt` shows.
    pub fn text(self, bytes: &[u8]) -> Result<String, Error> {
        let (toolchain, focus) = self.setup()?;
        let compiler = &mut *toolchain.compiler(None)?;
        let mut case = TestCase::from_bytes(bytes, &config_for(&toolchain, compiler, &focus)?);
        case.plan.lowering.retain(|_| self != Self::Optimizations);
        Ok(format!("// passes: {}\n{}", case.plan.pipeline(), exact_syntax(compiler, &case.program.to_string())))
    }

    /// Examines a case, and gives a hash of each thing in the compiler that it is the first of this process to reach.
    /// A finding goes into the folder
    /// `MLIR_PLUMB_OUT`, and the run goes on, unless `MLIR_PLUMB_FAIL_ON` is `new`.
    ///
    /// If a setting cannot be used, this says why and ends the process.
    pub fn examine(self, bytes: &[u8]) -> Vec<u64> {
        let examined = SESSION.with_borrow_mut(|session| match session {
            Some(session) => session.examine(self, bytes),
            None => session.insert(Session::open(self)?).examine(self, bytes),
        });
        examined.unwrap_or_else(|error| {
            eprintln!("error: {error}");
            std::process::exit(2)
        })
    }
}

impl Session {
    fn open(target: FuzzTarget) -> Result<Self, Error> {
        let fails_on_new = match setting("MLIR_PLUMB_FAIL_ON") {
            Some(value) if value != Path::new("new") => {
                return Err(Error::Setting("MLIR_PLUMB_FAIL_ON", "its only value is `new`".into()));
            }
            value => value.is_some(),
        };
        let (toolchain, focus) = target.setup()?;
        let mut known = Known::default();
        if let Some(path) = setting("MLIR_PLUMB_KNOWN") {
            known.add(&path)?.iter().for_each(|remark| eprintln!("warning: {remark}"));
        }
        // What the folder has reached is armed too. `cmin` and `-fork` have to learn what each of their inputs adds.
        let mut reached = Reached::default();
        let mut workers = Workers::new(&toolchain, &toolchain.probed(&mut reached), None)?;
        let config = workers.unprobed(|tools, _| config_for(&toolchain, &mut *tools.compiler, &focus))?;
        let store = Store::open(&setting("MLIR_PLUMB_OUT").unwrap_or_else(|| "plumb-out".into()))?;
        let _lock = store.share()?;
        let mut harness = Harness::open(store, &toolchain, known, true)?;
        harness.corpus = Some(harness.store.corpus(&Series { focus, ..Series::default() }));
        harness.takes_shortcuts = true;
        locked(&harness.reached).add(reached);
        harness.damaged.iter().for_each(|damage| eprintln!("warning: {damage}"));
        let mut session =
            Self { harness, workers, config, fails_on_new, unsaved: Counters::default(), saved: Instant::now(), _lock };
        session.save().map(|()| session)
    }

    fn examine(&mut self, target: FuzzTarget, bytes: &[u8]) -> Result<Vec<u64>, Error> {
        let origin = Origin::Bytes(bytes);
        let mut source = Generated { bytes: Bytes::Given(bytes), config: &self.config };
        let Examined { counters, new_findings, hits, features, reached, .. } = match contained(|| {
            source.case(0, &mut *self.workers.tools.compiler)
        }) {
            Ok(Some(Ok(case))) => {
                let depth = if target == FuzzTarget::Optimizations { Depth::Passes } else { Depth::OptimizedNative };
                self.harness.examine(&mut self.workers, &Exam { case: &case, depth, origin })?
            }
            Ok(_) => Examined::default(),
            Err(panic) => self.harness.save_internal_error(origin, None, panic)?,
        };
        self.unsaved.add(counters);
        for finding in &new_findings {
            eprintln!("found {}: {}", finding.verdict, finding.dir);
        }
        let mark = |finding: &Finding| Path::new(&finding.dir).join(CRASHED);
        let is_new = |finding: &Finding| new_findings.iter().any(|new| new.id == finding.id) || mark(finding).exists();
        let mut shown = hits.iter().filter(|_| self.fails_on_new).filter_map(|id| self.harness.finding(id));
        if let Some(finding) =
            shown.find(|finding| finding.known.is_none() && finding.history.mark.is_none() && is_new(finding))
        {
            drop((std::fs::write(mark(&finding), ""), self.save()));
            // By that token libFuzzer keeps to one crash while it minimizes.
            eprintln!("error: a new finding: {}: {}\nDEDUP_TOKEN: {}", finding.dir, finding.message, finding.id);
            std::process::abort();
        }
        if self.saved.elapsed() >= CHECKPOINT_INTERVAL {
            self.save()?;
        }
        Ok(match self.harness.is_blind() {
            true => features.into_iter().map(u64::from).collect(),
            false => reached.iter().map(|hit| BuildHasherDefault::<DefaultHasher>::new().hash_one(hit)).collect(),
        })
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = Instant::now();
        self.harness.checkpoint(|state| state.counters.add(std::mem::take(&mut self.unsaved))).map(drop)
    }
}

/// libFuzzer ends with `exit`, which drops what the main thread holds.
impl Drop for Session {
    fn drop(&mut self) {
        self.workers.restart();
        if let Err(error) = self.save() {
            eprintln!("error: {error}");
        }
    }
}
