//! From a fault in a file to the contents of a finding's folder.

use crate::reduce::Reducer;
use crate::{Finding, case_text};
use plumb_check::{Checker, Depth, Detours, Fault, Job, Outcome, Program};
use plumb_ir::Module;
use std::time::Instant;

/// The names and the texts of the files beside `finding.json`.
pub type Files = Vec<(&'static str, String)>;

pub struct Triaged {
    pub finding: Finding,
    pub files: Files,
    /// The ops and the passes of `reduced.mlir`. `None` if that did not show the fault again, and was left out.
    pub reduced_to: Option<(usize, usize)>,
}

/// In custom syntax, if the toolchain can read that back.
fn readable(checker: &mut Checker, generic: &str) -> String {
    checker.custom(generic).unwrap_or_else(|| generic.into())
}

/// `before.mlir` and `after.mlir`.
pub fn sides(checker: &mut Checker, fault: &Fault) -> Files {
    let sides = [("before.mlir", &fault.before), ("after.mlir", &fault.after)];
    sides.into_iter().filter_map(|(name, ir)| Some((name, readable(checker, ir.as_ref()?)))).collect()
}

/// Reduces the program that showed `fault`. The finding's message and its IR are then those of the reduced program.
pub fn triage(
    checker: &mut Checker,
    module: Module,
    entry: &str,
    outcome: &Outcome,
    fault: &Fault,
    deadline: Instant,
) -> Triaged {
    let original = case_text(
        &fault.passes,
        outcome.expected.as_deref().unwrap_or_default(),
        &readable(checker, &module.to_string()),
    );
    let (module, passes) = Reducer::new(checker, module, entry, fault, deadline).run();
    let generic = module.to_string();
    let expected = plumb_oracle::run(&module, entry, Default::default()).map(|run| run.printed).unwrap_or_default();
    let confirmed = checker.custom(&generic).into_iter().chain([generic]).find_map(|program| {
        let text = case_text(&passes, &expected, &program);
        let program = Program::File { bytes: text.as_bytes(), name: "reduced.mlir", passes: &passes };
        checker.restart();
        let again = checker.check(Job { program, entry, depth: Depth::OptimizedNative }, &Detours::default()).ok()?;
        again.faults.into_iter().find(|again| again.id == fault.id).map(|again| (again, text))
    });
    let shown = confirmed.as_ref().map_or(fault, |confirmed| &confirmed.0);
    let (finding, mut files) = (Finding::from(shown), sides(checker, shown));
    let reduced_to = confirmed.as_ref().map(|_| (module.op_count(), passes.0.len()));
    files.extend(confirmed.map(|(_, text)| ("reduced.mlir", text)).into_iter().chain([("original.mlir", original)]));
    Triaged { finding, files, reduced_to }
}
