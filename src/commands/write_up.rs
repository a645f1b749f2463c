//! Reducing a fault that a user has brought, and writing it up.

use super::files::Station;
use crate::output;
use plumb_check::{Detours, Patience};
use plumb_diagnose::{Reduction, Reproducer, Triage};
use plumb_reports::Folder;
use std::time::{Duration, Instant};

/// It reduces for `time` at most, and says how that went.
pub fn write_up(station: &mut Station, original: &Reproducer, time: Duration, detours: &Detours) -> Folder {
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
    Folder::written_up(&mut station.tools, station.toolchain, station.known, original, reduced.as_ref())
}
