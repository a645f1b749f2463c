//! Generated cases through two builds, and the findings that their differences in meaning come from.

use super::case::{Meaning, Parting, harmless_parting, meaning, parting};
use super::{Compared, Comparison, Tally};
use crate::{Build, Error};
use plumb_campaign::{Exam, Examined, Harness, Origin, carried, is_fixed, limits, locked};
use plumb_check::{Depth, Detours};
use plumb_diagnose::reduced_while;
use plumb_generator::{CaseSource, Config, Mutants, TestCase};
use plumb_lowering::exact_syntax;
use plumb_reports::Example;
use plumb_sandbox::{cancel_at, is_cancelled};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Some passes print another IR from run to run. Until the builds have been seen to differ this often, each difference
/// must show again in so many pairs of new processes.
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
                let count = self.examine(&mut builds, case, number, &mut shared)?;
                if !is_cancelled() {
                    let tally = &mut locked(&self.seen).tally;
                    tally.cases += 1;
                    *count(tally) += 1;
                }
            }
        }
    }

    /// Gives the counter that the case belongs to.
    fn examine(
        &self,
        builds: &mut [Build; 2],
        case: TestCase,
        number: u64,
        shared: &mut Detours,
    ) -> Result<fn(&mut Tally) -> &mut u64, Error> {
        let [own, other] = &mut *builds;
        let program = carried(&case.program, &mut own.tools, &mut other.tools).unwrap_or_else(|| case.program.clone());
        let cases = [case.clone(), TestCase { program, ..case }];
        let part = |[own, other]: &mut [Build; 2]| {
            parting([(own, &cases[0].program), (other, &cases[1].program)], &cases[0].plan.pipeline().0)
        };
        let Some(parting) = part(builds)? else { return Ok(|tally| &mut tally.identical) };
        let is_doubted = locked(&self.seen).tally.first_differs_after.values().sum::<u64>() < DOUBTED_DIFFERENCES;
        for _ in (0..REPEATS).filter(|_| is_doubted) {
            if part(&mut self.comparison.builds()?)?.as_ref() != Some(&parting) {
                return Ok(|tally| &mut tally.unstable);
            }
        }
        *locked(&self.seen).tally.first_differs_after.entry(parting.stage).or_default() += 1;
        let faults = match meaning(builds, &cases, shared) {
            Meaning::Unknown => return Ok(|tally| &mut tally.not_comparable),
            Meaning::Differs(faults) => faults,
            Meaning::Same => {
                locked(&self.seen).harmless.insert(number);
                return Ok(|tally| &mut tally.same_meaning);
            }
        };
        let mut is_explained = false;
        for (side, fault) in [0, 1].into_iter().flat_map(|side| faults[side].iter().map(move |fault| (side, fault))) {
            let origin = Origin::Numbered { seed: self.comparison.seed, number };
            let exam = Exam { case: &cases[side], depth: Depth::OptimizedNative, origin };
            let id = self.harnesses[side].identify(
                &mut builds[side].tools,
                &exam,
                fault,
                shared,
                &mut Examined::default(),
            )?;
            is_explained |= id.is_some();
            locked(&self.seen).findings[side].extend(id);
        }
        Ok(if is_explained { |tally| &mut tally.different_meaning } else { |tally| &mut tally.unconfirmed })
    }

    /// Says of each finding which build has it, and reduces a case that differs with the same meaning.
    pub fn conclude(&self, compared: &mut Compared) -> Result<(), Error> {
        let Seen { tally, findings, harmless } = std::mem::take(&mut *locked(&self.seen));
        let [mut own, mut other] = self.comparison.builds()?;
        for (side, ids) in findings.iter().enumerate() {
            self.harnesses[side].checkpoint(|_| ())?;
            let (finder, judge) = if side == 0 { (&mut own, &mut other) } else { (&mut other, &mut own) };
            for finding in self.harnesses[side].findings().into_iter().filter(|finding| ids.contains(&finding.id)) {
                match (is_fixed(&finding, &mut finder.tools, &mut judge.tools), side) {
                    (Some(false), _) if compared.shared.iter().any(|twin| twin.id == finding.id) => {}
                    (Some(false), _) => compared.shared.push(finding),
                    (_, 0) => compared.findings.push(finding),
                    _ => compared.fixed.push(finding),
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
        let part = |module: &_, passes: &_| {
            let (own, other) = &mut *builds.borrow_mut();
            harmless_parting(own, other, module, passes)
        };
        let passes = case.plan.pipeline();
        let stage = part(&case.program, &passes)?.stage;
        let keeps = &|module: &_, passes: &_| part(module, passes).is_some_and(|now| now.stage == stage);
        let started = Instant::now();
        let has_time = &|| {
            started.elapsed() < TIME_TO_REDUCE
                && !self.comparison.interrupted.load(Relaxed)
                && !self.comparison.is_out_of_time()
        };
        let tools = &mut Build::new(&self.comparison.toolchains[0]).ok()?.tools;
        let (module, passes) = reduced_while(tools, case.program, &passes, keeps, has_time);
        let Parting { outputs, .. } = part(&module, &passes)?;
        Some(Example { program: exact_syntax(&mut *tools.compiler, &module.to_string()), passes, outputs })
    }
}
