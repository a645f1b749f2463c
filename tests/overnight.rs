//! What a long campaign must survive, and how several become one.

mod common;
use common::{command, files_in, plumb};
use serde_json::Value;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const PLUMB: &str = env!("CARGO_BIN_EXE_mlir-plumb");

fn texts(summary: &Value, key: &str) -> BTreeSet<String> {
    summary["findings"].as_array().unwrap().iter().map(|finding| finding[key].as_str().unwrap().into()).collect()
}

/// The folder that a line of the log announces.
fn announced(line: &str) -> Option<String> {
    Some(line.strip_prefix("found ")?.rsplit_once(": ")?.1.into())
}

fn processes_in(folder: &Path) -> usize {
    files_in("/proc").iter().filter(|process| process.join("cwd").read_link().is_ok_and(|own| own == folder)).count()
}

#[test]
fn no_announced_finding_is_lost_to_fifty_kills() {
    let (folder, mut random, mut found) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1), BTreeSet::new());
    for turn in 0..50 {
        let arguments = ["fuzz", "--jobs", "1", "--seed", &turn.to_string()];
        let mut child = command(folder.path(), &arguments).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        // Some die while they open the folder, some in the middle of their work, and some as they announce.
        let awaited = ["", "using ", "using ", "using ", "found "][turn % 5];
        let mut lines: Vec<String> = Vec::new();
        while !awaited.is_empty() && lines.last().is_none_or(|line| !line.starts_with(awaited)) {
            lines.push(log.next().unwrap_or_else(|| panic!("it ended by itself: {lines:?}")));
        }
        std::thread::sleep(Duration::from_millis(random.u64(..if awaited == "found " { 2 } else { 400 })));
        child.kill().and_then(|()| child.wait()).unwrap();
        lines.extend(log);
        assert!(!lines.iter().any(|line| line.starts_with("error") || line.starts_with("warning")), "{lines:?}");
        found.extend(lines.iter().filter_map(|line| announced(line)));
    }
    let resumed = plumb(folder.path(), &["fuzz", "--json", "--cases", "0"]);
    assert!(found.len() >= 10 && found.is_subset(&texts(&resumed.json(), "dir")), "{found:?}\n{}", resumed.stdout);
    assert!(!resumed.stderr.contains("warning"), "{}", resumed.stderr);
    let left = Command::new("find").arg(folder.path()).args(["-name", ".draft*"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&left.stdout), "");
    let place = folder.path().canonicalize().unwrap();
    assert!((0..600).any(|_| processes_in(&place) == 0 || (std::thread::sleep(Duration::from_millis(200)), false).1));
}

#[test]
fn a_full_disk_ends_the_run_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let run = "\"$0\" fuzz --seed 1 --jobs 1 --no-coverage --out disk/out";
    let small_disk =
        format!("mount -t tmpfs -o size=600k none disk && {run}; status=$?; cp -a disk copy; exit $status");
    std::fs::create_dir(folder.path().join("disk")).unwrap();
    let done =
        Command::new("unshare").args(["-rm", "sh", "-c", &small_disk, PLUMB]).current_dir(&folder).output().unwrap();
    let log = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.code() == Some(2) && log.contains("No space left") && log.contains("make room"), "{log}");
    std::fs::rename(folder.path().join("copy"), folder.path().join("disk")).unwrap();
    let found: BTreeSet<String> = log.lines().filter_map(announced).collect();
    let resumed = plumb(folder.path(), &["fuzz", "--json", "--cases", "0", "--out", "disk/out"]);
    assert!(found.len() >= 2 && found.is_subset(&texts(&resumed.json(), "dir")), "{log}\n{}", resumed.stdout);
    assert!(resumed.json()["seed"] == 1 && !resumed.stderr.contains("warning"), "{}", resumed.stderr);
}

#[test]
fn a_truncated_file_is_named_and_does_not_stop_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let first = plumb(folder.path(), &["fuzz", "--json", "--guided", "--seed", "1", "--cases", "40"]).json();
    let dirs = Vec::from_iter(texts(&first, "dir"));
    let own = ["campaign.json", "features.bin", "coverage.bin"].map(|name| format!("plumb-out/{name}"));
    let cut = [&own[..], &[format!("{}/finding.json", dirs[0]), format!("{}/original.mlir", dirs[1])]].concat();
    for path in cut.iter().map(|path| folder.path().join(path)) {
        let file = std::fs::File::options().write(true).open(path).unwrap();
        file.set_len(file.metadata().unwrap().len() / 2).unwrap();
    }
    let report = plumb(folder.path(), &["report", "--json", "plumb-out"]).json();
    assert_eq!(texts(&report, "dir"), dirs[1..].iter().cloned().collect());
    assert!(report["cases"] == 40 && report["damaged"].as_array().unwrap().len() == 5, "{report}");
    let resumed = plumb(folder.path(), &["fuzz", "--json", "--guided", "--cases", "45"]);
    assert!(cut.iter().all(|path| resumed.stderr.contains(&format!("{path} is damaged"))), "{}", resumed.stderr);
    assert!(resumed.stderr.contains("resuming at case 40") && resumed.json()["cases"] == 45, "{}", resumed.stderr);
}

#[test]
fn shards_take_each_case_once_and_their_report_counts_a_fault_once() {
    let folder = tempfile::tempdir().unwrap();
    let run = |more: &[&str]| {
        plumb(folder.path(), &[&["fuzz", "--json", "--jobs", "1", "--no-reduce", "--cases", "50"], more].concat())
            .json()
    };
    let whole = run(&["--seed", "0", "--out", "whole"]);
    let shards = ["1/3", "2/3", "3/3"].map(|shard| run(&["--shard", shard, "--out", &format!("all/{}", &shard[..1])]));
    assert_eq!(shards.each_ref().map(|shard| shard["cases"].as_u64().unwrap()), [17, 16, 17]);
    let report = plumb(folder.path(), &["report", "--json", "all", "all/2"]);
    let merged = report.json();
    assert_eq!((report.code, &merged["folders"], &merged["by_dialect"]), (0, &3.into(), &whole["by_dialect"]));
    assert_eq!(texts(&merged, "id"), shards.iter().flat_map(|shard| texts(shard, "id")).collect());
    assert!(texts(&merged, "id").len() < shards.iter().map(|shard| texts(shard, "id").len()).sum());
    let features = shards.each_ref().map(|shard| shard["features"].as_u64().unwrap());
    assert!((features[0] + 1..features.iter().sum()).contains(&merged["features"].as_u64().unwrap()), "{features:?}");
    assert_eq!(plumb(folder.path(), &["report", "all", "--fail-on", "any"]).code, 1);
    for (arguments, cause) in
        [(&["fuzz", "--shard", "4/3"][..], "from 0 to N - 1"), (&["report", "all/1/findings"], "holds no campaign")]
    {
        let answer = plumb(folder.path(), arguments);
        assert!(answer.code == 2 && answer.stderr.contains(cause), "{}", answer.stderr);
    }
}

#[test]
fn mutants_of_a_users_functions_show_faults_that_the_functions_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let test = "// RUN: mlir-opt %s --split-input-file --cse | FileCheck %s
        func.func @pick(%buffer: memref<4xi32>, %at: index) -> i32 {
          %0 = memref.load %buffer[%at] : memref<4xi32>
          return %0 : i32
        }
        // -----
        func.func @broken( {";
    std::fs::create_dir(folder.path().join("tests")).unwrap();
    std::fs::write(folder.path().join("tests/pick.mlir"), test.replace('\n', "\r\n")).unwrap();
    let plain = plumb(folder.path(), &["fuzz", "--json", "--corpus", "tests", "--seed", "1", "--cases", "1"]);
    assert!(
        plain.code == 0 && plain.stderr.contains("pick.mlir:7") && plain.json()["executed"] == 1,
        "{}",
        plain.stderr
    );
    let mutated = plumb(folder.path(), &["fuzz", "--json", "--cases", "600", "--no-reduce"]).json();
    assert!(mutated["findings"].as_array().unwrap().iter().any(|own| own["pattern"] == "LoadOpLowering"), "{mutated}");
    assert!(mutated["verdicts"]["undefined"].is_null() && mutated["by_pass"]["canonicalize"].is_object(), "{mutated}");
}

#[test]
fn findings_can_be_the_corpus_of_another_campaign() {
    let folder = tempfile::tempdir().unwrap();
    let found = common::triage(folder.path(), &common::corpus("faults/for-cast-fold-ignores-growing-tensor"));
    for (corpus, out) in [("plumb-out", "first"), (found["dir"].as_str().unwrap(), "second")] {
        let summary =
            plumb(folder.path(), &["fuzz", "--json", "--corpus", corpus, "--cases", "4", "--out", out]).json();
        let findings = summary["findings"].as_array().unwrap();
        assert!(findings.iter().any(|finding| finding["pattern"] == found["pattern"]), "{summary}");
    }
}
