//! A report as one HTML page that needs no other file. All text goes through the template's escaping.

pub(crate) mod bench;
mod code;
mod coverage;
mod findings;
mod plot;

pub(crate) use coverage::LARGEST;

use crate::{Build, Finding, Merged, Moment, Standing};
use maud::{DOCTYPE, Markup, PreEscaped, html};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The page loads nothing from anywhere.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// Such as 1,234,567.
fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        ..7_200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3_600.0),
    }
}

pub(crate) fn text(merged: &Merged) -> String {
    let Merged { counters, toolchains, .. } = merged;
    let causes = merged.causes();
    let of = |standing| causes.iter().filter(move |cause| cause.standing == standing);
    let count = |standing| of(standing).count() as u64;
    let silent = of(Standing::New).filter(|cause| cause.is_silent()).count();
    let standings: Vec<Standing> =
        Standing::ALL.into_iter().filter(|&own| own == Standing::New || count(own) > 0).collect();
    let versions = toolchains.iter().cloned().collect::<Vec<_>>().join(", ");
    let figures = [
        (grouped(count(Standing::New)), format!("new causes, {silent} of them silent")),
        (grouped(count(Standing::Regressed)), "regressed".into()),
        (grouped(count(Standing::Fixed)), "fixed".into()),
        (
            grouped(counters.cases),
            format!(
                "cases, {} judged, {} executed",
                share(counters.judged, counters.cases),
                share(counters.executed, counters.cases)
            ),
        ),
        (duration(counters.cpu_seconds), "of CPU time".into()),
        (grouped(merged.reached.totals().blocks), "blocks of the compiler reached".into()),
    ];
    let body = html! {
        header {
            h1 { "mlir-plumb" @if !versions.is_empty() { " on MLIR " (versions) } }
            nav {
                @for standing in &standings { a href={ "#" (standing) } { (standing.heading()) } }
                @for (id, name) in [("progress", "Progress"), ("coverage", "Coverage"), ("passes", "Passes"), ("dialects", "Dialects"), ("detours", "Stepped around")] {
                    a href={ "#" (id) } { (name) }
                }
            }
            ul.figures { @for (number, what) in &figures { li { b { (number) } " " (what) } } }
            @if merged.folders > 1 { p { (merged.folders) " folders are merged here, and a fault counts once." } }
            @for damage in &merged.damaged { p.warning { (damage) } }
            @if counters.internal_errors > 0 { p.warning { "mlir-plumb itself failed on " (counters.internal_errors) " cases, which are in " code { "errors/" } "." } }
        }
        main {
            (findings::filters(&causes))
            @for &standing in &standings {
                section.causes id=(standing) {
                    h2 { (standing.heading()) }
                    @if count(standing) == 0 { p { "None." } }
                    @for (position, cause) in of(standing).enumerate() { (findings::cause(cause, position == 0 && standing == Standing::New)) }
                }
            }
            (builds(&merged.builds))
            (progress(merged))
            (coverage::section(merged))
            (tables(merged))
        }
        script { (PreEscaped(SCRIPT)) }
    };
    document(&format!("{} new causes · mlir-plumb", count(Standing::New)), &body)
}

fn builds(builds: &[Build]) -> Markup {
    html! {
        @if builds.len() > 1 {
            section #builds {
                h2 { "Builds" }
                table {
                    tr { th { "Build" } th { "Cases" } th { "Judged" } th { "CPU time" } }
                    @for build in builds.iter().rev() {
                        tr {
                            td { code { (build.name) } }
                            td { (grouped(build.cases)) }
                            td { (share(build.judged, build.cases)) }
                            td { (duration(build.cpu_seconds)) }
                        }
                    }
                }
            }
        }
    }
}

fn document(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

fn progress(Merged { history, folders, .. }: &Merged) -> Markup {
    let line = |height: fn(&Moment) -> u64| {
        history.iter().map(|moment| (moment.cpu_seconds, height(moment))).collect::<Vec<_>>()
    };
    html! {
        section #progress {
            h2 { "Progress" }
            @if *folders > 1 { p { "These are of the folder with the most cases." } }
            div.plots {
                (plot::figure("Findings", &line(|moment| moment.findings as u64)))
                (plot::figure("Blocks reached", &line(|moment| moment.blocks)))
                (plot::figure("Patterns applied", &line(|moment| moment.patterns_applied)))
                (plot::figure("Cases", &line(|moment| moment.cases)))
            }
        }
    }
}

fn tables(Merged { counters, findings, .. }: &Merged) -> Markup {
    let count = |wanted: &dyn Fn(&Finding) -> bool| findings.iter().filter(|finding| wanted(finding)).count();
    let mut detours: Vec<_> = counters.stepped_around.iter().collect();
    detours.sort_by_key(|detour| std::cmp::Reverse(detour.1));
    html! {
        section #passes {
            h2 { "Passes" }
            p { "Whether a pass changed its program is noted only among the optimizations, and not in the lowering." }
            table {
                tr { th { "Pass" } th { "Cases" } th { "Changed" } th { "Findings" } }
                @for (name, own) in &counters.by_pass {
                    tr {
                        td { code { (name) } }
                        td { (grouped(own.cases)) }
                        td { @if own.watched > 0 { (share(own.changed, own.watched)) } }
                        td { (count(&|finding| finding.pass.as_ref() == Some(name))) }
                    }
                }
            }
        }
        section #dialects {
            h2 { "Dialects" }
            table {
                tr { th { "Dialect" } th { "Cases" } th { "Share" } th { "Findings" } }
                @for (name, &cases) in &counters.by_dialect {
                    tr {
                        td { code { (name) } }
                        td { (grouped(cases)) }
                        td { (share(cases, counters.cases)) }
                        td { (count(&|finding| finding.op.as_ref().is_some_and(|op| op.split('.').next() == Some(name)))) }
                    }
                }
            }
        }
        section #detours {
            h2 { "Stepped around" }
            p { "These cases went on past a recorded fault, so that it would not hide the next." }
            table {
                tr { th { "Finding" } th { "Cases" } }
                @for (id, &cases) in detours {
                    @let finding = findings.iter().find(|own| own.id == *id).or_else(|| findings.iter().find(|own| own.merged.contains(id)));
                    tr { td { a href=[finding.map(|own| format!("#{}", own.id))] { code { (id) } } } td { (grouped(cases)) } }
                }
            }
        }
    }
}
