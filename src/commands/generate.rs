//! `mlir-plumb generate`.

use crate::{Common, output};
use anyhow::{Context, Result};
use plumb_check::{argument_file, npy, run_source};
use plumb_diagnose::case_text;
use plumb_generator::{TestCase, config_for};
use plumb_lowering::exact_syntax;
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The seed, as `fuzz` takes it
    #[arg(long, value_name = "S")]
    seed: u64,
    /// How many cases to write
    #[arg(long, default_value_t = 1, value_name = "N")]
    count: u64,
    #[command(flatten)]
    programs: super::ProgramsWithProfile,
    /// The folder to write `case-NNNNNN.mlir` files into, and beside each the inputs of a profile [default: standard output]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn main(common: &Common, arguments: &Arguments) -> Result<u8> {
    let mut focus = arguments.programs.focus();
    let toolchain = common.toolchain()?;
    let wish = arguments.programs.programs.wants_test_passes();
    focus.test_passes = wish.unwrap_or_else(|| focus.suits_test_passes() && toolchain.can_add_test_passes());
    let toolchain = if focus.test_passes { toolchain.with_test_passes() } else { toolchain };
    let compiler = &mut *toolchain.compiler(None)?;
    let config = config_for(&toolchain, compiler, &focus)?;
    if let Some(folder) = &arguments.out {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    }
    for number in 0..arguments.count {
        let case = TestCase::numbered(arguments.seed, number, &config);
        let text = text_of(&case, &exact_syntax(compiler, &case.program.to_string()))?;
        match arguments.out.as_ref().map(|folder| folder.join(format!("case-{number:06}.mlir"))) {
            Some(path) => {
                std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
                write_inputs(&case, &path.with_extension(""))?;
                if common.json {
                    output::json(&json!({"case": number, "file": path.display().to_string()}));
                }
            }
            None if common.json => output::json(&json!({"case": number, "text": text})),
            None => {
                output::line(format_args!("{}{}", if number == 0 { "" } else { "\n// -----\n\n" }, text.trim_end()))
            }
        }
    }
    if let (Some(folder), false) = (&arguments.out, common.json) {
        output::line(format_args!("wrote {} cases to {}", arguments.count, folder.display()));
    }
    Ok(0)
}

/// With the header lines. A function that takes arguments prints nothing that could be expected.
fn text_of(case: &TestCase, program: &str) -> Result<String> {
    let passes = case.plan.pipeline();
    if case.has_arguments() {
        return Ok(format!("// passes: {passes}\n{program}"));
    }
    let expected = run_source(&case.program, &case.plan.lowering, &case.entry)?.printed;
    Ok(case_text(&passes, Some(&expected), program))
}

/// Each input gets a numbered folder, as the command of `--run-with` takes it.
fn write_inputs(case: &TestCase, folder: &Path) -> Result<()> {
    for (number, input) in case.inputs.iter().enumerate().filter(|_| case.has_arguments()) {
        let run = folder.join(number.to_string());
        std::fs::create_dir_all(&run).with_context(|| format!("cannot make the folder {}", run.display()))?;
        for (position, value) in input.0.iter().enumerate() {
            let path = run.join(argument_file(position));
            std::fs::write(&path, npy::of_argument(value)?)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}
