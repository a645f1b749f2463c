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
    // The pass that was last said to come next for the module, or for a function since.
    let mut announced = BTreeMap::<Option<&str>, &str>::new();
    for dump in &dumps {
        let next = state.with(dump);
        let mut add = |pass: &str, function: Option<&str>| {
            if state.text_of(function).is_some_and(|known| next.text_of(function).is_some_and(|new| new != known)) {
                let [before, after] = [&state, &next].map(|state| state.program(function));
                steps.push(Step { pass: pass.into(), function: function.map(Into::into), before, after });
            }
        };
        let in_functions: Vec<_> = announced.iter().filter(|entry| entry.0.is_some()).collect();
        match dump.function {
            None if !dump.is_before && state.line.is_none() => {
                state.functions.keys().for_each(|&function| add(&dump.pass, Some(function)))
            }
            function if !dump.is_before => add(&dump.pass, function),
            None if !in_functions.is_empty() => in_functions.iter().for_each(|(function, pass)| add(pass, **function)),
            function => announced.get(&function).or(announced.get(&None)).iter().for_each(|pass| add(pass, function)),
        }
        if dump.function.is_none() {
            announced.clear();
        }
        announced.insert(dump.function, &dump.pass);
        state = next;
    }
    Some((first, steps))
}

/// Up to that of a pass which has failed, whose IR need not verify.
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
    lines.iter().position(|line| has_resources && line.starts_with("#-}")).map_or(aliases, |end| end + 1)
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
    /// What to put the first functions into. Only a later module shows the declarations that they need.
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

    fn with(&self, dump: &Dump<'t>) -> Self {
        let Some(name) = dump.function else {
            let defined =
                (dump.line..).zip(&dump.lines).filter_map(|(line, text)| Some((symbol_defined_by(text)?, line)));
            return Self { lines: dump.lines.clone(), line: Some(dump.line), functions: defined.collect() };
        };
        let mut next = self.clone();
        // A function that a later pass removes is not in the module that stands in for the first.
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
