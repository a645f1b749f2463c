//! Examining a campaign's case. One that takes arguments and has a fault becomes a program first, which can be stored
//! and reduced.

use crate::blame::{Effort, blame};
use crate::examine::{Examination, diagnose, examine};
use plumb_check::{Depth, Error, Fault, Options, Outcome, Search, Tools};
use plumb_generator::TestCase;
use plumb_generator::caller::{closed, is_open, with_entry};
use std::borrow::Cow;

/// Blames the faults of a check. Gives the case that the diagnoses are of, too. If it has a fault, its entry is `main`, or it needs none.
pub fn diagnose_as_a_program<'c>(
    tools: &mut Tools,
    case: &'c TestCase,
    options: Options,
    outcome: Outcome,
) -> Result<(Cow<'c, TestCase>, Examination), Error> {
    if !is_open(case) && case.entry == plumb_generator::caller::ENTRY {
        return Ok((Cow::Borrowed(case), diagnose(tools, case, outcome, Effort::Culprit)?));
    }
    let program = match outcome.faults.first() {
        Some(fault) => showing(tools, case, fault),
        // Passes that change how a function is called get to change its calls too.
        None if outcome.lost_the_entry() => closed(case, 0..case.inputs.len(), &tools.meaning).ok().map(|own| own.0),
        None => None,
    };
    if let Some(program) = program {
        let depth = if program.inputs.is_empty() { Depth::Compiler } else { options.depth };
        match examine(tools, &program, Options { depth, search: Search::NONE, ..options }, Effort::Culprit) {
            Ok(shown) if outcome.faults.is_empty() || !shown.diagnoses.is_empty() => {
                return Ok((Cow::Owned(program), shown));
            }
            Ok(_) | Err(Error::Source(_)) => {}
            Err(error) => return Err(error),
        }
    }
    let diagnoses = outcome.faults.iter().map(|fault| blame(tools, case, fault, Effort::Culprit)).collect();
    Ok((Cow::Borrowed(case), Examination { outcome, diagnoses }))
}

/// A program that should have the same fault.
fn showing(tools: &Tools, case: &TestCase, fault: &Fault) -> Option<TestCase> {
    let case = TestCase { inputs: fault.reference.inputs.clone(), ..case.clone() };
    if case.inputs.is_empty() || (fault.observation.is_none() && fault.position < case.plan.optimizations.len()) {
        Some(TestCase { inputs: Vec::new(), ..case })
    } else if is_open(&case) {
        Some(closed(&case, 0..1, &tools.meaning).ok()?.0)
    } else {
        let entry = plumb_generator::caller::ENTRY.into();
        Some(TestCase { program: with_entry(&case.program, &case.entry), entry, ..case })
    }
}
