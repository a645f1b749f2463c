//! Executed cases per CPU-second: a campaign beside `mlir-opt | mlir-runner`, on the same cases and in one run.
//!
//! `cargo bench --bench throughput -- CASES` sets how many. The campaign starts in an empty folder, so its time
//! includes blaming, confirming and saving each finding.

use plumb_lowering::worker::cpu_time;
use plumb_lowering::{Pipeline, Toolchain};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const SEED: &str = "1";

/// A stock tool that hangs gets this many seconds, which is less than a campaign waits to confirm a hang.
const PATIENCE: &str = "2";

fn plumb(arguments: &[&str], out: &Path) -> Vec<u8> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-plumb"));
    command.args(arguments).args(["--json", "--seed", SEED, "--out"]).arg(out).output().unwrap().stdout
}

/// Whether the stock tools lowered the case and ran it to its end.
fn run_stock(toolchain: &Toolchain, case: &Path) -> bool {
    let text = std::fs::read_to_string(case).unwrap();
    let passes: Pipeline = plumb_reports::commands_in(&text)[0].passes.parse().unwrap();
    let tool = |name| {
        let mut command = Command::new("timeout");
        // A crash would otherwise start a symbolizer, and be charged for it.
        command
            .arg(PATIENCE)
            .arg(toolchain.tool(name).unwrap())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stderr(Stdio::null());
        command
    };
    let mut opt = tool("mlir-opt").arg(case).args(passes.arguments()).stdout(Stdio::piped()).spawn().unwrap();
    let runtime = format!("-shared-libs={}", toolchain.place().join("lib/libmlir_c_runner_utils.so").display());
    let mut runner = tool("mlir-runner");
    runner
        .args(["-e", "main", "-entry-point-result=void", &runtime])
        .stdin(opt.stdout.take().unwrap())
        .stdout(Stdio::null());
    runner.status().unwrap().success() & opt.wait().unwrap().success()
}

fn timed(name: &str, run: impl FnOnce() -> usize) -> f64 {
    let before = cpu_time();
    let (executed, seconds) = (run(), (cpu_time() - before).as_secs_f64());
    let rate = executed as f64 / seconds;
    println!("{name:<24} {executed:>6} executed in {seconds:>7.1} CPU-seconds: {rate:>6.1} a second");
    rate
}

fn main() {
    let count = std::env::args().find(|argument| argument.parse::<u64>().is_ok()).unwrap_or_else(|| "3000".into());
    let (toolchain, folder) = (Toolchain::locate(None).unwrap(), tempfile::tempdir().unwrap());
    plumb(&["generate", "--count", &count], &folder.path().join("cases"));
    let cases: Vec<PathBuf> =
        folder.path().join("cases").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let ours = timed("mlir-plumb fuzz", || {
        let summary: serde_json::Value =
            serde_json::from_slice(&plumb(&["fuzz", "--cases", &count], &folder.path().join("out"))).unwrap();
        summary["executed"].as_u64().unwrap() as usize
    });
    let stock = timed("mlir-opt | mlir-runner", || {
        let share = cases.len().div_ceil(std::thread::available_parallelism().unwrap().get());
        std::thread::scope(|scope| {
            let jobs = cases
                .chunks(share)
                .map(|cases| scope.spawn(|| cases.iter().filter(|case| run_stock(&toolchain, case)).count()));
            jobs.collect::<Vec<_>>().into_iter().map(|job| job.join().unwrap()).sum()
        })
    });
    println!("ratio: {:.1}", ours / stock);
}
