//! A stranger's file can neither name a file for the compiler nor have it write one.

mod common;
use common::{plumb, plumb_on};

/// A program whose schedule runs a pass with these options.
fn scheduled(pass: &str, options: &str) -> String {
    format!(
        "// RUN: mlir-opt %s --transform-interpreter
module attributes {{transform.with_named_sequence}} {{
  func.func @main() {{
    %0 = arith.constant 4 : i32
    vector.print %0 : i32
    return
  }}
  transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
    %f = transform.structured.match ops{{[\"func.func\"]}} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.apply_registered_pass \"{pass}\" with options = {{{options}}} to %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }}
}}"
    )
}

#[test]
fn an_option_in_a_schedule_that_names_a_file_is_refused_unless_the_file_is_trusted() {
    let folder = tempfile::tempdir().unwrap();
    let written = folder.path().join("written");
    let source = scheduled("snapshot-op-locations", &format!("\"filename\" = \"{}\"", written.display()));
    for driver in ["auto", "tools"] {
        let answer = plumb_on(&source, &["check", "a.mlir", "--driver", driver]);
        assert!(answer.code == 2 && answer.stderr.contains("a.mlir:10") && answer.stderr.contains("--trust-files"));
        assert!(!written.exists());
    }
    assert_eq!(plumb_on(&source, &["check", "a.mlir", "--trust-files"]).code, 0);
    assert!(written.exists());
}

#[test]
fn options_that_name_no_file_are_taken() {
    assert_eq!(plumb_on(scheduled("canonicalize", "\"top-down\" = false"), &["check", "a.mlir"]).code, 0);
    let source = "// RUN: mlir-opt %s --sparsifier=enable-runtime-library=false\nfunc.func @main() { return }";
    let answer = plumb_on(source, &["check", "a.mlir"]);
    assert_eq!(answer.code, 0, "{}{}", answer.stdout, answer.stderr);
}

/// The user's own passes are not guarded, so here only the kernel stands in the way.
#[test]
fn the_compiler_cannot_write_outside_its_scratch_folder() {
    for driver in ["auto", "tools"] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.mlir"), "func.func @main() { return }").unwrap();
        plumb(
            folder.path(),
            &["check", "a.mlir", "--driver", driver, "--passes", "--snapshot-op-locations=filename=written"],
        );
        assert_eq!(folder.path().join("written").exists(), !plumb_sandbox::can_confine(), "{driver}");
    }
}

#[test]
fn escape_codes_in_a_file_do_not_reach_the_terminal() {
    let source =
        "func.func @\"a\\1B[2Jb\"(%x: i1) -> i1 { return %x : i1 }\nfunc.func @c(%x: i1) -> i1 { return %x : i1 }";
    let answer = plumb_on(source, &["check", "a.mlir"]);
    assert!(answer.stdout.contains("[2Jb") && !answer.stdout.contains('\x1b'), "{:?}", answer.stdout);
    let lines = plumb_on(source, &["check", "--json", "a.mlir"]).json();
    assert_eq!(lines["parts"][0]["function"], "a\x1b[2Jb");
}
