//! `mlir-plumb export`.

use crate::input::Input;
use crate::parts::{self, Request};
use crate::{Common, output};
use anyhow::{Context, Result, ensure};
use plumb_check::{Checker, Detours, Devices, Outcome};
use plumb_device::Exported;
use plumb_generator::caller::with_entry;
use plumb_generator::{Case, Focus};
use plumb_ir::Module;
use plumb_lowering::{Pipeline, Target};
use plumb_reports::{Counters, case_text};
use std::io::Write;
use std::path::{Path, PathBuf};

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
    /// The file to write
    #[arg(long, default_value = "kernels.jsonl", value_name = "FILE")]
    out: PathBuf,
}

struct Exporter {
    checker: Checker,
    toolchain: String,
    detours: Detours,
    out: tempfile::NamedTempFile,
    counters: Counters,
    exported: u64,
}

impl Exporter {
    /// Checks a program until it has no false flag left to forgive, since LLVM would make use of one.
    fn settled<T>(
        &mut self,
        check: impl Fn(&mut Checker, &Detours) -> Result<T>,
        outcomes: impl Fn(&T) -> Vec<&Outcome>,
    ) -> Result<T> {
        loop {
            let checked = check(&mut self.checker, &self.detours)?;
            let faults = outcomes(&checked).into_iter().flat_map(|outcome| &outcome.faults);
            if faults.filter(|fault| self.detours.learn(fault)).count() == 0 {
                return Ok(checked);
            }
        }
    }

    fn add(&mut self, name: String, program: &Module, passes: &Pipeline, outcome: Outcome) -> Result<()> {
        self.counters.count(Some(&outcome));
        let Some(work) = outcome.work else { return Ok(()) };
        let source = case_text(passes, None, &self.checker.exact(&program.to_string()));
        let mut case = Exported::new(name, self.toolchain.clone(), source, work);
        case.forgiven = self.detours.forgiven().map(|words| words.map(String::from)).collect();
        self.exported += 1;
        Ok(self.out.write_all(case.to_line().as_bytes())?)
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let input = Input::read(path)?;
        let check = |checker: &mut Checker, detours: &Detours| {
            parts::check(checker, &input, Request { passes: None, after: None, entry: None, detours })
        };
        for part in self.settled(check, |parts| {
            parts.iter().filter_map(|part| Some(&part.result.as_ref().ok()?.outcome)).collect()
        })? {
            let (called, name) = (part.result?, format!("{}:{}", input.name, part.line));
            if called.outcome.work.is_none() {
                output::note(format_args!(
                    "{name} is left out: {}: {}",
                    called.outcome.verdict, called.outcome.message
                ));
            }
            self.add(
                name,
                &with_entry(&called.program, &called.entry),
                &part.passes.unwrap_or_default().parse()?,
                called.outcome,
            )?;
        }
        Ok(())
    }
}

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    let Arguments { files, target, seed, count, ops, subgroup_size, out } = arguments;
    ensure!(matches!(target, Target::Nvvm | Target::Spirv), "only kernels for nvvm and spirv can be replayed");
    let (toolchain, unwritable) = (common.toolchain()?, || format!("cannot write {}", out.display()));
    let mut checker = Checker::new(&toolchain)?;
    (checker.devices, checker.target) = (Devices::Later(*subgroup_size), Some(*target));
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft =
        tempfile::Builder::new().permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666)).tempfile_in(folder);
    let (detours, counters) = Default::default();
    let mut exporter = Exporter {
        checker,
        toolchain: toolchain.version().to_string(),
        detours,
        out: draft.with_context(unwritable)?,
        counters,
        exported: 0,
    };
    let failures = files
        .iter()
        .filter_map(|file| exporter.add_file(file).err())
        .map(|error| output::note(format_args!("error: {error:#}")))
        .count();
    if files.is_empty() {
        let config = exporter.checker.config(&Focus { ops: *ops, ..Focus::on(*target) })?;
        for number in 0..*count {
            let case = Case::numbered(*seed, number, &config);
            let check = |checker: &mut Checker, detours: &Detours| match checker.check((&case).into(), detours) {
                Err(plumb_check::Error::Source(why)) => Ok(Outcome::new(plumb_check::Verdict::Error, why)),
                outcome => Ok(outcome?),
            };
            let outcome = exporter.settled(check, |outcome| vec![outcome])?;
            exporter
                .add(format!("seed-{seed}-case-{number}"), &case.program, &case.plan.pipeline(), outcome)
                .with_context(unwritable)?;
        }
    }
    let Exporter { out: draft, counters, exported, .. } = exporter;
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
    Ok(if failures > 0 { plumb_check::Verdict::Error.exit_code() } else { 0 })
}
