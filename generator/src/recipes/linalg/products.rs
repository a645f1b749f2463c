//! The named products, convolutions and poolings. Each has the region and the maps that MLIR would give it.

use super::Chain;
use super::definitions::{CONVOLUTIONS, Definition, POOLINGS, PRODUCTS};
use super::structure::{Structure, for_type};
use crate::builder::Builder;
use crate::recipes::payload::Payload;
use plumb_ir::AffineExpr::{self, Binary, Dim};
use plumb_ir::{Attr, Dense, FloatKind, Op, Type, ValueId};
use std::rc::Rc;

/// The loops that no producer gives a size have about this many iterations between them.
const MOST_POINTS: i64 = 64;

/// How an op casts its inputs to the type of its output, and orders them.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Signed,
    Unsigned,
}

/// A named op, with what its region depends on.
pub(super) struct Product {
    pub structure: Structure,
    definition: Definition,
    sign: Sign,
}

fn draw_definition(b: &mut Builder) -> Definition {
    match b.below(12) {
        0 | 1 => PRODUCTS[0],
        2 | 3 => b.one_of(PRODUCTS),
        4..=6 => b.one_of(POOLINGS),
        7 => {
            // Most transformations know only these.
            let common =
                ["conv_1d_nwc_wcf", "conv_1d_ncw_fcw", "nwc_wc", "nhwc_hwcf", "nhwc_fhwc", "nchw_fchw", "nhwc_hwc"];
            let ending = b.one_of(&common);
            CONVOLUTIONS.iter().copied().find(|definition| definition.name.ends_with(ending)).unwrap_or(CONVOLUTIONS[0])
        }
        _ => b.one_of(CONVOLUTIONS),
    }
}

/// Sizes with which the last result is the first input, if it has that rank.
fn draw_loops(b: &mut Builder, chain: &Chain, count: usize, first_input: &[AffineExpr]) -> Vec<i64> {
    let mut loops = vec![None; count];
    let produced = chain.last.map(|last| b.least_sizes(last)).filter(|sizes| sizes.len() == first_input.len());
    for (index, size) in first_input.iter().zip(produced.unwrap_or_default()) {
        match index {
            Dim(dim) => loops[*dim] = Some(size.max(1)),
            Binary(_, position, offset) => {
                if let (Dim(position), Dim(offset)) = (&**position, &**offset) {
                    let window = b.between(1..=size.min(3));
                    loops[*offset] = Some(window);
                    loops[*position] = Some((size - window + 1).max(1));
                }
            }
            _ => {}
        }
    }
    let mut room = MOST_POINTS / loops.iter().flatten().product::<i64>().min(MOST_POINTS / 4);
    for dim in b.permutation(count) {
        if loops[dim].is_none() {
            let size = b.one_of(&[2, 1, 3, 2, 1, 4]).min(room);
            room /= size;
            loops[dim] = Some(size);
        }
    }
    loops.into_iter().flatten().collect()
}

/// The maps of a `linalg.contract`: each loop is one of a batch, of either input alone, or contracted.
fn contraction(b: &mut Builder) -> Vec<Vec<AffineExpr>> {
    // The two operands that a loop indexes: both inputs if it is contracted, or else one input and the output.
    const ROLES: [[usize; 2]; 3] = [[0, 1], [0, 2], [1, 2]];
    let mut maps = vec![Vec::new(); 3];
    let count = 2 + b.below(3);
    for (turn, dim) in b.permutation(count).into_iter().enumerate() {
        let is_batch = turn > 0 && b.one_in(5);
        let role = if turn < 3 { ROLES[turn] } else { b.one_of(&ROLES) };
        for (operand, map) in maps.iter_mut().enumerate() {
            if is_batch || role.contains(&operand) {
                map.insert(b.below(map.len() + 1), Dim(dim));
            }
        }
    }
    maps
}

/// Transposes the inputs of a `matmul` or its kin, or broadcasts one.
fn vary(b: &mut Builder, maps: &mut [Vec<AffineExpr>]) {
    if maps[0].len() == 3 && maps[2].len() == 3 && b.one_in(3) {
        maps[b.below(2)].remove(0);
        return;
    }
    for map in &mut maps[..2] {
        let rank = map.len();
        if b.one_in(2) {
            map.swap(rank - 2, rank - 1);
        }
    }
}

/// The types of the inputs and of the output. Where it can be, one of them is the chain's.
fn draw_types(b: &mut Builder, chain: &Chain, takes_only_integers: bool) -> (Type, Type) {
    let element = chain.element.clone();
    match element {
        Type::Int(..32, _) if takes_only_integers || b.one_in(3) => (element, Type::I32),
        _ if takes_only_integers => (Type::int(8), Type::I32),
        _ if !b.one_in(4) => (element.clone(), element),
        Type::Int(32.., _) => (Type::int(b.one_of(&[8, 16])), element),
        Type::Float(FloatKind::F32) if !b.is_model() => {
            (b.one_of(&[Type::Float(FloatKind::F16), Type::int(8)]), element)
        }
        Type::Float(FloatKind::F64) => (Type::Float(FloatKind::F32), element),
        _ => (element.clone(), element),
    }
}

/// The strides or the dilations, one for each window. With more windows they are smaller, to keep the input small.
fn draw_window_factors(b: &mut Builder, definition: Definition) -> Vec<i64> {
    let windows = definition.windows();
    if !definition.has_strides() || b.one_in(2) {
        return vec![1; windows];
    }
    (0..windows).map(|_| b.one_of(&[2, 1, 2, 3]).min(5 - windows as i64)).collect()
}

fn dense_i64s(numbers: &[i64]) -> Attr {
    let elements = numbers.iter().map(|&number| number as u128).collect();
    Attr::Dense(Rc::new(Dense { ty: Type::tensor(vec![numbers.len() as i64], Type::I64), elements }))
}

impl Product {
    pub fn draw(b: &mut Builder, chain: &Chain) -> Self {
        let definition = draw_definition(b);
        let strides = draw_window_factors(b, definition);
        let dilations = draw_window_factors(b, definition);
        let mut maps = definition.maps(&strides, &dilations);
        let mut name = definition.name;
        let carries_maps = matches!(name, "matmul" | "batch_matmul" | "batch_reduce_matmul");
        let is_varied = carries_maps && b.one_in(2) && !b.lacking.has(&format!("linalg.{name}"), "indexing_maps");
        if is_varied && b.one_in(2) {
            name = "contract";
            maps = contraction(b);
        } else if is_varied {
            vary(b, &mut maps);
        }
        let count =
            maps.iter().flatten().filter_map(|index| if let Dim(dim) = index { Some(dim + 1) } else { None }).max();
        let loops = draw_loops(b, chain, count.unwrap_or(0), &maps[0]);

        let takes_only_integers = definition.is_quantized() || name.ends_with("unsigned");
        let (input, output) = draw_types(b, chain, takes_only_integers);
        let mut structure = Structure::new(name, loops, maps, &input);
        structure.elements[2] = output;
        if definition.is_quantized() {
            // The two zero points are scalar inputs, which come before the output.
            structure.maps.splice(2..2, [Vec::new(), Vec::new()]);
            structure.elements.splice(2..2, [Type::I32, Type::I32]);
            structure.scalars = vec![2, 3];
        }
        if definition.has_strides() {
            structure.op = structure.op.with("strides", dense_i64s(&strides)).with("dilations", dense_i64s(&dilations));
        }
        let maps = structure.maps_attr();
        if is_varied {
            structure.op = structure.op.with("indexing_maps", maps);
        } else {
            // MLIR keeps the maps of a named op there, and the oracle reads them.
            structure.op.attributes.set("linalg.memoized_indexing_maps", maps);
        }
        let mut sign = if name.ends_with("unsigned") { Sign::Unsigned } else { Sign::Signed };
        if matches!(name, "matmul" | "contract") && b.one_in(6) {
            sign = Sign::Unsigned;
            structure.op = structure.op.with("cast", Attr::opaque("#linalg.type_fn<cast_unsigned>"));
        }
        Self { structure, definition, sign }
    }

    /// The writer of its region. With `odds`, each op there differs from the named op's once in so many times.
    pub fn region(&self, odds: Option<usize>) -> Body {
        Body { definition: self.definition, sign: self.sign, odds }
    }
}

pub(super) struct Body {
    definition: Definition,
    sign: Sign,
    odds: Option<usize>,
}

impl Body {
    /// Draws whether the next op differs from what the named op has.
    fn misses(&self, b: &mut Builder) -> bool {
        self.odds.is_some_and(|odds| b.one_in(odds))
    }

    fn perhaps_altered(&self, b: &mut Builder, payload: &mut Payload, value: ValueId) -> ValueId {
        if self.misses(b) { payload.unary(b, value) } else { value }
    }

    fn cast(&self, b: &mut Builder, payload: &mut Payload, value: ValueId, to: &Type) -> ValueId {
        let is_unsigned = (self.sign == Sign::Unsigned) != self.misses(b);
        let name = match (b.ty(value), to) {
            (from, _) if from == *to => return value,
            (Type::Float(_), _) => "arith.extf",
            (_, Type::Float(_)) if is_unsigned => "arith.uitofp",
            (_, Type::Float(_)) => "arith.sitofp",
            _ if is_unsigned => "arith.extui",
            _ => "arith.extsi",
        };
        payload.add(b, Op::new(name).with_operands(&[value]), to)
    }

    fn apply(&self, b: &mut Builder, payload: &mut Payload, name: &str, mut operands: [ValueId; 2]) -> ValueId {
        if self.misses(b) {
            operands.reverse();
        }
        payload.apply(b, name, &operands)
    }

    /// An input in the type of the output, less its zero point.
    fn factor(&self, b: &mut Builder, payload: &mut Payload, arguments: &[ValueId], input: usize) -> ValueId {
        let mut value = self.cast(b, payload, arguments[input], &b.ty(arguments[arguments.len() - 1]));
        if self.definition.is_quantized() {
            let point = if self.misses(b) { arguments[3 - input] } else { arguments[2 + input] };
            value = self.apply(b, payload, "arith.subi", [value, point]);
        }
        self.perhaps_altered(b, payload, value)
    }

    pub fn write(&self, b: &mut Builder, payload: &mut Payload, arguments: &[ValueId]) -> Vec<ValueId> {
        let name = self.definition.name;
        let sum = arguments[arguments.len() - 1];
        let ty = b.ty(sum);
        let mut term = self.factor(b, payload, arguments, 0);
        if !name.starts_with("pooling") {
            let other = self.factor(b, payload, arguments, 1);
            let product = if self.misses(b) { b.binary_op(&ty) } else { for_type(["arith.muli", "arith.mulf"], &ty) };
            term = self.apply(b, payload, product, [term, other]);
            term = self.perhaps_altered(b, payload, term);
        }
        let combiners = match (name.contains("_max"), name.contains("_min"), self.sign) {
            (true, _, Sign::Signed) => ["arith.maxsi", "arith.maximumf"],
            (true, _, Sign::Unsigned) => ["arith.maxui", "arith.maximumf"],
            (_, true, Sign::Signed) => ["arith.minsi", "arith.minimumf"],
            (_, true, Sign::Unsigned) => ["arith.minui", "arith.minimumf"],
            _ => ["arith.addi", "arith.addf"],
        };
        if self.misses(b) {
            return vec![super::generic::accumulate(b, payload, sum, term)];
        }
        vec![self.apply(b, payload, for_type(combiners, &ty), [sum, term])]
    }
}

pub(super) fn named(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let product = Product::draw(b, chain);
    let body = product.region(None);
    chain.write(b, product.structure, |b, payload, arguments| body.write(b, payload, arguments))
}
