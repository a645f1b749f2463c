//! A program with the header lines that say how to check it.

use plumb_lowering::Pipeline;
use plumb_oracle::Number;

/// Only a program that is defined has an expected output.
pub fn case_text(passes: &Pipeline, expected: Option<&[Number]>, program: &str) -> String {
    let numbers = |numbers: &[Number]| numbers.iter().map(|number| format!(" {number}")).collect::<String>();
    let expect = expected.map_or_else(
        || "// It is only compiled, not run.".into(),
        |expected| format!("// expect:{}", numbers(expected)),
    );
    format!("// passes: {passes}\n{expect}\n{program}")
}
