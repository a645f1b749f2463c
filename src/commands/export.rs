//! `mlir-plumb export`.

use crate::parts::{self, Request};
use crate::reading::{self, Trust};
use crate::{Common, output};
use anyhow::{Context, Result, ensure};
use plumb_check::{Detours, Devices, Forgiven, Options, Outcome, Tools, Verdict};
use plumb_device::{Exported, bundle_writer};
use plumb_diagnose::{Diagnosis, Effort, Examination, case_text, examine};
use plumb_generator::caller::with_entry;
use plumb_generator::{Focus, TestCase, config_for};
use plumb_ir::Module;
use plumb_lowering::{Card, Pipeline, Target, exact_syntax};
use plumb_reports::Counters;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

#[derive(clap::Args)]
pub struct Arguments {
    /// Programs with kernels [default: generated ones]
    #[arg(value_name = "FILE", conflicts_with_all = ["seed", "count", "ops"])]
    files: Vec<PathBuf>,
    /// What to compile them to
    #[arg(long, value_name = "T", value_parser = super::target(), default_value = "nvvm")]
    target: Target,
    /// The seed, as `fuzz` takes it
    #[arg(long, default_value_t = 1, value_name = "S")]
    seed: u64,
    /// How many cases to generate. Those in which the oracle finds a fault are left out
    #[arg(long, default_value_t = 1000, value_name = "N")]
    count: u64,
    /// About how many ops a program has [default: 30 to 200]
    #[arg(long, value_name = "N", value_parser = super::program_size())]
    ops: Option<usize>,
    /// The size of a subgroup on the Vulkan device. Kernels that depend on it run on no other
    #[arg(long, default_value_t = 32, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=128))]
    subgroup_size: u32,
    /// The NVIDIA GPU to make PTX for, such as `sm_75`. Later ones run it too [default: sm_80]
    #[arg(long, value_name = "CHIP", value_parser = card)]
    chip: Option<Card>,
    /// The file to write. It is compressed if its name ends in `.gz`
    #[arg(long, default_value = "kernels.jsonl", value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    trust: Trust,
}

/// With the driver of CUDA 12.0 or later.
fn card(chip: &str) -> Result<Card, &'static str> {
    let capability = chip.strip_prefix("sm_").and_then(|number| number.parse().ok()).filter(|&number| number >= 70);
    Ok(Card { capability: capability.ok_or("it is `sm_70` or a later one")?, ptx_version: 80 })
}

struct Exporter {
    tools: Tools,
    toolchain: String,
    detours: Detours,
    out: Box<dyn Write>,
    counters: Counters,
    exported: u64,
}

impl Exporter {
    /// Checks a program until it has no false flag left to forgive, since LLVM would make use of one.
    fn settled<T>(
        &mut self,
        check: impl Fn(&mut Tools, &Detours) -> Result<T>,
        examinations: impl Fn(&T) -> Vec<&Examination>,
    ) -> Result<T> {
        loop {
            let checked = check(&mut self.tools, &self.detours)?;
            let diagnoses = examinations(&checked).into_iter().flat_map(|examination| &examination.diagnoses);
            let mut has_learnt = false;
            for flag in diagnoses.filter_map(Diagnosis::forgiven) {
                has_learnt |= self.detours.forgive(flag);
            }
            if !has_learnt {
                return Ok(checked);
            }
        }
    }

    fn add(&mut self, name: String, program: &Module, passes: &Pipeline, outcome: Outcome) -> Result<()> {
        self.counters.count(&outcome);
        let Some(work) = outcome.work else { return Ok(()) };
        let source = case_text(passes, None, &exact_syntax(&mut *self.tools.compiler, &program.to_string()));
        let mut case = Exported::new(name, self.toolchain.clone(), source, work);
        case.forgiven = self.detours.forgiven.iter().map(Forgiven::to_words).collect();
        self.exported += 1;
        Ok(self.out.write_all(case.to_line().as_bytes())?)
    }

    fn add_file(&mut self, path: &Path, trust: Trust) -> Result<()> {
        let document = reading::document(path)?;
        let checked = self.settled(
            |tools, detours| parts::check(tools, document.clone(), Request { trust, ..Request::plain(detours) }),
            |checked| checked.parts.iter().filter_map(|part| Some(&part.result.as_ref().ok()?.examination)).collect(),
        )?;
        for part in checked.parts {
            let answer = part.result?;
            let name = format!("{}:{}", document.name, part.line);
            if answer.examination.outcome.work.is_none() {
                output::note(format_args!("{name} is left out: {}: {}", answer.verdict(), answer.message));
            }
            let program = with_entry(&answer.case.program, &answer.case.entry);
            self.add(name, &program, &part.passes.unwrap_or_default(), answer.examination.outcome)?;
        }
        Ok(())
    }

    fn add_generated(&mut self, name: String, case: &TestCase) -> Result<()> {
        let examined = self.settled(
            |tools, detours| match examine(tools, case, Options::in_campaign(case, detours), Effort::Culprit) {
                Err(plumb_check::Error::Source(_)) => Ok(None),
                examination => Ok(Some(examination?)),
            },
            |examination| examination.iter().collect(),
        )?;
        match examined {
            Some(examination) => self.add(name, &case.program, &case.plan.pipeline(), examination.outcome)?,
            None => self.counters.count_verdict(Verdict::Error),
        }
        Ok(())
    }
}

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    let Arguments { files, target, seed, count, ops, subgroup_size, chip, out, trust } = arguments;
    ensure!(matches!(target, Target::Nvvm | Target::Spirv), "only kernels for nvvm and spirv can be replayed");
    let interrupted = crate::signals::interruption()?;
    let toolchain = if files.is_empty() { common.toolchain()? } else { trust.toolchain(common.toolchain()?) };
    let mut tools = Tools::new(&toolchain)?;
    tools.devices = Devices::Later { subgroup_size: *subgroup_size, card: *chip };
    tools.target = Some(*target);
    let unwritable = || format!("cannot write {}", out.display());
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft =
        tempfile::Builder::new().permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666)).tempfile_in(folder);
    let draft = draft.with_context(unwritable)?;
    let mut exporter = Exporter {
        tools,
        toolchain: toolchain.version().to_string(),
        detours: Detours::default(),
        out: bundle_writer(out, draft.reopen().with_context(unwritable)?),
        counters: Counters::default(),
        exported: 0,
    };
    let mut has_failed = false;
    for file in files.iter().take_while(|_| !interrupted.load(Relaxed)) {
        if let Err(error) = exporter.add_file(file, *trust) {
            output::note(format_args!("error: {error:#}"));
            has_failed = true;
        }
    }
    if files.is_empty() {
        let config = config_for(&toolchain, &mut *exporter.tools.compiler, &Focus { ops: *ops, ..Focus::on(*target) })?;
        for number in (0..*count).take_while(|_| !interrupted.load(Relaxed)) {
            let case = TestCase::numbered(*seed, number, &config);
            exporter.add_generated(format!("seed-{seed}-case-{number}"), &case).with_context(unwritable)?;
        }
    }
    ensure!(!interrupted.load(Relaxed), "it was interrupted");
    let Exporter { out: mut writer, counters, exported, .. } = exporter;
    writer.flush().with_context(unwritable)?;
    drop(writer);
    ensure!(exported > 0, "there is no kernel to export");
    draft.persist(out).with_context(unwritable)?;
    if common.json {
        output::json(
            &serde_json::json!({"cases": counters.cases, "exported": exported, "verdicts": counters.verdicts, "file": out.display().to_string()}),
        );
    } else {
        output::line(format_args!(
            "wrote {exported} of {} cases to {}, for `mlir-plumb-replay`",
            counters.cases,
            out.display()
        ));
    }
    Ok(if has_failed { Verdict::Error.exit_code() } else { 0 })
}
