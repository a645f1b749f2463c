//! What a maintainer gets: a script and a lit test that need only the stock tools, and a draft of the report.

use crate::{Files, Finding};
use plumb_check::Verdict;
use plumb_lowering::{Pipeline, Toolchain};
use plumb_oracle::Number;
use std::process::Command;

/// A reduced program, and what is known of it.
pub(crate) struct Subject<'a> {
    pub finding: &'a Finding,
    /// Without its header lines.
    pub program: &'a str,
    pub entry: &'a str,
    pub passes: &'a Pipeline,
    /// Those passes, and the ones that finish the lowering.
    pub all_passes: &'a Pipeline,
    pub expected: &'a [Number],
    pub actual: Option<&'a [Number]>,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

/// How the stock tools show a fault.
enum Evidence {
    /// `mlir-opt` fails, hangs, or prints what it cannot read back.
    Failure,
    /// The program prints something other than these lines.
    Output(String),
    /// Native code hides it. `mlir-opt` prints this IR, which the oracle finds wrong.
    Ir(String),
}

const PREAMBLE: &str = r#"#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if these tools cannot tell, as `git bisect run` expects.
# MLIR_BIN names the folder with mlir-opt. By default it is the one that the fault was found with, or else the PATH.
set -uo pipefail
"#;

/// `reproduce.sh`, `test.mlir` and `issue.md`. The first two are left out unless the script really shows the fault.
pub(crate) fn files(subject: &Subject, toolchain: &Toolchain) -> Files {
    let mut scripts =
        candidates(subject, toolchain).into_iter().map(|evidence| (script(subject, toolchain, &evidence), evidence));
    let shown = scripts.find(|(script, _)| bash(script).is_some_and(|done| done.status.code() == Some(1)));
    let mut files = vec![("issue.md", issue(subject, toolchain, shown.as_ref().map(|shown| &shown.1)))];
    if let Some((script, evidence)) = shown {
        files.extend([("reproduce.sh", script), ("test.mlir", lit_test(subject, &evidence))]);
    }
    files
}

fn bash(script: &str) -> Option<std::process::Output> {
    let file = tempfile::NamedTempFile::new().ok()?;
    std::fs::write(&file, script).ok()?;
    Command::new("bash").arg(file.path()).env_remove("MLIR_BIN").output().ok()
}

/// The more convincing first.
fn candidates(subject: &Subject, toolchain: &Toolchain) -> Vec<Evidence> {
    if subject.finding.verdict >= Verdict::InvalidIr
        && subject.finding.pass.as_ref().is_some_and(|name| subject.passes.0.iter().any(|pass| pass.name == *name))
    {
        return vec![Evidence::Failure];
    }
    // The runner rounds floats as it prints them, so only integers can be compared. An undefined program must not run.
    let is_comparable = subject.finding.verdict != Verdict::NewUb
        && subject.expected.iter().all(|number| matches!(number, Number::Int(_)));
    let output =
        is_comparable.then(|| Evidence::Output(subject.expected.iter().map(|number| format!("{number}\n")).collect()));
    let printed = bash(&format!("{}compile", setup(subject, toolchain)))
        .filter(|done| done.status.success() && subject.after.is_some());
    output
        .into_iter()
        .chain(printed.map(|done| Evidence::Ir(String::from_utf8_lossy(&done.stdout).trim_end().into())))
        .collect()
}

/// Text from a report stays text: it is only ever put between single quotes.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn arguments(passes: &Pipeline) -> String {
    passes.arguments().iter().map(|argument| quoted(argument)).collect::<Vec<_>>().join(" ")
}

fn setup(subject: &Subject, toolchain: &Toolchain) -> String {
    let (bin, program, passes) =
        (quoted(&toolchain.prefix().join("bin").to_string_lossy()), quoted(subject.program), arguments(subject.passes));
    format!(
        r#"{PREAMBLE}found_with={bin}
PATH="${{MLIR_BIN:-$found_with}}:$PATH"
export LLVM_DISABLE_SYMBOLIZATION=1
ulimit -c 0 -v 8000000

program={program}

compile() {{ timeout 10 mlir-opt {passes} <<<"$program"; }}

# A build that cannot read the program, or lacks a pass, has no answer.
mlir-opt <<<"$program" >/dev/null && mlir-opt {passes} </dev/null >/dev/null || exit 125
"#
    )
}

fn script(subject: &Subject, toolchain: &Toolchain, evidence: &Evidence) -> String {
    let test = match evidence {
        Evidence::Failure => "compile | mlir-opt >/dev/null || exit 1\n".into(),
        Evidence::Output(expected) => format!(
            r#"lowered=$(mlir-opt {} <<<"$program") && runner=$(command -v mlir-runner) || exit 125
runtime="$(dirname "$(realpath "$runner")")/../lib/libmlir_c_runner_utils.so"
[ -f "$runtime" ] || exit 125
expected={}
actual=$(timeout 10 "$runner" -e {} -entry-point-result=void -shared-libs="$runtime" <<<"$lowered" | head -n {})
status=$?
[ $status -ne 1 ] || exit 125
printf 'expected: %s\nactual:   %s\n' "${{expected//$'\n'/ }}" "${{actual//$'\n'/ }}"
[ $status -eq 0 ] && [ "$actual" = "$expected" ] || exit 1
"#,
            arguments(subject.all_passes),
            quoted(expected.trim_end()),
            quoted(subject.entry),
            // The compiled program may print for ever.
            subject.expected.len() + 10
        ),
        Evidence::Ir(faulty) => format!(
            "# Native code may hide this fault, so the IR is checked. Any other output counts as fixed.\nfaulty={}\n\
             actual=$(compile) || exit 125\necho \"$actual\"\n[ \"$actual\" != \"$faulty\" ] || exit 1\n",
            quoted(faulty)
        ),
    };
    format!("{}\n{test}", setup(subject, toolchain))
}

fn lit_test(subject: &Subject, evidence: &Evidence) -> String {
    let opt = |passes| format!("// RUN: mlir-opt %s {}", arguments(passes).replace('%', "%%"));
    let checks = |text: &str| -> String {
        let lines = text.lines().filter(|line| !line.trim().is_empty()).enumerate();
        lines
            .map(|(index, line)| {
                format!("// CHECK{}{{LITERAL}}: {}\n", if index == 0 { "" } else { "-NEXT" }, line.trim())
            })
            .collect()
    };
    let header = match evidence {
        Evidence::Failure => format!("{} | mlir-opt\n", opt(subject.passes)),
        Evidence::Output(expected) => format!(
            "{} \\\n// RUN: | mlir-runner -e {} -entry-point-result=void -shared-libs=%mlir_c_runner_utils \\\n\
             // RUN: | FileCheck %s --match-full-lines --allow-empty --implicit-check-not='{{{{[0-9]+}}}}'\n\n{}",
            opt(subject.all_passes),
            quoted(subject.entry).replace(['%', '\n'], "_"),
            checks(expected)
        ),
        Evidence::Ir(faulty) => format!(
            "{} | not FileCheck %s\n\n// The output must not be this, which is wrong:\n{}",
            opt(subject.passes),
            checks(faulty)
        ),
    };
    format!("{header}\n{}", subject.program)
}

/// A code block that nothing in the text can close.
fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

fn issue(subject: &Subject, toolchain: &Toolchain, evidence: Option<&Evidence>) -> String {
    let Finding { verdict, pass, pattern, op, message, known, disputed, .. } = subject.finding;
    let code = |text: &String| format!("`{}`", text.replace(['`', '\n'], " "));
    let culprit =
        [pattern.as_ref().map(code), pass.as_ref().map(code)].into_iter().flatten().collect::<Vec<_>>().join(" in ");
    let wrong = match verdict {
        Verdict::NewUb => "introduces undefined behavior",
        Verdict::Leak => "leaks a buffer",
        Verdict::InvalidIr => "produces invalid IR",
        Verdict::CompilerCrash => "crashes",
        Verdict::CompilerHang => "runs out of time or memory",
        _ => "changes the result",
    };
    let (culprit, on) = (
        if culprit.is_empty() { "Native code" } else { &culprit },
        op.iter().map(|op| format!(" on {}", code(op))).collect::<String>(),
    );
    let mut text = format!("# [mlir] {culprit} {wrong}{on}\n\n{}", fenced("text", message));
    text.extend(known.iter().map(|link| format!("This has been reported already: {}.\n\n", code(link))));
    text.extend(disputed.iter().map(|reading| format!("It rests on a disputed reading: that {reading}.\n\n")));
    text += &format!("## Program\n\n{}## Command\n\n", fenced("mlir", subject.program));
    text += &match evidence {
        Some(Evidence::Output(_)) => fenced(
            "sh",
            &format!(
                "mlir-opt a.mlir {} \\\n  | mlir-runner -e {} -entry-point-result=void -shared-libs=libmlir_c_runner_utils.so",
                subject.all_passes,
                quoted(subject.entry)
            ),
        ),
        _ => fenced("sh", &format!("mlir-opt a.mlir {}", subject.passes)),
    };
    if let Some(actual) = subject.actual {
        let numbers = |numbers: &[Number]| numbers.iter().map(|number| format!(" {number}")).collect::<String>();
        let end = if *verdict == Verdict::NewUb { " (then undefined; native code may hide it)" } else { "" };
        text += &format!(
            "## Output\n\n{}",
            fenced("text", &format!("expected:{}\nactual:  {}{end}", numbers(subject.expected), numbers(actual)))
        );
    }
    for (side, ir) in [("before", subject.before), ("after", subject.after)] {
        text.extend(ir.map(|ir| format!("## IR {side} the pass\n\n{}", fenced("mlir", ir))));
    }
    text + &format!("MLIR {}. Checked and reduced by mlir-plumb, a differential fuzzer.\n", toolchain.version())
}
