//! From a program that showed a fault to the contents of a finding's folder.

use crate::reduce::{Goal, Reducer};
use crate::{Finding, Known, Reduction, case_text, writeup};
use plumb_check::{Checker, Detours, Fault, Job, Patience, Program, Verdict, gist, only_folds, run_source};
use plumb_generator::caller::ENTRY;
use plumb_ir::Module;
use plumb_lowering::{Pipeline, Toolchain};
use plumb_oracle::Number;
use std::time::Instant;

/// The names and the texts of the files beside `finding.json`.
pub type Files = Vec<(&'static str, String)>;

pub struct Triage<'a> {
    pub toolchain: &'a Toolchain,
    pub known: &'a Known,
    /// The faults to step around on the way to the one in hand.
    pub detours: &'a Detours,
    pub patience: Patience,
    /// Reduction stops once this says no.
    pub has_time: &'a dyn Fn() -> bool,
}

/// A program whose entry is `main`, as it is stored, and the fault that it shows.
#[derive(Clone)]
pub struct Case {
    pub fault: Fault,
    /// The finding that it stands for.
    pub finding: Finding,
    pub(crate) module: Module,
    pub(crate) passes: Pipeline,
    /// Its text, without the header lines.
    pub(crate) program: String,
    pub(crate) expected: Option<Vec<Number>>,
}

impl Case {
    /// Takes a fault as it was seen, without a second look.
    pub fn unconfirmed(checker: &mut Checker, module: &Module, fault: &Fault) -> Self {
        Self::new(module, &fault.passes, readable(checker, &module.to_string()), fault.clone())
    }

    fn new(module: &Module, passes: &Pipeline, program: String, fault: Fault) -> Self {
        let run = fault.source_ran.then(|| run_source(module, &passes.0, ENTRY).ok()).flatten();
        let expected = run.map(|run| run.printed);
        Self { finding: (&fault).into(), fault, module: module.clone(), passes: passes.clone(), program, expected }
    }

    /// Whether no code is blamed for it, and it has the op of that finding and draws the same complaint from the verifier.
    pub fn echoes(&self, finding: &Finding) -> bool {
        let complaint = |message: &str| message.split_once(": ").map(|parts| gist(parts.1));
        [self.fault.verdict, finding.verdict] == [Verdict::InvalidIr; 2]
            && !self.fault.is_settled()
            && self.finding.reduced.is_some()
            && complaint(&self.fault.message) == complaint(&finding.message)
            && self.module.has(|op| finding.op.as_deref() == Some(&op.name))
    }

    fn text(&self) -> String {
        case_text(&self.passes, self.expected.as_deref(), &self.program)
    }
}

/// In custom syntax, if the toolchain can read that back.
fn readable(checker: &mut Checker, generic: &str) -> String {
    checker.custom(generic).unwrap_or_else(|| checker.renumbered(generic))
}

impl Triage<'_> {
    /// Writes the program as a file, in custom syntax if that will do, and checks it alone in fresh workers.
    pub fn confirm(&self, checker: &mut Checker, module: &Module, fault: &Fault) -> Option<Case> {
        // Endless recursion ends as a hang or as a crash in any of its frames, depending on the time that it gets.
        let is_same = |again: &Fault| {
            again.id == fault.id || (fault.verdict.is_death() && again.verdict.is_death() && again.pass == fault.pass)
        };
        self.shown(checker, module, &fault.passes, ("original.mlir", self.detours, fault, self.patience), &is_same)
    }

    fn shown(
        &self,
        checker: &mut Checker,
        module: &Module,
        passes: &Pipeline,
        (name, detours, like, patience): (&str, &Detours, &Fault, Patience),
        is_wanted: &dyn Fn(&Fault) -> bool,
    ) -> Option<Case> {
        let (generic, depth, watches) = (module.to_string(), like.depth(), like.verdict == Verdict::UninitRead);
        checker.custom(&generic).into_iter().chain([checker.renumbered(&generic)]).find_map(|program| {
            let text = case_text(passes, None, &program);
            checker.restart(watches);
            let job = Job { depth, patience, watches, ..Job::file(text.as_bytes(), name, passes, ENTRY) };
            let fault = checker.check(job, detours).ok()?.faults.into_iter().find(is_wanted)?;
            Some(Case::new(module, passes, program, fault))
        })
    }

    /// The smallest case that was found to have the same fault, with its final id. `None` if that does not show again.
    pub fn reduce(&self, checker: &mut Checker, case: &Case) -> Option<Case> {
        // Reduction can turn a hang into a pass that is only slow.
        self.reduce_with(checker, case, if case.fault.is_endless() { Patience::Ample } else { self.patience })
    }

    /// The same, with no longer wait for a hang than the original had. That will do to tell which finding it repeats.
    pub fn reduce_repeat(&self, checker: &mut Checker, case: &Case) -> Option<Case> {
        self.reduce_with(checker, case, self.patience)
    }

    fn reduce_with(&self, checker: &mut Checker, case: &Case, patience: Patience) -> Option<Case> {
        let (fault, started, detours) = (&case.fault, Instant::now(), self.detours.to_reach(&case.fault.id));
        let plain = Detours::default();
        // Going by the symptom alone can lead to another fault. Only then is each step blamed.
        let mut reduced = [false, true].into_iter().find_map(|is_strict| {
            let goal = Goal { fault, is_strict, detours: &detours, has_time: self.has_time, keeps: None };
            let (module, passes) = Reducer::new(checker, case.module.clone(), goal).run();
            let is_alike = |again: &Fault| again.id == fault.id || fault.resembles(again);
            let mut shown =
                |detours| self.shown(checker, &module, &passes, ("reduced.mlir", detours, fault, patience), &is_alike);
            let reduced = shown(&plain).or_else(|| shown(&detours))?;
            // Blame is surer in a small program, so a pattern that is new to it counts if the original needs that pattern too.
            let is_same = match &reduced.fault.pattern {
                _ if reduced.fault.id == fault.id => true,
                Some(pattern) => self.needs_pattern(checker, case, pattern, &detours),
                None => !fault.is_settled() || fault.verdict.is_death(),
            };
            is_same.then_some(reduced)
        })?;
        // Where a program with nothing to spare trips a folder too, it is that folder which has tripped the pass.
        if !reduced.fault.is_settled() && reduced.fault.is_in_a_pass() && reduced.passes.0.len() == 1 {
            let (folds, like) = (Pipeline(vec![only_folds()]), ("reduced.mlir", &plain, &reduced.fault, self.patience));
            reduced = self
                .shown(checker, &reduced.module, &folds, like, &|own| own.is_fold() && own.is_settled())
                .unwrap_or(reduced);
        }
        let needs = reduced.fault.settle(ENTRY);
        let reduction = Reduction {
            ops: reduced.module.op_count(),
            passes: reduced.passes.0.len(),
            original_ops: case.module.op_count(),
            seconds: started.elapsed().as_millis() as f64 / 1e3,
        };
        reduced.finding = Finding { needs, reduced: Some(reduction), ..(&reduced.fault).into() };

        reduced.finding.merge(&fault.id);
        Some(reduced)
    }

    fn needs_pattern(
        &self,
        checker: &mut Checker,
        Case { module, fault, .. }: &Case,
        pattern: &str,
        detours: &Detours,
    ) -> bool {
        let (mut detours, passes) =
            (detours.clone(), &Pipeline(fault.passes.0.iter().take(fault.position + 1).cloned().collect()));
        detours.disabled = Some(pattern.into());
        let job = Job {
            depth: fault.depth(),
            patience: self.patience,
            blames: false,
            watches: false,
            ..Job::of(Program::Module { module, passes }, ENTRY)
        };
        checker.check(job, &detours).is_ok_and(|outcome| !outcome.faults.iter().any(|other| fault.resembles(other)))
    }

    /// The finding and its files. Without a reduced case there is no write-up, unless the original is `worth_it`.
    pub fn folder(
        &self,
        checker: &mut Checker,
        original: &Case,
        reduced: Option<&Case>,
        worth_it: bool,
    ) -> (Finding, Files) {
        let shown = reduced.unwrap_or(original);
        let mut finding = shown.finding.clone();
        self.known.label(&mut finding);
        let sides = [&shown.fault.before, &shown.fault.after].map(|ir| ir.as_ref().map(|ir| readable(checker, ir)));
        let mut files = vec![("original.mlir", original.text())];
        files.extend(reduced.map(|reduced| ("reduced.mlir", reduced.text())));
        if reduced.is_some() || worth_it {
            files.extend(writeup::files(&writeup::Subject::new(checker, &finding, shown, &sides, self.toolchain)));
        }
        files.extend(["before.mlir", "after.mlir"].into_iter().zip(sides).filter_map(|(name, ir)| Some((name, ir?))));
        (finding, files)
    }
}
