//! A series of steps on one `linalg` op, each of which works on what the one before has made of it.

use super::script::{Script, any_op, any_value, not_scalable, numbers, transform};
use plumb_ir::{Attr, Name, Op, Type, ValueId};

/// What a schedule must know of a `linalg` op.
#[derive(Clone)]
pub(crate) struct Structured {
    /// A block argument of its region, by which the op is found again.
    pub argument: ValueId,
    /// The size of each loop, and whether it reduces.
    pub loops: Vec<(i64, bool)>,
    pub operands: usize,
    pub on_tensors: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// It runs at most this often.
    pub size: i64,
    pub reduces: bool,
}

/// The op that the next step works on.
#[derive(Clone)]
pub(super) struct Target {
    pub handle: ValueId,
    /// It is empty once a step has made another op of it.
    pub name: Name,
    /// There are none once a step has changed them in a way that we do not follow.
    pub loops: Vec<Loop>,
    /// The element type of each operand.
    pub elements: Vec<Type>,
    pub on_tensors: bool,
    /// The positions of the operands whose producers can be tiled.
    pub produced: Vec<i64>,
    /// Its one result, as long as no step has worked on it.
    pub result: Option<ValueId>,
    /// The `scf.for` loops that tiling has put around it, from the outermost.
    pub tile_loops: Vec<ValueId>,
}

impl Target {
    /// The same loops in another op.
    pub fn renamed(&self, handle: ValueId) -> Self {
        Self { handle, name: "".into(), ..self.clone() }
    }

    /// An op with other loops and operands.
    pub fn rebuilt(&self, handle: ValueId) -> Self {
        Self { loops: Vec::new(), produced: Vec::new(), ..self.renamed(handle) }
    }

    pub fn has_loops(&self) -> bool {
        !self.loops.is_empty()
    }

    pub fn reduces(&self) -> bool {
        self.loops.iter().any(|own| own.reduces)
    }

    pub fn has_parallel_loops(&self) -> bool {
        self.loops.iter().any(|own| !own.reduces)
    }

    fn is_tile(&self) -> bool {
        !self.tile_loops.is_empty()
    }

    /// A divisor of the size of its reduction, if it has just one. Any other would make the whole schedule fail.
    fn split_factor(&self) -> Option<i64> {
        let reductions: Vec<&Loop> = self.loops.iter().filter(|own| own.reduces).collect();
        let [reduction] = reductions[..] else { return None };
        [2, 3].into_iter().find(|&factor| reduction.size >= factor && reduction.size % factor == 0)
    }

    fn is_padded_with_numbers(&self) -> bool {
        self.on_tensors && self.has_parallel_loops() && self.elements.iter().all(|ty| ty.width().is_some())
    }

    fn has_windows(&self) -> bool {
        self.name.contains("conv") || self.name.contains("pooling")
    }

    /// Padding a sum of products with zeros can change only the sign of a float's zero.
    fn is_integer_product(&self) -> bool {
        let is_product = ["linalg.matmul", "linalg.batch_matmul"].contains(&&*self.name);
        is_product && self.on_tensors && self.elements.iter().all(|ty| matches!(ty, Type::Int(..)))
    }
}

/// Writes a step, and gives the op for the next step to work on. `None` ends the round, which is kept.
type Write = fn(&mut Script, &Target) -> Option<Target>;

struct Step {
    weight: usize,
    applies: fn(&Target) -> bool,
    write: Write,
}

const fn step(weight: usize, applies: fn(&Target) -> bool, write: Write) -> Step {
    Step { weight, applies, write }
}

const STEPS: &[Step] = &[
    step(20, Target::has_loops, super::tiling::tile),
    step(4, Target::has_parallel_loops, super::tiling::tile_in_parallel),
    step(6, |op| op.on_tensors && op.has_parallel_loops(), super::tiling::fuse),
    step(6, |op| op.has_parallel_loops() && !op.produced.is_empty(), super::tiling::fuse_producer),
    step(20, |op| op.result.is_some(), super::tiling::fuse_into_copy),
    step(8, |op| op.on_tensors && op.reduces(), super::tiling::tile_reduction),
    step(8, |op| op.on_tensors && !op.is_tile() && op.split_factor().is_some(), split_reduction),
    step(2, Target::has_loops, super::tiling::split),
    step(2, |op| op.loops.iter().any(|own| own.size > 2) && !op.is_tile(), super::tiling::split_unevenly),
    step(8, Target::is_tile, super::tiling::on_tile_loops),
    step(2, Target::is_tile, |script, op| Some(op.renamed(rewrite(script, "scalarize", op)))),
    step(10, |op| op.is_tile() && !op.on_tensors && op.has_loops(), promote),
    step(12, |_| true, vectorize),
    step(4, |_| true, vectorize_all),
    step(5, |op| op.on_tensors && op.has_parallel_loops() && !op.has_windows(), super::layouts::pack),
    step(12, Target::is_integer_product, super::layouts::pack_greedily),
    step(3, Target::is_padded_with_numbers, super::layouts::pad),
    step(12, |op| op.is_padded_with_numbers() && op.is_tile(), super::layouts::pad_and_hoist),
    step(3, Target::is_padded_with_numbers, super::layouts::pad_loops),
    step(3, |op| op.loops.len() > 1, interchange),
    step(2, |_| true, specialize),
    step(3, |op| op.loops.len() > 1 && !op.reduces(), |script, op| rebuild(script, "flatten_elementwise", op)),
    step(6, |op| op.name.ends_with("matmul") && op.on_tensors, transpose_matmul),
    step(20, |op| op.name.contains("conv_2d_nhwc_fhwc"), |script, op| rebuild(script, "transpose_conv2d", op)),
    step(40, |op| op.name.starts_with("linalg.conv_2d_n") && op.on_tensors, image_to_columns),
    step(30, |op| &*op.name == "linalg.depthwise_conv_2d_nhwc_hwc" && op.on_tensors, image_to_columns),
    step(30, |op| op.has_windows() && op.loops.len() > 3, super::tiling::decompose_windows),
    step(20, |op| &*op.name == "linalg.copy" && !op.on_tensors, |script, op| end(script, "linalg_copy_to_memref", op)),
    step(8, |op| &*op.name == "linalg.copy" && op.loops.len() <= 3, super::tiling::tile_for_threads),
    step(3, |op| !op.on_tensors, |script, op| end(script, "convert_to_loops", op)),
    step(2, |op| op.on_tensors, |script, op| script.bufferize(op.handle).and(None)),
];

impl Script<'_, '_> {
    pub(super) fn on_any_structured_op(&mut self) -> Option<()> {
        let mut target = self.any_target(|_| true)?;
        // A matcher takes just one op, and an earlier round may have copied or removed this one.
        if self.is_empty() && self.b.one_in(4) {
            target.handle = self.matched(&target);
        }
        for _ in 0..self.b.one_of(&[1, 2, 2, 3, 4]) {
            let steps = STEPS.iter().filter(|step| (step.applies)(&target));
            let tickets: Vec<Write> = steps.flat_map(|step| std::iter::repeat_n(step.write, step.weight)).collect();
            let write = self.b.one_of(&tickets);
            match write(self, &target) {
                Some(next) => target = Target { result: None, ..next },
                None => break,
            }
        }
        Some(())
    }

    /// Marks a `wanted` op that no round has worked on. Later ops are likelier, as they have producers.
    pub(super) fn any_target(&mut self, wanted: fn(&Structured) -> bool) -> Option<Target> {
        let all = self.b.structured.iter().filter(|own| !own.loops.is_empty() && wanted(own));
        let candidates: Vec<Structured> = all.cloned().collect();
        let position = self.b.below(candidates.len()).max(self.b.below(candidates.len()));
        let own = candidates.get(position)?;
        let takes_it = |op: &Op| op.blocks().next().is_some_and(|block| block.arguments.contains(&own.argument));
        let (op, handle) = self.mark_any(takes_it)?;
        let operands = &op.operands[..own.operands.min(op.operands.len())];
        let can_be_tiled = |op: &Op| op.dialect() == "linalg" || &*op.name == "tensor.pad";
        let is_produced = |value: &ValueId| self.b.module.has(|op| can_be_tiled(op) && op.results.contains(value));
        Some(Target {
            handle,
            name: op.name.clone(),
            loops: own.loops.iter().map(|&(size, reduces)| Loop { size, reduces }).collect(),
            elements: operands.iter().map(|&value| self.b.ty(value).element().clone()).collect(),
            on_tensors: own.on_tensors,
            produced: (0..).zip(operands).filter(|(_, value)| is_produced(value)).map(|(at, _)| at).collect(),
            result: op.results.first().copied().filter(|_| op.results.len() == 1),
            tile_loops: Vec::new(),
        })
    }

    /// Vectorizes one op, sometimes with masks. The vector sizes are then at least `least_sizes`, those of its loops.
    pub(super) fn vectorize(&mut self, handle: ValueId, least_sizes: &[i64]) {
        let sizes: Vec<i64> = least_sizes.iter().map(|&size| size.max(1) + self.b.one_of(&[0, 0, 1])).collect();
        let flags = ["vectorize_nd_extract", "create_named_contraction"];
        let mut op = self.with_some_of(transform("structured.vectorize", &[handle]), &flags);
        if self.b.one_in(2) && !sizes.is_empty() && sizes.iter().product::<i64>() <= MAX_VECTOR_ELEMENTS {
            op = op.with("static_vector_sizes", Attr::i64s(&sizes)).with("scalable_sizes", not_scalable(sizes.len()));
        }
        self.giving(op, 0);
        self.makes(&MADE_BY_VECTORIZING);
    }

    /// Gives one op on tensors a buffer of its own.
    pub(super) fn bufferize(&mut self, handle: ValueId) -> Option<()> {
        let copy = self.b.one_of(&["bufferization.materialize_in_destination", "memref.copy", "linalg.copy"]);
        let op = transform("structured.bufferize_to_allocation", &[handle]).with("memcpy_op", Attr::string(copy));
        let op = self.with_some_of(op, &["bufferize_destination_only"]);
        self.step(op, &[any_value(), any_op()]);
        self.makes(&["bufferization.to_tensor"]);
        Some(())
    }
}

/// Lowering takes time for each element.
const MAX_VECTOR_ELEMENTS: i64 = 48;

const MADE_BY_VECTORIZING: [&str; 6] = [
    "vector.transfer_read",
    "vector.multi_reduction",
    "vector.contract",
    "vector.create_mask",
    "vector.mask",
    "vector.transpose",
];

/// A step with no options that gives one op.
pub(super) fn rewrite(script: &mut Script, name: &str, op: &Target) -> ValueId {
    script.giving(transform(&format!("structured.{name}"), &[op.handle]), 1)[0]
}

fn rebuild(script: &mut Script, name: &str, op: &Target) -> Option<Target> {
    Some(op.rebuilt(rewrite(script, name, op)))
}

fn end(script: &mut Script, name: &str, op: &Target) -> Option<Target> {
    rewrite(script, name, op);
    None
}

fn interchange(script: &mut Script, op: &Target) -> Option<Target> {
    let order = script.any_order(op.loops.len());
    let generic = rewrite(script, "generalize", op);
    let step = transform("structured.interchange", &[generic]).with("iterator_interchange", Attr::i64s(&order));
    let loops = order.iter().map(|&dim| op.loops[dim as usize]).collect();
    Some(Target { loops, ..op.renamed(script.giving(step, 1)[0]) })
}

/// Turns the op into a `linalg.generic`, and that back into a named op.
fn specialize(script: &mut Script, op: &Target) -> Option<Target> {
    let generic = op.renamed(rewrite(script, "generalize", op));
    rebuild(script, "specialize", &generic)
}

fn transpose_matmul(script: &mut Script, op: &Target) -> Option<Target> {
    let side = Attr::int(script.b.below(2) as i128, Type::I32);
    let step = transform("structured.transpose_matmul", &[op.handle]).with("inputToTranspose", side);
    Some(op.rebuilt(script.giving(step, 1)[0]))
}

fn image_to_columns(script: &mut Script, op: &Target) -> Option<Target> {
    let results = script.giving(transform("structured.convert_conv2d_to_img2col", &[op.handle]), 2);
    script.makes(&["tensor.collapse_shape", "tensor.expand_shape"]);
    Some(op.rebuilt(results[0]))
}

fn split_reduction(script: &mut Script, op: &Target) -> Option<Target> {
    let step = transform("structured.split_reduction", &[op.handle])
        .with("split_factor", Attr::i64(op.split_factor()?))
        .with("insert_split_dimension", Attr::i64((op.has_parallel_loops() && script.b.one_in(3)).into()));
    let mut step = script.with_some_of(step, &["inner_parallel", "use_alloc"]);
    if script.b.one_in(4) {
        step = step.with("use_scaling_algorithm", Attr::Unit);
    }
    // The results are the empty tensor or allocation, the fill, the split op, and the op that combines its parts.
    Some(op.rebuilt(script.giving(step, 4)[2]))
}

/// Copies the operands of a tile to buffers of their own.
fn promote(script: &mut Script, op: &Target) -> Option<Target> {
    let sure = script.b.below(op.elements.len());
    let mut positions = Vec::new();
    for position in 0..op.elements.len() {
        if position == sure || script.b.one_in(2) {
            positions.push(position as i64);
        }
    }
    // The buffers are of bytes, so it is left to the user to align them for their elements.
    let step = transform("structured.promote", &[op.handle])
        .with("operands_to_promote", numbers(&positions))
        .with("alignment", Attr::i64(16));
    let step = script.with_some_of(step, &["use_alloca", "use_original_subview_size"]);
    script.makes(&["memref.subview"]);
    Some(Target { handle: script.giving(step, 1)[0], ..op.clone() })
}

fn vectorize(script: &mut Script, op: &Target) -> Option<Target> {
    let sizes: Vec<i64> = op.loops.iter().map(|own| own.size).collect();
    script.vectorize(op.handle, &sizes);
    None
}

fn vectorize_all(script: &mut Script, _: &Target) -> Option<Target> {
    let functions = script.all("func.func");
    let flags = [
        "vectorize_padding",
        "vectorize_nd_extract",
        "flatten_1d_depthwise_conv",
        "fold_type_extensions_into_contract",
        "disable_multi_reduction_to_contract_patterns",
        "disable_transfer_permutation_map_lowering_patterns",
    ];
    let step = script.with_some_of(transform("structured.vectorize_children_and_apply_patterns", &[functions]), &flags);
    script.giving(step, 1);
    script.makes(&MADE_BY_VECTORIZING);
    None
}
