//! `mlir-plumb coverage`.

use crate::{Common, output, summary};
use anyhow::{Result, ensure};
use plumb_coverage::{Map, Part, Scope};
use plumb_reports::{Known, Merged, Moment};
use regex_lite::Regex;
use serde_json::json;
use std::path::PathBuf;

/// The terminal shows so many moments of a campaign.
const MOMENTS: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of a campaign, or one that holds those, as one of shards does
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Only the source files whose `library/file` matches, such as `Linalg` or `SCFDialect/SCF.cpp`
    #[arg(value_name = "REGEX")]
    only: Option<Regex>,
    /// Also count the code that only builds, parses, prints, verifies or registers
    #[arg(long)]
    all: bool,
    /// How many rows each table has. `--json` has all libraries and files
    #[arg(long, default_value_t = 15, value_name = "N")]
    top: usize,
}

pub fn main(common: &Common, Arguments { folder, only, all, top }: &Arguments) -> Result<u8> {
    let merged = Merged::of(&super::report::campaigns(folder)?, &Known::default())?;
    merged.damaged.iter().for_each(|damage| output::note(format_args!("warning: {damage}")));
    let totals = merged.reached.totals();
    ensure!(
        totals.blocks + totals.patterns_tried > 0,
        "{} holds no coverage\n  help: run `fuzz` in that folder with this release; blocks are counted on x86-64",
        folder.display()
    );
    let scope = if *all { Scope::All } else { Scope::Transformations };
    let map = Map::of(&merged.reached, scope, |file| only.as_ref().is_none_or(|only| only.is_match(file)), *top)?;
    if let Some(only) = only {
        ensure!(!map.files.is_empty(), "no `library/file` matches `{only}`\n  help: leave it out to see their names");
    }
    let never_applied: Vec<&String> = merged.reached.tried.difference(&merged.reached.applied).collect();
    if common.json {
        output::json(&json!({
            "coverage": totals,
            "history": merged.history,
            "libraries": map.libraries,
            "files": map.files,
            "functions": map.functions,
            "applied": merged.reached.applied,
            "never_applied": never_applied,
        }));
        return Ok(0);
    }
    print_history(&merged.history);
    for (heading, parts) in [("library", &map.libraries), ("file", &map.files), ("function", &map.functions)] {
        print_parts(heading, &parts[..parts.len().min(*top)]);
    }
    output::line("");
    summary::print_coverage(totals);
    Ok(0)
}

fn print_history(history: &[Moment]) {
    let row = |moment: &Moment| {
        let counts = [moment.cpu_seconds as u64, moment.cases, moment.blocks, moment.patterns_applied];
        counts.map(|count| count.to_string()).to_vec()
    };
    let mut rows: Vec<_> = history.iter().rev().step_by(history.len().div_ceil(MOMENTS).max(1)).map(row).collect();
    rows.reverse();
    output::table(&["CPU-seconds", "cases", "blocks", "patterns applied"], rows);
}

fn print_parts(heading: &str, parts: &[Part]) {
    let row = |part: &Part| {
        let share = 100.0 * part.blocks as f64 / part.blocks_in_all.max(1) as f64;
        vec![format!("{:.110}", part.name), (part.blocks_in_all - part.blocks).to_string(), format!("{share:.0}%")]
    };
    output::line("");
    output::table(&[heading, "not reached", "reached"], parts.iter().map(row).collect());
}
