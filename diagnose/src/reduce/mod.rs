//! Making a program and its pipeline smaller, while the source stays defined and the fault stays the same.
//!
//! Each edit is only a proposal. The check decides: it refuses what does not verify, what the oracle calls undefined,
//! and what shows another fault or none.

mod branches;
mod kernels;
mod plainer;
mod rewrite;
mod shapes;
mod signatures;
mod size;
mod steps;
pub(crate) mod surgery;

use crate::blame::Effort;
use crate::diagnosis::Diagnosis;
use crate::examine::examine;
use crate::needs::needs;
use crate::probes::first_values;
pub use plainer::without_schedule;
use plumb_check::{Detours, Options, Patience, Tools, Verdict, run_source};
use plumb_generator::TestCase;
use plumb_generator::caller::ENTRY;
use plumb_ir::{Module, Op};
use plumb_lowering::{Pass, Pipeline, Property, passes_with};
pub(crate) use shapes::scaled_down;
use size::size;
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::mem::replace;

/// A maintainer reads this many ops at a glance. Up to there, a pass less is worth some ops more.
const FEW_OPS: usize = 20;

/// What a smaller program has to do.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// Show this fault first. With [`Effort::Pass`] its symptom is enough, which is far quicker than comparing ids.
    Fault {
        fault: &'a Diagnosis,
        effort: Effort,
        detours: &'a Detours,
    },
    Satisfy(Test<'a>),
}

type Test<'a> = &'a dyn Fn(&Module, &Pipeline) -> bool;

/// The smallest program and passes that are found to satisfy a test, which must refuse what is invalid or undefined.
pub fn reduced_while(
    tools: &mut Tools,
    module: Module,
    passes: &Pipeline,
    keeps: Test,
    has_time: &dyn Fn() -> bool,
) -> (Module, Pipeline) {
    Reducer::new(tools, module, passes, Goal::Satisfy(keeps), has_time).run().smallest
}

pub(crate) struct Reduced {
    smallest: (Module, Pipeline),
    earlier: Vec<(Module, Pipeline)>,
}

impl Reduced {
    /// The smallest, and then those on the way to it, ever further back. A fault that depends on what the heap holds may
    /// show for a small program only in a worker that has seen the larger ones.
    pub fn smallest_first(&self) -> impl Iterator<Item = &(Module, Pipeline)> {
        let steps_back = (0..).map(|power| 1 << power).take_while(|&steps| steps < self.earlier.len());
        [&self.smallest].into_iter().chain(steps_back.map(|steps| &self.earlier[self.earlier.len() - steps]))
    }
}

pub(crate) struct Reducer<'a> {
    tools: &'a mut Tools,
    goal: Goal<'a>,
    has_time: &'a dyn Fn() -> bool,
    /// A candidate that takes more steps than this has got a loop that runs wild.
    steps: u64,
    /// The smallest so far that meet the goal. Unless its fault lies below the passes, the last pass has it.
    module: Module,
    passes: Pipeline,
    needs: usize,
    /// Those that were the smallest before them, in order.
    earlier: Vec<(Module, Pipeline)>,
    /// The hash of each candidate that has been turned down.
    refused: HashSet<u64>,
}

impl<'a> Reducer<'a> {
    /// The module, whose entry is `main`, meets the goal with these passes.
    pub fn new(
        tools: &'a mut Tools,
        module: Module,
        passes: &Pipeline,
        goal: Goal<'a>,
        has_time: &'a dyn Fn() -> bool,
    ) -> Self {
        let mut passes = passes.clone();
        if let Goal::Fault { fault, .. } = goal {
            passes.0.truncate(fault.position + 1);
        }
        let steps =
            2 * run_source(&tools.meaning.of_module(&module), &passes.0, ENTRY).map_or(0, |run| run.steps) + 2_000;
        Self { tools, goal, has_time, steps, module, passes, needs: 0, earlier: Vec::new(), refused: HashSet::new() }
    }

    fn fault(&self) -> Option<&'a Diagnosis> {
        if let Goal::Fault { fault, .. } = self.goal { Some(fault) } else { None }
    }

    /// The goal's fault, if the last pass has it.
    fn fault_of_the_last_pass(&self) -> Option<&'a Diagnosis> {
        self.fault().filter(|fault| fault.is_in_a_pass())
    }

    /// Goes on until no edit helps, or the time is up.
    pub fn run(mut self) -> Reduced {
        self.needs = self.needs_of(&self.module);
        self.start_at_the_pass();
        self.shrink();
        Reduced { smallest: (self.module, self.passes), earlier: self.earlier }
    }

    /// For a program that is reduced already: takes out what a maintainer would object to, though it may be no
    /// smaller for that. `None` if the fault needs it all.
    pub fn run_plainer(mut self) -> Option<(Module, Pipeline)> {
        let mut is_plainer = self.run_first_schedule();
        if is_plainer {
            self.shrink();
        }
        while plainer::candidates(&self.module, &self.passes)
            .into_iter()
            .any(|(module, passes)| self.take(module, passes))
        {
            self.shrink();
            is_plainer = true;
        }
        if self.run_first_steps() {
            self.shrink();
            is_plainer = true;
        }
        is_plainer.then_some((self.module, self.passes))
    }

    fn shrink(&mut self) {
        loop {
            let before = (size(&self.module), self.passes.clone());
            self.drop_passes();
            self.drop_statements();
            self.rewrite_ops();
            self.shorten_signatures();
            self.skip_copies();
            self.propose(surgery::with_constants_hoisted(&self.module));
            if (size(&self.module), self.passes.clone()) == before && !self.shrink_shapes() && !self.run_first_pass() {
                return;
            }
        }
    }

    fn meets_the_goal(&mut self, module: &Module, passes: &Pipeline) -> bool {
        if !(self.has_time)() {
            return false;
        }
        let hash = self.refused.hasher().hash_one(format!("{passes}{module}"));
        if self.refused.contains(&hash) {
            return false;
        }
        let meets = match self.goal {
            Goal::Satisfy(test) => test(module, passes),
            Goal::Fault { fault, effort, detours } => {
                self.shows(fault, &TestCase::new(module.clone(), &passes.0), effort, detours)
            }
        };
        if !meets {
            self.refused.insert(hash);
        }
        meets
    }

    fn shows(&mut self, wanted: &Diagnosis, case: &TestCase, effort: Effort, detours: &Detours) -> bool {
        let options = Options {
            depth: wanted.depth(),
            // Each candidate that keeps a hang costs the whole time limit.
            patience: if wanted.is_endless { Patience::Little } else { Patience::Enough },
            steps: self.steps,
            uses_memcheck: wanted.verdict == Verdict::UninitRead,
            keeps_locations: effort == Effort::Culprit,
            reads_back: wanted.verdict == Verdict::InvalidIr,
            ..Options::of_a_candidate(detours)
        };
        let diagnoses = examine(self.tools, case, options, effort).unwrap_or_default().diagnoses;
        // memcheck's errors in the compiler come after any other fault, and have no order among themselves.
        let candidates = if wanted.function_with_memory_error().is_some() { diagnoses.len() } else { 1 };
        diagnoses.iter().take(candidates).any(|fault| {
            let is_in_place = match wanted.is_in_a_pass() {
                true => fault.position + 1 == case.plan.optimizations.len(),
                false => fault.pass == wanted.pass,
            };
            let is_same = if effort == Effort::Culprit { fault.id == wanted.id } else { wanted.resembles(fault) };
            is_in_place && is_same && (wanted.disputed.is_some() || fault.disputed.is_none())
        })
    }

    fn take(&mut self, module: Module, passes: Pipeline) -> bool {
        let shows = self.meets_the_goal(&module, &passes);
        if shows {
            self.needs = self.needs_of(&module);
            self.go_on_with(module, passes);
        }
        shows
    }

    fn go_on_with(&mut self, module: Module, passes: Pipeline) {
        self.earlier.push((replace(&mut self.module, module), replace(&mut self.passes, passes)));
    }

    /// Takes the candidate, less what it has left unused, if it is simpler and still shows the fault.
    fn propose(&mut self, mut candidate: Module) -> bool {
        surgery::sweep(&mut candidate, &self.module);
        surgery::drop_repeated_constants(&mut candidate);
        let old = size(&self.module);
        let new = size(&candidate);
        let may_need_less = self.needs > 0 && candidate.op_count() <= 2 * FEW_OPS;
        if !(new < old || may_need_less) || !self.meets_the_goal(&candidate, &self.passes.clone()) {
            return false;
        }
        let needs = self.needs_of(&candidate);
        let is_simpler = (needs, new) < (self.needs, old);
        if is_simpler {
            self.go_on_with(candidate, self.passes.clone());
            self.needs = needs;
        }
        is_simpler
    }

    /// Where they are part of the id, needs count before size: an empty loop is short, and may be beside the point.
    fn needs_of(&self, module: &Module) -> usize {
        let are_in_the_id = self.fault().is_some_and(|fault| fault.verdict.is_silent() && !fault.is_settled());
        if are_in_the_id { needs(module, ENTRY).len() } else { 0 }
    }

    fn propose_passes(&mut self, edit: impl FnOnce(&mut Vec<Pass>)) -> bool {
        let mut passes = self.passes.clone();
        edit(&mut passes.0);
        passes != self.passes && self.take(self.module.clone(), passes)
    }

    /// Tries the last pass alone: on the source, or else on what the others made of it, unless that is lowered.
    fn start_at_the_pass(&mut self) {
        let (Some(others @ 1..), Some(fault)) = (self.passes.0.len().checked_sub(1), self.fault_of_the_last_pass())
        else {
            return;
        };
        // A loop in blocks is far harder to take apart than the one that it was made from.
        let makes_blocks = self.passes.0[..others].iter().any(|pass| pass.has(Property::MakesBlocks));
        let is_lowered = |op: &Op| op.dialect() == "llvm" || (makes_blocks && &*op.name == "cf.br");
        let before = fault.before.as_ref().and_then(|ir| ir.module().ok()).filter(|module| !module.has(is_lowered));
        if !self.propose_passes(|passes| drop(passes.drain(..others)))
            && let Some(before) = before.cloned()
        {
            let steps = self.steps;
            self.steps *= 20;
            self.steps = if self.take(before, Pipeline(self.passes.0[others..].into())) { self.steps } else { steps };
        }
    }

    /// Puts what the first pass makes in place of the program, if that is no longer to read.
    fn run_first_pass(&mut self) -> bool {
        let [first, rest @ ..] = &self.passes.0.clone()[..] else { return false };
        let next = (!rest.is_empty()).then(|| self.tools.compile(&self.module, first)).flatten();
        next.filter(|next| next.op_count() <= self.module.op_count().max(FEW_OPS))
            .is_some_and(|next| self.take(next, Pipeline(rest.into())))
    }

    /// Puts what a schedule makes in place of the program, however long that is, if a later pass has the fault.
    fn run_first_schedule(&mut self) -> bool {
        let [first, rest @ ..] = &self.passes.0.clone()[..] else { return false };
        let next =
            (first.has(Property::NeedsSchedule) && !rest.is_empty()).then(|| self.tools.compile(&self.module, first));
        next.flatten().is_some_and(|next| self.take(next, Pipeline(rest.into())))
    }

    /// Puts what a schedule makes before its last step in place of the program. The op that is mishandled is then in it.
    fn run_first_steps(&mut self) -> bool {
        let [pass] = &self.passes.0.clone()[..] else { return false };
        let Some(cut) = steps::Cut::of(&self.module).filter(|_| pass.has(Property::NeedsSchedule)) else {
            return false;
        };
        let made = self.tools.compile(&cut.first_steps, pass);
        made.is_some_and(|made| self.take(cut.with_the_last_step(made), self.passes.clone()))
    }

    /// Drops each pass, or else each of its options. A pass gives way to a plainer one whose work it includes.
    fn drop_passes(&mut self) {
        for position in (0..self.passes.0.len()).rev() {
            let is_at_fault = self.fault_of_the_last_pass().is_some() && position + 1 == self.passes.0.len();
            if !is_at_fault && self.propose_passes(|passes| drop(passes.remove(position))) {
                continue;
            }
            if is_at_fault && self.split_off_pipeline(position) {
                continue;
            }
            if is_at_fault && !self.fault().is_some_and(|fault| fault.is_endless) {
                let name = self.passes.0[position].name.clone();
                for plainer in passes_with(Property::Basic).take_while(|&plainer| plainer != name) {
                    if self.propose_passes(|passes| passes[position] = Pass::new(plainer, "")) {
                        break;
                    }
                }
            }
            self.propose_passes(|passes| passes[position].anchors.clear());
            if self.passes.0[position].has(Property::NeedsItsOptions) {
                continue;
            }
            for option in self.passes.0[position].options.clone().split(' ') {
                self.propose_passes(|passes| {
                    let options = &mut passes[position].options;
                    *options = options.split(' ').filter(|&other| other != option).collect::<Vec<_>>().join(" ");
                });
            }
        }
    }

    /// A pass that canonicalizes as it goes is given something harmless to do instead, and `canonicalize` follows it.
    /// Or else `canonicalize` is what prepares the program for another pass of its pipeline.
    fn split_off_pipeline(&mut self, position: usize) -> bool {
        let pass = self.passes.0[position].clone();
        pass.pipeline_option().is_some_and(|option| {
            let apart = [Pass::new(&pass.name, &format!("{option}=topological-sort")), Pass::new("canonicalize", "")];
            let prepared = passes_with(Property::Basic).filter(|&name| pass.options.contains(name));
            let prepared = prepared.map(|name| [Pass::new("canonicalize", ""), Pass::new(name, "")]);
            [apart]
                .into_iter()
                .chain(prepared)
                .any(|two| self.propose_passes(|passes| drop(passes.splice(position.., two))))
        })
    }

    /// Drops prints, stores and other ops whose results nothing uses, in ever shorter runs.
    fn drop_statements(&mut self) {
        let mut length = surgery::statements(&self.module).len();
        while length > 1 && (self.has_time)() {
            length = length.div_ceil(2);
            // Later ones go first: they depend on earlier ones, and an op comes before those in its regions.
            let mut statements = surgery::statements(&self.module);
            let mut end = statements.len();
            while end > 0 && (self.has_time)() {
                let start = end.saturating_sub(length);
                if self.propose(surgery::without(&self.module, &statements[start..end])) {
                    statements = surgery::statements(&self.module);
                }
                end = start.min(statements.len());
            }
        }
    }

    /// Goes from the last op of each block to the first, so that uses go before their definitions, and from the outside in.
    fn rewrite_ops(&mut self) {
        let values = first_values(&self.module, ENTRY);
        for label in surgery::label_ops(&mut self.module) {
            if !(self.has_time)() {
                return;
            }
            let Some((position, op)) = surgery::labelled(&self.module, label) else { continue };
            let op = op.clone();
            let mut extended = self.module.clone();
            for rewrite::Replacement { ops, results, symbols } in rewrite::replacements(&mut extended, &op, &values) {
                let mut candidate = extended.clone();
                surgery::replace(&mut candidate, position, ops, &results);
                candidate.body_mut().splice(0..0, symbols);
                branches::straighten(&mut candidate);
                if self.propose(candidate) {
                    break;
                }
            }
        }
    }

    fn shorten_signatures(&mut self) {
        let values = first_values(&self.module, ENTRY);
        let functions =
            self.module.body().iter().filter_map(|op| Some((op.symbol_name()?.to_owned(), op.signature()?.clone())));
        for (name, signature) in functions.collect::<Vec<_>>() {
            for position in (0..signature.results.len()).rev() {
                signatures::without_result(&self.module, &name, position, &values)
                    .map(|candidate| self.propose(candidate));
            }
            for position in (0..signature.inputs.len()).rev() {
                signatures::without_argument(&self.module, &name, position, &values)
                    .map(|candidate| self.propose(candidate));
            }
        }
        for (names, count) in kernels::launched(&self.module) {
            for position in (0..count).rev() {
                kernels::without_argument(&self.module, &names, position).map(|candidate| self.propose(candidate));
            }
        }
    }

    /// Uses the source of a copy in place of a buffer that was allocated for it.
    fn skip_copies(&mut self) {
        let mut copies = Vec::new();
        self.module
            .walk(&mut |op| copies.extend(op.operands.first_chunk().filter(|_| &*op.name == "memref.copy").copied()));
        for [source, target] in copies {
            let mut candidate = self.module.clone();
            let cast = Op {
                results: vec![candidate.new_value(candidate.type_of(target).clone())],
                ..Op::new("memref.cast").with_operands(&[source])
            };
            candidate.walk_mut(&mut |op| {
                if &*op.name == "memref.copy" && op.operands == [source, target] {
                    *op = cast.clone();
                }
            });
            surgery::rename_uses(candidate.body_mut(), &[(target, cast.results[0])].into());
            self.propose(candidate);
        }
    }

    /// Says whether any shape did shrink.
    fn shrink_shapes(&mut self) -> bool {
        let mut shrank = false;
        while (self.has_time)()
            && shapes::edits(&self.module)
                .into_iter()
                .any(|edit| edit.applied(&self.module).is_some_and(|candidate| self.propose(candidate)))
        {
            shrank = true;
        }
        shrank
    }
}

pub(crate) fn is_constant(op: &Op) -> bool {
    op.name.ends_with(".constant")
}
