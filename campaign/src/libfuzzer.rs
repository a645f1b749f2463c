//! The harness of a cargo-fuzz target, which has environment variables in place of arguments.

use crate::campaign::CHECKPOINT_INTERVAL;
use crate::jobs::contained;
use crate::{Error, Exam, Examined, Harness, Origin};
use plumb_check::{Depth, Tools};
use plumb_generator::{Bytes, CaseSource, Config, Focus, Generated, TestCase, config_for};
use plumb_lowering::{Target, Toolchain, exact_syntax};
use plumb_reports::{Counters, Finding, Known, Store};
use std::cell::RefCell;
use std::collections::BTreeSet;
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
    tools: Tools,
    config: Config,
    fails_on_new: bool,
    unsaved: Counters,
    saved: Instant,
    _lock: std::fs::File,
}

fn setting(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn toolchain() -> Result<Toolchain, Error> {
    Ok(Toolchain::locate(setting("MLIR_PLUMB_MLIR").as_deref())?)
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

    /// The case as a file, which is what `cargo fuzz fmt` shows.
    pub fn text(self, bytes: &[u8]) -> Result<String, Error> {
        let toolchain = toolchain()?;
        let compiler = &mut *toolchain.compiler(None)?;
        let mut case = TestCase::from_bytes(bytes, &config_for(&toolchain, compiler, &self.focus())?);
        case.plan.lowering.retain(|_| self != Self::Optimizations);
        Ok(format!("// passes: {}\n{}", case.plan.pipeline(), exact_syntax(compiler, &case.program.to_string())))
    }

    /// Examines a case, and gives the features of the compiler that it has reached. A finding goes into the folder
    /// `MLIR_PLUMB_OUT`, and the run goes on, unless `MLIR_PLUMB_FAIL_ON` is `new`.
    ///
    /// If a setting cannot be used, this says why and ends the process.
    pub fn examine(self, bytes: &[u8]) -> BTreeSet<u32> {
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
        let toolchain = toolchain()?;
        let mut known = Known::default();
        setting("MLIR_PLUMB_KNOWN").iter().try_for_each(|path| known.add(path))?;
        let mut tools = Tools::new(&toolchain)?;
        let config = config_for(&toolchain, &mut *tools.compiler, &target.focus())?;
        let store = Store::open(&setting("MLIR_PLUMB_OUT").unwrap_or_else(|| "plumb-out".into()))?;
        let _lock = store.share()?;
        let harness = Harness::open(store, &toolchain, known, true)?;
        harness.damaged.iter().for_each(|damage| eprintln!("warning: {damage}"));
        let mut session =
            Self { harness, tools, config, fails_on_new, unsaved: Counters::default(), saved: Instant::now(), _lock };
        session.save().map(|()| session)
    }

    fn examine(&mut self, target: FuzzTarget, bytes: &[u8]) -> Result<BTreeSet<u32>, Error> {
        let origin = Origin::Bytes(bytes);
        let mut source = Generated { bytes: Bytes::Given(bytes), config: &self.config };
        let Examined { counters, new_findings, hits, features, .. } = match contained(|| {
            source.case(0, &mut *self.tools.compiler)
        }) {
            Ok(Some(Ok(case))) => {
                let depth = if target == FuzzTarget::Optimizations { Depth::Passes } else { Depth::OptimizedNative };
                self.harness.examine(&mut self.tools, None, &Exam { case: &case, depth, origin })?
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
        if let Some(finding) = shown.find(|finding| finding.known.is_none() && is_new(finding)) {
            drop((std::fs::write(mark(&finding), ""), self.save()));
            // By that token libFuzzer keeps to one crash while it minimizes.
            eprintln!("error: a new finding: {}: {}\nDEDUP_TOKEN: {}", finding.dir, finding.message, finding.id);
            std::process::abort();
        }
        if self.saved.elapsed() >= CHECKPOINT_INTERVAL {
            self.save()?;
        }
        Ok(features)
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = Instant::now();
        self.harness.checkpoint(|state| state.counters.add(std::mem::take(&mut self.unsaved))).map(drop)
    }
}

/// libFuzzer ends with `exit`, which drops what the main thread holds.
impl Drop for Session {
    fn drop(&mut self) {
        self.tools.restart();
        if let Err(error) = self.save() {
            eprintln!("error: {error}");
        }
    }
}
