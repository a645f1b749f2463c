//! What measuring coverage costs, and what steering by it gains. The two campaigns of each pair run side by side.
//!
//! With no arguments it gives the cost. With a time and some seeds, it compares a guided campaign with an unguided one.

use serde_json::Value;
use std::process::Command;

const CASES_FOR_THE_COST: &str = "10000";

fn campaign(arguments: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-plumb"));
    let done = command.args(["fuzz", "--json", "--jobs", "1"]).args(arguments).current_dir(&folder).output().unwrap();
    serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&done.stderr)))
}

fn side_by_side(common: &[&str], flags: [&str; 2]) -> [Value; 2] {
    std::thread::scope(|scope| {
        flags.map(|flag| scope.spawn(move || campaign(&[common, &[flag]].concat()))).map(|run| run.join().unwrap())
    })
}

fn silent_causes(summary: &Value) -> usize {
    summary["causes"].as_array().unwrap().iter().filter(|cause| cause["silent"] == true).count()
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    // What is done once for a build is no part of either.
    campaign(&["--cases", "1"]);
    let Some((time, seeds)) = arguments.split_first() else {
        let pair = side_by_side(&["--seed", "1", "--cases", CASES_FOR_THE_COST], ["--unguided", "--no-coverage"]);
        let [with, without] = pair.map(|summary| summary["cpu_seconds"].as_f64().unwrap());
        println!("{with:.0} CPU-seconds with coverage and {without:.0} without: {:.3} times", with / without);
        return;
    };
    for seed in seeds {
        let flags = ["--guided", "--unguided"];
        for (flag, summary) in flags.iter().zip(side_by_side(&["--seed", seed, "--time", time], flags)) {
            println!(
                "seed {seed} {flag}: {} cases in {:.0} CPU-seconds, {} blocks, {} patterns applied, {} silent causes",
                summary["cases"],
                summary["cpu_seconds"].as_f64().unwrap(),
                summary["coverage"]["blocks"],
                summary["coverage"]["patterns_applied"],
                silent_causes(&summary)
            );
        }
    }
}
