//! What is made of each answer of NVIDIA's driver. The driver here is `fake_cuda.c`, and runs no kernel.

mod common;
use common::{command, script};
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::Command;
use tempfile::TempDir;

/// Its kernel stores what the buffer holds already, so a driver that does nothing is right.
const CHANGES_NOTHING: &str = "func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %cells = memref.alloc() : memref<4xi32>
  memref.store %seven, %cells[%c0] : memref<4xi32>
  gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%i, %j, %k) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // more
    memref.store %seven, %cells[%i] : memref<4xi32>
    gpu.terminator
  }
  %first = memref.load %cells[%c0] : memref<4xi32>
  vector.print %first : i32
  return
}";

struct Machine {
    folder: TempDir,
    settings: Vec<(&'static str, &'static str)>,
}

impl Machine {
    fn with(settings: &[(&'static str, &'static str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut compile = Command::new("cc");
        compile.args(["-shared", "-fPIC", "tests/fake_cuda.c", "-o"]).arg(folder.path().join("libcuda.so"));
        assert!(compile.status().unwrap().success());
        Self { folder, settings: settings.into() }
    }

    fn plumb(&self, arguments: &[&str]) -> Vec<Value> {
        let folder = self.folder.path();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut command = command(folder, arguments);
        command.arg("--json").env("LD_LIBRARY_PATH", folder).env("PATH", path).envs(self.settings.iter().copied());
        let printed = String::from_utf8(command.output().unwrap().stdout).unwrap();
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks the program so many times in one run.
    fn check(&self, program: &str, times: usize, flags: &[&str]) -> Vec<Value> {
        let files: Vec<String> = (0..times).map(|number| format!("{number}.mlir")).collect();
        files.iter().for_each(|file| std::fs::write(self.folder.path().join(file), program).unwrap());
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        self.plumb(&[&["check", "--jobs", "1"], flags, &files].concat())
    }

    /// For each call of a function, its process and its detail.
    fn calls(&self, function: &str) -> Vec<(String, String)> {
        let calls = std::fs::read_to_string(self.folder.path().join("calls")).unwrap();
        let parts = calls.lines().filter_map(|line| line.strip_prefix(function)?.trim_start().split_once(' '));
        parts.map(|(process, detail)| (process.into(), detail.into())).collect()
    }
}

fn says(line: &Value, part: &str) -> bool {
    line["message"].as_str().unwrap().contains(part)
}

#[test]
fn ptx_is_made_for_the_card_and_the_driver_that_are_there() {
    for (capability, version, made) in
        [("75", "11040", "sm_75 7.4"), ("89", "12040", "sm_89 8.0"), ("120", "13000", "sm_90 8.0")]
    {
        let machine = Machine::with(&[("FAKE_CAPABILITY", capability), ("FAKE_VERSION", version)]);
        let line = &machine.check(CHANGES_NOTHING, 1, &[])[0];
        assert!(line["verdict"] == "agree" && line["executed"] == true, "{line}");
        assert_eq!(machine.calls("load")[0].1, made);
        assert_eq!(machine.calls("cuInit")[0].1, "uncached");
    }
}

#[test]
fn a_card_or_a_driver_that_is_too_old_runs_nothing_and_says_so() {
    let needs_sm_80 =
        CHANGES_NOTHING.replace("// more", "%sum = gpu.subgroup_reduce add %seven uniform : (i32) -> i32");
    let needs_sm_80 = needs_sm_80.replace("store %seven, %cells[%i]", "store %sum, %cells[%i]");
    for (setting, program, reason) in [
        (("FAKE_CAPABILITY", "61"), CHANGES_NOTHING, "is sm_61, and sm_70 is the oldest"),
        (("FAKE_VERSION", "10020"), CHANGES_NOTHING, "for CUDA 10.2"),
        (("FAKE_CAPABILITY", "75"), &needs_sm_80, "the kernel is for sm_80"),
    ] {
        let line = &Machine::with(&[setting]).check(program, 1, &[])[0];
        assert!(line["executed"] == false && says(line, reason), "{line}");
    }
}

#[test]
fn ptx_that_the_driver_refuses_is_a_fault_with_its_log() {
    let line = &Machine::with(&[("FAKE_FAIL", "load 218 99")]).check(CHANGES_NOTHING, 1, &[])[0];
    assert!(line["verdict"] == "backend-mismatch" && says(line, "line 7; error   : Unknown symbol"), "{line}");
}

#[test]
fn after_a_sticky_error_of_any_call_the_next_case_has_a_new_process() {
    for failure in ["launch 719 1", "download 700 1", "upload 716 1"] {
        let machine = Machine::with(&[("FAKE_FAIL", failure)]);
        let lines = machine.check(CHANGES_NOTHING, 2, &[]);
        assert!(lines[1]["verdict"] == "agree" && lines[1]["executed"] == true, "{failure}: {}", lines[1]);
        assert!(machine.calls("cuInit").len() > 1);
    }
}

#[test]
fn a_device_that_did_not_open_is_tried_again() {
    let lines = Machine::with(&[("FAKE_FAIL", "retain 2 1")]).check(CHANGES_NOTHING, 2, &[]);
    assert!(lines[0]["executed"] == false && says(&lines[0], "CUDA_ERROR_OUT_OF_MEMORY"), "{}", lines[0]);
    assert_eq!(lines[1]["executed"], true);
}

#[test]
fn four_jobs_use_both_devices_through_one_worker_each() {
    let machine = Machine::with(&[("FAKE_DEVICES", "2")]);
    let files: Vec<String> = (0..24).map(|number| format!("{number}.mlir")).collect();
    files.iter().for_each(|file| std::fs::write(machine.folder.path().join(file), CHANGES_NOTHING).unwrap());
    let lines = machine.plumb(&["check", "--jobs", "4", "."]);
    for device in ["Fake 0", "Fake 1"] {
        assert!(
            lines.iter().any(|line| line["message"].as_str().is_some_and(|message| message.contains(device))),
            "{lines:?}"
        );
    }
    let processes: BTreeSet<String> = machine.calls("launch").into_iter().map(|call| call.0).collect();
    assert_eq!(processes.len(), 2);
}

/// The sanitizer reports a read of what has not been uploaded.
#[test]
fn uninitialized_bytes_are_uploaded_only_where_the_kernel_copies_them() {
    let copies = "%unset = memref.load %cells[%c1] : memref<4xi32>\nmemref.store %unset, %cells[%c1] : memref<4xi32>";
    for (more, uploaded) in [("", "4 bytes"), (copies, "8 bytes")] {
        let machine = Machine::with(&[]);
        assert_eq!(machine.check(&CHANGES_NOTHING.replace("// more", more), 1, &[])[0]["verdict"], "agree");
        assert_eq!(machine.calls("upload").into_iter().map(|call| call.1).collect::<Vec<_>>(), [uploaded]);
    }
}

#[test]
fn what_the_sanitizer_reports_is_a_fault() {
    let machine = Machine::with(&[]);
    let reports = "#!/bin/sh\necho '========= Uninitialized __global__ memory read of size 4 bytes'";
    script(machine.folder.path().join("compute-sanitizer"), reports);
    let line = &machine.check(CHANGES_NOTHING, 1, &["--memcheck"])[0];
    assert!(line["verdict"] == "uninit-read" && says(line, "__global__ memory read"), "{line}");
}
