//! Steering by what the compiler has run: which cases to mutate, in which way, and which passes to draw.

mod source;

pub use source::Guided;

use crate::config::PLAN_BYTES;
use crate::{Feedback, Seed, TestCase};
use fastrand::Rng;
use plumb_coverage::Gain;
use plumb_lowering::{Pass, Pipeline};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Until then most cases reach something new, and a mutant is no better than a fresh one.
const UNGUIDED_CASES: u64 = 2_000;

/// They take some 60 MB. The least promising make way.
const MOST_PARENTS: usize = 4_000;

/// The share of the cases that are those of an unguided campaign. A fault may need only other values in code that has
/// been reached, which no feedback shows.
const SHARE_OF_FRESH: f64 = 0.2;

/// Each other strategy keeps about this share, so that it is noticed when it begins to pay.
const LEAST_SHARE: f64 = 0.04;

/// About so many of its latest cases make up the yield of a strategy, and of a pass.
const MEMORY_OF_A_STRATEGY: f64 = 1_000.0;
const MEMORY_OF_A_PASS: f64 = 200.0;

/// A new silent finding is some tens of times as rare as a case that reaches new code, which gets about 2.
const REWARD_OF_A_MISCOMPILE: f64 = 30.0;

/// The average program, and what a case costs whatever its size, such as for setting its passes up.
const OPS_OF_A_FRESH_CASE: usize = 70;
const OPS_OF_THE_OVERHEAD: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Strategy {
    /// The case that an unguided campaign has.
    Fresh,
    /// Its program, with passes that have lately paid.
    ChosenPasses,
    /// A new program with the dialects, the types and the weights of recipes that a parent has.
    SameRecipes,
    /// A parent's program, with passes that have lately paid.
    OtherPasses,
    /// A parent with a few statements written anew.
    EditedBytes,
    /// A parent with the edits that a user's functions get.
    EditedIr,
}

const GUIDED: [Strategy; 5] =
    [Strategy::ChosenPasses, Strategy::SameRecipes, Strategy::OtherPasses, Strategy::EditedBytes, Strategy::EditedIr];

/// A case that was the first to reach something.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Parent {
    /// In generic form.
    #[serde(skip)]
    pub program: String,
    pub entry: String,
    pub optimizations: String,
    /// Its place in the campaign. What is first reached late is rarely reached.
    pub number: u64,
    pub gain: Gain,
    /// Those that it is made from. An edited program has only those that chose its passes.
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

/// All jobs of a campaign share it.
#[derive(Default)]
pub struct Guide(Mutex<Experience>);

#[derive(Default)]
struct Experience {
    parents: Vec<Family>,
    strategies: HashMap<Strategy, Yield>,
    passes: HashMap<String, Yield>,
}

struct Family {
    parent: Arc<Parent>,
    /// It falls with each child.
    promise: f64,
    children: u32,
}

/// The reward of a case, on average over the latest.
#[derive(Clone, Copy, Default)]
struct Yield {
    reward: f64,
    cases: f64,
    /// This count does not fade.
    cases_in_all: f64,
}

impl Yield {
    fn note(&mut self, reward: f64, memory: f64) {
        let fading = 1.0 - 1.0 / memory;
        self.reward = self.reward * fading + reward;
        self.cases = self.cases * fading + 1.0;
        self.cases_in_all += 1.0;
    }

    /// What has seldom been tried is taken to be good.
    fn expected(self) -> f64 {
        (self.reward + 1.0) / (self.cases + 1.0)
    }

    /// A small pass soon has no new code to reach, and may still be wrong on other values. So the fewer cases it has had,
    /// the more it is wanted.
    fn with_bonus_for_rarity(self) -> f64 {
        self.expected() + 2.0 / (self.cases_in_all + 1.0).sqrt()
    }
}

/// A hundred new blocks are one new function, and not a hundred discoveries.
fn reward(gain: Gain) -> f64 {
    (gain.blocks as f64 + 4.0 * gain.rewrites as f64 + 0.25 * gain.pairs as f64).ln_1p()
}

/// Faults come in clusters: a pass with one has more, in code that has long been reached.
fn reward_of(feedback: Feedback) -> f64 {
    reward(feedback.gain) + if feedback.has_a_new_miscompile { REWARD_OF_A_MISCOMPILE } else { 0.0 }
}

/// About how many fresh cases a program costs as much as. Unlike a clock, its size is the same in every run.
fn cost(ops: usize) -> f64 {
    (OPS_OF_THE_OVERHEAD + ops) as f64 / (OPS_OF_THE_OVERHEAD + OPS_OF_A_FRESH_CASE) as f64
}

/// A position, drawn in proportion to its weight.
fn by_weight(weights: &[f64], random: &mut Rng) -> Option<usize> {
    let mut ticket = random.f64() * weights.iter().sum::<f64>();
    for (position, &weight) in weights.iter().enumerate() {
        if ticket < weight {
            return Some(position);
        }
        ticket -= weight;
    }
    None
}

impl Parent {
    pub fn of(case: &TestCase, number: u64, gain: Gain) -> Self {
        Self {
            program: case.program.to_string(),
            entry: case.entry.clone(),
            optimizations: Pipeline(case.plan.optimizations.clone()).to_string(),
            number,
            gain,
            bytes: case.bytes.clone(),
        }
    }

    fn is_from_bytes(&self) -> bool {
        self.bytes.len() > PLAN_BYTES
    }
}

impl Guide {
    fn experience(&self) -> MutexGuard<'_, Experience> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, parent: Parent) {
        let parents = &mut self.experience().parents;
        // Generic form has about a line for each op. A large program is likelier to have reached something, by its
        // size alone, and its children cost more.
        let handicap = cost(parent.program.lines().count()).powi(2);
        let promise = reward(parent.gain) * (parent.number + 1) as f64 / handicap;
        parents.push(Family { parent: Arc::new(parent), promise, children: 0 });
        if parents.len() > MOST_PARENTS {
            let by_weight = |a: &usize, b: &usize| parents[*a].weight().total_cmp(&parents[*b].weight());
            (0..parents.len()).min_by(by_weight).map(|least| parents.swap_remove(least));
        }
    }

    /// Keeps the case if it has reached something. The mutants of one with a fault would mostly repeat that fault.
    pub(crate) fn learn(&self, case: &TestCase, number: u64, feedback: Feedback) {
        if feedback.gain != Gain::default() && !feedback.has_a_fault {
            self.keep(Parent::of(case, number, feedback.gain));
        }
        let passes = &mut self.experience().passes;
        for pass in &case.plan.optimizations {
            passes.entry(pass.name.clone()).or_default().note(reward_of(feedback), MEMORY_OF_A_PASS);
        }
    }

    fn credit(&self, strategy: Strategy, ops: usize, feedback: Feedback) {
        let reward = reward_of(feedback) / cost(ops);
        self.experience().strategies.entry(strategy).or_default().note(reward, MEMORY_OF_A_STRATEGY);
    }

    fn strategy(&self, number: u64, random: &mut Rng) -> Strategy {
        if number < UNGUIDED_CASES || random.f64() < SHARE_OF_FRESH {
            return Strategy::Fresh;
        }
        let strategies = &self.experience().strategies;
        let merits = GUIDED.map(|strategy| strategies.get(&strategy).copied().unwrap_or_default().expected().powi(2));
        let least = LEAST_SHARE * merits.iter().sum::<f64>();
        by_weight(&merits.map(|merit| merit + least), random).map_or(Strategy::Fresh, |position| GUIDED[position])
    }

    fn parent(&self, suits: fn(&Parent) -> bool, random: &mut Rng) -> Option<Arc<Parent>> {
        let parents = &mut self.experience().parents;
        let weight = |family: &Family| if suits(&family.parent) { family.weight() } else { 0.0 };
        let position = by_weight(&parents.iter().map(weight).collect::<Vec<_>>(), random)?;
        parents[position].children += 1;
        Some(parents[position].parent.clone())
    }

    /// Any parent, to lend pieces to another.
    fn donor(&self, random: &mut Rng) -> Option<Arc<Parent>> {
        random.choice(&self.experience().parents).map(|family| family.parent.clone())
    }

    /// A function for a family of mutants to start from, in place of one of the user's.
    pub(crate) fn founder(&self, number: u64, random: &mut Rng) -> Option<Seed> {
        if number < UNGUIDED_CASES || random.bool() {
            return None;
        }
        let parent = self.parent(|_| true, random)?;
        Some(Seed::new(&plumb_ir::read(&parent.program).ok()?, &parent.entry, parent.optimizations.parse().ok()?))
    }

    /// The reward to be expected of a case with these passes.
    fn promise_of(&self, optimizations: &[Pass]) -> f64 {
        let passes = &self.experience().passes;
        let expected = |pass: &Pass| passes.get(&pass.name).copied().unwrap_or_default().with_bonus_for_rarity();
        optimizations.iter().map(expected).sum::<f64>() / optimizations.len().max(1) as f64
    }
}

impl Family {
    fn weight(&self) -> f64 {
        self.promise / f64::from(1 + self.children)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEW_CODE: Gain = Gain { blocks: 10, rewrites: 0, pairs: 0 };

    #[test]
    fn a_parent_that_was_found_late_gets_more_children() {
        let guide = Guide::default();
        for number in [100, 10_000] {
            guide.keep(Parent { number, gain: NEW_CODE, ..Parent::default() });
        }
        let random = &mut Rng::with_seed(1);
        let late = (0..200).filter(|_| guide.parent(|_| true, random).unwrap().number == 10_000).count();
        assert!((160..200).contains(&late), "{late}");
    }

    #[test]
    fn a_kept_program_founds_a_family_under_another_name_than_that_of_the_entry() {
        let guide = Guide::default();
        let program = TestCase::numbered(1, 0, &crate::Config::with_ops(10)).program.to_string();
        guide.keep(Parent { program, entry: crate::caller::ENTRY.into(), gain: NEW_CODE, ..Parent::default() });
        let random = &mut Rng::with_seed(1);
        let founder = (0..20).find_map(|_| guide.founder(UNGUIDED_CASES, random)).unwrap();
        assert_eq!(founder.function, "original_main");
    }

    #[test]
    fn of_two_parents_that_have_reached_as_much_the_smaller_gets_more_children() {
        let guide = Guide::default();
        for ops in [40, 160] {
            guide.keep(Parent { program: "op\n".repeat(ops), gain: NEW_CODE, ..Parent::default() });
        }
        let random = &mut Rng::with_seed(1);
        let small = (0..200).filter(|_| guide.parent(|_| true, random).unwrap().program.lines().count() == 40).count();
        assert!((135..165).contains(&small), "{small}");
    }

    #[test]
    fn the_strategy_that_pays_gets_most_cases_and_none_dies_out() {
        let guide = Guide::default();
        let random = &mut Rng::with_seed(1);
        assert!((0..UNGUIDED_CASES).all(|number| guide.strategy(number, random) == Strategy::Fresh));
        let mut counts: HashMap<Strategy, usize> = HashMap::new();
        for _ in 0..2_000 {
            let strategy = guide.strategy(UNGUIDED_CASES, random);
            let gain = if strategy == Strategy::EditedIr { NEW_CODE } else { Gain::default() };
            guide.credit(strategy, OPS_OF_A_FRESH_CASE, Feedback { gain, ..Feedback::default() });
            *counts.entry(strategy).or_default() += 1;
        }
        assert!(counts[&Strategy::EditedIr] > 1_200 && counts[&Strategy::Fresh] > 300, "{counts:?}");
        assert!(GUIDED.iter().all(|strategy| counts[strategy] > 20), "{counts:?}");
    }

    #[test]
    fn a_pass_that_has_stopped_paying_ranks_below_one_that_pays_and_one_that_is_untried() {
        let guide = Guide::default();
        let [spent, seldom, paying, untried] =
            ["spent", "seldom", "paying", "untried"].map(|name| [Pass::new(name, "")]);
        let learn = |passes: &[Pass], gain| {
            guide.learn(
                &TestCase::new(Default::default(), passes),
                0,
                Feedback { gain, has_a_fault: true, ..Feedback::default() },
            )
        };
        (0..50).for_each(|_| learn(&spent, NEW_CODE));
        (0..20_000).for_each(|_| learn(&spent, Gain::default()));
        (0..400).for_each(|_| learn(&seldom, Gain::default()));
        (0..1_000).for_each(|case| learn(&paying, if case % 20 == 0 { NEW_CODE } else { Gain::default() }));
        assert!(5.0 * guide.promise_of(&spent) < guide.promise_of(&paying).min(guide.promise_of(&untried)));
        assert!(2.0 * guide.promise_of(&spent) < guide.promise_of(&seldom));
        assert!(guide.parent(|_| true, &mut Rng::with_seed(1)).is_none(), "a case with a fault is no parent");
    }

    #[test]
    fn a_pass_with_a_new_miscompile_ranks_above_one_with_only_repeats() {
        let guide = Guide::default();
        let [fruitful, repeating] = ["fruitful", "repeating"].map(|name| [Pass::new(name, "")]);
        for case in 0..1_000 {
            for (passes, has_a_new_miscompile) in [(&fruitful, case == 900), (&repeating, false)] {
                let feedback = Feedback { has_a_fault: true, has_a_new_miscompile, ..Feedback::default() };
                guide.learn(&TestCase::new(Default::default(), passes), case, feedback);
            }
        }
        assert!(guide.promise_of(&fruitful) > 2.0 * guide.promise_of(&repeating));
    }
}
