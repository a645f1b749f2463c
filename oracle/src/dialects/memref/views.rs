//! Ops that make one view from another, or ask about a view. None touches the elements.

use crate::dialects::slice::{self, Slice};
use crate::dialects::tensor::result_shape;
use crate::dialects::{Rule, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::operands::{alignment, attr, operands, ranked, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::value::element_count;
use crate::{Dispute, Scalar, Undefined, Value, View};
use plumb_ir::{Op, Strided};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("memref.cast", &[], cast),
    op("memref.memory_space_cast", &[], |m, op| derive(m, op, |_, source| Ok(source.clone()))),
    op("memref.subview", slice::ATTRS, |m, op| derive(m, op, |m, source| subview(m, op, source))),
    op("memref.reinterpret_cast", slice::ATTRS, reinterpret_cast),
    op("memref.view", &[], |m, op| derive(m, op, |m, source| view(m, op, source))),
    op("memref.transpose", &["permutation"], |m, op| derive(m, op, |_, source| transpose(op, source))),
    op("memref.reshape", &[], |m, op| derive(m, op, |m, source| reshape(m, op, source))),
    op("memref.collapse_shape", &["reassociation"], |m, op| derive(m, op, |_, source| collapse_shape(op, source))),
    op("memref.expand_shape", &["reassociation", "static_output_shape"], |m, op| {
        derive(m, op, |m, source| expand_shape(m, op, source))
    }),
    op("memref.assume_alignment", &["alignment"], assume_alignment),
    op("memref.distinct_objects", &[], distinct_objects),
    op("memref.dim", &[], |m, op| inspect(m, op, |m, view| slice::dim(m, op, &view.sizes))),
    op("memref.rank", &[], |m, op| inspect(m, op, |m, view| m.define(op, Scalar::index(view.sizes.len() as i64)))),
    op("memref.extract_strided_metadata", &[], metadata),
    op("memref.extract_aligned_pointer_as_index", &[], |m, op| {
        inspect(m, op, |m, view| {
            let address = m.state.memory.expose(view.aligned);
            m.define(op, Scalar::Bits(address.into()))
        })
    }),
];

/// Hands `run` the op's source. If that is poison, so is every result.
fn inspect(m: &mut Machine, op: &Op, run: impl FnOnce(&mut Machine, &View) -> Result<()>) -> Result<()> {
    let [source] = operands(op)?;
    match m.value(source)?.clone() {
        Value::MemRef(view) => run(m, &view),
        poison => m.bind(&op.results, vec![poison; op.results.len()]),
    }
}

/// Sets the result to a view made from the source. The result's type must be true of it.
fn derive(m: &mut Machine, op: &Op, make: impl FnOnce(&mut Machine, &View) -> Result<View>) -> Result<()> {
    inspect(m, op, |m, source| {
        let view = make(m, source)?.conform(m.result_type(op)?)?;
        m.define(op, view)
    })
}

/// The view with these of its dimensions, in this order.
fn select_dims(view: &View, dims: &[usize]) -> View {
    let pick = |numbers: &[i64]| dims.iter().map(|&dim| numbers[dim]).collect();
    view.with_layout(view.offset, pick(&view.sizes), pick(&view.strides))
}

fn subview(m: &Machine, op: &Op, source: &View) -> Result<View> {
    Ok(select_dims(&Slice::of(m, op, 1)?.apply(source)?, &slice::kept_dims(op, ranked(m.result_type(op)?)?)?))
}

/// Any offset and any strides make a view, so poison in them makes one that is poison.
fn reinterpret_cast(m: &mut Machine, op: &Op) -> Result<()> {
    if m.passes_on_poison(op, segment(op, 1)?)? || m.passes_on_poison(op, segment(op, 3)?)? {
        return Ok(());
    }
    derive(m, op, |m, source| reinterpreted(m, op, source))
}

/// The offset counts from the aligned pointer, not from the source's first element.
fn reinterpreted(m: &mut Machine, op: &Op, source: &View) -> Result<View> {
    let Slice { offsets, sizes, strides } = Slice::of(m, op, 1)?;
    if source.offset != 0 {
        m.dispute(Dispute::ReinterpretedOffset);
    }
    let view = source.with_layout(offsets.first().copied().unwrap_or(0), sizes, strides);
    if let Ok(element) = extent(m.result_type(op)?.element())
        && view.sizes.iter().all(|&size| size > 0)
    {
        let (first, last) = view.reach();
        let ends =
            [first, last.saturating_add(1)].map(|end| view.aligned.offset(end.saturating_mul(element.stride() as i64)));
        if !ends.into_iter().all(|end| m.state.memory.in_bounds(end)) {
            m.dispute(Dispute::OversizedView);
        }
    }
    Ok(view)
}

/// A contiguous view of any element type, some bytes into a buffer of bytes. It must fit in the source.
fn view(m: &Machine, op: &Op, source: &View) -> Result<View> {
    let [_, shift] = operands(op)?;
    let shift = m.index(shift, "the offset")?;
    let sizes = result_shape(m, op, &op.operands[2..])?;
    let length = element_count(&sizes).saturating_mul(extent(m.result_type(op)?.element())?.stride());
    let available = element_count(&source.sizes);
    if shift < 0 || length.saturating_add(shift as u64) > available {
        return undefined(Undefined::ViewOutOfBounds { length, offset: shift, available });
    }
    Ok(View { allocated: source.allocated, ..View::contiguous(source.aligned.offset(shift), sizes) })
}

fn transpose(op: &Op, source: &View) -> Result<View> {
    Ok(select_dims(source, &attr(op, "permutation", |map| map.as_map()?.projection())?))
}

fn reshape(m: &mut Machine, op: &Op, source: &View) -> Result<View> {
    let [_, sizes] = operands(op)?;
    let sizes = m.read_all(&*m.view(sizes)?, m.type_of(sizes).element())?;
    let shape = slice::reshaped(m, &sizes, &source.sizes)?;
    let strides = Strided::row_major(&shape).strides;
    Ok(source.with_layout(source.offset, shape, strides))
}

/// Each group must be contiguous: a stride is the next one times the next size. Dimensions of size 1 do not count.
fn collapse_shape(op: &Op, source: &View) -> Result<View> {
    let groups = slice::reassociation(op)?;
    let mut strides = Vec::new();
    for group in &groups {
        let spanning: Vec<usize> = group.iter().copied().filter(|&dim| source.sizes[dim] != 1).collect();
        let follows =
            |pair: &[usize]| source.strides[pair[0]] == source.strides[pair[1]].wrapping_mul(source.sizes[pair[1]]);
        if !source.is_empty() && !spanning.windows(2).all(follows) {
            return undefined(Undefined::CollapseNotContiguous {
                sizes: source.sizes.clone(),
                strides: source.strides.clone(),
            });
        }
        strides.extend(spanning.last().or(group.first()).map(|&dim| source.strides[dim]));
    }
    Ok(source.with_layout(source.offset, slice::collapsed(&groups, &source.sizes)?, strides))
}

fn expand_shape(m: &Machine, op: &Op, source: &View) -> Result<View> {
    let sizes = slice::expanded(m, op, &source.sizes)?;
    let mut strides = vec![1; sizes.len()];
    for (group, mut stride) in slice::reassociation(op)?.into_iter().zip(source.strides.iter().copied()) {
        for dim in group.into_iter().rev() {
            strides[dim] = stride;
            stride = stride.wrapping_mul(sizes[dim]);
        }
    }
    Ok(source.with_layout(source.offset, sizes, strides))
}

/// Passes claim what they like of a layout that reaches no element, but MLIR's runtime verification checks it.
fn cast(m: &mut Machine, op: &Op) -> Result<()> {
    inspect(m, op, |m, source| {
        let claimed = source.clone().conform(m.result_type(op)?)?;
        if m.is_source() && (claimed.offset, &claimed.strides) != (source.offset, &source.strides) {
            m.dispute(Dispute::IdleLayout);
        }
        m.define(op, claimed)
    })
}

/// Undefined unless the first element is aligned. Older versions give the op no result.
fn assume_alignment(m: &mut Machine, op: &Op) -> Result<()> {
    let [memref] = operands(op)?;
    let view = m.view(memref)?;
    let alignment = alignment(op);
    let first = view.pointer(&[], extent(m.type_of(memref).element())?.stride());
    if !first.address.is_multiple_of(alignment) {
        return undefined(Undefined::FalseAlignment { alignment });
    }
    if !view.aligned.address.is_multiple_of(alignment) {
        m.dispute(Dispute::AlignedElement);
    }
    m.bind(&op.results, vec![Value::MemRef(view); op.results.len()])
}

/// The base buffer, the offset, the sizes and the strides.
fn metadata(m: &mut Machine, op: &Op) -> Result<()> {
    inspect(m, op, |m, view| {
        m.state.reads_idle_strides |= view.sizes.contains(&1);
        let shift = |size: i64| if size == 1 { m.state.idle_stride_shift } else { 0 };
        let strides = view.strides.iter().zip(&view.sizes).map(|(stride, &size)| stride.wrapping_add(shift(size)));
        let numbers = [view.offset].into_iter().chain(view.sizes.iter().copied()).chain(strides);
        let base = view.with_layout(0, Vec::new(), Vec::new()).into();
        let results = [base].into_iter().chain(numbers.map(|n| Scalar::index(n).into())).collect();
        m.bind(&op.results, results)
    })
}

/// Views of one buffer may still be distinct, if no two accesses meet.
fn distinct_objects(m: &mut Machine, op: &Op) -> Result<()> {
    let views = op.operands.iter().map(|&operand| m.view(operand)).collect::<Result<Vec<_>>>()?;
    if (0..views.len()).any(|own| views[..own].iter().any(|other| other.shares_allocation(&views[own]))) {
        return unsupported("distinct objects in one buffer");
    }
    m.bind(&op.results, m.values(&op.operands)?)
}
