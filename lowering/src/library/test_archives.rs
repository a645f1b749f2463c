//! MLIR's `test` dialect and passes, which are in archives of their own that no header declares.

use plumb_sandbox::{Limits, Writes, run_tool};
use std::path::PathBuf;
use std::process::Command;

/// How the mangled name of a function ends, by what it takes.
const TAKES_NOTHING: &str = "Ev";
const TAKES_A_REGISTRY: &str = "ERN4mlir15DialectRegistryE";

/// C++ that defines `plumbRegisterTests`, which registers all that these archives have, as `mlir-opt` does.
pub(super) fn registration(archives: &[PathBuf]) -> Result<String, String> {
    let mut nm = Command::new("nm");
    nm.args(["--extern-only", "--defined-only", "--portability"]).args(archives);
    let listed = run_tool(&mut nm, b"", Limits::default(), Writes::Anywhere).map_err(|error| error.to_string())?;
    if !matches!(listed.end, Ok(true)) {
        return Err("`nm` cannot list the archives of its tests".into());
    }
    let functions = listed.stdout.lines().filter_map(|line| Some(line.split_once(" T ")?.0));
    let mut declarations = String::new();
    let mut calls = String::new();
    for (number, symbol) in functions.enumerate() {
        let (parameter, argument) = match registrar_parameters(symbol) {
            Some(TAKES_NOTHING) => ("", ""),
            Some(TAKES_A_REGISTRY) => ("void *", "registry"),
            _ => continue,
        };
        declarations += &format!("void registrar{number}({parameter}) asm(\"{symbol}\");\n");
        calls += &format!("  registrar{number}({argument});\n");
    }
    Ok(format!("{declarations}extern \"C\" void plumbRegisterTests(void *registry) {{\n{calls}}}\n"))
}

/// What follows the name in the symbol of a free function `register…` of `mlir`, `mlir::test` or `test`.
fn registrar_parameters(symbol: &str) -> Option<&str> {
    let scoped = ["_ZN4mlir4test", "_ZN4mlir", "_ZN4test"].iter().find_map(|scope| symbol.strip_prefix(scope))?;
    let (length, named) = scoped.split_at(scoped.find(|c: char| !c.is_ascii_digit())?);
    named.get(length.parse().ok()?..).filter(|_| named.starts_with("register"))
}
