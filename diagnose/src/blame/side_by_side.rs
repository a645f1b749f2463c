//! The first op that gives another value in what another compiler has made, where that has kept the program's form.

use crate::probes::{Reach, find_op, is_probe, with_probes};
use plumb_check::{Demands, Fault};
use plumb_ir::Module;
use plumb_lowering::Ir;
use plumb_oracle::Site;

/// The op of the source, and a sentence on it. `None` unless the two runs compute values in step.
pub(super) fn parting(fault: &Fault, source: &Module, compiled: &Module) -> Option<(String, String)> {
    let [source, compiled] = [source, compiled].map(|module| with_probes(module, Reach::Everything));
    let probes_of = |module: &Module| {
        let demands = Demands { is_instrumented: true, ..fault.demands };
        Some(fault.reference.judge(Ir::located(module), demands).observations.pop()?.details.probes)
    };
    let right = probes_of(&source)?;
    let wrong = probes_of(&compiled).filter(|wrong| wrong.len() == right.len())?;
    let mut pairs = right
        .iter()
        .zip(&wrong)
        .filter_map(|(own, other)| Some((own.id, own.value.as_ref()?, other.id, other.value.as_ref()?)));
    let (old, was, new, is) = pairs.find(|(_, was, _, is)| !was.allows(is))?;
    let old = definer(&source, old)?;
    let new = definer(&compiled, new).filter(|_| was.shape == is.shape)?;
    let how = format!("{old} gave {:.100}; in its place {new} gives {:.100}", was.to_string(), is.to_string());
    Some((old.op.to_string(), how))
}

fn definer(module: &Module, probe: usize) -> Option<Site> {
    let value = *find_op(module, |op| is_probe(op, probe))?.operands.first()?;
    find_op(module, |op| op.results.contains(&value)).map(Site::from)
}
