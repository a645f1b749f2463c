//! memcheck as a further witness, on the compiler and on the compiled program. It sees only what has run without it.

use crate::fault::{Cause, in_dialect};
use crate::judge::Judged;
use crate::native::TRANSLATION;
use crate::session::Session;
use crate::{Error, Fault, Verdict};
use plumb_execute::{Jit, OptLevel};
use plumb_lowering::worker::Limits;
use plumb_lowering::{Driver, Failure, MemoryError, Pass};
use plumb_oracle::{Options, modelled_ops};
use std::collections::BTreeMap;

/// What stands for the pass in a finding about reading and verifying the source.
const PARSER: &str = "parser";

/// A compiler and a JIT under valgrind.
pub(crate) struct Watcher {
    pub driver: Box<dyn Driver>,
    pub jit: Jit,
}

impl Cause {
    /// A dialect's own function near the top says the most. Other frames are shared by much, so the pass counts too.
    fn of_memory_error(error: &MemoryError) -> Self {
        let function = error.frames.iter().take(4).find(|frame| in_dialect(frame)).cloned();
        let detail = error.frames.iter().find(|frame| frame.starts_with("mlir::")).cloned();
        Self { function, detail, is_in_compiler: true, ..Self::default() }
    }
}

impl Session<'_> {
    /// Takes the source through the passes that have run, and through the translation if that has.
    pub fn watch_compiler(&mut self, source: &str) -> Result<(), Error> {
        let passes = self.passes[..self.done].to_vec();
        let (Some(Watcher { driver, .. }), translates) = (&mut self.checker.watcher, self.is_translated) else {
            return Ok(());
        };
        driver.limit(self.limits);
        let mut errors = steps(&mut **driver, source, [&passes[..]].into_iter(), translates)?;
        if passes.len() > 1 && errors.iter().any(|(step, _)| *step == 1) {
            errors = steps(&mut **driver, source, passes.chunks(1), translates)?;
        } else {
            errors.iter_mut().filter(|(step, _)| *step == 2).for_each(|(step, _)| *step = passes.len() + 1);
        }
        let mut faults = BTreeMap::new();
        for (step, error) in errors {
            let name = step
                .checked_sub(1)
                .map_or(PARSER, |position| passes.get(position).map_or(TRANSLATION, |pass| &pass.name));
            let message = format!("in the compiler, memcheck reports {error}");
            let fault = Fault::new(Verdict::UninitRead, Some(name), Cause::of_memory_error(&error), message);
            faults.entry(step).or_insert_with(Vec::new).push(fault);
        }
        // One bad read sets off others wherever its value goes, so a step has one fault.
        let telling = |faults: Vec<Fault>| {
            faults.into_iter().min_by_key(|fault| (fault.cause.function.is_none(), fault.id.clone()))
        };
        for (step, fault) in faults.into_iter().filter_map(|(step, faults)| Some((step, telling(faults)?))) {
            self.record(fault);
            self.outcome.faults.iter_mut().last().into_iter().for_each(|fault| fault.position = step.saturating_sub(1));
        }
        Ok(())
    }

    /// What memcheck says of running this LLVM IR at -O0.
    ///
    /// A defined program may compute with uninitialized data, and native code may branch to do so, as for a `select`.
    pub fn watch_program(&mut self, ir: &str, computes_with_poison: bool) -> Option<MemoryError> {
        let (Watcher { jit, .. }, limits) =
            (self.checker.watcher.as_mut().filter(|_| self.watches)?, Limits::default());
        drop(jit.run(ir, self.judge.entry?, OptLevel::O0, self.limits, limits));
        jit.take_memory_errors().into_iter().find(|error| !(computes_with_poison && error.is_branch()))
    }

    /// If the oracle has seen wrong IR use uninitialized memory, asks memcheck, and gives its verdict if it agrees.
    ///
    /// Such IR runs natively only if it is defined but for that, and has no op that the oracle does not know.
    pub fn with_second_opinion(&mut self, fault: Fault, after: &Judged) -> Fault {
        let poison = after.run.as_ref().and_then(|run| run.end.as_ref().err()?.poison());
        let (true, true, Some(entry)) =
            (self.watches, poison.is_some_and(|poison| poison.is_uninitialized()), self.judge.entry)
        else {
            return fault;
        };
        let mut is_modelled = true;
        after.module.walk(&mut |op| is_modelled &= modelled_ops().any(|name| name == &*op.name));
        let options =
            Options { steps: self.judge.steps(), forgives: &|_, _| true, zeroes_memory: true, ..Options::default() };
        let is_safe = is_modelled
            && plumb_oracle::run(&after.module, entry, options)
                .is_ok_and(|run| run.end.is_ok() && run.calls.is_empty());
        let ir = is_safe.then(|| self.lower(&after.text, &after.module)).flatten();
        match ir.and_then(|ir| self.watch_program(&ir, false)) {
            Some(error) => Fault {
                verdict: Verdict::UninitRead,
                message: format!("{}. Natively, memcheck reports {error}", fault.message),
                ..fault
            },
            None => fault,
        }
    }
}

/// The errors of each step: 0 is reading the source, then come the stages, and last the translation.
fn steps<'p>(
    driver: &mut dyn Driver,
    source: &str,
    stages: impl Iterator<Item = &'p [Pass]>,
    translates: bool,
) -> Result<Vec<(usize, MemoryError)>, Error> {
    let (mut errors, mut step) = (Vec::new(), 0);
    let mut note = |driver: &mut dyn Driver, result: Result<(), Failure>| {
        errors.extend(driver.take_memory_errors().into_iter().map(|error| (step, error)));
        step += 1;
        result
    };
    let loaded = driver.load(source.as_bytes(), "source");
    let mut ended = note(driver, loaded);
    for passes in stages {
        ended = ended.and_then(|()| driver.apply(passes));
        ended = note(driver, ended);
    }
    if translates {
        ended = ended.and_then(|()| driver.translate().map(drop));
        ended = note(driver, ended);
    }
    match ended {
        Err(Failure::Unavailable(cause)) => Err(Error::Unavailable(format!("under valgrind: {cause}"))),
        _ => Ok(errors),
    }
}
