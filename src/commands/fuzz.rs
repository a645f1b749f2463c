//! `mlir-plumb fuzz`.

use crate::policy::Policy;
use crate::{Common, output};
use anyhow::Result;
use indicatif::ProgressBar;
use plumb_campaign::{Campaign, Event, Settings, Summary};

use plumb_check::Devices;
use plumb_lowering::Target;
use plumb_reports::{Counters, Finding};
use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// How long to run, such as `60s`, `10m` or `8h` [default: until Ctrl-C]
    #[arg(long, value_parser = super::duration)]
    time: Option<Duration>,
    /// Stop when this many of the seed's cases are done, in this run and in earlier ones in the folder
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// The same seed gives the same cases [default: the folder's last, or a random one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// How many cases to check at once [default: one for each core]
    #[arg(long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
    /// Where findings go. A folder that holds a campaign is resumed
    #[arg(long, default_value = "plumb-out", value_name = "DIR")]
    out: PathBuf,
    /// Test these passes, in place of those that are drawn for each case: `mlir-opt` flags or a textual pipeline
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    #[command(flatten)]
    programs: super::Programs,
    /// Also run the compiler and the compiled programs under valgrind
    #[arg(long)]
    memcheck: bool,
    /// Record findings as they are. `triage` on the folder reduces them later
    #[arg(long)]
    no_reduce: bool,
    #[command(flatten)]
    policy: Policy,
}

pub fn main(common: &mut Common, arguments: Arguments) -> Result<u8> {
    let Arguments { time, cases, seed, jobs, out, passes, programs, memcheck, no_reduce, policy } = arguments;
    let (passes, memcheck) = (common.passes(passes.as_deref())?, crate::memcheck(memcheck)?);
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let toolchain = common.toolchain()?;
    let jobs = super::jobs(jobs);
    let folder = out.display().to_string();
    let campaign = Campaign::open(
        &toolchain,
        Settings {
            out,
            seed,
            focus: programs.focus(),
            time,
            cases,
            jobs,
            known: policy.known()?,
            reduces: !no_reduce,
            shard: None,
            corpus: Vec::new(),
            is_guided: false,
            passes,

            memcheck,
        },
    )?;
    campaign.damaged().iter().for_each(|damage| output::note(format_args!("warning: {damage}")));
    let series = campaign.series();
    let resumed = if series.next_case > 0 { format!(", resuming at case {}", series.next_case) } else { String::new() };
    output::note(format_args!(
        "fuzzing MLIR {} into {folder}: seed {}, jobs {jobs}{resumed}",
        toolchain.version(),
        series.seed
    ));
    let (config, driver) = (campaign.config(), if campaign.why_tools().is_some() { "tools" } else { "library" });
    output::note(format_args!("using {}", output::driver(campaign.why_tools())));
    let (ops, passes) = (config.lacking.names().len(), config.offer.lacking_passes().count());
    if ops + passes > 0 {
        output::note(format_args!(
            "leaving out {ops} ops or attributes and {passes} passes that it lacks; `doctor` lists them"
        ));
    }
    if !config.offer.lowers_to_llvm() {
        output::note("it does not lower to LLVM, so the oracle alone judges its passes");
    }
    for (target, lacking) in config.targets.iter().filter(|target| target.0 != Target::Cpu) {
        let place = Devices::default().description(*target);
        output::note(place.map_or_else(
            |why| format!("nothing is executed for {target}: {why}"),
            |device| format!("{target} runs on {device}"),
        ));
        if !lacking.ops().is_empty() {
            output::note(format_args!("leaving out what it does not lower to {target}: {}", lacking.ops().join(", ")));
        }
    }
    let mut progress = Progress { bar: ProgressBar::new_spinner(), next_line: Duration::from_secs(10) };
    let summary = campaign.run(&stop, |event| progress.show(&event));
    progress.bar.finish_and_clear();
    let summary = summary?;
    if common.json {
        print_json(&summary, driver)
    } else {
        print_summary(&summary)
    }
    Ok(u8::from(summary.findings.iter().any(|finding| policy.fails_on(finding.known.as_deref()))))
}

/// One live line on a terminal. In a log, plain lines that grow rarer as the run goes on.
struct Progress {
    bar: ProgressBar,
    next_line: Duration,
}

impl Progress {
    fn show(&mut self, event: &Event) {
        match *event {
            Event::Found(finding) => {
                self.bar.suspend(|| output::note(format_args!("found {}", output::headline(finding))))
            }
            Event::Progress { elapsed, counters, findings } => {
                let (clock, rate) = (
                    humantime::format_duration(Duration::from_secs(elapsed.as_secs())),
                    counters.cases as f64 / elapsed.as_secs_f64(),
                );
                let status = format!(
                    "{clock}: {} cases ({rate:.0}/s), {} executed, {findings} findings",
                    counters.cases,
                    share(counters)
                );
                if !self.bar.is_hidden() {
                    self.bar.set_message(status);
                    self.bar.tick();
                } else if elapsed >= self.next_line {
                    output::note(status);
                    self.next_line += (elapsed / 10).clamp(Duration::from_secs(10), Duration::from_secs(300));
                }
            }
        }
    }
}

fn share(counters: &Counters) -> String {
    format!("{:.1}%", 100.0 * counters.executed as f64 / counters.cases.max(1) as f64)
}

fn print_json(summary: &Summary, driver: &str) {
    #[derive(Serialize)]
    struct Line<'a> {
        seed: u64,
        toolchain: &'a str,
        driver: &'a str,
        #[serde(flatten)]
        counters: &'a Counters,
        findings: &'a [Finding],
    }
    output::json(&Line {
        seed: summary.state.series.seed,
        toolchain: &summary.state.toolchain,
        driver,
        counters: &summary.state.counters,
        findings: &summary.findings,
    });
}

fn print_summary(Summary { state, findings }: &Summary) {
    let counters = &state.counters;
    findings.iter().for_each(output::finding);
    let verdicts: Vec<String> = counters.verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    output::line(format_args!(
        "\n{} cases in {:.0} CPU-seconds, {} executed",
        counters.cases,
        counters.cpu_seconds,
        share(counters)
    ));
    let mut places: Vec<String> = counters.ran_on.iter().map(|(place, count)| format!("{count} on {place}")).collect();
    places.push(format!("{} in the oracle alone", counters.cases - counters.executed));
    output::line(format_args!(
        "ran: {}{}",
        places.join(", "),
        if counters.executed == 0 { "; nothing was executed" } else { "" }
    ));
    if counters.compiled > 0 {
        output::line(format_args!(
            "{} had their kernels compiled, from IR that the oracle finds right",
            counters.compiled
        ));
    }
    if !verdicts.is_empty() {
        output::line(format_args!("verdicts: {}", verdicts.join(", ")));
    }
    let detours: u64 = counters.stepped_around.values().sum();
    output::line(format_args!("stepped around {} recorded faults, {detours} times", counters.stepped_around.len()));
    if counters.unconfirmed > 0 {
        output::line(format_args!(
            "{} faults did not show again in a fresh worker, and were not recorded",
            counters.unconfirmed
        ));
    }
    let count = |wanted: &dyn Fn(&Finding) -> bool| findings.iter().filter(|finding| wanted(finding)).count();
    let silent = count(&|finding| finding.verdict.is_silent() && finding.disputed.is_none());
    let disputed = count(&|finding| finding.disputed.is_some());
    output::line(format_args!(
        "{} findings: {silent} silent, {} crashes, invalid IR or misreads, {disputed} disputed",
        findings.len(),
        findings.len() - silent - disputed
    ));
}
