//! Whether the bounds on floats are sound and tight, on generated programs with fast-math flags and open reductions.
//!
//! Each program is changed to print its bounded floats themselves, and nothing else. It then goes through its own
//! passes, and runs natively at -O0 and at -O2: a number outside its bound is a false alarm. One operand on the way to
//! such a float is then changed, which the bounds should notice. The argument is the number of programs.

use plumb_check::{Depth, Detours, Options, Tools, Verdict, check};
use plumb_generator::{Focus, TestCase, config_for};
use plumb_ir::{Attr, Dense, Module, Op, Type, ValueId};
use plumb_lowering::Toolchain;
use plumb_oracle::{Number, PROBE, Run};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const PROGRAMS: usize = 20_000;

/// What the operand is multiplied by.
const CHANGES: [(&str, f64); 4] = [("negated", -1.0), ("zeroed", 0.0), ("doubled", 2.0), ("1% greater", 1.01)];

fn run(module: &Module) -> Run {
    plumb_oracle::run(module, "main", plumb_oracle::Options::default()).unwrap()
}

/// The module with each op replaced by those that `replace` gives for it.
fn rewritten(module: &Module, mut replace: impl FnMut(Op) -> Vec<Op>) -> Module {
    let mut module = module.clone();
    module.walk_mut(&mut |op| {
        for block in op.blocks_mut() {
            block.ops = std::mem::take(&mut block.ops).into_iter().flat_map(&mut replace).collect();
        }
    });
    module
}

fn has_floats(module: &Module, value: ValueId) -> bool {
    matches!(module.type_of(value), Type::Float(_) | Type::Tensor(_) | Type::Vector(_))
        && matches!(module.type_of(value).element(), Type::Float(_))
}

/// The numbers of the values that are bounded when the program runs.
fn bounded_values(module: &Module) -> BTreeSet<usize> {
    let probe = |value: ValueId| {
        let mut probe = Op::new(PROBE).with_operands(&[value]);
        probe.attributes.set("id", Attr::i64(value.index() as i64));
        probe
    };
    let mut candidates = BTreeSet::new();
    // A probe in the body of a `linalg` op would keep it from being bounded as a sum.
    module.walk(&mut |op| candidates.extend(op.results.iter().copied().filter(|&result| has_floats(module, result))));
    module.walk(&mut |op| {
        for inner in op.blocks().flat_map(|block| &block.ops).filter(|_| op.dialect() == "linalg") {
            candidates.retain(|value| !inner.results.contains(value));
        }
    });
    let probed = rewritten(module, |op| {
        let probes: Vec<Op> =
            op.results.iter().copied().filter(|result| candidates.contains(result)).map(probe).collect();
        [op].into_iter().chain(probes).collect()
    });
    let is_bounded = |probe: &plumb_oracle::Probe| {
        probe.value.iter().flat_map(|datum| &datum.elements).any(|number| matches!(number, Number::Near(..)))
    };
    let probed = run(&probed);
    assert!(probed.end.is_ok(), "{:?}", probed.end);
    probed.probes.into_iter().filter(is_bounded).map(|probe| probe.id).collect()
}

/// Prints each bounded float where the program compares it with the lower end of its bound.
fn printing_only(module: &Module, bounded: &BTreeSet<usize>) -> Module {
    let mut printed = BTreeSet::new();
    rewritten(module, |op| match &*op.name {
        "vector.print" => Vec::new(),
        "arith.cmpf" if bounded.contains(&op.operands[0].index()) && printed.insert(op.operands[0]) => {
            vec![Op::new("vector.print").with_operands(&op.operands[..1]), op]
        }
        _ => vec![op],
    })
}

/// Multiplies one operand of an op with a bounded result.
fn planted(module: &Module, bounded: &BTreeSet<usize>, factor: f64, random: &mut fastrand::Rng) -> Module {
    let mut places = Vec::new();
    module.walk(&mut |op| {
        if let Some(&result) = op.results.first().filter(|result| bounded.contains(&result.index())) {
            let floats = op.operands.iter().enumerate().filter(|(_, operand)| has_floats(module, **operand));
            places.extend(floats.map(|(position, &operand)| (result, position, operand)));
        }
    });
    let (result, position, operand) = places[random.usize(..places.len())];
    let mut module = module.clone();
    let ty = module.type_of(operand).clone();
    let Type::Float(kind) = *ty.element() else { unreachable!() };
    let value = match ty.shaped() {
        Some(_) => Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: vec![kind.encode(factor)] })),
        None => Attr::Number(kind.encode(factor), ty.clone()),
    };
    let constant = module.new_value(ty.clone());
    let changed = module.new_value(ty);
    rewritten(&module, |mut op| {
        if op.results.first() != Some(&result) {
            return vec![op];
        }
        op.operands[position] = changed;
        vec![
            Op { results: vec![constant], ..Op::new("arith.constant").with("value", value.clone()) },
            Op { results: vec![changed], ..Op::new("arith.mulf").with_operands(&[operand, constant]) },
            op,
        ]
    })
}

fn is_noticed(source: &Run, changed: &Run) -> bool {
    let differs = source.printed.iter().zip(&changed.printed).any(|(own, &other)| !own.allows(other));
    differs || changed.end.as_ref().is_err_and(|stop| stop.is_undefined())
}

fn main() {
    let wanted = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(PROGRAMS);
    let toolchain = Toolchain::locate(None).unwrap();
    let mut tools = Tools::new(&toolchain).unwrap();
    let dialects = ["math", "vector", "linalg", "transform"].map(String::from).into();
    let config =
        config_for(&toolchain, &mut *tools.compiler, &Focus { dialects, ops: Some(40), ..Focus::default() }).unwrap();
    let detours = Detours::default();
    let mut random = fastrand::Rng::with_seed(1);
    let mut verdicts = BTreeMap::<String, usize>::new();
    let mut noticed = [0; CHANGES.len()];
    let mut programs = 0;
    let mut floats = 0;
    let mut executed = 0;
    for number in 0.. {
        if programs == wanted {
            break;
        }
        let mut case = TestCase::numbered(1, number, &config);
        let bounded = bounded_values(&case.program);
        case.program = printing_only(&case.program, &bounded);
        let source = run(&case.program);
        if source.printed.is_empty() {
            continue;
        }
        programs += 1;
        floats += source.printed.len();
        let options = Options { depth: Depth::OptimizedNative, ..Options::in_campaign(&case, &detours) };
        let outcome = check(&mut tools, &case, options).unwrap();
        executed += usize::from(outcome.executed());
        *verdicts.entry(outcome.verdict().to_string()).or_default() += 1;
        if !matches!(outcome.verdict(), Verdict::Agree | Verdict::Unsupported) {
            let step = outcome.faults.first().and_then(|fault| fault.step.name()).unwrap_or("no pass");
            println!("case {number}: {} in {step}: {:.200}", outcome.verdict(), outcome.message());
        }
        for (noticed, (_, factor)) in noticed.iter_mut().zip(CHANGES) {
            *noticed += usize::from(is_noticed(&source, &run(&planted(&case.program, &bounded, factor, &mut random))));
        }
    }
    println!("{programs} programs print {floats} bounded floats, and {executed} ran natively: {verdicts:?}");
    let share = |count: usize, total: usize| 100.0 * count as f64 / total as f64;
    for (count, (name, _)) in noticed.into_iter().zip(CHANGES) {
        println!("an operand {name}: {:.1}% noticed", share(count, programs));
    }
    println!("all changes: {:.1}% noticed", share(noticed.into_iter().sum(), CHANGES.len() * programs));
}
