//! What a guided campaign leaves out and puts off, on the real MLIR.

use plumb_campaign::{Campaign, Event, Settings};
use plumb_generator::Focus;
use plumb_lowering::Toolchain;
use plumb_reports::{Finding, Store};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn settings(out: &Path) -> Settings {
    Settings {
        out: out.into(),
        seed: Some(1),
        focus: Focus { ops: Some(30), ..Focus::default() },
        test_passes: None,
        passes: None,
        always_lowers: false,
        inputs: None,
        baseline: None,
        shard: None,
        corpus: Vec::new(),
        confines_corpus: true,
        cases: None,
        jobs: 2,
        known: Default::default(),
        reduces: true,
        needs_final_ids: false,
        is_guided: true,
        measures_coverage: true,
        memcheck: None,
    }
}

#[test]
fn silent_faults_are_written_up_first_and_later_cases_are_sampled_and_nothing_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let campaign = Campaign::open(&Toolchain::locate(None).unwrap(), settings(folder.path())).unwrap();
    let is_done = AtomicBool::new(false);
    let mut progress = Vec::new();
    let summary = campaign.run(None, &is_done, |event| {
        if let Event::Progress { counters, .. } = event {
            progress.push([counters.cases, counters.judged, counters.executed].map(|count| count as f64));
            is_done.store(counters.cases >= 2_600, Relaxed);
        }
    });
    let summary = summary.unwrap();

    let [cases, judged, executed] = *progress.iter().find(|counts| counts[0] >= 2_000.0).unwrap();
    let last = progress.last().unwrap();
    let later_cases = last[0] - cases;
    assert!(executed > 0.8 * cases, "{executed} of {cases}");
    assert!((0.05..0.6).contains(&((last[2] - executed) / later_cases)), "{last:?} after {executed} of {cases}");
    assert!(last[1] - judged > 0.9 * later_cases, "{last:?} after {judged} of {cases}");

    let has = |finding: &Finding, name: &str| Path::new(&finding.dir).join(name).is_file();
    let (written_up, waiting): (Vec<_>, Vec<_>) = summary.findings.iter().partition(|own| has(own, "issue.md"));
    assert!(summary.unreduced > 0 && waiting.len() == summary.unreduced, "{} {}", waiting.len(), summary.unreduced);
    assert!(waiting.iter().all(|finding| !finding.verdict.is_silent() && has(finding, "original.mlir")));
    assert!(written_up.iter().filter(|finding| !finding.verdict.is_silent()).count() > 10, "the queue has moved");
    assert_eq!(Store::open(folder.path()).unwrap().findings().len(), summary.findings.len());
}
