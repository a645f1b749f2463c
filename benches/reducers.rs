//! `triage` beside `mlir-reduce`, on the first three distinct silent faults in generated programs of 200 ops or more.
//!
//! `mlir-reduce` cannot tell when it has made a program undefined, so it gets `mlir-plumb check` as its test.

use plumb_check::Tools;
use plumb_lowering::{Pipeline, Toolchain};
use serde_json::Value;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const PLUMB: &str = env!("CARGO_BIN_EXE_mlir-plumb");
const SECONDS_FOR_MLIR_REDUCE: &str = "300";

fn plumb(folder: &Path, arguments: &[&str]) -> Value {
    let done = Command::new(PLUMB).current_dir(folder).args(arguments).arg("--json").output().unwrap();
    serde_json::from_slice(&done.stdout).unwrap_or_default()
}

/// Gives the reduced program, unless it fails.
fn mlir_reduce(toolchain: &Toolchain, folder: &Path, case: &str, line: &Value) -> Option<Vec<u8>> {
    // It cannot drop passes, so it is spared those after the one at fault.
    let mut passes: Pipeline = line["passes"].as_str()?.parse().ok()?;
    passes.0.truncate(passes.0.iter().position(|pass| line["pass"] == *pass.name)? + 1);
    let (test, blame) = (folder.join("test.sh"), format!("\"pattern\":{},\"op\":{}", line["pattern"], line["op"]));
    let script =
        format!("#!/bin/sh\n! {PLUMB} check --json --passes '{passes}' \"$1\" 2>/dev/null | grep -qF '{blame}'\n");
    std::fs::write(&test, script)
        .and_then(|()| std::fs::set_permissions(&test, PermissionsExt::from_mode(0o755)))
        .ok()?;
    let mut command = Command::new("timeout");
    command.arg(SECONDS_FOR_MLIR_REDUCE).arg(toolchain.tool("mlir-reduce")?).arg(case).current_dir(folder);
    command.arg(format!("--reduction-tree=traversal-mode=0 test={}", test.display())).stderr(Stdio::null());
    command.output().ok().filter(|done| done.status.success()).map(|done| done.stdout)
}

fn main() {
    let (toolchain, folder) = (Toolchain::locate(None).unwrap(), tempfile::tempdir().unwrap());
    let (mut tools, folder, mut seen) = (Tools::new(&toolchain).unwrap(), folder.path(), Vec::new());
    let mut ops = |text: &[u8]| tools.read(text, "program").unwrap().op_count();
    plumb(folder, &["generate", "--seed", "1", "--count", "300", "--ops", "260", "--out", "."]);
    for case in (0..300).map(|number| format!("case-{number:06}.mlir")) {
        let (line, size) = (plumb(folder, &["check", &case]), ops(&std::fs::read(folder.join(&case)).unwrap()));
        if !(line["verdict"] == "new-ub" || line["verdict"] == "wrong-result")
            || size < 200
            || seen.contains(&line["op"])
        {
            continue;
        }
        let started = Instant::now();
        let dir = plumb(folder, &["triage", &case])["dir"].as_str().unwrap().to_owned();
        let (ours, left) = (started.elapsed(), ops(&std::fs::read(folder.join(&dir).join("reduced.mlir")).unwrap()));
        let theirs = mlir_reduce(&toolchain, folder, &case, &line)
            .map_or_else(|| "no result".into(), |text| format!("{} ops", ops(&text)));
        println!(
            "{dir}: {size} ops; triage: {left} ops in {ours:.1?}; mlir-reduce: {theirs} in {:.1?}",
            started.elapsed() - ours
        );
        seen.push(line["op"].clone());
        if seen.len() == 3 {
            break;
        }
    }
}
