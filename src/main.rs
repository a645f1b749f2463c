//! The `mlir-plumb` command: arguments and terminal output.
#![forbid(unsafe_code)]

mod commands;
mod log;
mod output;
mod parts;
mod paths;
mod policy;
mod reading;
mod scopes;
mod seeds;
mod signals;
mod suite;
mod summary;
mod terms;
mod verdict_line;

use anyhow::{Context, Result, anyhow};
use clap::{Args, CommandFactory, Parser, Subcommand};
use commands::{
    audit, bench, check, compare, coverage, doctor, export, fuzz, generate, mark, ops, report, run, triage,
};
use plumb_check::Verdict;
use plumb_lowering::{Pipeline, Plugin, PluginKind, Toolchain, Wish};
use plumb_sandbox::Memcheck;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// A differential fuzzer that finds silent miscompiles in MLIR.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(flatten)]
    common: Common,
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 nothing is wrong, 1 a fault in the compiler, 2 wrong usage or input, \
                          3 the source is undefined, 4 unsupported or declined.";

#[derive(Args)]
struct Common {
    /// The MLIR to test: an install prefix, a build folder, an `*-opt` binary or a C API library [default: MLIR 22]
    #[arg(long, global = true, value_name = "TOOLCHAIN")]
    mlir: Option<PathBuf>,
    /// How to drive it
    #[arg(long, global = true, value_enum, default_value = "auto")]
    driver: DriverChoice,
    /// A plugin with passes
    #[arg(long, global = true, value_name = "FILE")]
    load_pass_plugin: Vec<PathBuf>,
    /// A plugin with dialects
    #[arg(long, global = true, value_name = "FILE")]
    load_dialect_plugin: Vec<PathBuf>,
    /// Print only JSON on standard output
    #[arg(long, global = true)]
    json: bool,
    /// Log what is being done on standard error. Twice, it logs each process too
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum DriverChoice {
    /// Its C API in a long-lived worker where that works, and else as `tools`
    Auto,
    /// Its `*-opt` binary
    Tools,
}

#[derive(Subcommand)]
enum Command {
    /// Generate programs, compile and run them, and record each distinct fault
    Fuzz(fuzz::Arguments),
    /// Check that passes keep the meaning of programs
    Check(check::Arguments),
    /// Check files, and record each fault with a reduced program
    Triage(triage::Arguments),
    /// Merge campaigns into a summary, an HTML page and JUnit XML
    Report(report::Arguments),
    /// Note that a cause has been filed or is to be ignored, or open it again
    Mark(mark::Arguments),
    /// Show what a campaign has reached of the compiler, and the largest parts that it has not
    Coverage(coverage::Arguments),
    /// Take the same cases through two builds, and compare their output and their speed
    Compare(compare::Arguments),
    /// Measure how fast a build lowers, by pass, and how each pass's time grows
    Bench(bench::Arguments),
    /// Run a program in the oracle alone
    Run(run::Arguments),
    /// Write the cases that `fuzz` starts with, as files for the stock tools
    Generate(generate::Arguments),
    /// Write compiled kernels with their inputs and results, for a machine that has only a GPU's driver
    Export(export::Arguments),
    /// Walk all of something that a toolchain has
    #[command(subcommand)]
    Audit(audit::Kind),
    /// Show what is installed, and how to get what is missing
    Doctor {
        /// List by dialect the ops that are interpreted and generated, and those that are not
        #[arg(long)]
        ops: bool,
        /// List the passes that a campaign draws, with their options, and why it does not draw the others
        #[arg(long, conflicts_with = "ops")]
        passes: bool,
    },
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Serve as a worker under valgrind or compute-sanitizer
    #[command(hide = true)]
    Worker { role: String, file: Option<PathBuf> },
}

impl Common {
    fn toolchain(&self) -> Result<Toolchain> {
        Ok(Toolchain::open(self.wish()?)?)
    }

    fn wish(&self) -> Result<Wish> {
        let mut plugins = Vec::new();
        for (kind, paths) in
            [(PluginKind::Pass, &self.load_pass_plugin), (PluginKind::Dialect, &self.load_dialect_plugin)]
        {
            for path in paths {
                let path = path.canonicalize().with_context(|| format!("cannot read the plugin {}", path.display()))?;
                plugins.push(Plugin { kind, path });
            }
        }
        Ok(Wish { place: self.mlir.clone(), plugins, wants_tools: self.driver == DriverChoice::Tools })
    }

    /// What `--against` names: another toolchain with the same plugins, or the same with another build of a plugin.
    fn baseline(&self, place: &Path) -> Result<Toolchain> {
        Toolchain::open(self.wish()?.with_baseline(place).context("--against")?).context("--against")
    }

    /// Reads `--passes`. A plugin that is among them counts as if it had been given by itself.
    fn passes(&mut self, text: Option<&str>) -> Result<Option<Pipeline>> {
        let mut passes = text.map(str::parse::<Pipeline>).transpose().context("--passes")?;
        for (flag, plugins) in
            [("load-pass-plugin", &mut self.load_pass_plugin), ("load-dialect-plugin", &mut self.load_dialect_plugin)]
        {
            passes.iter_mut().for_each(|passes| {
                plugins.extend(passes.0.extract_if(.., |pass| pass.name == flag).map(|pass| pass.options.into()))
            });
        }
        Ok(passes)
    }
}

/// valgrind, if it is wanted, with this program as its worker.
fn memcheck(is_wanted: bool) -> Result<Option<Memcheck>> {
    is_wanted.then(|| Ok(Memcheck::locate(&std::env::current_exe()?)?)).transpose()
}

fn main() -> ExitCode {
    let Cli { mut common, command } = Cli::parse();
    log::start(common.verbose);
    let code = match command {
        Command::Fuzz(arguments) => fuzz::main(&mut common, arguments),
        Command::Check(arguments) => check::main(&mut common, &arguments),
        Command::Triage(arguments) => triage::main(&mut common, &arguments),
        Command::Report(arguments) => report::main(&common, &arguments),
        Command::Mark(arguments) => mark::main(&common, &arguments),
        Command::Coverage(arguments) => coverage::main(&common, &arguments),
        Command::Compare(arguments) => compare::main(&mut common, &arguments),
        Command::Bench(arguments) => bench::main(&mut common, &arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mlir-plumb", &mut script);
            output::line(String::from_utf8_lossy(&script).trim_end());
            Ok(0)
        }
        Command::Run(arguments) => run::main(&common, &arguments),
        Command::Generate(arguments) => generate::main(&common, &arguments),
        Command::Export(arguments) => export::main(&common, &arguments),
        Command::Audit(kind) => audit::main(&common, &kind),
        Command::Doctor { ops: true, .. } => ops::main(&common),
        Command::Doctor { passes: true, .. } => commands::passes::main(&common),
        Command::Doctor { .. } => doctor::main(&common),
        Command::Worker { role, file } => serve(&role, file),
    };
    // What fails because its work was cut short says nothing about the input.
    let code = code.map_err(|error| if plumb_sandbox::is_cancelled() { anyhow!("it was interrupted") } else { error });
    let code = code.and_then(|code| output::ensure_written().map(|()| code)).unwrap_or_else(|error| {
        output::error(&common, &error);
        Verdict::Error.exit_code()
    });
    plumb_sandbox::clean_up();
    ExitCode::from(code)
}

fn serve(role: &str, file: Option<PathBuf>) -> Result<u8> {
    match (role, file) {
        ("compiler", Some(library)) => plumb_lowering::serve_compiler(&library),
        ("initcheck", Some(work)) => plumb_device::serve_initcheck(&work)?,
        _ => plumb_execute::serve(),
    }
    Ok(0)
}
