//! Going through a user's files on several jobs, which `check` and `triage` share.

use super::replay;
use crate::Common;
use crate::output::{self, Reminder, Status};
use crate::parts::{self, Request};
use crate::paths::{Target, is_fuzzer_input, targets};
use crate::policy::Policy;
use crate::reading::{self, Trust};
use crate::suite::Suite;
use crate::verdict_line::Line;
use anyhow::{Context, Result, anyhow};
use plumb_campaign::{FuzzTarget, contained, locked, on_jobs};
use plumb_check::{Detours, Devices, Forgiven, Tools, Verdict};
use plumb_device::Exported;
use plumb_diagnose::{Answer, Reproducer};
use plumb_generator::caller::with_entry;
use plumb_generator::{TestCase, config_for};
use plumb_intake::{Document, name_of};
use plumb_lowering::Toolchain;
use plumb_reports::{Finding, InternalError, Known, Store};
use plumb_sandbox::{Memcheck, cancel_at, is_cancelled};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR files, reports in Markdown, cargo-fuzz artifacts, folders of them or of findings, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// `mlir-opt` flags or a textual pipeline [default: those that the file names, or else just a lowering]
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    /// What a compiler made of the file, in place of passes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["passes", "run_with"])]
    after: Option<PathBuf>,
    /// The function to run [default: `main`, or else each function, on inputs that are made for it]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How many inputs to try on a function that takes arguments [default: thousands, and fewer as they get dearer]
    #[arg(long, value_name = "N", value_parser = super::input_count())]
    inputs: Option<usize>,
    /// An argument of the function, in place of those that are made for it. Give one for each, in order
    #[arg(long, value_name = "FILE.npy", conflicts_with = "inputs")]
    input: Vec<PathBuf>,
    #[command(flatten)]
    terms: crate::terms::WithRunner,
    /// What to lower kernels to [default: what the passes or the program are for, or else nvvm]
    #[arg(long, value_name = "T", value_parser = super::target())]
    target: Option<plumb_lowering::Target>,
    /// Also run the compiler and the compiled program under valgrind
    #[arg(long)]
    memcheck: bool,
    /// Exit with 4 unless each pass that was asked for has changed some IR
    #[arg(long)]
    require_change: bool,
    /// How many files to take at once. Each answer is then printed as it comes, and not in the order of the files
    /// [default: one for each core, or 1 for `triage`]
    #[arg(long, value_name = "J", value_parser = super::job_count())]
    jobs: Option<usize>,
    /// Also write the answers to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    pub policy: Policy,
}

/// What the two commands do differently.
pub struct Settings<'a> {
    pub job: Job<'a>,
    pub time_for_a_file: Option<Duration>,
    /// It may add to the line of each fault.
    pub look_into: &'a (dyn Fn(&mut Station, &Answer, &mut Line) -> Result<()> + Sync),
}

#[derive(Clone, Copy)]
pub enum Job<'a> {
    Check,
    /// Stored findings that have not been reduced are, and internal errors are saved in `out`.
    Triage {
        out: &'a Path,
        time_to_reduce: Duration,
        /// Whether those that have been are too.
        rewrites: bool,
    },
}

/// What one job has to check files with.
pub struct Station<'a> {
    pub tools: Tools,
    pub toolchain: &'a Toolchain,
    pub known: &'a Known,
    pub trust: Trust,
}

impl Station<'_> {
    /// With what the known lists say of it.
    pub fn labelled(&self, mut finding: Finding) -> Finding {
        self.known.label(&mut finding);
        finding
    }

    /// The first fault of an answer that has one, with its program.
    pub fn reproducer(&mut self, answer: &Answer) -> Option<Reproducer> {
        let fault = answer.examination.diagnoses.first()?.clone();
        Some(Reproducer::unconfirmed(&mut self.tools, &with_entry(&answer.case.program, &answer.case.entry), fault))
    }
}

/// A line, and the names of the passes that have changed the programs behind it.
type Answered = (Line, Vec<String>);

/// Prints the answers, and adds them up.
struct Printer<'a> {
    common: &'a Common,
    policy: &'a Policy,
    suite: Suite,
    status: Status,
    files: usize,
    /// If the order is kept, the position of the file whose turn it is, and the answers of later ones that are done.
    turn: Option<usize>,
    waiting: BTreeMap<usize, Vec<Answered>>,
}

impl Printer<'_> {
    fn print(&mut self, (line, changed): Answered) {
        self.status.hide(|| line.show(self.common));
        self.suite.add(&line, changed, self.policy);
        if self.files > 1 {
            self.status.show_and_log(&self.suite.progress(self.files));
        }
    }

    /// `held` are the answers of a file that has come to its end, which could not be printed as they came.
    fn finish(&mut self, position: usize, held: Vec<Answered>) {
        self.waiting.insert(position, held);
        while let Some(answers) = self.waiting.remove(&self.turn.unwrap_or(position)) {
            answers.into_iter().for_each(|answered| self.print(answered));
            self.turn = self.turn.map(|turn| turn + 1);
        }
    }
}

pub fn run(common: &mut Common, arguments: &Arguments, settings: &Settings) -> Result<u8> {
    let passes = common.passes(arguments.passes.as_deref())?;
    let memcheck = crate::memcheck(arguments.memcheck)?;
    let mut after = arguments.after.as_deref().map(reading::document).transpose()?;
    after.iter_mut().for_each(|after| after.override_passes(&Default::default()));
    let toolchain = &arguments.terms.applied_to(arguments.trust.toolchain(common.toolchain()?))?;
    let arrays = &arguments.input.iter().map(|path| reading::array(path)).collect::<Result<Vec<_>>>()?;
    let known = &arguments.policy.known()?;
    if let Some(why) = toolchain.why_tools() {
        output::note(format_args!("using {}", output::driver(Some(why))));
    }
    let entry = arguments.entry.as_deref().map(|entry| entry.trim_start_matches('@'));
    let detours = &Detours::default();
    let request = Request {
        passes: passes.as_ref(),
        after: after.as_ref(),
        entry,
        inputs: arguments.inputs.or(arguments.terms.usual_inputs()),
        arrays,
        detours,
        trust: arguments.trust,
    };

    let mut queue = Vec::new();
    let mut has_a_suite = false;
    for path in &arguments.files {
        let found = targets(path);
        has_a_suite |= path.is_dir() && found.iter().flatten().any(|target| matches!(target, Target::File(_)));
        match found {
            Ok(found) => queue.extend(found.into_iter().map(Ok)),
            Err(error) => queue.push(Err(Line::of_error(&name_of(path), &error))),
        }
    }
    let jobs = match settings.job {
        Job::Check => super::jobs(arguments.jobs),
        Job::Triage { .. } => arguments.jobs.unwrap_or(1),
    };
    let printer = Mutex::new(Printer {
        common,
        policy: &arguments.policy,
        suite: Suite::default(),
        status: Status::default(),
        files: queue.len(),
        turn: arguments.jobs.is_none().then_some(0),
        waiting: BTreeMap::new(),
    });
    let jobs = jobs.min(queue.len());
    let replayed = Mutex::new(replay::Tally::default());
    let queue = Mutex::new(queue.into_iter().enumerate());
    let next = || locked(&queue).next();
    on_jobs(jobs, || {
        let start = || new_tools(toolchain, memcheck.as_ref(), arguments.target);
        let mut station = Station { tools: start()?, toolchain, known, trust: arguments.trust };
        while let Some((position, target)) = next() {
            let mut held = Vec::new();
            let mut show = |answered| {
                let mut printer = locked(&printer);
                if held.is_empty() && printer.turn.is_none_or(|turn| turn == position) {
                    printer.print(answered)
                } else {
                    held.push(answered)
                }
            };
            cancel_at(settings.time_for_a_file.and_then(|time| Instant::now().checked_add(time)));
            let has_ended_well = match target {
                Ok(target) => {
                    let _reminder = Reminder::of(name_of(target.path()), &locked(&printer).status);
                    take(&mut station, &target, request, settings, &replayed, &mut show)
                }
                Err(line) => {
                    show((line, Vec::new()));
                    true
                }
            };
            cancel_at(None);
            if !has_ended_well {
                station.tools = start()?;
            }
            locked(&printer).finish(position, held);
        }
        Ok::<_, anyhow::Error>(())
    })?;

    let Printer { suite, status, .. } = printer.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
    drop(status);
    locked(&replayed).show(toolchain);
    crate::policy::note_idle_entries(known);
    if has_a_suite {
        if common.json { output::note(suite.table()) } else { output::line(suite.table()) }
    }
    if let Some(path) = &arguments.junit {
        plumb_reports::write_suite(path, &suite.cases)?;
    }
    let unchanging = suite.unchanging_passes();
    let lacks_a_change = arguments.require_change && !unchanging.is_empty();
    if lacks_a_change {
        output::note(format_args!("`--require-change`: no IR was changed by {}", unchanging.join(", ")));
    }
    Ok(suite.exit_code(if lacks_a_change { Verdict::Unsupported.exit_code() } else { 0 }))
}

fn new_tools(
    toolchain: &Toolchain,
    memcheck: Option<&Memcheck>,
    target: Option<plumb_lowering::Target>,
) -> Result<Tools> {
    let mut tools = Tools::under(toolchain, memcheck)?;
    tools.target = target;
    Ok(tools)
}

/// Shows the lines of one target. Says whether it has come to its end, and so has left the tools fit for the next.
fn take(
    station: &mut Station,
    target: &Target,
    request: Request,
    settings: &Settings,
    replayed: &Mutex<replay::Tally>,
    show: &mut dyn FnMut(Answered),
) -> bool {
    let path = target.path();
    let _span = tracing::info_span!("file", path = %path.display()).entered();
    let failed = |error: anyhow::Error| (Line::of_error(&name_of(path), &error), Vec::new());
    let ended = contained(|| match target {
        Target::Findings(folder) => {
            replay::folder(station, folder, settings.job, replayed, &mut |line| show((line, Vec::new())))
        }
        Target::Mismatches(path) => {
            for case in plumb_device::read_bundle(path).map_or_else(|error| vec![Err(error)], Iterator::collect) {
                let answered =
                    case.map_err(Into::into).and_then(|case| mismatch(station, path, case, request, settings));
                show(answered.unwrap_or_else(failed));
            }
        }
        Target::File(path) => {
            let answered = document(station, path).and_then(|document| answer(station, document, request, settings));
            show(answered.unwrap_or_else(failed));
        }
    });
    if let Err(panic) = &ended {
        let saved = save_internal_error(path, panic, settings.job)
            .map(|folder| format!("; it is saved in {}", folder.display()));
        show(failed(anyhow!("{}: {panic}{}", name_of(path), saved.unwrap_or_default())));
    }
    ended.is_ok() && !is_cancelled()
}

fn save_internal_error(path: &Path, message: &str, job: Job) -> Option<PathBuf> {
    let Job::Triage { out, .. } = job else { return None };
    let name = name_of(path).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let error = InternalError {
        name,
        message: message.into(),
        case: std::fs::read(path).ok().map(|bytes| ("case.mlir", bytes)),
    };
    Store::open(out).and_then(|store| error.save(&store)).inspect_err(|error| tracing::warn!("{error}")).ok()?
}

fn document(station: &mut Station, path: &Path) -> Result<Document> {
    if !is_fuzzer_input(path) {
        return reading::document(path);
    }
    // cargo-fuzz keeps an input in a folder with the name of its target.
    let by_folder = path.canonicalize().ok().and_then(|path| FuzzTarget::named(path.parent()?.file_name()?.to_str()?));
    let target = station
        .tools
        .target
        .map(FuzzTarget::Lowering)
        .or(by_folder)
        .unwrap_or(FuzzTarget::Lowering(Default::default()));
    let config = config_for(station.toolchain, &mut *station.tools.compiler, &target.focus())?;
    let case = TestCase::from_bytes(&plumb_intake::read_bytes(path)?, &config);
    Ok(Document::new(&name_of(path), format!("{case:?}").as_bytes(), &[])?)
}

/// Checks the source of a kernel that another machine has replayed. Its answer stands in for a device.
fn mismatch(
    station: &mut Station,
    path: &Path,
    case: Exported,
    request: Request,
    settings: &Settings,
) -> Result<Answered> {
    let document = Document::new(&format!("{}#{}", name_of(path), case.name), case.source.as_bytes(), &[])?;
    let forgiven = case.forgiven.iter().filter_map(|[id, owner, flag]| Forgiven::from_words(id, owner, flag));
    let detours = &Detours { forgiven: forgiven.collect(), ..Detours::default() };
    let target = station.tools.target.replace(case.work.target);
    let elsewhere =
        case.answer.map_or_else(Devices::default, |answer| Devices::Elsewhere(Box::new((case.work, answer))));
    let devices = std::mem::replace(&mut station.tools.devices, elsewhere);
    let answered = answer(station, document, Request { detours, ..request }, settings);
    station.tools.devices = devices;
    station.tools.target = target;
    answered
}

fn answer(station: &mut Station, document: Document, request: Request, settings: &Settings) -> Result<Answered> {
    let name = document.name.clone();
    let checked = parts::check(&mut station.tools, document, request)?;
    let mut lines = Vec::new();
    for part in &checked.parts {
        let mut line = Line::of_part(&name, part);
        if let Ok(answer) = &part.result
            && let Some(fault) = answer.examination.diagnoses.first()
        {
            line.label_as(&station.labelled(fault.into()));
            (settings.look_into)(station, answer, &mut line)?;
        }
        lines.push(line);
    }
    Ok((Line::of_parts(lines).context("there is nothing to check")?, checked.changed))
}
