//! What a path on the command line stands for.

use anyhow::{Context, Result, ensure};
use plumb_reports::Store;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 3] = ["mlir", "mlirbc", "md"];

pub enum Target {
    File(PathBuf),
    /// What `mlir-plumb-replay` has written, or been given.
    Mismatches(PathBuf),
    /// A campaign's folder, or the folder of one finding.
    Findings(PathBuf),
}

impl Target {
    pub fn path(&self) -> &Path {
        let (Self::File(path) | Self::Mismatches(path) | Self::Findings(path)) = self;
        path
    }
}

/// A folder stands for the programs, reports, fuzzer inputs and findings in it, at any depth and in order of name.
pub fn targets(path: &Path) -> Result<Vec<Target>> {
    let mut found = Vec::new();
    collect(path, &mut found)?;
    ensure!(
        !found.is_empty(),
        "{} holds no `.{}` file, cargo-fuzz artifact or finding",
        path.display(),
        EXTENSIONS.join("`, `.")
    );
    Ok(found)
}

fn collect(path: &Path, found: &mut Vec<Target>) -> Result<()> {
    if !path.is_dir() || plumb_intake::is_dump_tree(path) {
        let is_replayed = path.extension().is_some_and(|extension| extension == "jsonl");
        found.push(if is_replayed { Target::Mismatches } else { Target::File }(path.into()));
    } else if Store::existing(path).is_some() || path.join("finding.json").is_file() {
        found.push(Target::Findings(path.into()));
    } else {
        let entries = path.read_dir().with_context(|| format!("cannot read the folder {}", path.display()))?;
        let mut entries: Vec<_> =
            entries.flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).collect();
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let is_program = path
                .extension()
                .is_some_and(|extension| EXTENSIONS.iter().any(|own| extension.eq_ignore_ascii_case(own)));
            // A link to a folder could lead in a circle, and a pipe would never end.
            if entry.file_type().is_ok_and(|kind| kind.is_dir())
                || (path.is_file() && (is_program || is_fuzzer_input(&path)))
            {
                collect(&path, found)?;
            }
        }
    }
    Ok(())
}

/// libFuzzer names an input by its SHA-1. Those of the `reader` target are text, and any other makes a case.
pub fn is_fuzzer_input(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let hash = name.rsplit('-').next().unwrap_or_default();
    hash.len() == 40
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !path.parent().is_some_and(|folder| folder.ends_with("reader"))
}
