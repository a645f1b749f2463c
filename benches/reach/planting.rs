//! Planting single faults in the part of lowered programs that runs, and counting those that change what is observed.

use plumb_check::Tools;
use plumb_generator::{Config, TestCase};
use plumb_ir::{Attr, Module, Op, Type};
use plumb_oracle::{Options, PROBE, Run};
use std::collections::{BTreeMap, BTreeSet};

const SIGNED_AND_UNSIGNED: [[&str; 2]; 8] = [
    ["llvm.sdiv", "llvm.udiv"],
    ["llvm.srem", "llvm.urem"],
    ["llvm.ashr", "llvm.lshr"],
    ["llvm.sext", "llvm.zext"],
    ["llvm.sitofp", "llvm.uitofp"],
    ["llvm.fptosi", "llvm.fptoui"],
    ["llvm.intr.smin", "llvm.intr.umin"],
    ["llvm.intr.smax", "llvm.intr.umax"],
];

/// Those whose last two operands do not commute.
const ORDERED: [&str; 12] = [
    "llvm.sub",
    "llvm.sdiv",
    "llvm.udiv",
    "llvm.srem",
    "llvm.urem",
    "llvm.shl",
    "llvm.ashr",
    "llvm.lshr",
    "llvm.fsub",
    "llvm.fdiv",
    "llvm.frem",
    "llvm.select",
];

/// Gives the op with the fault, if it can have it.
type Fault = fn(Op) -> Option<Op>;

const FAULTS: [(&str, Fault); 4] = [
    ("an operand swapped", |mut op| {
        let is_ordering = &*op.name == "llvm.icmp" && op.attr("predicate")?.as_i64()? >= 2;
        let [.., first, second] = &mut op.operands[..] else { return None };
        std::mem::swap(first, second);
        (first != second && (is_ordering || ORDERED.contains(&&*op.name))).then_some(op)
    }),
    ("a constant off by one", |op| match op.attr("value").filter(|_| &*op.name == "llvm.mlir.constant")?.clone() {
        Attr::Number(bits, ty @ (Type::Int(..) | Type::Index)) => {
            Some(op.with("value", Attr::int((bits as i128).wrapping_add(1), ty)))
        }
        _ => None,
    }),
    ("signed for unsigned", |op| {
        if &*op.name == "llvm.icmp" {
            let predicate = op.attr("predicate")?.as_i64().filter(|&predicate| predicate >= 2)?;
            return Some(op.with("predicate", Attr::i64((predicate + 2) % 8 + 2)));
        }
        let pair = SIGNED_AND_UNSIGNED.iter().find(|pair| pair.contains(&&*op.name))?;
        Some(Op { name: pair[usize::from(pair[0] == &*op.name)].into(), properties: Default::default(), ..op })
    }),
    ("a store dropped", |op| (&*op.name == "llvm.store").then(|| probe(0))),
];

fn probe(id: usize) -> Op {
    let mut probe = Op::new(PROBE);
    probe.attributes.set("id", Attr::i64(id as i64));
    probe
}

/// Replaces each op in a block by what `change` makes of it and its number.
fn rewritten(module: &Module, mut change: impl FnMut(usize, Op) -> Vec<Op>) -> Module {
    let (mut module, mut numbers) = (module.clone(), 0..);
    for block in module.body_mut().iter_mut().flat_map(Op::blocks_mut) {
        block.ops = std::mem::take(&mut block.ops)
            .into_iter()
            .zip(&mut numbers)
            .flat_map(|(op, number)| change(number, op))
            .collect();
    }
    module
}

/// The false flags that MLIR itself sets are forgiven, as in a campaign.
fn run(module: &Module, steps: u64) -> Run {
    plumb_oracle::run(module, "main", Options { steps, forgives: &|_, _| true, ..Options::default() }).unwrap()
}

/// For each kind, how many were planted and how many noticed. Each op that ran and can have a fault is as likely.
pub fn plant(tools: &mut Tools, count: usize) -> BTreeMap<&'static str, [usize; 2]> {
    let (mut random, mut tallies) = (fastrand::Rng::with_seed(1), BTreeMap::<_, [usize; 2]>::new());
    for case in (0..).map(|number| TestCase::numbered(2, number, &Config::default())) {
        if tallies.values().map(|tally| tally[0]).sum::<usize>() == count {
            break;
        }
        // Lowering leaves much that is dead, such as the fields of descriptors that nothing reads.
        let cleanup = ["canonicalize", "cse"].map(|name| plumb_lowering::Pass::new(name, ""));
        let mut passes = case.plan.lowering.iter().chain(&cleanup);
        let route = if case.plan.optimizations.iter().any(|pass| pass.name.contains("bufferize")) {
            None
        } else {
            Some(case.program.clone())
        };
        let Some(lowered) =
            route.and_then(|source| passes.try_fold(source, |module, pass| tools.compile(&module, pass)))
        else {
            continue;
        };
        let right = run(&rewritten(&lowered, |number, op| vec![probe(number), op]), Options::default().steps);
        if right.end.is_err() {
            continue;
        }
        let (ran, mut places) = (right.probes.iter().map(|probe| probe.id).collect::<BTreeSet<_>>(), Vec::new());
        rewritten(&lowered, |number, op| {
            let faults = FAULTS.iter().filter(|_| ran.contains(&number));
            places.extend(faults.filter_map(|(kind, fault)| Some((number, *kind, fault(op.clone())?))));
            vec![op]
        });
        let Some((place, kind, faulty)) = random.choice(places) else { continue };
        let wrong = run(
            &rewritten(&lowered, |number, op| vec![if number == place { faulty.clone() } else { op }]),
            100_000 + 200 * right.steps,
        );
        let is_alike = wrong.printed.len() == right.printed.len()
            && right.printed.iter().zip(&wrong.printed).all(|(own, &other)| own.allows(other));
        let [planted, noticed] = tallies.entry(kind).or_default();
        *planted += 1;
        *noticed += usize::from(wrong.end.is_err() || !is_alike);
    }
    tallies
}
