//! What a toolchain knows of the ops that the oracle does not, and when a difference may be owed to that knowledge.

use crate::difference::Difference;
use crate::evidence::{Evidence, Reason, Symptom, Witness};
use crate::observation::Observation;
use crate::options::Patience;
use plumb_ir::{Module, Name, Op, ValueId};
use plumb_lowering::{Compiler, Ir, Pass, Settings};
use plumb_oracle::{Declared, OpaqueOp, PROBE, modelled_ops};
use std::collections::{BTreeMap, BTreeSet};

/// It merges two ops with one of unknown effects between them only if they have no effects at all.
const MERGES_PURE_OPS: &str = "cse";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Acquaintance {
    /// Its dialect is not registered, so no pass can know more of it than the oracle does.
    Stranger,
    /// It has effects, and a pass may know that they allow it to be moved, merged or dropped.
    Effectful,
    Pure,
}

/// By the name of the op.
#[derive(Clone, Debug, Default)]
pub struct OpaqueOps(BTreeMap<Name, Acquaintance>);

impl OpaqueOps {
    pub(crate) fn declared(&self, name: &str) -> Declared {
        if self.0.get(name) == Some(&Acquaintance::Pure) { Declared::Pure } else { Declared::Unknown }
    }

    /// Asks the compiler about the module's ops that are new. Says whether one of those is pure.
    pub(crate) fn learn(&mut self, compiler: &mut dyn Compiler, module: &Module) -> bool {
        let modelled: BTreeSet<&str> = modelled_ops().collect();
        let mut new = BTreeSet::new();
        module.walk(&mut |op| {
            if op.regions.is_empty() && !modelled.contains(&*op.name) && !self.0.contains_key(&op.name) {
                new.insert(op.name.clone());
            }
        });
        let dialect_of = |name: &Name| name.split_once('.').map(|parts| parts.0.to_owned());
        let mut dialects: BTreeSet<String> = new.iter().filter_map(dialect_of).collect();
        dialects.retain(|dialect| compiler.has_dialect(dialect));
        let (registered, strangers): (BTreeSet<Name>, _) =
            new.into_iter().partition(|name| dialect_of(name).is_some_and(|dialect| dialects.contains(&dialect)));
        let pure = if registered.is_empty() { BTreeSet::new() } else { merged(compiler, module, &registered) };
        self.0.extend(strangers.into_iter().map(|name| (name, Acquaintance::Stranger)));
        for name in registered {
            let acquaintance = if pure.contains(&name) { Acquaintance::Pure } else { Acquaintance::Effectful };
            self.0.insert(name, acquaintance);
        }
        !pure.is_empty()
    }

    /// A violation proves nothing if a pass has rewritten an opaque op, since that had only a made-up meaning.
    pub(crate) fn discounted(&self, evidence: Evidence, source: &Observation, target: &Observation) -> Evidence {
        let Evidence::Violated(Witness { symptom, .. }) = &evidence else { return evidence };
        let events = |run: &Observation| run.calls.iter().map(|call| call.callee.clone()).collect::<Vec<_>>();
        let has_other_events =
            matches!(symptom, Symptom::Differs(Difference::Call { .. })) && events(source) != events(target);
        // One that the oracle knows is opaque only as a barrier without its launch.
        let is_effectful = |op: &OpaqueOp| {
            op.declared == Declared::Unknown && self.0.get(&op.site.op) != Some(&Acquaintance::Stranger)
        };
        let mut ops = source.details.opaque.iter();
        match ops.find(|op| !op.is_kept_in(&target.details.opaque) || (has_other_events && is_effectful(op))) {
            Some(op) => Evidence::Unknown(Reason::Rewritten(op.site.clone())),
            None => evidence,
        }
    }
}

/// Those of the names whose ops are merged with a copy of themselves, across a probe.
fn merged(compiler: &mut dyn Compiler, module: &Module, names: &BTreeSet<Name>) -> BTreeSet<Name> {
    let mut doubled = module.clone();
    let mut body = std::mem::take(doubled.body_mut());
    let probe = |name: &str, value: ValueId| {
        let mut probe = Op::new(PROBE).with_operands(&[value]);
        probe.attributes.set("of", plumb_ir::Attr::string(name));
        probe
    };
    let mut double = |op: Op| {
        if !names.contains(&op.name) || op.results.is_empty() || !op.successors.is_empty() {
            return vec![op];
        }
        let results = op.results.iter().map(|&result| doubled.new_value(module.type_of(result).clone())).collect();
        let copy = Op { results, ..op.clone() };
        let [first, second] = [&op, &copy].map(|own| probe(&own.name, own.results[0]));
        vec![op, first, copy, second]
    };
    for top in &mut body {
        top.walk_mut(&mut |op| {
            for block in op.blocks_mut() {
                block.ops = std::mem::take(&mut block.ops).into_iter().flat_map(&mut double).collect();
            }
        });
    }
    *doubled.body_mut() = body;
    let ir = Ir::of(&doubled);
    let settings = Settings { limits: Patience::Ample.limits(ir.text().len()), ..Settings::default() };
    let Ok(compiled) = compiler.compile(&ir, &[Pass::new(MERGES_PURE_OPS, "")], &settings) else {
        return BTreeSet::new();
    };
    let mut probes = Vec::new();
    compiled.module().iter().for_each(|module| {
        module.walk(&mut |op| {
            probes.extend(op.attr("of").filter(|_| &*op.name == PROBE).map(|name| (name, op.operands[0])))
        })
    });
    let is_merged = |name: &&Name| {
        let own: Vec<ValueId> =
            probes.iter().filter(|probe| probe.0.as_str() == Some(name)).map(|probe| probe.1).collect();
        !own.is_empty() && own.chunks(2).all(|pair| pair.first() == pair.last())
    };
    names.iter().filter(is_merged).cloned().collect()
}
