//! Saying in a few words what a culprit does wrong. They follow its name in a title.

use super::parting::{Successor, Way};
use crate::culprit::Culprit;
use crate::signature::diagnostic_text;
use plumb_check::{Difference, Fault, Symptom};
use plumb_oracle::{Cause, Datum, Stop};

/// A value that takes more characters is not spelled out.
const SHORT: usize = 24;

pub(super) fn of(fault: &Fault, culprit: Option<&Culprit>, way: Option<&Way>) -> String {
    match (&fault.witness.symptom, culprit, way) {
        (_, Some(Culprit::Range { op }), _) => format!("infers too narrow a range for `{op}`"),
        (Symptom::Undefined(stop), ..)
            if stop.poison().is_some_and(|poison| poison.flag.is_some())
                && !way.is_some_and(Way::gives_another_number) =>
        {
            of_undefined(stop)
        }
        (Symptom::Undefined(Stop { cause: Cause::Undefined(reason), site: Some(site) }), _, Some(Way::Speculated)) => {
            format!("speculates `{}`, which then {reason}", site.op)
        }
        (_, _, Some(Way::Miscounts { site, was: 0, .. })) => {
            format!("runs the body of `{}` when it should not", site.op)
        }
        // A count or a value that is missing is then only the result.
        (Symptom::Undefined(stop), _, Some(way)) if !way.gives_another_number() => of_undefined(stop),
        (_, _, Some(Way::Miscounts { site, was, is })) => {
            format!("runs the body of `{}` too {}", site.op, if is > was { "often" } else { "seldom" })
        }
        (_, _, Some(Way::Differs { site, was, is, successor })) => {
            let wrongly = in_place_of(is.as_ref(), was);
            match successor {
                Some(Successor::Op(name)) if name.ends_with(".constant") => format!("folds `{}` to {wrongly}", site.op),
                Some(Successor::Argument) => format!("drops `{}`, which gives {wrongly}", site.op),
                _ => format!("makes `{}` give {wrongly}", site.op),
            }
        }
        (Symptom::Undefined(stop) | Symptom::Uninitialized(stop, _), ..) => of_undefined(stop),
        (Symptom::Differs(difference) | Symptom::BackendDiffers(difference), ..) => of_difference(difference),
        (Symptom::Runaway { .. }, ..) => "makes the program run without end".into(),
        (Symptom::Leaks(_), ..) => "leaks a buffer".into(),
        (Symptom::ProgramMemoryError(_) | Symptom::KernelMemoryError(_), ..) => {
            "makes the program read uninitialized memory".into()
        }
        (Symptom::CompilerMemoryError(_), ..) => "reads memory that is uninitialized or not its own".into(),
        (Symptom::InvalidIr(complaint) | Symptom::InvalidSpirv(complaint), ..) => {
            format!("produces invalid IR ({:.90})", diagnostic_text(complaint))
        }
        (Symptom::CompilerDied(death), ..) if death.recurses => "recurses without end".into(),
        (Symptom::CompilerDied(death), ..) if death.is_hang() => "runs out of time or memory".into(),
        (Symptom::CompilerDied(_), Some(Culprit::Crash { function: Some(function), .. }), _) => {
            format!("crashes in `{function}`")
        }
        (Symptom::CompilerDied(_), ..) => "crashes".into(),
    }
}

fn in_place_of(wrong: Option<&Datum>, right: &Datum) -> String {
    let Some(wrong) = wrong else { return "a value that cannot be read".into() };
    match [wrong, right].map(Datum::to_string) {
        _ if wrong.shape != right.shape => "a value of the wrong shape".into(),
        [wrong, right] if wrong.len().max(right.len()) <= SHORT => format!("{wrong} in place of {right}"),
        _ => "wrong elements".into(),
    }
}

fn of_difference(difference: &Difference) -> String {
    match difference {
        Difference::Printed { expected, actual, .. } => format!("changes a result from {expected} to {actual}"),
        Difference::OutputLength { expected, actual } if actual < expected => "drops a side effect".into(),
        Difference::OutputLength { .. } => "adds a side effect".into(),
        Difference::Call { .. } => "changes a call".into(),
        Difference::Died(_) => "makes the program crash".into(),
        Difference::Result { .. } | Difference::Buffer { .. } | Difference::OnDevice(_) => "changes the result".into(),
    }
}

fn of_undefined(stop: &Stop) -> String {
    let site = stop.site.as_ref().map_or("an op".into(), |site| format!("`{}`", site.op));
    match &stop.cause {
        Cause::Poisoned { poison, .. } => match poison.flag {
            Some(flag) => format!("gives `{}` the flag `{flag}` where that does not hold", poison.site.op),
            None if poison.is_uninitialized() => "makes the program use uninitialized memory".into(),
            None => format!("makes poison: `{}` {}", poison.site.op, poison.reason),
        },
        Cause::Undefined(reason) => format!("introduces undefined behavior: {site} {:.70}", reason.to_string()),
        Cause::Unsupported(_) | Cause::Limit(_) => "changes the result".into(),
    }
}
