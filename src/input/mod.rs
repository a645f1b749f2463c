//! Reading programs from a file as people save it.

mod markdown;
pub mod paths;

use anyhow::{Context, Result, bail};
use plumb_generator::{Case, Config};
use plumb_reports::{Command, commands_in};
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 64 << 20;
const MAX_NESTING: usize = 200;
const BYTECODE: &[u8] = b"ML\xefR";
const SPLIT_MARKER: &str = "// -----";

pub struct Input {
    /// What messages call it.
    pub name: String,
    /// Bytecode, or clean UTF-8 with the file's own line numbers.
    pub bytes: Vec<u8>,
    /// The ways to compile it that it names, in the program or beside it.
    commands: Vec<Command>,
}

/// A part of a file that is a module by itself.
pub struct Section {
    pub line: usize,
    /// Blank lines stand for what comes before it.
    pub bytes: Vec<u8>,
    pub commands: Vec<Command>,
    /// It is a test of a diagnostic, and so need not verify.
    pub expects_errors: bool,
}

pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

impl Input {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(name_of(path), bytes_of(path)?)
    }

    /// The case that a cargo-fuzz target makes of a file.
    pub fn of_fuzzer(path: &Path, config: &Config) -> Result<Self> {
        Self::new(name_of(path), format!("{:?}", Case::from_bytes(&bytes_of(path)?, config)).into())
    }

    pub fn new(name: String, mut bytes: Vec<u8>) -> Result<Self> {
        let mut commands = Vec::new();
        if !bytes.starts_with(BYTECODE) {
            let text = decoded(&bytes).replace("\r\n", "\n").replace('\r', "\n");
            let text = text.replace(['\u{a0}', '\u{202f}'], " ").replace(['\u{200b}', '\u{feff}'], "");
            commands = commands_in(&text);
            let text = markdown::program(&text).unwrap_or(text);
            ensure_shallow(&text).with_context(|| name.clone())?;
            bytes = text.into_bytes();
        }
        Ok(Self { name, bytes, commands })
    }

    /// The parts between `// -----` lines. One may have a `// passes:` line of its own.
    pub fn sections(&self) -> impl Iterator<Item = Section> {
        let text = std::str::from_utf8(&self.bytes).ok().filter(|_| !self.bytes.starts_with(BYTECODE));
        let whole = text.is_none().then(|| Section {
            line: 1,
            bytes: self.bytes.clone(),
            commands: Vec::new(),
            expects_errors: false,
        });
        let mut lines = (1..).zip(text.unwrap_or_default().split('\n')).peekable();
        let next = move || {
            let line = lines.peek()?.0;
            let mut text = "\n".repeat(line - 1);
            text.extend(
                lines
                    .by_ref()
                    .map(|line| line.1)
                    .take_while(|line| line.trim() != SPLIT_MARKER)
                    .flat_map(|line| [line, "\n"]),
            );
            let commands = if text.contains("// passes:") { commands_in(&text) } else { self.commands.clone() };
            Some(Section { line, expects_errors: text.contains("expected-error"), bytes: text.into(), commands })
        };
        let is_text = whole.is_none();
        whole.into_iter().chain(std::iter::from_fn(next).take_while(move |_| is_text))
    }
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let (name, mut bytes) = (name_of(path), Vec::new());
    let mut slurp = |source: &mut dyn Read| source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let read = if path == Path::new("-") {
        slurp(&mut std::io::stdin())
    } else {
        std::fs::File::open(path).and_then(|mut file| slurp(&mut file))
    };
    if let Err(error) = read {
        bail!("cannot read {name}: {error}\n  help: give the path of an MLIR file, or `-` for standard input");
    }
    if bytes.len() as u64 > MAX_BYTES {
        bail!("{name} is larger than the limit of {} MiB", MAX_BYTES >> 20);
    }
    Ok(bytes)
}

fn decoded(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        // Without a byte order mark, UTF-16 shows by the zeros in its first two characters.
        [0xFF, 0xFE, ..] | [1..=127, 0, 1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=127, 0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

/// MLIR's parser recurses at each bracket, with no limit of its own.
fn ensure_shallow(text: &str) -> Result<()> {
    let mut depth = 0_usize;
    for (index, line) in text.lines().enumerate() {
        let code = line.split('"').step_by(2).collect::<String>();
        for byte in code.split("//").next().unwrap_or_default().bytes() {
            match byte {
                b'{' | b'[' | b'(' => depth += 1,
                b'}' | b']' | b')' => depth = depth.saturating_sub(1),
                _ => continue,
            }
            if depth > MAX_NESTING {
                bail!("on line {}, brackets nest deeper than the limit of {MAX_NESTING}", index + 1);
            }
        }
    }
    Ok(())
}
