//! The descriptors of two builds, side by side.

use super::Compared;
use crate::{Build, Error};
use plumb_audit::descriptors::{breach, mismatch, passes, portable_forms};
use plumb_audit::{Audit, Error as AuditError};
use plumb_campaign::locked;
use plumb_reports::{Example, Store};
use std::path::Path;
use std::sync::Mutex;

/// Adds each form as a case. Where the lowered IR differs, its meaning is the words that it computes.
///
/// `audit` is that of the tested build, and `out` the folder of the comparison.
pub(super) fn compare(
    audit: &Audit,
    builds: &mut [Build; 2],
    out: &Path,
    compared: &mut Compared,
) -> Result<(), Error> {
    let store = Store::open(audit.out)?;
    let audited = Mutex::default();
    let passes = passes();
    let tally = &mut compared.tally;
    for form in portable_forms() {
        let program = form.function("dynamic", None);
        let [own, other] = builds.each_mut().map(|build| {
            let source = build.tools.read(program.as_bytes(), "descriptor");
            let source = source.map_err(|error| AuditError::NoDescriptors(error.to_string()))?;
            Ok::<_, Error>((build.tools.compile(&source, &passes.0[0]), source))
        });
        let (own, source) = own?;
        let (other, _) = other?;
        let texts = [&own, &other].map(|ir| ir.as_ref().map(ToString::to_string));
        tally.cases += 1;
        if texts[0] == texts[1] {
            tally.identical += 1;
            continue;
        }
        *tally.first_differs_after.entry(passes.0[0].name.clone()).or_default() += 1;
        match own.zip(other).and_then(|lowered| mismatch(&form, &lowered.into()).ok()) {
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
                let tools = &mut builds[0].tools;
                let fault = breach(tools, &form, &source, "against the baseline", message);
                audit.record(tools, &store, &audited, fault, &|_, _| ())?;
            }
        }
    }
    compared.findings.extend(std::mem::take(&mut locked(&audited).findings).into_values());
    Ok(())
}
