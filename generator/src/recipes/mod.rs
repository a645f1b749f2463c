//! The table of what the generator can write, and the outline of a program.

mod affine;
mod branches;
mod buffers;
mod byte_floats;
mod calls;
mod carried;
mod complex;
mod control;
mod expressions;
mod hazards;
mod idioms;
mod kernels;
pub(crate) mod linalg;
mod loops;
mod math;
pub(crate) mod model;
mod other_dialects;
mod parallel;
mod payload;
mod producers;
mod rounding;
mod scalars;
mod slices;
mod swarm;
mod tensor_chains;
mod tensors;
mod tosa;
mod vectors;
mod view_chains;
mod views;

use crate::builder::Builder;
use crate::config::MAX_DEPTH;
use crate::{Config, Feature, Lacking};
use plumb_ir::{Block, Module, Op};
use plumb_lowering::{Platform, Target};
use std::collections::BTreeSet;
use std::sync::LazyLock;
use swarm::Group;
pub use swarm::dialects;

/// A recipe of at least this weight keeps it in every program that has its group, unless it is a hazard. So does each
/// recipe of `Always`. The others get a random factor.
const LEAST_FIXED_WEIGHT: usize = 60;

/// A recipe is drawn only if its cost goes at most this many ops beyond the limit.
const COST_OVERSHOOT: usize = 4;

/// What a recipe needs of the block that it writes into.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    /// It touches memory or prints.
    Effects,
    /// It holds statements, or becomes several blocks when it is lowered.
    Regions,
    /// The block does not run.
    Dead,
    /// All threads of a kernel run the block together.
    Convergence,
}

#[derive(Clone, Copy)]
struct Recipe {
    group: Group,
    weight: usize,
    /// About the most ops that it takes, beyond the statements in its regions.
    cost: usize,
    needs: Needs,
    /// Gives `None` if the values in scope do not suit it. What it has written by then is harmless.
    emit: fn(&mut Builder) -> Option<()>,
}

const fn recipe(
    group: Group,
    weight: usize,
    cost: usize,
    needs: Needs,
    emit: fn(&mut Builder) -> Option<()>,
) -> Recipe {
    Recipe { group, weight, cost, needs, emit }
}

use Group::{
    Affine, Always, Arithmetic, Branches, ByteFloats, Complex, Hazards, Linalg, Loops, Math, Memrefs, Parallel,
    Tensors, Tosa, Vectors,
};
use Needs::{Convergence, Dead, Effects, Nothing, Regions};

const RECIPES: &[Recipe] = &[
    recipe(Always, 6, 0, Nothing, scalars::int_binary),
    recipe(Always, 2, 0, Nothing, scalars::compare),
    recipe(Always, 2, 0, Nothing, scalars::convert),
    recipe(Always, 2, 0, Nothing, scalars::select),
    recipe(Always, 2, 10, Regions, calls::call),
    recipe(Arithmetic, 24, 0, Nothing, scalars::int_binary),
    recipe(Arithmetic, 4, 6, Nothing, scalars::no_wrap_chain),
    recipe(Arithmetic, 6, 0, Nothing, scalars::index_binary),
    recipe(Arithmetic, 2, 6, Nothing, scalars::extended),
    recipe(Arithmetic, 10, 0, Nothing, scalars::float_arithmetic),
    recipe(Arithmetic, 10, 0, Nothing, scalars::convert),
    recipe(Arithmetic, 4, 0, Nothing, scalars::compare),
    recipe(Arithmetic, 1, 6, Nothing, scalars::scaling),
    recipe(Arithmetic, 24, 8, Regions, expressions::of_arith),
    recipe(Memrefs, 4, 10, Effects, buffers::new_buffer),
    recipe(Memrefs, 8, 12, Effects, views::reinterpret),
    recipe(Memrefs, 8, 8, Effects, slices::subview),
    recipe(Memrefs, 3, 4, Effects, views::transpose),
    recipe(Memrefs, 3, 4, Effects, slices::expand_memref),
    recipe(Memrefs, 3, 4, Effects, slices::collapse_memref),
    recipe(Memrefs, 3, 4, Effects, views::cast),
    recipe(Memrefs, 1, 8, Effects, views::through_unranked),
    recipe(Memrefs, 2, 8, Effects, views::metadata),
    recipe(Memrefs, 1, 10, Effects, views::byte_view),
    recipe(Memrefs, 1, 12, Effects, views::reshape),
    recipe(Memrefs, 1, 4, Effects, views::annotate),
    recipe(Memrefs, 6, 3, Effects, buffers::load),
    recipe(Memrefs, 7, 6, Effects, buffers::store),
    recipe(Memrefs, 2, 10, Effects, buffers::copy),
    recipe(Memrefs, 1, 12, Regions, buffers::reallocate),
    recipe(Memrefs, 1, 10, Regions, branches::alloca_scope),
    recipe(Memrefs, 10, 12, Regions, view_chains::chain),
    recipe(Memrefs, 1, 12, Regions, view_chains::clone),
    recipe(Tensors, 5, 8, Effects, tensors::new_tensor),
    recipe(Tensors, 4, 3, Nothing, tensors::extract),
    recipe(Tensors, 5, 5, Effects, tensors::insert),
    recipe(Tensors, 5, 8, Effects, slices::extract_slice),
    recipe(Tensors, 5, 12, Effects, slices::insert_slice),
    recipe(Tensors, 3, 4, Effects, tensors::cast),
    recipe(Tensors, 2, 4, Effects, slices::expand_tensor),
    recipe(Tensors, 2, 4, Effects, slices::collapse_tensor),
    recipe(Tensors, 1, 8, Effects, tensors::reshape),
    recipe(Tensors, 2, 6, Regions, tensors::concat),
    recipe(Tensors, 2, 8, Regions, tensors::pad),
    recipe(Tensors, 1, 6, Regions, tensors::elementwise),
    recipe(Tensors, 1, 4, Effects, tensors::bitcast),
    recipe(Tensors, 2, 3, Nothing, tensors::query),
    recipe(Tensors, 3, 8, Effects, tensors::partly_initialized),
    recipe(Tensors, 14, 12, Regions, tensor_chains::chain),
    recipe(Loops, 22, 14, Regions, loops::counted_loop),
    recipe(Branches, 6, 10, Regions, branches::two_way),
    recipe(Branches, 2, 14, Regions, branches::switch),
    recipe(Branches, 1, 6, Regions, branches::execute_region),
    recipe(Branches, 1, 3, Regions, branches::assertion),
    recipe(Parallel, 4, 16, Regions, parallel::reduction),
    recipe(Parallel, 4, 20, Regions, parallel::map),
    recipe(Parallel, 2, 20, Regions, parallel::shared_output),
    recipe(Loops, 3, 10, Regions, idioms::scaled_loop),
    recipe(Memrefs, 3, 8, Effects, idioms::promotable_alloca),
    recipe(Tensors, 2, 20, Regions, idioms::carried_slice),
    recipe(Parallel, 5, 22, Regions, idioms::parallel_pair),
    recipe(Branches, 3, 16, Regions, control::conditionals),
    recipe(Branches, 2, 16, Regions, control::graph),
    recipe(Loops, 3, 16, Regions, control::while_loop),
    recipe(Loops, 3, 20, Regions, control::for_nest),
    recipe(Parallel, 5, 24, Regions, control::parallel_nest),
    recipe(Parallel, 5, 24, Regions, control::tiled_forall),
    recipe(Affine, 60, 20, Regions, affine::nests),
    recipe(Affine, 8, 12, Effects, affine::laid_out),
    recipe(Affine, 10, 3, Nothing, affine::apply),
    recipe(Affine, 3, 8, Nothing, affine::reshape_index),
    recipe(Affine, 3, 8, Regions, affine::carrying_loop),
    recipe(Affine, 4, 10, Regions, affine::parallel_reduction),
    recipe(Affine, 2, 8, Regions, affine::conditional),
    recipe(Affine, 3, 16, Regions, affine::vector_accesses),
    recipe(Vectors, 20, 20, Regions, vectors::update),
    recipe(Vectors, 70, 8, Regions, vectors::chain),
    recipe(Linalg, 70, 16, Regions, linalg::chain),
    recipe(Linalg, 10, 16, Regions, linalg::approximate),
    recipe(Linalg, 2, 12, Regions, linalg::softmax),
    recipe(Tosa, 70, 12, Regions, tosa::chain),
    recipe(Tosa, 14, 14, Regions, tosa::approximate),
    recipe(Math, 30, 3, Nothing, math::of_floats),
    recipe(Math, 10, 0, Nothing, math::of_integers),
    recipe(Math, 30, 8, Regions, expressions::of_math),
    recipe(Math, 50, 8, Effects, math::approximate),
    recipe(Math, 20, 16, Effects, rounding::fast_math),
    recipe(Arithmetic, 2, 16, Effects, rounding::fast_math),
    recipe(Vectors, 8, 8, Regions, expressions::of_arith),
    recipe(Vectors, 5, 12, Effects, rounding::vector_reduction),
    recipe(Linalg, 8, 18, Regions, rounding::dot_product),
    recipe(Complex, 30, 8, Nothing, complex::exact),
    recipe(Complex, 20, 16, Effects, complex::approximate),
    recipe(ByteFloats, 40, 6, Nothing, byte_floats::chain),
    recipe(Hazards, 60, 0, Dead, hazards::undefined_op),
    recipe(Hazards, 2, 5, Nothing, hazards::unobserved_poison),
];

/// Also gives how many bytes are left.
pub(crate) fn program(
    bytes: &[u8],
    config: &Config,
    lacking: Lacking,
    platform: &Platform,
) -> (Module, BTreeSet<Feature>, usize) {
    let mut b = Builder::new(bytes, lacking);
    let for_the_schedule = b.bytes.reserve();
    if platform.target == Target::Cpu {
        b.draw_swarm(config);
    }
    // The last statement and the observations can overshoot the target, so it keeps clear of the upper end.
    let least = *config.ops.start();
    let spread = (config.ops.end() - least) * 2 / 3;
    // Cubing the fraction makes small programs more likely.
    let fraction = b.below(256);
    b.limit = least + spread * fraction.pow(3) / 256_usize.pow(3);
    if platform.target != Target::Cpu {
        kernels::launch(&mut b, platform);
    }
    while b.ops + 2 < least && !b.bytes.is_empty() && b.kernel.is_none() {
        b.limit = b.limit.max(b.committed() + 8);
        // Mostly the work is in functions, whose arguments the compiler cannot see.
        if b.one_in(8) {
            b.statements()
        } else {
            calls::call_with_the_rest(&mut b)
        }
        b.observe_leftovers();
        // A piece that the oracle has refused was counted as it was written.
        b.ops = b.module.op_count();
        for op in &b.scopes[0].ops {
            op.walk(&mut |_| b.ops += 1);
        }
    }
    b.end_scope(&[]);
    let mut ops = b.close();
    ops.push(Op::new("func.return"));
    let main = calls::function("main", Vec::new(), Vec::new(), Block { arguments: Vec::new(), ops }.into());
    b.module.body_mut().push(main);
    if b.has_schedule {
        b.bytes.resume(for_the_schedule);
        crate::schedule::write(&mut b);
    }
    (b.module, b.features, b.bytes.unused())
}

impl Builder<'_> {
    fn recipes(&self) -> &'static [Recipe] {
        static FOR_THE_CPU: LazyLock<Vec<Recipe>> = LazyLock::new(|| [RECIPES, other_dialects::RECIPES].concat());
        if self.kernel.is_some() { kernels::RECIPES } else { &FOR_THE_CPU }
    }

    fn draw_weights(&mut self, groups: &[Group]) {
        for recipe in self.recipes() {
            let is_fixed = recipe.group == Always || (recipe.weight >= LEAST_FIXED_WEIGHT && recipe.group != Hazards);
            let factor = if is_fixed { 1 } else { self.one_of(&[1, 1, 2, 4, 1, 0]) };
            self.weights.push(if groups.contains(&recipe.group) { factor * recipe.weight } else { 0 });
        }
    }

    /// Whether the program has any recipe of a group.
    fn has_group(&self, group: Group) -> bool {
        self.recipes().iter().zip(&self.weights).any(|(recipe, &weight)| recipe.group == group && weight > 0)
    }

    /// Writes statements up to the limit.
    fn statements(&mut self) {
        // A recipe that does not suit costs no ops, so tries are counted too.
        for _ in 0..4 * self.limit {
            if self.committed() >= self.limit || self.bytes.is_empty() {
                break;
            }
            self.statement();
        }
    }

    /// Writes the statements of a region: at least one, and up to `most_eighths` eighths of the ops that are left.
    fn body(&mut self, most_eighths: usize) {
        let outer_limit = self.limit;
        let committed = self.committed();
        let left = outer_limit.saturating_sub(committed);
        let eighths = 1 + self.below(most_eighths);
        self.limit = committed + 1 + left * eighths / 8;
        self.statements();
        self.limit = outer_limit;
    }

    /// Draws one of the recipes that fit here, by weight, and runs it on a chunk of bytes of its own.
    fn statement(&mut self) {
        let weights = self.weights_in_scope();
        let outer = self.bytes.begin();
        let mut ticket = self.below(weights.iter().sum());
        for (recipe, weight) in self.recipes().iter().zip(weights) {
            if ticket < weight {
                (recipe.emit)(self);
                break;
            }
            ticket -= weight;
        }
        self.bytes.resume(outer);
    }

    /// This program's weight for each recipe, or 0 for one that does not fit the scope or the ops that are left.
    fn weights_in_scope(&self) -> Vec<usize> {
        let scope = self.scope();
        let room = self.limit.saturating_sub(self.committed()) + COST_OVERSHOOT;
        let fits = |recipe: &Recipe| match recipe.needs {
            Nothing => true,
            Effects => !scope.pure,
            Regions => !scope.pure && !scope.flat && self.scopes.len() < MAX_DEPTH,
            Dead => scope.dead,
            Convergence => !scope.divergent,
        };
        let weight = |(recipe, &weight): (&Recipe, _)| if recipe.cost <= room && fits(recipe) { weight } else { 0 };
        self.recipes().iter().zip(&self.weights).map(weight).collect()
    }

    /// Finishes the innermost scope's work: `results` leave it, and its other values are observed.
    fn end_scope(&mut self, results: &[plumb_ir::ValueId]) {
        for result in results {
            self.unused.remove(result);
        }
        self.observe_leftovers();
        // A memref that leaves the scope could be a view of any of its buffers.
        if self.deallocates && results.iter().all(|&result| self.views(result).next().is_none()) {
            for buffer in std::mem::take(&mut self.scope_mut().owned) {
                self.assume(Op::new("memref.dealloc").with_operands(&[buffer]), &[], Vec::new());
            }
        }
    }
}
