//! Finding the first value on which two runs of a program differ, by recording every value.

use crate::judge::{Judge, Judged};
use crate::lines::Lined;
use plumb_ir::{Attr, Block, Module, Op, Type, ValueId};
use plumb_oracle::{Cause, Datum, PROBE, Run, Site};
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
    pub way: Way,
}

pub(crate) enum Way {
    /// The op gives another value, or runs its region more or less often. The text says how.
    Differs(String),
    /// It is undefined, and did not run before the pass.
    Speculated,
    /// It is undefined, though no value differed before it. This is the gist of what was wrong with it.
    Damaged(String),
}

/// A module with a probe after the definition of each value.
pub(crate) struct Probed {
    /// One op to a line, so that a line names an op.
    pub text: String,
    module: Module,
    /// The same with the lines of the source.
    original: Module,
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
        if !matches!(op.dialect(), "linalg" | "tensor")
            && !matches!(&*op.name, "scf.reduce" | "scf.forall.in_parallel" | "gpu.all_reduce" | "vector.mask")
        {
            for block in op.blocks_mut() {
                block.ops.iter_mut().for_each(|inner| visit(inner, rewrite));
                rewrite(block);
            }
        }
    }
    let members = body.iter_mut().flat_map(|op| match op.name.ends_with(".module") {
        true => op.blocks_mut().flat_map(|block| &mut block.ops).collect(),
        false => vec![op],
    });
    members
        .filter(|op| op.attr("function_type").is_some() && op.dialect() != "transform")
        .for_each(|function| visit(function, &mut rewrite));
    *probed.body_mut() = body;
    probed
}

/// The module with a probe at each place within reach. That of a value has the value's number as its id.
pub(crate) fn with_probes(module: &Module, reach: Reach) -> Module {
    instrument(module, |module, value| {
        let wanted = match value.map(|value| module.type_of(value)) {
            Some(ty) if ty.stored_width().is_none() => reach == Reach::Everything && ty.shaped().is_some(),
            _ => reach != Reach::Nothing,
        };
        let mut probe = Op::new(PROBE).with_operands(value.as_slice());
        probe.attributes.set("id", Attr::i64(value.unwrap_or_else(|| module.new_value(Type::Index)).index() as i64));
        wanted.then_some(probe).into_iter().collect()
    })
}

/// What each value of a defined program is the first time that it is computed.
pub fn first_values(module: &Module, entry: &str) -> HashMap<ValueId, Datum> {
    let probes = crate::run_source(&with_probes(module, Reach::Everything), &[], entry).map(|run| run.probes);
    let mut first: HashMap<usize, Datum> =
        probes.into_iter().flatten().rev().filter_map(|probe| Some((probe.id, probe.value?))).collect();
    module.root().definitions().into_iter().filter_map(|value| Some((value, first.remove(&value.index())?))).collect()
}

impl Probed {
    pub fn new(module: &Module, reach: Reach) -> Option<Self> {
        let original = with_probes(module, reach);
        let text = original.to_string();
        Some(Self { module: plumb_ir::read(&text).ok()?, text, original })
    }

    pub fn op_on(&self, line: u32) -> Option<&Op> {
        self.find(|op| op.loc.line == line)
    }

    /// The op whose region the op on this line ends, if it does.
    pub fn ended_on(&self, line: u32) -> Option<&Op> {
        self.find(|op| op.blocks().filter_map(|block| block.ops.last()).any(|last| last.loc.line == line))
    }

    fn find(&self, wanted: impl Fn(&Op) -> bool) -> Option<&Op> {
        find(&self.module, wanted)
    }

    /// The op on this line, with the line that it has in the source.
    pub fn site(&self, line: u32) -> Option<Site> {
        let (mut lines, mut sites) = (Vec::new(), Vec::new());
        self.module.walk(&mut |op| lines.push(op.loc.line));
        self.original.walk(&mut |op| sites.push(op));
        Some(sites[lines.iter().position(|&own| own == line)?].into())
    }

    pub fn parting(&self, right: &Run, after: &Judged) -> Option<Parting> {
        let wrong = after.run.as_ref()?;
        if let Some(parting) = self.first_difference(right, wrong, &after.module) {
            return Some(parting);
        }
        let stop = wrong.end.as_ref().err().filter(|stop| stop.is_undefined())?;
        let (line, signature) = match &stop.cause {
            Cause::Poisoned { poison, .. } => (poison.site.loc.line, poison.reason.signature()),
            Cause::Undefined(reason) => (stop.site.as_ref()?.loc.line, reason.signature()),
            _ => return None,
        };
        let probe = self
            .op_on(line)
            .and_then(|op| op.results.first())
            .and_then(|result| self.find(|op| &*op.name == PROBE && op.operands == [*result]));
        let ran = probe.is_none_or(|probe| right.probes.iter().any(|seen| is_probe(probe, seen.id)));
        Some(Parting { line, way: if ran { Way::Damaged(signature) } else { Way::Speculated } })
    }

    /// If accesses of the source race after the pass, the barrier that ordered them no longer does.
    pub fn lost_barrier(&self, after: &Judged) -> Option<Parting> {
        let stop = after.run.as_ref()?.end.as_ref().err().filter(|stop| stop.lacks_a_barrier())?;
        self.op_on(stop.site.as_ref()?.loc.line).filter(|access| access.dialect() != "gpu")?;
        let barrier = self.find(|op| op.name.ends_with("barrier"))?;
        Some(Parting { line: barrier.loc.line, way: Way::Damaged("orders too little".into()) })
    }

    /// For a conversion of kernels, which has been run without probes.
    pub fn parting_by_lines(&self, judge: &Judge, after: &Module) -> Option<Parting> {
        let (before, after) = (Lined::new(&self.module), Lined::new(after));
        let run = |lined: &Lined| judge.judge_within(format!("{:#}", lined.module), 20 * judge.steps()).run;
        let (right, wrong) = (run(&before)?, run(&after)?);
        let (line, was, is) = before.first_loss(&right, &after, &wrong)?;
        let how = format!("{} gave {was}; after the pass it gives {is}", self.site(line)?);
        Some(Parting { line, way: Way::Differs(how) })
    }

    /// The first op that gives another value, or runs its region more or less often.
    fn first_difference(&self, right: &Run, wrong: &Run, after: &Module) -> Option<Parting> {
        let mut seen = HashMap::<_, VecDeque<&Option<Datum>>>::new();
        wrong.probes.iter().for_each(|probe| seen.entry((probe.id, probe.thread)).or_default().push_back(&probe.value));
        let miscounted = |id: usize| {
            let line =
                self.find(|op| op.blocks().flat_map(|block| &block.ops).any(|inner| is_probe(inner, id)))?.loc.line;
            let [was, is] = [right, wrong].map(|run| run.probes.iter().filter(|probe| probe.id == id).count());
            let how =
                format!("{} ran a block {} before the pass, and {} after it", self.site(line)?, times(was), times(is));
            Some(Parting { line, way: Way::Differs(how) })
        };
        for expected in &right.probes {
            match (&expected.value, seen.get_mut(&(expected.id, expected.thread)).and_then(VecDeque::pop_front)) {
                (Some(value), Some(actual)) if !actual.as_ref().is_some_and(|actual| value.allows(actual)) => {
                    return self.changed(expected.id, value, actual.as_ref(), after);
                }
                (_, None) if wrong.end.is_ok() => return miscounted(expected.id),
                _ => {}
            }
        }
        wrong
            .probes
            .iter()
            .find(|probe| !seen[&(probe.id, probe.thread)].is_empty())
            .and_then(|probe| miscounted(probe.id))
    }

    /// Says what became of the op that gave the probed value.
    fn changed(&self, id: usize, was: &Datum, is: Option<&Datum>, after: &Module) -> Option<Parting> {
        let old = definer(&self.module, id)?;
        let fate = match definer(after, id) {
            Some(new) if new.defines_function() && !old.defines_function() => {
                "an argument has taken its place, and".into()
            }
            Some(new) if new.name != old.name => format!("it has become `{}`, which", new.name),
            _ => "it".into(),
        };
        let (was, is) = (was.to_string(), is.map_or_else(|| "what cannot be read".into(), Datum::to_string));
        let how = format!("{} gave {was:.100}; after the pass {fate} gives {is:.100}", self.site(old.loc.line)?);
        Some(Parting { line: old.loc.line, way: Way::Differs(how) })
    }
}

fn times(count: usize) -> String {
    ["not at all", "once", "twice"].get(count).map_or_else(|| format!("{count} times"), |&words| words.into())
}

/// The innermost op that is wanted.
fn find(module: &Module, wanted: impl Fn(&Op) -> bool) -> Option<&Op> {
    let mut found = None;
    module.walk(&mut |op| found = if wanted(op) { Some(op) } else { found });
    found
}

fn is_probe(op: &Op, id: usize) -> bool {
    &*op.name == PROBE && op.attr("id").and_then(Attr::as_i64) == Some(id as i64)
}

/// The op that gives the probed value as a result, or as an argument to its region.
fn definer(module: &Module, id: usize) -> Option<&Op> {
    let value = *find(module, |op| is_probe(op, id))?.operands.first()?;
    find(module, |op| op.results.contains(&value) || op.blocks().any(|block| block.arguments.contains(&value)))
}
