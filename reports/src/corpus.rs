//! A campaign's `corpus/`: each case that has reached new code of the compiler, as a file for the stock tools.
//!
//! Its last line is a comment with what a guide needs to take the case up again.

use crate::files::{at, replace};
use crate::store::CORPUS;
use crate::{Series, Store, StoreError};
use plumb_generator::Parent;
use plumb_lowering::Pipeline;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs;
use std::path::{Path, PathBuf};

const NOTE: &str = "\n// for mlir-plumb: ";

pub struct Corpus {
    folder: PathBuf,
    /// How the names begin of those files that are of the kind of program and of the passes that the series has.
    prefix: String,
}

/// One file of a corpus.
pub struct KeptCase {
    pub parent: Parent,
    /// Its optimizations and its lowering.
    pub passes: Pipeline,
    has_a_fault: bool,
}

#[derive(Serialize, Deserialize)]
struct Note<P> {
    has_a_fault: bool,
    #[serde(flatten)]
    parent: P,
}

impl Store {
    pub fn corpus(&self, series: &Series) -> Corpus {
        let kind = serde_json::to_string(&(&series.focus, &series.passes, &series.corpus)).unwrap_or_default();
        Corpus { folder: self.folder().join(CORPUS), prefix: format!("{:.4x}-", Sha256::digest(kind)) }
    }
}

impl Corpus {
    /// `flags` are the whole pipeline, quoted for a shell.
    pub fn add(&self, flags: &str, parent: &Parent, has_a_fault: bool) -> Result<(), StoreError> {
        let case = format!("// passes: {flags}\n{}", parent.program.trim_end());
        let path = self.folder.join(format!("{}{:.12x}.mlir", self.prefix, Sha256::digest(&case)));
        let note = serde_json::to_string(&Note { has_a_fault, parent }).unwrap_or_default();
        at(&self.folder, fs::create_dir_all(&self.folder))?;
        replace(&path, format!("{case}{NOTE}{note}\n"))
    }

    /// Those of this series that are worth mutating.
    pub fn parents(&self) -> impl Iterator<Item = Parent> {
        let kept = self.files().into_iter().filter_map(|path| KeptCase::read(&path));
        kept.filter(|kept| !kept.has_a_fault).map(|kept| kept.parent)
    }

    /// Those of this series.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let own = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&self.prefix));
        let mut paths: Vec<PathBuf> = own.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }
}

impl KeptCase {
    /// `None` for a file that has lost its first or its last line.
    pub fn read(path: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        let (program, note) = text.rsplit_once(NOTE)?;
        let Note::<Parent> { has_a_fault, parent } = serde_json::from_str(note).ok()?;
        let passes = program.lines().next()?.strip_prefix("// passes:")?.parse().ok()?;
        Some(Self { parent: Parent { program: program.into(), ..parent }, passes, has_a_fault })
    }
}
