//! Reading the functions that `fuzz --corpus` mutates.

use crate::input::Input;
use crate::input::paths::{Target, is_fuzzer_input, targets};
use crate::{output, parts};
use anyhow::{Result, anyhow, ensure};
use plumb_campaign::SeedText;
use plumb_check::Checker;
use plumb_generator::{Config, Seed};
use std::path::{Path, PathBuf};

/// So many of the reasons for leaving something out are shown.
const WARNINGS: usize = 5;

/// Each function that can be run, with each pipeline that its file names. The others are counted, and do not stop it.
pub fn read(checker: &mut Checker, paths: &[PathBuf]) -> Result<Vec<SeedText>> {
    let mut all = Vec::new();
    for target in paths.iter().map(|path| targets(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        if let Target::File(path) = target
            && !is_fuzzer_input(&path)
        {
            all.extend(in_file(checker, &path).unwrap_or_else(|error| vec![Err(error)]));
        }
    }
    let (seeds, errors): (Vec<_>, Vec<_>) = all.into_iter().partition(Result::is_ok);
    for error in errors.iter().filter_map(|error| error.as_ref().err()).take(WARNINGS) {
        output::note(format_args!("warning: {}", format!("{error:#}").lines().next().unwrap_or_default()));
    }
    ensure!(!seeds.is_empty(), "the corpus has no function that can be run\n  help: `mlir-plumb check` on it says why");
    output::note(format_args!(
        "mutating {} functions of the corpus, and leaving out {} functions or files",
        seeds.len(),
        errors.len()
    ));
    seeds.into_iter().collect()
}

fn in_file(checker: &mut Checker, path: &Path) -> Result<Vec<Result<SeedText>>> {
    let (input, mut seeds) = (Input::read(path)?, Vec::new());
    for section in input.sections().filter(|section| !section.expects_errors) {
        let module = match parts::read(checker, &section.bytes, &input.name) {
            Ok(module) => module,
            Err(error) => {
                seeds.push(Err(error));
                continue;
            }
        };
        let pipelines = section.commands.iter().filter_map(|command| parts::trusted(&command.passes, &input.name).ok());
        let mut pipelines: Vec<_> = pipelines.filter(|passes| checker.validate(passes).is_ok()).collect();
        pipelines.dedup();
        pipelines.resize(pipelines.len().max(1), Default::default());
        for function in parts::entries(&module, None, section.commands.first().and_then(|own| own.entry.as_deref())) {
            let seed = Seed::new(&module, function.symbol_name().unwrap_or_default());
            if seed.case(&Config::default()).is_none() {
                let (line, name) = (function.loc.line, function.symbol_name().unwrap_or_default());
                seeds
                    .push(Err(anyhow!("{}:{line}: the oracle finds no input on which it can run @{name}", input.name)));
                continue;
            }
            let (module, function) = (seed.module.to_string(), seed.function);
            seeds.extend(pipelines.iter().map(|passes| {
                Ok(SeedText { module: module.clone(), function: function.clone(), passes: passes.clone() })
            }));
        }
    }
    Ok(seeds)
}
