//! A build of MLIR, and the choice of a driver for it.

use crate::compiler::Compiler;
use crate::driven::Driven;
use crate::driver::Driver;
use crate::fallback::{Fallback, LACKS_A_PASS};
use crate::layout::{Layout, default_place, fingerprint};
use crate::library::plugins::{Plugin, is_plugin, with_plugins};
use crate::library::{LibraryDriver, link};
use crate::meaning::{Meaning, Terms};
use crate::pipeline::Pass;
use crate::tools::ToolsDriver;
use crate::version::Version;
use plumb_coverage::{Breakpoints, Probe};
use plumb_sandbox::{Callgrind, Memcheck, ValgrindError, Writes, cache_folder, on_path};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const WHAT_WORKS: &str = "`--mlir` takes an install prefix, a CMake build folder, an `*-opt` binary or a C API library; on \
                          Debian, `scripts/setup` installs MLIR 22, which is the default";

/// What the user asks for.
#[derive(Clone, Default)]
pub struct Wish {
    /// By default MLIR 22.
    pub place: Option<PathBuf>,
    pub plugins: Vec<Plugin>,
    /// Use the `tools` driver even where the `library` driver would work.
    pub wants_tools: bool,
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    layout: Layout,
    plugins: Vec<Plugin>,
    writes: Writes,
    /// The C API as one shared library, or why the `library` driver is not used.
    library: Result<PathBuf, String>,
    /// Whether that is the second library, with MLIR's `test` dialect and passes.
    has_test_passes: bool,
    fingerprint: String,
    terms: Terms,
    breakpoints: Option<Arc<Breakpoints>>,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error("{} is a plugin, and none that is loaded can be its counterpart\n  help: load the new build with `--load-pass-plugin`; among several, it needs the same file name", .0.display())]
    NoSuchPlugin(PathBuf),
    #[error("no MLIR toolchain at {}: {missing}\n  help: {WHAT_WORKS}", .place.display())]
    NotFound { place: PathBuf, missing: String },
    #[error("{} is MLIR {version}, and the oldest that works is {}\n  help: {WHAT_WORKS}", .place.display(), Version::OLDEST)]
    TooOld { place: PathBuf, version: Version },
    #[error("cannot use {}: {why}, and it has no `mlir-opt`\n  help: {WHAT_WORKS}", .place.display())]
    NoDriver { place: PathBuf, why: String },
    #[error("{} does not work as an `*-opt` tool: {why}\n  help: it must read and print an empty module", .opt.display())]
    BrokenTool { opt: PathBuf, why: String },
    #[error(transparent)]
    Valgrind(#[from] ValgrindError),
    #[error(transparent)]
    Coverage(#[from] plumb_coverage::Error),
    #[error("cannot count instructions: {0}")]
    NoCounts(String),
}

impl Wish {
    /// With the file at `place` in the stead of a plugin, if it is a plugin. Otherwise it stands for the toolchain.
    pub fn with_baseline(mut self, place: &Path) -> Result<Self, ToolchainError> {
        let Some(path) = place.canonicalize().ok().filter(|path| is_plugin(path)) else {
            return Ok(Self { place: Some(place.into()), ..self });
        };
        let is_the_only_one = self.plugins.iter().all(|plugin| plugin.path == self.plugins[0].path);
        let is_replaced = |plugin: &&mut Plugin| is_the_only_one || plugin.path.file_name() == path.file_name();
        let replaced: Vec<&mut Plugin> = self.plugins.iter_mut().filter(is_replaced).collect();
        if replaced.is_empty() {
            return Err(ToolchainError::NoSuchPlugin(place.into()));
        }
        for plugin in replaced {
            plugin.path = path.clone();
        }
        Ok(self)
    }
}

impl Toolchain {
    pub fn locate(place: Option<&Path>) -> Result<Self, ToolchainError> {
        Self::open(Wish { place: place.map(Into::into), ..Wish::default() })
    }

    /// Those with an `*-opt` binary that are on the PATH or that `scripts/toolchains` has installed, with the `tools` driver.
    pub fn installed() -> impl Iterator<Item = Self> {
        let on_the_path = (Version::OLDEST..Version::OLDEST + 20)
            .map(|major| format!("mlir-opt-{major}"))
            .chain(["mlir-opt".into(), "iree-opt".into()]);
        let mut folders: Vec<_> = cache_folder()
            .join("toolchains")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        folders.sort();
        let in_the_cache =
            folders.into_iter().flat_map(|folder| [folder.join("iree/compiler/_mlir_libs/iree-opt"), folder]);
        let places = on_the_path.filter_map(|name| on_path(&name)).chain(in_the_cache);
        places.filter_map(|place| Self::open(Wish { place: Some(place), wants_tools: true, ..Wish::default() }).ok())
    }

    /// The first time for a toolchain, and after it has changed, this links its C API, which takes a few seconds.
    pub fn open(Wish { place, plugins, wants_tools }: Wish) -> Result<Self, ToolchainError> {
        let place = place.unwrap_or_else(default_place);
        let layout =
            Layout::at(&place).map_err(|missing| ToolchainError::NotFound { place: place.clone(), missing })?;
        if layout.version.is_too_old() {
            return Err(ToolchainError::TooOld { place, version: layout.version });
        }
        let library = match &layout.libraries {
            _ if wants_tools => Err("the `tools` driver was asked for".into()),
            Ok(libraries) => {
                link::shared_library(&layout, libraries).and_then(|library| with_plugins(library, &layout, &plugins))
            }
            Err(missing) => Err(missing.clone()),
        };
        if let (Err(why), None) = (&library, &layout.opt) {
            return Err(ToolchainError::NoDriver { place, why: why.clone() });
        }
        let mut toolchain = Self {
            layout,
            plugins,
            writes: Writes::Anywhere,
            library,
            has_test_passes: false,
            fingerprint: String::new(),
            terms: Terms::default(),
            breakpoints: None,
        };
        toolchain.fingerprint = toolchain.fingerprint_now();
        Ok(toolchain)
    }

    /// The same toolchain for programs from a user's file. Its processes can write only in the scratch folder.
    pub fn confined(self) -> Self {
        Self { writes: Writes::ScratchOnly, ..self }
    }

    pub fn on_terms(self, terms: Terms) -> Self {
        Self { terms, ..self }
    }

    pub(crate) fn with_breakpoints(&self, breakpoints: Arc<Breakpoints>) -> Self {
        Self { breakpoints: Some(breakpoints), ..self.clone() }
    }

    /// Whether MLIR's code is in shared libraries.
    pub(crate) fn is_shared(&self) -> bool {
        let is_of_mlir = |name: &str| name.starts_with("libMLIR") && name.ends_with(".a");
        let files = self.layout.libraries.iter().flat_map(|libraries| &libraries.rest);
        !files.filter_map(|file| file.file_name()?.to_str()).any(is_of_mlir)
    }

    /// With reference passes, this starts a compiler for them.
    pub fn meaning(&self) -> Result<Meaning, ToolchainError> {
        let compiler = (!self.terms.reference.is_empty()).then(|| self.compiler(None)).transpose()?;
        Ok(Meaning::new(self.terms.clone(), compiler))
    }

    pub fn writes(&self) -> Writes {
        self.writes
    }

    /// With the best driver that works, perhaps under memcheck.
    pub fn compiler(&self, memcheck: Option<&Memcheck>) -> Result<Box<dyn Compiler>, ToolchainError> {
        let probe = self.breakpoints.as_ref().filter(|_| memcheck.is_none()).map(Probe::new).transpose()?;
        let Ok(library) = &self.library else {
            return Ok(Box::new(Driven::new(self.tools_driver(memcheck)?.with_probe(probe))));
        };
        let library = LibraryDriver::new(library, self.version(), self.writes, memcheck).with_probe(probe);
        let toolchain = self.clone();
        let memcheck = memcheck.cloned();
        let start_fuller = move || {
            let fuller = if toolchain.has_test_passes {
                toolchain.with_tools(LACKS_A_PASS)
            } else {
                toolchain.with_test_passes()
            };
            fuller.compiler(memcheck.as_ref()).ok()
        };
        Ok(Box::new(Fallback::new(library, Box::new(start_fuller))))
    }

    /// One whose costs are instructions: the `library` driver under callgrind, with `program` as its worker.
    pub fn counting_compiler(&self, program: &Path) -> Result<Box<dyn Compiler>, ToolchainError> {
        let no_library = |why| ToolchainError::NoCounts(format!("it takes the `library` driver, and {why}"));
        let driver = LibraryDriver::new(self.library.as_ref().map_err(no_library)?, self.version(), self.writes, None);
        Ok(Box::new(Driven::new(driver.under(Callgrind::locate(program)?))))
    }

    /// The same toolchain with a library that has the `test` dialect and passes, or else with the `tools` driver.
    pub fn with_test_passes(&self) -> Self {
        let library = self.library.clone().and_then(|_| link::with_tests(&self.layout));
        let library = library.and_then(|library| with_plugins(library, &self.layout, &self.plugins));
        Self { library, has_test_passes: true, ..self.clone() }
    }

    /// Whether drawing the `test-` passes leaves it the driver that it has.
    pub fn can_add_test_passes(&self) -> bool {
        self.library.is_err() || self.with_test_passes().library.is_ok()
    }

    pub fn with_tools(&self, why: &str) -> Self {
        Self { library: Err(why.into()), ..self.clone() }
    }

    /// A file for what this program has found out about this toolchain, and a stamp that changes when either is rebuilt.
    pub fn notes(&self, topic: &str) -> Option<(PathBuf, String)> {
        let program = std::env::current_exe().ok()?;
        let name = Sha256::digest(format!(
            "{program:?}{:?}{:?}{:?}{topic}",
            self.place(),
            self.plugin_flags(),
            self.why_tools()
        ));
        Some((
            cache_folder().join(format!("notes/{name:.16x}.json")),
            self.fingerprint.clone() + &fingerprint([&*program].into_iter()),
        ))
    }

    fn tools_driver(&self, memcheck: Option<&Memcheck>) -> Result<ToolsDriver, ToolchainError> {
        let no_opt = || ToolchainError::NoDriver { place: self.place().into(), why: "its library lacks a pass".into() };
        let opt = self.opt().ok_or_else(no_opt)?;
        ToolsDriver::new(&self.layout, opt, &self.plugin_flags(), self.writes, memcheck)
            .map_err(|why| ToolchainError::BrokenTool { opt: opt.into(), why })
    }

    /// `None` if the `library` driver is used.
    pub fn why_tools(&self) -> Option<&str> {
        self.library.as_ref().err().map(String::as_str)
    }

    /// The folder or the file that it is.
    pub fn place(&self) -> &Path {
        &self.layout.place
    }

    pub fn version(&self) -> &Version {
        &self.layout.version
    }

    /// Its `*-opt` binary, if it has one.
    pub fn opt(&self) -> Option<&Path> {
        self.layout.opt.as_deref()
    }

    /// Those that make its `*-opt` binary load the plugins.
    pub fn plugin_flags(&self) -> Vec<String> {
        self.plugins.iter().map(Plugin::flag).collect()
    }

    /// The arguments that make its `*-opt` binary run these passes. Only that binary knows how to name those of a plugin.
    pub fn opt_arguments(&self, compiler: &mut dyn Compiler, passes: &[Pass]) -> Vec<String> {
        let binary = (!self.plugins.is_empty()).then(|| self.tools_driver(None).ok()).flatten();
        let arguments = binary.map_or_else(|| compiler.arguments(passes), |mut binary| binary.arguments(passes));
        [self.plugin_flags(), arguments].concat()
    }

    /// One of its other programs, such as `mlir-translate`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.layout.tool(name)
    }

    /// The folders with its headers and its op definitions.
    pub fn includes(&self) -> &[PathBuf] {
        &self.layout.includes
    }

    /// Changes whenever the toolchain is rebuilt, and does not depend on where it lies.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// What a campaign calls this build: its version, and enough of its fingerprint to tell it from others.
    pub fn build_name(&self) -> String {
        build_name(&self.version().to_string(), &self.fingerprint)
    }

    pub fn has_changed(&self) -> bool {
        self.fingerprint_now() != self.fingerprint
    }

    fn fingerprint_now(&self) -> String {
        let plugins = self.plugins.iter().map(|plugin| &*plugin.path);
        fingerprint(self.layout.files().chain(plugins))
    }
}

/// See [`Toolchain::build_name`].
pub fn build_name(version: &str, fingerprint: &str) -> String {
    format!("{version}+{fingerprint:.8}")
}
