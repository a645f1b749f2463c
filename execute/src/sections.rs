//! Memory for compiled code, at addresses that suit the small code model.
//!
//! With the large one, which a JIT has by default, LLVM's quick instruction selector gives up on every call.

use inkwell::memory_manager::McjitMemoryManager;
use inkwell::targets::CodeModel;
use libc::{PROT_EXEC, PROT_READ, PROT_WRITE, c_int, c_uint, c_void};
use std::ptr::null_mut;

/// Elsewhere, the kernel cannot be asked for low addresses.
pub(crate) const CODE_MODEL: Option<CodeModel> =
    if cfg!(target_arch = "x86_64") { Some(CodeModel::Small) } else { None };

#[cfg(target_arch = "x86_64")]
const LOW: c_int = libc::MAP_32BIT;
#[cfg(not(target_arch = "x86_64"))]
const LOW: c_int = 0;

#[derive(Debug, Default)]
pub(crate) struct Sections {
    /// The address and the length of each mapping, and the access that it is to have once it is written.
    mappings: Vec<(*mut c_void, usize, c_int)>,
    finished: usize,
}

impl Sections {
    fn map(&mut self, size: usize, alignment: c_uint, access: c_int) -> *mut u8 {
        let (alignment, flags) = (alignment.max(1) as usize, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | LOW);
        // SAFETY: a new mapping replaces nothing.
        let start = unsafe { libc::mmap(null_mut(), size + alignment, PROT_READ | PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return null_mut();
        }
        self.mappings.push((start, size + alignment, access));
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
        let new = &self.mappings[std::mem::replace(&mut self.finished, self.mappings.len())..];
        // SAFETY: each is a mapping of ours, which LLVM has finished writing.
        let is_protected =
            new.iter().all(|&(start, length, access)| unsafe { libc::mprotect(start, length, access) } == 0);
        if is_protected { Ok(()) } else { Err(std::io::Error::last_os_error().to_string()) }
    }

    fn destroy(&mut self) {
        // SAFETY: the engine that used them is gone.
        self.mappings.drain(..).for_each(|(start, length, _)| _ = unsafe { libc::munmap(start, length) });
    }
}
