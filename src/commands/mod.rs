//! One module for each command. Its `main` gives the exit code.

pub mod audit;
pub mod check;
pub mod doctor;
pub mod export;
pub mod fuzz;
pub mod generate;
pub mod ops;
mod replay;
pub mod run;
pub mod triage;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use plumb_lowering::Target;
use std::num::NonZeroUsize;
use std::time::Duration;

/// Reads `--jobs`.
fn jobs(asked: Option<NonZeroUsize>) -> usize {
    asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
}

/// Reads `--ops`. A program needs a few ops to print anything.
fn program_size() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(10..=100_000)
}

/// Reads `--time`. A bare number is seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

#[derive(clap::Args)]
pub struct Targets {
    /// What the programs are for. Each case is for one of these [default: cpu]
    #[arg(long, value_delimiter = ',', value_name = "T,…", value_parser = target())]
    target: Vec<Target>,
}

fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::NAMES).try_map(|name| name.parse::<Target>())
}
