//! The tables and the plots of `bench`.

use super::{document, grouped};
use crate::{Measured, Measurements};
use maud::{Markup, html};

/// The area of the lines, within a picture of 640 by 320.
const LEFT: f64 = 60.0;
const RIGHT: f64 = 420.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 290.0;

/// Besides the total and those that are worse than linear, so many of the slowest stages are drawn.
const SLOWEST: usize = 4;

pub(crate) fn text(Measurements { toolchain, driver, workloads }: &Measurements) -> String {
    let body = html! {
        header {
            h1 { "Lowering throughput of MLIR " (toolchain) }
            p { "Measured with the " (driver) " driver. Each range is a 95% confidence interval." }
        }
        main { @for workload in workloads { (section(workload)) } }
    };
    document("Lowering throughput · mlir-plumb", &body)
}

fn section(workload: &Measured) -> Markup {
    let figures = [
        (grouped(workload.programs_per_second.value as u64), "programs a second".into()),
        (grouped(workload.ops_per_second.value as u64), "ops a second".into()),
        (grouped(workload.ops as u64), format!("ops in {} programs", workload.programs)),
        (format!("{} MiB", workload.peak_memory >> 20), "at the peak".into()),
    ];
    html! {
        section {
            h2 { (workload.name) }
            ul.figures { @for (number, what) in &figures { li { b { (number) } " " (what) } } }
            div.sides {
                div { table {
                    tr { th { "Stage" } th { "ms" } th { "Exponent" } }
                    @for stage in &workload.stages {
                        tr.superlinear[stage.superlinear] {
                            td { code { (stage.name) } @if stage.superlinear { " is worse than linear" } }
                            td { (stage.seconds.map(|seconds| 1e3 * seconds)) }
                            td { @if let Some(exponent) = stage.exponent { (format!("{exponent:.2}")) } }
                        }
                    }
                } }
                div {
                    @if workload.growth.len() > 1 { (growth(workload)) }
                    @if let Some(why) = &workload.growth_ended { p.warning { (why) } }
                }
            }
        }
    }
}

/// Both axes are logarithmic, so a power is a straight line.
fn growth(Measured { growth, stages, .. }: &Measured) -> Markup {
    let (first, last) = (&growth[0], &growth[growth.len() - 1]);
    let at_last = |name: &str| last.seconds.get(name).copied().unwrap_or_default();
    let mut drawn: Vec<_> = stages.iter().filter(|stage| at_last(&stage.name) > 0.0).collect();
    drawn.sort_by(|a, b| at_last(&b.name).total_cmp(&at_last(&a.name)));
    let drawn = drawn.into_iter().enumerate().filter(|(rank, stage)| *rank <= SLOWEST || stage.superlinear);
    let drawn: Vec<_> = drawn.map(|(_, stage)| stage).collect();
    let (lowest, highest) = (-5, drawn.first().map_or(0, |stage| at_last(&stage.name).log10().ceil() as i32).max(-4));
    let x =
        |ops: usize| LEFT + (RIGHT - LEFT) * (ops as f64 / first.ops as f64).log(last.ops as f64 / first.ops as f64);
    let y = |seconds: f64| {
        BOTTOM - (BOTTOM - TOP) * (seconds.log10() - f64::from(lowest)).max(0.0) / f64::from(highest - lowest)
    };
    let line = |name: &str| {
        let point = |size: &crate::Size| Some(format!("{:.1},{:.1} ", x(size.ops), y(*size.seconds.get(name)?)));
        growth.iter().filter_map(point).collect::<String>()
    };
    // A label moves down where it would cover the one before.
    let labels = drawn.iter().scan(TOP - 4.0, |height: &mut f64, stage| {
        *height = (y(at_last(&stage.name)) + 4.0).max(*height + 14.0);
        Some((stage, *height))
    });
    html! {
        figure {
            figcaption { "Seconds over the ops in one module" }
            svg viewBox="0 0 640 320" role="img" aria-label="How the time of the slowest stages grows" {
                @for seconds in (lowest..=highest).map(|power| 10_f64.powi(power)) {
                    line x1=(LEFT) x2=(RIGHT) y1=(y(seconds)) y2=(y(seconds)) {}
                    text x=(LEFT - 6.0) y=(y(seconds) + 4.0) text-anchor="end" { (seconds as f32) }
                }
                @for size in growth.iter().step_by(2) {
                    text x=(x(size.ops)) y=(BOTTOM + 18.0) text-anchor="middle" { (grouped(size.ops as u64)) }
                }
                @for (stage, height) in labels {
                    polyline.superlinear[stage.superlinear] points=(line(&stage.name)) {}
                    text.superlinear[stage.superlinear] x=(RIGHT + 6.0) y=(height) { (stage.name) }
                }
            }
        }
    }
}
