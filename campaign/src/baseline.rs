//! Asking another build whether it has the same fault.

use plumb_check::{Depth, Detours, Options, Patience, Tools};
use plumb_diagnose::{Diagnosis, Effort, examine};
use plumb_generator::TestCase;
use plumb_intake::Document;
use plumb_ir::Module;
use plumb_lowering::custom_syntax;
use plumb_reports::Finding;
use std::path::Path;

/// A module of one build for the other. Where their generic forms differ, their custom ones may not.
pub fn carried(module: &Module, own: &mut Tools, other: &mut Tools) -> Option<Module> {
    match other.verify(module) {
        Ok(()) => Some(module.clone()),
        Err(_) => other.read(custom_syntax(&mut *own.compiler, &module.to_string())?.as_bytes(), "generated").ok(),
    }
}

/// Whether the same pass of `judge` goes wrong in the same way on the case in which `finder` has shown a fault.
///
/// Which code is to blame may well have changed between builds. One that lacks the pass lacks the fault.
pub(crate) fn has_too(
    judge: &mut Tools,
    finder: &mut Tools,
    case: &TestCase,
    fault: &Diagnosis,
    detours: &Detours,
) -> bool {
    let Some(program) = carried(&case.program, finder, judge) else { return false };
    let case = TestCase { program, ..TestCase::new(Module::default(), &fault.passes.0) };
    let options = Options { depth: fault.depth(), ..Options::of_a_candidate(detours) };
    let is_the_same = |own: &Diagnosis| own.pass == fault.pass && fault.resembles(own);
    examine(judge, &case, options, Effort::Pass).is_ok_and(|examination| examination.diagnoses.iter().any(is_the_same))
}

/// Whether `judge` gets the program of one of `finder`'s findings right, if it can tell.
pub fn is_fixed(finding: &Finding, finder: &mut Tools, judge: &mut Tools) -> Option<bool> {
    is_fixed_once_read(finding, judge, |source, judge| carried(&finder.read(source, "finding").ok()?, finder, judge))
}

/// The same, where `read` makes a module for `judge` of the stored text.
pub(crate) fn is_fixed_once_read(
    finding: &Finding,
    judge: &mut Tools,
    read: impl FnOnce(&[u8], &mut Tools) -> Option<Module>,
) -> Option<bool> {
    let stored = |name: &str| Document::read(&Path::new(&finding.dir).join(name), &[]).ok();
    let document = stored("reduced.mlir").or_else(|| stored("original.mlir"))?;
    let program = document.programs.first()?;
    let passes = &program.commands.first()?.as_ref().ok()?.passes.0;
    let module = read(&program.source(), judge)?;
    let depth = match passes.iter().any(|pass| finding.pass.as_ref() == Some(&pass.name)) {
        true if plumb_check::run_source(&module, passes, plumb_generator::caller::ENTRY).is_err() => Depth::Compiler,
        true => Depth::Passes,
        false => Depth::OptimizedNative,
    };
    let detours = &Detours::default();
    let options = Options { depth, patience: Patience::Enough, ..Options::thorough(detours) };
    finding.is_fixed_in(&examine(judge, &TestCase::new(module, passes), options, Effort::Culprit).ok()?)
}
