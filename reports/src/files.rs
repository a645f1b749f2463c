//! Reading and writing the files of a folder, so that no crash leaves half of one.

use crate::migration::Stored;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The version of the files that this release writes, and the newest that it reads.
const FORMAT: u32 = 1;

/// Before the name of what is still being written.
pub(crate) const DRAFT: &str = ".draft";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{}: {cause}{}", .path.display(), remedy(cause))]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged: {cause}", .path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} has format {format}, and this release reads up to {FORMAT}\n  help: use a newer mlir-plumb, or another folder", .path.display())]
    Newer { path: PathBuf, format: u32 },
    #[error("another campaign is running in {}\n  help: choose another folder with `--out`", .0.display())]
    Busy(PathBuf),
}

fn remedy(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "\n  help: what has been announced is saved; make room, and run the same command again"
        }
        _ => "",
    }
}

pub(crate) fn damaged(path: &Path, cause: impl ToString) -> StoreError {
    StoreError::Damaged { path: path.into(), cause: cause.to_string() }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn at<T>(path: &Path, result: io::Result<T>) -> Result<T, StoreError> {
    result.map_err(|cause| StoreError::Io { path: path.into(), cause })
}

pub(crate) fn json(content: &impl Serialize) -> String {
    serde_json::to_string_pretty(&Versioned { format: FORMAT, content }).unwrap_or_default() + "\n"
}

pub(crate) fn read<T: Stored>(path: &Path) -> Result<T, StoreError> {
    let bytes = at(path, fs::read(path))?;
    let (text, _) = plumb_intake::decode(&bytes);
    let Versioned { format, mut content } = serde_json::from_str(&text).map_err(|cause| damaged(path, cause))?;
    if format > FORMAT {
        return Err(StoreError::Newer { path: path.into(), format });
    }
    T::migrate(&mut content);
    serde_json::from_value(content.into()).map_err(|cause| damaged(path, cause))
}

/// After a crash or a power cut, the file has either its old contents or the new.
pub(crate) fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), StoreError> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let mut draft = tempfile::Builder::new().prefix(DRAFT).make_in(folder, |path| File::create_new(path))?;
        draft.as_file_mut().write_all(contents.as_ref())?;
        if contents.as_ref().starts_with(b"#!") {
            draft.as_file().set_permissions(fs::Permissions::from_mode(0o755))?;
        }
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    at(path, write())
}

/// Makes the names in a folder outlast a power cut.
pub(crate) fn sync(folder: &Path) -> Result<(), StoreError> {
    at(folder, File::open(folder).and_then(|folder| folder.sync_all()))
}
