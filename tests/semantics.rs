//! Runs each section of the files in `tests/semantics/`. A section is the body of `@main`, unless it defines one.
//!
//! `// expect:` gives what it prints, which native code must print too. `// oracle:` does so for the oracle alone.
//! `// undefined:` and `// unsupported:` give part of the message.

mod common;
use common::{files_in, header};
use plumb_check::{Checker, Detours, Job, Verdict};
use plumb_lowering::{Pipeline, Toolchain};

#[test]
fn each_section_means_what_its_header_says() {
    let (mut checker, mut failures) = (Checker::new(&Toolchain::locate(None).unwrap()).unwrap(), Vec::new());
    for path in files_in("tests/semantics") {
        for section in std::fs::read_to_string(&path).unwrap().split("// -----\n") {
            let source = if section.contains("@main") {
                section.into()
            } else {
                format!("func.func @main() {{\n{section}\nreturn\n}}")
            };
            let passes: Pipeline = header(section, "passes").unwrap_or_default().parse().unwrap();
            let outcome = checker.check(Job::file(source.as_bytes(), "section", &passes, "main"), &Detours::default());
            let outcome = outcome.unwrap_or_else(|error| panic!("{error} in\n{section}"));
            let printed = outcome
                .expected
                .as_ref()
                .map(|numbers| numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "));
            let stops = |name, verdict| {
                header(section, name).map(|part| outcome.verdict == verdict && outcome.message.contains(part))
            };
            let has_run = outcome.executed || outcome.message.ends_with("has no body");
            let holds = (header(section, "expect")
                .map(|expected| printed.as_deref() == Some(expected) && outcome.verdict == Verdict::Agree && has_run))
            .or(header(section, "oracle").map(|expected| printed.as_deref() == Some(expected)))
            .or(stops("undefined", Verdict::Undefined))
            .or(stops("unsupported", Verdict::Unsupported));
            if holds != Some(true) {
                failures.push(format!(
                    "{}: {}: {} {printed:?} in\n{section}",
                    path.display(),
                    outcome.verdict,
                    outcome.message
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
