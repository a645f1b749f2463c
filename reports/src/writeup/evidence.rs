//! Choosing how a fault can be shown, by trying each way.

use super::runner::expected_output;
use super::{Subject, flags_for, templates};
use plumb_check::{Depth, Detours, Options, TRANSLATION, Tools, VALIDATION, Verdict, check};
use plumb_diagnose::BrokenPromise;
use plumb_generator::TestCase;
use plumb_lowering::Pass;
use plumb_sandbox::{Done, Limits, run_tool, scratch_folder};
use serde::Serialize;
use std::process::Command;
use std::time::Duration;

/// What an undefined program prints is luck, so it has to go wrong so many times in a row.
const RUNS_OF_THE_UNDEFINED: usize = 3;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Evidence {
    /// `mlir-opt` dies, or does not finish.
    Death,
    /// It fails, or prints what it cannot read back.
    Failure,
    /// `mlir-translate` dies of what `mlir-opt` prints.
    DeathInTranslation,
    /// `spirv-val` refuses the SPIR-V module in what `mlir-opt` prints.
    InvalidSpirv,
    /// valgrind names this function, in the translation or else in `mlir-opt`.
    Memcheck { function: String, in_translation: bool },
    /// Lowered with these flags, and run with this `-O` or with none, the program prints something other than these numbers.
    Output { flags: String, level: &'static str, numbers: Vec<String> },
    /// Native code hides it. The IR has one such op with this flag, whose promise is false.
    Flag { op: String, flag: String },
    /// Native code hides it. `mlir-opt` prints this IR, which the oracle finds wrong.
    Oracle { faulty: String },
}

/// The most convincing that holds.
pub(super) fn find(tools: &mut Tools, subject: &Subject) -> Option<Evidence> {
    let shows = |evidence: &Evidence| status(subject, evidence, None) == Some(1);
    let verdict = subject.finding.verdict;
    let pass = subject.finding.pass.as_deref();
    if let Some(function) = subject.fault.function_with_memory_error() {
        let function = function.rsplit("::").next().unwrap_or_default().into();
        return Some(Evidence::Memcheck { function, in_translation: pass == Some(TRANSLATION) }).filter(shows);
    }
    if pass == Some(TRANSLATION) {
        return Some(Evidence::DeathInTranslation).filter(shows);
    }
    if pass == Some(VALIDATION) {
        return Some(Evidence::InvalidSpirv).filter(shows);
    }
    let is_in_opt = subject.fault.is_in_a_pass() || pass == Some(plumb_lowering::TO_BINARY);
    if !verdict.is_silent() && verdict != Verdict::UninitRead && is_in_opt {
        return [Evidence::Death, Evidence::Failure].into_iter().skip(usize::from(!verdict.is_death())).find(shows);
    }
    in_a_run(tools, subject).or_else(|| in_the_ir(tools, subject))
}

/// The exit status of the script, with so many tries or else with its own number.
fn status(subject: &Subject, evidence: &Evidence, tries: Option<&str>) -> Option<i32> {
    bash(subject, &templates::script(subject, Some(evidence)), tries)?.exit_code
}

fn bash(subject: &Subject, script: &str, tries: Option<&str>) -> Option<Done> {
    // The script sets tighter limits on each tool, but for valgrind.
    const LIMITS: Limits = Limits { time: Duration::from_secs(120), memory: u64::MAX };
    let scratch = tempfile::tempdir_in(scratch_folder().ok()?).ok()?;
    let file = scratch.path().join("reproduce.sh");
    std::fs::write(&file, script).ok()?;
    let mut command = Command::new("bash");
    // Without JITDUMPDIR, the stock runner leaves a `.debug/jit` in the home folder.
    command.arg(file).env_remove("MLIR_BIN").env("MLIR_SECONDS", "1").env("JITDUMPDIR", scratch.path());
    command.env("MLIR_TRIES", tries.unwrap_or_default());
    run_tool(&mut command, b"", LIMITS, subject.toolchain.writes()).ok()
}

/// A plain run, or else one in which MLIR's own checks or LLVM's optimizer make something of what is undefined.
fn in_a_run(tools: &mut Tools, subject: &Subject) -> Option<Evidence> {
    let numbers = expected_output(subject)?;
    let is_luck = subject.finding.verdict != Verdict::WrongResult;
    let plain = subject.completion(tools, None);
    let mut ways = vec![(plain.clone(), "")];
    if is_luck {
        let checking = Pass::new("generate-runtime-verification", "");
        let after = subject.fault.after.as_ref().and_then(|ir| ir.module().ok());
        let checked =
            after.and_then(|after| tools.compile(after, &checking).filter(|own| own.op_count() > after.op_count()));
        ways.extend(checked.map(|checked| ([vec![checking], subject.completion(tools, Some(&checked))].concat(), "")));
        // With no level, the runner does not optimize the IR, and yet optimizes as it generates code.
        ways.extend(subject.fault.needs_native_code.then(|| (plain.clone(), "-O0")));
        ways.push((plain, "-O3"));
    }
    ways.into_iter().enumerate().find_map(|(position, (completion, level))| {
        let mut after = |passes: &[Pass]| {
            let flags = flags_for(tools, subject.toolchain, &[passes, &completion].concat());
            Evidence::Output { flags, level, numbers: numbers.clone() }
        };
        let evidence = after(&subject.passes.0);
        let runs = if is_luck { RUNS_OF_THE_UNDEFINED } else { 1 };
        let shows = (0..runs).all(|_| status(subject, &evidence, Some("1")) == Some(1));
        // Those further steps have faults of their own, with which the test would never pass.
        let earlier = subject.fault.faulty_pass().and(subject.passes.0.split_last()).map(|(_, earlier)| earlier);
        let mut is_sound =
            || position == 0 || earlier.is_none_or(|own| status(subject, &after(own), Some("1")) != Some(1));
        (shows && is_sound()).then_some(evidence)
    })
}

fn in_the_ir(tools: &mut Tools, subject: &Subject) -> Option<Evidence> {
    subject.after.filter(|_| !subject.fault.is_external())?;
    let done = bash(subject, &templates::script(subject, None), None).filter(|done| done.exit_code == Some(0))?;
    let faulty = done.stdout.trim_end().to_owned();
    // With several such ops, some may keep the flag rightly.
    let flagged = subject.fault.broken_promise.clone().and_then(|BrokenPromise { op, flag }| {
        let flag = flag.to_string();
        let count = |ir: &str| {
            ir.lines().filter(|line| line.split_once(&op).is_some_and(|(_, rest)| rest.contains(&flag))).count()
        };
        (count(&faulty) == 1 && count(subject.program) == 0).then_some(Evidence::Flag { op, flag })
    });
    flagged.or_else(|| is_wrong(tools, subject, &faulty).then_some(Evidence::Oracle { faulty }))
}

/// What `check --after` says of the stock tool's output.
fn is_wrong(tools: &mut Tools, subject: &Subject, compiled: &str) -> bool {
    let Ok(compiled) = tools.read(compiled.as_bytes(), "after.mlir") else { return false };
    let case = TestCase { compiled: Some(compiled), ..TestCase::new(subject.module.clone(), &[]) };
    let detours = &Detours::default();
    let options = Options { depth: Depth::Passes, ..Options::of_a_candidate(detours) };
    check(tools, &case, options).is_ok_and(|outcome| outcome.verdict().is_fault())
}
