//! The arguments that say on what terms passes are judged.

use anyhow::{Context, Result};
use plumb_check::Tools;
use plumb_lowering::{Pipeline, Terms, Tolerance, Toolchain};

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
}

fn tolerance(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .context("write a number such as `1e-5`")
}

impl Arguments {
    pub fn applied_to(&self, toolchain: Toolchain) -> Result<Toolchain> {
        let reference: Pipeline = self.reference.as_deref().unwrap_or_default().parse().context("--reference")?;
        if !reference.0.is_empty() {
            Tools::new(&toolchain)?.validate(&reference.0).context("--reference")?;
        }
        let tolerance = Tolerance { relative: self.rtol, absolute: self.atol };
        Ok(toolchain.on_terms(Terms { reference: reference.0, tolerance }))
    }
}
