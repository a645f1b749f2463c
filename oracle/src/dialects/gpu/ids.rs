//! Where a thread is in its grid.

use crate::dialects::llvm::control::keep_promises;
use crate::dialects::{Declared, Rule, op, opaque};
use crate::machine::Machine;
use crate::stop::{Result, undefined, unsupported};
use crate::{Scalar, Undefined};
use plumb_ir::{Attr, Op};

/// The attributes of an op that reads a register.
pub(super) const RANGE: &[&str] = &["range"];

#[derive(Clone, Copy)]
pub(in crate::dialects) enum Id {
    Thread,
    Block,
    BlockSize,
    GridSize,
    Global,
    Lane,
    Subgroup,
    Subgroups,
    SubgroupSize,
}

const BOUNDED: &[&str] = &["dimension", "upper_bound"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("gpu.thread_id", BOUNDED, |m, op| bounded(m, op, Id::Thread)),
    op("gpu.block_id", BOUNDED, |m, op| bounded(m, op, Id::Block)),
    op("gpu.block_dim", BOUNDED, |m, op| bounded(m, op, Id::BlockSize)),
    op("gpu.grid_dim", BOUNDED, |m, op| bounded(m, op, Id::GridSize)),
    op("gpu.global_id", BOUNDED, |m, op| bounded(m, op, Id::Global)),
    op("gpu.lane_id", BOUNDED, |m, op| bounded(m, op, Id::Lane)),
    op("gpu.subgroup_id", BOUNDED, |m, op| bounded(m, op, Id::Subgroup)),
    op("gpu.num_subgroups", BOUNDED, |m, op| bounded(m, op, Id::Subgroups)),
    op("gpu.subgroup_size", BOUNDED, |m, op| bounded(m, op, Id::SubgroupSize)),
];

impl Id {
    /// Threads make up subgroups in order, with `x` running fastest.
    pub fn of(self, m: &mut Machine, dim: usize) -> Result<u32> {
        let thread = m.thread()?;
        let grid = thread.grid;
        let number = thread.number;
        Ok(match self {
            Self::Thread => thread.id[dim],
            Self::Block => thread.block[dim],
            Self::BlockSize => grid.threads[dim],
            Self::GridSize => grid.blocks[dim],
            Self::Global => thread.block[dim].wrapping_mul(grid.threads[dim]).wrapping_add(thread.id[dim]),
            Self::Lane => m.lane()?.0 as u32,
            Self::Subgroup => (number / m.lane()?.1) as u32,
            Self::Subgroups => grid.threads_per_block().div_ceil(m.lane()?.1) as u32,
            Self::SubgroupSize => m.lane()?.1 as u32,
        })
    }
}

/// Whether it gives a size of the launch, which is never 0.
pub(in crate::dialects) fn is_a_size(op: &Op) -> bool {
    matches!(&*op.name, "gpu.block_dim" | "gpu.grid_dim" | "gpu.num_subgroups" | "gpu.subgroup_size")
}

fn dimension(name: Option<&str>) -> usize {
    ["x", "y", "z"].iter().position(|&own| Some(own) == name).unwrap_or(0)
}

/// An id must be below its `upper_bound`, and a size at most that. For a lane it bounds the size of the subgroup.
fn bounded(m: &mut Machine, op: &Op, id: Id) -> Result<()> {
    if m.state.simt.thread.is_none() {
        return opaque::run_without_a_launch(m, op, Declared::Pure);
    }
    let dim = dimension(op.keyword("dimension"));
    let number = id.of(m, dim)?;
    let size = match id {
        Id::BlockSize | Id::GridSize | Id::Subgroups | Id::SubgroupSize => number,
        Id::Lane => Id::SubgroupSize.of(m, dim)?,
        _ => number.saturating_add(1),
    };
    match op.attr("upper_bound").map(Attr::as_i64) {
        Some(Some(bound)) if i64::from(size) > bound => undefined(Undefined::FalseUpperBound { value: number, bound }),
        Some(None) => unsupported("this upper bound"),
        _ => m.define(op, Scalar::index(number.into())),
    }
}

/// Reads a register whose dimension ends the op's name.
pub(super) fn register(m: &mut Machine, op: &Op, id: Id) -> Result<()> {
    let number = id.of(m, dimension(op.name.rsplit('.').next()))?;
    m.define(op, Scalar::Bits(number.into()))?;
    keep_promises(m, op)
}
