//! Finding the options that name a file or a command, which a stranger's program must not get to use.
//!
//! They can stand in a pipeline, in a pipeline that is nested in an option, in a schedule, and in the target attribute
//! of a GPU module. All get the same test.

use crate::pipeline::Pipeline;
use plumb_ir::{Attr, Module, Op};
use std::fmt::{self, Display};

/// An option with one of these among the words of its name makes the compiler read, write or run something.
const FILE_WORDS: [&str; 23] = [
    "cmd",
    "command",
    "dir",
    "directory",
    "dirs",
    "file",
    "filename",
    "filenames",
    "filepath",
    "files",
    "folder",
    "l",
    "lib",
    "libraries",
    "library",
    "libs",
    "link",
    "opts",
    "path",
    "paths",
    "plugin",
    "plugins",
    "toolkit",
];

/// An option that begins with one of these, and is given a truth value, only turns something on or off.
const SWITCH_WORDS: [&str; 6] = ["allow", "disable", "emit", "enable", "no", "use"];

/// It runs any pass, with options that a schedule may put together from any attribute of the module.
const RUNS_A_PASS: &str = "transform.apply_registered_pass";

#[derive(Debug, PartialEq)]
pub struct FileOption {
    /// As `name=value`.
    pub option: String,
    /// That of the op which has it, if it is in the IR.
    pub line: Option<u32>,
}

impl Display for FileOption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the option `{:.200}` names a file", self.option)
    }
}

pub fn file_option_in_passes(passes: &Pipeline) -> Option<FileOption> {
    let option = passes.0.iter().find_map(|pass| in_options(&pass.options))?;
    Some(FileOption { option, line: None })
}

pub fn file_option_in_module(module: &Module) -> Option<FileOption> {
    let runs_passes = module.has(|op| &*op.name == RUNS_A_PASS);
    let mut found = None;
    module.root().walk(&mut |op| {
        if found.is_none() {
            found = in_op(op, runs_passes).map(|option| FileOption { option, line: Some(op.loc.line) });
        }
    });
    found
}

fn in_op(op: &Op, runs_passes: bool) -> Option<String> {
    let mut attrs = op.properties.entries().iter().chain(op.attributes.entries());
    attrs.find_map(|(_, attr)| in_attr(attr, runs_passes))
}

fn in_attr(attr: &Attr, runs_passes: bool) -> Option<String> {
    match attr {
        Attr::Array(items) => items.iter().find_map(|item| in_attr(item, runs_passes)),
        Attr::Dict(dict) => dict.entries().iter().find_map(|(name, value)| {
            let as_option = runs_passes.then(|| in_options(&format!("{name}={}", as_value(value))));
            as_option.flatten().or_else(|| in_attr(value, runs_passes))
        }),
        Attr::String(text) if runs_passes => in_options(&String::from_utf8_lossy(text)),
        // Such as `#nvvm.target<link = ["a.bc"]>`, which may stand within another attribute.
        Attr::Opaque(text) if runs_passes || text.contains("target<") => in_options(&text.replace(" = ", "=")),
        _ => None,
    }
}

/// An attribute as a schedule hands it to a pass.
fn as_value(attr: &Attr) -> String {
    match attr {
        Attr::String(text) => String::from_utf8_lossy(text).into(),
        other => other.to_string(),
    }
}

/// The first `name=value` that names a file, at any depth of braces.
fn in_options(text: &str) -> Option<String> {
    let is_separator = |c: char| c.is_whitespace() || "{}()<>,".contains(c);
    let mut words = text.split(is_separator);
    words.find(|word| word.split_once('=').is_some_and(|(name, value)| names_a_file(name, value))).map(Into::into)
}

fn names_a_file(name: &str, value: &str) -> bool {
    let words = words_of(name);
    let is_truth_value = ["true", "false", "0", "1"].contains(&&*value.to_lowercase());
    let is_switch = is_truth_value && words.first().is_some_and(|first| SWITCH_WORDS.contains(&&**first));
    let has_file_word = words.iter().any(|word| FILE_WORDS.contains(&&**word));
    // A plugin's option may have any name. A value with a slash in it is a path. The rest of a value that holds a
    // further `=` is an option of its own to some parsers.
    let has_inner_option = value.split_once('=').is_some_and(|(name, value)| names_a_file(name, value));
    (has_file_word && !is_switch) || value.contains('/') || has_inner_option
}

/// The words of `link-files`, `link_files` or `linkFiles`, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() || !letter.is_ascii_alphanumeric() {
            spaced.push(' ');
        }
        if letter.is_ascii_alphanumeric() {
            spaced.push(letter.to_ascii_lowercase());
        }
    }
    spaced.split_whitespace().map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_flags(flags: &str) -> Option<String> {
        file_option_in_passes(&flags.parse().unwrap()).map(|found| found.option)
    }

    fn in_ops(ops: &str) -> Option<String> {
        file_option_in_module(&plumb_ir::read(ops).unwrap()).map(|found| found.option)
    }

    #[test]
    fn an_option_of_a_pass_is_found_at_any_depth() {
        for (flags, option) in [
            ("--inline='default-pipeline=snapshot-op-locations{filename=x}'", "filename=x"),
            ("--snapshot-op-locations=filename=false", "filename=false"),
            ("--nvvm-attach-target='chip=sm_80 l=secret'", "l=secret"),
            ("--nvvm-attach-target=ptxas-cmd-options=-o", "ptxas-cmd-options=-o"),
            ("--acme-dump=to=../x", "to=../x"),
            ("--sparsifier=enable-runtime-library=x", "enable-runtime-library=x"),
        ] {
            assert_eq!(in_flags(flags).as_deref(), Some(option));
        }
    }

    #[test]
    fn a_switch_or_a_word_that_only_holds_a_file_word_names_none() {
        for flags in [
            "--sparsifier=enable-runtime-library=false",
            "--tosa-attach-target=profiles=pro_int",
            "--canonicalize=top-down=true",
            "--acme-shift=direction=left",
        ] {
            assert_eq!(in_flags(flags), None, "{flags}");
        }
    }

    #[test]
    fn options_in_the_ir_get_the_same_test() {
        let runs = |options: &str| format!("\"{RUNS_A_PASS}\"() <{{options = {options}}}> : () -> ()\n");
        let param = r#""transform.param.constant"() <{value = "true filename=x"}> : () -> ()"#;
        let target = |fields: &str| format!("\"gpu.module\"() <{{targets = [#nvvm.target<{fields}>]}}> : () -> ()");
        for ops in [
            runs(r#"{filename = "x"}"#),
            runs(r#""filename=x""#),
            runs(r#"{"default-pipeline" = "cse,snapshot-op-locations{filename=x}"}"#),
            runs("{filename = #transform.param_operand<index = 0 : i64>}"),
            runs(r#"{"top-down" = #transform.param_operand<index = 0 : i64>}"#) + param,
            target(r#"chip = "sm_80", link = ["x"]"#),
            target(r#"flags = {"ptxas-cmd-options" = "-o x"}"#),
        ] {
            assert!(in_ops(&ops).is_some(), "{ops}");
        }
        for ops in [runs(r#"{"top-down" = true}"#), param.into(), target(r#"chip = "sm_80", features = "+ptx80""#)] {
            assert_eq!(in_ops(&ops), None, "{ops}");
        }
    }
}
