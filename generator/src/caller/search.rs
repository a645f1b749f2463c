//! Searching for inputs on which a function is defined.

use super::inputs::Chooser;
use plumb_ir::{DYNAMIC, Module, Type};
use plumb_oracle::{Cause, Input, InputValue, Options, Run};
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Most functions are defined on a good part of the inputs. One that is on none of these needs a caller of its own.
const MOST_TRIES: usize = 400;
/// The first try has the oracle's whole budget. An extreme bound makes a loop that never ends, so later ones get less.
const STEPS_OF_A_LATER_TRY: u64 = 50_000;
/// No try begins after so many steps in all.
const MOST_STEPS: u64 = 8_000_000;
/// Each input that is kept is run again after every pass, in far more steps once it is lowered.
const MOST_STEPS_KEPT: u64 = 500_000;
/// Lowered code loops over what the source takes as a whole, and each element of a result is compared.
const STEPS_KEPT_PER_ELEMENT: u64 = 4;
/// If no input has worked after this many tries, an op that the oracle lacks is taken to be on every path.
const TRIES_OF_AN_UNSUPPORTED_FUNCTION: usize = 20;
/// A brief search divides its budgets of steps by this.
const BRIEF_DIVISOR: u64 = 20;
/// The seed picks one of this many starting points in the chooser's cycle of sizes and magnitudes.
const STARTING_POINTS: u64 = 30;

#[derive(Clone, Copy)]
pub enum Effort {
    /// For a check. The inputs depend on nothing but the function.
    Full,
    /// This many inputs on which the function is defined, if they can be found, whatever they cost.
    Count(usize),
    /// For one case of many. There are at most `count`, and other ones for each seed.
    Brief { seed: u64, count: usize },
}

impl Effort {
    fn seed(self) -> u64 {
        match self {
            Self::Full | Self::Count(_) => 1,
            Self::Brief { seed, .. } => seed,
        }
    }

    fn tries(self) -> usize {
        match self {
            Self::Full => MOST_TRIES,
            Self::Count(count) => MOST_TRIES.max(4 * count),
            Self::Brief { count, .. } => 4 * count,
        }
    }

    /// The part of a full search's budget of steps that this effort gets.
    fn share_of(self, steps: u64) -> u64 {
        match self {
            Self::Full | Self::Count(_) => steps,
            Self::Brief { .. } => steps / BRIEF_DIVISOR,
        }
    }
}

/// What the tries so far have found and cost.
#[derive(Default)]
struct Search {
    undisputed: Vec<Input>,
    disputed: Vec<Input>,
    /// The failed run that best explains why no input was found.
    most_telling: Option<Run>,
    /// The steps of all runs.
    steps: u64,
    /// What running the kept inputs again will cost.
    steps_kept: u64,
    /// The steps of the longest run that has ended normally.
    longest: u64,
}

impl Search {
    fn keep(&mut self, input: Input, run: &Run) {
        self.longest = self.longest.max(run.steps);
        let elements: usize = run.end.iter().flatten().map(|result| result.elements.len()).sum();
        self.steps_kept += run.steps + STEPS_KEPT_PER_ELEMENT * elements as u64;
        if run.disputes.is_empty() && !input.aliases() {
            self.undisputed.push(input);
        } else {
            self.disputed.push(input);
        }
    }

    /// That one input is unsupported says more than that others are undefined.
    fn note_failure(&mut self, run: Run) {
        let is_undefined = |run: &Run| run.end.as_ref().is_err_and(|stop| stop.is_undefined());
        if self.most_telling.as_ref().is_none_or(|earlier| is_undefined(earlier) && !is_undefined(&run)) {
            self.most_telling = Some(run);
        }
    }

    fn has_enough(&self, effort: Effort) -> bool {
        let found = self.undisputed.len() + self.disputed.len();
        match effort {
            Effort::Count(count) if self.steps_kept > 0 => found >= count,
            Effort::Brief { count, .. } if found >= count => true,
            _ => self.steps > effort.share_of(MOST_STEPS) || self.steps_kept > effort.share_of(MOST_STEPS_KEPT),
        }
    }
}

/// The inputs on which the function is defined, or else the most telling run. Those that rest on a disputed reading, as
/// aliased arguments do, come last. A function that is too large for the oracle gets the first try, for native code.
pub(super) fn defined_inputs(
    module: &Module,
    function: &str,
    parameters: &[Type],
    effort: Effort,
) -> Result<Vec<Input>, Box<Run>> {
    let mut chooser = Chooser::new(&[module], effort.seed());
    let start = (effort.seed().wrapping_sub(1) % STARTING_POINTS) as usize;
    let mut search = Search::default();
    let mut tried = HashSet::new();
    let mut first = None;
    let mut is_too_large = false;
    for number in (0..effort.tries()).take_while(|_| !plumb_sandbox::is_cancelled()) {
        let input = chooser.inputs(parameters, start + number);
        if !tried.insert(fingerprint(&input)) {
            continue;
        }
        first.get_or_insert_with(|| input.clone());
        let budget = if number == 0 {
            effort.share_of(Options::default().steps)
        } else {
            STEPS_OF_A_LATER_TRY + 2 * search.longest
        };
        let options = Options { steps: budget, ..Options::default() };
        let Ok(run) = plumb_oracle::call(module, function, &input, options) else { continue };
        search.steps += run.steps;
        match &run.end {
            Ok(_) => search.keep(input, &run),
            Err(stop) => {
                is_too_large |= number == 0 && matches!(stop.cause, Cause::Limit(_));
                let is_hopeless = matches!(stop.cause, Cause::Unsupported(_))
                    && number > TRIES_OF_AN_UNSUPPORTED_FUNCTION
                    && search.steps_kept == 0;
                search.note_failure(run);
                if is_hopeless {
                    break;
                }
            }
        }
        // With no size or bound left to choose, another try is as large.
        if search.has_enough(effort) || (is_too_large && parameters.iter().all(has_a_static_shape)) {
            break;
        }
    }
    let mut inputs = search.undisputed;
    inputs.extend(search.disputed);
    if is_too_large && inputs.is_empty() && !matches!(effort, Effort::Brief { .. }) {
        inputs.extend(first);
    }
    if inputs.is_empty() { Err(Box::new(search.most_telling.unwrap_or_default())) } else { Ok(inputs) }
}

/// A hash that tells apart the inputs of one function.
pub(super) fn fingerprint(input: &Input) -> u64 {
    let mut hasher = DefaultHasher::new();
    for InputValue { shape, layout, elements, same_as, alignment, .. } in &input.0 {
        let layout = layout.as_ref().map(|layout| (layout.offset, &layout.strides));
        (shape, layout, elements, same_as, alignment).hash(&mut hasher);
    }
    hasher.finish()
}

fn has_a_static_shape(ty: &Type) -> bool {
    ty.shape().is_some_and(|shape| !shape.contains(&DYNAMIC))
}
