//! The file that takes kernels to a machine with a GPU, and their mismatches back. It has one JSON object to a line.

use crate::{Description, Failure, Memory, Work};
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// The oracle records at most 32 MiB of memory, which a line holds before and after, in two digits a byte.
const LONGEST_LINE: u64 = 256 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exported {
    format: u32,
    pub name: String,
    /// The version of MLIR that compiled it.
    pub toolchain: String,
    /// The program, with its `// passes:` line.
    pub source: String,
    /// The id, the pattern and the flag of each false promise that was taken off the code.
    pub forgiven: Vec<[String; 3]>,
    #[serde(flatten)]
    pub work: Work,
    /// What a device has made of it, in a file of mismatches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub device: Description,
    pub memory: Result<Memory, Failure>,
}

#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", .path.display(), .line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct BundleError {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl Exported {
    pub fn new(name: String, toolchain: String, source: String, work: Work) -> Self {
        Self { format: FORMAT, name, toolchain, source, forgiven: Vec::new(), work, answer: None }
    }

    pub fn to_line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }
}

fn parse(line: &[u8]) -> Result<Exported, String> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let no_export = |error| format!("this is not what `mlir-plumb export` writes: {error}");
    match serde_json::from_slice::<Head>(line).map_err(no_export)?.format {
        ..=FORMAT => serde_json::from_slice(line).map_err(no_export),
        newer => Err(format!("it has format {newer}, and this release reads up to {FORMAT}")),
    }
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz")
}

/// A writer for `file`, which compresses if `path`, the name that the file is to have, ends in `.gz`.
pub fn bundle_writer(path: &Path, file: File) -> Box<dyn Write> {
    if is_compressed(path) { Box::new(GzEncoder::new(file, Compression::best())) } else { Box::new(file) }
}

fn open(path: &Path) -> std::io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    if is_compressed(path) { Ok(Box::new(MultiGzDecoder::new(file))) } else { Ok(Box::new(file)) }
}

/// Each kernel of a file, or what is wrong with its line. A bad line does not hide the next.
pub fn read_bundle(path: &Path) -> Result<impl Iterator<Item = Result<Exported, BundleError>>, BundleError> {
    let path = path.to_owned();
    let opened = open(&path);
    let error = move |line, cause| BundleError { path: path.clone(), line, cause };
    let file = opened.map_err(|cause| error(None, cause.to_string()))?;
    // This becomes `None` after an error from which reading cannot go on.
    let mut reader = Some(BufReader::new(file));
    let mut number = 0;
    Ok(std::iter::from_fn(move || {
        loop {
            let mut line = Vec::new();
            number += 1;
            let cause = match reader.as_mut()?.take(LONGEST_LINE).read_until(b'\n', &mut line) {
                Ok(0) => return None,
                Ok(length) if length as u64 == LONGEST_LINE => {
                    format!("the line is longer than {} MiB", LONGEST_LINE >> 20)
                }
                Ok(_) => match line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line).trim_ascii() {
                    [] => continue,
                    line => return Some(parse(line).map_err(|cause| error(Some(number), cause))),
                },
                Err(cause) => cause.to_string(),
            };
            reader = None;
            return Some(Err(error(Some(number), cause)));
        }
    }))
}
