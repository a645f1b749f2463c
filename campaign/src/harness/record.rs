//! Counting the faults of one case: as repeats, as faults that the baseline has too, or once they are blamed.

use super::repeats::Signature;
use super::{Exam, Examined, Harness, ensure_uninterrupted};
use crate::Error;
use crate::baseline::has_too;
use crate::jobs::locked;
use plumb_check::{Detours, Options, Outcome, Tools};
use plumb_diagnose::{Diagnosis, Examination, diagnose_as_a_program};
use plumb_generator::TestCase;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const REPLAYS_OF_A_DIFFERENCE: usize = 3;

/// A fault of a case.
#[derive(Clone)]
struct Sighting {
    /// The one that it has at first sight.
    id: String,
    finding: Option<String>,
}

impl Harness {
    /// Counts each fault of a case for its finding, which may be new, and counts the case.
    pub(super) fn record(
        &self,
        tools: &mut Tools,
        baseline: Option<&mut Tools>,
        exam: &Exam,
        options: Options,
        outcome: Outcome,
        examined: &mut Examined,
    ) -> Result<(), Error> {
        let (outcome, sightings) = match baseline {
            None if self.may_take_shortcuts(exam.case) => {
                self.recognize_or_blame(tools, exam, options, outcome, examined)?
            }
            baseline => self.blame_and_identify(tools, baseline, exam, options, outcome, examined)?,
        };
        let findings: BTreeMap<_, _> = sightings.iter().map(|own| (&own.id, own.finding.clone())).collect();
        for id in outcome.forgiven.iter().filter(|id| !findings.contains_key(id)) {
            locked(&self.ledger).hit(id);
            examined.hits.push(id.clone());
        }
        examined.hits.extend(findings.values().flatten().cloned());
        let skipped = outcome.faults.iter().zip(&sightings).filter(|(fault, _)| fault.is_stepped_around);
        for id in skipped.map(|(_, sighting)| &sighting.id).chain(&outcome.forgiven) {
            if let Some(finding) = findings.get(id).cloned().unwrap_or(Some(id.clone())) {
                *examined.counters.stepped_around.entry(finding).or_default() += 1;
            }
        }
        examined.counters.count(&outcome);
        exam.case.program.walk(&mut |op| {
            if !examined.counters.by_dialect.contains_key(op.dialect()) {
                examined.counters.by_dialect.insert(op.dialect().into(), 1);
            }
        });
        Ok(())
    }

    /// As [`Self::blame_and_identify`], unless the signatures of all the faults tell which findings they repeat.
    fn recognize_or_blame(
        &self,
        tools: &mut Tools,
        exam: &Exam,
        options: Options,
        outcome: Outcome,
        examined: &mut Examined,
    ) -> Result<(Outcome, Vec<Sighting>), Error> {
        let signatures: Vec<_> = outcome.faults.iter().map(|fault| Signature::of(tools, exam.case, fault)).collect();
        let recognized = locked(&self.repeats).recognize(&signatures);
        let (outcome, sightings) = match recognized.filter(|_| self.is_past_its_first_cases()) {
            Some(ids) => {
                for id in BTreeSet::from_iter(&ids) {
                    locked(&self.ledger).hit(id);
                }
                (outcome, ids.into_iter().map(|id| Sighting { finding: Some(id.clone()), id }).collect())
            }
            None => self.blame_and_identify(tools, None, exam, options, outcome, examined)?,
        };
        if signatures.len() == sightings.len() {
            for (signature, sighting) in signatures.into_iter().zip(&sightings) {
                if let Some(signature) = signature {
                    locked(&self.repeats).note(signature, sighting.finding.as_ref());
                }
            }
        }
        Ok((outcome, sightings))
    }

    /// Gives the outcome of the case as a program that takes no arguments, and a sighting for each of its faults.
    fn blame_and_identify(
        &self,
        tools: &mut Tools,
        mut baseline: Option<&mut Tools>,
        exam: &Exam,
        options: Options,
        outcome: Outcome,
        examined: &mut Examined,
    ) -> Result<(Outcome, Vec<Sighting>), Error> {
        let detours = options.detours;
        let (case, Examination { outcome, diagnoses }) = diagnose_as_a_program(tools, exam.case, options, outcome)?;
        let exam = &Exam { case: &case, ..*exam };
        let mut sightings: Vec<Sighting> = Vec::new();
        for diagnosis in &diagnoses {
            if let Some(same) = sightings.iter().find(|earlier| earlier.id == diagnosis.id) {
                sightings.push(same.clone());
                continue;
            }
            let is_old =
                baseline.as_deref_mut().map(|baseline| self.is_old(baseline, tools, &case, diagnosis, detours));
            ensure_uninterrupted()?;
            let finding = if is_old == Some(true) {
                *examined.counters.in_baseline.entry(diagnosis.id.clone()).or_default() += 1;
                None
            } else {
                self.identify(tools, exam, diagnosis, detours, examined)?
            };
            locked(&self.brought).extend(finding.clone().filter(|_| is_old.is_some()));
            sightings.push(Sighting { id: diagnosis.id.clone(), finding });
        }
        Ok((outcome, sightings))
    }

    /// Whether the baseline has the same fault in this case. One that depends on the state of the heap may show in only
    /// one of two equal builds, so the first difference has to last in fresh workers.
    fn is_old(
        &self,
        baseline: &mut Tools,
        tools: &mut Tools,
        case: &TestCase,
        fault: &Diagnosis,
        detours: &Detours,
    ) -> bool {
        let mut is_old = has_too(baseline, tools, case, fault, detours);
        let is_first = !locked(&self.ledger).knows(&fault.id);
        for _ in 0..REPLAYS_OF_A_DIFFERENCE {
            if is_first && !is_old {
                baseline.restart();
                is_old = has_too(baseline, tools, case, fault, detours);
            }
        }
        if let Some(forgiven) = fault.forgiven().filter(|_| is_old) {
            Arc::make_mut(&mut locked(&self.ledger).detours).forgive(forgiven);
        }
        is_old
    }

    /// Whether a case of this run has shown the finding, and the baseline had no such fault in that case.
    pub(crate) fn is_brought(&self, id: &str) -> bool {
        locked(&self.brought).contains(id)
    }
}
