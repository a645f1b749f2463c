//! Shuffles and reductions.

use super::{F32, F64};
use crate::builder::Builder;
use plumb_ir::{Attr, Block, Op, Region, Type};
use plumb_lowering::Target;

/// Only integers are reduced, since a sum of floats would depend on the order of the lanes.
const REDUCTIONS: [&str; 9] = ["add", "mul", "minui", "minsi", "maxui", "maxsi", "and", "or", "xor"];

impl Builder<'_> {
    /// The size of a subgroup, and the number of threads in a block.
    pub(super) fn subgroup_and_block(&self) -> Option<(i64, i64)> {
        self.kernel.as_ref().map(|kernel| (kernel.platform.subgroup_size().into(), kernel.sizes[1].iter().product()))
    }

    /// The size of a subgroup, if a block has only whole ones.
    pub(super) fn whole_subgroups(&self) -> Option<i64> {
        self.subgroup_and_block().filter(|(size, block)| block % size == 0).map(|(size, _)| size)
    }

    /// A reduction of one of these kinds. The last three are the bitwise ones, which are not converted to SPIR-V.
    fn reduction(&mut self, name: &str, kinds: &[&str]) -> Option<Op> {
        let kinds = &kinds[..kinds.len() - if self.target() == Target::Spirv { 3 } else { 0 }];
        let value = self.varying(|ty| *ty == Type::I32)?;
        let kind = self.one_of(kinds);
        Some(Op::new(name).with_operands(&[value]).with("op", Attr::opaque(&format!("#gpu<all_reduce_op {kind}>"))))
    }
}

/// A `gpu.shuffle`. A lane for which the result is not valid keeps its own value.
pub(super) fn shuffle(b: &mut Builder) -> Option<()> {
    let (size, block) = b.subgroup_and_block()?;
    let is_spirv = b.target() == Target::Spirv;
    // A shuffle of 64 bits becomes two.
    let is_wide = !is_spirv && b.one_in(3);
    let wide = if is_wide { b.varying(|ty| [Type::I64, F64].contains(ty)) } else { None };
    let value = wide.or_else(|| b.varying(|ty| [Type::I32, F32].contains(ty)))?;
    let is_rare = !b.avoids_rare_forms();
    let width = if is_rare && !is_spirv && b.one_in(3) { b.one_of(&[2, 4]) } else { size.min(block) };
    let modes: &[&str] = if is_rare { &["xor", "down", "idx", "up", "up"] } else { &["xor", "down", "idx"] };
    let mode = b.one_of(modes);
    if width.count_ones() > 1 && !is_rare {
        return None;
    }
    // A Vulkan device may have subgroups of as few as four lanes.
    let reach = if is_spirv {
        4
    } else if mode == "xor" {
        1 << width.trailing_zeros()
    } else {
        width
    };
    let offset = b.between(0..=reach - 1);
    let operands = [
        value,
        b.with_bits(&Type::I32, offset as u128),
        if is_spirv { b.constant(&Type::I32, width as u128) } else { b.with_bits(&Type::I32, width as u128) },
    ];
    let op = Op::new("gpu.shuffle")
        .with_operands(&operands)
        .with("mode", Attr::opaque(&format!("#gpu<shuffle_mode {mode}>")));
    let ty = b.ty(value);
    let facts = vec![b.unknown(); 2];
    let [moved, is_valid] = b.assume(op, &[ty.clone(), Type::I1], facts)[..] else { return None };
    if matches!(mode, "xor" | "idx") && width == size.min(block) && b.one_in(2) {
        b.offer(moved);
        return Some(());
    }
    b.offer_unknown(Op::new("arith.select").with_operands(&[is_valid, moved, value]), ty).map(drop)
}

/// NVIDIA's instruction has no product and no clusters, and only a uniform reduction is converted to it.
pub(super) fn subgroup_reduce(b: &mut Builder) -> Option<()> {
    if b.target() != Target::Spirv && !b.avoids_rare_forms() && b.one_in(2) {
        return expanded_reduction(b);
    }
    let is_nvidia = b.target() == Target::Nvvm;
    let kinds: Vec<&str> =
        REDUCTIONS.into_iter().filter(|&kind| !is_nvidia || !(kind == "mul" || kind.ends_with("ui"))).collect();
    let mut op = b.reduction("gpu.subgroup_reduce", &kinds)?;
    if is_nvidia {
        op = op.with("uniform", Attr::Unit);
    } else if !b.avoids_rare_forms() && b.one_in(2) {
        let clustered = op.clone().with("cluster_size", Attr::int(b.one_of(&[2, 4]), Type::I32));
        op = if b.lacking.rules_out(&clustered) { op } else { clustered };
    }
    b.offer_unknown(op, Type::I32).map(drop)
}

/// A reduction that no conversion takes until a pass has expanded it to shuffles, or for AMD to permutations of lanes.
fn expanded_reduction(b: &mut Builder) -> Option<()> {
    b.whole_subgroups()?;
    let mut op = b.reduction("gpu.subgroup_reduce", &REDUCTIONS)?;
    if !b.one_in(3) {
        let (size, stride) = b.one_of(&[(2, 1), (4, 1), (8, 1), (16, 1), (32, 1), (4, 2), (2, 8)]);
        op = op.with("cluster_size", Attr::int(size, Type::I32)).with("cluster_stride", Attr::int(stride, Type::I32));
    }
    let reduced = b.assume(op, &[Type::I32], vec![b.unknown()])[0];
    b.offer(reduced);
    Some(())
}

/// A `gpu.all_reduce` by a named operation or by a region. It is a rare form for SPIR-V, since Vulkan has no reduction
/// over a workgroup. It is also one within a region, and for a block whose size is no power of two.
pub(super) fn all_reduce(b: &mut Builder) -> Option<()> {
    if b.avoids_rare_forms()
        && (b.target() == Target::Spirv || b.scopes.len() > 2 || b.subgroup_and_block()?.1.count_ones() > 1)
    {
        return None;
    }
    let mut op = b.reduction("gpu.all_reduce", &REDUCTIONS)?;
    let mut region = Region::default();
    if b.target() == Target::Nvvm && b.one_in(3) {
        let pair = vec![b.module.new_value(Type::I32), b.module.new_value(Type::I32)];
        let name = b.one_of(&["arith.addi", "arith.xori", "arith.maxui"]);
        let combined = b.detached(Op::new(name).with_operands(&pair), &[Type::I32]);
        let body = b.terminated(vec![combined.clone()], Op::new("gpu.yield"), &combined.results);
        region = Block { arguments: pair, ..body }.into();
        // The region takes the place of the `op` attribute.
        op.properties = Default::default();
    }
    if b.target() != Target::Spirv {
        op = op.with("uniform", Attr::Unit);
    }
    b.offer_unknown(op.with_regions(vec![region]), Type::I32).map(drop)
}

/// Its result is not known, since a Vulkan device has subgroups of its own size.
pub(super) fn query(b: &mut Builder) -> Option<()> {
    // For SPIR-V it needs a capability of its own.
    if b.target() == Target::Spirv && b.avoids_rare_forms() {
        return None;
    }
    let (size, block) = b.subgroup_and_block()?;
    let rows =
        [("gpu.lane_id", size), ("gpu.subgroup_size", size), ("gpu.subgroup_id", block), ("gpu.num_subgroups", block)];
    let (name, bound) = b.one_of(&rows);
    let value = b.position_op(Op::new(name), bound, b.unknown())?;
    b.offer(value);
    Some(())
}
