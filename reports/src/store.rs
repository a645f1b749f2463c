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

    /// Opens a folder of findings, if that is what it is. Nothing is written.
    pub fn existing(folder: &Path) -> Option<Self> {
        let store = Self { folder: folder.into() };
        let holds_finding = |entry: fs::DirEntry| entry.path().join(FINDING).is_file();
        let holds_findings =
            store.findings_folder().read_dir().is_ok_and(|entries| entries.flatten().any(holds_finding));
        (holds_findings || folder.join(STATE).is_file()).then_some(store)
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
        let mut folders: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
        folders.sort();
        Ok(folders.iter().map(|folder| read_finding(folder)).collect())
    }

    /// Adds a finding, or else its hits, its other ids and any missing files to the one with its id. Gives what is stored.
    pub fn record(&self, mut finding: Finding, files: &[(&str, String)]) -> Result<Finding, StoreError> {
        let stored = read_finding(&self.findings_folder().join(&finding.id));
        self.add(&mut finding, files)?;
        let Ok(mut stored) = stored else { return self.update(&finding).map(|()| finding) };
        finding.merged.iter().for_each(|id| stored.merge(id));
        (stored.hits, stored.known) = (stored.hits + finding.hits, finding.known);
        stored.reduced = stored.reduced.or(finding.reduced);
        self.update(&stored).map(|()| stored)
    }

    /// Puts `reduced` in place of the stored finding that it came from, whose folder moves into its `merged/`.
    pub fn supersede(&self, old: &Finding, reduced: Finding, files: &[(&str, String)]) -> Result<Finding, StoreError> {
        let hits = if reduced.id == old.id { 0 } else { old.hits };
        let stored = self.record(Finding { hits, seed: old.seed, first_case: old.first_case, ..reduced }, files)?;
        if stored.id == old.id {
            // The sides that it has are those of the original.
            let sides = files.iter().filter(|file| file.0 != "original.mlir");
            sides.into_iter().try_for_each(|(name, text)| replace(&Path::new(&stored.dir).join(name), text))?;
        } else {
            let merged = Path::new(&stored.dir).join("merged");
            let place = (1..).map(|copy| merged.join(format!("{}.{copy}", old.id))).find(|place| !place.exists());
            at(&merged, fs::create_dir_all(&merged).and_then(|()| fs::rename(&old.dir, place.unwrap_or_default())))?;
        }
        Ok(stored)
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

/// Reads the folder of one finding.
pub fn read_finding(folder: &Path) -> Result<Finding, StoreError> {
    let (path, dir) = (folder.join(FINDING), folder.display().to_string());
    let finding: Finding = read(&path)?;
    // An id names a folder.
    if finding.id.is_empty() || !finding.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err(StoreError::Damaged {
            path,
            cause: serde::de::Error::custom("its id is not letters, digits and hyphens"),
        });
    }
    Ok(Finding { dir, ..finding })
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
