//! Recording every value of a run, with probes: ops that no pass knows.

use plumb_check::run_source;
use plumb_ir::{Attr, Block, Module, Op, Type, ValueId};
use plumb_lowering::Ir;
use plumb_oracle::{Datum, PROBE, Site, modelled_ops};
use std::collections::HashMap;

/// Which values get a probe.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Everything,
    Scalars,
    Nothing,
}

/// A module with a probe after the definition of each value.
pub(crate) struct Probed {
    /// One op to a line, so that a line names an op.
    pub ir: Ir,
    pub module: Module,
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
    // Those of an unknown op may not either.
    fn visit(op: &mut Op, rewrite: &mut impl FnMut(&mut Block)) {
        let is_known = || op.attr("function_type").is_some() || modelled_ops().any(|name| name == &*op.name);
        if !op.regions.is_empty()
            && is_known()
            && !matches!(op.dialect(), "linalg" | "tensor")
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
pub(crate) fn first_values(module: &Module, entry: &str) -> HashMap<ValueId, Datum> {
    let probes = run_source(&with_probes(module, Reach::Everything), &[], entry).map(|run| run.probes);
    let mut first: HashMap<usize, Datum> =
        probes.into_iter().flatten().rev().filter_map(|probe| Some((probe.id, probe.value?))).collect();
    module.root().definitions().into_iter().filter_map(|value| Some((value, first.remove(&value.index())?))).collect()
}

impl Probed {
    pub fn new(module: &Module, reach: Reach) -> Option<Self> {
        let original = with_probes(module, reach);
        let ir = Ir::new(original.to_string(), "probed");
        Some(Self { module: ir.module().ok()?.clone(), ir, original })
    }

    pub fn op_on(&self, line: u32) -> Option<&Op> {
        self.find(|op| op.loc.line == line)
    }

    pub fn name_on(&self, line: u32) -> Option<String> {
        self.op_on(line).map(|op| op.name.to_string())
    }

    /// The op whose region the op on this line ends, if it does.
    pub fn ended_on(&self, line: u32) -> Option<&Op> {
        self.find(|op| op.blocks().filter_map(|block| block.ops.last()).any(|last| last.loc.line == line))
    }

    pub fn find(&self, wanted: impl Fn(&Op) -> bool) -> Option<&Op> {
        find_op(&self.module, wanted)
    }

    /// The op on this line, with the line that it has in the source.
    pub fn site(&self, line: u32) -> Option<Site> {
        let mut lines = Vec::new();
        let mut sites = Vec::new();
        self.module.walk(&mut |op| lines.push(op.loc.line));
        self.original.walk(&mut |op| sites.push(op));
        Some(sites[lines.iter().position(|&own| own == line)?].into())
    }
}

/// The innermost op that is wanted.
pub(crate) fn find_op(module: &Module, wanted: impl Fn(&Op) -> bool) -> Option<&Op> {
    let mut found = None;
    module.walk(&mut |op| found = if wanted(op) { Some(op) } else { found });
    found
}

pub(crate) fn is_probe(op: &Op, id: usize) -> bool {
    &*op.name == PROBE && op.attr("id").and_then(Attr::as_i64) == Some(id as i64)
}
