//! The commands other than `fuzz`, as users and their scripts call them.

mod common;
use common::{files_in, floats, header, plumb, plumb_on};
use plumb_lowering::{Pipeline, Toolchain};
use serde_json::json;
use std::process::{Command, Stdio};

const GROWING: &str = include_str!("../corpus/faults/for-cast-fold-ignores-growing-tensor.mlir");
const CLEAN: &str = include_str!("../corpus/clean/load-through-positive-stride.mlir");

#[test]
fn check_names_the_pass_and_the_pattern() {
    let line = plumb_on(GROWING, &["check", "--json", "a.mlir"]).json();
    assert_eq!([&line["file"], &line["pass"], &line["pattern"]], ["a.mlir", "canonicalize", "ForOpTensorCastFolder"]);
    assert_eq!(line["expected"], json!([5]));
    let inlined =
        plumb_on(GROWING, &["check", "--json", "a.mlir", "--passes", "builtin.module(func.func(cse),inline)"]).json();
    assert_eq!([&inlined["pass"], &inlined["pattern"]], ["inline", "ForOpTensorCastFolder"]);
    assert_eq!(plumb_on(GROWING, &["check", "a.mlir", "--passes", "--cse"]).code, 0);
}

#[test]
fn verdicts_read_well() {
    let cases = [
        "faults/load-claims-nuw-on-dynamic-stride",
        "faults/scf-to-cf-truncates-switch-value",
        "faults/licm-hoists-remainder-by-zero",
        "undefined/prints-uninitialized-element",
        "clean/loop-keeps-tensor-shape",
    ];
    let files = cases.map(|case| format!("{case}.mlir"));
    let answer =
        plumb("corpus".as_ref(), &["check"].into_iter().chain(files.iter().map(String::as_str)).collect::<Vec<_>>());
    assert_eq!(answer.code, 1);
    insta::assert_snapshot!(answer.stdout);
}

#[test]
fn bad_input_gives_the_place_the_cause_and_the_remedy() {
    let deep = "scf.execute_region {\n".repeat(100_000);
    let answers = [
        plumb_on(CLEAN, &["check", "missing.mlir"]),
        plumb_on("func.func @main() {\n  %0 = arith.addi %x\n}", &["check", "a.mlir"]),
        plumb_on(CLEAN, &["check", "a.mlir", "--passes", "--no-such-pass"]),
        plumb_on(CLEAN.replace("to-llvm", "to-llvm=no-such-option"), &["check", "a.mlir"]),
        plumb_on(CLEAN, &["check", "a.mlir", "--passes", "func.func(cse"]),
        plumb_on(CLEAN, &["run", "a.mlir", "--entry", "other"]),
        plumb_on(CLEAN, &["run", "a.mlir", "--entry", "read"]),
        plumb_on(deep, &["run", "a.mlir"]),
        plumb_on(CLEAN, &["fuzz", "--mlir", "nowhere"]),
    ];
    assert!(answers.iter().all(|answer| answer.code == 2 && answer.stdout.is_empty()));
    insta::assert_snapshot!(answers.map(|answer| answer.stderr).join("\n"));
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let answer = plumb_on(GROWING, &["check", "--json", "missing.mlir", "a.mlir"]);
    let lines = answer.lines();
    assert_eq!([&lines[0]["verdict"], &lines[1]["pass"]], ["error", "canonicalize"]);
    assert_eq!(answer.code, 1);
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let utf16 = format!("\u{feff}{GROWING}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", GROWING.replace('\n', "\r\n")),
        format!("See:\n\n```mlir\n{GROWING}```\nThanks"),
        GROWING.replace("  ", "\u{a0}\u{a0}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(plumb_on(bytes, &["check", "--json", "a.mlir"]).json()["pattern"], "ForOpTensorCastFolder");
    }
}

#[test]
fn run_gives_prints_and_results() {
    let source = "func.func @f() -> (i1, f32, tensor<2xi8>) {
      %true = arith.constant true
      %inf = arith.constant 0xFF800000 : f32
      %c0 = arith.constant 0 : index
      %x = arith.constant -3 : i8
      %empty = tensor.empty() : tensor<2xi8>
      %half = tensor.insert %x into %empty[%c0] : tensor<2xi8>
      vector.print %x : i8
      return %true, %inf, %half : i1, f32, tensor<2xi8>
    }";
    let answer = plumb_on(source, &["run", "--json", "--entry", "f", "a.mlir"]);
    assert_eq!(answer.json(), json!({"verdict": "defined", "printed": [-3], "results": [1, "-inf", [-3, null]]}));
}

#[test]
fn a_compiler_that_crashes_or_hangs_is_a_verdict() {
    for (name, verdict) in [("subview-dropped-dims", "compiler-"), ("range-analysis-of-recursion", "compiler-hang")] {
        let answer = plumb("corpus/crashes".as_ref(), &["check", "--json", &format!("{name}.mlir")]);
        assert!(
            answer.json()["verdict"].as_str().unwrap().starts_with(verdict) && answer.code == 1,
            "{}",
            answer.stdout
        );
    }
}

#[test]
fn the_stock_tools_print_what_generated_cases_expect() {
    let (folder, toolchain) = (tempfile::tempdir().unwrap(), Toolchain::locate(None).unwrap());
    assert_eq!(plumb(folder.path(), &["generate", "--seed", "3", "--count", "40", "--out", "cases"]).code, 0);
    let files = files_in(folder.path().join("cases"));
    let sound: Vec<_> = files
        .iter()
        .filter(|file| {
            plumb(folder.path(), &["check", "--json", file.to_str().unwrap()]).json()["message"]
                == "the oracle and native code agree"
        })
        .collect();
    assert!(files.len() == 40 && sound.len() >= 15, "{} are sound", sound.len());
    for file in sound {
        let text = std::fs::read_to_string(file).unwrap();
        // This machine may have no scalable vectors.
        if text.contains("x[") || text.contains("vector<[") {
            continue;
        }
        let passes: Pipeline = header(&text, "passes").unwrap().parse().unwrap();
        let mut opt = Command::new(toolchain.tool("mlir-opt").unwrap())
            .arg(file)
            .args(passes.arguments())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let runtime = format!("-shared-libs={}/lib/libmlir_c_runner_utils.so", toolchain.place().display());
        let mut runner = Command::new(toolchain.tool("mlir-runner").unwrap());
        let printed = runner
            .args(["-e", "main", "-entry-point-result=void", &runtime])
            .stdin(opt.stdout.take().unwrap())
            .output()
            .unwrap();
        assert!(opt.wait().unwrap().success());
        // The conversion leaves `arith`'s attribute on a conversion of floats, which the runner cannot read.
        if String::from_utf8_lossy(&printed.stderr).contains("#\"arith\"<\"fastmath") {
            continue;
        }
        assert_eq!(
            floats(&String::from_utf8(printed.stdout).unwrap()),
            floats(header(&text, "expect").unwrap()),
            "{text}"
        );
    }
}

#[test]
fn doctor_says_whether_it_is_ready() {
    assert_eq!(plumb_on("", &["doctor", "--json"]).json()["ready"], true);
    let answer = plumb_on("", &["doctor", "--mlir", "."]);
    assert!(answer.code == 2 && answer.stdout.contains("there is no bin/mlir-opt"), "{}", answer.stdout);
}
