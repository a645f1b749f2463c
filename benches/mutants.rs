//! A campaign on one pass of a plugin with its lit test, beside starting `mlir-opt` for each mutant and beside MLIR alone.
//!
//! The argument is the number of cases. The three take turns, so that they meet the machine in the same mood.

#[path = "../tests/plugin/mod.rs"]
mod plugin;

use plumb_campaign::limits;
use plumb_check::Tools;
use plumb_generator::{CaseSource, Config, Mutants, Seed};
use plumb_lowering::{Ir, Pipeline, Plugin, PluginKind, Settings, Toolchain, Wish};
use plumb_sandbox::cpu_time;
use std::path::Path;
use std::process::{Command, Stdio};

const PARTS: u64 = 4;

/// So many mutants go through `mlir-opt` in each part, and so many through MLIR alone.
const FOR_STOCK: usize = 25;
const FOR_MLIR_ALONE: usize = 2_000;

#[derive(Default)]
struct Work {
    mutants: u64,
    cpu_seconds: f64,
}

impl Work {
    /// `run` gives the number of mutants that it has done.
    fn add(&mut self, run: impl FnOnce() -> u64) {
        let before = cpu_time();
        self.mutants += run();
        self.cpu_seconds += (cpu_time() - before).as_secs_f64();
    }

    /// Prints the rate, and gives it.
    fn rate(&self, name: &str) -> f64 {
        let rate = self.mutants as f64 / self.cpu_seconds;
        println!(
            "{name:<32} {:>6} mutants in {:>6.1} CPU-seconds: {rate:>7.1} a second",
            self.mutants, self.cpu_seconds
        );
        rate
    }
}

/// The texts of the campaign's first mutants that the pass changes.
fn changed_mutants(toolchain: &Toolchain, passes: &Pipeline) -> Vec<String> {
    let mut tools = Tools::new(toolchain).unwrap();
    let test = tools.read(&std::fs::read(plugin::source("strength.mlir")).unwrap(), "test").unwrap();
    let seeds = [Seed::new(&test, "digits", passes.clone())];
    let config = Config { aim: passes.0.clone(), ..Config::default() };
    let mut mutants = Mutants::new(&seeds, &config, Default::default(), limits, 1, 1);
    let cases = (0..).filter_map(|number| mutants.case(number, &mut *tools.compiler)?.ok());
    let changed = cases.filter(|case| case.trial.as_ref().is_some_and(|trial| trial.has_an_effect));
    changed.map(|case| case.program.to_string()).take(FOR_MLIR_ALONE).collect()
}

/// How many cases the campaign has judged so far. It judges only those that the pass changes.
fn campaign(folder: &Path, cases: u64) -> u64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-plumb"));
    command.current_dir(folder).args(["fuzz", "--json", "--seed", "1", "--jobs", "1", "--cases", &cases.to_string()]);
    command.args(["--load-pass-plugin", "right.so", "--passes", "--reduce-strength", "--corpus"]);
    let done = command.arg(plugin::source("strength.mlir")).output().unwrap();
    serde_json::from_slice::<serde_json::Value>(&done.stdout).unwrap()["judged"].as_u64().unwrap()
}

fn stock(toolchain: &Toolchain, folder: &Path, text: &str) {
    std::fs::write(folder.join("mutant.mlir"), text).unwrap();
    let mut opt = Command::new(toolchain.opt().unwrap());
    opt.args(toolchain.plugin_flags()).args(["--pass-pipeline=builtin.module(reduce-strength)", "mutant.mlir"]);
    assert!(opt.current_dir(folder).stdout(Stdio::null()).status().unwrap().success());
}

fn main() {
    let cases = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(40_000_u64);
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    plugin::build_strength(folder, "-O1");
    let plugins = vec![Plugin { kind: PluginKind::Pass, path: folder.join("right.so") }];
    let toolchain = Toolchain::open(Wish { plugins, ..Wish::default() }).unwrap();
    let passes: Pipeline = "--reduce-strength".parse().unwrap();
    let texts = changed_mutants(&toolchain, &passes);
    let [mut ours, mut started, mut alone] = <[Work; 3]>::default();
    for part in 1..=PARTS {
        let earlier = ours.mutants;
        ours.add(|| campaign(folder, cases * part / PARTS) - earlier);
        started.add(|| {
            let sample = texts.iter().step_by(texts.len() / FOR_STOCK);
            sample.map(|text| stock(&toolchain, folder, text)).count() as u64
        });
        alone.add(|| {
            let mut compiler = toolchain.compiler(None).unwrap();
            let compile = |text: &String| compiler.compile(&Ir::new(text.clone(), ""), &passes.0, &Settings::default());
            texts.iter().map(compile).filter(Result::is_ok).count() as u64
        });
    }
    let ours = ours.rate("mlir-plumb fuzz, judged");
    let started = started.rate("mlir-opt for each, compiled");
    let alone = alone.rate("MLIR alone, compiled");
    println!("ratio to mlir-opt: {:.1}; to MLIR alone: {:.2}", ours / started, ours / alone);
}
