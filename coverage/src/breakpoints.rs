//! Copies of the compiler's code in the scratch folder, with a breakpoint on each block that has not been reached.

use crate::blocks::Code;
use crate::cache::cached;
use crate::{Error, Reached, at};
use object::elf::PF_X;
use object::{Object, ObjectSegment, SegmentFlags};
use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use tempfile::TempDir;

const HANDLER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/handler.so"));
const BREAKPOINT: u8 = 0xcc;
const PAGE: usize = 4096;

/// All jobs of a campaign share them, so a block is new to one case only.
#[derive(Debug)]
pub struct Breakpoints {
    folder: TempDir,
    /// For the inode of each copy, the identity of its code.
    armed: OnceLock<HashMap<u64, u64>>,
}

impl Breakpoints {
    /// Until they are [armed](Self::arm), a probe tells which files its process has loaded.
    pub fn new() -> Result<Self, Error> {
        let scratch = at(&std::env::temp_dir(), plumb_sandbox::scratch_folder())?;
        let breakpoints = Self { folder: at(scratch, tempfile::tempdir_in(scratch))?, armed: OnceLock::new() };
        at(scratch, fs::write(breakpoints.handler(), HANDLER))?;
        Ok(breakpoints)
    }

    /// Arms those of the loaded files that hold code of MLIR or of its users, and notes them in `reached`.
    pub fn arm(&self, loaded: &[PathBuf], reached: &mut Reached) -> Result<(), Error> {
        let copies = self.copies();
        at(&copies, fs::create_dir(&copies))?;
        let own_program = std::env::current_exe().ok();
        let mut armed = HashMap::new();
        for path in loaded.iter().filter(|&path| Some(path) != own_program.as_ref()) {
            if !knows_mlir(path)? {
                continue;
            }
            let code = Code::of(path)?;
            let done = reached.note_file(path, &code);
            let mut bytes = at(path, fs::read(path))?;
            for &block in code.blocks.iter().filter(|block| !done.contains(block)) {
                *bytes.get_mut(block as usize).ok_or_else(|| Error::Changed(path.clone()))? = BREAKPOINT;
            }
            let original = at(path, path.metadata())?;
            let copy = copies.join(format!("{}-{}", original.dev(), original.ino()));
            let inode = at(&copy, write_code(&copy, &bytes)).inspect_err(|_| drop(fs::remove_file(&copy)))?;
            armed.insert(inode, code.identity());
        }
        self.armed.get_or_init(|| armed);
        Ok(())
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn handler(&self) -> PathBuf {
        self.folder().join("handler.so")
    }

    pub(crate) fn copies(&self) -> PathBuf {
        self.folder().join("armed")
    }

    /// Whether a tool is to be given the handler. Where nothing could be armed, loading it may be what fails.
    pub(crate) fn is_of_use(&self) -> bool {
        self.armed.get().is_none_or(|armed| !armed.is_empty())
    }

    pub(crate) fn identity_of(&self, inode: u64) -> Option<u64> {
        self.armed.get()?.get(&inode).copied()
    }
}

/// A symbol or the name of a pattern tells MLIR, a plugin or a compiler built on them from LLVM and the system.
fn knows_mlir(path: &Path) -> Result<bool, Error> {
    cached(path, "knows-mlir", || {
        let bytes = at(path, fs::read(path))?;
        Ok(["N4mlir", "mlir::"].iter().any(|sign| memchr::memmem::find(&bytes, sign.as_bytes()).is_some()))
    })
}

/// Writes the pages of code at their own offsets, and leaves holes for the rest. Gives the inode.
fn write_code(copy: &Path, bytes: &[u8]) -> Result<u64, Box<dyn std::error::Error>> {
    let file = File::create(copy)?;
    for segment in object::File::parse(bytes)?.segments() {
        if matches!(segment.flags(), SegmentFlags::Elf { p_flags } if p_flags & PF_X != 0) {
            let (offset, length) = segment.file_range();
            let start = offset as usize / PAGE * PAGE;
            let end = ((offset + length) as usize).next_multiple_of(PAGE).min(bytes.len());
            // A megabyte at a time would give large folios, and the handler's one byte would cost as much as all of one.
            for (number, page) in bytes[start..end].chunks(4 * PAGE).enumerate() {
                file.write_all_at(page, (start + number * 4 * PAGE) as u64)?;
            }
        }
    }
    Ok(file.metadata()?.ino())
}
