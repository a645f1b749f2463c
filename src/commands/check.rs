//! `mlir-plumb check`.

use crate::input::{Input, name_of};
use crate::{Common, output};
use anyhow::{Context, Result, anyhow};
use plumb_check::{Checker, Depth, Detours, Error, Job, Outcome, Program, Verdict};
use plumb_lowering::Pipeline;
use plumb_reports::{Finding, JsonNumber, numbers, passes_in};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR files, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// `mlir-opt` flags or a textual pipeline [default: the file's `// passes:` line, or else just a lowering]
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    /// The function to run
    #[arg(long, default_value = "main", value_name = "NAME")]
    entry: String,
}

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    verdict: Verdict,
    pass: Option<&'a str>,
    pattern: Option<&'a str>,
    op: Option<&'a str>,
    expected: Option<Vec<JsonNumber>>,
    actual: Option<Vec<JsonNumber>>,
    executed: bool,
    disputed: Option<&'a str>,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dir: Option<&'a str>,
}

/// One file, and what to do with it.
pub struct Request<'a> {
    pub input: Input,
    pub entry: &'a str,
}

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    each_file(common, arguments, |_, _, _| Ok(None))
}

/// Checks each file, lets `record` make a finding of the outcome, and shows both.
pub fn each_file(
    common: &Common,
    arguments: &Arguments,
    mut record: impl FnMut(&mut Checker, &Request, &Outcome) -> Result<Option<Finding>>,
) -> Result<u8> {
    let (mut checker, mut codes) = (Checker::new(&common.toolchain()?)?, Vec::new());
    for path in &arguments.files {
        let mut handle = || {
            let request = Request { input: Input::read(path)?, entry: arguments.entry.trim_start_matches('@') };
            let outcome = check(&mut checker, &request, arguments.passes.as_deref())?;
            show(common, &request.input.name, &outcome, record(&mut checker, &request, &outcome)?.as_ref());
            Ok(outcome.verdict)
        };
        let verdict = handle().unwrap_or_else(|error| {
            output::error(common, Some(&name_of(path)), &error);
            Verdict::Error
        });
        codes.push(verdict.exit_code());
    }
    Ok(codes.into_iter().filter(|&code| code != 0).min().unwrap_or(0))
}

fn check(checker: &mut Checker, Request { input, entry }: &Request, passes: Option<&str>) -> Result<Outcome> {
    let (place, text) = match (passes, passes_in(input.text())) {
        (Some(text), _) => ("--passes".into(), text),
        (None, Some((line, text))) => (format!("{}:{line}", input.name), text),
        (None, None) => Default::default(),
    };
    let passes: Pipeline = text.parse().with_context(|| place.clone())?;
    let program = Program::File { bytes: &input.bytes, name: &input.name, passes: &passes };
    checker.check(Job { program, entry, depth: Depth::OptimizedNative }, &Detours::default()).map_err(|error| {
        match error {
            Error::Pass { .. } => {
                anyhow!("{place}: {error}\n  help: `mlir-opt --help` lists the passes and their options")
            }
            other => with_remedy(&input.name, other),
        }
    })
}

/// Adds what to do about a file that cannot be run.
pub fn with_remedy(name: &str, error: Error) -> anyhow::Error {
    match error {
        Error::Entry(_) => anyhow!("{name}: {error}\n  help: `--entry NAME` names a function without arguments to run"),
        Error::Source(_) => anyhow!("{error}\n  help: the file must parse and verify with this toolchain's `mlir-opt`"),
        other => other.into(),
    }
}

fn show(common: &Common, file: &str, outcome: &Outcome, finding: Option<&Finding>) {
    let fault = outcome.faults.first();
    let [pass, pattern, op, disputed] =
        fault.map_or([None; 4], |f| [&f.pass, &f.pattern, &f.op, &f.disputed].map(Option::as_deref));
    let expected = outcome.expected.as_deref();
    let actual = fault.map_or(expected.filter(|_| outcome.verdict == Verdict::Agree), |fault| fault.actual.as_deref());
    let Outcome { verdict, executed, ref message, .. } = *outcome;
    if common.json {
        let (expected, actual) = (expected.map(numbers), actual.map(numbers));
        let (id, dir) = finding.map(|finding| (&*finding.id, &*finding.dir)).unzip();
        return output::json(&Line {
            file,
            verdict,
            pass,
            pattern,
            op,
            expected,
            actual,
            executed,
            disputed,
            message,
            id,
            dir,
        });
    }
    if fault.is_none() {
        output::line(format_args!("{file}: {verdict}: {message}"));
        return output::site(outcome.site.as_ref());
    }
    output::line(format_args!("{file}: {verdict} {}\n  {message}", output::blame(pass, pattern, op)));
    if let (Verdict::WrongResult | Verdict::BackendMismatch, Some(expected), Some(actual)) = (verdict, expected, actual)
    {
        output::line(format_args!(
            "  expected: {}\n  actual:   {}",
            output::numbers(expected),
            output::numbers(actual)
        ));
    }
    disputed.iter().for_each(|reading| output::line(format_args!("  disputed: it assumes that {reading}")));
    finding.iter().for_each(|finding| output::line(format_args!("  {}", finding.dir)));
}
