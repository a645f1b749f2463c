//! `arith` and `index` ops, with each optional attribute that is true of their operands.

use crate::builder::Domain::{Partial, Total};
use crate::builder::{Builder, Domain};
use crate::pool::is_integer;
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};
use plumb_oracle::Int;

/// Predicates of `arith.cmpi`, as its attribute numbers them.
pub(super) mod predicate {
    pub const EQUAL: i64 = 0;
    pub const NOT_EQUAL: i64 = 1;
    pub const SIGNED_LESS: i64 = 2;
    pub const SIGNED_GREATER: i64 = 4;
    pub const SIGNED_AT_LEAST: i64 = 5;
    pub const UNSIGNED_LESS: i64 = 6;
}

/// What an op asks of its right operand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rhs {
    Any,
    Divisor,
    Shift,
}

/// An optional attribute, with its default and then its other values.
pub(super) type Optional = Option<(&'static str, &'static [&'static str])>;

pub(super) const OVERFLOW: Optional = Some((
    "overflowFlags",
    &["#arith.overflow<none>", "#arith.overflow<nsw>", "#arith.overflow<nuw>", "#arith.overflow<nsw, nuw>"],
));
/// A unit attribute has no default: it is there or not.
const EXACT: Optional = Some(("isExact", &["", "unit"]));
/// The other flags leave the result open, so nothing computed with them could be observed.
pub(super) const FAST_MATH: Optional = Some((
    "fastmath",
    &[
        "#arith.fastmath<none>",
        "#arith.fastmath<nnan>",
        "#arith.fastmath<ninf>",
        "#arith.fastmath<nsz>",
        "#arith.fastmath<nnan,ninf,nsz>",
    ],
));

/// The `arith` op, the `index` op that does the same, and what they take.
pub(super) const INT_OPS: &[(&str, &str, Rhs, Optional)] = &[
    ("arith.addi", "index.add", Rhs::Any, OVERFLOW),
    ("arith.addi", "index.add", Rhs::Any, OVERFLOW),
    ("arith.subi", "index.sub", Rhs::Any, OVERFLOW),
    ("arith.subi", "index.sub", Rhs::Any, OVERFLOW),
    ("arith.muli", "index.mul", Rhs::Any, OVERFLOW),
    ("arith.muli", "index.mul", Rhs::Any, OVERFLOW),
    ("arith.andi", "index.and", Rhs::Any, None),
    ("arith.ori", "index.or", Rhs::Any, None),
    ("arith.xori", "index.xor", Rhs::Any, None),
    ("arith.minsi", "index.mins", Rhs::Any, None),
    ("arith.minui", "index.minu", Rhs::Any, None),
    ("arith.maxsi", "index.maxs", Rhs::Any, None),
    ("arith.maxui", "index.maxu", Rhs::Any, None),
    ("arith.shli", "index.shl", Rhs::Shift, OVERFLOW),
    ("arith.shrsi", "index.shrs", Rhs::Shift, EXACT),
    ("arith.shrui", "index.shru", Rhs::Shift, EXACT),
    ("arith.divsi", "index.divs", Rhs::Divisor, EXACT),
    ("arith.divui", "index.divu", Rhs::Divisor, EXACT),
    ("arith.ceildivsi", "index.ceildivs", Rhs::Divisor, None),
    ("arith.ceildivui", "index.ceildivu", Rhs::Divisor, None),
    ("arith.floordivsi", "index.floordivs", Rhs::Divisor, None),
    ("arith.remsi", "index.rems", Rhs::Divisor, None),
    ("arith.remui", "index.remu", Rhs::Divisor, None),
];

pub(super) const FLOAT_OPS: [(&str, Domain); 10] = [
    ("arith.addf", Total),
    ("arith.subf", Total),
    ("arith.mulf", Total),
    ("arith.divf", Total),
    ("arith.remf", Total),
    ("arith.negf", Total),
    ("arith.minimumf", Total),
    ("arith.maximumf", Total),
    ("arith.minnumf", Partial),
    ("arith.maxnumf", Partial),
];

/// The ops that are undefined for a divisor of zero, in `arith` and in `index`.
pub(super) fn divisions() -> Vec<(&'static str, &'static str)> {
    let rows = INT_OPS.iter().filter(|(_, _, needs, _)| *needs == Rhs::Divisor);
    rows.map(|&(in_arith, in_index, ..)| (in_arith, in_index)).collect()
}

/// One of the ten predicates of `arith.cmpi`.
pub(super) fn any_int_predicate(b: &mut Builder) -> Attr {
    Attr::i64(b.between(0..=9))
}

/// One of the sixteen predicates of `arith.cmpf`.
pub(super) fn any_float_predicate(b: &mut Builder) -> Attr {
    Attr::i64(b.between(0..=15))
}

/// One of the five rounding modes of `arith.truncf`.
pub(super) fn any_rounding_mode(b: &mut Builder) -> Attr {
    Attr::int(b.between(0..=4).into(), Type::I32)
}

pub(super) fn is_float(ty: &Type) -> bool {
    matches!(ty, Type::Float(_))
}

impl Builder<'_> {
    /// Writes a pure op if it is safe, with its optional attribute absent, at the default, or at a value that is true.
    pub(super) fn pure(&mut self, mut op: Op, result: Type, domain: Domain, optional: Optional) -> Option<ValueId> {
        let results = [result];
        if !self.is_safe(&mut op, &results, domain) {
            return None;
        }
        if let Some((name, values)) = optional {
            // The two choices beyond the values leave the attribute out. Choice 0 is the default, which is always true.
            let choice = self.below(values.len() + 2);
            if let Some(value) = values.get(choice).filter(|value| !value.is_empty()) {
                let attr = if *value == "unit" { Attr::Unit } else { Attr::opaque(value) };
                let mut flagged = op.clone().with(name, attr);
                if choice == 0 || self.is_safe(&mut flagged, &results, Partial) {
                    op = flagged;
                }
            }
        }
        self.emit_all(op, &results)?.pop()
    }

    /// A right operand that the op is defined for, often one that puts the result at the edge of overflow.
    fn right_operand(&mut self, name: &str, lhs: ValueId, needs: Rhs) -> ValueId {
        let ty = self.ty(lhs);
        let width = self.width_of(&ty);
        let lhs_values = self.ints(lhs);
        let minimum = Int::min_signed(width).signed();
        // Dividing the minimum by -1 overflows, and an unknown dividend could be the minimum.
        let may_be_minimum = lhs_values.as_ref().is_none_or(|all| all.contains(&minimum));
        let suits = |rhs: i128| match needs {
            Rhs::Any => true,
            Rhs::Shift => Int::from_signed(rhs, width).unsigned() < width.into(),
            Rhs::Divisor => rhs != 0 && !(rhs == -1 && may_be_minimum),
        };
        let existing = self.pick(|b, rhs, own| {
            *own == ty && (needs == Rhs::Any || b.ints(rhs).is_some_and(|all| all.into_iter().all(suits)))
        });
        if let Some(rhs) = existing
            && ((rhs != lhs && self.unused.contains(&rhs)) || self.one_in(3))
        {
            return rhs;
        }
        // Now and then the operand is made for the left one, so that a division is exact or the result is at this edge.
        let edge = self.one_of(&[Int::max_signed(width).signed(), minimum, -1]);
        let known_lhs = match &lhs_values {
            Some(all) if self.one_in(3) => Some(all[0]),
            _ => None,
        };
        let bits = match (needs, known_lhs) {
            (Rhs::Shift, _) => self.below(width as usize) as i128,
            (Rhs::Divisor, Some(known)) if known != 0 => 1 << self.below(known.trailing_zeros() as usize + 1),
            (_, Some(known)) if name.contains("add") => edge.wrapping_sub(known),
            (_, Some(known)) if name.contains("sub") => known.wrapping_sub(edge),
            (_, Some(known)) if name.contains("mul") => edge.checked_div(known).unwrap_or(0),
            _ => self.bits(&ty) as i128,
        };
        let bits = Int::from_signed(bits, width);
        self.with_bits(&ty, if suits(bits.signed()) { bits.unsigned() } else { 1 })
    }

    fn binary(&mut self, name: &str, lhs: ValueId, needs: Rhs, optional: Optional) -> Option<()> {
        let ty = self.ty(lhs);
        let mut operands = [lhs, self.right_operand(name, lhs, needs)];
        if needs == Rhs::Any && self.one_in(4) {
            operands.reverse();
        }
        // In `i1` the only divisor is -1, and the dividend may be the minimum.
        let domain = if needs == Rhs::Divisor && ty == Type::I1 { Partial } else { Total };
        let result = self.pure(Op::new(name).with_operands(&operands), ty, domain, optional)?;
        self.offer(result);
        Some(())
    }

    /// An `i1` that depends on values in scope, if there are any.
    pub(super) fn condition(&mut self) -> ValueId {
        if !self.one_in(3) {
            compare(self);
        }
        self.scalar(&Type::I1)
    }

    /// The scalar as another scalar type, by conversions that are defined for every value.
    pub(super) fn coerce(&mut self, value: ValueId, to: &Type) -> Option<ValueId> {
        let from = self.ty(value);
        let (name, to_now) = match (&from, to) {
            _ if from == *to => return Some(value),
            (Type::Float(_), _) => return None,
            (Type::Index, Type::Float(_)) => ("arith.index_cast", &Type::I32),
            (Type::Index, _) | (_, Type::Index) => ("arith.index_cast", to),
            (_, Type::Float(_)) => ("arith.sitofp", to),
            _ => (if from.width() < to.width() { "arith.extsi" } else { "arith.trunci" }, to),
        };
        let converted = self.emit(Op::new(name).with_operands(&[value]), to_now.clone())?;
        self.coerce(converted, to)
    }

    /// An op on two scalars or tensors of one type that is defined for every value, and loses neither.
    pub(super) fn combine(&mut self, lhs: ValueId, rhs: ValueId) -> Option<ValueId> {
        let ty = self.ty(lhs);
        let names = if is_float(ty.element()) {
            ["arith.addf", "arith.subf", "arith.mulf"]
        } else {
            ["arith.addi", "arith.subi", "arith.xori"]
        };
        let name = self.one_of(&names);
        self.emit(Op::new(name).with_operands(&[lhs, rhs]), ty)
    }
}

pub(super) fn int_binary(b: &mut Builder) -> Option<()> {
    let lhs = b.scalar_where(is_integer)?;
    let (name, _, needs, optional) = b.one_of(INT_OPS);
    b.binary(name, lhs, needs, optional)
}

/// A chain of ops with constant operands, all with the same overflow flags, and none of which overflows. A pattern that
/// merges the constants cannot always keep the flags, since the merged op can overflow.
pub(super) fn no_wrap_chain(b: &mut Builder) -> Option<()> {
    let mut value = b.scalar_where(is_integer)?;
    let ty = b.ty(value);
    let (attribute, flags) = OVERFLOW?;
    let flag = b.one_of(&flags[1..]);
    let multiplies = b.one_in(4);
    let greatest = Int::max_signed(b.width_of(&ty)).signed();
    for _ in 0..b.between(2..=3) {
        // Each constant takes the value to a goal somewhere in its type's range.
        let now = b.ints(value)?[0];
        let goal = greatest / 4 * i128::from(b.between(-4..=4));
        let (name, constant, position) = match b.below(4) {
            _ if multiplies => ("arith.muli", goal.checked_div(now).unwrap_or(goal), 1),
            0 => ("arith.subi", now.wrapping_sub(goal), 1),
            1 => ("arith.subi", goal.wrapping_add(now), 0),
            _ => ("arith.addi", goal.wrapping_sub(now), 1),
        };
        let mut op = Op::new(name).with_operands(&[value]).with(attribute, Attr::opaque(flag));
        op.operands.insert(position, b.constant(&ty, constant as u128));
        if b.is_safe(&mut op, std::slice::from_ref(&ty), Partial) {
            value = b.emit(op, ty.clone())?;
            b.offer(value);
        }
    }
    Some(())
}

pub(super) fn index_binary(b: &mut Builder) -> Option<()> {
    let lhs = if b.one_in(16) { b.emit(Op::new("index.sizeof"), Type::Index)? } else { b.scalar(&Type::Index) };
    let (_, name, needs, _) = b.one_of(INT_OPS);
    b.binary(name, lhs, needs, None)
}

pub(super) fn extended(b: &mut Builder) -> Option<()> {
    let lhs = b.scalar_where(is_integer)?;
    let name = b.one_of(&["arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended"]);
    // Most operands in scope are indices, which would crowd out the integers that these ops are meant for.
    let lhs = if b.ty(lhs) == Type::Index && !b.one_in(8) { b.coerce(lhs, &Type::I64)? } else { lhs };
    let ty = b.ty(lhs);
    let rhs = b.right_operand(name, lhs, Rhs::Any);
    let second = if name.contains("add") { Type::I1 } else { ty.clone() };
    for result in b.emit_all(Op::new(name).with_operands(&[lhs, rhs]), &[ty, second])? {
        // Some patterns need one result to be unused.
        if b.one_in(4) {
            b.share(result);
        } else {
            b.offer(result);
        }
    }
    Some(())
}

pub(super) fn float_arithmetic(b: &mut Builder) -> Option<()> {
    let lhs = b.scalar_where(is_float)?;
    let ty = b.ty(lhs);
    let (name, domain) = b.one_of(&FLOAT_OPS);
    let mut op = Op::new(name).with_operands(&[lhs]);
    if name != "arith.negf" {
        let rhs = b.scalar(&ty);
        let position = b.below(2);
        op.operands.insert(position, rhs);
    }
    let result = b.pure(op, ty, domain, FAST_MATH)?;
    b.offer(result);
    Some(())
}

pub(super) fn compare(b: &mut Builder) -> Option<()> {
    const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
    let lhs = b.scalar_where(|ty| ty.width().is_some())?;
    let ty = b.ty(lhs);
    let rhs = match b.ints(lhs) {
        // A number within 1 of the left operand tells `<` from `<=`.
        Some(values) if !is_float(&ty) && b.one_in(2) => {
            let near = b.one_of(&values).wrapping_add(b.between(-1..=1).into());
            b.with_bits(&ty, near as u128)
        }
        _ => b.scalar(&ty),
    };
    let (op, optional) = match ty {
        Type::Float(_) => (Op::new("arith.cmpf").with("predicate", any_float_predicate(b)), FAST_MATH),
        Type::Index if b.one_in(3) => {
            let predicate = format!("#index<cmp_predicate {}>", b.one_of(&PREDICATES));
            (Op::new("index.cmp").with("pred", Attr::opaque(&predicate)), None)
        }
        _ => (Op::new("arith.cmpi").with("predicate", any_int_predicate(b)), None),
    };
    let result = b.pure(op.with_operands(&[lhs, rhs]), Type::I1, Total, optional)?;
    b.offer(result);
    Some(())
}

/// Picks between scalars, or between tensors or memrefs if the condition is known.
pub(super) fn select(b: &mut Builder) -> Option<()> {
    let first =
        b.pick(|b, _, ty| ty.width().is_some() || (ty.shape().is_some() && !b.scope().pure && !b.in_kernel()))?;
    let ty = b.ty(first);
    let (condition, second) = match ty.shape() {
        Some(_) => (b.known(&Type::I1), b.pick(|_, other, own| *own == ty && other != first)?),
        None => (b.condition(), b.scalar(&ty)),
    };
    let arms = if b.one_in(2) { [first, second] } else { [second, first] };
    let result = b.emit(Op::new("arith.select").with_operands(&[condition]).with_operands(&arms), ty)?;
    b.offer(result);
    Some(())
}

pub(super) fn convert(b: &mut Builder) -> Option<()> {
    let value = b.scalar_where(|ty| ty.width().is_some())?;
    let from = b.ty(value);
    let to = match b.below(6) {
        0 => Type::Index,
        1 if is_float(&from) => Type::Float(b.one_of(&FloatKind::NATIVE)),
        1 => Type::int(b.one_of(&[1, 8, 16, 32, 64])),
        _ => b.scalar_type(),
    };
    let result = converted(b, value, to)?;
    b.offer(result);
    Some(())
}

/// A scalar, a vector or a tensor with other elements, by any op that converts between the two types.
pub(super) fn converted(b: &mut Builder, value: ValueId, to: Type) -> Option<ValueId> {
    let ty = b.ty(value);
    let from = ty.element().clone();
    let order = from.width().cmp(&to.width());
    let (names, domain, optional): (&[&str], _, _) = match (&from, &to) {
        _ if from == to => return None,
        (Type::Index, Type::Int(..)) | (Type::Int(..), Type::Index) if ty.shaped().is_some() => {
            (&["arith.index_cast", "arith.index_castui"], Total, None)
        }
        (Type::Index, Type::Int(..)) | (Type::Int(..), Type::Index) => (
            &[
                "arith.index_cast",
                "arith.index_cast",
                "arith.index_castui",
                "arith.index_castui",
                "index.casts",
                "index.castu",
            ],
            Total,
            None,
        ),
        (Type::Index, _) | (_, Type::Index) => return None,
        (Type::Int(..), Type::Int(..)) if order.is_lt() => (&["arith.extsi", "arith.extui"], Total, None),
        (Type::Int(..), Type::Int(..)) => (&["arith.trunci"], Total, OVERFLOW),
        (Type::Int(..), _) if order.is_eq() && b.one_in(2) => (&["arith.bitcast"], Total, None),
        (Type::Int(..), _) => (&["arith.sitofp", "arith.uitofp"], Total, None),
        (_, Type::Int(..)) => (&["arith.fptosi", "arith.fptoui"], Partial, None),
        _ if order.is_eq() => (&["arith.bitcast"], Partial, None),
        _ if order.is_lt() => (&["arith.extf"], Total, FAST_MATH),
        _ => (&["arith.truncf"], Total, FAST_MATH),
    };
    let mut op = Op::new(b.one_of(names)).with_operands(&[value]);
    if &*op.name == "arith.truncf" && ty.shaped().is_none() && b.one_in(3) {
        op = op.with("roundingmode", any_rounding_mode(b));
    }
    b.pure(op, ty.with_element(to), domain, optional)
}

/// An `arith.scaling_extf` or an `arith.scaling_truncf` whose scale is a power of two.
pub(super) fn scaling(b: &mut Builder) -> Option<()> {
    let value = b.scalar_where(is_float)?;
    let to = Type::Float(b.one_of(&FloatKind::NATIVE));
    let name = match b.ty(value).width().cmp(&to.width()) {
        std::cmp::Ordering::Less => "arith.scaling_extf",
        std::cmp::Ordering::Equal => return None,
        std::cmp::Ordering::Greater => "arith.scaling_truncf",
    };
    let kind = b.one_of(&FloatKind::NATIVE);
    let exponent = b.between(-8..=8);
    let scale = b.with_bits(&Type::Float(kind), kind.encode(2_f64.powi(exponent as i32)));
    let result = b.pure(Op::new(name).with_operands(&[value, scale]), to, Total, None)?;
    b.offer(result);
    Some(())
}
