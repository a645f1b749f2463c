//! Inputs beyond those of a case, for a function whose compiled form is at hand. They are not known to be defined.

use super::boundaries::boundaries;
use super::inputs::Chooser;
use super::search::fingerprint;
use plumb_ir::{DYNAMIC, Module, Type};
use plumb_oracle::{Input, InputValue};
use std::collections::HashSet;

/// Arguments of up to this many bits in all are tried exhaustively, which takes 65,536 inputs.
const MOST_BITS: u32 = 16;

/// The search for boundaries takes some hundreds of runs, so it is made only if about as many inputs are wanted.
const LEAST_TRIES_WITH_BOUNDARIES: usize = 500;

/// Most draws for a lone scalar repeat an edge value, so each new input may take this many.
const DRAWS_FOR_A_TRY: usize = 10;

/// All the inputs that a function has, if they are few. A memref has too many: it may lie anywhere.
pub fn every_input(parameters: &[Type]) -> Option<impl ExactSizeIterator<Item = Input>> {
    let mut bits = 0_u32;
    let mut arguments = Vec::new();
    for ty in parameters {
        let shape = if ty.shaped().is_some() { ty.shape()? } else { &[] };
        if matches!(ty, Type::MemRef(_)) || shape.contains(&DYNAMIC) {
            return None;
        }
        let count = u32::try_from(shape.iter().product::<i64>()).ok()?;
        let width = ty.element().width()?;
        bits = bits.saturating_add(count.saturating_mul(width));
        arguments.push((ty, count, width));
    }
    // Each element takes its bits from the low end of `number`.
    let input = move |mut number: u32| {
        let mut take = |width: u32| {
            let own = number % (1 << width);
            number >>= width;
            u128::from(own)
        };
        let value = |&(ty, count, width): &(&Type, u32, u32)| InputValue {
            element: ty.element().clone(),
            shape: ty.shape().map(Vec::from),
            layout: None,
            elements: (0..count).map(|_| take(width)).collect(),
            same_as: None,
            alignment: None,
        };
        Input(arguments.iter().map(value).collect())
    };
    (bits <= MOST_BITS).then(|| (0..1_u32 << bits).map(input))
}

/// Up to `tries` new inputs that lean towards the constants of both sides, after those at the boundaries of their
/// comparisons.
///
/// The source is defined on the inputs in `known`. `steps_to_bisect` is the budget for one run of the search for
/// boundaries, or `None` if that search would cost too much.
pub fn further_inputs<'a>(
    sides: [&'a Module; 2],
    entry: &str,
    parameters: &'a [Type],
    known: &[Input],
    tries: usize,
    steps_to_bisect: Option<u64>,
) -> impl Iterator<Item = Input> + use<'a> {
    let mut seen: HashSet<u64> = known.iter().map(fingerprint).collect();
    let seed = known.last().map_or(0, fingerprint);
    let mut chooser = Chooser::new(&sides, seed);
    let steps = steps_to_bisect.filter(|_| tries >= LEAST_TRIES_WITH_BOUNDARIES);
    let at_boundaries = steps.map(|steps| boundaries(sides, entry, known, steps)).unwrap_or_default();
    let count = at_boundaries.len() + tries;
    let chosen = (1..=DRAWS_FOR_A_TRY * tries).map(move |number| chooser.inputs(parameters, number));
    at_boundaries.into_iter().chain(chosen).filter(move |input| seen.insert(fingerprint(input))).take(count)
}
