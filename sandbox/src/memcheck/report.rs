//! Reading what valgrind prints.

use std::fmt::{self, Display};

#[derive(Clone, Debug)]
pub struct MemoryError {
    /// Such as "Conditional jump or move depends on uninitialised value(s)".
    pub what: String,
    /// The functions that it happened in, from the innermost on. One without a name is `???`.
    pub frames: Vec<String>,
    /// The message and the frames with their addresses. This identifies the error within one process.
    pub(super) stack: String,
    /// How often it has happened. Only valgrind's list of all errors says so.
    pub(super) count: Option<u64>,
}

pub fn errors_in(output: &str) -> Vec<MemoryError> {
    // Each of valgrind's lines begins with `==PID==`.
    let lines: Vec<&str> =
        output.lines().filter_map(|line| Some(line.strip_prefix("==")?.split_once("==")?.1)).collect();
    lines.split(|line| line.trim().is_empty()).filter_map(parse_error).collect()
}

/// The error that one paragraph of valgrind's output describes, if it describes one.
fn parse_error(paragraph: &[&str]) -> Option<MemoryError> {
    // valgrind reports a crash in the same form as an error.
    if paragraph.iter().any(|line| line.contains("Process terminating")) {
        return None;
    }
    let first_frame = paragraph.iter().position(|line| line.trim_start().starts_with("at 0x"))?;
    let what = paragraph[..first_frame].last()?.trim();
    let frames: Vec<&str> = paragraph[first_frame..].iter().map_while(|line| line.strip_prefix("    ")).collect();
    Some(MemoryError {
        what: what.into(),
        stack: format!("{what}{}", frames.concat()),
        frames: frames.iter().filter_map(|frame| Some(function(frame.split_once(": ")?.1))).collect(),
        count: paragraph[0].split_once(" errors in context").and_then(|(count, _)| count.trim().parse().ok()),
    })
}

/// `mlir::Op::run` from `void mlir::Op<A, B>::run(int) (in libMLIR.so)`.
pub(crate) fn function(frame: &str) -> String {
    let mut name = String::new();
    let mut depth = 0;
    for c in frame.replace("(anonymous namespace)::", "").chars().take_while(|&c| c != '\n') {
        match c {
            '<' => depth += 1,
            '>' if depth > 0 => depth -= 1,
            '(' if depth == 0 => break,
            _ if depth == 0 => name.push(c),
            _ => {}
        }
    }
    name.split_whitespace().last().unwrap_or("???").into()
}

impl MemoryError {
    /// Whether it is a branch or a conditional move, which may be no more than how a `select` was compiled.
    pub fn is_branch(&self) -> bool {
        self.what.starts_with("Conditional jump")
    }
}

impl Display for MemoryError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\"", self.what)?;
        let named = self.frames.iter().filter(|frame| frame.contains("::") && !frame.starts_with("plumb"));
        for (depth, frame) in named.take(3).enumerate() {
            let lead = if depth == 0 { " in" } else { ", from" };
            write!(f, "{lead} `{frame}`")?;
        }
        Ok(())
    }
}
