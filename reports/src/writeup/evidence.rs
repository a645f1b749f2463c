//! Choosing how the stock tools can show a fault, by trying each way.

use super::{Subject, script};
use plumb_check::{TRANSLATION, VALIDATION, Verdict};
use plumb_diagnose::BrokenPromise;
use plumb_ir::Attr;
use plumb_oracle::{Number, is_provided, modelled_ops};
use plumb_sandbox::{Done, Limits, run_tool, scratch_folder};
use std::process::Command;
use std::time::Duration;

/// Leaves one number to a line of what the runner's library prints. The address of a memref is dropped.
pub(super) const NUMBERS: &str = "grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf'";

/// The steps from what `mlir-opt` prints to a verdict on its SPIR-V module.
pub(super) const TO_SPIRV: &str = "sed -n '/^  spirv.module/,/^  }/p'";
pub(super) const SERIALIZE: &str = "--no-implicit-module --serialize-spirv";
pub(super) const VALIDATE: &str = "spirv-val --target-env vulkan1.2 -";

pub(super) enum Evidence {
    /// `mlir-opt` dies, or does not finish.
    Death,
    /// It fails, or prints what it cannot read back.
    Failure,
    /// `mlir-translate` dies of what `mlir-opt` prints.
    DeathInTranslation,
    /// `spirv-val` refuses the SPIR-V module in what `mlir-opt` prints.
    InvalidSpirv,
    /// valgrind names this function, in the translation or else in `mlir-opt`.
    Memcheck { function: String, in_translation: bool },
    /// The program prints something other than these numbers.
    Output(Vec<String>),
    /// Native code hides it. The IR has this many of an op with a flag, and one of them breaks the flag's promise.
    Flag { op: String, flag: String, count: usize },
    /// Native code hides it. `mlir-opt` prints this IR, which the oracle finds wrong.
    Ir(String),
}

/// The most convincing that holds.
pub(super) fn find(subject: &Subject) -> Option<Evidence> {
    let shows = |evidence: &Evidence| {
        bash(subject, &script::text(subject, evidence)).is_some_and(|done| done.exit_code == Some(1))
    };
    let verdict = subject.finding.verdict;
    let in_translation = subject.finding.pass.as_deref() == Some(TRANSLATION);
    if let Some(function) = subject.fault.function_with_memory_error() {
        return Some(Evidence::Memcheck {
            function: function.rsplit("::").next().unwrap_or_default().into(),
            in_translation,
        })
        .filter(shows);
    }
    if in_translation {
        return Some(Evidence::DeathInTranslation).filter(shows);
    }
    if subject.finding.pass.as_deref() == Some(VALIDATION) {
        return Some(Evidence::InvalidSpirv).filter(shows);
    }
    let is_in_opt = subject.fault.is_in_a_pass() || subject.finding.pass.as_deref() == Some(plumb_lowering::TO_BINARY);
    if !verdict.is_silent() && verdict != Verdict::UninitRead && is_in_opt {
        return [Evidence::Death, Evidence::Failure].into_iter().skip(usize::from(!verdict.is_death())).find(shows);
    }
    // What an undefined program prints is luck, so it has to go wrong twice.
    let output = expected_output(subject)
        .filter(|output| shows(output) && (!matches!(verdict, Verdict::NewUb | Verdict::UninitRead) || shows(output)));
    output.or_else(|| in_the_ir(subject).filter(shows))
}

fn bash(subject: &Subject, script: &str) -> Option<Done> {
    // The script sets tighter limits on each tool, but for valgrind.
    const LIMITS: Limits = Limits { time: Duration::from_secs(120), memory: u64::MAX };
    let scratch = tempfile::tempdir_in(scratch_folder().ok()?).ok()?;
    let file = scratch.path().join("reproduce.sh");
    std::fs::write(&file, script).ok()?;
    let mut command = Command::new("bash");
    // Without JITDUMPDIR, the stock runner leaves a `.debug/jit` in the home folder.
    command.arg(file).env_remove("MLIR_BIN").env("MLIR_SECONDS", "1").env("JITDUMPDIR", scratch.path());
    run_tool(&mut command, b"", LIMITS, subject.toolchain.writes()).ok()
}

/// The stock runner lets a program call anything. It gets only one that can do no more than compute and print.
fn is_safe_to_run(subject: &Subject) -> bool {
    let is_external = subject.fault.is_external();
    let compiled = subject.fault.after.as_ref().filter(|_| is_external).and_then(|ir| ir.module().ok());
    let module = compiled.unwrap_or(subject.module);
    let mut is_safe = !plumb_lowering::is_for_a_gpu(module)
        && (!is_external || subject.finding.verdict == Verdict::WrongResult)
        && !subject.program.contains("module_asm");
    module.walk(&mut |op| {
        let is_declared = op.attr("function_type").is_some() && !op.defines_function();
        is_safe &=
            modelled_ops().any(|name| name == &*op.name) && (!is_declared || op.symbol_name().is_some_and(is_provided));
    });
    is_safe
}

fn expected_output(subject: &Subject) -> Option<Evidence> {
    // Text could be taken for numbers, and the runner prints the elements of an `i8` memref as text.
    let mut prints_text = ["printString", "@puts", "I8("].iter().any(|name| subject.program.contains(name));
    let looks_numeric =
        |text: &str| text.contains(|c: char| c.is_ascii_digit()) || text.contains("nan") || text.contains("inf");
    subject
        .module
        .walk(&mut |op| prints_text |= op.attr("stringLiteral").and_then(Attr::as_str).is_some_and(looks_numeric));
    let numbers = subject.expected?.iter().map(|&number| as_the_runner_prints(number)).collect::<Option<_>>()?;
    (!prints_text && subject.finding.verdict != Verdict::Leak && is_safe_to_run(subject))
        .then_some(Evidence::Output(numbers))
}

/// A float has six digits, as with C's `%g`.
fn as_the_runner_prints(number: Number) -> Option<String> {
    let float = match number {
        Number::Float(float) if float.is_finite() => float,
        Number::Near(..) | Number::Unspecified | Number::Poison => return None,
        other => return Some(other.to_string()),
    };
    let trimmed = |digits: &str| {
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
    };
    let scientific = format!("{float:.5e}");
    let (digits, exponent) = scientific.split_once('e')?;
    Some(match exponent.parse::<i32>().ok()? {
        exponent @ -4..6 => trimmed(&format!("{float:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    })
}

fn in_the_ir(subject: &Subject) -> Option<Evidence> {
    subject.after.filter(|_| !subject.fault.is_external())?;
    let done = bash(subject, &format!("{}compile", script::setup(subject))).filter(|done| done.exit_code == Some(0))?;
    let faulty = done.stdout.trim_end().to_owned();
    // Counting the flag does not depend on the rest of the IR, which differs between versions.
    let flagged = subject.fault.broken_promise.clone().and_then(|BrokenPromise { op, flag }| {
        let flag = flag.to_string();
        let count = |ir: &str| {
            ir.lines().filter(|line| line.split_once(&op).is_some_and(|(_, rest)| rest.contains(&flag))).count()
        };
        let (count, at_first) = (count(&faulty), count(subject.program));
        (count > 0 && at_first == 0).then_some(Evidence::Flag { op, flag, count })
    });
    flagged.or(Some(Evidence::Ir(faulty)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_spelled_as_by_printf() {
        let floats = [
            0.0,
            -0.0,
            2.5,
            100_000.0,
            999_999.5,
            16_777_215.0,
            0.0001,
            0.000_012_345_678,
            f64::NEG_INFINITY,
            f64::NAN,
        ];
        assert_eq!(
            floats.map(|float| as_the_runner_prints(Number::Float(float)).unwrap()),
            ["0", "-0", "2.5", "100000", "1e+06", "1.67772e+07", "0.0001", "1.23457e-05", "-inf", "nan"]
        );
    }
}
