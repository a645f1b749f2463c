//! Finding the first value on which the runs before and after a pass differ.

use super::lines::Lined;
use super::patterns::Scene;
use crate::probes::{Probed, find_op, is_probe};
use plumb_check::Observation;
use plumb_ir::{Module, Name, Op};
use plumb_lowering::Ir;
use plumb_oracle::{Datum, Number, PROBE, Poison, Site};
use std::collections::{HashMap, VecDeque};

/// Where a wrong run first departs from the right one.
pub(super) struct Parting {
    pub line: u32,
    pub way: Way,
}

pub(super) enum Way {
    /// The op gives another value. `successor` is the op or the argument that has taken its place, if any has.
    Differs { site: Site, was: Datum, is: Option<Datum>, successor: Option<Successor> },
    /// It runs its body more or less often.
    Miscounts { site: Site, was: usize, is: usize },
    /// It is undefined, and did not run before the pass.
    Speculated,
    /// It is undefined, though no value differed before it. This is the signature of what is wrong with it.
    Damaged(String),
}

pub(super) enum Successor {
    Op(Name),
    Argument,
}

impl Way {
    pub fn gives_another_number(&self) -> bool {
        matches!(self, Self::Differs { is: Some(is), .. } if !is.elements.contains(&Number::Poison))
    }

    pub fn explanation(&self) -> Option<String> {
        Some(match self {
            Self::Differs { site, was, is, successor } => {
                let fate = match successor {
                    Some(Successor::Argument) => "an argument has taken its place, and".into(),
                    Some(Successor::Op(name)) => format!("it has become `{name}`, which"),
                    None => "it".into(),
                };
                let is = is.as_ref().map_or_else(|| "what cannot be read".into(), Datum::to_string);
                format!("{site} gave {:.100}; after the pass {fate} gives {is:.100}", was.to_string())
            }
            Self::Miscounts { site, was, is } => {
                format!("The body of {site} should {}, but after the pass it {}", should_run(*was), runs(*is))
            }
            Self::Speculated => "Before the pass it did not run".into(),
            Self::Damaged(_) => return None,
        })
    }
}

/// `compiled` is what the pass has made of the probed module, and `wrong` is its run.
pub(super) fn by_probes(
    probed: &Probed,
    right: &Observation,
    wrong: &Observation,
    compiled: &Module,
) -> Option<Parting> {
    if let Some(parting) = first_difference(probed, right, wrong, compiled) {
        return Some(at_unfilled_lanes(probed, wrong, &parting).unwrap_or(parting));
    }
    let stop = wrong.stop()?;
    let signature = stop.signature()?;
    let line = stop.poison().map(|poison| &poison.site).or(stop.site.as_ref())?.loc.line;
    let result = probed.op_on(line).and_then(|op| op.results.first());
    let probe = result.and_then(|result| probed.find(|op| &*op.name == PROBE && op.operands == [*result]));
    let has_run = probe.is_none_or(|probe| right.details.probes.iter().any(|seen| is_probe(probe, seen.id)));
    Some(Parting { line, way: if has_run { Way::Damaged(signature) } else { Way::Speculated } })
}

/// A conversion to LLVM begins each vector as this.
pub(super) fn is_of_a_new_vector(poison: &Poison) -> bool {
    &*poison.site.op == "llvm.mlir.poison"
}

/// If a lane of such poison reaches a later op, the one that left it there is at fault.
fn at_unfilled_lanes(probed: &Probed, wrong: &Observation, shown: &Parting) -> Option<Parting> {
    let poison = wrong.poison().filter(|poison| is_of_a_new_vector(poison))?;
    let line = poison.site.loc.line;
    probed.op_on(line).filter(|op| !op.name.ends_with(".poison") && line < shown.line)?;
    let passes_it_on = matches!(shown.way, Way::Differs { .. }) && !shown.way.gives_another_number();
    passes_it_on.then(|| Parting { line, way: Way::Damaged(poison.reason.signature()) })
}

/// If accesses of the source race after the pass, the barrier that ordered them no longer does.
pub(super) fn at_a_lost_barrier(probed: &Probed, wrong: &Observation) -> Option<Parting> {
    let stop = wrong.stop().filter(|stop| stop.lacks_a_barrier())?;
    probed.op_on(stop.site.as_ref()?.loc.line).filter(|access| access.dialect() != "gpu")?;
    let barrier = probed.find(|op| op.name.ends_with("barrier"))?;
    Some(Parting { line: barrier.loc.line, way: Way::Damaged("orders too little".into()) })
}

/// For a conversion of kernels, which has been run without probes.
pub(super) fn by_lines(scene: Scene, probed: &Probed, compiled: &Module) -> Option<Parting> {
    let before = Lined::new(&probed.module);
    let after = Lined::new(compiled);
    let run = |lined: &Lined| scene.judge_probed(Ir::located(&lined.module)).observations.pop();
    let right = run(&before)?;
    let wrong = run(&after)?;
    let (line, was, is) = before.first_loss(&right, &after, &wrong)?;
    let way = Way::Differs { site: probed.site(line)?, was: was.clone(), is: Some(is.clone()), successor: None };
    Some(Parting { line, way })
}

/// The first op that gives another value, or runs its region more or less often.
fn first_difference(probed: &Probed, right: &Observation, wrong: &Observation, compiled: &Module) -> Option<Parting> {
    let mut seen = HashMap::<_, VecDeque<&Option<Datum>>>::new();
    for probe in &wrong.details.probes {
        seen.entry((probe.id, probe.thread)).or_default().push_back(&probe.value);
    }
    let miscounted = |id: usize| {
        let line =
            probed.find(|op| op.blocks().flat_map(|block| &block.ops).any(|inner| is_probe(inner, id)))?.loc.line;
        let [was, is] = [right, wrong].map(|run| run.details.probes.iter().filter(|probe| probe.id == id).count());
        Some(Parting { line, way: Way::Miscounts { site: probed.site(line)?, was, is } })
    };
    for expected in &right.details.probes {
        match (&expected.value, seen.get_mut(&(expected.id, expected.thread)).and_then(VecDeque::pop_front)) {
            (Some(value), Some(actual)) if !actual.as_ref().is_some_and(|actual| value.allows(actual)) => {
                return changed(probed, expected.id, value, actual.as_ref(), compiled);
            }
            (_, None) if wrong.has_returned() => return miscounted(expected.id),
            _ => {}
        }
    }
    let extra = wrong.details.probes.iter().find(|probe| !seen[&(probe.id, probe.thread)].is_empty())?;
    miscounted(extra.id)
}

/// Says what became of the op that gave the probed value.
fn changed(probed: &Probed, id: usize, was: &Datum, is: Option<&Datum>, compiled: &Module) -> Option<Parting> {
    let old = definer(&probed.module, id)?;
    let successor = match definer(compiled, id) {
        Some(new) if new.defines_function() && !old.defines_function() => Some(Successor::Argument),
        Some(new) if new.name != old.name => Some(Successor::Op(new.name.clone())),
        _ => None,
    };
    let way = Way::Differs { site: probed.site(old.loc.line)?, was: was.clone(), is: is.cloned(), successor };
    Some(Parting { line: old.loc.line, way })
}

fn times(count: usize) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}

fn should_run(count: usize) -> String {
    if count == 0 { "not run".into() } else { format!("run {}", times(count)) }
}

fn runs(count: usize) -> String {
    if count == 0 { "never runs".into() } else { format!("runs {}", times(count)) }
}

/// The op that gives the probed value as a result, or as an argument to its region.
fn definer(module: &Module, id: usize) -> Option<&Op> {
    let value = *find_op(module, |op| is_probe(op, id))?.operands.first()?;
    find_op(module, |op| op.results.contains(&value) || op.blocks().any(|block| block.arguments.contains(&value)))
}
