//! Makes one shared library of a toolchain's static C API and our hooks, and keeps it in the user's cache.

use crate::{Toolchain, ToolchainError};
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

const HOOKS: &str = include_str!("hooks.cpp");

/// The library's path. It is linked on first use, and again whenever one of its inputs has changed.
pub(super) fn shared_library(toolchain: &Toolchain) -> Result<PathBuf, ToolchainError> {
    let folder = cache_folder();
    let library = folder.join(format!("libmlir-c-{}-{}.so", toolchain.version(), fingerprint(toolchain)));
    if library.is_file() {
        return Ok(library);
    }
    let cache_error = |cause| ToolchainError::Cache { folder: folder.clone(), cause };
    std::fs::create_dir_all(&folder).map_err(cache_error)?;
    // Jobs that start together wait for the first. Without locks they only repeat its work.
    let lock = File::create(folder.join("link.lock")).map_err(cache_error)?;
    if lock.lock().is_ok() && library.is_file() {
        return Ok(library);
    }
    let scratch = tempfile::tempdir_in(&folder).map_err(cache_error)?;
    let (source, linked) = (scratch.path().join("hooks.cpp"), scratch.path().join("linked.so"));
    std::fs::write(&source, HOOKS).map_err(cache_error)?;
    link(toolchain, &source, &linked)
        .map_err(|cause| ToolchainError::Link { prefix: toolchain.prefix().into(), cause })?;
    std::fs::rename(linked, &library).map_err(cache_error)?;
    Ok(library)
}

fn cache_folder() -> PathBuf {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = set("XDG_CACHE_HOME").or_else(|| Some(set("HOME")?.join(".cache")));
    base.unwrap_or_else(|| ".cache".into()).join("mlir-plumb")
}

fn fingerprint(toolchain: &Toolchain) -> String {
    let mut hash = Sha256::new_with_prefix(HOOKS);
    for input in toolchain.archives().chain(toolchain.shared_libraries().iter().cloned()) {
        let identity = input.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
        hash.update(format!("{input:?}{identity:?}"));
    }
    format!("{:.16x}", hash.finalize())
}

fn link(toolchain: &Toolchain, source: &Path, output: &Path) -> Result<(), String> {
    let compiler = std::env::var_os("CXX").unwrap_or_else(|| OsString::from("g++"));
    let mut command = Command::new(&compiler);
    command.args(["-std=c++17", "-O1", "-DNDEBUG", "-fPIC", "-fno-exceptions", "-fno-rtti", "-w", "-shared"]);
    command.arg("-I").arg(toolchain.prefix().join("include")).arg(source).arg("-o").arg(output);
    command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(toolchain.prefix().join("lib"));
    command.arg("-Wl,--whole-archive").args(toolchain.archives()).arg("-Wl,--no-whole-archive");
    let done = command.args(toolchain.shared_libraries()).output();
    let done = done.map_err(|error| format!("cannot run `{}`: {error}", compiler.display()))?;
    if done.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&done.stderr).lines().take(6).collect::<Vec<_>>().join("\n"))
}
