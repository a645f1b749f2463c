//! Running a worker or a tool under valgrind's memcheck, and tying each error to the request that made it.

mod report;

use crate::ValgrindError;
use crate::limits::Limits;
use crate::paths::{cache_folder, on_path};
use crate::process::print_line;
pub(crate) use report::function;
pub use report::{MemoryError, errors_in};
use sha2::{Digest, Sha256};
use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use valgrind_requests::valgrind;

const SUPPRESSIONS: &str = include_str!("noise.supp");

/// A worker lists all its errors so far before a request and again after it. These lines head the two lists.
const BEFORE: &str = "plumb-errors-before";
const AFTER: &str = "plumb-errors-after";

#[derive(Clone, Debug)]
pub struct Memcheck {
    valgrind: PathBuf,
    suppressions: PathBuf,
    /// valgrind starts a program, not a fork. This one serves as a worker when its first argument is `worker`.
    program: PathBuf,
}

impl Memcheck {
    pub fn locate(program: &Path) -> Result<Self, ValgrindError> {
        let valgrind = on_path("valgrind").ok_or(ValgrindError::Missing)?;
        let suppressions = cache_folder().join(format!("noise-{:.16x}.supp", Sha256::digest(SUPPRESSIONS)));
        if !suppressions.is_file() {
            std::fs::create_dir_all(cache_folder())?;
            let draft = tempfile::NamedTempFile::new_in(cache_folder())?;
            std::fs::write(&draft, SUPPRESSIONS)?;
            draft.persist(&suppressions).map_err(|error| error.error)?;
        }
        Ok(Self { valgrind, suppressions, program: program.into() })
    }

    /// The program that serves as a worker.
    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(&self.valgrind);
        command.args([
            "--quiet",
            "--vgdb=no",
            "--error-limit=no",
            "--leak-check=no",
            "--num-callers=16",
            "--trace-children=yes",
        ]);
        command.args(["--expensive-definedness-checks=yes", "--show-error-list=yes", "--read-inline-info=no"]);
        command.arg(format!("--suppressions={}", self.suppressions.display())).arg(program).env_remove("VALGRIND_OPTS");
        command
    }

    /// The command that starts a worker in this role.
    pub fn worker(&self, role: &str) -> Command {
        let mut command = self.command(&self.program);
        command.args(["worker", role]);
        command
    }

    /// The limits to use under memcheck, where code runs some 25 times slower, and far more so the first time. They can
    /// be generous, since only code that has finished without memcheck is run under it.
    pub fn stretched(limits: Limits) -> Limits {
        Limits { time: Duration::from_secs(60) + limits.time * 50, memory: u64::MAX }
    }
}

/// In a worker: runs `work`, and lists memcheck's errors if it has made any. Without valgrind it only runs it.
///
/// valgrind prints an error once, however often it happens. Only the counts in its list show what happened again.
pub fn watched<T>(work: impl FnOnce() -> T) -> T {
    // The process id and the number of errors at the last listing. With the id, a new fork lists what it has inherited.
    thread_local!(static LISTED: Cell<(u32, usize)> = const { Cell::new((0, 0)) });
    if valgrind::running_on_valgrind() == 0 {
        return work();
    }
    let list = |mark| {
        let current = (std::process::id(), valgrind::count_errors());
        if LISTED.get() != current {
            LISTED.set(current);
            print_line(mark);
            valgrind::monitor_command(c"v.info all_errors");
        }
    };
    list(BEFORE);
    let result = work();
    list(AFTER);
    result
}

/// In a worker: runs `work`, whose errors are of no interest.
pub fn unwatched<T>(work: impl FnOnce() -> T) -> T {
    valgrind::disable_error_reporting();
    let result = work();
    valgrind::enable_error_reporting();
    result
}

/// Outside a worker: how often each error has happened in it.
#[derive(Default)]
pub struct ErrorCounts(HashMap<String, u64>);

impl ErrorCounts {
    /// The errors of one request, from the worker's output. The counts must be cleared when the worker is replaced.
    pub fn read(&mut self, output: &str) -> Vec<MemoryError> {
        let (earlier, after) = output.split_once(AFTER).unwrap_or((output, ""));
        let before = earlier.split_once(BEFORE).map_or("", |(_, list)| list);
        for error in errors_in(before) {
            if let Some(count) = error.count {
                self.0.insert(error.stack, count);
            }
        }
        let mut errors = Vec::new();
        for error in errors_in(after) {
            let Some(count) = error.count else { continue };
            let previous = self.0.insert(error.stack.clone(), count);
            if previous != Some(count) {
                errors.push(error);
            }
        }
        errors
    }
}
