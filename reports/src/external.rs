//! The folder of a fault that a user's own compiler and runtime have shown.

use crate::writeup::{code, fenced, quoted};
use crate::{Files, Finding, Folder, Known};
use plumb_check::{Tools, argument_file, npy};
use plumb_diagnose::Mismatch;
use plumb_lowering::{Pipeline, Runner, Terms, readable_syntax};
use plumb_oracle::{Datum, signature};

/// Before the names of the arguments of `original.mlir`, in a folder that has a `reduced.mlir` too.
const OF_THE_ORIGINAL: &str = "original-";

impl Folder {
    /// With the programs, their arguments, a script and a draft of the report.
    pub fn of_mismatch(tools: &mut Tools, known: &Known, original: &Mismatch, reduced: Option<&Mismatch>) -> Self {
        let shown = reduced.unwrap_or(original);
        let mut finding = Finding::from(&shown.diagnosis);
        finding.reduced = shown.reduction;
        known.label(&mut finding);

        let mut text_of = |own: &Mismatch| readable_syntax(&mut *tools.compiler, &own.case.program.to_string());
        let name = if reduced.is_some() { "reduced.mlir" } else { "original.mlir" };
        let program = text_of(shown);
        let mut files: Files = vec![(name.into(), program.clone().into())];
        files.extend(arguments(shown, ""));
        files.extend(expected_results(shown));
        if reduced.is_some() {
            files.push(("original.mlir".into(), text_of(original).into()));
            files.extend(arguments(original, OF_THE_ORIGINAL));
        }
        let terms = &tools.meaning.terms;
        if let Some(runner) = &terms.runner {
            finding.command = Some(runner.to_string());
            files.push(("reproduce.sh".into(), script(shown, name, runner, terms).into()));
            files.push(("issue.md".into(), draft(shown, name, &program, runner).into()));
        }
        Self { finding, files }
    }
}

fn arguments(mismatch: &Mismatch, prefix: &str) -> Files {
    let file =
        |(position, value)| Some((format!("{prefix}{}", argument_file(position)), npy::of_argument(value).ok()?));
    mismatch.case.inputs[0].0.iter().enumerate().filter_map(file).collect()
}

/// Those of which the oracle knows every bit.
fn expected_results(Mismatch { case, expected, .. }: &Mismatch) -> Files {
    let Some(function) = case.program.symbol(&case.entry) else { return Files::new() };
    let mut files = Files::new();
    for (position, (result, ty)) in
        expected.results().iter().zip(signature(&case.program, function).results).enumerate()
    {
        if let Some(bytes) = npy::exact_value(result, ty.element()).and_then(|value| npy::of_argument(&value).ok()) {
            files.push((format!("expected{position}.npy"), bytes));
        }
    }
    files
}

/// It takes `mlir-plumb`, since results may be right within a bound.
fn script(mismatch: &Mismatch, program: &str, runner: &Runner, terms: &Terms) -> String {
    let mut flags = vec![
        format!("--entry {}", quoted(&mismatch.case.entry)),
        format!("--run-limit {}ms", runner.time.as_millis()),
        format!("--rtol {} --atol {}", terms.tolerance.relative, terms.tolerance.absolute),
    ];
    if !terms.reference.is_empty() {
        flags.push(format!("--reference {}", quoted(&Pipeline(terms.reference.clone()).to_string())));
    }
    for position in 0..mismatch.case.inputs[0].0.len() {
        flags.push(format!("--input \"$here/{}\"", argument_file(position)));
    }
    let [plumb, folder] = [std::env::current_exe(), std::env::current_dir()]
        .map(|path| quoted(&path.unwrap_or_default().to_string_lossy()));
    format!(
        r#"#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if it cannot tell, as `git bisect run` expects.
# RUN_WITH names another command, and MLIR_PLUMB another mlir-plumb, than those that the fault was found with.
here=$(realpath "$(dirname "$0")")
plumb={plumb}
[ -x "$plumb" ] || plumb=mlir-plumb
command={command}
# The command may name files in the folder where it ran.
[ -n "${{RUN_WITH:-}}" ] || cd {folder} || exit 125
"${{MLIR_PLUMB:-$plumb}}" check "$here/{program}" --run-with "${{RUN_WITH:-$command}}" --trust-files \
  {flags}
status=$?
[ $status -le 1 ] || exit 125
exit $status
"#,
        command = quoted(&runner.to_string()),
        flags = flags.join(" \\\n  "),
    )
}

fn draft(mismatch: &Mismatch, name: &str, program: &str, runner: &Runner) -> String {
    let Mismatch { case, diagnosis, expected, actual, output, .. } = mismatch;
    let wrong = if actual.is_some() { "changes the result of" } else { "crashes or hangs on" };
    let subject = diagnosis.op.as_deref().map_or("a function".into(), code);
    let mut text = format!("# {} {wrong} {subject}\n\n{}", code(&runner.name()), fenced("text", &diagnosis.message));
    text += &format!("## Program\n\n{}", fenced("mlir", program));

    let arguments = case.inputs[0].0.iter().enumerate();
    let arguments: String = arguments.map(|(position, value)| line(&argument_file(position), value)).collect();
    if !arguments.is_empty() {
        text += &format!("## Arguments\n\n{}", fenced("text", &arguments));
    }
    let call = format!("{runner} {name} {} {} .", case.entry, expected.results().len());
    text += &format!("## Command\n\nIn the folder that has those files:\n\n{}", fenced("sh", &call));

    let lines = |label, results: &[Datum]| results.iter().map(|result| line(label, result)).collect::<String>();
    let mut results = lines("expected", expected.results());
    results.extend(actual.iter().map(|actual| lines("actual", actual.results())));
    text += &format!("## Results\n\n{}", fenced("text", &results));
    if let Some(output) = output.as_deref().filter(|output| !output.trim().is_empty()) {
        text += &format!("## What it printed\n\n{}", fenced("text", &format!("{output:.5000}")));
    }
    text + "The expected results are those of an interpreter that follows the ops' documentation. \
            Found with mlir-plumb, a differential fuzzer.\n"
}

/// A long value is cut short.
fn line(label: &str, value: &impl ToString) -> String {
    format!("{label}: {:.2000}\n", value.to_string())
}
