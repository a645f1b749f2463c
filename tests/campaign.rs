//! `mlir-plumb fuzz` on the real MLIR 22.

mod common;
use common::{command, plumb};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

fn fuzz(folder: &Path, arguments: &[&str]) -> Value {
    plumb(folder, &[&["fuzz", "--json"], arguments].concat()).json()
}

fn stored(path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn finds_real_faults_and_steps_around_them() {
    let folder = tempfile::tempdir().unwrap();
    // Tasks have no native code, and many schedules make what no pass lowers.
    let dialects = "affine,arith,cf,complex,index,linalg,math,memref,scf,tensor,tosa,vector";
    let summary = fuzz(folder.path(), &["--seed", "1", "--cases", "1200", "--dialects", dialects]);
    let findings = summary["findings"].as_array().unwrap();
    let find = |key: &str, value: &str| {
        findings.iter().find(|finding| finding[key] == value).unwrap_or_else(|| panic!("no {value} in {summary}"))
    };
    let false_nuw = find("pattern", "LoadOpLowering");
    assert_eq!(find("op", "math.ceil")["pass"], "math-expand-ops");
    assert!(find("pattern", "ForOpTensorCastFolder")["hits"].as_u64() > Some(1));
    assert!(summary["stepped_around"][false_nuw["id"].as_str().unwrap()].as_u64() > Some(100));
    assert!(findings.iter().any(|finding| finding["verdict"] == "compiler-crash"));
    assert_eq!(summary["cases"], 1200);
    assert!(summary["executed"].as_u64() >= Some(1110), "{summary}");
    assert!(
        ["undefined", "error", "unsupported"].iter().all(|verdict| summary["verdicts"][verdict].is_null()),
        "{summary}"
    );

    for finding in findings {
        let mut on_disk = stored(folder.path().join(finding["dir"].as_str().unwrap()).join("finding.json"));
        assert_eq!(on_disk.as_object_mut().unwrap().remove("format").unwrap(), 1);
        assert_eq!(&on_disk, finding);
    }
    let mut sizes: Vec<_> =
        findings.iter().map(|finding| finding["reduced"]["ops"].as_u64().unwrap_or(u64::MAX)).collect();
    sizes.sort();
    assert!(sizes[sizes.len() / 2] <= 20, "{sizes:?}");
    for finding in [false_nuw, find("pattern", "ForOpTensorCastFolder"), find("op", "math.ceil")] {
        let again =
            plumb(folder.path(), &["check", "--json", &format!("{}/reduced.mlir", finding["dir"].as_str().unwrap())])
                .json();
        assert_eq!([&again["op"], &again["pattern"]], [&finding["op"], &finding["pattern"]]);
        let script = folder.path().join(finding["dir"].as_str().unwrap()).join("reproduce.sh");
        assert_eq!(Command::new(script).output().unwrap().status.code(), Some(1));
    }
}

#[test]
fn a_resumed_campaign_does_what_an_unbroken_one_does() {
    let folder = tempfile::tempdir().unwrap();
    // Some of MLIR's faults read wild memory, and show differently each time. These two do not.
    let outline = |summary: Value| {
        let steady = summary["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| ["LoadOpLowering", "StoreOpLowering"].iter().any(|name| finding["pattern"] == *name));
        let steady: Vec<_> = steady
            .map(|finding| [&finding["id"], &finding["hits"], &finding["first_case"]].map(Value::to_string))
            .collect();
        assert_eq!(steady.len(), 2);
        (summary["cases"].clone(), steady)
    };
    let unbroken =
        fuzz(folder.path(), &["--seed", "4", "--cases", "120", "--jobs", "1", "--no-reduce", "--out", "unbroken"]);
    fuzz(folder.path(), &["--seed", "4", "--cases", "50", "--jobs", "1", "--no-reduce"]);
    assert_eq!(outline(fuzz(folder.path(), &["--cases", "120", "--jobs", "1", "--no-reduce"])), outline(unbroken));
    assert_eq!(fuzz(folder.path(), &["--seed", "5", "--cases", "10"])["cases"], 130);
}

#[test]
fn ctrl_c_ends_it_cleanly_and_no_second_campaign_gets_in() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = command(folder.path(), &["fuzz", "--json", "--seed", "1"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().starts_with("found ")));
    let second = plumb(folder.path(), &["fuzz", "--cases", "1"]);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let mut summary = String::new();
    child.stdout.take().unwrap().read_to_string(&mut summary).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(
        serde_json::from_str::<Value>(&summary).unwrap()["cases"],
        stored(folder.path().join("plumb-out/campaign.json"))["next_case"]
    );
    assert!(second.code == 2 && second.stderr.contains("another campaign is running"), "{}", second.stderr);
}

#[test]
fn a_folder_of_another_toolchain_or_a_newer_format_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fuzz(folder.path(), &["--cases", "0"]);
    let path = folder.path().join("plumb-out/campaign.json");
    let text = std::fs::read_to_string(&path).unwrap();
    for (from, to, reason) in
        [("\"format\": 1", "\"format\": 2", "has format 2"), ("\"22.", "\"21.", "holds a campaign on MLIR 21.")]
    {
        std::fs::write(&path, text.replace(from, to)).unwrap();
        let answer = plumb(folder.path(), &["fuzz", "--cases", "1"]);
        assert!(answer.code == 2 && answer.stderr.contains(reason), "{}", answer.stderr);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text.replace(from, to));
    }
}

#[test]
fn the_audit_reports_the_ops_that_are_hoisted_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let ops = ["arith.remsi", "arith.divsi", "memref.load", "tosa.conv2d", "spirv.Tosa.MatMul"]
        .map(|op| ["--op", op])
        .concat();
    let summary = plumb(folder.path(), &[&["audit", "speculation", "--json"], &ops[..]].concat()).json();
    let findings = summary["findings"].as_array().unwrap();
    let find = |op: &str| findings.iter().find(|finding| finding["op"] == op);
    assert!(find("arith.divsi").is_none() && summary["reached"]["arith.divsi"] == 2, "{summary}");
    assert!(find("tosa.conv2d").is_some() && find("memref.load").is_none(), "{summary}");
    let script = folder.path().join(find("arith.remsi").unwrap()["dir"].as_str().unwrap()).join("reproduce.sh");
    assert_eq!(Command::new(script).output().unwrap().status.code(), Some(1));
    assert_eq!(summary["not_reached"], serde_json::json!({"spirv.Tosa.MatMul": "the toolchain lacks it"}));
}
