//! Reads ops, blocks and regions, and resolves the names of values and blocks.

use super::cursor::unescape;
use super::{MAX_NESTING, Reader, Result};
use crate::{Attr, Block, Dict, Loc, Op, Region, Type, ValueId};
use rustc_hash::FxHashMap;

/// `%name#number`.
type Key<'t> = (&'t str, usize);

#[derive(Default)]
pub(super) struct Scopes<'t> {
    visible: FxHashMap<Key<'t>, ValueId>,
    /// For each open region, its definitions and the outer values that they hide.
    defined: Vec<Vec<(Key<'t>, Option<ValueId>)>>,
    /// Values that were used before their definition, with the offset of the first use.
    awaited: FxHashMap<Key<'t>, (ValueId, usize)>,
    /// Each successor in an open region, with its offset. An op holds positions in this list until its region ends.
    successors: Vec<(&'t str, usize)>,
}

impl Scopes<'_> {
    pub(super) fn enter(&mut self) {
        self.defined.push(Vec::new());
    }

    fn leave(&mut self) {
        for (key, hidden) in self.defined.pop().into_iter().flatten().rev() {
            match hidden {
                Some(value) => self.visible.insert(key, value),
                None => self.visible.remove(&key),
            };
        }
    }
}

impl<'t> Reader<'t> {
    pub(super) fn op(&mut self) -> Result<Op> {
        let has_results = self.peek() == Some(b'%');
        let start = self.at;
        let (line, column) = self.lines.position(self.text, start);
        let groups = if has_results { self.list("=", Self::result_group)? } else { Vec::new() };
        if self.peek() != Some(b'"') {
            return self.error("expected an op in generic form, with its name in quotes");
        }
        let mut op = Op::new(self.identifier()?);
        self.expect("(")?;
        let uses = self.list(")", Self::operand)?;
        if self.eat("[") {
            op.successors = self.list("]", Self::successor)?;
        }
        if self.eat("<") {
            op.properties = self.properties()?;
        }
        if self.eat("(") {
            op.regions = self.list(")", |reader| reader.nested(Self::region))?;
        }
        if self.peek() == Some(b'{') {
            op.attributes = self.dict()?;
        }
        self.expect(":")?;
        let (inputs, results) = &*self.op_signature()?;
        let named = groups.iter().fold(0_usize, |count, group| count.saturating_add(group.1));
        if inputs.len() != uses.len() || (has_results && results.len() != named) {
            return self.error_at(start, "the op's type does not match its operands and results");
        }
        op.operands = uses.into_iter().zip(inputs).map(|(used, ty)| self.use_value(used, ty)).collect::<Result<_>>()?;
        let mut keys = groups.into_iter().flat_map(|(name, count)| (0..count).map(move |number| (name, number)));
        for ty in results.iter().cloned() {
            op.results.push(match keys.next() {
                Some(key) => self.define_value(key, ty, start)?,
                None => self.module.new_value(ty),
            });
        }
        op.loc = self.trailing_loc()?.unwrap_or(Loc { file: None, line, column });
        Ok(op)
    }

    /// Properties that are no dictionary are kept under the empty name.
    fn properties(&mut self) -> Result<Dict> {
        let properties = match self.attr()? {
            Attr::Dict(dict) => dict,
            other => Dict::from_iter([("".into(), other)]),
        };
        self.expect(">")?;
        Ok(properties)
    }

    fn name_after(&mut self, sigil: u8, what: &str) -> Result<&'t str> {
        if self.peek() == Some(sigil) { self.sigil_name() } else { self.error(format!("expected {what}")) }
    }

    fn result_group(&mut self) -> Result<(&'t str, usize)> {
        let name = self.name_after(b'%', "a value")?;
        Ok((name, if self.eat(":") { self.i64()?.unsigned_abs() as usize } else { 1 }))
    }

    fn operand(&mut self) -> Result<(Key<'t>, usize)> {
        let name = self.name_after(b'%', "a value")?;
        let offset = self.at - name.len();
        Ok(((name, if self.eat("#") { self.i64()?.unsigned_abs() as usize } else { 0 }), offset))
    }

    fn successor(&mut self) -> Result<usize> {
        let name = self.name_after(b'^', "a block")?;
        self.scopes.successors.push((name, self.at - name.len()));
        Ok(self.scopes.successors.len() - 1)
    }

    fn use_value(&mut self, (key, offset): (Key<'t>, usize), ty: &Type) -> Result<ValueId> {
        let known = self.scopes.visible.get(&key).or_else(|| self.scopes.awaited.get(&key).map(|awaited| &awaited.0));
        match known {
            Some(&value) => self.ensure_type(key, value, ty, offset),
            None => {
                let value = self.module.new_value(ty.clone());
                self.scopes.awaited.insert(key, (value, offset));
                Ok(value)
            }
        }
    }

    fn define_value(&mut self, key: Key<'t>, ty: Type, offset: usize) -> Result<ValueId> {
        let awaited = if self.scopes.awaited.is_empty() { None } else { self.scopes.awaited.remove(&key) };
        let value = match awaited {
            Some((value, _)) => self.ensure_type(key, value, &ty, offset)?,
            None => self.module.new_value(ty),
        };
        let hidden = self.scopes.visible.insert(key, value);
        if let Some(defined) = self.scopes.defined.last_mut() {
            defined.push((key, hidden));
        }
        Ok(value)
    }

    fn ensure_type(&mut self, key: Key, value: ValueId, ty: &Type, offset: usize) -> Result<ValueId> {
        let earlier = self.module.type_of(value);
        if earlier == ty {
            return Ok(value);
        }
        self.error_at(offset, format!("`{}` has the type {ty} here, and {earlier} elsewhere", key.0))
    }

    pub(super) fn check_uses(&mut self) -> Result<()> {
        let values = self.scopes.awaited.iter().map(|(key, awaited)| (key.0, awaited.1));
        match values.chain(self.scopes.successors.iter().copied()).min_by_key(|&(_, offset)| offset) {
            Some((name, offset)) => self.error_at(offset, format!("`{name}` is not defined")),
            None => Ok(()),
        }
    }

    fn region(&mut self) -> Result<Region> {
        self.expect("{")?;
        self.scopes.enter();
        let first_successor = self.scopes.successors.len();
        let mut blocks = Vec::new();
        let mut labels = FxHashMap::default();
        while !self.eat("}") {
            let mut block = Block::default();
            if self.peek() == Some(b'^') {
                labels.insert(self.sigil_name()?, blocks.len());
                if self.eat("(") {
                    block.arguments = self.list(")", Self::block_argument)?;
                }
                self.expect(":")?;
            }
            while !matches!(self.peek(), Some(b'^' | b'}')) {
                block.ops.push(self.op()?);
            }
            blocks.push(block);
        }
        for successor in blocks.iter_mut().flat_map(|block| &mut block.ops).flat_map(|op| &mut op.successors) {
            let (name, offset) = self.scopes.successors[*successor];
            match labels.get(name) {
                Some(&position) => *successor = position,
                None => return self.error_at(offset, format!("`{name}` is not defined")),
            }
        }
        self.scopes.successors.truncate(first_successor);
        self.scopes.leave();
        Ok(Region { blocks })
    }

    fn block_argument(&mut self) -> Result<ValueId> {
        let (key, offset) = self.operand()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.trailing_loc()?;
        self.define_value(key, ty, offset)
    }

    fn trailing_loc(&mut self) -> Result<Option<Loc>> {
        if !self.eat("loc(") {
            return Ok(None);
        }
        // Steps back to the opening bracket.
        self.at -= 1;
        let mut text = self.bracketed()?;
        // Follows the first alias of each location until one holds a position.
        for _ in 0..MAX_NESTING {
            if let Some((file, line, column)) = first_position(text) {
                let unescaped = if file.contains('\\') { unescape(file) } else { None };
                let file = unescaped.map_or_else(|| self.name(file), |bytes| String::from_utf8_lossy(&bytes).into());
                return Ok(Some(Loc { file: Some(file), line, column }));
            }
            match text.split(['(', ')', '[', ']', ',', ' ']).find_map(|word| self.loc_aliases.get(word)) {
                Some(definition) => text = definition,
                None => break,
            }
        }
        Ok(None)
    }
}

/// The first `"file":line:column` in a location.
fn first_position(loc: &str) -> Option<(&str, u32, u32)> {
    let (before, after) = loc.split_once("\":")?;
    let mut numbers = after.split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
    let (_, file) = before.rsplit_once('"')?;
    let line = numbers.next().flatten()?;
    let column = numbers.next().flatten().unwrap_or(0);
    Some((file, line, column))
}
