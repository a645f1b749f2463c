//! Judging the variants of one instance.

use super::definitions::{Attribute, Definition};
use super::instance::Instance;
use plumb_check::{Depth, Detours, Error, Options, Tools, Verdict};
use plumb_diagnose::{Diagnosis, Effort, Reproducer};
use plumb_generator::TestCase;
use plumb_lowering::Pipeline;
use plumb_reports::Counters;

struct Bench<'a> {
    tools: &'a mut Tools,
    passes: &'a Pipeline,
    counters: Counters,
}

impl Bench<'_> {
    /// The LLVM IR, if it verifies, lowers and translates.
    fn translated(&mut self, variant: &Instance) -> Option<String> {
        self.tools.read(variant.text().as_bytes(), "variant").ok()?;
        let translated = variant.translated(self.tools, self.passes);
        self.counters.count_verdict(if translated.is_some() { Verdict::Agree } else { Verdict::Declined });
        self.counters.judged += u64::from(translated.is_some());
        translated
    }

    /// Crashes and, under memcheck, its errors. A variant that does not verify has none.
    fn faults(&mut self, variant: &Instance) -> Result<Vec<Diagnosis>, Error> {
        let module = match self.tools.read(variant.text().as_bytes(), "variant") {
            Err(Error::Source(_)) => return Ok(Vec::new()),
            module => module?,
        };
        let detours = &Detours::default();
        let options = Options { depth: Depth::Compiler, notes_effects: false, ..Options::thorough(detours) };
        Ok(plumb_diagnose::examine(self.tools, &TestCase::new(module, &self.passes.0), options, Effort::Culprit)?
            .diagnoses)
    }

    fn case(&mut self, variant: &Instance, fault: Diagnosis, preface: &str) -> Result<Reproducer, Error> {
        self.counters.count_verdict(fault.verdict);
        let module = self.tools.read(variant.text().as_bytes(), "variant")?;
        let fault = Diagnosis { op: Some(variant.op.clone()), message: format!("{preface}{}", fault.message), ..fault };
        Ok(Reproducer::unconfirmed(self.tools, &module, fault))
    }
}

/// Gives a case for each fault that leaving out an optional attribute brings about. `unproven` gets those of an
/// instance that cannot have the attribute, where its absence need not be the cause.
pub(super) fn examine(
    tools: &mut Tools,
    op: &Definition,
    instance: &Instance,
    passes: &Pipeline,
    unproven: &mut Vec<Reproducer>,
) -> Result<(Counters, Vec<Reproducer>), Error> {
    let (mut bench, mut cases) = (Bench { tools, passes, counters: Counters::default() }, Vec::new());
    let optional: Vec<&Attribute> = op.attrs.iter().filter(|attr| attr.is_optional).collect();
    // With every attribute that it can have, what comes of leaving one out is that one's doing.
    let mut full = instance.clone();
    for attr in &optional {
        let absent = instance.with(&attr.name, None);
        let without = bench.translated(&absent);
        for value in &attr.values {
            let Some(with) = bench.translated(&instance.with(&attr.name, Some(value))) else { continue };
            if attr.defaults.contains(value) && without.as_ref().is_some_and(|without| *without != with) {
                let fault = Diagnosis::of_audit(
                    &op.name,
                    [&op.name, &attr.name],
                    passes,
                    format!("the LLVM IR is not what it is with the default, {value}"),
                );
                cases.push(bench.case(&absent, fault, &format!("without `{}`, ", attr.name))?);
            }
            let fuller = full.with(&attr.name, Some(value));
            if !full.attrs.contains_key(&attr.name)
                && (fuller.attrs.len() == instance.attrs.len() + 1 || bench.translated(&fuller).is_some())
            {
                full = fuller;
            }
        }
    }
    let anyway = bench.faults(&full)?;
    let present: Vec<&str> =
        optional.iter().map(|attr| &*attr.name).filter(|&name| full.attrs.contains_key(name)).collect();
    let mut omissions: Vec<&[&str]> = present.chunks(1).collect();
    omissions.extend((present.len() > 1).then_some(&present[..]));
    for omitted in omissions {
        let variant = omitted.iter().fold(full.clone(), |variant, name| variant.with(name, None));
        for fault in bench.faults(&variant)? {
            if anyway.iter().all(|other| other.id != fault.id)
                && cases.iter().all(|case: &Reproducer| case.diagnosis.id != fault.id)
            {
                cases.push(bench.case(&variant, fault, &format!("without `{}`, ", omitted.join("`, `")))?);
            }
        }
    }
    // These attributes can only be absent from this instance.
    let absent: Vec<&str> = optional.iter().map(|attr| &*attr.name).filter(|name| !present.contains(name)).collect();
    for fault in anyway.into_iter().filter(|_| !absent.is_empty()) {
        unproven.push(bench.case(&full, fault, &format!("without `{}`, ", absent.join("`, `")))?);
    }
    Ok((bench.counters, cases))
}
