//! The `mlir-plumb` command: arguments and terminal output.
#![forbid(unsafe_code)]

mod commands;
mod input;
mod output;
mod parts;
mod policy;
mod verdict_line;

use clap::{Args, Parser, Subcommand};
use commands::{check, doctor, fuzz, generate, run, triage};
use plumb_check::Verdict;
use plumb_lowering::{Toolchain, ToolchainError};
use std::path::PathBuf;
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
    /// The MLIR to test: an install prefix, or the `mlir-opt` in one [default: MLIR 22]
    #[arg(long, global = true, value_name = "TOOLCHAIN")]
    mlir: Option<PathBuf>,
    /// Print only JSON on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Generate programs, compile and run them, and record each distinct fault
    Fuzz(fuzz::Arguments),
    /// Check that passes keep the meaning of programs
    Check(check::Arguments),
    /// Check files, and record each fault with a reduced program
    Triage(triage::Arguments),
    /// Run a program in the oracle alone
    Run(run::Arguments),
    /// Write the cases that `fuzz` starts with, as files for the stock tools
    Generate(generate::Arguments),
    /// Show what is installed, and how to get what is missing
    Doctor,
}

impl Common {
    fn toolchain(&self) -> Result<Toolchain, ToolchainError> {
        Toolchain::locate(self.mlir.as_deref())
    }
}

fn main() -> ExitCode {
    let Cli { common, command } = Cli::parse();
    let code = match command {
        Command::Fuzz(arguments) => fuzz::main(&common, arguments),
        Command::Check(arguments) => check::main(&common, &arguments),
        Command::Triage(arguments) => triage::main(&common, &arguments),
        Command::Run(arguments) => run::main(&common, &arguments),
        Command::Generate(arguments) => generate::main(&common, &arguments),
        Command::Doctor => doctor::main(&common),
    };
    ExitCode::from(code.unwrap_or_else(|error| {
        output::error(&common, &error);
        Verdict::Error.exit_code()
    }))
}
