//! AMD's ways of moving a value from lane to lane, and the broadcasts that are lowered to them. A row has 16 lanes.

use super::collectives::{brought_by, first_lanes};
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::simt::Participants;
use crate::stop::{Result, unsupported};
use crate::{Scalar, Value};
use plumb_ir::{Attr, Op, ValueId};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("amdgpu.dpp", &["kind", "permArgument", "row_mask", "bank_mask", "bound_ctrl"], |m, op| {
        dpp(m, op, Permutation::named(op)?, ["row_mask", "bank_mask", "bound_ctrl"])
    }),
    op("rocdl.update.dpp", &["dppCtrl", "rowMask", "bankMask", "boundCtrl"], |m, op| {
        dpp(m, op, Permutation::encoded(number(op, "dppCtrl")?)?, ["rowMask", "bankMask", "boundCtrl"])
    }),
    op("amdgpu.swizzle_bitmode", &["and_mask", "or_mask", "xor_mask"], |m, op| {
        swizzle(m, op, [number(op, "and_mask")?, number(op, "or_mask")?, number(op, "xor_mask")?])
    }),
    op("rocdl.ds_swizzle", &[], |m, op| match m.index(operands::<2>(op)?[1], "the pattern")? {
        pattern @ 0..0x8000 => swizzle(m, op, [0, 5, 10].map(|shift| pattern as usize >> shift)),
        _ => unsupported("a swizzle in another mode than that of bits"),
    }),
    op("amdgpu.permlane_swap", &["row_length", "fetch_inactive", "bound_ctrl"], |m, op| {
        let source = m.lane()?.0 ^ number(op, "row_length")?;
        take_or_leave_open(m, op, operands::<1>(op)?[0], source)
    }),
    op("rocdl.permlane16.swap", &["fi", "boundControl"], |m, op| swap_rows(m, op, 16)),
    op("rocdl.permlane32.swap", &["fi", "boundControl"], |m, op| swap_rows(m, op, 32)),
    op("rocdl.permlanex16", &["fi", "boundControl"], from_the_other_row),
    op("rocdl.readlane", &[], broadcast),
    op("rocdl.readfirstlane", &[], broadcast),
    op("gpu.subgroup_broadcast", &["broadcast_type"], broadcast),
];

fn number(op: &Op, name: &str) -> Result<usize> {
    attr(op, name, Attr::as_i64).map(|number| number.unsigned_abs() as usize)
}

/// What `value` is on a lane, once the subgroup has come. `None` if there is no such lane.
fn on_lane(m: &mut Machine, op: &Op, value: ValueId, source: usize) -> Result<Option<Value>> {
    let size = m.lane()?.1;
    let meeting = m.meet(op, Participants::ActiveLanes(first_lanes(size)), m.values(&[value])?)?;
    Ok(meeting.get(source).and_then(Option::as_ref).map(|brought| brought[0].clone()))
}

fn define_or(m: &mut Machine, op: &Op, value: Option<Value>, otherwise: Scalar) -> Result<()> {
    let value = value.map_or_else(|| m.uniform(m.result_type(op)?, &|_| otherwise), Ok)?;
    m.define(op, value)
}

fn take_or_leave_open(m: &mut Machine, op: &Op, value: ValueId, source: usize) -> Result<()> {
    let value = on_lane(m, op, value, source)?;
    define_or(m, op, value, Scalar::Unspecified)
}

#[derive(Clone, Copy)]
enum Permutation {
    /// Two bits for each lane of four.
    Quad(usize),
    /// Each lane takes from the one that is so far above it, within groups of this size.
    Shift {
        by: isize,
        group: usize,
    },
    Rotate {
        by: isize,
        group: usize,
    },
    Mirror {
        group: usize,
    },
    /// Each group takes from the last lane of the one before it.
    Broadcast {
        group: usize,
    },
}

impl Permutation {
    fn named(op: &Op) -> Result<Self> {
        let argument = op.attr("permArgument");
        let by = argument.and_then(Attr::as_i64).unwrap_or(0) as isize;
        Ok(match attr(op, "kind", |kind| kind.keywords().last())? {
            "quad_perm" => {
                let lanes = attr(op, "permArgument", Attr::integers)?;
                Self::Quad(lanes.iter().rev().fold(0, |bits, &lane| bits << 2 | lane as usize & 3))
            }
            "row_shl" => Self::Shift { by, group: 16 },
            "row_shr" => Self::Shift { by: -by, group: 16 },
            "row_ror" => Self::Rotate { by: -by, group: 16 },
            "wave_shl" => Self::Shift { by: 1, group: 64 },
            "wave_shr" => Self::Shift { by: -1, group: 64 },
            "wave_rol" => Self::Rotate { by: 1, group: 64 },
            "wave_ror" => Self::Rotate { by: -1, group: 64 },
            "row_mirror" => Self::Mirror { group: 16 },
            "row_half_mirror" => Self::Mirror { group: 8 },
            "row_bcast_15" => Self::Broadcast { group: 16 },
            "row_bcast_31" => Self::Broadcast { group: 32 },
            other => return unsupported(format!("the permutation `{other}`")),
        })
    }

    /// By the instruction's field `DPP_CTRL`.
    fn encoded(control: usize) -> Result<Self> {
        let by = control as isize & 15;
        Ok(match control {
            0..=0xff => Self::Quad(control),
            0x101..=0x10f => Self::Shift { by, group: 16 },
            0x111..=0x11f => Self::Shift { by: -by, group: 16 },
            0x121..=0x12f => Self::Rotate { by: -by, group: 16 },
            0x130 => Self::Shift { by: 1, group: 64 },
            0x134 => Self::Rotate { by: 1, group: 64 },
            0x138 => Self::Shift { by: -1, group: 64 },
            0x13c => Self::Rotate { by: -1, group: 64 },
            0x140 => Self::Mirror { group: 16 },
            0x141 => Self::Mirror { group: 8 },
            0x142 => Self::Broadcast { group: 16 },
            0x143 => Self::Broadcast { group: 32 },
            _ => return unsupported(format!("the permutation {control:#x}")),
        })
    }

    /// The lane that one takes from, unless that is beyond its group.
    fn source(self, lane: usize) -> Option<usize> {
        let within = |group: usize, place: isize| {
            (0..group as isize).contains(&place).then(|| lane / group * group + place as usize)
        };
        match self {
            Self::Quad(bits) => Some(lane & !3 | bits >> (2 * (lane % 4)) & 3),
            Self::Shift { by, group } => within(group, (lane % group) as isize + by),
            Self::Rotate { by, group } => within(group, (lane as isize + by).rem_euclid(group as isize)),
            Self::Mirror { group } => Some(lane ^ (group - 1)),
            Self::Broadcast { group } => (lane / group * group).checked_sub(1),
        }
    }
}

/// A lane that a mask leaves out keeps the old value. So does one with no source, unless it is to get zero.
fn dpp(m: &mut Machine, op: &Op, permutation: Permutation, [rows, banks, gives_zero]: [&str; 3]) -> Result<()> {
    let [old, value] = operands(op)?;
    let lane = m.lane()?.0;
    let source = permutation.source(lane);
    let moved = on_lane(m, op, value, source.unwrap_or(usize::MAX))?;
    // One mask has a bit for each row, and the other for each bank of four lanes in a row.
    let is_row_enabled = number(op, rows)? >> (lane / 16) & 1 == 1;
    let is_bank_enabled = number(op, banks)? >> (lane % 16 / 4) & 1 == 1;
    let is_enabled = is_row_enabled && is_bank_enabled;
    match (moved, permutation) {
        _ if !is_enabled => m.define(op, m.value(old)?.clone()),
        (Some(moved), _) => m.define(op, moved),
        // The manuals do not say what the first group gets.
        (None, Permutation::Broadcast { .. }) if source.is_none() => define_or(m, op, None, Scalar::Unspecified),
        (None, _) if number(op, gives_zero)? != 0 => define_or(m, op, None, Scalar::Bits(0)),
        (None, _) => m.define(op, m.value(old)?.clone()),
    }
}

/// Within each 32 lanes. A lane that is not active gives zero.
fn swizzle(m: &mut Machine, op: &Op, [and, or, xor]: [usize; 3]) -> Result<()> {
    let lane = m.lane()?.0;
    let within_group = (((lane & and) | or) ^ xor) % 32;
    let moved = on_lane(m, op, operands::<1>(op)?[0], lane / 32 * 32 + within_group)?;
    define_or(m, op, moved, Scalar::Bits(0))
}

/// The odd rows of the first operand change places with the even rows of the second.
fn swap_rows(m: &mut Machine, op: &Op, length: usize) -> Result<()> {
    let pair = operands::<2>(op)?;
    let lane = m.lane()?.0;
    let given = usize::from(lane & length == 0);
    let mut results = m.values(&pair)?;
    results[given] = on_lane(m, op, pair[given], lane ^ length)?.unwrap_or(Scalar::Unspecified.into());
    m.define(op, Value::Aggregate(results.into()))
}

/// Two words have four bits for each lane of a row, which choose a lane of the neighbouring row.
fn from_the_other_row(m: &mut Machine, op: &Op) -> Result<()> {
    let [_, value, low, high] = operands(op)?;
    let lane = m.lane()?.0;
    let selectors = m.int(high, "the lanes")?.unsigned() << 32 | m.int(low, "the lanes")?.unsigned();
    let other_row = (lane / 16) ^ 1;
    let selected = (selectors >> (4 * (lane % 16))) as usize % 16;
    take_or_leave_open(m, op, value, 16 * other_row + selected)
}

/// From the lane that the second operand names, or else from the first.
fn broadcast(m: &mut Machine, op: &Op) -> Result<()> {
    let [value] = operands(op)?;
    let size = m.lane()?.1;
    let source = m.indices(&op.operands[1..], "the lane")?.pop().unwrap_or(0) as usize;
    let meeting = m.meet(op, Participants::ActiveLanes(first_lanes(size)), m.values(&[value])?)?;
    let value = brought_by(m, op, &meeting, source, value)?;
    m.define(op, value)
}
