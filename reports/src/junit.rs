//! A report as JUnit XML: a new finding is a failure, and one that is known or disputed is skipped.

use crate::Merged;
use maud::{PreEscaped, html};

/// XML cannot hold control characters, even escaped.
fn legal(text: &str) -> String {
    text.replace(|c: char| (c.is_control() && !"\n\t".contains(c)) || "\u{fffe}\u{ffff}".contains(c), "\u{fffd}")
}

pub(crate) fn text(merged: &Merged) -> String {
    let skipped =
        merged.findings.iter().filter(|finding| finding.known.is_some() || finding.disputed.is_some()).count();
    let (seconds, errors) = (format!("{:.1}", merged.counters.cpu_seconds), merged.damaged.len());
    let xml = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites {
            testsuite name="mlir-plumb" tests=(merged.findings.len() + errors + 1) failures=(merged.findings.len() - skipped)
                errors=(errors) skipped=(skipped) time=(seconds) {
                testcase classname="campaign" name=(format!("{} cases", merged.counters.cases)) time=(seconds) {}
                @for finding in &merged.findings {
                    testcase classname=(finding.pass.as_deref().unwrap_or("native code")) name=(finding.id) {
                        @match (&finding.known, &finding.disputed) {
                            (Some(link), _) => skipped message={ "known: " (link) } {},
                            (_, Some(reading)) => skipped message={ "disputed: it assumes that " (reading) } {},
                            _ => failure type=(finding.verdict) message=(finding.headline()) { (finding.message) "\n" (finding.dir) },
                        }
                    }
                }
                @for damage in &merged.damaged {
                    testcase classname="files" name=(damage) { error message="damaged" {} }
                }
            }
        }
    };
    legal(&xml.into_string()) + "\n"
}
