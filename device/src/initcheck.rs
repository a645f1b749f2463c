//! Running PTX under `compute-sanitizer`, which sees reads of uninitialized global memory.

use crate::Work;
use crate::device::open_driver;
use plumb_sandbox::{Limits, Writes, on_path, run_tool, scratch_folder};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// The sanitizer slows a kernel down some tens of times, and its driver reserves far more memory than it uses. A
/// sanitizer that is blocked is killed once ten times this limit has passed on the wall clock.
const LIMITS: Limits = Limits { time: Duration::from_secs(12), memory: u64::MAX };

/// The first read of uninitialized memory that the sanitizer reports. It is an error if the sanitizer is missing or fails.
///
/// The sanitizer starts `program`, which must call [`serve_initcheck`] when its arguments are `worker initcheck FILE`.
pub fn initcheck(program: &Path, work: &Work) -> io::Result<Option<String>> {
    let sanitizer =
        on_path("compute-sanitizer").ok_or(io::Error::new(io::ErrorKind::NotFound, "it is not installed"))?;
    let mut file = tempfile::NamedTempFile::new_in(scratch_folder()?)?;
    file.write_all(&serde_json::to_vec(work)?)?;
    let mut command = Command::new(sanitizer);
    command.args(["--tool", "initcheck", "--check-api-memory-access", "no"]).arg(program).args(["worker", "initcheck"]);
    let done = run_tool(command.arg(file.path()), b"", LIMITS, Writes::Anywhere)?;
    let mut report = done.stdout.lines().filter_map(|line| line.strip_prefix("========= "));
    match (report.find(|line| line.starts_with("Uninitialized")), done.end) {
        (Some(read), _) => Ok(Some(read.into())),
        (None, Ok(true)) => Ok(None),
        (None, Ok(false)) => Err(io::Error::other(format!("it failed: {:.200}", done.stderr.trim()))),
        (None, Err(death)) => Err(io::Error::other(format!("it {death}"))),
    }
}

/// Runs the work in a file, in this very process.
pub fn serve_initcheck(file: &Path) -> io::Result<()> {
    let work: Work = serde_json::from_slice(&std::fs::read(file)?)?;
    match open_driver(work.target, 0).and_then(|driver| driver.run(&work)) {
        Ok(_) => Ok(()),
        Err(failure) => Err(io::Error::other(failure.to_string())),
    }
}
