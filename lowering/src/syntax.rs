//! Having the compiler print IR for people to read.

use crate::compiler::{Compiler, Settings};
use crate::ir::{Form, Ir};

fn reprinted(compiler: &mut dyn Compiler, text: &str, form: Form) -> Option<String> {
    let settings = Settings { form, ..Settings::default() };
    Some(format!("{}\n", compiler.compile(&Ir::new(text.into(), ""), &[], &settings).ok()?.text()))
}

/// The module in custom syntax, which may leave out attributes that are at their default.
///
/// `None` if the toolchain does not read back what it prints.
pub fn custom_syntax(compiler: &mut dyn Compiler, generic: &str) -> Option<String> {
    let whole = reprinted(compiler, generic, Form::Custom)?;
    // A module that says nothing of its own goes without saying.
    let body = whole.strip_prefix("module {\n").and_then(|rest| rest.strip_suffix("}\n"));
    let custom = match body.filter(|body| !body.starts_with("  module")) {
        Some(body) => body.lines().flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect(),
        None => whole,
    };
    compiler.verify(&Ir::new(custom.clone(), ""), &Settings::default()).ok().map(|()| custom)
}

/// The module in generic form, with its values numbered in order.
pub fn renumbered(compiler: &mut dyn Compiler, generic: &str) -> String {
    reprinted(compiler, generic, Form::Generic).unwrap_or_else(|| generic.into())
}

/// In custom syntax, if the toolchain can read that back.
pub fn readable_syntax(compiler: &mut dyn Compiler, generic: &str) -> String {
    custom_syntax(compiler, generic).unwrap_or_else(|| renumbered(compiler, generic))
}

/// In custom syntax if that loses nothing, and else as it is.
pub fn exact_syntax(compiler: &mut dyn Compiler, generic: &str) -> String {
    let Some(custom) = custom_syntax(compiler, generic) else { return generic.into() };
    let is_faithful = reprinted(compiler, &custom, Form::Generic) == reprinted(compiler, generic, Form::Generic);
    if is_faithful { custom } else { generic.into() }
}
