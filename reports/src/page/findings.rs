//! The causes on the page, with their findings beneath them.

use super::{code, grouped};
use crate::{Cause, Finding};
use maud::{Markup, html};
use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

/// Of a longer file, the page has only the start.
const MOST_BYTES: u64 = 64 << 10;

/// A folder from elsewhere could link to any file of the reader's, so no link is followed.
fn file(finding: &Finding, name: &str) -> Option<String> {
    let (path, mut bytes) = (Path::new(&finding.dir).join(name), Vec::new());
    let length = path.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    std::fs::File::open(&path).ok()?.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
    Some(if length > MOST_BYTES { format!("{text}\n… the rest is in {}\n", path.display()) } else { text })
}

/// Such as `llvm/llvm-project#123`, or the address of a web page.
fn address(link: &str) -> Option<String> {
    let is_plain =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    match link.split_once('#') {
        _ if link.starts_with("https://") => Some(link.into()),
        Some((repository, number)) if is_plain(repository) && number.parse::<u64>().is_ok() => {
            Some(format!("https://github.com/{repository}/issues/{number}"))
        }
        _ => None,
    }
}

/// The script shows them, since they do nothing without it.
pub(super) fn filters(causes: &[Cause]) -> Markup {
    let findings = || causes.iter().flat_map(|cause| &cause.findings);
    let verdicts: BTreeSet<_> = findings().map(|finding| finding.verdict).collect();
    let passes: BTreeSet<_> = findings().filter_map(|finding| finding.pass.as_deref()).collect();
    html! {
        div #filters role="search" hidden {
            input #search type="search" placeholder="Search titles, ids and programs" aria-label="Search";
            select #verdict aria-label="Verdict" {
                option value="" { "Any verdict" }
                option value="silent" { "Silent" }
                @for verdict in verdicts { option { (verdict) } }
            }
            select #pass aria-label="Pass" {
                option value="" { "Any pass" }
                @for pass in passes { option { (pass) } }
            }
            output #shown {}
        }
    }
}

pub(super) fn cause(cause: &Cause, is_open: bool) -> Markup {
    let first = cause.first();
    let reports = [("Reported as", cause.known()), ("Filed as", cause.filed_as()), ("It may be", cause.may_be())];
    html! {
        article.cause {
            h3 { (code::in_prose(&first.caption())) }
            p.about {
                code { (first.cause) }
                @if let Some(mark) = cause.mark() { span.mark { "Marked " (mark.state) "." } }
                @for (what, link) in reports { @if let Some(link) = link { span { (what) " " a href=[address(link)] { (link) } "." } } }
                @if let Some(build) = &first.history.first_seen { span { "First seen on " (build) "." } }
                @if let Some(build) = &first.history.fixed_on { span { "Fixed on " (build) "." } }
            }
            @for (position, finding) in cause.findings.iter().enumerate() { (card(finding, is_open && position == 0)) }
        }
    }
}

fn card(finding: &Finding, is_open: bool) -> Markup {
    let reduced = file(finding, "reduced.mlir").map(|text| ("Reduced program", text));
    let program = reduced.or_else(|| file(finding, "original.mlir").map(|text| ("Program, not reduced", text)));
    let sides = file(finding, "before.mlir").zip(file(finding, "after.mlir"));
    html! {
        details.finding id=(finding.id) open[is_open] data-verdict=(finding.verdict) data-pass=[&finding.pass] data-silent[finding.verdict.is_silent()] {
            summary {
                span.verdict.silent[finding.verdict.is_silent()] { (finding.verdict) }
                span.blame { (finding.blame()) }
                span.hits { (grouped(finding.hits)) @if finding.hits == 1 { " hit" } @else { " hits" } }
            }
            p { (code::in_prose(&finding.message)) }
            @if let Some(reading) = &finding.disputed { p { "It assumes that " (code::in_prose(reading)) "." } }
            div.sides {
                @if let Some((name, text)) = program { div { h3 { (name) } (code::listing(&text)) } }
                @if let Some((before, after)) = sides { div { h3 { "What the pass did" } (code::diff(&before, &after)) } }
            }
            p.actions {
                @if let Some(draft) = file(finding, "issue.md") {
                    button type="button" { "Copy the issue draft" }
                    textarea hidden readonly aria-label="The issue draft" { (draft) }
                }
                code { (finding.dir) }
            }
        }
    }
}
