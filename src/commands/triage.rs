//! `mlir-plumb triage`.

use super::files::{self, Job, Settings, Station};
use super::write_up::write_up;
use crate::Common;
use crate::verdict_line::Line;
use anyhow::Result;
use plumb_check::Detours;
use plumb_diagnose::Answer;
use plumb_reports::{Folder, Store};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    files: files::Arguments,
    /// Where findings go
    #[arg(long, default_value = "plumb-out", value_name = "DIR")]
    out: PathBuf,
    /// How long to spend on reducing each fault
    #[arg(long, default_value = "60s", value_parser = super::duration)]
    time: Duration,
    /// Reduce each stored finding that is still there again, and write its files anew. Its id and its mark stay
    #[arg(long)]
    rewrite: bool,
}

pub fn main(common: &mut Common, arguments: &Arguments) -> Result<u8> {
    let look_into = &|station: &mut Station, answer: &Answer, line: &mut Line| {
        let store = Store::open(&arguments.out)?;
        let Some(Folder { mut finding, files }) = write_up(station, answer, arguments.time, &Detours::default()) else {
            return Ok(());
        };
        line.identify(&finding);
        finding.history.note_seen(&station.toolchain.build_name());
        let stored = store.record(finding, &files)?;
        line.cause = Some(stored.cause);
        line.id = Some(stored.id);
        line.dir = Some(stored.dir);
        Ok(())
    };
    let job = Job::Triage { out: &arguments.out, time_to_reduce: arguments.time, rewrites: arguments.rewrite };
    files::run(common, &arguments.files, &Settings { job, time_for_a_file: None, look_into })
}
