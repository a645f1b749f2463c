//! Asking the integer range analysis about each value, where a pass that trusts it has gone wrong.
//!
//! Each integer is compared with the numbers that it really is. A comparison that is folded to `false` shows that its
//! range lacks one of them, and the first op for which that happens has inferred it from ranges that were right.

use super::patterns::Scene;
use crate::culprit::Culprit;
use crate::probes::{Reach, find_op, instrument, with_probes};
use plumb_check::Tools;
use plumb_ir::{Attr, Module, Op, Type, ValueId};
use plumb_lowering::{Ir, Pass, Property};
use plumb_oracle::{Number, PROBE};
use std::collections::{BTreeSet, HashMap};

/// Of the numbers that one value is, so many are asked about.
const MOST_NUMBERS: usize = 8;

pub(super) fn culprit(tools: &mut Tools, scene: Scene) -> Option<Culprit> {
    let source = scene.before.module().ok().filter(|_| scene.pass.has(Property::UsesRanges))?;
    let run = scene.judge_probed(Ir::of(&with_probes(source, Reach::Scalars))).observations.pop()?;
    let mut order = Vec::new();
    let mut numbers = HashMap::<usize, BTreeSet<i128>>::new();
    for probe in &run.details.probes {
        if let Some([Number::Int(number)]) = probe.value.as_ref().map(|datum| &datum.elements[..]) {
            order.extend((!numbers.contains_key(&probe.id)).then_some(probe.id));
            let own = numbers.entry(probe.id).or_default();
            own.extend((own.len() < MOST_NUMBERS).then_some(*number));
        }
    }
    let asking = instrument(source, |module, value| {
        let asked = value.and_then(|value| Some((value, numbers.get(&value.index())?)));
        asked
            .iter()
            .flat_map(|&(value, own)| own.iter().map(move |&number| (value, number)))
            .flat_map(|(value, number)| question(module, value, number))
            .collect()
    });
    let answered = scene.compile_located(tools, &Ir::of(&asking), &Pass::new("int-range-optimizations", "")).ok()?;
    let denied = denials(answered.module().ok()?);
    let first = order.into_iter().find(|id| denied.contains(id))?;
    let defines = |values: &[ValueId]| values.iter().any(|value| value.index() == first);
    let op = find_op(source, |op| defines(&op.results) || op.blocks().any(|block| defines(&block.arguments)))?;
    Some(Culprit::Range { op: op.name.to_string() })
}

/// Whether a value is this number, with a probe that keeps the answer.
fn question(module: &mut Module, value: ValueId, number: i128) -> [Op; 3] {
    let ty = module.type_of(value).clone();
    let constant = module.new_value(ty.clone());
    let answer = module.new_value(Type::I1);
    let mut probe = Op::new(PROBE).with_operands(&[answer]);
    probe.attributes.set("id", Attr::i64(value.index() as i64));
    let equality = Op::new("arith.cmpi").with_operands(&[value, constant]).with("predicate", Attr::i64(0));
    [
        Op { results: vec![constant], ..Op::new("arith.constant").with("value", Attr::int(number, ty)) },
        Op { results: vec![answer], ..equality },
        probe,
    ]
}

/// The numbers of the values for which some answer has become `false`.
fn denials(answered: &Module) -> BTreeSet<usize> {
    let mut falsehoods = Vec::new();
    answered.walk(&mut |op| {
        if &*op.name == "arith.constant" && op.attr("value").and_then(Attr::as_i64) == Some(0) {
            falsehoods.push(op.results[0]);
        }
    });
    let mut denied = BTreeSet::new();
    answered.walk(&mut |op| {
        if &*op.name == PROBE && falsehoods.contains(&op.operands[0]) {
            denied.extend(op.attr("id").and_then(Attr::as_i64).map(|id| id as usize));
        }
    });
    denied
}
