//! `mlir-plumb run`.

use crate::input::Input;
use crate::parts::{read, with_remedy};
use crate::{Common, output};
use anyhow::Result;
use plumb_check::{Checker, Outcome, Verdict};
use plumb_reports::{JsonDatum, JsonNumber, numbers};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// An MLIR file, or `-` for standard input
    file: PathBuf,
    /// The function to run
    #[arg(long, default_value = "main", value_name = "NAME")]
    entry: String,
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

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    let Input { name, bytes, .. } = Input::read(&arguments.file)?;
    let module = read(&mut Checker::new(&common.toolchain()?)?, &bytes, &name)?;
    let run = plumb_check::run_source(&module, &[], arguments.entry.trim_start_matches('@'));
    let run = run.map_err(|error| with_remedy(&name, error.into()))?;
    let (results, stop) = (run.end.as_deref().unwrap_or_default(), Outcome::of_stopped(&run));
    let verdict = stop.as_ref().map(|stop| stop.verdict);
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
            message: stop.map(|stop| stop.message),
        });
    } else {
        run.printed.iter().for_each(output::line);
        run.calls.iter().for_each(|call| output::line(format_args!("call: {call}")));
        results.iter().for_each(|result| output::line(format_args!("result: {result}")));
        if let Some(stop) = stop {
            output::line(format_args!("{name}: {word}: {}", stop.message));
            output::site(stop.site.as_ref());
        }
    }
    Ok(verdict.map_or(0, Verdict::exit_code))
}
