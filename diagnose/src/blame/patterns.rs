//! Looking between the patterns that a pass tries.

use crate::culprit::Culprit;
use crate::probes::Probed;
use plumb_check::{Demands, Fault, Judged, Tools};
use plumb_ir::Op;
use plumb_lowering::{Attempt, Failure, Form, Ir, Pass, Property, Settings};

/// A fault, the pass that has shown it, and the IR that went into that pass.
#[derive(Clone, Copy)]
pub(super) struct Scene<'f> {
    pub fault: &'f Fault,
    pub pass: &'f Pass,
    pub before: &'f Ir,
}

/// What a bisection looks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sought {
    WrongIr,
    InvalidIr,
}

/// When, within a pass, the IR went wrong.
pub(super) enum Moment {
    In(Attempt),
    /// Between two patterns, in a fold or in the pass's own code. This is the IR just before, if a pattern had run.
    After(Option<Ir>),
}

/// A pass that calls every op's folder, and no pattern.
pub(crate) fn only_folds() -> Pass {
    Pass::new("canonicalize", "enable-patterns=none region-simplify=disabled")
}

impl<'f> Scene<'f> {
    pub fn settings(self) -> &'f Settings {
        &self.fault.reference.settings
    }

    /// Runs a pass, and has the result keep its locations.
    pub fn compile_located(self, tools: &mut Tools, ir: &Ir, pass: &Pass) -> Result<Ir, Failure> {
        let settings = Settings { form: Form::Located, ..self.settings().clone() };
        tools.compiler.compile(ir, std::slice::from_ref(pass), &settings)
    }

    /// Judges IR that has probes.
    pub fn judge_probed(self, ir: Ir) -> Judged {
        self.fault.reference.judge(ir, Demands { is_instrumented: true, ..self.fault.demands })
    }

    pub fn culprit_of(self, attempt: &Attempt) -> Culprit {
        // A pattern that is a plain function has no name of its own, and an op has at most one for each purpose.
        let is_nameless = plumb_lowering::is_nameless(&attempt.pattern);
        let purpose = if self.pass.has(Property::Expands) { "expand" } else { "canonicalize" };
        let name = if is_nameless { format!("{}::{purpose}", attempt.op) } else { attempt.pattern.clone() };
        Culprit::Pattern { name, op: attempt.op.clone(), is_conversion: !attempt.self_contained }
    }

    /// The conversion pattern that took the op on a line, or else the pass on that op.
    pub fn culprit_on(self, tools: &mut Tools, probed: &Probed, line: u32) -> Culprit {
        let attempts = tools.compiler.trace(&probed.ir, self.pass, self.settings()).unwrap_or_default();
        // A conversion tries patterns on an op until one takes it. A terminator may go with the op around it.
        let converter = |op: &Op| {
            attempts
                .iter()
                .rfind(|attempt| !attempt.self_contained && attempt.line == op.loc.line && *attempt.op == *op.name)
        };
        let ops = [probed.op_on(line), probed.ended_on(line).filter(|op| !op.defines_function())];
        match ops.into_iter().flatten().find_map(converter) {
            Some(attempt) => self.culprit_of(attempt),
            None => Culprit::Pass { op: probed.name_on(line), damage: None },
        }
    }

    /// Bisects the moments between the pass's rewrites for the first at which the IR is wrong, or does not verify.
    ///
    /// A pattern that breaks the IR is at fault even if later folds make it verify again. Some passes break it
    /// themselves for a while, though, so when wrong IR is sought and no pattern is found, that is then overlooked.
    pub fn bisect(self, tools: &mut Tools, sought: Sought) -> Moment {
        let attempts = tools.compiler.trace(self.before, self.pass, self.settings()).unwrap_or_default();
        let whole = attempts.iter().enumerate().filter(|(_, attempt)| attempt.self_contained);
        let moments: Vec<usize> = whole.flat_map(|(number, _)| [2 * number, 2 * number + 1]).collect();
        let mut overlooks_invalid = false;
        loop {
            let mut last_right = None;
            let mut saw_invalid = false;
            let first_wrong = moments.partition_point(|&moment| {
                match tools.compiler.snapshot(self.before, self.pass, moment, self.settings()) {
                    Ok(Some(ir)) if self.shows(tools, &ir, sought) => false,
                    Ok(Some(ir)) => {
                        if last_right.as_ref().is_none_or(|(earlier, _)| *earlier < moment) {
                            last_right = Some((moment, ir));
                        }
                        true
                    }
                    Err(Failure::Invalid(_)) => {
                        saw_invalid = true;
                        overlooks_invalid
                    }
                    _ => sought == Sought::WrongIr,
                }
            });
            match moments.get(first_wrong).filter(|&moment| moment % 2 == 1) {
                Some(moment) => return Moment::In(attempts[moment / 2].clone()),
                None if saw_invalid && sought == Sought::WrongIr && !overlooks_invalid => overlooks_invalid = true,
                None => return Moment::After(last_right.map(|(_, ir)| ir)),
            }
        }
    }

    fn shows(self, tools: &mut Tools, ir: &Ir, sought: Sought) -> bool {
        match sought {
            Sought::WrongIr => self.fault.reference.judge(ir.clone(), self.fault.demands).looks_wrong(),
            // The verifier lets some malformed attributes through, which the parser then refuses.
            Sought::InvalidIr => tools.compiler.verify(ir, self.settings()).is_err(),
        }
    }
}
