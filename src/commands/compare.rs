//! `mlir-plumb compare`.

use crate::output::{self, Status};
use crate::policy::Policy;
use crate::reading::Trust;
use crate::{Common, seeds};
use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use plumb_check::{Tools, Verdict};
use plumb_lowering::{Pipeline, Target, Toolchain};
use plumb_measure::{Compared, Comparison, Ratio, Speed, Tally, WORKLOADS};
use serde::Serialize;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const USUAL_CASES: u64 = 1_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The build to compare `--mlir` with, or another build of the plugin that is loaded
    #[arg(long, value_name = "BASELINE")]
    against: PathBuf,
    /// How many cases to compare the output of [default: 1000, or as many as `--time` allows]
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Compare only the output, for this long, such as `5m`
    #[arg(long, value_parser = super::duration, conflicts_with_all = ["instructions", "max_slowdown", "samples"])]
    time: Option<Duration>,
    /// Compare only the output, on the functions in these `.mlir` files and on mutants of them
    #[arg(long, value_name = "DIR", conflicts_with_all = ["ops", "target", "dialects", "workload", "instructions", "max_slowdown"])]
    corpus: Vec<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    /// The same seed gives the same cases
    #[arg(long, default_value_t = 0, value_name = "S")]
    seed: u64,
    /// How many cases to compare at once [default: one for each core]
    #[arg(long, value_name = "J", value_parser = super::job_count())]
    jobs: Option<usize>,
    /// Compare these passes, in place of those that are drawn for each case
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    #[command(flatten)]
    programs: super::Programs,
    #[command(flatten)]
    terms: crate::terms::Arguments,
    /// Time these workloads, and compare the output on programs like theirs [default: those of the targets]
    #[arg(long, value_delimiter = ',', value_name = "W,…", value_parser = PossibleValuesParser::new(WORKLOADS))]
    workload: Vec<String>,
    /// How many rounds to time
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = super::samples())]
    samples: usize,
    /// Count instructions under callgrind, in place of timing
    #[arg(long)]
    instructions: bool,
    /// Compare only the output
    #[arg(long, conflicts_with_all = ["instructions", "max_slowdown"])]
    no_speed: bool,
    /// Fail if the IR of any case differs
    #[arg(long)]
    expect_identical: bool,
    /// Fail if a stage or a whole workload is surely slower by more than this, such as `5%` or `1.05x`
    #[arg(long, value_name = "SHARE", value_parser = slowdown)]
    max_slowdown: Option<f64>,
    /// Where findings and the example go
    #[arg(long, default_value = "plumb-compare", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    policy: Policy,
}

/// Gives a factor. Without a unit, `5`, `0.05` and `1.05` are all five percent.
fn slowdown(text: &str) -> Result<f64> {
    let number = text.trim_end_matches(['%', 'x']).parse::<f64>().ok().filter(|own| own.is_finite() && *own >= 0.0);
    let number = number.context("write a share, such as `5%`, or a factor, such as `1.05x`")?;
    let factor = match number {
        _ if text.ends_with('x') => number,
        _ if text.ends_with('%') || !text.contains('.') => 1.0 + number / 100.0,
        ..1.0 => 1.0 + number,
        ..2.0 => number,
        _ => 1.0 + number / 100.0,
    };
    ensure!(factor >= 1.0, "a factor is at least 1");
    Ok(factor)
}

/// What one driver measures cannot be compared with what the other does.
fn with_one_driver(toolchains: [Toolchain; 2], passes: Option<&Pipeline>, wants_tools: bool) -> Result<[Toolchain; 2]> {
    let mut why = wants_tools.then(|| "only an `*-opt` has the `test-` passes".to_owned());
    for toolchain in &toolchains {
        let mut tools = Tools::new(toolchain)?;
        let place = toolchain.place().display();
        let passes = passes.map_or(&[][..], |passes| &passes.0);
        tools.validate(passes).with_context(|| place.to_string())?;
        why =
            why.or(toolchain.why_tools().or(tools.compiler.why_tools(passes)).map(|why| format!("for {place}, {why}")));
    }
    let Some(why) = why else { return Ok(toolchains) };
    if let Some(lacking) = toolchains.iter().find(|toolchain| toolchain.opt().is_none()) {
        anyhow::bail!("{} has no `*-opt` binary, and both builds need one, since {why}", lacking.place().display());
    }
    Ok(toolchains.map(|toolchain| toolchain.with_tools(&why)))
}

pub fn main(common: &mut Common, arguments: &Arguments) -> Result<u8> {
    let Arguments { cases, time, corpus, trust, seed, workload, out, policy, .. } = arguments;
    let (passes, focus, known) =
        (common.passes(arguments.passes.as_deref())?, arguments.programs.focus(), &policy.known()?);
    let toolchains = [common.toolchain()?, common.baseline(&arguments.against)?];
    let toolchains = if corpus.is_empty() { toolchains } else { toolchains.map(|own| trust.toolchain(own)) };
    let [tested, baseline] = toolchains.map(|toolchain| arguments.terms.applied_to(toolchain));
    let toolchains = [tested?, baseline?];
    let (toolchains, status) = (&with_one_driver(toolchains, passes.as_ref(), focus.test_passes)?, Status::default());
    let [toolchain, baseline] = toolchains.each_ref().map(|toolchain| toolchain.version().to_string());
    output::note(format_args!(
        "comparing MLIR {toolchain} against {baseline}, with {}",
        output::driver(toolchains[0].why_tools())
    ));
    let counter = arguments.instructions.then(std::env::current_exe).transpose()?;
    counter.iter().try_for_each(|program| toolchains[0].counting_compiler(program).map(drop))?;
    let interrupted = crate::signals::interruption()?;
    let jobs = super::jobs(arguments.jobs);
    let progress = &|what: &str| status.show(what);
    let started = Instant::now();
    let seeds = &match &corpus[..] {
        [] => Vec::new(),
        paths => {
            let deadline = time.and_then(|time| started.checked_add(time / 2));
            status.hide(|| seeds::read(&mut Tools::new(&toolchains[0])?, paths, *trust, deadline))?
        }
    };
    let comparison = Comparison {
        toolchains,
        known,
        out,
        seed: *seed,
        cases: cases.unwrap_or(if time.is_some() { u64::MAX } else { USUAL_CASES }),
        seeds,
        deadline: time.and_then(|time| started.checked_add(time)),
        jobs,
        passes: passes.as_ref(),
        interrupted,
        progress,
    };
    let timed = if workload.is_empty() { workloads_of(&focus.targets) } else { workload.clone() };
    let compared = comparison.outputs(focus, workload)?;
    if !common.json {
        status.hide(|| print_outputs(&compared));
    }
    ensure!(!interrupted.load(Relaxed), plumb_measure::Error::Interrupted);
    let speed = if arguments.no_speed || time.is_some() || !corpus.is_empty() {
        Vec::new()
    } else {
        comparison.speed(&timed, arguments.samples, counter.as_deref())?
    };
    drop(status);
    let failed = failures(arguments, &compared, &speed);
    if common.json {
        #[derive(Serialize)]
        struct Line<'a> {
            toolchain: String,
            baseline: String,
            seed: u64,
            #[serde(flatten)]
            compared: &'a Compared,
            speed: &'a [Speed],
            failed: &'a [String],
        }
        output::json(&Line { toolchain, baseline, seed: *seed, compared: &compared, speed: &speed, failed: &failed });
    } else {
        print_speed(&speed);
        failed.iter().for_each(|why| output::line(format_args!("failed: {why}")));
    }
    if compared.tally.cases == 0 && *cases != Some(0) && (time.is_some() || !corpus.is_empty()) {
        output::note("warning: no case was compared, so this run says nothing about the builds");
        return Ok(Verdict::Unsupported.exit_code());
    }
    Ok(u8::from(!failed.is_empty()))
}

fn workloads_of(targets: &[Target]) -> Vec<String> {
    let for_the_cpu = WORKLOADS[..3].iter().filter(|_| targets.is_empty() || targets.contains(&Target::Cpu));
    let for_gpus = targets.iter().filter(|&&target| target != Target::Cpu).map(Target::to_string);
    for_the_cpu.map(|&name| name.into()).chain(for_gpus).collect()
}

fn stages(speed: &[Speed]) -> impl Iterator<Item = (&str, &Ratio)> {
    speed.iter().flat_map(|speed| speed.stages.iter().map(|stage| (&*speed.workload, stage)))
}

/// Each reason for exit code 1.
fn failures(arguments: &Arguments, compared: &Compared, speed: &[Speed]) -> Vec<String> {
    let new = compared.findings.iter().filter(|finding| arguments.policy.fails_on(finding.known.as_deref()));
    let mut failed: Vec<String> = new.map(|finding| format!("the baseline lacks the fault {}", finding.id)).collect();
    let differing = Some(compared.tally.differing()).filter(|&count| count > 0 && arguments.expect_identical);
    failed.extend(differing.map(|count| format!("the IR of {count} cases differs")));
    for (limit, (workload, Ratio { name, ratio, slower, .. })) in
        arguments.max_slowdown.iter().cycle().zip(stages(speed))
    {
        failed.extend(
            (*slower && ratio.low > *limit)
                .then(|| format!("{workload}: {name} costs {ratio} times as much, and the limit is {limit:.2}")),
        );
    }
    failed
}

fn print_outputs(Compared { tally, findings, fixed, shared, example }: &Compared) {
    let Tally { cases, identical, same_meaning, different_meaning, not_comparable, unconfirmed, unstable, .. } = tally;
    for (what, findings) in [("New", findings), ("Fixed", fixed), ("In both, and met by some case in only one", shared)]
    {
        if !findings.is_empty() {
            output::line(format_args!("\n== {what}"));
            findings.iter().for_each(output::finding);
        }
    }
    output::line(format_args!(
        "\n{cases} cases: {identical} identical, {same_meaning} differ with the same meaning, {different_meaning} differ in meaning"
    ));
    let others = [
        (not_comparable, "differ, and a build refuses them or the oracle cannot judge them"),
        (unconfirmed, "differ by a fault that did not show again"),
        (unstable, "differ from run to run of one build"),
    ];
    others.iter().filter(|row| *row.0 > 0).for_each(|(count, what)| output::line(format_args!("{count} {what}")));
    let mut stages: Vec<_> = tally.first_differs_after.iter().collect();
    stages.sort_by_key(|stage| std::cmp::Reverse(stage.1));
    let stages: Vec<String> = stages.iter().take(8).map(|(stage, count)| format!("{stage} ({count})")).collect();
    if !stages.is_empty() {
        output::line(format_args!("they first differ most often after: {}", stages.join(", ")));
    }
    example
        .iter()
        .for_each(|folder| output::line(format_args!("an example with the same meaning: {}", folder.display())));
    output::line(format_args!("findings: {} new, {} fixed", findings.len(), fixed.len()));
}

fn print_speed(speed: &[Speed]) {
    for Speed { workload, unit, stages } in speed {
        let (unit, scale) = if *unit == "seconds" { ("ms", 1e3) } else { ("million instructions", 1e-6) };
        let row = |Ratio { name, tested, baseline, ratio, slower, faster, .. }: &Ratio| {
            let verdict =
                [(slower, "slower"), (faster, "faster")].into_iter().find(|row| *row.0).map_or("", |row| row.1);
            vec![
                name.clone(),
                format!("{:.2}", scale * tested),
                format!("{:.2}", scale * baseline),
                format!("{ratio:.3}"),
                verdict.into(),
            ]
        };
        output::line(format_args!("\n{workload}, in {unit}:"));
        output::table(&["stage", "tested", "baseline", "ratio", "change"], stages.iter().map(row).collect());
    }
    let count = |wanted: fn(&Ratio) -> bool| stages(speed).filter(|stage| wanted(stage.1)).count();
    match (count(|stage| stage.slower), count(|stage| stage.faster)) {
        _ if speed.is_empty() => {}
        (0, 0) => output::line("\nspeed: no difference"),
        (slower, faster) => output::line(format_args!("\nspeed: {slower} rows are slower, and {faster} faster")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slowdown_is_read_as_people_write_it() {
        for text in ["5%", "5", "5.0", "0.05", "1.05", "1.05x"] {
            assert!((super::slowdown(text).unwrap() - 1.05).abs() < 1e-9, "{text}");
        }
        assert!(["", "-1", "nan", "0.9x", "five"].iter().all(|text| super::slowdown(text).is_err()));
    }
}
