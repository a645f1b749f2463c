//! Campaigns for the GPU targets, on a real Vulkan device, and the audit of descriptors.

mod common;
use common::{command, corpus, plumb, plumb_on, script};
use plumb_device::Device;
use plumb_lowering::Target;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

const MIRROR: &str = "device/spirv-array-too-short-for-negative-stride";
/// Why a device rightly refuses a kernel that was exported with no device in mind.
const LACKS_A_CAPABILITY: &str = "the device lacks SPIR-V's capability";

fn fuzz(folder: &Path, target: &str, cases: &str) -> Value {
    plumb(folder, &["fuzz", "--json", "--seed", "1", "--no-reduce", "--target", target, "--cases", cases]).json()
}

fn assert_all_judged(summary: &Value) {
    let is_absent = |verdict: &&str| summary["verdicts"][verdict].is_null();
    assert!(["undefined", "error"].iter().all(is_absent), "{summary}");
}

fn replay(folder: &Path, arguments: &[&str]) -> (i32, Value) {
    let program = env!("CARGO_BIN_EXE_mlir-plumb-replay");
    let done = Command::new(program).current_dir(folder).arg("--json").args(arguments).output().unwrap();
    (done.status.code().unwrap(), serde_json::from_slice(&done.stdout).unwrap())
}

#[test]
fn spirv_kernels_run_on_vulkan() {
    let summary = fuzz(tempfile::tempdir().unwrap().path(), "spirv", "100");
    assert_all_judged(&summary);
    assert!(summary["executed"].as_u64() >= Some(80), "{summary}");
    let devices = summary["ran_on"].as_object().unwrap();
    assert!(devices.keys().any(|name| name.contains("GPU") || name.contains("software device")), "{summary}");
}

#[test]
fn the_validation_layers_have_nothing_against_our_launches() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("layers.log");
    let settings = format!(
        "khronos_validation.log_filename = {}\nkhronos_validation.report_flags = error,warn,info\n\
         khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n",
        log.display()
    );
    std::fs::write(folder.path().join("vk_layer_settings.txt"), settings).unwrap();
    let size = Device::open(Target::Spirv).unwrap().description().subgroup_size.to_string();
    assert_eq!(
        plumb(folder.path(), &["export", "--target", "spirv", "--count", "40", "--subgroup-size", &size]).code,
        0
    );
    let kernels = std::fs::read_to_string(folder.path().join("kernels.jsonl")).unwrap();
    assert!(kernels.contains(&format!("\"subgroup_size\":{size}")));

    let mut replay = Command::new(env!("CARGO_BIN_EXE_mlir-plumb-replay"));
    replay.current_dir(&folder).arg("kernels.jsonl").env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let printed = String::from_utf8(replay.output().unwrap().stdout).unwrap();
    let mut refusals = printed.lines().filter(|line| line.contains("did not run"));
    assert!(printed.contains(" 0 mismatches") && refusals.all(|line| line.contains(LACKS_A_CAPABILITY)), "{printed}");
    let log = std::fs::read_to_string(log).expect("the layers are in `vulkan-validationlayers`");
    assert!(log.contains("Validation Layer Active") && !log.contains("Validation Error"), "{log}");
}

#[test]
fn the_kit_runs_from_any_folder_with_one_command() {
    let folder = tempfile::tempdir().unwrap();
    let mut make = Command::new("scripts/gpu-kit");
    make.args([env!("CARGO_BIN_EXE_mlir-plumb"), env!("CARGO_BIN_EXE_mlir-plumb-replay")])
        .arg(folder.path().join("a kit"));
    assert!(make.arg("10").status().unwrap().success());
    let done = Command::new(folder.path().join("a kit/run")).arg("--json").current_dir("/").output().unwrap();
    let summary: Value = serde_json::from_slice(&done.stdout).unwrap();
    assert!(
        done.status.success() && summary["cases"].as_u64() >= Some(9) && summary["executed"].as_u64() >= Some(3),
        "{summary}"
    );
}

#[test]
fn a_division_on_vulkan_is_held_to_bounds_and_not_to_its_bits() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), corpus("device/division-is-bounded-on-vulkan")).unwrap();
    assert_eq!(plumb(folder.path(), &["export", "--target", "spirv", "a.mlir"]).code, 0);
    let mut case: Value = serde_json::from_slice(&std::fs::read(folder.path().join("kernels.jsonl")).unwrap()).unwrap();
    assert_eq!(replay(folder.path(), &["kernels.jsonl"]).0, 0);

    let buffer = &mut case["launches"][0]["buffers"][0];
    assert!(buffer["after"].as_str().unwrap().starts_with("????????"), "{buffer}");
    // It divides 3 by 2. A device that had been given 4 would be off by far more than the bounds allow.
    buffer["before"] = buffer["before"].as_str().unwrap().replacen("00004040", "00008040", 1).into();
    std::fs::write(folder.path().join("other.jsonl"), case.to_string()).unwrap();
    assert_eq!(replay(folder.path(), &["other.jsonl"]).0, 1);
}

#[test]
fn kernels_for_nvidia_and_amd_are_compiled_and_judged() {
    for target in ["nvvm", "rocdl"] {
        let summary = fuzz(tempfile::tempdir().unwrap().path(), target, "60");
        assert_all_judged(&summary);
        assert!(summary["compiled"].as_u64() >= Some(50), "{summary}");
        assert!(target == "nvvm" || summary["executed"] == 0, "{summary}");
    }
}

#[test]
#[ignore = "it needs an NVIDIA GPU; `make test-gpu` runs it"]
fn ptx_runs_on_an_nvidia_gpu() {
    Device::open(Target::Nvvm).unwrap();
    let summary = fuzz(tempfile::tempdir().unwrap().path(), "nvvm", "300");
    assert!(summary["executed"].as_u64() >= Some(260), "{summary}");
    assert!(summary["verdicts"]["backend-mismatch"].is_null(), "{summary}");
}

#[test]
fn with_no_driver_the_oracle_still_judges_and_nothing_is_said_to_have_run() {
    let folder = tempfile::tempdir().unwrap();
    let without_drivers = |arguments: &[&str]| {
        let mut command = command(folder.path(), arguments);
        command.env("VK_ICD_FILENAMES", "/none.json").env("VK_DRIVER_FILES", "/none.json");
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let summary = without_drivers(&["fuzz", "--target", "spirv", "--seed", "1", "--cases", "20", "--no-reduce"]);
    assert!(summary.contains("20 in the oracle alone; nothing was executed"), "{summary}");
    assert!(summary.contains("IntLoadOpPattern") || summary.contains("spirv.AccessChain"), "{summary}");
    let advice = without_drivers(&["doctor"]);
    assert!(advice.lines().any(|line| line.starts_with("missing  Vulkan") && line.contains("apt-get")), "{advice}");
}

/// The validator lets the array through, and so does lavapipe. A driver that keeps indices within it does not.
#[test]
fn an_array_that_is_too_short_shows_in_the_oracle_and_on_a_device_that_relies_on_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    std::fs::write(file("a.mlir"), corpus(MIRROR)).unwrap();
    let line = plumb(folder.path(), &["check", "--json", "a.mlir"]).json();
    assert!(line["verdict"] == "new-ub" && line["pass"] == "convert-gpu-to-spirv", "{line}");
    assert!(line["message"].as_str().unwrap().contains("element 7 of an array whose type has 6"), "{line}");

    assert_eq!(plumb(folder.path(), &["export", "--target", "spirv", "a.mlir"]).code, 0);
    let mut case: Value = serde_json::from_slice(&std::fs::read(file("kernels.jsonl")).unwrap()).unwrap();
    std::fs::write(file("plain.spv"), common::from_hex(case["code"]["kernels"].as_str().unwrap())).unwrap();
    let mut clamp = Command::new("spirv-opt");
    clamp.current_dir(&folder).args(["--graphics-robust-access", "plain.spv", "-o", "clamped.spv"]);
    assert!(clamp.status().unwrap().success());
    let clamped = std::fs::read(file("clamped.spv")).unwrap();
    case["code"]["kernels"] = clamped.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into();
    std::fs::write(file("clamped.jsonl"), case.to_string()).unwrap();
    let (code, summary) = replay(folder.path(), &["clamped.jsonl"]);
    assert!(code == 1 && summary["mismatches"] == 1, "{summary}");
}

#[test]
fn exported_kernels_are_replayed_and_their_mismatches_come_back() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    let size = Device::open(Target::Spirv).unwrap().description().subgroup_size.to_string();
    let export = ["export", "--json", "--target", "spirv", "--count", "12", "--subgroup-size", &size];
    let exported = plumb(folder.path(), &export).json()["exported"].as_u64().unwrap();
    let (code, summary) = replay(folder.path(), &["kernels.jsonl"]);
    let refusals = summary["not_executed"].as_object().unwrap();
    let executed = summary["executed"].as_u64().unwrap();
    assert!(refusals.keys().all(|reason| reason.contains(LACKS_A_CAPABILITY)), "{summary}");
    assert!(code == 0 && summary["cases"] == exported && executed >= 8, "{summary}");

    // A bad line, and a kernel that the driver cannot take, cost only themselves.
    let text = std::fs::read_to_string(file("kernels.jsonl")).unwrap();
    let first: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    let mut broken = first.clone();
    let code = broken["code"]["kernels"].as_str().unwrap();
    broken["code"]["kernels"] = code[..code.len() / 16 * 8].into();
    std::fs::write(file("saved.jsonl"), format!("\u{FEFF}{{\n\n{broken}\n{text}").replace('\n', "\r\n")).unwrap();
    let (_, summary) = replay(folder.path(), &["saved.jsonl", "--out", "other.jsonl"]);
    assert!(summary["errors"] == 1 && summary["cases"] == exported + 1, "{summary}");
    assert_eq!(summary["executed"].as_u64().unwrap() - summary["mismatches"].as_u64().unwrap(), executed);

    // As if a device elsewhere had left zeros.
    let buffers = first["launches"][0]["buffers"].as_array().unwrap();
    let zeros: Vec<String> = buffers.iter().map(|buffer| "0".repeat(buffer["after"].as_str().unwrap().len())).collect();
    let mut wrong = first.clone();
    wrong["answer"] = serde_json::json!({
        "device": {"name": "Far Away", "is_software": false, "subgroup_size": size.parse::<u32>().unwrap()},
        "memory": {"Ok": [zeros]}
    });
    std::fs::write(file("mismatches.jsonl"), wrong.to_string()).unwrap();
    let line = plumb(folder.path(), &["triage", "--json", "mismatches.jsonl"]).json();
    assert!(line["verdict"] == "backend-mismatch" && line["message"].to_string().contains("GPU Far Away"), "{line}");
    assert!(folder.path().join(line["dir"].as_str().unwrap()).join("issue.md").is_file());
}

#[test]
fn a_barrier_that_orders_too_little_is_blamed_and_not_the_load_that_races() {
    let program = corpus("device/barrier-orders-only-workgroup-memory");
    let line = plumb_on(&program, &["check", "--json", "a.mlir", "--target", "spirv"]).json();
    assert!(line["verdict"] == "new-ub" && line["op"] == "gpu.barrier", "{line}");
    assert_eq!(plumb_on(&program, &["check", "a.mlir", "--target", "nvvm"]).code, 0);
}

#[test]
fn bytes_that_the_target_emulates_are_judged() {
    let program = corpus("device/spirv-uitofp-of-emulated-byte-sees-sign-bits");
    let line = plumb_on(&program, &["check", "--json", "a.mlir"]).json();
    assert!(line["verdict"] == "wrong-result" && line["pass"] == "convert-gpu-to-spirv", "{line}");
    let line = plumb_on(program.replace("uitofp", "sitofp"), &["check", "--json", "a.mlir"]).json();
    assert!(line["verdict"] == "agree" && line["executed"] == true, "{line}");
}

#[test]
fn the_audit_sees_a_field_of_a_descriptor_that_is_shifted() {
    let folder = tempfile::tempdir().unwrap();
    let breaches = |flags: &[&str]| -> Vec<String> {
        let answer = plumb(folder.path(), &[&["audit", "descriptors", "--json", "--rank", "1"], flags].concat());
        let findings = answer.json()["findings"].as_array().unwrap().clone();
        assert_eq!(answer.code, i32::from(!findings.is_empty()));
        findings.iter().map(|finding| finding["message"].as_str().unwrap().split('`').nth(1).unwrap().into()).collect()
    };
    // MLIR 22 sets this bit whenever there is a mask.
    assert_eq!(breaches(&[]), ["early_timeout"]);
    // The amount of padding begins at bit 25.
    let opt = "#!/bin/bash\nset -o pipefail\nmlir-opt-22 \"$@\" | sed 's/value = 25 : i32/value = 24 : i32/'";
    let opt = script(folder.path().join("my-opt"), opt);
    assert!(breaches(&["--mlir", &opt]).contains(&"pad_amount".into()));
}

#[test]
fn a_nested_pass_still_works_after_a_program_without_its_dialect() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("host.mlir"), "// passes: --spirv-update-vce\nfunc.func @main() { return }")
        .unwrap();
    let kernel = ["generate", "--target", "spirv", "--seed", "1", "--count", "4", "--out", "kernels"];
    assert_eq!(plumb(folder.path(), &kernel).code, 0);
    let verdicts = |files: &[&str]| -> Vec<Value> {
        let lines = plumb(folder.path(), &[&["check", "--json"], files].concat()).lines();
        lines.iter().map(|line| line["verdict"].clone()).collect()
    };
    let alone = verdicts(&["kernels"]);
    assert!(alone.contains(&"agree".into()), "{alone:?}");
    assert_eq!(verdicts(&["host.mlir", "kernels"])[1..], alone);
}
