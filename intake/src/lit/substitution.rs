//! Expanding the `%` substitutions of a `RUN` line.

use super::condition;
use crate::context::{Context, MAX_COMMAND_BYTES, TOO_LONG};
use crate::error::{Error, Problem, quoted};
use std::collections::HashMap;

const MAX_NESTING: usize = 64;
/// The most bytes that may be read to expand one line.
const MAX_WORK: usize = 32 * MAX_COMMAND_BYTES;
const IF_FORM: &str = "%if feature %{ … %} %else %{ … %}";

/// What lit and MLIR's configuration of it substitute with a path. No file is opened, so each stands for itself.
const PATHS: [&str; 33] = [
    "s",
    "S",
    "p",
    "t",
    "T",
    "basename_t",
    "PATH",
    "arm_sme_abi_shlib",
    "linalg_test_lib_dir",
    "llvm_src_root",
    "mlir_apfloat_wrappers",
    "mlir_arm_runner_utils",
    "mlir_async_runtime",
    "mlir_c_runner_utils",
    "mlir_cuda_runtime",
    "mlir_float16_utils",
    "mlir_integration_test_dir",
    "mlir_levelzero_runtime",
    "mlir_lib_dir",
    "mlir_rocm_runtime",
    "mlir_runner_utils",
    "mlir_runner_utils_dir",
    "mlir_spirv_cpu_runtime",
    "mlir_src_dir",
    "mlir_src_root",
    "mlir_sycl_runtime",
    "mlir_vulkan_runtime",
    "native_mlir_arm_runner_utils",
    "native_mlir_c_runner_utils",
    "native_mlir_runner_utils",
    "spirv_wrapper_library_dir",
    "vulkan_wrapper_library_dir",
    "llvmshlibdir",
];

/// What they substitute with a tool or a word, as in a default build on Linux.
const WORDS: [(&str, &str); 16] = [
    ("PYTHON", "python3"),
    ("python", "python3"),
    ("exeext", ""),
    ("gpu_compilation_format", "fatbin"),
    ("host_cc", "cc"),
    ("host_cxx", "c++"),
    ("lli", "lli"),
    ("lli_aarch64_cmd", "lli"),
    ("lli_host_or_aarch64_cmd", "lli"),
    ("mcr_aarch64_cmd", "mlir-runner"),
    ("pluginext", ".so"),
    ("shlibext", ".so"),
    ("{pathsep}", ":"),
    ("{fs-sep}", "/"),
    ("{fs-src-root}", "/"),
    ("{fs-tmp-root}", "/"),
];

pub(super) struct Substitutions<'t> {
    context: &'t Context<'t>,
    /// By name, with its braces. A value is expanded where it is used, so that it sees later redefinitions.
    defined: HashMap<&'t str, &'t str>,
}

/// One `RUN` line as it is expanded.
struct Expansion {
    line: usize,
    text: String,
    /// How many bytes have been read for it. Values that are empty take time too.
    work: usize,
}

impl<'t> Substitutions<'t> {
    pub fn new(context: &'t Context<'t>) -> Self {
        Self { context, defined: HashMap::new() }
    }

    /// Reads `%{name} = value`.
    pub fn define(&mut self, text: &'t str) -> Result<(), Problem> {
        let malformed = Problem::Malformed("%{name} = value");
        let Some((name, value)) = text.split_once('=') else { return Err(malformed) };
        let name = name.trim_end().strip_prefix('%').filter(|name| braced_name(name) == Some(name));
        self.defined.insert(name.ok_or(malformed)?, value.trim());
        Ok(())
    }

    /// The outer error ends the reading of the document, and the inner one concerns this line alone.
    pub fn expand(&self, line: usize, text: &str) -> Result<Result<String, Problem>, Error> {
        let mut expansion = Expansion { line, text: String::new(), work: 0 };
        let expanded = self.append(&mut expansion, text, 0);
        self.context.spend(line, expansion.work)?;
        Ok(expanded.map(|()| expansion.text))
    }

    fn append(&self, expansion: &mut Expansion, mut rest: &str, depth: usize) -> Result<(), Problem> {
        expansion.work += condition::cost(rest) + 1;
        if depth > MAX_NESTING {
            return Err(Problem::EndlessSubstitution);
        }
        if expansion.text.len() > MAX_COMMAND_BYTES || expansion.work > MAX_WORK {
            return Err(TOO_LONG);
        }
        while let Some((before, after)) = rest.split_once('%') {
            expansion.text.push_str(before);
            rest = if let Some(tail) = after.strip_prefix('%') {
                expansion.text.push('%');
                tail
            } else if let Some(conditional) = after.strip_prefix("if ") {
                let (branch, tail) = self.choose(conditional)?;
                self.append(expansion, branch, depth + 1)?;
                tail
            } else if let Some((number, tail)) = line_number(after, expansion.line) {
                expansion.text.push_str(&number.to_string());
                tail
            } else {
                let (name, tail) = split_name(after);
                match self.defined.get(name) {
                    Some(value) => self.append(expansion, value, depth + 1)?,
                    None => expansion.text.push_str(&standard(name)?),
                }
                tail
            };
        }
        expansion.text.push_str(rest);
        Ok(())
    }

    /// Reads what follows `%if`. Returns the branch that is taken, and the text after the last branch.
    fn choose<'a>(&self, text: &'a str) -> Result<(&'a str, &'a str), Problem> {
        let (test, rest) = text.split_once("%{").ok_or(Problem::Malformed(IF_FORM))?;
        let (then, rest) = split_branch(rest)?;
        let (otherwise, rest) = match rest.trim_start().strip_prefix("%else") {
            Some(rest) => split_branch(rest.trim_start().strip_prefix("%{").ok_or(Problem::Malformed(IF_FORM))?)?,
            None => ("", rest),
        };
        Ok((if condition::evaluate(test, self.context.features)? { then } else { otherwise }, rest))
    }
}

/// Splits at the `%}` that closes a branch. A `%{name}` within it opens none.
fn split_branch(text: &str) -> Result<(&str, &str), Problem> {
    let mut depth = 0;
    let mut rest = text;
    while let Some((_, after)) = rest.split_once('%') {
        rest = after;
        match after.as_bytes().first() {
            Some(b'%') => rest = &after[1..],
            Some(b'{') if braced_name(after).is_none() => depth += 1,
            Some(b'}') if depth == 0 => return Ok((&text[..text.len() - after.len() - 1], &after[1..])),
            Some(b'}') => depth -= 1,
            _ => {}
        }
    }
    Err(Problem::Malformed(IF_FORM))
}

/// The `{name}` at the start of a text.
fn braced_name(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('{')?;
    let tail =
        inside.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || "-_:/".contains(character));
    let tail = tail.strip_prefix('}')?;
    Some(&text[..text.len() - tail.len()])
}

/// Splits the name from what follows a `%`. It is empty where the sign begins no substitution, as in `%0`.
fn split_name(text: &str) -> (&str, &str) {
    if text.starts_with('{') {
        return text.split_at(braced_name(text).map_or(1, str::len));
    }
    // `%/s` and `%:s` spell the same path for other systems.
    let name = text.strip_prefix(['/', ':']).unwrap_or(text);
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return ("", text);
    }
    name.split_at(
        name.find(|character: char| !character.is_ascii_alphanumeric() && character != '_').unwrap_or(name.len()),
    )
}

/// Reads `(line)`, `(line+N)` or `(line-N)`.
fn line_number(text: &str, line: usize) -> Option<(usize, &str)> {
    let rest = text.strip_prefix("(line")?;
    let tail = rest.trim_start_matches(|character: char| character.is_ascii_digit() || "+- ".contains(character));
    let offset = rest[..rest.len() - tail.len()].replace(' ', "");
    let offset = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    Some((line.checked_add_signed(offset)?, tail.strip_prefix(')')?))
}

fn standard(name: &str) -> Result<String, Problem> {
    if let Some((_, word)) = WORDS.iter().find(|(own, _)| *own == name) {
        return Ok((*word).into());
    }
    // `%{s:real}` and its like are other spellings of a path.
    let path = name
        .strip_prefix('{')
        .and_then(|name| name.split_once(':'))
        .map_or(name, |(path, _)| path.trim_start_matches('/'));
    // Tests make names of files by putting something after `%t`.
    let is_temporary =
        path.strip_prefix('t').is_some_and(|rest| rest.starts_with(|first: char| !first.is_ascii_alphabetic()));
    if name.is_empty() || is_temporary || PATHS.contains(&path) {
        return Ok(format!("%{path}"));
    }
    Err(Problem::UnknownSubstitution(quoted(&format!("%{name}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(definitions: &[&str], text: &str) -> Result<String, Problem> {
        let context = Context::new("a.mlir", &["sve"], false);
        let mut substitutions = Substitutions::new(&context);
        for definition in definitions {
            substitutions.define(definition)?;
        }
        substitutions.expand(7, text).unwrap()
    }

    #[test]
    fn a_value_sees_the_definitions_in_force_where_it_is_used() {
        assert_eq!(expanded(&["%{a} = 1", "%{b} = <%{a}>", "%{a} = 2"], "%{b}").unwrap(), "<2>");
    }

    #[test]
    fn expands_the_standard_substitutions() {
        let text = "%/s %{s:real} %t.1 %t2 %%s %0 %(line+1) x%shlibext";
        assert_eq!(expanded(&[], text).unwrap(), "%s %s %t.1 %t2 %s %0 8 x.so");
    }

    #[test]
    fn takes_one_branch_of_a_conditional() {
        let text = "%if sve %{a %if !sve %{%nope%} %else %{%{b}%}%} %else %{c%} d %if sme %{e%}";
        assert_eq!(expanded(&["%{b} = B"], text).unwrap(), "a B d ");
    }

    #[test]
    fn refuses_what_it_cannot_expand() {
        assert_eq!(expanded(&[], "%tool"), Err(Problem::UnknownSubstitution("%tool".into())));
        assert_eq!(expanded(&[], "%{x}"), Err(Problem::UnknownSubstitution("%{x}".into())));
        assert_eq!(expanded(&["%{a} = %{a}"], "%{a}"), Err(Problem::EndlessSubstitution));
        assert_eq!(expanded(&[], "%if sve %{ a"), Err(Problem::Malformed(IF_FORM)));
        assert!(matches!(expanded(&["a = b"], ""), Err(Problem::Malformed(_))));
    }
}
