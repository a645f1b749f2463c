//! Highlighting MLIR, and showing how two modules differ.

use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

const LINES_OF_CONTEXT: usize = 3;

/// The first token of a line that is not empty: its class, and its length.
fn token(line: &str) -> (Option<&'static str>, usize) {
    let first = line.chars().next().unwrap_or_default();
    let end = |is_part: fn(char) -> bool| {
        line.char_indices().skip(1).find(|own| !is_part(own.1)).map_or(line.len(), |own| own.0)
    };
    let word = end(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    match first {
        '/' if line.starts_with("//") => (Some("comment"), line.len()),
        '"' => (Some("text"), (end(|c| c != '"') + 1).min(line.len())),
        '%' | '^' => (Some("value"), word),
        '@' | '#' | '!' => (Some("text"), word),
        '0'..='9' => (Some("number"), end(|c| c.is_ascii_digit() || c == '.')),
        'a'..='z' | 'A'..='Z' | '_' => (line[..word].contains('.').then_some("op"), word),
        _ => (None, first.len_utf8()),
    }
}

fn highlighted(mut line: &str) -> Markup {
    let tokens = std::iter::from_fn(|| {
        let (class, length) = (!line.is_empty()).then(|| token(line))?;
        Some((class, line.split_at(length).0, line = &line[length..]))
    });
    html! { @for (class, text, ()) in tokens { @if class.is_some() { span class=[class] { (text) } } @else { (text) } } }
}

/// Its lines are numbered, as the explanation names them.
pub(super) fn listing(text: &str) -> Markup {
    html! { pre.numbered { @for line in text.lines() { span.line { (highlighted(line)) "\n" } } } }
}

pub(super) fn diff(before: &str, after: &str) -> Markup {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(before, after);
    html! {
        pre {
            @for (position, hunk) in diff.grouped_ops(LINES_OF_CONTEXT).iter().enumerate() {
                @if position > 0 { span.line.comment { "  …\n" } }
                @for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
                    span.line.gone[change.tag() == ChangeTag::Delete].added[change.tag() == ChangeTag::Insert] {
                        (change.tag()) " " (highlighted(change.value().trim_end())) "\n"
                    }
                }
            }
        }
    }
}

/// A sentence with names between backticks.
pub(super) fn in_prose(text: &str) -> Markup {
    html! { @for (position, part) in text.split('`').enumerate() { @if position % 2 == 1 { code { (part) } } @else { (part) } } }
}
