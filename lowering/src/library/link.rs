//! Makes one shared library of a toolchain's C API and our hooks, and keeps it in the user's cache.

use super::{LibraryDriver, test_archives};
use crate::driver::Driver;
use crate::layout::{Layout, Libraries, default_place, fingerprint};
use crate::pipeline::Pass;
use plumb_sandbox::{Done, Limits, Writes, cache_folder, is_cancelled, on_path, run_tool, scratch_folder};
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Linking a static LLVM takes minutes and gigabytes.
pub(super) const LIMITS: Limits = Limits { time: Duration::from_secs(1_800), memory: u64::MAX };

const HOOKS: &str = concat!(include_str!("hooks.cpp"), include_str!("printer.cpp"), include_str!("rewrites.cpp"));

/// Nothing in the C API itself calls these, so a static link would leave them out.
const FROM_LLVM: [&str; 5] =
    ["LLVMContextCreate", "LLVMContextDispose", "LLVMPrintModuleToString", "LLVMDisposeMessage", "LLVMDisposeModule"];

const SAMPLE: &str = "func.func @f(%x: i32) -> i32 {\n  %0 = arith.muli %x, %x : i32\n  return %0 : i32\n}";

/// The library's path, or why there is none. It is linked on first use, and again whenever an input has changed.
pub(crate) fn shared_library(layout: &Layout, libraries: &Libraries) -> Result<PathBuf, String> {
    let linked = cached(layout, libraries, &[]);
    match (&linked, &libraries.rest[..]) {
        // One that is complete can do without hooks, though no pattern is then named.
        (Err(_), [complete]) if libraries.whole.is_empty() => {
            try_out(complete, layout, false).map(|()| complete.clone())
        }
        _ => linked,
    }
}

/// A second library, which also has MLIR's `test` dialect and passes. It is several times the size of the first.
pub(crate) fn with_tests(layout: &Layout) -> Result<PathBuf, String> {
    let libraries = layout.libraries.as_ref()?;
    if libraries.tests.is_empty() {
        return Err("only its `*-opt` has the `test-` passes".into());
    }
    cached(layout, libraries, &libraries.tests)
}

pub(super) fn compiler() -> OsString {
    std::env::var_os("CXX").unwrap_or_else(|| "g++".into())
}

/// Why there is no library.
enum Unlinked {
    /// Another try would fail too, and could take a minute to do so. This is kept in the cache.
    Lasting(String),
    /// The link was cut short, as by Ctrl-C, a lack of memory or a full disk.
    Passing(String),
}

/// The files of one library in the cache.
struct CacheEntry {
    library: PathBuf,
    /// It holds the length of the library, which shows one that has been cut short.
    length: PathBuf,
    failure: PathBuf,
}

impl CacheEntry {
    fn stored(&self) -> Option<Result<PathBuf, String>> {
        let written = fs::read_to_string(&self.length).ok().and_then(|length| length.parse::<u64>().ok());
        if written.is_some() && written == self.library.metadata().ok().map(|metadata| metadata.len()) {
            return Some(Ok(self.library.clone()));
        }
        fs::read_to_string(&self.failure).ok().filter(|why| !why.is_empty()).map(Err)
    }

    /// Gives its length. It does not count as stored until that is written down.
    fn store(&self, linked: &Path) -> io::Result<u64> {
        let draft = self.library.with_extension("draft");
        let length = fs::copy(linked, &draft)?;
        File::open(&draft)?.sync_all()?;
        fs::rename(draft, &self.library)?;
        Ok(length)
    }

    /// Gives the reason, and keeps it if it lasts.
    fn refuse(&self, unlinked: Unlinked) -> Result<(), String> {
        match unlinked {
            Unlinked::Lasting(why) if !is_cancelled() => {
                let noted = format!("{why} (delete {} to try again)", self.failure.display());
                Err(if fs::write(&self.failure, &noted).is_ok() { noted } else { why })
            }
            Unlinked::Lasting(why) | Unlinked::Passing(why) => Err(why),
        }
    }
}

fn cached(layout: &Layout, libraries: &Libraries, tests: &[PathBuf]) -> Result<PathBuf, String> {
    // A rebuild replaces the library of its family. That of another version of our hooks may be in use, and stays.
    let family = Sha256::digest(format!("{HOOKS}{:?}{:?}{}", compiler(), layout.place, tests.is_empty()));
    let family = format!("libmlir-c-{family:.12x}-");
    let folder = cache_folder();
    let library =
        folder.join(format!("{family}{}.so", fingerprint(layout.files().chain(tests.iter().map(PathBuf::as_path)))));
    let entry =
        CacheEntry { length: library.with_extension("length"), failure: library.with_extension("failed"), library };
    if let Some(stored) = entry.stored() {
        return stored;
    }
    let unwritable =
        |cause| format!("the cache {} cannot be written ({cause}; XDG_CACHE_HOME moves it)", folder.display());
    // Jobs that start together wait for the first. Without locks they only repeat its work.
    let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("link.lock"))).map_err(unwritable)?;
    if let Some(stored) = lock.lock().ok().and_then(|()| entry.stored()) {
        return stored;
    }
    if compiler().to_str().and_then(on_path).is_none() {
        return Err(format!("`{}` cannot be run to link its C API", compiler().display()));
    }
    for stale in folder.read_dir().into_iter().flatten().flatten() {
        if stale.file_name().to_string_lossy().starts_with(&family) {
            fs::remove_file(stale.path()).map_err(unwritable)?;
        }
    }
    tracing::info!("linking the C API of {}", layout.place.display());
    let scratch = tempfile::tempdir_in(scratch_folder().unwrap_or(&folder)).map_err(unwritable)?;
    let source = scratch.path().join("hooks.cpp");
    let linked = scratch.path().join("linked.so");
    let registration = if tests.is_empty() { String::new() } else { test_archives::registration(tests)? };
    fs::write(&source, format!("{HOOKS}{registration}")).map_err(unwritable)?;
    let libraries = Libraries { rest: [tests, &libraries.rest].concat(), ..libraries.clone() };
    link(layout, &libraries, &source, &linked).or_else(|unlinked| entry.refuse(unlinked))?;
    // The scratch folder may be on a file system that loads no code, so the library is tried out in the cache.
    let length = entry.store(&linked).map_err(unwritable)?;
    try_out(&entry.library, layout, true).or_else(|why| entry.refuse(Unlinked::Lasting(why)))?;
    fs::write(&entry.length, length.to_string()).map_err(unwritable)?;
    Ok(entry.library)
}

fn link(layout: &Layout, libraries: &Libraries, source: &Path, output: &Path) -> Result<(), Unlinked> {
    // The hooks use little of MLIR, so a library without headers may do with another version's. `try_out` decides.
    let has_headers = layout.includes.iter().any(|folder| folder.join("mlir/IR/Action.h").is_file());
    let lender = (!has_headers)
        .then(|| Layout::at(&default_place()))
        .transpose()
        .map_err(|_| Unlinked::Lasting("it has no headers".into()))?;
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
    // The printer and the log of rewrites use more of MLIR's headers, so they need the toolchain's own. Without them,
    // MLIR does the printing.
    let mut with_printer = Command::new(compiler());
    with_printer.args(command.get_args()).arg("-DPLUMB_OWN_HEADERS");
    let run = |command: &mut Command| {
        run_tool(command, b"", LIMITS, Writes::Anywhere).map_err(|error| Unlinked::Passing(error.to_string()))
    };
    let has_compiled = |done: &Done| !done.stderr.contains(&*source.to_string_lossy());
    let done = match has_headers.then(|| run(&mut with_printer)).transpose()?.filter(has_compiled) {
        Some(done) => done,
        None => run(&mut command)?,
    };
    let mut lines = done.stderr.lines();
    let complaint = lines.clone().find(|line| line.contains("error") || line.contains("ld:")).or(lines.next());
    let why = format!("its C API does not link: {:.300}", complaint.unwrap_or_default());
    // The compiler's driver exits with 1 also when one of its own programs was killed, or could not write.
    let was_cut_short = ["signal", "Killed", "No space left", "memory"].iter().any(|sign| done.stderr.contains(sign));
    match done.end {
        Ok(true) => Ok(()),
        Ok(false) if !was_cut_short => Err(Unlinked::Lasting(why)),
        Ok(false) => Err(Unlinked::Passing(why)),
        Err(death) => Err(Unlinked::Passing(format!("`{}` {death} while linking its C API", compiler().display()))),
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

pub(super) fn try_out(library: &Path, layout: &Layout, has_hooks: bool) -> Result<(), String> {
    let mut driver = LibraryDriver::new(library, &layout.version, Writes::Anywhere, None);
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
