//! Checking a function that takes arguments or returns values, through an entry that is written for it.

use crate::fault::ARGUMENTS_MAY_ALIAS;
use crate::judge::first_difference;
use crate::{Checker, Depth, Detours, Error, Job, Outcome, Program, Verdict};
use plumb_generator::caller::{Caller, ENTRY, NoCaller};
use plumb_ir::{Module, Op};
use plumb_lowering::Pipeline;
use std::ops::Range;

/// What compiles a program.
#[derive(Clone, Copy)]
pub enum Compiler<'a> {
    Passes(&'a Pipeline),
    /// Another compiler has, and this is what it made.
    Elsewhere(&'a Module),
}

/// An outcome, with the program that it is about.
pub struct Called {
    pub outcome: Outcome,
    /// The function with its entry, and the name of that entry.
    pub program: Module,
    pub entry: String,
}

impl Checker {
    /// Checks a function of a module that verifies. One with no arguments and no results is its own entry.
    pub fn check_function(
        &mut self,
        module: &Module,
        function: &Op,
        compiler: Compiler,
        detours: &Detours,
    ) -> Result<Called, Error> {
        let name = function.symbol_name().unwrap_or_default();
        let exits =
            function.blocks().filter_map(|block| block.ops.last()).filter(|last| last.name.ends_with(".return"));
        let returns = exits.into_iter().any(|exit| !exit.operands.is_empty());
        let takes = function.blocks().next().is_some_and(|entry| !entry.arguments.is_empty());
        let whole = |outcome| Called { outcome, program: module.clone(), entry: name.into() };
        let caller = match (takes || returns).then(|| Caller::new(module, function)) {
            Some(Ok(caller)) => caller,
            Some(Err(NoCaller::Type(why))) if takes => return Ok(whole(Outcome::new(Verdict::Unsupported, why))),
            Some(Err(NoCaller::Stopped(run))) if takes => {
                let outcome = Outcome::of_stopped(&run).unwrap_or_else(|| Outcome::new(Verdict::Unsupported, ""));
                let message = format!("no input was found on which @{name} runs: {}", outcome.message);
                return Ok(whole(Outcome { message, ..outcome }));
            }
            _ => {
                let program = match compiler {
                    Compiler::Passes(passes) => Program::Module { module, passes },
                    Compiler::Elsewhere(compiled) => Program::Compiled { source: module, compiled },
                };
                return self.check(Job::of(program, name), detours).map(whole);
            }
        };
        let mut called = self.check_calls(&caller, takes, compiler, detours)?;
        if takes {
            return Ok(called);
        }
        // Results count as output only where they are what is wrong.
        let printed = plumb_oracle::run(module, name, Default::default())?.printed;
        let Outcome { expected: Some(expected), faults, .. } = &mut called.outcome else { return Ok(called) };
        let actual = faults.first_mut().and_then(|fault| fault.actual.as_mut());
        if actual
            .as_ref()
            .and_then(|actual| first_difference(expected, actual))
            .is_none_or(|wrong| wrong < printed.len())
        {
            let results = expected.len().saturating_sub(printed.len());
            actual
                .filter(|actual| actual.len() == expected.len())
                .into_iter()
                .for_each(|actual| actual.truncate(actual.len() - results));
            *expected = printed;
        }
        Ok(called)
    }

    /// Checks all calls in one program. If that has a fault, finds one call that shows it alone.
    fn check_calls(
        &mut self,
        caller: &Caller,
        takes: bool,
        compiler: Compiler,
        detours: &Detours,
    ) -> Result<Called, Error> {
        let mut check = |calls: Range<usize>, blames| -> Result<Called, Error> {
            let source = caller.program(calls.clone()).map_err(Error::Source)?;
            let compiled;
            let program = match compiler {
                Compiler::Passes(passes) => Program::Module { module: &source, passes },
                Compiler::Elsewhere(module) => {
                    match caller.compiled_program(module, calls).map(|built| (self.verify(&built), built)) {
                        Ok((Ok(()), built)) => {
                            compiled = built;
                            Program::Compiled { source: &source, compiled: &compiled }
                        }
                        failed => {
                            let why = failed.map_or_else(
                                |why| why,
                                |_| "the compiled function cannot be called as its source is".into(),
                            );
                            return Ok(Called {
                                outcome: Outcome::new(Verdict::Unsupported, why),
                                program: source,
                                entry: ENTRY.into(),
                            });
                        }
                    }
                }
            };
            // LLVM's optimizer would spend long on folding many calls.
            let depth = if caller.count() > 1 { Depth::Native } else { Depth::OptimizedNative };
            let mut outcome = self.check(Job { depth, blames, ..Job::of(program, ENTRY) }, detours)?;
            // Inputs of our own, through a lowering of our own, say nothing about the passes that were asked for.
            if let (true, Compiler::Passes(Pipeline(asked)), Some(fault)) = (takes, compiler, outcome.faults.first())
                && !asked.is_empty()
                && fault.position >= asked.len()
                && !(fault.cause.follows_unjudged && asked.iter().any(|pass| Some(&pass.name) == fault.pass.as_ref()))
            {
                let note = format!(
                    "; not executed, since {} has a fault of its own here",
                    fault.pass.as_deref().unwrap_or("native code")
                );
                outcome = self.check(Job { depth: Depth::Passes, ..Job::of(program, ENTRY) }, detours)?;
                outcome.message += &note;
            }
            Ok(Called { outcome, program: source, entry: ENTRY.into() })
        };
        let (mut calls, mut all) = (0..caller.count(), check(0..caller.count(), false)?);
        // One call can leave a global in a state that another is undefined in.
        while all.outcome.expected.is_none() && calls.end > 1 {
            calls.end /= 2;
            all = check(calls.clone(), false)?;
        }
        let Some(fault) = all.outcome.faults.first() else {
            if all.outcome.verdict == Verdict::Agree && takes {
                all.outcome.message = format!(
                    "on {} input{}, {}",
                    calls.len(),
                    if calls.len() == 1 { "" } else { "s" },
                    all.outcome.message
                );
            }
            return Ok(all);
        };
        while calls.len() > 1 {
            let middle = calls.start + calls.len() / 2;
            let mut shows = |half: &Range<usize>| {
                check(half.clone(), false)
                    .is_ok_and(|called| called.outcome.faults.first().is_some_and(|own| own.pass == fault.pass))
            };
            let Some(half) = [calls.start..middle, middle..calls.end].into_iter().find(&mut shows) else { break };
            calls = half;
        }
        let mut called = check(calls.clone(), true)?;
        if let (true, 1, Some(fault)) =
            (takes, calls.len(), called.outcome.faults.first_mut().filter(|fault| fault.verdict.is_silent()))
        {
            called.outcome.message = format!("for {}, {}", caller.describe(calls.start), fault.message);
            fault.disputed = fault.disputed.take().or(caller.aliases(calls.start).then(|| ARGUMENTS_MAY_ALIAS.into()));
        }
        Ok(called)
    }
}
