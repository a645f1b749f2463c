//! Whether `compare` can be trusted as a gate: a build against itself ten times, and against one that is 10% slower.

#[path = "../tests/slower/mod.rs"]
mod slower;

use serde_json::Value;
use std::process::Command;

const RUNS: u64 = 10;

/// Prints how the run has judged the speed, and says whether it has failed.
fn fails(name: &str, arguments: &[&str]) -> bool {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(env!("CARGO_BIN_EXE_mlir-plumb")));
    command.args(["compare", "--json", "--against", "mlir-opt-22", "--cases", "100", "--expect-identical"]);
    let done = command.args(["--max-slowdown", "5%"]).args(arguments).current_dir(&folder).output().unwrap();
    let summary: Value = serde_json::from_slice(&done.stdout).unwrap();
    let workloads = summary["speed"].as_array().unwrap_or_else(|| panic!("{summary}"));
    let stages: Vec<&Value> = workloads.iter().flat_map(|workload| workload["stages"].as_array().unwrap()).collect();
    let count = |key: &str| stages.iter().filter(|stage| stage[key] == true).count();
    let totals = stages.iter().filter(|stage| stage["name"] == "total");
    let totals: Vec<String> = totals.map(|stage| format!("{:.3}", stage["ratio"]["value"].as_f64().unwrap())).collect();
    println!(
        "{name}: {} identical; of {} rows {} slower and {} faster; totals {}; {}",
        summary["identical"],
        count("counts"),
        count("slower"),
        count("faster"),
        totals.join(", "),
        done.status
    );
    !done.status.success()
}

fn main() {
    let alarms = (0..RUNS).filter(|seed| fails("against itself", &["--seed", &seed.to_string()])).count();
    println!("{alarms} of {RUNS} runs raised a false alarm");
    let is_caught = fails("with passes 10% slower", &["--mlir", &slower::build(Some(0.1))]);
    println!("the slowdown was {}", if is_caught { "caught" } else { "missed" });
}
