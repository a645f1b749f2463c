//! The name, the source file and the library of each function.
//!
//! A distribution strips its `libMLIR.so`, and patterns are local symbols. Its static archives hold the same code with
//! all names, so a function is looked up there by its shape. A build of one's own has its symbols.

use crate::blocks::{Code, Shape, decode, shape_of};
use crate::cache::cached;
use crate::{Error, at};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Names {
    pub sources: Vec<Source>,
    /// For each function of the code: the position of its source, and its mangled name if it is known.
    pub functions: Vec<(usize, Option<String>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    pub library: String,
    /// It is empty if it is not known.
    pub file: String,
}

/// A function of an archive.
struct Definition {
    source: usize,
    name: String,
}

impl Names {
    pub fn of(path: &Path, code: &Code) -> Result<Self, Error> {
        cached(path, "names", || {
            let bytes = at(path, std::fs::read(path))?;
            let file = at(path, object::File::parse(&*bytes))?;
            let mut names = Self::by_symbols(path, &file, code);
            if file.symbols().next().is_none() {
                names.complete(code, &archives_beside(path))?;
            }
            Ok(names)
        })
    }

    /// The local symbols follow the name of their file. Any other function is taken to be of the file before it.
    fn by_symbols(path: &Path, file: &object::File, code: &Code) -> Self {
        let library = library_name(path);
        let mut sources = vec![Source { library: library.clone(), file: String::new() }];
        let mut symbols = FxHashMap::default();
        for symbol in file.symbols().chain(file.dynamic_symbols()) {
            let name = symbol.name().unwrap_or_default();
            match symbol.kind() {
                SymbolKind::File if !name.is_empty() => {
                    sources.push(Source { library: library.clone(), file: name.into() })
                }
                SymbolKind::Text => {
                    symbols.entry(symbol.address()).or_insert((symbol.is_local().then_some(sources.len() - 1), name));
                }
                _ => {}
            }
        }
        let mut source = 0;
        let mut functions = Vec::new();
        for function in &code.functions {
            let symbol = symbols.get(&function.address);
            source = symbol.and_then(|symbol| symbol.0).unwrap_or(source);
            functions.push((source, symbol.map(|symbol| symbol.1.into())));
        }
        Self { sources, functions }
    }

    /// Many functions share a shape. A linker keeps the order of a file's functions, which tells those apart.
    fn complete(&mut self, code: &Code, archives: &[PathBuf]) -> Result<(), Error> {
        let mut definitions: Vec<Definition> = Vec::new();
        let mut by_shape: FxHashMap<Shape, Vec<usize>> = FxHashMap::default();
        for archive in archives {
            for (shape, definition) in at(archive, self.read_archive(archive))? {
                by_shape.entry(shape).or_default().push(definitions.len());
                definitions.push(definition);
            }
        }
        let mut latest: Option<usize> = None;
        for (function, (source, name)) in code.functions.iter().zip(&mut self.functions) {
            let alike = by_shape.get(&function.shape).map_or(&[][..], Vec::as_slice);
            let fits = |&at: &usize| name.as_ref().is_none_or(|name| *name == definitions[at].name);
            let following = latest.and_then(|latest| {
                let later = alike[alike.partition_point(|&at| at <= latest)..].iter().copied();
                later.take_while(|&at| definitions[at].source <= definitions[latest].source + 1).find(fits)
            });
            let only = || {
                let mut fitting = alike.iter().copied().filter(fits);
                fitting.next().filter(|_| fitting.next().is_none())
            };
            if let Some(found) = following.or_else(only) {
                *name = Some(definitions[found].name.clone());
                latest = Some(found);
            }
            *source = latest.map_or(*source, |latest| definitions[latest].source);
        }
        Ok(())
    }

    /// Adds its members to the sources, and gives their functions in order.
    fn read_archive(&mut self, path: &Path) -> Result<Vec<(Shape, Definition)>, Box<dyn std::error::Error>> {
        let bytes = std::fs::read(path)?;
        let mut functions = Vec::new();
        for member in ArchiveFile::parse(&*bytes)?.members() {
            let member = member?;
            // It may be bitcode, for link-time optimization.
            let Ok(object) = object::File::parse(member.data(&*bytes)?) else { continue };
            let file = String::from_utf8_lossy(member.name()).trim_end_matches(".o").into();
            self.sources.push(Source { library: library_name(path), file });
            let mut symbols: Vec<_> = object.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
            symbols.sort_by_key(|symbol| (symbol.section_index().map(|section| section.0), symbol.address()));
            for symbol in symbols {
                let Some(section) = symbol.section_index() else { continue };
                let body = object.section_by_index(section)?.data_range(symbol.address(), symbol.size())?;
                if let Some(instructions) = body.and_then(decode) {
                    let definition = Definition { source: self.sources.len() - 1, name: symbol.name()?.into() };
                    functions.push((shape_of(&instructions), definition));
                }
            }
        }
        Ok(functions)
    }
}

/// `MLIRAffineTransforms` for `libMLIRAffineTransforms.a`.
fn library_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    stem.strip_prefix("lib").unwrap_or(stem).into()
}

/// MLIR's archives in the `lib` folder that a library is in, or that is beside a program's folder.
fn archives_beside(path: &Path) -> Vec<PathBuf> {
    let lib = path.ancestors().nth(2).unwrap_or(path).join("lib");
    let entries = lib.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_of_mlir =
        |file: &PathBuf| file.extension().is_some_and(|kind| kind == "a") && library_name(file).starts_with("MLIR");
    let mut archives: Vec<PathBuf> = entries.filter(is_of_mlir).collect();
    archives.sort();
    archives
}
