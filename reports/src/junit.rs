//! Reports and checked suites as JUnit XML: a new fault is a failure, and one that is known, marked or disputed is skipped.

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

/// A test for each cause. One that is fixed passes.
pub(crate) fn text(merged: &Merged) -> String {
    let causes = merged.causes();
    let failures = causes.iter().filter(|cause| cause.standing.needs_a_look()).count();
    let skipped = causes.iter().filter(|cause| cause.excuse().is_some()).count();
    let seconds = format!("{:.1}", merged.counters.cpu_seconds);
    let errors = merged.damaged.len();
    let xml = html! {
        (PreEscaped(DECLARATION))
        testsuites {
            testsuite name="mlir-plumb" tests=(causes.len() + errors + 1) failures=(failures)
                errors=(errors) skipped=(skipped) time=(seconds) {
                testcase classname="campaign" name=(format!("{} cases", merged.counters.cases)) time=(seconds) {}
                @for cause in &causes {
                    @let first = cause.first();
                    testcase classname=(first.pass.as_deref().unwrap_or("native code")) name=(first.cause) {
                        @if cause.standing.needs_a_look() {
                            failure type=(first.verdict) message=(first.caption()) { (first.message) }
                        } @else if let Some(excuse) = cause.excuse() {
                            skipped message=(excuse) {}
                        }
                        system-out { @for finding in &cause.findings { (finding.headline()) ": " (finding.dir) "\n" } }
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
