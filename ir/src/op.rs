//! Ops, blocks, regions and the module that owns their values.

use crate::{Attr, Dict, FunctionType, Name, Type};

/// An SSA value. Its number is unique within a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);

#[derive(Clone, Debug)]
pub struct Module {
    /// The `builtin.module` op. It always has one region with one block.
    pub(crate) root: Op,
    pub(crate) types: Vec<Type>,
    /// Alias definitions, which opaque types and attributes may refer to.
    pub(crate) aliases: String,
    /// The `{-# … #-}` sections.
    pub(crate) metadata: String,
}

#[derive(Clone, Debug)]
pub struct Op {
    pub name: Name,
    pub operands: Vec<ValueId>,
    pub results: Vec<ValueId>,
    /// Positions of blocks in the enclosing region.
    pub successors: Vec<usize>,
    /// The inherent attributes, written `<{…}>`.
    pub properties: Dict,
    /// The discardable attributes, written `{…}`.
    pub attributes: Dict,
    pub regions: Vec<Region>,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub arguments: Vec<ValueId>,
    pub ops: Vec<Op>,
}

/// The first file position in an op's `loc(…)`, or else where the op stands in the text that was read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loc {
    /// `None` for the text that was read.
    pub file: Option<Name>,
    /// Counts from 1. It is 0 for an op that was built, not read.
    pub line: u32,
    pub column: u32,
}

impl ValueId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Default for Module {
    fn default() -> Self {
        let root = Op::new("builtin.module").with_regions(vec![Block::default().into()]);
        Self { root, types: Vec::new(), aliases: String::new(), metadata: String::new() }
    }
}

impl Module {
    pub fn new_value(&mut self, ty: Type) -> ValueId {
        self.types.push(ty);
        ValueId(self.types.len() as u32 - 1)
    }

    pub fn type_of(&self, value: ValueId) -> &Type {
        &self.types[value.index()]
    }

    /// Gives each value the type that `change` makes of its own.
    pub fn retype(&mut self, mut change: impl FnMut(&Type) -> Type) {
        for ty in &mut self.types {
            *ty = change(ty);
        }
    }

    pub fn set_type(&mut self, value: ValueId, ty: Type) {
        self.types[value.index()] = ty;
    }

    /// Sets a discardable attribute of the module itself.
    pub fn annotate(&mut self, name: &str, attr: Attr) {
        self.root.attributes.set(name, attr);
    }

    pub fn remove_annotation(&mut self, name: &str) {
        self.root.attributes.remove(name);
    }

    /// Whether any op inside the module is wanted.
    pub fn has(&self, wanted: impl Fn(&Op) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |op| found = found || wanted(op));
        found
    }

    /// The text that an alias such as `#sparse` stands for, which opaque types and attributes may name.
    pub fn alias(&self, name: &str) -> Option<&str> {
        self.aliases.lines().find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix('=')).map(str::trim)
    }

    pub fn value_count(&self) -> usize {
        self.types.len()
    }

    /// The `builtin.module` op itself.
    pub fn root(&self) -> &Op {
        &self.root
    }

    /// The functions, globals and other ops at the top level.
    pub fn body(&self) -> &[Op] {
        &self.root.regions[0].blocks[0].ops
    }

    pub fn body_mut(&mut self) -> &mut Vec<Op> {
        &mut self.root.regions[0].blocks[0].ops
    }

    /// The same module with other ops at the top level, which may use its values.
    pub fn with_body(&self, ops: Vec<Op>) -> Self {
        let Op { properties, attributes, loc, .. } = &self.root;
        let body = Block { arguments: Vec::new(), ops };
        let root = Op {
            properties: properties.clone(),
            attributes: attributes.clone(),
            loc: loc.clone(),
            ..Op::new("builtin.module")
        };
        Self {
            root: root.with_regions(vec![body.into()]),
            types: self.types.clone(),
            aliases: self.aliases.clone(),
            metadata: self.metadata.clone(),
        }
    }

    pub fn symbol(&self, name: &str) -> Option<&Op> {
        self.root.symbol(name)
    }

    /// Visits every op inside the module, each before the ops in its regions.
    pub fn walk<'m>(&'m self, visit: &mut impl FnMut(&'m Op)) {
        self.body().iter().for_each(|op| op.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        self.body_mut().iter_mut().for_each(|op| op.walk_mut(visit));
    }

    /// Gives a symbol another name, where it is defined and wherever it is referred to.
    pub fn rename_symbol(&mut self, old: &str, new: &str) {
        let renamed = |(key, attr): &(Name, Attr)| match attr {
            Attr::Symbol(name) if **name == *old => (key.clone(), Attr::Symbol(new.into())),
            Attr::Opaque(text) if attr.as_nested_symbol().is_some_and(|[outer, _]| outer == old) => {
                (key.clone(), Attr::opaque(&text.replacen(old, new, 1)))
            }
            _ if &**key == "sym_name" && attr.as_str() == Some(old) => (key.clone(), Attr::string(new)),
            _ => (key.clone(), attr.clone()),
        };
        self.walk_mut(&mut |op| {
            for attrs in [&mut op.properties, &mut op.attributes] {
                *attrs = attrs.entries().iter().map(renamed).collect();
            }
        });
    }

    /// Adds the ops of another module after its own, and takes over that one's attributes.
    pub fn append(&mut self, mut other: Self) {
        let shift = |value: &mut ValueId| value.0 += self.types.len() as u32;
        other.walk_mut(&mut |op| {
            op.operands.iter_mut().chain(&mut op.results).for_each(shift);
            op.blocks_mut().flat_map(|block| &mut block.arguments).for_each(shift);
        });
        for (name, attr) in other.root.attributes.entries() {
            self.annotate(name, attr.clone());
        }
        self.body_mut().append(other.body_mut());
        self.types.append(&mut other.types);
        if self.metadata.is_empty() {
            self.metadata = other.metadata;
        }
    }

    pub fn op_count(&self) -> usize {
        let mut count = 0;
        self.walk(&mut |_| count += 1);
        count
    }
}

impl Op {
    pub fn new(name: impl Into<Name>) -> Self {
        Self {
            name: name.into(),
            operands: Vec::new(),
            results: Vec::new(),
            successors: Vec::new(),
            properties: Dict::default(),
            attributes: Dict::default(),
            regions: Vec::new(),
            loc: Loc::default(),
        }
    }

    pub fn with_operands(mut self, operands: &[ValueId]) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Sets the operands from groups of variable size, and records the sizes.
    pub fn with_segments(mut self, segments: &[&[ValueId]]) -> Self {
        self.operands = segments.concat();
        self.with("operandSegmentSizes", Attr::Ints(32, segments.iter().map(|group| group.len() as i64).collect()))
    }

    pub fn with_regions(mut self, regions: Vec<Region>) -> Self {
        self.regions = regions;
        self
    }

    /// Sets an inherent attribute.
    pub fn with(mut self, name: &str, attr: Attr) -> Self {
        self.properties.set(name, attr);
        self
    }

    /// Looks among the discardable attributes too, where ops without properties keep their inherent ones.
    pub fn attr(&self, name: &str) -> Option<&Attr> {
        self.properties.get(name).or_else(|| self.attributes.get(name))
    }

    pub fn dialect(&self) -> &str {
        self.name.split_once('.').map_or("", |parts| parts.0)
    }

    pub fn symbol_name(&self) -> Option<&str> {
        self.attr("sym_name")?.as_str()
    }

    /// The type of a `func.func`.
    pub fn signature(&self) -> Option<&FunctionType> {
        if let Attr::Type(Type::Function(signature)) = self.attr("function_type")? { Some(signature) } else { None }
    }

    /// Whether it is a function with a body, of any dialect.
    pub fn defines_function(&self) -> bool {
        self.attr("function_type").is_some() && self.blocks().next().is_some()
    }

    /// The op of this name in its own symbol table.
    pub fn symbol(&self, name: &str) -> Option<&Op> {
        self.blocks().flat_map(|block| &block.ops).find(|op| op.symbol_name() == Some(name))
    }

    /// The last word of an attribute of an enumeration, such as `x` in `#gpu<dim x>`.
    pub fn keyword(&self, name: &str) -> Option<&str> {
        self.attr(name)?.keywords().last()
    }

    /// One group of operands, as `operandSegmentSizes` divides them.
    pub fn segment(&self, index: usize) -> Option<&[ValueId]> {
        let sizes = self.attr("operandSegmentSizes")?.as_ints()?;
        let start = usize::try_from(sizes.get(..index)?.iter().sum::<i64>()).ok()?;
        let length = usize::try_from(*sizes.get(index)?).ok()?;
        self.operands.get(start..)?.get(..length)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flat_map(|region| &region.blocks)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.regions.iter_mut().flat_map(|region| &mut region.blocks)
    }

    /// Visits this op, and then every op in its regions.
    pub fn walk<'m>(&'m self, visit: &mut impl FnMut(&'m Op)) {
        visit(self);
        self.blocks().flat_map(|block| &block.ops).for_each(|op| op.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        visit(self);
        self.blocks_mut().flat_map(|block| &mut block.ops).for_each(|op| op.walk_mut(visit));
    }

    /// The symbols that this op and everything in its regions refer to.
    pub fn symbols_named(&self) -> Vec<Name> {
        let mut names = Vec::new();
        self.walk(&mut |op| {
            let attrs = op.properties.entries().iter().chain(op.attributes.entries());
            names.extend(attrs.filter_map(|(_, attr)| match attr {
                Attr::Symbol(name) => Some(name.clone()),
                other => other.as_nested_symbol().map(|[outer, _]| outer.into()),
            }));
        });
        names
    }

    /// The values that this op and everything in its regions define.
    pub fn definitions(&self) -> Vec<ValueId> {
        let mut values = Vec::new();
        self.walk(&mut |op| {
            values.extend(&op.results);
            values.extend(op.blocks().flat_map(|block| &block.arguments));
        });
        values
    }

    /// The values from outside that this op or anything in its regions uses, in order of first use.
    pub fn free_values(&self) -> Vec<ValueId> {
        let mut seen: rustc_hash::FxHashSet<ValueId> = self.definitions().into_iter().collect();
        let mut values = Vec::new();
        self.walk(&mut |op| {
            for &operand in &op.operands {
                if seen.insert(operand) {
                    values.push(operand);
                }
            }
        });
        values
    }
}

impl From<Block> for Region {
    fn from(block: Block) -> Self {
        Self { blocks: vec![block] }
    }
}
