//! Checking stored findings again, to see which are fixed.

use super::files::{Job, Station};
use super::write_up::write_up;
use crate::parts::{self, Request};
use crate::verdict_line::Line;
use crate::{output, reading};
use anyhow::{Context, Result, anyhow};
use plumb_campaign::locked;
use plumb_check::npy::Array;
use plumb_check::{Detours, Verdict, argument_file};
use plumb_diagnose::Answer;
use plumb_lowering::Toolchain;
use plumb_reports::{Finding, Folder, Kind, Store, read_finding, renew_finding};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

/// What is done to a finding that is still there, with the time for its reduction.
#[derive(Clone, Copy)]
enum Rework<'a> {
    Nothing,
    /// It is reduced, unless it has been.
    Reduce(&'a Store, Duration),
    Rewrite(Duration),
}

/// The findings that have been replayed.
#[derive(Default)]
pub struct Tally {
    all: usize,
    fixed: usize,
    live: usize,
}

impl Tally {
    /// Sums them up, if there are any.
    pub fn show(&self, toolchain: &Toolchain) {
        let Self { all, fixed, live } = self;
        if *all > 0 {
            let version = toolchain.version();
            output::note(format_args!("of {all} findings, MLIR {version} has {live} still, and {fixed} are fixed"));
        }
    }
}

/// Shows a line for each finding of a campaign's folder, or for the one finding whose folder this is.
///
/// `triage` reduces a campaign's findings that have not been, unless it ran on another toolchain.
pub fn folder(station: &mut Station, folder: &Path, job: Job, tally: &Mutex<Tally>, show: &mut dyn FnMut(Line)) {
    let store = Store::existing(folder);
    let stored = store.as_ref().map_or_else(|| vec![read_finding(folder)], Store::findings);
    let detours = Finding::detours(stored.iter().flatten());
    let is_same_toolchain = |store: &&Store| {
        store.state(&mut Vec::new()).is_ok_and(|state| {
            state.is_none_or(|state| state.build.as_deref() == Some(station.toolchain.fingerprint()))
        })
    };
    // A campaign that is still running keeps its findings to itself.
    let writable = store.as_ref().filter(is_same_toolchain).and_then(|store| Some((store, store.lock().ok()?)));
    let writable = writable.as_ref().map(|writable| writable.0);
    let rework = match (job, writable) {
        (Job::Triage { rewrites: true, time_to_reduce, .. }, _) if store.is_none() || writable.is_some() => {
            Rework::Rewrite(time_to_reduce)
        }
        (Job::Triage { time_to_reduce, .. }, Some(store)) => Rework::Reduce(store, time_to_reduce),
        _ => Rework::Nothing,
    };
    if matches!((job, rework), (Job::Triage { rewrites: true, .. }, Rework::Nothing)) {
        output::note(format_args!(
            "warning: {} is in use or is of another build, and is not rewritten",
            folder.display()
        ));
    }
    for stored in &stored {
        let line = match stored {
            Ok(finding) => replay(station, finding, &detours.to_reach(&finding.id), rework)
                .unwrap_or_else(|error| Line::of_error(&finding.dir, &error)),
            Err(error) => Line::of_error(&folder.display().to_string(), &anyhow!("{error}")),
        };
        let mut tally = locked(tally);
        tally.all += 1;
        tally.fixed += usize::from(line.fixed == Some(Some(true)));
        tally.live += usize::from(line.fixed == Some(Some(false)));
        drop(tally);
        show(line);
    }
}

/// Those of a finding whose function takes any.
fn stored_arguments(folder: &Path) -> Result<Vec<Array>> {
    let paths = (0..).map(|position| folder.join(argument_file(position)));
    paths.take_while(|path| path.is_file()).map(|path| reading::array(&path)).collect()
}

fn replay(station: &mut Station, finding: &Finding, detours: &Detours, rework: Rework) -> Result<Line> {
    let reduced = Path::new(&finding.dir).join("reduced.mlir");
    let is_reduced = reduced.is_file();
    let document = reading::document(&if is_reduced { reduced } else { reduced.with_file_name("original.mlir") })?;
    let name = document.name.clone();
    let has_runner = station.tools.meaning.terms.runner.is_some();
    let answer = match finding.kind {
        _ if finding.verdict == Verdict::UninitRead && !station.tools.has_memcheck() => {
            Err(anyhow!("it takes `--memcheck`"))
        }
        Kind::Audit => Err(anyhow!("it takes its `audit`")),
        Kind::External if finding.command.is_none() => Err(anyhow!("it came from another compiler, with `--after`")),
        Kind::External if !has_runner => Err(anyhow!("it takes `--run-with`")),
        Kind::Check if has_runner => Err(anyhow!("it is a fault of the toolchain, and takes no `--run-with`")),
        _ => {
            let arrays = &stored_arguments(Path::new(&finding.dir))?;
            let request = Request { trust: station.trust, arrays, ..Request::plain(detours) };
            let answers =
                parts::check(&mut station.tools, document, request)?.parts.into_iter().map(|part| part.result);
            let is_fault = |answer: &Result<Answer>| answer.as_ref().is_ok_and(|answer| answer.verdict().is_fault());
            answers.min_by_key(|answer| !is_fault(answer)).context("there is nothing to check")?
        }
    };
    // Another version of MLIR may lack a pass, or read the program no more.
    let (mut line, fixed) = match &answer {
        Ok(answer) => (Line::of_answer(&name, answer), finding.is_fixed_in(&answer.examination)),
        Err(why) => (Line::without_a_check(&name, Verdict::Declined, why.to_string()), None),
    };
    let mut reduced_in = |time| {
        let answer = answer.as_ref().ok().filter(|_| fixed == Some(false))?;
        write_up(station, answer, time, detours).filter(|folder| folder.finding.reduced.is_some())
    };
    let reworked = match rework {
        Rework::Reduce(store, time) if !is_reduced => reduced_in(time).map(|mut folder| {
            folder.finding.merge(finding.plain_id());
            store.supersede(finding, folder.finding, &folder.files)
        }),
        Rework::Rewrite(time) => reduced_in(time).map(|Folder { finding: anew, mut files }| {
            files.retain(|file| file.0 != "original.mlir");
            renew_finding(finding, anew, &files)
        }),
        Rework::Reduce(..) | Rework::Nothing => None,
    };
    let finding = reworked.transpose()?.unwrap_or_else(|| finding.clone());
    let finding = station.labelled(finding);
    line.label_as(&finding);
    line.cause = Some(finding.cause);
    line.id = Some(finding.id);
    line.dir = Some(finding.dir);
    line.fixed = Some(fixed);
    Ok(line)
}
