//! MLIR's tools: their names, and what their arguments mean.

use crate::error::{Problem, quoted};
use crate::program::Exit;
use crate::shell::Word;
use plumb_lowering::{Pipeline, PipelineError};

pub(crate) const SPLIT_MARKER: &str = "// -----";

/// The flags of `mlir-opt` that are no passes, and whose value is the next word unless it follows a `=`.
const WITH_VALUE: [&str; 29] = [
    "debug-counter",
    "debug-only",
    "emit-bytecode-version",
    "input-split-marker",
    "irdl-file",
    "load-dialect-plugin",
    "load-pass-plugin",
    "log-actions-to",
    "log-mlir-actions-filter",
    "mlir-debug-counter",
    "mlir-diagnostic-verbosity-level",
    "mlir-elide-elementsattrs-if-larger",
    "mlir-elide-resource-strings-if-larger",
    "mlir-generate-reproducer",
    "mlir-output-format",
    "mlir-pass-pipeline-crash-reproducer",
    "mlir-pass-statistics-display",
    "mlir-print-elementsattrs-with-hex-if-larger",
    "mlir-print-ir-after",
    "mlir-print-ir-before",
    "mlir-print-ir-tree-dir",
    "mlir-timing-display",
    "o",
    "output-split-marker",
    "profile-actions-to",
    "remark-format",
    "remark-policy",
    "remarks-filter",
    "remarks-output-file",
];

/// Its other flags that are no passes. So are all that begin with one of `NO_PASS_PREFIXES`.
const WITHOUT_VALUE: [&str; 21] = [
    "allow-unregistered-dialect",
    "color",
    "debug",
    "dump-pass-pipeline",
    "elide-resource-data-from-bytecode",
    "emit-bytecode",
    "h",
    "help",
    "help-hidden",
    "list-passes",
    "no-implicit-module",
    "print-debug-counter",
    "run-reproducer",
    "show-dialects",
    "split-input-file",
    "stats",
    "time-passes",
    "verify-diagnostics",
    "verify-each",
    "verify-roundtrip",
    "version",
];

/// Up to MLIR 14, the flags that print IR had no `mlir-` before them.
const NO_PASS_PREFIXES: [&str; 4] = ["mlir-", "remarks-", "print-ir-after", "print-ir-before"];

/// They are named like ours, but read no MLIR.
const OTHER_OPTIMIZERS: [&str; 3] = ["spirv-opt", "wasm-opt", "llvm-opt"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tool {
    Opt,
    Runner,
}

/// The tool that a word calls, such as `build/bin/mlir-opt-22`, `iree-opt.exe`, `mlir-cpu-runner` or `$MLIR_OPT`.
pub(crate) fn named_by(word: &str) -> Option<Tool> {
    if word.starts_with('-') || word.contains('=') {
        return None;
    }
    let word = word.trim_matches(['"', '\'']);
    let word = word.strip_prefix("$(").and_then(|call| call.strip_suffix(')')).unwrap_or(word);
    let file = word.rsplit(['/', '\\', ' ']).next()?;
    let name = file.trim_end_matches('}').trim_end_matches(".exe");
    let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-');
    if name.ends_with("-opt") {
        return if OTHER_OPTIMIZERS.contains(&name) { None } else { Some(Tool::Opt) };
    }
    if name.ends_with("-runner") {
        return Some(Tool::Runner);
    }
    let variable = name.strip_prefix('$')?.trim_start_matches('{').to_ascii_lowercase();
    let stem = ["_bin", "_path", "_exe"].iter().find_map(|end| variable.strip_suffix(end)).unwrap_or(&variable);
    if stem.ends_with("opt") {
        Some(Tool::Opt)
    } else if stem.ends_with("runner") {
        Some(Tool::Runner)
    } else {
        None
    }
}

/// Splits `--name=value` or `-name`.
pub(crate) fn split_flag(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    if !flag.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return None;
    }
    Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))))
}

/// Whether `mlir-opt` would take a flag of this name for passes.
pub(crate) fn is_pass(name: &str) -> bool {
    !WITH_VALUE.contains(&name)
        && !WITHOUT_VALUE.contains(&name)
        && !NO_PASS_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the word after this one is its value, for `mlir-opt` or the runner.
pub(crate) fn awaits_value(word: &str) -> bool {
    let Some((name, None)) = split_flag(word) else { return false };
    WITH_VALUE.contains(&name) || matches!(name, "pass-pipeline" | "p" | "e" | "entry-point-result" | "shared-libs")
}

pub(crate) fn is_mlir_file(word: &str) -> bool {
    word.ends_with(".mlir") || word.ends_with(".mlirbc")
}

/// Reads flags that are quoted as for a shell, or a textual pipeline.
pub(crate) fn pipeline(text: &str) -> Result<Pipeline, Problem> {
    text.parse().map_err(|error: PipelineError| {
        // Our own error already quotes the text, and has its own help.
        let message = error.to_string();
        let message = message.rsplit_once("\n  help:").map_or(&*message, |(message, _)| message);
        let quote = format!("cannot read the passes `{}`: ", text.trim());
        Problem::Passes(quoted(message.strip_prefix(&quote).unwrap_or(message)))
    })
}

/// The marker at which a command splits its input, told from its text alone.
pub(crate) fn marker_in(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("-split-input-file")?;
    let value = rest.strip_prefix('=').and_then(|value| shlex::Shlex::new(value).next());
    Some(value.filter(|marker| !marker.is_empty()).unwrap_or_else(|| SPLIT_MARKER.into()))
}

/// What one call of an `*-opt` tool does.
#[derive(Default)]
pub(crate) struct OptCall {
    pub passes: Pipeline,
    pub input: Option<String>,
    pub output: Option<String>,
    pub marker: Option<String>,
    pub verifies_diagnostics: bool,
}

impl OptCall {
    pub fn read(arguments: &[Word]) -> Result<Self, Problem> {
        let mut call = Self::default();
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let Some((name, mut value)) = split_flag(&word.text) else {
                call.read_input(word)?;
                continue;
            };
            let mut unknown = word.unknown_variable.as_ref();
            if awaits_value(&word.text) {
                let next = words.next().ok_or_else(|| Problem::MissingValue(quoted(&word.text)))?;
                value = Some(&next.text);
                unknown = next.unknown_variable.as_ref();
            }
            match name {
                "o" => call.output = value.filter(|file| *file != "-").map(Into::into),
                "verify-diagnostics" => call.verifies_diagnostics = !matches!(value, Some("false" | "0")),
                "split-input-file" | "input-split-marker" => {
                    let marker = value.filter(|marker| !marker.is_empty()).map(String::from);
                    call.marker = marker.or(call.marker).or_else(|| Some(SPLIT_MARKER.into()));
                }
                _ if is_pass(name) => {
                    if let Some(variable) = unknown {
                        return Err(Problem::UnknownVariable(quoted(variable)));
                    }
                    let flag = value.map_or_else(|| format!("--{name}"), |value| format!("--{name}={value}"));
                    let flag = shlex::try_quote(&flag).map_err(|_| Problem::StrayWord(quoted(&flag)))?;
                    call.passes.0.extend(pipeline(&flag)?.0);
                }
                _ => {}
            }
        }
        Ok(call)
    }

    /// A word that is no flag must be the one input file. Anything else may stand for passes.
    fn read_input(&mut self, word: &Word) -> Result<(), Problem> {
        let text = &word.text;
        if text == "-" || text == "--" {
            return Ok(());
        }
        let lowercase = text.to_ascii_lowercase();
        let is_named_as_file = is_mlir_file(text)
            || ["file", "input", "src", "source", "test", "repro", "prog"].iter().any(|part| lowercase.contains(part))
            || matches!(lowercase.trim_matches(['$', '{', '}']), "1" | "f" | "in");
        if let Some(variable) = &word.unknown_variable
            && !is_named_as_file
        {
            return Err(Problem::UnknownVariable(quoted(variable)));
        }
        let is_placeholder = text.starts_with(['<', '[', '{', '-']) || text.contains("...") || text.contains('…');
        if self.input.is_some() || (is_placeholder && !is_named_as_file) {
            return Err(Problem::StrayWord(quoted(text)));
        }
        self.input = Some(text.clone());
        Ok(())
    }
}

/// The function that the runner's `-e` names.
pub(crate) fn entry(arguments: &[Word]) -> Option<String> {
    arguments.iter().enumerate().find_map(|(index, word)| match split_flag(&word.text)? {
        ("e", Some(value)) => Some(value.into()),
        ("e", None) => Some(arguments.get(index + 1)?.text.clone()),
        _ => None,
    })
}

/// How a tool is expected to end, given the words before it.
pub(crate) fn expected_exit(wrappers: &[Word]) -> Exit {
    let has = |text: &str| wrappers.iter().any(|word| word.text == text);
    match (has("not") || has("!"), has("--crash")) {
        (false, _) => Exit::Success,
        (true, false) => Exit::Failure,
        (true, true) => Exit::Crash,
    }
}
