//! `mlir-plumb report`.

use crate::policy::Policy;
use crate::{Common, output, summary};
use anyhow::{Context, Result, ensure};
use plumb_coverage::Totals;
use plumb_reports::{Build, Counters, Finding, Merged, Store};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folders of campaigns, or folders that hold those, as one of shards does
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where `report.html` and `junit.xml` go [default: the folder, or the current one if there are several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    policy: Policy,
}

/// The folder itself, and those right in it.
pub(super) fn campaigns(folder: &Path) -> Result<Vec<Store>> {
    let entries = folder.read_dir().with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let inner = entries.flatten().filter(|entry| entry.file_name() != "findings").map(|entry| entry.path());
    let places = [folder.to_owned()].into_iter().chain(inner.filter(|path| path.is_dir()).collect::<BTreeSet<_>>());
    let stores: Vec<Store> = places.filter_map(|place| Store::existing(&place)).collect();
    ensure!(
        !stores.is_empty(),
        "{} holds no campaign\n  help: give the folder that `fuzz --out` has named",
        folder.display()
    );
    Ok(stores)
}

pub fn main(common: &Common, Arguments { folders, out, policy }: &Arguments) -> Result<u8> {
    let (mut stores, mut seen) = (Vec::new(), BTreeSet::new());
    for folder in folders {
        stores.extend(campaigns(folder)?.into_iter().filter(|store| seen.insert(store.folder().canonicalize().ok())));
    }
    let known = policy.known()?;
    let merged = Merged::of(&stores, &known)?.with_map();
    let causes = merged.causes();
    crate::policy::note_idle_entries(&known);
    merged.damaged.iter().for_each(|damage| output::note(format_args!("warning: {damage}")));
    let out = out.as_deref().unwrap_or(if folders.len() == 1 { &folders[0] } else { Path::new(".") });
    let [html, junit] = merged.write(out)?.map(|path| path.display().to_string());
    if common.json {
        #[derive(Serialize)]
        struct Line<'a> {
            folders: usize,
            toolchains: &'a BTreeSet<String>,
            #[serde(flatten)]
            counters: &'a Counters,
            features: u64,
            coverage: Totals,
            builds: &'a [Build],
            causes: Vec<summary::CauseLine<'a>>,
            findings: &'a [Finding],
            damaged: Vec<String>,
            html: String,
            junit: String,
        }
        let (Merged { folders, toolchains, counters, features, findings, .. }, damaged) =
            (&merged, merged.damaged.iter().map(ToString::to_string).collect());
        output::json(&Line {
            folders: *folders,
            toolchains,
            counters,
            features: *features,
            coverage: merged.reached.totals(),
            builds: &merged.builds,
            causes: summary::in_json(&causes),
            findings,
            damaged,
            html,
            junit,
        });
    } else {
        summary::print(&merged.counters, merged.reached.totals(), &causes);
        output::line(format_args!("report: {html}"));
    }
    Ok(u8::from(policy.is_asked() && policy.fails_on_any(&causes)))
}
