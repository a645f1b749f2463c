//! The descriptors of two builds, side by side.

use super::form::{Clause, Form};
use super::{ROUNDS, constants, differences, passes, word_at, words};
use crate::{Audit, Compared, Error};
use plumb_check::{Checker, Fault};
use plumb_ir::Module;
use plumb_reports::{Case, Example, Store};
use std::path::Path;
use std::sync::Mutex;

/// The type of a barrier differs between versions.
fn portable_forms() -> Vec<Form> {
    let forms = Form::all(&[1, 2, 3, 4, 5], "");
    forms.into_iter().map(|form| form.without(Clause::Barrier).unwrap_or(form)).collect()
}

/// About so many functions that each make a descriptor, of all ranks and kinds.
pub(crate) fn samples(count: usize) -> Vec<String> {
    let forms = portable_forms();
    forms.iter().step_by(forms.len() / count).map(|form| form.function("dynamic", None)).collect()
}

/// How the words differ, if they do.
fn mismatch(form: &Form, lowered: &[Module; 2]) -> Result<Option<String>, String> {
    for numbers in (0..ROUNDS).map(|round| constants(&form.operands(), round)) {
        let (own, other) = (words(&lowered[0], "dynamic", &numbers)?, words(&lowered[1], "dynamic", &numbers)?);
        if let Some(bit) = differences(&own, &other).next() {
            return Ok(Some(format!(
                "for {numbers:?}, {}, and in the baseline {}",
                word_at(&own, bit),
                word_at(&other, bit)
            )));
        }
    }
    Ok(None)
}

impl Audit<'_> {
    /// Adds each form as a case. Where the lowered IR differs, its meaning is the words that it computes.
    pub(crate) fn descriptors_against(
        &self,
        checkers: &mut [Checker; 2],
        out: &Path,
        compared: &mut Compared,
    ) -> Result<(), Error> {
        let (store, audited, passes, tally) = (Store::open(self.out)?, Mutex::default(), passes(), &mut compared.tally);
        for form in portable_forms() {
            let program = form.function("dynamic", None);
            let [own, other] = checkers.each_mut().map(|checker| {
                let source = checker
                    .read(program.as_bytes(), "descriptor")
                    .map_err(|error| Error::NoDescriptors(error.to_string()))?;
                Ok::<_, Error>((checker.compile(&source, &passes.0[0]), source))
            });
            let ((own, source), (other, _)) = (own?, other?);
            let (lowered, texts) = (own.clone().zip(other.clone()), [own, other].map(|ir| ir.map(|ir| ir.to_string())));
            tally.cases += 1;
            if texts[0] == texts[1] {
                tally.identical += 1;
                continue;
            }
            *tally.first_differs_after.entry(passes.0[0].name.clone()).or_default() += 1;
            match lowered.and_then(|lowered| mismatch(&form, &lowered.into()).ok()) {
                None => tally.not_comparable += 1,
                Some(None) => {
                    tally.same_meaning += 1;
                    // The plainest form comes first.
                    if compared.example.is_none() {
                        let outputs = texts.map(Option::unwrap_or_default);
                        compared.example = Some(Example { program, passes: passes.clone(), outputs }.save(out)?);
                    }
                }
                Some(Some(message)) => {
                    tally.different_meaning += 1;
                    let mut fault =
                        Fault::of_audit(form.op(), ["descriptors", "against the baseline"], &passes, message);
                    [fault.before, fault.after] = [Some(source.to_string()), texts[0].clone()];
                    (fault.pass, fault.position) = (Some(passes.0[0].name.clone()), 0);
                    let case = Case::unconfirmed(&mut checkers[0], &source, &fault);
                    self.record(&mut checkers[0], &store, &audited, case, &|_, _| ())?;
                }
            }
        }
        compared.findings.extend(std::mem::take(&mut crate::harness::locked(&audited).findings).into_values());
        Ok(())
    }
}
