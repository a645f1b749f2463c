//! Building an instance of an op from its definition, with the toolchain's verifier for a guide.

use super::definitions::{Definition, Group};
use super::instance::Instance;
use super::values::TYPES;
use plumb_check::Tools;
use plumb_lowering::Pipeline;
use std::collections::{HashMap, HashSet};

/// A try takes a fraction of a millisecond, and lowering one that verifies up to a hundred times that.
const MOST_TRIES: usize = 1_500;
const MOST_LOWERINGS: usize = 30;

/// What has been learnt from the ops so far.
#[derive(Default)]
pub(super) struct Search {
    /// The types that a constraint has refused.
    refused: HashSet<(String, &'static str)>,
    parses: HashMap<String, bool>,
}

/// How many values a group has, and their type.
type Choice = (usize, &'static str);

impl Search {
    /// Whether the toolchain reads this attribute or type at all.
    pub fn parses(&mut self, tools: &mut Tools, value: &str) -> bool {
        *self
            .parses
            .entry(value.into())
            .or_insert_with(|| tools.read(format!("module attributes {{a.b = {value}}} {{}}").as_bytes(), "").is_ok())
    }

    /// An instance that lowers and translates, or else why there is none.
    pub fn find(&mut self, tools: &mut Tools, op: &Definition) -> Result<(Instance, Pipeline), String> {
        if op.is_structured {
            return Err("it has regions or successors".into());
        }
        let types: Vec<&'static str> = TYPES.iter().copied().filter(|ty| self.parses(tools, ty)).collect();
        let groups: Vec<&Group> = op.operands.iter().chain(&op.results).collect();
        let (mut random, mut lowered, mut why) = (fastrand::Rng::with_seed(1), Vec::new(), String::new());
        for number in 0..MOST_TRIES {
            // Mostly, types that may be alike are. Earlier ones in the list are likelier.
            let mut early = |count: usize| random.usize(..count).min(random.usize(..count)) * usize::from(number > 0);
            let (common, spread) = (types[early(types.len())], early(4));
            let mut choose = |group: &&Group| {
                let allowed: Vec<&'static str> = types
                    .iter()
                    .copied()
                    .filter(|&ty| !self.refused.contains(&(group.constraint.clone(), ty)))
                    .collect();
                let ty = if allowed.contains(&common) && early(4) >= spread.min(1 + number % 2) * spread.min(1) {
                    common
                } else {
                    *allowed.get(early(allowed.len().max(1)))?
                };
                Some((group.counts[early(group.counts.len())], ty))
            };
            let choices: Vec<Choice> =
                groups.iter().map(&mut choose).collect::<Option<_>>().ok_or("it needs a type that is not tried")?;
            let mut instance = built(op, &choices);
            for attr in op.attrs.iter().filter(|attr| !attr.is_optional || (number > 100 && !attr.values.is_empty())) {
                let value = attr
                    .values
                    .get(early(attr.values.len().max(1)))
                    .ok_or_else(|| format!("no value is known for `{}`", attr.name))?;
                instance.attrs.extend((!attr.is_optional || early(3) > 0).then(|| (attr.name.clone(), value.clone())));
            }
            match tools.read(instance.text().as_bytes(), "instance") {
                Err(complaint) => {
                    let complaint = complaint.to_string();
                    self.refused.extend(
                        culprit(op, &choices, &complaint)
                            .map(|group| (groups[group].constraint.clone(), choices[group].1)),
                    );
                    why = if lowered.is_empty() {
                        format!("none verifies: {}", complaint.lines().next().unwrap_or_default())
                    } else {
                        why
                    };
                }
                Ok(_) if lowered.contains(&instance) => {}
                Ok(module) => match instance.route(tools, &module) {
                    Some(found) => return Ok(found),
                    None if lowered.len() == MOST_LOWERINGS => break,
                    None => (why, _) = ("none lowers and translates".into(), lowered.push(instance)),
                },
            }
        }
        Err(why)
    }
}

fn built(op: &Definition, choices: &[Choice]) -> Instance {
    let (operands, results) = choices.split_at(op.operands.len());
    let spread = |choices: &[Choice]| choices.iter().flat_map(|&(count, ty)| vec![ty.to_owned(); count]).collect();
    let sizes: Vec<String> = operands.iter().map(|choice| choice.0.to_string()).collect();
    let segments = op.has_segments.then(|| ("operandSegmentSizes".into(), format!("array<i32: {}>", sizes.join(", "))));
    Instance {
        op: op.name.clone(),
        attrs: segments.into_iter().collect(),
        operands: spread(operands),
        results: spread(results),
        is_on_device: false,
    }
}

/// The group in a complaint such as "operand #2 must be 32-bit signless integer, but got 'f32'".
fn culprit(op: &Definition, choices: &[Choice], complaint: &str) -> Option<usize> {
    let (place, _) = complaint.split_once(" must be ").filter(|parts| parts.1.contains(", but got "))?;
    let (kind, number) = place.rsplit_once(" #")?;
    let groups = if kind.ends_with("operand") { 0..op.operands.len() } else { op.operands.len()..choices.len() };
    groups.flat_map(|group| vec![group; choices[group].0]).nth(number.parse().ok()?)
}
