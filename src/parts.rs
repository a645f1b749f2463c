//! Checking all that a file holds: each section, through each of its pipelines, from each of its entries.

use crate::input::{Input, Section};
use anyhow::{Context, Result, anyhow, bail};
use plumb_check::{Called, Checker, Compiler, Depth, Detours, Error, Job, Program};
use plumb_generator::caller::{ENTRY, roots};
use plumb_ir::{Module, Op};
use plumb_lowering::Pipeline;
use plumb_oracle::EntryError;
use plumb_reports::{Command, file_option};

/// What the user has said, which goes before what the file says.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub passes: Option<&'a Pipeline>,
    pub after: Option<&'a Input>,
    pub entry: Option<&'a str>,
    pub detours: &'a Detours,
}

pub struct Part {
    /// Where the function is, or else the section.
    pub line: usize,
    pub function: Option<String>,
    pub passes: Option<String>,
    pub result: Result<Called>,
}

/// There is at least one. A bad section does not stop the others.
pub fn check(checker: &mut Checker, input: &Input, request: Request) -> Result<Vec<Part>> {
    let (mut parts, mut compiled, mut missing) =
        (Vec::new(), request.after.map(|after| (after, after.sections())), None);
    for section in input.sections() {
        let failed = |error| Part { line: section.line, function: None, passes: None, result: Err(error) };
        let after = compiled.as_mut().map(|(after, sections)| {
            let section =
                sections.next().with_context(|| format!("{} has fewer sections than {}", after.name, input.name))?;
            read(checker, &section.bytes, &after.name)
        });
        let (module, after) = match (read(checker, &section.bytes, &input.name), after.transpose()) {
            (Ok(module), Ok(after)) => (module, after),
            _ if section.expects_errors => continue,
            (Err(error), _) | (_, Err(error)) => {
                parts.push(failed(error));
                continue;
            }
        };
        for command in commands(&section, request) {
            let place = if command.line == 0 { "--passes".into() } else { format!("{}:{}", input.name, command.line) };
            let passes = match request.passes.cloned().map_or_else(|| trusted(&command.passes, &place), Ok) {
                Ok(passes) => passes,
                Err(error)
                    if parts.iter().any(|part: &Part| {
                        part.result.as_ref().is_err_and(|own| own.to_string() == error.to_string())
                    }) =>
                {
                    continue;
                }
                Err(error) => {
                    parts.push(failed(error));
                    continue;
                }
            };
            let entries = entries(&module, request.entry, command.entry.as_deref());
            if entries.is_empty() {
                missing =
                    missing.or(plumb_oracle::run(&module, request.entry.unwrap_or(ENTRY), Default::default()).err());
            }
            let compiler = after.as_ref().map_or(Compiler::Passes(&passes), Compiler::Elsewhere);
            for (function, result) in check_module(checker, &module, &entries, compiler, request.detours) {
                let is_repeat = |part: &Part| matches!((&result, &part.result), (Err(Error::Pass { .. }), Err(own)) if own.to_string().starts_with(&format!("{place}: ")));
                if !parts.iter().any(is_repeat) {
                    parts.push(Part {
                        line: function.map_or(section.line, |function| function.loc.line as usize),
                        function: function.and_then(Op::symbol_name).map(Into::into),
                        passes: after.is_none().then(|| passes.to_string()),
                        result: result.map_err(|error| {
                            with_remedy(if let Error::Pass { .. } = error { &place } else { &input.name }, error)
                        }),
                    });
                }
            }
        }
    }
    match missing {
        _ if !parts.is_empty() => Ok(parts),
        Some(error) => Err(with_remedy(&input.name, error.into())),
        None => bail!("{}: every section is a test of a diagnostic, and none verifies", input.name),
    }
}

pub fn read(checker: &mut Checker, bytes: &[u8], name: &str) -> Result<Module> {
    checker.read(bytes, name).map_err(|error| with_remedy(name, error))
}

fn commands(section: &Section, request: Request) -> Vec<Command> {
    let entry = section.commands.first().and_then(|command| command.entry.clone());
    match request.passes.is_some() || request.after.is_some() || section.commands.is_empty() {
        true => vec![Command { entry, ..Command::default() }],
        false => section.commands.clone(),
    }
}

/// Reads passes that come from a file.
pub fn trusted(text: &str, place: &str) -> Result<Pipeline> {
    let passes: Pipeline = text.parse().map_err(|error| anyhow!("{place}: {error}"))?;
    match file_option(&passes) {
        Some(option) => bail!(
            "{place}: the option `{option}` names a file\n  help: if you trust these passes, give them with `--passes`"
        ),
        None => Ok(passes),
    }
}

/// The function that the user names, or else the one that the file runs, or else `main`, or else all that stand alone.
pub fn entries<'m>(module: &'m Module, asked: Option<&str>, named: Option<&str>) -> Vec<&'m Op> {
    let function = |name| module.symbol(name).filter(|op| op.defines_function());
    match asked {
        Some(name) => function(name).into_iter().collect(),
        None => named.and_then(function).or(function(ENTRY)).map_or_else(|| roots(module), |entry| vec![entry]),
    }
}

fn check_module<'m>(
    checker: &mut Checker,
    module: &Module,
    entries: &[&'m Op],
    compiler: Compiler,
    detours: &Detours,
) -> Vec<(Option<&'m Op>, Result<Called, Error>)> {
    if let Compiler::Passes(passes) = compiler
        && let Err(error) = checker.validate(passes)
    {
        return vec![(None, Err(error))];
    }
    let mut results: Vec<_> =
        entries.iter().map(|&entry| (Some(entry), checker.check_function(module, entry, compiler, detours))).collect();
    let outcomes = || results.iter().filter_map(|(_, result)| result.as_ref().ok()).map(|called| &called.outcome);
    // A compiler must not crash on any module that verifies, whether or not it can be run.
    if let Compiler::Passes(passes) = compiler
        && !outcomes().any(|outcome| outcome.verdict.is_fault())
        && (entries.len() != 1 || outcomes().all(|outcome| outcome.expected.is_none()))
        && let Ok(outcome) =
            checker.check(Job { depth: Depth::Compiler, ..Job::of(Program::Module { module, passes }, ENTRY) }, detours)
        && outcome.verdict.is_fault()
    {
        results.retain(|_| entries.len() > 1);
        results.push((None, Ok(Called { outcome, program: module.clone(), entry: ENTRY.into() })));
    }
    results
}

/// Adds what to do about it. `place` is the file, or where it names its passes.
pub fn with_remedy(place: &str, error: Error) -> anyhow::Error {
    match error {
        Error::Entry(EntryError::TakesArguments { .. }) => {
            anyhow!("{place}: {error}\n  help: `check` makes inputs for such a function")
        }
        Error::Entry(_) => anyhow!("{place}: {error}\n  help: `--entry NAME` names the function to run"),
        Error::Source(_) => anyhow!("{error}\n  help: the file must parse and verify with this toolchain's `mlir-opt`"),
        Error::Pass { .. } => anyhow!("{place}: {error}\n  help: `mlir-opt --help` lists the passes and their options"),
        other => other.into(),
    }
}
