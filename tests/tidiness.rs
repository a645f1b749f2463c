//! However a command ends, it leaves no process, no temporary file and nothing false in the cache.

mod common;
use common::{command, corpus, files_in, plumb, plumb_on, script};
use plumb_lowering::Toolchain;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const EMPTY: &str = "func.func @main() { return }";
const FAULT: &str = "faults/canonicalize-index-cast-round-trip-drops-truncation";

/// Far longer than anything here takes, and far shorter than what it would wait for if it were wrong.
const PATIENCE: Duration = Duration::from_secs(60);

fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

/// The names of the processes that work in this folder.
fn processes_in(folder: &Path) -> Vec<String> {
    let is_there = |process: &&std::path::PathBuf| process.join("cwd").read_link().is_ok_and(|own| own == folder);
    let names = |process: &std::path::PathBuf| std::fs::read_to_string(process.join("comm")).ok();
    files_in("/proc").iter().filter(is_there).filter_map(names).map(|name| name.trim().into()).collect()
}

/// A folder with `a.mlir`, an empty `tmp`, and a `my-opt` that sleeps in `--cse`, and so uses none of its CPU time.
fn with_a_hanging_tool() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), EMPTY).unwrap();
    std::fs::create_dir(folder.path().join("tmp")).unwrap();
    let real = Toolchain::locate(None).unwrap().opt().unwrap().display().to_string();
    // In a batch, each program carries its pipeline.
    let hang = "input=$(cat)\ncase \"$* $input\" in *--dump-pass*) ;; *--cse*|*'(cse)'*) sleep 1000;; esac";
    script(folder.path().join("my-opt"), &format!("#!/bin/sh\n{hang}\nprintf %s \"$input\" | {real} \"$@\""));
    folder
}

fn start(folder: &Path, arguments: &str) -> Child {
    let mut command = command(folder, &arguments.split(' ').collect::<Vec<_>>());
    command.env("TMPDIR", folder.join("tmp")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn assert_leaves_nothing(folder: &Path, mut child: Child) {
    wait_until("it has ended", || child.try_wait().unwrap().is_some());
    wait_until("no process is left", || processes_in(folder).is_empty());
    wait_until("no temporary file is left", || files_in(folder.join("tmp")).is_empty());
}

#[test]
fn a_hung_tool_does_not_outlive_a_signal() {
    for (arguments, name) in [
        ("check a.mlir", "INT"),
        ("check a.mlir", "KILL"),
        ("triage a.mlir", "TERM"),
        ("fuzz --jobs 1", "INT"),
        ("fuzz --jobs 1", "KILL"),
        ("compare --jobs 1 --against ./my-opt", "TERM"),
    ] {
        let folder = with_a_hanging_tool();
        let child = start(folder.path(), &format!("{arguments} --mlir ./my-opt --passes --cse"));
        wait_until("the tool hangs", || processes_in(folder.path()).contains(&"sleep".into()));
        signal(&child, name);
        assert_leaves_nothing(folder.path(), child);
    }
}

#[test]
fn time_ends_a_file_and_a_campaign_that_wait_for_a_hung_tool() {
    let folder = with_a_hanging_tool();
    let answer = plumb(folder.path(), &["check", "a.mlir", "--mlir", "./my-opt", "--passes", "--cse", "--time", "1s"]);
    assert!(answer.code == 4 && answer.stdout.contains("the time for this file ran out"), "{}", answer.stdout);
    assert_leaves_nothing(folder.path(), start(folder.path(), "fuzz --mlir ./my-opt --passes --cse --time 1s"));
}

#[test]
fn an_interrupted_link_is_not_remembered_and_a_truncated_library_is_linked_again() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), EMPTY).unwrap();
    // It is interrupted the first time, as a compiler is whose terminal gets Ctrl-C.
    let compiler =
        script(folder.path().join("cxx"), "#!/bin/sh\n[ -f began ] || { : >began; kill -INT $$; }\nexec g++ \"$@\"");
    let uses_the_library = || {
        let mut check = command(folder.path(), &["check", "a.mlir"]);
        let done = check.env("XDG_CACHE_HOME", folder.path()).env("CXX", &compiler).output().unwrap();
        assert!(done.status.success());
        !String::from_utf8_lossy(&done.stderr).contains("the tools driver")
    };
    assert_eq!([uses_the_library(), uses_the_library()], [false, true]);
    let cached = files_in(folder.path().join("mlir-plumb"));
    let library = cached.iter().find(|file| file.extension().is_some_and(|kind| kind == "so")).unwrap();
    std::fs::File::options().write(true).open(library).unwrap().set_len(1_000).unwrap();
    assert!(uses_the_library() && library.metadata().unwrap().len() > 1_000);
}

#[test]
fn a_hang_up_ends_a_campaign_with_a_checkpoint_whose_spare_copy_is_enough() {
    let folder = tempfile::tempdir().unwrap();
    // The tests themselves may run under `nohup`.
    let mut fuzz = Command::new("env");
    fuzz.args([
        "--default-signal=HUP",
        env!("CARGO_BIN_EXE_mlir-plumb"),
        "fuzz",
        "--json",
        "--seed",
        "1",
        "--no-reduce",
    ]);
    let mut child = fuzz.current_dir(&folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().starts_with("found ")));
    signal(&child, "HUP");
    let summary: serde_json::Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();

    std::fs::remove_file(folder.path().join("plumb-out/campaign.json")).unwrap();
    let resumed = plumb(folder.path(), &["fuzz", "--json", "--cases", "1"]).json();
    assert!(resumed["seed"] == 1 && resumed["cases"].as_u64() >= summary["cases"].as_u64(), "{resumed}");
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), EMPTY).unwrap();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let done = command(folder.path(), &["check", "--json", "a.mlir"]).stdout(full).output().unwrap();
    assert!(done.status.code() == Some(2) && String::from_utf8_lossy(&done.stderr).contains("No space left"));
}

#[test]
fn triage_says_so_if_it_has_no_place_to_try_out_the_script() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), corpus(FAULT)).unwrap();
    let done = command(folder.path(), &["triage", "a.mlir"]).env("TMPDIR", "/nowhere").output().unwrap();
    let log = String::from_utf8_lossy(&done.stderr);
    assert!(log.contains("/nowhere") && log.contains("TMPDIR"), "{log}");
}

#[test]
fn triage_leaves_only_its_findings() {
    let folder = tempfile::tempdir().unwrap();
    let [home, temporary] = ["home", "tmp"].map(|name| folder.path().join(name));
    [&home, &temporary].iter().for_each(|own| std::fs::create_dir(own).unwrap());
    std::fs::write(folder.path().join("a.mlir"), corpus(FAULT)).unwrap();
    let mut triage = command(folder.path(), &["triage", "a.mlir"]);
    triage.env("XDG_CACHE_HOME", plumb_sandbox::cache_folder().parent().unwrap());
    assert_eq!(triage.env("HOME", &home).env("TMPDIR", &temporary).output().unwrap().status.code(), Some(1));
    assert!(files_in(home).is_empty() && files_in(temporary).is_empty());
    assert_eq!(files_in(&folder).len(), 4, "{:?}", files_in(&folder));
}

#[test]
fn a_number_of_jobs_that_no_machine_has_is_refused() {
    for command in [&["fuzz"][..], &["check", "a.mlir"], &["compare", "--against", "."], &["audit", "attributes"]] {
        let answer = plumb_on(EMPTY, &[command, &["--jobs", "100000"]].concat());
        assert!(answer.code == 2 && answer.stderr.contains("1..=1024"), "{}", answer.stderr);
    }
}

#[test]
fn a_limit_that_a_message_names_is_in_the_manual_and_its_place_is_in_the_users_file() {
    let manual =
        ["semantics", "triage"].map(|page| std::fs::read_to_string(format!("docs/{page}.md")).unwrap()).concat();
    let endless = "func.func @f(%x: i32) -> i32 {\n  cf.br ^again\n^again:\n  cf.br ^again\n}";
    let sum = (0..600).fold("d0".to_owned(), |sum, term| format!("{sum} + d0 floordiv {}", term + 2));
    let deep = format!(
        "func.func @f(%x: index) -> index {{\n  %0 = affine.apply affine_map<(d0) -> ({sum})>(%x)\n  return %0 : index\n}}"
    );
    for source in [endless, &deep] {
        let answer = plumb_on(source, &["check", "a.mlir"]);
        let text = answer.stdout + &answer.stderr;
        let limit = text.split_whitespace().find(|word| word.len() > 2 && word.replace(',', "").parse::<u64>().is_ok());
        let limit = limit.unwrap_or_else(|| panic!("{text}")).replace(',', "");
        assert!(manual.replace(',', "").contains(&format!(" {limit} ")), "{text}");
        assert!(text.contains("a.mlir:") && !text.contains("main") && !text.contains("--> :"), "{text}");
    }
}

/// `make test-slurm` has a real Slurm. This stands in for one that exports no variable, on a node with two cores.
#[test]
fn a_shard_needs_none_of_our_environment_and_uses_its_nodes_cores() {
    let folder = tempfile::tempdir().unwrap();
    let sbatch = "#!/bin/bash
        while [[ $1 == --* ]]; do echo \"$1\" >>flags; shift; done
        env -i XDG_CACHE_HOME=\"$CACHE\" SLURM_ARRAY_TASK_ID=0 SLURM_CPUS_ON_NODE=2 \"$@\" >>log 2>&1
        echo 1";
    script(folder.path().join("sbatch"), sbatch);
    let mut campaign = Command::new(Path::new("scripts/slurm-campaign").canonicalize().unwrap());
    campaign.args(["1", "out", "--cases", "2", "--no-reduce"]).current_dir(&folder);
    campaign.env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap()));
    campaign.env("CACHE", plumb_sandbox::cache_folder().parent().unwrap());
    assert!(campaign.env("MLIR_PLUMB", env!("CARGO_BIN_EXE_mlir-plumb")).output().unwrap().status.success());
    let [flags, log] = ["flags", "log"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(flags.contains("--exclusive") && log.contains("jobs 2"), "{log}");
    assert_eq!(plumb(folder.path(), &["report", "--json", "out"]).json()["cases"], 2);
}

/// The majors before these run on a version of Node.js that GitHub has retired.
#[test]
fn the_workflows_use_no_deprecated_action() {
    let workflows = ["docs/nightly.yml", "docs/gate.yml"].map(|path| std::fs::read_to_string(path).unwrap()).concat();
    let actions: Vec<_> = workflows.lines().filter_map(|line| line.split_once("uses: ")?.1.split_once("@v")).collect();
    assert!(!actions.is_empty());
    for (action, major) in actions {
        let oldest = if action == "actions/checkout" { 5 } else { 6 };
        assert!(major.parse::<u32>().unwrap() >= oldest, "{action}@v{major}");
    }
}
