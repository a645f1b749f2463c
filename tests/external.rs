//! `--run-with`, with small commands that stand in for a compiler and its runtime.

mod common;
use common::{Answer, files_in, plumb, script};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// It takes every function to return its first argument.
const ECHO: &str = r#"shift 3; for run; do cp "$run/arg0.npy" "$run/result0.npy"; done"#;

/// It crashes on one op, and refuses any program without it.
const CRASHES_ON_MULI: &str = r#"grep -q arith.muli "$1" && kill -SEGV $$; exit 77"#;

const IDENTITY: &str = "func.func @f(%a: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = arith.addi %a, %a : tensor<2x3xi32>
  %1 = arith.subi %0, %a : tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}";

const SEVERAL_OPS: &str = "func.func @f(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %0 = arith.addi %a, %b : tensor<4xi32>
  %1 = arith.muli %0, %b : tensor<4xi32>
  %2 = arith.xori %1, %a : tensor<4xi32>
  %3 = arith.subi %a, %b : tensor<4xi32>
  return %3, %2 : tensor<4xi32>, tensor<4xi32>
}";

/// A folder with `a.mlir` and the command `./own`.
fn folder_with(program: &str, command: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), program).unwrap();
    set_command(folder.path(), command);
    folder
}

fn set_command(folder: &Path, command: &str) {
    script(folder.join("own"), &format!("#!/bin/sh\n{command}"));
}

fn run(folder: &Path, arguments: &[&str]) -> Answer {
    plumb(folder, &[arguments, &["--json", "--run-with", "./own"]].concat())
}

fn check(program: &str, command: &str, flags: &[&str]) -> Answer {
    run(folder_with(program, command).path(), &[&["check", "a.mlir"], flags].concat())
}

#[track_caller]
fn assert_answer(answer: &Answer, code: i32, verdict: &str, words: &str) -> Value {
    let line = answer.json();
    let has_the_words = line["message"].as_str().unwrap().contains(words);
    assert!(answer.code == code && line["verdict"] == verdict && has_the_words, "{} {line}", answer.code);
    line
}

#[test]
fn right_results_agree_and_the_answer_says_what_ran() {
    let answer = check(IDENTITY, ECHO, &["--inputs", "5"]);
    let line = assert_answer(&answer, 0, "agree", "the oracle and `own` agree");
    assert_eq!([&line["compared"], &line["inputs"], &line["executed"]], [&json!(30), &json!(5), &json!(true)]);
    assert_eq!(line["message"], "the oracle and `own` agree");
}

#[test]
fn the_command_gets_its_own_words_the_program_the_entry_and_a_folder_for_each_input() {
    let folder = folder_with(IDENTITY, r#"echo "$1|$(grep -c arith "$2")|$3|$4|$#|$(ls "$6")"; exit 77"#);
    let answer = plumb(folder.path(), &["check", "a.mlir", "--json", "--inputs", "2", "--run-with", "./own 'a $b'"]);
    assert_answer(&answer, 4, "declined", "refused the program: a $b|2|f|1|6|arg0.npy");
}

#[test]
fn every_type_of_numpy_goes_there_and_back() {
    for ty in ["3xi1", "2x2xi8", "3xi16", "i32", "2xi64", "3xf16", "?x2xf32", "1x2x3xf64"] {
        let program = format!("func.func @f(%a: tensor<{ty}>) -> tensor<{ty}> {{ return %a : tensor<{ty}> }}");
        assert_answer(&check(&program, ECHO, &[]), 0, "agree", "`own`");
    }
}

#[test]
fn a_wrong_result_on_any_input_is_a_fault() {
    let stale = format!(r#"{ECHO}; cp "$1/arg0.npy" "$3/result0.npy""#);
    let line = assert_answer(&check(IDENTITY, &stale, &[]), 1, "wrong-result", "with `own`, result 1 is ");
    assert!(line["expected"].as_array().unwrap().len() == 6 && line["expected"] != line["actual"], "{line}");

    let collapsed = "func.func @f(%a: tensor<2x3xi32>) -> tensor<6xi32> {
      %0 = tensor.collapse_shape %a [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
      return %0 : tensor<6xi32>
    }";
    assert_answer(&check(collapsed, ECHO, &[]), 1, "wrong-result", "has the shape [2, 3], not [6]");
}

#[test]
fn floats_are_held_to_their_bound_and_to_the_tolerance() {
    let scaled = |flags: &str, factor: &str| {
        format!(
            "func.func @f(%a: tensor<8xf32>) -> tensor<8xf32> {{
              %c = arith.constant dense<{factor}> : tensor<8xf32>
              %0 = arith.mulf %a, %c {flags} : tensor<8xf32>
              %1 = arith.divf %0, %c {flags} : tensor<8xf32>
              %2 = arith.mulf %1, %c {flags} : tensor<8xf32>
              return %2 : tensor<8xf32>
            }}"
        )
    };
    let verdict = |program: String, flags: &[&str]| {
        check(&program, ECHO, &[&["--inputs", "1"], flags].concat()).json()["verdict"].clone()
    };
    assert_eq!(verdict(scaled("", "1.001"), &[]), "wrong-result");
    assert_eq!(verdict(scaled("", "1.001"), &["--rtol", "1e-2"]), "agree");
    assert_eq!(verdict(scaled("", "1.001"), &["--atol", "1e-5"]), "wrong-result");
    assert_eq!(verdict(scaled("", "1.0000001"), &[]), "wrong-result");
    assert_eq!(verdict(scaled("fastmath<fast>", "1.0000001"), &[]), "agree");
}

#[test]
fn a_refusal_is_no_fault() {
    let refuses = "echo 'a.mlir:1:1: error: no such op'; echo 'and more' >&2; exit 77";
    assert_answer(&check(IDENTITY, refuses, &[]), 4, "declined", "`own` refused the program: a.mlir:1:1: error: no");
}

#[test]
fn a_signal_or_another_status_is_a_crash_whatever_was_written() {
    assert_answer(&check(IDENTITY, "kill -SEGV $$", &[]), 1, "compiler-crash", "`own` died of a segmentation fault");
    let fails_late = format!("{ECHO}; echo 'out of luck' >&2; exit 1");
    assert_answer(&check(IDENTITY, &fails_late, &[]), 1, "compiler-crash", "exited with status 1: out of luck");
}

#[test]
fn a_command_that_keeps_printing_still_runs_out_of_time() {
    let answer = check(IDENTITY, "while :; do echo working; done", &["--run-limit", "200ms"]);
    assert_answer(&answer, 1, "compiler-hang", "did not finish in 0.2 s");
}

#[test]
fn results_that_cannot_be_read_never_agree() {
    for (command, words) in [
        ("exit 0".into(), "it has written no result0.npy"),
        (format!(r#"{ECHO}; rm "$2/result0.npy""#), "it has written no result0.npy"),
        (format!(r#"{ECHO}; echo junk >"$1/result0.npy""#), "cannot read result0.npy"),
        (format!(r#"{ECHO}; truncate -s -1 "$1/result0.npy""#), "do not fill its shape"),
        (format!(r#"{ECHO}; sed -i '1s/<i4/<f4/' "$1/result0.npy""#), "`<f4`, and the result is tensor<2x3xi32>"),
    ] {
        assert_answer(&check(IDENTITY, &command, &[]), 4, "unsupported", words);
    }
}

#[test]
fn what_the_command_cannot_show_is_unsupported() {
    let prints = "func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
      %c = arith.constant 1 : i32
      vector.print %c : i32
      return %a : tensor<2xi32>
    }";
    for (program, words) in [
        (prints, "the function prints"),
        ("func.func @f(%a: i32) -> i32 { return %a : i32 }", "tensors of NumPy's types"),
        ("func.func @main() { return }", "returns nothing"),
    ] {
        assert_answer(&check(program, ECHO, &[]), 4, "unsupported", words);
    }
}

#[test]
fn a_command_that_cannot_work_is_an_error_and_no_finding() {
    let folder = folder_with(IDENTITY, "echo 'there is no device'; exit 125");
    for (arguments, words) in [
        (&["check", "a.mlir", "--run-with", "./own"][..], "there is no device"),
        (&["fuzz", "--cases", "2", "--run-with", "./own"], "there is no device"),
        (&["check", "a.mlir", "--run-with", "./missing"], "not found"),
        (&["check", "a.mlir", "--run-with", " "], "the command is empty"),
        (&["check", "a.mlir", "--run-with", "'own"], "is not closed"),
        (&["check", "a.mlir", "--run-with", "./own", "--run-limit", "0"], "more than 0"),
        (&["check", "a.mlir", "--run-with", "./own", "--passes=--cse"], "cannot be used with"),
        (&["compare", "--against", "x", "--run-with", "./own"], "unexpected argument"),
    ] {
        let answer = plumb(folder.path(), arguments);
        assert!(answer.code == 2 && answer.stderr.contains(words), "{arguments:?}: {}", answer.stderr);
    }
    assert!(files_in(folder.path().join("plumb-out/findings")).is_empty());
}

#[test]
fn triage_reduces_a_crash_to_its_op() {
    let folder = folder_with(SEVERAL_OPS, CRASHES_ON_MULI);
    let line = run(folder.path(), &["triage", "a.mlir"]).json();
    assert!(line["op"] == "arith.muli" && line["id"].as_str().unwrap().starts_with("crash-external-arith-muli-"));
    let finding = folder.path().join(line["dir"].as_str().unwrap());
    let reduced = std::fs::read_to_string(finding.join("reduced.mlir")).unwrap();
    assert_eq!(reduced.matches("arith.").count(), 1, "{reduced}");

    let known = json!([{"id": line["id"], "link": "ours"}]).to_string();
    std::fs::write(folder.path().join("known.json"), known).unwrap();
    let answer = run(folder.path(), &["check", "a.mlir", "--known", "known.json", "--fail-on", "new"]);
    assert_eq!((answer.code, &answer.json()["known"]), (0, &json!("ours")));
}

#[test]
fn a_finding_shows_its_fault_until_the_command_is_mended() {
    let folder = folder_with(IDENTITY, &format!(r#"{ECHO}; sed -i '1s/(2, 3,)/(3, 2,)/' "$1/result0.npy""#));
    let line = run(folder.path(), &["triage", "a.mlir"]).json();
    let finding = folder.path().join(line["dir"].as_str().unwrap());
    let reproduce = || Command::new(finding.join("reproduce.sh")).current_dir("/").output().unwrap().status.code();
    let is_fixed = || run(folder.path(), &["triage", "plumb-out"]).json()["fixed"].clone();
    assert_eq!((reproduce(), is_fixed()), (Some(1), json!(false)));
    assert!(std::fs::read_to_string(finding.join("issue.md")).unwrap().contains("./own reduced.mlir f 1 ."));

    let without_the_flag = plumb(folder.path(), &["triage", "plumb-out", "--json"]);
    assert_answer(&without_the_flag, 4, "declined", "it takes `--run-with`");

    set_command(folder.path(), &format!(r#"cp '{}/expected0.npy' "$4/result0.npy""#, finding.display()));
    assert_eq!((reproduce(), is_fixed()), (Some(0), json!(true)));
    set_command(folder.path(), "exit 77");
    assert_eq!((reproduce(), is_fixed()), (Some(125), Value::Null));
}

#[test]
fn a_campaign_hands_over_models_groups_their_faults_and_resumes() {
    let folder = folder_with(
        "",
        r#"grep -q '^func.func @model(.*tensor<' "$1" || exit 77; grep -q tosa.transpose "$1" && exit 3; exit 77"#,
    );
    let summary = run(folder.path(), &["fuzz", "--seed", "1", "--cases", "25", "--jobs", "1"]).json();
    let crashes = summary["verdicts"]["compiler-crash"].as_u64().unwrap();
    assert_eq!(crashes + summary["verdicts"]["declined"].as_u64().unwrap(), 25, "{summary}");
    let [finding] = &summary["findings"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert!(crashes > 1 && finding["hits"] == crashes && finding["op"] == "tosa.transpose", "{summary}");
    assert!(finding["kind"] == "external" && finding["command"] == "./own", "{finding}");

    let resumed = run(folder.path(), &["fuzz", "--cases", "27", "--jobs", "1"]);
    assert!(resumed.stderr.contains("resuming at case 25") && resumed.json()["cases"] == 27, "{}", resumed.stderr);
}

#[test]
fn generate_writes_a_model_with_inputs_that_check_takes() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(plumb(folder.path(), &["generate", "--profile", "tensors", "--seed", "1", "--out", "."]).code, 0);
    let runs = files_in(folder.path().join("case-000000"));
    assert_eq!(runs.len(), 3);
    let input = |position| format!("--input={}/arg{position}.npy", runs[2].display());
    let inputs: Vec<String> = (0..files_in(&runs[2]).len()).map(input).collect();
    let mut arguments = vec!["check", "--json", "case-000000.mlir", "--passes=--cse"];
    arguments.extend(inputs.iter().map(String::as_str));
    assert_answer(&plumb(folder.path(), &arguments), 0, "agree", "on 1 input");
}
