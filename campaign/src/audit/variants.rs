//! Judging the variants of one instance.

use super::definitions::{Attribute, Definition};
use super::instance::Instance;
use plumb_check::{Checker, Depth, Detours, Error, Fault, Job, Verdict};
use plumb_lowering::Pipeline;
use plumb_reports::{Case, Counters};

struct Bench<'a> {
    checker: &'a mut Checker,
    passes: &'a Pipeline,
    counters: Counters,
}

impl Bench<'_> {
    /// The LLVM IR, if it verifies, lowers and translates.
    fn translated(&mut self, variant: &Instance) -> Option<String> {
        let text = variant.text();
        self.checker.read(text.as_bytes(), "variant").ok()?;
        let translated = self.checker.translated(&text, self.passes).ok();
        self.counters.cases += 1;
        *self
            .counters
            .verdicts
            .entry(if translated.is_some() { Verdict::Agree } else { Verdict::Declined })
            .or_default() += 1;
        translated
    }

    /// Crashes and, under memcheck, its errors. A variant that does not verify has none.
    fn faults(&mut self, variant: &Instance) -> Result<Vec<Fault>, Error> {
        let text = variant.text();
        let job = Job { depth: Depth::Compiler, ..Job::file(text.as_bytes(), "variant", self.passes, "") };
        match self.checker.check(job, &Detours::default()) {
            Err(Error::Source(_)) => Ok(Vec::new()),
            outcome => outcome.map(|outcome| outcome.faults),
        }
    }

    fn case(&mut self, variant: &Instance, fault: Fault, preface: &str) -> Result<Case, Error> {
        *self.counters.verdicts.entry(fault.verdict).or_default() += 1;
        self.counters.cases += 1;
        let module = self.checker.read(variant.text().as_bytes(), "variant")?;
        let mut case = Case::unconfirmed(self.checker, &module, &fault);
        (case.finding.op, case.finding.message) = (Some(variant.op.clone()), format!("{preface}{}", fault.message));
        Ok(case)
    }
}

/// Gives a case for each fault that leaving out an optional attribute brings about. `unproven` gets those of an
/// instance that cannot have the attribute, where its absence need not be the cause.
pub(super) fn examine(
    checker: &mut Checker,
    op: &Definition,
    instance: &Instance,
    passes: &Pipeline,
    unproven: &mut Vec<Case>,
) -> Result<(Counters, Vec<Case>), Error> {
    let (mut bench, mut cases) = (Bench { checker, passes, counters: Counters::default() }, Vec::new());
    let optional: Vec<&Attribute> = op.attrs.iter().filter(|attr| attr.is_optional).collect();
    // With every attribute that it can have, what comes of leaving one out is that one's doing.
    let mut full = instance.clone();
    for attr in &optional {
        let absent = instance.with(&attr.name, None);
        let without = bench.translated(&absent);
        for value in &attr.values {
            let Some(with) = bench.translated(&instance.with(&attr.name, Some(value))) else { continue };
            if attr.defaults.contains(value) && without.as_ref().is_some_and(|without| *without != with) {
                let fault = Fault::of_audit(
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
                && cases.iter().all(|case: &Case| case.fault.id != fault.id)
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
