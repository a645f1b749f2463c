//! A fault, and the id that groups it with others of the same cause.

use crate::judge::Judged;
use crate::needs::{is_accessory, telling_ops};
use crate::{Depth, Need, Verdict, needs};
use plumb_lowering::Pipeline;
use plumb_oracle::{Flag, Number};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

/// A disputed reading. The affine passes, among others, assume that they do not.
pub(crate) const ARGUMENTS_MAY_ALIAS: &str = "the arguments of a function may alias";

#[derive(Clone, Debug)]
pub struct Fault {
    /// The same for every program with the same cause, on every machine with this toolchain. It is a safe file name.
    pub id: String,
    pub verdict: Verdict,
    /// The first pass after which the program is wrong. `None` if the fault lies below MLIR's passes.
    pub pass: Option<String>,
    pub pattern: Option<String>,
    /// The op that the compiler mishandled.
    pub op: Option<String>,
    pub message: String,
    /// What the compiled program prints, up to its end or to where it becomes undefined.
    pub actual: Option<Vec<Number>>,
    /// The disputed reading that the program relies on.
    pub disputed: Option<String>,
    /// The flag, if the fault is that a conversion pattern put one on an op which does not keep its promise.
    pub false_flag: Option<Flag>,
    /// The op that has that flag, if it is forgiven on every such op and not on those of the pattern.
    pub promiser: Option<String>,
    /// The op of the compiled program that breaks the promise of a flag, whoever put it there.
    pub broken_promise: Option<(String, Flag)>,
    /// Whether the source is known to be defined. Only a crash, a hang or invalid IR shows without that.
    pub source_ran: bool,
    /// Whether only native code showed it, and not the oracle.
    pub needs_native_code: bool,
    /// The passes that show it: those of the case, less any that were stepped around before it.
    pub passes: Pipeline,
    /// How many of them ran before it showed.
    pub position: usize,
    /// The IR on either side of the pass, in generic form.
    pub before: Option<String>,
    pub after: Option<String>,
    /// Once it is [settled](Self::settle) by its program, the ops that stand out there, from the most telling on.
    pub telling_ops: Vec<String>,
    pub(crate) cause: Cause,
}

/// What one upstream fix would mend, as far as can be told.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cause {
    pub pattern: Option<String>,
    pub op: Option<String>,
    /// The op's own folder is at fault, whichever pass called it.
    pub is_fold: bool,
    /// The op only shows the damage, which another op could have shown as well, so it is no part of the id.
    pub op_is_victim: bool,
    /// The op runs after the pass, and did not before it.
    pub is_speculated: bool,
    /// The compiler died, but only of IR that the pass had left broken.
    pub broke_the_ir: bool,
    /// It died in a recursion, which ends as a hang or as a crash, depending on the time that it gets.
    pub recurses: bool,
    /// The oracle could not judge the IR after the pass, so a later one may be at fault.
    pub follows_unjudged: bool,
    /// memcheck has seen it in the compiler, and not in the compiled program.
    pub is_in_compiler: bool,
    /// A device has run the code, and does not do what the oracle does.
    pub is_on_device: bool,
    /// The compiler is not ours to run.
    pub is_elsewhere: bool,
    /// The pattern is part of a dialect conversion.
    pub in_conversion: bool,
    /// The function of a dialect in which the compiler died, whichever pass or pattern called it.
    pub function: Option<String>,
    /// Anything else that tells causes apart, such as where the compiler crashed.
    pub detail: Option<String>,
}

impl Fault {
    pub(crate) fn new(verdict: Verdict, pass: Option<&str>, cause: Cause, message: String) -> Self {
        let [name @ .., detail] = parts(verdict, pass, &cause);
        Self {
            id: id(&name, detail),
            verdict,
            pass: pass.map(Into::into),
            pattern: cause.pattern.clone(),
            op: cause.op.clone(),
            message,
            actual: None,
            disputed: None,
            false_flag: None,
            promiser: None,
            broken_promise: None,
            source_ran: true,
            needs_native_code: false,
            passes: Pipeline::default(),
            position: 0,
            before: None,
            after: None,
            telling_ops: Vec::new(),
            cause,
        }
    }

    /// That an operand or an attribute breaks a rule of an audit. `what` names it, and the rule.
    pub fn of_audit(op: &str, what: [&str; 2], passes: &Pipeline, message: String) -> Self {
        let cause = Cause { op: Some(op.into()), ..Cause::default() };
        let fault = Self {
            id: id(&["audit", what[0], what[1]], ""),
            ..Self::new(Verdict::WrongResult, Some(crate::TRANSLATION), cause, message)
        };
        Self { passes: passes.clone(), position: passes.0.len(), source_ran: false, ..fault }
    }

    /// Adds what the oracle saw in the wrong IR.
    pub(crate) fn shown_by(self, after: &Judged) -> Self {
        let poison = after.run.as_ref().and_then(|run| run.end.as_ref().err()?.poison());
        // A target's own op gets its promise from a helper or a type, whichever pattern has made it.
        let promise = poison.and_then(|poison| Some((&*poison.site.op, poison.flag?)));
        let promise =
            promise.filter(|(op, _)| ["nvvm.", "rocdl.", "spirv."].iter().any(|dialect| op.starts_with(dialect)));
        Self {
            id: promise.map_or(self.id, |(op, flag)| id(&[op, &flag.to_string()], "")),
            promiser: promise.map(|(op, _)| op.into()),
            false_flag: poison.and_then(|poison| poison.flag).filter(|_| self.cause.in_conversion || promise.is_some()),
            broken_promise: poison.and_then(|poison| Some((poison.site.op.to_string(), poison.flag?))),
            actual: after.run.as_ref().map(|run| run.printed.clone()),
            after: Some(after.text.clone()),
            ..self
        }
    }

    /// Whether the id names the code at fault, so that no other program can tell more. Else see [`Self::settle`].
    pub fn is_settled(&self) -> bool {
        let Cause { pattern, is_fold, is_speculated, is_elsewhere, function, .. } = &self.cause;
        pattern.is_some()
            || self.promiser.is_some()
            || (*is_fold && self.op.is_some())
            || *is_speculated
            || *is_elsewhere
            || function.is_some()
            || (self.needs_native_code && !self.cause.is_on_device && !self.cause.follows_unjudged)
    }

    /// How far a check has to go to see it.
    pub fn depth(&self) -> Depth {
        match self.is_in_a_pass() {
            _ if !self.source_ran => Depth::Compiler,
            true => Depth::Passes,
            false => Depth::OptimizedNative,
        }
    }

    /// Whether the compiler loops or recurses without end.
    pub fn is_endless(&self) -> bool {
        self.verdict == Verdict::CompilerHang || self.cause.recurses
    }

    /// Whether the op's own folder is at fault.
    pub fn is_fold(&self) -> bool {
        self.cause.is_fold
    }

    /// For what memcheck has seen in the compiler, the function that it goes by, if any has a name.
    pub fn misreader(&self) -> Option<&str> {
        self.cause
            .is_in_compiler
            .then(|| self.cause.function.as_deref().or(self.cause.detail.as_deref()).unwrap_or_default())
    }

    /// Whether it showed in one of its passes, and not in what follows them.
    pub fn is_in_a_pass(&self) -> bool {
        self.position < self.passes.0.len() && !self.needs_native_code
    }

    /// Whether it shows only after the pass that it is put down to, so that `before` and `after` are of a later step.
    pub fn shows_later(&self) -> bool {
        self.cause.follows_unjudged
    }

    /// Whether a device has shown it.
    pub fn is_on_device(&self) -> bool {
        self.cause.is_on_device
    }

    /// Whether the IR came from a compiler that is not ours to run.
    pub fn is_elsewhere(&self) -> bool {
        self.cause.is_elsewhere
    }

    /// For the fault of a reduced program: takes the id from what that program cannot do without, and gives those needs.
    ///
    /// With no code to blame, the op at which a wrong run parts from the right one is mostly just a victim.
    pub fn settle(&mut self, entry: &str) -> BTreeSet<Need> {
        let [kind, pass, _, detail] = parts(self.verdict, self.pass.as_deref(), &self.cause);
        let before = self.before.as_deref().and_then(|ir| plumb_ir::read(ir).ok());
        let (false, Some(before)) = (self.is_settled(), before) else { return BTreeSet::new() };
        if self.cause.is_on_device {
            self.id = id(
                &[
                    kind,
                    pass,
                    self.cause.detail.as_deref().unwrap_or_default(),
                    telling_ops(&before).first().unwrap_or(&""),
                ],
                "",
            );
            return BTreeSet::new();
        }
        if !self.verdict.is_silent() {
            self.id = id(&[kind, pass], detail);
            return BTreeSet::new();
        }
        // It knows no op. Had an op's folder been at fault, reduction would have ended at `canonicalize`.
        let telling = if pass == "sccp" { Vec::new() } else { telling_ops(&before) };
        self.telling_ops = telling.into_iter().map(Into::into).collect();
        let (mut needs, op) = (needs(&before, entry), self.telling_ops.first().map(String::as_str));
        if needs.contains(&Need::AliasedArguments) {
            // It is one assumption of the pass's analysis, whatever comes of it.
            needs = [Need::AliasedArguments].into();
            self.disputed = Some(ARGUMENTS_MAY_ALIAS.into());
        } else if op.is_some_and(|op| !(needs.contains(&Need::Alias) && is_accessory(op))) {
            needs.clear();
        }
        let names: Vec<&str> = needs.iter().map(|need| need.name()).collect();
        let leak = if self.verdict == Verdict::Leak { detail } else { "" };
        self.id = id(&[pass, op.filter(|_| needs.is_empty()).unwrap_or_default(), &names.join(" ")], leak);
        needs
    }

    /// Whether another fault looks like this one from the outside, without a look at its cause.
    pub fn resembles(&self, other: &Self) -> bool {
        let class = |fault: &Self| match fault.verdict {
            Verdict::WrongResult | Verdict::NewUb => {
                (Verdict::WrongResult, fault.needs_native_code && !fault.cause.follows_unjudged)
            }
            _ if fault.is_endless() => (Verdict::CompilerHang, false),
            // The `tools` driver cannot tell a recursion from another crash.
            Verdict::CompilerCrash if self.verdict == Verdict::CompilerHang => (Verdict::CompilerHang, false),
            other => (other, false),
        };
        let complaint = |fault: &Self| {
            fault.message.split_once(": ").filter(|_| fault.verdict == Verdict::InvalidIr).map(|parts| gist(parts.1))
        };
        let flag = |fault: &Self| fault.broken_promise.as_ref().map(|promise| promise.1);
        class(self) == class(other)
            && self.misreader() == other.misreader()
            && flag(self) == flag(other)
            && complaint(self) == complaint(other)
    }
}

/// The kind of fault, the code at fault, the op, and whatever else tells it from others.
///
/// A pattern or a folder is at fault whichever pass ran it, and whatever symptom it had short of killing the compiler.
fn parts<'c>(verdict: Verdict, pass: Option<&'c str>, cause: &'c Cause) -> [&'c str; 4] {
    let kind = match verdict {
        Verdict::CompilerCrash if !cause.broke_the_ir => "crash",
        Verdict::CompilerHang if !cause.broke_the_ir => "hang",
        Verdict::UninitRead if cause.is_in_compiler || pass.is_none() => "memcheck",
        _ => "",
    };
    let [pattern, op, detail] =
        [&cause.pattern, &cause.op, &cause.detail].map(|part| part.as_deref().unwrap_or_default());
    match (&cause.function, pattern) {
        (Some(function), _) => {
            [if cause.is_in_compiler { "memcheck in" } else { "in" }, function.trim_start_matches("mlir::"), "", ""]
        }
        _ if cause.is_elsewhere => ["", "compiled elsewhere", "", detail],
        _ if cause.is_on_device => [kind, "device", detail, ""],
        (_, "") if cause.is_fold => [kind, "fold", op, ""],
        (_, "") => [kind, pass.unwrap_or("native"), if cause.op_is_victim { "" } else { op }, detail],
        // Each target has a pattern of that name.
        _ if cause.in_conversion && op.starts_with("gpu.") => [kind, pattern, "", pass.unwrap_or_default()],
        // A template that makes IR which does not verify does so for each op that it is instantiated with.
        _ if cause.in_conversion && verdict == Verdict::InvalidIr => {
            [kind, pattern.split('<').next().unwrap_or(pattern), "", ""]
        }
        _ => [kind, pattern, "", ""],
    }
}

/// The words of `name`, and a hash of those and of `detail`.
fn id(name: &[&str], detail: &str) -> String {
    let (spaced, hash) = (name.join(" "), Sha256::digest(format!("{}\n{detail}", name.join("\n"))));
    let words: Vec<&str> = spaced.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{}-{hash:.6x}", format!("{:.60}", words.join("-")).trim_end_matches('-'))
}

/// A dialect's own function, such as `mlir::memref::SubViewOp::verify`, says more than its caller does.
pub(crate) fn in_dialect(frame: &str) -> bool {
    frame.strip_prefix("mlir::").and_then(|rest| rest.split_once("::")).is_some_and(|(namespace, _)| {
        let is_cased = |case: fn(&char) -> bool| namespace.chars().all(|c| case(&c) || c == '_');
        namespace != "detail" && (is_cased(char::is_ascii_lowercase) || is_cased(char::is_ascii_uppercase))
    })
}

/// The first few words of a message that do not depend on the program: no place, no numbers, nothing in quotes.
pub fn gist(message: &str) -> String {
    let is_place =
        |end: &usize| message[..*end].rsplitn(3, ':').filter(|part| part.parse::<u32>().is_ok()).count() == 2;
    let start = message.match_indices(": ").map(|found| found.0).find(is_place).unwrap_or(0);
    let unquoted: String = message[start..].split(['\'', '`']).step_by(2).collect();
    unquoted
        .split(' ')
        .filter(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c == '-'))
        .take(6)
        .collect::<Vec<_>>()
        .join(" ")
}
