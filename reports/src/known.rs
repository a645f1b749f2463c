//! The faults that have been reported already.

use crate::{Finding, StoreError};
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

const BUILT_IN: &str = include_str!("../../corpus/known.json");

/// For the id of a finding, where it is reported.
#[derive(Clone)]
pub struct Known(HashMap<String, String>);

/// It may have other keys, such as a note.
#[derive(Deserialize)]
struct Entry {
    id: String,
    link: String,
}

fn entries(text: &str) -> serde_json::Result<impl Iterator<Item = (String, String)> + use<>> {
    // A Markdown fence becomes a blank line, so that errors keep their line numbers.
    let lines = text.lines().map(|line| if line.starts_with("```") { "" } else { line });
    let entries: Vec<Entry> = serde_json::from_str(&lines.collect::<Vec<_>>().join("\n"))?;
    Ok(entries.into_iter().map(|entry| (entry.id, entry.link)))
}

impl Default for Known {
    fn default() -> Self {
        Self(entries(BUILT_IN).into_iter().flatten().collect())
    }
}

impl Known {
    /// Adds a user's list, whose links take the place of earlier ones.
    pub fn add(&mut self, path: &Path) -> Result<(), StoreError> {
        let bytes = crate::files::at(path, std::fs::read(path))?;
        let (text, _) = plumb_intake::decode(&bytes);
        self.0.extend(entries(&text).map_err(|cause| crate::files::damaged(path, cause))?);
        Ok(())
    }

    pub fn link(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(String::as_str)
    }

    /// Whether some id names this pass.
    pub fn mentions(&self, pass: &str) -> bool {
        self.0.keys().any(|id| id.contains(&format!("{pass:.50}")))
    }

    pub fn label(&self, finding: &mut Finding) {
        finding.known = self.link(&finding.id).map(Into::into);
    }
}
