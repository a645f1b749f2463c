//! Asking the other builds of MLIR on this machine whether they have a silent fault.

use super::Subject;
use plumb_check::{Depth, Detours, Options, Tools, Verdict};
use plumb_diagnose::{Effort, examine};
use plumb_generator::TestCase;
use plumb_lowering::Toolchain;
use serde::Serialize;
use std::sync::LazyLock;

static INSTALLED: LazyLock<Vec<Toolchain>> = LazyLock::new(|| Toolchain::installed().collect());

/// The names of those that could tell.
#[derive(Default, Serialize)]
pub(super) struct Builds {
    with: Vec<String>,
    without: Vec<String>,
}

pub(super) fn others(subject: &Subject) -> Builds {
    let mut builds = Builds::default();
    let own = subject.toolchain;
    if !subject.finding.verdict.is_silent() || !subject.fault.is_in_a_pass() || !own.plugin_flags().is_empty() {
        return builds;
    }
    for other in INSTALLED.iter().filter(|other| other.version().to_string() != own.version().to_string()) {
        let tool = other.opt().and_then(std::path::Path::file_name).unwrap_or_default();
        let name = format!("`{}` {}", tool.display(), other.version());
        let list = match has_it(&other.clone().confined(), subject) {
            Some(true) => &mut builds.with,
            Some(false) => &mut builds.without,
            None => continue,
        };
        list.extend((!list.contains(&name)).then_some(name));
    }
    builds
}

fn has_it(toolchain: &Toolchain, subject: &Subject) -> Option<bool> {
    let mut tools = Tools::new(toolchain).ok()?;
    let module = tools.read(subject.program.as_bytes(), "reduced.mlir").ok()?;
    let detours = &Detours::default();
    let options = Options { depth: Depth::Passes, ..Options::of_a_candidate(detours) };
    let examination = examine(&mut tools, &TestCase::new(module, &subject.passes.0), options, Effort::Pass).ok()?;
    match examination.diagnoses.first() {
        Some(own) => (own.pass == subject.fault.pass && subject.fault.resembles(own)).then_some(true),
        None => (examination.outcome.verdict() == Verdict::Agree).then_some(false),
    }
}
