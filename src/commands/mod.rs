//! One module for each command. Its `main` gives the exit code.

pub mod check;
pub mod doctor;
pub mod fuzz;
pub mod generate;
pub mod run;

use clap::builder::RangedU64ValueParser;

/// Reads `--ops`. A program needs a few ops to print anything.
fn program_size() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(10..=100_000)
}
