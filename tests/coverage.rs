//! Which of the compiler's code a campaign has reached, its `corpus/`, the map, and guidance.

mod common;
use common::{files_in, header, plumb};
use plumb_check::{Tools, run_source};
use plumb_coverage::{Gain, Hit, Reached};
use plumb_generator::{CaseSource, Feedback, Focus, Guide, Guided, TestCase, config_for};
use plumb_lowering::{Compiler, Ir, Pass, Settings, Toolchain, Wish};
use serde_json::Value;
use std::path::Path;
use std::process::Command;

const ADDS_ZERO: &str = "func.func @f(%x: i32) -> i32 {
  %c = arith.constant 0 : i32
  %r = arith.addi %x, %c : i32
  return %r : i32
}";

const SUBTRACTS_THRICE: &str = "func.func @f(%x: i32) -> i32 {
  %a = arith.constant 3 : i32
  %b = arith.constant -3 : i32
  %s = arith.subi %x, %a : i32
  %r = arith.subi %s, %b : i32
  return %r : i32
}";

fn canonicalize(compiler: &mut dyn Compiler, source: &str) -> Vec<Hit> {
    compiler.compile(&Ir::new(source.into(), "a"), &[Pass::new("canonicalize", "")], &Settings::default()).unwrap();
    compiler.take_hits()
}

fn fuzz(folder: &Path, arguments: &[&str]) -> Value {
    plumb(folder, &[&["fuzz", "--json", "--seed", "1", "--jobs", "1"], arguments].concat()).json()
}

#[test]
fn a_block_is_new_once_among_all_processes_with_either_driver() {
    for wants_tools in [false, true] {
        let toolchain = Toolchain::open(Wish { wants_tools, ..Wish::default() }).unwrap();
        let mut reached = Reached::default();
        let probed = toolchain.probed(&mut reached);
        let mut blocks_of = |toolchain: &Toolchain, source| {
            let hits = canonicalize(&mut *toolchain.compiler(None).unwrap(), source);
            reached.insert(&hits).blocks
        };
        // A compiler without breakpoints uses up nothing.
        assert_eq!(blocks_of(&toolchain, ADDS_ZERO), 0);
        assert!(blocks_of(&probed, ADDS_ZERO) > 1_000);
        // Hash tables of pointers take other paths from run to run.
        assert!(blocks_of(&probed, ADDS_ZERO) < 100);
        assert!(blocks_of(&probed, SUBTRACTS_THRICE) > 100);
        assert!(!toolchain.has_changed());
    }
}

#[test]
fn a_pattern_that_is_applied_is_told_from_one_that_is_only_tried() {
    let mut reached = Reached::default();
    let compiler = &mut *Toolchain::locate(None).unwrap().probed(&mut reached).compiler(None).unwrap();
    let hits = canonicalize(compiler, SUBTRACTS_THRICE);
    reached.insert(&hits);
    // The pattern makes `x - 0`.
    assert_eq!(Vec::from_iter(&reached.applied), ["SubIRHSSubConstantRHS", "fold arith.subi"]);
    assert!(reached.tried.contains("SubIRHSAddConstant"), "{:?}", reached.tried);
    let is_the_pair =
        |hit: &Hit| matches!(hit, Hit::Pair(first, second) if first.contains("SubI") && second.starts_with("fold"));
    assert!(hits.iter().any(is_the_pair));
}

#[test]
fn the_hits_of_a_batch_go_to_the_case_that_had_them() {
    let toolchain = Toolchain::open(Wish { wants_tools: true, ..Wish::default() }).unwrap();
    let mut reached = Reached::default();
    let compiler = &mut *toolchain.probed(&mut reached).compiler(None).unwrap();
    // Each is printed in more than a page, as a generated program is.
    let repeated = |function: &str, first: usize| -> String {
        (first..first + 20).map(|number| function.replace("@f", &format!("@f{number}")) + "\n").collect()
    };
    let sources =
        [repeated(ADDS_ZERO, 10), repeated(ADDS_ZERO, 30), repeated(SUBTRACTS_THRICE, 10), repeated(ADDS_ZERO, 50)];
    let passes = [Pass::new("canonicalize", "")];
    compiler.prepare(&sources.each_ref().map(|source| (&**source, &passes[..])), Default::default());
    let gains = sources.map(|source| reached.insert(&canonicalize(compiler, &source)).blocks);
    assert!(gains[0] > 1_000 && gains[2] > 100 && gains[2] > 2 * gains[3], "{gains:?}");
}

#[test]
fn a_campaign_keeps_what_reached_new_code_and_the_map_names_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let blocks = |summary: &Value| summary["coverage"]["blocks"].as_u64().unwrap();
    let first = fuzz(folder.path(), &["--cases", "6", "--no-reduce", "--dialects", "arith"]);
    let resumed = fuzz(folder.path(), &["--cases", "12", "--no-reduce", "--dialects", "arith"]);
    assert!(20_000 < blocks(&first) && blocks(&first) < blocks(&resumed), "{first}\n{resumed}");
    assert_eq!(plumb(folder.path(), &["report", "--json", "plumb-out"]).json()["coverage"], resumed["coverage"]);

    let corpus = files_in(folder.path().join("plumb-out/corpus"));
    let replays = |path: &&std::path::PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        let passes = shlex::split(header(&text, "passes").unwrap()).unwrap();
        let done = Command::new("mlir-opt-22").arg(path).args(passes).output().unwrap();
        String::from_utf8_lossy(&done.stdout).contains("llvm.func")
    };
    assert!(corpus.len() <= 12 && corpus.iter().filter(replays).count() >= 9, "{corpus:?}");

    // Debian's library is stripped, and patterns are local symbols.
    let map =
        plumb(folder.path(), &["coverage", "--json", "--top", "9999", "plumb-out", "ArithToLLVM|TosaToLinalg"]).json();
    let reached = |kind: &str, name: &str| {
        let part = map[kind].as_array().unwrap().iter().find(|part| part["name"] == name);
        part.unwrap_or_else(|| panic!("no {name} in {}", map[kind]))["blocks"].as_u64().unwrap()
    };
    assert!(reached("libraries", "MLIRArithToLLVM") > 50);
    assert!(reached("functions", "MLIRArithToLLVM/ArithToLLVM.cpp ConstantOpLowering::matchAndRewrite") > 0);
    assert_eq!(reached("functions", "MLIRTosaToLinalg/TosaToLinalg.cpp ArgMaxConverter::matchAndRewrite"), 0);
    let page = std::fs::read_to_string(folder.path().join("plumb-out/report.html")).unwrap();
    assert!(page.contains("MLIRLinalgTransforms"));
}

#[test]
fn a_folder_without_coverage_says_so() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(fuzz(folder.path(), &["--cases", "1", "--no-coverage"])["coverage"]["blocks"], 0);
    let answer = plumb(folder.path(), &["coverage", "plumb-out"]);
    assert!(answer.code == 2 && answer.stderr.contains("plumb-out holds no coverage"), "{}", answer.stderr);
}

#[test]
fn every_guided_case_verifies_and_is_defined_and_most_are_not_the_fresh_one() {
    let toolchain = Toolchain::locate(None).unwrap();
    let mut tools = Tools::new(&toolchain).unwrap();
    let config = config_for(&toolchain, &mut *tools.compiler, &Focus { ops: Some(40), ..Focus::default() }).unwrap();
    let guide = Guide::default();
    let mut source = Guided::new(&guide, &config, 1, plumb_campaign::limits);
    let (mut fresh, mut edited) = (0, 0);
    for number in 1_980..2_200 {
        let case = source.case(number, &mut *tools.compiler).unwrap().unwrap();
        tools.verify(&case.program).unwrap();
        run_source(&case.program, &case.plan.lowering, &case.entry).unwrap().end.unwrap();
        fresh += usize::from(format!("{case:?}") == format!("{:?}", TestCase::numbered(1, number, &config)));
        edited +=
            usize::from(TestCase::from_bytes(&case.bytes, &config).program.to_string() != case.program.to_string());
        source.learn(number, &case, Feedback { gain: Gain { blocks: 1, ..Gain::default() }, ..Feedback::default() });
    }
    assert!((40..110).contains(&fresh) && edited > 10, "{fresh} are fresh, and {edited} edited as IR");
}
