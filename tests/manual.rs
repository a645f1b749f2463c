//! The worked example of each task in the manual. That of comparing builds needs a second one, and is in `toolchains.rs`.

mod worked_example;

fn runs_as_shown(page: &str) {
    worked_example::run(page, tempfile::tempdir().unwrap().path());
}

#[test]
fn fuzz_overnight() {
    runs_as_shown("overnight");
}

#[test]
fn test_my_pass() {
    runs_as_shown("passes");
}

#[test]
fn triage_a_report() {
    runs_as_shown("triage");
}

#[test]
fn find_the_pass_that_broke_my_model() {
    runs_as_shown("models");
}
