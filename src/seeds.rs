//! Reading the functions that `fuzz --corpus` mutates.

use crate::output::{self, Status};
use crate::parts::entries;
use crate::paths::{Target, is_fuzzer_input, targets};
use crate::reading::{self, Trust, with_remedy};
use crate::scopes::scopes;
use anyhow::{Result, anyhow, ensure};
use plumb_check::Tools;
use plumb_generator::Seed;
use plumb_intake::Program;
use plumb_lowering::Pipeline;
use plumb_reports::Store;
use plumb_sandbox::{cancel_at, is_cancelled};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// So many of the reasons for leaving something out are shown.
const WARNINGS: usize = 5;

#[derive(Default)]
struct Corpus {
    seeds: Vec<Seed>,
    /// Why sections or files are left out.
    left_out: Vec<String>,
    /// The functions that can show only a crash or invalid IR.
    unrunnable: Vec<String>,
    /// Why commands cannot be used. Each names its place, and so is here once.
    unusable_commands: BTreeSet<String>,
}

/// Each function, with each pipeline that its file names. What cannot be read is counted, and does not stop it.
///
/// The files that it has not come to by the deadline are left out.
pub fn read(tools: &mut Tools, paths: &[PathBuf], trust: Trust, deadline: Option<Instant>) -> Result<Vec<Seed>> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(files_of(path)?);
    }
    let mut corpus = Corpus::default();
    let mut status = Status::default();
    let mut done = 0;
    cancel_at(deadline);
    for path in &files {
        status.show_and_log(&format!(
            "reading the corpus: {done} of {} files, {} functions",
            files.len(),
            corpus.seeds.len()
        ));
        let added = corpus.add_file(tools, path, trust);
        if is_cancelled() {
            break;
        }
        corpus.left_out.extend(added.err().map(|error| format!("{error:#}")));
        done += 1;
    }
    cancel_at(None);
    drop(status);
    let Corpus { seeds, left_out, unrunnable, unusable_commands } = corpus;
    for reason in left_out
        .iter()
        .take(WARNINGS)
        .chain(unrunnable.iter().take(WARNINGS))
        .chain(unusable_commands.iter().take(WARNINGS))
    {
        output::note(format_args!("warning: {}", reason.lines().next().unwrap_or_default()));
    }
    if done < files.len() {
        output::note(format_args!("warning: only {done} of {} files were read in half of `--time`", files.len()));
    }
    ensure!(
        !seeds.is_empty(),
        "the corpus has no function that can be read\n  help: `mlir-plumb check` on it says why"
    );
    output::note(format_args!(
        "mutating {} functions of the corpus, and leaving out {} sections or files and {}",
        seeds.len(),
        left_out.len(),
        output::counted(unusable_commands.len() as u64, "`RUN` line")
    ));
    if !unrunnable.is_empty() {
        output::note(format_args!(
            "{} of those cannot be run, and can show only a crash or invalid IR",
            unrunnable.len()
        ));
    }
    Ok(seeds)
}

/// The programs under a path, or where it has only findings, their reduced programs. A folder of tests may hold the
/// campaign's own findings, which would otherwise change its corpus from one run to the next.
fn files_of(path: &Path) -> Result<Vec<PathBuf>> {
    let mut programs = Vec::new();
    let mut findings = Vec::new();
    for target in targets(path)? {
        match target {
            Target::File(path) if !is_fuzzer_input(&path) => programs.push(path),
            Target::Findings(folder) => match Store::existing(&folder) {
                Some(store) => {
                    findings.extend(store.findings().into_iter().flatten().map(|finding| finding.dir.into()))
                }
                None => findings.push(folder),
            },
            _ => {}
        }
    }
    if programs.is_empty() {
        programs.extend(findings.iter().map(|folder| folder.join("reduced.mlir")).filter(|file| file.is_file()));
    }
    Ok(programs)
}

impl Corpus {
    fn add_file(&mut self, tools: &mut Tools, path: &Path, trust: Trust) -> Result<()> {
        let document = reading::document(path)?;
        for program in document.programs.iter().filter(|program| !program.expects_errors) {
            let added = self.add_program(tools, program, &document.name, trust);
            if is_cancelled() {
                break;
            }
            self.left_out.extend(added.err().map(|error| format!("{error:#}")));
        }
        Ok(())
    }

    fn add_program(&mut self, tools: &mut Tools, program: &Program, file: &str, trust: Trust) -> Result<()> {
        let module = reading::module(tools, &program.source(), file)?;
        trust.ensure_harmless_module(&module, file)?;
        let pipelines = self.usable_pipelines(tools, program, file, trust);
        for scope in scopes(&module) {
            for function in entries(&scope.module, None, program.entry()).into_iter().take_while(|_| !is_cancelled()) {
                let name = function.symbol_name().unwrap_or_default();
                let seed = |passes| Seed::new(&scope.module, name, Pipeline(scope.passes(passes)));
                let seeds: Vec<Seed> = pipelines.iter().map(seed).collect();
                if !seeds[0].can_run(&tools.meaning) {
                    self.unrunnable.push(format!(
                        "{file}:{}: the oracle finds no input on which it can run @{name}",
                        function.loc.line
                    ));
                }
                self.seeds.extend(seeds);
            }
        }
        Ok(())
    }

    /// There is at least one, which may be empty.
    fn usable_pipelines(&mut self, tools: &mut Tools, program: &Program, file: &str, trust: Trust) -> Vec<Pipeline> {
        let mut pipelines = Vec::new();
        for command in &program.commands {
            let usable = command.as_ref().map_err(|error| anyhow!("{error}")).and_then(|command| {
                trust.ensure_harmless_command(command, file)?;
                tools
                    .validate(&command.passes.0)
                    .map_err(|error| with_remedy(&format!("{file}:{}", command.line), error))?;
                Ok(command.passes.clone())
            });
            match usable {
                Ok(passes) if pipelines.contains(&passes) => {}
                Ok(passes) => pipelines.push(passes),
                Err(_) if is_cancelled() => {}
                Err(error) => drop(self.unusable_commands.insert(format!("{error:#}"))),
            }
        }
        pipelines.resize(pipelines.len().max(1), Pipeline::default());
        pipelines
    }
}
