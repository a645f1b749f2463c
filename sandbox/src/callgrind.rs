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
        let (mut command, dumps) = (Command::new(&self.valgrind), self.dumps.path().display().to_string());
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
        let count = |dump: std::fs::DirEntry| {
            // A request's file has a number after the dot. The others are written when a process ends.
            dump.path().extension()?;
            let text =
                std::fs::read(dump.path()).and_then(|text| std::fs::remove_file(dump.path()).map(|()| text)).ok()?;
            String::from_utf8_lossy(&text)
                .lines()
                .find_map(|line| line.strip_prefix("summary:")?.trim().parse::<u64>().ok())
        };
        self.dumps.path().read_dir().into_iter().flatten().flatten().filter_map(count).sum()
    }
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
