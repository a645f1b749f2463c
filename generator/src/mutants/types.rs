//! Edits of types: another element type, another size, vectors for scalars, and another layout.
//!
//! One value's type can seldom change alone, so each is made wherever the function has the old type or size.

use super::editor::{Editor, bits_of};
use plumb_ir::{Attr, DYNAMIC, Dense, FloatKind, Layout, Module, Op, ShapedType, Strided, Type, ValueId};
use std::rc::Rc;

const WIDTHS: [u32; 6] = [1, 4, 8, 16, 32, 64];
const FLOATS: [FloatKind; 4] = [FloatKind::F16, FloatKind::BF16, FloatKind::F32, FloatKind::F64];

/// The attributes that repeat the sizes of an op's types.
const SIZES: [&str; 5] = ["static_sizes", "static_output_shape", "sizes", "mask_dim_sizes", "static_basis"];

fn with_shaped(ty: &Type, shaped: ShapedType) -> Type {
    match ty {
        Type::Tensor(_) => Type::Tensor(Rc::new(shaped)),
        Type::MemRef(_) => Type::MemRef(Rc::new(shaped)),
        _ => Type::Vector(Rc::new(shaped)),
    }
}

fn reshaped(ty: &Type, shape: Vec<i64>) -> Option<Type> {
    Some(with_shaped(ty, ShapedType { shape: Some(shape), ..ty.shaped()?.clone() }))
}

fn laid_out(ty: &Type, shape: Vec<i64>, layout: Strided) -> Option<Type> {
    let layout = Layout::Strided(layout);
    Some(with_shaped(ty, ShapedType { shape: Some(shape), layout, ..ty.shaped()?.clone() }))
}

/// The same number in another type, as far as that holds it.
fn converted(bits: u128, from: &Type, to: &Type) -> u128 {
    match (from, to) {
        _ if from == to => bits,
        (Type::Float(from), Type::Float(to)) => to.encode(from.decode(bits)),
        _ => bits_of(Attr::Number(bits, from.clone()).as_i64().unwrap_or(0), to),
    }
}

/// A constant with the numbers of this one, in another type.
fn retyped_constant(value: &Attr, ty: &Type) -> Option<Attr> {
    let (elements, from) = match value {
        Attr::Number(bits, from) => (std::slice::from_ref(bits), from),
        Attr::Dense(dense) => (&dense.elements[..], dense.ty.element()),
        _ => return None,
    };
    let mut numbers = elements.iter().cycle().map(|&bits| converted(bits, from, ty.element()));
    let Some(shape) = ty.shape() else { return Some(Attr::Number(numbers.next()?, ty.clone())) };
    let count = if elements.len() == 1 { 1 } else { shape.iter().map(|&size| size.max(0) as usize).product() };
    Some(Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: numbers.take(count).collect() })))
}

/// Gives each value of the function the type that `change` makes of its own, and each constant that of its result.
fn retype(editor: &mut Editor, change: impl Fn(&Type) -> Option<Type>) {
    let Editor { module, function, .. } = editor;
    for value in function.definitions() {
        if let Some(ty) = change(module.type_of(value)) {
            module.set_type(value, ty);
        }
    }
    function.walk_mut(&mut |op| {
        let value = op.properties.get("value").filter(|_| super::numbers::is_constant(op));
        if let Some(value) = value.and_then(|value| retyped_constant(value, module.type_of(op.results[0]))) {
            op.properties.set("value", value);
        }
    });
}

fn pick_type(editor: &mut Editor, wanted: impl Fn(&Type) -> bool) -> Option<Type> {
    let values = editor.function.definitions();
    let types: Vec<&Type> = values.iter().map(|&value| editor.module.type_of(value)).filter(|ty| wanted(ty)).collect();
    editor.random.choice(types).cloned()
}

pub(super) fn another_element(editor: &mut Editor) -> Option<()> {
    let old = pick_type(editor, |ty| matches!(ty.element(), Type::Int(2.., _) | Type::Float(_)))?.element().clone();
    let new = match old {
        Type::Float(_) => Type::Float(editor.random.choice(FLOATS)?),
        _ if editor.random.u8(..8) == 0 => Type::Index,
        _ => Type::int(editor.random.choice(WIDTHS)?),
    };
    retype(editor, |ty| (*ty.element() == old).then(|| ty.with_element(new.clone())));
    Some(())
}

/// Another element type for one argument alone, as for the input of a cast.
pub(super) fn another_argument_type(editor: &mut Editor) -> Option<()> {
    let argument = editor.random.choice(editor.arguments().to_vec())?;
    let new = match editor.module.type_of(argument).element() {
        Type::Float(_) => Type::Float(editor.random.choice(FLOATS)?),
        _ => Type::int(editor.random.choice(WIDTHS)?),
    };
    editor.module.set_type(argument, editor.type_of(argument).with_element(new));
    Some(())
}

pub(super) fn another_size(editor: &mut Editor) -> Option<()> {
    let pick_size = |editor: &mut Editor| {
        let ty = pick_type(editor, |ty| ty.shape().is_some_and(|shape| !shape.is_empty()))?;
        editor.random.choice(ty.shape()?).copied()
    };
    let old = pick_size(editor).filter(|&size| size != DYNAMIC)?;
    let new = match editor.random.u8(..6) {
        // Where sizes are alike, more permutations verify.
        0 | 1 => pick_size(editor)?,
        2 => DYNAMIC,
        _ => editor.random.i64(1..=8),
    };
    let replaced = |sizes: &[i64]| sizes.iter().map(|&size| if size == old { new } else { size }).collect::<Vec<_>>();
    retype(editor, |ty| reshaped(ty, replaced(ty.shape()?)));
    editor.function.walk_mut(&mut |op| {
        for name in SIZES {
            match op.properties.get(name).cloned() {
                Some(Attr::Ints(width, sizes)) => op.properties.set(name, Attr::Ints(width, replaced(&sizes).into())),
                Some(list @ Attr::Array(_)) => {
                    let sizes = replaced(&list.integers().unwrap_or_default());
                    op.properties.set(name, Attr::Array(sizes.into_iter().map(Attr::i64).collect()));
                }
                _ => {}
            }
        }
    });
    infer_results(editor);
    Some(())
}

/// Another size for one dimension of one argument.
pub(super) fn another_argument_size(editor: &mut Editor) -> Option<()> {
    let argument = editor.random.choice(editor.arguments().to_vec())?;
    let mut shape = editor.type_of(argument).shape()?.to_vec();
    let dim = editor.random.choice(0..shape.len())?;
    let sizes = [DYNAMIC, 1, shape[dim].max(0).saturating_add(1), shape[dim].max(1).saturating_mul(2)];
    shape[dim] = editor.random.choice(sizes)?;
    editor.module.set_type(argument, reshaped(editor.type_of(argument), shape)?);
    infer_results(editor);
    Some(())
}

/// Elementwise ops take vectors as they do scalars.
pub(super) fn vectors_for_scalars(editor: &mut Editor) -> Option<()> {
    let length = editor.random.i64(1..=4);
    retype(editor, |ty| ty.width().map(|_| Type::vector(vec![length], ty.clone())));
    Some(())
}

/// Gives a memref argument strides that are dynamic, padded or reversed.
pub(super) fn another_layout(editor: &mut Editor) -> Option<()> {
    let is_memref = |&value: &ValueId| matches!(editor.module.type_of(value), Type::MemRef(_));
    let memrefs: Vec<ValueId> = editor.arguments().iter().copied().filter(is_memref).collect();
    let argument = editor.random.choice(memrefs)?;
    let shape = editor.type_of(argument).shape()?.to_vec();
    let mut layout = Strided::row_major(&shape);
    match editor.random.u8(..3) {
        1 if !shape.contains(&DYNAMIC) => {
            for stride in &mut layout.strides {
                *stride = stride.saturating_mul(2);
            }
        }
        2 if !shape.contains(&DYNAMIC) => {
            let dim = editor.random.choice(0..shape.len())?;
            layout.offset = (shape[dim] - 1).max(0).checked_mul(layout.strides[dim])?;
            layout.strides[dim] *= -1;
        }
        _ => layout = Strided { strides: vec![DYNAMIC; shape.len()], offset: DYNAMIC },
    }
    editor.module.set_type(argument, laid_out(editor.type_of(argument), shape, layout)?);
    infer_results(editor);
    Some(())
}

/// Brings the results of slices and transposes in line with their operands and attributes.
pub(super) fn infer_results(editor: &mut Editor) {
    let Editor { module, function, .. } = editor;
    function.walk(&mut |op| {
        if let Some(ty) = inferred(module, op) {
            module.set_type(op.results[0], ty);
        }
    });
}

fn inferred(module: &Module, op: &Op) -> Option<Type> {
    let source = module.type_of(*op.operands.first()?);
    let result = module.type_of(*op.results.first()?);
    let numbers = |name| op.attr(name)?.integers();
    match &*op.name {
        "memref.subview" => inferred_subview(op, source, result),
        "tensor.extract_slice" => {
            let sizes = numbers("static_sizes")?;
            reshaped(result, in_order(&kept_dims(&sizes, result.shape()?.len())?, &sizes)?)
        }
        "memref.transpose" => {
            let order = op.attr("permutation")?.as_map()?.projection()?;
            let Strided { strides, offset } = source.shaped()?.strided()?;
            let layout = Strided { strides: in_order(&order, &strides)?, offset };
            laid_out(result, in_order(&order, source.shape()?)?, layout)
        }
        "vector.transpose" => {
            let order: Vec<usize> = numbers("permutation")?.into_iter().map(|dim| dim as usize).collect();
            reshaped(result, in_order(&order, source.shape()?)?)
        }
        "vector.extract_strided_slice" => {
            let sizes = numbers("sizes")?;
            reshaped(result, [&sizes, source.shape()?.get(sizes.len()..)?].concat())
        }
        "vector.shuffle" => reshaped(result, [&[numbers("mask")?.len() as i64], source.shape()?.get(1..)?].concat()),
        _ => None,
    }
}

/// The type of a `memref.subview` of `source`, with the rank that `result` has.
fn inferred_subview(op: &Op, source: &Type, result: &Type) -> Option<Type> {
    let sizes = op.attr("static_sizes")?.integers()?;
    let kept = kept_dims(&sizes, result.shape()?.len())?;
    let whole = source.shaped()?.strided()?;
    let times_strides = |name| -> Option<Vec<i64>> {
        let numbers = op.attr(name)?.integers()?;
        Some(numbers.into_iter().zip(&whole.strides).map(|(own, &stride)| Strided::mul(own, stride)).collect())
    };
    let add = |sum: i64, term: i64| {
        if sum == DYNAMIC || term == DYNAMIC { DYNAMIC } else { sum.checked_add(term).unwrap_or(DYNAMIC) }
    };
    let offset = times_strides("static_offsets")?.into_iter().fold(whole.offset, add);
    let strides = in_order(&kept, &times_strides("static_strides")?)?;
    laid_out(result, in_order(&kept, &sizes)?, Strided { strides, offset })
}

/// The items at these positions.
fn in_order(positions: &[usize], items: &[i64]) -> Option<Vec<i64>> {
    positions.iter().map(|&position| items.get(position).copied()).collect()
}

/// The dimensions that a slice of this rank keeps. It drops the first ones of size 1.
fn kept_dims(sizes: &[i64], rank: usize) -> Option<Vec<usize>> {
    let dropped: Vec<usize> =
        (0..sizes.len()).filter(|&dim| sizes[dim] == 1).take(sizes.len().checked_sub(rank)?).collect();
    Some((0..sizes.len()).filter(|dim| !dropped.contains(dim)).collect())
}
