//! Any number of campaigns as one. The time that it takes is in proportion to their number.

use crate::files::{at, replace};
use crate::{Contents, Counters, Features, Finding, Known, Moment, Store, StoreError};
use plumb_coverage::{Map, Reached, Scope};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Merged {
    pub folders: usize,
    /// The versions of MLIR.
    pub toolchains: BTreeSet<String>,
    pub counters: Counters,
    pub features: u64,
    pub reached: Reached,
    /// It is there once it has been [drawn](Self::with_map), unless this says why it cannot be.
    pub map: Option<Result<Map, String>>,
    /// Of several campaigns, it is that of the longest, since nothing says when another first reached the same.
    pub history: Vec<Moment>,
    /// New ones come first. Each has the folder of its smallest program.
    pub findings: Vec<Finding>,
    pub damaged: Vec<StoreError>,
}

fn size(finding: &Finding) -> usize {
    finding.reduced.map_or(usize::MAX, |reduced| reduced.ops)
}

impl Merged {
    pub fn of(stores: &[Store], known: &Known) -> Result<Self, StoreError> {
        let (mut merged, mut all_features) = (Self { folders: stores.len(), ..Self::default() }, Features::default());
        let (mut by_id, mut longest) = (BTreeMap::<String, Finding>::new(), 0);
        for store in stores {
            let Contents { state, features, reached, findings, damaged } = store.contents()?;
            all_features.add(&features);
            merged.reached.add(reached);
            merged.damaged.extend(damaged);
            if let Some(state) = state {
                if state.counters.cases > longest {
                    (longest, merged.history) = (state.counters.cases, state.history);
                }
                merged.toolchains.insert(state.toolchain);
                merged.counters.add(state.counters);
            }
            for finding in findings {
                let both = match by_id.remove(&finding.id) {
                    Some(other) if size(&other) <= size(&finding) => other.joined(&finding),
                    Some(other) => finding.joined(&other),
                    None => finding,
                };
                by_id.insert(both.id.clone(), both);
            }
        }
        merged.findings = distinct(by_id.into_values().collect());
        for finding in &mut merged.findings {
            finding.known = known.link_of(finding).or(finding.known.take());
        }
        merged
            .findings
            .sort_by_cached_key(|finding| (finding.known.is_some(), finding.disputed.is_some(), finding.rank()));
        Ok(Self { features: all_features.count(), ..merged })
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

/// One campaign may have failed to reduce a fault that another has, or have left another op in its program.
fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.reduced.is_none());
    let mut kept: Vec<Finding> = Vec::new();
    for finding in findings {
        let is_same = |other: &Finding| {
            other.is_akin_to(&finding) || (finding.reduced.is_none() && other.merged.contains(&finding.id))
        };
        match kept.iter_mut().find(|other| is_same(other)) {
            Some(other) => *other = other.clone().joined(&finding),
            None => kept.push(finding),
        }
    }
    kept
}
