//! The code that is at fault, as far as can be told, and the id that stands for it.
//!
//! Users keep ids in lists of known faults, so what goes into one never changes.

use plumb_check::Verdict;
use plumb_lowering::Target;
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq)]
pub enum Culprit {
    /// A rewrite pattern, whichever pass ran it.
    Pattern { name: String, op: String, is_conversion: bool },
    /// An op's own folder, whichever pass called it.
    Folder { op: Option<String> },
    /// The integer range analysis, which gives this op a range that lacks one of its values.
    Range { op: String },
    /// MLIR's own runtime library, in this function.
    Runtime { function: String },
    /// The op runs after the pass, and did not before it.
    Speculated { op: Option<String> },
    /// The pass's own code. With `damage`, which is the signature of what has gone wrong, the op is only where that
    /// shows, and is no part of the id.
    Pass { op: Option<String>, damage: Option<String> },
    /// The pass or a later one: the oracle could not judge the IR after it, or that left the wrong number open.
    Unjudged,
    /// The compiler has died in this function of a dialect, whichever pass called it, or else at this place.
    Crash { function: Option<String>, place: Option<String> },
    /// It has died, but only of IR that the pass had left broken. This is the signature of the verifier's complaint.
    BrokenIr(String),
    /// memcheck has seen an error in this function of a dialect, or else in this one of MLIR's core.
    MemoryError { function: Option<String>, frame: Option<String> },
    /// What lies below MLIR, on this op of the `llvm` dialect. `detail` is its float type, or memcheck's kind of error.
    Backend { op: Option<String>, detail: Option<String> },
    /// A device has run the code, and does not do what the oracle does.
    Device(Target),
    /// A compiler that we cannot look into.
    External(Elsewhere),
    /// An operand or an attribute breaks a rule of an audit.
    Audit { subject: String, rule: String },
}

/// How such a compiler has shown a fault.
#[derive(Clone, Debug, PartialEq)]
pub enum Elsewhere {
    /// It is not ours to run. This is the text of its source and of its output.
    Compiled(String),
    /// The user's command of this name has compiled and run a function. Once that is reduced, these are its ops.
    Ran { command: String, ops: Vec<String> },
}

/// What an id is made of. All but the detail can be read in it.
#[derive(Default)]
pub(crate) struct IdParts<'a> {
    pub kind: &'a str,
    pub code: &'a str,
    pub op: &'a str,
    pub detail: &'a str,
}

impl Culprit {
    /// Nothing is known but the pass.
    pub(crate) const PASS: Self = Self::Pass { op: None, damage: None };

    pub fn pattern(&self) -> Option<&str> {
        if let Self::Pattern { name, .. } = self { Some(name) } else { None }
    }

    /// The op that the compiler has mishandled.
    pub fn op(&self) -> Option<&str> {
        match self {
            Self::Pattern { op, .. } | Self::Range { op } => Some(op),
            Self::Folder { op } | Self::Speculated { op } | Self::Pass { op, .. } | Self::Backend { op, .. } => {
                op.as_deref()
            }
            Self::External(Elsewhere::Ran { ops, .. }) if ops.len() == 1 => Some(&ops[0]),
            _ => None,
        }
    }

    /// Whether it names the code at fault, so that no other program can tell more.
    pub(crate) fn is_settled(&self) -> bool {
        match self {
            Self::Pattern { .. }
            | Self::Range { .. }
            | Self::Runtime { .. }
            | Self::Speculated { .. }
            | Self::Backend { .. } => true,
            Self::External(elsewhere) => matches!(elsewhere, Elsewhere::Compiled(_)),
            Self::Folder { op: name }
            | Self::Crash { function: name, .. }
            | Self::MemoryError { function: name, .. } => name.is_some(),
            Self::Pass { .. } | Self::Unjudged | Self::BrokenIr(_) | Self::Device(_) | Self::Audit { .. } => false,
        }
    }

    /// A pattern or a folder is at fault whichever pass ran it, and whatever symptom it had short of killing the compiler.
    pub(crate) fn id_parts<'a>(&'a self, verdict: Verdict, pass: Option<&'a str>) -> IdParts<'a> {
        let kind = match (verdict, self) {
            (_, Self::BrokenIr(_) | Self::External(Elsewhere::Compiled(_))) => "",
            (Verdict::CompilerCrash, _) => "crash",
            (Verdict::CompilerHang, _) => "hang",
            (_, Self::MemoryError { .. }) => "memcheck",
            (Verdict::UninitRead, _) if pass.is_none() => "memcheck",
            _ => "",
        };
        let text = |part: &'a Option<String>| part.as_deref().unwrap_or_default();
        let named = |kind, code| IdParts { kind, code, ..IdParts::default() };
        let in_pass = named(kind, pass.unwrap_or("native"));
        match self {
            Self::Crash { function: Some(function), .. } => named("in", function.trim_start_matches("mlir::")),
            Self::MemoryError { function: Some(function), .. } => {
                named("memcheck in", function.trim_start_matches("mlir::"))
            }
            Self::Crash { place: detail, .. } | Self::MemoryError { frame: detail, .. } => {
                IdParts { detail: text(detail), ..in_pass }
            }
            // Each target has a pattern of that name.
            Self::Pattern { name, op, is_conversion: true } if op.starts_with("gpu.") => {
                IdParts { detail: pass.unwrap_or_default(), ..named(kind, name) }
            }
            // A template that makes IR which does not verify does so for each op that it is instantiated with.
            Self::Pattern { name, is_conversion: true, .. } if verdict == Verdict::InvalidIr => {
                named(kind, name.split('<').next().unwrap_or(name))
            }
            Self::Pattern { name, .. } => named(kind, name),
            Self::Range { op } => IdParts { op, ..named(kind, "range of") },
            Self::Runtime { function } => named("runtime", function),
            Self::Folder { op } => IdParts { op: text(op), ..named(kind, "fold") },
            Self::Pass { damage: Some(detail), .. } | Self::BrokenIr(detail) => IdParts { detail, ..in_pass },
            Self::Pass { op, .. } | Self::Speculated { op } => IdParts { op: text(op), ..in_pass },
            Self::Backend { op, detail } => IdParts { op: text(op), detail: text(detail), ..in_pass },
            Self::Unjudged => IdParts { detail: "unjudged", ..in_pass },
            Self::Device(target) => IdParts { op: Target::NAMES[*target as usize], ..named(kind, "device") },
            Self::External(Elsewhere::Compiled(detail)) => IdParts { detail, ..named(kind, "compiled elsewhere") },
            Self::External(Elsewhere::Ran { command, .. }) => IdParts { detail: command, ..named(kind, "external") },
            Self::Audit { subject, rule } => IdParts { op: rule, ..named("audit", subject) },
        }
    }

    pub(crate) fn id(&self, verdict: Verdict, pass: Option<&str>) -> String {
        let IdParts { kind, code, op, detail } = self.id_parts(verdict, pass);
        match self {
            Self::External(Elsewhere::Ran { ops, .. }) => id(&[kind, code, &ops.join(" ")], detail),
            _ => id(&[kind, code, op], detail),
        }
    }
}

/// The cause of a fault that shares it with no other id. It is never that id itself.
pub(crate) fn cause_of_its_own(own: &str) -> String {
    id(&[own.rsplit_once('-').map_or(own, |(words, _)| words)], own)
}

/// The words of `name`, and a hash of those and of `detail`. It is a safe name for a file.
pub(crate) fn id(name: &[&str], detail: &str) -> String {
    let hash = Sha256::digest(format!("{}\n{detail}", name.join("\n")));
    let words: Vec<&str> = name
        .iter()
        .flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()))
        .filter(|word| !word.is_empty())
        .collect();
    format!("{}-{hash:.6x}", format!("{:.60}", words.join("-")).trim_end_matches('-'))
}
