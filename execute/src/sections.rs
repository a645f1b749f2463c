//! Memory for compiled code, at addresses that suit the small code model.
//!
//! With the large one, which a JIT has by default, LLVM's fast instruction selector gives up on every call.

use inkwell::memory_manager::McjitMemoryManager;
use inkwell::targets::CodeModel;
use libc::{PROT_EXEC, PROT_READ, PROT_WRITE, c_int, c_uint, c_void};
use std::ptr::null_mut;

/// The small code model needs low addresses, and only on x86-64 can the kernel be asked for them.
pub(crate) const CODE_MODEL: Option<CodeModel> =
    if cfg!(target_arch = "x86_64") { Some(CodeModel::Small) } else { None };

#[cfg(target_arch = "x86_64")]
const LOW: c_int = libc::MAP_32BIT;
#[cfg(not(target_arch = "x86_64"))]
const LOW: c_int = 0;

#[derive(Debug, Default)]
pub(crate) struct Sections {
    mappings: Vec<Mapping>,
    /// How many of the mappings have been given their final access.
    finished: usize,
}

#[derive(Debug)]
struct Mapping {
    start: *mut c_void,
    length: usize,
    /// The access that it is to have once LLVM has written it.
    access: c_int,
}

impl Sections {
    fn map(&mut self, size: usize, alignment: c_uint, access: c_int) -> *mut u8 {
        let alignment = alignment.max(1) as usize;
        let length = size + alignment;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | LOW;
        // SAFETY: a new mapping replaces nothing.
        let start = unsafe { libc::mmap(null_mut(), length, PROT_READ | PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return null_mut();
        }
        self.mappings.push(Mapping { start, length, access });
        start.cast::<u8>().map_addr(|address| address.next_multiple_of(alignment))
    }
}

impl McjitMemoryManager for Sections {
    fn allocate_code_section(&mut self, size: usize, alignment: c_uint, _: c_uint, _: &str) -> *mut u8 {
        self.map(size, alignment, PROT_READ | PROT_EXEC)
    }

    fn allocate_data_section(&mut self, size: usize, alignment: c_uint, _: c_uint, _: &str, is_fixed: bool) -> *mut u8 {
        self.map(size, alignment, if is_fixed { PROT_READ } else { PROT_READ | PROT_WRITE })
    }

    fn finalize_memory(&mut self) -> Result<(), String> {
        let unfinished = &self.mappings[self.finished..];
        self.finished = self.mappings.len();
        for mapping in unfinished {
            // SAFETY: it is a mapping of ours, which LLVM has finished writing.
            if unsafe { libc::mprotect(mapping.start, mapping.length, mapping.access) } != 0 {
                return Err(std::io::Error::last_os_error().to_string());
            }
        }
        Ok(())
    }

    fn destroy(&mut self) {
        for mapping in self.mappings.drain(..) {
            // SAFETY: the engine that used it is gone.
            unsafe { libc::munmap(mapping.start, mapping.length) };
        }
    }
}
