//! Counting the instructions of a worker's requests under valgrind's callgrind.

use crate::ValgrindError;
use crate::janitor::scratch_folder;
use crate::paths::on_path;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Callgrind {
    valgrind: PathBuf,
    /// It serves as a worker when its first argument is `worker`.
    program: PathBuf,
    /// Each request leaves a file here.
    dumps: tempfile::TempDir,
}

impl Callgrind {
    pub fn locate(program: &Path) -> Result<Self, ValgrindError> {
        let valgrind = on_path("valgrind").ok_or(ValgrindError::Missing)?;
        let dumps = tempfile::tempdir_in(scratch_folder()?)?;
        Ok(Self { valgrind, program: program.into(), dumps })
    }

    pub fn worker(&self, role: &str) -> Command {
        let dumps = self.dumps.path().display().to_string();
        let mut command = Command::new(&self.valgrind);
        command.args([
            "--tool=callgrind",
            "--quiet",
            "--vgdb=no",
            "--instr-atstart=no",
            "--dump-line=no",
            "--demangle=no",
        ]);
        command.arg(format!("--callgrind-out-file={}/%p", dumps.replace('%', "%%"))).env_remove("VALGRIND_OPTS");
        command.arg(&self.program).args(["worker", role]);
        command
    }

    /// The instructions of the requests since the last call.
    pub fn take(&self) -> u64 {
        let Ok(dumps) = self.dumps.path().read_dir() else { return 0 };
        let mut instructions = 0;
        for dump in dumps.flatten() {
            // A request's file has a number after the dot. The others are written when a process ends.
            if dump.path().extension().is_some() {
                instructions += take_dump(&dump.path()).unwrap_or(0);
            }
        }
        instructions
    }
}

/// Removes one of callgrind's files, and gives the instructions that it has counted.
fn take_dump(path: &Path) -> Option<u64> {
    let text = std::fs::read(path).ok()?;
    std::fs::remove_file(path).ok()?;
    String::from_utf8_lossy(&text).lines().find_map(|line| line.strip_prefix("summary:")?.trim().parse().ok())
}

/// In a worker: runs `work`, and has callgrind write down its instructions. Without callgrind it only runs it.
pub fn counted<T>(work: impl FnOnce() -> T) -> T {
    use valgrind_requests::callgrind::{dump_stats, start_instrumentation, zero_stats};
    start_instrumentation();
    zero_stats();
    let result = work();
    dump_stats();
    result
}
