//! Checking stored findings again, to see which are fixed.

use super::check::Bench;
use super::triage::write_up;
use crate::input::Input;
use crate::output;
use crate::parts::{self, Request};
use crate::verdict_line::Line;
use anyhow::{Context, Result};
use plumb_check::{Called, Detours, Outcome, Verdict};
use plumb_reports::{Finding, Store, read_finding};
use std::path::Path;
use std::time::Duration;

/// The findings that have been replayed.
#[derive(Default)]
pub struct Tally {
    all: usize,
    fixed: usize,
    live: usize,
}

impl Tally {
    /// Sums them up, if there are any.
    pub fn show(&self, path: &Path, bench: &Bench) {
        let (Self { all, fixed, live }, path, version) = (self, path.display(), bench.toolchain.version());
        if *all > 0 {
            output::note(format_args!(
                "{path}: of {all} findings, MLIR {version} has {live} still, and {fixed} are fixed"
            ));
        }
    }
}

/// Shows a line for each finding of a campaign's folder, or for the one finding whose folder this is.
///
/// With `time_to_reduce`, a campaign's findings that have not been reduced are, unless it ran on another toolchain.
pub fn folder(
    bench: &mut Bench,
    folder: &Path,
    time_to_reduce: Option<Duration>,
    tally: &mut Tally,
    show: &mut impl FnMut(Line),
) {
    let store = Store::existing(folder);
    let stored = store.as_ref().map_or_else(|| vec![read_finding(folder)], Store::findings);
    let detours = Finding::detours(stored.iter().flatten());
    let is_same_toolchain = |store: &&Store| {
        store
            .state(&mut Vec::new())
            .is_ok_and(|state| state.is_none_or(|state| state.build.as_deref() == Some(bench.toolchain.fingerprint())))
    };
    // A campaign that is still running keeps its findings to itself.
    let writable = store.as_ref().filter(is_same_toolchain).and_then(|store| Some((store, store.lock().ok()?)));
    tally.all += stored.len();
    for stored in &stored {
        let reduce = writable.as_ref().map(|writable| writable.0).zip(time_to_reduce);
        let line = match stored {
            Ok(finding) => replay(bench, finding, &detours.to_reach(&finding.id), reduce)
                .unwrap_or_else(|error| Line::of_error(&finding.dir, &error)),
            Err(error) => Line::of_error(&folder.display().to_string(), &anyhow::anyhow!("{error}")),
        };
        tally.fixed += usize::from(line.fixed == Some(Some(true)));
        tally.live += usize::from(line.fixed == Some(Some(false)));
        show(line);
    }
}

fn replay(bench: &mut Bench, finding: &Finding, detours: &Detours, reduce: Option<(&Store, Duration)>) -> Result<Line> {
    let reduced = Path::new(&finding.dir).join("reduced.mlir");
    let is_reduced = reduced.is_file();
    let input = Input::read(&if is_reduced { reduced } else { reduced.with_file_name("original.mlir") })?;
    let called = if finding.verdict == Verdict::UninitRead && !bench.checker.has_memcheck() {
        Err(anyhow::anyhow!("it takes `--memcheck`"))
    } else if finding.is_of_an_audit() {
        Err(anyhow::anyhow!("it takes its `audit`"))
    } else if finding.is_elsewhere() {
        Err(anyhow::anyhow!("it came from another compiler, with `--after`"))
    } else {
        let parts =
            parts::check(&mut bench.checker, &input, Request { passes: None, after: None, entry: None, detours })?;
        let is_fault = |called: &Result<Called>| called.as_ref().is_ok_and(|called| called.outcome.verdict.is_fault());
        parts
            .into_iter()
            .map(|part| part.result)
            .min_by_key(|called| !is_fault(called))
            .context("there is nothing to check")?
    };
    // Another version of MLIR may lack a pass, or read the program no more.
    let outcome = called
        .as_ref()
        .map_or_else(|why| Outcome::new(Verdict::Declined, why.to_string()), |called| called.outcome.clone());
    let fixed = finding.is_fixed_in(&outcome);
    let (mut line, mut finding) = (Line::new(&input.name, &outcome), finding.clone());
    if let (Some(false), false, Some((store, time))) = (fixed, is_reduced, reduce)
        && let Some(case) = called.ok().and_then(|called| bench.case(&called))
    {
        let (mut reduced, files) = write_up(bench, &case, time, detours);
        if reduced.reduced.is_some() {
            reduced.merge(&finding.id);
            finding = store.supersede(&finding, reduced, &files)?;
        }
    }
    line.known = bench.known.link(&finding.id).map(Into::into);
    (line.id, line.dir, line.fixed) = (Some(finding.id), Some(finding.dir), Some(fixed));
    Ok(line)
}
