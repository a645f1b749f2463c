//! Makes one shared library of a toolchain's C API and our hooks, and keeps it in the user's cache.

use crate::toolchain::{Layout, Libraries, cache_folder, default_place, fingerprint};
use crate::{Driver, LibraryDriver, Pass};
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const HOOKS: &str = concat!(include_str!("hooks.cpp"), include_str!("printer.cpp"));

/// Nothing in the C API itself calls these, so a static link would leave them out.
const FROM_LLVM: [&str; 5] =
    ["LLVMContextCreate", "LLVMContextDispose", "LLVMPrintModuleToString", "LLVMDisposeMessage", "LLVMDisposeModule"];

const SAMPLE: &str = "func.func @f(%x: i32) -> i32 {\n  %0 = arith.muli %x, %x : i32\n  return %0 : i32\n}";

/// The library's path, or why there is none. It is linked on first use, and again whenever an input has changed.
pub(crate) fn shared_library(layout: &Layout, libraries: &Libraries) -> Result<PathBuf, String> {
    let linked = cached(layout, libraries);
    match (&linked, &libraries.rest[..]) {
        // One that is complete can do without hooks, though no pattern is then named.
        (Err(_), [complete]) if libraries.whole.is_empty() => {
            try_out(complete, layout, false).map(|()| complete.clone())
        }
        _ => linked,
    }
}

fn compiler() -> OsString {
    std::env::var_os("CXX").unwrap_or_else(|| "g++".into())
}

fn cached(layout: &Layout, libraries: &Libraries) -> Result<PathBuf, String> {
    // A rebuild replaces the library of its family. That of another version of our hooks may be in use, and stays.
    let family = Sha256::digest(format!("{HOOKS}{:?}{:?}", compiler(), layout.place));
    let (folder, family, inputs) = (cache_folder(), format!("libmlir-c-{family:.8x}-"), fingerprint(layout.files()));
    let library = folder.join(format!("{family}{inputs}.so"));
    // A link that fails can take a minute to do so.
    let failure = library.with_extension("failed");
    let stored =
        || if library.is_file() { Some(Ok(library.clone())) } else { fs::read_to_string(&failure).ok().map(Err) };
    if let Some(stored) = stored() {
        return stored;
    }
    let unwritable =
        |cause| format!("the cache {} cannot be written ({cause}; XDG_CACHE_HOME moves it)", folder.display());
    // Jobs that start together wait for the first. Without locks they only repeat its work.
    let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("link.lock"))).map_err(unwritable)?;
    if let Some(stored) = lock.lock().ok().and_then(|()| stored()) {
        return stored;
    }
    Command::new(compiler())
        .arg("--version")
        .output()
        .map_err(|error| format!("`{}` cannot be run to link its C API ({error})", compiler().display()))?;
    let stale = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&family));
    stale.for_each(|entry| drop(fs::remove_file(entry.path())));
    let scratch = tempfile::tempdir_in(&folder).map_err(unwritable)?;
    let (source, linked) = (scratch.path().join("hooks.cpp"), scratch.path().join("linked.so"));
    fs::write(&source, HOOKS).map_err(unwritable)?;
    match link(layout, libraries, &source, &linked).and_then(|()| try_out(&linked, layout, true)) {
        Ok(()) => fs::rename(linked, &library).map_err(unwritable).map(|()| library),
        Err(why) => {
            let why = format!("{why} (delete {} to try again)", failure.display());
            fs::write(&failure, &why).map_err(unwritable).and(Err(why))
        }
    }
}

fn link(layout: &Layout, libraries: &Libraries, source: &Path, output: &Path) -> Result<(), String> {
    // The hooks use little of MLIR, so a library without headers may do with another version's. `try_out` decides.
    let has_headers = layout.includes.iter().any(|folder| folder.join("mlir/IR/Action.h").is_file());
    let lender =
        (!has_headers).then(|| Layout::at(&default_place())).transpose().map_err(|_| "it has no headers".to_owned())?;
    let lent = lender.iter().flat_map(|lender| &lender.libraries).flat_map(|libraries| &libraries.rest);
    let rest: Vec<&PathBuf> =
        libraries.rest.iter().chain(lent.filter(|file| file.to_string_lossy().contains("libLLVM"))).collect();
    let mut command = Command::new(compiler());
    command.args([
        "-std=c++17",
        "-O2",
        "-DNDEBUG",
        "-fPIC",
        "-fno-exceptions",
        "-fno-rtti",
        "-w",
        "-shared",
        "-Wl,-Bsymbolic,--no-as-needed",
    ]);
    lender.as_ref().unwrap_or(layout).includes.iter().for_each(|folder| _ = command.arg("-I").arg(folder));
    command
        .args(lender.is_some().then_some("-DPLUMB_LENT"))
        .arg(source)
        .arg("-o")
        .arg(output)
        .args(FROM_LLVM.map(|symbol| format!("-Wl,-u,{symbol}")));
    let real: Vec<PathBuf> = rest.iter().filter_map(|file| file.canonicalize().ok()).collect();
    let folders: std::collections::BTreeSet<&Path> =
        rest.iter().copied().chain(&real).filter_map(|file| file.parent()).collect();
    folders
        .into_iter()
        .for_each(|folder| _ = command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder).arg("-L").arg(folder));
    command.arg("-Wl,--whole-archive").args(&libraries.whole).arg("-Wl,--no-whole-archive");
    command.arg("-Wl,--start-group").args(&rest).arg("-Wl,--end-group");
    if rest.iter().any(|file| file.ends_with("libLLVMSupport.a")) {
        command.args(system_libraries(layout));
    }
    // The printer uses more of MLIR's headers, so it needs the toolchain's own. Without it, MLIR does the printing.
    let mut with_printer = Command::new(compiler());
    with_printer.args(command.get_args()).arg("-DPLUMB_PRINTER");
    let tried = has_headers.then(|| with_printer.output().ok()).flatten();
    let has_compiled = |done: &Output| !String::from_utf8_lossy(&done.stderr).contains(&*source.to_string_lossy());
    let done = tried.filter(has_compiled).map_or_else(|| command.output(), Ok).map_err(|error| error.to_string())?;
    let complaint = String::from_utf8_lossy(&done.stderr);
    let line =
        complaint.lines().find(|line| line.contains("error") || line.contains("ld:")).or(complaint.lines().next());
    if done.status.success() {
        Ok(())
    } else {
        Err(format!("its C API does not link: {:.300}", line.unwrap_or_default()))
    }
}

/// What a static LLVM needs, such as `-lz`.
fn system_libraries(layout: &Layout) -> Vec<String> {
    let config = layout
        .bin
        .as_ref()
        .and_then(|bin| Command::new(bin.join("llvm-config")).args(["--link-static", "--system-libs"]).output().ok());
    config
        .map(|done| String::from_utf8_lossy(&done.stdout).split_whitespace().map(Into::into).collect())
        .unwrap_or_default()
}

fn try_out(library: &Path, layout: &Layout, has_hooks: bool) -> Result<(), String> {
    let mut driver = LibraryDriver::new(library, &layout.version, None);
    let attempts = driver.load(SAMPLE.as_bytes(), "sample").and_then(|()| driver.trace(&Pass::new("canonicalize", "")));
    let attempts = attempts.map_err(|failure| format!("its C API does not load: {failure}"))?;
    match attempts
        .iter()
        .any(|attempt| (&*attempt.op, attempt.line) == ("arith.muli", 2) && attempt.pattern.starts_with("Mul"))
    {
        false if has_hooks => Err("its rewrite patterns cannot be seen from the C API".into()),
        _ => Ok(()),
    }
}
