//! Reducing a fault that a user has brought, and writing it up.

use super::files::Station;
use crate::output;
use plumb_check::{Detours, Patience};
use plumb_diagnose::{Answer, Mismatch, Reduction, Reproducer, Triage};
use plumb_reports::{Folder, OtherBuilds};
use std::time::{Duration, Instant};

/// For the first fault of an answer that has one. It reduces for `time` at most, and says how that went.
pub fn write_up(station: &mut Station, answer: &Answer, time: Duration, detours: &Detours) -> Option<Folder> {
    if answer.examination.diagnoses.first()?.is_of_a_command() {
        let folder = of_a_command(station, answer, time);
        output::note(match folder.as_ref().and_then(|folder| folder.finding.reduced) {
            Some(Reduction { ops, original_ops, seconds, .. }) => {
                format!("reduced {original_ops} ops to {ops} in {seconds:.1} s")
            }
            None => "not recorded: the fault does not show again on any one input".into(),
        });
        return folder;
    }
    let original = station.reproducer(answer)?;
    Some(of_passes(station, &original, time, detours))
}

/// `None` unless the user's command has the fault again.
pub fn of_a_command(station: &mut Station, answer: &Answer, time: Duration) -> Option<Folder> {
    let started = Instant::now();
    let has_time = &|| started.elapsed() < time && !plumb_sandbox::is_cancelled();
    let fault = answer.examination.diagnoses.first()?;
    let original = Mismatch::confirm(&mut station.tools, &answer.case, fault, has_time)?;
    let reduced = original.reduced(&mut station.tools, has_time);
    Some(Folder::of_mismatch(&mut station.tools, station.known, &original, Some(&reduced)))
}

fn of_passes(station: &mut Station, original: &Reproducer, time: Duration, detours: &Detours) -> Folder {
    let started = Instant::now();
    let triage = Triage { detours, patience: Patience::Ample, has_time: &|| started.elapsed() < time };
    let is_external = original.diagnosis.is_external();
    let reduced = (!is_external).then(|| triage.reduce(&mut station.tools, original)).flatten();
    output::note(match reduced.as_ref().and_then(|reduced| reduced.reduction) {
        Some(Reduction { ops, passes, original_ops, seconds }) => {
            format!("reduced {original_ops} ops to {ops}, and the passes to {passes}, in {seconds:.1} s")
        }
        None if is_external => "not reduced: that takes the compiler".into(),
        None if original.diagnosis.is_on_device() => "not reduced: that takes the device".into(),
        None => "not reduced: the fault does not show every time".into(),
    });
    Folder::written_up(
        &mut station.tools,
        station.toolchain,
        station.known,
        original,
        reduced.as_ref(),
        OtherBuilds::Asked,
    )
}
