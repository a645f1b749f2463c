//! Running PTX under `compute-sanitizer`, which sees reads of uninitialized global memory.

use crate::{Work, open};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// The first such read that it reports. It is `None` too if the sanitizer is not installed.
///
/// The sanitizer starts a program. That one calls [`serve_initcheck`] when its arguments are `worker initcheck FILE`.
pub fn initcheck(program: &Path, work: &Work) -> Option<String> {
    let mut file = tempfile::NamedTempFile::new().ok()?;
    file.write_all(&serde_json::to_vec(work).ok()?).ok()?;
    let mut command = Command::new("compute-sanitizer");
    command.args(["--tool", "initcheck", "--check-api-memory-access", "no"]).arg(program).args(["worker", "initcheck"]);
    let done = command.arg(file.path()).stdin(Stdio::null()).output().ok()?;
    let report = String::from_utf8_lossy(&done.stdout);
    report
        .lines()
        .filter_map(|line| line.strip_prefix("========= "))
        .find(|line| line.starts_with("Uninitialized"))
        .map(Into::into)
}

/// Runs the work in a file, in this very process. It has run to its end without the sanitizer.
pub fn serve_initcheck(file: &Path) {
    let work: Option<Work> = std::fs::read(file).ok().and_then(|text| serde_json::from_slice(&text).ok());
    work.iter().for_each(|work| drop(open(work.target).and_then(|driver| driver.run(work))));
}
