//! Finding the parts of a build of MLIR on disk.

use crate::version::Version;
use plumb_sandbox::{Limits, Writes, on_path, run_tool};
use sha2::{Digest, Sha256};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const DEFAULT_PREFIX: &str = "/usr/lib/llvm-22";

/// The parts of the C API that are used.
const C_API: [&str; 3] = ["libMLIRCAPIIR", "libMLIRCAPIRegisterEverything", "libMLIRCAPITarget"];

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub place: PathBuf,
    pub version: Version,
    pub opt: Option<PathBuf>,
    pub bin: Option<PathBuf>,
    pub includes: Vec<PathBuf>,
    /// Or why there are none.
    pub libraries: Result<Libraries, String>,
    /// The shared libraries beside an `*-opt` binary, which may hold all of its code.
    companions: Vec<PathBuf>,
}

/// What the C API is linked from.
#[derive(Clone, Debug)]
pub(crate) struct Libraries {
    /// Archives of which all is needed.
    pub whole: Vec<PathBuf>,
    pub rest: Vec<PathBuf>,
    /// The archives of MLIR's `test` dialect and passes.
    pub tests: Vec<PathBuf>,
}

impl Layout {
    /// Or says what was looked for.
    pub fn at(place: &Path) -> Result<Self, String> {
        let named = Some(place).filter(|place| !place.exists()).and_then(|name| on_path(name.to_str()?));
        let place = named.as_deref().unwrap_or(place);
        let real = place.canonicalize().map_err(|error| error.to_string())?;
        let (name, folder) = (real.file_name().unwrap_or_default().to_string_lossy(), real.parent().unwrap_or(&real));
        let prefix = folder.parent().unwrap_or(folder);
        let mut layout = if real.is_dir() {
            Self::of_prefix(if name == "bin" && !real.join("bin").exists() { folder } else { &real })
        } else if name.contains(".so") {
            let (libraries, own) = (
                Ok(Libraries { whole: Vec::new(), rest: vec![real.clone()], tests: Vec::new() }),
                Self::of_prefix(prefix),
            );
            let own = Self { libraries, place: real.clone(), ..own };
            if own.includes.is_empty() { Self { opt: None, bin: None, ..own } } else { own }
        } else if real.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 == 0) {
            return Err("it is no folder, no program and no shared library".into());
        } else if real == prefix.join("bin/mlir-opt") && is_elf(&real) {
            Self::of_prefix(prefix)
        } else {
            // The link may be what a program goes by, so it is not followed.
            let opt = std::path::absolute(place).unwrap_or(real.clone());
            let libraries = Err(format!("`{name}` may have passes that no library has"));
            let companions = [files(folder, "lib", ".so"), files(&prefix.join("lib"), "libMLIR", ".so")].concat();
            Self {
                place: opt.clone(),
                opt: Some(opt),
                bin: Some(folder.into()),
                libraries,
                companions,
                ..Self::of_prefix(prefix)
            }
        };
        if let (None, Err(missing)) = (&layout.opt, &layout.libraries) {
            return Err(format!("there is no bin/mlir-opt, and {missing}"));
        }
        layout.version = layout.find_version(&name);
        Ok(layout)
    }

    /// An install prefix or a build folder.
    fn of_prefix(prefix: &Path) -> Self {
        let lib = ["lib", "lib64"]
            .map(|name| prefix.join(name))
            .into_iter()
            .find(|lib| !files(lib, "libMLIR", "").is_empty());
        let (lib, bin) = (lib.unwrap_or_else(|| prefix.join("lib")), prefix.join("bin"));
        // In a build folder, the headers are partly generated there and partly in the sources.
        let configured = ["mlir/MLIRConfig.cmake", "llvm/LLVMConfig.cmake"]
            .iter()
            .flat_map(|file| include_dirs(&lib.join("cmake").join(file)));
        let mut includes: Vec<PathBuf> =
            [prefix.join("include"), prefix.join("tools/mlir/include")].into_iter().chain(configured).collect();
        includes.retain(|folder| folder.join("mlir").is_dir() || folder.join("llvm").is_dir());
        Self {
            place: prefix.into(),
            version: Version::default(),
            opt: Some(bin.join("mlir-opt")).filter(|opt| opt.is_file()),
            bin: Some(bin),
            includes,
            libraries: Libraries::within(&lib),
            companions: files(&lib, "libMLIR", ".so"),
        }
    }

    /// From a library's name, from the headers, or from the binary itself.
    fn find_version(&self, name: &str) -> Version {
        let in_name = || Some(name.split_once(".so.")?.1.to_owned()).filter(|version| version.contains('.'));
        let in_headers = || {
            let header = self
                .includes
                .iter()
                .find_map(|folder| std::fs::read_to_string(folder.join("llvm/Config/llvm-config.h")).ok())?;
            Some(
                header
                    .lines()
                    .find_map(|line| line.strip_prefix("#define LLVM_VERSION_STRING"))?
                    .trim()
                    .trim_matches('"')
                    .to_owned(),
            )
        };
        let printed = || {
            let done =
                run_tool(Command::new(self.opt.as_ref()?).arg("--version"), b"", Limits::default(), Writes::Anywhere)
                    .ok()?;
            Some(done.stdout.split_once("LLVM version ")?.1.split_whitespace().next()?.to_owned())
        };
        let found = if self.libraries.is_ok() { in_headers().or_else(in_name).or_else(printed) } else { printed() };
        found.map(Version::from).unwrap_or_default()
    }

    /// One of its other programs, such as `mlir-translate`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        Some(self.bin.as_ref()?.join(name)).filter(|path| path.is_file())
    }

    /// Those whose change is a change of the compiler.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let libraries = self.libraries.iter().flat_map(|libraries| libraries.whole.iter().chain(&libraries.rest));
        self.opt.iter().chain(libraries).chain(&self.companions).map(PathBuf::as_path)
    }
}

impl Libraries {
    /// The C API and all that it needs, whether MLIR is one shared library, many, or static.
    fn within(lib: &Path) -> Result<Self, String> {
        let part = |stem: &str, kind: &str| files(lib, &format!("{stem}{kind}"), "").into_iter().next();
        let parts: Option<Vec<PathBuf>> =
            C_API.iter().map(|stem| part(stem, ".a").or_else(|| part(stem, ".so"))).collect();
        let (whole, mut rest): (Vec<_>, Vec<_>) = match (parts, part("libMLIR-C", ".so")) {
            (Some(parts), _) => parts.into_iter().partition(|part| part.extension().is_some_and(|kind| kind == "a")),
            (None, Some(bundle)) => (Vec::new(), vec![bundle]),
            (None, None) => {
                return Err(format!("{} has no C API, which is {} or libMLIR-C.so", lib.display(), C_API.join(", ")));
            }
        };
        for family in ["libMLIR", "libLLVM"].into_iter().filter(|_| !whole.is_empty()) {
            let archives = || files(lib, family, ".a").into_iter().filter(|archive| !whole.contains(archive)).collect();
            rest.extend(part(family, ".so").map_or_else(archives, |shared| vec![shared]));
        }
        let mut tests = files(lib, "libMLIR", "Test");
        tests.retain(|file| file.extension().is_some_and(|kind| kind == "a"));
        Ok(Self { whole, rest, tests })
    }
}

/// The files in a folder whose names begin in one way and have something more in them, in order.
fn files(folder: &Path, start: &str, part: &str) -> Vec<PathBuf> {
    let is_wanted = |name: &str| name.starts_with(start) && name.contains(part);
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| is_wanted(&entry.file_name().to_string_lossy()));
    let mut found: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    found.sort();
    found
}

fn is_elf(file: &Path) -> bool {
    let mut magic = [0; 4];
    std::fs::File::open(file).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut magic)).is_ok()
        && magic == *b"\x7fELF"
}

/// The paths in a line such as `set(MLIR_INCLUDE_DIRS "/src/mlir/include;/build/tools/mlir/include")`.
fn include_dirs(config: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(config).unwrap_or_default();
    let lists = text.lines().filter_map(|line| line.split_once("_INCLUDE_DIRS \"")?.1.split('"').next());
    lists.flat_map(|list| list.split(';')).map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}

/// A hash of the names, sizes and times of some files.
pub(crate) fn fingerprint<'p>(files: impl Iterator<Item = &'p Path>) -> String {
    let mut hash = Sha256::new();
    for file in files {
        let identity = file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
        hash.update(format!("{:?}{identity:?}", file.file_name()));
    }
    format!("{:.16x}", hash.finalize())
}

pub(crate) fn default_place() -> PathBuf {
    on_path("mlir-opt-22").unwrap_or_else(|| DEFAULT_PREFIX.into())
}
