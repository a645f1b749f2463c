//! The programs in the files of `tests/semantics/`.
//!
//! A file has sections, with `// -----` between them. A section is the body of `@main`, unless it defines one. If the
//! first has `$body` in it, it is no test, but the frame that the others stand in.
//!
//! | Header | Meaning |
//! | --- | --- |
//! | `// expect:` | What it prints, in the oracle and as native code, after any `// passes:`. |
//! | `// oracle:` | What it prints in the oracle. It is not lowered. |
//! | `// undefined:`, `// unsupported:` | Part of the message with which the oracle stops. |
//! | `// disputed:` | Part of the disputed reading that it relies on. |
//! | `// verdict:` | The verdict of a check that does not agree, and part of its message. |
//! | `// each:` | The section is run once for each word, with that for `$1`. A word `a/b` gives `$1` and `$2`. |
//! | `// lanes:` | The size of a subgroup, if it is not 32. |
//! | `// unverified:` | Why it does not go through MLIR 22. It is in generic form, and only our own reader reads it. |
#![allow(dead_code)]

use crate::common::{files_in, header};
use crate::mlir::Mlir;
use plumb_ir::Module;

const MAIN: &str = "func.func @main() {\n$body\nreturn\n}";

pub struct Section {
    /// The file and the line on which it begins, and the word of `// each:` that it has.
    pub place: String,
    pub source: String,
}

impl Section {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.source, name)
    }

    pub fn read(&self, mlir: &mut Mlir) -> Result<Module, String> {
        match self.header("unverified") {
            Some(_) => plumb_ir::read(&self.source).map_err(|error| error.to_string()),
            None => mlir.read(&self.source),
        }
    }
}

pub fn all() -> Vec<Section> {
    let paths = ["tests/semantics", "tests/semantics/undefined"].into_iter().flat_map(files_in);
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    paths.flat_map(|path| in_file(&path.display().to_string(), &std::fs::read_to_string(&path).unwrap())).collect()
}

fn in_file(path: &str, text: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut frame = MAIN;
    let mut line = 1;
    for part in text.split("// -----\n") {
        if part.contains("$body") {
            frame = part;
        } else {
            let source = if part.contains("@main") { part.into() } else { frame.replace("$body", part) };
            sections.extend(expanded(Section { place: format!("{path}:{line}"), source }));
        }
        line += part.lines().count() + 1;
    }
    sections
}

/// One section for each word of its `// each:` lines.
fn expanded(section: Section) -> Vec<Section> {
    let lists = section.source.lines().filter_map(|line| line.strip_prefix("// each:"));
    let mut sections = Vec::new();
    for word in lists.flat_map(str::split_whitespace) {
        let mut source = section.source.clone();
        for (position, part) in word.split('/').enumerate() {
            source = source.replace(&format!("${}", position + 1), part);
        }
        sections.push(Section { place: format!("{} ({word})", section.place), source });
    }
    if sections.is_empty() { vec![section] } else { sections }
}
