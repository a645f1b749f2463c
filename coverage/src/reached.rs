//! All that a campaign has reached of the compiler.

use crate::blocks::Code;
use crate::probe::Hit;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reached {
    /// By the identity of their code.
    pub(crate) files: BTreeMap<u64, ReachedFile>,
    pub tried: BTreeSet<String>,
    /// Patterns and folders.
    pub applied: BTreeSet<String>,
    /// Hashes of the names.
    pairs: BTreeSet<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ReachedFile {
    pub path: PathBuf,
    pub blocks: BTreeSet<u32>,
    pub blocks_in_all: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub blocks: u64,
    pub blocks_in_all: u64,
    pub patterns_tried: u64,
    pub patterns_applied: u64,
    pub folders_applied: u64,
    pub pairs: u64,
}

/// What a case was the first to reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gain {
    pub blocks: usize,
    /// Patterns and folders that it had applied.
    pub rewrites: usize,
    pub pairs: usize,
}

/// How the name of a folder begins. The op's name follows.
const FOLDER: &str = "fold ";

impl Reached {
    /// Gives those of its blocks that have been reached.
    pub(crate) fn note_file(&mut self, path: &Path, code: &Code) -> &BTreeSet<u32> {
        let file = self.files.entry(code.identity()).or_default();
        file.path = path.into();
        file.blocks_in_all = code.blocks.len() as u64;
        &file.blocks
    }

    pub fn insert(&mut self, hits: &[Hit]) -> Gain {
        let mut gain = Gain::default();
        for hit in hits {
            match hit {
                Hit::Block(block) => {
                    let is_new = self.files.get_mut(&block.code).is_some_and(|file| file.blocks.insert(block.offset));
                    gain.blocks += usize::from(is_new);
                }
                Hit::Tried(pattern) => drop(self.tried.insert(pattern.clone())),
                Hit::Applied(rewrite) => gain.rewrites += usize::from(self.applied.insert(rewrite.clone())),
                Hit::Pair(first, second) => {
                    gain.pairs += usize::from(self.pairs.insert(FxBuildHasher.hash_one((first, second))))
                }
                Hit::Loaded(_) => {}
            }
        }
        gain
    }

    pub fn add(&mut self, other: Self) {
        for (identity, mut file) in other.files {
            let own = self.files.entry(identity).or_default();
            file.blocks.append(&mut own.blocks);
            *own = file;
        }
        self.tried.extend(other.tried);
        self.applied.extend(other.applied);
        self.pairs.extend(other.pairs);
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.tried.is_empty()
    }

    pub fn totals(&self) -> Totals {
        let folders = self.applied.iter().filter(|name| name.starts_with(FOLDER)).count() as u64;
        Totals {
            blocks: self.files.values().map(|file| file.blocks.len() as u64).sum(),
            blocks_in_all: self.files.values().map(|file| file.blocks_in_all).sum(),
            patterns_tried: self.tried.len() as u64,
            patterns_applied: self.applied.len() as u64 - folders,
            folders_applied: folders,
            pairs: self.pairs.len() as u64,
        }
    }
}

impl Gain {
    /// Whether it has run code of the compiler that no case had. A pair is only a new way to combine old code.
    pub fn has_code(self) -> bool {
        self.blocks + self.rewrites > 0
    }
}
