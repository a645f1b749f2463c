//! How the time of a check grows with the program: sound programs of three sizes, and the same with one fault to blame.

use plumb_check::{Detours, Options, Tools, Verdict};
use plumb_diagnose::{Effort, examine};
use plumb_generator::{Config, TestCase};
use plumb_lowering::{Pipeline, Toolchain, custom_syntax};
use std::time::Instant;

const FAULT: &str = include_str!("../corpus/faults/canonicalize-index-cast-round-trip-drops-truncation.mlir");

/// One program that runs each of these in turn.
fn joined(programs: &[String]) -> String {
    let parts = programs.iter().enumerate().map(|(number, program)| program.replace('@', &format!("@p{number}_")));
    let calls = (0..programs.len()).map(|number| format!("  call @p{number}_main() : () -> ()\n"));
    parts.chain(["func.func @main() {\n".into()]).chain(calls).chain(["  return\n}\n".into()]).collect()
}

/// The verdict, and the least time that a try took.
fn check(tools: &mut Tools, text: &str, passes: &Pipeline, tries: usize) -> (Verdict, f64) {
    let timed = |_| {
        let started = Instant::now();
        let examination = tools.read(text.as_bytes(), "program").and_then(|module| {
            examine(tools, &TestCase::new(module, &passes.0), Options::thorough(&Detours::default()), Effort::Culprit)
        });
        (examination.map_or(Verdict::Error, |examined| examined.outcome.verdict()), started.elapsed().as_secs_f64())
    };
    (0..tries).map(timed).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

fn main() {
    let (mut tools, passes) =
        (Tools::new(&Toolchain::locate(None).unwrap()).unwrap(), "--canonicalize --cse".parse().unwrap());
    // Ten programs, over and over, so that each size is the same mix. Together they must be sound too.
    let mut ten = Vec::new();
    for number in 0.. {
        ten.extend(custom_syntax(
            &mut *tools.compiler,
            &TestCase::numbered(1, number, &Config::default()).program.to_string(),
        ));
        if check(&mut tools, &joined(&ten), &passes, 1).0 != Verdict::Agree {
            ten.pop();
        } else if ten.len() == 10 {
            break;
        }
    }
    for (name, extra, wanted) in
        [("sound", None, Verdict::Agree), ("with a fault", Some(FAULT.to_owned()), Verdict::WrongResult)]
    {
        let mut last = None;
        for copies in [1, 10, 100] {
            let text = joined(&ten.iter().cycle().take(10 * copies).cloned().chain(extra.clone()).collect::<Vec<_>>());
            let ops = tools.read(text.as_bytes(), "program").unwrap().op_count();
            let (verdict, seconds) = check(&mut tools, &text, &passes, 3);
            assert_eq!(verdict, wanted);
            let growth = last.replace(seconds).map(|last| format!(", {:.1} times as long", seconds / last));
            println!("{name:<12} {ops:>7} ops: {seconds:>7.3} s{}", growth.unwrap_or_default());
        }
    }
}
