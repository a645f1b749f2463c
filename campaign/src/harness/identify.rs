//! From a fault that is blamed to its finding. One that may be new is confirmed, reduced, written up and stored.

use super::budget::Expense;
use super::{Exam, Examined, Harness, MOST_FINDINGS, ensure_uninterrupted};
use crate::Error;
use crate::jobs::locked;
use crate::ledger::{Decision, Ledger};
use plumb_check::{Detours, Patience, Tools};
use plumb_diagnose::{Diagnosis, Triage, needs};
use plumb_generator::caller::ENTRY;
use plumb_ir::Module;
use plumb_reports::{Files, Finding, Folder, OtherBuilds};
use plumb_sandbox::is_cancelled;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// Most reductions take a twentieth of this.
const TIME_TO_REDUCE: Duration = Duration::from_secs(10);

impl Harness {
    /// Counts a fault for its finding, which may be new, and gives that finding's id. One in the queue has none yet.
    pub fn identify(
        &self,
        tools: &mut Tools,
        exam: &Exam,
        fault: &Diagnosis,
        detours: &Detours,
        examined: &mut Examined,
    ) -> Result<Option<String>, Error> {
        if fault.is_of_a_command() {
            return self.identify_external(tools, exam, fault, examined);
        }
        let queue = self.queue.as_ref().filter(|_| !fault.verdict.is_silent());
        if queue.is_some_and(|queue| locked(queue).hit(fault)) {
            return Ok(None);
        }
        let before = fault.before.as_ref().filter(|_| !fault.is_settled()).and_then(|ir| ir.module().ok());
        let has = before.map_or_else(BTreeSet::new, |before| needs(before, ENTRY));
        let of_a_repeat = if fault.is_endless { Expense::ReducingARepeatedHang } else { Expense::ReducingARepeat };
        let has_to_wait = queue.is_some() && !locked(&self.budget).covers(Expense::ReducingALoudFault);
        let may_reduce = self.reduces && !has_to_wait && locked(&self.budget).covers(of_a_repeat);
        let decision = locked(&self.ledger).decide(fault, &has, may_reduce);
        let likeliest = match decision {
            Decision::Doubt => None,
            Decision::Count(id) => Some(id),
            Decision::LookInto(likeliest) if has_to_wait => {
                if self.enqueue(tools, exam, fault, detours) {
                    return Ok(None);
                }
                ensure_uninterrupted()?;
                likeliest
            }
            Decision::LookInto(likeliest) => {
                let found =
                    self.look_into(tools, &exam.case.program, exam.origin.numbered(), fault, detours, examined)?;
                if likeliest.is_some() {
                    locked(&self.budget).spend(of_a_repeat);
                }
                if queue.is_some() {
                    locked(&self.budget).spend(Expense::ReducingALoudFault);
                }
                if found.is_some() {
                    return Ok(found);
                }
                ensure_uninterrupted()?;
                likeliest
            }
        };
        match &likeliest {
            Some(id) => drop(locked(&self.ledger).hit(id)),
            None => examined.counters.unconfirmed += 1,
        }
        Ok(likeliest)
    }

    /// Confirms a fault and reduces it. Then it is either a hit of a finding or a new one, whose id this gives.
    pub(super) fn look_into(
        &self,
        tools: &mut Tools,
        program: &Module,
        numbered: Option<(u64, u64)>,
        fault: &Diagnosis,
        detours: &Detours,
        examined: &mut Examined,
    ) -> Result<Option<String>, Error> {
        tracing::info!(id = fault.id, "confirming");
        let started = Instant::now();
        let has_time = &|| started.elapsed() < TIME_TO_REDUCE && !is_cancelled();
        let triage = Triage { detours, patience: Patience::Enough, has_time };
        let Some(original) = triage.confirm(tools, program, fault) else { return Ok(None) };
        let may_repeat_a_hang = self.reduces && fault.is_endless && locked(&self.ledger).knows(&fault.id);
        let repeat = may_repeat_a_hang.then(|| triage.reduce_repeat(tools, &original)).flatten().filter(|repeat| {
            let ledger = locked(&self.ledger);
            ledger.findings.contains_key(&ledger.place_of(repeat).id)
        });
        let reduced = repeat.or_else(|| self.reduces.then(|| triage.reduce(tools, &original)).flatten());
        if reduced.is_none() && locked(&self.ledger).has_live(fault) {
            return Ok(None);
        }
        let shown = reduced.as_ref().unwrap_or(&original);
        let Finding { id, split_from, .. } = locked(&self.ledger).place_of(shown);
        let stored = self.finding(&id);
        if stored.is_none() && self.count() >= MOST_FINDINGS {
            return Err(Error::Full(MOST_FINDINGS));
        }
        // The program of one that was fixed shows nothing any more.
        let needs_files = stored.is_none_or(|stored| stored.history.is_fixed());
        let folder = needs_files.then(|| match self.reduces {
            true => {
                let other_builds = self.other_builds_for(&shown.diagnosis);
                Folder::written_up(tools, &self.toolchain, &self.known, &original, reduced.as_ref(), other_builds)
            }
            false => Folder::plain(tools, &self.known, &original, None),
        });
        ensure_uninterrupted()?;
        let mut ledger = locked(&self.ledger);
        // Another job may have recorded it in the meantime.
        match (ledger.findings.get(&id).cloned(), folder) {
            (None, Some(Folder { mut finding, files })) => {
                finding.merge(&fault.id);
                finding.merged.retain(|id| !ledger.knows(id));
                let finding = Finding { id: id.clone(), split_from, ..finding };
                examined.new_findings.extend(self.add(&mut ledger, finding, &files, numbered)?);
            }
            (Some(mut fixed), Some(Folder { finding, files })) if fixed.history.is_fixed() => {
                fixed.history.note_seen(&ledger.build);
                fixed.hits += 1;
                let _turn = self.store.turn();
                let renewed = plumb_reports::renew_finding(&fixed, finding, &files)?;
                ledger.insert(renewed.clone());
                examined.new_findings.push(renewed);
            }
            _ => drop(ledger.hit(&id)),
        }
        ledger.merge(&fault.id, &id);
        ledger.merge(&shown.diagnosis.id, &id);
        ledger.note_outcome(fault, &id);
        Ok(Some(id))
    }

    /// Asking takes several times as long as reducing does, and new findings are frequent at first.
    fn other_builds_for(&self, fault: &Diagnosis) -> OtherBuilds {
        let asks = fault.verdict.is_silent() && locked(&self.budget).try_to_spend(Expense::AskingOtherBuilds);
        if asks { OtherBuilds::Asked } else { OtherBuilds::LeftAlone }
    }

    /// Stores a finding that is new to the ledger, and gives it unless another process has stored it first.
    pub(super) fn add(
        &self,
        ledger: &mut Ledger,
        mut finding: Finding,
        files: &Files,
        numbered: Option<(u64, u64)>,
    ) -> Result<Option<Finding>, Error> {
        (finding.seed, finding.first_case) = numbered.unzip();
        finding.history.note_seen(&ledger.build);
        let sibling =
            ledger.findings.values().find(|other| other.cause == finding.cause && other.history.mark.is_some());
        finding.history.set_mark(sibling.and_then(|sibling| sibling.history.mark.clone()));
        let (finding, is_new) = self.store.add(finding, files)?;
        ledger.insert(finding.clone());
        Ok(is_new.then_some(finding))
    }
}
