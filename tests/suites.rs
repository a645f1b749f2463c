//! Reports and lit tests as people write them, one at a time and as a whole suite.

mod common;
#[allow(dead_code)]
#[path = "../intake/tests/spellings/mod.rs"]
mod spellings;
use common::{corpus, plumb, plumb_on};
use serde_json::json;

const NARROWING: &str = "faults/canonicalize-index-cast-round-trip-drops-truncation";

fn program(name: &str) -> String {
    corpus(name).lines().filter(|line| !line.starts_with("//")).collect::<Vec<_>>().join("\n")
}

#[test]
fn one_miscompile_in_two_hundred_spellings_is_one_fault_or_an_error_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = Vec::new();
    let mut flaws = Vec::new();
    for seed in 0..200 {
        let spelling = spellings::spelling(&program(NARROWING), &["--cse", "--canonicalize"], seed);
        files.push(format!("{seed}-{}", spelling.name));
        flaws.push(spelling.flaw);
        std::fs::write(folder.path().join(&files[files.len() - 1]), spelling.bytes).unwrap();
    }
    let arguments: Vec<&str> = ["check", "--json"].into_iter().chain(files.iter().map(String::as_str)).collect();
    let lines = plumb(folder.path(), &arguments).lines();
    assert_eq!(lines.len(), 200);
    for (line, flaw) in lines.iter().zip(flaws) {
        match flaw {
            Some(cause) => {
                assert!(line["verdict"] == "error" && line["message"].as_str().unwrap().contains(cause), "{line}")
            }
            None => assert_eq!(
                json!([line["verdict"], line["pass"], line["expected"], line["actual"]]),
                json!(["wrong-result", "canonicalize", [4464], [70000]]),
                "{line}"
            ),
        }
    }
}

#[test]
fn a_suite_ends_with_a_table_and_can_be_written_as_junit() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("test")).unwrap();
    for (name, text) in [
        ("wrong", format!("// RUN: mlir-opt %s --canonicalize\n{}", program(NARROWING))),
        ("right", format!("// RUN: mlir-opt %s --cse\n{}", program(NARROWING))),
        ("elsewhere", format!("// REQUIRES: a-quantum-computer\n// RUN: mlir-opt %s --cse\n{}", program(NARROWING))),
    ] {
        std::fs::write(folder.path().join(format!("test/{name}.mlir")), text).unwrap();
    }
    let answer = plumb(folder.path(), &["check", "test", "--jobs", "2", "--junit", "junit.xml"]);
    let words = answer.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("3 functions in 3 files 2 67% judged 1 33% agree 1 33% faults"), "{}", answer.stdout);
    assert!(answer.code == 1 && words.contains("1 33% the test is not for this machine"), "{}", answer.stdout);
    let junit = std::fs::read_to_string(folder.path().join("junit.xml")).unwrap();
    assert_eq!(["<testcase", "<failure", "<skipped"].map(|tag| junit.matches(tag).count()), [3, 1, 1], "{junit}");
}

#[test]
fn the_test_dialect_and_passes_run_in_the_library() {
    let source = "// RUN: mlir-opt %s --test-single-fold
      func.func private @unused(!test.int<signed, 8>)
      func.func @f(%x: i32) -> i32 {
        %zero = arith.constant 0 : i32
        %0 = arith.addi %x, %zero : i32
        return %0 : i32
      }";
    let line = plumb_on(source, &["check", "--json", "a.mlir"]).json();
    assert_eq!(json!([line["verdict"], line["changed"]]), json!(["agree", ["test-single-fold"]]), "{line}");
    let summary =
        plumb_on("", &["fuzz", "--json", "--cases", "2", "--no-reduce", "--passes", "--test-single-fold"]).json();
    assert_eq!(summary["driver"], "library");
}

#[test]
fn a_test_of_a_diagnostic_is_declined_also_if_the_pass_goes_on_after_it() {
    let source = "// RUN: mlir-opt %s --convert-func-to-llvm --verify-diagnostics
      // expected-error@below {{variadic}}
      func.func @f(%x: i8) attributes {llvm.emit_c_interface, func.varargs = true} { return }";
    assert_eq!(plumb_on(source, &["check", "--json", "a.mlir"]).json()["verdict"], "declined");
}

#[test]
fn run_takes_the_entry_that_the_runner_names() {
    let source =
        format!("// RUN: mlir-opt %s | mlir-runner -e start\n{}", program(NARROWING).replace("@main", "@start"));
    assert_eq!(plumb_on(source, &["run", "a.mlir"]).stdout, "4464\n");
}

#[test]
fn a_corpus_counts_the_commands_that_it_cannot_use() {
    let source = format!("// RUN: mlir-opt %s --cse\n// RUN: mlir-opt %s --no-such-pass\n{}", program(NARROWING));
    let log = plumb_on(source, &["fuzz", "--corpus", "a.mlir", "--cases", "1", "--no-reduce"]).stderr;
    assert!(log.contains("a.mlir:2") && log.contains("and 1 `RUN` line"), "{log}");
}
