//! The ordinary case of the scalar ops that loop nests are made of, with their types and attributes already read.
//!
//! A shortcut gives no op a meaning. Where an operand is poison, a flag is broken or an access is out of bounds, it
//! declines, and the op's rule runs instead. `tests/semantics.rs` compares the two.

use super::elementwise::{flags, of_two_floats, operand_type};
use super::fast_math::FastMath;
use super::gpu::buffers::FAT_POINTER;
use super::{Action, affine};
use crate::float::{Float, FloatOp};
use crate::int::{IntOp, PREDICATES};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::{Pointer, is_word};
use crate::operands::{alignment, int_width};
use crate::{Flag, Int, Scalar, Value};
use plumb_ir::{AffineMap, Attr, FloatKind, Op, Type, ValueId};
use std::rc::Rc;

/// The most indices that an access may have.
const MAX_INDICES: usize = 8;

pub(crate) enum Shortcut {
    Constant(Scalar),
    Int {
        operation: IntOp,
        width: u32,
        flags: [Option<Flag>; 2],
    },
    /// `outcomes` has the results for less, equal and greater.
    Compare {
        width: u32,
        is_signed: bool,
        outcomes: [bool; 3],
    },
    Resize {
        from: u32,
        to: u32,
        is_signed: bool,
    },
    Float {
        operation: FloatOp,
        kind: FloatKind,
    },
    Load(Access),
    Store(Access),
    /// `llvm.getelementptr` with one index, of 64 bits.
    Offset {
        stride: i64,
    },
    /// `llvm.extractvalue` of a scalar, with its position.
    Field(Box<[i64]>),
}

pub(crate) struct Access {
    element: Type,
    size: u64,
    stride: u64,
    alignment: u64,
    /// What makes the indices of the operands, if they are not the indices themselves.
    map: Option<Rc<AffineMap>>,
}

impl Shortcut {
    /// For an op whose attributes have been accepted.
    pub fn of(m: &Machine, op: &Op, action: Action) -> Option<Self> {
        let is_shaped = |&id: &ValueId| matches!(m.type_of(id), Type::Tensor(_) | Type::Vector(_));
        if op.operands.iter().chain(&op.results).any(is_shaped) {
            return None;
        }
        let operand = || operand_type(m, op).ok();
        let resize = |is_signed| {
            let from = int_width(operand()?).ok()?;
            let to = int_width(m.result_type(op).ok()?).ok()?;
            (flags(op) == [None; 2]).then_some(Self::Resize { from, to, is_signed })
        };
        match (action, &*op.name) {
            (Action::Int(operation), _) => {
                let has_one_type = m.type_of(*op.operands.get(1)?) == operand()?;
                has_one_type.then_some(Self::Int { operation, width: int_width(operand()?).ok()?, flags: flags(op) })
            }
            (Action::Float(operation), _) => {
                let &Type::Float(kind) = operand()? else { return None };
                FastMath::of(op).is_none().then_some(Self::Float { operation, kind })
            }
            (_, "arith.constant" | "llvm.mlir.constant") => match op.attr("value")? {
                Attr::Number(bits, own) if own.width() == m.result_type(op).ok()?.width() => {
                    Some(Self::Constant(Scalar::Bits(*bits)))
                }
                _ => None,
            },
            (_, "arith.cmpi" | "llvm.icmp") => {
                let predicate = PREDICATES.get(op.attr("predicate")?.as_i64()? as usize)?;
                let outcomes = [0, 1, 2].map(|lhs| Int::new(lhs, 8).compare(predicate, Int::new(1, 8)));
                Some(Self::Compare {
                    width: int_width(operand()?).ok()?,
                    is_signed: predicate.starts_with('s'),
                    outcomes,
                })
            }
            (_, "arith.extsi" | "arith.index_cast" | "llvm.sext") => resize(true),
            (_, "arith.extui" | "arith.trunci" | "llvm.zext" | "llvm.trunc") => resize(false),
            (_, "llvm.load" | "llvm.store") if op.operands.iter().any(|&own| *m.type_of(own) == FAT_POINTER) => None,
            (_, "memref.load" | "affine.load" | "llvm.load") => Access::of(op, m.result_type(op).ok()?).map(Self::Load),
            (_, "memref.store" | "affine.store" | "llvm.store") => {
                Access::of(op, m.type_of(*op.operands.first()?)).map(Self::Store)
            }
            (_, "llvm.getelementptr") => {
                let [_, index] = op.operands[..] else { return None };
                let is_plain = op.attr("rawConstantIndices")?.as_ints()?.len() == 1 && *m.type_of(index) == Type::I64;
                let stride = extent(op.attr("elem_type")?.as_type()?).ok()?.stride() as i64;
                is_plain.then_some(Self::Offset { stride })
            }
            (_, "llvm.extractvalue") => Some(Self::Field(op.attr("position")?.as_ints()?.into())),
            _ => None,
        }
    }

    /// Runs the op, or else gives `None` and leaves it to the op's rule.
    #[inline]
    pub fn take(&self, m: &mut Machine, op: &Op) -> Option<()> {
        let result = match *self {
            Self::Constant(scalar) => scalar,
            Self::Int { operation, width, flags } => {
                let [lhs, rhs] = two_operands(m, op)?;
                // The arithmetic of indices is far from any overflow.
                let are_small = width == 64 && (lhs | rhs) < 1 << 31;
                Scalar::Bits(match operation {
                    IntOp::Add if are_small => lhs + rhs,
                    IntOp::Mul if are_small => lhs * rhs,
                    _ => of_two_ints(operation, flags, Int::new(lhs, width), Int::new(rhs, width))?.unsigned(),
                })
            }
            Self::Compare { width, is_signed, outcomes } => {
                let [lhs, rhs] = two_operands(m, op)?.map(|bits| Int::new(bits, width));
                let order =
                    if is_signed { lhs.signed().cmp(&rhs.signed()) } else { lhs.unsigned().cmp(&rhs.unsigned()) };
                outcomes[(order as isize + 1) as usize].into()
            }
            Self::Resize { from, to, is_signed } => {
                let int = Int::new(bits(m, *op.operands.first()?)?, from);
                if is_signed { Int::from_signed(int.signed(), to) } else { Int::new(int.unsigned(), to) }.into()
            }
            Self::Float { operation, kind } => {
                let [lhs, rhs] = two_operands(m, op)?.map(|bits| Float { bits, kind });
                of_two_floats(m, operation, lhs, rhs)
            }
            Self::Load(ref access) => {
                let pointer = access.address(m, &op.operands)?;
                m.state.memory.load_scalar(pointer, &access.element, access.size).ok()?
            }
            Self::Store(ref access) => {
                let (&stored, place) = op.operands.split_first()?;
                let &Value::Scalar(scalar) = value(m, stored)? else { return None };
                let pointer = access.address(m, place)?;
                return m.state.memory.store_scalar(pointer, &access.element, access.size, scalar).ok();
            }
            // An offset that goes forwards and stays within the allocation keeps every flag.
            Self::Offset { stride } => {
                let &Value::Scalar(Scalar::Pointer(base)) = value(m, op.operands[0])? else { return None };
                let bytes = (bits(m, op.operands[1])? as i64).checked_mul(stride).filter(|&bytes| bytes >= 0)?;
                let pointer = base.offset(bytes);
                if !m.state.memory.in_bounds(base) || !m.state.memory.in_bounds(pointer) {
                    return None;
                }
                Scalar::Pointer(pointer)
            }
            Self::Field(ref positions) => {
                let mut part = value(m, *op.operands.first()?)?;
                for &position in positions {
                    let Value::Aggregate(fields) = part else { return None };
                    part = fields.get(position as usize)?;
                }
                let &Value::Scalar(scalar) = part else { return None };
                scalar
            }
        };
        // Mostly only the bits change from one iteration to the next.
        match (&mut m.state.values[op.results.first()?.index()], result) {
            (Some(Value::Scalar(Scalar::Bits(slot))), Scalar::Bits(bits)) => *slot = bits,
            (slot, _) => *slot = Some(Value::Scalar(result)),
        }
        Some(())
    }
}

impl Access {
    fn of(op: &Op, element: &Type) -> Option<Self> {
        let extent = extent(element).ok().filter(|extent| is_word(element) && extent.stored <= 8)?;
        let is_atomic = op.attr("ordering").and_then(Attr::as_i64).is_some_and(|ordering| ordering != 0);
        let map = if let Some(Attr::Map(map)) = op.attr("map") { Some(map.clone()) } else { None };
        let alignment = alignment(op).max(extent.align);
        (!is_atomic && alignment.is_power_of_two()).then(|| Self {
            element: element.clone(),
            size: extent.stored,
            stride: extent.stride(),
            alignment,
            map,
        })
    }

    /// `place` is a pointer, or a memref and what its indices are made of.
    #[inline]
    fn address(&self, m: &Machine, place: &[ValueId]) -> Option<Pointer> {
        let (&base, inputs) = place.split_first()?;
        let pointer = match value(m, base)? {
            &Value::Scalar(Scalar::Pointer(pointer)) => pointer,
            Value::MemRef(view) if !view.aliases_itself().ok()? => {
                let mut buffers = [[0; MAX_INDICES]; 2];
                let indices = self.indices(m, inputs, &mut buffers)?;
                let is_within = |(index, &size): (&i64, &i64)| (0..size).contains(index);
                let is_in_bounds = indices.len() == view.sizes.len() && indices.iter().zip(&view.sizes).all(is_within);
                if !is_in_bounds {
                    return None;
                }
                view.pointer(indices, self.stride)
            }
            _ => return None,
        };
        (pointer.address & (self.alignment - 1) == 0).then_some(pointer)
    }

    #[inline]
    fn indices<'b>(
        &self,
        m: &Machine,
        inputs: &[ValueId],
        buffers: &'b mut [[i64; MAX_INDICES]; 2],
    ) -> Option<&'b [i64]> {
        let [numbers, mapped] = buffers;
        let numbers = numbers.get_mut(..inputs.len())?;
        for (number, &input) in numbers.iter_mut().zip(inputs) {
            // `index` has 32 bits for some targets.
            *number = bits(m, input).filter(|&bits| bits < 1 << 31)? as i64;
        }
        let Some(map) = &self.map else { return Some(numbers) };
        let (dims, symbols) = numbers.split_at_checked(map.dims).filter(|parts| parts.1.len() == map.symbols)?;
        let mapped = mapped.get_mut(..map.results.len())?;
        for (index, expr) in mapped.iter_mut().zip(&map.results) {
            *index = affine::value(expr, dims, symbols).ok()?;
        }
        Some(mapped)
    }
}

fn of_two_ints(operation: IntOp, flags: [Option<Flag>; 2], lhs: Int, rhs: Int) -> Option<Int> {
    let is_special = (operation.divides() && rhs.signed() <= 0)
        || (operation.shifts() && rhs.unsigned() >= lhs.width().into())
        || flags.iter().flatten().any(|&flag| !operation.keeps(flag, lhs, rhs));
    (!is_special).then(|| operation.wrapping(lhs, rhs))
}

#[inline]
fn value<'v>(m: &'v Machine, id: ValueId) -> Option<&'v Value> {
    m.state.values[id.index()].as_ref()
}

#[inline]
fn bits(m: &Machine, id: ValueId) -> Option<u128> {
    if let &Value::Scalar(Scalar::Bits(bits)) = value(m, id)? { Some(bits) } else { None }
}

#[inline]
fn two_operands(m: &Machine, op: &Op) -> Option<[u128; 2]> {
    let [lhs, rhs] = op.operands[..] else { return None };
    Some([bits(m, lhs)?, bits(m, rhs)?])
}
