//! Taking a program through its passes, and judging it on the way.

use crate::checker::source_error;
use crate::effects::Census;
use crate::fault::Cause;
use crate::judge::{Judge, Judged, Opinion, first_difference};
use crate::{Checker, Depth, Error, Fault, Outcome, Verdict};
use plumb_generator::Case;
use plumb_ir::Module;
use plumb_lowering::worker::{Death, Limits};
use plumb_lowering::{Failure, Form, Pass, Pipeline, Platform, optimization_passes, promises_deallocation};
use plumb_oracle::Number;

/// A check in progress.
pub(crate) struct Session<'a> {
    pub checker: &'a mut Checker,
    pub judge: Judge<'a>,
    pub platform: Platform,
    pub limits: Limits,
    /// How IR is printed for the oracle. With locations, messages give lines of the source.
    pub form: Form,
    pub blames: bool,
    /// Whether memcheck has a say.
    pub watches: bool,
    pub is_translated: bool,
    /// Whether to note what each pass does.
    pub notes_effects: bool,
    /// The latest IR that is not known to be wrong.
    pub current: Judged,
    /// If the oracle cannot judge that IR, the first pass after which it could not, and why.
    pub unjudged_since: Option<(String, String)>,
    /// The passes of the case, less those that were stepped around, and how many of them have run.
    pub passes: Vec<Pass>,
    pub done: usize,
    pub outcome: Outcome,
}

/// What a pass did, if it was not right.
pub(crate) enum Symptom {
    Declined(String),
    Invalid(String),
    /// With the position of the pass that it died in, if that is known.
    Died(Box<Death>, Option<usize>),
    Wrong(Verdict, String, Box<Judged>),
}

impl Session<'_> {
    pub fn run_case(&mut self, case: &Case, depth: Depth) -> Result<(), Error> {
        self.notes_effects = true;
        let goes_on = self.run_stage(case.plan.optimizations.len())?;
        self.notes_effects = false;
        if !goes_on || depth <= Depth::Passes {
            if goes_on {
                (self.outcome.verdict, self.outcome.message) = self.verdict_of_the_oracle();
            }
            return Ok(());
        }
        if case.plan.is_aimed {
            self.passes.extend(self.checker.lowering(&self.current.module, &self.platform));
        }
        // The route is watched as a whole. It changes every op.
        self.outcome.effects.note("lowering", &Census::of(&self.current.module), &Census::default());
        self.passes[self.done..]
            .iter()
            .for_each(|pass| _ = self.outcome.effects.passes.entry(pass.name.clone()).or_default());
        if self.run_stage(self.passes.len() - self.done)? {
            self.execute(depth)?;
        }
        Ok(())
    }

    pub fn run_file(&mut self, source: &Module, depth: Depth) -> Result<(), Error> {
        if !self.run_stepwise(self.passes.len(), None)? {
            return Ok(());
        }
        if depth == Depth::Compiler
            && !self.current.text.contains("\"func.func\"")
            && self.checker.offer(&[]).lowers_to_llvm()
        {
            self.translate()?;
        }
        if depth <= Depth::Passes {
            (self.outcome.verdict, self.outcome.message) = self.verdict_of_the_oracle();
            return Ok(());
        }
        let mut asked = (!self.passes.is_empty()).then(|| self.verdict_of_the_oracle());
        let completion =
            self.checker.lowering(if self.done == 0 { source } else { &self.current.module }, &self.platform);
        let count = completion.len();
        self.passes.extend(completion);
        if count == 0 && self.done == 0 {
            self.current = self.judge.judge(std::mem::take(&mut self.current.text));
        }
        if self.run_stepwise(count, None)? {
            match self.judge.source.calls.first() {
                None => self.execute(depth)?,
                Some(call) => {
                    asked = asked.or_else(|| Some(self.verdict_of_the_oracle()));
                    self.decline(format!("@{} has no body", call.callee));
                }
            }
        }
        // That the lowering which we added could not be finished is nothing against the passes that were asked for.
        if let (Some((verdict, doubt)), Verdict::Declined) = (asked, self.outcome.verdict) {
            let note = format!("{doubt}; not executed, since {}", self.outcome.message);
            (self.outcome.verdict, self.outcome.message) = (verdict, note);
        }
        Ok(())
    }

    /// IR from elsewhere is run natively only if the oracle finds it right. Our own compiler is not under test here.
    pub fn run_compiled(&mut self, compiled: &Module) {
        self.current = self.judge.judge(format!("{compiled:#}"));
        (self.outcome.verdict, self.outcome.message) = self.verdict_of_the_oracle();
        match &self.current.opinion {
            Opinion::Wrong(verdict, message) => {
                let (before, after) = (self.judge.module.to_string(), compiled.to_string());
                let cause = Cause { detail: Some(format!("{before}{after}")), is_elsewhere: true, ..Cause::default() };
                let (fault, after) = (
                    Fault::new(*verdict, None, cause, message.clone()),
                    std::mem::replace(&mut self.current, Judged::of(String::new())),
                );
                let fault = self.with_second_opinion(fault.shown_by(&after), &after);
                self.record(Fault { before: Some(before), ..fault });
            }
            Opinion::Refines if self.judge.source.calls.is_empty() => {
                self.outcome.executed = self.native_code_agrees(compiled);
                if self.outcome.executed {
                    (self.outcome.message, self.outcome.ran_on) =
                        ("the oracle and native code agree".into(), Some(crate::native::CPU.into()));
                }
            }
            _ => {}
        }
    }

    pub fn verdict_of_the_oracle(&self) -> (Verdict, String) {
        match &self.current.opinion {
            Opinion::Unknown(why) | Opinion::Runaway(why) => (Verdict::Unsupported, format!("after the passes, {why}")),
            _ => (Verdict::Agree, "the oracle finds the meaning kept".into()),
        }
    }

    /// Runs the next passes together, and one by one only if that goes wrong. Says whether the case goes on.
    fn run_stage(&mut self, count: usize) -> Result<bool, Error> {
        let passes = self.passes[self.done..][..count].to_vec();
        let death = match self.attempt(&passes)? {
            Ok(next) if matches!(next.opinion, Opinion::Refines) || count == 0 => {
                (self.current, self.unjudged_since, self.done) = (next, None, self.done + count);
                return Ok(true);
            }
            Err(Symptom::Died(death, Some(position))) => Some((position, death)),
            _ => None,
        };
        self.reload()?;
        self.run_stepwise(count, death)
    }

    /// `death` is one that has been seen already, with the position of its pass. Waiting for it again would be slow.
    fn run_stepwise(&mut self, count: usize, mut death: Option<(usize, Box<Death>)>) -> Result<bool, Error> {
        let mut is_unprepared = count > 1 && self.checker.driver.batch_size() > 1;
        for position in 0..count {
            if std::mem::take(&mut is_unprepared) {
                let prefixes =
                    (1..=count - position).map(|length| (&*self.current.text, &self.passes[self.done..][..length]));
                self.checker.driver.prepare(&prefixes.collect::<Vec<_>>());
                self.reload()?;
            }
            let pass = self.passes[self.done].clone();
            let result = match death.take_if(|death| death.0 == position) {
                Some((_, death)) => Err(Symptom::Died(death, None)),
                None => self.attempt(std::slice::from_ref(&pass))?,
            };
            let fault = match result {
                Ok(next) => {
                    self.unjudged_since = match &next.opinion {
                        Opinion::Unknown(why) => self.unjudged_since.take().or_else(|| Some((pass.name, why.clone()))),
                        _ => None,
                    };
                    (self.current, self.done) = (next, self.done + 1);
                    continue;
                }
                Err(Symptom::Declined(why)) => {
                    self.decline(format!("`{}` refused the program: {why}", pass.name));
                    return Ok(false);
                }
                Err(symptom) => self.blame(&pass, symptom),
            };
            let id = fault.id.clone();
            self.record(fault);
            // Within the route, what follows a lowering counts on it.
            let is_in_the_route = self.done + count - position == self.passes.len();
            let is_needed = is_in_the_route && ["convert-", "lower-"].iter().any(|start| pass.name.starts_with(start));
            if !self.judge.detours.skip_faulty_passes
                || is_needed
                || !optimization_passes().any(|name| name == pass.name)
            {
                return Ok(false);
            }
            death = None;
            self.outcome.stepped_around.push(id);
            self.passes.remove(self.done);
            self.reload()?;
        }
        Ok(true)
    }

    /// Runs passes on the module that the compiler holds, and judges the result.
    fn attempt(&mut self, passes: &[Pass]) -> Result<Result<Judged, Symptom>, Error> {
        self.judge.must_free = self.passes[..self.done].iter().chain(passes).any(promises_deallocation);
        let compiled = self.compile(passes);
        let driver = &mut self.checker.driver;
        let mut next = match compiled {
            Ok((text, Some(module))) => self.judge.judge_read(text, module, self.judge.steps()),
            Ok((text, None)) => self.judge.judge(text),
            Err(Failure::Unavailable(cause)) => return Err(Error::Unavailable(cause)),
            Err(Failure::Refused(why)) => return Ok(Err(Symptom::Declined(why))),
            Err(Failure::Invalid(why)) => return Ok(Err(Symptom::Invalid(why))),
            Err(Failure::Died { death, pass, .. }) => return Ok(Err(Symptom::Died(death, pass))),
        };
        // MLIR's verifier lets some malformed attributes through, which its parser then refuses.
        if (matches!(next.opinion, Opinion::Unknown(_)) || self.judge.entry.is_none())
            && let Err(Failure::Refused(why)) = driver.load(next.text.as_bytes(), "compiled")
        {
            return Ok(Err(Symptom::Invalid(why)));
        }
        if let Opinion::Runaway(why) = &next.opinion {
            next.opinion = self.confirm_runaway(&next, why);
            self.load(&next.text)?;
        }
        Ok(match &next.opinion {
            Opinion::Wrong(verdict, message) => Err(Symptom::Wrong(*verdict, message.clone(), Box::new(next))),
            _ => Ok(next),
        })
    }

    /// Runs passes on the module that the compiler holds, and prints the result. That may have been read already.
    fn compile(&mut self, passes: &[Pass]) -> Result<(String, Option<Module>), Failure> {
        let (driver, effects, form) = (&mut self.checker.driver, &mut self.outcome.effects, self.form);
        if !self.notes_effects {
            return driver.apply_and_print(passes, form).map(|text| (text, None));
        }
        // A driver that starts processes would start one for each pass.
        let is_apart = driver.batch_size() == 1;
        let mut text = if is_apart { driver.print(form)? } else { self.current.text.clone() };
        let mut module = None;
        let mut census = |text: &str| {
            module = plumb_ir::read(text).ok();
            module.as_ref().map(Census::of).unwrap_or_default()
        };
        let mut before = census(&text);
        for (position, step) in passes.chunks(if is_apart { 1 } else { usize::MAX }).enumerate() {
            let next = driver.apply_and_print(step, form).map_err(|failure| match failure {
                Failure::Died { death, pass, attempt } => {
                    Failure::Died { death, pass: pass.map(|pass| position + pass), attempt }
                }
                other => other,
            })?;
            let after = (next != text).then(|| census(&next));
            for pass in step {
                let changed = effects.passes.entry(pass.name.clone()).or_default();
                *changed = is_apart.then_some(after.is_some()).max(*changed);
                after.iter().for_each(|after| effects.note(&pass.name, &before, after));
            }
            (text, before) = (next, after.unwrap_or(before));
        }
        Ok((text, module))
    }

    pub fn load(&mut self, text: &str) -> Result<(), Error> {
        self.checker
            .driver
            .load(text.as_bytes(), "compiled")
            .map_err(|failure| source_error("the compiler's own output", failure))
    }

    fn reload(&mut self) -> Result<(), Error> {
        self.load(&self.current.text.clone())
    }

    pub fn decline(&mut self, why: String) {
        (self.outcome.verdict, self.outcome.message) = (Verdict::Declined, why);
    }

    pub fn record(&mut self, mut fault: Fault) {
        let disputes = self.judge.source.disputes.iter().chain(self.current.run.iter().flat_map(|run| &run.disputes));
        fault.disputed = disputes.map(ToString::to_string).next();
        fault.source_ran = self.judge.entry.is_some();
        (fault.passes, fault.position) = (Pipeline(self.passes.clone()), self.done);
        self.outcome.faults.push(fault);
    }

    /// The fault of an earlier pass that is behind a symptom, if there is one. `actual` is what was printed, if that is wrong.
    pub fn earlier_fault(&mut self, verdict: Verdict, actual: Option<&[Number]>, symptom: &str) -> Option<Fault> {
        self.unjudged_fault(verdict, symptom).or_else(|| self.fault_of_an_open_number(actual?, symptom))
    }

    /// If the current IR leaves open the first number that is wrong in `actual`, what made it definite has broken no
    /// promise. The fault is then put down to the first pass that left it open. The compiler holds some other module
    /// afterwards.
    fn fault_of_an_open_number(&mut self, actual: &[Number], symptom: &str) -> Option<Fault> {
        let position = first_difference(&self.judge.source.printed, actual)?;
        let is_open =
            |ir: &Judged| ir.run.as_ref().is_some_and(|run| run.printed.get(position) == Some(&Number::Unspecified));
        if !is_open(&self.current) {
            return None;
        }
        let driver = &mut self.checker.driver;
        driver.load(self.judge.module.to_string().as_bytes(), "source").ok()?;
        let pass = self.passes[..self.done].iter().find(|&pass| {
            let ir = driver.apply_and_print(std::slice::from_ref(pass), Form::Generic);
            ir.is_ok_and(|ir| is_open(&self.judge.judge(ir)))
        })?;
        Some(doubtful_fault(Verdict::WrongResult, symptom, &pass.name, "the IR leaves that number open"))
    }

    /// The fault behind a symptom that follows IR which the oracle could not judge, if it does follow such IR.
    pub fn unjudged_fault(&self, verdict: Verdict, symptom: &str) -> Option<Fault> {
        self.unjudged_since.as_ref().map(|(pass, why)| doubtful_fault(verdict, symptom, pass, why))
    }

    /// A fault of the compiler that died in a step which is no pass.
    pub fn record_death(&mut self, step: &str, death: &Death) {
        let (verdict, cause) = Cause::of_death(death);
        self.record(Fault::new(verdict, Some(step), cause, format!("the compiler {death}")));
    }

    pub fn finish(mut self) -> Outcome {
        self.outcome.stepped_around.append(&mut self.current.forgiven);
        if let Some(first) = self.outcome.faults.first() {
            (self.outcome.verdict, self.outcome.message) = (first.verdict, first.message.clone());
        }
        self.outcome
    }
}

fn doubtful_fault(verdict: Verdict, symptom: &str, pass: &str, why: &str) -> Fault {
    let cause = Cause { detail: Some("unjudged".into()), follows_unjudged: true, ..Cause::default() };
    Fault::new(verdict, Some(pass), cause, format!("{symptom}. This pass or a later one is at fault: after it, {why}"))
}
