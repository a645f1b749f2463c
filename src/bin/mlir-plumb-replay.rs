//! Replays exported kernels on a machine that has a GPU's driver and nothing else.

use clap::Parser;
use plumb_device::{Answer, Device, Exported, Failure, Opener, read_bundle};
use plumb_lowering::Target;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Run the kernels that `mlir-plumb export` has written, and compare their results with the oracle's
///
/// It exits 1 with mismatches, else 2 after an error, else 4 if nothing was executed, and else 0.
#[derive(Parser)]
#[command(name = "mlir-plumb-replay", version)]
struct Arguments {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file that mismatches are added to, for `mlir-plumb triage`
    #[arg(long, default_value = "mismatches.jsonl", value_name = "FILE")]
    out: PathBuf,
    /// Print only JSON on standard output
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Summary {
    cases: u64,
    executed: u64,
    mismatches: u64,
    errors: u64,
    /// How many ran on each device, and how many did not run for each reason.
    ran_on: BTreeMap<String, u64>,
    not_executed: BTreeMap<String, u64>,
}

impl Summary {
    fn error(&mut self, error: impl std::fmt::Display) {
        eprintln!("error: {error}");
        self.errors += 1;
    }

    /// Gives the case back, with the answer of the device, if that is wrong.
    fn replay(&mut self, device: Result<&Device, String>, case: Exported) -> Option<Exported> {
        self.cases += 1;
        let run = |device: &Device| {
            let memory = device.run(&case.work);
            let problem =
                memory.as_ref().map_or_else(|failure| Some(failure.to_string()), |memory| case.work.mismatch(memory));
            (Answer { device: device.description().clone(), memory }, problem)
        };
        let first = device.clone().map(run);
        let (answer, problem) = match first {
            Ok((Answer { memory: Err(Failure::Refused(why)), .. }, _)) | Err(why) => {
                *self.not_executed.entry(why).or_default() += 1;
                return None;
            }
            Ok(ran) => ran,
        };
        self.executed += 1;
        *self.ran_on.entry(answer.device.to_string()).or_default() += 1;
        let (problem, device) = (problem?, device.ok()?);
        device.restart();
        let again = if run(device).1.is_some() { "" } else { " (only once in two runs)" };
        eprintln!("{}: on {}, {problem}{again}", case.name, answer.device);
        self.mismatches += 1;
        let mut case = case;
        case.answer = Some(answer);
        Some(case)
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut summary = Summary::default();
    let mut devices = BTreeMap::<(Target, usize), Opener>::new();
    let out = arguments.out.canonicalize().ok();
    if arguments.files.iter().any(|file| out.is_some() && file.canonicalize().ok() == out) {
        eprintln!(
            "error: {} would be read and added to at once\n  help: name another file with `--out`",
            arguments.out.display()
        );
        return ExitCode::from(2);
    }
    for file in &arguments.files {
        for case in read_bundle(file).map_err(|error| summary.error(error)).into_iter().flatten() {
            let Ok(case) = case.map_err(|error| summary.error(error)) else { continue };
            let target = case.work.target;
            let count =
                devices.entry((target, 0)).or_insert_with(|| Opener::new(target, 0)).device().map_or(1, Device::count);
            let turn = summary.cases as usize % count;
            let opener = devices.entry((target, turn)).or_insert_with(|| Opener::new(target, turn));
            let Some(wrong) = summary.replay(opener.device(), case) else { continue };
            let saved = File::options()
                .create(true)
                .append(true)
                .open(&arguments.out)
                .and_then(|mut out| out.write_all(wrong.to_line().as_bytes()));
            saved.unwrap_or_else(|error| summary.error(format_args!("{}: {error}", arguments.out.display())));
        }
    }
    let Summary { cases, executed, mismatches, errors, ran_on, not_executed } = &summary;
    let mut lines: Vec<String> = ran_on.iter().map(|(device, count)| format!("{count} ran on {device}")).collect();
    lines.extend(not_executed.iter().map(|(why, count)| format!("{count} did not run: {why}")));
    lines.push(format!("{cases} kernels, {executed} executed, {mismatches} mismatches"));
    lines.extend((*mismatches > 0).then(|| format!("take {} to `mlir-plumb triage`", arguments.out.display())));
    let text = if arguments.json { serde_json::to_string(&summary).unwrap_or_default() } else { lines.join("\n") };
    drop(writeln!(std::io::stdout(), "{text}"));
    let codes = [(*mismatches > 0, 1), (*errors > 0, 2), (*executed == 0, 4)];
    ExitCode::from(codes.into_iter().find(|code| code.0).map_or(0, |code| code.1))
}
