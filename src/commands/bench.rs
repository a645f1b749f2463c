//! `mlir-plumb bench`.

use crate::Common;
use crate::output::{self, Status};
use crate::paths::{Target, targets};
use crate::reading::{self, Trust};
use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use plumb_lowering::Pipeline;
use plumb_measure::{Bench, Build, WORKLOADS, Workload};
use plumb_reports::{Measured, Measurements};
use std::path::{Path, PathBuf};

/// The name of what the last run has measured.
const LATEST: &str = "bench";

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR files or folders of them. Each file is a workload
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Generated workloads [default: all that the toolchain has, unless there are files]
    #[arg(long, value_delimiter = ',', value_name = "W,…", value_parser = PossibleValuesParser::new(WORKLOADS))]
    workload: Vec<String>,
    /// `mlir-opt` flags or a textual pipeline [default: those that a file names, or else a cleanup and a lowering]
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    passes: Option<String>,
    /// How often to time each workload
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = super::samples())]
    samples: usize,
    /// Grow each workload to at most this many ops. With 0 it is not grown
    #[arg(long, default_value_t = 100_000, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(..=100_000))]
    max_ops: usize,
    /// Where the JSON, the page with the plots and the baselines go
    #[arg(long, default_value = "plumb-bench", value_name = "DIR")]
    out: PathBuf,
    /// Also keep the figures under this name
    #[arg(long, value_name = "NAME", value_parser = baseline_name)]
    save_baseline: Option<String>,
    /// Give each time as a ratio to that in a saved baseline
    #[arg(long, value_name = "NAME", value_parser = baseline_name)]
    baseline: Option<String>,
    #[command(flatten)]
    trust: Trust,
}

fn baseline_name(name: &str) -> Result<String> {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    ensure!(is_plain && name != LATEST, "write a name of letters, digits, `-`, `_` and `.`, other than `{LATEST}`");
    Ok(name.into())
}

/// The sections of a file that are meant to verify, through the first passes that it names.
fn workload_of(path: &Path, passes: Option<&Pipeline>, trust: Trust, builds: &mut [Build]) -> Result<Workload> {
    let mut input = reading::document(path)?;
    passes.iter().for_each(|passes| input.override_passes(passes));
    let mut passes = passes.cloned();
    let mut programs = Vec::new();
    for program in input.programs.iter().filter(|program| !program.expects_errors) {
        let module = reading::module(&mut builds[0].tools, &program.source(), &input.name)?;
        trust.ensure_harmless_module(&module, &input.name)?;
        programs.push(module);
        if let (None, Some(command)) = (&passes, program.commands.first()) {
            let command = command.clone()?;
            trust.ensure_harmless_command(&command, &input.name)?;
            passes = Some(command.passes).filter(|passes| !passes.0.is_empty());
        }
    }
    let count = programs.len();
    let workload = Workload::of(&input.name, programs, passes.as_ref(), usize::MAX, builds)?;
    if workload.count() < count {
        output::note(format_args!(
            "warning: {}: leaving out {} sections that the passes fail on",
            input.name,
            count - workload.count()
        ));
    }
    Ok(workload)
}

pub fn main(common: &mut Common, arguments: &Arguments) -> Result<u8> {
    let Arguments { files, workload, samples, max_ops, out, .. } = arguments;
    let baseline = arguments.baseline.as_ref().map(|name| Measurements::read(&out.join(format!("{name}.json"))));
    let baseline = baseline.transpose().context("cannot read the baseline, which `--save-baseline` writes")?;
    let passes = common.passes(arguments.passes.as_deref())?;
    let toolchain = if files.is_empty() { common.toolchain()? } else { arguments.trust.toolchain(common.toolchain()?) };
    let mut builds = [Build::new(&toolchain)?];
    let asked = passes.as_ref().map_or(&[][..], |passes| &passes.0);
    builds[0].tools.validate(asked)?;
    let why_tools = toolchain.why_tools().or(builds[0].tools.compiler.why_tools(asked));
    output::note(format_args!("timing MLIR {} with {}", toolchain.version(), output::driver(why_tools)));
    let status = Status::default();
    let mut workloads = Vec::new();
    let mut code = 0;
    let takes_all = workload.is_empty() && files.is_empty();
    let mut sources: Vec<Result<&str, PathBuf>> = workload.iter().map(|name| Ok(&**name)).collect();
    sources.extend(WORKLOADS.into_iter().filter(|_| takes_all).map(Ok));
    for target in files.iter().map(|path| targets(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        match target {
            Target::File(path) => sources.push(Err(path)),
            Target::Mismatches(path) | Target::Findings(path) => bail!("{} is no MLIR file", path.display()),
        }
    }
    for source in sources {
        let workload = match &source {
            Ok(name) => Workload::generated(name, passes.as_ref(), &mut builds).map_err(Into::into),
            Err(path) => workload_of(path, passes.as_ref(), arguments.trust, &mut builds),
        };
        let measured = workload.and_then(|workload| {
            let earlier = baseline.iter().flat_map(|own| &own.workloads).find(|own| own.name == workload.name);
            let mut bench = Bench {
                build: &mut builds[0],
                samples: *samples,
                most_ops: *max_ops,
                progress: &|what| status.show(what),
            };
            Ok(bench.measure(&workload, earlier)?)
        });
        status.hide(|| match measured {
            Ok(measured) => {
                if baseline.is_some() && measured.stages.iter().all(|stage| stage.against_baseline.is_none()) {
                    output::note(format_args!(
                        "warning: the baseline has not timed these programs and passes for {}",
                        measured.name
                    ));
                }
                if !common.json {
                    print(&measured);
                }
                workloads.push(measured);
            }
            Err(error) if takes_all => {
                output::note(format_args!("leaving out {}: {error:#}", source.unwrap_or_default()))
            }
            Err(error) => {
                output::note(format_args!("error: {error:#}"));
                code = plumb_check::Verdict::Error.exit_code();
            }
        });
    }
    drop(status);
    ensure!(!workloads.is_empty(), "nothing was timed");
    let driver = if why_tools.is_some() { "tools" } else { "library" };
    let measurements = Measurements { toolchain: toolchain.version().to_string(), driver: driver.into(), workloads };
    [LATEST].into_iter().chain(arguments.save_baseline.as_deref()).try_for_each(|name| measurements.save(out, name))?;
    if common.json {
        output::json(&measurements);
    }
    output::note(format_args!("plots: {}", out.join(format!("{LATEST}.html")).display()));
    Ok(code)
}

fn print(measured: &Measured) {
    let Measured { name, programs, ops, programs_per_second, ops_per_second, stages, growth, .. } = measured;
    output::line(format_args!(
        "\n{name}: {programs} programs with {ops} ops, in at most {} MiB",
        measured.peak_memory >> 20
    ));
    output::line(format_args!("  {programs_per_second:.0} programs and {ops_per_second:.0} ops a second\n"));
    let total = stages.last().map_or(1.0, |total| total.seconds.value);
    let row = |stage: &plumb_reports::Stage| {
        vec![
            stage.name.clone(),
            stage.seconds.map(|seconds| 1e3 * seconds).to_string(),
            format!("{:.0}%", 100.0 * stage.seconds.value / total),
            stage.exponent.map(|exponent| format!("{exponent:.2}")).unwrap_or_default(),
            stage.against_baseline.map(|ratio| ratio.to_string()).unwrap_or_default(),
        ]
    };
    output::table(
        &["stage", "ms (95% interval)", "share", "exponent", "against the baseline"],
        stages.iter().map(row).collect(),
    );
    if let Some(last) = growth.last() {
        let (seconds, memory) = (stages.last().and_then(|total| last.seconds.get(&total.name)), last.peak_memory >> 20);
        output::line(format_args!("\n  grown to {} ops: {:.2} s and {memory} MiB", last.ops, seconds.unwrap_or(&0.0)));
        for stage in stages.iter().filter(|stage| stage.superlinear) {
            output::line(format_args!(
                "  worse than linear: {}, with {:.2} s of those",
                stage.name, last.seconds[&stage.name]
            ));
        }
    }
    measured.growth_ended.iter().for_each(|why| output::line(format_args!("  not grown further: {why}")));
}
