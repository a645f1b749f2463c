//! `bench` and `compare`. No test here depends on how long anything takes.

mod common;
mod slower;
use common::plumb;
use serde_json::Value;

fn names(stages: &Value) -> Vec<&str> {
    stages.as_array().unwrap().iter().map(|stage| stage["name"].as_str().unwrap()).collect()
}

#[test]
fn bench_times_each_stage_grows_the_workload_and_keeps_a_baseline() {
    let folder = tempfile::tempdir().unwrap();
    let run = |more: &[&str]| {
        plumb(folder.path(), &[&["bench", "--json", "--workload", "views", "--samples", "3"], more].concat())
    };
    let first = run(&["--max-ops", "1000", "--save-baseline", "old"]).json();
    let views = &first["workloads"][0];
    let stages = names(&views["stages"]);
    assert_eq!(stages[..3], ["parse", "canonicalize", "cse"]);
    assert!(stages.ends_with(&["translation", "code generation", "total"]), "{stages:?}");
    let [low, value, high] = ["low", "value", "high"].map(|key| views["ops_per_second"][key].as_f64().unwrap());
    assert!(0.0 < low && low < value && value < high && views["peak_memory"].as_u64() > Some(1 << 20), "{views}");
    let sizes: Vec<u64> =
        views["growth"].as_array().unwrap().iter().map(|size| size["ops"].as_u64().unwrap()).collect();
    assert!(sizes.len() == 3 && sizes.is_sorted() && (900..1_200).contains(&sizes[2]), "{sizes:?}");
    assert!(std::fs::read_to_string(folder.path().join("plumb-bench/bench.html")).unwrap().contains("<svg"));

    let again = run(&["--max-ops", "0", "--baseline", "old"]).json();
    assert!(again["workloads"][0]["stages"][0]["against_baseline"]["value"].is_f64(), "{again}");
    let other = run(&["--max-ops", "0", "--baseline", "old", "--passes", "--cse"]);
    assert!(other.stderr.contains("the baseline has not timed these programs"), "{}", other.stderr);
    let missing = run(&["--baseline", "none"]);
    assert!(missing.code == 2 && missing.stderr.contains("none.json"), "{}", missing.stderr);
}

#[test]
fn bench_takes_a_users_files_and_names_the_one_that_it_cannot_read() {
    let folder = tempfile::tempdir().unwrap();
    let test = "\u{feff}// RUN: mlir-opt %s --cse\r\nfunc.func @f(%x: i32) -> i32 {\r\n  return %x : i32\r\n}\r\n";
    std::fs::write(folder.path().join("good.mlir"), test).unwrap();
    std::fs::write(folder.path().join("bad.mlir"), "\nfunc.func @f( {").unwrap();
    let answer =
        plumb(folder.path(), &["bench", "--json", "--samples", "3", "--max-ops", "100", "bad.mlir", "good.mlir"]);
    assert!(answer.code == 2 && answer.stderr.contains("bad.mlir:2"), "{}", answer.stderr);
    assert_eq!(names(&answer.json()["workloads"][0]["stages"]), ["parse", "cse", "verify", "total"]);
}

#[test]
fn a_build_gives_the_same_ir_as_itself() {
    let folder = tempfile::tempdir().unwrap();
    let arguments =
        ["compare", "--json", "--against", "mlir-opt-22", "--cases", "30", "--no-speed", "--expect-identical"];
    let answer = plumb(folder.path(), &arguments);
    let summary = answer.json();
    let [identical, unstable] = ["identical", "unstable"].map(|key| summary[key].as_u64().unwrap());
    assert!(answer.code == 0 && identical >= 28 && identical + unstable == 30, "{summary}");
}

#[test]
fn counting_instructions_shows_the_pass_that_does_more_and_fails_the_gate() {
    let (folder, slower) = (tempfile::tempdir().unwrap(), slower::build(None));
    let builds =
        ["compare", "--json", "--mlir", &slower, "--against", "mlir-opt-22", "--cases", "3", "--passes", "--cse"];
    let answer = plumb(
        folder.path(),
        &[&builds[..], &["--workload", "views", "--instructions", "--max-slowdown", "5%"]].concat(),
    );
    let summary = answer.json();
    let stages = summary["speed"][0]["stages"].as_array().unwrap_or_else(|| panic!("{summary}"));
    let slower = stages.iter().filter(|stage| stage["slower"] == true).cloned().collect();
    assert_eq!(names(&slower), ["cse", "total"], "{summary}");
    assert!(answer.code == 1 && summary["identical"] == 3, "{summary}");
    assert!(summary["failed"][0].as_str().unwrap().starts_with("views: cse costs"), "{summary}");
}
