//! One function of a module, with what the edits need in order to find their way in it and to keep it whole.

use fastrand::Rng;
use plumb_ir::{Attr, Block, DYNAMIC, Dense, Module, Op, Region, Type, ValueId};
use plumb_oracle::Int;
use std::rc::Rc;

pub(super) struct Editor<'r> {
    /// Its function at `position` is a placeholder until the editing ends.
    pub module: Module,
    position: usize,
    pub function: Op,
    pub random: &'r mut Rng,
}

/// Where an op stands, or where one is to be put.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Place {
    /// The path from the function inwards. Each step is the position of a block in its op, and of an op in that block.
    steps: Vec<(usize, usize)>,
}

impl Place {
    /// Its position in its block.
    pub fn index(&self) -> usize {
        self.steps.last().map_or(0, |step| step.1)
    }

    pub fn at(&self, index: usize) -> Self {
        let mut other = self.clone();
        if let Some((_, last)) = other.steps.last_mut() {
            *last = index;
        }
        other
    }

    pub fn next(&self) -> Self {
        self.at(self.index() + 1)
    }
}

/// MLIR derives the body and the maps of a named op of `linalg` from its name, and does not verify that they match.
pub(super) fn is_named_structured(op: &Op) -> bool {
    op.dialect() == "linalg"
        && !op.regions.is_empty()
        && !["generic", "map", "reduce"].contains(&&op.name["linalg.".len()..])
}

/// A constant of a scalar, a vector or a static tensor, whose elements have the bits that `element` gives.
pub(super) fn constant_of(ty: &Type, mut element: impl FnMut(&Type) -> u128) -> Option<Attr> {
    if !matches!(ty.element().width(), Some(1..=128)) {
        return None;
    }
    match ty {
        Type::MemRef(_) => None,
        Type::Tensor(_) | Type::Vector(_) => {
            if ty.shape()?.contains(&DYNAMIC) {
                return None;
            }
            Some(Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: vec![element(ty.element())] })))
        }
        _ => Some(Attr::Number(element(ty), ty.clone())),
    }
}

/// The bits of a small number in a scalar type.
pub(super) fn bits_of(number: i64, ty: &Type) -> u128 {
    match ty {
        Type::Float(kind) => kind.encode(number as f64),
        _ => Int::from_signed(number.into(), ty.width().unwrap_or(64)).unsigned(),
    }
}

fn collect(op: &Op, above: &mut Vec<(usize, usize)>, wanted: &dyn Fn(&Op, bool) -> bool, places: &mut Vec<Place>) {
    for (block_position, block) in op.blocks().enumerate() {
        for (index, inner) in block.ops.iter().enumerate() {
            above.push((block_position, index));
            if wanted(inner, index + 1 == block.ops.len()) {
                places.push(Place { steps: above.clone() });
            }
            if !is_named_structured(inner) {
                collect(inner, above, wanted, places);
            }
            above.pop();
        }
    }
}

impl<'r> Editor<'r> {
    /// `None` unless the op at this position of the module is a function with a body.
    pub fn new(mut module: Module, position: usize, random: &'r mut Rng) -> Option<Self> {
        let function = module.body_mut().get_mut(position).filter(|op| op.defines_function())?;
        let function = std::mem::replace(function, Op::new("placeholder"));
        Some(Self { module, position, function, random })
    }

    /// The module, in which the function has the type of its arguments and of what it returns.
    pub fn finish(mut self) -> Module {
        if let Some(declared) = self.function.signature().cloned() {
            let types = |values: &[ValueId]| values.iter().map(|&value| self.module.type_of(value).clone()).collect();
            let inputs: Vec<Type> = types(self.arguments());
            let results = self.function.blocks().find_map(|block| block.ops.last().filter(|op| is_return(op)));
            let results: Vec<Type> = results.map_or(declared.results.clone(), |exit| types(&exit.operands));
            for (name, count) in [("arg_attrs", inputs.len()), ("res_attrs", results.len())] {
                if let Some(mut attrs) = self.function.attr(name).and_then(Attr::as_array).map(<[_]>::to_vec) {
                    attrs.resize(count, Attr::Dict(Default::default()));
                    self.function.properties.set(name, Attr::Array(attrs.into()));
                }
            }
            self.function.properties.set("function_type", Attr::Type(Type::function(inputs, results)));
        }
        self.module.body_mut()[self.position] = self.function;
        self.module
    }

    pub fn type_of(&self, value: ValueId) -> &Type {
        self.module.type_of(value)
    }

    pub fn arguments(&self) -> &[ValueId] {
        self.function.blocks().next().map_or(&[], |entry| &entry.arguments)
    }

    /// One of the ops that are wanted. The closure is also told whether the op ends its block.
    pub fn pick(&mut self, wanted: impl Fn(&Module, &Op, bool) -> bool) -> Option<Place> {
        let mut places = Vec::new();
        collect(&self.function, &mut Vec::new(), &|op, is_last| wanted(&self.module, op, is_last), &mut places);
        self.random.choice(places)
    }

    /// Any op that does not end its block.
    pub fn pick_statement(&mut self) -> Option<Place> {
        self.pick(|_, _, is_last| !is_last)
    }

    /// The blocks around a place, from the outermost in, each with the position that leads there.
    fn blocks_around(&self, place: &Place) -> Vec<(&Op, &Block, usize)> {
        let mut owner = &self.function;
        let mut blocks = Vec::new();
        for &(position, index) in &place.steps {
            let block = owner.blocks().nth(position).expect("a place is in the function");
            blocks.push((owner, block, index));
            owner = block.ops.get(index).unwrap_or(owner);
        }
        blocks
    }

    pub fn block(&self, place: &Place) -> &Block {
        self.blocks_around(place).pop().expect("a place has a step").1
    }

    pub fn region(&self, place: &Place) -> &Region {
        let (owner, block, _) = self.blocks_around(place).pop().expect("a place has a step");
        region_of(owner, block)
    }

    pub fn block_mut(&mut self, place: &Place) -> &mut Block {
        let (&(last, _), above) = place.steps.split_last().expect("a place has a step");
        let mut owner = &mut self.function;
        for &(position, index) in above {
            owner = &mut owner.blocks_mut().nth(position).expect("a place is in the function").ops[index];
        }
        owner.blocks_mut().nth(last).expect("a place is in the function")
    }

    pub fn op(&self, place: &Place) -> &Op {
        &self.block(place).ops[place.index()]
    }

    pub fn op_mut(&mut self, place: &Place) -> &mut Op {
        &mut self.block_mut(place).ops[place.index()]
    }

    /// The values that an op in this place can use.
    pub fn available(&self, place: &Place) -> Vec<ValueId> {
        let mut values = Vec::new();
        for (owner, block, index) in self.blocks_around(place) {
            let entry = &region_of(owner, block).blocks[0];
            let dominating = (!std::ptr::eq(entry, block)).then_some((entry, entry.ops.len()));
            for (block, end) in dominating.into_iter().chain([(block, index)]) {
                values.extend(&block.arguments);
                values.extend(block.ops[..end].iter().flat_map(|op| &op.results));
            }
        }
        values
    }

    /// One of the available values whose type is wanted.
    pub fn pick_value(&mut self, place: &Place, wanted: impl Fn(&Type) -> bool) -> Option<ValueId> {
        let mut values = self.available(place);
        values.retain(|&value| wanted(self.type_of(value)));
        self.random.choice(values)
    }

    /// Inserts an op at `place`, and moves `place` past it.
    pub fn insert(&mut self, place: &mut Place, op: Op) {
        self.block_mut(place).ops.insert(place.index(), op);
        *place = place.next();
    }

    /// Inserts an op with one new result, and gives that.
    pub fn emit(&mut self, place: &mut Place, op: Op, ty: Type) -> ValueId {
        let result = self.module.new_value(ty);
        self.insert(place, Op { results: vec![result], ..op });
        result
    }

    pub fn remove(&mut self, place: &Place) -> Op {
        self.block_mut(place).ops.remove(place.index())
    }

    pub fn add_argument(&mut self, ty: Type) -> ValueId {
        let argument = self.module.new_value(ty);
        if let Some(entry) = self.function.blocks_mut().next() {
            entry.arguments.push(argument);
        }
        argument
    }

    /// Makes the function return one more value, which has to be defined in its entry block.
    pub fn add_result(&mut self, value: ValueId) {
        let exits = self.function.blocks_mut().filter_map(|block| block.ops.last_mut());
        for exit in exits.filter(|op| is_return(op)) {
            exit.operands.push(value);
        }
    }

    pub fn is_in_entry_block(place: &Place) -> bool {
        matches!(place.steps[..], [(0, _)])
    }

    pub fn constant(&mut self, place: &mut Place, number: i64, ty: &Type) -> Option<ValueId> {
        let value = constant_of(ty, |element| bits_of(number, element))?;
        Some(self.emit(place, Op::new("arith.constant").with("value", value), ty.clone()))
    }

    /// A value of this type: an available one, a new constant or a new argument.
    pub fn value_of(&mut self, place: &mut Place, ty: &Type) -> ValueId {
        let number = if *ty == Type::Index { self.random.i64(0..3) } else { self.random.i64(-2..5) };
        let value = match self.random.u8(..4) {
            0 => None,
            1 => self.constant(place, number, ty),
            _ => self.pick_value(place, |own| own == ty),
        };
        value.unwrap_or_else(|| self.add_argument(ty.clone()))
    }

    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        self.function.walk_mut(&mut |op| replace(&mut op.operands, old, new));
    }

    /// Replaces only the uses in the op at `place` and in the later ops of its block.
    pub fn replace_uses_from(&mut self, place: &Place, old: ValueId, new: ValueId) {
        for op in &mut self.block_mut(place).ops[place.index()..] {
            op.walk_mut(&mut |op| replace(&mut op.operands, old, new));
        }
    }
}

fn region_of<'o>(owner: &'o Op, block: &Block) -> &'o Region {
    let has_it = |region: &&Region| region.blocks.iter().any(|other| std::ptr::eq(other, block));
    owner.regions.iter().find(has_it).expect("the block is one of the op's")
}

fn replace(values: &mut [ValueId], old: ValueId, new: ValueId) {
    for value in values {
        if *value == old {
            *value = new;
        }
    }
}

fn is_return(op: &Op) -> bool {
    op.name.ends_with(".return")
}
