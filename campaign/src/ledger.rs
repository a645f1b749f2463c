//! What a campaign has found, and which finding a fault is.

use plumb_check::Detours;
use plumb_diagnose::{Diagnosis, Need, Reproducer};
use plumb_reports::Finding;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Ledger {
    /// The name of the build under test.
    pub build: String,
    pub findings: BTreeMap<String, Finding>,
    /// The hits that are not on disk yet.
    changed: BTreeMap<String, u64>,
    pub detours: Arc<Detours>,
    /// For the id that a fault has at first sight, the findings that such faults have turned out to be.
    families: BTreeMap<String, BTreeSet<String>>,
    /// For the id and the cause that a fault of named code has at first sight, the finding that it has turned out to be.
    outcomes: BTreeMap<[String; 2], String>,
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
    pub fn new(build: String) -> Self {
        Self { build, detours: Arc::new(Detours::skipping_faulty_passes()), ..Self::default() }
    }

    pub fn insert(&mut self, finding: Finding) {
        finding.step_around(Arc::make_mut(&mut self.detours));
        for id in finding.merged.iter().map(String::as_str).chain([finding.plain_id()]) {
            self.relate(id, &finding.id);
            // A campaign that is resumed has had its looks at the first repeats.
            self.sightings.entry(id.into()).or_insert(finding.hits);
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

    pub fn note_outcome(&mut self, fault: &Diagnosis, finding: &str) {
        self.outcomes.insert([fault.id.clone(), fault.cause.clone()], finding.into());
    }

    /// The stored finding with this one's cause and, but for the suffix of a split, its id.
    pub fn same_as(&self, own: &Finding) -> Option<&Finding> {
        self.findings.values().find(|other| other.plain_id() == own.id && !other.has_another_cause_than(own))
    }

    /// The finding that this one is or is akin to, or else itself with an id that is free.
    pub fn place_of(&self, reproducer: &Reproducer) -> Finding {
        let own = Finding::from(reproducer);
        let mut alike = self.findings.values().filter(|other| !other.has_another_cause_than(&own));
        let kin = || alike.find(|other| other.is_akin_to(&own) || other.is_echoed_by(reproducer));
        match self.same_as(&own).or_else(kin) {
            Some(finding) => finding.clone(),
            None if self.findings.contains_key(&own.id) => own.split_off(),
            None => own,
        }
    }

    /// The findings that are not fixed, and that faults with this one's id have turned out to be.
    fn family(&self, fault: &Diagnosis) -> impl Iterator<Item = &Finding> + Clone {
        let members = self.families.get(&fault.id).into_iter().flatten().filter_map(|id| self.findings.get(id));
        members.filter(|finding| !finding.history.is_fixed())
    }

    /// The one that a fault of named code is known to be, with no further look.
    fn certain(&self, fault: &Diagnosis) -> Option<&Finding> {
        let outcome = self.outcomes.get(&[fault.id.clone(), fault.cause.clone()]);
        self.family(fault).find(|own| own.cause == fault.cause || own.lacks_a_cause() || Some(&own.id) == outcome)
    }

    /// Whether a fault that is not reduced would add nothing to the findings that there are.
    pub fn has_live(&self, fault: &Diagnosis) -> bool {
        if fault.culprit.pattern().is_some() {
            self.certain(fault).is_some()
        } else {
            self.family(fault).next().is_some()
        }
    }

    pub fn knows(&self, id: &str) -> bool {
        self.families.contains_key(id)
    }

    /// `has` gives what the fault's program has, and `may_reduce` whether there is time for a second look.
    ///
    /// Faults can share an id and differ in cause. With named code, that shows at first sight. With none, one is
    /// certainly new if its program lacks what the others need, and of the rest an ever smaller sample is reduced.
    pub fn decide(&mut self, fault: &Diagnosis, has: &BTreeSet<Need>, may_reduce: bool) -> Decision {
        if let Some(finding) = self.certain(fault).filter(|_| fault.is_settled()) {
            return Decision::Count(finding.id.clone());
        }
        let sightings =
            self.sightings.entry(if fault.is_settled() { &fault.cause } else { &fault.id }.clone()).or_default();
        *sightings += 1;
        let is_sampled = *sightings < 4 || sightings.is_power_of_two();
        let family = self.family(fault);
        let fitting = family
            .clone()
            .filter(|finding| finding.needs.is_subset(has))
            .max_by_key(|finding| (finding.needs.len(), finding.hits));
        match fitting.or(family.clone().next()).map(|finding| finding.id.clone()) {
            Some(id) if fault.is_settled() && is_sampled => Decision::LookInto(Some(id)),
            Some(id) if !may_reduce || (fitting.is_some() && !is_sampled) => Decision::Count(id),
            None if !is_sampled => Decision::Doubt,
            likeliest => Decision::LookInto(likeliest),
        }
    }

    /// Counts a hit, and says whether the finding exists.
    pub fn hit(&mut self, id: &str) -> bool {
        self.add_hits(id, 1)
    }

    pub fn add_hits(&mut self, id: &str, hits: u64) -> bool {
        let Some(finding) = self.findings.get_mut(id) else { return false };
        finding.hits += hits;
        finding.history.note_seen(&self.build);
        *self.changed.entry(id.into()).or_default() += hits;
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
            let mut ledger = Ledger::new(String::new());
            ledger.insert(Finding { hits, ..(&fault).into() });
            matches!(ledger.decide(&fault, &BTreeSet::new(), true), Decision::LookInto(_))
        };
        assert_eq!([1, 2, 4, 7, 8].map(looks_into_the_next), [true, true, false, true, false]);
    }
}
