//! From the pass at fault to the rewrite pattern, the folder or the op.

use crate::checker::{Session, Symptom};
use crate::fault::{Cause, gist};
use crate::judge::Opinion;
use crate::probes::{Parting, Probed, Reach};
use crate::{Fault, Verdict};
use plumb_ir::Module;
use plumb_lowering::worker::Death;
use plumb_lowering::{Attempt, Failure, Form, Pass};

impl Cause {
    pub fn of_death(death: &Death) -> (Verdict, Self) {
        let verdict = if death.is_hang() { Verdict::CompilerHang } else { Verdict::CompilerCrash };
        let frame = death.frames.iter().find(|frame| !frame.starts_with("llvm::")).or(death.frames.first());
        // A dialect's own function, such as `mlir::memref::SubViewOp::verify`, says more than its caller does.
        let in_dialect = |frame: &&String| {
            frame.strip_prefix("mlir::").and_then(|rest| rest.split_once("::")).is_some_and(|(namespace, _)| {
                namespace != "detail" && namespace.chars().all(|c| c.is_ascii_lowercase() || c == '_')
            })
        };
        // A complaint may quote numbers from the program.
        let complaint =
            death.complaint.as_ref().map(|text| text.chars().filter(|c| !c.is_ascii_digit()).take(120).collect());
        (
            verdict,
            Self {
                function: frame.filter(in_dialect).cloned(),
                detail: complaint.or(frame.cloned()),
                ..Self::default()
            },
        )
    }

    fn of_attempt(attempt: &Attempt) -> Self {
        // A pattern that is a plain function has no name of its own, and an op has at most one for canonicalization.
        let is_nameless = attempt.pattern.is_empty() || attempt.pattern.contains("FnPattern");
        let pattern = if is_nameless { format!("{}::canonicalize", attempt.op) } else { attempt.pattern.clone() };
        Self {
            pattern: Some(pattern),
            op: Some(attempt.op.clone()),
            in_conversion: !attempt.self_contained,
            ..Self::default()
        }
    }
}

/// A pass that calls every op's folder, and no pattern.
fn only_folds() -> Pass {
    Pass::new("canonicalize", "enable-patterns=none region-simplify=disabled")
}

impl Session<'_> {
    /// Finds the cause of what `pass` did to the current IR. The compiler holds some other module afterwards.
    pub fn blame(&mut self, pass: &Pass, symptom: Symptom) -> Fault {
        let before = self.current.text.clone();
        let fault = |verdict, cause, message| Fault::new(verdict, Some(&pass.name), cause, message);
        let fault = match symptom {
            Symptom::Died(death, _) => {
                let (verdict, mut cause) = Cause::of_death(&death);
                if !death.frames.is_empty()
                    && cause.function.is_none()
                    && let Err(Failure::Died { attempt: Some(attempt), .. }) = self.trace(&before, pass)
                {
                    cause = Cause::of_attempt(&attempt);
                }
                fault(verdict, cause, format!("the compiler {death}"))
            }
            Symptom::Invalid(diagnostic) | Symptom::Declined(diagnostic) => {
                let complaint = diagnostic.lines().next().unwrap_or_default();
                let cause = self.rewrite_at_fault(&before, pass, true).unwrap_or_else(|| Cause {
                    op_is_victim: true,
                    detail: Some(gist(complaint)),
                    ..self.breaker(&before, pass)
                });
                fault(Verdict::InvalidIr, cause, format!("the IR no longer verifies: {complaint}"))
            }
            Symptom::Wrong(verdict, message, after) if self.unjudged_since.is_some() => {
                let unjudged =
                    self.unjudged_fault(verdict, &message).unwrap_or_else(|| fault(verdict, Cause::default(), message));
                Fault { actual: after.run.map(|run| run.printed), after: Some(after.text), ..unjudged }
            }
            Symptom::Wrong(verdict, message, after) => {
                let cause = match verdict {
                    Verdict::Leak => Cause { detail: Some(verdict.to_string()), ..Cause::default() },
                    _ => self.rewrite_at_fault(&before, pass, false).unwrap_or_else(|| self.op_at_fault(&before, pass)),
                };
                let broken = after.run.as_ref().and_then(|run| run.end.as_ref().err()?.poison()?.flag);
                let false_flag = broken.filter(|_| cause.in_conversion);
                Fault {
                    false_flag,
                    actual: after.run.map(|run| run.printed),
                    after: Some(after.text),
                    ..fault(verdict, cause, message)
                }
            }
        };
        Fault { before: Some(before), ..fault }
    }

    fn trace(&mut self, ir: &str, pass: &Pass) -> Result<Vec<Attempt>, Failure> {
        self.checker.driver.load(ir.as_bytes(), "before")?;
        self.checker.driver.trace(pass)
    }

    fn snapshot(&mut self, ir: &str, pass: &Pass, moment: usize) -> Result<Option<String>, Failure> {
        self.checker.driver.load(ir.as_bytes(), "before")?;
        self.checker.driver.snapshot(pass, moment)
    }

    /// Bisects the moments between a pass's rewrites for the first at which the IR is wrong, or does not verify.
    ///
    /// `None` unless that moment ends a pattern: between two patterns, it was a fold or the pass's own code.
    fn rewrite_at_fault(&mut self, before: &str, pass: &Pass, invalid: bool) -> Option<Cause> {
        let attempts = self.trace(before, pass).ok()?;
        let whole = attempts.iter().enumerate().filter(|(_, attempt)| attempt.self_contained);
        let moments: Vec<usize> = whole.flat_map(|(number, _)| [2 * number, 2 * number + 1]).collect();
        let first_wrong = moments.partition_point(|&moment| match self.snapshot(before, pass, moment) {
            Ok(Some(ir)) => invalid || matches!(self.judge.judge(ir).opinion, Opinion::Refines | Opinion::Unknown(_)),
            _ => !invalid,
        });
        moments
            .get(first_wrong)
            .filter(|&moment| moment % 2 == 1)
            .map(|moment| Cause::of_attempt(&attempts[moment / 2]))
    }

    /// The op at which the runs before and after the pass part, and the conversion pattern or the folder that took it.
    fn op_at_fault(&mut self, before: &str, pass: &Pass) -> Cause {
        let Ok(module) = plumb_ir::read(before) else { return Cause::default() };
        let Some((probed, Parting { line, damage })) = self.parting(&module, pass) else { return Cause::default() };
        let is_fold =
            |session: &mut Self| session.parting_in(&probed, &only_folds()).is_some_and(|parting| parting.line == line);
        Cause { op_is_victim: damage.is_some(), detail: damage, ..self.cause_on(line, &probed, pass, is_fold) }
    }

    /// The op at which the IR stops verifying, and the conversion pattern or the folder that took it.
    fn breaker(&mut self, before: &str, pass: &Pass) -> Cause {
        let Some(probed) = plumb_ir::read(before).ok().and_then(|module| Probed::new(&module, Reach::Nothing)) else {
            return Cause::default();
        };
        // The line of the op that the verifier names. It is 0 for IR that verifies, and yet does not read back.
        let broken_line = |session: &mut Self, pass: &Pass| {
            let driver = &mut session.checker.driver;
            match driver.load(probed.text.as_bytes(), "probed").and_then(|()| driver.apply(std::slice::from_ref(pass)))
            {
                Err(Failure::Invalid(why)) => {
                    Some(why.split(':').nth(1).and_then(|line| line.parse().ok()).unwrap_or(0))
                }
                applied => applied
                    .and_then(|()| driver.print(Form::Generic))
                    .ok()
                    .and_then(|ir| driver.load(ir.as_bytes(), "").err())
                    .map(|_| 0),
            }
        };
        let Some(line) = broken_line(self, pass) else { return Cause::default() };
        self.cause_on(line, &probed, pass, |session| broken_line(session, &only_folds()) == Some(line))
    }

    fn cause_on(&mut self, line: u32, probed: &Probed, pass: &Pass, is_fold: impl FnOnce(&mut Self) -> bool) -> Cause {
        let op = probed.op_on(line).filter(|_| line > 0).map(|op| op.name.to_string());
        let attempts = self.trace(&probed.text, pass).unwrap_or_default();
        // A conversion tries patterns on an op until one takes it.
        let converts =
            |attempt: &&Attempt| !attempt.self_contained && attempt.line == line && Some(&attempt.op) == op.as_ref();
        match attempts.iter().rfind(converts) {
            Some(attempt) => Cause::of_attempt(attempt),
            None => Cause { op, is_fold: is_fold(self), ..Cause::default() },
        }
    }

    /// Probes can keep a pass from doing what it did, so ever fewer are tried.
    fn parting(&mut self, module: &Module, pass: &Pass) -> Option<(Probed, Parting)> {
        [Reach::Everything, Reach::Scalars, Reach::Nothing].into_iter().find_map(|reach| {
            let probed = Probed::new(module, reach)?;
            self.parting_in(&probed, pass).map(|parting| (probed, parting))
        })
    }

    fn parting_in(&mut self, probed: &Probed, pass: &Pass) -> Option<Parting> {
        let driver = &mut self.checker.driver;
        driver.load(probed.text.as_bytes(), "probed").and_then(|()| driver.apply(std::slice::from_ref(pass))).ok()?;
        let steps = 20 * self.judge.steps();
        let after = self.judge.judge_within(driver.print(Form::Located).ok()?, steps);
        let before = self.judge.judge_within(probed.text.clone(), steps);
        if matches!(after.opinion, Opinion::Refines | Opinion::Unknown(_)) {
            return None;
        }
        probed.parting(&before.run?, &after.run?)
    }
}
