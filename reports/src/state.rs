//! What `campaign.json` holds.

use plumb_check::{Outcome, Verdict};
use plumb_coverage::Totals;
use plumb_generator::Focus;
use plumb_lowering::{PatternCount, PatternCounts};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// A history has up to this many moments, which is enough for a plot.
const MOMENTS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counters {
    pub cases: u64,
    /// The cases in which something was compared.
    pub judged: u64,
    /// For the cases with neither agreement nor a fault, how many have each reason.
    #[serde(default)]
    pub no_verdict: BTreeMap<String, u64>,
    /// The cases that were lowered fully, and ran natively or on a device.
    pub executed: u64,
    /// How many of those ran on the CPU, and on each device.
    #[serde(default)]
    pub ran_on: BTreeMap<String, u64>,
    /// The cases whose kernels were compiled to PTX, AMDGCN or valid SPIR-V, from IR that the oracle finds right.
    #[serde(default)]
    pub compiled: u64,
    /// Those of them whose host's side was lowered too, and ran as native code.
    #[serde(default)]
    pub hosts_executed: u64,
    /// With that of the workers.
    pub cpu_seconds: f64,
    pub verdicts: BTreeMap<Verdict, u64>,
    /// For each finding, the cases that went on past it.
    pub stepped_around: BTreeMap<String, u64>,
    /// Faults that did not show again in a fresh worker, and so were not recorded.
    pub unconfirmed: u64,
    /// The cases on which mlir-plumb itself failed.
    #[serde(default)]
    pub internal_errors: u64,
    #[serde(default)]
    pub by_pass: BTreeMap<String, PassCounters>,
    /// How many programs had an op of each dialect.
    #[serde(default)]
    pub by_dialect: BTreeMap<String, u64>,
    /// Those of the user's own passes, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub patterns: PatternCounts,
    /// For the id that a fault has at first sight, the cases in which the baseline has it too. It is not recorded for those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub in_baseline: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PassCounters {
    pub cases: u64,
    /// Those in which the IR was looked at on both sides of it, and those of them in which it differed.
    pub watched: u64,
    pub changed: u64,
}

/// It has each case whose number leaves `index` when it is divided by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: u64,
    count: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Moment {
    pub cpu_seconds: f64,
    pub cases: u64,
    pub features: u64,
    #[serde(default)]
    pub blocks: u64,
    #[serde(default)]
    pub patterns_applied: u64,
    pub findings: usize,
}

/// The cases that one seed, one focus and one aim give.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub seed: u64,
    #[serde(flatten)]
    pub focus: Focus,
    /// The passes that it is aimed at.
    #[serde(default)]
    pub passes: Option<String>,
    #[serde(default)]
    pub shard: Option<Shard>,
    /// The files and folders with the user's own programs, which are mutated in place of generated ones.
    #[serde(default)]
    pub corpus: Vec<std::path::PathBuf>,
    /// Every case before this one is done and counted. A shard counts only its own.
    pub next_case: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The version of MLIR.
    pub toolchain: String,
    /// Tells one build of that version from another.
    #[serde(default)]
    pub build: Option<String>,
    /// The builds that the folder has been run on before, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_builds: Vec<Build>,
    /// The series that ran last.
    #[serde(flatten)]
    pub series: Series,
    pub earlier_series: Vec<Series>,
    #[serde(flatten)]
    pub counters: Counters,
    /// How many features of the compiler have been reached.
    #[serde(default)]
    pub features: u64,
    #[serde(default)]
    pub coverage: Totals,
    #[serde(default)]
    pub history: Vec<Moment>,
}

/// The share of one build in a folder's counters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Build {
    pub name: String,
    pub cases: u64,
    pub judged: u64,
    pub executed: u64,
    pub cpu_seconds: f64,
    /// How many of its blocks were reached.
    pub blocks: u64,
}

impl Counters {
    /// Those of a case on which mlir-plumb itself has failed.
    pub fn of_internal_error() -> Self {
        let mut counters = Self { internal_errors: 1, ..Self::default() };
        counters.count_verdict(Verdict::Error);
        counters
    }

    /// Counts a case of which nothing else is known.
    pub fn count_verdict(&mut self, verdict: Verdict) {
        self.cases += 1;
        *self.verdicts.entry(verdict).or_default() += 1;
    }

    pub fn count(&mut self, outcome: &Outcome) {
        let judgement = outcome.judgement();
        self.count_verdict(judgement.verdict);
        self.judged += u64::from(outcome.is_judged());
        self.executed += u64::from(outcome.executed());
        self.compiled += u64::from(outcome.compiled);
        self.hosts_executed += u64::from(outcome.has_run_the_host);
        add_counts(&mut self.no_verdict, judgement.reason.map(|reason| (reason.summary(), 1)));
        add_counts(&mut self.ran_on, outcome.ran_on.clone().map(|place| (place, 1)));
        for (name, changed) in &outcome.effects.passes {
            let own =
                PassCounters { cases: 1, watched: changed.is_some().into(), changed: (*changed == Some(true)).into() };
            self.by_pass.entry(name.clone()).or_default().add(own);
        }
    }

    pub fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.judged += other.judged;
        self.executed += other.executed;
        self.compiled += other.compiled;
        self.hosts_executed += other.hosts_executed;
        self.cpu_seconds += other.cpu_seconds;
        self.unconfirmed += other.unconfirmed;
        self.internal_errors += other.internal_errors;
        add_counts(&mut self.no_verdict, other.no_verdict);
        add_counts(&mut self.ran_on, other.ran_on);
        add_counts(&mut self.by_dialect, other.by_dialect);
        add_counts(&mut self.verdicts, other.verdicts);
        add_counts(&mut self.stepped_around, other.stepped_around);
        add_counts(&mut self.in_baseline, other.in_baseline);
        for (name, PatternCount { tried, applied }) in other.patterns {
            let own = self.patterns.entry(name).or_default();
            own.tried += tried;
            own.applied += applied;
        }
        for (name, own) in other.by_pass {
            self.by_pass.entry(name).or_default().add(own);
        }
    }

    /// The reasons of the cases with no verdict, the commonest first.
    pub fn commonest_reasons(&self) -> Vec<(&str, u64)> {
        let mut reasons: Vec<_> = self.no_verdict.iter().map(|(reason, &count)| (&**reason, count)).collect();
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        reasons
    }
}

fn add_counts<Key: Ord>(counts: &mut BTreeMap<Key, u64>, more: impl IntoIterator<Item = (Key, u64)>) {
    for (key, count) in more {
        *counts.entry(key).or_default() += count;
    }
}

impl PassCounters {
    fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.watched += other.watched;
        self.changed += other.changed;
    }
}

impl State {
    /// That of the build which ran last.
    pub fn build_name(&self) -> String {
        plumb_lowering::build_name(&self.toolchain, self.build.as_deref().unwrap_or_default())
    }

    /// Oldest first. The last is the one that ran last.
    pub fn builds(&self) -> Vec<Build> {
        let Counters { cases, judged, executed, cpu_seconds, .. } = self.counters;
        let mut last =
            Build { name: self.build_name(), cases, judged, executed, cpu_seconds, blocks: self.coverage.blocks };
        for earlier in &self.earlier_builds {
            last.cases = last.cases.saturating_sub(earlier.cases);
            last.judged = last.judged.saturating_sub(earlier.judged);
            last.executed = last.executed.saturating_sub(earlier.executed);
            last.cpu_seconds -= earlier.cpu_seconds;
        }
        [&self.earlier_builds[..], &[last]].concat()
    }

    /// Adds the present to the history. Its moments are kept about evenly spaced.
    pub fn note_moment(&mut self, findings: usize) {
        let Counters { cases, cpu_seconds, .. } = self.counters;
        if let [.., earlier, _] = self.history[..]
            && cpu_seconds - earlier.cpu_seconds < cpu_seconds / MOMENTS as f64
        {
            self.history.pop();
        }
        let Totals { blocks, patterns_applied, .. } = self.coverage;
        self.history.push(Moment { cpu_seconds, cases, features: self.features, blocks, patterns_applied, findings });
        if self.history.len() > MOMENTS {
            let gap = |at: &usize| ((self.history[at + 1].cpu_seconds - self.history[at - 1].cpu_seconds) * 1e3) as u64;
            (1..MOMENTS).min_by_key(gap).map(|at| self.history.remove(at));
        }
    }
}

impl Shard {
    /// The number of the case that is at this place among its own.
    pub fn case(self, place: u64) -> u64 {
        place.saturating_mul(self.count).saturating_add(self.index)
    }

    /// From the number of one of its cases to that of the next.
    pub fn stride(self) -> u64 {
        self.count
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

/// People count from 0 and from 1, so `N/N` is `0/N`.
impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| Some((index.parse::<u64>().ok()?, count.parse().ok()?)));
        let (index, count) = numbers
            .filter(|&(index, count)| count > 0 && index <= count)
            .ok_or("write K/N, with K from 0 to N - 1 or from 1 to N")?;
        Ok(Self { index: index % count, count })
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
