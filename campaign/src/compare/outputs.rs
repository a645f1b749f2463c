//! Generated cases through two builds, and the findings that their differences in meaning come from.

use super::case::{Meaning, Parting, carried, harmless_parting, meaning, parting};
use super::{Compared, Comparison, Tally};
use crate::harness::locked;
use crate::{Error, Exam, Examined, Harness};
use plumb_check::{Checker, Depth, Detours, Job, Program};
use plumb_generator::caller::ENTRY;
use plumb_generator::{Case, Config};
use plumb_lowering::Pipeline;
use plumb_reports::{Example, Finding, commands_in, reduced_while};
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
    fn case(&self, number: u64) -> Case {
        Case::numbered(self.comparison.seed, number, self.config)
    }

    pub fn job(&self) -> Result<(), Error> {
        let (mut checkers, mut shared) = (self.comparison.checkers()?, Detours::skipping_faulty_passes());
        loop {
            let number = self.next.fetch_add(1, Relaxed);
            if number >= self.comparison.cases || self.comparison.interrupted.load(Relaxed) {
                return Ok(());
            }
            (self.comparison.progress)(&format!("case {number} of {}", self.comparison.cases));
            let count = self.examine(&mut checkers, number, &mut shared)?;
            let tally = &mut locked(&self.seen).tally;
            tally.cases += 1;
            *count(tally) += 1;
        }
    }

    /// Gives the counter that the case belongs to.
    fn examine(
        &self,
        checkers: &mut [Checker; 2],
        number: u64,
        shared: &mut Detours,
    ) -> Result<fn(&mut Tally) -> &mut u64, Error> {
        let (case, [own, other]) = (self.case(number), &mut *checkers);
        let program = carried(&case.program, own, other).unwrap_or_else(|| case.program.clone());
        let cases = [case.clone(), Case { program, ..case }];
        let part = |[own, other]: &mut [Checker; 2]| {
            parting([(own, &cases[0].program), (other, &cases[1].program)], &cases[0].plan.pipeline().0)
        };
        let Some(parting) = part(checkers)? else { return Ok(|tally| &mut tally.identical) };
        let is_doubted = locked(&self.seen).tally.first_differs_after.values().sum::<u64>() < DOUBTED_DIFFERENCES;
        for _ in (0..REPEATS).filter(|_| is_doubted) {
            if part(&mut self.comparison.checkers()?)?.as_ref() != Some(&parting) {
                return Ok(|tally| &mut tally.unstable);
            }
        }
        *locked(&self.seen).tally.first_differs_after.entry(parting.stage).or_default() += 1;
        let faults = match meaning(checkers, &cases, shared) {
            Meaning::Unknown => return Ok(|tally| &mut tally.not_comparable),
            Meaning::Differs(faults) => faults,
            Meaning::Same => {
                locked(&self.seen).harmless.insert(number);
                return Ok(|tally| &mut tally.same_meaning);
            }
        };
        let mut is_explained = false;
        for (side, fault) in [0, 1].into_iter().flat_map(|side| faults[side].iter().map(move |fault| (side, fault))) {
            let (origin, is_stopped) =
                (Some((self.comparison.seed, number)), &|| self.comparison.interrupted.load(Relaxed));
            let exam = Exam { case: &cases[side], skips_lowering: false, origin, is_stopped };
            let id =
                self.harnesses[side].identify(&mut checkers[side], &exam, fault, shared, &mut Examined::default())?;
            is_explained |= id.is_some();
            locked(&self.seen).findings[side].extend(id);
        }
        Ok(if is_explained { |tally| &mut tally.different_meaning } else { |tally| &mut tally.unconfirmed })
    }

    /// Says of each finding which build has it, and reduces a case that differs with the same meaning.
    pub fn conclude(&self, compared: &mut Compared) -> Result<(), Error> {
        let Seen { tally, findings, harmless } = std::mem::take(&mut *locked(&self.seen));
        let [mut own, mut other] = self.comparison.checkers()?;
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

    fn example(&self, number: u64, own: &mut Checker, other: &mut Checker) -> Option<Example> {
        let (case, other, started) = (self.case(number), RefCell::new(other), Instant::now());
        let part =
            |own: &mut Checker, module: &_, passes: &_| harmless_parting(own, &mut other.borrow_mut(), module, passes);
        let (passes, has_time) = (case.plan.pipeline(), &|| started.elapsed() < TIME_TO_REDUCE);
        let stage = part(own, &case.program, &passes)?.stage;
        let keeps = &|own: &mut Checker, module: &_, passes: &_| {
            part(own, module, passes).is_some_and(|now| now.stage == stage)
        };
        let (module, passes) = reduced_while(own, case.program, &passes, keeps, has_time);
        let Parting { outputs, .. } = part(own, &module, &passes)?;
        Some(Example { program: own.exact(&module.to_string()), passes, outputs })
    }
}

/// Whether `judge` gets the program of one of `finder`'s findings right, if it can tell.
fn is_fixed(finding: &Finding, finder: &mut Checker, judge: &mut Checker) -> Option<bool> {
    let read = |name: &str| std::fs::read_to_string(Path::new(&finding.dir).join(name)).ok();
    let text = read("reduced.mlir").or_else(|| read("original.mlir"))?;
    let passes: &Pipeline = &commands_in(&text).first()?.passes.parse().ok()?;
    let module = &carried(&finder.read(text.as_bytes(), "finding").ok()?, finder, judge)?;
    let depth = if passes.0.iter().any(|pass| finding.pass.as_ref() == Some(&pass.name)) {
        Depth::Passes
    } else {
        Depth::OptimizedNative
    };
    finding.is_fixed_in(
        &judge.check(Job { depth, ..Job::of(Program::Module { module, passes }, ENTRY) }, &Detours::default()).ok()?,
    )
}
