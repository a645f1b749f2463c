//! `mlir-plumb audit`.

use crate::policy::Policy;
use crate::{Common, output};
use anyhow::Result;
use clap::builder::PossibleValuesParser;
use indicatif::ProgressBar;
use plumb_campaign::{Audit, Audited, DIALECTS};
use plumb_reports::{Counters, Finding};
use serde::Serialize;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Kind {
    /// Lower and translate each op with each optional attribute absent, at its default and at other values
    Attributes(Arguments),
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The dialects to walk [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(DIALECTS.map(|row| row.0)))]
    dialects: Vec<String>,
    /// Only this op
    #[arg(long, value_name = "NAME")]
    op: Vec<String>,
    /// Also run the compiler under valgrind
    #[arg(long)]
    memcheck: bool,
    /// How many ops to look at at once [default: one for each core]
    #[arg(long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
    /// Where findings go
    #[arg(long, default_value = "plumb-out", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    policy: Policy,
}

pub fn main(common: &Common, Kind::Attributes(arguments): &Kind) -> Result<u8> {
    let (memcheck, toolchain, known) =
        (crate::memcheck(arguments.memcheck)?, &common.toolchain()?, &arguments.policy.known()?);
    let dialects = &if arguments.dialects.is_empty() {
        DIALECTS.map(|row| row.0.into()).into()
    } else {
        arguments.dialects.clone()
    };
    output::note(format_args!("auditing MLIR {} with {}", toolchain.version(), output::driver(toolchain.why_tools())));
    let (memcheck, jobs, bar) = (memcheck.as_ref(), super::jobs(arguments.jobs), ProgressBar::new_spinner());
    let audit = Audit { toolchain, memcheck, known, out: &arguments.out, dialects, ops: &arguments.op, jobs };
    let audited = audit.run(&|op, finding| match finding {
        Some(finding) => bar.suspend(|| output::note(format_args!("found {}", output::headline(finding)))),
        None => bar.set_message(op.to_owned()),
    });
    bar.finish_and_clear();
    let audited = audited?;
    if common.json {
        print_json(&audited)
    } else {
        print_summary(&audited)
    }
    Ok(u8::from(audited.findings.values().any(|finding| arguments.policy.fails_on(finding.known.as_deref()))))
}

fn print_json(Audited { counters, findings, ops }: &Audited) {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        counters: &'a Counters,
        findings: Vec<&'a Finding>,
        reached: BTreeMap<&'a String, &'a usize>,
        not_reached: BTreeMap<&'a String, &'a String>,
    }
    let reached = ops.iter().filter_map(|(op, result)| Some((op, result.as_ref().ok()?))).collect();
    let not_reached = ops.iter().filter_map(|(op, result)| Some((op, result.as_ref().err()?))).collect();
    output::json(&Line { counters, findings: findings.values().collect(), reached, not_reached });
}

fn print_summary(Audited { counters, findings, ops }: &Audited) {
    let mut by_dialect = BTreeMap::<&str, (usize, Vec<&str>)>::new();
    for (op, result) in ops {
        let (dialect, name) = op.split_once('.').unwrap_or_default();
        let (all, missed) = by_dialect.entry(dialect).or_default();
        *all += 1;
        missed.extend(result.is_err().then_some(name));
    }
    for (dialect, (all, missed)) in by_dialect {
        let missed_list = if missed.is_empty() { String::new() } else { format!("; not {}", missed.join(", ")) };
        output::line(format_args!("{dialect}: reached {} of {all}{missed_list}", all - missed.len()));
    }
    findings.values().for_each(output::finding);
    let reached = ops.values().flatten().count();
    output::line(format_args!(
        "\nreached {reached} of {} ops with optional attributes, in {} variants and {:.0} CPU-seconds: {} findings",
        ops.len(),
        counters.cases,
        counters.cpu_seconds,
        findings.len()
    ));
}
