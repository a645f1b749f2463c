//! Constants, aggregates and vectors.

use crate::dialects::{Rule, arith, elementwise, op, ub};
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::{attr, operands};
use crate::stop::{Result, unsupported};
use crate::{Array, Elements, PoisonReason, Scalar, Value};
use plumb_ir::{Attr, Op, Type, ValueId};
use std::rc::Rc;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("llvm.mlir.constant", &["value"], arith::constant),
    op("llvm.mlir.zero", &[], zero),
    op("llvm.mlir.poison", &[], ub::poison),
    // `undef` is what reading uninitialized memory gives, and that counts as poison.
    op("llvm.mlir.undef", &[], ub::poison),
    op("llvm.freeze", &[], freeze),
    op("llvm.extractvalue", &["position"], extract_value),
    op("llvm.insertvalue", &["position"], insert_value),
    op("llvm.extractelement", &[], extract_element),
    op("llvm.insertelement", &[], insert_element),
    op("llvm.shufflevector", &["mask"], shuffle_vector),
];

fn zero(m: &mut Machine, op: &Op) -> Result<()> {
    let zero = |ty: &Type| if ty.is_pointer() { Scalar::Pointer(Pointer::NULL) } else { Scalar::Bits(0) };
    let value = m.uniform(m.result_type(op)?, &zero)?;
    m.define(op, value)
}

fn freeze(m: &mut Machine, op: &Op) -> Result<()> {
    let frozen = |scalar| if matches!(scalar, Scalar::Poison(_)) { Scalar::Unspecified } else { scalar };
    let value = elementwise::map(m, op, |_, [scalar]| Ok(frozen(scalar)))?;
    m.define(op, value)
}

fn extract_value(m: &mut Machine, op: &Op) -> Result<()> {
    let [container] = operands(op)?;
    let mut value = m.value(container)?;
    for &position in attr(op, "position", Attr::as_ints)? {
        value = match value {
            Value::Aggregate(parts) if (position as usize) < parts.len() => &parts[position as usize],
            _ => return unsupported("this kind of aggregate"),
        };
    }
    m.define(op, value.clone())
}

fn insert_value(m: &mut Machine, op: &Op) -> Result<()> {
    let [container, inserted] = operands(op)?;
    let mut result = m.value(container)?.clone();
    let mut place = &mut result;
    for &position in attr(op, "position", Attr::as_ints)? {
        place = match place {
            Value::Aggregate(parts) if (position as usize) < parts.len() => {
                m.spend(parts.len() as u64 / 8)?;
                &mut Rc::make_mut(parts)[position as usize]
            }
            _ => return unsupported("this kind of aggregate"),
        };
    }
    *place = m.value(inserted)?.clone();
    m.define(op, result)
}

/// The lane that `position` names, or the poison that a position out of range gives.
fn lane(m: &mut Machine, op: &Op, vector: &Array, position: ValueId) -> Result<std::result::Result<usize, Scalar>> {
    Ok(match m.scalar(position)? {
        Scalar::Bits(lane) if lane < vector.elements.len() as u128 => Ok(lane as usize),
        Scalar::Bits(lane) => Err(m.poison(op, PoisonReason::LaneOutOfBounds { lane, length: vector.elements.len() })),
        indefinite => Err(indefinite),
    })
}

fn extract_element(m: &mut Machine, op: &Op) -> Result<()> {
    let [vector, position] = operands(op)?;
    let vector = m.array(vector)?;
    let element = lane(m, op, &vector, position)?.map_or_else(|poison| poison, |lane| vector.elements.at(lane));
    m.define(op, element)
}

fn insert_element(m: &mut Machine, op: &Op) -> Result<()> {
    let [vector, element, position] = operands(op)?;
    let mut vector = (*m.array(vector)?).clone();
    m.reserve(&vector.shape)?;
    match lane(m, op, &vector, position)? {
        Ok(lane) => vector.elements.set(lane, m.scalar(element)?),
        Err(poison) => vector.elements.fill(poison),
    }
    m.define(op, vector)
}

/// A negative entry in the mask gives poison.
fn shuffle_vector(m: &mut Machine, op: &Op) -> Result<()> {
    let [first, second] = operands(op)?;
    let lanes = [m.array(first)?.elements.to_vec(), m.array(second)?.elements.to_vec()].concat();
    let pick = |&lane: &i64| lanes.get(lane as usize).copied().unwrap_or_else(|| m.poison(op, PoisonReason::OpenLane));
    let elements: Elements = attr(op, "mask", Attr::as_ints)?.iter().map(pick).collect();
    m.define(op, Array { shape: vec![elements.len() as i64], elements })
}
