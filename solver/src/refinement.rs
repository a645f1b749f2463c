//! From two functions to an answer: the questions that are put to Z3, in order.

use crate::Answer;
use crate::arguments::{Arguments, Placement};
use crate::choices::Chooser;
use crate::outcome::Outcome;
use crate::term::{Assignment, Term};
use crate::value::{float_kind, lane_types};
use crate::why::{Result, Why};
use crate::z3::Z3;
use plumb_ir::{FunctionType, Module, Op, Type};
use plumb_oracle::{Input, find_entry, follows_convention, signature};

/// How many inputs are tried in search of one on which the source is defined, before Z3 is asked for one.
const GUESSES: u128 = 32;

/// A module and its entry.
type Side<'m> = (&'m Module, &'m Op);

/// Both sides, called with the same arguments.
struct Calls {
    arguments: Arguments,
    source: Outcome,
    target: Outcome,
}

pub(crate) fn decide(z3: &mut Z3, source: &Module, target: &Module, entry: &str) -> Result<Answer> {
    let source = (source, find_entry(source, entry).map_err(|_| Why::NoEntry)?);
    let target = (target, find_entry(target, entry).map_err(|_| Why::NoEntry)?);
    ensure_same_signature(&signature(source.0, source.1), &signature(target.0, target.1))?;

    let apart = Calls::new(source, target, Placement::Apart)?;
    if let Some(input) = apart.counterexample(z3)? {
        return Ok(Answer::Counterexample(input));
    }
    if apart.depends_on_placement()
        && let Some(input) = Calls::new(source, target, Placement::Anywhere)?.counterexample(z3)?
    {
        return Ok(Answer::Counterexample(input));
    }
    if can_hold(z3, apart.source.is_meaningful())? { Ok(Answer::Proved) } else { Err(Why::NothingDefined) }
}

impl Calls {
    fn new(source: Side, target: Side, placement: Placement) -> Result<Self> {
        let arguments = Arguments::new(&signature(source.0, source.1).inputs, placement)?;
        let mut chooser = Chooser::Target(Vec::new());
        let target = Outcome::of_call(target.0, target.1, &arguments, &mut chooser)?;
        let source = Outcome::of_call(source.0, source.1, &arguments, &mut chooser.follower())?;
        Ok(Self { arguments, source, target })
    }

    /// Buffers that are only read may overlap freely: that is no different from their having the same contents.
    fn depends_on_placement(&self) -> bool {
        self.arguments.memrefs().count() > 1 && (self.source.writes_arguments || self.target.writes_arguments)
    }

    /// `None` if the target refines the source on all of these arguments.
    fn counterexample(&self, z3: &mut Z3) -> Result<Option<Input>> {
        let is_violated = self.source.is_violated_by(&self.target)?;
        let Some(mut model) = z3.satisfy(is_violated)? else { return Ok(None) };
        let is_replayable = !self.source.is_open & !self.target.is_open & self.arguments.are_expressible();
        if !model.satisfies(is_replayable) {
            model = z3.satisfy(is_violated & is_replayable)?.ok_or(Why::NotReplayable)?;
        }
        Ok(Some(self.arguments.input(&model)))
    }
}

/// The target may differ only as lowering to `llvm` makes it: `index` becomes `i64`, and results become one struct.
fn ensure_same_signature(source: &FunctionType, target: &FunctionType) -> Result<()> {
    let kinds = |types: &[Type]| types.iter().map(std::mem::discriminant).collect::<Vec<_>>();
    let shaped = |types: &[Type]| types.iter().filter(|ty| ty.shaped().is_some()).cloned().collect::<Vec<_>>();
    let formats = |types: &[Type]| -> Result<Vec<_>> {
        let lanes = types.iter().map(lane_types).collect::<Result<Vec<_>>>()?;
        Ok(lanes.concat().into_iter().map(float_kind).collect())
    };
    let is_same = formats(&source.inputs)? == formats(&target.inputs)?
        && formats(&source.results)? == formats(&target.results)?
        && kinds(&shaped(&source.inputs)) == kinds(&shaped(&target.inputs))
        && follows_convention(source, target);
    if is_same { Ok(()) } else { Err(Why::SignaturesDiffer) }
}

/// Most conditions of this kind hold on most inputs, so a few guesses save a run of Z3.
fn can_hold(z3: &mut Z3, condition: Term) -> Result<bool> {
    let variables = condition.variables();
    for round in 0..GUESSES {
        let guess: Assignment =
            variables.iter().zip(0..).map(|(&own, position)| (own, guess(round, position))).collect();
        if guess.satisfies(condition) {
            return Ok(true);
        }
    }
    Ok(z3.satisfy(condition)?.is_some())
}

/// Small numbers, which are all the same in the first rounds.
fn guess(round: u128, position: u128) -> u128 {
    (round + position * (round / 4)) % (round + 2)
}
