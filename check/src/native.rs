//! Native code as the second witness.

use crate::fault::{Cause, gist};
use crate::judge::{Judged, Opinion, difference, first_difference};
use crate::probes::{Reach, instrument, with_probes};
use crate::session::Session;
use crate::{Depth, Error, Fault, Verdict};
use plumb_execute::{Failure as NativeFailure, OptLevel, Printed};
use plumb_ir::{Attr, Module, Op, Region, Type, ValueId};
use plumb_lowering::worker::Limits;
use plumb_lowering::{Failure, Target, has_kernels, is_for_a_gpu};
use plumb_oracle::Number;
use std::collections::HashSet;
use std::time::Duration;

/// What stands for the pass in a finding about the two steps that follow the passes.
pub const TRANSLATION: &str = "mlir-to-llvmir";
const CODE_GENERATION: &str = "llvm-codegen";

pub(crate) const CPU: &str = "the CPU";

impl Session<'_> {
    /// Translates the module that the compiler holds. A refusal or a death goes into the outcome.
    pub fn translate(&mut self) -> Result<Option<String>, Error> {
        match self.checker.driver.translate() {
            Ok(ir) => {
                self.is_translated = true;
                return Ok(Some(ir));
            }
            Err(Failure::Unavailable(cause)) => return Err(Error::Unavailable(cause)),
            Err(Failure::Died { death, .. }) => self.record_death(TRANSLATION, &death),
            Err(failure) => self.decline(format!("the lowered module does not translate to LLVM IR: {failure}")),
        }
        Ok(None)
    }

    /// Translates the module that the compiler holds, runs it, and compares.
    pub fn execute(&mut self, depth: Depth) -> Result<(), Error> {
        let is_on_gpu = self.platform.target != Target::Cpu;
        if is_on_gpu && has_kernels(&self.current.module) {
            return self.execute_kernels();
        }
        let is_lowered = || !self.current.module.has(|op| op.dialect() != "llvm");
        let obstacle = match self.checker.offer(&[]).lowers_to_llvm() {
            _ if is_on_gpu && !is_lowered() => Some("it is for a GPU and launches no kernel"),
            lowers => (!lowers).then_some("this compiler does not lower to LLVM"),
        };
        if let Some(obstacle) = obstacle {
            let (verdict, message) = self.verdict_of_the_oracle();
            (self.outcome.verdict, self.outcome.message) =
                (verdict, format!("{message}; not executed, since {obstacle}"));
            return Ok(());
        }
        // Where the oracle did not get to the end, it cannot say whether a forgiven flag was broken.
        if !self.current.forgiven.is_empty() || self.unjudged_since.is_some() {
            self.current.module =
                self.judge.detours.mended(std::mem::take(&mut self.current.module), self.judge.is_marked);
            self.load(&self.current.module.to_string())?;
        }
        let Some(ir) = self.translate()? else { return Ok(()) };
        let levels = if depth == Depth::OptimizedNative { &[OptLevel::O0, OptLevel::O2][..] } else { &[OptLevel::O0] };
        if levels.iter().all(|&level| self.execute_at(&ir, level)) {
            self.outcome.message = match &self.current.opinion {
                Opinion::Unknown(why) => format!("native code agrees; in the lowered IR, {why}"),
                _ => "the oracle and native code agree".into(),
            };
        }
        let runs = [Some(self.judge.source), self.current.run.as_ref()];
        let computes_with_poison = runs.into_iter().flatten().any(|run| run.computes_with_poison);
        if let Some(error) = self.outcome.executed.then(|| self.watch_program(&ir, computes_with_poison)).flatten() {
            let (message, cause) = (
                format!("natively, memcheck reports {error}"),
                Cause { detail: Some(gist(&error.what)), ..Cause::default() },
            );
            let fault = self
                .unjudged_fault(Verdict::UninitRead, &message)
                .unwrap_or_else(|| Fault::new(Verdict::UninitRead, None, cause, message));
            self.record(Fault { needs_native_code: true, before: Some(self.current.text.clone()), ..fault });
            // It explains a wrong output better than that does itself.
            if self.outcome.faults.len() > 1 && self.outcome.faults[self.outcome.faults.len() - 2].needs_native_code {
                self.outcome.faults.swap_remove(self.outcome.faults.len() - 2);
            }
        }
        Ok(())
    }

    /// Says whether it ran, and was right.
    fn execute_at(&mut self, ir: &str, level: OptLevel) -> bool {
        let (problem, actual) = match self.run_natively(ir, level) {
            Ok(printed) => (difference(&self.judge.source.printed, &printed), Some(printed)),
            Err(NativeFailure::Running(death)) => (Some(format!("the program {death}")), None),
            Err(failure) => {
                match failure {
                    NativeFailure::Refused(why) => self.decline(why),
                    NativeFailure::Compiling(death) | NativeFailure::Running(death) => {
                        self.record_death(CODE_GENERATION, &death)
                    }
                }
                return false;
            }
        };
        (self.outcome.executed, self.outcome.ran_on) = (true, Some(CPU.into()));
        let Some(problem) = problem else { return true };
        let message = format!("natively at -{level:?}, {problem}");
        let fault = self.earlier_fault(Verdict::WrongResult, actual.as_deref(), &message).unwrap_or_else(|| {
            let cause = self.blames.then(|| self.instruction_at_fault(level)).flatten();
            Fault::new(Verdict::BackendMismatch, None, cause.unwrap_or_default(), message)
        });
        self.record(Fault { actual, needs_native_code: true, before: Some(self.current.text.clone()), ..fault });
        false
    }

    fn run_natively(&mut self, ir: &str, level: OptLevel) -> Result<Vec<Number>, NativeFailure> {
        // Native code is far faster than the oracle, which takes some tens of nanoseconds for a step.
        let time = Duration::from_millis(200) + Duration::from_nanos(20 * self.judge.steps());
        let printed = self.checker.jit.run(
            ir,
            self.judge.entry.unwrap_or_default(),
            level,
            self.limits,
            Limits { time, ..self.limits },
        )?;
        let number = |printed| match printed {
            Printed::Int(value) => Number::Int(value),
            Printed::Float(value) => Number::Float(value),
        };
        Ok(printed.into_iter().map(number).collect())
    }

    /// Lowers IR the rest of the way, to LLVM IR. The compiler holds some other module afterwards.
    pub fn lower(&mut self, text: &str, module: &Module) -> Option<String> {
        if is_for_a_gpu(module) {
            return None;
        }
        let (passes, driver) = (self.checker.lowering(module, &self.platform), &mut self.checker.driver);
        driver.load(text.as_bytes(), "").and_then(|()| driver.apply(&passes)).and_then(|()| driver.translate()).ok()
    }

    fn lower_and_run(
        &mut self,
        text: &str,
        module: &Module,
        level: OptLevel,
    ) -> Option<Result<Vec<Number>, NativeFailure>> {
        self.lower(text, module).map(|ir| self.run_natively(&ir, level))
    }

    pub fn native_code_agrees(&mut self, module: &Module) -> bool {
        let printed = self.lower_and_run(&module.to_string(), module, OptLevel::O0).and_then(Result::ok);
        printed.is_some_and(|printed| difference(&self.judge.source.printed, &printed).is_none())
    }

    /// IR that runs far longer than its source is wrong if native code does not come to the right end either.
    pub fn confirm_runaway(&mut self, judged: &Judged, why: &str) -> Opinion {
        let problem = match self.lower_and_run(&judged.text, &judged.module, OptLevel::O0) {
            Some(Ok(printed)) => difference(&self.judge.source.printed, &printed),
            Some(Err(NativeFailure::Running(death))) => Some(format!("the program {death}")),
            _ => None,
        };
        match problem {
            Some(problem) => Opinion::Wrong(
                Verdict::WrongResult,
                format!("{why}, where the source takes {} steps; natively, {problem}", self.judge.source.steps),
            ),
            None => Opinion::Unknown(why.into()),
        }
    }

    /// The first op of the lowered IR whose result is not the same natively. Each value is printed, after its number.
    fn instruction_at_fault(&mut self, level: OptLevel) -> Option<Cause> {
        let (lowered, steps) = (self.current.module.clone(), 20 * self.judge.steps());
        let seen = self.judge.judge_within(with_probes(&lowered, Reach::Scalars).to_string(), steps).run?.probes;
        let is_poison =
            |probe: &&plumb_oracle::Probe| probe.value.as_ref().is_none_or(|datum| datum.elements == [Number::Poison]);
        let mut unprintable: HashSet<usize> = seen.iter().filter(is_poison).map(|probe| probe.id).collect();
        // Addresses differ from run to run, and so does whatever is computed from one.
        lowered.walk(&mut |op| {
            if &*op.name == "llvm.ptrtoint" || op.operands.iter().any(|operand| unprintable.contains(&operand.index()))
            {
                unprintable.extend(op.results.iter().map(|result| result.index()));
            }
        });
        let mut printing = instrument(&lowered, |module, value| {
            value
                .filter(|value| !unprintable.contains(&value.index()))
                .map_or_else(Vec::new, |value| prints(module, value))
        });
        if printing.symbol("printU64").is_none() {
            let declaration =
                Op::new("llvm.func").with("sym_name", Attr::string("printU64")).with_regions(vec![Region::default()]);
            printing
                .body_mut()
                .push(declaration.with("function_type", Attr::Type(Type::Opaque("!llvm.func<void (i64)>".into()))));
        }
        let expected = self.judge.judge_within(printing.to_string(), steps).run?.printed;
        let actual = self.lower_and_run(&printing.to_string(), &printing, level)?.ok()?;
        let Number::Int(label) = *expected.get(first_difference(&expected, &actual)?.checked_sub(1)?)? else {
            return None;
        };
        let mut cause = None;
        lowered.walk(&mut |op| {
            if op.results.iter().any(|result| result.index() as i128 == label) {
                let floats = op
                    .operands
                    .iter()
                    .chain(&op.results)
                    .map(|&value| lowered.type_of(value))
                    .filter(|ty| matches!(ty, Type::Float(_)));
                cause = Some(Cause {
                    op: Some(op.name.to_string()),
                    detail: floats.map(Type::to_string).next_back(),
                    ..Cause::default()
                });
            }
        });
        cause
    }
}

/// Ops that print a scalar's number in the module, and then its low 64 bits.
fn prints(module: &mut Module, value: ValueId) -> Vec<Op> {
    let (ty, mut ops) = (module.type_of(value).clone(), Vec::new());
    let Some(width) = ty.width() else { return ops };
    let mut add = |op: Op, ty: Type| {
        let result = module.new_value(ty);
        ops.push(Op { results: vec![result], ..op });
        result
    };
    let label = add(Op::new("llvm.mlir.constant").with("value", Attr::i64(value.index() as i64)), Type::I64);
    let mut bits = if let Type::Float(_) = ty {
        add(Op::new("llvm.bitcast").with_operands(&[value]), Type::int(width))
    } else {
        value
    };
    if width != 64 {
        bits = add(Op::new(if width < 64 { "llvm.zext" } else { "llvm.trunc" }).with_operands(&[bits]), Type::I64);
    }
    let print =
        |number| Op::new("llvm.call").with_segments(&[&[number], &[]]).with("callee", Attr::Symbol("printU64".into()));
    ops.extend([label, bits].map(|number| print(number).with("op_bundle_sizes", Attr::Ints(32, [].into()))));
    ops
}
