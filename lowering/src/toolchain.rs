//! Finding an MLIR installation.

use std::path::{Path, PathBuf};

const DEFAULT_PREFIX: &str = "/usr/lib/llvm-22";
const INSTALL: &str = "on Debian, `scripts/setup` or `apt-get install mlir-22-tools libmlir-22-dev llvm-22-dev g++` \
                       installs MLIR 22; `--mlir` names another installation";

/// The static archives that hold the part of the C API that is used.
const C_API_ARCHIVES: [&str; 3] = ["libMLIRCAPIIR.a", "libMLIRCAPIRegisterEverything.a", "libMLIRCAPITarget.a"];

#[derive(Clone, Debug)]
pub struct Toolchain {
    prefix: PathBuf,
    version: String,
    shared_libraries: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error("no MLIR installation at {}: {missing}\n  help: {INSTALL}", .place.display())]
    NotFound { place: PathBuf, missing: String },
    #[error("cannot link MLIR's C API from {}: {cause}\n  help: {INSTALL}", .prefix.display())]
    Link { prefix: PathBuf, cause: String },
    #[error("cannot write to the cache {}: {cause}\n  help: set XDG_CACHE_HOME to a folder that you can write to", .folder.display())]
    Cache { folder: PathBuf, cause: std::io::Error },
}

impl Toolchain {
    /// Opens an install prefix, or the one whose `bin` holds this `*-opt` binary. The default is MLIR 22.
    pub fn locate(place: Option<&Path>) -> Result<Self, ToolchainError> {
        let place = place.map_or_else(default_place, Path::to_owned);
        let not_found = |missing: String| ToolchainError::NotFound { place: place.clone(), missing };
        let real = place.canonicalize().map_err(|error| not_found(error.to_string()))?;
        let prefix = if real.is_dir() { &real } else { real.ancestors().nth(2).unwrap_or(&real) };
        let lib = prefix.join("lib");
        let shared =
            |stem| shared_library(&lib, stem).ok_or_else(|| not_found(format!("{} has no {stem}", lib.display())));
        let shared_libraries = vec![shared("libMLIR.so")?, shared("libLLVM.so")?];
        let toolchain = Self { prefix: prefix.to_owned(), version: version(prefix), shared_libraries };
        let missing = toolchain.archives().find(|archive| !archive.is_file());
        missing.map_or(Ok(toolchain), |archive| Err(not_found(format!("{} is missing", archive.display()))))
    }

    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// Such as `22.1.8`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// One of the toolchain's programs, such as `mlir-opt`, if it is installed.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        Some(self.prefix.join("bin").join(name)).filter(|path| path.is_file())
    }

    pub(crate) fn archives(&self) -> impl Iterator<Item = PathBuf> {
        C_API_ARCHIVES.iter().map(|name| self.prefix.join("lib").join(name))
    }

    pub(crate) fn shared_libraries(&self) -> &[PathBuf] {
        &self.shared_libraries
    }
}

fn default_place() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).map(|folder| folder.join("mlir-opt-22")).find(|tool| tool.is_file());
    on_path.unwrap_or_else(|| DEFAULT_PREFIX.into())
}

/// Some builds have only the name with a version, such as `libMLIR.so.21.1`.
fn shared_library(folder: &Path, stem: &str) -> Option<PathBuf> {
    let entries =
        folder.read_dir().ok()?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(stem));
    entries.map(|entry| entry.path()).filter(|path| path.is_file()).min()
}

fn version(prefix: &Path) -> String {
    let header = std::fs::read_to_string(prefix.join("include/llvm/Config/llvm-config.h")).unwrap_or_default();
    let defined = header.lines().find_map(|line| line.strip_prefix("#define LLVM_VERSION_STRING"));
    defined.map_or("unknown", |version| version.trim().trim_matches('"')).to_owned()
}
