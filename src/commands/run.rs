//! `mlir-plumb run`.

use super::check::with_remedy;
use crate::input::Input;
use crate::{Common, output};
use anyhow::Result;
use plumb_check::{Checker, Verdict};
use plumb_oracle::Options;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    let Input { name, bytes, .. } = Input::read(&arguments.file)?;
    let module = Checker::new(&common.toolchain()?)?.read(&bytes, &name).map_err(|error| with_remedy(&name, error))?;
    let run = plumb_oracle::run(&module, arguments.entry.trim_start_matches('@'), Options::default());
    let run = run.map_err(|error| with_remedy(&name, error.into()))?;
    let (results, stop) = (run.end.as_deref().unwrap_or_default(), run.end.as_ref().err());
    let verdict = stop.map(Verdict::of_source);
    let word = verdict.map_or_else(|| "defined".into(), |verdict| verdict.to_string());
    if common.json {
        let (printed, results) = (numbers(&run.printed), results.iter().map(JsonDatum::from).collect());
        output::json(&Line { verdict: &word, printed, results, message: stop.map(ToString::to_string) });
    } else {
        run.printed.iter().for_each(output::line);
        results.iter().for_each(|result| output::line(format_args!("result: {result}")));
        if let Some(stop) = stop {
            output::line(format_args!("{name}: {word}: {stop}"));
            output::site(stop.site.as_ref());
        }
    }
    Ok(verdict.map_or(0, Verdict::exit_code))
}
