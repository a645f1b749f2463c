//! Executed cases per CPU-second, on programs of about 50 ops: a campaign beside `mlir-opt | mlir-runner`, in one run.
//!
//! `cargo bench --bench throughput -- CASES` sets how many. The campaign is unguided and has one input for a function. It
//! starts in an empty folder, so its time includes blaming, reducing and writing up each finding. It runs in parts, and
//! after each the stock tools take a sample of that part's cases, so that a change in the machine's speed affects both.
//! So do MLIR and LLVM alone, in our workers and with nothing judged, which shows what compiling costs a campaign.
//!
//! Further cases then show what more inputs cost, and what a second job gains. The last needs two idle cores.

use plumb_execute::{Jit, LlvmProgram, OptLevel};
use plumb_lowering::{Ir, Pipeline, Settings, Toolchain};
use plumb_sandbox::{Limits, cpu_time};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// In the first, most findings are new.
const PARTS: usize = 5;

/// The comparisons of inputs and of jobs take one further case for so many of the campaign.
const CASES_FOR_A_FURTHER_ONE: usize = 16;

const FURTHER_INPUTS: usize = 8;

/// With `--inputs`, every other program has arguments. The others keep their constants, for the folders.
const SHARE_WITH_ARGUMENTS: f64 = 0.5;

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

/// A campaign's folder, and how far it has come.
struct Campaign {
    out: PathBuf,
    cases: usize,
    executed: usize,
}

impl Campaign {
    fn run(&mut self, further_cases: usize, inputs: usize, jobs: usize) -> Work {
        self.cases += further_cases;
        let flags = format!("fuzz --unguided --cases {} --inputs {inputs} --jobs {jobs}", self.cases);
        let arguments: Vec<_> = flags.split(' ').collect();
        Work::of(|| {
            let summary: serde_json::Value = serde_json::from_slice(&plumb(&arguments, &self.out)).unwrap();
            let before = self.executed;
            self.executed = summary["executed"].as_u64().unwrap() as usize;
            self.executed - before
        })
    }

    /// Runs the next cases in a copy of the folder, so that each trial has the same cases and knows the same findings.
    fn trial(&self, further_cases: usize, inputs: usize, jobs: usize) -> Work {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("out");
        assert!(Command::new("cp").arg("-a").arg(&self.out).arg(&out).status().unwrap().success());
        Self { out, ..*self }.run(further_cases, inputs, jobs)
    }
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

/// The files of the campaign's cases, in the order of their numbers.
fn generate(count: usize, folder: &Path) -> Vec<PathBuf> {
    plumb(&["generate", "--count", &count.to_string()], folder);
    let mut cases: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    cases
}

fn compare_with_the_stock_tools(campaign: &mut Campaign, cases: &[PathBuf]) {
    let toolchain = Toolchain::locate(None).unwrap();
    let mut ours = Vec::new();
    let mut stock = Vec::new();
    let mut alone = Vec::new();
    for part in cases.chunks(cases.len().div_ceil(PARTS)) {
        ours.push(campaign.run(part.len(), 1, 1));
        stock.push(Work::of(|| part.iter().step_by(SAMPLED).filter(|case| run_stock(&toolchain, case)).count()));
        alone.push(Work::of(|| run_alone(&toolchain, part.iter().step_by(SAMPLED_ALONE))));
    }
    let stock = Work::sum(&stock).rate("mlir-opt | mlir-runner");
    let whole = Work::sum(&ours).rate("mlir-plumb fuzz");
    let last = Work::sum(ours.iter().rev().take(2)).rate("  its last two parts");
    let alone = Work::sum(&alone).rate("MLIR and LLVM alone");
    println!("times the stock tools: {:.1}, and {:.1} in the last two parts", whole / stock, last / stock);
    println!("times MLIR and LLVM alone: {:.2}, and {:.2} in the last two parts", whole / alone, last / alone);
    println!("MLIR and LLVM alone, times the stock tools: {:.1}", alone / stock);
}

fn compare_inputs(campaign: &Campaign, cases: usize) {
    let one = campaign.trial(cases, 1, 1).cpu_seconds;
    let many = campaign.trial(cases, 1 + FURTHER_INPUTS, 1).cpu_seconds;
    let percent = 100.0 * (many / one - 1.0) / FURTHER_INPUTS as f64 / SHARE_WITH_ARGUMENTS;
    println!("{cases} cases take {one:.1} CPU-seconds with one input, and {many:.1} with {FURTHER_INPUTS} more");
    println!("each further input adds {percent:.1}% to a case that has arguments");
}

fn compare_jobs(campaign: &Campaign, cases: usize) {
    let [one, two] = [1, 2].map(|jobs| campaign.trial(cases, 1, jobs).seconds);
    println!("{cases} cases take {one:.1} s with one job, and {two:.1} s with two: {:.2} times as fast", one / two);
}

fn main() {
    let count = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(20_000_usize).max(PARTS);
    let folder = tempfile::tempdir().unwrap();
    let cases = generate(count, &folder.path().join("cases"));
    let mut campaign = Campaign { out: folder.path().join("out"), cases: 0, executed: 0 };
    compare_with_the_stock_tools(&mut campaign, &cases);
    let further_cases = count.div_ceil(CASES_FOR_A_FURTHER_ONE);
    compare_inputs(&campaign, further_cases);
    compare_jobs(&campaign, further_cases);
}
