//! Generated cases through two builds, and the findings that their differences in meaning come from.

use super::case::{Meaning, Parting, carried, harmless_parting, meaning, parting};
use super::{Compared, Comparison, Tally};
use crate::{Build, Error};
use plumb_campaign::{Exam, Examined, Harness, Origin, locked};
use plumb_check::{Depth, Detours, Options};
use plumb_diagnose::{Effort, examine, reduced_while};
use plumb_generator::{Config, TestCase};
use plumb_intake::Document;
use plumb_lowering::exact_syntax;
use plumb_reports::{Example, Finding};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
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
    fn case(&self, number: u64) -> TestCase {
        TestCase::numbered(self.comparison.seed, number, self.config)
    }

    pub fn job(&self) -> Result<(), Error> {
        let (mut builds, mut shared) = (self.comparison.builds()?, Detours::skipping_faulty_passes());
        loop {
            let number = self.next.fetch_add(1, Relaxed);
            if number >= self.comparison.cases || self.comparison.interrupted.load(Relaxed) {
                return Ok(());
            }
            (self.comparison.progress)(&format!("case {number} of {}", self.comparison.cases));
            let count = self.examine(&mut builds, number, &mut shared)?;
            let tally = &mut locked(&self.seen).tally;
            tally.cases += 1;
            *count(tally) += 1;
        }
    }

    /// Gives the counter that the case belongs to.
    fn examine(
        &self,
        builds: &mut [Build; 2],
        number: u64,
        shared: &mut Detours,
    ) -> Result<fn(&mut Tally) -> &mut u64, Error> {
        let (case, [own, other]) = (self.case(number), &mut *builds);
        let program = carried(&case.program, own, other).unwrap_or_else(|| case.program.clone());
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
            let exam = Exam { case: &cases[side], skips_lowering: false, origin };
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
                match (is_fixed(&finding, finder, judge), side) {
                    (Some(false), _) if compared.shared.iter().any(|twin| twin.id == finding.id) => {}
                    (Some(false), _) => compared.shared.push(finding),
                    (_, 0) => compared.findings.push(finding),
                    _ => compared.fixed.push(finding),
                }
            }
        }
        (self.comparison.progress)("reducing an example");
        let example =
            harmless.into_iter().take(CANDIDATES).find_map(|number| self.example(number, &mut own, &mut other));
        compared.example = example.map(|example| example.save(self.comparison.out)).transpose()?;
        compared.tally = tally;
        Ok(())
    }

    fn example(&self, number: u64, own: &mut Build, other: &mut Build) -> Option<Example> {
        let case = self.case(number);
        let builds = RefCell::new((own, other));
        let part = |module: &_, passes: &_| {
            let (own, other) = &mut *builds.borrow_mut();
            harmless_parting(own, other, module, passes)
        };
        let passes = case.plan.pipeline();
        let stage = part(&case.program, &passes)?.stage;
        let keeps = &|module: &_, passes: &_| part(module, passes).is_some_and(|now| now.stage == stage);
        let started = Instant::now();
        let has_time = &|| started.elapsed() < TIME_TO_REDUCE && !self.comparison.interrupted.load(Relaxed);
        let tools = &mut Build::new(&self.comparison.toolchains[0]).ok()?.tools;
        let (module, passes) = reduced_while(tools, case.program, &passes, keeps, has_time);
        let Parting { outputs, .. } = part(&module, &passes)?;
        Some(Example { program: exact_syntax(&mut *tools.compiler, &module.to_string()), passes, outputs })
    }
}

/// Whether `judge` gets the program of one of `finder`'s findings right, if it can tell.
fn is_fixed(finding: &Finding, finder: &mut Build, judge: &mut Build) -> Option<bool> {
    let read = |name: &str| Document::read(&Path::new(&finding.dir).join(name), &[]).ok();
    let document = read("reduced.mlir").or_else(|| read("original.mlir"))?;
    let program = document.programs.first()?;
    let passes = &program.commands.first()?.as_ref().ok()?.passes.0;
    let module = carried(&finder.tools.read(&program.source(), "finding").ok()?, finder, judge)?;
    let is_in_a_pass = passes.iter().any(|pass| finding.pass.as_ref() == Some(&pass.name));
    let detours = &Detours::default();
    let options = Options {
        depth: if is_in_a_pass { Depth::Passes } else { Depth::OptimizedNative },
        ..Options::thorough(detours)
    };
    finding.is_fixed_in(&examine(&mut judge.tools, &TestCase::new(module, passes), options, Effort::Culprit).ok()?)
}
