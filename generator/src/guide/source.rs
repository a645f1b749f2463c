//! Making a case in each of the guide's strategies.

use super::{Guide, Parent, Strategy, by_weight};
use crate::caller::{self, ENTRY, Effort};
use crate::config::PLAN_BYTES;
use crate::mutants::mutated;
use crate::source::with_inputs_if_wanted;
use crate::{CaseSource, Config, Feedback, NoCase, TestCase, inputs};
use fastrand::Rng;
use plumb_ir::Module;
use plumb_lowering::{Compiler, Ir, Meaning, Settings, has_kernels};
use plumb_sandbox::Limits;
use std::collections::HashMap;

/// So many plans are drawn for a program, and one of them is taken by its promise.
const PLANS: usize = 8;

/// So many edits of a program are tried, since many are undefined or do not verify.
const TRIES_OF_AN_EDIT: usize = 6;

/// Programs of our own, and mutants of those that have reached something.
pub struct Guided<'a> {
    guide: &'a Guide,
    config: &'a Config,
    seed: u64,
    /// What the compiler gets for so many bytes of IR.
    limits: fn(usize) -> Limits,
    /// For each case of which nothing has been heard yet.
    strategies: HashMap<u64, Strategy>,
}

impl<'a> Guided<'a> {
    pub fn new(guide: &'a Guide, config: &'a Config, seed: u64, limits: fn(usize) -> Limits) -> Self {
        Self { guide, config, seed, limits, strategies: HashMap::new() }
    }

    /// `None` if no parent suits the strategy.
    fn by(&self, strategy: Strategy, fresh: &[u8], compiler: &mut dyn Compiler, random: &mut Rng) -> Option<TestCase> {
        let written = |bytes: &[u8]| TestCase::from_bytes(bytes, self.config);
        let mut bytes_of_a_parent = || Some(self.guide.parent(Parent::is_from_bytes, random)?.bytes.clone());
        Some(match strategy {
            Strategy::Fresh => written(fresh),
            Strategy::ChosenPasses => self.with_chosen_passes(written(fresh), random),
            Strategy::SameRecipes => written(&inputs::with_outline_of(&bytes_of_a_parent()?, fresh)),
            Strategy::OtherPasses => self.with_chosen_passes(written(&bytes_of_a_parent()?), random),
            Strategy::EditedBytes => {
                let mut bytes = bytes_of_a_parent()?;
                inputs::mutate(&mut bytes, fresh.len(), random);
                written(&bytes)
            }
            Strategy::EditedIr => self.edited(compiler, random)?,
        })
    }

    fn with_chosen_passes(&self, mut case: TestCase, random: &mut Rng) -> TestCase {
        let mut choices = Vec::new();
        for _ in 0..PLANS {
            inputs::redraw_passes(&mut case.bytes, random);
            case.replan(self.config);
            choices.push((self.guide.promise_of(&case.plan.optimizations).powi(2), case.bytes.clone()));
        }
        let promises: Vec<f64> = choices.iter().map(|choice| choice.0).collect();
        case.bytes = choices.swap_remove(by_weight(&promises, random).unwrap_or(0)).1;
        case.replan(self.config);
        case
    }

    /// The passes are chosen anew from the parent's bytes, so that they are the same as far as they still suit it.
    fn edited(&self, compiler: &mut dyn Compiler, random: &mut Rng) -> Option<TestCase> {
        let is_closed = |parent: &Parent| parent.entry == ENTRY && parent.bytes.len() >= PLAN_BYTES;
        let parent = self.guide.parent(is_closed, random)?;
        let program = plumb_ir::read(&parent.program).ok().filter(|program| !has_kernels(program))?;
        let donor = plumb_ir::read(&self.guide.donor(random)?.program).ok()?;
        let mut mutants = (0..TRIES_OF_AN_EDIT).filter_map(|_| mutated(&program, ENTRY, &donor, random));
        let mutant = mutants.find(|mutant| self.is_a_defined_program(mutant, compiler))?;
        let mut case = TestCase {
            bytes: parent.bytes[..PLAN_BYTES].into(),
            platform: Some(Default::default()),
            ..TestCase::new(mutant, &[])
        };
        case.replan(self.config);
        Some(case)
    }

    fn is_a_defined_program(&self, module: &Module, compiler: &mut dyn Compiler) -> bool {
        let entry = module.symbol(ENTRY).and_then(|main| main.blocks().next());
        if !entry.is_some_and(|block| block.arguments.is_empty()) || module.op_count() > 2 * self.config.ops.end() {
            return false;
        }
        let ir = Ir::of(module);
        let settings = Settings { limits: (self.limits)(ir.text().len()), ..Settings::default() };
        compiler.verify(&ir, &settings).is_ok()
            && !caller::inputs_for(module, ENTRY, &Meaning::default(), Effort::Brief { seed: 0, count: 1 }).is_empty()
    }
}

impl CaseSource for Guided<'_> {
    fn case(&mut self, number: u64, compiler: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>> {
        let random = &mut inputs::random_for(!self.seed, number);
        let fresh = inputs::numbered(self.seed, number, self.config);
        let strategy = self.guide.strategy(number, random);
        let case = match self.by(strategy, &fresh, compiler, random) {
            Some(case) => {
                self.strategies.insert(number, strategy);
                case
            }
            None => {
                self.guide.credit(strategy, 0, Default::default());
                TestCase::from_bytes(&fresh, self.config)
            }
        };
        Some(Ok(with_inputs_if_wanted(case, number, self.config)))
    }

    fn learn(&mut self, number: u64, case: &TestCase, feedback: Feedback) {
        if let Some(strategy) = self.strategies.remove(&number) {
            tracing::debug!(?strategy, gain = ?feedback.gain, "case {number}");
            self.guide.credit(strategy, case.program.op_count(), feedback);
        }
        self.guide.learn(case, number, feedback);
    }
}
