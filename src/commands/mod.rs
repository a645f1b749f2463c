//! One module for each command. Its `main` gives the exit code.

pub mod audit;
pub mod bench;
pub mod check;
pub mod compare;
pub mod coverage;
pub mod doctor;
pub mod export;
mod files;
pub mod fuzz;
pub mod generate;
pub mod mark;
pub mod ops;
pub mod passes;
mod replay;
pub mod report;
pub mod run;
pub mod triage;
mod write_up;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use plumb_generator::{Focus, Profile};
use plumb_lowering::Target;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::time::Duration;

/// Reads `--jobs`. Each job has a thread and several processes.
fn job_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1_024)
}

/// So many jobs as were asked for, or else one for each core.
fn jobs(asked: Option<usize>) -> usize {
    asked.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
}

/// Reads `--samples`. An interval takes a few.
fn samples() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(3..=1_000)
}

fn input_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=100_000)
}

/// Reads `--ops`. A program needs a few ops to print anything.
fn program_size() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(10..=100_000)
}

/// Reads `--time`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

#[derive(clap::Args)]
pub struct Programs {
    /// About how many ops a program has [default: 30 to 200]
    #[arg(long, value_name = "N", value_parser = program_size())]
    ops: Option<usize>,
    /// What the programs are for. Each case is for one of these [default: cpu]
    #[arg(long, value_delimiter = ',', value_name = "T,…", value_parser = target())]
    target: Vec<Target>,
    /// Build the programs for the CPU around these dialects [default: all]
    #[arg(long, value_delimiter = ',', value_name = "D,…", value_parser = PossibleValuesParser::new(plumb_generator::dialects()))]
    dialects: Vec<String>,
    /// Draw the `--test-*` passes that keep a program's meaning. `fuzz` and `generate` do by default
    #[arg(long)]
    test_passes: bool,
    /// Draw no `--test-*` pass
    #[arg(long, conflicts_with = "test_passes")]
    no_test_passes: bool,
}

impl Programs {
    /// `None` if the user has not said.
    fn wants_test_passes(&self) -> Option<bool> {
        (self.test_passes || self.no_test_passes).then_some(self.test_passes)
    }

    /// The order in which they are named makes no difference.
    fn focus(&self) -> Focus {
        let (targets, dialects) =
            (BTreeSet::from_iter(self.target.clone()), BTreeSet::from_iter(self.dialects.clone()));
        Focus {
            ops: self.ops,
            targets: targets.into_iter().collect(),
            dialects: dialects.into_iter().collect(),
            test_passes: self.test_passes,
            profile: None,
        }
    }
}

/// The same for the commands that can write another form of program.
#[derive(clap::Args)]
pub struct ProgramsWithProfile {
    #[command(flatten)]
    programs: Programs,
    /// Write what an ML compiler takes: one function of 10 to 50 ops, from static tensors to static tensors
    #[arg(long, value_parser = profile(), conflicts_with_all = ["target", "dialects"])]
    profile: Option<Profile>,
}

impl ProgramsWithProfile {
    fn focus(&self) -> Focus {
        Focus { profile: self.profile, ..self.programs.focus() }
    }
}

fn profile() -> impl TypedValueParser<Value = Profile> {
    PossibleValuesParser::new(["tensors"]).map(|_| Profile::Tensors)
}

fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::NAMES).try_map(|name| name.parse::<Target>())
}
