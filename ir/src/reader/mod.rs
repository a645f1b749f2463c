//! Reads MLIR's generic form. It checks the syntax and that values and blocks exist; verifying ops is MLIR's job.

mod affine;
mod attrs;
mod cursor;
mod ops;
mod types;

use crate::{Attr, Dict, Module, Name, Type};
pub(crate) use attrs::dense_elements;
pub(crate) use cursor::is_word_byte;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use types::Signature;

/// How deep regions, types, attributes and affine expressions may nest.
pub const MAX_NESTING: usize = 256;

#[derive(Debug, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ReadError {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

type Result<T> = std::result::Result<T, Box<ReadError>>;

/// Reads a whole file. Top-level ops that stand in no `builtin.module` are put into one.
pub fn read(text: &str) -> std::result::Result<Module, ReadError> {
    let reader = Reader { text: text.strip_prefix('\u{feff}').unwrap_or(text), ..Reader::default() };
    reader.file().map_err(|error| *error)
}

/// Reads a type that names no alias.
pub(crate) fn read_type(text: &str) -> Option<Type> {
    Reader { text, ..Reader::default() }.ty().ok()
}

/// Reads an attribute that names no alias.
pub(crate) fn read_attr(text: &str) -> Option<Attr> {
    Reader { text, ..Reader::default() }.attr().ok()
}

#[derive(Default)]
struct Reader<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
    lines: cursor::Lines,
    module: Module,
    scopes: ops::Scopes<'t>,
    type_aliases: FxHashMap<&'t str, Type>,
    attr_aliases: FxHashMap<&'t str, Attr>,
    /// The text of each `#name = loc(…)`. These may follow their uses.
    loc_aliases: FxHashMap<&'t str, &'t str>,
    // Lowered IR repeats a few long types and dictionaries many times, so each text is read once.
    seen_types: FxHashMap<&'t str, Type>,
    seen_dicts: FxHashMap<&'t str, Dict>,
    seen_signatures: FxHashMap<&'t [u8], Rc<Signature>>,
    names: FxHashMap<&'t str, Name>,
}

impl<'t> Reader<'t> {
    fn file(mut self) -> Result<Module> {
        self.collect_loc_aliases();
        self.scopes.enter();
        let mut ops = Vec::new();
        while let Some(next) = self.peek() {
            match next {
                b'#' | b'!' => self.alias_definition()?,
                b'{' => self.metadata()?,
                _ => ops.push(self.op()?),
            }
        }
        self.check_uses()?;
        let is_module = |op: &crate::Op| &*op.name == "builtin.module" && op.regions.len() == 1;
        match &ops[..] {
            [only] if is_module(only) && only.regions[0].blocks.len() == 1 => self.module.root = ops.remove(0),
            _ => *self.module.body_mut() = ops,
        }
        Ok(self.module)
    }

    fn collect_loc_aliases(&mut self) {
        if self.text.starts_with('#') || self.text.contains("\n#") {
            let definitions = self.text.lines().filter(|line| line.starts_with('#'));
            self.loc_aliases.extend(definitions.filter_map(|line| line.split_once(" = loc")));
        }
    }

    fn alias_definition(&mut self) -> Result<()> {
        let start = self.at;
        let name = self.sigil_name()?;
        self.expect("=")?;
        if name.starts_with('!') {
            let ty = self.ty()?;
            self.type_aliases.insert(name, ty);
        } else {
            let attr = self.attr()?;
            self.attr_aliases.insert(name, attr);
        }
        self.module.aliases.push_str(self.since(start));
        self.module.aliases.push('\n');
        Ok(())
    }

    fn metadata(&mut self) -> Result<()> {
        let start = self.at;
        self.expect("{-#")?;
        self.at = start;
        let section = self.bracketed()?;
        self.module.metadata.push_str(section);
        self.module.metadata.push('\n');
        Ok(())
    }

    fn name(&mut self, text: &'t str) -> Name {
        self.names.entry(text).or_insert_with(|| text.into()).clone()
    }
}
