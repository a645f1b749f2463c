//! Writing to the terminal.

use crate::Common;
use indicatif::{ProgressBar, ProgressFinish};
use plumb_check::Verdict;
use plumb_oracle::{Number, Site};
use plumb_reports::Finding;
use serde::Serialize;
use std::fmt::Display;
use std::io::Write;

/// Prints a line on standard output. A reader that has left, as `head` does, is no error.
pub fn line(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// Prints a line on standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn json(value: &impl Serialize) {
    line(serde_json::to_string(value).unwrap_or_default());
}

/// Reports wrong usage or input that ends the whole command.
pub fn error(common: &Common, error: &anyhow::Error) {
    note(format_args!("error: {error:#}"));
    if common.json {
        json(&serde_json::json!({"verdict": Verdict::Error, "message": format!("{error:#}")}));
    }
}

/// Points at an op of the source.
pub fn site(site: Option<&Site>) {
    if let Some((file, loc)) =
        site.and_then(|site| Some((site.loc.file.as_ref()?, &site.loc))).filter(|place| place.1.line > 0)
    {
        line(format_args!("  --> {file}:{}:{}", loc.line, loc.column));
    }
}

/// The numbers on one line, cut short if there are many.
pub fn numbers(numbers: &[Number]) -> String {
    const MOST: usize = 24;
    let shown: Vec<String> = numbers.iter().take(MOST).map(Number::to_string).collect();
    match numbers.len() {
        0 => "nothing".into(),
        1..=MOST => shown.join(" "),
        count => format!("{} … ({count} numbers)", shown.join(" ")),
    }
}

/// Says so if a fault has been reported, or rests on a disputed reading.
pub fn standing(known: Option<&str>, disputed: Option<&str>) {
    known.iter().for_each(|link| line(format_args!("  known: {link}")));
    disputed.iter().for_each(|reading| line(format_args!("  disputed: it assumes that {reading}")));
}

/// Which driver is used, and why.
pub fn driver(why_tools: Option<&str>) -> String {
    why_tools.map_or_else(
        || "the library driver, since its C API loads".into(),
        |why| format!("the tools driver, since {why}"),
    )
}

/// A finding's paragraph in a summary.
pub fn finding(finding: &Finding) {
    line(format_args!(
        "\n{}, hits: {}\n  {:.400}\n  {}",
        finding.headline(),
        finding.hits,
        finding.message,
        finding.dir
    ));
    standing(finding.known.as_deref(), finding.disputed.as_deref());
}

/// The first column is flush left and the others flush right. One with no cells is left out.
pub fn table(heading: &[&str], rows: Vec<Vec<String>>) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().filter(|&width| width > 0);
    let columns: Vec<(usize, usize)> =
        (0..heading.len()).filter_map(|column| Some((column, width(column)?.max(heading[column].len())))).collect();
    for row in [heading.iter().map(|&word| word.into()).collect()].iter().chain(&rows) {
        let row: &Vec<String> = row;
        let cell = |&(column, width): &(usize, usize)| match column {
            0 => format!("  {:<width$}", row[column]),
            _ => format!("   {:>width$}", row[column]),
        };
        line(columns.iter().map(cell).collect::<String>().trim_end());
    }
}

/// A live line on a terminal, which says what is going on for as long as this lives.
pub struct Status(ProgressBar);

impl Default for Status {
    fn default() -> Self {
        Self(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear))
    }
}

impl Status {
    pub fn show(&self, what: &str) {
        self.0.set_message(what.to_owned());
    }

    /// While `print` prints.
    pub fn hide(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}
