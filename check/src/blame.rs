//! From the pass at fault to the rewrite pattern, the folder or the op.

use crate::fault::{Cause, gist, in_dialect};
use crate::judge::Judged;
use crate::probes::{Parting, Probed, Reach, Way};
use crate::session::{Session, Symptom};
use crate::{Fault, Verdict};
use plumb_ir::Op;
use plumb_lowering::worker::{Death, Fate};
use plumb_lowering::{Attempt, Failure, Form, Pass, has_kernels, promises_deallocation};

impl Cause {
    pub fn of_death(death: &Death) -> (Verdict, Self) {
        let verdict = if death.is_hang() { Verdict::CompilerHang } else { Verdict::CompilerCrash };
        let in_dialect = |frame: &&String| in_dialect(frame);
        let innermost = death.frames.iter().find(|frame| !frame.starts_with("llvm::")).or(death.frames.first());
        let (function, frame) = match death.fate {
            _ if death.recurses => (death.frames.iter().find(in_dialect), innermost),
            Fate::OutOfTime(_) => (stuck_in(&death.frames), None),
            _ => (innermost.filter(in_dialect), innermost),
        };
        // The verifier and the printer only stumble over what the pass has left dangling, on whichever op comes first.
        let is_victim = |frame: &String| frame.contains("::verify") || frame.contains("AsmPrinter");
        if death.complaint.is_none() && !death.is_hang() && death.frames.iter().any(is_victim) {
            return (verdict, Self { detail: Some("dangling".into()), ..Self::default() });
        }
        // An assertion names its file and its function, which differ between builds, and may quote the program's numbers.
        let complaint =
            death.complaint.as_deref().map(|text| text.find("Assertion").map_or(text, |start| &text[start..]));
        // Of a dump of one of LLVM's nodes, only the operation is the same from program to program.
        let node = complaint
            .filter(|text| text.contains("Cannot select"))
            .and_then(|text| text.split_once(" = ")?.1.split([' ', '<']).next());
        let complaint = node.or(complaint);
        let complaint = complaint.map(|text| text.chars().filter(|c| !c.is_ascii_digit()).take(120).collect());
        let detail = complaint.or(frame.cloned());
        (verdict, Self { function: function.cloned(), detail, recurses: death.recurses, ..Self::default() })
    }

    fn of_attempt(attempt: &Attempt, pass: &Pass) -> Self {
        // A pattern that is a plain function has no name of its own, and an op has at most one for each purpose.
        let is_nameless = attempt.pattern.is_empty() || attempt.pattern.contains("FnPattern");
        let purpose = if pass.name.contains("expand-ops") { "expand" } else { "canonicalize" };
        let pattern = if is_nameless { format!("{}::{purpose}", attempt.op) } else { attempt.pattern.clone() };
        Self {
            pattern: Some(pattern),
            op: Some(attempt.op.clone()),
            in_conversion: !attempt.self_contained,
            ..Self::default()
        }
    }
}

/// What the pass has called and that does not return, unless that is a driver which only calls the pass's code again.
fn stuck_in(frames: &[String]) -> Option<&String> {
    let pass = frames.iter().position(|frame| frame.contains("OpToOpPassAdaptor"))?;
    let called = frames[..pass].iter().rfind(|frame| !frame.starts_with("llvm::") && !frame.contains("MLIRContext"))?;
    Some(called).filter(|frame| !["apply", "walk"].iter().any(|driver| frame.contains(driver)))
}

/// A pass that calls every op's folder, and no pattern.
pub fn only_folds() -> Pass {
    Pass::new("canonicalize", "enable-patterns=none region-simplify=disabled")
}

/// When, within a pass, the IR went wrong.
enum Moment {
    In(Attempt),
    /// Between two patterns, in a fold or in the pass's own code. This is the IR just before, if a pattern had run.
    After(Option<String>),
}

impl Session<'_> {
    /// Finds the cause of what `pass` did to the current IR. The compiler holds some other module afterwards.
    pub fn blame(&mut self, pass: &Pass, symptom: Symptom) -> Fault {
        let before = self.current.text.clone();
        let fault = |verdict, cause, message| Fault::new(verdict, Some(&pass.name), cause, message);
        let fault = match symptom {
            Symptom::Died(death, _) => {
                let (verdict, cause) = Cause::of_death(&death);
                let is_placed = death.is_hang() || (death.recurses && cause.function.is_some());
                let deeper = (self.blames && !is_placed).then(|| self.killer(&before, pass, &cause)).flatten();
                fault(
                    verdict,
                    Cause { recurses: death.recurses, ..deeper.unwrap_or(cause) },
                    format!("the compiler {death}"),
                )
            }
            Symptom::Invalid(diagnostic) | Symptom::Declined(diagnostic) => {
                let complaint = diagnostic.lines().next().unwrap_or_default();
                let cause = if self.blames { self.breaker(&before, pass, complaint) } else { Cause::default() };
                fault(Verdict::InvalidIr, cause, format!("the IR no longer verifies: {complaint}"))
            }
            Symptom::Wrong(verdict, message, after) => {
                let printed = after.run.as_ref().filter(|_| verdict == Verdict::WrongResult).map(|run| &*run.printed);
                if let Some(earlier) = self.earlier_fault(verdict, printed, &message) {
                    return Fault { before: Some(before), ..earlier.shown_by(&after) };
                }
                let (cause, explanation) = match verdict {
                    // The IR leaks all through the pass that frees its buffers.
                    Verdict::Leak if promises_deallocation(pass) => {
                        (Cause { detail: Some(verdict.to_string()), ..Cause::default() }, None)
                    }
                    _ if self.blames => self.miscompiler(&before, pass),
                    _ => Default::default(),
                };
                let message = [Some(message), explanation].into_iter().flatten().collect::<Vec<_>>().join(". ");
                self.with_second_opinion(fault(verdict, cause, message).shown_by(&after), &after)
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
        self.checker.driver.snapshot(pass, moment, self.form)
    }

    /// The cause of a crash, if there is more to say than where it happened.
    fn killer(&mut self, before: &str, pass: &Pass, place: &Cause) -> Option<Cause> {
        // What dies of IR that was broken before the first pattern is only a victim.
        if let Err(Failure::Invalid(complaint)) = self.snapshot(before, pass, 0) {
            return Some(Cause { broke_the_ir: true, detail: Some(gist(&complaint)), ..Cause::default() });
        }
        match place.function.is_none().then(|| self.trace(before, pass))? {
            Err(Failure::Died { attempt: Some(attempt), .. }) => Some(Cause::of_attempt(&attempt, pass)),
            _ => None,
        }
    }

    /// Bisects the moments between a pass's rewrites for the first at which the IR is wrong, or does not verify.
    ///
    /// A pattern that breaks the IR is at fault even if later folds make it verify again. Some passes break it
    /// themselves for a while, though, so unless `only_validity` is asked about, that is then overlooked.
    fn bisect(&mut self, before: &str, pass: &Pass, only_validity: bool) -> Moment {
        let attempts = self.trace(before, pass).unwrap_or_default();
        let whole = attempts.iter().enumerate().filter(|(_, attempt)| attempt.self_contained);
        let moments: Vec<usize> = whole.flat_map(|(number, _)| [2 * number, 2 * number + 1]).collect();
        let mut overlooks_invalid = false;
        loop {
            let (mut last_right, mut saw_invalid) = (None, false);
            let first_wrong = moments.partition_point(|&moment| match self.snapshot(before, pass, moment) {
                Ok(Some(ir)) if !only_validity && self.judge.judge(ir.clone()).is_wrong() => false,
                // The verifier lets some malformed attributes through, which the parser then refuses.
                Ok(Some(ir)) if only_validity && self.checker.driver.load(ir.as_bytes(), "").is_err() => false,
                Ok(Some(ir)) => {
                    last_right = last_right.take().max(Some((moment, ir)));
                    true
                }
                Err(Failure::Invalid(_)) => {
                    saw_invalid = true;
                    overlooks_invalid
                }
                _ => !only_validity,
            });
            match moments.get(first_wrong).filter(|&moment| moment % 2 == 1) {
                Some(moment) => return Moment::In(attempts[moment / 2].clone()),
                None if saw_invalid && !only_validity && !overlooks_invalid => overlooks_invalid = true,
                None => return Moment::After(last_right.map(|(_, ir)| ir)),
            }
        }
    }

    /// What changed the program's meaning, and a sentence on what became of the op.
    fn miscompiler(&mut self, before: &str, pass: &Pass) -> (Cause, Option<String>) {
        let last_right = match self.bisect(before, pass, false) {
            Moment::In(attempt) => {
                let parting = matches!(self.form, Form::Located).then(|| self.parting(before, pass)).flatten();
                return (Cause::of_attempt(&attempt, pass), parting.and_then(|(_, parting)| parting.explanation()));
            }
            Moment::After(last_right) => last_right,
        };
        let folded = self.parting(last_right.as_deref().unwrap_or(before), &only_folds());
        let own = self.parting(before, pass);
        // Folding may have a fault of its own on this program, which is not the one that a pass without patterns has.
        let is_fold = match (&folded, &own) {
            (Some(folded), Some(own)) => last_right.is_some() || folded.0.site(folded.1.line) == own.0.site(own.1.line),
            (folded, _) => folded.is_some(),
        };
        let Some((probed, parting)) = (if is_fold { folded } else { own }) else { return Default::default() };
        let cause = match is_fold {
            true => Cause { is_fold, op: probed.op_on(parting.line).map(|op| op.name.to_string()), ..Cause::default() },
            false => self.cause_on(parting.line, &probed, pass),
        };
        let cause = match &parting.way {
            Way::Differs(_) => cause,
            Way::Speculated => Cause { is_speculated: true, ..cause },
            Way::Damaged(damage) => Cause { op_is_victim: true, detail: Some(damage.clone()), ..cause },
        };
        (cause, parting.explanation())
    }

    /// What left IR that does not verify.
    fn breaker(&mut self, before: &str, pass: &Pass, complaint: &str) -> Cause {
        let last_right = match self.bisect(before, pass, true) {
            Moment::In(attempt) => return Cause::of_attempt(&attempt, pass),
            Moment::After(last_right) => last_right,
        };
        // Without probes, an op whose result is unused is erased before it is folded.
        let mut folded =
            |reach| self.breakage(last_right.as_deref().unwrap_or(before), reach, &only_folds(), complaint);
        let cause = match folded(Reach::Nothing).or_else(|| folded(Reach::Everything)) {
            Some((probed, line)) => {
                Cause { is_fold: true, op: probed.op_on(line).map(|op| op.name.to_string()), ..Cause::default() }
            }
            None => match self.breakage(before, Reach::Nothing, pass, complaint) {
                Some((probed, line)) => self.cause_on(line, &probed, pass),
                None => Cause::default(),
            },
        };
        Cause { op_is_victim: true, detail: Some(gist(complaint)), ..cause }
    }

    /// The line of the op that the verifier names, if the pass draws this complaint from it.
    fn breakage(&mut self, ir: &str, reach: Reach, pass: &Pass, complaint: &str) -> Option<(Probed, u32)> {
        let (probed, driver) = (Probed::new(&plumb_ir::read(ir).ok()?, reach)?, &mut self.checker.driver);
        let applied =
            driver.load(probed.text.as_bytes(), "probed").and_then(|()| driver.apply(std::slice::from_ref(pass)));
        let (line, why) = match applied.and_then(|()| driver.print(Form::Located)) {
            Err(Failure::Invalid(why)) => (why.split(':').nth(1).and_then(|line| line.parse().ok()), why),
            // It verifies, and yet does not read back. The line that the parser stops on has the op's location.
            Ok(ir) => {
                let why = driver.load(ir.as_bytes(), "printed").err()?.to_string();
                let text =
                    why.split(':').nth(1).and_then(|line| ir.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?));
                (text.and_then(|text| text.rsplit_once("\"probed\":")?.1.split(':').next()?.parse().ok()), why)
            }
            Err(_) => return None,
        };
        (gist(why.lines().next()?) == gist(complaint)).then_some((probed, line.unwrap_or(0)))
    }

    /// The op on a line, and the conversion pattern that took it.
    fn cause_on(&mut self, line: u32, probed: &Probed, pass: &Pass) -> Cause {
        let attempts = self.trace(&probed.text, pass).unwrap_or_default();
        // A conversion tries patterns on an op until one takes it. A terminator may go with the op around it.
        let converter = |op: &Op| {
            attempts
                .iter()
                .rfind(|attempt| !attempt.self_contained && attempt.line == op.loc.line && *attempt.op == *op.name)
        };
        match [probed.op_on(line), probed.ended_on(line).filter(|op| !op.defines_function())]
            .into_iter()
            .flatten()
            .find_map(converter)
        {
            Some(attempt) => Cause::of_attempt(attempt, pass),
            None => Cause { op: probed.op_on(line).map(|op| op.name.to_string()), ..Cause::default() },
        }
    }

    /// Where the runs before and after the pass part. Probes can keep a pass from doing it, so ever fewer are tried.
    fn parting(&mut self, ir: &str, pass: &Pass) -> Option<(Probed, Parting)> {
        let module = plumb_ir::read(ir).ok()?;
        [Reach::Everything, Reach::Scalars, Reach::Nothing].into_iter().find_map(|reach| {
            let (probed, driver) = (Probed::new(&module, reach)?, &mut self.checker.driver);
            driver
                .load(probed.text.as_bytes(), "probed")
                .and_then(|()| driver.apply(std::slice::from_ref(pass)))
                .ok()?;
            let steps = 20 * self.judge.steps();
            let after =
                Some(self.judge.judge_within(driver.print(Form::Located).ok()?, steps)).filter(Judged::is_wrong)?;
            if let Some(parting) = probed.lost_barrier(&after) {
                return Some((probed, parting));
            }
            let before = self.judge.judge_within(probed.text.clone(), steps);
            // In a kernel, a value that differs before a promise is broken may well be one that nothing observes.
            let promiser = after
                .run
                .as_ref()
                .and_then(|run| run.end.as_ref().err()?.poison())
                .filter(|poison| poison.flag.is_some());
            if let (true, Some(poison)) = (has_kernels(&module), promiser) {
                return Some((
                    probed,
                    Parting { line: poison.site.loc.line, way: Way::Damaged(poison.reason.signature()) },
                ));
            }
            let by_lines = (reach == Reach::Nothing && has_kernels(&module))
                .then(|| probed.parting_by_lines(&self.judge, &after.module));
            by_lines.flatten().or_else(|| probed.parting(&before.run?, &after)).map(|parting| (probed, parting))
        })
    }
}

impl Parting {
    fn explanation(self) -> Option<String> {
        match self.way {
            Way::Differs(how) => Some(how),
            Way::Speculated => Some("Before the pass it did not run".into()),
            Way::Damaged(_) => None,
        }
    }
}
