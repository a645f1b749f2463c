//! Moving vectors to and from memrefs and tensors.

use super::masks::Mask;
use crate::dialects::container::Container;
use crate::dialects::tensor::tabulate;
use crate::dialects::{Rule, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::ensure_aligned;
use crate::operands::{alignment, attr, int_width, operands, ranked, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::value::{for_each_index, linear};
use crate::view::ensure_in_bounds;
use crate::{Dispute, Int, Scalar, Undefined, Value, View};
use plumb_ir::{AffineExpr, Attr, Op, Strided, ValueId};
use std::collections::HashSet;

const ACCESS: &[&str] = &["nontemporal", "alignment"];
const TRANSFER: &[&str] = &["permutation_map", "in_bounds"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("vector.load", ACCESS, |m, op| load(m, op, m.indices(&op.operands[1..], "an index")?)),
    op("vector.store", ACCESS, |m, op| store(m, op, m.indices(&op.operands[2..], "an index")?)),
    op("vector.maskedload", ACCESS, |m, op| Masked::of(m, op, Spread::InRow)?.load(m, op)),
    op("vector.maskedstore", ACCESS, |m, op| Masked::of(m, op, Spread::InRow)?.store(m, op)),
    op("vector.expandload", ACCESS, |m, op| Masked::of(m, op, Spread::Compressed)?.load(m, op)),
    op("vector.compressstore", ACCESS, |m, op| Masked::of(m, op, Spread::Compressed)?.store(m, op)),
    op("vector.gather", ACCESS, |m, op| Masked::of(m, op, Spread::Indexed)?.load(m, op)),
    op("vector.scatter", ACCESS, |m, op| Masked::of(m, op, Spread::Indexed)?.store(m, op)),
    op("vector.transfer_read", TRANSFER, transfer_read),
    op("vector.transfer_write", TRANSFER, transfer_write),
    op("vector.type_cast", &[], type_cast),
];

/// The base of an access, and where in it that begins.
struct Access<'m> {
    base: Container<'m>,
    start: Vec<i64>,
}

impl<'m> Access<'m> {
    fn new(m: &mut Machine<'m>, op: &Op, id: ValueId, mut start: Vec<i64>) -> Result<Self> {
        let base = Container::new(m, id)?;
        let element = m.type_of(id).element();
        if let Value::MemRef(view) = &base.value {
            if element.width().is_some_and(|width| width < 8 || !width.is_power_of_two()) {
                m.dispute(Dispute::PackedElements);
            }
            if !op.name.contains("transfer") && view.strides.iter().any(|&stride| stride < 0) {
                m.dispute(Dispute::ReversedVector);
            }
            if !op.name.ends_with("gather") && !op.name.ends_with("scatter") {
                ensure_aligned(view.pointer(&start, extent(element)?.stride()), alignment(op))?;
            }
        }
        start.resize(base.shape.len(), 0);
        Ok(Self { base, start })
    }

    /// A lane counts along the last dimensions.
    fn place(&self, lane: &[i64]) -> Vec<i64> {
        let mut place = self.start.clone();
        for (index, &step) in place.iter_mut().rev().zip(lane.iter().rev()) {
            *index = index.wrapping_add(step);
        }
        place
    }

    /// Whether each row follows the one before it with no gap.
    fn is_contiguous(&self) -> bool {
        let Value::MemRef(view) = &self.base.value else { return true };
        let packed = Strided::row_major(&view.sizes).strides;
        (0..packed.len()).all(|dim| view.sizes[dim] == 1 || view.strides[dim] == packed[dim])
    }

    /// The element at a place. One that is beyond its row runs on into the next, if the rows are contiguous or the
    /// lanes have indices of their own.
    ///
    /// The documentation does not allow that, but passes that flatten indices or fold a `collapse_shape` rely on it.
    fn carried(&self, m: &mut Machine, mut place: Vec<i64>, spread: Spread) -> Option<Vec<i64>> {
        let shape = &self.base.shape;
        if ensure_in_bounds(&place, shape).is_ok() {
            return Some(place);
        }
        if !(self.is_contiguous() || spread == Spread::Indexed) || shape.contains(&0) {
            return None;
        }
        for dim in (1..place.len()).rev() {
            place[dim - 1] = place[dim - 1].checked_add(place[dim].div_euclid(shape[dim]))?;
            place[dim] = place[dim].rem_euclid(shape[dim]);
        }
        ensure_in_bounds(&place, shape).ok()?;
        if m.is_source() {
            m.dispute(Dispute::NextRow);
        }
        Some(place)
    }

    /// The documentation leaves a plain access out of bounds to the target.
    fn place_in_bounds(&self, m: &mut Machine, lane: &[i64]) -> Result<Vec<i64>> {
        let beyond = lane.len().saturating_sub(self.start.len());
        match self.carried(m, self.place(lane), Spread::InRow) {
            Some(place) if lane[..beyond].iter().all(|&index| index == 0) => Ok(place),
            _ => unsupported("a vector that reaches out of bounds"),
        }
    }
}

pub(in crate::dialects) fn load(m: &mut Machine, op: &Op, start: Vec<i64>) -> Result<()> {
    let access = Access::new(m, op, operands::<1>(op)?[0], start)?;
    tabulate(m, op, ranked(m.result_type(op)?)?.to_vec(), |m, lane| {
        let place = access.place_in_bounds(m, lane)?;
        access.base.get(m, &place)
    })
}

pub(in crate::dialects) fn store(m: &mut Machine, op: &Op, start: Vec<i64>) -> Result<()> {
    let [vector, base] = operands(op)?;
    let vector = m.array(vector)?;
    let mut access = Access::new(m, op, base, start)?;
    m.reserve(&vector.shape)?;
    for_each_index(&vector.shape, |lane| {
        let place = access.place_in_bounds(m, lane)?;
        access.base.set(m, &place, vector.elements.at(linear(lane, &vector.shape)))
    })
}

/// Where the lanes of a masked access lie.
#[derive(Clone, Copy, PartialEq)]
enum Spread {
    InRow,
    /// The lanes that are on follow each other.
    Compressed,
    /// Each has an offset along the last dimension.
    Indexed,
}

/// An op whose last operands are a mask and a vector.
struct Masked<'m> {
    base: Container<'m>,
    vector: crate::Array,
    /// `None` for a lane that is off.
    places: Vec<Option<Vec<i64>>>,
}

impl<'m> Masked<'m> {
    fn of(m: &mut Machine<'m>, op: &Op, spread: Spread) -> Result<Self> {
        let [base, ref indices @ .., mask, vector] = op.operands[..] else { return unsupported("these operands") };
        let (indices, offsets) = indices.split_at(indices.len().saturating_sub(usize::from(spread == Spread::Indexed)));
        let access = Access::new(m, op, base, m.indices(indices, "an index")?)?;
        let mut vector = (*m.array(vector)?).clone();
        let masks = [Mask::of(m, None)?, Mask(Some(m.array(mask)?))];
        if spread != Spread::Indexed && vector.shape.len() != 1 {
            return unsupported("a masked access with several dimensions");
        }
        if spread != Spread::Indexed
            && matches!(&access.base.value, Value::MemRef(view) if view.strides.last() != Some(&1))
        {
            return unsupported("a masked access to a row that is not contiguous");
        }
        let mut places = Vec::with_capacity(m.reserve(&vector.shape)?);
        for_each_index(&vector.shape.clone(), |lane| {
            let position = places.len();
            let is_on = [masks[0].has(m, lane)?, masks[1].has(m, lane)?];
            if !is_on[0] {
                vector.elements.set(position, Scalar::Unspecified);
            }
            let step = match (is_on, offsets) {
                ([true, true], &[offsets]) => {
                    let bits = m.bits_of(&m.array(offsets)?.elements.at(position).into(), "an index")?;
                    Some(Int::new(bits, int_width(m.type_of(offsets))?).signed() as i64)
                }
                ([true, true], _) if spread == Spread::Compressed => Some(places.iter().flatten().count() as i64),
                ([true, true], _) => Some(position as i64),
                _ => None,
            };
            places.push(step.map(|step| access.place(&[step])));
            Result::Ok(())
        })?;
        for place in places.iter_mut().flatten() {
            match access.carried(m, place.clone(), spread) {
                Some(carried) => *place = carried,
                None if place.len() > 1 => return unsupported("a lane beyond the end of its row"),
                None => {}
            }
        }
        if let (Spread::Indexed, Value::MemRef(view)) = (spread, &access.base.value) {
            // Each lane of a gather or a scatter is an access of its own.
            let size = extent(m.type_of(base).element())?.stride();
            for place in places.iter().flatten() {
                ensure_aligned(view.pointer(place, size), alignment(op))?;
            }
        }
        Ok(Self { base: access.base, vector, places })
    }

    fn load(mut self, m: &mut Machine, op: &Op) -> Result<()> {
        for (lane, place) in self.places.iter().enumerate() {
            if let Some(place) = place {
                self.vector.elements.set(lane, self.base.get(m, place)?);
            }
        }
        m.define(op, self.vector)
    }

    fn store(mut self, m: &mut Machine, op: &Op) -> Result<()> {
        let mut written = HashSet::new();
        for (lane, place) in self.vector.elements.iter().zip(&self.places) {
            match place {
                Some(place) if !written.insert(place) => {
                    return undefined(Undefined::RepeatedScatterIndex { indices: place.clone() });
                }
                Some(place) => self.base.set(m, place, lane)?,
                None => {}
            }
        }
        self.base.finish(m, op)
    }
}

struct Transfer<'m> {
    access: Access<'m>,
    /// For each dimension of the vector, that of the base which it runs along, and whether it may leave that.
    dims: Vec<Option<(usize, bool)>>,
    mask: Mask,
}

impl<'m> Transfer<'m> {
    fn of(m: &mut Machine<'m>, op: &Op, base: usize) -> Result<Self> {
        let access = Access::new(m, op, op.operands[base], m.indices(segment(op, base + 1)?, "an index")?)?;
        let map = attr(op, "permutation_map", Attr::as_map)?;
        let promises = op.attr("in_bounds").and_then(Attr::integers);
        let may_leave = |dim: usize| promises.as_ref().and_then(|promises| promises.get(dim)) != Some(&1);
        let along = |(dim, result): (usize, &AffineExpr)| match *result {
            AffineExpr::Dim(own) => Some((own, may_leave(dim))),
            _ => None,
        };
        let of_elements = (map.dims..access.start.len()).map(|dim| Some((dim, false)));
        let dims = map.results.iter().enumerate().map(along).chain(of_elements).collect();
        let transfer = Self { access, dims, mask: Mask::of(m, segment(op, 3)?.first().copied())? };
        // Unrolling a masked transfer makes one for each row, also for a row that is out of bounds and all off.
        if m.is_source() {
            transfer.ensure_other_dimensions_in_bounds()?;
        }
        Ok(transfer)
    }

    /// A dimension that the vector does not run along must be in bounds, even if no lane is accessed.
    fn ensure_other_dimensions_in_bounds(&self) -> Result<()> {
        let Access { start, base, .. } = &self.access;
        let is_of_the_vector = |dim: usize| self.dims.iter().flatten().any(|along| along.0 == dim);
        if (0..start.len()).all(|dim| is_of_the_vector(dim) || (0..base.shape[dim]).contains(&start[dim])) {
            return Ok(());
        }
        undefined(Undefined::IndexOutOfBounds { indices: start[..].into(), shape: base.shape[..].into() })
    }

    /// `None` for a lane that is off, or beyond the end. The mask has the dimensions of the base, in their order.
    fn place(&self, m: &mut Machine, lane: &[i64]) -> Result<Option<Vec<i64>>> {
        let mut steps: Vec<_> = self.dims.iter().zip(lane).filter_map(|(dim, &step)| Some(((*dim)?, step))).collect();
        steps.sort_unstable();
        let mut place = self.access.start.clone();
        let mut is_beyond = false;
        let mut breaks_promise = false;
        for &((dim, may_leave), step) in &steps {
            place[dim] = place[dim].saturating_add(step);
            let size = self.access.base.shape[dim];
            is_beyond |= may_leave && place[dim] >= size;
            breaks_promise |= !may_leave && !(0..size).contains(&place[dim]);
        }
        let is_on = self.mask.has(m, &steps.iter().map(|step| step.1).collect::<Vec<_>>())?;
        if is_on && is_beyond && breaks_promise {
            m.dispute(Dispute::FalseInBounds);
        }
        Ok((is_on && !is_beyond).then_some(place))
    }
}

fn transfer_read(m: &mut Machine, op: &Op) -> Result<()> {
    let transfer = Transfer::of(m, op, 0)?;
    let &[padding] = segment(op, 2)? else { return unsupported("these operands") };
    let padding = crate::dialects::elementwise::elements(m.value(padding)?)?;
    let shape = ranked(m.result_type(op)?)?;
    tabulate(m, op, shape.to_vec(), |m, lane| match transfer.place(m, lane)? {
        Some(place) => transfer.access.base.get(m, &place),
        None => Ok(padding[linear(lane, shape) % padding.len()]),
    })
}

fn transfer_write(m: &mut Machine, op: &Op) -> Result<()> {
    let vector = m.array(operands::<2>(op)?[0])?;
    let mut transfer = Transfer::of(m, op, 1)?;
    m.reserve(&vector.shape)?;
    if vector.shape.len() == 2 && op.results.is_empty() && m.repeats_a_write_of_its_subgroup(op)? {
        return Ok(());
    }
    for_each_index(&vector.shape, |lane| match transfer.place(m, lane)? {
        Some(place) => transfer.access.base.set(m, &place, vector.elements.at(linear(lane, &vector.shape))),
        None => Ok(()),
    })?;
    transfer.access.base.finish(m, op)
}

/// The same bytes, as long as a row takes as many of them in either type.
fn type_cast(m: &mut Machine, op: &Op) -> Result<()> {
    if m.passes_on_poison(op, &op.operands)? {
        return Ok(());
    }
    let [source] = operands(op)?;
    let ty = m.result_type(op)?;
    let view = m.view(source)?;
    let from = m.type_of(source).element();
    let bytes = |sizes: &[i64], element| Result::Ok(crate::value::element_count(sizes) * extent(element)?.stride());
    if view.offset != 0 || bytes(&view.sizes, from)? != bytes(ranked(ty)?, ty.element())? {
        return unsupported("a cast that pads its rows");
    }
    m.define(op, View { allocated: view.allocated, ..View::contiguous(view.aligned, ranked(ty)?.to_vec()) })
}
