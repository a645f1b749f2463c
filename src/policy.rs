//! Which faults are known, and which make a command fail.

use anyhow::{Context, Result};
use plumb_reports::Known;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Policy {
    /// A list of known faults, on top of the built-in one: JSON such as `[{"id": "…", "link": "…"}]`. `"pass"` in place of `"id"` mutes a pass
    #[arg(long, value_name = "FILE")]
    known: Vec<PathBuf>,
    /// The faults that give exit code 1 [default: any, or none for `report`]
    #[arg(long, value_enum)]
    fail_on: Option<FailOn>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FailOn {
    Any,
    /// Only those that are not known
    New,
}

impl Policy {
    pub fn known(&self) -> Result<Known> {
        let mut known = Known::default();
        self.known.iter().try_for_each(|path| known.add(path)).context("cannot read a list of known faults")?;
        Ok(known)
    }

    pub fn fails_on_new_only(&self) -> bool {
        self.fail_on == Some(FailOn::New)
    }

    pub fn is_asked(&self) -> bool {
        self.fail_on.is_some()
    }

    /// Whether a fault with this link, or with none, makes the command fail.
    pub fn fails_on(&self, link: Option<&str>) -> bool {
        link.is_none() || !self.fails_on_new_only()
    }
}
