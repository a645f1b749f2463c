//! Confirming a fault, and reducing the program that has shown it.

use crate::blame::{Effort, only_folds};
use crate::case_file::case_text;
use crate::culprit::Culprit;
use crate::diagnosis::Diagnosis;
use crate::examine::examine;
use crate::needs::Need;
use crate::reduce::{Goal, Reducer};
use crate::{cause, disputes};
use plumb_check::{Detours, Options, Patience, Tools, Verdict, run_source};
use plumb_generator::TestCase;
use plumb_generator::caller::ENTRY;
use plumb_ir::Module;
use plumb_lowering::{Pipeline, Property, custom_syntax, is_for_a_gpu, readable_syntax, renumbered};
use plumb_oracle::Number;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Instant;

pub struct Triage<'a> {
    /// The faults to step around on the way to the one in hand.
    pub detours: &'a Detours,
    pub patience: Patience,
    /// Reduction stops once this says no.
    pub has_time: &'a dyn Fn() -> bool,
}

/// A program whose entry is `main`, as it is stored, and the fault that it shows.
#[derive(Clone)]
pub struct Reproducer {
    pub diagnosis: Diagnosis,
    pub module: Module,
    pub passes: Pipeline,
    /// Its text, without the header lines.
    pub program: String,
    pub expected: Option<Vec<Number>>,
    /// If it is reduced: its size, what it cannot do without, and the other ids that the fault has had on the way.
    pub reduction: Option<Reduction>,
    pub needs: BTreeSet<Need>,
    pub other_ids: Vec<String>,
}

/// The size of a reduced program, and the time that it took to get there.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reduction {
    pub ops: usize,
    pub passes: usize,
    pub original_ops: usize,
    pub seconds: f64,
}

/// One try at having a program show a fault, from a file of this name.
struct Trial<'a> {
    name: &'a str,
    detours: &'a Detours,
    patience: Patience,
    /// A fault like the one that is wanted, which says how far the check has to go.
    like: &'a Diagnosis,
    is_wanted: &'a dyn Fn(&Diagnosis) -> bool,
}

impl Reproducer {
    /// Takes a fault as it was seen, without a second look.
    pub fn unconfirmed(tools: &mut Tools, module: &Module, diagnosis: Diagnosis) -> Self {
        let program = readable_syntax(&mut *tools.compiler, &module.to_string());
        Self::new(tools, module, diagnosis.passes.clone(), program, diagnosis)
    }

    fn new(tools: &Tools, module: &Module, passes: Pipeline, program: String, diagnosis: Diagnosis) -> Self {
        let run =
            diagnosis.source_ran.then(|| run_source(&tools.meaning.of_module(module), &passes.0, ENTRY).ok()).flatten();
        Self {
            diagnosis,
            module: module.clone(),
            passes,
            program,
            expected: run.filter(|run| run.end.is_ok()).map(|run| run.printed),
            reduction: None,
            needs: BTreeSet::new(),
            other_ids: Vec::new(),
        }
    }

    /// With its header lines.
    pub fn text(&self) -> String {
        case_text(&self.passes, self.expected.as_deref(), &self.program)
    }
}

/// For the fault of a program that is reduced.
fn settle_the_cause(fault: &mut Diagnosis) {
    if fault.disputed.is_none() {
        fault.disputed = disputes::reading_behind(fault).map(Into::into);
    }
    fault.cause = cause::once_reduced(fault);
    // Of a schedule, reduction has left the step that does it for the last.
    if let (Culprit::Pass { .. }, Some(step)) = (&fault.culprit, cause::last_step(fault)) {
        fault.op = Some(step.into());
    }
}

impl Trial<'_> {
    /// Writes the program as a file, in custom syntax if that will do, and checks it alone in fresh workers.
    fn run(&self, tools: &mut Tools, module: &Module, passes: &Pipeline) -> Option<Reproducer> {
        let generic = module.to_string();
        let uses_memcheck = self.like.verdict == Verdict::UninitRead;
        let options = Options {
            depth: self.like.depth(),
            patience: self.patience,
            uses_memcheck,
            notes_effects: false,
            ..Options::thorough(self.detours)
        };
        // The passes after the one at fault have no say, unless they tell the target of a kernel.
        let needed =
            if self.like.is_in_a_pass() && !is_for_a_gpu(module) { self.like.position + 1 } else { usize::MAX };
        let run = &passes.0[..needed.min(passes.0.len())];
        let syntaxes =
            [custom_syntax(&mut *tools.compiler, &generic), Some(renumbered(&mut *tools.compiler, &generic))];
        syntaxes.into_iter().flatten().find_map(|program| {
            tools.restart();
            if uses_memcheck {
                tools.restart_memcheck();
            }
            let read = tools.read(case_text(passes, None, &program).as_bytes(), self.name).ok()?;
            let examination = examine(tools, &TestCase::new(read, run), options, Effort::Culprit).ok()?;
            let mut diagnosis = examination.diagnoses.into_iter().find(self.is_wanted)?;
            diagnosis.passes.0.extend_from_slice(&passes.0[run.len()..]);
            Some(Reproducer::new(tools, module, passes.clone(), program, diagnosis))
        })
    }
}

impl Triage<'_> {
    /// `None` unless the program shows the fault again, alone and in fresh workers.
    pub fn confirm(&self, tools: &mut Tools, module: &Module, fault: &Diagnosis) -> Option<Reproducer> {
        // Endless recursion ends as a hang or as a crash in any of its frames, depending on the time that it gets.
        let is_wanted = &|again: &Diagnosis| {
            again.id == fault.id || (fault.verdict.is_death() && again.verdict.is_death() && again.pass == fault.pass)
        };
        let trial =
            Trial { name: "original.mlir", detours: self.detours, patience: self.patience, like: fault, is_wanted };
        trial.run(tools, module, &fault.passes)
    }

    /// The smallest program that was found to have the same fault, with its final id. `None` if that does not show again.
    pub fn reduce(&self, tools: &mut Tools, original: &Reproducer) -> Option<Reproducer> {
        // Reduction can turn a hang into a pass that is only slow.
        self.reduce_with(tools, original, if original.diagnosis.is_endless { Patience::Ample } else { self.patience })
    }

    /// The same, with no longer wait for a hang than the original had. That will do to tell which finding it repeats.
    pub fn reduce_repeat(&self, tools: &mut Tools, original: &Reproducer) -> Option<Reproducer> {
        self.reduce_with(tools, original, self.patience)
    }

    fn reduce_with(&self, tools: &mut Tools, original: &Reproducer, patience: Patience) -> Option<Reproducer> {
        let _span = tracing::debug_span!("reduce", id = original.diagnosis.id).entered();
        let started = Instant::now();
        // Going by the symptom alone can lead to another fault. Only then is each step blamed.
        let reduced = [Effort::Pass, Effort::Culprit]
            .into_iter()
            .find_map(|effort| self.reduce_once(tools, original, effort, patience))?;
        let mut reduced = self.as_a_fold(tools, &reduced).unwrap_or(reduced);
        reduced.needs = reduced.diagnosis.settle(ENTRY);
        reduced.other_ids.push(original.diagnosis.id.clone());
        let mut reduced = self.at_its_root(tools, reduced, patience);
        reduced.reduction = Some(Reduction {
            ops: reduced.module.op_count(),
            passes: reduced.passes.0.len(),
            original_ops: original.module.op_count(),
            seconds: started.elapsed().as_millis() as f64 / 1e3,
        });
        Some(reduced)
    }

    /// With nothing that a maintainer would object to, unless the fault needs it, and with the cause which that shows.
    /// The id stays, since users' lists have it.
    fn at_its_root(&self, tools: &mut Tools, mut reduced: Reproducer, patience: Patience) -> Reproducer {
        let Some(mut plainer) = self.plainer(tools, &reduced, patience) else {
            settle_the_cause(&mut reduced.diagnosis);
            return reduced;
        };
        plainer.other_ids = [&reduced.other_ids[..], &[plainer.diagnosis.id.clone()]].concat();
        plainer.diagnosis.settle(ENTRY);
        settle_the_cause(&mut plainer.diagnosis);
        let Diagnosis { id, telling_ops, .. } = reduced.diagnosis;
        Reproducer { diagnosis: Diagnosis { id, telling_ops, ..plainer.diagnosis }, needs: reduced.needs, ..plainer }
    }

    fn plainer(&self, tools: &mut Tools, reduced: &Reproducer, patience: Patience) -> Option<Reproducer> {
        // Each candidate that keeps a hang costs the whole time limit.
        let fault = Some(&reduced.diagnosis).filter(|fault| !fault.is_endless)?;
        let detours = &self.detours.to_reach(&fault.id);
        // The pattern that a schedule is blamed for may only have carried on what an earlier step began.
        let may_be_other =
            !fault.is_settled() || fault.faulty_pass().is_some_and(|pass| pass.has(Property::NeedsSchedule));
        let is_named = !may_be_other && fault.culprit.pattern().is_some();
        let goal = Goal::Fault { fault, effort: if is_named { Effort::Culprit } else { Effort::Pass }, detours };
        let (module, passes) =
            Reducer::new(tools, reduced.module.clone(), &reduced.passes, goal, self.has_time).run_plainer()?;
        let is_wanted = &|again: &Diagnosis| again.id == fault.id || (may_be_other && fault.resembles(again));
        let trial = |detours| Trial { name: "reduced.mlir", detours, patience, like: fault, is_wanted };
        trial(&Detours::default()).run(tools, &module, &passes).or_else(|| trial(detours).run(tools, &module, &passes))
    }

    fn reduce_once(
        &self,
        tools: &mut Tools,
        original: &Reproducer,
        effort: Effort,
        patience: Patience,
    ) -> Option<Reproducer> {
        let fault = &original.diagnosis;
        let detours = &self.detours.to_reach(&fault.id);
        let goal = Goal::Fault { fault, effort, detours };
        let steps = Reducer::new(tools, original.module.clone(), &fault.passes, goal, self.has_time).run();
        let is_wanted = &|again: &Diagnosis| again.id == fault.id || fault.resembles(again);
        let plain = &Detours::default();
        let reduced = steps.smallest_first().find_map(|(module, passes)| {
            let trial = |detours| Trial { name: "reduced.mlir", detours, patience, like: fault, is_wanted };
            trial(plain).run(tools, module, passes).or_else(|| trial(detours).run(tools, module, passes))
        })?;
        // Blame is surer in a small program, so a pattern that is new to it counts if the original needs that pattern too.
        let is_same = match reduced.diagnosis.culprit.pattern() {
            _ if reduced.diagnosis.id == fault.id => true,
            Some(pattern) => self.needs_pattern(tools, original, pattern, detours),
            None => !fault.is_settled() || fault.verdict.is_death(),
        };
        is_same.then_some(reduced)
    }

    /// Where a program with nothing to spare trips a folder too, it is that folder which has tripped the pass.
    fn as_a_fold(&self, tools: &mut Tools, reduced: &Reproducer) -> Option<Reproducer> {
        let like = &reduced.diagnosis;
        if like.is_settled() || !like.is_in_a_pass() || reduced.passes.0.len() != 1 {
            return None;
        }
        let is_wanted = &|own: &Diagnosis| matches!(own.culprit, Culprit::Folder { .. }) && own.is_settled();
        let trial =
            Trial { name: "reduced.mlir", detours: &Detours::default(), patience: self.patience, like, is_wanted };
        trial.run(tools, &reduced.module, &Pipeline(vec![only_folds()]))
    }

    /// Whether the fault is gone once a pattern is disabled.
    fn needs_pattern(&self, tools: &mut Tools, original: &Reproducer, pattern: &str, detours: &Detours) -> bool {
        let fault = &original.diagnosis;
        let detours = &Detours { disabled: Some(pattern.into()), ..detours.clone() };
        let passes: Vec<_> = fault.passes.0.iter().take(fault.position + 1).cloned().collect();
        let options = Options {
            depth: fault.depth(),
            patience: self.patience,
            uses_memcheck: false,
            ..Options::of_a_candidate(detours)
        };
        let examination = examine(tools, &TestCase::new(original.module.clone(), &passes), options, Effort::Pass);
        examination.is_ok_and(|examination| !examination.diagnoses.iter().any(|other| fault.resembles(other)))
    }
}
