//! MLIR text, alone or within a report: its sections, and the commands that its comments and resources name.

use crate::context::{Context, MAX_COMMAND_BYTES, TOO_LONG};
use crate::error::{Cause, Error};
use crate::lit::{self, Expectation};
use crate::program::{Command, Program, names_passes, weight};
use crate::script::{Run, Script};
use crate::syntax::{self, Nesting, Token};
use crate::text::{Excerpt, as_typed};
use crate::tools::{self, SPLIT_MARKER};
use crate::{sentence, shell};
use std::collections::HashSet;

/// MLIR's parser recurses at each bracket, with no limit of its own.
const MAX_NESTING: usize = 200;
const MAX_SECTIONS: usize = 10_000;

pub(crate) struct MlirFile<'t> {
    excerpt: Excerpt<'t>,
    /// The first `// passes:` line or reproducer. It holds for each section that has none of its own.
    declared: Option<Result<Command, Error>>,
    pub runs: Vec<Run>,
    pub expectation: Expectation,
    splitting: Splitting,
}

enum Splitting {
    /// It is no lit test, so a marker can only be meant to split it.
    Always,
    /// A lit test is split as each command says. With no command of ours, it is split at this marker.
    ByCommand(Option<String>),
}

/// The runs that split a file at one marker, or that take it whole.
struct Split<'r> {
    marker: Option<&'r str>,
    runs: Vec<&'r Run>,
}

impl<'t> MlirFile<'t> {
    pub fn read(context: &Context, excerpt: Excerpt<'t>) -> Result<Self, Error> {
        let declared = declared_command(context, excerpt);
        let (runs, expectation, splitting) = match lit::read(context, excerpt)? {
            Some(test) => (test.runs, test.expectation, Splitting::ByCommand(test.marker)),
            None if declared.is_some() => (Vec::new(), Expectation::Passes, Splitting::Always),
            None => (commands_in_comments(context, excerpt)?, Expectation::Passes, Splitting::Always),
        };
        Ok(Self { excerpt, declared, runs, expectation, splitting })
    }

    pub fn names_passes(&self) -> bool {
        self.declared.iter().chain(self.runs.iter().map(|run| &run.command)).any(names_passes)
    }

    pub fn programs(&self, context: &Context) -> Result<Vec<Program>, Error> {
        let mut programs = Vec::new();
        for (index, Split { marker, runs }) in self.splits(context)?.into_iter().enumerate() {
            for section in sections(self.excerpt, marker) {
                if programs.len() == MAX_SECTIONS {
                    return Err(context.error(section.line, Cause::TooMany { what: "sections", limit: MAX_SECTIONS }));
                }
                ensure_parsable(context, section)?;
                let declared = declared_command(context, section).or_else(|| self.declared.clone());
                let mut commands = Vec::new();
                for command in declared.iter().chain(runs.iter().map(|run| &run.command)) {
                    context.spend(section.line, weight(command))?;
                    commands.push(command.clone());
                }
                // Each command may get a copy of an entry's name.
                let entry_bytes = commands.iter().flatten().filter_map(|own| own.entry.as_ref()).map(String::len).max();
                context.spend(section.line, commands.len() * entry_bytes.unwrap_or(0))?;
                programs.push(Program {
                    line: section.line,
                    expects_errors: section.text.contains("expected-error"),
                    commands: distinct(commands),
                    bytes: section.text.into(),
                    is_repeat: index > 0,
                });
            }
        }
        Ok(programs)
    }

    /// Each way in which the commands split the file. Not splitting comes last.
    fn splits(&self, context: &Context) -> Result<Vec<Split<'_>>, Error> {
        let Splitting::ByCommand(fallback) = &self.splitting else {
            let marker = self.runs.iter().find_map(|run| run.marker.as_deref()).unwrap_or(SPLIT_MARKER);
            return Ok(vec![Split { marker: Some(marker), runs: self.runs.iter().collect() }]);
        };
        let mut splits: Vec<Split> = Vec::new();
        for run in &self.runs {
            let marker = run.marker.as_deref();
            match splits.iter_mut().find(|split| split.marker == marker) {
                Some(split) => split.runs.push(run),
                None => {
                    // Each split is one more copy of the text, and a longer search for the next run.
                    let cost_of_a_split = self.excerpt.text.len() / 8 + (64 << 10);
                    context.spend(run.line, splits.len() * cost_of_a_split)?;
                    splits.push(Split { marker, runs: vec![run] });
                }
            }
        }
        splits.sort_by_key(|split| split.marker.is_none());
        let has_passes = |split: &Split| split.runs.iter().any(|run| names_passes(&run.command));
        if splits.iter().any(has_passes) {
            splits.retain(has_passes);
        } else if splits.is_empty() {
            splits.push(Split { marker: fallback.as_deref(), runs: Vec::new() });
        } else {
            splits.truncate(1);
        }
        Ok(splits)
    }
}

/// The parts between the lines of a marker, less those that hold only comments.
fn sections<'t>(file: Excerpt<'t>, marker: Option<&str>) -> impl Iterator<Item = Excerpt<'t>> {
    let marker = marker.map(str::trim);
    // The header of an IR dump begins with the marker, so that dumps can be split too.
    let is_marker = move |line: &str| {
        let rest = marker.and_then(|marker| line.trim().strip_prefix(marker));
        rest.is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with("//"))
    };
    let mut rest = file;
    let next = move || {
        if rest.text.is_empty() {
            return None;
        }
        let mut section = Excerpt { text: "", ..rest };
        let start = rest.text;
        for line in start.split_inclusive('\n') {
            rest = Excerpt { line: rest.line + 1, text: &rest.text[line.len()..] };
            if is_marker(line) {
                break;
            }
            section.text = &start[..section.text.len() + line.len()];
        }
        Some(section)
    };
    std::iter::from_fn(next).filter(|section| section.text.lines().any(syntax::has_code))
}

fn ensure_parsable(context: &Context, section: Excerpt) -> Result<(), Error> {
    let mut nesting = Nesting::default();
    for (number, line) in section.lines() {
        nesting.read(line);
        if nesting.deepest > MAX_NESTING {
            return Err(context.error(number, Cause::TooDeep(MAX_NESTING)));
        }
        // Decoding has lost these bytes, and a program with another string is another program.
        let is_damaged = |(token, text): (Token, &str)| token == Token::Literal && text.contains('\u{fffd}');
        if context.is_lossy && syntax::tokens(line).any(is_damaged) {
            return Err(context.error(number, Cause::InvalidString));
        }
    }
    Ok(())
}

/// Drops repeats, and commands with no passes if others have some. One with no entry gets the first that is named.
fn distinct(mut commands: Vec<Result<Command, Error>>) -> Vec<Result<Command, Error>> {
    let entry = commands.iter().flatten().find_map(|command| command.entry.clone());
    if commands.iter().any(names_passes) {
        commands.retain(names_passes);
    }
    let mut seen = HashSet::new();
    let mut kept = Vec::new();
    for mut command in commands {
        if let Ok(own) = &mut command {
            own.entry = own.entry.take().or_else(|| entry.clone());
            if !seen.insert((own.passes.0.clone(), own.entry.clone(), own.verifies_diagnostics, own.exit)) {
                continue;
            }
        }
        kept.push(command);
    }
    kept
}

/// The `// passes:` line, or else the pipeline of a crash reproducer.
fn declared_command(context: &Context, excerpt: Excerpt) -> Option<Result<Command, Error>> {
    let (line, text) = passes_line(excerpt).or_else(|| reproducer_pipeline(excerpt))?;
    let passes = if text.len() > MAX_COMMAND_BYTES { Err(TOO_LONG) } else { tools::pipeline(&text) };
    Some(match passes {
        Ok(passes) => Ok(Command { line, passes, ..Command::default() }),
        Err(problem) => Err(context.bad_command(line, &text, problem)),
    })
}

/// Older crash reproducers have their flags in a `// configuration:` line.
fn passes_line(excerpt: Excerpt) -> Option<(usize, String)> {
    excerpt.lines().find_map(|(number, line)| {
        let comment = line.trim_start().strip_prefix("//")?.trim_start();
        let configuration = || comment.strip_prefix("configuration:").filter(|flags| flags.contains("-pass-pipeline"));
        let passes = comment.strip_prefix("passes:").or_else(configuration)?;
        Some((number, as_typed(passes).trim().into()))
    })
}

fn reproducer_pipeline(excerpt: Excerpt) -> Option<(usize, String)> {
    let code = excerpt.lines().filter(|(_, line)| syntax::has_code(line));
    code.skip_while(|(_, line)| !line.contains("mlir_reproducer")).find_map(|(number, line)| {
        let (_, value) = line.split_once("pipeline:")?;
        let (_, literal) = syntax::tokens(value).find(|(token, _)| *token == Token::Literal)?;
        let text = literal.strip_prefix('"')?;
        let text = text.strip_suffix('"').unwrap_or(text);
        Some((number, text.replace("\\22", "\"").replace("\\\"", "\"").replace("\\0A", " ")))
    })
}

/// Comments that are a command, such as `// mlir-opt --cse a.mlir` or `// To reproduce: mlir-opt --cse a.mlir`.
fn commands_in_comments(context: &Context, excerpt: Excerpt) -> Result<Vec<Run>, Error> {
    let mut script = Script::new(context, None);
    let mut comments = excerpt.lines().filter_map(|(number, line)| Some((number, syntax::comment(line)?)));
    while let Some((number, comment)) = comments.next() {
        let after_label = comment.split_once(": ").map(|(_, rest)| rest);
        let begins_with_tool = |text: &&str| {
            let first = text.trim_start_matches(['$', ' ', '`']).split_whitespace().next();
            first.is_some_and(|word| tools::named_by(word).is_some())
        };
        let Some(first) = [comment].into_iter().chain(after_label).find(begins_with_tool) else { continue };
        let mut text = first.to_owned();
        let mut last = first;
        while shell::asks_for_more(last)
            && let Some((_, next)) = comments.next()
        {
            text.extend(["\n", next]);
            last = next;
        }
        context.spend(number, text.len())?;
        for command in sentence::read(&text).commands {
            script.read(number, &command.text)?;
        }
    }
    Ok(script.runs())
}
