//! The header of a case file, and the other ways in which a file names its passes.

use plumb_lowering::Pipeline;
use plumb_oracle::Number;

/// An option with one of these in its name makes the compiler read or write a file.
const FILE_OPTIONS: [&str; 7] = ["file", "path", "dir", "library", "libs", "plugin", "toolkit"];

/// The flags of `mlir-opt` whose value is the next word, unless it follows a `=`.
const WITH_VALUE: [&str; 4] = ["o", "load-pass-plugin", "load-dialect-plugin", "irdl-file"];

pub fn case_text(passes: &Pipeline, expected: &[Number], program: &str) -> String {
    let numbers: String = expected.iter().map(|number| format!(" {number}")).collect();
    format!("// passes: {passes}\n// expect:{numbers}\n{program}")
}

/// The passes that a file names, with their line. Nothing in the file is run.
///
/// They come from a `// passes:` line, or else from a crash reproducer's `pipeline:`, or else from the first command
/// that calls an `*-opt` tool, in a `// RUN:` line or in the text of a report.
pub fn passes_in(text: &str) -> Option<(usize, String)> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let header = |line: &str| Some(line.strip_prefix("//")?.trim().strip_prefix("passes:")?.trim().to_owned());
    let reproducer = |line: &str| {
        Some(line.strip_prefix("pipeline: \"")?.trim_end_matches(',').strip_suffix('"')?.replace("\\22", "\""))
    };
    let first =
        |read: &dyn Fn(usize) -> Option<String>| (0..lines.len()).find_map(|index| Some((index + 1, read(index)?)));
    first(&|index| header(lines[index]))
        .or_else(|| first(&|index| reproducer(lines[index])))
        .or_else(|| first(&|index| flags_of_command(&lines[index..])))
}

/// An option of these passes that names a file, which a file from a stranger must not get to do.
pub fn file_option(passes: &Pipeline) -> Option<&str> {
    let mut words = passes.0.iter().flat_map(|pass| pass.options.split([' ', '{', ',']));
    words.find(|word| word.split_once('=').is_some_and(|(name, _)| FILE_OPTIONS.iter().any(|part| name.contains(part))))
}

/// The flags of each `*-opt` in the command that starts on the first of these lines.
fn flags_of_command(lines: &[&str]) -> Option<String> {
    let line = lines[0];
    if !line.contains("-opt") || (line.starts_with("//") && !line.contains("RUN:")) {
        return None;
    }
    let length = lines.iter().position(|line| !line.ends_with(['\\', '|'])).map_or(lines.len(), |last| last + 1);
    let parts = lines[..length]
        .iter()
        .map(|line| line.split_once("RUN:").map_or(*line, |parts| parts.1).trim_end_matches('\\'));
    let command = parts.collect::<Vec<_>>().join(" ");
    // In prose, the command is the part in backticks.
    let command = command.split('`').find(|part| part.contains("-opt"))?.replace('|', " | ");
    let (mut flags, mut in_tool, mut words) = (Vec::new(), false, shlex::split(&command)?.into_iter());
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-').split('=').next().unwrap_or_default();
        match &*word {
            "|" | "&&" | ";" => in_tool = false,
            _ if !word.starts_with('-') => {
                in_tool |= word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').ends_with("-opt")
            }
            _ if WITH_VALUE.contains(&name) => drop((!word.contains('=')).then(|| words.next())),
            _ if in_tool && matches!(name, "pass-pipeline" | "p") && !word.contains('=') => {
                flags.push(format!("{word}={}", words.next()?))
            }
            _ if in_tool && !name.is_empty() => flags.push(word),
            _ => {}
        }
    }
    shlex::try_join(flags.iter().map(String::as_str)).ok().filter(|_| !flags.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Option<(usize, String)> {
        passes_in(text).map(|(line, passes)| (line, passes.parse::<Pipeline>().unwrap().to_string()))
    }

    #[test]
    fn reads_the_passes_of_run_lines_and_nothing_else() {
        let text = "// A test of mlir-opt --not-this.\n// RUN: mlir-opt %s -cse -o %t --load-pass-plugin=x.so \\\n// RUN:   --inline='max-iterations=1' | mlir-opt -p 'builtin.module(sccp)' | FileCheck %s --check-prefix=A; touch x";
        assert_eq!(found(text), Some((2, "--cse --inline=\"max-iterations=1\" --sccp".into())));
    }

    #[test]
    fn reads_the_command_in_a_report() {
        let text = "It's wrong with mlir-opt.\n\nRun `build/bin/mlir-opt-22 a.mlir --canonicalize|mlir-runner -e main` and it's off.";
        assert_eq!(found(text), Some((3, "--canonicalize".into())));
        assert_eq!(found("func.func @main() {}"), None);
    }

    #[test]
    fn reads_a_crash_reproducer() {
        let text = "{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: \"builtin.module(canonicalize{ top-down=true})\",\n";
        assert_eq!(found(text), Some((4, "--canonicalize=\"top-down=true\"".into())));
    }

    #[test]
    fn notices_an_option_that_names_a_file() {
        let nested = "--inline='default-pipeline=snapshot-op-locations{filename=x}'".parse().unwrap();
        assert_eq!(file_option(&nested), Some("filename=x}"));
        assert_eq!(file_option(&"--canonicalize=top-down=true".parse().unwrap()), None);
    }
}
