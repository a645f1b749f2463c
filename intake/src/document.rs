//! Telling what kind of file it is.

use crate::context::Context;
use crate::dump::{self, Step};
use crate::error::{Cause, Error};
use crate::file::MlirFile;
use crate::lit::Expectation;
use crate::program::{Command, Program};
use crate::syntax::{self, Token};
use crate::text::{Excerpt, decode, normalized};
use crate::{report, tools, tree};
use plumb_lowering::Pipeline;
use std::io::Read;
use std::path::Path;

pub(crate) const MAX_BYTES: usize = 64 << 20;
const BYTECODE: &[u8] = b"ML\xefR";

#[derive(Clone, Debug)]
pub struct Document {
    /// What messages call it.
    pub name: String,
    /// There is at least one.
    pub programs: Vec<Program>,
    /// What a lit test says of itself, given the features.
    pub expectation: Expectation,
    /// If it is a dump of the IR around each pass, the passes that have changed it. Its program is the first module.
    pub steps: Option<Vec<Step>>,
}

impl Document {
    /// `-` is standard input. `features` are those that hold for lit's `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if`.
    pub fn read(path: &Path, features: &[&str]) -> Result<Self, Error> {
        let bytes = if tree::is_dump_tree(path) { tree::joined(path)? } else { read_bytes(path)? };
        Self::new(&name_of(path), &bytes, features)
    }

    pub fn new(name: &str, bytes: &[u8], features: &[&str]) -> Result<Self, Error> {
        let whole_file = |cause| Error { file: name.into(), line: None, cause };
        if bytes.len() > MAX_BYTES {
            return Err(whole_file(Cause::TooLarge(MAX_BYTES >> 20)));
        }
        let document = if bytes.starts_with(BYTECODE) {
            let program =
                Program { line: 1, expects_errors: false, commands: Vec::new(), bytes: bytes.into(), is_repeat: false };
            Self::of(name, vec![program])
        } else {
            read_text(name, bytes, features)?
        };
        if document.programs.is_empty() { Err(whole_file(Cause::NoProgram)) } else { Ok(document) }
    }

    fn of(name: &str, programs: Vec<Program>) -> Self {
        Self { name: name.into(), programs, expectation: Expectation::Passes, steps: None }
    }

    /// Gives each program one command, with these passes and the entry that it had. If a lit test is compiled both
    /// whole and in sections, only the sections stay.
    pub fn override_passes(&mut self, passes: &Pipeline) {
        self.steps = None;
        self.programs.retain(|program| !program.is_repeat);
        for program in &mut self.programs {
            let entry = program.entry().map(Into::into);
            let verifies_diagnostics = program.commands.iter().flatten().any(|command| command.verifies_diagnostics);
            let command = Command { passes: passes.clone(), entry, verifies_diagnostics, ..Command::default() };
            program.commands = vec![Ok(command)];
        }
    }
}

fn read_text(name: &str, bytes: &[u8], features: &[&str]) -> Result<Document, Error> {
    let (text, is_lossy) = decode(bytes);
    let context = Context::new(name, features, is_lossy);
    let text = normalized(&text);
    if let Some(zero) = text.find('\0') {
        return Err(context.error(1 + text[..zero].matches('\n').count(), Cause::NotText));
    }
    if dump::is_dump(&text)
        && !name.to_ascii_lowercase().ends_with(".md")
        && let Some((first, steps)) = dump::read(&text)
    {
        return Ok(Document { steps: Some(steps), ..Document::of(name, vec![first]) });
    }
    if is_report(name, &text) {
        return Ok(Document::of(name, report::programs(&context, &text)?));
    }
    let file = MlirFile::read(&context, Excerpt { line: 1, text: &text })?;
    let expectation = file.expectation.clone();
    Ok(Document { expectation, ..Document::of(name, file.programs(&context)?) })
}

/// A name proves little: reports are saved as `.mlir`, and standard input has none. But a `.mlir` file that only
/// fails to parse is left to MLIR, whose message is the better one.
fn is_report(name: &str, text: &str) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
    let begins_as_ir = || {
        let first = text.lines().find(|line| syntax::has_code(line));
        first.is_none_or(|line| syntax::begins_ir(line) || syntax::begins_with_op(line))
    };
    let speaks_of_tool = || {
        let mut tokens =
            text.lines().filter(|line| line.contains("-opt") || line.contains('$')).flat_map(syntax::tokens);
        tokens.any(|(token, part)| token == Token::Code && part.split(' ').any(|word| tools::named_by(word).is_some()))
    };
    extension == "md"
        || text.lines().any(report::is_markup_or_command)
        || (extension != "mlir" && (!begins_as_ir() || speaks_of_tool()))
}

/// What messages call a path.
pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

/// Reads a file, or standard input for `-`, and refuses one that is over the limit of size.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let error = |cause| Error { file: name_of(path), line: None, cause };
    let unreadable = |cause: std::io::Error| error(Cause::Unreadable(cause.to_string()));
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(unreadable)?)
    };
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_BYTES {
        return Err(error(Cause::TooLarge(MAX_BYTES >> 20)));
    }
    Ok(bytes)
}
