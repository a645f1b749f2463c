//! The directives of a lit test.

mod condition;
mod substitution;

use crate::context::Context;
use crate::error::{Error, Problem, quoted};
use crate::script::{Run, Script};
use crate::text::Excerpt;
use crate::{syntax, tools};
use substitution::Substitutions;

/// What a lit test says of itself. Any other file passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    Passes,
    /// Its `XFAIL` holds. `directive` is that line, such as `XFAIL: *`.
    Fails {
        line: usize,
        directive: String,
    },
    /// It is not to be run here: its `REQUIRES` does not hold, or its `UNSUPPORTED` does.
    Unsupported {
        line: usize,
        directive: String,
    },
}

pub(crate) struct Test {
    pub runs: Vec<Run>,
    pub expectation: Expectation,
    /// The first marker at which any tool splits it.
    pub marker: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    Run,
    Define,
    Requires,
    Unsupported,
    Xfail,
}

const KEYWORDS: [(&str, Keyword); 6] = [
    ("RUN", Keyword::Run),
    ("DEFINE", Keyword::Define),
    // What it redefines may come from a configuration that we do not have, so it is just another definition.
    ("REDEFINE", Keyword::Define),
    ("REQUIRES", Keyword::Requires),
    ("UNSUPPORTED", Keyword::Unsupported),
    ("XFAIL", Keyword::Xfail),
];

/// A directive, joined with the lines that continue it.
struct Directive {
    line: usize,
    name: &'static str,
    keyword: Keyword,
    text: String,
}

/// There is no test if there is no `RUN` line.
pub(crate) fn read(context: &Context, excerpt: Excerpt) -> Result<Option<Test>, Error> {
    if !excerpt.text.contains("RUN:") {
        return Ok(None);
    }
    let directives = directives(context, excerpt)?;
    if directives.iter().all(|directive| directive.keyword != Keyword::Run) {
        return Ok(None);
    }
    let mut script = Script::new(context, Some("%s"));
    let mut substitutions = Substitutions::new(context);
    let mut expectation = Expectation::Passes;
    let mut marker = None;
    for directive in &directives {
        let Directive { line, text, .. } = directive;
        let understood = match directive.keyword {
            _ if text.ends_with('\\') => Err(Problem::Unfinished),
            Keyword::Define => substitutions.define(text),
            Keyword::Run => match substitutions.expand(*line, text)? {
                Ok(command) => {
                    marker = marker.or_else(|| tools::marker_in(&command));
                    script.read(*line, &command)?;
                    Ok(())
                }
                Err(problem) => Err(problem),
            },
            Keyword::Requires | Keyword::Unsupported | Keyword::Xfail => {
                context.spend(*line, condition::cost(text))?;
                update(&mut expectation, directive, context.features)
            }
        };
        if let Err(problem) = understood {
            script.refuse(*line, text, problem);
        }
    }
    let mut runs = script.runs();
    // What could not be expanded may have split the file as the other commands do.
    for run in runs.iter_mut().filter(|run| run.command.is_err() && run.marker.is_none()) {
        context.spend(run.line, marker.as_ref().map_or(0, String::len))?;
        run.marker = marker.clone();
    }
    Ok(Some(Test { runs, expectation, marker }))
}

/// A test is run if all that it requires holds, and nothing under `UNSUPPORTED`. Only then does `XFAIL` count.
fn update(expectation: &mut Expectation, directive: &Directive, features: &[&str]) -> Result<(), Problem> {
    let values = match directive.keyword {
        Keyword::Xfail if directive.text == "*" => vec![true],
        _ => condition::evaluate_list(&directive.text, features)?,
    };
    let line = directive.line;
    let quote = format!("{}: {}", directive.name, quoted(&directive.text));
    let applies = if directive.keyword == Keyword::Requires { values.contains(&false) } else { values.contains(&true) };
    if !applies {
        return Ok(());
    }
    match (&expectation, directive.keyword) {
        (Expectation::Unsupported { .. }, _) | (Expectation::Fails { .. }, Keyword::Xfail) => {}
        (_, Keyword::Xfail) => *expectation = Expectation::Fails { line, directive: quote },
        _ => *expectation = Expectation::Unsupported { line, directive: quote },
    }
    Ok(())
}

fn directives(context: &Context, excerpt: Excerpt) -> Result<Vec<Directive>, Error> {
    let mut directives: Vec<Directive> = Vec::new();
    for (line, text) in excerpt.lines() {
        let Some(comment) = syntax::comment(text) else { continue };
        if comment == "END." {
            break;
        }
        let Some((name, keyword, text)) = split_directive(comment) else { continue };
        context.spend(line, text.len())?;
        match directives.last_mut() {
            Some(last) if last.keyword == keyword && last.text.ends_with('\\') => {
                last.text.pop();
                last.text.truncate(last.text.trim_end().len());
                last.text.extend([" ", text]);
            }
            _ => directives.push(Directive { line, name, keyword, text: text.into() }),
        }
    }
    Ok(directives)
}

/// Finds the first keyword of a comment, and the text after its colon.
fn split_directive(comment: &str) -> Option<(&'static str, Keyword, &str)> {
    let mut end = 0;
    for piece in comment.split_inclusive(':') {
        end += piece.len();
        let word = piece.strip_suffix(':')?.rsplit([' ', '\t']).next()?;
        if let Some(&(name, keyword)) = KEYWORDS.iter().find(|(name, _)| *name == word) {
            return Some((name, keyword, comment[end..].trim()));
        }
    }
    None
}
