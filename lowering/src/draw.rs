//! Drawing the options of a pass from a case's bytes.

use crate::passes::{Row, row};
use crate::pipeline::Pass;
use arbitrary::Unstructured;

/// A number below `bound`. It is 0 once the bytes have run out.
pub(crate) fn below(bytes: &mut Unstructured, bound: usize) -> usize {
    bytes.choose_index(bound).unwrap_or(0)
}

/// The pass of this name, with some of its options.
pub(crate) fn drawn(bytes: &mut Unstructured, name: &str) -> Pass {
    with_options(bytes, row(name))
}

pub(crate) fn with_options(bytes: &mut Unstructured, row: &Row) -> Pass {
    let mut chosen = Vec::new();
    for (option, values) in row.options {
        let (omissions, option) = option.strip_prefix('!').map_or((values.len(), *option), |option| (0, option));
        let value = below(bytes, omissions + values.len()).checked_sub(omissions).map_or("", |index| values[index]);
        if !value.is_empty() {
            chosen.push(spelled(option, value));
        }
    }
    Pass::new(row.name, &chosen.join(" "))
}

fn spelled(option: &str, value: &str) -> String {
    if option.is_empty() { value.into() } else { format!("{option}={value}") }
}

/// The pass once for each value of each of its options, and once with none.
pub(crate) fn variants(row: &Row) -> Vec<Pass> {
    let mut variants = Vec::new();
    for (option, values) in row.options {
        for value in values.iter().filter(|value| !value.is_empty()) {
            variants.push(Pass::new(row.name, &spelled(option.trim_start_matches('!'), value)));
        }
    }
    variants.push(Pass::new(row.name, ""));
    variants
}
