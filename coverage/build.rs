//! Compiles the library that is loaded into the compiler under test. The crate holds it as bytes.

use std::path::PathBuf;

const SOURCE: &str = "src/handler.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let output = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it")).join("handler.so");
    let mut command = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
    let status = command.args(["-shared", SOURCE, "-ldl", "-o"]).arg(output).status();
    assert!(status.is_ok_and(|status| status.success()), "cannot compile {SOURCE}");
}
