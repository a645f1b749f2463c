//! Reading a user's programs with the toolchain, and refusing what a stranger's file must not do.

use anyhow::{Context, Result, anyhow, bail};
use plumb_check::npy::Array;
use plumb_check::{Error, Tools};
use plumb_intake::{Command, Document};
use plumb_ir::Module;
use plumb_lowering::{Toolchain, file_option_in_module, file_option_in_passes};
use plumb_oracle::EntryError;
use plumb_sandbox::Limits;
use std::path::Path;

/// What lit's `REQUIRES`, `UNSUPPORTED` and `XFAIL` find here, besides the host's architecture.
const LIT_FEATURES: [&str; 9] = [
    "amdgpu-registered-target",
    "host-supports-jit",
    "linux",
    "native",
    "nvptx-registered-target",
    "shell",
    "spirv-registered-target",
    "system-linux",
    "x86-registered-target",
];

/// How far a user's files are trusted.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Trust {
    /// Let the files' own options name files, and let the compiler write outside its scratch folder
    #[arg(long)]
    pub trust_files: bool,
}

impl Trust {
    /// The toolchain as it is to handle the files.
    pub fn toolchain(self, toolchain: Toolchain) -> Toolchain {
        if self.trust_files { toolchain } else { toolchain.confined() }
    }

    pub fn ensure_harmless_module(self, module: &Module, file: &str) -> Result<()> {
        match file_option_in_module(module).filter(|_| !self.trust_files) {
            Some(option) => bail!(
                "{file}:{}: {option}\n  help: if you trust this file, add `--trust-files`",
                option.line.unwrap_or(1)
            ),
            None => Ok(()),
        }
    }

    /// The passes that the user has given, which have no line, are their own.
    pub fn ensure_harmless_command(self, command: &Command, file: &str) -> Result<()> {
        match file_option_in_passes(&command.passes).filter(|_| !self.trust_files && command.line > 0) {
            Some(option) => {
                bail!("{file}:{}: {option}\n  help: if you trust this file, add `--trust-files`", command.line)
            }
            None => Ok(()),
        }
    }
}

/// `-` is standard input.
pub fn document(path: &Path) -> Result<Document> {
    let arch = std::env::consts::ARCH;
    let of_the_host = [format!("target={arch}-unknown-linux-gnu"), format!("{arch}-linux")];
    let features: Vec<&str> = of_the_host.iter().map(String::as_str).chain(LIT_FEATURES).collect();
    Ok(Document::read(path, &features)?)
}

/// A `.npy` file.
pub fn array(path: &Path) -> Result<Array> {
    let bytes = plumb_intake::read_bytes(path)?;
    Array::parse(plumb_intake::name_of(path), &bytes).with_context(|| format!("cannot read {}", path.display()))
}

/// Each program gets a context of its own, as it does under `--split-input-file`.
pub fn module(tools: &mut Tools, source: &[u8], file: &str) -> Result<Module> {
    tools.compiler.restart();
    tools.read(source, file).map_err(|error| {
        let reader = matches!(error, Error::Source(_)).then(|| other_version_that_reads(tools, source)).flatten();
        match reader {
            Some(other) => anyhow!(
                "{error}\n  help: this is the syntax of another MLIR version; MLIR {} reads it, with `--mlir {}`",
                other.version(),
                other.place().display()
            ),
            None => with_remedy(file, error),
        }
    })
}

fn other_version_that_reads(tools: &Tools, source: &[u8]) -> Option<Toolchain> {
    let reads = |toolchain: &Toolchain| {
        toolchain.compiler(None).is_ok_and(|mut compiler| compiler.parse(source, "", Limits::default()).is_ok())
    };
    let others = Toolchain::installed().filter(|toolchain| toolchain.version() != tools.compiler.version());
    others.map(Toolchain::confined).find(reads)
}

/// Adds what to do about it. `place` is the file, or where it names its passes.
pub fn with_remedy(place: &str, error: Error) -> anyhow::Error {
    match error {
        Error::Entry(EntryError::TakesArguments { .. }) => {
            anyhow!("{place}: {error}\n  help: `check` makes inputs for such a function")
        }
        Error::Entry(_) => anyhow!("{place}: {error}\n  help: `--entry NAME` names the function to run"),
        Error::Source(_) => anyhow!("{error}\n  help: the file must parse and verify with this toolchain's `mlir-opt`"),
        Error::Pass { .. } => anyhow!("{place}: {error}\n  help: `mlir-opt --help` lists the passes and their options"),
        other => other.into(),
    }
}
