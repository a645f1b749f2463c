//! Pass pipelines, in both of `mlir-opt`'s spellings.

use crate::passes::{Nesting, Property, row};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

/// `mlir-opt` flags that do not change what the passes do. Those that begin with `mlir-` are skipped too.
const INERT_FLAGS: [&str; 5] =
    ["allow-unregistered-dialect", "split-input-file", "verify-diagnostics", "verify-each", "verify-roundtrip"];

const MAX_NESTING: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pass {
    pub name: String,
    /// Such as `top-down=false max-iterations=2`.
    pub options: String,
    /// The ops that it is nested under, within the module. With none, it is nested as `mlir-opt` nests a flag.
    pub anchors: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline(pub Vec<Pass>);

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot read the passes `{text}`: {cause}\n  help: write flags, as in \"--canonicalize --cse\", or a pipeline, as in \"builtin.module(canonicalize)\""
)]
pub struct PipelineError {
    text: String,
    cause: String,
}

impl Pass {
    pub fn new(name: &str, options: &str) -> Self {
        let anchors = Vec::from_iter((row(name).nesting == Nesting::AnyFunction).then(|| "func.func".into()));
        Self { name: name.into(), options: options.into(), anchors }
    }

    pub fn properties(&self) -> &'static [Property] {
        row(&self.name).properties
    }

    pub fn has(&self, property: Property) -> bool {
        self.properties().contains(&property)
    }

    /// The option that names a pipeline which it runs itself, if it has one.
    pub fn pipeline_option(&self) -> Option<&'static str> {
        self.properties().iter().find_map(|property| match *property {
            Property::RunsPipeline { option } => Some(option),
            _ => None,
        })
    }

    /// Those of its options that are on, and have it run other code.
    pub fn switches(&self) -> Vec<&'static str> {
        let is_on = |option: &str| {
            self.options.split(' ').any(|own| own.trim_end_matches("=true").trim_end_matches("=1") == option)
        };
        let switch = |property: &Property| match *property {
            Property::Switches { option } if is_on(option) => Some(option),
            _ => None,
        };
        self.properties().iter().filter_map(switch).collect()
    }

    /// As an element of a textual pipeline for a module.
    pub(crate) fn textual(&self) -> String {
        let own =
            if self.options.is_empty() { self.name.clone() } else { format!("{}{{{}}}", self.name, self.options) };
        self.anchors.iter().rev().fold(own, |inner, anchor| format!("{anchor}({inner})"))
    }
}

impl Pipeline {
    /// The arguments that make `mlir-opt` run it.
    pub fn arguments(&self) -> Vec<String> {
        if self.0.iter().any(|pass| !pass.anchors.is_empty()) {
            return vec![self.as_one_argument()];
        }
        let flag = |Pass { name, options, .. }: &Pass| {
            format!("--{name}{}{options}", if options.is_empty() { "" } else { "=" })
        };
        self.0.iter().map(flag).collect()
    }

    /// It takes passes that have no flag. `mlir-opt` nests none of them by itself.
    pub(crate) fn as_one_argument(&self) -> String {
        let nested = |pass: &Pass| match pass.anchors.is_empty() && row(&pass.name).nesting == Nesting::Func {
            true => format!("func.func({})", pass.textual()),
            false => pass.textual(),
        };
        let elements: Vec<String> = self.0.iter().map(nested).collect();
        format!("--pass-pipeline=builtin.module({})", elements.join(","))
    }
}

/// The arguments, quoted for a shell.
impl Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&for_a_shell(&self.arguments()))
    }
}

/// Flags, with their values in quotes.
pub fn for_a_shell(arguments: &[String]) -> String {
    let quoted = |argument: &String| match argument.split_once('=') {
        Some((flag, value)) if !value.contains(['"', '$', '`', '\\', '!']) => format!("{flag}=\"{value}\""),
        Some((flag, value)) => format!("{flag}='{}'", value.replace('\'', r"'\''")),
        None => argument.clone(),
    };
    arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

impl FromStr for Pipeline {
    type Err = PipelineError;

    /// Reads `mlir-opt` flags, quoted as for a shell, or a textual pipeline.
    fn from_str(text: &str) -> Result<Self, PipelineError> {
        let (text, mut passes) = (text.trim(), Vec::new());
        let read = if text.trim_start_matches(['\'', '"']).starts_with('-') {
            read_flags(text, &mut passes)
        } else {
            read_textual(text, &mut passes)
        };
        read.map(|()| Self(passes)).map_err(|cause| PipelineError { text: text.into(), cause })
    }
}

fn read_flags(text: &str, passes: &mut Vec<Pass>) -> Result<(), String> {
    let mut words = shlex::split(text).ok_or("a quote is not closed")?.into_iter();
    while let Some(word) = words.next() {
        let flag =
            word.strip_prefix("--").or(word.strip_prefix('-')).ok_or_else(|| format!("`{word}` is not a flag"))?;
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value.to_owned())));
        if matches!(name, "pass-pipeline" | "p") {
            read_textual(&value.or_else(|| words.next()).ok_or("`--pass-pipeline` has no value")?, passes)?;
        } else if !INERT_FLAGS.contains(&name) && !name.starts_with("mlir-") {
            passes.push(checked(name, &value.unwrap_or_default(), &Pass::new(name, "").anchors)?);
        }
    }
    Ok(())
}

fn read_textual(text: &str, passes: &mut Vec<Pass>) -> Result<(), String> {
    let text = text.trim();
    let body = ["builtin.module(", "any("].iter().find_map(|root| text.strip_prefix(root)?.strip_suffix(')'));
    let (mut rest, mut anchors) = (body.unwrap_or(text), Vec::new());
    while !rest.is_empty() {
        let (name, tail) = rest.split_at(rest.find([',', '(', ')', '{']).unwrap_or(rest.len()));
        let (options, tail) = if tail.starts_with('{') { split_options(tail)? } else { ("", tail) };
        let (name, tail) = (name.trim(), tail.trim_start());
        if tail.starts_with('(') {
            anchors.push(checked(name, "", &[])?.name);
        } else if !name.is_empty() {
            passes.push(checked(name, options, &anchors)?);
        }
        if anchors.len() > MAX_NESTING || (tail.starts_with(')') && anchors.pop().is_none()) {
            return Err(format!("its parentheses do not match, or nest more than {MAX_NESTING} deep"));
        }
        rest = tail.strip_prefix([',', '(', ')']).unwrap_or(tail);
    }
    if anchors.is_empty() { Ok(()) } else { Err("a parenthesis is not closed".into()) }
}

/// Splits `{options}rest`. Options may hold braces of their own.
fn split_options(text: &str) -> Result<(&str, &str), String> {
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    };
    let end = text.find(closes).ok_or("a brace is not closed")?;
    Ok((&text[1..end], &text[end + 1..]))
}

fn checked(name: &str, options: &str, anchors: &[String]) -> Result<Pass, String> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return Err(format!("`{name}` is not the name of a pass"));
    }
    // Unbalanced braces would let the options end early, and smuggle in another pass.
    if !split_options(&format!("{{{options}}}"))?.1.is_empty() {
        return Err(format!("the braces in the options of `{name}` do not match"));
    }
    let options = options.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(Pass { name: name.into(), options, anchors: anchors.to_vec() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn respelled(text: &str) -> String {
        let pipeline: Pipeline = text.parse().unwrap();
        assert_eq!(pipeline.to_string().parse::<Pipeline>().unwrap(), pipeline);
        pipeline.to_string()
    }

    #[test]
    fn reads_flags() {
        assert_eq!(
            respelled("-cse --canonicalize='top-down=false  max-iterations=1' --mlir-timing"),
            r#"--cse --canonicalize="top-down=false max-iterations=1""#
        );
        assert_eq!(respelled("--a=b=$HOME"), "--a='b=$HOME'");
        assert_eq!(respelled(""), "");
    }

    #[test]
    fn reads_textual_pipelines() {
        assert_eq!(
            respelled("builtin.module(cse, inline{default-pipeline={a,b}})"),
            r#"--cse --inline="default-pipeline={a,b}""#
        );
        assert_eq!(
            respelled("-p 'builtin.module(func.func(cse,sccp),inline)'"),
            r#"--pass-pipeline="builtin.module(func.func(cse),func.func(sccp),inline)""#
        );
    }

    #[test]
    fn refuses_what_is_malformed() {
        for text in [
            "--cse='",
            "--cse file.mlir",
            "func.func(cse",
            "cse)",
            "cse{a",
            "--cse='a},inline{b'",
            "a b",
            "--pass-pipeline",
        ] {
            assert!(text.parse::<Pipeline>().is_err(), "{text}");
        }
    }
}
