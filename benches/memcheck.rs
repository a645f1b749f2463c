//! What a case costs under `--memcheck`, beside starting `valgrind mlir-opt` for it, in CPU time and in one run.
//!
//! The campaign's time includes starting its two workers under valgrind, and it also translates and runs each case.

use plumb_lowering::{Pipeline, Toolchain};
use plumb_sandbox::cpu_time;
use std::process::{Command, Stdio};

const CASES: u32 = 300;
const STOCK_CASES: u32 = 5;

fn seconds_a_case(cases: u32, run: impl FnOnce()) -> f64 {
    let before = cpu_time();
    run();
    (cpu_time() - before).as_secs_f64() / f64::from(cases)
}

fn main() {
    let (toolchain, folder) = (Toolchain::locate(None).unwrap(), tempfile::tempdir().unwrap());
    let run = |command: &mut Command| {
        command.current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    };
    let plumb = |arguments: &[&str]| {
        run(Command::new(env!("CARGO_BIN_EXE_mlir-plumb")).args(arguments).args(["--seed", "2", "--out", "."]))
    };
    plumb(&["generate", "--count", &STOCK_CASES.to_string()]);
    let ours = seconds_a_case(CASES, || {
        plumb(&["fuzz", "--memcheck", "--no-reduce", "--jobs", "1", "--cases", &CASES.to_string()])
    });
    let stock = seconds_a_case(STOCK_CASES, || {
        for case in (0..STOCK_CASES).map(|number| folder.path().join(format!("case-{number:06}.mlir"))) {
            let passes: Pipeline =
                plumb_intake::Document::read(&case, &[]).unwrap().programs[0].commands[0].clone().unwrap().passes;
            run(Command::new("timeout")
                .args(["120", "valgrind", "-q"])
                .arg(toolchain.opt().unwrap())
                .arg(case)
                .args(passes.arguments()));
        }
    });
    println!("fuzz --memcheck: {ours:.3} s a case\nvalgrind mlir-opt: {stock:.3} s a case\nratio: {:.1}", stock / ours);
}
