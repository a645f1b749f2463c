//! `mlir-plumb check`.

use crate::input::{Input, name_of};
use crate::policy::Policy;
use crate::{Common, output};
use anyhow::{Context, Result, anyhow, bail};
use plumb_check::{Checker, Detours, Error, Job, Outcome, Verdict};
use plumb_lowering::{Pipeline, Toolchain};
use plumb_reports::{Finding, JsonNumber, Known, file_option, numbers};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR files, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// `mlir-opt` flags or a textual pipeline [default: those that the file names, or else just a lowering]
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    /// The function to run
    #[arg(long, default_value = "main", value_name = "NAME")]
    entry: String,
    #[command(flatten)]
    policy: Policy,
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
    known: Option<&'a str>,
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
    pub toolchain: &'a Toolchain,
    pub known: &'a Known,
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
    let (toolchain, known) = (&common.toolchain()?, &arguments.policy.known()?);
    let (mut checker, mut codes) = (Checker::new(toolchain)?, Vec::new());
    for path in &arguments.files {
        let mut handle = || {
            let request =
                Request { input: Input::read(path)?, entry: arguments.entry.trim_start_matches('@'), toolchain, known };
            let outcome = check(&mut checker, &request, arguments.passes.as_deref())?;
            let link = outcome.faults.first().and_then(|fault| known.link(&fault.id));
            show(common, &request.input.name, &outcome, link, record(&mut checker, &request, &outcome)?.as_ref());
            Ok(if arguments.policy.fails_on(link) { outcome.verdict } else { Verdict::Agree })
        };
        let verdict = handle().unwrap_or_else(|error| {
            output::error(common, Some(&name_of(path)), &error);
            Verdict::Error
        });
        codes.push(verdict.exit_code());
    }
    Ok(codes.into_iter().filter(|&code| code != 0).min().unwrap_or(0))
}

fn check(checker: &mut Checker, Request { input, entry, .. }: &Request, passes: Option<&str>) -> Result<Outcome> {
    let (place, text) = match (passes, &input.passes) {
        (Some(text), _) => ("--passes".into(), text),
        (None, Some((line, text))) => (format!("{}:{line}", input.name), text.as_str()),
        (None, None) => Default::default(),
    };
    let is_from_the_file = passes.is_none();
    let passes: Pipeline = text.parse().with_context(|| place.clone())?;
    if let Some(option) = file_option(&passes).filter(|_| is_from_the_file) {
        bail!(
            "{place}: the option `{option}` names a file\n  help: if you trust these passes, give them with `--passes`"
        );
    }
    checker.check(Job::file(&input.bytes, &input.name, &passes, entry), &Detours::default()).map_err(
        |error| match error {
            Error::Pass { .. } => {
                anyhow!("{place}: {error}\n  help: `mlir-opt --help` lists the passes and their options")
            }
            other => with_remedy(&input.name, other),
        },
    )
}

/// Adds what to do about a file that cannot be run.
pub fn with_remedy(name: &str, error: Error) -> anyhow::Error {
    match error {
        Error::Entry(_) => anyhow!("{name}: {error}\n  help: `--entry NAME` names a function without arguments to run"),
        Error::Source(_) => anyhow!("{error}\n  help: the file must parse and verify with this toolchain's `mlir-opt`"),
        other => other.into(),
    }
}

fn show(common: &Common, file: &str, outcome: &Outcome, known: Option<&str>, finding: Option<&Finding>) {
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
            known,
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
    output::standing(known, disputed);
    finding.iter().for_each(|finding| output::line(format_args!("  {}", finding.dir)));
}
