//! Finding inputs at which a comparison changes its result, by bisecting one argument between two values that it
//! tells apart.

use super::search::fingerprint;
use plumb_ir::{Attr, Module, Op, ValueId};
use plumb_oracle::{Input, Int, Number, Options, PROBE};
use std::collections::HashSet;

/// Each takes a run of both sides for each bit of an argument.
const MOST_BISECTIONS: usize = 24;

/// How many of the known inputs are varied.
const STARTS: usize = 3;
/// How many arguments of each are varied, one at a time.
const NUMBERS: usize = 4;

/// For each comparison that a run makes, whether its first operand is less than its second, signed and unsigned.
type Orders = Vec<[bool; 2]>;

fn is_comparison(op: &Op) -> bool {
    let name = op.name.rsplit('.').next().unwrap_or_default();
    let compares = ["cmp", "icmp", "fcmp", "min", "max", "smin", "smax", "umin", "umax"];
    op.operands.len() == 2 && compares.iter().any(|start| name.starts_with(start))
}

fn probe(value: ValueId) -> Op {
    let mut probe = Op::new(PROBE).with_operands(&[value]);
    probe.attributes.set("id", Attr::i64(value.index() as i64));
    probe
}

/// The module with a probe on both operands of each comparison, or `None` if it has none.
fn probed(module: &Module) -> Option<Module> {
    if !module.has(is_comparison) {
        return None;
    }
    let mut module = module.clone();
    module.walk_mut(&mut |owner| {
        for block in owner.blocks_mut() {
            for op in std::mem::take(&mut block.ops) {
                if is_comparison(&op) {
                    block.ops.extend(op.operands.iter().map(|&operand| probe(operand)));
                }
                block.ops.push(op);
            }
        }
    });
    Some(module)
}

struct Sides<'a> {
    source: &'a Module,
    probed: Vec<Module>,
    entry: &'a str,
    steps: u64,
}

impl Sides<'_> {
    fn orders(&self, input: &Input) -> Orders {
        let options = Options { steps: self.steps, source: Some(self.source), ..Options::default() };
        let mut orders = Orders::new();
        for run in self.probed.iter().filter_map(|side| plumb_oracle::call(side, self.entry, input, options).ok()) {
            let firsts: Vec<_> = run.probes.iter().map(|probe| probe.value.as_ref()?.elements.first()).collect();
            orders.extend(firsts.chunks(2).map(|operands| match operands {
                [Some(Number::Int(lhs)), Some(Number::Int(rhs))] => {
                    [lhs < rhs, lhs.cast_unsigned() < rhs.cast_unsigned()]
                }
                [Some(Number::Float(lhs)), Some(Number::Float(rhs))] => [lhs < rhs, false],
                _ => [false; 2],
            }));
        }
        orders
    }
}

/// Inputs on either side of some boundaries. Each differs from a known one in one number.
pub(super) fn boundaries(sides: [&Module; 2], entry: &str, known: &[Input], steps: u64) -> Vec<Input> {
    let sides = Sides { source: sides[0], probed: sides.into_iter().filter_map(probed).collect(), entry, steps };
    if sides.probed.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut bisections = 0;
    for start in known.iter().take(STARTS) {
        let has_numbers = |&argument: &usize| !start.0[argument].elements.is_empty() && !start.aliases();
        for argument in (0..start.0.len()).filter(has_numbers).take(NUMBERS) {
            let Some(width) = start.0[argument].element.width() else { continue };
            let with = |bits: u128| {
                let mut input = start.clone();
                input.0[argument].elements[0] = Int::new(bits, width).unsigned();
                input
            };
            // For a fixed sign bit, an integer or a float is monotonic in its bits, so each half can be bisected.
            let least_negative = Int::min_signed(width).unsigned();
            let mut ranges = vec![(least_negative, least_negative - 1 + least_negative), (0, least_negative - 1)];
            while bisections < MOST_BISECTIONS
                && let Some((low, high)) = ranges.pop()
            {
                let at_low = sides.orders(&with(low));
                if at_low == sides.orders(&with(high)) || !seen.insert(fingerprint(&with(low))) {
                    continue;
                }
                let turn = first_where(low, high, |bits| sides.orders(&with(bits)) != at_low);
                bisections += 1;
                found.extend([turn - 1, turn, turn.wrapping_add(1)].map(with));
                ranges.insert(0, (turn, high));
            }
        }
    }
    found
}

/// A number at which `holds` turns true, where it is false at `low` and true at `high`.
fn first_where(mut low: u128, mut high: u128, holds: impl Fn(u128) -> bool) -> u128 {
    while high - low > 1 {
        let middle = low.midpoint(high);
        if holds(middle) { high = middle } else { low = middle }
    }
    high
}
