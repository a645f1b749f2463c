//! Reading the passes that a file names. Nothing in the file is ever run.

use plumb_lowering::Pipeline;

/// An option with one of these in its name makes the compiler read or write a file.
const FILE_OPTIONS: [&str; 8] = ["file", "path", "dir", "library", "libs", "plugin", "toolkit", "opts"];

/// The flags of `mlir-opt` that are no passes, and whose value is the next word unless it follows a `=`.
const WITH_VALUE: [&str; 6] =
    ["o", "load-pass-plugin", "load-dialect-plugin", "irdl-file", "log-actions-to", "debug-only"];
const WITHOUT_VALUE: [&str; 6] = ["version", "help", "debug", "emit-bytecode", "dump-pass-pipeline", "run-reproducer"];

/// One way to compile a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    pub line: usize,
    /// Flags or a textual pipeline.
    pub passes: String,
    /// The function that it hands to MLIR's runner.
    pub entry: Option<String>,
}

/// The file's `// passes:` line, or else a crash reproducer's pipeline, or else each distinct command that calls an
/// `*-opt` tool, in a `// RUN:` line or in the text of a report.
pub fn commands_in(text: &str) -> Vec<Command> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let header = |line: &str| Some(line.strip_prefix("//")?.trim().strip_prefix("passes:")?.trim().to_owned());
    let reproducer = |line: &str| {
        Some(line.strip_prefix("pipeline: \"")?.trim_end_matches(',').strip_suffix('"')?.replace("\\22", "\""))
    };
    let first = |read: &dyn Fn(&str) -> Option<String>| {
        (1..).zip(&lines).find_map(|(line, text)| Some(Command { line, passes: read(text)?, entry: None }))
    };
    first(&header).or_else(|| first(&reproducer)).map_or_else(|| shell_commands(&lines), |command| vec![command])
}

/// An option of these passes that names a file, which a file from a stranger must not get to do.
pub fn file_option(passes: &Pipeline) -> Option<&str> {
    let mut words = passes.0.iter().flat_map(|pass| pass.options.split([' ', '{', ',']));
    words.find(|word| word.split_once('=').is_some_and(|(name, _)| FILE_OPTIONS.iter().any(|part| name.contains(part))))
}

/// What a command does with MLIR's tools.
#[derive(Clone, Default)]
struct Invocation {
    line: usize,
    flags: Vec<String>,
    inputs: Vec<String>,
    output: Option<String>,
    entry: Option<String>,
}

fn shell_commands(lines: &[&str]) -> Vec<Command> {
    let (mut all, mut next) = (Vec::<Invocation>::new(), 0);
    while let Some(line) = lines.get(next) {
        let start = next;
        next += 1;
        if !(line.contains("-opt") || line.contains("-runner"))
            || (line.starts_with("//") && lit_directive(line).is_none())
        {
            continue;
        }
        let goes_on = |at: usize| lines[at - 1].ends_with(['\\', '|']) || lines[at].starts_with("| ");
        while next < lines.len() && goes_on(next) {
            next += 1;
        }
        let parts = lines[start..next].iter().map(|line| lit_directive(line).unwrap_or(line).trim_end_matches('\\'));
        // In prose, a command is a part in backticks.
        for mut own in parts.collect::<Vec<_>>().join(" ").split('`').filter_map(invocation) {
            own.line = start + 1;
            // A command that reads what an earlier one wrote goes on from there.
            let writes_input =
                |earlier: &&mut Invocation| earlier.output.as_ref().is_some_and(|output| own.inputs.contains(output));
            match all.iter_mut().rev().find(writes_input) {
                Some(earlier) => {
                    earlier.flags.extend(own.flags);
                    (earlier.output, earlier.entry) = (own.output.or(earlier.output.take()), own.entry);
                }
                None => all.push(own),
            }
        }
    }
    let entry = all.iter().find_map(|invocation| invocation.entry.clone());
    let mut commands: Vec<Command> = Vec::new();
    for own in all {
        let Ok(passes) = shlex::try_join(own.flags.iter().map(String::as_str)) else { continue };
        if !passes.parse().is_ok_and(|passes: Pipeline| passes.0.is_empty())
            && commands.iter().all(|other| other.passes != passes)
        {
            commands.push(Command { line: own.line, passes, entry: own.entry.or(entry.clone()) });
        }
    }
    if commands.is_empty() && entry.is_some() { vec![Command { entry, ..Command::default() }] } else { commands }
}

fn lit_directive(line: &str) -> Option<&str> {
    ["RUN:", "DEFINE:"].iter().find_map(|directive| Some(line.split_once(directive)?.1))
}

fn invocation(command: &str) -> Option<Invocation> {
    let (mut found, mut tool) = (Invocation::default(), "");
    let mut words = shlex::split(&command.replace('|', " | "))?.into_iter();
    while let Some(word) = words.next() {
        let (name, value) = word
            .trim_start_matches('-')
            .split_once('=')
            .map_or((word.trim_start_matches('-'), None), |(name, value)| (name, Some(value.to_owned())));
        let program = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
        match (tool, &*word) {
            (_, "|" | "&&" | ";") => tool = "",
            ("", _) if !word.starts_with('-') => {
                tool = ["-opt", "-runner"].into_iter().find(|end| program.ends_with(end)).unwrap_or("")
            }
            ("", _) => {}
            ("-opt", ">") => found.output = words.next(),
            (_, _) if !word.starts_with('-') => found.inputs.push(word.clone()),
            ("-runner", _) if name == "e" => found.entry = value.or_else(|| words.next()),
            ("-runner", _) => {}
            _ if WITH_VALUE.contains(&name) => {
                let value = value.or_else(|| words.next());
                found.output = value.filter(|_| name == "o").or(found.output);
            }
            _ if matches!(name, "pass-pipeline" | "p") && value.is_none() => {
                found.flags.push(format!("{word}={}", words.next()?))
            }
            _ if name.is_empty() || WITHOUT_VALUE.contains(&name) => {}
            _ => found.flags.push(word.trim_end_matches(';').into()),
        }
        if word.ends_with(';') {
            tool = "";
        }
    }
    Some(found).filter(|found| !found.flags.is_empty() || found.entry.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<String> {
        let shown = |Command { line, passes, entry }| {
            format!(
                "{line} {}{}",
                passes.parse::<Pipeline>().unwrap(),
                entry.map(|entry| format!(" @{entry}")).unwrap_or_default()
            )
        };
        commands_in(text).into_iter().map(shown).collect()
    }

    #[test]
    fn reads_the_passes_of_run_lines_and_nothing_else() {
        let text = "// A test of mlir-opt --not-this.\n// RUN: mlir-opt %s -cse -o %t --load-pass-plugin=x.so \\\n// RUN:   --inline='max-iterations=1' | mlir-opt -p 'builtin.module(sccp)' | FileCheck %s --check-prefix=A; touch x\n// RUN: mlir-opt %s -split-input-file | mlir-opt\n// RUN: mlir-opt %s -sccp; rm -rf x";
        assert_eq!(found(text), ["2 --cse --inline=\"max-iterations=1\" --sccp", "5 --sccp"]);
    }

    #[test]
    fn reads_each_command_in_a_report() {
        let text = "It's wrong with `mlir-opt --version` 22.\n\nRun `build/bin/mlir-opt-22 a.mlir --cse|mlir-runner -e f` and `mlir-opt a.mlir -sccp`.";
        assert_eq!(found(text), ["3 --cse @f", "3 --sccp @f"]);
        assert!(found("func.func @main() {}").is_empty());
    }

    #[test]
    fn joins_commands_that_hand_on_a_file() {
        let text =
            "$ mlir-opt a.mlir --cse > b.mlir\n$ mlir-opt b.mlir --sccp -o c.mlir\n$ mlir-cpu-runner c.mlir -e=go -O3";
        assert_eq!(found(text), ["1 --cse --sccp @go"]);
    }

    #[test]
    fn reads_a_crash_reproducer() {
        let text = "{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: \"builtin.module(canonicalize{ top-down=true})\",\n";
        assert_eq!(found(text), ["4 --canonicalize=\"top-down=true\""]);
    }

    #[test]
    fn notices_an_option_that_names_a_file() {
        let nested = "--inline='default-pipeline=snapshot-op-locations{filename=x}'".parse().unwrap();
        assert_eq!(file_option(&nested), Some("filename=x}"));
        assert_eq!(file_option(&"--canonicalize=top-down=true".parse().unwrap()), None);
    }
}
