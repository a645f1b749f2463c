//! `mlir-plumb check`.

use super::files::{self, Job, Settings, Station};
use super::write_up;
use crate::Common;
use crate::verdict_line::Line;
use anyhow::Result;
use plumb_check::{Detours, Patience};
use plumb_diagnose::{Answer, Triage};
use plumb_lowering::Property;
use std::time::{Duration, Instant};

/// How long a fault is reduced, if only that can tell whether it is known.
const TIME_TO_IDENTIFY: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    files: files::Arguments,
    /// How long to spend on each file, such as `30s`. What is left of it is `unsupported` [default: no limit]
    #[arg(long, value_parser = super::duration)]
    time: Option<Duration>,
}

pub fn main(common: &mut Common, arguments: &Arguments) -> Result<u8> {
    let must_know = arguments.files.policy.fails_on_new_only();
    let look_into = &|station: &mut Station, answer: &Answer, line: &mut Line| {
        let fault = &answer.examination.diagnoses[0];
        let may_be_known = must_know || fault.pass.as_ref().is_some_and(|pass| station.known.mentions(pass));
        let is_in_doubt = match line.known {
            // The op that a schedule mishandles may be one that its earlier steps make.
            Some(_) => fault.faulty_pass().is_some_and(|pass| pass.has(Property::NeedsSchedule)),
            None => (!fault.is_settled() && may_be_known) || line.may_be.is_some(),
        };
        if line.known.is_none() && fault.is_of_a_command() && must_know {
            write_up::of_a_command(station, answer, TIME_TO_IDENTIFY).inspect(|folder| line.label_as(&folder.finding));
        } else if is_in_doubt {
            let started = Instant::now();
            let has_time = &|| started.elapsed() < TIME_TO_IDENTIFY && !plumb_sandbox::is_cancelled();
            let triage = Triage { detours: &Detours::default(), patience: Patience::Ample, has_time };
            let reduced = station.reproducer(answer).and_then(|original| triage.reduce(&mut station.tools, &original));
            reduced.inspect(|reduced| line.label_as(&station.labelled(reduced.into())));
        }
        Ok(())
    };
    let settings = Settings { job: Job::Check, time_for_a_file: arguments.time, look_into };
    files::run(common, &arguments.files, &settings)
}
