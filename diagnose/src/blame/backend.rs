//! The op on which native code departs from lowered IR that the oracle finds right.

use super::Blamed;
use crate::culprit::Culprit;
use crate::probes::{Reach, find_op, instrument, with_probes};
use plumb_check::{Demands, Fault, OptLevel, Tools, run_natively};
use plumb_ir::{Attr, Module, Op, Region, Type, ValueId};
use plumb_lowering::Ir;
use plumb_oracle::{APFLOAT_PREFIX, Number, Probe};
use std::collections::HashSet;

/// The first op of the lowered IR whose result is not the same natively. Each value is printed, after its number.
pub(super) fn culprit(tools: &mut Tools, fault: &Fault, level: OptLevel) -> Option<Blamed> {
    let reference = &fault.reference;
    let lowered = reference.mended(fault.before.as_ref()?.module().ok()?);
    let demands = Demands { is_instrumented: true, ..fault.demands };
    let in_the_oracle = |ir: &Ir| reference.judge(ir.clone(), demands).observations.pop();
    let probes = in_the_oracle(&Ir::of(&with_probes(&lowered, Reach::Scalars)))?.details.probes;
    let printing = Ir::of(&with_prints(&lowered, &unprintable(&lowered, &probes)));
    let expected = in_the_oracle(&printing)?.printed;
    let actual = run_natively(tools, reference, &printing, level).filter(|actual| actual.has_returned())?.printed;
    let first_wrong = expected.iter().zip(&actual).position(|(expected, &actual)| !expected.allows(actual))?;
    let Number::Int(label) = expected[first_wrong.checked_sub(1)?] else { return None };
    let op = find_op(&lowered, |op| op.results.iter().any(|result| result.index() as i128 == label))?;
    let mut types = op.operands.iter().chain(&op.results).map(|&value| lowered.type_of(value));
    let float = types.rfind(|ty| matches!(ty, Type::Float(_)));
    let culprit = Culprit::Backend { op: Some(op.name.to_string()), detail: float.map(Type::to_string) };
    let callee = op.attr("callee").and_then(Attr::as_str).filter(|name| name.starts_with(APFLOAT_PREFIX));
    Some(Blamed { culprit, root: callee.map(|name| Culprit::Runtime { function: name.into() }), way: None })
}

/// The numbers of the values that are ever poison, or that are computed from an address, which differs from run to run.
fn unprintable(lowered: &Module, probes: &[Probe]) -> HashSet<usize> {
    let is_poison = |probe: &&Probe| probe.value.as_ref().is_none_or(|datum| datum.elements == [Number::Poison]);
    let mut values: HashSet<usize> = probes.iter().filter(is_poison).map(|probe| probe.id).collect();
    lowered.walk(&mut |op| {
        if &*op.name == "llvm.ptrtoint" || op.operands.iter().any(|operand| values.contains(&operand.index())) {
            values.extend(op.results.iter().map(|result| result.index()));
        }
    });
    values
}

fn with_prints(lowered: &Module, unprintable: &HashSet<usize>) -> Module {
    let mut printing = instrument(lowered, |module, value| match value {
        Some(value) if !unprintable.contains(&value.index()) => prints(module, value),
        _ => Vec::new(),
    });
    if printing.symbol("printU64").is_none() {
        let declaration = Op::new("llvm.func")
            .with("sym_name", Attr::string("printU64"))
            .with("function_type", Attr::Type(Type::Opaque("!llvm.func<void (i64)>".into())));
        printing.body_mut().push(declaration.with_regions(vec![Region::default()]));
    }
    printing
}

/// Ops that print a scalar's number in the module, and then its low 64 bits.
fn prints(module: &mut Module, value: ValueId) -> Vec<Op> {
    let ty = module.type_of(value).clone();
    let mut ops = Vec::new();
    let Some(width) = ty.width() else { return ops };
    let mut add = |op: Op, ty: Type| {
        let result = module.new_value(ty);
        ops.push(Op { results: vec![result], ..op });
        result
    };
    let label = add(Op::new("llvm.mlir.constant").with("value", Attr::i64(value.index() as i64)), Type::I64);
    let mut bits = if let Type::Float(_) = ty {
        add(Op::new("llvm.bitcast").with_operands(&[value]), Type::int(width))
    } else {
        value
    };
    if width != 64 {
        bits = add(Op::new(if width < 64 { "llvm.zext" } else { "llvm.trunc" }).with_operands(&[bits]), Type::I64);
    }
    let print =
        |number| Op::new("llvm.call").with_segments(&[&[number], &[]]).with("callee", Attr::Symbol("printU64".into()));
    ops.extend([label, bits].map(|number| print(number).with("op_bundle_sizes", Attr::Ints(32, [].into()))));
    ops
}
