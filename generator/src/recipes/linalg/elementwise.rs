//! The named ops that apply one function to each element, and `linalg.elementwise`, which has it as its `kind`.

use super::structure::{Structure, for_type, identity};
use super::{Chain, MAX_LANES};
use crate::builder::Builder;
use crate::recipes::payload::Payload;
use crate::recipes::scalars::is_float;
use crate::schedule::Structured;
use plumb_ir::AffineExpr::Dim;
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

#[derive(Clone, Copy)]
pub(super) struct Function {
    /// The name of its named op, or empty if it has none.
    name: &'static str,
    kind: &'static str,
    inputs: usize,
    /// The op of its region for integers and for floats, which is empty if it does not take them.
    bodies: [&'static str; 2],
}

const fn row(name: &'static str, kind: &'static str, inputs: usize, bodies: [&'static str; 2]) -> Function {
    Function { name, kind, inputs, bodies }
}

const EXACT: [Function; 17] = [
    row("add", "add", 2, ["arith.addi", "arith.addf"]),
    row("sub", "sub", 2, ["arith.subi", "arith.subf"]),
    row("mul", "mul", 2, ["arith.muli", "arith.mulf"]),
    row("div", "div", 2, ["arith.divsi", "arith.divf"]),
    row("div_unsigned", "div_unsigned", 2, ["arith.divui", ""]),
    row("max", "max_signed", 2, ["arith.maxsi", "arith.maximumf"]),
    row("min", "min_signed", 2, ["arith.minsi", "arith.minimumf"]),
    row("", "max_unsigned", 2, ["arith.maxui", ""]),
    row("", "min_unsigned", 2, ["arith.minui", ""]),
    row("select", "select", 3, ["arith.select", "arith.select"]),
    row("square", "square", 1, ["", "arith.mulf"]),
    row("abs", "abs", 1, ["", "math.absf"]),
    row("negf", "negf", 1, ["", "arith.negf"]),
    row("ceil", "ceil", 1, ["", "math.ceil"]),
    row("floor", "floor", 1, ["", "math.floor"]),
    row("round", "round", 1, ["", "math.round"]),
    row("reciprocal", "reciprocal", 1, ["", "arith.divf"]),
];

/// `sqrt` is exact, but would fill a chain with NaNs.
const APPROXIMATE: [Function; 7] = [
    row("exp", "exp", 1, ["", "math.exp"]),
    row("log", "log", 1, ["", "math.log"]),
    row("sqrt", "sqrt", 1, ["", "math.sqrt"]),
    row("rsqrt", "rsqrt", 1, ["", "math.rsqrt"]),
    row("tanh", "tanh", 1, ["", "math.tanh"]),
    row("erf", "erf", 1, ["", "math.erf"]),
    row("powf", "powf", 2, ["", "math.powf"]),
];

/// Those of the named ops, without the dialect.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    EXACT.iter().chain(&APPROXIMATE).map(|function| function.name).filter(|name| !name.is_empty())
}

impl Function {
    /// Draws a function that is exact and takes these elements.
    pub fn draw(b: &mut Builder, element: &Type) -> Self {
        let suited: Vec<Self> =
            EXACT.into_iter().filter(|function| !for_type(function.bodies, element).is_empty()).collect();
        b.one_of(&suited)
    }

    pub fn structure(&self, name: &str, b: &mut Builder, chain: &Chain) -> Structure {
        let loops = chain.loops(b);
        let maps = vec![identity(loops.len()); self.inputs + 1];
        let mut structure = Structure::new(name, loops, maps, &chain.element);
        structure.is_partial = self.kind.starts_with("div") && !is_float(&chain.element);
        if self.kind == "select" {
            structure.elements[0] = Type::I1;
        }
        structure
    }

    pub fn apply(&self, b: &mut Builder, payload: &mut Payload, arguments: &[ValueId]) -> Vec<ValueId> {
        let ty = b.ty(arguments[arguments.len() - 1]);
        let operands = match (self.kind, &ty) {
            ("square", _) => vec![arguments[0]; 2],
            ("reciprocal", Type::Float(kind)) => {
                let one = Op::new("arith.constant").with("value", Attr::Number(kind.encode(1.0), ty.clone()));
                vec![payload.add(b, one, &ty), arguments[0]]
            }
            _ => arguments[..self.inputs].to_vec(),
        };
        vec![payload.add(b, Op::new(for_type(self.bodies, &ty)).with_operands(&operands), &ty)]
    }

    fn write_named(&self, b: &mut Builder, chain: &mut Chain) -> Option<()> {
        if self.name.is_empty() {
            return self.write_by_kind(b, chain);
        }
        let structure = self.structure(self.name, b, chain);
        chain.write(b, structure, |b, payload, arguments| self.apply(b, payload, arguments))
    }

    /// Sets the attributes with which a `linalg.elementwise` applies this function.
    fn with_kind(&self, mut structure: Structure) -> Structure {
        let maps = structure.maps_attr();
        let kind = Attr::opaque(&format!("#linalg.elementwise_kind<{}>", self.kind));
        structure.op = structure.op.with("kind", kind).with("indexing_maps", maps);
        structure
    }

    /// Writes a `linalg.elementwise`, whose maps may transpose and broadcast the inputs.
    fn write_by_kind(&self, b: &mut Builder, chain: &mut Chain) -> Option<()> {
        let mut structure = self.structure("elementwise", b, chain);
        let rank = structure.loops.len();
        for map in &mut structure.maps[..self.inputs] {
            match b.below(6) {
                0 => *map = b.permutation(rank).into_iter().map(Dim).collect(),
                1 if rank > 1 => {
                    map.remove(b.below(rank));
                }
                _ => {}
            }
        }
        chain.write(b, self.with_kind(structure), |b, payload, arguments| self.apply(b, payload, arguments))
    }
}

pub(super) fn named(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    Function::draw(b, &chain.element).write_named(b, chain)
}

pub(super) fn by_kind(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    Function::draw(b, &chain.element).write_by_kind(b, chain)
}

/// A function of a tensor of small numbers, of whose result one element is compared with bounds.
pub(in crate::recipes) fn approximate(b: &mut Builder) -> Option<()> {
    if !b.tensors || b.lanes().len() > MAX_LANES {
        return None;
    }
    let element = Type::Float(b.one_of(&[FloatKind::F32, FloatKind::F64]));
    let shape = [b.between(1..=3), b.between(1..=3)];
    let function = b.one_of(&APPROXIMATE);
    let inputs = (0..function.inputs).map(|_| b.small_tensor(&shape, &element)).collect::<Option<Vec<_>>>()?;
    let name = if b.one_in(3) { "elementwise" } else { function.name };
    let mut structure = Structure::new(name, shape.into(), vec![identity(2); function.inputs + 1], &element);
    if name == "elementwise" {
        structure = function.with_kind(structure);
    } else if b.one_in(3) {
        structure = structure.generalized();
    }
    let arguments: Vec<ValueId> = structure.elements.iter().map(|ty| b.module.new_value(ty.clone())).collect();
    let mut payload = Payload::default();
    let yielded = function.apply(b, &mut payload, &arguments);
    let loops = shape.map(|size| (size, false)).into();
    let structured = Structured { argument: arguments[0], loops, operands: arguments.len(), on_tensors: true };
    let body = payload.block(b, arguments, "linalg.yield", &yielded);
    let sizes = b.mostly_static(&shape);
    let output = b.empty_tensor(&sizes, &element)?;
    let op = structure.op.with_segments(&[&inputs, &[output]]).with_regions(vec![body.into()]);
    let result = b.roughly(|b| b.emit(op, b.ty(output)))?;
    b.structured.push(structured);
    b.observe_element_roughly(result)
}

/// A `linalg.softmax`, which only a schedule lowers.
pub(in crate::recipes) fn softmax(b: &mut Builder) -> Option<()> {
    if !b.tensors || !b.has_schedule || b.lanes().len() > MAX_LANES {
        return None;
    }
    let element = Type::Float(FloatKind::F32);
    let shape: Vec<i64> = (0..b.between(1..=3)).map(|_| b.between(1..=3)).collect();
    let input = b.small_tensor(&shape, &element)?;
    let output = b.emit(Op::new("tensor.empty"), b.ty(input))?;
    let dim = Attr::i64(b.below(shape.len()) as i64);
    let op = Op::new("linalg.softmax").with_operands(&[input, output]).with("dimension", dim);
    let result = b.roughly(|b| b.emit(op, b.ty(input)))?;
    b.observe_element_roughly(result)
}
