//! `issue.md`.

use super::Subject;
use super::evidence::{Evidence, SERIALIZE, TO_SPIRV, VALIDATE};
use crate::Finding;
use plumb_check::Verdict;
use plumb_diagnose::{Culprit, case_text};
use plumb_oracle::Number;

/// A code block that nothing in the text can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

pub(crate) fn code(text: &str) -> String {
    format!("`{}`", text.replace(['`', '\n', '\r'], " "))
}

/// Such as "[mlir][scf] `ForOpTensorCastFolder` in `--canonicalize` miscompiles `scf.for`".
fn title(subject: &Subject) -> String {
    let Finding { verdict, pass, pattern, op, .. } = subject.finding;
    let dialect = op.as_ref().and_then(|op| op.split_once('.')).map(|parts| parts.0);
    let tag = dialect
        .filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        .map(|name| format!("[{name}]"));
    let is_flag = subject.fault.is_in_a_pass();
    let pass = pass.as_ref().map(|name| code(&format!("{}{name}", if is_flag { "--" } else { "" })));
    let culprit = match (pattern, pass) {
        (Some(pattern), Some(pass)) => format!("{} in {pass}", code(pattern)),
        (None, Some(pass)) if matches!(subject.fault.culprit, Culprit::Folder { .. }) => format!("A fold in {pass}"),
        (_, Some(_)) if subject.finding.pass.as_deref() == Some(plumb_check::VALIDATION) => {
            "The lowering to SPIR-V".into()
        }
        (_, Some(pass)) => pass,
        (_, None) if subject.fault.is_on_device() => "The device's compiler".into(),
        (_, None) => if subject.fault.is_external() { "The compiler" } else { "Code generation" }.into(),
    };
    let (wrong, link) = match verdict {
        Verdict::NewUb => ("introduces undefined behavior", "on"),
        Verdict::UninitRead if subject.fault.function_with_memory_error().is_some() => {
            ("reads memory that is uninitialized or not its own", "on")
        }
        Verdict::UninitRead => ("makes the program read uninitialized memory", "at"),
        Verdict::Leak => ("leaks a buffer", "at"),
        Verdict::InvalidIr => ("produces invalid IR", "from"),
        Verdict::CompilerCrash => ("crashes", "on"),
        Verdict::CompilerHang => ("runs out of time or memory", "on"),
        _ => ("changes the result", "of"),
    };
    let on = op.as_ref().map(|op| format!(" {link} {}", code(op))).unwrap_or_default();
    format!("[mlir]{} {culprit} {wrong}{on}", tag.unwrap_or_default())
}

pub(super) fn draft(subject: &Subject, evidence: Option<&Evidence>) -> String {
    let Finding { verdict, message, known, disputed, needs, .. } = subject.finding;
    let mut text = format!("# {}\n\n{}", title(subject), fenced("text", message));
    text.extend(known.iter().map(|link| format!("This has been reported already: {}.\n\n", code(link))));
    text.extend(disputed.iter().map(|reading| format!("It rests on a disputed reading: that {reading}.\n\n")));
    if let Some(pass) = subject.finding.pass.as_deref().filter(|name| plumb_lowering::is_test_pass(name)) {
        text += &format!(
            "{} is a test pass, which only an `mlir-opt` with MLIR's tests has. It runs library code that other \
             compilers can use, but the fault may be in how the test pass calls that.\n\n",
            code(&format!("--{pass}"))
        );
    }
    if subject.fault.function_with_memory_error().is_some() {
        text += "The read is the compiler's own. Nothing is known to be wrong with its output.\n\n";
    }
    if plumb_lowering::is_for_a_gpu(subject.module) && verdict.is_silent() && !subject.fault.is_on_device() {
        text += "The outputs are those of an interpreter that follows the ops' documentation. No GPU has run this.\n\n";
    }
    if !needs.is_empty() {
        let names: Vec<&str> = needs.iter().map(|need| need.name()).collect();
        text += &format!("Reduction could not do without: {}.\n\n", names.join(", "));
    }
    if !subject.fault.is_external() {
        // A message counts the lines of `reduced.mlir`, which begins with two of its own.
        let program = case_text(subject.passes, subject.expected, subject.program);
        text += &format!(
            "## Program\n\n{}## Command\n\n{}",
            fenced("mlir", &program),
            fenced("sh", &command(subject, evidence))
        );
    }
    if let Some((expected, actual)) = subject.expected.zip(subject.fault.actual.as_deref()) {
        let numbers =
            |numbers: &[Number]| numbers.iter().take(500).map(|number| format!(" {number}")).collect::<String>();
        let end = match (verdict, evidence) {
            (Verdict::NewUb, Some(Evidence::Output(_))) => " (then undefined)",
            (Verdict::NewUb, _) if plumb_lowering::is_for_a_gpu(subject.module) => " (then undefined; see the IR)",
            (Verdict::NewUb, _) => " (then undefined; native code hides it, so see the IR)",
            _ => "",
        };
        let output = format!("expected:{}\nactual:  {}{end}", numbers(expected), numbers(actual));
        text += &format!("## Output\n\n{}", fenced("text", &output));
    }
    let step = if subject.fault.culprit == Culprit::Unjudged { "the later step that shows it" } else { "the pass" };
    if subject.before == Some(subject.program) {
        text += &format!("## IR before {step}\n\nThe program above.\n\n");
    } else {
        text.extend(subject.before.map(|ir| format!("## IR before {step}\n\n{}", fenced("mlir", ir))));
    }
    text.extend(subject.after.map(|ir| format!("## IR after {step}\n\n{}", fenced("mlir", ir))));
    let version = if subject.fault.is_external() { "The IR was read with MLIR" } else { "MLIR" };
    text + &format!("{version} {}. Found with mlir-plumb, a differential fuzzer.\n", subject.toolchain.version())
}

fn command(subject: &Subject, evidence: Option<&Evidence>) -> String {
    let opt = |flags: &str| format!("{} a.mlir {flags}", subject.opt_name());
    match evidence {
        Some(Evidence::Output(_)) => {}
        Some(Evidence::InvalidSpirv) => {
            return format!("{} \\\n  | {TO_SPIRV} | mlir-translate {SERIALIZE} | {VALIDATE}", opt(&subject.flags));
        }
        Some(Evidence::DeathInTranslation) => {
            return format!("{} | mlir-translate --mlir-to-llvmir", opt(&subject.flags));
        }
        Some(Evidence::Memcheck { in_translation: true, .. }) => {
            return format!("{} | valgrind mlir-translate --mlir-to-llvmir", opt(&subject.flags));
        }
        _ if subject.fault.function_with_memory_error().is_some() => {
            return format!("valgrind {}", opt(&subject.flags));
        }
        _ => return opt(&subject.flags),
    }
    let libraries: Vec<String> = subject.libraries().iter().map(|name| format!("lib{name}.so")).collect();
    format!(
        "{} \\\n  | mlir-runner -e main -entry-point-result=void -shared-libs={}",
        opt(&subject.all_flags),
        libraries.join(",")
    )
}
