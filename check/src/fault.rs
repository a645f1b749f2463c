//! A fault, and the id that groups it with others of the same cause.

use crate::Verdict;
use plumb_lowering::Pipeline;
use plumb_oracle::{Flag, Number};
use sha2::{Digest, Sha256};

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
    /// Whether only native code showed it, and not the oracle.
    pub needs_native_code: bool,
    /// The passes that show it: those of the case, less any that were stepped around before it.
    pub passes: Pipeline,
    /// The IR on either side of the pass, in generic form.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// What one upstream fix would mend, as far as can be told.
#[derive(Default)]
pub(crate) struct Cause {
    pub pattern: Option<String>,
    pub op: Option<String>,
    /// The op's own folder is at fault, whichever pass called it.
    pub is_fold: bool,
    /// The op only shows the damage, which another op could have shown as well, so it is no part of the id.
    pub op_is_victim: bool,
    /// The pattern is part of a dialect conversion.
    pub in_conversion: bool,
    /// The function of a dialect in which the compiler died, whichever pass or pattern called it.
    pub function: Option<String>,
    /// Anything else that tells causes apart, such as where the compiler crashed.
    pub detail: Option<String>,
}

impl Fault {
    pub(crate) fn new(verdict: Verdict, pass: Option<&str>, cause: Cause, message: String) -> Self {
        Self {
            id: id(verdict, pass, &cause),
            verdict,
            pass: pass.map(Into::into),
            pattern: cause.pattern,
            op: cause.op,
            message,
            actual: None,
            disputed: None,
            false_flag: None,
            needs_native_code: false,
            passes: Pipeline::default(),
            before: None,
            after: None,
        }
    }
}

/// A pattern or a folder is at fault whichever pass ran it, and whatever symptom it had short of killing the compiler.
fn id(verdict: Verdict, pass: Option<&str>, cause: &Cause) -> String {
    let kind = match verdict {
        Verdict::CompilerCrash => "crash",
        Verdict::CompilerHang => "hang",
        _ => "",
    };
    let [pattern, op, detail] =
        [&cause.pattern, &cause.op, &cause.detail].map(|part| part.as_deref().unwrap_or_default());
    let parts = match (pattern, cause.is_fold) {
        _ if cause.function.is_some() => {
            ["crash", cause.function.as_deref().unwrap_or_default().trim_start_matches("mlir::"), "", ""]
        }
        ("", true) => [kind, "fold", op, ""],
        ("", false) => [kind, pass.unwrap_or("native"), if cause.op_is_victim { "" } else { op }, detail],
        _ => [kind, pattern, "", ""],
    };
    let name = parts[..3].join(" ");
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{}-{:.6x}", format!("{:.60}", words.join("-")).trim_end_matches('-'), Sha256::digest(parts.join("\n")))
}

/// The first few words of a message that do not depend on the program: no numbers, and nothing in quotes.
pub(crate) fn gist(message: &str) -> String {
    let unquoted: String = message.split(['\'', '`']).step_by(2).collect();
    unquoted
        .split(' ')
        .filter(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c == '-'))
        .take(6)
        .collect::<Vec<_>>()
        .join(" ")
}
