//! Generated cases through two builds, and the findings that their differences in meaning come from.

use super::case::{Divergence, Meaning, divergence, harmless_divergence, meaning};
use super::{Compared, Comparison, Tally};
use crate::{Build, Error};
use plumb_campaign::{Exam, Examined, Harness, Origin, carried, is_fixed, limits, locked};
use plumb_check::{Depth, Detours};
use plumb_diagnose::{Diagnosis, reduced_while};
use plumb_generator::{CaseSource, Config, Mutants, TestCase};
use plumb_lowering::exact_syntax;
use plumb_reports::Example;
use plumb_sandbox::{cancel_at, is_cancelled};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Some passes print different IR from run to run. So each of the first `DOUBTED_DIFFERENCES` differences must show
/// again in `REPEATS` pairs of new processes.
const DOUBTED_DIFFERENCES: u64 = 3;
const REPEATS: usize = 5;

/// So many of the cases that differ with the same meaning are tried as an example, each for this long.
const CANDIDATES: usize = 20;
const TIME_TO_REDUCE: Duration = Duration::from_secs(20);

/// So much of a limited time is kept for replaying the findings and reducing an example.
const TIME_TO_CONCLUDE: Duration = Duration::from_secs(1);

pub(super) struct Outputs<'a> {
    pub comparison: &'a Comparison<'a>,
    pub config: &'a Config,
    pub harnesses: &'a [Harness; 2],
    pub next: AtomicU64,
    pub seen: Mutex<Seen>,
}

#[derive(Default)]
pub(super) struct Seen {
    tally: Tally,
    /// On each side, the findings of the faults that the other side did not have in the same case.
    findings: [BTreeSet<String>; 2],
    /// The cases that differ with the same meaning.
    harmless: BTreeSet<u64>,
}

/// How the two builds compare on one case. Each is one count of a [`Tally`].
#[derive(Clone, Copy)]
enum Outcome {
    Identical,
    SameMeaning,
    DifferentMeaning,
    NotComparable,
    Unconfirmed,
    Unstable,
}

impl Tally {
    fn count(&mut self, outcome: Outcome) {
        self.cases += 1;
        match outcome {
            Outcome::Identical => self.identical += 1,
            Outcome::SameMeaning => self.same_meaning += 1,
            Outcome::DifferentMeaning => self.different_meaning += 1,
            Outcome::NotComparable => self.not_comparable += 1,
            Outcome::Unconfirmed => self.unconfirmed += 1,
            Outcome::Unstable => self.unstable += 1,
        }
    }
}

impl Outputs<'_> {
    /// `None` without a corpus.
    fn mutants(&self, tested: &Build) -> Option<Mutants<'_>> {
        let Comparison { seeds, seed, .. } = *self.comparison;
        (!seeds.is_empty()).then(|| Mutants::new(seeds, self.config, tested.tools.meaning.clone(), limits, seed, 1))
    }

    /// `None` for a mutant that does not verify, or that the oracle cannot run.
    fn case(&self, number: u64, mutants: Option<&mut Mutants>, tested: &mut Build) -> Option<TestCase> {
        let Some(mutants) = mutants else { return Some(TestCase::numbered(self.comparison.seed, number, self.config)) };
        let case = mutants.case(number, &mut *tested.tools.compiler)?.ok()?;
        if case.entry == plumb_generator::caller::ENTRY { Some(case) } else { mutants.closed(case, number) }
    }

    /// A case that is under way when the time is up does not count.
    pub fn job(&self) -> Result<(), Error> {
        cancel_at(self.comparison.deadline.map(|deadline| deadline - TIME_TO_CONCLUDE));
        let ended = self.take_cases();
        let is_cut_short = is_cancelled();
        cancel_at(None);
        if is_cut_short { Ok(()) } else { ended }
    }

    fn take_cases(&self) -> Result<(), Error> {
        let mut builds = self.comparison.builds()?;
        let mut shared = Detours::skipping_faulty_passes();
        let mut mutants = self.mutants(&builds[0]);
        let batch_size = mutants.as_ref().map_or(1, Mutants::batch_size);
        loop {
            let first = self.next.fetch_add(batch_size, Relaxed);
            for number in first..first + batch_size {
                if number >= self.comparison.cases || self.comparison.interrupted.load(Relaxed) || is_cancelled() {
                    return Ok(());
                }
                (self.comparison.progress)(&format!("case {number}"));
                let Some(case) = self.case(number, mutants.as_mut(), &mut builds[0]) else { continue };
                let outcome = self.examine(&mut builds, case, number, &mut shared)?;
                if !is_cancelled() {
                    locked(&self.seen).tally.count(outcome);
                }
            }
        }
    }

    fn examine(
        &self,
        builds: &mut [Build; 2],
        case: TestCase,
        number: u64,
        shared: &mut Detours,
    ) -> Result<Outcome, Error> {
        let [own, other] = &mut *builds;
        let program = carried(&case.program, &mut own.tools, &mut other.tools).unwrap_or_else(|| case.program.clone());
        let cases = [case.clone(), TestCase { program, ..case }];
        let diverge = |[own, other]: &mut [Build; 2]| {
            divergence([(own, &cases[0].program), (other, &cases[1].program)], &cases[0].plan.pipeline().0)
        };
        let Some(divergence) = diverge(builds)? else { return Ok(Outcome::Identical) };
        let is_doubted = locked(&self.seen).tally.first_differs_after.values().sum::<u64>() < DOUBTED_DIFFERENCES;
        if is_doubted {
            for _ in 0..REPEATS {
                if diverge(&mut self.comparison.builds()?)?.as_ref() != Some(&divergence) {
                    return Ok(Outcome::Unstable);
                }
            }
        }
        *locked(&self.seen).tally.first_differs_after.entry(divergence.stage).or_default() += 1;
        match meaning(builds, &cases, shared) {
            Meaning::Unknown => Ok(Outcome::NotComparable),
            Meaning::Differs(faults) => self.confirm(builds, &cases, &faults, number, shared),
            Meaning::Same => {
                locked(&self.seen).harmless.insert(number);
                Ok(Outcome::SameMeaning)
            }
        }
    }

    /// Makes a finding of each fault that only one side has, if the fault shows again.
    fn confirm(
        &self,
        builds: &mut [Build; 2],
        cases: &[TestCase; 2],
        faults: &[Vec<Diagnosis>; 2],
        number: u64,
        shared: &mut Detours,
    ) -> Result<Outcome, Error> {
        let mut outcome = Outcome::Unconfirmed;
        for (side, build) in builds.iter_mut().enumerate() {
            for fault in &faults[side] {
                let origin = Origin::Numbered { seed: self.comparison.seed, number };
                let exam = Exam { case: &cases[side], depth: Depth::OptimizedNative, origin };
                let harness = &self.harnesses[side];
                if let Some(id) = harness.identify(&mut build.tools, &exam, fault, shared, &mut Examined::default())? {
                    locked(&self.seen).findings[side].insert(id);
                    outcome = Outcome::DifferentMeaning;
                }
            }
        }
        Ok(outcome)
    }

    /// Says of each finding which build has it, and reduces a case that differs with the same meaning.
    pub fn conclude(&self, compared: &mut Compared) -> Result<(), Error> {
        let Seen { tally, findings, harmless } = std::mem::take(&mut *locked(&self.seen));
        let [mut own, mut other] = self.comparison.builds()?;
        for (side, ids) in findings.iter().enumerate() {
            self.harnesses[side].checkpoint(|_| ())?;
            let (finder, judge) = if side == 0 { (&mut own, &mut other) } else { (&mut other, &mut own) };
            for finding in self.harnesses[side].findings().into_iter().filter(|finding| ids.contains(&finding.id)) {
                let is_in_both = is_fixed(&finding, &mut finder.tools, &mut judge.tools) == Some(false);
                if is_in_both {
                    if compared.shared.iter().all(|twin| twin.id != finding.id) {
                        compared.shared.push(finding);
                    }
                } else if side == 0 {
                    compared.findings.push(finding);
                } else {
                    compared.fixed.push(finding);
                }
            }
        }
        (self.comparison.progress)("reducing an example");
        let example = harmless
            .into_iter()
            .take(CANDIDATES)
            .take_while(|_| !self.comparison.is_out_of_time())
            .find_map(|number| self.example(number, &mut own, &mut other));
        compared.example = example.map(|example| example.save(self.comparison.out)).transpose()?;
        compared.tally = tally;
        Ok(())
    }

    fn example(&self, number: u64, own: &mut Build, other: &mut Build) -> Option<Example> {
        let case = self.case(number, self.mutants(own).as_mut(), own)?;
        let builds = RefCell::new((own, other));
        let diverge = |module: &_, passes: &_| {
            let (own, other) = &mut *builds.borrow_mut();
            harmless_divergence(own, other, module, passes)
        };
        let passes = case.plan.pipeline();
        let stage = diverge(&case.program, &passes)?.stage;
        let keeps = &|module: &_, passes: &_| diverge(module, passes).is_some_and(|now| now.stage == stage);
        let started = Instant::now();
        let has_time = &|| {
            started.elapsed() < TIME_TO_REDUCE
                && !self.comparison.interrupted.load(Relaxed)
                && !self.comparison.is_out_of_time()
        };
        let tools = &mut Build::new(&self.comparison.toolchains[0]).ok()?.tools;
        let (module, passes) = reduced_while(tools, case.program, &passes, keeps, has_time);
        let Divergence { outputs, .. } = diverge(&module, &passes)?;
        Some(Example { program: exact_syntax(&mut *tools.compiler, &module.to_string()), passes, outputs })
    }
}
