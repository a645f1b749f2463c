//! Kernels on sparse tensors: dense ones are converted, go through a `linalg.generic`, and are printed as dense again.

use crate::builder::Builder;
use plumb_ir::{AffineMap, Attr, Block, Dense, Op, ShapedType, Type, ValueId};
use std::rc::Rc;

/// The loops that index each input, and then those of the output. A loop that the output lacks is a reduction.
const KERNELS: [(&[&[usize]], &[usize]); 12] = [
    (&[&[0, 1], &[1]], &[0]),
    (&[&[0, 1], &[1]], &[0]),
    (&[&[0, 1], &[0]], &[1]),
    (&[&[0, 2], &[2, 1]], &[0, 1]),
    (&[&[0, 1], &[0, 1]], &[0, 1]),
    (&[&[0, 1], &[1, 0]], &[0, 1]),
    (&[&[0], &[0]], &[0]),
    (&[&[0], &[0]], &[]),
    (&[&[0, 1]], &[]),
    (&[&[0, 1]], &[1]),
    (&[&[0, 1]], &[0, 1]),
    (&[&[0, 1, 2], &[2]], &[0, 1]),
];

/// The format of each level, with the dimensions in some order.
fn levels(b: &mut Builder, shape: &[i64]) -> Vec<String> {
    let order = if b.one_in(4) { b.permutation(shape.len()) } else { (0..shape.len()).collect() };
    if shape.len() == 2 && shape.iter().all(|size| size % 2 == 0) && b.one_in(6) {
        let blocks = ["d0 floordiv 2 : dense", "d1 floordiv 2 : compressed", "d0 mod 2 : dense", "d1 mod 2 : dense"];
        return blocks.map(String::from).into();
    }
    let mut formats: Vec<&str> = order.iter().map(|_| b.one_of(&["compressed", "dense"])).collect();
    match (&mut formats[..], b.below(6)) {
        ([.., rows, columns], 0 | 1) => {
            *rows = "compressed(nonunique)";
            *columns = b.one_of(&["singleton", "singleton(soa)"]);
        }
        ([.., last], 2) => *last = "loose_compressed",
        ([.., last], 3 | 4) => *last = "compressed",
        _ => {}
    }
    order.iter().zip(formats).map(|(dim, format)| format!("d{dim} : {format}")).collect()
}

/// The type of a dense tensor, with an encoding.
fn sparse_type(b: &mut Builder, dense: &Type) -> Option<Type> {
    let shape = dense.shape()?;
    let dims: Vec<String> = (0..shape.len()).map(|dim| format!("d{dim}")).collect();
    let mut fields = format!("map = ({}) -> ({})", dims.join(", "), levels(b, shape).join(", "));
    if b.one_in(3) {
        fields += &format!(", posWidth = {}, crdWidth = {}", b.one_of(&[32, 16, 8]), b.one_of(&[32, 16, 8]));
    }
    let encoding = Attr::opaque(&format!("#sparse_tensor.encoding<{{ {fields} }}>"));
    Some(Type::Tensor(Rc::new(ShapedType { space: Some(encoding), ..dense.shaped()?.clone() })))
}

fn make_sparse(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let ty = sparse_type(b, &b.ty(tensor))?;
    b.convert("sparse_tensor.convert", tensor, ty)
}

/// A constant in which about half of the elements are zero. Now and then one is replaced by a value in scope.
fn dense_tensor(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    let count = ty.shape()?.iter().product();
    let elements = (0..count).map(|_| b.between(-9..=9).max(0) as u128).collect();
    let value = Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements }));
    let constant = b.emit(Op::new("arith.constant").with("value", value), ty.clone())?;
    if !b.one_in(3) {
        return Some(constant);
    }
    let insert = Op::new("tensor.insert").with_operands(&[b.known(ty.element()), constant]);
    let insert = insert.with_operands(&b.indices(constant));
    b.emit(insert, ty.clone())
}

/// Combines the inputs, and perhaps adds that to the output. It gives 0 where they are all 0.
fn body(b: &mut Builder, inputs: usize, element: &Type, accumulates: bool) -> Block {
    let arguments: Vec<ValueId> = (0..=inputs).map(|_| b.module.new_value(element.clone())).collect();
    let name = b.one_of(&["arith.muli", "arith.muli", "arith.addi", "arith.subi", "arith.andi", "arith.xori"]);
    let mut ops = Vec::new();
    let mut value = arguments[0];
    let mut combine = |name: &str, other: ValueId| {
        let op = b.detached(Op::new(name).with_operands(&[other, value]), std::slice::from_ref(element));
        value = op.results[0];
        ops.push(op);
    };
    if inputs > 1 {
        combine(name, arguments[1]);
    }
    if accumulates {
        combine("arith.addi", arguments[inputs]);
    }
    ops.push(b.detached(Op::new("linalg.yield").with_operands(&[value]), &[]));
    Block { arguments, ops }
}

pub(super) fn kernel(b: &mut Builder) -> Option<()> {
    if !b.scope().exact {
        return None;
    }
    let element = Type::int(b.one_of(&[32, 64, 16, 8]));
    let (input_loops, output_loops) = b.one_of(&KERNELS);
    let loops = 1 + input_loops.concat().into_iter().max()?;
    let sizes: Vec<i64> = (0..loops).map(|_| b.one_of(&[2, 4, 3, 1, 4, 5])).collect();
    let type_of = |dims: &[usize]| Type::tensor(dims.iter().map(|&dim| sizes[dim]).collect(), element.clone());

    let mut inputs = Vec::new();
    for dims in input_loops {
        let mut input = dense_tensor(b, &type_of(dims))?;
        // The first is always sparse. A second conversion is one between two formats.
        let conversions = if inputs.is_empty() { 1 + usize::from(b.one_in(8)) } else { b.below(2) };
        for _ in 0..conversions {
            input = make_sparse(b, input)?;
        }
        inputs.push(input);
    }
    let dense = type_of(output_loops);
    let is_reduction = output_loops.len() < loops;
    let has_sparse_output = !is_reduction && b.one_in(2);
    let output = if has_sparse_output {
        let ty = sparse_type(b, &dense)?;
        b.emit(Op::new("tensor.empty"), ty)?
    } else {
        dense_tensor(b, &dense)?
    };

    let map = |dims: &&[usize]| Attr::Map(AffineMap { dims: loops, ..AffineMap::permutation(dims) }.into());
    let iterator = |dim| {
        let kind = if output_loops.contains(&dim) { "parallel" } else { "reduction" };
        Attr::opaque(&format!("#linalg.iterator_type<{kind}>"))
    };
    let accumulates = is_reduction || (!has_sparse_output && b.one_in(2));
    let generic = Op::new("linalg.generic")
        .with_segments(&[&inputs, &[output]])
        .with("indexing_maps", Attr::Array(input_loops.iter().chain([&output_loops]).map(map).collect()))
        .with("iterator_types", Attr::Array((0..loops).map(iterator).collect()))
        .with_regions(vec![body(b, inputs.len(), &element, accumulates).into()]);
    let mut result = b.emit(generic, b.ty(output))?;
    if has_sparse_output {
        result = b.convert("sparse_tensor.convert", result, dense)?;
    }
    b.print_all(result)
}
