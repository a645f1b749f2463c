//! Edits of a function of one block, which keep it together with its input.

use plumb_ir::{Attr, Block, Module, Op, Type, ValueId};
use plumb_oracle::{Input, InputValue};

#[derive(Clone)]
pub(super) struct Function {
    /// The module, in which the function still has the body that it came with.
    module: Module,
    name: String,
    body: Block,
    /// A value for each argument of the body.
    pub input: Input,
}

impl Function {
    pub fn new(module: &Module, name: &str, input: &Input) -> Option<Self> {
        let [body] = &module.symbol(name)?.regions.first()?.blocks[..] else { return None };
        Some(Self { module: module.clone(), name: name.into(), body: body.clone(), input: input.clone() })
    }

    pub fn type_of(&self, value: ValueId) -> &Type {
        self.module.type_of(value)
    }

    pub fn results(&self) -> &[ValueId] {
        self.body.ops.last().map_or(&[], |exit| &exit.operands)
    }

    /// The tensors that the ops of the body compute from something, in order.
    pub fn tensors(&self) -> Vec<ValueId> {
        let computing = self.body.ops.iter().filter(|op| !op.free_values().is_empty());
        let values = computing.flat_map(|op| op.results.iter().copied());
        values.filter(|&value| matches!(self.type_of(value), Type::Tensor(_))).collect()
    }

    /// Each result of an op, at any depth, with each operand of that op which could stand for it.
    pub fn shortcuts(&self) -> Vec<[ValueId; 2]> {
        let mut pairs = Vec::new();
        let mut visit = |op: &Op| {
            for &result in &op.results {
                let alike = op.operands.iter().filter(|&&operand| self.type_of(operand) == self.type_of(result));
                pairs.extend(alike.map(|&operand| [result, operand]));
            }
        };
        self.body.ops.iter().for_each(|op| op.walk(&mut visit));
        pairs
    }

    pub fn uses(&self, value: ValueId) -> bool {
        self.body.uses(value)
    }

    /// With this value as its only result.
    pub fn returning(&self, value: ValueId) -> Self {
        let mut edited = self.clone();
        if let Some(exit) = edited.body.ops.last_mut() {
            exit.operands = vec![value];
        }
        edited.pruned()
    }

    /// With a new argument in place of a value.
    pub fn taking(&self, value: ValueId, contents: InputValue) -> Self {
        let mut edited = self.clone();
        let argument = edited.module.new_value(self.type_of(value).clone());
        edited.body.arguments.push(argument);
        edited.input.0.push(contents);
        edited.replacing(value, argument)
    }

    /// With one value used wherever another was.
    pub fn replacing(&self, old: ValueId, new: ValueId) -> Self {
        let mut edited = self.clone();
        let mut rename = |op: &mut Op| {
            for operand in op.operands.iter_mut().filter(|operand| **operand == old) {
                *operand = new;
            }
        };
        edited.body.ops.iter_mut().for_each(|op| op.walk_mut(&mut rename));
        edited.pruned()
    }

    /// Without the ops and the arguments that nothing uses.
    fn pruned(mut self) -> Self {
        self.body.remove_unused_ops();
        let arguments = std::mem::take(&mut self.body.arguments).into_iter().zip(self.input.0);
        let (arguments, values) = arguments.filter(|&(argument, _)| self.body.uses(argument)).unzip();
        self.body.arguments = arguments;
        Self { input: Input(values), ..self }
    }

    /// The module with the function as it is now.
    pub fn module(&self) -> Module {
        let types = |values: &[ValueId]| values.iter().map(|&value| self.type_of(value).clone()).collect();
        let ty = Type::function(types(&self.body.arguments), types(self.results()));
        let mut module = self.module.clone();
        for function in module.body_mut().iter_mut().filter(|op| op.symbol_name() == Some(&self.name)) {
            // The lists of attributes have an entry for each argument and each result.
            let others = function.properties.entries().iter().filter(|entry| !entry.0.ends_with("_attrs"));
            function.properties = others.cloned().collect();
            function.properties.set("function_type", Attr::Type(ty.clone()));
            function.regions = vec![self.body.clone().into()];
        }
        module
    }
}
