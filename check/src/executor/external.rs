//! A user's own compiler and runtime as an executor. `docs/compilers.md` has the protocol.

use super::{Executor, NotRun};
use crate::npy::{self, Array};
use crate::observation::{End, Observation};
use plumb_ir::Type;
use plumb_lowering::Runner;
use plumb_oracle::{Datum, Input};
use plumb_sandbox::{Death, Done, Fate, Limits, Writes, run_tool, scratch_folder};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The exit status with which the command refuses a program, as a test that is skipped does.
const REFUSED: i32 = 77;
/// Those with which it, or the shell that starts it, says that it cannot work at all.
const UNUSABLE: [i32; 3] = [125, 126, 127];

/// Room for any compiler, and a stop to one that allocates without end.
const MEMORY: u64 = 16 << 30;

/// A function from tensors to tensors.
pub(crate) struct TensorProgram {
    /// The module that has it.
    pub text: String,
    pub entry: String,
    pub results: Vec<Type>,
}

pub(crate) struct External<'a> {
    pub runner: &'a Runner,
    pub writes: Writes,
}

/// The name of the file that holds an argument.
pub fn argument_file(position: usize) -> String {
    format!("arg{position}.npy")
}

fn result_file(position: usize) -> String {
    format!("result{position}.npy")
}

impl Executor<TensorProgram> for External<'_> {
    fn run(&mut self, program: &TensorProgram, inputs: &[Input]) -> Result<Vec<Observation>, NotRun> {
        let unavailable = |error: io::Error| NotRun::Unavailable(format!("`{}`: {error}", self.runner));
        let scratch = scratch_folder().and_then(tempfile::tempdir_in).map_err(unavailable)?;
        let source = scratch.path().join("program.mlir");
        std::fs::write(&source, &program.text).map_err(unavailable)?;
        let runs = write_inputs(scratch.path(), inputs).map_err(unavailable)?;

        // A tool's time counts anew whenever it prints to standard output, and this one's must not.
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$@" >&2"#, "sh"]).args(self.runner.words());
        command.arg(&source).arg(&program.entry).arg(program.results.len().to_string()).args(&runs);
        let limits = Limits { time: self.runner.time, memory: MEMORY };
        let done = run_tool(&mut command, b"", limits, self.writes).map_err(unavailable)?;
        self.ensure_success(done, scratch.path())?;

        let observation = |run: &PathBuf| {
            let results = read_results(run, &program.results).map_err(NotRun::NoAnswer)?;
            Ok(Observation { end: End::Returned(results), ..Observation::default() })
        };
        runs.iter().map(observation).collect()
    }
}

impl External<'_> {
    fn ensure_success(&self, done: Done, scratch: &Path) -> Result<(), NotRun> {
        // The folder is gone by the time that anyone reads this.
        let output = done.stderr.replace(&format!("{}/", scratch.display()), "");
        match (done.exit_code, done.end) {
            (Some(0), _) => Ok(()),
            (Some(REFUSED), _) => Err(NotRun::Refused(diagnostic(&output))),
            (Some(code), _) if UNUSABLE.contains(&code) => {
                Err(NotRun::Unavailable(format!("`{}`: {}", self.runner, diagnostic(&output))))
            }
            (_, Err(death)) if death.fate == Fate::Cancelled => Err(NotRun::Unavailable("it was interrupted".into())),
            (_, Err(death)) => Err(NotRun::CodeGeneration(Box::new(Death { output, ..*death }))),
            (code, Ok(_)) => {
                let fate = Fate::Exit(code.unwrap_or_default());
                let death = Death { fate, complaint: None, frames: Vec::new(), recurses: false, output };
                Err(NotRun::CodeGeneration(Box::new(death)))
            }
        }
    }
}

/// The first line that speaks of an error, or else the last that says anything.
pub(crate) fn diagnostic(output: &str) -> String {
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().find(|line| line.contains("error:")).or(lines.next_back());
    format!("{:.300}", line.unwrap_or("it gave no reason"))
}

/// Gives the folder of each input.
fn write_inputs(scratch: &Path, inputs: &[Input]) -> io::Result<Vec<PathBuf>> {
    let mut runs = Vec::new();
    for (number, input) in inputs.iter().enumerate() {
        let run = scratch.join(number.to_string());
        std::fs::create_dir(&run)?;
        for (position, value) in input.0.iter().enumerate() {
            std::fs::write(run.join(argument_file(position)), npy::of_argument(value).map_err(io::Error::other)?)?;
        }
        runs.push(run);
    }
    Ok(runs)
}

fn read_results(run: &Path, types: &[Type]) -> Result<Vec<Datum>, String> {
    let mut results = Vec::new();
    for (position, ty) in types.iter().enumerate() {
        let name = result_file(position);
        let path = run.join(&name);
        // Reading a pipe might never end.
        if !path.is_file() {
            return Err(format!("it has written no {name}"));
        }
        let bytes = std::fs::read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
        let array = Array::parse(name.clone(), &bytes).map_err(|error| format!("cannot read {name}: {error}"))?;
        results.push(array.as_result(ty).map_err(|error| error.to_string())?);
    }
    Ok(results)
}
