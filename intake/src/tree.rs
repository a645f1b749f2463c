//! The folder that `--mlir-print-ir-tree-dir` writes, with one dump to a file.

use crate::document::{name_of, read_bytes};
use crate::error::{Cause, Error};
use std::path::{Path, PathBuf};

/// MLIR names each folder after an op and its symbol.
const OUTERMOST: &str = "builtin_module_";

pub fn is_dump_tree(folder: &Path) -> bool {
    let is_outermost = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(OUTERMOST));
    let mut entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    folder.is_dir() && (is_outermost(folder) || entries.any(|path| path.is_dir() && is_outermost(&path)))
}

/// Its dumps as one text, in the order in which they were printed.
pub(crate) fn joined(folder: &Path) -> Result<Vec<u8>, Error> {
    let mut files = Vec::new();
    collect(folder, &mut files).map_err(|cause| Error {
        file: name_of(folder),
        line: None,
        cause: Cause::Unreadable(cause.to_string()),
    })?;
    files.sort_by_cached_key(|file| (counts(file), file.clone()));
    let mut text = Vec::new();
    for file in files {
        text.extend(read_bytes(&file)?);
        text.push(b'\n');
        if text.len() > crate::document::MAX_BYTES {
            break;
        }
    }
    Ok(text)
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), files)?;
        } else if entry.file_type()?.is_file() && !counts(&entry.path()).is_empty() {
            files.push(entry.path());
        }
    }
    Ok(())
}

/// A name such as `1_0_cse.mlir` counts the dumps of each op from the outermost in. For an op with no dump yet,
/// MLIR prints -1 as an unsigned number.
fn counts(file: &Path) -> Vec<i32> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.split('_').map_while(|count| count.parse::<u32>().ok()).map(u32::cast_signed).collect()
}
