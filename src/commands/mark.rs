//! `mlir-plumb mark`.

use super::report::campaigns;
use crate::{Common, output};
use anyhow::{Result, bail, ensure};
use plumb_reports::{Finding, Mark, MarkKind, Store, save_finding};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of a campaign, or one that holds those, as one of shards does
    #[arg(value_name = "FOLDER")]
    folder: PathBuf,
    /// A cause, or the id of any of its findings
    #[arg(value_name = "ID-OR-CAUSE")]
    name: String,
    #[arg(value_enum)]
    state: Choice,
    /// Where it is filed, or why it is ignored
    link: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Choice {
    /// It has no mark
    Open,
    /// It has been reported, and counts as known
    Filed,
    /// It never makes a command fail
    Ignored,
}

pub fn main(common: &Common, Arguments { folder, name, state, link }: &Arguments) -> Result<u8> {
    let mark = match state {
        Choice::Open if link.is_some() => bail!("`open` takes no link"),
        Choice::Open => None,
        Choice::Filed => Some(Mark { state: MarkKind::Filed, link: link.clone() }),
        Choice::Ignored => Some(Mark { state: MarkKind::Ignored, link: link.clone() }),
    };
    let stores = campaigns(folder)?;
    let findings_of = |store: &Store| store.findings().into_iter().flatten();
    let is_named = |finding: &Finding| finding.id == *name || finding.cause == *name;
    let causes: BTreeSet<String> = stores.iter().flat_map(findings_of).filter(is_named).map(|own| own.cause).collect();
    ensure!(
        !causes.is_empty(),
        "{} has no finding with the id or the cause `{name}`\n  help: its page and `report --json` list them",
        folder.display()
    );
    let mut marked = Vec::new();
    for store in &stores {
        // A campaign may be running there.
        let _turn = store.turn();
        for mut finding in findings_of(store).filter(|finding| causes.contains(&finding.cause)) {
            finding.history.mark_anew(mark.clone());
            save_finding(&finding)?;
            marked.push(finding);
        }
    }
    if common.json {
        output::json(&serde_json::json!({ "findings": marked }));
    } else {
        marked.iter().for_each(|finding| output::line(format_args!("{}: {}", finding.history.state, finding.dir)));
    }
    Ok(0)
}
