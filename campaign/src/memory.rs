//! Taking a folder from one build of a toolchain to the next.

use crate::Error;
use crate::baseline::is_fixed_once_read;
use crate::jobs::locked;
use plumb_check::{Tools, Verdict};
use plumb_coverage::{Reached, Totals};
use plumb_generator::caller::{Effort, Functions, Inputs};
use plumb_generator::{CaseSource, TestCase};
use plumb_lowering::{Pipeline, Plan, Toolchain};
use plumb_reports::{Features, Finding, KeptCase, Kind, State, Store};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

/// A fault that depends on the state of the heap does not show every time.
const CHECKS_OF_A_FIX: usize = 3;

/// A function of the corpus is replayed on so many inputs.
const INPUTS: usize = 20;

/// If the folder is of another build, replays its findings, begins its coverage anew, and says so.
///
/// The state is saved last. Until then, a run that is killed leaves it all to be done again.
pub(crate) fn carry_over(store: &Store, toolchain: &Toolchain) -> Result<bool, Error> {
    let _turn = store.turn();
    let Some(state) = store.state(&mut Vec::new())? else { return Ok(false) };
    let version = toolchain.version().to_string();
    if !toolchain.version().is_of_the_release_of(&state.toolchain) {
        return Err(Error::OtherToolchain { folder: store.folder().into(), stored: state.toolchain, current: version });
    }
    if state.toolchain == version && state.build.as_ref().is_none_or(|build| build == toolchain.fingerprint()) {
        return Ok(false);
    }
    let mut tools = Tools::new(&toolchain.clone().confined())?;
    for mut finding in store.findings().into_iter().flatten() {
        if finding.history.first_seen.is_none() {
            finding.history.note_seen(&state.build_name());
        }
        let is_fixed = replay(&mut tools, &finding);
        tracing::info!(id = finding.id, ?is_fixed, "replayed");
        if plumb_sandbox::is_cancelled() {
            return Err(plumb_check::Error::Interrupted.into());
        }
        match is_fixed {
            Some(true) => finding.history.note_fixed(&toolchain.build_name()),
            Some(false) => finding.history.note_seen(&toolchain.build_name()),
            None => {}
        }
        plumb_reports::save_finding(&finding)?;
    }
    store.save_features(&Features::default())?;
    store.save_reached(&Reached::default())?;
    store.save_state(&State {
        earlier_builds: state.builds(),
        toolchain: version,
        build: Some(toolchain.fingerprint().into()),
        features: 0,
        coverage: Totals::default(),
        ..state
    })?;
    Ok(true)
}

/// Whether it is fixed, if a check of its program can tell.
fn replay(tools: &mut Tools, finding: &Finding) -> Option<bool> {
    if finding.kind != Kind::Check || finding.verdict == Verdict::UninitRead || tools.meaning.terms.runner.is_some() {
        return None;
    }
    let mut check = || {
        tools.restart();
        is_fixed_once_read(finding, tools, |source, tools| tools.read(source, "finding").ok())
    };
    let checks = if finding.history.is_fixed() { 1 } else { CHECKS_OF_A_FIX };
    (0..checks).map(|_| check()).find(|is_fixed| *is_fixed != Some(true)).unwrap_or(Some(true))
}

/// The files of the corpus that are still to be replayed. All jobs share it.
pub(crate) struct Replay {
    pub files: Mutex<Vec<PathBuf>>,
    /// The rest of the time is for new cases.
    pub until: Option<Instant>,
}

impl Replay {
    pub fn next(&self) -> Option<PathBuf> {
        locked(&self.files).pop().filter(|_| self.until.is_none_or(|end| Instant::now() < end))
    }
}

/// `None` if this build cannot take it. An aimed campaign chooses the lowering itself.
pub(crate) fn kept_case(tools: &mut Tools, path: &Path, is_aimed: bool) -> Option<TestCase> {
    let KeptCase { parent, passes, .. } = KeptCase::read(path)?;
    let Pipeline(optimizations) = parent.optimizations.parse().ok()?;
    let lowering = if is_aimed { Vec::new() } else { passes.0.get(optimizations.len()..)?.to_vec() };
    tools.validate(&passes.0).ok()?;
    let module = tools.read(parent.program.as_bytes(), "corpus").ok()?;
    let mut functions = Functions {
        module: &module,
        functions: &[module.symbol(&parent.entry)?],
        passes: &optimizations,
        compiled: None,
        meaning: &tools.meaning,
        inputs: Inputs::Searched(Effort::Brief { seed: parent.number, count: INPUTS }),
    };
    let case = functions.case(0, &mut *tools.compiler)?.ok()?;
    Some(TestCase { plan: Plan { optimizations, lowering, is_aimed }, ..case })
}
