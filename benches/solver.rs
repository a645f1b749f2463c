//! How many generated loop-free scalar functions the solver proves or refutes through `--canonicalize`, within 2 s each.
//!
//! A function is what a generated program computes with scalars, with each constant of its own a matter of chance: it
//! stays for the folders, or becomes an argument. Only those that the pass changes count. The argument is their number.

use plumb_check::{Tools, refine};
use plumb_generator::{Config, TestCase};
use plumb_ir::{Attr, Block, Module, Op, Type, ValueId};
use plumb_lowering::{Pass, Toolchain};
use plumb_oracle::{Input, Options};
use plumb_solver::{Answer, Solver};
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(2);
const LEAST_OPS: usize = 5;

/// The scalar ops of `main` that have no region. What they take from other ops is an argument, and what none uses a result.
fn scalar_part(program: &Module, random: &mut fastrand::Rng) -> Option<Module> {
    let is_scalar = |&value: &ValueId| matches!(program.type_of(value), Type::Int(..) | Type::Index | Type::Float(_));
    let is_kept = |op: &&Op| {
        let is_opened = op.operands.is_empty() && random.bool();
        matches!(op.dialect(), "arith" | "index" | "math")
            && op.operands.iter().chain(&op.results).all(is_scalar)
            && !is_opened
    };
    let mut ops: Vec<Op> = program.symbol("main")?.blocks().next()?.ops.iter().filter(is_kept).cloned().collect();
    let used: HashSet<ValueId> = ops.iter().flat_map(|op| op.operands.clone()).collect();
    let computing = || ops.iter().filter(|op| !op.operands.is_empty());
    if computing().count() < LEAST_OPS {
        return None;
    }
    let results: Vec<ValueId> =
        computing().flat_map(|op| op.results.clone()).filter(|own| !used.contains(own)).collect();
    let mut defined: HashSet<ValueId> = ops.iter().flat_map(|op| op.results.clone()).collect();
    let arguments: Vec<ValueId> =
        ops.iter().flat_map(|op| op.operands.clone()).filter(|&own| defined.insert(own)).collect();
    ops.retain(|op| !op.operands.is_empty() || op.results.iter().any(|own| used.contains(own)));
    ops.push(Op::new("func.return").with_operands(&results));
    let types = |values: &[ValueId]| values.iter().map(|&value| program.type_of(value).clone()).collect();
    let function = Op::new("func.func")
        .with("sym_name", Attr::string("f"))
        .with("function_type", Attr::Type(Type::function(types(&arguments), types(&results))));
    Some(program.with_body(vec![function.with_regions(vec![Block { arguments, ops }.into()])]))
}

fn is_confirmed(source: &Module, target: &Module, input: &Input) -> bool {
    let run = |module| plumb_oracle::call(module, "f", input, Options { source: Some(source), ..Options::default() });
    matches!(refine(&run(source).unwrap().into(), &run(target).unwrap().into()), plumb_check::Evidence::Violated(_))
}

fn main() {
    let wanted = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(500_usize);
    let mut tools = Tools::new(&Toolchain::locate(None).unwrap()).unwrap();
    let solver = Solver::locate().expect("there is no z3");
    let config = Config { dialects: vec!["arith".into(), "index".into()], ..Config::with_ops(50) };
    let mut random = fastrand::Rng::with_seed(1);
    let mut answers = BTreeMap::<String, usize>::new();
    let mut ops = 0;
    let functions = (0..).filter_map(|number| {
        let source = scalar_part(&TestCase::numbered(1, number, &config).program, &mut random)?;
        let target = tools.compile(&source, &Pass::new("canonicalize", ""))?;
        let computing = |module: &Module| {
            let mut names = Vec::new();
            module.walk(&mut |op| names.extend((!op.operands.is_empty()).then(|| op.name.clone())));
            names
        };
        (computing(&source) != computing(&target)).then_some((number, source, target))
    });
    for (number, source, target) in functions.take(wanted) {
        ops += source.op_count();
        let answer = match solver.refines(&source, &target, "f", LIMIT) {
            Answer::Proved => "proved".into(),
            Answer::Counterexample(input) if is_confirmed(&source, &target, &input) => {
                println!("function {number} is wrong for {input}:\n{source}");
                "refuted".into()
            }
            Answer::Counterexample(input) => format!("the oracle does not confirm {input} for function {number}"),
            Answer::Unknown(why) => why.to_string(),
        };
        *answers.entry(answer).or_default() += 1;
    }
    for (answer, count) in &answers {
        println!("{count:4} {answer}");
    }
    let decided: usize = ["proved", "refuted"].iter().filter_map(|&answer| answers.get(answer)).sum();
    println!(
        "{:.1}% of {wanted} functions of {} ops on average are decided",
        100.0 * decided as f64 / wanted as f64,
        ops / wanted
    );
}
