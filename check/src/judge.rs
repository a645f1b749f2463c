//! Whether compiled IR refines its source.

use crate::{Detours, Verdict};
use plumb_ir::Module;
use plumb_oracle::{Call, Cause, Gpu, Number, Options, Run};
use std::cell::RefCell;

/// Lowering turns one op on a tensor into loops over it, and one access into a dozen ops.
const STEPS_PER_SOURCE_STEP: u64 = 200;
const STEPS_FOR_ANY_PROGRAM: u64 = 100_000;

pub(crate) struct Judge<'a> {
    /// With none, nothing is run, and all IR that can be read is right.
    pub entry: Option<&'a str>,
    pub module: &'a Module,
    /// The run of that source, which is defined.
    pub source: &'a Run,
    pub detours: &'a Detours,
    /// Whether a pass has promised that every buffer is freed.
    pub must_free: bool,
    /// Whether the driver marks the ops that a pattern has made.
    pub is_marked: bool,
    pub gpu: Gpu,
}

/// Compiled IR, and what the oracle makes of it.
pub(crate) struct Judged {
    pub text: String,
    pub module: Module,
    pub run: Option<Run>,
    pub opinion: Opinion,
    /// The ids of the faults whose flags the run had to forgive.
    pub forgiven: Vec<String>,
}

pub(crate) enum Opinion {
    Refines,
    Wrong(Verdict, String),
    /// It exceeded limits that the source is far within. That is wrong if native code does not finish either.
    Runaway(String),
    Unknown(String),
}

impl Judged {
    /// IR that is taken to be right, without a run.
    pub fn of(text: String) -> Self {
        Self { text, module: Module::default(), run: None, opinion: Opinion::Refines, forgiven: Vec::new() }
    }

    pub fn is_wrong(&self) -> bool {
        !matches!(self.opinion, Opinion::Refines | Opinion::Unknown(_))
    }
}

impl Judge<'_> {
    pub fn steps(&self) -> u64 {
        (STEPS_FOR_ANY_PROGRAM + STEPS_PER_SOURCE_STEP * self.source.steps).min(10 * Options::default().steps)
    }

    pub fn judge(&self, text: String) -> Judged {
        self.judge_within(text, self.steps())
    }

    pub fn judge_within(&self, text: String, steps: u64) -> Judged {
        match plumb_ir::read(&text) {
            Ok(module) => self.judge_read(text, module, steps),
            Err(error) => Judged {
                opinion: Opinion::Unknown(format!("cannot read the compiled IR: {error}")),
                ..Judged::of(text)
            },
        }
    }

    /// `module` is what `text` reads as.
    pub fn judge_read(&self, text: String, module: Module, steps: u64) -> Judged {
        let mut judged = Judged { module, ..Judged::of(text) };
        let Some(entry) = self.entry else { return judged };
        let forgiven = RefCell::new(Vec::new());
        let forgives = |op: &_, flag| {
            let (excuse, mut forgiven) = (self.detours.excuse(op, flag, self.is_marked), forgiven.borrow_mut());
            if let Some(id) = excuse.filter(|id| !forgiven.contains(id)) {
                forgiven.push(id);
            }
            excuse.is_some()
        };
        let options =
            Options { steps, forgives: &forgives, source: Some(self.module), gpu: self.gpu, ..Options::default() };
        match plumb_oracle::run(&judged.module, entry, options) {
            Ok(run) => (judged.opinion, judged.run) = (self.opinion(&run), Some(run)),
            Err(error) => judged.opinion = Opinion::Unknown(format!("in the compiled IR {error}")),
        }
        Judged { forgiven: forgiven.take().into_iter().map(Into::into).collect(), ..judged }
    }

    fn opinion(&self, run: &Run) -> Opinion {
        let wrong = |message| Opinion::Wrong(Verdict::WrongResult, message);
        let results = match &run.end {
            Ok(results) => results,
            Err(stop) if stop.is_undefined() => return Opinion::Wrong(Verdict::NewUb, stop.to_string()),
            Err(stop) => {
                let so_far = &self.source.printed[..run.printed.len().min(self.source.printed.len())];
                return match (difference(so_far, &run.printed), &stop.cause) {
                    (Some(message), _) => wrong(message),
                    (None, Cause::Limit(_)) => Opinion::Runaway(stop.to_string()),
                    (None, _) => Opinion::Unknown(stop.to_string()),
                };
            }
        };
        if let Some(message) =
            call_difference(&self.source.calls, &run.calls).or_else(|| difference(&self.source.printed, &run.printed))
        {
            return wrong(message);
        }
        let expected = self.source.end.as_deref().unwrap_or_default();
        if expected.len() != results.len() {
            return Opinion::Unknown("the passes changed the results of the entry".into());
        }
        match expected.iter().zip(results).position(|(expected, actual)| !expected.allows(actual)) {
            Some(n) => wrong(format!(
                "result {} is {:.200}, not {:.200}",
                n + 1,
                results[n].to_string(),
                expected[n].to_string()
            )),
            None if self.must_free && run.leaked > 0 && results.iter().all(|result| result.shape.is_none()) => {
                Opinion::Wrong(Verdict::Leak, format!("buffers still allocated at the end: {}", run.leaked))
            }
            None => Opinion::Refines,
        }
    }
}

fn call_difference(expected: &[Call], actual: &[Call]) -> Option<String> {
    let position = expected.iter().zip(actual).take_while(|(expected, actual)| expected.allows(actual)).count();
    let [right, wrong] =
        [expected, actual].map(|calls| calls.get(position).map(|call| format!("{:.200}", call.to_string())));
    let number = position + 1;
    Some(match (right, wrong) {
        (None, None) => return None,
        (Some(right), None) => format!("external call {number}, {right}, is not made"),
        (None, Some(wrong)) => format!("external call {number}, {wrong}, is one too many"),
        (Some(right), Some(wrong)) if right == wrong => {
            format!("external call {number}, {right}, has moved past a print")
        }
        (Some(right), Some(wrong)) => format!("external call {number} is {wrong}, not {right}"),
    })
}

/// The position of the first number that is wrong, missing or too many.
pub(crate) fn first_difference(expected: &[Number], actual: &[Number]) -> Option<usize> {
    let wrong = expected.iter().zip(actual).position(|(expected, &actual)| !expected.allows(actual));
    wrong.or_else(|| (expected.len() != actual.len()).then(|| expected.len().min(actual.len())))
}

/// Says how an output departs from the expected one, if it does.
pub(crate) fn difference(expected: &[Number], actual: &[Number]) -> Option<String> {
    let position = first_difference(expected, actual)?;
    Some(match (expected.get(position), actual.get(position)) {
        (Some(expected), Some(actual)) => format!("number {} of the output is {actual}, not {expected}", position + 1),
        _ => format!("the output has {} numbers, not {}", actual.len(), expected.len()),
    })
}
