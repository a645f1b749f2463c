//! Whole answers, for the programs in `tests/pairs/`.
//!
//! A function named `@NAME` is a source. Each function named `@NAME.ANSWER` or `@NAME.ANSWER.REMARK` is a target for
//! it, with the answer that is expected.

use super::{LIMIT, parse, solver};
use crate::{Answer, Solver, Why};
use plumb_ir::{Module, Op};
use plumb_oracle::{Input, Options, Run, call};
use std::time::Duration;

/// The module with the function `target` in place of `entry`.
fn with_target(module: &Module, entry: &str, target: &str) -> Module {
    let mut changed = module.clone();
    changed.rename_symbol(entry, "replaced");
    changed.rename_symbol(target, entry);
    changed
}

/// Whether the oracle finds the source defined on this input, and the target undefined or different.
fn is_confirmed(source: &Module, target: &Module, entry: &str, input: &Input) -> bool {
    let options = Options { source: Some(source), ..Options::default() };
    let [expected, actual] = [source, target].map(|module| call(module, entry, input, options).unwrap());
    let numbers = |run: &Run| {
        let buffers = run.buffers.iter().flat_map(|buffer| &buffer.contents);
        let data = run.end.iter().flatten().chain(buffers);
        data.flat_map(|datum| &datum.elements).chain(&run.printed).copied().collect::<Vec<_>>()
    };
    match (&expected.end, &actual.end) {
        (Err(_), _) => false,
        (Ok(_), Err(stop)) => stop.is_undefined(),
        (Ok(_), Ok(_)) if expected.printed.len() != actual.printed.len() => true,
        (Ok(_), Ok(_)) => numbers(&expected).into_iter().zip(numbers(&actual)).any(|(own, other)| !own.allows(other)),
    }
}

fn check_pairs(solver: &Solver, text: &str) {
    let source = parse(text);
    let targets: Vec<&str> =
        source.body().iter().filter_map(Op::symbol_name).filter(|name| name.contains('.')).collect();
    assert!(!targets.is_empty());
    let mut failures = Vec::new();
    for name in targets {
        let words: Vec<&str> = name.split('.').collect();
        let (entry, expected) = (words[0], words[1]);
        let target = with_target(&source, entry, name);
        let answer = solver.refines(&source, &target, entry, LIMIT);
        let is_right = match &answer {
            Answer::Proved => expected == "Proved",
            Answer::Counterexample(input) => {
                let kind = if input.aliases() { "WrongIfAliased" } else { "Wrong" };
                expected == kind && is_confirmed(&source, &target, entry, input)
            }
            Answer::Unknown(why) => format!("{why:?}").starts_with(expected),
        };
        if !is_right {
            failures.push(format!("@{name}: {answer:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn integers() {
    check_pairs(&solver(), include_str!("../../tests/pairs/integers.mlir"));
}

#[test]
fn floats() {
    check_pairs(&solver(), include_str!("../../tests/pairs/floats.mlir"));
    check_pairs(&solver(), include_str!("../../tests/pairs/fast-math.mlir"));
}

#[test]
fn branches_and_loops() {
    check_pairs(&solver(), include_str!("../../tests/pairs/control.mlir"));
}

#[test]
fn vectors_tensors_and_memrefs() {
    check_pairs(&solver(), include_str!("../../tests/pairs/shaped.mlir"));
}

fn without_z3() -> Solver {
    Solver { program: "/nonexistent/z3".into() }
}

#[test]
fn some_answers_need_no_z3() {
    check_pairs(&without_z3(), include_str!("../../tests/pairs/without-z3.mlir"));
}

#[test]
fn a_module_with_a_data_layout_is_refused() {
    let text = "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} { func.func @f() { return } }";
    let module = parse(text);
    assert!(matches!(
        without_z3().refines(&module, &module, "f", LIMIT),
        Answer::Unknown(Why::UnsupportedAttribute { .. })
    ));
    assert_eq!(without_z3().refines(&module, &module, "g", LIMIT), Answer::Unknown(Why::NoEntry));
}

#[test]
fn a_hard_question_ends_at_the_limit() {
    let source = parse(
        "func.func @f(%a: i64, %b: i64) -> i64 {
           %quotient = arith.divui %a, %b : i64
           %product = arith.muli %quotient, %b : i64
           %remainder = arith.subi %a, %product : i64
           return %remainder : i64
         }
         func.func @g(%a: i64, %b: i64) -> i64 {
           %remainder = arith.remui %a, %b : i64
           return %remainder : i64
         }",
    );
    let answer = solver().refines(&source, &with_target(&source, "f", "g"), "f", Duration::from_millis(200));
    assert_eq!(answer, Answer::Unknown(Why::OutOfTime));
}
