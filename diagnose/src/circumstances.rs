//! What is out of the ordinary in a program. Once that is reduced, these are the conditions of its fault.

use crate::needs::{Need, needs};
use crate::probes::first_values;
use plumb_generator::caller::ENTRY;
use plumb_ir::{AffineExpr, AffineOp, Attr, DYNAMIC, Module, Op, Type};
use plumb_oracle::{Number, Options};
use std::cell::Cell;
use std::collections::BTreeSet;

/// From the most telling on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Circumstance {
    AliasedArguments,
    ScalableVector,
    EmptyLoop,
    Call,
    NegativeStride,
    Mask,
    Permutation,
    ComputedIndexing,
    ScaledIndex,
    AffineCondition,
    CarriedValues,
    Alias,
    DroppedDimension,
    EmptyShape,
    Nan,
    Infinity,
    NegativeZero,
    HugeIndex,
    UnusualWidth,
    DynamicShape,
}

impl Circumstance {
    /// It is part of a cause.
    pub(crate) fn name(self) -> &'static str {
        let phrase = self.phrase();
        phrase.strip_prefix("an ").or(phrase.strip_prefix("a ")).unwrap_or(phrase)
    }

    /// It follows "with".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::AliasedArguments => "aliased arguments",
            Self::ScalableVector => "a scalable vector",
            Self::ComputedIndexing => "an indexing map that reverses or wraps",
            Self::EmptyLoop => "an empty loop",
            Self::Call => "a call",
            Self::NegativeStride => "a negative stride",
            Self::Mask => "a mask",
            Self::Permutation => "a permutation map",
            Self::ScaledIndex => "a scaled index",
            Self::AffineCondition => "an `affine.if`",
            Self::CarriedValues => "loop-carried values",
            Self::Alias => "an alias",
            Self::DroppedDimension => "a rank-reducing slice",
            Self::EmptyShape => "a dimension of size 0",
            Self::Nan => "a NaN",
            Self::Infinity => "an infinity",
            Self::NegativeZero => "a negative zero",
            Self::HugeIndex => "an `index` near its limits",
            Self::UnusualWidth => "an unusual integer width",
            Self::DynamicShape => "a dynamic shape",
        }
    }
}

/// Those of a program whose entry is `main`.
pub fn circumstances(program: &Module) -> BTreeSet<Circumstance> {
    let of_a_need = |need| match need {
        Need::Call => Circumstance::Call,
        Need::Alias => Circumstance::Alias,
        Need::AliasedArguments => Circumstance::AliasedArguments,
        Need::EmptyLoop => Circumstance::EmptyLoop,
    };
    let mut found: BTreeSet<Circumstance> = needs(program, ENTRY).into_iter().map(of_a_need).collect();
    found.extend(ever_skips_a_loop(program).then_some(Circumstance::EmptyLoop));
    program.walk(&mut |op| found.extend(of_op(program, op)));
    for value in program.root().definitions() {
        found.extend(of_type(program.type_of(value)));
    }
    for (value, datum) in first_values(program, ENTRY) {
        found.extend(datum.elements.iter().filter_map(|&number| of_number(number, program.type_of(value))));
    }
    found
}

fn is_loop(op: &Op) -> bool {
    matches!(&*op.name, "scf.for" | "affine.for")
}

/// Whether what runs after some loop begins is not the first op of its body.
fn ever_skips_a_loop(program: &Module) -> bool {
    let awaited = Cell::new(None::<*const Op>);
    let has_skipped = Cell::new(false);
    let on_op = |op: &Op| {
        // The terminator of a body with nothing else in it does not count as running.
        let first =
            op.blocks().next().filter(|body| is_loop(op) && body.ops.len() > 1).map(|body| &raw const body.ops[0]);
        has_skipped.set(awaited.replace(first).is_some_and(|first| !std::ptr::eq(first, op)) || has_skipped.get());
    };
    let run = plumb_oracle::run(program, ENTRY, Options { on_op: Some(&on_op), ..Options::default() });
    run.is_ok_and(|run| run.end.is_ok()) && (has_skipped.get() || awaited.get().is_some())
}

pub(crate) fn is_scaled(expr: &AffineExpr) -> bool {
    match expr {
        AffineExpr::Binary(AffineOp::Mul, ..) => true,
        AffineExpr::Binary(_, lhs, rhs) => is_scaled(lhs) || is_scaled(rhs),
        _ => false,
    }
}

/// As a convolution's sum of strided dimensions does.
fn only_grows(expr: &AffineExpr) -> bool {
    match expr {
        AffineExpr::Binary(AffineOp::Add | AffineOp::Mul, lhs, rhs) => only_grows(lhs) && only_grows(rhs),
        AffineExpr::Binary(..) | AffineExpr::Constant(..0) => false,
        _ => true,
    }
}

fn of_op(program: &Module, op: &Op) -> impl Iterator<Item = Circumstance> {
    let results_of = |name| if let Some(Attr::Map(map)) = op.attr(name) { &map.results[..] } else { &[] };
    let indexing_maps = if let Some(Attr::Array(maps)) = op.attr("indexing_maps") { &maps[..] } else { &[] };
    let is_computed = |map: &Attr| matches!(map, Attr::Map(map) if !map.results.iter().all(only_grows));
    let is_in_order = |pair: &[AffineExpr]| matches!(pair, [AffineExpr::Dim(a), AffineExpr::Dim(b)] if a + 1 == *b);
    let rank = |value: Option<&plumb_ir::ValueId>| Some(program.type_of(*value?).shape()?.len());
    let is_slice = op.name.ends_with("_slice") && op.dialect() == "tensor" || &*op.name == "memref.subview";
    let hands_on_a_buffer =
        &*op.name == "func.call" && op.operands.iter().any(|&own| matches!(program.type_of(own), Type::MemRef(_)));
    let chooses_a_buffer = (matches!(&*op.name, "arith.select" | "scf.if") || hands_on_a_buffer)
        && op.results.iter().any(|&result| matches!(program.type_of(result), Type::MemRef(_)));
    let is_masked = op.name.contains("transfer_")
        && op
            .operands
            .iter()
            .skip(1)
            .any(|&own| matches!(program.type_of(own), mask @ Type::Vector(_) if *mask.element() == Type::I1));
    let all = [
        (Circumstance::Alias, chooses_a_buffer),
        (Circumstance::Mask, is_masked || &*op.name == "vector.mask"),
        (Circumstance::Permutation, !results_of("permutation_map").windows(2).all(is_in_order)),
        (Circumstance::ScaledIndex, op.dialect() == "affine" && results_of("map").iter().any(is_scaled)),
        (Circumstance::ComputedIndexing, &*op.name == "linalg.generic" && indexing_maps.iter().any(is_computed)),
        (Circumstance::AffineCondition, &*op.name == "affine.if"),
        (Circumstance::CarriedValues, is_loop(op) && !op.results.is_empty()),
        (Circumstance::DroppedDimension, is_slice && rank(op.operands.first()) != rank(op.results.first())),
    ];
    all.into_iter().filter_map(|(circumstance, holds)| holds.then_some(circumstance))
}

fn of_type(ty: &Type) -> impl Iterator<Item = Circumstance> {
    let shape = ty.shape().unwrap_or_default();
    let strides = ty.shaped().and_then(|shaped| shaped.strided()).map(|layout| layout.strides).unwrap_or_default();
    let is_float = matches!(ty.element(), Type::Float(_) | Type::Complex(_));
    let all = [
        (Circumstance::NegativeStride, strides.iter().any(|&stride| stride < 0 && stride != DYNAMIC)),
        (Circumstance::ScalableVector, ty.has_scalable_vector()),
        (Circumstance::EmptyShape, shape.contains(&0)),
        (Circumstance::DynamicShape, shape.contains(&DYNAMIC)),
        (
            Circumstance::UnusualWidth,
            !is_float && ty.element().width().is_some_and(|bits| ![1, 8, 16, 32, 64].contains(&bits)),
        ),
    ];
    all.into_iter().filter_map(|(circumstance, holds)| holds.then_some(circumstance))
}

fn of_number(number: Number, ty: &Type) -> Option<Circumstance> {
    match number {
        Number::Float(float) if float.is_nan() => Some(Circumstance::Nan),
        Number::Float(float) if float.is_infinite() => Some(Circumstance::Infinity),
        Number::Float(float) if float == 0.0 && float.is_sign_negative() => Some(Circumstance::NegativeZero),
        Number::Int(int) if *ty.element() == Type::Index && (int as i64).unsigned_abs() >= 1 << 61 => {
            Some(Circumstance::HugeIndex)
        }
        _ => None,
    }
}
