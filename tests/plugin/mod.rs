//! Building the plugins in this folder.
#![allow(dead_code)]

use plumb_lowering::Toolchain;
use std::path::{Path, PathBuf};
use std::process::Command;

fn run(compiler: &mut Command) {
    let done = compiler.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plugin").join(name)
}

/// `flags` say what kind of file to make.
pub fn compile(name: &str, flags: &[&str], output: &Path) {
    let headers = Toolchain::locate(None).unwrap().place().join("include");
    let mut compiler = Command::new("g++");
    compiler.args(["-std=c++17", "-fPIC", "-fno-exceptions", "-DNDEBUG", "-w"]).args(flags);
    run(compiler.arg("-I").arg(headers).arg(source(name)).arg("-o").arg(output));
}

/// Writes `right.so` and `wrong.so`, two builds of `strength.cpp`.
pub fn build_strength(folder: &Path, optimization: &str) {
    compile("strength.cpp", &["-c", optimization], &folder.join("strength.o"));
    for (name, is_faulty) in [("right", 0), ("wrong", 1)] {
        std::fs::write(folder.join("fault.c"), format!("int takesSignedToo = {is_faulty};")).unwrap();
        let output = format!("{name}.so");
        run(Command::new("g++").current_dir(folder).args([
            "-shared",
            "-fPIC",
            "strength.o",
            "-x",
            "c",
            "fault.c",
            "-o",
            &output,
        ]));
    }
}
