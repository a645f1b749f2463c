//! What `--mlir-print-ir-before-all` and `-after-all` print, as the IR on either side of each pass.
//!
//! A pass that is nested on functions prints one function at a time. That is put in its place in the latest module.

use crate::program::Program;
use std::collections::BTreeMap;
use std::ops::Range;

const HEADER: &str = "// -----// IR Dump ";

/// One pass that has changed the IR.
#[derive(Clone, Debug)]
pub struct Step {
    pub pass: String,
    /// The function that it has run on, unless that is the whole module. Its lines are then those of the file.
    pub function: Option<String>,
    pub before: Program,
    pub after: Program,
}

/// One printing of a module or of a function.
struct Dump<'t> {
    is_before: bool,
    pass: String,
    /// The line of the file at which `lines` begin.
    line: usize,
    lines: Vec<&'t str>,
    function: Option<&'t str>,
}

/// A module, as far as the dumps have shown it.
#[derive(Clone)]
struct State<'t> {
    lines: Vec<&'t str>,
    /// Where the module was printed last, if it has been, and where each function was.
    line: Option<usize>,
    functions: BTreeMap<&'t str, usize>,
}

/// Whether the text is the output of those flags, and not a test or a report that speaks of them.
pub(crate) fn is_dump(text: &str) -> bool {
    let names_passes =
        |line: &str| line.starts_with("// RUN:") || line.starts_with("// passes:") || line.starts_with("```");
    text.lines().filter(|line| line.starts_with(HEADER)).count() > 1 && !text.lines().any(names_passes)
}

/// The first module, and each step. `None` if no dump is whole.
pub(crate) fn read(text: &str) -> Option<(Program, Vec<Step>)> {
    let dumps = dumps(text);
    let mut state = State::before(&dumps)?;
    let first = state.program(None);
    let mut steps = Vec::new();
    // The pass in the latest header for the module (`None`), and for each function that has been printed since.
    let mut announced = BTreeMap::<Option<&str>, &str>::new();
    for dump in &dumps {
        let next = state.with(dump);
        for (pass, function) in passes_leading_to(dump, &state, &announced) {
            if let Some(known) = state.text_of(function)
                && let Some(new) = next.text_of(function)
                && new != known
            {
                let [before, after] = [&state, &next].map(|state| state.program(function));
                steps.push(Step { pass: pass.into(), function: function.map(Into::into), before, after });
            }
        }
        if dump.function.is_none() {
            announced.clear();
        }
        announced.insert(dump.function, &dump.pass);
        state = next;
    }
    Some((first, steps))
}

/// The passes that may have changed the IR between `state` and a dump, each with the function that it has run on.
fn passes_leading_to<'d>(
    dump: &'d Dump,
    state: &State<'d>,
    announced: &BTreeMap<Option<&'d str>, &'d str>,
) -> Vec<(&'d str, Option<&'d str>)> {
    if !dump.is_before {
        // The first dump of the module can only be compared with the functions that were printed before it.
        if dump.function.is_none() && state.line.is_none() {
            return state.functions.keys().map(|&function| (&*dump.pass, Some(function))).collect();
        }
        return vec![(&*dump.pass, dump.function)];
    }
    // A dump before a pass shows the work of the passes in earlier headers.
    let on_functions: Vec<_> = announced
        .iter()
        .filter(|(function, _)| function.is_some())
        .map(|(&function, &pass)| (pass, function))
        .collect();
    if dump.function.is_none() && !on_functions.is_empty() {
        return on_functions;
    }
    let latest = announced.get(&dump.function).or(announced.get(&None));
    latest.map(|&pass| (pass, dump.function)).into_iter().collect()
}

/// The dumps before the first one of a failed pass, whose IR need not verify.
fn dumps(text: &str) -> Vec<Dump<'_>> {
    let lines: Vec<&str> = text.lines().collect();
    let headers = (0..lines.len()).filter(|&at| lines[at].starts_with(HEADER));
    let dump = |at: usize| {
        let (when, title) = lines[at][HEADER.len()..].split_once(' ')?;
        let rest = &lines[at + 1..];
        let rest = &rest[..rest.iter().position(|line| line.starts_with(HEADER)).unwrap_or(rest.len())];
        let op = rest.iter().find(|line| !line.is_empty() && !line.starts_with(['#', '!']))?;
        let end = 1 + rest.iter().position(|line| line.starts_with('}'))?;
        let is_module = op.starts_with("module") || op.starts_with("\"builtin.module\"");
        let function = if is_module { None } else { Some(symbol_defined_by(op)?) };
        let lines = rest[..end + trailer(&rest[end..])].into();
        Some(Dump { is_before: when == "Before", pass: pass_in(title), line: at + 2, lines, function })
    };
    headers.take_while(|&at| !lines[at].contains(" Failed")).filter_map(dump).collect()
}

/// How many of the lines after an op belong to it: the aliases of its locations, and its resources.
fn trailer(lines: &[&str]) -> usize {
    let aliases = lines.iter().take_while(|line| line.is_empty() || line.starts_with("#loc")).count();
    let has_resources = lines.get(aliases).is_some_and(|line| line.starts_with("{-#"));
    if !has_resources {
        return aliases;
    }
    lines.iter().position(|line| line.starts_with("#-}")).map_or(aliases, |end| end + 1)
}

/// `cse`, from `CSE (cse) ('func.func' operation: @f) //----- //` or from `CSEPass: cse{…} //----- //`.
fn pass_in(title: &str) -> String {
    let title = title.trim_end_matches(['/', '-', ' ']);
    let title = title.rsplit_once(" ('").map_or(title, |parts| parts.0);
    let in_parentheses = title.strip_suffix(')').and_then(|title| title.rsplit_once('('));
    let argument = in_parentheses.or(title.split_once(": ")).map_or(title, |parts| parts.1);
    argument.split('{').next().unwrap_or_default().into()
}

/// The name in the first line of an op that has a body, in custom or in generic form.
fn symbol_defined_by(line: &str) -> Option<&str> {
    let line = line.trim();
    let name = match line.split_once("sym_name = ") {
        Some((_, name)) => name,
        None => line.split_once(" @").filter(|(op, _)| !op.contains(['%', '=', '(']))?.1,
    };
    let name = match name.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => name.split(['(', ' ']).next(),
    };
    name.filter(|_| line.ends_with('{'))
}

impl<'t> State<'t> {
    /// The module that the first dumps of functions are put into. It is the first module that is printed, even if that
    /// comes later, since only a module shows the declarations that the functions need.
    fn before(dumps: &[Dump<'t>]) -> Option<Self> {
        let lines = match dumps.iter().find(|dump| dump.function.is_none()) {
            Some(module) => module.lines.clone(),
            None => {
                let firsts: BTreeMap<_, _> = dumps.iter().rev().map(|dump| (dump.function, &dump.lines)).collect();
                firsts.into_values().flatten().copied().collect()
            }
        };
        (!lines.is_empty()).then_some(Self { lines, line: None, functions: BTreeMap::new() })
    }

    /// The state after a dump.
    fn with(&self, dump: &Dump<'t>) -> Self {
        let Some(name) = dump.function else {
            let defined =
                (dump.line..).zip(&dump.lines).filter_map(|(line, text)| Some((symbol_defined_by(text)?, line)));
            return Self { lines: dump.lines.clone(), line: Some(dump.line), functions: defined.collect() };
        };
        let mut next = self.clone();
        // That module lacks a function that a pass has removed by then. Such a function is added at its end.
        let end = self.lines.iter().position(|line| line.starts_with('}')).unwrap_or(0);
        next.lines.splice(self.place_of(name).unwrap_or(end..end), dump.lines.iter().copied());
        next.functions.insert(name, dump.line);
        next
    }

    fn place_of(&self, function: &str) -> Option<Range<usize>> {
        let start = self.lines.iter().position(|line| symbol_defined_by(line) == Some(function))?;
        let indentation = self.lines[start].strip_suffix(self.lines[start].trim_start())?;
        let closes = |line: &&str| line.strip_prefix(indentation).is_some_and(|rest| rest.starts_with('}'));
        Some(start..start + 1 + self.lines[start..].iter().position(closes)?)
    }

    /// The lines of a function or of the module without their indentation, if a dump has shown them.
    fn text_of(&self, function: Option<&str>) -> Option<Vec<&'t str>> {
        let place = match function {
            Some(name) => self.functions.get(name).and(self.place_of(name)),
            None => self.line.map(|_| 0..self.lines.len()),
        };
        Some(self.lines[place?].iter().map(|line| line.trim()).filter(|line| !line.is_empty()).collect())
    }

    /// The module as a program. Its lines are numbered so that those of `function`, if given, match the file.
    fn program(&self, function: Option<&str>) -> Program {
        let aligned = function.and_then(|name| self.functions.get(name)?.checked_sub(self.place_of(name)?.start));
        let line = aligned.or(self.line).unwrap_or(1);
        Program {
            line,
            expects_errors: false,
            commands: Vec::new(),
            bytes: self.lines.join("\n").into(),
            is_repeat: false,
        }
    }
}
