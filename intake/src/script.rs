//! Following a program through commands, from pipe to pipe and from file to file. Nothing is run.

use crate::context::{Context, MAX_COMMAND_BYTES, TOO_LONG};
use crate::error::{Error, Problem, quoted};
use crate::program::{Command, Exit, weight};
use crate::shell::{self, Call, Stdin, Variables, Word};
use crate::text::as_typed;
use crate::tools::{self, OptCall, Tool};
use std::collections::HashMap;

/// Programs that name a tool and do not call it. Any other, such as `time` or `valgrind`, is taken to call it.
const NOT_WRAPPERS: [&str; 22] = [
    "apt",
    "apt-get",
    "cd",
    "chmod",
    "cmake",
    "cp",
    "echo",
    "export",
    "file",
    "find",
    "git",
    "grep",
    "ldd",
    "ln",
    "ls",
    "make",
    "mv",
    "ninja",
    "printf",
    "rm",
    "which",
    "FileCheck",
];

/// A command, with what tells which program it compiles.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub line: usize,
    /// The file that it starts from, or the [`inline_name`] of text within a command.
    pub input: Option<String>,
    /// The marker at which it splits its input.
    pub marker: Option<String>,
    pub command: Result<Command, Error>,
}

/// What stands for the file name of a program that the command on this line holds, as a here-document does.
pub(crate) fn inline_name(line: usize) -> String {
    format!("<<{line}")
}

/// What a pipe or a file holds.
#[derive(Clone)]
enum Stream {
    Source(Option<String>),
    /// The output of the run with this index.
    Compiled(usize),
    /// The output of this program, whose work we cannot follow.
    Foreign(String),
}

struct Step {
    run: Run,
    /// A later run has taken its output, and includes it.
    is_continued: bool,
}

/// The command that is being read.
#[derive(Clone, Copy)]
struct Place<'t> {
    line: usize,
    text: &'t str,
}

pub(crate) struct Script<'c> {
    context: &'c Context<'c>,
    /// The one name of the program, where that is known, as in a lit test.
    source: Option<&'static str>,
    variables: Variables,
    files: HashMap<String, Stream>,
    steps: Vec<Step>,
}

impl<'c> Script<'c> {
    pub fn new(context: &'c Context<'c>, source: Option<&'static str>) -> Self {
        Self { context, source, variables: Variables::default(), files: HashMap::new(), steps: Vec::new() }
    }

    /// Reads one command line. One that cannot be understood becomes a run with an error.
    pub fn read(&mut self, line: usize, text: &str) -> Result<(), Error> {
        self.context.spend(line, text.len())?;
        let text = as_typed(text);
        let place = Place { line, text: &text };
        let calls = if text.len() > MAX_COMMAND_BYTES { Err(TOO_LONG) } else { shell::calls(&text) };
        match calls {
            Ok(calls) => {
                let mut piped = Stream::Source(None);
                for call in calls {
                    piped = self.follow(place, &call, piped)?;
                }
            }
            Err(problem) if text.contains("-opt") || text.contains('$') => self.refuse(line, &text, problem),
            Err(_) => {}
        }
        Ok(())
    }

    /// Records a command that cannot be understood.
    pub fn refuse(&mut self, line: usize, text: &str, problem: Problem) {
        let input = text.split_whitespace().find(|word| tools::is_mlir_file(word)).map(Into::into);
        let command = Err(self.context.bad_command(line, text, problem));
        self.push(Run { line, input, marker: tools::marker_in(text), command });
    }

    /// Whether a compiler has written this file.
    pub fn has_written(&self, file: &str) -> bool {
        matches!(self.stream_of(file), Stream::Compiled(_))
    }

    /// The runs that no other continues, in the order of their first lines.
    pub fn runs(self) -> Vec<Run> {
        let mut runs: Vec<Run> =
            self.steps.into_iter().filter(|step| !step.is_continued).map(|step| step.run).collect();
        runs.sort_by_key(|run| run.line);
        runs
    }

    /// Returns what the call prints.
    fn follow(&mut self, place: Place, call: &Call, piped: Stream) -> Result<Stream, Error> {
        let stdin = match call.stdin {
            Stdin::Terminal => Stream::Source(None),
            Stdin::Pipe => piped,
            Stdin::File(file) => self.stream_of(&self.file_name(place, file)?),
            Stdin::HereDocument(_) | Stdin::HereString(_) => Stream::Source(Some(inline_name(place.line))),
        };
        let words = self.assign(place, &call.words)?;
        let stdout = match self.variables.expand(words.iter().copied()) {
            Ok(words) => {
                self.context.spend(place.line, size(&words))?;
                self.call(place, &words, stdin)?
            }
            Err(problem) => {
                self.context.spend(place.line, MAX_COMMAND_BYTES)?;
                self.fail(place, problem, &stdin)?
            }
        };
        if let Some(file) = call.stdout {
            self.write(&self.file_name(place, file)?, stdout.clone());
        }
        Ok(stdout)
    }

    /// Makes the assignments at the start of a call, and returns the words after them.
    fn assign<'w>(&mut self, place: Place, words: &'w [&'w str]) -> Result<&'w [&'w str], Error> {
        let mut words = match words {
            ["export" | "alias" | "local" | "readonly", rest @ ..] => rest,
            _ => words,
        };
        while let [first, rest @ ..] = words
            && let Some((name, value)) = shell::split_assignment(first)
        {
            // A variable that stays unknown is an error where it is used.
            let size = self.variables.assign(name, value).unwrap_or(MAX_COMMAND_BYTES);
            self.context.spend(place.line, size)?;
            if value.contains("$(") && hides_command(value) {
                self.fail(place, Problem::UnknownTool, &Stream::Source(None))?;
            }
            words = rest;
        }
        Ok(words)
    }

    fn call(&mut self, place: Place, words: &[Word], stdin: Stream) -> Result<Stream, Error> {
        let [program, arguments @ ..] = words else { return Ok(stdin) };
        let mut files = arguments.iter().map(|word| word.text.as_str()).filter(|word| !word.starts_with('-'));
        match program.text.as_str() {
            "cat" => return Ok(files.next().map_or(stdin, |file| self.stream_of(file))),
            "echo" | "printf" => return Ok(Stream::Source(Some(inline_name(place.line)))),
            "tee" => {
                for file in files {
                    self.write(file, stdin.clone());
                }
                return Ok(stdin);
            }
            "cp" | "mv" => {
                if let (Some(from), Some(to)) = (files.next(), files.next()) {
                    self.write(to, self.stream_of(from));
                }
            }
            _ => {}
        }
        let foreign = Stream::Foreign(quoted(&program.text));
        if NOT_WRAPPERS.contains(&program.text.as_str()) {
            return Ok(foreign);
        }
        if words.iter().any(|word| !word.text.starts_with('-') && hides_command(&word.text)) {
            return self.fail(place, Problem::UnknownTool, &stdin);
        }
        let tool = words.iter().enumerate().find_map(|(index, word)| Some((index, tools::named_by(&word.text)?)));
        match tool {
            Some((index, Tool::Opt)) => match OptCall::read(&words[index + 1..]) {
                Ok(call) => self.compile(place, call, tools::expected_exit(&words[..index]), stdin),
                Err(problem) => self.fail(place, problem, &stdin),
            },
            Some((index, Tool::Runner)) => {
                self.execute(place, &words[index + 1..], stdin)?;
                Ok(foreign)
            }
            None => {
                // A call such as `$TOOL --cse a.mlir` may well be one of a compiler.
                let is_pass = |word: &Word| tools::split_flag(&word.text).is_some_and(|(name, _)| tools::is_pass(name));
                if let Some(variable) = &program.unknown_variable
                    && !program.text.contains('/')
                    && arguments.iter().any(is_pass)
                {
                    return self.fail(place, Problem::UnknownVariable(quoted(variable)), &Stream::Source(None));
                }
                if let Some(pair) = arguments.windows(2).find(|pair| pair[0].text == "-o") {
                    self.write(&pair[1].text, foreign.clone());
                }
                Ok(foreign)
            }
        }
    }

    fn compile(&mut self, place: Place, call: OptCall, exit: Exit, stdin: Stream) -> Result<Stream, Error> {
        let input = call.input.as_deref().map_or(stdin, |file| self.stream_of(file));
        let stdout = match self.continued(place, &input)? {
            Ok(mut run) => {
                if !matches!(input, Stream::Compiled(_)) {
                    run.marker = call.marker;
                }
                if let Ok(command) = &mut run.command {
                    command.passes.0.extend(call.passes.0);
                    command.verifies_diagnostics |= call.verifies_diagnostics;
                    if exit != Exit::Success {
                        command.exit = exit;
                    }
                }
                self.context.spend(place.line, weight(&run.command))?;
                self.push(run)
            }
            Err(origin) if call.passes.0.is_empty() => Stream::Foreign(origin),
            Err(origin) => self.fail(place, Problem::ForeignInput(origin), &input)?,
        };
        if let Some(file) = &call.output {
            self.write(file, stdout.clone());
        }
        Ok(stdout)
    }

    fn execute(&mut self, place: Place, arguments: &[Word], stdin: Stream) -> Result<(), Error> {
        let Some(entry) = tools::entry(arguments) else { return Ok(()) };
        let is_input = |file: &&str| self.has_written(file) || tools::is_mlir_file(file) || Some(*file) == self.source;
        let file = arguments.iter().map(|word| word.text.as_str()).filter(|word| !word.starts_with('-')).find(is_input);
        let input = file.map_or(stdin, |file| self.stream_of(file));
        let input = if let Stream::Foreign(_) = input { Stream::Source(None) } else { input };
        if let Ok(mut run) = self.continued(place, &input)? {
            if let Ok(command) = &mut run.command {
                command.entry = Some(entry);
            }
            self.push(run);
        }
        Ok(())
    }

    /// The run that a call with this input continues: the one that has made the stream, or a new one for a source.
    /// If the stream is not our program, the inner error says where it comes from.
    fn continued(&mut self, place: Place, input: &Stream) -> Result<Result<Run, String>, Error> {
        let line = place.line;
        Ok(match input {
            Stream::Foreign(origin) => Err(origin.clone()),
            Stream::Source(Some(file)) if self.source.is_some_and(|source| source != file) => {
                Err(if *file == inline_name(line) { "the command itself".into() } else { quoted(file) })
            }
            Stream::Source(input) => Ok(Run {
                line,
                input: input.clone(),
                marker: None,
                command: Ok(Command { line, ..Command::default() }),
            }),
            Stream::Compiled(index) => {
                let step = &mut self.steps[*index];
                step.is_continued = true;
                let names = [&step.run.input, &step.run.marker].into_iter().flatten().map(String::len).sum::<usize>();
                self.context.spend(line, weight(&step.run.command) + names)?;
                Ok(step.run.clone())
            }
        })
    }

    /// The error takes the place of the run that the call would have continued.
    fn fail(&mut self, place: Place, problem: Problem, input: &Stream) -> Result<Stream, Error> {
        self.context.spend(place.line, place.text.len())?;
        if let Stream::Compiled(index) = *input {
            if self.steps[index].run.command.is_err() {
                return Ok(input.clone());
            }
            self.steps[index].is_continued = true;
        }
        self.refuse(place.line, place.text, problem);
        Ok(Stream::Compiled(self.steps.len() - 1))
    }

    fn push(&mut self, run: Run) -> Stream {
        self.steps.push(Step { run, is_continued: false });
        Stream::Compiled(self.steps.len() - 1)
    }

    fn file_name(&self, place: Place, raw: &str) -> Result<String, Error> {
        let words = self.variables.expand([raw]);
        self.context.spend(place.line, words.as_deref().map_or(MAX_COMMAND_BYTES, size))?;
        Ok(words.unwrap_or_default().into_iter().next().map_or_else(|| raw.into(), |word| word.text))
    }

    fn stream_of(&self, file: &str) -> Stream {
        let file = file.trim_start_matches("./");
        self.files.get(file).cloned().unwrap_or_else(|| Stream::Source(Some(quoted(file))))
    }

    fn write(&mut self, file: &str, stream: Stream) {
        self.files.insert(file.trim_start_matches("./").into(), stream);
    }
}

/// Whether one word holds a whole command with flags, as after `bash -c` or within `$(…)`.
fn hides_command(word: &str) -> bool {
    word.split_once("-opt ").is_some_and(|(_, arguments)| arguments.starts_with('-') || arguments.contains(" -"))
}

fn size(words: &[Word]) -> usize {
    words.iter().map(|word| word.text.len() + 8).sum()
}
