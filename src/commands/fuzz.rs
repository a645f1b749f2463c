//! `mlir-plumb fuzz`.

use crate::policy::Policy;
use crate::reading::Trust;
use crate::{Common, output, seeds, summary};
use anyhow::{Context, Result};
use indicatif::ProgressBar;
use plumb_campaign::{Campaign, Event, Settings, Summary};
use plumb_check::{Devices, Tools, Verdict};
use plumb_coverage::Totals;
use plumb_lowering::{Pipeline, Target};
use plumb_reports::{Build, Cause, Counters, Finding, Merged, Shard, Store};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The page of a shorter run has no map of its coverage, which can take seconds.
const WORTH_A_MAP: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Arguments {
    /// How long to run, such as `60s`, `10m` or `8h` [default: until Ctrl-C]
    #[arg(long, value_parser = super::duration)]
    time: Option<Duration>,
    /// Stop when this many of the seed's cases are done, in this run and in earlier ones in the folder
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// The same seed gives the same first 2,000 cases, and with `--unguided` all [default: the folder's last, or a random one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// How many cases to check at once [default: one for each core]
    #[arg(long, value_name = "J", value_parser = super::job_count())]
    jobs: Option<usize>,
    /// Where findings go. A folder that holds a campaign is resumed
    #[arg(long, default_value = "plumb-out", value_name = "DIR")]
    out: PathBuf,
    /// Test these passes, in place of those that are drawn for each case: `mlir-opt` flags or a textual pipeline
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    /// Lower each case after `--passes` and run it natively, and count the faults of that lowering too
    #[arg(long)]
    lower: bool,
    /// How many inputs a function gets [default: about twenty, and now and then hundreds]
    #[arg(long, value_name = "N", value_parser = super::input_count())]
    inputs: Option<usize>,
    /// Record only the faults that this lacks: another toolchain, or another build of the plugin that is loaded
    #[arg(long, value_name = "BASELINE", conflicts_with = "run_with")]
    against: Option<PathBuf>,
    #[command(flatten)]
    programs: super::ProgramsWithProfile,
    #[command(flatten)]
    terms: crate::terms::WithRunner,
    /// Mutate the functions in these `.mlir` files, such as a project's lit tests, in place of generating programs
    #[arg(long, value_name = "DIR", conflicts_with_all = ["ops", "target", "dialects", "profile"])]
    corpus: Vec<PathBuf>,
    /// Take only every Nth case, from case K on. Shards of one seed are disjoint and unguided [default seed: 0]
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Mutate the cases that reach new code of the compiler, from case 2,000 on. This is the default
    #[arg(long, conflicts_with_all = ["unguided", "shard", "no_coverage"])]
    guided: bool,
    /// Have each case depend on the seed and its number alone
    #[arg(long)]
    unguided: bool,
    /// Set no breakpoints in the compiler. The run is then unguided, and adds nothing to `corpus/`
    #[arg(long)]
    no_coverage: bool,
    /// Also run the compiler and the compiled programs under valgrind
    #[arg(long)]
    memcheck: bool,
    /// Record findings as they are. `triage` on the folder reduces them later
    #[arg(long)]
    no_reduce: bool,
    /// Exit with 4 unless each of `--passes` has changed some IR
    #[arg(long)]
    require_change: bool,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    policy: Policy,
}

pub fn main(common: &mut Common, arguments: Arguments) -> Result<u8> {
    let Arguments {
        time,
        cases,
        seed,
        jobs,
        out,
        passes,
        lower,
        inputs,
        against,
        programs,
        terms,
        corpus,
        shard,
        guided: _,
        unguided,
        no_coverage,
        memcheck,
        no_reduce,
        require_change,
        trust,
        policy,
    } = arguments;
    let (passes, memcheck) = (common.passes(passes.as_deref())?, crate::memcheck(memcheck)?);
    let stop = crate::signals::interruption()?;
    let toolchain = terms.applied_to(common.toolchain()?)?;
    let baseline = against.map(|place| terms.applied_to(common.baseline(&place)?)).transpose()?;
    let has_a_baseline = baseline.is_some();
    let jobs = super::jobs(jobs);
    let (folder, known) = (out.clone(), policy.known()?);
    let absolute =
        |path: &PathBuf| path.canonicalize().with_context(|| format!("cannot read the corpus {}", path.display()));
    let corpus = corpus.iter().map(absolute).collect::<Result<_>>()?;
    let mut campaign = Campaign::open(
        &toolchain,
        Settings {
            out,
            seed,
            focus: programs.focus(),
            test_passes: programs.programs.wants_test_passes(),
            cases,
            jobs,
            known: known.clone(),
            reduces: !no_reduce,
            needs_final_ids: policy.goes_by_ids(),
            shard,
            corpus,
            confines_corpus: !trust.trust_files,
            is_guided: !unguided && !no_coverage,
            measures_coverage: !no_coverage,
            passes,
            always_lowers: lower,
            inputs,
            baseline,
            memcheck,
        },
    )?;
    campaign.damaged().iter().for_each(|damage| output::note(format_args!("warning: {damage}")));
    let started = Instant::now();
    if !campaign.series().corpus.is_empty() {
        let deadline = time.and_then(|time| started.checked_add(time / 2));
        let mut tools = Tools::new(campaign.toolchain())?;
        campaign.seeds = seeds::read(&mut tools, &campaign.series().corpus, trust, deadline)?;
    }
    announce(&campaign, &folder, jobs);
    let driver = if campaign.toolchain().why_tools().is_some() { "tools" } else { "library" };
    let asked: Pipeline = campaign.series().passes.as_deref().unwrap_or_default().parse()?;
    let tests_the_lowering = asked.0.is_empty() || campaign.always_lowers();
    let mut progress = Progress { bar: ProgressBar::new_spinner(), next_line: Duration::from_secs(10) };
    let summary = campaign.run(time.and_then(|time| started.checked_add(time)), stop, |event| progress.show(&event));
    progress.bar.finish_and_clear();
    let mut summary = summary?;
    let is_stock = |finding: &mut Finding| {
        !asked.0.is_empty() && !asked.0.iter().any(|pass| finding.pass.as_ref() == Some(&pass.name))
    };
    let stock: Vec<Finding> =
        summary.findings.extract_if(.., |finding| !tests_the_lowering && is_stock(finding)).collect();
    let counters = &summary.state.counters;
    let causes = plumb_reports::causes(&summary.findings, &[summary.state.build_name()].into());
    let written = Merged::of(Store::existing(&folder).as_slice(), &known).and_then(|merged| {
        let is_long = started.elapsed() >= WORTH_A_MAP && !plumb_sandbox::is_cancelled();
        if is_long { merged.with_map() } else { merged }.write(&folder)
    });
    if common.json {
        print_json(&summary, &causes, &stock, driver)
    } else {
        summary::print(counters, summary.state.coverage, &causes);
        summary::print_changes(counters, &asked);
        summary::print_patterns(counters);
        summary::print_apart("in the stock lowering, and not in your passes", &stock);
        if has_a_baseline {
            summary::print_baseline(counters, &summary.shared);
        }
    }
    match written {
        Ok([page, _]) => output::note(format_args!("report: {}", page.display())),
        Err(error) => output::note(format_args!("warning: {error}")),
    }
    if summary.unreduced > 0 {
        output::note(format_args!(
            "silent faults came first, and {} other findings are not reduced yet: `mlir-plumb triage {}` does that",
            summary.unreduced,
            folder.display()
        ));
    }
    crate::policy::note_idle_entries(&known);
    let unchanging = summary::unchanging(counters, &asked);
    if !unchanging.is_empty() {
        output::note(format_args!("warning: no IR was changed by {}, so that was not tested", unchanging.join(", ")));
    }
    let has_judged_nothing = counters.judged == 0 && summary.findings.is_empty();
    if has_judged_nothing {
        output::note("warning: no case was judged, so this run says nothing about the compiler");
    }
    Ok(if policy.fails_on_any(&causes) {
        1
    } else if has_judged_nothing || (require_change && !unchanging.is_empty()) {
        Verdict::Unsupported.exit_code()
    } else {
        0
    })
}

/// Says what will be tested, on what, and what is left out.
fn announce(campaign: &Campaign, folder: &Path, jobs: usize) {
    let toolchain = campaign.toolchain();
    let series = campaign.series();
    let shard = series.shard.map(|shard| format!(", shard {shard}")).unwrap_or_default();
    let resumed = if series.next_case > 0 { format!(", resuming at case {}", series.next_case) } else { String::new() };
    output::note(format_args!(
        "fuzzing MLIR {} into {}: seed {}{shard}, jobs {jobs}{resumed}",
        toolchain.version(),
        folder.display(),
        series.seed
    ));
    if campaign.is_rebuilt() {
        output::note(format_args!(
            "{} is new to this folder: its findings have been replayed, and its corpus comes first",
            toolchain.build_name()
        ));
    }
    output::note(format_args!("using {}", output::driver(toolchain.why_tools())));
    let config = campaign.config();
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
                self.bar.suspend(|| output::note(format_args!("found {}: {}", finding.headline(), finding.dir)))
            }
            Event::Progress { elapsed, counters, findings } => {
                let (clock, rate) = (
                    humantime::format_duration(Duration::from_secs(elapsed.as_secs())),
                    counters.cases as f64 / elapsed.as_secs_f64(),
                );
                let status = format!(
                    "{clock}: {} cases ({rate:.0}/s), {} executed, {findings} findings",
                    counters.cases,
                    summary::share(counters)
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

fn print_json(summary: &Summary, causes: &[Cause], stock_findings: &[Finding], driver: &str) {
    #[derive(Serialize)]
    struct Line<'a> {
        seed: u64,
        toolchain: &'a str,
        driver: &'a str,
        #[serde(flatten)]
        counters: &'a Counters,
        features: u64,
        coverage: Totals,
        builds: Vec<Build>,
        causes: Vec<summary::CauseLine<'a>>,
        findings: &'a [Finding],
        stock_findings: &'a [Finding],
        shared_findings: &'a [Finding],
    }
    output::json(&Line {
        seed: summary.state.series.seed,
        toolchain: &summary.state.toolchain,
        driver,
        counters: &summary.state.counters,
        features: summary.state.features,
        coverage: summary.state.coverage,
        builds: summary.state.builds(),
        causes: summary::in_json(causes),
        findings: &summary.findings,
        stock_findings,
        shared_findings: &summary.shared,
    });
}
