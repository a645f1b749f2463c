//! Edits of the numbers in attributes: constants, offsets, strides, permutations and affine maps.

use super::editor::{Editor, bits_of, is_named_structured};
use super::types::infer_results;
use fastrand::Rng;
use plumb_ir::{AffineExpr, AffineMap, AffineOp, AffineSet, Attr, DYNAMIC, Dense, Name, Op, Type};
use plumb_oracle::Int;
use std::rc::Rc;

/// These say how an op is built, and not what it does.
const STRUCTURAL: [&str; 4] = ["operandSegmentSizes", "resultSegmentSizes", "op_bundle_sizes", "reassociation"];

/// A splat of up to this many elements may be spelled out, so that one element can differ.
const MOST_SPELLED_OUT: i64 = 64;

fn near(bits: u128, ty: &Type, random: &mut Rng) -> u128 {
    if let Type::Float(kind) = ty {
        let own = kind.decode(bits);
        let options = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, 0.1, -own, own + 0.5, own * 2.0, f64::INFINITY, f64::NAN];
        return kind.encode(options[random.usize(..options.len())]);
    }
    let Some(width @ 1..=128) = ty.width() else { return bits };
    let power = 1_u128 << random.u32(..width);
    let bits = match random.u8(..12) {
        _ if width == 1 => !bits,
        0 => bits.wrapping_add(1),
        1 => bits.wrapping_sub(1),
        2 => bits.wrapping_neg(),
        3 => bits << 1,
        4 => power,
        5 => power - 1,
        6 => [Int::min_signed(width), Int::max_signed(width)][random.usize(..2)].unsigned(),
        7 => random.u128(..) >> random.u32(128 - width..128),
        8 => bits_of(random.i64(-4..0), ty),
        _ => bits_of(random.i64(0..9), ty),
    };
    Int::new(bits, width).unsigned()
}

/// For a size, an offset or a position.
fn near_small(number: i64, random: &mut Rng) -> i64 {
    let options = [
        number.saturating_add(1),
        number.saturating_sub(1),
        number.saturating_mul(2),
        number.saturating_neg(),
        0,
        1,
        2,
        3,
    ];
    options[random.usize(..options.len())]
}

fn varied_expression(expr: &AffineExpr, dims: usize, random: &mut Rng) -> AffineExpr {
    const DIVISIONS: [AffineOp; 3] = [AffineOp::Mod, AffineOp::FloorDiv, AffineOp::CeilDiv];
    match (expr, random.u8(..4)) {
        (AffineExpr::Constant(number), _) => AffineExpr::Constant(near_small(*number, random)),
        (AffineExpr::Dim(_), 0) => AffineExpr::Dim(random.usize(..dims)),
        (AffineExpr::Binary(op, lhs, rhs), 0) if DIVISIONS.contains(op) => {
            AffineExpr::Binary(DIVISIONS[random.usize(..3)], lhs.clone(), rhs.clone())
        }
        (AffineExpr::Binary(op, lhs, rhs), 1) => varied_expression(lhs, dims, random).with(*op, (**rhs).clone()),
        (AffineExpr::Binary(op, lhs, rhs), 2) => (**lhs).clone().with(*op, varied_expression(rhs, dims, random)),
        _ => {
            let (op, number) = match random.u8(..3) {
                0 => (AffineOp::Add, random.i64(-2..=3)),
                1 => (AffineOp::Mul, random.i64(-2..=3)),
                _ => (DIVISIONS[random.usize(..3)], random.i64(2..=4)),
            };
            expr.clone().with(op, AffineExpr::Constant(number))
        }
    }
}

fn varied_map(map: &AffineMap, random: &mut Rng) -> Option<AffineMap> {
    let mut map = map.clone();
    let position = random.choice(0..map.results.len())?;
    map.results[position] = varied_expression(&map.results[position], map.dims, random);
    Some(map)
}

fn varied_elements(dense: &Dense, random: &mut Rng) -> Option<Vec<u128>> {
    let count = dense.ty.shape()?.iter().try_fold(1_i64, |count, &size| count.checked_mul(size))?;
    let mut elements = dense.elements.clone();
    if elements.len() == 1 && (2..=MOST_SPELLED_OUT).contains(&count) && random.bool() {
        elements = vec![elements[0]; count as usize];
    }
    let position = random.choice(0..elements.len())?;
    elements[position] = near(elements[position], dense.ty.element(), random);
    Some(elements)
}

/// The attribute with one of its numbers changed.
fn varied(attr: &Attr, random: &mut Rng) -> Option<Attr> {
    Some(match attr {
        Attr::Number(bits, ty) => Attr::Number(near(*bits, ty, random), ty.clone()),
        Attr::Dense(dense) => {
            Attr::Dense(Rc::new(Dense { elements: varied_elements(dense, random)?, ty: dense.ty.clone() }))
        }
        Attr::Ints(width, values) => {
            let position = random.choice((0..values.len()).filter(|&at| values[at] != DYNAMIC).collect::<Vec<_>>())?;
            let mut values = values.to_vec();
            values[position] =
                if *width == 1 { 1 - values[position].abs() } else { near_small(values[position], random) };
            Attr::Ints(*width, values.into())
        }
        Attr::Array(items) => {
            let position = random.choice(0..items.len())?;
            let mut items = items.to_vec();
            items[position] = match &items[position] {
                Attr::Number(_, Type::I64) => Attr::i64(near_small(items[position].as_i64()?, random)),
                item => varied(item, random)?,
            };
            Attr::Array(items.into())
        }
        Attr::Map(map) => Attr::Map(Rc::new(varied_map(map, random)?)),
        Attr::Set(set) => Attr::Set(Rc::new(AffineSet { map: varied_map(&set.map, random)?, ..(**set).clone() })),
        _ => return None,
    })
}

fn swap_two<T: Clone>(items: &[T], random: &mut Rng) -> Option<Vec<T>> {
    let first = random.choice(0..items.len())?;
    if items.len() == 1 {
        return None;
    }
    let mut items = items.to_vec();
    let second = (first + random.usize(1..items.len())) % items.len();
    items.swap(first, second);
    Some(items)
}

/// The attribute with two of its numbers, or two results of one of its maps, in each other's place.
fn permuted(attr: &Attr, random: &mut Rng) -> Option<Attr> {
    Some(match attr {
        Attr::Ints(width, values) => Attr::Ints(*width, swap_two(values, random)?.into()),
        Attr::Map(map) => Attr::Map(Rc::new(AffineMap { results: swap_two(&map.results, random)?, ..(**map).clone() })),
        Attr::Array(items) if items.first()?.as_map().is_some() => {
            let of_several = |&position: &usize| items[position].as_map().is_some_and(|map| map.results.len() > 1);
            let position = random.choice((0..items.len()).filter(of_several).collect::<Vec<_>>())?;
            let mut items = items.to_vec();
            items[position] = permuted(&items[position], random)?;
            Attr::Array(items.into())
        }
        Attr::Array(items) => Attr::Array(swap_two(items, random)?.into()),
        _ => return None,
    })
}

fn edit_an_attribute(
    editor: &mut Editor,
    wanted: fn(&Op) -> bool,
    edit: fn(&Attr, &mut Rng) -> Option<Attr>,
) -> Option<()> {
    let editable = |op: &Op| -> Vec<(Name, Attr)> {
        let is_editable = |(name, attr): &&(Name, Attr)| {
            let is_derived = is_named_structured(op) && !["permutation", "dimensions"].contains(&&**name);
            !STRUCTURAL.contains(&&**name) && !is_derived && edit(attr, &mut Rng::with_seed(0)).is_some()
        };
        // An op that is not registered, or has no properties, keeps its own attributes among the others.
        let entries = if op.properties.entries().is_empty() { &op.attributes } else { &op.properties }.entries();
        entries.iter().filter(is_editable).cloned().collect()
    };
    let place = editor.pick(|_, op, _| wanted(op) && !editable(op).is_empty())?;
    let (name, attr) = editor.random.choice(editable(editor.op(&place)))?;
    let attr = edit(&attr, editor.random)?;
    let op = editor.op_mut(&place);
    if op.properties.get(&name).is_some() {
        op.properties.set(&name, attr);
    } else {
        op.attributes.set(&name, attr);
    }
    infer_results(editor);
    Some(())
}

pub(super) fn is_constant(op: &Op) -> bool {
    op.name.ends_with(".constant") && op.results.len() == 1
}

pub(super) fn another_constant(editor: &mut Editor) -> Option<()> {
    edit_an_attribute(editor, is_constant, varied)
}

pub(super) fn another_number(editor: &mut Editor) -> Option<()> {
    edit_an_attribute(editor, |op| !is_constant(op), varied)
}

pub(super) fn another_permutation(editor: &mut Editor) -> Option<()> {
    edit_an_attribute(editor, |_| true, permuted)
}
