//! `mlir-plumb check`, and what `triage` shares with it.

use super::replay;
use crate::input::paths::{Target, is_fuzzer_input, targets};
use crate::input::{Input, name_of};
use crate::parts::{self, Part, Request};
use crate::policy::Policy;
use crate::verdict_line::Line;
use crate::{Common, output};
use anyhow::{Context, Result};
use plumb_campaign::FuzzTarget;
use plumb_check::{Called, Checker, Detours, Devices, Patience, Verdict};
use plumb_device::Exported;
use plumb_generator::caller::with_entry;
use plumb_lowering::Toolchain;
use plumb_reports::{Case, Known, Triage};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long `check` reduces a fault, if only that can tell whether it is known.
const TIME_TO_IDENTIFY: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR files, reports in Markdown, cargo-fuzz artifacts, folders of them or of findings, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// `mlir-opt` flags or a textual pipeline [default: those that the file names, or else just a lowering]
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    /// What a compiler made of the file, in place of passes
    #[arg(long, value_name = "FILE", conflicts_with = "passes")]
    after: Option<PathBuf>,
    /// The function to run [default: `main`, or else each function, on inputs that are made for it]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// What to lower kernels to [default: what the passes or the program are for, or else nvvm]
    #[arg(long, value_name = "T", value_parser = super::target())]
    target: Option<plumb_lowering::Target>,
    /// Also run the compiler and the compiled program under valgrind
    #[arg(long)]
    memcheck: bool,
    #[command(flatten)]
    policy: Policy,
}

/// What it takes to look into a fault.
pub struct Bench {
    pub checker: Checker,
    pub toolchain: Toolchain,
    pub known: Known,
}

impl Bench {
    /// Runs `work` with a triage that may reduce for this long.
    pub fn triage<T>(&mut self, time: Duration, detours: &Detours, work: impl FnOnce(&Triage, &mut Checker) -> T) -> T {
        let started = Instant::now();
        let has_time = &|| started.elapsed() < time;
        work(
            &Triage { toolchain: &self.toolchain, known: &self.known, detours, patience: Patience::Ample, has_time },
            &mut self.checker,
        )
    }

    /// The first fault of an outcome that has one, with its program.
    pub fn case(&mut self, called: &Called) -> Option<Case> {
        let fault = called.outcome.faults.first()?;
        Some(Case::unconfirmed(&mut self.checker, &with_entry(&called.program, &called.entry), fault))
    }
}

pub fn main(common: &mut Common, arguments: &Arguments) -> Result<u8> {
    each_file(common, arguments, None, |bench, called, line| {
        let fault = &called.outcome.faults[0];
        let may_be_known =
            arguments.policy.fails_on_new_only() || fault.pass.as_ref().is_some_and(|pass| bench.known.mentions(pass));
        if line.known.is_none() && !fault.is_settled() && may_be_known {
            let case = bench.case(called);
            let reduced =
                bench.triage(TIME_TO_IDENTIFY, &Detours::default(), |triage, checker| triage.reduce(checker, &case?));
            line.known = reduced.and_then(|reduced| bench.known.link(&reduced.finding.id).map(Into::into));
        }
        Ok(())
    })
}

/// Checks each file, lets `look_into` add to the line of each fault, and shows the lines.
///
/// With `time_to_reduce`, stored findings that have not been reduced are.
pub fn each_file(
    common: &mut Common,
    arguments: &Arguments,
    time_to_reduce: Option<Duration>,
    mut look_into: impl FnMut(&mut Bench, &Called, &mut Line) -> Result<()>,
) -> Result<u8> {
    let (passes, memcheck) = (common.passes(arguments.passes.as_deref())?, crate::memcheck(arguments.memcheck)?);
    let (after, toolchain) = (arguments.after.as_deref().map(Input::read).transpose()?, common.toolchain()?);
    let mut bench =
        Bench { checker: Checker::under(&toolchain, memcheck.as_ref())?, toolchain, known: arguments.policy.known()? };
    bench
        .toolchain
        .why_tools()
        .iter()
        .for_each(|why| output::note(format_args!("using {}", output::driver(Some(why)))));
    bench.checker.target = arguments.target;
    let entry = arguments.entry.as_deref().map(|entry| entry.trim_start_matches('@'));
    let request = Request { passes: passes.as_ref(), after: after.as_ref(), entry, detours: &Detours::default() };
    let mut codes = Vec::new();
    let mut show = |line: Line| {
        line.show(common);
        let counts = |part: &&Line| {
            part.fixed != Some(Some(true))
                && (!part.verdict.is_fault() || arguments.policy.fails_on(part.known.as_deref()))
        };
        codes.extend(line.parts().iter().filter(counts).map(|part| part.verdict.exit_code()));
    };
    for path in &arguments.files {
        let mut replayed = replay::Tally::default();
        for target in targets(path).unwrap_or_else(|error| {
            show(Line::of_error(&name_of(path), &error));
            Vec::new()
        }) {
            match target {
                Target::Findings(folder) => {
                    replay::folder(&mut bench, &folder, time_to_reduce, &mut replayed, &mut show)
                }
                Target::Mismatches(path) => {
                    for case in
                        plumb_device::read_bundle(&path).map_or_else(|error| vec![Err(error)], Iterator::collect)
                    {
                        let line = case
                            .map_err(Into::into)
                            .and_then(|case| mismatch(&mut bench, &path, case, request, &mut look_into));
                        show(line.unwrap_or_else(|error| Line::of_error(&name_of(&path), &error)));
                    }
                }
                Target::File(path) => {
                    show(
                        file(&mut bench, &path, request, &mut look_into)
                            .unwrap_or_else(|error| Line::of_error(&name_of(&path), &error)),
                    );
                }
            }
        }
        replayed.show(path, &bench);
    }
    Ok(codes.into_iter().filter(|&code| code != Verdict::Agree.exit_code()).min().unwrap_or(0))
}

fn file(
    bench: &mut Bench,
    path: &Path,
    request: Request,
    look_into: &mut impl FnMut(&mut Bench, &Called, &mut Line) -> Result<()>,
) -> Result<Line> {
    let input = if is_fuzzer_input(path) {
        // cargo-fuzz keeps an input in a folder with the name of its target.
        let folder = path.canonicalize().ok().and_then(|path| FuzzTarget::named(path.parent()?.file_name()?.to_str()?));
        let target = bench
            .checker
            .target
            .map(FuzzTarget::Lowering)
            .or(folder)
            .unwrap_or(FuzzTarget::Lowering(Default::default()));
        Input::of_fuzzer(path, &bench.checker.config(&target.focus())?)
    } else {
        Input::read(path)
    };
    lines(bench, &input?, request, look_into)
}

/// Checks the source of a kernel that another machine has replayed. Its answer stands in for a device.
fn mismatch(
    bench: &mut Bench,
    path: &Path,
    case: Exported,
    request: Request,
    look_into: &mut impl FnMut(&mut Bench, &Called, &mut Line) -> Result<()>,
) -> Result<Line> {
    let input = Input::new(format!("{}#{}", name_of(path), case.name), case.source.into())?;
    let mut detours = Detours::default();
    case.forgiven.iter().for_each(|[id, pattern, flag]| detours.forgive(id, pattern, flag));
    let target = case.work.target;
    let devices = case.answer.map_or_else(Devices::default, |answer| Devices::Elsewhere(Box::new((case.work, answer))));
    let own = std::mem::replace(&mut bench.checker.devices, devices);
    let wish = bench.checker.target.replace(target);
    let line = lines(bench, &input, Request { detours: &detours, ..request }, look_into);
    (bench.checker.devices, bench.checker.target) = (own, wish);
    line
}

fn lines(
    bench: &mut Bench,
    input: &Input,
    request: Request,
    look_into: &mut impl FnMut(&mut Bench, &Called, &mut Line) -> Result<()>,
) -> Result<Line> {
    let mut lines = Vec::new();
    for Part { line: number, function, passes, result } in parts::check(&mut bench.checker, input, request)? {
        let mut line = result
            .as_ref()
            .map_or_else(|error| Line::of_error(&input.name, error), |called| Line::new(&input.name, &called.outcome));
        (line.line, line.function, line.passes) = (Some(number), function, passes);
        if let Some((called, fault)) =
            result.as_ref().ok().and_then(|called| Some((called, called.outcome.faults.first()?)))
        {
            line.known = bench.known.link(&fault.id).map(Into::into);
            look_into(bench, called, &mut line)?;
        }
        lines.push(line);
    }
    Line::of_parts(lines).context("there is nothing to check")
}
