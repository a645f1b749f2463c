//! `mlir-plumb triage`.

use super::check::{self, Bench};
use crate::{Common, output};
use anyhow::Result;
use plumb_check::Detours;
use plumb_reports::{Case, Files, Finding, Reduction, Store};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    check: check::Arguments,
    /// Where findings go
    #[arg(long, default_value = "plumb-out", value_name = "DIR")]
    out: PathBuf,
    /// How long to spend on reducing each fault
    #[arg(long, default_value = "60s", value_parser = super::duration)]
    time: Duration,
}

pub fn main(common: &mut Common, arguments: &Arguments) -> Result<u8> {
    check::each_file(common, &arguments.check, Some(arguments.time), |bench, called, line| {
        let (store, Some(case)) = (Store::open(&arguments.out)?, bench.case(called)) else { return Ok(()) };
        let (finding, files) = write_up(bench, &case, arguments.time, &Detours::default());
        line.identify(&finding);
        let stored = store.record(finding, &files)?;
        (line.id, line.dir) = (Some(stored.id), Some(stored.dir));
        Ok(())
    })
}

/// Reduces a case, says how that went, and gives the contents of its folder.
pub fn write_up(bench: &mut Bench, case: &Case, time: Duration, detours: &Detours) -> (Finding, Files) {
    bench.triage(time, detours, |triage, checker| {
        let is_elsewhere = case.fault.is_elsewhere();
        let reduced = (!is_elsewhere).then(|| triage.reduce(checker, case)).flatten();
        output::note(match reduced.as_ref().and_then(|reduced| reduced.finding.reduced) {
            Some(Reduction { ops, passes, original_ops, seconds }) => {
                format!("reduced {original_ops} ops to {ops}, and the passes to {passes}, in {seconds:.1} s")
            }
            None if is_elsewhere => "not reduced: that takes the compiler".into(),
            None if case.fault.is_on_device() => "not reduced: that takes the device".into(),
            None => "not reduced: the fault does not show every time".into(),
        });
        triage.folder(checker, case, reduced.as_ref(), true)
    })
}
