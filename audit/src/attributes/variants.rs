//! Judging the variants of one instance.

use super::definitions::Definition;
use super::instance::Instance;
use plumb_check::{Depth, Detours, Error, Options, Tools, Verdict};
use plumb_diagnose::{Diagnosis, Effort, Reproducer};
use plumb_generator::TestCase;
use plumb_lowering::Pipeline;
use plumb_reports::Counters;

/// Compiles variants of an instance, and counts their verdicts.
struct Judge<'a> {
    tools: &'a mut Tools,
    passes: &'a Pipeline,
    counters: Counters,
}

impl Judge<'_> {
    /// The LLVM IR, if it verifies, lowers and translates.
    fn translated(&mut self, variant: &Instance) -> Option<String> {
        self.tools.read(variant.text().as_bytes(), "variant").ok()?;
        let translated = variant.translated(self.tools, self.passes);
        self.counters.count_verdict(if translated.is_some() { Verdict::Agree } else { Verdict::Declined });
        self.counters.judged += u64::from(translated.is_some());
        translated
    }

    /// The compiler's crashes, and any errors that memcheck reports. A variant that does not verify has none.
    fn faults(&mut self, variant: &Instance) -> Result<Vec<Diagnosis>, Error> {
        let module = match self.tools.read(variant.text().as_bytes(), "variant") {
            Err(Error::Source(_)) => return Ok(Vec::new()),
            module => module?,
        };
        let detours = &Detours::default();
        let options = Options { depth: Depth::Compiler, notes_effects: false, ..Options::thorough(detours) };
        let case = TestCase::new(module, &self.passes.0);
        Ok(plumb_diagnose::examine(self.tools, &case, options, Effort::Culprit)?.diagnoses)
    }

    /// The reproducer of a fault that a variant has without the `absent` attributes.
    fn reproducer(&mut self, variant: &Instance, fault: Diagnosis, absent: &[&str]) -> Result<Reproducer, Error> {
        self.counters.count_verdict(fault.verdict);
        let module = self.tools.read(variant.text().as_bytes(), "variant")?;
        let message = format!("without `{}`, {}", absent.join("`, `"), fault.message);
        let fault = Diagnosis { op: Some(variant.op.clone()), message, ..fault };
        Ok(Reproducer::unconfirmed(self.tools, &module, fault))
    }

    /// Tries each value of each optional attribute, and adds to `found` where leaving one out differs from giving its
    /// default. Returns the instance with every attribute that it can have.
    fn try_values(
        &mut self,
        op: &Definition,
        instance: &Instance,
        found: &mut Vec<Reproducer>,
    ) -> Result<Instance, Error> {
        let mut full = instance.clone();
        for attr in op.attrs.iter().filter(|attr| attr.is_optional) {
            let absent = instance.with(&attr.name, None);
            let without = self.translated(&absent);
            for value in &attr.values {
                let Some(with) = self.translated(&instance.with(&attr.name, Some(value))) else { continue };
                if attr.defaults.contains(value) && without.as_ref().is_some_and(|without| *without != with) {
                    let message = format!("the LLVM IR is not what it is with the default, {value}");
                    let fault = Diagnosis::of_audit(&op.name, [&op.name, &attr.name], self.passes, message);
                    found.push(self.reproducer(&absent, fault, &[&attr.name])?);
                }
                if full.attrs.contains_key(&attr.name) {
                    continue;
                }
                let fuller = full.with(&attr.name, Some(value));
                // With only this attribute added, it is the variant that has just been translated.
                let is_first_added = fuller.attrs.len() == instance.attrs.len() + 1;
                if is_first_added || self.translated(&fuller).is_some() {
                    full = fuller;
                }
            }
        }
        Ok(full)
    }
}

/// Gives a reproducer for each fault that is caused by leaving out an optional attribute. If the instance cannot have
/// some attribute, its own faults may or may not be due to that, so they go to `unproven`.
pub(super) fn examine(
    tools: &mut Tools,
    op: &Definition,
    instance: &Instance,
    passes: &Pipeline,
    unproven: &mut Vec<Reproducer>,
) -> Result<(Counters, Vec<Reproducer>), Error> {
    let mut judge = Judge { tools, passes, counters: Counters::default() };
    let mut found = Vec::new();
    // Attributes are left out of the full instance, so that a new fault can only be due to those.
    let full = judge.try_values(op, instance, &mut found)?;
    let faults_of_full = judge.faults(&full)?;
    let optional = op.attrs.iter().filter(|attr| attr.is_optional).map(|attr| &*attr.name);
    let (present, absent): (Vec<&str>, Vec<&str>) = optional.partition(|&name| full.attrs.contains_key(name));
    // Each attribute is left out by itself, and then all of them together.
    let mut omissions: Vec<&[&str]> = present.chunks(1).collect();
    if present.len() > 1 {
        omissions.push(&present);
    }
    for omitted in omissions {
        let variant = omitted.iter().fold(full.clone(), |variant, name| variant.with(name, None));
        for fault in judge.faults(&variant)? {
            let is_new = faults_of_full.iter().all(|other| other.id != fault.id)
                && found.iter().all(|other| other.diagnosis.id != fault.id);
            if is_new {
                found.push(judge.reproducer(&variant, fault, omitted)?);
            }
        }
    }
    if !absent.is_empty() {
        for fault in faults_of_full {
            unproven.push(judge.reproducer(&full, fault, &absent)?);
        }
    }
    Ok((judge.counters, found))
}
