//! Real valgrind on compiled programs and on the default MLIR, and the audit of optional attributes.

mod common;
use common::{command, plumb};
use plumb_execute::{Jit, LlvmProgram, OptLevel};
use plumb_lowering::Toolchain;
use plumb_sandbox::{Limits, Memcheck};
use std::process::Command;

const SOURCE: &str = "func.func @main() {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %buffer = memref.alloc() : memref<1xi32>
  memref.store %seven, %buffer[%c0] : memref<1xi32>
  %x = memref.load %buffer[%c0] : memref<1xi32>
  vector.print %x : i32
  return
}";

#[test]
fn a_lowered_program_that_loses_its_store_reads_uninitialized_memory() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), SOURCE).unwrap();
    let mut opt = Command::new(Toolchain::locate(None).unwrap().opt().unwrap());
    let lowered = opt
        .args(["a.mlir", "--convert-to-llvm", "--reconcile-unrealized-casts"])
        .current_dir(&folder)
        .output()
        .unwrap()
        .stdout;
    let damaged: Vec<&str> =
        std::str::from_utf8(&lowered).unwrap().lines().filter(|line| !line.contains("llvm.store")).collect();
    std::fs::write(folder.path().join("b.mlir"), damaged.join("\n")).unwrap();
    let check =
        |flags: &[&str]| plumb(folder.path(), &[&["check", "--json", "a.mlir", "--after", "b.mlir"], flags].concat());
    let (plain, watched) = (check(&[]), check(&["--memcheck"]));
    assert_eq!([&plain.json()["verdict"], &watched.json()["verdict"]], ["new-ub", "uninit-read"]);
    assert!(watched.code == 1 && watched.stdout.contains("Uninitialised byte(s) found"), "{}", watched.stdout);
}

#[test]
fn each_error_of_compiled_code_belongs_to_its_own_run() {
    let mut jit = Jit::under(&Memcheck::locate(env!("CARGO_BIN_EXE_mlir-plumb").as_ref()).unwrap());
    let mut errors = |body: &str| {
        let ir = format!(
            "declare ptr @malloc(i64)\ndeclare void @free(ptr)\ndeclare void @printI64(i64)\ndefine void @main() {{\n%p = call ptr @malloc(i64 8)\n{body}\nret void\n}}"
        );
        jit.run(&LlvmProgram::closed(ir, OptLevel::O0, Limits::default()), &[Default::default()]).unwrap()[0]
            .as_ref()
            .unwrap();
        jit.take_memory_errors().into_iter().map(|error| error.what).collect::<Vec<_>>().join("; ")
    };
    let print = "%x = load i64, ptr %p\ncall void @printI64(i64 %x)";
    for _ in 0..2 {
        assert_eq!(errors(print), "Uninitialised byte(s) found during client check request");
        assert_eq!(errors(&format!("store i64 1, ptr %p\n{print}")), "");
        assert!(
            errors("%c = load i1, ptr %p\nbr i1 %c, label %a, label %b\na:\nret void\nb:")
                .starts_with("Conditional jump")
        );
        assert_eq!(errors("%q = getelementptr i8, ptr %p, i64 100\nstore i8 1, ptr %q"), "Invalid write of size 1");
        assert!(errors("call void @free(ptr %p)\ncall void @free(ptr %p)").starts_with("Invalid free"));
    }
}

#[test]
fn ordinary_cases_raise_no_alarm() {
    let run = |more: &[&str]| {
        let arguments =
            ["fuzz", "--json", "--seed", "3", "--cases", "30", "--jobs", "1", "--passes", "--cse", "--no-reduce"];
        plumb(tempfile::tempdir().unwrap().path(), &[&arguments, more].concat()).json()
    };
    // What the oracle finds wrong by itself may become an `uninit-read`.
    let (plain, watched) = (run(&["--lower"]), run(&["--memcheck"]));
    assert!(watched["executed"].as_u64() >= Some(25), "{watched}");
    assert_eq!(watched["verdicts"]["agree"], plain["verdicts"]["agree"], "{watched}");
}

#[test]
fn without_valgrind_it_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    let done =
        command(folder.path(), &["fuzz", "--memcheck", "--cases", "1"]).env("PATH", folder.path()).output().unwrap();
    assert!(
        done.status.code() == Some(2) && String::from_utf8_lossy(&done.stderr).contains("apt-get install valgrind")
    );
}

#[test]
fn the_audit_reaches_ops_and_names_the_attribute_whose_absence_crashes() {
    let folder = tempfile::tempdir().unwrap();
    let ops = [
        "arith.addi",
        "memref.load",
        "vector.gather",
        "llvm.load",
        "gpu.thread_id",
        "nvgpu.mma.sync",
        "amdgpu.mfma",
        "rocdl.workitem.id.x",
        "nvvm.mma.sync",
        "gpu.launch",
    ];
    let answer = plumb(
        folder.path(),
        &[vec!["audit", "attributes", "--json"], ops.iter().flat_map(|op| ["--op", op]).collect()].concat(),
    );
    let summary = answer.json();
    assert_eq!(summary["not_reached"], serde_json::json!({"gpu.launch": "it has regions or successors"}));
    assert!(summary["reached"]["nvvm.mma.sync"].as_u64() >= Some(47), "{summary}");
    let [finding] = &summary["findings"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert!(
        answer.code == 1
            && finding["message"].as_str().unwrap().starts_with("without `multiplicandBPtxType`, the compiler died")
    );
    let script = folder.path().join(finding["dir"].as_str().unwrap()).join("reproduce.sh");
    assert_eq!(Command::new(script).output().unwrap().status.code(), Some(1));
}
