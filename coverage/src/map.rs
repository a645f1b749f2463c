//! What has been reached, by library, by source file and by function.

use crate::blocks::Code;
use crate::names::Names;
use crate::{Error, Reached};
use cpp_demangle::{DemangleOptions, Symbol};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::HashMap;

/// Each list begins with the parts that have most blocks left to reach.
#[derive(Debug, Default, Serialize)]
pub struct Map {
    pub libraries: Vec<Part>,
    pub files: Vec<Part>,
    pub functions: Vec<Part>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    /// Such as `MLIRSCFDialect`, `MLIRSCFDialect/SCF.cpp` or `MLIRSCFDialect/SCF.cpp mlir::scf::IfOp::fold`.
    pub name: String,
    pub blocks: u64,
    pub blocks_in_all: u64,
}

/// Which functions a map has.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    All,
    /// Most of a dialect's library builds, parses, prints and verifies its ops, and cannot miscompile. This has only
    /// its folders, patterns and analyses. It leaves out registration and LLVM's containers, too.
    Transformations,
}

/// Parts of mangled names.
const TRANSFORMS: [&str; 6] = ["Rewrite", "fold", "Fold", "anonicaliz", "implif", "inferResultRanges"];
const SETS_UP: [&str; 6] =
    ["register", "populate", "attachInterface", "RewritePatternSet3add", "_GLOBAL__sub", "FoldHook"];
const OF_CONTAINERS: [&str; 4] = ["_ZN4llvm", "_ZNK4llvm", "_ZNSt", "_ZSt"];

impl Scope {
    fn has(self, library: &str, symbol: &str) -> bool {
        let mentions = |parts: &[&str]| parts.iter().any(|part| symbol.contains(part));
        let is_a_container =
            OF_CONTAINERS.iter().any(|start| symbol.starts_with(start)) && !symbol.contains("callback_fn");
        let may_transform = !library.ends_with("Dialect") || mentions(&TRANSFORMS);
        self == Self::All || (may_transform && !mentions(&SETS_UP) && !is_a_container)
    }
}

struct Function {
    file: String,
    symbol: Option<String>,
    address: u64,
    counts: Counts,
}

/// The blocks that are reached, and all.
type Counts = (u64, u64);

impl Map {
    /// It has the files whose `library/file` is wanted, and at most so many of their functions.
    ///
    /// The first time for a build, finding the names takes a few seconds.
    pub fn of(
        reached: &Reached,
        scope: Scope,
        is_wanted: impl Fn(&str) -> bool,
        most_functions: usize,
    ) -> Result<Self, Error> {
        let mut libraries = HashMap::new();
        let mut files = HashMap::new();
        let mut functions = Vec::new();
        for (&identity, file) in &reached.files {
            let code = Code::of(&file.path)?;
            if code.identity() != identity {
                return Err(Error::Changed(file.path.clone()));
            }
            let Names { sources, functions: names } = Names::of(&file.path, &code)?;
            let paths: Vec<Option<String>> = sources
                .iter()
                .map(|source| format!("{}/{}", source.library, source.file).trim_end_matches('/').to_owned())
                .map(|path| is_wanted(&path).then_some(path))
                .collect();
            for (function, (source, symbol)) in code.functions.iter().zip(names) {
                let Some(path) = &paths[source] else { continue };
                if !scope.has(&sources[source].library, symbol.as_deref().unwrap_or_default()) {
                    continue;
                }
                let counts =
                    (file.blocks.range(function.bytes.clone()).count() as u64, code.blocks_of(function).len() as u64);
                add(&mut libraries, &sources[source].library, counts);
                add(&mut files, path, counts);
                functions.push(Function { file: path.clone(), symbol, address: function.address, counts });
            }
        }
        functions.sort_by_key(|function| Reverse(function.counts.1 - function.counts.0));
        let functions = functions.iter().take(most_functions).map(|function| part(function.name(), function.counts));
        Ok(Self { libraries: sorted(libraries), files: sorted(files), functions: functions.collect() })
    }
}

impl Function {
    fn name(&self) -> String {
        let Some(symbol) = &self.symbol else { return format!("{} at {:#x}", self.file, self.address) };
        let brief = DemangleOptions::new().no_params().no_return_type();
        let demangled = Symbol::new(symbol).ok().and_then(|symbol| symbol.demangle(&brief).ok());
        format!("{} {}", self.file, demangled.as_ref().unwrap_or(symbol).replace("(anonymous namespace)::", ""))
    }
}

fn add(parts: &mut HashMap<String, Counts>, name: &str, (blocks, in_all): Counts) {
    let own = parts.entry(name.into()).or_default();
    own.0 += blocks;
    own.1 += in_all;
}

fn part(name: String, (blocks, blocks_in_all): Counts) -> Part {
    Part { name, blocks, blocks_in_all }
}

fn sorted(parts: HashMap<String, Counts>) -> Vec<Part> {
    let mut parts: Vec<Part> = parts.into_iter().map(|(name, counts)| part(name, counts)).collect();
    parts.sort_by_cached_key(|part| (Reverse(part.blocks_in_all - part.blocks), part.name.clone()));
    parts
}
