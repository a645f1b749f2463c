//! The header of a case file: `// passes:` and `// expect:` lines before the program.

use plumb_lowering::Pipeline;
use plumb_oracle::Number;

const PASSES: &str = "passes:";

pub fn case_text(passes: &Pipeline, expected: &[Number], program: &str) -> String {
    let numbers: String = expected.iter().map(|number| format!(" {number}")).collect();
    format!("// {PASSES} {passes}\n// expect:{numbers}\n{program}")
}

/// The number and the text of a file's `// passes:` line.
pub fn passes_in(text: &str) -> Option<(usize, &str)> {
    let passes = |(index, line): (usize, _)| {
        Some((index + 1, str::trim(line).strip_prefix("//")?.trim().strip_prefix(PASSES)?.trim()))
    };
    text.lines().enumerate().find_map(passes)
}
