//! Running the real command.
#![allow(dead_code)]

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Answer {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Answer {
    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in {:?}, {:?}", self.stdout, self.stderr))
    }
}

pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-plumb"));
    command.current_dir(folder).args(arguments);
    command
}

pub fn plumb(folder: &Path, arguments: &[&str]) -> Answer {
    let done = command(folder, arguments).output().unwrap();
    let [stdout, stderr] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    // Whether there is a reminder depends on how busy the machine is.
    let stderr = stderr.split_inclusive('\n').filter(|line| !line.contains(": still at work after ")).collect();
    Answer { code: done.status.code().unwrap(), stdout, stderr }
}

/// Runs the command in a folder that holds only `a.mlir`.
pub fn plumb_on(source: impl AsRef<[u8]>, arguments: &[&str]) -> Answer {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), source).unwrap();
    plumb(folder.path(), arguments)
}

/// What `triage` says of the program.
pub fn triage(folder: &Path, program: &str) -> Value {
    std::fs::write(folder.join("a.mlir"), program).unwrap();
    plumb(folder, &["triage", "--json", "a.mlir"]).json()
}

/// The text of a file of the finding that a line of `triage` names.
pub fn finding_file(folder: &Path, line: &Value, name: &str) -> String {
    std::fs::read_to_string(folder.join(line["dir"].as_str().unwrap()).join(name)).unwrap()
}

pub fn corpus(name: &str) -> String {
    std::fs::read_to_string(format!("corpus/{name}.mlir")).unwrap()
}

/// Writes a program, and gives its path as text.
pub fn script(path: impl AsRef<Path>, text: &str) -> String {
    // A file that this process has open for writing could not be run while another test's fork holds it.
    let write = Command::new("sh")
        .args(["-c", "printf '%s\\n' \"$1\" >\"$0\" && chmod +x \"$0\""])
        .arg(path.as_ref())
        .arg(text)
        .status();
    assert!(write.unwrap().success());
    path.as_ref().display().to_string()
}

pub fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = folder.as_ref().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// The text of a `// name:` line.
pub fn header<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    text.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(':')).map(str::trim)
}

/// The numbers in what a program prints, which has brackets and commas within a vector.
pub fn floats(words: &str) -> Vec<f64> {
    words.replace(['(', ')', ','], " ").split_whitespace().map(|word| word.parse().unwrap()).collect()
}

pub fn from_hex(digits: &str) -> Vec<u8> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}
