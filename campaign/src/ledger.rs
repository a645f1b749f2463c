//! What a campaign has found, and which finding a fault is.

use plumb_check::Detours;
use plumb_diagnose::{Diagnosis, Need, Reproducer};
use plumb_reports::Finding;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Ledger {
    pub findings: BTreeMap<String, Finding>,
    /// The hits that are not on disk yet.
    changed: BTreeMap<String, u64>,
    pub detours: Arc<Detours>,
    /// For the id that a fault has at first sight, the findings that such faults have turned out to be.
    families: BTreeMap<String, BTreeSet<String>>,
    /// How often each such id has been seen.
    sightings: BTreeMap<String, u64>,
}

/// What to do with a fault.
pub(crate) enum Decision {
    Count(String),
    /// Confirm it and reduce it. If that fails, count it for this finding.
    LookInto(Option<String>),
    /// It has failed to show again before, and is tried ever more rarely.
    Doubt,
}

impl Ledger {
    pub fn new() -> Self {
        Self { detours: Arc::new(Detours::skipping_faulty_passes()), ..Self::default() }
    }

    pub fn insert(&mut self, finding: Finding) {
        finding.step_around(Arc::make_mut(&mut self.detours));
        for id in finding.merged.iter().chain([&finding.id]) {
            self.relate(id, &finding.id);
            // A campaign that is resumed has had its looks at the first repeats.
            self.sightings.entry(id.clone()).or_insert(finding.hits);
        }
        self.findings.insert(finding.id.clone(), finding);
    }

    /// Notes that a fault with this id has turned out to be that finding.
    pub fn relate(&mut self, id: &str, finding: &str) {
        self.families.entry(id.into()).or_default().insert(finding.into());
    }

    /// As [`Self::relate`], and the finding lists the id, unless another does.
    pub fn merge(&mut self, id: &str, finding: &str) {
        if !self.families.contains_key(id) {
            self.findings.entry(finding.into()).and_modify(|finding| finding.merge(id));
            if self.findings.contains_key(finding) {
                self.changed.entry(finding.into()).or_default();
            }
        }
        self.relate(id, finding);
    }

    /// The id of the finding that this one is, or is akin to.
    pub fn id_for(&self, reproducer: &Reproducer) -> String {
        let finding = &Finding::from(reproducer);
        let kin = || self.findings.values().find(|other| other.is_akin_to(finding) || other.is_echoed_by(reproducer));
        self.findings.get(&finding.id).or_else(kin).unwrap_or(finding).id.clone()
    }

    pub fn knows(&self, id: &str) -> bool {
        self.families.contains_key(id)
    }

    /// `has` gives what the fault's program has, and `may_reduce` whether there is time for a second look.
    ///
    /// Faults with no pattern can share an id and differ in cause. One is certainly new if its program lacks what the
    /// others need, and of the rest an ever smaller sample is reduced.
    pub fn decide(&mut self, fault: &Diagnosis, has: &BTreeSet<Need>, may_reduce: bool) -> Decision {
        let sightings = self.sightings.entry(fault.id.clone()).or_default();
        *sightings += 1;
        let is_sampled = *sightings < 4 || sightings.is_power_of_two();
        let family = self.families.get(&fault.id).into_iter().flatten().filter_map(|id| self.findings.get(id));
        let fitting = family
            .clone()
            .filter(|finding| finding.needs.is_subset(has))
            .max_by_key(|finding| (finding.needs.len(), finding.hits));
        match fitting.or(family.clone().next()).map(|finding| finding.id.clone()) {
            Some(id) if fault.is_settled() || !may_reduce || (fitting.is_some() && !is_sampled) => Decision::Count(id),
            None if !is_sampled => Decision::Doubt,
            likeliest => Decision::LookInto(likeliest),
        }
    }

    /// Counts a hit, and says whether the finding exists.
    pub fn hit(&mut self, id: &str) -> bool {
        let Some(finding) = self.findings.get_mut(id) else { return false };
        finding.hits += 1;
        *self.changed.entry(id.into()).or_default() += 1;
        true
    }

    pub fn take_changed(&mut self) -> Vec<(Finding, u64)> {
        std::mem::take(&mut self.changed).iter().map(|(id, &hits)| (self.findings[id].clone(), hits)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_finding_has_had_its_first_repeats_looked_into() {
        let fault = Diagnosis::of_audit("some.op", ["operand", "rule"], &Default::default(), String::new());
        let looks_into_the_next = |hits| {
            let mut ledger = Ledger::new();
            ledger.insert(Finding { hits, ..(&fault).into() });
            matches!(ledger.decide(&fault, &BTreeSet::new(), true), Decision::LookInto(_))
        };
        assert_eq!([1, 2, 4, 7, 8].map(looks_into_the_next), [true, true, false, true, false]);
    }
}
