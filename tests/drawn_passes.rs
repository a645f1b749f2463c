//! The passes that a campaign draws, and those that it does not.

mod common;
use common::plumb;
use plumb_generator::{Config, TestCase};
use plumb_lowering::{Offer, Pass, Pipeline, Toolchain};
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::{Command, Stdio};

fn named<'l>(list: &'l Value, name: &str) -> Option<&'l Value> {
    list.as_array().unwrap().iter().find(|pass| pass["name"] == name)
}

#[test]
fn each_pass_is_drawn_or_has_a_reason() {
    let folder = tempfile::tempdir().unwrap();
    let inventory = plumb(folder.path(), &["doctor", "--passes", "--json"]).json();
    assert_eq!(inventory["unlisted"], serde_json::json!([]), "give each a row, or a place in `undrawn.rs`");
    let peeling = named(&inventory["optimizations"], "scf-for-loop-peeling").unwrap();
    assert_eq!(peeling["options"], serde_json::json!(["peel-front", "skip-partial"]));
    assert!(named(&inventory["optimizations"], "test-vector-linearize").is_some());
    assert!(named(&inventory["lowerings"], "convert-gpu-to-nvvm").is_some());
    let analyses = inventory["undrawn"].as_array().unwrap().iter().find(|group| group["kind"] == "analysis").unwrap();
    assert!(analyses["passes"].as_array().unwrap().contains(&"print-op-stats".into()));

    let text = plumb(folder.path(), &["doctor", "--passes"]).stdout;
    assert!(text.contains("\n  scf-for-loop-peeling {peel-front skip-partial}\n") && text.ends_with("in no list: 0\n"));
}

/// A misspelled option would only be left out, and a pass with the wrong nesting would spoil the scripts of findings.
#[test]
fn the_stock_tool_takes_each_pass_as_its_row_has_it() {
    let toolchain = Toolchain::locate(None).unwrap().with_test_passes();
    let offer = Offer::of(&mut *toolchain.compiler(None).unwrap(), true);
    assert!(offer.lacks_nothing(), "{offer:?}");

    let names: BTreeSet<&str> = plumb_lowering::optimization_passes().collect();
    let passes = names.into_iter().filter(|&name| name != "transform-interpreter").map(|name| Pass::new(name, ""));
    let mut opt = Command::new(toolchain.opt().unwrap());
    let done = opt.args(Pipeline(passes.collect()).arguments()).stdin(Stdio::null()).output().unwrap();
    let complaint = String::from_utf8_lossy(&done.stderr);
    assert!(!complaint.contains("failed to add") && !complaint.contains("unable to schedule"), "{complaint}");
}

#[test]
fn packs_are_lowered_after_the_passes_that_work_on_them() {
    let config = Config { dialects: vec!["transform".into()], ..Config::default() };
    let mut with_a_pass_between = 0;
    for case in (0..300).map(|number| TestCase::numbered(1, number, &config)) {
        if case.program.has(|op| &*op.name == "linalg.pack") {
            let lowers_packs = |pass: &Pass| pass.options.contains(plumb_lowering::LOWER_PACKS);
            let position = case.plan.optimizations.iter().position(lowers_packs);
            with_a_pass_between += usize::from(position.unwrap_or_else(|| panic!("{case:?}")) > 1);
        }
    }
    assert!(with_a_pass_between > 0);
}

#[test]
fn the_draft_of_a_report_says_that_its_pass_is_a_test_pass() {
    // Unrolling the reduction drops its accumulator.
    let program = "func.func @main() {
      %zeros = arith.constant dense<0> : vector<4xi32>
      %one = arith.constant 1 : i32
      %sum = vector.reduction <add>, %zeros, %one : vector<4xi32> into i32
      vector.print %sum : i32
      return
    }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), program).unwrap();
    let answer = plumb(folder.path(), &["triage", "a.mlir", "--passes", "--test-vector-unrolling-patterns"]);
    assert_eq!(answer.code, 1, "{}{}", answer.stdout, answer.stderr);
    let finding = &common::files_in(folder.path().join("plumb-out/findings"))[0];
    let draft = std::fs::read_to_string(finding.join("issue.md")).unwrap();
    assert!(draft.contains("`--test-vector-unrolling-patterns` is a test pass"), "{draft}");
}
