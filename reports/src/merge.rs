//! Any number of campaigns as one. The time that it takes is in proportion to their number.

use crate::files::{at, replace};
use crate::{Build, Cause, Contents, Counters, Features, Finding, Known, Moment, Store, StoreError};
use plumb_coverage::{Map, Reached, Scope};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Merged {
    pub folders: usize,
    /// The versions of MLIR.
    pub toolchains: BTreeSet<String>,
    /// Those of the campaign with the most cases, oldest first.
    pub builds: Vec<Build>,
    /// The name of the build that each campaign ran on last.
    pub latest_builds: BTreeSet<String>,
    pub counters: Counters,
    pub features: u64,
    pub reached: Reached,
    /// It is there once it has been [drawn](Self::with_map), unless this says why it cannot be.
    pub map: Option<Result<Map, String>>,
    /// Of several campaigns, it is that of the longest, since nothing says when another first reached the same.
    pub history: Vec<Moment>,
    /// They are in the order of their causes. Each has the folder of its smallest program.
    pub findings: Vec<Finding>,
    pub damaged: Vec<StoreError>,
}

fn size(finding: &Finding) -> usize {
    finding.reduced.map_or(usize::MAX, |reduced| reduced.ops)
}

impl Merged {
    pub fn of(stores: &[Store], known: &Known) -> Result<Self, StoreError> {
        let (mut merged, mut all_features) = (Self { folders: stores.len(), ..Self::default() }, Features::default());
        let (mut by_id, mut longest) = (BTreeMap::<(String, String), Finding>::new(), 0);
        for store in stores {
            let Contents { state, features, reached, findings, damaged } = store.contents()?;
            all_features.add(&features);
            merged.reached.add(reached);
            merged.damaged.extend(damaged);
            if let Some(state) = state {
                if state.counters.cases > longest {
                    longest = state.counters.cases;
                    merged.builds = state.builds();
                    merged.history = state.history.clone();
                }
                merged.latest_builds.insert(state.build_name());
                merged.toolchains.insert(state.toolchain);
                merged.counters.add(state.counters);
            }
            for finding in findings {
                let key = (finding.plain_id().to_owned(), finding.cause.clone());
                let both = match by_id.remove(&key) {
                    Some(other) if size(&other) <= size(&finding) => other.joined(&finding),
                    Some(other) => finding.joined(&other),
                    None => finding,
                };
                by_id.insert(key, both);
            }
        }
        merged.findings = distinct(by_id.into_values().collect());
        for finding in &mut merged.findings {
            let stored = finding.known.take();
            known.label(finding);
            finding.known = finding.known.take().or(stored);
            finding.may_be.take_if(|_| finding.known.is_some());
        }
        let findings = merged.causes().into_iter().flat_map(|cause| cause.findings).cloned().collect();
        Ok(Self { features: all_features.count(), findings, ..merged })
    }

    pub fn causes(&self) -> Vec<Cause<'_>> {
        crate::causes(&self.findings, &self.latest_builds)
    }

    /// It takes a second, and some more the first time for a build.
    pub fn with_map(self) -> Self {
        let draw = || {
            Map::of(&self.reached, Scope::Transformations, |_| true, crate::page::LARGEST)
                .map_err(|error| error.to_string())
        };
        Self { map: (self.reached.totals().blocks > 0).then(draw), ..self }
    }

    /// Writes the page and the JUnit XML into a folder, and gives their paths.
    pub fn write(&self, folder: &Path) -> Result<[PathBuf; 2], StoreError> {
        let [page, junit] = ["report.html", "junit.xml"].map(|name| folder.join(name));
        at(folder, std::fs::create_dir_all(folder))?;
        replace(&page, crate::page::text(self))?;
        replace(&junit, crate::junit::text(self)).map(|()| [page, junit])
    }
}

/// One campaign may have failed to reduce a fault that another has, or have left another op in its program. Two may
/// have given one id to different causes.
fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.reduced.is_none());
    let mut kept: Vec<Finding> = Vec::new();
    for finding in findings {
        let is_same = |other: &Finding| {
            let has_its_id = other.plain_id() == finding.plain_id()
                || (finding.reduced.is_none() && other.merged.contains(&finding.id));
            (has_its_id || other.is_akin_to(&finding)) && !other.has_another_cause_than(&finding)
        };
        match kept.iter().position(is_same) {
            Some(position) => kept[position] = kept[position].clone().joined(&finding),
            None if kept.iter().any(|other| other.id == finding.id) => kept.push(finding.split_off()),
            None => kept.push(finding),
        }
    }
    kept
}
