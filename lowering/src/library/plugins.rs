//! Loading a user's pass and dialect plugins into the `library` driver.
//!
//! A plugin leaves MLIR's symbols to the program that loads it, and ours has another LLVM among its own. So a small
//! library is linked that depends on the C API, on MLIR and on the plugins, in that order. It takes the C API's place.

use super::link::{LIMITS, compiler, try_out};
use crate::layout::Layout;
use object::{Export, Object, ReadCache};
use plumb_sandbox::{Writes, run_tool, scratch_folder};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const LOADER: &str = include_str!("plugins.c");

#[derive(Clone, Debug)]
pub struct Plugin {
    pub kind: PluginKind,
    /// It is absolute.
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PluginKind {
    Pass,
    Dialect,
}

impl Plugin {
    /// What makes an `*-opt` binary load it.
    pub fn flag(&self) -> String {
        let kind = if self.kind == PluginKind::Pass { "pass" } else { "dialect" };
        format!("--load-{kind}-plugin={}", self.path.display())
    }

    /// The call in C that registers it.
    fn registration(&self) -> String {
        let path: String = self.path.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
        format!("load(\"{path}\", \"mlirGet{:?}PluginInfo\", registry)", self.kind)
    }
}

/// Whether the file is a shared library with the entry point of either kind of plugin.
pub(crate) fn is_plugin(path: &Path) -> bool {
    let Ok(file) = File::open(path).map(ReadCache::new) else { return false };
    let is_entry = |export: &Export| matches!(export.name(), b"mlirGetPassPluginInfo" | b"mlirGetDialectPluginInfo");
    object::File::parse(&file).and_then(|library| library.exports()).is_ok_and(|exports| exports.iter().any(is_entry))
}

/// A library in the scratch folder that is `library` with these plugins, or why there is none.
pub(crate) fn with_plugins(library: PathBuf, layout: &Layout, plugins: &[Plugin]) -> Result<PathBuf, String> {
    if plugins.is_empty() {
        return Ok(library);
    }
    let linked = link(&library, layout, plugins).and_then(|linked| try_out(&linked, layout, false).map(|()| linked));
    linked.map_err(|why| format!("a plugin does not load into its C API ({why:.300})"))
}

fn link(library: &Path, layout: &Layout, plugins: &[Plugin]) -> Result<PathBuf, String> {
    let scratch = scratch_folder().map_err(|error| error.to_string())?;
    let output = tempfile::tempdir_in(scratch).map_err(|error| error.to_string())?.keep().join("plugins.so");
    let is_shared = |file: &&PathBuf| file.extension().is_none_or(|extension| extension != "a");
    let of_mlir = layout.libraries.iter().flat_map(|libraries| &libraries.rest).filter(is_shared).map(PathBuf::as_path);
    let mut command = Command::new(compiler());
    command.args(["-shared", "-fPIC", "-w", "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed", "-o"]).arg(&output);
    for file in [library].into_iter().chain(of_mlir).chain(plugins.iter().map(|plugin| &*plugin.path)) {
        command.arg(file).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(file.parent().unwrap_or(file));
    }
    let registrations: Vec<String> = plugins.iter().map(Plugin::registration).collect();
    let source = format!("#define REGISTER_ALL {}\n{LOADER}", registrations.join(" && "));
    let done =
        run_tool(&mut command, source.as_bytes(), LIMITS, Writes::Anywhere).map_err(|error| error.to_string())?;
    match done.end {
        Ok(true) => Ok(output),
        _ => Err(done.stderr.lines().next().unwrap_or("it does not link").into()),
    }
}
