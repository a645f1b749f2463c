//! The faults that have been reported already: the built-in list, and the user's own.

use crate::{Finding, StoreError};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

static BUILT_IN: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../corpus/known.json")).expect("a test reads the built-in list")
});

/// So many of the entries that match nothing are named.
const NAMED: usize = 5;

/// A finding of a fault of MLIR's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    id: String,
    /// Both are missing if we have no program that shows it.
    cause: Option<String>,
    pass: Option<String>,
    link: String,
}

/// The user's lists. Its copies share what has matched.
#[derive(Clone, Default)]
pub struct Known(Vec<Arc<List>>);

struct List {
    path: PathBuf,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: Option<String>,
    cause: Option<String>,
    /// Every silent fault of this pass, which is meant to change what programs do.
    pass: Option<String>,
    link: String,
    #[serde(flatten)]
    others: Map<String, Value>,
    #[serde(skip)]
    has_matched: AtomicBool,
}

impl Entry {
    fn subject(&self) -> Option<&str> {
        self.id.as_deref().or(self.cause.as_deref()).or(self.pass.as_deref())
    }

    fn is_of_a_pass(&self) -> bool {
        self.id.is_none() && self.cause.is_none()
    }

    /// A crash is no change of meaning that a pass can intend.
    fn matches(&self, finding: &Finding) -> bool {
        match self.is_of_a_pass() {
            true => self.pass == finding.pass && finding.verdict.is_silent(),
            false => [&*finding.id, finding.plain_id(), &finding.cause].map(Some).contains(&self.subject()),
        }
    }
}

fn entries(text: &str) -> serde_json::Result<Vec<Entry>> {
    // A Markdown fence becomes a blank line, so that errors keep their line numbers.
    let lines = text.lines().map(|line| if line.starts_with("```") { "" } else { line });
    let entries: Vec<Entry> = serde_json::from_str(&lines.collect::<Vec<_>>().join("\n"))?;
    match entries.iter().position(|entry| entry.subject().is_none()) {
        Some(position) => {
            Err(serde::de::Error::custom(format_args!("entry {} has no `id`, `cause` or `pass`", position + 1)))
        }
        None => Ok(entries),
    }
}

impl Known {
    /// Adds a user's list, whose links take the place of earlier ones. Gives a remark on each key that means nothing.
    pub fn add(&mut self, path: &Path) -> Result<Vec<String>, StoreError> {
        let bytes = crate::files::at(path, std::fs::read(path))?;
        let (text, _) = plumb_intake::decode(&bytes);
        let entries = entries(&text).map_err(|cause| crate::files::damaged(path, cause))?;
        let mut remarks = Vec::new();
        for (number, entry) in (1..).zip(&entries) {
            remarks.extend(entry.others.keys().filter(|key| *key != "note").map(|key| {
                format!(
                    "{}: entry {number} has the key `{key}`, which is none of `id`, `cause`, `pass`, `link` and `note`",
                    path.display()
                )
            }));
        }
        self.0.push(Arc::new(List { path: path.into(), entries }));
        Ok(remarks)
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().flat_map(|list| &list.entries)
    }

    /// Whether some id or cause names this pass.
    pub fn mentions(&self, pass: &str) -> bool {
        let own = self.entries().filter(|entry| !entry.is_of_a_pass()).filter_map(Entry::subject);
        own.chain(BUILT_IN.iter().map(|entry| &*entry.id)).any(|name| name.contains(&format!("{pass:.50}")))
    }

    /// A user's entry is taken at its word. A built-in one must have the same cause, or it only may be the same fault.
    pub fn label(&self, finding: &mut Finding) {
        let matching = self.entries().filter(|entry| entry.matches(finding));
        let own =
            matching.inspect(|entry| entry.has_matched.store(true, Relaxed)).max_by_key(|entry| !entry.is_of_a_pass());
        let has_its_id = |entry: &&BuiltIn| entry.id == finding.plain_id();
        let has_its_cause = |entry: &&BuiltIn| entry.cause.as_ref() == Some(&finding.cause);
        // A user's pattern may have a name like that of one of MLIR's.
        let is_the_same = |entry: &&BuiltIn| match finding.lacks_a_cause() {
            true => has_its_id(entry),
            false => has_its_cause(entry) && (has_its_id(entry) || entry.pass == finding.pass),
        };
        let known = own.map(|entry| &entry.link).or_else(|| BUILT_IN.iter().find(is_the_same).map(|entry| &entry.link));
        let alike = BUILT_IN.iter().find(has_its_cause).or_else(|| BUILT_IN.iter().find(has_its_id));
        finding.may_be = alike.filter(|_| known.is_none()).map(|entry| entry.link.clone());
        finding.known = known.cloned();
    }

    /// A remark on each list with entries that no finding has matched so far.
    pub fn idle_entries(&self) -> Vec<String> {
        let remark = |list: &Arc<List>| {
            let idle = list.entries.iter().filter(|entry| !entry.has_matched.load(Relaxed));
            let names: Vec<String> = idle.filter_map(Entry::subject).map(|name| format!("`{name}`")).collect();
            let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
            let named = names[..names.len().min(NAMED)].join(", ");
            (!names.is_empty()).then(|| format!("{}: no fault has matched {named}{more}", list.path.display()))
        };
        self.0.iter().filter_map(remark).collect()
    }
}
