//! Finding the first value on which two runs of a program differ, by recording every value.

use crate::fault::gist;
use plumb_ir::{Attr, Block, Module, Op, Type, ValueId};
use plumb_oracle::{Cause, Datum, PROBE, Run};
use std::collections::{HashMap, VecDeque};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Everything,
    Scalars,
    Nothing,
}

/// Where a wrong run first departs from the right one.
pub(crate) struct Parting {
    pub line: u32,
    /// If no value differed before the op there became undefined, though it runs in both: what was wrong with it.
    pub damage: Option<String>,
}

/// A module with a probe after the definition of each value.
pub(crate) struct Probed {
    /// One op to a line, so that a line names an op.
    pub text: String,
    module: Module,
}

/// Puts the ops that `probe` makes at the start of each block of a function, and after the definition of each value.
pub(crate) fn instrument(module: &Module, mut probe: impl FnMut(&mut Module, Option<ValueId>) -> Vec<Op>) -> Module {
    let mut probed = module.clone();
    let mut body = std::mem::take(probed.body_mut());
    let mut rewrite = |block: &mut Block| {
        let places = [None].into_iter().chain(block.arguments.iter().copied().map(Some));
        let mut ops: Vec<Op> = places.flat_map(|place| probe(&mut probed, place)).collect();
        for op in block.ops.drain(..) {
            let results = op.results.clone();
            ops.push(op);
            ops.extend(results.into_iter().flat_map(|result| probe(&mut probed, Some(result))));
        }
        block.ops = ops;
    };
    // The regions of `linalg` and `tensor` ops compute one element, in no fixed order, and allow no side effects.
    fn visit(op: &mut Op, rewrite: &mut impl FnMut(&mut Block)) {
        if !matches!(op.dialect(), "linalg" | "tensor") && !matches!(&*op.name, "scf.reduce" | "scf.forall.in_parallel")
        {
            for block in op.blocks_mut() {
                block.ops.iter_mut().for_each(|inner| visit(inner, rewrite));
                rewrite(block);
            }
        }
    }
    body.iter_mut().filter(|op| op.attr("function_type").is_some()).for_each(|function| visit(function, &mut rewrite));
    *probed.body_mut() = body;
    probed
}

/// The module with a probe at each place within reach. That of a value has the value's number as its id.
pub(crate) fn with_probes(module: &Module, reach: Reach) -> Module {
    instrument(module, |module, value| {
        let wanted = match value.map(|value| module.type_of(value)) {
            Some(ty) if ty.width().is_none() => reach == Reach::Everything && ty.shaped().is_some(),
            _ => reach != Reach::Nothing,
        };
        let mut probe = Op::new(PROBE).with_operands(value.as_slice());
        probe.attributes.set("id", Attr::i64(value.unwrap_or_else(|| module.new_value(Type::Index)).index() as i64));
        wanted.then_some(probe).into_iter().collect()
    })
}

/// What each value of a defined program is the first time that it is computed.
pub fn first_values(module: &Module, entry: &str) -> HashMap<ValueId, Datum> {
    let probes =
        plumb_oracle::run(&with_probes(module, Reach::Everything), entry, Default::default()).map(|run| run.probes);
    let mut first: HashMap<usize, Datum> =
        probes.into_iter().flatten().rev().filter_map(|probe| Some((probe.id, probe.value?))).collect();
    module.root().definitions().into_iter().filter_map(|value| Some((value, first.remove(&value.index())?))).collect()
}

impl Probed {
    pub fn new(module: &Module, reach: Reach) -> Option<Self> {
        let text = with_probes(module, reach).to_string();
        Some(Self { module: plumb_ir::read(&text).ok()?, text })
    }

    pub fn op_on(&self, line: u32) -> Option<&Op> {
        self.find(|op| op.loc.line == line)
    }

    /// The innermost op that is wanted.
    fn find(&self, wanted: impl Fn(&Op) -> bool) -> Option<&Op> {
        let mut found = None;
        self.module.walk(&mut |op| found = if wanted(op) { Some(op) } else { found });
        found
    }

    pub fn parting(&self, right: &Run, wrong: &Run) -> Option<Parting> {
        if let Some(line) = self.first_difference(right, wrong) {
            return Some(Parting { line, damage: None });
        }
        let stop = wrong.end.as_ref().err().filter(|stop| stop.is_undefined())?;
        let (line, reason) = match &stop.cause {
            Cause::Poisoned { poison, .. } => (poison.site.loc.line, &poison.reason),
            Cause::Undefined(reason) => (stop.site.as_ref()?.loc.line, reason),
            _ => return None,
        };
        // An op that did not run before the pass has been speculated, and then it is the cause itself.
        let probe = self
            .op_on(line)
            .and_then(|op| op.results.first())
            .and_then(|result| self.find(|op| &*op.name == PROBE && op.operands == [*result]));
        let ran = probe.is_none_or(|probe| right.probes.iter().any(|seen| Self::is_probe(probe, seen.id)));
        Some(Parting { line, damage: ran.then(|| gist(reason)) })
    }

    /// The line of the first op that gives another value, or runs its region more or less often.
    fn first_difference(&self, right: &Run, wrong: &Run) -> Option<u32> {
        let ids = right.probes.iter().chain(&wrong.probes).map(|probe| probe.id + 1).max().unwrap_or(0);
        let mut seen: Vec<VecDeque<&Option<Datum>>> = vec![Default::default(); ids];
        wrong.probes.iter().for_each(|probe| seen[probe.id].push_back(&probe.value));
        for expected in &right.probes {
            match (&expected.value, seen[expected.id].pop_front()) {
                (Some(value), Some(actual)) if !actual.as_ref().is_some_and(|actual| value.allows(actual)) => {
                    return self.definer(expected.id);
                }
                (_, None) if wrong.end.is_ok() => return self.encloser(expected.id),
                _ => {}
            }
        }
        wrong.probes.iter().find(|probe| !seen[probe.id].is_empty()).and_then(|probe| self.encloser(probe.id))
    }

    fn is_probe(op: &Op, id: usize) -> bool {
        &*op.name == PROBE && op.attr("id").and_then(Attr::as_i64) == Some(id as i64)
    }

    /// The op that gives the probed value as a result, or as an argument to its region.
    fn definer(&self, id: usize) -> Option<u32> {
        let value = *self.find(|op| Self::is_probe(op, id))?.operands.first()?;
        self.find(|op| op.results.contains(&value) || op.blocks().any(|block| block.arguments.contains(&value)))
            .map(|op| op.loc.line)
    }

    /// The op that decides how often the probe runs.
    fn encloser(&self, id: usize) -> Option<u32> {
        self.find(|op| op.blocks().flat_map(|block| &block.ops).any(|inner| Self::is_probe(inner, id)))
            .map(|op| op.loc.line)
    }
}
