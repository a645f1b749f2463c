//! The `rocdl` dialect, as LLVM's guide to the AMDGPU backend defines its intrinsics.

use super::collectives::{brought_by, first_lanes, full_barrier};
use super::ids::{Id, RANGE, register};
use crate::dialects::llvm::control::keep_promises;
use crate::dialects::{Rule, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::operands;
use crate::simt::Company;
use crate::stop::{Result, undefined, unsupported};
use crate::{Int, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, Type, ValueId};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("rocdl.workitem.id.x", RANGE, |m, op| register(m, op, Id::Thread)),
    op("rocdl.workitem.id.y", RANGE, |m, op| register(m, op, Id::Thread)),
    op("rocdl.workitem.id.z", RANGE, |m, op| register(m, op, Id::Thread)),
    op("rocdl.workgroup.id.x", RANGE, |m, op| register(m, op, Id::Block)),
    op("rocdl.workgroup.id.y", RANGE, |m, op| register(m, op, Id::Block)),
    op("rocdl.workgroup.id.z", RANGE, |m, op| register(m, op, Id::Block)),
    op("rocdl.workgroup.dim.x", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("rocdl.workgroup.dim.y", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("rocdl.workgroup.dim.z", RANGE, |m, op| register(m, op, Id::BlockSize)),
    op("rocdl.grid.dim.x", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("rocdl.grid.dim.y", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("rocdl.grid.dim.z", RANGE, |m, op| register(m, op, Id::GridSize)),
    op("rocdl.wave.id", RANGE, |m, op| register(m, op, Id::Subgroup)),
    op("rocdl.wavefrontsize", RANGE, |m, op| register(m, op, Id::SubgroupSize)),
    op("rocdl.mbcnt.lo", &["res_attrs"], |m, op| count_lanes_below(m, op, 0)),
    op("rocdl.mbcnt.hi", &["res_attrs"], |m, op| count_lanes_below(m, op, 32)),
    op("rocdl.ds_bpermute", &[], permute),
    // The fences around a bare barrier are taken to be there.
    op("rocdl.barrier", &[], full_barrier),
    op("rocdl.s.barrier", &[], full_barrier),
    op("rocdl.s.barrier.signal", &["id"], |_, op| ensure_workgroup_barrier(op)),
    op("rocdl.s.barrier.wait", &["id"], |m, op| ensure_workgroup_barrier(op).and_then(|()| full_barrier(m, op))),
    op("rocdl.make.buffer.rsrc", &[], make_resource),
    op("rocdl.raw.ptr.buffer.load", &["aux"], |m, op| {
        described(m, op, 0).and_then(|(buffer, offsets)| buffer.load(m, op, offsets))
    }),
    op("rocdl.raw.ptr.buffer.store", &["aux"], |m, op| {
        described(m, op, 1).and_then(|(buffer, offsets)| buffer.store(m, op, offsets))
    }),
    op("rocdl.global.load.tr.b64", &[], transposing),
    op("rocdl.global.load.tr.b128", &[], transposing),
    op("rocdl.ds.load.tr8.b64", &[], transposing),
    op("rocdl.ds.load.tr16.b128", &[], transposing),
    op("rocdl.ds.read.tr8.b64", &[], transposing),
    op("rocdl.ds.read.tr16.b64", &[], transposing),
    // A speculative one may be given any address.
    op("rocdl.global.prefetch", &["cachePolicy", "scope"], |m, op| m.pointer(operands::<1>(op)?[0]).map(drop)),
];

/// The barrier of the whole workgroup has the id -1.
fn ensure_workgroup_barrier(op: &Op) -> Result<()> {
    if op.attr("id").and_then(Attr::as_i64) == Some(-1) { Ok(()) } else { unsupported("a named barrier") }
}

/// What the device library's `__ockl_get_local_size` or `__ockl_get_num_groups` gives.
pub(in crate::dialects) fn size_of_grid(m: &mut Machine, counts_blocks: bool, dim: &Value) -> Result<Vec<Value>> {
    let (id, dim) = (if counts_blocks { Id::GridSize } else { Id::BlockSize }, m.bits_of(dim, "the dimension")?);
    Ok(vec![Scalar::Bits(if dim < 3 { id.of(m, dim as usize)?.into() } else { 1 }).into()])
}

/// Adds the bits of a mask, which stands for 32 lanes from `first` on, that belong to lower lanes.
fn count_lanes_below(m: &mut Machine, op: &Op, first: usize) -> Result<()> {
    if m.passes_on_poison(op, &op.operands)? {
        return keep_promises(m, op);
    }
    let ([mask, base], (lane, _)) = (operands(op)?, m.lane()?);
    let below = m.int(mask, "the mask")?.unsigned() & first_lanes(lane.saturating_sub(first));
    m.define(op, Scalar::from(Int::new(m.int(base, "the base")?.unsigned() + u128::from(below.count_ones()), 32)))?;
    keep_promises(m, op)
}

/// The address is four times the lane, and wraps around. A lane that is not active gives some value, and no poison.
fn permute(m: &mut Machine, op: &Op) -> Result<()> {
    let ([address, value], (_, size)) = (operands(op)?, m.lane()?);
    let source = (m.int(address, "the lane")?.unsigned() / 4) as usize % size;
    let meeting = m.meet(op, Company::ActiveLanes(1 << source), m.values(&[value])?)?;
    let value = match meeting.get(source) {
        Some(Some(_)) => brought_by(m, op, &meeting, source, value)?,
        _ => m.uniform(m.type_of(value), &|_| Scalar::Unspecified)?,
    };
    m.define(op, value)
}

fn transposing(m: &mut Machine, op: &Op) -> Result<()> {
    transposing_load(m, op, m.pointer(operands::<1>(op)?[0])?)
}

/// Each lane reads a vector at its address. Which lane gets which element is not modelled.
pub(super) fn transposing_load(m: &mut Machine, op: &Op, pointer: Pointer) -> Result<()> {
    let ty = m.result_type(op)?;
    m.state.memory.access(pointer, extent(ty)?.stored, false)?;
    let value = m.uniform(ty, &|_| Scalar::Unspecified)?;
    m.define(op, value)
}

pub(super) fn prefetch(m: &mut Machine, pointer: Pointer) -> Result<()> {
    if m.state.memory.in_bounds(pointer) { Ok(()) } else { undefined(Undefined::PrefetchOutOfBounds) }
}

/// A raw buffer, with its length in bytes.
pub(super) struct Resource {
    pub base: Pointer,
    pub length: i64,
    pub is_checked: bool,
}

/// Its value is the base and the length.
fn make_resource(m: &mut Machine, op: &Op) -> Result<()> {
    let [base, stride, length] = operands(op)?;
    if m.index(stride, "the stride")? != 0 {
        return unsupported("a buffer with a stride");
    }
    m.define(op, Value::Aggregate(m.values(&[base, length])?.into()))
}

fn described(m: &Machine, op: &Op, first: usize) -> Result<(Resource, [i64; 2])> {
    let (Some(&[resource, own, shared]), offset) =
        (op.operands[first..].first_chunk(), |id: ValueId| m.index(id, "the offset"))
    else {
        return unsupported("this number of operands");
    };
    let Value::Aggregate(parts) = m.value(resource)? else { return unsupported("this buffer resource") };
    let (base, length) = (m.pointer_of(&parts[0])?, m.bits_of(&parts[1], "the length")? as i64);
    Ok((Resource { base, length, is_checked: true }, [offset(own)?, offset(shared)?]))
}

impl Resource {
    /// `None` if the access is out of bounds, and does nothing. Chips differ on one that is so in part, and on
    /// whether the second offset counts.
    fn address(&self, ty: &Type, [own, shared]: [i64; 2]) -> Result<Option<Pointer>> {
        let (size, whole) = (extent(ty)?.stored as i64, own.saturating_add(shared));
        if own >= 0 && shared >= 0 && whole.saturating_add(size) <= self.length {
            Ok(Some(self.base.offset(whole)))
        } else if self.is_checked && (self.length..1 << 31).contains(&own) {
            Ok(None)
        } else {
            unsupported("an access to a raw buffer that some chips take to be out of bounds")
        }
    }

    /// A load that is out of bounds gives zero.
    pub fn load(&self, m: &mut Machine, op: &Op, offsets: [i64; 2]) -> Result<()> {
        let ty = m.result_type(op)?;
        let value = match self.address(ty, offsets)? {
            Some(pointer) => m.state.memory.load(pointer, ty)?,
            None => m.uniform(ty, &|_| Scalar::Bits(0))?,
        };
        m.define(op, value)
    }

    pub fn store(&self, m: &mut Machine, op: &Op, offsets: [i64; 2]) -> Result<()> {
        let [value] = operands(op)?;
        let (ty, value) = (m.type_of(value), m.value(value)?.clone());
        self.address(ty, offsets)?.map_or(Ok(()), |pointer| m.state.memory.store(pointer, ty, &value))
    }
}
