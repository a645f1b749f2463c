//! The faults that have been reported already.

use crate::{Finding, StoreError};
use plumb_check::Verdict;
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

const BUILT_IN: &str = include_str!("../../corpus/known.json");

/// Where each is reported.
#[derive(Clone)]
pub struct Known(HashMap<Subject, String>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    Id(String),
    /// Every silent fault of a pass, which is meant to change what programs do.
    Pass(String),
}

/// It may have other keys, such as a note.
#[derive(Deserialize)]
struct Entry {
    id: Option<String>,
    pass: Option<String>,
    link: String,
}

fn entries(text: &str) -> serde_json::Result<Vec<(Subject, String)>> {
    // A Markdown fence becomes a blank line, so that errors keep their line numbers.
    let lines = text.lines().map(|line| if line.starts_with("```") { "" } else { line });
    let entries: Vec<Entry> = serde_json::from_str(&lines.collect::<Vec<_>>().join("\n"))?;
    let keyed = |(number, Entry { id, pass, link })| {
        let subject = id.map(Subject::Id).or(pass.map(Subject::Pass));
        let neither = || serde::de::Error::custom(format_args!("entry {number} has neither an `id` nor a `pass`"));
        Ok((subject.ok_or_else(neither)?, link))
    };
    (1..).zip(entries).map(keyed).collect()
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

    /// For a fault with this id and verdict in this pass. A crash is no change of meaning that a pass can intend.
    pub fn link(&self, id: &str, verdict: Verdict, pass: Option<&str>) -> Option<String> {
        let of_its_pass = pass.filter(|_| verdict.is_silent()).map(|pass| Subject::Pass(pass.into()));
        [Subject::Id(id.into())].into_iter().chain(of_its_pass).find_map(|subject| self.0.get(&subject).cloned())
    }

    pub fn link_of(&self, finding: &Finding) -> Option<String> {
        self.link(&finding.id, finding.verdict, finding.pass.as_deref())
    }

    /// Whether some id names this pass.
    pub fn mentions(&self, pass: &str) -> bool {
        self.0.keys().any(|subject| matches!(subject, Subject::Id(id) if id.contains(&format!("{pass:.50}"))))
    }

    pub fn label(&self, finding: &mut Finding) {
        finding.known = self.link_of(finding);
    }
}
