//! Executed cases per CPU-second, on programs of about 50 ops: a campaign beside `mlir-opt | mlir-runner`, in one run.
//!
//! `cargo bench --bench throughput -- CASES` sets how many. The campaign starts in an empty folder, so its time includes
//! blaming, reducing and writing up each finding. It runs in parts, and after each the stock tools take a sample of
//! that part's cases, so that both meet the machine in the same mood. So do MLIR and LLVM alone, in our workers and with
//! nothing judged, which shows what compiling costs a campaign. It wants two idle cores.

use plumb_execute::{Jit, LlvmProgram, OptLevel};
use plumb_lowering::{Ir, Pipeline, Settings, Toolchain};
use plumb_sandbox::{Limits, cpu_time};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// In the first, most findings are new. The others have one job and two in turn.
const PARTS: usize = 5;

/// The stock tools take one case in so many.
const SAMPLED: usize = 40;

/// MLIR and LLVM alone take one in so many, which is enough to pay for starting their workers.
const SAMPLED_ALONE: usize = 4;

/// A stock tool that hangs gets this many seconds.
const PATIENCE: &str = "1";

#[derive(Clone, Copy, Default)]
struct Work {
    executed: f64,
    cpu_seconds: f64,
    seconds: f64,
}

impl Work {
    /// `run` gives the number of cases that it has executed.
    fn of(run: impl FnOnce() -> usize) -> Self {
        let (before, started, executed) = (cpu_time(), Instant::now(), run() as f64);
        Self { executed, cpu_seconds: (cpu_time() - before).as_secs_f64(), seconds: started.elapsed().as_secs_f64() }
    }

    fn sum<'w>(all: impl IntoIterator<Item = &'w Self>) -> Self {
        all.into_iter().fold(Self::default(), |sum, own| Self {
            executed: sum.executed + own.executed,
            cpu_seconds: sum.cpu_seconds + own.cpu_seconds,
            seconds: sum.seconds + own.seconds,
        })
    }

    /// Prints the rate, and gives it.
    fn rate(self, name: &str) -> f64 {
        let (Self { executed, cpu_seconds, .. }, rate) = (self, self.executed / self.cpu_seconds);
        println!("{name:<28} {executed:>6} executed in {cpu_seconds:>7.1} CPU-seconds: {rate:>6.1} a second");
        rate
    }
}

fn plumb(arguments: &[&str], out: &Path) -> Vec<u8> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-plumb"));
    command.args(arguments).args(["--json", "--seed", "1", "--ops", "50", "--out"]).arg(out).output().unwrap().stdout
}

fn read_case(case: &Path) -> (String, Pipeline) {
    let text = std::fs::read_to_string(case).unwrap();
    let passes = plumb_intake::Document::read(case, &[]).unwrap().programs[0].commands[0].clone().unwrap().passes;
    (text, passes)
}

/// How many of these cases were parsed, lowered, translated and run at -O0.
fn run_alone<'c>(toolchain: &Toolchain, cases: impl Iterator<Item = &'c PathBuf>) -> usize {
    let mut compiler = toolchain.compiler(None).unwrap();
    let mut jit = Jit::default();
    let limits = Limits { time: Duration::from_millis(200), ..Limits::default() };
    let settings = &Settings { limits, ..Settings::default() };
    let runs = |(text, passes): &(String, Pipeline)| {
        let lowered = compiler.compile(&Ir::new(text.clone(), ""), &passes.0, settings);
        let Ok(ir) = lowered.and_then(|lowered| compiler.translate(&lowered, settings)) else { return false };
        jit.run(&LlvmProgram::closed(ir, OptLevel::O0, limits), &[Default::default()]).is_ok_and(|ends| ends[0].is_ok())
    };
    cases.map(|case| read_case(case)).filter(runs).count()
}

/// Whether the stock tools lowered the case and ran it to its end.
fn run_stock(toolchain: &Toolchain, case: &Path) -> bool {
    let (_, passes) = read_case(case);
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

fn main() {
    let count = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(20_000_usize).max(PARTS);
    let (toolchain, folder) = (Toolchain::locate(None).unwrap(), tempfile::tempdir().unwrap());
    let [files, out] = ["cases", "out"].map(|name| folder.path().join(name));
    plumb(&["generate", "--count", &count.to_string()], &files);
    let mut cases: Vec<_> = files.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    let (mut ours, mut stock, mut alone, mut done, mut executed) = (Vec::new(), Vec::new(), Vec::new(), 0, 0);
    for (number, part) in cases.chunks(count.div_ceil(PARTS)).enumerate() {
        done += part.len();
        let arguments = ["fuzz", "--cases", &done.to_string(), "--jobs", ["2", "1"][number % 2]];
        ours.push(Work::of(|| {
            let summary: serde_json::Value = serde_json::from_slice(&plumb(&arguments, &out)).unwrap();
            let before = std::mem::replace(&mut executed, summary["executed"].as_u64().unwrap() as usize);
            executed - before
        }));
        stock.push(Work::of(|| part.iter().step_by(SAMPLED).filter(|case| run_stock(&toolchain, case)).count()));
        alone.push(Work::of(|| run_alone(&toolchain, part.iter().step_by(SAMPLED_ALONE))));
    }
    let stock = Work::sum(&stock).rate("mlir-opt | mlir-runner");
    let [whole, last] = [("mlir-plumb fuzz", 0), ("  its last two parts", PARTS - 2)]
        .map(|(name, first)| Work::sum(&ours[first..]).rate(name) / stock);
    let most = Work::sum(&alone).rate("MLIR and LLVM alone") / stock;
    let [one, two] = [1, 2].map(|first| Work::sum(ours[first..].iter().step_by(2)));
    println!("ratio: {whole:.1}, and {last:.1} in the last two parts. MLIR and LLVM alone reach {most:.1}");
    // A later part has fewer new findings, so the share of the cores that is used is shown too.
    println!(
        "two jobs against one: {:.2} times the cases in a second, with {:.2} cores against {:.2}",
        two.executed / two.seconds / (one.executed / one.seconds),
        two.cpu_seconds / two.seconds,
        one.cpu_seconds / one.seconds
    );
}
