//! What the stock runner prints for a program.

use super::Subject;
use plumb_check::Verdict;
use plumb_diagnose::without_schedule;
use plumb_ir::{Attr, Module};
use plumb_oracle::{Number, is_provided, modelled_ops};

/// The stock runner lets a program call anything. It gets only one that can do no more than compute and print.
fn is_safe_to_run(subject: &Subject) -> bool {
    let is_external = subject.fault.is_external();
    let compiled = subject.fault.after.as_ref().filter(|_| is_external).and_then(|ir| ir.module().ok());
    let module = compiled.unwrap_or(subject.module);
    let mut is_safe = !plumb_lowering::is_for_a_gpu(module)
        && (!is_external || subject.finding.verdict == Verdict::WrongResult)
        && !subject.program.contains("module_asm");
    without_schedule(module).walk(&mut |op| {
        let is_declared = op.attr("function_type").is_some() && !op.defines_function();
        is_safe &=
            modelled_ops().any(|name| name == &*op.name) && (!is_declared || op.symbol_name().is_some_and(is_provided));
    });
    is_safe
}

/// It dies of these whatever the passes do, so a script would never see a fix.
fn is_beyond_the_runner(module: &Module) -> bool {
    module.has_scalable_vectors() || module.has(|op| op.dialect() == "async")
}

/// The numbers that the stock runner should print, if it can be trusted with the program and they can be told.
pub(super) fn expected_output(subject: &Subject) -> Option<Vec<String>> {
    // Text could be taken for numbers, and the runner prints the elements of an `i8` memref as text.
    let mut prints_text = ["printString", "@puts", "I8("].iter().any(|name| subject.program.contains(name));
    let looks_numeric =
        |text: &str| text.contains(|c: char| c.is_ascii_digit()) || text.contains("nan") || text.contains("inf");
    subject
        .module
        .walk(&mut |op| prints_text |= op.attr("stringLiteral").and_then(Attr::as_str).is_some_and(looks_numeric));
    let numbers: Vec<String> =
        subject.expected?.iter().map(|&number| as_the_runner_prints(number)).collect::<Option<_>>()?;
    let sides = [Some(subject.module), subject.fault.after.as_ref().and_then(|ir| ir.module().ok())];
    let runs = is_safe_to_run(subject) && !sides.into_iter().flatten().any(is_beyond_the_runner);
    (!prints_text && subject.finding.verdict != Verdict::Leak && runs).then_some(numbers)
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
