//! What a campaign or a report says at its end.

use crate::output;
use plumb_coverage::Totals;
use plumb_lowering::{PatternCount, Pipeline};
use plumb_reports::{Cause, Counters, Finding, PassCounters, Standing};
use std::collections::BTreeMap;

/// So many of the reasons for having no verdict are listed.
const REASONS: usize = 3;

/// And so many causes. The summary then fits 30 lines.
const CAUSES: usize = 8;

/// That of the cases which were executed.
pub fn share(counters: &Counters) -> String {
    format!("{:.1}%", 100.0 * counters.executed as f64 / counters.cases.max(1) as f64)
}

/// The causes that need a look come first, as far as there is room for them. The others get what room is left.
fn print_causes(causes: &[Cause]) {
    let (mut shown, others): (Vec<&Cause>, Vec<&Cause>) =
        causes.iter().partition(|cause| cause.standing.needs_a_look() || cause.standing == Standing::Fixed);
    shown.extend(others.into_iter().take(CAUSES.saturating_sub(shown.len())));
    // Each standing keeps a place, however many causes are new.
    while shown.len() > CAUSES {
        let count = |standing| shown.iter().filter(|cause| cause.standing == standing).count();
        let last_of_the_most = (0..shown.len()).max_by_key(|&position| count(shown[position].standing));
        shown.remove(last_of_the_most.unwrap_or_default());
    }
    for cause in &shown {
        let first = cause.first();
        let others = match cause.findings.len() as u64 - 1 {
            0 => String::new(),
            count => format!(", and {}", output::counted(count, "other finding")),
        };
        let hint = cause.may_be().map(|link| format!("; it may be {link}")).unwrap_or_default();
        let caption = output::shortened(&first.caption(), 150);
        output::line(format_args!("{}: {caption}\n  {}{others}{hint}", cause.standing, first.dir));
    }
    if causes.len() > shown.len() {
        output::line(format_args!("… and {} more, which are on the page", causes.len() - shown.len()));
    }
}

fn print_totals(causes: &[Cause]) {
    let of_a_standing = |standing: Standing| {
        let own: Vec<&Cause> = causes.iter().filter(|cause| cause.standing == standing).collect();
        let silent = own.iter().filter(|cause| cause.is_silent()).count();
        let silent = if standing.needs_a_look() { format!(" ({silent} silent)") } else { String::new() };
        (!own.is_empty()).then(|| format!("{} {}{silent}", own.len(), standing.heading().to_lowercase()))
    };
    let parts: Vec<String> = Standing::ALL.into_iter().filter_map(of_a_standing).collect();
    output::line(format_args!(
        "{} in {}{}{}",
        output::counted(causes.len() as u64, "cause"),
        output::counted(causes.iter().map(|cause| cause.findings.len() as u64).sum(), "finding"),
        if parts.is_empty() { "" } else { ": " },
        parts.join(", ")
    ));
}

pub fn print(counters: &Counters, coverage: Totals, causes: &[Cause]) {
    print_causes(causes);
    let verdicts: Vec<String> = counters.verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    output::line(format_args!(
        "\n{} cases in {:.0} CPU-seconds, {} judged, {} executed",
        counters.cases,
        counters.cpu_seconds,
        counters.judged,
        share(counters)
    ));
    print_coverage(coverage);
    let mut places: Vec<String> = counters.ran_on.iter().map(|(place, count)| format!("{count} on {place}")).collect();
    places.push(format!("{} in the oracle alone", counters.cases.saturating_sub(counters.executed)));
    output::line(format_args!(
        "ran: {}{}",
        places.join(", "),
        if counters.executed == 0 { "; nothing was executed" } else { "" }
    ));
    if counters.compiled > 0 {
        output::line(format_args!(
            "{} had their kernels compiled, from IR that the oracle finds right",
            counters.compiled
        ));
    }
    if counters.hosts_executed > 0 {
        output::line(format_args!("{} of those had their host's side lowered and executed", counters.hosts_executed));
    }
    if !verdicts.is_empty() {
        output::line(format_args!("verdicts: {}", verdicts.join(", ")));
    }
    for (reason, count) in counters.commonest_reasons().into_iter().take(REASONS) {
        output::line(format_args!("  {count} with no verdict: {reason}"));
    }
    let detours: u64 = counters.stepped_around.values().sum();
    output::line(format_args!("stepped around {} recorded faults, {detours} times", counters.stepped_around.len()));
    if counters.unconfirmed > 0 {
        output::line(format_args!(
            "{} faults did not show again in a fresh worker, and were not recorded",
            counters.unconfirmed
        ));
    }
    if counters.internal_errors > 0 {
        output::line(format_args!(
            "mlir-plumb itself failed on {} cases, which are saved in `errors/`",
            counters.internal_errors
        ));
    }
    print_totals(causes);
}

/// Only what has been measured.
pub fn print_coverage(totals: Totals) {
    let Totals { blocks, blocks_in_all, patterns_tried, patterns_applied, folders_applied, .. } = totals;
    let mut parts = Vec::new();
    if blocks_in_all > 0 {
        parts.push(format!("{blocks} of the compiler's {blocks_in_all} blocks"));
    }
    if patterns_tried > 0 {
        parts
            .push(format!("{patterns_tried} patterns tried and {patterns_applied} applied, {folders_applied} folders"));
    }
    if !parts.is_empty() {
        output::line(format_args!("reached: {}", parts.join("; ")));
    }
}

fn by_pass<'p>(counters: &Counters, asked: &'p Pipeline) -> BTreeMap<&'p str, PassCounters> {
    asked.0.iter().map(|pass| (&*pass.name, counters.by_pass.get(&pass.name).copied().unwrap_or_default())).collect()
}

/// How often each of the user's passes has changed the IR.
pub fn print_changes(counters: &Counters, asked: &Pipeline) {
    for (name, PassCounters { changed, watched, .. }) in by_pass(counters, asked) {
        output::line(format_args!("{name} changed the IR in {changed} of {}", output::counted(watched, "case")));
    }
}

/// Those of the user's passes that never have.
pub fn unchanging<'p>(counters: &Counters, asked: &'p Pipeline) -> Vec<&'p str> {
    by_pass(counters, asked).into_iter().filter(|(_, own)| own.changed == 0).map(|(name, _)| name).collect()
}

/// Those that were never applied come first, since nothing has tested them.
pub fn print_patterns(counters: &Counters) {
    let mut patterns: Vec<_> = counters.patterns.iter().collect();
    patterns.sort_by_key(|(_, count)| count.applied);
    let row = |(name, count): (&String, &PatternCount)| {
        vec![format!("{name:.80}"), count.tried.to_string(), count.applied.to_string()]
    };
    if !patterns.is_empty() {
        output::table(&["pattern", "tried", "applied"], patterns.into_iter().map(row).collect());
    }
}

/// Findings that do not count for the exit code.
pub fn print_apart(why: &str, findings: &[Finding]) {
    if !findings.is_empty() {
        output::line(format_args!("{} {why}:", output::counted(findings.len() as u64, "finding")));
    }
    for finding in findings {
        output::line(format_args!("  {}: {}", finding.headline(), finding.dir));
    }
}

/// `shared` are the findings of earlier runs that the baseline has too.
pub fn print_baseline(counters: &Counters, shared: &[Finding]) {
    output::line(format_args!(
        "the baseline has the same fault in {}, which were not recorded",
        output::counted(counters.in_baseline.values().sum(), "case")
    ));
    print_apart("of earlier runs, which the baseline has too", shared);
}

/// A cause in JSON.
#[derive(serde::Serialize)]
pub struct CauseLine<'a> {
    cause: &'a str,
    title: String,
    standing: String,
    silent: bool,
    /// Their ids.
    findings: Vec<&'a str>,
}

pub fn in_json<'a>(causes: &[Cause<'a>]) -> Vec<CauseLine<'a>> {
    let line = |cause: &Cause<'a>| CauseLine {
        cause: &cause.first().cause,
        title: cause.first().caption(),
        standing: cause.standing.to_string(),
        silent: cause.is_silent(),
        findings: cause.findings.iter().map(|finding| &*finding.id).collect(),
    };
    causes.iter().map(line).collect()
}
