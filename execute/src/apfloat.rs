//! MLIR's runtime library for the float types that the CPU lacks.
//!
//! Native code calls the real library. With the oracle's arithmetic in its place, it would be no independent check.

use plumb_oracle::{APFLOAT_PREFIX, apfloat_functions};
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const LIBRARY: &str = "libmlir_apfloat_wrappers.so";
/// Debian keeps it apart from `libLLVM`.
const DEBIANS_FOLDER: &str = "/usr/lib/llvm-22/lib";

fn folder_of_llvm() -> Option<PathBuf> {
    // SAFETY: all zeros are a valid `Dl_info`, and once `dladdr` has succeeded it names a file that stays loaded.
    let file = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(inkwell::llvm_sys::core::LLVMGetVersion as *const _, &mut info) != 0;
        if !found {
            return None;
        }
        CStr::from_ptr(info.dli_fname)
    };
    Path::new(std::ffi::OsStr::from_bytes(file.to_bytes())).parent().map(Into::into)
}

/// The name and the address of each of its functions. The list is empty if the library is not installed.
pub(crate) fn functions() -> Vec<(CString, *const ())> {
    let open = |folder: PathBuf| {
        let path = CString::new(folder.join(LIBRARY).as_os_str().as_bytes()).ok()?;
        // SAFETY: the path is a C string. The library only adds functions, and is never closed.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
        (!handle.is_null()).then_some(handle)
    };
    let library = folder_of_llvm().into_iter().chain([DEBIANS_FOLDER.into()]).find_map(open);
    let find = |name| {
        let name = CString::new(format!("{APFLOAT_PREFIX}{name}")).ok()?;
        // SAFETY: the handle is open, and the name is a C string.
        let function = unsafe { libc::dlsym(library?, name.as_ptr()) };
        (!function.is_null()).then_some((name, function.cast_const().cast()))
    };
    apfloat_functions().filter_map(find).collect()
}
