//! Making a program and its pipeline smaller, while the source stays defined and the fault stays the same.
//!
//! Each edit is only a proposal. The check decides: it refuses what does not verify, what the oracle calls undefined,
//! and what shows another fault or none.

mod rewrite;
mod signatures;
mod surgery;

use plumb_check::{Checker, Depth, Detours, Fault, Job, Patience, first_values};
use plumb_ir::{Module, Op};
use plumb_lowering::Pipeline;
use std::time::Instant;

pub struct Reducer<'a> {
    checker: &'a mut Checker,
    entry: &'a str,
    id: String,
    depth: Depth,
    deadline: Instant,
    /// The smallest so far that show the fault.
    module: Module,
    passes: Pipeline,
}

/// Smaller is simpler. A constant counts for less than any other op, and then the shorter text wins.
fn size(module: &Module) -> (usize, usize) {
    let mut weight = 0;
    module.walk(&mut |op| weight += if op.name.ends_with(".constant") { 1 } else { 2 });
    (weight, module.to_string().bytes().filter(|byte| !byte.is_ascii_whitespace()).count())
}

impl<'a> Reducer<'a> {
    /// `fault` is the first that checking `module` with its passes shows.
    pub fn new(checker: &'a mut Checker, module: Module, entry: &'a str, fault: &Fault, deadline: Instant) -> Self {
        let mut passes = fault.passes.clone();
        let depth = match passes.0.iter().rposition(|pass| Some(&pass.name) == fault.pass.as_ref()) {
            Some(last) if !fault.needs_native_code => {
                passes.0.truncate(last + 1);
                Depth::Passes
            }
            _ => Depth::OptimizedNative,
        };
        Self { checker, entry, id: fault.id.clone(), depth, deadline, module, passes }
    }

    /// Goes on until no edit helps, or the deadline has passed.
    pub fn run(mut self) -> (Module, Pipeline) {
        loop {
            let before = (size(&self.module), self.passes.clone());
            self.drop_passes();
            self.drop_effects();
            self.rewrite_ops();
            self.shorten_signatures();
            if (size(&self.module), self.passes.clone()) == before {
                return (self.module, self.passes);
            }
        }
    }

    fn shows_the_fault(&mut self, module: &Module, passes: &Pipeline) -> bool {
        if Instant::now() >= self.deadline {
            return false;
        }
        let text = module.to_string();
        let job = Job {
            depth: self.depth,
            patience: Patience::Enough,
            ..Job::file(text.as_bytes(), "candidate", passes, self.entry)
        };
        self.checker
            .check(job, &Detours::default())
            .is_ok_and(|outcome| outcome.faults.first().is_some_and(|fault| fault.id == self.id))
    }

    /// Takes the candidate, less what it has left unused, if it is smaller and still shows the fault.
    fn propose(&mut self, mut candidate: Module) -> bool {
        surgery::sweep(&mut candidate, &self.module, self.entry);
        let is_better = size(&candidate) < size(&self.module) && self.shows_the_fault(&candidate, &self.passes.clone());
        if is_better {
            self.module = candidate;
        }
        is_better
    }

    fn propose_passes(&mut self, edit: impl FnOnce(&mut Pipeline)) -> bool {
        let mut passes = self.passes.clone();
        edit(&mut passes);
        let is_better = passes != self.passes && self.shows_the_fault(&self.module.clone(), &passes);
        if is_better {
            self.passes = passes;
        }
        is_better
    }

    /// Drops each pass, or else each of its options.
    fn drop_passes(&mut self) {
        for position in (0..self.passes.0.len()).rev() {
            if self.passes.0.len() > 1 && self.propose_passes(|passes| drop(passes.0.remove(position))) {
                continue;
            }
            for option in self.passes.0[position].options.clone().split(' ') {
                self.propose_passes(|passes| {
                    let options = &mut passes.0[position].options;
                    *options = options.split(' ').filter(|&other| other != option).collect::<Vec<_>>().join(" ");
                });
            }
        }
    }

    /// Drops prints and stores in ever smaller runs. Each takes with it the ops that only fed it.
    fn drop_effects(&mut self) {
        let effects = |module: &Module| {
            surgery::positions(module, |op, is_last| {
                op.results.is_empty() && op.regions.is_empty() && !is_last && op.symbol_name().is_none()
            })
        };
        let mut length = effects(&self.module).len();
        while length > 1 {
            length = length.div_ceil(2);
            let mut start = 0;
            while let Some(run) = effects(&self.module)
                .get(start..)
                .filter(|rest| !rest.is_empty())
                .map(|rest| rest[..length.min(rest.len())].to_vec())
            {
                let mut candidate = self.module.clone();
                run.into_iter().rev().for_each(|position| surgery::replace(&mut candidate, position, Vec::new(), &[]));
                start += if self.propose(candidate) { 0 } else { length };
            }
        }
    }

    /// Goes from the last op to the first, so that uses go before their definitions.
    fn rewrite_ops(&mut self) {
        let values = first_values(&self.module, self.entry);
        let mut position = self.module.op_count();
        while position > 0 && Instant::now() < self.deadline {
            position = position.min(self.module.op_count()) - 1;
            let Some(op): Option<Op> = surgery::op_at(&self.module, position).cloned() else { continue };
            let mut extended = self.module.clone();
            for rewrite::Replacement { ops, results } in rewrite::replacements(&mut extended, &op, &values) {
                let mut candidate = extended.clone();
                surgery::replace(&mut candidate, position, ops, &results);
                if self.propose(candidate) {
                    break;
                }
            }
        }
    }

    fn shorten_signatures(&mut self) {
        let values = first_values(&self.module, self.entry);
        let functions = self.module.body().iter().filter(|op| &*op.name == "func.func" && op.blocks().next().is_some());
        for name in functions.filter_map(Op::symbol_name).map(str::to_owned).collect::<Vec<_>>() {
            let (inputs, results) = signatures::arity(&self.module, &name);
            for position in (0..results).rev() {
                signatures::without_result(&self.module, &name, position).map(|candidate| self.propose(candidate));
            }
            for position in (0..inputs).rev() {
                signatures::without_argument(&self.module, &name, position, &values)
                    .map(|candidate| self.propose(candidate));
            }
        }
    }
}
