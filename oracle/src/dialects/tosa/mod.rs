//! The `tosa` dialect, in its forms since MLIR 21. What breaks a `REQUIRE` of the specification is undefined.

mod bounded;
pub(super) mod control;
pub(super) mod movement;
pub(super) mod pointwise;
pub(super) mod sampling;
pub(super) mod sums;

use super::container::Container;
use super::elementwise::{all_bits, is_near};
use crate::machine::Machine;
use crate::operands::{float_kind, int_width};
use crate::stop::{Result, undefined, unsupported};
use crate::{Int, Scalar, Undefined};
use plumb_ir::{Op, Signedness, Type, ValueId};

/// An element, whatever its width.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    fn of(bits: u128, ty: &Type) -> Result<Self> {
        Ok(match ty.element() {
            Type::Float(kind) => Self::Float(kind.decode(bits)),
            Type::Int(1, _) | Type::Int(..=64, Signedness::Unsigned) => Self::Int(bits as i128),
            Type::Int(65.., _) => return unsupported(format!("the type {ty}")),
            other => Self::Int(Int::new(bits, int_width(other)?).signed()),
        })
    }

    fn int(self) -> Result<i128> {
        if let Self::Int(int) = self { Ok(int) } else { unsupported("this op on floats") }
    }

    fn float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    /// An integer keeps its low bits, and a float is rounded.
    fn scalar(self, ty: &Type) -> Result<Scalar> {
        match self {
            Self::Int(int) => Ok(Int::from_signed(int, int_width(ty)?).into()),
            Self::Float(float) => Ok(Scalar::Bits(float_kind(ty)?.encode(float))),
        }
    }
}

/// The least and the greatest value of a width.
fn range(width: u32, is_unsigned: bool) -> (i128, i128) {
    if is_unsigned { (0, (1 << width) - 1) } else { (-1 << (width - 1), (1 << (width - 1)) - 1) }
}

fn fitting(int: i128, width: u32) -> Result<i128> {
    if Int::fits_signed(int, width) { Ok(int) } else { undefined(Undefined::IntegerOverflow { width, value: int }) }
}

/// Calls `compute` with elements of these operands, if each is definite.
fn with_numbers(
    m: &mut Machine,
    op: &Op,
    elements: &[(Scalar, ValueId)],
    compute: impl FnOnce(&mut Machine, &[Number]) -> Result<Scalar>,
) -> Result<Scalar> {
    match all_bits(&elements.iter().map(|element| element.0).collect::<Vec<_>>()) {
        Ok(bits) => {
            let numbers = bits.into_iter().zip(elements).map(|(bits, element)| Number::of(bits, m.type_of(element.1)));
            let numbers = numbers.collect::<Result<Vec<_>>>()?;
            compute(m, &numbers)
        }
        Err(Scalar::Unspecified) if elements.iter().any(|element| is_near(&element.0)) => {
            Ok(bounded::result(m, op, elements).unwrap_or(Scalar::Unspecified))
        }
        Err(indefinite) => Ok(indefinite),
    }
}

/// The numbers of a shape, a zero point or another operand that is known as a whole.
fn constants(m: &Machine, op: &Op, operand: usize) -> Result<Vec<Number>> {
    let Some(&id) = op.operands.get(operand) else { return unsupported("the form of this op before MLIR 21") };
    let ty = if m.type_of(id).shaped().is_some() { m.type_of(id) } else { &Type::Index };
    m.array(id)?.elements.iter().map(|element| Number::of(m.bits_of(&element.into(), "a parameter")?, ty)).collect()
}

fn sizes(m: &Machine, op: &Op, operand: usize) -> Result<Vec<i64>> {
    constants(m, op, operand)?.into_iter().map(|size| Ok(size.int()? as i64)).collect()
}

fn zero_point(m: &Machine, op: &Op, operand: usize) -> Result<i128> {
    Ok(constants(m, op, operand)?.first().map_or(0, |point| point.float() as i128))
}

fn input<'m>(m: &Machine<'m>, op: &Op, operand: usize) -> Result<Container<'m>> {
    op.operands.get(operand).map_or_else(|| unsupported("this number of operands"), |&id| Container::new(m, id))
}

/// A maximum or a minimum. A NaN wins, unless the op is told to ignore it. Of two zeros it may be either.
fn extreme(op: &Op, numbers: &[Number], is_greatest: bool) -> Option<Number> {
    let ignores_nan = op.attr("nan_mode").is_some_and(|mode| mode.to_string().contains("IGNORE"));
    let nan = numbers.iter().copied().find(|number| number.float().is_nan());
    let others = numbers.iter().copied().filter(|number| !number.float().is_nan());
    let best = others.clone().reduce(|best, own| if (own > best) == is_greatest { own } else { best });
    let ties_with_other_zero =
        |best: Number| others.clone().any(|own| own == best && own.float().to_bits() != best.float().to_bits());
    if nan.is_some() && (!ignores_nan || best.is_none()) {
        return nan;
    }
    best.filter(|&best| !ties_with_other_zero(best))
}
