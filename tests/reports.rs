//! `check` and `triage` on files as people send them.

mod common;
use common::{plumb, plumb_on};
use plumb_lowering::Toolchain;
use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Stdio};

const ROUND_TRIP: &str = "func.func @round_trip(%x: index) -> index {
  %0 = arith.index_cast %x : index to i16
  %1 = arith.index_cast %0 : i16 to index
  return %1 : index
}
";

const BUFFERS: &str =
    "func.func @copy(%a: memref<?x4xf32, strided<[?, 1], offset: ?>>, %b: memref<?x4xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %a[%i, %c1] : memref<?x4xf32, strided<[?, 1], offset: ?>>
    memref.store %v, %b[%i, %c0] : memref<?x4xf32>
  }
  return
}
";

const TENSORS: &str = "func.func @put(%t: tensor<?x3xi32>, %i: index, %v: i32) -> (tensor<?x3xi32>, i32) {
  %0 = tensor.insert %v into %t[%i, %i] : tensor<?x3xi32>
  return %0, %v : tensor<?x3xi32>, i32
}
";

fn stock_opt(text: &str, flags: &[&str]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let opt = Toolchain::locate(None).unwrap().tool("mlir-opt").unwrap();
    let done = Command::new(opt).arg(file.path()).args(flags).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    done.stdout
}

fn check(text: &str, passes: &str) -> Value {
    plumb_on(text, &["check", "--json", "a.mlir", "--passes", passes]).json()
}

fn check_pair(before: &str, after: impl AsRef<[u8]>) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("before.mlir"), before).unwrap();
    std::fs::write(folder.path().join("after.mlir"), after).unwrap();
    plumb(folder.path(), &["check", "--json", "before.mlir", "--after", "after.mlir"]).json()
}

/// Triages a file, and gives its line and its reduced program. The script must show the fault.
fn triaged(text: impl AsRef<[u8]>) -> (Value, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a report"), text).unwrap();
    let line = plumb(folder.path(), &["triage", "--json", "a report"]).json();
    let dir = folder.path().join(line["dir"].as_str().unwrap_or_else(|| panic!("{line}")));
    assert_eq!(Command::new(dir.join("reproduce.sh")).output().unwrap().status.code(), Some(1), "{line}");
    (line, std::fs::read_to_string(dir.join("reduced.mlir")).unwrap())
}

#[test]
fn a_lit_test_is_checked_by_section_pipeline_and_function() {
    let text = format!(
        "// RUN: mlir-opt %s -split-input-file -cse | FileCheck %s\n// RUN: mlir-opt %s -split-input-file -canonicalize\n\
         {TENSORS}// -----\n// expected-error @+1 {{{{no}}}}\nnonsense\n// -----\n{BUFFERS}{ROUND_TRIP}// -----\nmore nonsense\n"
    );
    let answer = plumb_on(text, &["check", "--json", "a.mlir"]);
    let line = answer.json();
    let parts: Vec<String> = line["parts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| format!("{} {} {}", part["line"], part["function"], part["verdict"]))
        .collect();
    assert_eq!(
        parts.join(", ").replace('"', ""),
        "3 put agree, 3 put agree, 11 copy agree, 20 round_trip agree, 11 copy agree, 20 round_trip wrong-result, 26 null error"
    );
    assert_eq!((&line["pattern"], answer.code), (&json!("IndexCastOfIndexCast"), 1));
    assert!(
        line["message"].as_str().unwrap().contains("`arith.index_cast` on line 22 gave")
            && answer.stderr.contains("a.mlir:26:")
    );
}

#[test]
fn a_finding_in_a_function_with_arguments_has_the_main_that_shows_it() {
    let (line, reduced) = triaged(format!("// RUN: mlir-opt %s -canonicalize\n{ROUND_TRIP}"));
    assert!(
        line["message"].as_str().unwrap().starts_with("for @round_trip(") && reduced.contains("func.func @main()"),
        "{line}"
    );
}

#[test]
fn layouts_are_made_up_too() {
    assert_eq!(check(BUFFERS, "--finalize-memref-to-llvm")["pattern"], "LoadOpLowering");
    assert_eq!(check(&BUFFERS.replace("[?, 1]", "[4, 1]"), "--finalize-memref-to-llvm")["verdict"], "agree");
}

#[test]
fn a_fault_that_needs_aliased_arguments_is_disputed() {
    let text = "func.func @f(%a: memref<2xi32>, %b: memref<2xi32>, %x: i32, %y: i32) -> i32 {
        affine.store %x, %a[0] : memref<2xi32>
        affine.store %y, %b[0] : memref<2xi32>
        %0 = affine.load %a[0] : memref<2xi32>
        return %0 : i32
      }";
    let forwarded = text.replace("return %0", "return %x");
    let line = check_pair(text, forwarded);
    assert!(line["verdict"] == "wrong-result" && line["disputed"].as_str().unwrap().contains("alias"), "{line}");
}

#[test]
fn a_fault_that_needs_a_false_in_bounds_is_disputed() {
    let text = "func.func @main() {
        %one = arith.constant 1 : index
        %five = arith.constant 5 : i32
        %buffer = memref.alloca() : memref<1x2xi32>
        %0 = vector.transfer_read %buffer[%one, %one], %five {in_bounds = [false, true]} : memref<1x2xi32>, vector<1x2xi32>
        vector.print %0 : vector<1x2xi32>
        return
      }";
    for (text, is_disputed) in [(text.to_owned(), true), (text.replace("memref<1x2", "memref<1x3"), false)] {
        let line = check_pair(&text, text.replace("constant 5", "constant 6"));
        assert!(line["verdict"] == "wrong-result" && line["disputed"].is_string() == is_disputed, "{line}");
    }
}

#[test]
fn a_cast_that_claims_another_idle_stride_is_disputed() {
    let text = "func.func @main() {
        %buffer = memref.alloca() : memref<1x2xi32>
        %any = memref.cast %buffer : memref<1x2xi32> to memref<1x2xi32, strided<[?, 1]>>
        %cast = memref.cast %any : memref<1x2xi32, strided<[?, 1]>> to memref<1x2xi32, strided<[7, 1]>>
        %0 = arith.constant 5 : i32
        vector.print %0 : i32
        return
      }";
    for (text, is_disputed) in [(text.to_owned(), true), (text.replace("[7, 1]", "[2, 1]"), false)] {
        let line = check_pair(&text, text.replace("constant 5", "constant 6"));
        assert!(line["verdict"] == "wrong-result" && line["disputed"].is_string() == is_disputed, "{line}");
    }
}

#[test]
fn the_stride_of_a_dimension_of_size_one_may_be_anything() {
    let text = "func.func @main() {
        %buffer = memref.alloca() : memref<1x2xi32>
        %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %buffer : memref<1x2xi32> -> memref<i32>, index, index, index, index, index
        vector.print %strides#0 : index
        vector.print %strides#1 : index
        return
      }";
    let nine = "func.func @main() {
        %0 = arith.constant 9 : index
        %1 = arith.constant 1 : index
        vector.print %0 : index
        vector.print %1 : index
        return
      }";
    let line = check_pair(text, nine);
    assert!(line["verdict"] == "agree" && line["compared"] == 1, "{line}");
    assert_eq!(check_pair(&text.replace("1x2", "3x2"), nine)["verdict"], "wrong-result");
}

#[test]
fn a_number_that_was_left_open_is_put_down_to_the_pass_that_opened_it() {
    let text = "func.func @main() {
        %bits = arith.constant -21 : i8
        %a = arith.bitcast %bits : i8 to f8E5M2
        %b = arith.constant -40.0 : f8E5M2
        %0 = arith.divf %a, %b : f8E5M2
        %1 = arith.fptosi %0 : f8E5M2 to i32
        vector.print %1 : i32
        return
      }";
    let passes = "--cse --arith-emulate-unsupported-floats=source-types=f8E5M2 --canonicalize";
    let line = plumb_on(text, &["check", "--json", "a.mlir", "--passes", passes]).json();
    assert!(line["verdict"] == "wrong-result" && line["pass"] == "arith-emulate-unsupported-floats", "{line}");
    // Here native code makes the number definite: a lost rounding mode leads to a NaN.
    let text = "func.func @main() {
        %huge = arith.constant -1.0e35 : f32
        %infinity = arith.constant 0x70 : f8E3M4
        %0 = arith.truncf %huge upward : f32 to f8E3M4
        %1 = arith.divf %infinity, %0 : f8E3M4
        %2 = arith.extf %1 : f8E3M4 to f32
        %3 = arith.bitcast %2 : f32 to i32
        vector.print %3 : i32
        return
      }";
    let line = plumb_on(text, &["check", "--json", "a.mlir"]).json();
    assert!(line["verdict"] == "wrong-result" && line["pass"] == "convert-arith-to-apfloat", "{line}");
}

#[test]
fn a_function_that_is_never_defined_proves_nothing() {
    let text = "func.func @f(%x: i32) -> i32 {\n  %0 = arith.constant 0 : i32\n  %1 = arith.divui %x, %0 : i32\n  return %1 : i32\n}";
    let line = check(text, "--canonicalize");
    assert!(
        line["verdict"] == "undefined" && line["message"].as_str().unwrap().contains("line 3 divides by zero"),
        "{line}"
    );
}

#[test]
fn a_returned_value_is_compared_natively_and_is_no_output_unless_it_is_wrong() {
    let text = format!(
        "{ROUND_TRIP}func.func @main() -> index {{\n  %c = arith.constant 70000 : index\n  vector.print %c : index\n  %r = call @round_trip(%c) : (index) -> index\n  return %r : index\n}}"
    );
    let (right, wrong) = (check(&text, "--cse"), check(&text, "--canonicalize"));
    assert_eq!([&right["expected"], &right["executed"]], [&json!([70000]), &json!(true)]);
    assert_eq!([&wrong["expected"], &wrong["actual"]], [&json!([70000, 4464]), &json!([70000, 70000])]);
}

#[test]
fn a_pair_is_compared_across_bufferization_and_lowering() {
    let bufferize = "--one-shot-bufferize=bufferize-function-boundaries";
    for flags in
        [&["--canonicalize"][..], &[bufferize], &[bufferize, "--convert-to-llvm", "--reconcile-unrealized-casts"]]
    {
        let after = String::from_utf8(stock_opt(TENSORS, flags)).unwrap();
        assert_eq!(check_pair(TENSORS, &after)["verdict"], "agree", "{flags:?}");
        let other = stock_opt(
            &TENSORS.replace("%t[%i, %i]", "%t[%i, %c0]").replace("  %0 =", "%c0 = arith.constant 0 : index\n%0 ="),
            flags,
        );
        assert_eq!(check_pair(TENSORS, other)["verdict"], "wrong-result", "{flags:?}");
    }
}

#[test]
fn a_call_of_a_function_with_no_body_is_observed() {
    let calls = |order: [&str; 2]| {
        let [first, second] = order.map(|x| format!("call @log({x}) : (i32) -> ()"));
        format!(
            "func.func private @log(i32)\nfunc.func @main() {{\n%a = arith.constant 1 : i32\n%b = arith.constant 2 : i32\n{first}\n{second}\nreturn\n}}"
        )
    };
    let (source, swapped) = (calls(["%a", "%b"]), calls(["%b", "%a"]));
    assert_eq!(check_pair(&source, swapped)["message"], "external call 1 is @log(2), not @log(1)");
    let line = check(&source, "--canonicalize --convert-to-llvm");
    assert_eq!([&line["verdict"], &line["executed"]], [&json!("agree"), &json!(false)]);
    assert_eq!(
        plumb_on(source, &["run", "--json", "a.mlir"]).json()["calls"][1],
        json!({"callee": "log", "arguments": [2]})
    );
}

#[test]
fn no_call_reaches_libc() {
    let folder = tempfile::tempdir().unwrap();
    // The buffer holds the shell command `>run`.
    let text = format!(
        "// passes: --canonicalize\n{ROUND_TRIP}func.func private @system(memref<1xi64>)
         memref.global @command : memref<1xi64> = dense<1853190718>
         func.func @main() {{
           %command = memref.get_global @command : memref<1xi64>
           call @system(%command) : (memref<1xi64>) -> ()
           %c = arith.constant 70000 : index
           %r = call @round_trip(%c) : (index) -> index
           vector.print %r : index
           return
         }}"
    );
    std::fs::write(folder.path().join("a.mlir"), text).unwrap();
    let line = plumb(folder.path(), &["triage", "--json", "--time", "0s", "a.mlir"]).json();
    let script =
        std::fs::read_to_string(folder.path().join(line["dir"].as_str().unwrap()).join("reproduce.sh")).unwrap();
    assert!(script.contains("@system") && !script.contains("mlir-runner"), "{script}");
    assert_eq!(plumb(folder.path(), &["check", "--json", "a.mlir", "--passes", "--cse"]).json()["executed"], false);
    assert!(!folder.path().join("run").exists());
}

#[test]
fn an_issue_with_several_blocks_and_commands_is_read() {
    let text = "It prints\n```\n[1, 2]\n```\nfor\n```console\n$ cat a.mlir
func.func private @printMemrefF32(tensor<*xf32>)
func.func @f(%x: index) -> tensor<1xf32> {
  %0 = arith.index_cast %x : index to i16
  %1 = arith.index_cast %0 : i16 to index
  %2 = arith.index_cast %1 : index to i32
  %3 = arith.sitofp %2 : i32 to f32
  %4 = tensor.from_elements %3 : tensor<1xf32>
  return %4 : tensor<1xf32>
}
func.func @entry() {
  %c = arith.constant 70000 : index
  %t = call @f(%c) : (index) -> tensor<1xf32>
  %u = tensor.cast %t : tensor<1xf32> to tensor<*xf32>
  call @printMemrefF32(%u) : (tensor<*xf32>) -> ()
  return
}
$ mlir-opt a.mlir -cse | mlir-runner -e entry\n```\nbut\n```sh\nmlir-opt a.mlir \\\n  -canonicalize | mlir-runner -e entry\n```\n";
    let (line, _) = triaged(text.replace('\n', "\r\n"));
    assert_eq!(
        [&line["function"], &line["expected"], &line["actual"]],
        [&json!("entry"), &json!([4464.0]), &json!([70000.0])]
    );
    assert_eq!([&line["parts"][0]["verdict"], &line["parts"][0]["executed"]], [&json!("agree"), &json!(true)]);
}

#[test]
fn a_crash_reproducer_needs_no_program_that_can_run() {
    let text = "func.func @sum(%x: !llvm.ptr) -> index {
        %0 = llvm.load %x : !llvm.ptr -> i64
        %1 = arith.index_cast %0 : i64 to index
        %2, %3 = arith.addui_extended %1, %1 : index, i1
        return %2 : index
      }
      func.func @bystander(%x: complex<f32>) { return }
      {-#
        external_resources: {
          mlir_reproducer: {
            pipeline: \"builtin.module(cse, func.func(convert-arith-to-llvm))\",
            disable_threading: true
          }
        }
      #-}";
    let (line, reduced) = triaged(text);
    assert_eq!([&line["verdict"], &line["pattern"]], ["invalid-ir", "AddUIExtendedOpLowering"]);
    assert!(reduced.starts_with("// passes: --convert-arith-to-llvm\n") && !reduced.contains("bystander"), "{reduced}");
}

#[test]
fn a_folder_gives_a_line_for_each_file_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        let path = folder.path().join("my reports").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, bytes)).unwrap();
    };
    write("a/bytecode.mlirbc", &stock_opt(ROUND_TRIP, &["--emit-bytecode"]));
    write("b.mlir", b"\x00\x01 junk");
    write("notes.txt", b"not a program");
    write(&format!("crash-{}", "ab".repeat(20)), &[0; 600]);
    let lines = plumb(folder.path(), &["check", "--json", "my reports", "--passes", "--cse"]).lines();
    assert_eq!(
        lines.iter().map(|line| line["verdict"].as_str().unwrap()).collect::<Vec<_>>(),
        ["agree", "error", "agree"],
        "{lines:?}"
    );
}

#[test]
fn standard_input_is_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ROUND_TRIP).unwrap();
    let mut command = common::command(Path::new("."), &["check", "-", "--passes", "--canonicalize"]);
    let done = command.stdin(Stdio::from(file.reopen().unwrap())).output().unwrap();
    assert!(String::from_utf8(done.stdout).unwrap().starts_with("<stdin>: wrong-result"));
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::File::create(folder.path().join("a.mlir")).unwrap().set_len((64 << 20) + 1).unwrap();
    let answer = plumb(folder.path(), &["triage", "a.mlir"]);
    assert!(answer.code == 2 && answer.stderr.contains("limit of 64 MiB"), "{}", answer.stderr);
}
