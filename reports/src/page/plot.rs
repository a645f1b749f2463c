//! A count over CPU time, as inline SVG.

use super::{duration, grouped};
use maud::{Markup, html};

/// The area of the line, within a picture of 400 by 200.
const LEFT: f64 = 70.0;
const RIGHT: f64 = 390.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 175.0;

pub(super) fn figure(name: &str, points: &[(f64, u64)]) -> Markup {
    let end = points.last().map_or(0.0, |point| point.0).max(1.0);
    let most = points.iter().map(|point| point.1).max().unwrap_or(0).max(1);
    let (x, y) = (
        |time: f64| LEFT + (RIGHT - LEFT) * time / end,
        |count: u64| BOTTOM - (BOTTOM - TOP) * count as f64 / most as f64,
    );
    let line: String = points.iter().map(|&(time, count)| format!("{:.1},{:.1} ", x(time), y(count))).collect();
    html! {
        figure {
            figcaption { (name) " over CPU time" }
            svg viewBox="0 0 400 200" role="img" aria-label={ (name) " up to " (grouped(most)) } {
                @for count in [0, most / 2, most] {
                    line x1=(LEFT) x2=(RIGHT) y1=(y(count)) y2=(y(count)) {}
                    text x=(LEFT - 6.0) y=(y(count) + 4.0) text-anchor="end" { (grouped(count)) }
                }
                @for (time, anchor) in [(0.0, "start"), (end / 2.0, "middle"), (end, "end")] {
                    text x=(x(time)) y=(BOTTOM + 18.0) text-anchor=(anchor) { (duration(time)) }
                }
                polyline points=(line) {}
            }
        }
    }
}
