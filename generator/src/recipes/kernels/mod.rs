//! Programs with a kernel. They are free of races, and their results do not depend on scheduling.

mod amd;
mod forms;
mod fragments;
mod host;
mod matrices;
mod packed_products;
mod rows;
mod sharing;
mod subgroups;

use super::Group::{
    self, Always, Amd, Arithmetic, Branches, Descriptors, Hazards, Loops, Memrefs, Nvidia, Sharing, Subgroups,
};
use super::Needs::{Convergence, Dead, Effects, Nothing, Regions};
use super::{Recipe, branches, buffers, hazards, loops, recipe, scalars, slices, views};
use crate::builder::Builder;
use crate::kernel::Kernel;
use forms::Form;
use plumb_ir::{Attr, FloatKind, Op, ShapedType, Type, ValueId};
use plumb_lowering::{Platform, Target};
use std::rc::Rc;

const F16: Type = Type::Float(FloatKind::F16);
const BF16: Type = Type::Float(FloatKind::BF16);
const F32: Type = Type::Float(FloatKind::F32);
const F64: Type = Type::Float(FloatKind::F64);

/// The most threads, over all blocks, of a kernel that has no ops on subgroups.
const MAX_THREADS: i64 = 24;

pub(super) const RECIPES: &[Recipe] = &[
    recipe(Always, 8, 0, Nothing, scalars::int_binary),
    recipe(Always, 2, 0, Nothing, scalars::compare),
    recipe(Always, 3, 0, Nothing, scalars::convert),
    recipe(Always, 2, 0, Nothing, scalars::select),
    recipe(Always, 5, 3, Effects, buffers::load),
    recipe(Always, 2, 0, Nothing, forms::query),
    recipe(Always, 2, 8, Effects, sharing::store_own),
    recipe(Arithmetic, 16, 0, Nothing, scalars::int_binary),
    recipe(Arithmetic, 4, 0, Nothing, scalars::index_binary),
    recipe(Arithmetic, 2, 6, Nothing, scalars::extended),
    recipe(Arithmetic, 10, 0, Nothing, scalars::float_arithmetic),
    recipe(Arithmetic, 8, 0, Nothing, scalars::convert),
    recipe(Arithmetic, 4, 0, Nothing, scalars::compare),
    recipe(Memrefs, 4, 6, Effects, buffers::load),
    recipe(Memrefs, 5, 8, Effects, slices::subview),
    recipe(Memrefs, 3, 8, Effects, sharing::store_own),
    recipe(Memrefs, 2, 8, Effects, sharing::private_memory),
    recipe(Descriptors, 2, 4, Effects, views::transpose),
    recipe(Descriptors, 2, 4, Effects, views::cast),
    recipe(Descriptors, 1, 4, Effects, slices::expand_memref),
    recipe(Descriptors, 1, 4, Effects, slices::collapse_memref),
    recipe(Descriptors, 1, 8, Effects, views::metadata),
    recipe(Loops, 10, 14, Regions, loops::counted_loop),
    recipe(Branches, 8, 10, Regions, branches::two_way),
    recipe(Branches, 1, 14, Regions, branches::switch),
    recipe(Hazards, 30, 0, Dead, hazards::undefined_op),
    recipe(Sharing, 8, 6, Convergence, sharing::exchange),
    recipe(Sharing, 4, 6, Effects, sharing::atomic),
    recipe(Sharing, 2, 2, Convergence, subgroups::all_reduce),
    recipe(Subgroups, 12, 4, Convergence, subgroups::shuffle),
    recipe(Subgroups, 6, 2, Convergence, subgroups::subgroup_reduce),
    recipe(Subgroups, 2, 0, Nothing, subgroups::query),
    recipe(Nvidia, 12, 14, Convergence, fragments::mma),
    recipe(Nvidia, 6, 14, Convergence, packed_products::sparse_mma),
    recipe(Nvidia, 8, 14, Convergence, matrices::subgroup_mma),
    recipe(Nvidia, 16, 14, Convergence, matrices::vector_product),
    recipe(Nvidia, 6, 12, Convergence, rows::ldmatrix),
    recipe(Nvidia, 6, 12, Effects, rows::async_copy),
    recipe(Amd, 6, 6, Effects, amd::raw_buffer_load),
    recipe(Amd, 4, 6, Effects, amd::raw_buffer_atomic),
    recipe(Amd, 8, 8, Effects, amd::fat_buffer),
    recipe(Amd, 6, 8, Nothing, amd::byte_floats),
    recipe(Amd, 6, 8, Nothing, amd::scaled_byte_floats),
    recipe(Amd, 10, 4, Convergence, amd::permutation),
    recipe(Amd, 16, 12, Convergence, fragments::mfma),
    recipe(Amd, 16, 12, Convergence, packed_products::sparse_mfma),
    recipe(Amd, 14, 12, Convergence, packed_products::wmma),
    recipe(Amd, 10, 12, Convergence, rows::gather_to_lds),
    recipe(Amd, 8, 8, Convergence, rows::transposing_load),
    recipe(Amd, 2, 8, Effects, rows::prefetch),
];

/// Writes the body of `@main`: a kernel with its inputs, and then what prints its results.
pub(super) fn launch(b: &mut Builder, platform: &Platform) {
    let target = platform.target;
    let has_subgroups = b.one_in(3);
    let form = match b.below(8) {
        // A kernel for SPIR-V needs an attribute that outlining does not give it. A launch cannot name its chip.
        _ if target == Target::Spirv || (has_subgroups && platform.attribute().is_some()) => Form::Function,
        0..=2 => Form::Function,
        3 if !has_subgroups => Form::Loops,
        _ => Form::Launch,
    };
    let groups = draw_groups(b, target, form, has_subgroups);
    let sizes = b.draw_grid(platform, has_subgroups, form);
    b.kernel = Some(Kernel {
        platform: platform.clone(),
        is_loop: form == Form::Loops,
        has_rare_forms: b.one_in(crate::config::ONE_IN_RARE_FORMS),
        ids: Vec::new(),
        block_dims: 0,
        sizes,
        report: b.module.new_value(Type::I32),
        slots: 0,
        results: Vec::new(),
        buffers: 0,
        workgroup_memory: Vec::new(),
        manages_memory: form != Form::Loops && b.one_in(2),
        has_matrices: false,
        staged: Vec::new(),
        registered: Vec::new(),
    });
    b.draw_weights(&groups);
    let types = [Type::I32, F32, Type::I64, Type::int(8), Type::int(16), Type::I1, Type::Index, F16, F32, F64];
    b.palette = (0..b.below(3)).map(|_| b.one_of(&types)).chain([Type::I32]).collect();
    form.write(b);
    let results = b.kernel.as_ref().map(|kernel| kernel.results.clone()).unwrap_or_default();
    for buffer in results {
        b.print_all(buffer);
    }
}

/// The groups of recipes that this kernel draws from.
fn draw_groups(b: &mut Builder, target: Target, form: Form, has_subgroups: bool) -> Vec<Group> {
    // Each row is a group, whether it suits this kernel, and its chance in percent.
    let optional: [(Group, bool, usize); 9] = [
        (Arithmetic, true, 60),
        (Memrefs, true, 60),
        (Descriptors, target != Target::Spirv, 40),
        (Loops, true, 60),
        (Branches, true, 60),
        (Hazards, true, 30),
        (Sharing, form != Form::Loops, 50),
        (Nvidia, target == Target::Nvvm && has_subgroups, 75),
        (Amd, target == Target::Rocdl && form != Form::Loops, 60),
    ];
    let mut groups = vec![Always];
    for (group, suits, percent) in optional {
        let is_drawn = b.below(100) < percent;
        if is_drawn && suits {
            groups.push(group);
        }
    }
    if has_subgroups {
        groups.push(Subgroups);
    }
    groups
}

impl Builder<'_> {
    /// The numbers of blocks and of threads. Ops on subgroups get whole ones, or else a few lanes of one.
    fn draw_grid(&mut self, platform: &Platform, has_subgroups: bool, form: Form) -> [[i64; 3]; 2] {
        let size = i64::from(platform.subgroup_size());
        if has_subgroups {
            let any = [
                [size, 1, 1],
                [size, 1, 1],
                [64, 1, 1],
                [size, 1, 1],
                [size / 2, 2, 1],
                [4, 1, 1],
                [8, 1, 1],
                [6, 1, 1],
            ];
            // Vulkan does not say which threads make up a subgroup. Devices agree only along x.
            let suited = if platform.target == Target::Spirv { &any[..3] } else { &any };
            let threads = self.one_of(suited);
            let blocks = if threads[0] <= 32 { self.one_of(&[1, 1, 2]) } else { 1 };
            return [[blocks, 1, 1], threads];
        }
        let mut sizes = [[1; 3]; 2];
        let mut room = MAX_THREADS;
        // Dimensions 0 to 2 are those of the blocks, and 3 to 5 those of the threads.
        let mut dims = self.permutation(6);
        dims.truncate(self.one_of(&[2, 1, 2, 3, 3, 4]));
        // A loop over blocks that runs once would be folded away.
        if form == Form::Loops && dims.iter().all(|&dim| dim >= 3) {
            dims.push(0);
        }
        dims.sort_unstable();
        for dim in dims {
            sizes[dim / 3][dim % 3] = self.one_of(&[2, 3, 4, 2, 5]).min(room);
            room /= sizes[dim / 3][dim % 3];
        }
        sizes
    }

    fn has_chip(&self, chips: &[&str]) -> bool {
        self.kernel.as_ref().is_some_and(|kernel| chips.contains(&&*kernel.platform.chip))
    }

    fn effect(&mut self, op: Op) {
        self.assume(op, &[], Vec::new());
    }

    /// Writes an op with one result that is not known, and offers that.
    fn offer_unknown(&mut self, op: Op, ty: Type) -> Option<ValueId> {
        let result = self.assume_unknown(op, ty)?;
        Some(self.offer(result))
    }

    fn assume_unknown(&mut self, op: Op, ty: Type) -> Option<ValueId> {
        if self.lacking.rules_out(&op) {
            return None;
        }
        Some(self.assume(op, &[ty], vec![self.unknown()])[0])
    }

    /// A scalar of a type that `wanted` takes, which differs between threads if any such does.
    fn varying(&mut self, wanted: fn(&Type) -> bool) -> Option<ValueId> {
        let varies = |b: &Self, value| !b.is_known(value) || b.facts(value).any(|fact| fact != b.fact(value, 0));
        self.pick(|b, value, ty| wanted(ty) && varies(b, value)).or_else(|| {
            let id = self.own_indices().pop()?;
            let id = self.coerce(id, &Type::I32)?;
            let offset = self.scalar(&Type::I32);
            self.combine(id, offset).filter(|_| wanted(&Type::I32))
        })
    }
}

/// The memref type in one of the `gpu` dialect's address spaces. For SPIR-V those have numbers.
fn in_space(ty: &Type, name: &str, target: Target) -> Type {
    let space = match (target, name) {
        (Target::Spirv, "workgroup") => Attr::i64(3),
        (Target::Spirv, _) => Attr::i64(6),
        _ => Attr::opaque(&format!("#gpu.address_space<{name}>")),
    };
    ty.shaped()
        .map_or_else(|| ty.clone(), |shaped| Type::MemRef(Rc::new(ShapedType { space: Some(space), ..shaped.clone() })))
}
