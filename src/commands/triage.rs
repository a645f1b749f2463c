//! `mlir-plumb triage`.

use super::check::{self, Request};
use crate::{Common, output};
use anyhow::Result;
use plumb_check::{Checker, Fault};
use plumb_reports::{Finding, Store, Triage};
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    check: check::Arguments,
    /// Where findings go
    #[arg(long, default_value = "plumb-out", value_name = "DIR")]
    out: PathBuf,
    /// How long to spend on reducing each file
    #[arg(long, default_value = "60s", value_parser = super::duration)]
    time: Duration,
}

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    check::each_file(common, &arguments.check, |checker, request, outcome| {
        outcome.faults.first().map(|fault| record(checker, request, fault, arguments)).transpose()
    })
}

fn record(checker: &mut Checker, request: &Request, fault: &Fault, arguments: &Arguments) -> Result<Finding> {
    let (store, started) = (Store::open(&arguments.out)?, Instant::now());
    let module = checker.read(&request.input.bytes, &request.input.name)?;
    let ops = module.op_count();
    let deadline = started + arguments.time.min(Duration::from_secs(1 << 30));
    let Request { toolchain, known, entry, .. } = *request;
    let mut triaged = Triage { toolchain, known, entry, deadline }.run(checker, module, fault);
    store.add(&mut triaged.finding, &triaged.files)?;
    let seconds = started.elapsed().as_secs_f64();
    output::note(match triaged.reduced_to {
        Some((left, passes)) => format!("reduced {ops} ops to {left}, and the passes to {passes}, in {seconds:.1} s"),
        None => "not reduced: the fault does not show every time".into(),
    });
    Ok(triaged.finding)
}
