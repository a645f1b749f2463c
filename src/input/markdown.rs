//! Finding the program in a report.

use std::ops::Range;

/// How a line that only a program has begins.
const DEFINITIONS: [&str; 5] = ["func.func", "llvm.func", "module", "\"builtin.module\"", "\"func.func\""];

struct Fence<'t> {
    language: &'t str,
    lines: Range<usize>,
}

/// If the text has fenced blocks, the first that holds a program. Every other line becomes blank.
pub(super) fn program(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let fences = fences(&lines);
    let defines = |line: &&str| DEFINITIONS.iter().any(|start| line.trim_start().starts_with(start));
    let with_definition = fences.iter().find(|fence| lines[fence.lines.clone()].iter().any(defines));
    let marked = || fences.iter().find(|fence| fence.language.to_lowercase().contains("mlir"));
    let Range { start, end } = with_definition.or_else(marked).or(fences.first())?.lines.clone();
    // In a pasted shell session, the program lies between two commands.
    let first = (start..end).find(|&line| defines(&lines[line])).unwrap_or(start);
    let after_command = (start..first).rfind(|&line| is_command(lines[line]));
    let start = after_command.map_or(start, |line| {
        (line..first).find(|&line| !lines[line].trim_end().ends_with(['\\', '|'])).unwrap_or(line) + 1
    });
    let end = (first..end).find(|&line| is_command(lines[line]) || lines[line] == "EOF").unwrap_or(end);
    Some("\n".repeat(start) + &lines[start..end.max(start)].join("\n"))
}

fn fences<'t>(lines: &[&'t str]) -> Vec<Fence<'t>> {
    let (mut fences, mut next) = (Vec::new(), 0);
    while let Some(line) = lines.get(next).map(|line| line.trim()) {
        next += 1;
        let language = line.trim_start_matches(['`', '~']);
        let mark = &line[..line.len() - language.len()];
        if mark.len() >= 3 && !language.contains('`') {
            let end =
                (next..lines.len()).find(|&line| lines[line].trim_start().starts_with(mark)).unwrap_or(lines.len());
            fences.push(Fence { language, lines: next..end });
            next = end + 1;
        }
    }
    fences
}

fn is_command(line: &str) -> bool {
    let program =
        line.split_whitespace().next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    !program.starts_with(['%', '^', '#', '!'])
        && !program.starts_with("//")
        && (program.ends_with("-opt") || matches!(program, "$" | "cat"))
}
