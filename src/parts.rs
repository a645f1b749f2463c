//! Checking all that a file holds: each program, through each of its pipelines, from each of its entries.

use crate::reading::{self, Trust, with_remedy};
use crate::scopes::{Scope, scopes};
use anyhow::{Context, Result, anyhow, bail};
use plumb_check::npy::{self, Array};
use plumb_check::{Depth, Detours, Error, Options, Outcome, Reason, Search, Tools, Verdict};
use plumb_diagnose::{Answer, Effort, Examination, examine, examine_externally, examine_function};
use plumb_generator::caller::{self, ENTRY, Functions, Inputs, is_open, roots};
use plumb_generator::{CaseSource, NoCase, TestCase};
use plumb_intake::{Command, Document, Exit, Expectation, Program, Step};
use plumb_ir::{Module, Op};
use plumb_lowering::{Pass, Pipeline};

/// What the user has said, which goes before what the file says.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub passes: Option<&'a Pipeline>,
    pub after: Option<&'a Document>,
    pub entry: Option<&'a str>,
    /// How many inputs to make, or the user's own arguments.
    pub inputs: Option<usize>,
    pub arrays: &'a [Array],
    pub detours: &'a Detours,
    pub trust: Trust,
}

pub struct Part {
    /// Where the function is, or else the program.
    pub line: usize,
    pub function: Option<String>,
    /// The passes that were asked for. There are none with `--after`.
    pub passes: Option<Pipeline>,
    /// In a dump, the pass between its two sides.
    pub dumped_pass: Option<String>,
    pub result: Result<Answer>,
    /// Where the file says that it expects the compiler to fail like this.
    pub expected_failure: Option<String>,
}

#[derive(Default)]
pub struct Checked {
    /// There is at least one. A bad program does not stop the others.
    pub parts: Vec<Part>,
    /// The names of the passes that have changed one of the file's programs.
    pub changed: Vec<String>,
}

impl<'a> Request<'a> {
    /// With all taken from the file.
    pub fn plain(detours: &'a Detours) -> Self {
        Self { passes: None, after: None, entry: None, inputs: None, arrays: &[], detours, trust: Trust::default() }
    }

    /// The user's own input is the only one that counts. A number of inputs still leaves room for a proof.
    fn search(&self) -> Search {
        match self.inputs {
            _ if !self.arrays.is_empty() => Search::NONE,
            Some(_) => Search { tries: 0, ..Search::FULL },
            None => Search::FULL,
        }
    }
}

impl Part {
    fn new(line: usize, result: Result<Answer>) -> Self {
        Self { line, function: None, passes: None, dumped_pass: None, result, expected_failure: None }
    }

    fn out_of_time(line: usize) -> Self {
        Self::without_a_verdict(line, Reason::NotChecked("the time for this file ran out".into()))
    }

    fn without_a_verdict(line: usize, reason: Reason) -> Self {
        Self::new(line, Ok(answer_of(Outcome::unknown(reason))))
    }
}

fn answer_of(outcome: Outcome) -> Answer {
    Answer::new(TestCase::new(Module::default(), &[]), Examination { outcome, diagnoses: Vec::new() })
}

impl Checked {
    /// An error that several programs share, as that of a command, is kept once.
    fn add_error(&mut self, line: usize, error: anyhow::Error) {
        let is_repeat = |part: &Part| part.result.as_ref().is_err_and(|own| own.to_string() == error.to_string());
        if !self.parts.iter().any(is_repeat) {
            self.parts.push(Part::new(line, Err(error)));
        }
    }
}

/// If the thread's time is up before all is done, the last part says so.
pub fn check(tools: &mut Tools, mut document: Document, request: Request) -> Result<Checked> {
    if request.passes.is_some() || request.after.is_some() || tools.meaning.terms.runner.is_some() {
        document.override_passes(&request.passes.cloned().unwrap_or_default());
    } else if let Expectation::Unsupported { line, directive } = &document.expectation {
        let part = Part::without_a_verdict(
            *line,
            Reason::NotChecked(format!("the test is not for this machine, by its `{directive}`")),
        );
        return Ok(Checked { parts: vec![part], changed: Vec::new() });
    }
    if let Some(steps) = &document.steps {
        return Ok(check_dump(tools, &document.name, steps, request));
    }
    let mut checked = Checked::default();
    let mut missing_entry = None;
    for (position, program) in document.programs.iter().enumerate() {
        let read = read_sides(tools, &document, position, request);
        match &read {
            _ if plumb_sandbox::is_cancelled() => {}
            Ok((module, after)) => {
                let file = File { name: &document.name, program, module, after: after.as_ref(), request };
                file.check(tools, &mut checked);
                missing_entry =
                    missing_entry.or(plumb_oracle::find_entry(module, request.entry.unwrap_or(ENTRY)).err());
            }
            Err(_) if program.expects_errors => {}
            Err(error) => checked.add_error(program.line, anyhow!("{error:#}")),
        }
        if plumb_sandbox::is_cancelled() {
            checked.parts.push(Part::out_of_time(program.line));
            break;
        }
    }
    if let Expectation::Fails { line, directive } = &document.expectation {
        for part in &mut checked.parts {
            part.expected_failure = Some(format!("`{directive}` at {}:{line}", document.name));
        }
    }
    match missing_entry {
        _ if !checked.parts.is_empty() => Ok(checked),
        Some(error) => Err(with_remedy(&document.name, error.into())),
        None => bail!("{}: every section is a test of a diagnostic, and none verifies", document.name),
    }
}

/// Holds the IR after each pass of a dump against that before it, up to the first pass that has a fault.
fn check_dump(tools: &mut Tools, name: &str, steps: &[Step], request: Request) -> Checked {
    let mut checked = Checked::default();
    let is_wanted = |step: &&Step| request.entry.zip(step.function.as_deref()).is_none_or(|(entry, own)| entry == own);
    for step in steps.iter().filter(is_wanted) {
        let first = checked.parts.len();
        let sides = [&step.before, &step.after].map(|side| {
            let module = reading::module(tools, &side.source(), name)?;
            request.trust.ensure_harmless_module(&module, name).map(|()| module)
        });
        match sides {
            _ if plumb_sandbox::is_cancelled() => {}
            [Ok(module), Ok(after)] => {
                let request = Request { entry: step.function.as_deref().or(request.entry), ..request };
                File { name, program: &step.before, module: &module, after: Some(&after), request }
                    .check(tools, &mut checked);
            }
            [Err(error), _] | [_, Err(error)] => checked.add_error(step.after.line, error),
        }
        let mut has_a_fault = false;
        for part in &mut checked.parts[first..] {
            part.dumped_pass = Some(step.pass.clone());
            for diagnosis in part.result.iter_mut().flat_map(|answer| &mut answer.examination.diagnoses) {
                diagnosis.pass = Some(step.pass.clone());
                has_a_fault = true;
            }
        }
        if plumb_sandbox::is_cancelled() {
            checked.parts.push(Part::out_of_time(step.after.line));
        }
        if has_a_fault || plumb_sandbox::is_cancelled() {
            break;
        }
    }
    if checked.parts.is_empty() {
        checked
            .parts
            .push(Part::without_a_verdict(1, Reason::NotChecked("no pass of the dump has changed a function".into())));
    }
    checked
}

/// A program, and what another compiler has made of it.
fn read_sides(
    tools: &mut Tools,
    document: &Document,
    position: usize,
    request: Request,
) -> Result<(Module, Option<Module>)> {
    let mut read = |document: &Document| {
        let program =
            document.programs.get(position).with_context(|| format!("{} has too few sections", document.name))?;
        let module = reading::module(tools, &program.source(), &document.name)?;
        request.trust.ensure_harmless_module(&module, &document.name).map(|()| module)
    };
    Ok((read(document)?, request.after.map(read).transpose()?))
}

/// The function that the user names, or else the one that the file runs, or else `main`, or else all that stand alone.
pub fn entries<'m>(module: &'m Module, asked: Option<&str>, named: Option<&str>) -> Vec<&'m Op> {
    let function = |name| module.symbol(name).filter(|op| op.defines_function());
    match asked {
        Some(name) => function(name).into_iter().collect(),
        None => named.and_then(function).or(function(ENTRY)).map_or_else(|| roots(module), |entry| vec![entry]),
    }
}

/// One program of a file.
struct File<'a> {
    name: &'a str,
    program: &'a Program,
    module: &'a Module,
    after: Option<&'a Module>,
    request: Request<'a>,
}

impl File<'_> {
    fn check(&self, tools: &mut Tools, checked: &mut Checked) {
        let only_lowering = [Ok(Command::default())];
        let commands = if self.program.commands.is_empty() { &only_lowering[..] } else { &self.program.commands };
        for command in commands {
            let parts = command
                .clone()
                .map_err(Into::into)
                .and_then(|command| self.through(tools, &command, &mut checked.changed));
            match parts {
                Ok(parts) => checked.parts.extend(parts),
                Err(_) if plumb_sandbox::is_cancelled() => return,
                Err(error) => checked.add_error(self.program.line, error),
            }
        }
    }

    fn through(&self, tools: &mut Tools, command: &Command, changed: &mut Vec<String>) -> Result<Vec<Part>> {
        self.request.trust.ensure_harmless_command(command, self.name)?;
        let place = if command.line == 0 { "--passes".into() } else { format!("{}:{}", self.name, command.line) };
        tools.validate(&command.passes.0).map_err(|error| with_remedy(&place, error))?;
        let compiled = self.after.map(scopes).unwrap_or_default();
        let mut parts = Vec::new();
        for (position, scope) in scopes(self.module).iter().enumerate() {
            let compiled = compiled.get(position).map(|scope| &scope.module);
            if self.after.is_none() || compiled.is_some() {
                parts.extend(self.functions_of(tools, scope, compiled, command));
            }
        }
        if self.after.is_none() {
            changed.extend(self.add_whole_module(tools, &command.passes.0, &mut parts));
        }
        for part in &mut parts {
            part.passes =
                (self.after.is_none() && tools.meaning.terms.runner.is_none()).then(|| command.passes.clone());
            self.allow_for_expected_failure(command, part);
        }
        Ok(parts)
    }

    fn functions_of(
        &self,
        tools: &mut Tools,
        scope: &Scope,
        compiled: Option<&Module>,
        command: &Command,
    ) -> Vec<Part> {
        let functions = &entries(&scope.module, self.request.entry, command.entry.as_deref());
        let passes = &scope.passes(&command.passes);
        let mut parts = Vec::new();
        for &function in functions {
            let name = function.symbol_name().unwrap_or_default();
            let result = if passes.is_empty() && !command.passes.0.is_empty() {
                Ok(answer_of(Outcome::unknown(Reason::NotChecked(
                    "none of the passes is nested under its module".into(),
                ))))
            } else {
                self.answer_for(tools, function, &scope.module, passes, compiled)
            };
            if plumb_sandbox::is_cancelled() {
                break;
            }
            parts.push(Part { function: Some(name.into()), ..Part::new(function.loc.line as usize, result) });
        }
        parts
    }

    fn answer_for(
        &self,
        tools: &mut Tools,
        function: &Op,
        module: &Module,
        passes: &[Pass],
        compiled: Option<&Module>,
    ) -> Result<Answer> {
        let Request { inputs, arrays, detours, .. } = self.request;
        let name = function.symbol_name().unwrap_or_default();
        let given = (!arrays.is_empty()).then(|| npy::input(arrays, &plumb_oracle::signature(module, function).inputs));
        let given =
            given.transpose().with_context(|| format!("{}:{}: cannot call @{name}", self.name, function.loc.line))?;
        let searched = Inputs::Searched(inputs.map_or(caller::Effort::Full, caller::Effort::Count));
        let inputs = given.as_ref().map_or(searched, Inputs::Given);
        let mut source =
            Functions { module, functions: &[function], passes, compiled, meaning: &tools.meaning, inputs };
        match source.case(0, &mut *tools.compiler).context("the function is gone")? {
            Ok(case) if tools.meaning.terms.runner.is_some() => {
                examine_externally(tools, case, name).map_err(|error| with_remedy(self.name, error))
            }
            Ok(case) => examine_function(tools, case, name, self.request.search(), detours)
                .map_err(|error| with_remedy(self.name, error)),
            Err(why) => Ok(answer_without_a_case(&why)),
        }
    }

    /// A compiler must not crash on any module that verifies, whether or not it can be run. Gives the names of the passes
    /// that change the module as the file has it.
    fn add_whole_module(&self, tools: &mut Tools, passes: &[Pass], parts: &mut Vec<Part>) -> Vec<String> {
        let answers = || parts.iter().filter_map(|part| part.result.as_ref().ok());
        let has_a_fault = answers().any(|answer| answer.verdict().is_fault());
        let is_whole =
            |answer: &&Answer| !is_open(&answer.case) && answer.case.program.op_count() == self.module.op_count();
        if let Some(answer) = answers().find(|answer| has_a_fault || (answer.expected.is_some() && is_whole(answer))) {
            return answer.examination.outcome.changed();
        }
        let case = TestCase::new(self.module.clone(), passes);
        let options = Options { depth: Depth::Compiler, ..Options::thorough(self.request.detours) };
        let examination = match examine(tools, &case, options, Effort::Culprit) {
            Ok(examination) => examination,
            Err(Error::Interrupted) => return Vec::new(),
            Err(error) => {
                parts.push(Part::new(self.program.line, Err(with_remedy(self.name, error))));
                return Vec::new();
            }
        };
        let changed = examination.outcome.changed();
        if examination.outcome.verdict().is_fault() {
            if parts.len() == 1 {
                parts.clear();
            }
            parts.push(Part::new(self.program.line, Ok(Answer::new(case, examination))));
        }
        changed
    }

    /// A test of a diagnostic may well have a pass leave IR that does not verify, and `not --crash` expects a crash.
    fn allow_for_expected_failure(&self, command: &Command, part: &mut Part) {
        let Ok(answer) = &part.result else { return };
        let expects_a_diagnostic =
            (self.program.expects_errors && command.verifies_diagnostics) || command.exit == Exit::Failure;
        let declined = |step, diagnostic| Ok(answer_of(Outcome::unknown(Reason::Declined { step, diagnostic })));
        // A pass may report an error and still succeed. What it then leaves is not offered as a result.
        if expects_a_diagnostic && answer.verdict() == Verdict::Agree && !command.passes.0.is_empty() {
            let names: Vec<&str> = command.passes.0.iter().map(|pass| &*pass.name).collect();
            part.result = declined(names.join(","), "the test expects an error".into());
            return;
        }
        let Some(diagnosis) = answer.examination.diagnoses.first().filter(|diagnosis| diagnosis.is_in_a_pass()) else {
            return;
        };
        match diagnosis.verdict {
            Verdict::InvalidIr if expects_a_diagnostic => {
                let diagnostic = format!("{}, and the test expects an error", diagnosis.message);
                part.result = declined(diagnosis.pass.clone().unwrap_or_default(), diagnostic);
            }
            Verdict::CompilerCrash if command.exit == Exit::Crash => {
                part.expected_failure = Some(format!("`not --crash` at {}:{}", self.name, command.line));
            }
            _ => {}
        }
    }
}

fn answer_without_a_case(why: &NoCase) -> Answer {
    let answer = answer_of(Outcome::of_no_case(why));
    match why {
        NoCase::NoInput { .. } => Answer { message: format!("{why}: {}", answer.message), ..answer },
        NoCase::Unsupported(_) => answer,
    }
}
