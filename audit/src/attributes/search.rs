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

/// Optional attributes are left out up to this try, so that a plain instance is found if there is one.
const LAST_PLAIN_TRY: usize = 100;

/// What the verifier and the parser have shown so far.
#[derive(Default)]
pub(super) struct Search {
    /// The types that a constraint has refused.
    refused: HashSet<(String, &'static str)>,
    parses: HashMap<String, bool>,
}

/// How many values a group has, and their type.
type Choice = (usize, &'static str);

/// The random choices of a search.
struct Draws {
    random: fastrand::Rng,
    /// The number of the current try.
    attempt: usize,
}

impl Draws {
    /// An index below `count`, of which lower ones are likelier. In the first try it is always 0.
    fn low_index(&mut self, count: usize) -> usize {
        let index = self.random.usize(..count).min(self.random.usize(..count));
        if self.attempt == 0 { 0 } else { index }
    }

    /// It draws even if the list is empty.
    fn one_of<'l, T>(&mut self, list: &'l [T]) -> Option<&'l T> {
        list.get(self.low_index(list.len().max(1)))
    }
}

impl Search {
    /// Whether the toolchain reads this attribute or type at all.
    pub fn parses(&mut self, tools: &mut Tools, value: &str) -> bool {
        let is_read = || tools.read(format!("module attributes {{a.b = {value}}} {{}}").as_bytes(), "").is_ok();
        *self.parses.entry(value.into()).or_insert_with(is_read)
    }

    /// An instance that lowers and translates, or else why there is none.
    pub fn find(&mut self, tools: &mut Tools, op: &Definition) -> Result<(Instance, Pipeline), String> {
        if op.is_structured {
            return Err("it has regions or successors".into());
        }
        let types: Vec<&'static str> = TYPES.iter().copied().filter(|ty| self.parses(tools, ty)).collect();
        let groups: Vec<&Group> = op.operands.iter().chain(&op.results).collect();
        let mut draws = Draws { random: fastrand::Rng::with_seed(1), attempt: 0 };
        // The instances that verify, but do not lower and translate.
        let mut unlowered = Vec::new();
        let mut why = String::new();
        for attempt in 0..MOST_TRIES {
            draws.attempt = attempt;
            let choices = self.choose_types(&mut draws, &groups, &types).ok_or("it needs a type that is not tried")?;
            let mut instance = built(op, &choices);
            choose_attributes(&mut draws, op, &mut instance)?;
            match tools.read(instance.text().as_bytes(), "instance") {
                Err(complaint) => {
                    let complaint = complaint.to_string();
                    if let Some(group) = refused_group(op, &choices, &complaint) {
                        let (_, ty) = choices[group];
                        self.refused.insert((groups[group].constraint.clone(), ty));
                    }
                    if unlowered.is_empty() {
                        why = format!("none verifies: {}", complaint.lines().next().unwrap_or_default());
                    }
                }
                Ok(_) if unlowered.contains(&instance) => {}
                Ok(module) => match instance.find_lowering(tools, &module) {
                    Some(found) => return Ok(found),
                    None if unlowered.len() == MOST_LOWERINGS => break,
                    None => {
                        why = "none lowers and translates".into();
                        unlowered.push(instance);
                    }
                },
            }
        }
        Err(why)
    }

    /// A choice for each group. `None` if the verifier has refused every type for one of them.
    fn choose_types(&self, draws: &mut Draws, groups: &[&Group], types: &[&'static str]) -> Option<Vec<Choice>> {
        // Many ops need equal types, so the groups lean towards a common one. At variety 0, all take it that can.
        let common = types[draws.low_index(types.len())];
        let variety = draws.low_index(4).min(1 + draws.attempt % 2);
        let mut choices = Vec::new();
        for group in groups {
            let is_allowed = |ty: &&'static str| !self.refused.contains(&(group.constraint.clone(), *ty));
            let allowed: Vec<&'static str> = types.iter().copied().filter(is_allowed).collect();
            let takes_common = allowed.contains(&common) && draws.low_index(4) >= variety;
            let ty = if takes_common { common } else { *draws.one_of(&allowed)? };
            let count = group.counts[draws.low_index(group.counts.len())];
            choices.push((count, ty));
        }
        Some(choices)
    }
}

/// Gives the instance each attribute that the op requires and, in later tries, some of the optional ones.
fn choose_attributes(draws: &mut Draws, op: &Definition, instance: &mut Instance) -> Result<(), String> {
    for attr in &op.attrs {
        if attr.is_optional && (draws.attempt <= LAST_PLAIN_TRY || attr.values.is_empty()) {
            continue;
        }
        let value = draws.one_of(&attr.values).ok_or_else(|| format!("no value is known for `{}`", attr.name))?;
        if !attr.is_optional || draws.low_index(3) > 0 {
            instance.attrs.insert(attr.name.clone(), value.clone());
        }
    }
    Ok(())
}

fn built(op: &Definition, choices: &[Choice]) -> Instance {
    let (operands, results) = choices.split_at(op.operands.len());
    let types = |choices: &[Choice]| choices.iter().flat_map(|&(count, ty)| vec![ty.to_owned(); count]).collect();
    let sizes: Vec<String> = operands.iter().map(|choice| choice.0.to_string()).collect();
    let segments = op.has_segments.then(|| ("operandSegmentSizes".into(), format!("array<i32: {}>", sizes.join(", "))));
    Instance {
        op: op.name.clone(),
        attrs: segments.into_iter().collect(),
        operands: types(operands),
        results: types(results),
        is_on_device: false,
    }
}

/// The group in a complaint such as "operand #2 must be 32-bit signless integer, but got 'f32'".
fn refused_group(op: &Definition, choices: &[Choice], complaint: &str) -> Option<usize> {
    let (place, _) = complaint.split_once(" must be ").filter(|parts| parts.1.contains(", but got "))?;
    let (kind, number) = place.rsplit_once(" #")?;
    let groups = if kind.ends_with("operand") { 0..op.operands.len() } else { op.operands.len()..choices.len() };
    groups.flat_map(|group| vec![group; choices[group].0]).nth(number.parse().ok()?)
}
