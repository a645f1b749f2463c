//! Writing to the terminal.

use crate::Common;
use indicatif::{ProgressBar, ProgressFinish};
use plumb_check::Verdict;
use plumb_oracle::{Number, Site};
use plumb_reports::Finding;
use serde::Serialize;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How often a log that is no terminal gets a line on the progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Why standard output has first refused a line.
static LOST_OUTPUT: OnceLock<String> = OnceLock::new();

/// Prints a line on standard output. A reader that has left, as `head` does, is no error.
pub fn line(text: impl Display) {
    if let Err(error) = writeln!(std::io::stdout(), "{}", harmless(&text.to_string()))
        && error.kind() != ErrorKind::BrokenPipe
    {
        LOST_OUTPUT.get_or_init(|| error.to_string());
    }
}

/// Fails if a line could not be printed, as on a full disk.
pub fn ensure_written() -> anyhow::Result<()> {
    LOST_OUTPUT.get().map_or(Ok(()), |cause| anyhow::bail!("cannot write to standard output: {cause}"))
}

/// Prints a line on standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(&text.to_string()));
}

/// A file's name or text cannot move the cursor or recolor the terminal. The escapes are JSON's, which so stays valid.
fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Such as "1 file" or "2 files".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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

/// `file:line:column`, if the op has all three.
pub fn place_of(Site { loc, .. }: &Site) -> Option<String> {
    let file = loc.file.as_ref().filter(|file| !file.is_empty() && loc.line > 0)?;
    Some(format!("{file}:{}:{}", loc.line, loc.column))
}

/// Points at a place in the source.
pub fn site(place: Option<&str>) {
    place.iter().for_each(|place| line(format_args!("  --> {place}")));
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

/// Says so if a fault has been reported or may have been, or rests on a disputed reading.
pub fn standing(known: Option<&str>, may_be: Option<&str>, disputed: Option<&str>) {
    known.iter().for_each(|link| line(format_args!("  known: {link}")));
    may_be.iter().for_each(|link| line(format_args!("  may be: {link}, which shows in the same place")));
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
    standing(finding.known.as_deref(), finding.may_be.as_deref(), finding.disputed.as_deref());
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
pub struct Status {
    bar: ProgressBar,
    logged: Instant,
}

impl Default for Status {
    fn default() -> Self {
        Self { bar: ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear), logged: Instant::now() }
    }
}

impl Status {
    pub fn show(&self, what: &str) {
        self.bar.set_message(harmless(what));
    }

    /// Where standard error is no terminal, it now and then gets this as a line.
    pub fn show_and_log(&mut self, what: &str) {
        self.show(what);
        if self.bar.is_hidden() && self.logged.elapsed() >= LOG_INTERVAL {
            note(what);
            self.logged = Instant::now();
        }
    }

    /// While `print` prints.
    pub fn hide<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

/// For as long as this lives, it now and then says on standard error that a file is still being worked on.
pub struct Reminder {
    _ends_it_when_dropped: mpsc::Sender<()>,
}

impl Reminder {
    pub fn of(file: String, status: &Status) -> Self {
        let bar = status.bar.downgrade();
        let (sender, receiver) = mpsc::channel();
        let started = Instant::now();
        let remind = move || {
            while receiver.recv_timeout(LOG_INTERVAL.max(started.elapsed() / 4)) == Err(RecvTimeoutError::Timeout) {
                let seconds = started.elapsed().as_secs();
                if let Some(bar) = bar.upgrade() {
                    bar.suspend(|| note(format_args!("{file}: still at work after {seconds} s; `-v` says on what")));
                }
            }
        };
        // The work can do without it.
        drop(std::thread::Builder::new().spawn(remind));
        Self { _ends_it_when_dropped: sender }
    }
}

/// At most so many characters of a text, with an ellipsis if it has more.
pub fn shortened(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}
