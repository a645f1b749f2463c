//! Reading a program from a file as people save it.

use anyhow::{Context, Result, bail};
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 64 << 20;
const BYTECODE: &[u8] = b"ML\xefR";

pub struct Input {
    /// What messages call it.
    pub name: String,
    /// Bytecode, or clean UTF-8 with the file's own line numbers.
    pub bytes: Vec<u8>,
    /// The passes that it names, in the program or beside it, with their line.
    pub passes: Option<(usize, String)>,
}

pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

impl Input {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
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
        let mut passes = None;
        if !bytes.starts_with(BYTECODE) {
            let text = decoded(&bytes).replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
            passes = plumb_reports::passes_in(&text);
            let text = unfenced(&text);
            ensure_shallow(&text).with_context(|| name.clone())?;
            bytes = text.into_bytes();
        }
        Ok(Self { name, bytes, passes })
    }
}

fn decoded(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// If the text is Markdown, its first fenced block, or the first that is marked as MLIR. Other lines become blank.
fn unfenced(text: &str) -> String {
    let is_fence = |line: &&str| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
    let lines: Vec<&str> = text.lines().collect();
    let marked = lines.iter().position(|line| is_fence(line) && line.to_lowercase().contains("mlir"));
    let Some(opening) = marked.or_else(|| lines.iter().position(is_fence)) else { return text.into() };
    let block: Vec<&str> = lines[opening + 1..].iter().copied().take_while(|line| !is_fence(line)).collect();
    "\n".repeat(opening + 1) + &block.join("\n")
}

/// MLIR's parser recurses at each bracket, with no limit of its own.
fn ensure_shallow(text: &str) -> Result<()> {
    const MAX_NESTING: usize = 200;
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
