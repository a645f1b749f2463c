//! `mlir-plumb audit`.

use crate::policy::Policy;
use crate::{Common, output};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use plumb_audit::{Audit, Audited, DIALECTS};
use plumb_reports::{Counters, Finding};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Kind {
    /// Lower and translate each op with each optional attribute absent, at its default and at other values
    Attributes(Arguments),
    /// See whether a pass moves an op that can be undefined out of a loop or a branch that does not run
    Speculation {
        /// Only this op
        #[arg(long, value_name = "NAME")]
        op: Vec<String>,
        #[command(flatten)]
        outlet: Outlet,
    },
    /// Evaluate the words that AMD's DMA descriptors are lowered to, over ranks, types and operands
    Descriptors {
        /// Only descriptors of this rank
        #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=5))]
        rank: Option<usize>,
        #[command(flatten)]
        outlet: Outlet,
    },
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
    #[arg(long, value_name = "J", value_parser = super::job_count())]
    jobs: Option<usize>,
    #[command(flatten)]
    outlet: Outlet,
}

#[derive(clap::Args)]
pub struct Outlet {
    /// Where findings go
    #[arg(long, default_value = "plumb-out", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    policy: Policy,
}

pub fn main(common: &Common, kind: &Kind) -> Result<u8> {
    let (Outlet { out, policy }, wants_memcheck, subject) = match kind {
        Kind::Attributes(arguments) => (&arguments.outlet, arguments.memcheck, "ops with optional attributes"),
        Kind::Speculation { outlet, .. } => (outlet, false, "ops that can be undefined"),
        Kind::Descriptors { outlet, .. } => (outlet, false, "ops"),
    };
    let (memcheck, toolchain, known) = (crate::memcheck(wants_memcheck)?, &common.toolchain()?, &policy.known()?);
    output::note(format_args!("auditing MLIR {} with {}", toolchain.version(), output::driver(toolchain.why_tools())));
    let (audit, status) = (Audit { toolchain, memcheck: memcheck.as_ref(), known, out }, output::Status::default());
    let progress = &|op: &str, finding: Option<&Finding>| match finding {
        Some(finding) => status.hide(|| output::note(format_args!("found {}", finding.headline()))),
        None => status.show(op),
    };
    let audited = match kind {
        Kind::Attributes(Arguments { dialects, op, jobs, .. }) => {
            let all = DIALECTS.map(|row| row.0.to_owned());
            audit.attributes(if dialects.is_empty() { &all } else { dialects }, op, super::jobs(*jobs), progress)
        }
        Kind::Speculation { op, .. } => audit.speculation(op, progress),
        Kind::Descriptors { rank, .. } => {
            audit.descriptors(&rank.map_or_else(|| (1..=5).collect(), |rank| vec![rank]), progress)
        }
    };
    drop(status);
    let audited = audited?;
    if common.json {
        print_json(&audited)
    } else {
        print_summary(&audited, subject)
    }
    Ok(u8::from(audited.findings.values().any(|finding| policy.fails_on(finding.known.as_deref()))))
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

fn print_summary(Audited { counters, findings, ops }: &Audited, subject: &str) {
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
        "\nreached {reached} of {} {subject}, in {} variants and {:.0} CPU-seconds: {} findings",
        ops.len(),
        counters.cases,
        counters.cpu_seconds,
        findings.len()
    ));
}
