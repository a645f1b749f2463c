//! `mlir-plumb triage` on real faults, and the files that it writes on the real stock tools.

mod common;
use common::{corpus, header, plumb};
use plumb_lowering::Toolchain;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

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
    std::fs::create_dir_all(&bin).unwrap();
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

/// Runs the test under lit.
fn lit_passes(dir: &Path, bin: Option<&Path>) -> bool {
    let suite = tempfile::tempdir().unwrap();
    let prefix = Toolchain::locate(None).unwrap().place().display().to_string();
    let configuration = format!(
        "import os, lit.formats
config.name, config.suffixes, config.test_format = 'findings', ['.mlir'], lit.formats.ShTest(False)
config.environment = {{**os.environ, 'PATH': '{}:{prefix}/bin:' + os.environ['PATH']}}
config.substitutions += [('%' + name, f'{prefix}/lib/lib{{name}}.so') for name in ['mlir_c_runner_utils', 'mlir_runner_utils']]",
        bin.unwrap_or(dir).display()
    );
    std::fs::write(suite.path().join("lit.cfg.py"), configuration).unwrap();
    std::fs::copy(dir.join("test.mlir"), suite.path().join("test.mlir")).unwrap();
    let printed = String::from_utf8(Command::new("lit-22").arg(suite.path()).output().unwrap().stdout).unwrap();
    assert!(printed.contains("PASS: ") || printed.contains("FAIL: "), "{printed}");
    printed.contains("PASS: ")
}

#[test]
fn the_script_and_the_test_fail_until_the_pass_is_fixed() {
    for case in [
        "faults/canonicalize-index-cast-round-trip-drops-truncation",
        "faults/licm-hoists-remainder-by-zero",
        "faults/canonicalize-keeps-nsw-on-wrapped-constant",
        "faults/affine-fusion-overwrites-producer-input",
        "crashes/subview-dropped-dims",
    ] {
        let (folder, text) = (tempfile::tempdir().unwrap(), corpus(case));
        let (_, dir) = triage(folder.path(), &text);
        let fixed = tools_without(folder.path(), header(&text, "passes").unwrap().split(' ').next().unwrap());
        assert_eq!((reproduce(&dir, None), reproduce(&dir, Some(&fixed))), (1, 0), "{case}");
        let tried = Command::new("scripts/try-findings").arg(&dir).env("RUNS", "2").output().unwrap();
        assert!(tried.status.success(), "{}", String::from_utf8_lossy(&tried.stdout));
        assert!(Command::new("shellcheck").arg(dir.join("reproduce.sh")).status().unwrap().success(), "{case}");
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
    let hostile = "@\"'$(touch run)``` RUN: touch run\"";
    let (before, print) = program.split_once("vector.print").unwrap();
    let (print, after) = print.split_once('\n').unwrap();
    let (value, ty) = print.split_once(':').unwrap();
    let program =
        format!("func.func private {hostile}({ty})\n{before}func.call {hostile}({value}) : ({ty}) -> ()\n{after}");
    let (line, dir) = triage(
        folder.path(),
        &format!(
            "It fails:\n````mlir\n{program}````\n`mlir-opt a.mlir -scf-for-loop-range-folding -o out | touch run`"
        ),
    );
    assert_eq!(line["pass"], "scf-for-loop-range-folding");
    let script = Command::new("bash").arg(dir.join("reproduce.sh")).current_dir(&folder).output().unwrap();
    assert_eq!((script.status.code(), lit_passes(&dir, None)), (Some(1), false));
    assert!(!folder.path().join("run").exists() && !folder.path().join("out").exists());
    let issue = std::fs::read_to_string(dir.join("issue.md")).unwrap();
    assert!(
        issue.starts_with("# [mlir][scf] `--scf-for-loop-range-folding` ") && issue.contains("MLIR 22."),
        "{issue}"
    );
    assert!(issue.contains("\n````mlir\n") && issue.contains("$(touch run)"), "{issue}");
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
    let list = format!("```json\r\n[{{\"id\": {}, \"link\": \"our tracker\"}}]\r\n```\r\n", line["id"]);
    std::fs::write(folder.path().join("ours.json"), list).unwrap();
    assert_eq!((code(&["--fail-on", "new"]), code(&["--fail-on", "new", "--known", "ours.json"])), (1, 0));
    assert_eq!(code(&["--known", "a report.md"]), 2);
}

#[test]
fn a_false_flag_is_looked_for_in_the_ir() {
    let folder = tempfile::tempdir().unwrap();
    let (line, dir) = triage(folder.path(), &corpus("faults/load-claims-nuw-on-negative-stride"));
    assert_eq!(line["pattern"], "LoadOpLowering");
    let bin = tools_without(folder.path(), "--nothing");
    assert_eq!((reproduce(&dir, Some(&bin)), lit_passes(&dir, Some(&bin))), (1, false));
    // Upstream's fix: the same IR without the flag.
    let real = Toolchain::locate(None).unwrap().tool("mlir-opt").unwrap();
    let fixed = format!("#!/bin/bash\nset -o pipefail\n{} \"$@\" | sed 's/, nuw//; s/|nuw//'\n", real.display());
    std::fs::write(bin.join("mlir-opt"), fixed).unwrap();
    assert_eq!((reproduce(&dir, Some(&bin)), lit_passes(&dir, Some(&bin))), (0, true));
}

#[test]
fn each_cause_in_one_pass_has_its_own_id_whatever_the_pipeline() {
    let folder = tempfile::tempdir().unwrap();
    let id = |text: &str| triage(folder.path(), text).0["id"].as_str().unwrap().to_owned();
    let texts = ["ignores-call-in-producer", "overwrites-producer-input", "two-handles-to-one-global"]
        .map(|name| corpus(&format!("faults/affine-fusion-{name}")));
    let ids = texts.each_ref().map(|text| id(text));
    assert!(ids[0].contains("-call-") && ids[2].contains("-alias-") && ids[0] != ids[1] && ids[1] != ids[2], "{ids:?}");
    let longer =
        texts[1].replace("--affine-loop-fusion", "--symbol-dce --affine-loop-fusion --cse").replace("i32", "i64");
    assert_eq!(id(&longer), ids[1]);
    let growing = corpus("faults/for-cast-fold-ignores-growing-tensor");
    assert_eq!(id(&growing), id(&growing.replace("--canonicalize", "--inline")));
}

#[test]
fn shapes_and_numbers_shrink() {
    let folder = tempfile::tempdir().unwrap();
    let text = "// passes: --loop-invariant-code-motion
      func.func @main() {
        %far = arith.constant 123456 : index
        %step = arith.constant 77 : index
        %t = arith.constant dense<987654> : tensor<40x30x20xi32>
        scf.for %i = %far to %far step %step {
          %x = tensor.extract %t[%far, %step, %step] : tensor<40x30x20xi32>
          vector.print %x : i32
        }
        return
      }";
    let reduced = std::fs::read_to_string(triage(folder.path(), text).1.join("reduced.mlir")).unwrap();
    assert!(
        reduced.contains("dense<0> : tensor<1xi32>") && !reduced.contains("123456") && !reduced.contains("77"),
        "{reduced}"
    );
}

/// The recipe in the manual, on a history in which the fault comes in after a commit that does not build.
#[test]
fn the_bisect_recipe_finds_the_commit_and_skips_builds_with_no_answer() {
    let folder = tempfile::tempdir().unwrap();
    let (_, dir) = triage(folder.path(), &corpus("faults/canonicalize-index-cast-round-trip-drops-truncation"));
    let (checkout, stubs) = (folder.path().join("llvm project"), folder.path().join("stubs"));
    let run = |command: &str| {
        let path = format!("{}:{}", stubs.display(), std::env::var("PATH").unwrap());
        let done = Command::new("bash")
            .args(["-ec", command])
            .current_dir(&checkout)
            .env("PATH", path)
            .env("FINDING", &dir)
            .output()
            .unwrap();
        assert!(done.status.success(), "{command}: {done:?}");
        String::from_utf8(done.stdout).unwrap()
    };
    [&checkout, &stubs].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    run("git init -q; git config user.name test; git config user.email test@example.invalid");
    run("printf '#!/bin/sh\ntest ! -e broken' > ../stubs/ninja; chmod +x ../stubs/ninja");
    for state in ["right", "right", "broken", "old", "right", "guilty", "wrong", "wrong"] {
        run("rm -rf build broken");
        let bin = tools_without(
            &checkout.join("build"),
            if matches!(state, "guilty" | "wrong") { "--nothing" } else { "--canonicalize" },
        );
        if state == "old" {
            std::fs::write(bin.join("mlir-opt"), "#!/bin/sh\necho unknown op >&2; exit 1").unwrap();
        }
        run(&format!("[ {state} != broken ] || touch broken; git add -A; git commit -q --allow-empty -m {state}"));
    }
    let manual = std::fs::read_to_string("docs/triage.md").unwrap();
    let recipe: Vec<&str> = manual
        .lines()
        .skip_while(|line| !line.starts_with("    git bisect start"))
        .take_while(|line| !line.is_empty())
        .collect();
    run(&recipe.join("\n").replace("BAD GOOD", "HEAD HEAD~7"));
    assert_eq!(run("git log -1 --format=%s refs/bisect/bad"), "guilty\n");
    assert!(run("git bisect log").contains("# skip:"));
}

#[test]
fn a_campaigns_folder_is_replayed_and_its_findings_are_reduced() {
    let folder = tempfile::tempdir().unwrap();
    let summary = plumb(folder.path(), &["fuzz", "--json", "--seed", "4", "--cases", "40", "--no-reduce"]).json();
    let findings = summary["findings"].as_array().unwrap();
    let has_reduced = |finding: &serde_json::Value| {
        folder.path().join(finding["dir"].as_str().unwrap()).join("reduced.mlir").exists()
    };
    assert!(findings.len() >= 2 && !findings.iter().any(has_reduced), "{summary}");

    let lines = plumb(folder.path(), &["triage", "--json", "plumb-out"]).lines();
    let steady: Vec<_> = lines.iter().filter(|line| line["verdict"] == "new-ub").collect();
    assert!(lines.len() == findings.len() && steady.len() >= 2, "{lines:?}");
    assert!(steady.iter().all(|line| line["fixed"] == false && has_reduced(line)), "{lines:?}");

    // A finding whose program no longer shows it is what a fixed compiler looks like.
    let dir = steady[0]["dir"].as_str().unwrap();
    std::fs::write(folder.path().join(dir).join("reduced.mlir"), corpus("clean/load-through-positive-stride")).unwrap();
    let answer = plumb(folder.path(), &["triage", "--json", dir]);
    assert_eq!((&answer.json()["fixed"], answer.code), (&true.into(), 0));
}
