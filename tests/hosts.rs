//! The host's side of a program with kernels: its tokens, its lowering, and its native code.

mod common;
use common::{plumb, plumb_on, script};
use serde_json::Value;

const TO_LLVM: &str = "--nvvm-attach-target=chip=sm_80 --convert-gpu-to-nvvm --reconcile-unrealized-casts --gpu-to-llvm \
    --reconcile-unrealized-casts";

/// It doubles four numbers on the device. The copy to there has a stream of its own.
const DOUBLES: &str = r#"module attributes {gpu.container_module} {
  memref.global "private" @numbers : memref<4xi32> = dense<[1, 2, 3, 4]>
  gpu.module @kernels {
    gpu.func @double(%cells: memref<?xi32>) kernel {
      %i = gpu.thread_id x
      %old = memref.load %cells[%i] : memref<?xi32>
      %new = arith.addi %old, %old : i32
      memref.store %new, %cells[%i] : memref<?xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %numbers = memref.get_global @numbers : memref<4xi32>
    %first = gpu.wait async
    %cells, %made = gpu.alloc async [%first] (%c4) : memref<?xi32>
    %sent = gpu.memcpy async [%made] %cells, %numbers : memref<?xi32>, memref<4xi32>
    %second = gpu.wait async [%sent]
    %ran = gpu.launch_func async [%second] @kernels::@double blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%cells : memref<?xi32>)
    %fetched = gpu.memcpy async [%ran] %numbers, %cells : memref<4xi32>, memref<?xi32>
    %freed = gpu.dealloc async [%fetched] %cells : memref<?xi32>
    gpu.wait [%freed]
    %last = memref.load %numbers[%c3] : memref<4xi32>
    vector.print %last : i32
    return
  }
}"#;

/// Checks it with an `mlir-opt` whose output goes through this script of `sed`.
fn with_edited_output(edit: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), DOUBLES).unwrap();
    let opt = script(
        folder.path().join("my-opt"),
        &format!("#!/bin/bash\nset -o pipefail\nmlir-opt-22 \"$@\" | sed -E '{edit}'"),
    );
    plumb(folder.path(), &["check", "--json", "a.mlir", "--mlir", &opt, "--passes", TO_LLVM]).json()
}

#[test]
fn a_host_keeps_its_meaning_down_to_calls_of_the_runtime() {
    let line = plumb_on(DOUBLES, &["check", "--json", "a.mlir", "--passes", TO_LLVM]).json();
    assert!(line["verdict"] == "agree" && line["expected"] == serde_json::json!([8]), "{line}");
    assert!(line["changed"].as_array().unwrap().contains(&"gpu-to-llvm".into()), "{line}");
}

#[test]
fn a_missing_wait_is_a_race() {
    for (wait, instead) in [("gpu.wait async [%sent]", "gpu.wait async"), ("gpu.wait [%freed]", "gpu.wait [%ran]")] {
        let line = plumb_on(DOUBLES.replace(wait, instead), &["run", "--json", "a.mlir"]).json();
        assert!(line["verdict"] == "undefined" && line["message"].to_string().contains("races"), "{line}");
    }
}

#[test]
fn a_lowering_that_drops_a_wait_is_blamed() {
    for call in ["mgpuStreamWaitEvent", "mgpuStreamSynchronize"] {
        let line = with_edited_output(&format!("/llvm.call.*callee = @{call}/d"));
        assert!(line["verdict"] == "new-ub" && line["pass"] == "gpu-to-llvm", "{line}");
    }
}

#[test]
fn campaigns_lower_a_fifth_of_their_hosts_and_run_those() {
    let arguments =
        ["fuzz", "--json", "--seed", "1", "--no-reduce", "--no-coverage", "--target", "nvvm,rocdl", "--cases", "100"];
    let summary = plumb(tempfile::tempdir().unwrap().path(), &arguments).json();
    assert!(
        summary["hosts_executed"].as_u64() >= Some(20) && summary["verdicts"]["backend-mismatch"].is_null(),
        "{summary}"
    );
}

#[test]
fn a_native_host_gets_the_nan_that_a_kernel_has_stored() {
    let program = DOUBLES
        .replace("i32", "f32")
        .replace("[1, 2, 3, 4]", "[1.0, 2.0, 3.0, 0.0]")
        .replace("arith.addi", "arith.divf");
    let line = plumb_on(program, &["check", "--json", "a.mlir", "--passes", TO_LLVM]).json();
    assert!(line["verdict"] == "agree" && line["expected"] == serde_json::json!(["nan"]), "{line}");
}
