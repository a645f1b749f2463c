//! Chains of SPIR-V's integer ops in a program for the CPU. They meet the dialect's folders, and its conversion to `llvm`.

use crate::builder::Builder;
use crate::builder::Domain::{Partial, Total};
use plumb_ir::{Attr, Op, Type, ValueId};

const TOTAL: &[&str] = &["IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "GL.SMin", "GL.SMax"];
const DIVISIONS: &[&str] = &["SDiv", "UDiv", "UMod", "UMod", "SRem"];
const SHIFTS: &[&str] = &["ShiftLeftLogical", "ShiftRightArithmetic", "ShiftRightLogical"];
const COMPARISONS: &[&str] = &[
    "IEqual",
    "INotEqual",
    "SLessThan",
    "SLessThanEqual",
    "SGreaterThan",
    "SGreaterThanEqual",
    "ULessThan",
    "ULessThanEqual",
    "UGreaterThan",
    "UGreaterThanEqual",
];
const LOGIC: &[&str] = &["LogicalAnd", "LogicalOr", "LogicalEqual", "LogicalNotEqual"];

fn spirv(name: &str, operands: &[ValueId]) -> Op {
    Op::new(format!("spirv.{name}")).with_operands(operands)
}

fn any_type(b: &mut Builder) -> Type {
    Type::int(b.one_of(&[32, 8, 64, 16]))
}

fn constant(b: &mut Builder, ty: &Type, bits: u128) -> Option<ValueId> {
    b.emit(spirv("Constant", &[]).with("value", Attr::Number(bits, ty.clone())), ty.clone())
}

/// Mostly a constant, for the folders.
fn operand(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    if b.one_in(3) {
        return Some(b.known(ty));
    }
    let bits = b.bits(ty);
    constant(b, ty, bits)
}

fn condition(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let other = if b.one_in(4) { value } else { operand(b, &b.ty(value))? };
    let comparison = spirv(b.one_of(COMPARISONS), &[value, other]);
    let holds = b.emit(comparison, Type::I1)?;
    let combined = match b.below(4) {
        0 => spirv("LogicalNot", &[holds]),
        1 => spirv(b.one_of(LOGIC), &[holds, operand(b, &Type::I1)?]),
        _ => return Some(holds),
    };
    b.emit(combined, Type::I1)
}

fn step(b: &mut Builder, value: ValueId) -> Option<ValueId> {
    let mut ty = b.ty(value);
    let (op, domain) = match b.below(10) {
        0 | 1 => {
            let small = b.one_of(&[1, 2, 4, 6, 12]);
            let divisor = if b.one_in(2) { operand(b, &ty) } else { constant(b, &ty, small) };
            (spirv(b.one_of(DIVISIONS), &[value, divisor?]), Partial)
        }
        2 => {
            let distance = b.below(ty.width()? as usize) as u128;
            let drawn = if b.one_in(3) { any_type(b) } else { ty.clone() };
            let distance_type = if drawn.width() <= ty.width() { drawn } else { ty.clone() };
            (spirv(b.one_of(SHIFTS), &[value, constant(b, &distance_type, distance)?]), Partial)
        }
        3 => (spirv(b.one_of(&["Not", "SNegate", "GL.SAbs"]), &[value]), Total),
        4 | 5 => (spirv("Select", &[condition(b, value)?, value, operand(b, &ty)?]), Total),
        6 => {
            let other = any_type(b);
            if other == ty {
                return None;
            }
            ty = other;
            (spirv(b.one_of(&["SConvert", "UConvert"]), &[value]), Total)
        }
        _ => (spirv(b.one_of(TOTAL), &[value, if b.one_in(6) { value } else { operand(b, &ty)? }]), Total),
    };
    b.pure(op, ty, domain, None)
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    let ty = any_type(b);
    let mut value = operand(b, &ty)?;
    for _ in 0..b.between(2..=4) {
        value = step(b, value).unwrap_or(value);
    }
    b.offer(value);
    Some(())
}
