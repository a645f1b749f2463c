//! Bringing the breakpoints into one compiler's processes, and reading what they have logged.

use crate::{Breakpoints, Error, at};
use std::ffi::{CString, c_char, c_int};
use std::fs::File;
use std::os::fd::{IntoRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use tempfile::NamedTempFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// Which file's code it is in.
    pub code: u64,
    pub offset: u32,
}

/// Something that has happened for the first time, as far as its process knows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hit {
    Block(Block),
    /// A pattern has been asked whether it matches.
    Tried(String),
    /// A pattern or a folder has rewritten an op.
    Applied(String),
    /// The second of these has rewritten what the first had made.
    Pair(String, String),
    /// A file of the process, before the breakpoints are armed.
    Loaded(PathBuf),
}

pub struct Probe {
    breakpoints: Arc<Breakpoints>,
    log: NamedTempFile,
}

impl Probe {
    pub fn new(breakpoints: &Arc<Breakpoints>) -> Result<Self, Error> {
        let folder = breakpoints.folder();
        Ok(Self { breakpoints: breakpoints.clone(), log: at(folder, NamedTempFile::new_in(folder))? })
    }

    /// For a tool that is about to be started.
    pub fn preload(&self, command: &mut Command) {
        if !self.breakpoints.is_of_use() {
            return;
        }
        let mut libraries = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        libraries.push(":");
        libraries.push(self.breakpoints.handler());
        command.env("LD_PRELOAD", libraries);
        command.env("MLIR_PLUMB_ARMED", self.breakpoints.copies()).env("MLIR_PLUMB_HITS", self.log.path());
    }

    /// For a worker that has loaded the compiler. It gives the log, to which patterns are for the caller to add.
    pub fn attach(&self) -> Option<RawFd> {
        let log = File::options().append(true).open(self.log.path()).ok()?.into_raw_fd();
        let copies = CString::new(self.breakpoints.copies().as_os_str().as_bytes()).ok()?;
        // SAFETY: the library is `handler.c`, which declares the function so. It is never unloaded.
        unsafe {
            // A file system that loads no code leaves the patterns as the only signal.
            if let Ok(handler) = libloading::Library::new(self.breakpoints.handler()) {
                let handler = Box::leak(Box::new(handler));
                handler.get::<extern "C" fn(*const c_char, c_int)>(b"plumbAttach\0").ok()?(copies.as_ptr(), log);
            }
        }
        Some(log)
    }

    /// What has been logged since the last call. No process of this probe may be at work.
    pub fn take(&mut self) -> Vec<Hit> {
        self.take_with_positions().into_iter().map(|(hit, _)| hit).collect()
    }

    /// The same, each with how many bytes its tool had printed by then.
    pub fn take_with_positions(&mut self) -> Vec<(Hit, usize)> {
        if self.log.as_file().metadata().is_ok_and(|metadata| metadata.len() == 0) {
            return Vec::new();
        }
        let bytes = std::fs::read(self.log.path()).unwrap_or_default();
        drop(self.log.as_file().set_len(0));
        String::from_utf8_lossy(&bytes).lines().filter_map(|line| self.read_line(line)).collect()
    }

    fn read_line(&self, line: &str) -> Option<(Hit, usize)> {
        let hit = match line.split('\t').collect::<Vec<_>>()[..] {
            ["block", inode, offset, printed] => {
                let code = self.breakpoints.identity_of(inode.parse().ok()?)?;
                return Some((Hit::Block(Block { code, offset: offset.parse().ok()? }), printed.parse().ok()?));
            }
            ["tried", pattern] => Hit::Tried(pattern.into()),
            ["applied", rewrite] => Hit::Applied(rewrite.into()),
            ["pair", first, second] => Hit::Pair(first.into(), second.into()),
            ["loaded", path] => Hit::Loaded(path.into()),
            _ => return None,
        };
        Some((hit, 0))
    }
}
