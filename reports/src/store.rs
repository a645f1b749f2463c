//! A campaign's folder.

use crate::{Finding, State};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The version of the files that this release writes, and the newest that it reads.
const FORMAT: u32 = 1;

const STATE: &str = "campaign.json";
const FINDING: &str = "finding.json";

pub struct Store {
    folder: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{}: {cause}", .path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged: {cause}", .path.display())]
    Damaged { path: PathBuf, cause: serde_json::Error },
    #[error("{} has format {format}, and this release reads up to {FORMAT}\n  help: use a newer mlir-plumb, or another folder", .path.display())]
    Newer { path: PathBuf, format: u32 },
    #[error("another campaign is running in {}\n  help: choose another folder with `--out`", .0.display())]
    Busy(PathBuf),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

fn at<T>(path: &Path, result: io::Result<T>) -> Result<T, StoreError> {
    result.map_err(|cause| StoreError::Io { path: path.into(), cause })
}

impl Store {
    /// Opens the folder, and makes it if it is missing.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let store = Self { folder: folder.into() };
        at(folder, fs::create_dir_all(store.findings_folder())).map(|()| store)
    }

    /// Keeps other campaigns out for as long as the result lives.
    pub fn lock(&self) -> Result<File, StoreError> {
        let folder = at(&self.folder, File::open(&self.folder))?;
        // A file system without locks is no reason to refuse.
        if let Err(fs::TryLockError::WouldBlock) = folder.try_lock() {
            return Err(StoreError::Busy(self.folder.clone()));
        }
        Ok(folder)
    }

    fn findings_folder(&self) -> PathBuf {
        self.folder.join("findings")
    }

    /// `None` if no campaign has run here.
    pub fn state(&self) -> Result<Option<State>, StoreError> {
        let path = self.folder.join(STATE);
        path.exists().then(|| read(&path)).transpose()
    }

    pub fn save_state(&self, state: &State) -> Result<(), StoreError> {
        replace(&self.folder.join(STATE), &json(state))
    }

    /// Each stored finding, or what is wrong with it.
    pub fn findings(&self) -> Result<Vec<Result<Finding, StoreError>>, StoreError> {
        let entries = at(&self.folder, self.findings_folder().read_dir())?.flatten();
        let folders =
            entries.filter(|entry| entry.path().is_dir() && !entry.file_name().to_string_lossy().starts_with('.'));
        let load = |folder: PathBuf| {
            read(&folder.join(FINDING)).map(|finding| Finding { dir: folder.display().to_string(), ..finding })
        };
        Ok(folders.map(|entry| load(entry.path())).collect())
    }

    /// Writes a new finding with these files, all or nothing, and sets its `dir`.
    pub fn add(&self, finding: &mut Finding, files: &[(&str, String)]) -> Result<(), StoreError> {
        let (parent, folder) = (self.findings_folder(), self.findings_folder().join(&finding.id));
        finding.dir = folder.display().to_string();
        let draft = at(&parent, tempfile::Builder::new().prefix(".draft").tempdir_in(&parent))?;
        for (name, text) in files.iter().chain([&(FINDING, json(finding))]) {
            replace(&draft.path().join(name), text)?;
        }
        match fs::rename(draft.path(), &folder) {
            // It is recorded already. It keeps its files, and gains those that it lacks.
            Err(_) if folder.is_dir() => {
                let mut lacking = files.iter().filter(|(name, _)| !folder.join(name).exists());
                lacking.try_for_each(|(name, text)| replace(&folder.join(name), text))
            }
            renamed => at(&folder, renamed.and_then(|()| File::open(&parent)?.sync_all())),
        }
    }

    /// Writes a stored finding's `finding.json` again.
    pub fn update(&self, finding: &Finding) -> Result<(), StoreError> {
        let folder = Path::new(&finding.dir);
        // A user may delete a finding that they have dealt with.
        if folder.is_dir() { replace(&folder.join(FINDING), &json(finding)) } else { Ok(()) }
    }
}

fn json(content: &impl Serialize) -> String {
    serde_json::to_string_pretty(&Versioned { format: FORMAT, content }).unwrap_or_default() + "\n"
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, StoreError> {
    let text = at(path, fs::read_to_string(path))?;
    let (text, damaged) =
        (text.trim_start_matches('\u{feff}'), |cause| StoreError::Damaged { path: path.into(), cause });
    let Versioned::<serde::de::IgnoredAny> { format, .. } = serde_json::from_str(text).map_err(damaged)?;
    if format > FORMAT {
        return Err(StoreError::Newer { path: path.into(), format });
    }
    serde_json::from_str(text).map_err(damaged)
}

/// After a crash or a power cut, the file has either its old text or the new.
fn replace(path: &Path, text: &str) -> Result<(), StoreError> {
    let write = || {
        let mut draft = tempfile::Builder::new()
            .prefix(".draft")
            .make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        if text.starts_with("#!") {
            draft.as_file().set_permissions(fs::Permissions::from_mode(0o755))?;
        }
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    at(path, write())
}
