//! No answer says `agree` without having compared something, and each says what it has compared.

mod common;
use common::{Answer, plumb, plumb_on};
use serde_json::json;

const SUM: &str = "func.func @main() {
  %a = arith.constant 5.0 : f32
  %b = arith.constant 3.0 : f32
  %r = arith.addf %a, %b fastmath<reassoc> : f32
  vector.print %r : f32
  return
}";

fn against(source: &str, compiled: &str) -> Answer {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), source).unwrap();
    std::fs::write(folder.path().join("b.mlir"), compiled).unwrap();
    plumb(folder.path(), &["check", "--json", "a.mlir", "--after", "b.mlir"])
}

#[test]
fn an_answer_says_what_was_compared_and_which_passes_changed_the_ir() {
    let source = SUM.replace(" fastmath<reassoc>", "");
    let line = plumb_on(&source, &["check", "--json", "a.mlir", "--passes", "--cse --canonicalize"]).json();
    let evidence = ["verdict", "compared", "inputs", "evidence", "changed"].map(|key| line[key].clone());
    assert_eq!(json!(evidence), json!(["agree", 1, 1, "oracle", ["canonicalize"]]));
    let text = plumb_on(&source, &["check", "a.mlir"]).stdout;
    assert!(text.contains("only the default lowering was checked") && text.contains("1 value compared"), "{text}");
}

#[test]
fn a_sum_that_has_become_a_difference_is_wrong_whatever_its_flags() {
    let plain = SUM.replace(" fastmath<reassoc>", "");
    let line = against(&plain, &SUM.replace("addf", "subf")).json();
    assert_eq!(json!([line["verdict"], line["expected"], line["actual"]]), json!(["wrong-result", [8.0], [2.0]]));
    assert_ne!(against(SUM, &SUM.replace("addf", "subf")).json()["verdict"], "agree");
}

#[test]
fn a_program_whose_numbers_are_all_open_is_unsupported() {
    let source = "func.func @main() {
      %buffer = memref.alloca() : memref<i32>
      %address = memref.extract_aligned_pointer_as_index %buffer : memref<i32> -> index
      vector.print %address : index
      return
    }";
    let answer = plumb_on(source, &["check", "--json", "a.mlir", "--passes", "--cse"]);
    assert_eq!(json!([answer.code, answer.json()["verdict"], answer.json()["compared"]]), json!([4, "unsupported", 0]));
}

#[test]
fn a_pass_that_changes_nothing_fails_where_a_change_is_required() {
    let source = SUM.replace(" fastmath<reassoc>", "");
    let code = |passes| plumb_on(&source, &["check", "a.mlir", "--require-change", "--passes", passes]).code;
    assert_eq!([code("--canonicalize"), code("--canonicalize --symbol-dce")], [0, 4]);

    let flags =
        ["fuzz", "--seed", "1", "--cases", "3", "--ops", "10", "--passes", "--gpu-kernel-outlining", "--no-reduce"];
    let campaign = plumb_on("", &[&flags[..], &["--require-change", "--dialects", "arith"]].concat());
    assert!(campaign.stdout.contains("gpu-kernel-outlining changed the IR in 0 of 3 cases"), "{}", campaign.stdout);
    assert!(campaign.code == 4 && campaign.stderr.contains("no IR was changed"), "{}", campaign.stdout);
}

#[test]
fn a_campaign_that_judges_nothing_says_why_and_does_not_succeed() {
    let answer = plumb_on("", &["fuzz", "--seed", "1", "--cases", "4", "--passes", "--test-pass-failure"]);
    assert!(answer.code == 4 && answer.stdout.contains(" 0 judged"), "{}{}", answer.stdout, answer.stderr);
    assert!(answer.stdout.contains("4 with no verdict: `test-pass-failure` refused the program"), "{}", answer.stdout);
}

#[test]
fn a_validator_that_crashes_is_no_agreement() {
    let folder = tempfile::tempdir().unwrap();
    common::script(folder.path().join("spirv-val"), "#!/bin/sh\nkill -SEGV $$");
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let flags = ["fuzz", "--json", "--target", "spirv", "--seed", "1", "--cases", "10", "--no-reduce"];
    let done = common::command(folder.path(), &flags).env("PATH", path).output().unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap();
    assert!(summary["verdicts"]["agree"].is_null(), "{summary}");
    assert!(summary["no_verdict"]["`spirv-val` gave no answer"].as_u64() > Some(0), "{summary}");
}

#[test]
fn intrinsics_that_no_code_generator_takes_are_no_crash_of_the_compiler() {
    let source = "func.func @main() {
      %v = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi32>
      %t = llvm.intr.matrix.transpose %v {rows = 2 : i32, columns = 3 : i32} : vector<6xi32> into vector<6xi32>
      vector.print %t : vector<6xi32>
      return
    }";
    let line = plumb_on(source, &["check", "--json", "a.mlir"]).json();
    assert_eq!(json!([line["verdict"], line["executed"], line["actual"]]), json!(["agree", true, [1, 3, 5, 2, 4, 6]]));
}
