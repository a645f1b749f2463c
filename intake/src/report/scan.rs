//! Going through a report from top to bottom, and sorting its lines into IR, commands and text.

use super::listing::{self, Lead, Listing};
use super::markdown::{Block, CODE_END, CODE_START, Line};
use crate::context::Context;
use crate::error::{Error, Problem};
use crate::script::{Run, Script, inline_name};
use crate::shell::{self, Call, Stdin};
use crate::text::{Excerpt, as_typed};
use crate::tools::{self, Tool};
use crate::{lit, sentence, syntax};
use std::collections::HashSet;

/// A block in one of these holds no program and no command, even if it quotes some.
const OTHER_LANGUAGES: [&str; 9] = ["c++", "cc", "cpp", "cxx", "diff", "hpp", "patch", "tablegen", "td"];

/// Besides a tool and an assignment, what a command may begin with.
const FIRST_WORDS: [&str; 19] = [
    "bash", "bazel", "cat", "cd", "cmake", "cp", "echo", "env", "export", "gdb", "lldb", "make", "ninja", "not",
    "printf", "sh", "time", "timeout", "valgrind",
];

/// How the names of tools end that read an MLIR file, and whose flags are no passes.
const OTHER_TOOLS: [&str; 10] =
    ["-reduce", "-runner", "-translate", "FileCheck", "cat", "diff", "git", "grep", "mlir-plumb", "sed"];

/// What LLVM's stack dump puts before the command that crashed.
const STACK_DUMP: &str = "Program arguments:";

/// What a report holds, each in the order of its lines.
pub(super) struct Contents {
    pub listings: Vec<Listing>,
    pub runs: Vec<Run>,
    /// The commands in stack dumps. They have lost their quotes, and may be one part of a pipe.
    pub dumped: Vec<Run>,
    /// An error for each flag in the prose that no command has.
    pub stray_flags: Vec<Run>,
    /// An error for each line of code that may name passes. It counts only for a program with no command.
    pub unknown: Vec<Run>,
}

struct Scanner<'c> {
    context: &'c Context<'c>,
    script: Script<'c>,
    dumped: Script<'c>,
    unknown: Script<'c>,
    /// The runs of `RUN` lines that stand apart from their program.
    lit_runs: Vec<Run>,
    listings: Vec<Listing>,
    /// The symbols that the listings so far define, other than in a compiler's output.
    symbols: HashSet<String>,
    /// What comes before the next listing.
    lead: Lead,
    /// The flags in the prose, with their lines.
    flags: Vec<(usize, String)>,
    /// The words of all commands.
    names: HashSet<String>,
}

pub(super) fn scan(context: &Context, blocks: &[Block]) -> Result<Contents, Error> {
    let mut scanner = Scanner {
        context,
        script: Script::new(context, None),
        dumped: Script::new(context, None),
        unknown: Script::new(context, None),
        lit_runs: Vec::new(),
        listings: Vec::new(),
        symbols: HashSet::new(),
        lead: Lead::Nothing,
        flags: Vec::new(),
        names: HashSet::new(),
    };
    for block in blocks {
        scanner.block(block)?;
    }
    let mut stray_flags = Script::new(context, None);
    for (line, flag) in &scanner.flags {
        let Some(name) = names_in(flag).next() else { continue };
        // The name is noted, so that a flag is reported only once.
        let is_new = scanner.names.insert(name.into());
        if is_new {
            stray_flags.refuse(*line, flag, Problem::FlagWithoutCommand);
        }
    }
    let mut runs = scanner.script.runs();
    runs.extend(scanner.lit_runs);
    runs.sort_by_key(|run| run.line);
    Ok(Contents {
        listings: scanner.listings,
        runs,
        dumped: scanner.dumped.runs(),
        stray_flags: stray_flags.runs(),
        unknown: scanner.unknown.runs(),
    })
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    words.map(|word| word.trim_start_matches('-')).filter(|name| !name.is_empty())
}

/// Whether a line of code is a command from its first word on.
pub(super) fn is_command(text: &str) -> bool {
    if shell::after_prompt(text).is_some() {
        return true;
    }
    let mut words = text.split_whitespace();
    let Some(first) = words.next() else { return false };
    if first.starts_with(['%', '^', '#', '!', '@']) || first.starts_with("//") {
        return false;
    }
    // `mlir-opt crashes here` is a remark, and `mlir-opt 0x1f3 main` a frame of a stack.
    let has_arguments = || {
        let is_argument =
            |word: &str| word.starts_with(['-', '–', '—', '$', '<', '"', '\'', '\\']) || tools::is_mlir_file(word);
        !text.contains(" 0x") && words.clone().any(is_argument)
    };
    let is_variable = first.trim_start_matches('"').starts_with('$');
    shell::split_assignment(first).is_some()
        || ((FIRST_WORDS.contains(&first) || is_variable || tools::named_by(first).is_some()) && has_arguments())
        || (matches!(first, "cat" | "export") && words.next().is_some())
}

/// In prose, a command that begins a line may still end in a full stop, unless it follows a prompt.
fn begins_command(line: &Line) -> bool {
    if line.prose.is_none() {
        return is_command(line.text);
    }
    let text = line.text.trim_start();
    let first = text.strip_prefix("export ").unwrap_or(text).split(' ').next().unwrap_or_default();
    let sets_variable = shell::split_assignment(first).is_some_and(|(name, _)| name == name.to_ascii_uppercase());
    text.starts_with("$ ") || sets_variable
}

impl Scanner<'_> {
    fn block(&mut self, block: &Block) -> Result<(), Error> {
        let info = block.fence.as_deref().unwrap_or_default();
        let language = info.split([' ', ',', ':', '{']).next().unwrap_or_default();
        if OTHER_LANGUAGES.contains(&language) {
            self.lead = Lead::Nothing;
            return Ok(());
        }
        let mut is_marked = language == "mlir";
        let mut rest = &block.lines[..];
        while let [line, ..] = rest {
            let text = line.text.trim();
            if block.fence.is_some() && (text.starts_with("diff --git ") || text.starts_with("@@ -")) {
                break;
            }
            let taken = if text.is_empty() {
                1
            } else if begins_command(line) {
                self.command(rest)?
            } else if listing::begins(line) || (is_marked && syntax::begins_with_op(text)) {
                let length = listing::length(rest, is_marked, begins_command);
                self.listing(line.number, rest[..length].iter().map(|line| line.text))?;
                length
            } else if line.prose.is_some() {
                self.paragraph(rest)?
            } else {
                is_marked = false;
                self.other_code(rest)?
            };
            rest = &rest[taken..];
        }
        if let Lead::Printed = self.lead {
            self.lead = Lead::Command;
        }
        Ok(())
    }

    fn listing<'t>(&mut self, line: usize, lines: impl Iterator<Item = &'t str>) -> Result<(), Error> {
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        self.context.spend(line, 0)?;
        if !text.lines().any(syntax::has_code) {
            return self.comments(Excerpt { line, text: &text });
        }
        // The listing's own commands are read later, but the prose may speak of their flags.
        let may_name_passes =
            |line: &&str| line.contains("pipeline:") || (line.contains("//") && !line.contains("CHECK"));
        for own in text.lines().filter(may_name_passes) {
            self.note_names(own);
        }
        let lead = match self.lead {
            Lead::Printed => Lead::Printed,
            _ => std::mem::take(&mut self.lead),
        };
        let script = &self.script;
        self.listings.push(Listing::new(line, text, &lead, &mut self.symbols, |file| script.has_written(file)));
        Ok(())
    }

    /// Comments with no IR after them may be `RUN` lines, or hold a command.
    fn comments(&mut self, excerpt: Excerpt) -> Result<(), Error> {
        let Some(test) = lit::read(self.context, excerpt)? else {
            self.sentences(excerpt.line, &excerpt.text.replace("//", "  "))?;
            return Ok(());
        };
        self.note_names(excerpt.text);
        self.lit_runs.extend(test.runs);
        Ok(())
    }

    /// Reads a command with its here-document, and returns how many lines they take.
    fn command(&mut self, lines: &[Line]) -> Result<usize, Error> {
        let number = lines[0].number;
        let prompted = shell::after_prompt(lines[0].text);
        let has_prompt = prompted.is_some();
        // At a prompt, a shell puts `> ` before each further line.
        let later =
            lines[1..].iter().map(|line| line.text.strip_prefix("> ").filter(|_| has_prompt).unwrap_or(line.text));
        let joined = shell::join([prompted.unwrap_or(lines[0].text)].into_iter().chain(later.clone()));
        self.context.spend(number, joined.scanned)?;
        self.read_command(number, &joined.text)?;

        let calls = shell::calls(&joined.text).unwrap_or_default();
        let mut taken = joined.lines;
        for call in &calls {
            if let Stdin::HereDocument(delimiter) = call.stdin {
                let body = later.clone().skip(taken - 1).take_while(|line| line.trim() != delimiter);
                let length = body.clone().count();
                self.inline_listing(number, number + taken, body)?;
                taken = lines.len().min(taken + length + 1);
                break;
            } else if let Some(text) = inline_text(call) {
                self.inline_listing(number, number, text.lines())?;
                break;
            }
        }
        self.lead = lead_after(&calls, has_prompt);
        Ok(taken)
    }

    /// Takes the text that a command holds for a listing, or else for a script that it writes.
    fn inline_listing<'t>(
        &mut self,
        command: usize,
        line: usize,
        lines: impl Iterator<Item = &'t str> + Clone,
    ) -> Result<(), Error> {
        if !lines.clone().any(syntax::begins_ir) {
            self.sentences(line, &lines.collect::<Vec<_>>().join("\n"))?;
            return Ok(());
        }
        self.lead = Lead::File(inline_name(command));
        self.listing(line, lines)
    }

    /// Reads a line of code that begins neither IR nor a command, and returns how many lines that takes.
    fn other_code(&mut self, lines: &[Line]) -> Result<usize, Error> {
        let Line { number, text, .. } = lines[0];
        if let Some((_, command)) = text.split_once(STACK_DUMP) {
            self.note_names(command);
            self.dumped.read(number, command)?;
            return Ok(1);
        }
        if ["error: ", "warning: ", "note: "].iter().any(|severity| text.contains(severity)) {
            self.lead = Lead::Printed;
            return Ok(1);
        }
        if !matches!(self.lead, Lead::Printed) {
            self.lead = Lead::Sentence(last_sentence(text));
        }
        let length = 1 + lines[..lines.len() - 1].iter().take_while(|line| shell::asks_for_more(line.text)).count();
        let text = lines[..length].iter().map(|line| line.text).collect::<Vec<_>>().join("\n");
        let flags = self.sentences(number, &text)?;
        let quotes_tool = text.contains("-opt\"") || text.contains("-opt'");
        if !flags.is_empty() || quotes_tool {
            self.note_unknown(number, &text)?;
        }
        Ok(length)
    }

    /// Reads prose up to a blank line, and returns how many lines that is.
    fn paragraph(&mut self, lines: &[Line]) -> Result<usize, Error> {
        let goes_on = |line: &&Line| !line.text.trim().is_empty() && !begins_command(line) && !listing::begins(line);
        let later = lines[1..].iter().take_while(goes_on);
        let texts: Vec<&str> = [&lines[0]].into_iter().chain(later).map_while(|line| line.prose.as_deref()).collect();
        let paragraph = texts.join("\n");
        let mut line = lines[0].number;
        // Inline code that is a command ends at its backticks. Any other is part of the sentence around it.
        let mut prose = String::new();
        let mut prose_line = line;
        for piece in paragraph.split_inclusive([CODE_START, CODE_END]) {
            let code = piece.strip_suffix(CODE_END).filter(|code| is_command(code));
            let next_line = line + piece.matches('\n').count();
            if let Some(code) = code {
                self.prose(prose_line, &std::mem::take(&mut prose))?;
                let command = shell::after_prompt(code).unwrap_or(code);
                self.read_command(line, &command.replace("\\\n", " "))?;
                prose_line = next_line;
            } else {
                prose += &piece.replace([CODE_START, CODE_END, '`'], " ");
            }
            line = next_line;
        }
        self.prose(prose_line, &prose)?;
        // Tags such as `<details>` and `<pre>` say nothing of what follows.
        let is_tag = |text: &&&str| {
            text.trim().starts_with('<') && text.matches(['<', '>']).count() == 2 && text.trim().ends_with('>')
        };
        if let Some(last) = texts.iter().rfind(|text| !is_tag(text)) {
            self.lead = Lead::Sentence(last_sentence(last));
        }
        Ok(texts.len())
    }

    fn prose(&mut self, line: usize, text: &str) -> Result<(), Error> {
        let text = text.replace("<code>", " ").replace("</code>", " ").replace("\\-", "-");
        for flag in self.sentences(line, &text)? {
            self.context.spend(line, flag.text.len())?;
            self.flags.push((line + flag.lines_before, flag.text));
        }
        Ok(())
    }

    /// Reads the commands within running text, and returns the flags outside them.
    fn sentences(&mut self, line: usize, text: &str) -> Result<Vec<sentence::Found>, Error> {
        let findings = sentence::read(text);
        for command in findings.commands {
            self.read_command(line + command.lines_before, &command.text)?;
        }
        Ok(findings.flags)
    }

    fn read_command(&mut self, line: usize, text: &str) -> Result<(), Error> {
        self.script.read(line, text)?;
        if !text.contains("-opt")
            && !text.contains('$')
            && shell::split_assignment(text.trim_start_matches("export ")).is_none()
        {
            self.note_unknown(line, text)?;
        }
        self.note_names(&as_typed(text));
        Ok(())
    }

    fn note_names(&mut self, text: &str) {
        self.names.extend(names_in(text).map(String::from));
    }

    /// Notes code that may give passes to something other than an `*-opt` command.
    fn note_unknown(&mut self, line: usize, text: &str) -> Result<(), Error> {
        let findings = sentence::read(&text.replace(['"', '\'', ','], " "));
        let mut words = text.split_whitespace();
        let program = words.next().unwrap_or_default();
        let takes_no_passes = OTHER_TOOLS.iter().any(|tool| program.ends_with(tool));
        if takes_no_passes || (findings.flags.is_empty() && findings.commands.is_empty()) {
            return Ok(());
        }
        self.context.spend(line, text.len())?;
        if program.starts_with('-') {
            self.flags.extend(findings.flags.into_iter().map(|flag| (line + flag.lines_before, flag.text)));
        } else if !program.ends_with(':') && words.any(tools::is_mlir_file) {
            self.script.refuse(line, text, Problem::UnknownTool);
        } else if program.starts_with("./") || text.contains("builtin.module(") || text.contains("-opt") {
            self.unknown.refuse(line, text, Problem::UnknownTool);
        }
        Ok(())
    }
}

/// What a command line says of a listing that follows it.
fn lead_after(calls: &[Call], has_prompt: bool) -> Lead {
    if let [.., Call { words, stdout: None, .. }] = calls
        && let ["cat", file] = words[..]
    {
        return Lead::File(file.into());
    }
    let calls_opt = calls.iter().flat_map(|call| &call.words).any(|word| tools::named_by(word) == Some(Tool::Opt));
    match (calls_opt, has_prompt) {
        (false, _) => Lead::Nothing,
        (true, true) => Lead::Printed,
        (true, false) => Lead::Command,
    }
}

/// The text that `echo` prints or a here-string holds.
fn inline_text(call: &Call) -> Option<String> {
    let word = match (call.stdin, &call.words[..]) {
        (Stdin::HereString(word), _) | (_, &["echo" | "printf", .., word]) => word,
        _ => return None,
    };
    shlex::split(word)?.pop().filter(|text| text.lines().any(syntax::begins_ir))
}

fn last_sentence(text: &str) -> String {
    text.trim_end().rsplit(". ").next().unwrap_or_default().into()
}
