//! Reports and checked suites as JUnit XML: a new fault is a failure, and one that is known or disputed is skipped.

use crate::{Merged, StoreError};
use maud::{PreEscaped, html};
use std::path::Path;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// XML cannot hold control characters, even escaped.
fn legal(text: &str) -> String {
    text.replace(|c: char| (c.is_control() && !"\n\t".contains(c)) || "\u{fffe}\u{ffff}".contains(c), "\u{fffd}")
}

/// One function of a file, through one pipeline.
pub struct SuiteCase {
    pub file: String,
    pub name: String,
    pub result: SuiteResult,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SuiteResult {
    Passed,
    Failed(plumb_check::Verdict),
    Skipped,
    Error,
}

pub fn write_suite(path: &Path, cases: &[SuiteCase]) -> Result<(), StoreError> {
    let count = |wanted: fn(SuiteResult) -> bool| cases.iter().filter(|case| wanted(case.result)).count();
    let xml = html! {
        (PreEscaped(DECLARATION))
        testsuites {
            testsuite name="mlir-plumb" tests=(cases.len()) failures=(count(|result| matches!(result, SuiteResult::Failed(_))))
                errors=(count(|result| result == SuiteResult::Error)) skipped=(count(|result| result == SuiteResult::Skipped)) {
                @for case in cases {
                    testcase classname=(case.file) name=(case.name) {
                        @match case.result {
                            SuiteResult::Passed => {},
                            SuiteResult::Failed(verdict) => failure type=(verdict) message=(case.message) {},
                            SuiteResult::Skipped => skipped message=(case.message) {},
                            SuiteResult::Error => error message=(case.message) {},
                        }
                    }
                }
            }
        }
    };
    crate::files::replace(path, legal(&xml.into_string()) + "\n")
}

pub(crate) fn text(merged: &Merged) -> String {
    let skipped =
        merged.findings.iter().filter(|finding| finding.known.is_some() || finding.disputed.is_some()).count();
    let (seconds, errors) = (format!("{:.1}", merged.counters.cpu_seconds), merged.damaged.len());
    let xml = html! {
        (PreEscaped(DECLARATION))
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
