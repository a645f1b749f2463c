//! Reading what valgrind prints.

use std::fmt::{self, Display};

#[derive(Clone, Debug)]
pub struct MemoryError {
    /// Such as "Conditional jump or move depends on uninitialised value(s)".
    pub what: String,
    /// The functions that it happened in, from the innermost on. One without a name is `???`.
    pub frames: Vec<String>,
    /// All of that with the addresses, which tells it from any other in the same process.
    pub(super) stack: String,
    pub(super) count: Option<u64>,
}

pub fn errors_in(output: &str) -> Vec<MemoryError> {
    let lines: Vec<&str> =
        output.lines().filter_map(|line| Some(line.strip_prefix("==")?.split_once("==")?.1)).collect();
    let error = |paragraph: &[&str]| {
        let first_frame = paragraph.iter().position(|line| line.trim_start().starts_with("at 0x"))?;
        let what = paragraph[..first_frame].last()?.trim();
        let frames: Vec<&str> = paragraph[first_frame..].iter().map_while(|line| line.strip_prefix("    ")).collect();
        // A crash is told in the same form.
        (!paragraph.iter().any(|line| line.contains("Process terminating"))).then(|| MemoryError {
            what: what.into(),
            stack: format!("{what}{}", frames.concat()),
            frames: frames.iter().filter_map(|frame| Some(function(frame.split_once(": ")?.1))).collect(),
            count: paragraph[0].split_once(" errors in context").and_then(|parts| parts.0.trim().parse().ok()),
        })
    };
    lines.split(|line| line.trim().is_empty()).filter_map(error).collect()
}

/// `mlir::Op::run` from `void mlir::Op<A, B>::run(int) (in libMLIR.so)`.
pub(crate) fn function(frame: &str) -> String {
    let (mut name, mut depth) = (String::new(), 0);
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
        let named: Vec<&String> =
            self.frames.iter().filter(|frame| frame.contains("::") && !frame.starts_with("plumb")).take(3).collect();
        named
            .iter()
            .enumerate()
            .try_for_each(|(depth, frame)| write!(f, "{} `{frame}`", if depth == 0 { " in" } else { ", from" }))
    }
}
