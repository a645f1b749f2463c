//! A fault with its culprit, its id and its cause.

use crate::culprit::{Culprit, Elsewhere, IdParts, id};
use crate::needs::{Need, is_accessory, needs, telling_ops};
use plumb_check::{Depth, FlagOwner, Forgiven, Verdict};
use plumb_lowering::{Ir, Pass, Pipeline, Property};
use plumb_oracle::{Flag, Number};
use std::collections::BTreeSet;

/// A disputed reading. The affine passes, among others, assume that they do not.
pub(crate) const ARGUMENTS_MAY_ALIAS: &str = "the arguments of a function may alias";

/// The dialects whose ops get their promises from a helper or a type, whichever pattern has made them.
const TARGET_DIALECTS: [&str; 3] = ["nvvm.", "rocdl.", "spirv."];

#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// Where the fault has shown. It is the same on every machine with this toolchain.
    pub id: String,
    /// The same for the faults that one fix would mend. Where no code is blamed, that takes a reduced program.
    pub cause: String,
    pub verdict: Verdict,
    pub culprit: Culprit,
    /// The first pass after which the program is wrong. `None` if the fault lies below MLIR's passes.
    pub pass: Option<String>,
    /// The op that the compiler has mishandled.
    pub op: Option<String>,
    pub message: String,
    /// What the culprit does wrong, as in "makes `arith.remsi` give 1 in place of 0".
    pub effect: String,
    /// Whether the poison from which a conversion builds a vector reaches something that is observed.
    pub leaves_a_lane_unfilled: bool,
    /// Whether that op gives another definite value. Whatever is undefined after that is only the result.
    pub gives_another_number: bool,
    /// It tells apart the symptoms of one verdict, whatever the program.
    pub symptom: String,
    /// What the compiled program prints, up to its end or to where it becomes undefined.
    pub actual: Option<Vec<Number>>,
    /// The disputed reading that the program relies on.
    pub disputed: Option<String>,
    pub broken_promise: Option<BrokenPromise>,
    /// Whether the compiler loops or recurses without end. That ends as a hang or as a crash, by the time that it gets.
    pub is_endless: bool,
    /// Whether the source is known to be defined. Only a crash, a hang or invalid IR shows without that.
    pub source_ran: bool,
    /// Whether only native code or a device has shown it, and not the oracle.
    pub needs_native_code: bool,
    /// The passes that show it: those of the case, less any that were stepped around before it.
    pub passes: Pipeline,
    /// How many of them ran before it showed.
    pub position: usize,
    /// The IR on either side of the step that has shown it.
    pub before: Option<Ir>,
    pub after: Option<Ir>,
    /// Once it is [settled](Self::settle) by its program, the ops that stand out there, from the most telling on.
    pub telling_ops: Vec<String>,
}

/// An op of the compiled program has a flag whose promise it does not keep, whoever put it there.
#[derive(Clone, Debug)]
pub struct BrokenPromise {
    pub op: String,
    pub flag: Flag,
}

impl BrokenPromise {
    pub(crate) fn is_of_a_target(&self) -> bool {
        TARGET_DIALECTS.iter().any(|dialect| self.op.starts_with(dialect))
    }
}

impl Diagnosis {
    pub(crate) fn new(verdict: Verdict, pass: Option<&str>, culprit: Culprit, message: String) -> Self {
        let id = culprit.id(verdict, pass);
        Self {
            cause: crate::culprit::cause_of_its_own(&id),
            id,
            effect: "changes the result".into(),
            verdict,
            pass: pass.map(Into::into),
            op: culprit.op().map(Into::into),
            culprit,
            message,
            symptom: String::new(),
            actual: None,
            leaves_a_lane_unfilled: false,
            gives_another_number: false,
            disputed: None,
            broken_promise: None,
            is_endless: verdict == Verdict::CompilerHang,
            source_ran: false,
            needs_native_code: false,
            passes: Pipeline::default(),
            position: 0,
            before: None,
            after: None,
            telling_ops: Vec::new(),
        }
    }

    /// That `subject`, an operand or an attribute of an op, breaks a rule of an audit, as the translation shows.
    pub fn of_audit(op: &str, [subject, rule]: [&str; 2], passes: &Pipeline, message: String) -> Self {
        let culprit = Culprit::Audit { subject: subject.into(), rule: rule.into() };
        let diagnosis = Self::new(Verdict::WrongResult, Some(plumb_check::TRANSLATION), culprit, message);
        Self { op: Some(op.into()), passes: passes.clone(), position: passes.0.len(), ..diagnosis }
    }

    pub(crate) fn with_broken_promise(self, promise: Option<BrokenPromise>) -> Self {
        let of_a_target = promise.as_ref().filter(|promise| promise.is_of_a_target());
        let id = of_a_target.map_or(self.id, |BrokenPromise { op, flag }| id(&[op, &flag.to_string()], ""));
        Self { id, broken_promise: promise, ..self }
    }

    /// How to step around it, if the fault is that a conversion has set a flag falsely.
    pub fn forgiven(&self) -> Option<Forgiven> {
        let promise = self.broken_promise.as_ref()?;
        let owner = match &self.culprit {
            _ if promise.is_of_a_target() => FlagOwner::Op(promise.op.clone()),
            Culprit::Pattern { name, is_conversion: true, .. } => FlagOwner::Pattern(name.clone()),
            _ => return None,
        };
        Some(Forgiven { id: self.id.clone(), owner, flag: promise.flag })
    }

    /// Whether the id names the code at fault, so that no other program can tell more. Else see [`Self::settle`].
    pub fn is_settled(&self) -> bool {
        self.culprit.is_settled() || self.broken_promise.as_ref().is_some_and(BrokenPromise::is_of_a_target)
    }

    /// How far a check has to go to see it.
    pub fn depth(&self) -> Depth {
        match self.is_in_a_pass() {
            _ if !self.source_ran => Depth::Compiler,
            true => Depth::Passes,
            false => Depth::OptimizedNative,
        }
    }

    /// For what memcheck has seen in the compiler, the function that it goes by. It is empty if none has a name.
    pub fn function_with_memory_error(&self) -> Option<&str> {
        let Culprit::MemoryError { function, frame } = &self.culprit else { return None };
        Some(function.as_deref().or(frame.as_deref()).unwrap_or_default())
    }

    /// Whether it showed in one of its passes, and not in what follows them.
    pub fn is_in_a_pass(&self) -> bool {
        self.position < self.passes.0.len() && !self.needs_native_code
    }

    /// The one in which it showed, if it did in one.
    pub fn faulty_pass(&self) -> Option<&Pass> {
        self.passes.0.get(self.position).filter(|_| self.is_in_a_pass())
    }

    /// Whether a device has shown it.
    pub fn is_on_device(&self) -> bool {
        matches!(self.culprit, Culprit::Device(_))
    }

    /// Whether the IR came from a compiler that is not ours to run.
    pub fn is_external(&self) -> bool {
        matches!(self.culprit, Culprit::External(Elsewhere::Compiled(_)))
    }

    /// Whether the user's own compiler and runtime have shown it.
    pub fn is_of_a_command(&self) -> bool {
        matches!(self.culprit, Culprit::External(Elsewhere::Ran { .. }))
    }

    /// For the fault of a reduced program: takes the id from what that program cannot do without, and gives those needs.
    ///
    /// With no code to blame, the op at which a wrong run parts from the right one is mostly just a victim.
    pub(crate) fn settle(&mut self, entry: &str) -> BTreeSet<Need> {
        let Some(before) = self.before.as_ref().and_then(|ir| ir.module().ok()).filter(|_| !self.is_settled()) else {
            return BTreeSet::new();
        };
        let IdParts { kind, code, op, detail } = self.culprit.id_parts(self.verdict, self.pass.as_deref());
        if self.is_on_device() {
            self.id = id(&[kind, code, op, telling_ops(before).first().unwrap_or(&"")], "");
            return BTreeSet::new();
        }
        if !self.verdict.is_silent() {
            self.id = id(&[kind, code], detail);
            return BTreeSet::new();
        }
        // Had an op's folder been at fault in such a pass, reduction would have ended at `canonicalize`.
        if !Pass::new(code, "").has(Property::KnowsNoOp) {
            self.telling_ops = telling_ops(before).into_iter().map(Into::into).collect();
        }
        let op = self.telling_ops.first().map(String::as_str);
        let mut needs = needs(before, entry);
        if needs.contains(&Need::AliasedArguments) {
            // It is one assumption of the pass's analysis, whatever comes of it.
            needs = [Need::AliasedArguments].into();
            self.disputed = Some(ARGUMENTS_MAY_ALIAS.into());
        } else if op.is_some_and(|op| !(needs.contains(&Need::Alias) && is_accessory(op))) {
            needs.clear();
        }
        let names: Vec<&str> = needs.iter().map(|need| need.name()).collect();
        let leak = if self.verdict == Verdict::Leak { detail } else { "" };
        self.id = id(&[code, op.filter(|_| needs.is_empty()).unwrap_or_default(), &names.join(" ")], leak);
        needs
    }

    /// Whether another fault looks like this one from the outside, without a look at its culprit.
    pub fn resembles(&self, other: &Self) -> bool {
        let class = |fault: &Self| match fault.verdict {
            Verdict::WrongResult | Verdict::NewUb => {
                (Verdict::WrongResult, fault.needs_native_code && fault.culprit != Culprit::Unjudged)
            }
            _ if fault.is_endless => (Verdict::CompilerHang, false),
            // The `tools` driver cannot tell a recursion from another crash.
            Verdict::CompilerCrash if self.verdict == Verdict::CompilerHang => (Verdict::CompilerHang, false),
            other => (other, false),
        };
        let flag = |fault: &Self| fault.broken_promise.as_ref().map(|promise| promise.flag);
        class(self) == class(other)
            && self.function_with_memory_error() == other.function_with_memory_error()
            && flag(self) == flag(other)
            && (self.verdict != Verdict::InvalidIr || self.symptom == other.symptom)
    }
}
