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
/// An op that the oracle lacks on so many inputs is on every path.
const TRIES_OF_AN_UNSUPPORTED_FUNCTION: usize = 20;

#[derive(Clone, Copy)]
pub enum Effort {
    /// For a check. The inputs depend on nothing but the function.
    Full,
    /// So many that the function is defined on, if they can be found, whatever they cost.
    Count(usize),
    /// For one case of many. There are at most `count`, and other ones for each seed.
    Brief { seed: u64, count: usize },
}

/// The inputs on which the function is defined, or else the most telling run. Those that rest on a disputed reading, as
/// aliased arguments do, come last. A function that is too large for the oracle gets the first try, for native code.
pub(super) fn defined_inputs(
    module: &Module,
    function: &str,
    parameters: &[Type],
    effort: Effort,
) -> Result<Vec<Input>, Box<Run>> {
    let (seed, divisor) = match effort {
        Effort::Full | Effort::Count(_) => (1, 1),
        Effort::Brief { seed, .. } => (seed, 20),
    };
    let mut chooser = Chooser::new(&[module], seed);
    let mut tried = HashSet::new();
    let mut first = None;
    let mut undisputed = Vec::new();
    let mut disputed = Vec::new();
    let mut most_telling: Option<Run> = None;
    let mut steps = 0;
    let mut steps_kept = 0;
    let mut longest = 0;
    let tries = match effort {
        Effort::Full => MOST_TRIES,
        Effort::Count(count) => MOST_TRIES.max(4 * count),
        Effort::Brief { count, .. } => 4 * count,
    };
    let mut is_too_large = false;
    for number in (0..tries).take_while(|_| !plumb_sandbox::is_cancelled()) {
        let input = chooser.inputs(parameters, number + (seed.wrapping_sub(1) % 30) as usize);
        if !tried.insert(fingerprint(&input)) {
            continue;
        }
        first.get_or_insert_with(|| input.clone());
        let budget = if number == 0 { Options::default().steps / divisor } else { STEPS_OF_A_LATER_TRY + 2 * longest };
        let options = Options { steps: budget, ..Options::default() };
        let Ok(run) = plumb_oracle::call(module, function, &input, options) else { continue };
        steps += run.steps;
        match &run.end {
            Ok(_) => {
                longest = longest.max(run.steps);
                let elements: usize = run.end.iter().flatten().map(|result| result.elements.len()).sum();
                steps_kept += run.steps + STEPS_KEPT_PER_ELEMENT * elements as u64;
                if run.disputes.is_empty() && !input.aliases() { &mut undisputed } else { &mut disputed }.push(input);
            }
            Err(stop) => {
                is_too_large |= number == 0 && matches!(stop.cause, Cause::Limit(_));
                let is_hopeless = matches!(stop.cause, Cause::Unsupported(_))
                    && number > TRIES_OF_AN_UNSUPPORTED_FUNCTION
                    && steps_kept == 0;
                // That one input is unsupported says more than that others are undefined.
                let is_undefined = |run: &Run| run.end.as_ref().is_err_and(|stop| stop.is_undefined());
                if most_telling.as_ref().is_none_or(|earlier| is_undefined(earlier) && !is_undefined(&run)) {
                    most_telling = Some(run);
                }
                if is_hopeless {
                    break;
                }
            }
        }
        let has_enough = match effort {
            Effort::Count(count) if steps_kept > 0 => undisputed.len() + disputed.len() >= count,
            Effort::Brief { count, .. } if undisputed.len() + disputed.len() >= count => true,
            _ => steps > MOST_STEPS / divisor || steps_kept > MOST_STEPS_KEPT / divisor,
        };
        // With no size or bound left to choose, another try is as large.
        if has_enough || (is_too_large && parameters.iter().all(has_a_static_shape)) {
            break;
        }
    }
    undisputed.append(&mut disputed);
    if is_too_large && undisputed.is_empty() && !matches!(effort, Effort::Brief { .. }) {
        undisputed.extend(first);
    }
    if undisputed.is_empty() { Err(Box::new(most_telling.unwrap_or_default())) } else { Ok(undisputed) }
}

/// It tells apart the inputs of one function.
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
