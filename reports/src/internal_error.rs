//! A case on which mlir-plumb itself has failed, as a campaign's `errors/` keeps it.

use crate::files::{at, replace};
use crate::{Store, StoreError};
use std::path::PathBuf;

/// It bounds the use of the disk, if every case fails.
const MOST_SAVED: usize = 1_000;

pub struct InternalError {
    /// What tells the case from others, such as `seed-1-case-42`. It is a safe name for a file.
    pub name: String,
    pub message: String,
    /// The name and the contents of a file with the case, unless making that is what has failed.
    pub case: Option<(&'static str, Vec<u8>)>,
}

impl InternalError {
    /// Gives the folder, unless there are too many already.
    pub fn save(&self, store: &Store) -> Result<Option<PathBuf>, StoreError> {
        let errors = store.folder().join("errors");
        if errors.read_dir().is_ok_and(|entries| entries.count() >= MOST_SAVED) {
            return Ok(None);
        }
        let folder = errors.join(&self.name);
        at(&folder, std::fs::create_dir_all(&folder))?;
        if let Some((name, contents)) = &self.case {
            replace(&folder.join(name), contents)?;
        }
        replace(&folder.join("error.txt"), format!("{}\n{}\n", self.name, self.message))?;
        Ok(Some(folder))
    }
}
