//! The arguments that say on what terms passes are judged.

use anyhow::{Context, Result, ensure};
use plumb_check::Tools;
use plumb_lowering::{Pipeline, Runner, Terms, Tolerance, Toolchain};
use std::time::Duration;

/// Each input costs the user's command a run, and all of them share one time limit.
const INPUTS_FOR_A_COMMAND: usize = 16;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Trusted passes that give your own ops their meaning. They are applied to both sides before each judgement
    #[arg(long, allow_hyphen_values = true, value_name = "PASSES")]
    reference: Option<String>,
    /// Let a float also differ by this share of itself, for passes that are meant to change rounding
    #[arg(long, default_value_t = 0.0, value_name = "X", value_parser = tolerance)]
    rtol: f64,
    /// Let a float also differ by this much
    #[arg(long, default_value_t = 0.0, value_name = "X", value_parser = tolerance)]
    atol: f64,
    /// Try concrete inputs only, and do not ask Z3 about all
    #[arg(long)]
    no_solver: bool,
}

/// The same for the commands that can leave compiling and running to another compiler.
#[derive(clap::Args)]
#[group(skip)]
pub struct WithRunner {
    #[command(flatten)]
    terms: Arguments,
    /// Test your own compiler and runtime in place of passes. The command gets a program and its inputs, and writes the
    /// results, as docs/compilers.md says
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["passes", "memcheck", "require_change", "target"])]
    run_with: Option<String>,
    /// The CPU time that the command has for one program and all of its inputs
    #[arg(long, default_value = "60s", value_name = "TIME", value_parser = limit, requires = "run_with")]
    run_limit: Duration,
}

fn limit(text: &str) -> Result<Duration> {
    let time = crate::commands::duration(text)?;
    ensure!(!time.is_zero() && time <= Duration::from_secs(24 * 3600), "it must be more than 0, and a day at most");
    Ok(time)
}

fn tolerance(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .context("write a number such as `1e-5`")
}

impl Arguments {
    pub fn applied_to(&self, toolchain: Toolchain) -> Result<Toolchain> {
        let terms = self.terms(&toolchain)?;
        Ok(toolchain.on_terms(terms))
    }

    fn terms(&self, toolchain: &Toolchain) -> Result<Terms> {
        let reference: Pipeline = self.reference.as_deref().unwrap_or_default().parse().context("--reference")?;
        if !reference.0.is_empty() {
            Tools::new(toolchain)?.validate(&reference.0).context("--reference")?;
        }
        let tolerance = Tolerance { relative: self.rtol, absolute: self.atol };
        Ok(Terms { reference: reference.0, tolerance, runner: None, forgoes_the_solver: self.no_solver })
    }
}

impl WithRunner {
    pub fn applied_to(&self, toolchain: Toolchain) -> Result<Toolchain> {
        let runner = self.run_with.as_deref().map(|command| Runner::new(command, self.run_limit));
        let terms = Terms { runner: runner.transpose().context("--run-with")?, ..self.terms.terms(&toolchain)? };
        Ok(toolchain.on_terms(terms))
    }

    pub fn has_runner(&self) -> bool {
        self.run_with.is_some()
    }

    /// How many inputs to try on a function, unless the user says.
    pub fn usual_inputs(&self) -> Option<usize> {
        self.has_runner().then_some(INPUTS_FOR_A_COMMAND)
    }
}
