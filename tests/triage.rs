//! `mlir-plumb triage` on real faults, and the files that it writes on the real stock tools.

mod common;
use common::{header, plumb};
use plumb_lowering::Toolchain;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

fn corpus(name: &str) -> String {
    std::fs::read_to_string(format!("corpus/{name}.mlir")).unwrap()
}

/// Triages the text in a folder, and gives the finding's line and its own folder.
fn triage(folder: &Path, text: &str) -> (serde_json::Value, PathBuf) {
    std::fs::write(folder.join("a report.md"), text).unwrap();
    let line = plumb(folder, &["triage", "--json", "a report.md"]).json();
    let dir = folder.join(line["dir"].as_str().unwrap_or_else(|| panic!("{line}")));
    (line, dir)
}

/// A folder whose `mlir-opt` is the real one, less the flag `without`. To a script, that pass is then fixed.
fn tools_without(folder: &Path, without: &str) -> PathBuf {
    let (bin, real) = (folder.join("bin"), Toolchain::locate(None).unwrap());
    std::fs::create_dir(&bin).unwrap();
    let script = format!(
        "#!/bin/bash\nfor a; do shift; [[ $a == {without}* ]] || set -- \"$@\" \"$a\"; done\nexec {} \"$@\"\n",
        real.tool("mlir-opt").unwrap().display()
    );
    std::fs::write(bin.join("mlir-opt"), script).unwrap();
    std::fs::set_permissions(bin.join("mlir-opt"), std::fs::Permissions::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(real.tool("mlir-runner").unwrap(), bin.join("mlir-runner")).unwrap();
    bin
}

fn reproduce(dir: &Path, bin: Option<&Path>) -> i32 {
    Command::new("bash")
        .arg(dir.join("reproduce.sh"))
        .envs(bin.map(|bin| ("MLIR_BIN", bin)))
        .output()
        .unwrap()
        .status
        .code()
        .unwrap()
}

/// Runs the test's `RUN` lines as lit does.
fn lit_passes(dir: &Path, bin: Option<&Path>) -> bool {
    let (test, prefix) = (dir.join("test.mlir"), Toolchain::locate(None).unwrap().prefix().display().to_string());
    let text = std::fs::read_to_string(&test).unwrap();
    let command: String =
        text.lines().filter_map(|line| line.strip_prefix("// RUN:")).map(|line| line.trim_end_matches('\\')).collect();
    let command = command
        .replace("%s", test.to_str().unwrap())
        .replace("%mlir_c_runner_utils", &format!("{prefix}/lib/libmlir_c_runner_utils.so"));
    let path = format!("{}:{prefix}/bin:/usr/bin:/bin", bin.unwrap_or(dir).display());
    Command::new("bash").args(["-o", "pipefail", "-c", &command]).env("PATH", path).output().unwrap().status.success()
}

#[test]
fn the_script_and_the_test_fail_until_the_pass_is_fixed() {
    for case in [
        "faults/canonicalize-index-cast-round-trip-drops-truncation",
        "faults/licm-hoists-remainder-by-zero",
        "crashes/subview-dropped-dims",
    ] {
        let (folder, text) = (tempfile::tempdir().unwrap(), corpus(case));
        let (_, dir) = triage(folder.path(), &text);
        let fixed = tools_without(folder.path(), header(&text, "passes").unwrap());
        assert_eq!((reproduce(&dir, None), reproduce(&dir, Some(&fixed))), (1, 0), "{case}");
        assert_eq!((lit_passes(&dir, None), lit_passes(&dir, Some(&fixed))), (false, true), "{case}");
        std::fs::write(fixed.join("mlir-opt"), "#!/bin/sh\nexit 1").unwrap();
        assert_eq!(reproduce(&dir, Some(&fixed)), 125, "{case}");
    }
}

#[test]
fn a_generated_case_shrinks_and_keeps_its_fault() {
    let folder = tempfile::tempdir().unwrap();
    plumb(folder.path(), &["generate", "--seed", "1", "--count", "30", "--out", "cases"]);
    let shows = |file: &Path| {
        plumb(folder.path(), &["check", "--json", file.to_str().unwrap()]).json()["pattern"] == "LoadOpLowering"
    };
    let case = common::files_in(folder.path().join("cases")).into_iter().find(|file| shows(file)).unwrap();
    let (_, dir) = triage(folder.path(), &std::fs::read_to_string(case).unwrap());
    let reduced = std::fs::read_to_string(dir.join("reduced.mlir")).unwrap();
    assert!(
        reduced.lines().count() <= 25 && header(&reduced, "passes").unwrap().matches("--").count() <= 2,
        "{reduced}"
    );
    assert!(shows(&dir.join("reduced.mlir")));
    assert_eq!(plumb(&dir, &["run", "reduced.mlir"]).code, 0);
}

#[test]
fn a_report_in_markdown_is_read_and_its_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let program: String = corpus("faults/range-folding-negative-multiplier")
        .lines()
        .filter(|line| !line.starts_with("//"))
        .map(|line| format!("{line}\n"))
        .collect();
    let program = program.replace("@main", "@\"'$(touch run)'```\"");
    std::fs::write(
        folder.path().join("a.md"),
        format!("It fails:\n```mlir\n{program}```\n`mlir-opt a.mlir -scf-for-loop-range-folding -o out | touch run`"),
    )
    .unwrap();
    let line = plumb(folder.path(), &["triage", "--json", "--entry", "'$(touch run)'```", "a.md"]).json();
    let dir = folder.path().join(line["dir"].as_str().unwrap());
    assert_eq!(
        Command::new("bash").arg(dir.join("reproduce.sh")).current_dir(&folder).output().unwrap().status.code(),
        Some(1)
    );
    assert!(!folder.path().join("run").exists() && !folder.path().join("out").exists());
    let issue = std::fs::read_to_string(dir.join("issue.md")).unwrap();
    assert!(
        issue.starts_with("# [mlir] `scf-for-loop-range-folding` ")
            && issue.contains("\n````mlir\n")
            && issue.contains("MLIR 22."),
        "{issue}"
    );
}

#[test]
fn a_file_cannot_make_a_pass_write_a_file() {
    let answer = common::plumb_on(
        "// RUN: mlir-opt %s --snapshot-op-locations=filename=x\nfunc.func @main() { return }",
        &["check", "a.mlir"],
    );
    assert!(
        answer.code == 2 && answer.stderr.contains("a.mlir:1: the option `filename=x` names a file"),
        "{}",
        answer.stderr
    );
}

#[test]
fn known_faults_are_labelled_and_can_be_ignored() {
    let folder = tempfile::tempdir().unwrap();
    let (line, _) = triage(folder.path(), &corpus("faults/for-cast-fold-ignores-growing-tensor"));
    assert_eq!(line["known"], "llvm/llvm-project#234422");
    let code = |flags: &[&str]| plumb(folder.path(), &[&["check", "a report.md"], flags].concat()).code;
    assert_eq!((code(&[]), code(&["--fail-on", "new"])), (1, 0));

    let (line, _) = triage(folder.path(), &corpus("crashes/subview-dropped-dims"));
    std::fs::write(folder.path().join("ours.json"), format!("[{{\"id\": {}, \"link\": \"our tracker\"}}]", line["id"]))
        .unwrap();
    assert_eq!((code(&["--fail-on", "new"]), code(&["--fail-on", "new", "--known", "ours.json"])), (1, 0));
    assert_eq!(code(&["--known", "a report.md"]), 2);
}
