//! `mlir-plumb run`.

use crate::reading::{self, Trust, with_remedy};
use crate::scopes::scopes;
use crate::{Common, output};
use anyhow::{Result, bail};
use plumb_check::{Outcome, Tools, Verdict};
use plumb_generator::caller::ENTRY;
use plumb_oracle::{Run, find_entry};
use plumb_reports::{JsonDatum, JsonNumber, numbers};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// An MLIR file, or `-` for standard input
    file: PathBuf,
    /// The function to run [default: the one that the file's `mlir-runner` names, or else `main`]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    verdict: &'a str,
    printed: Vec<JsonNumber>,
    results: Vec<JsonDatum<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

#[derive(Serialize)]
struct Call<'a> {
    callee: &'a str,
    arguments: Vec<JsonDatum<'a>>,
}

/// Runs the first program of the file that has the entry, in whichever of its modules that is.
fn run(common: &Common, arguments: &Arguments) -> Result<(String, Run)> {
    let mut document = reading::document(&arguments.file)?;
    // No pass is run, so a command that cannot be read does not matter.
    let named: Vec<Option<String>> = document.programs.iter().map(|program| program.entry().map(Into::into)).collect();
    document.override_passes(&Default::default());
    let mut tools = Tools::new(&Trust::default().toolchain(common.toolchain()?))?;
    let mut missing = None;
    for (program, named) in document.programs.iter().zip(named).filter(|(program, _)| !program.expects_errors) {
        let module = reading::module(&mut tools, &program.source(), &document.name)?;
        let entry = arguments.entry.as_deref().or(named.as_deref()).unwrap_or(ENTRY).trim_start_matches('@');
        for scope in scopes(&module) {
            if let Err(error) = find_entry(&scope.module, entry) {
                missing.get_or_insert(error);
                continue;
            }
            let run = plumb_check::run_source(&scope.module, &[], entry);
            return Ok((document.name.clone(), run.map_err(|error| with_remedy(&document.name, error.into()))?));
        }
    }
    match missing {
        Some(error) => Err(with_remedy(&document.name, error.into())),
        None => bail!("{}: every section is a test of a diagnostic", document.name),
    }
}

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    let (name, run) = run(common, arguments)?;
    let results = run.end.as_deref().unwrap_or_default();
    let stop = Outcome::of_stopped(&run);
    let verdict = stop.as_ref().map(Outcome::verdict);
    let word = verdict.map_or_else(|| "defined".into(), |verdict| verdict.to_string());
    if common.json {
        let (printed, results) = (numbers(&run.printed), results.iter().map(JsonDatum::from).collect());
        let calls = run
            .calls
            .iter()
            .map(|call| Call { callee: &call.callee, arguments: call.arguments.iter().map(JsonDatum::from).collect() });
        output::json(&Line {
            verdict: &word,
            printed,
            results,
            calls: calls.collect(),
            message: stop.map(|stop| stop.message()),
        });
    } else {
        run.printed.iter().for_each(output::line);
        run.calls.iter().for_each(|call| output::line(format_args!("call: {call}")));
        results.iter().for_each(|result| output::line(format_args!("result: {result}")));
        if let Some(stop) = stop {
            output::line(format_args!("{name}: {word}: {}", stop.message()));
            output::site(stop.site().as_ref().and_then(output::place_of).as_deref());
        }
    }
    Ok(verdict.map_or(0, Verdict::exit_code))
}
