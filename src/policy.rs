//! Which faults are known, and which make a command fail.

use crate::output;
use anyhow::{Context, Result};
use plumb_reports::{Cause, Known, Standing};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Policy {
    /// A list of known faults, on top of the built-in one: JSON such as `[{"id": "…", "link": "…"}]`. `"cause"` in place of `"id"` takes a whole cause, and `"pass"` mutes a pass
    #[arg(long, value_name = "FILE")]
    known: Vec<PathBuf>,
    /// The faults that give exit code 1 [default: any, or none for `report`]
    #[arg(long, value_enum)]
    fail_on: Option<FailOn>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FailOn {
    Any,
    /// Only those that are neither known nor filed, or that have come back
    New,
}

impl Policy {
    pub fn known(&self) -> Result<Known> {
        let mut known = Known::default();
        for path in &self.known {
            let remarks = known.add(path).context("cannot read a list of known faults")?;
            remarks.iter().for_each(|remark| output::note(format_args!("warning: {remark}")));
        }
        Ok(known)
    }

    pub fn fails_on_new_only(&self) -> bool {
        self.fail_on == Some(FailOn::New)
    }

    /// Whether it matters which id a finding has.
    pub fn goes_by_ids(&self) -> bool {
        self.fails_on_new_only() || !self.known.is_empty()
    }

    pub fn is_asked(&self) -> bool {
        self.fail_on.is_some()
    }

    /// Whether a fault with this link, or with none, makes the command fail.
    pub fn fails_on(&self, link: Option<&str>) -> bool {
        link.is_none() || !self.fails_on_new_only()
    }

    pub fn fails_on_any(&self, causes: &[Cause]) -> bool {
        causes.iter().any(|cause| match cause.standing {
            Standing::New | Standing::Regressed | Standing::Open | Standing::Disputed => true,
            Standing::Known | Standing::Filed => !self.fails_on_new_only(),
            Standing::Fixed | Standing::FixedEarlier | Standing::Ignored => false,
        })
    }
}

/// Points out the entries of the user's lists that no fault of this command has matched.
pub fn note_idle_entries(known: &Known) {
    known.idle_entries().iter().for_each(|remark| output::note(format_args!("warning: {remark}")));
}
