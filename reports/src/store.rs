//! A campaign's folder.

use crate::files::{DRAFT, at, damaged, json, read, replace, sync};
use crate::{Features, Finding, State, StoreError};
use plumb_coverage::Reached;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub(crate) const CORPUS: &str = "corpus";
const STATE: &str = "campaign.json";
/// The same once more, since the seed and the place in its series could not be found again.
const SPARE_STATE: &str = ".campaign.json";
const FEATURES: &str = "features.bin";
const COVERAGE: &str = "coverage.bin";
const INPUTS: &str = "inputs.bin";
const FINDING: &str = "finding.json";
/// The length of each other file of a finding, as it was written.
const LENGTHS: &str = ".lengths.json";

pub struct Store {
    folder: PathBuf,
}

/// What could be read of a folder.
#[derive(Default)]
pub struct Contents {
    /// `None` if no campaign has run here.
    pub state: Option<State>,
    pub features: Features,
    pub reached: Reached,
    pub findings: Vec<Finding>,
    pub damaged: Vec<StoreError>,
}

impl Store {
    /// Opens the folder, and makes it if it is missing.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let store = Self { folder: folder.into() };
        at(folder, fs::create_dir_all(store.findings_folder())).and_then(|()| sync(folder)).map(|()| store)
    }

    /// Opens a folder of findings, if that is what it is. Nothing is written.
    pub fn existing(folder: &Path) -> Option<Self> {
        let store = Self { folder: folder.into() };
        let holds_finding = |entry: fs::DirEntry| entry.path().join(FINDING).is_file();
        let holds_findings =
            || store.findings_folder().read_dir().is_ok_and(|entries| entries.flatten().any(holds_finding));
        ([STATE, SPARE_STATE].iter().any(|name| folder.join(name).is_file()) || holds_findings()).then_some(store)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Keeps other campaigns out for as long as the result lives.
    pub fn lock(&self) -> Result<File, StoreError> {
        let lock = self.lock_by(File::try_lock)?;
        self.remove_drafts();
        Ok(lock)
    }

    /// As [`Self::lock`], for the processes of one cargo-fuzz run.
    pub fn share(&self) -> Result<File, StoreError> {
        self.lock_by(File::try_lock_shared)
    }

    fn lock_by(&self, try_lock: fn(&File) -> Result<(), fs::TryLockError>) -> Result<File, StoreError> {
        let folder = at(&self.folder, File::open(&self.folder))?;
        // A file system without locks is no reason to refuse.
        if let Err(fs::TryLockError::WouldBlock) = try_lock(&folder) {
            return Err(StoreError::Busy(self.folder.clone()));
        }
        Ok(folder)
    }

    /// Waits until no other process is writing, and keeps them out for as long as the result lives.
    pub fn turn(&self) -> Option<File> {
        File::open(self.findings_folder()).ok().filter(|folder| folder.lock().is_ok())
    }

    /// Those that a killed process has left.
    fn remove_drafts(&self) {
        let _turn = self.turn();
        for folder in [self.folder.clone(), self.folder.join(CORPUS), self.findings_folder()]
            .into_iter()
            .chain(self.finding_folders())
        {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT));
            drafts.for_each(|draft| drop(fs::remove_file(draft.path()).or_else(|_| fs::remove_dir_all(draft.path()))));
        }
    }

    fn findings_folder(&self) -> PathBuf {
        self.folder.join("findings")
    }

    fn finding_folders(&self) -> Vec<PathBuf> {
        let entries = self.findings_folder().read_dir().into_iter().flatten().flatten();
        let folders =
            entries.filter(|entry| entry.path().is_dir() && !entry.file_name().to_string_lossy().starts_with('.'));
        let mut folders: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
        folders.sort();
        folders
    }

    /// Only a newer format is an error. Any other file that cannot be read is named, and does not stop the rest.
    pub fn contents(&self) -> Result<Contents, StoreError> {
        let mut contents = Contents::default();
        let mut errors = Vec::new();
        contents.state = self.state(&mut errors)?;
        contents.features = self.features().map_err(|error| errors.push(error)).unwrap_or_default();
        contents.reached = self.reached().map_err(|error| errors.push(error)).unwrap_or_default();
        for folder in self.finding_folders() {
            contents.findings.extend(read_finding(&folder).map_err(|error| errors.push(error)));
            errors.extend(shortened_files(&folder));
        }
        match errors.iter().position(|error| matches!(error, StoreError::Newer { .. })) {
            Some(newer) => Err(errors.swap_remove(newer)),
            None => Ok(Contents { damaged: errors, ..contents }),
        }
    }

    /// `None` if no campaign has run here, or both copies of its state are `damaged`.
    pub fn state(&self, damaged: &mut Vec<StoreError>) -> Result<Option<State>, StoreError> {
        let paths = [STATE, SPARE_STATE].map(|name| self.folder.join(name));
        for path in paths.iter().filter(|path| path.exists()) {
            match read(path) {
                Err(error @ StoreError::Damaged { .. }) => damaged.push(error),
                other => return other.map(Some),
            }
        }
        Ok(None)
    }

    pub fn save_state(&self, state: &State) -> Result<(), StoreError> {
        let text = json(state);
        [STATE, SPARE_STATE].iter().try_for_each(|name| replace(&self.folder.join(name), &text))?;
        sync(&self.folder)
    }

    /// The contents of a file that need not exist.
    fn bytes(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let path = self.folder.join(name);
        path.exists().then(|| at(&path, fs::read(&path))).transpose()
    }

    pub fn features(&self) -> Result<Features, StoreError> {
        match self.bytes(FEATURES)? {
            Some(bits) if bits.len() != Features::default().0.len() => {
                Err(damaged(&self.folder.join(FEATURES), "it has the wrong length"))
            }
            bits => Ok(bits.map(Features).unwrap_or_default()),
        }
    }

    pub fn save_features(&self, features: &Features) -> Result<(), StoreError> {
        replace(&self.folder.join(FEATURES), &features.0)
    }

    pub fn reached(&self) -> Result<Reached, StoreError> {
        let reached = self.bytes(COVERAGE)?.map(|bytes| postcard::from_bytes(&bytes)).transpose();
        reached.map(Option::unwrap_or_default).map_err(|cause| damaged(&self.folder.join(COVERAGE), cause))
    }

    pub fn save_reached(&self, reached: &Reached) -> Result<(), StoreError> {
        replace(&self.folder.join(COVERAGE), postcard::to_stdvec(reached).unwrap_or_default())
    }

    /// The bytes of the cases that a guided campaign has kept, in a folder from before there was a `corpus/`.
    pub fn inputs(&self) -> Result<Vec<Vec<u8>>, StoreError> {
        let inputs = self.bytes(INPUTS)?.map(|bytes| postcard::from_bytes(&bytes)).transpose();
        inputs.map(Option::unwrap_or_default).map_err(|cause| damaged(&self.folder.join(INPUTS), cause))
    }

    /// Each stored finding, or what is wrong with it.
    pub fn findings(&self) -> Vec<Result<Finding, StoreError>> {
        self.finding_folders().iter().map(|folder| read_finding(folder)).collect()
    }

    /// Adds a finding, or else its hits, its other ids and any missing files to the one with its id. Gives what is stored.
    pub fn record(&self, finding: Finding, files: &[(String, Vec<u8>)]) -> Result<Finding, StoreError> {
        self.add(finding, files).map(|(stored, _)| stored)
    }

    /// The finding with the id that it gets here.
    fn placed(&self, finding: Finding) -> Finding {
        match read_finding(&self.findings_folder().join(&finding.id)) {
            Ok(stored) if stored.has_another_cause_than(&finding) => finding.split_off(),
            _ => finding,
        }
    }

    /// As [`Self::record`], and says whether the finding is new. A new one is written all or nothing.
    pub fn add(&self, finding: Finding, files: &[(String, Vec<u8>)]) -> Result<(Finding, bool), StoreError> {
        let _turn = self.turn();
        let mut finding = self.placed(finding);
        let parent = self.findings_folder();
        let folder = parent.join(&finding.id);
        finding.dir = folder.display().to_string();
        if !folder.is_dir() {
            let draft = at(&parent, tempfile::Builder::new().prefix(DRAFT).tempdir_in(&parent))?;
            write_files(draft.path(), files.iter())?;
            replace(&draft.path().join(FINDING), json(&finding)).and_then(|()| sync(draft.path()))?;
            return at(&folder, fs::rename(draft.path(), &folder))
                .and_then(|()| sync(&parent))
                .map(|()| (finding, true));
        }
        write_files(&folder, files.iter().filter(|(name, _)| !folder.join(name).exists()))?;
        if let Ok(stored) = read_finding(&folder) {
            finding =
                Finding { known: finding.known.clone(), may_be: finding.may_be.clone(), ..stored.joined(&finding) };
        }
        replace(&folder.join(FINDING), json(&finding)).map(|()| (finding, false))
    }

    /// Puts `reduced` in place of the stored finding that it came from, whose folder moves into its `merged/`.
    pub fn supersede(
        &self,
        old: &Finding,
        reduced: Finding,
        files: &[(String, Vec<u8>)],
    ) -> Result<Finding, StoreError> {
        if reduced.id == old.plain_id() {
            let files: Vec<_> = files.iter().filter(|file| file.0 != "original.mlir").cloned().collect();
            return renew_finding(old, reduced, &files);
        }
        let Finding { hits, seed, first_case, history, .. } = old.clone();
        let stored = self.record(Finding { hits, seed, first_case, history, ..reduced }, files)?;
        let merged = Path::new(&stored.dir).join("merged");
        let place = (1..).map(|copy| merged.join(format!("{}.{copy}", old.id))).find(|place| !place.exists());
        at(&merged, fs::create_dir_all(&merged).and_then(|()| fs::rename(&old.dir, place.unwrap_or_default())))?;
        Ok(stored)
    }

    /// Adds `hits` to a stored finding, with its other ids and its link. It is for the caller to take a [turn](Self::turn).
    pub fn update(&self, finding: &Finding, hits: u64) -> Result<(), StoreError> {
        let folder = Path::new(&finding.dir);
        let joined = |stored: Finding| Finding {
            known: finding.known.clone(),
            may_be: finding.may_be.clone(),
            ..stored.joined(&Finding { hits, ..finding.clone() })
        };
        let updated = read_finding(folder).map_or_else(|_| finding.clone(), joined);
        // A user may delete a finding that they have dealt with.
        if folder.is_dir() { replace(&folder.join(FINDING), json(&updated)) } else { Ok(()) }
    }
}

fn lengths(folder: &Path) -> BTreeMap<String, u64> {
    fs::read(folder.join(LENGTHS)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn write_files<'f>(folder: &Path, files: impl Iterator<Item = &'f (String, Vec<u8>)>) -> Result<(), StoreError> {
    let mut lengths = lengths(folder);
    for (name, contents) in files {
        replace(&folder.join(name), contents)?;
        lengths.insert(name.clone(), contents.len() as u64);
    }
    replace(&folder.join(LENGTHS), serde_json::to_vec(&lengths).unwrap_or_default())
}

fn shortened_files(folder: &Path) -> impl Iterator<Item = StoreError> {
    lengths(folder).into_iter().filter_map(|(name, written)| {
        let path = folder.join(name);
        let length = path.metadata().ok()?.len();
        (length < written).then(|| damaged(&path, format!("it has {length} of the {written} bytes that were written")))
    })
}

/// Reads the folder of one finding.
pub fn read_finding(folder: &Path) -> Result<Finding, StoreError> {
    let (path, dir) = (folder.join(FINDING), folder.display().to_string());
    let finding: Finding = read(&path)?;
    // An id names a folder.
    if finding.id.is_empty() || !finding.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err(damaged(&path, "its id is not letters, digits and hyphens"));
    }
    Ok(Finding { dir, ..finding })
}

/// Gives a stored finding another program, and all that is known from that. Its id, hits and history stay.
pub fn renew_finding(old: &Finding, new: Finding, files: &[(String, Vec<u8>)]) -> Result<Finding, StoreError> {
    let Finding { id, split_from, hits, seed, first_case, history, dir, merged, .. } = old.clone();
    let other_ids = [merged, new.merged.clone(), vec![new.id.clone()]].concat();
    let mut renewed = Finding { id, split_from, hits, seed, first_case, history, dir, merged: Vec::new(), ..new };
    other_ids.iter().for_each(|id| renewed.merge(id));
    write_files(renewed.dir.as_ref(), files.iter())?;
    save_finding(&renewed).map(|()| renewed)
}

/// Writes a stored finding back as it is now.
pub fn save_finding(finding: &Finding) -> Result<(), StoreError> {
    replace(&Path::new(&finding.dir).join(FINDING), json(finding))
}
