//! Cases from a user's own functions. Each comes once as it is, and then in families of mutants.
//!
//! A family starts from one function and has a few generations. The parents of each are the earlier members that the
//! passes still rewrite and that are still defined. Unguided, it depends on the seed and on its number alone.

mod control;
mod dataflow;
mod edges;
mod editor;
mod edits;
mod memory;
mod numbers;
mod siblings;
mod splice;
mod types;

use crate::caller::{self, Effort};
use crate::config::{INPUTS, ONE_IN_SEARCHED_CLOSELY, PLAN_BYTES};
use crate::inputs::random_for;
use crate::{CaseSource, Config, Feedback, Guide, NoCase, Scrutiny, TestCase};
use arbitrary::Unstructured;
use fastrand::Rng;
use plumb_ir::Module;
use plumb_lowering::{Compiler, Ir, Meaning, Pass, Pipeline, Plan, Platform, Settings, Trial, has_kernels};
use plumb_sandbox::Limits;
use std::collections::HashSet;

const GENERATIONS: usize = 4;
/// How many mutants a generation has.
const GENERATION: usize = 16;
const FAMILY: u64 = (GENERATIONS * GENERATION) as u64;

/// How many edits make a child, drawn from this list. Most faults are one edit away from a test.
const EDITS: [usize; 6] = [1, 1, 1, 2, 2, 3];

/// How often a generation is filled up, since some edits do not verify and some repeat others.
const ROUNDS: usize = 4;

/// So many functions are drawn for a family, in search of one that the passes change.
const FOUNDERS: usize = 4;

/// The size of a generated program that lends pieces to a family.
const OPS_OF_A_DONOR: usize = 15;

/// A function of the user's, with what it needs of its module and with the passes that its file names.
#[derive(Clone)]
pub struct Seed {
    /// In generic form, which threads can share.
    module: String,
    pub(crate) function: String,
    passes: Pipeline,
}

impl Seed {
    pub fn new(module: &Module, function: &str, passes: Pipeline) -> Self {
        let (mut module, function) = caller::apart(module, function);
        caller::make_public(&mut module, &function);
        Self { module: module.to_string(), function, passes }
    }

    /// Whether the oracle finds an input on which it can run the function.
    pub fn can_run(&self, meaning: &Meaning) -> bool {
        let effort = Effort::Brief { seed: 1, count: 4 * INPUTS };
        self.read().is_some_and(|module| !caller::inputs_for(&module, &self.function, meaning, effort).is_empty())
    }

    fn read(&self) -> Option<Module> {
        plumb_ir::read(&self.module).ok()
    }
}

pub struct Mutants<'a> {
    seeds: &'a [Seed],
    config: &'a Config,
    meaning: Meaning,
    /// The compiler's limits for IR of a given size in bytes.
    limits: fn(usize) -> Limits,
    random_seed: u64,
    /// The distance between the case numbers that are asked for. It is more than 1 in a shard.
    stride: u64,
    guide: Option<&'a Guide>,
    /// The number of the latest family, and its members that have not been asked for.
    family: Option<(u64, Vec<Option<TestCase>>)>,
}

impl<'a> Mutants<'a> {
    pub fn new(
        seeds: &'a [Seed],
        config: &'a Config,
        meaning: Meaning,
        limits: fn(usize) -> Limits,
        random_seed: u64,
        stride: u64,
    ) -> Self {
        Self { seeds, config, meaning, limits, random_seed, stride, guide: None, family: None }
    }

    /// With a guide, families also start from the mutants that have reached something.
    pub fn guided_by(self, guide: Option<&'a Guide>) -> Self {
        Self { guide, ..self }
    }

    fn passes_for<'s>(&'s self, seed: &'s Seed) -> &'s [Pass] {
        if self.config.aim.is_empty() { &seed.passes.0 } else { &self.config.aim }
    }

    fn settings_for(&self, ir: &Ir) -> Settings {
        Settings { limits: (self.limits)(ir.text().len()), ..Settings::default() }
    }

    /// A function that verifies, as a case. It gets no inputs if its passes do nothing with it.
    fn case_of(&self, module: Module, ir: &Ir, seed: &Seed, compiler: &mut dyn Compiler, random: &mut Rng) -> TestCase {
        let passes = self.passes_for(seed);
        let trial = (!passes.is_empty()).then(|| {
            Trial::run(compiler, ir, passes, Trial::is_counted(&module, random.u64(..)), &self.settings_for(ir))
        });
        let mut case =
            TestCase { entry: seed.function.clone(), inputs: Vec::new(), trial, ..TestCase::new(module, passes) };
        if case.trial.as_ref().is_none_or(|trial| trial.has_an_effect) {
            self.give_inputs(&mut case, random);
        }
        if random.usize(..ONE_IN_SEARCHED_CLOSELY) == 0 {
            case.scrutiny = Scrutiny::Close;
        }
        case
    }

    fn give_inputs(&self, case: &mut TestCase, random: &mut Rng) {
        let effort = Effort::Brief { seed: random.u64(..), count: self.config.inputs.unwrap_or(INPUTS) };
        case.inputs = caller::inputs_for(&case.program, &case.entry, &self.meaning, effort);
    }

    /// The same function as a program, with its inputs written into a `main`. `None` if it has none.
    pub fn closed(&self, mut case: TestCase, number: u64) -> Option<TestCase> {
        if case.inputs.is_empty() {
            self.give_inputs(&mut case, &mut random_for(self.random_seed, number));
        }
        if case.inputs.is_empty() {
            return None;
        }
        let (closed, _) = caller::closed(&case, 0..case.inputs.len(), &self.meaning).ok()?;
        Some(closed)
    }

    fn as_it_is(&self, seed: &Seed, compiler: &mut dyn Compiler, random: &mut Rng) -> Option<TestCase> {
        let module = seed.read()?;
        let ir = Ir::of(&module);
        Some(self.case_of(module, &ir, seed, compiler, random))
    }

    /// Another of the user's functions, or a generated program.
    fn donor(&self, random: &mut Rng) -> Module {
        if let Some(seed) = random.choice(self.seeds)
            && self.seeds.len() > 1
            && random.bool()
            && let Some(other) = seed.read()
        {
            return other;
        }
        let config = Config { lacking: self.config.lacking.clone(), ..Config::with_ops(OPS_OF_A_DONOR) };
        TestCase::numbered(self.random_seed, random.u64(..), &config).program
    }

    /// The function that a family starts from.
    fn founder(&self, family: u64, compiler: &mut dyn Compiler, random: &mut Rng) -> Option<(Seed, TestCase)> {
        if let Some(kept) = self.guide.and_then(|guide| guide.founder(family * FAMILY, random)) {
            return self.as_it_is(&kept, compiler, random).map(|case| (kept, case));
        }
        let mut founder = None;
        for _ in 0..FOUNDERS.min(self.seeds.len()) {
            let seed = random.choice(self.seeds)?;
            let case = self.as_it_is(seed, compiler, random)?;
            if is_rewritten(&case, false) {
                return Some((seed.clone(), case));
            }
            founder = Some((seed.clone(), case));
        }
        founder
    }

    fn breed(&self, number: u64, compiler: &mut dyn Compiler) -> Vec<TestCase> {
        let random = &mut random_for(self.random_seed, number);
        let Some((ref seed, founder)) = self.founder(number, compiler, random) else { return Vec::new() };
        let donor = self.donor(random);
        // Nearly any pass that has patterns also folds, and so changes programs that its patterns do not match.
        let needs_a_pattern = is_rewritten(&founder, true);
        let mut seen = HashSet::from([founder.program.to_string()]);
        let mut members: Vec<TestCase> = Vec::new();
        for generation in 1..=GENERATIONS {
            let is_fit = |case: &&TestCase| {
                is_rewritten(case, needs_a_pattern) && (!case.inputs.is_empty() || founder.inputs.is_empty())
            };
            let parents: Vec<Module> =
                members.iter().filter(is_fit).chain([&founder]).map(|case| case.program.clone()).collect();
            for _ in (0..ROUNDS).take_while(|_| !plumb_sandbox::is_cancelled()) {
                let mut children = Vec::new();
                for _ in members.len()..generation * GENERATION {
                    let parent = &parents[random.usize(..parents.len())];
                    let Some(child) = mutated(parent, &seed.function, &donor, random) else { continue };
                    let ir = Ir::of(&child);
                    if seen.insert(ir.text().into()) {
                        children.push((ir, child));
                    }
                }
                self.prepare(&children, self.passes_for(seed), compiler);
                for (ir, child) in children {
                    if compiler.verify(&ir, &self.settings_for(&ir)).is_ok() {
                        members.push(self.case_of(child, &ir, seed, compiler, random));
                    }
                }
            }
        }
        members
    }

    /// Announces the children, so that a driver that starts `mlir-opt` can take them all in one process.
    fn prepare(&self, children: &[(Ir, Module)], passes: &[Pass], compiler: &mut dyn Compiler) {
        let jobs: Vec<_> = children.iter().flat_map(|(ir, _)| [(ir.text(), &[][..]), (ir.text(), passes)]).collect();
        if let Some(longest) = jobs.iter().map(|job| job.0.len()).max() {
            compiler.prepare(&jobs, (self.limits)(longest));
        }
    }

    fn member(&mut self, number: u64, compiler: &mut dyn Compiler) -> Option<TestCase> {
        let place = number / self.stride;
        let family = place / FAMILY * self.stride + number % self.stride;
        if self.family.as_ref().is_none_or(|latest| latest.0 != family) {
            // If breeding panics, it is not tried again for each member.
            self.family = Some((family, Vec::new()));
            self.family = Some((family, self.breed(family, compiler).into_iter().map(Some).collect()));
        }
        self.family.as_mut()?.1.get_mut((place % FAMILY) as usize)?.take()
    }

    /// The function as a program, with passes and a lowering as a generated one gets them.
    fn with_drawn_passes(&self, case: &TestCase, number: u64) -> Option<TestCase> {
        let closed = self.closed(case.clone(), number)?;
        let mut bytes = [0; PLAN_BYTES];
        random_for(self.random_seed, number).fill(&mut bytes);
        let drawn =
            Plan::choose(&mut Unstructured::new(&bytes), &closed.program, &self.config.offer, &Platform::default());
        Some(TestCase { plan: Plan::of(&drawn.optimizations), ..closed })
    }
}

impl CaseSource for Mutants<'_> {
    fn case(&mut self, number: u64, compiler: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>> {
        let draws_passes = self.config.aim.is_empty();
        let case = match self.seeds.get(number as usize) {
            Some(seed) => {
                let random = &mut random_for(self.random_seed, number);
                let mut case = self.as_it_is(seed, compiler, random)?;
                // Where no passes are singled out, the user's own tests are for the lowering too.
                if draws_passes {
                    case.trial = None;
                }
                let effort = self.config.inputs.map_or(Effort::Full, Effort::Count);
                case.inputs = caller::inputs_for(&case.program, &case.entry, &self.meaning, effort);
                TestCase { scrutiny: Scrutiny::Full, ..case }
            }
            None => match self.member(number, compiler) {
                Some(case) if draws_passes && (number / self.stride % 2 == 1 || case.trial.is_none()) => {
                    self.with_drawn_passes(&case, number).unwrap_or(case)
                }
                Some(case) => case,
                None => return Some(Err(NoCase::Unsupported("no new edit of the function verifies".into()))),
            },
        };
        // A device repeats the launches of one run, so the inputs of a function with kernels go into a `main`.
        let closed = if has_kernels(&case.program) { self.closed(case.clone(), number) } else { None };
        Some(Ok(closed.unwrap_or(case)))
    }

    fn batch_size(&self) -> u64 {
        FAMILY
    }

    fn learn(&mut self, number: u64, case: &TestCase, feedback: Feedback) {
        if let Some(guide) = self.guide {
            guide.learn(case, number, feedback);
        }
    }
}

pub(crate) fn mutated(parent: &Module, function: &str, donor: &Module, random: &mut Rng) -> Option<Module> {
    let mut child = edits::edited(parent, function, donor, random)?;
    for _ in 1..EDITS[random.usize(..EDITS.len())] {
        child = edits::edited(&child, function, donor, random)?;
    }
    Some(child)
}

/// Whether its passes do anything with it. With none, any function will do.
fn is_rewritten(case: &TestCase, needs_a_pattern: bool) -> bool {
    case.trial
        .as_ref()
        .is_none_or(|trial| trial.has_an_effect && (!needs_a_pattern || trial.has_applied_a_pattern() == Some(true)))
}
