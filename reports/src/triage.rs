//! From a fault in a file to the contents of a finding's folder.

use crate::reduce::Reducer;
use crate::writeup::{self, Subject};
use crate::{Finding, Known, case_text};
use plumb_check::{Checker, Detours, Fault, Job};
use plumb_ir::Module;
use plumb_lowering::{Pipeline, Toolchain, default_lowering};
use plumb_oracle::Number;
use std::time::Instant;

/// The names and the texts of the files beside `finding.json`.
pub type Files = Vec<(&'static str, String)>;

pub struct Triage<'a> {
    pub toolchain: &'a Toolchain,
    pub known: &'a Known,
    pub entry: &'a str,
    /// When to stop reducing.
    pub deadline: Instant,
}

pub struct Triaged {
    pub finding: Finding,
    pub files: Files,
    /// The ops and the passes of `reduced.mlir`. `None` if that did not show the fault again, and nothing was written up.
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

impl Triage<'_> {
    /// Reduces the program that showed `fault`. The finding's message and its IR are then those of the reduced program.
    pub fn run(&self, checker: &mut Checker, module: Module, fault: &Fault) -> Triaged {
        let original = case_text(&fault.passes, &self.printed_by(&module), &readable(checker, &module.to_string()));
        let (module, passes) = Reducer::new(checker, module, self.entry, fault, self.deadline).run();
        let (generic, expected) = (module.to_string(), self.printed_by(&module));
        let confirmed = checker.custom(&generic).into_iter().chain([generic]).find_map(|program| {
            let text = case_text(&passes, &expected, &program);
            checker.restart();
            let again = checker
                .check(Job::file(text.as_bytes(), "reduced.mlir", &passes, self.entry), &Detours::default())
                .ok()?;
            again.faults.into_iter().find(|again| again.id == fault.id).map(|again| (again, program, text))
        });
        let shown = confirmed.as_ref().map_or(fault, |confirmed| &confirmed.0);
        let (mut finding, mut files) = (Finding::from(shown), sides(checker, shown));
        self.known.label(&mut finding);
        if let Some((_, program, text)) = &confirmed {
            let compiled = shown.after.as_ref().or(shown.before.as_ref()).and_then(|ir| plumb_ir::read(ir).ok());
            let all_passes =
                Pipeline([passes.0.clone(), default_lowering(compiled.as_ref().unwrap_or(&module))].concat());
            let [before, after] =
                ["before.mlir", "after.mlir"].map(|name| files.iter().find(|file| file.0 == name).map(|file| &*file.1));
            let (entry, actual) = (self.entry, shown.actual.as_deref());
            let subject = Subject {
                finding: &finding,
                program,
                entry,
                passes: &passes,
                all_passes: &all_passes,
                expected: &expected,
                actual,
                before,
                after,
            };
            let written = writeup::files(&subject, self.toolchain);
            files.extend(written.into_iter().chain([("reduced.mlir", text.clone())]));
        }
        files.push(("original.mlir", original));
        Triaged { finding, files, reduced_to: confirmed.map(|_| (module.op_count(), passes.0.len())) }
    }

    fn printed_by(&self, module: &Module) -> Vec<Number> {
        plumb_oracle::run(module, self.entry, Default::default()).map(|run| run.printed).unwrap_or_default()
    }
}
