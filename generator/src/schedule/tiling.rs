//! The steps that tile, fuse and split a `linalg` op.

use super::script::{MARK, Script, any_op, handle_to, not_scalable, numbers, parameter, transform};
use super::structured::{Loop, Target, rewrite};
use plumb_ir::{Attr, Block, DYNAMIC, Op, ValueId};

const MADE_BY_TILING: [&str; 5] =
    ["scf.for", "affine.min", "tensor.extract_slice", "tensor.insert_slice", "memref.subview"];

impl Script<'_, '_> {
    /// A tile size for each loop, where 0 leaves the loop whole. At least one of the `allowed` loops is tiled.
    pub(super) fn tile_sizes(&mut self, allowed: &[bool]) -> Vec<i64> {
        let dims: Vec<usize> = (0..allowed.len()).filter(|&dim| allowed[dim]).collect();
        let sure = dims.get(self.b.below(dims.len())).copied();
        let mut sizes = vec![0; allowed.len()];
        for dim in dims {
            if Some(dim) == sure || self.b.one_in(2) {
                sizes[dim] = self.b.one_of(&[2, 1, 3, 2]);
            }
        }
        sizes
    }

    pub(super) fn parallel_sizes(&mut self, op: &Target) -> Vec<i64> {
        self.tile_sizes(&op.loops.iter().map(|own| !own.reduces).collect::<Vec<_>>())
    }

    /// Gives the tile and its loops.
    pub(super) fn tile_with(&mut self, handle: ValueId, sizes: &[i64], order: &[i64]) -> (ValueId, Vec<ValueId>) {
        let mut step = transform("structured.tile_using_for", &[handle])
            .with("static_sizes", Attr::i64s(sizes))
            .with("scalable_sizes", not_scalable(sizes.len()));
        if !order.is_empty() {
            step = step.with("interchange", Attr::i64s(order));
        }
        let mut types = vec![any_op()];
        types.extend(sizes.iter().filter(|&&size| size > 0).map(|_| handle_to("scf.for")));
        let mut results = self.step(step, &types);
        self.makes(&MADE_BY_TILING);
        (results.remove(0), results)
    }

    /// Gives the tile and its `scf.forall`. `meaning` says whether the numbers are sizes or counts of tiles.
    pub(super) fn tile_with_forall(&mut self, handle: ValueId, meaning: &str, sizes: &[i64]) -> (ValueId, ValueId) {
        let step = transform("structured.tile_using_forall", &[]).with_segments(&[&[handle], &[], &[], &[], &[]]);
        let results = self.giving(step.with(meaning, Attr::i64s(sizes)), 2);
        self.makes(&MADE_BY_TILING);
        (results[0], results[1])
    }

    /// Tiles two ops into as many parts each, and fuses their loops. On tensors, the step itself sees any dependence.
    pub(super) fn fuse_siblings(&mut self) -> Option<()> {
        let mut loops = Vec::new();
        let uses_forall = self.b.one_in(2);
        for _ in 0..2 {
            let op = self.any_target(|own| own.on_tensors && !own.loops[0].1)?;
            loops.push(if uses_forall {
                self.tile_with_forall(op.handle, "static_num_threads", &[2]).1
            } else {
                self.tile_with(op.handle, &[1], &[]).1[0]
            });
        }
        // The step compares the loops' bounds as SSA values, so equal constants have to be merged first.
        let functions = self.all("func.func");
        self.giving(transform("apply_cse", &[functions]), 0);
        self.giving(transform("loop.fuse_sibling", &loops), 1);
        Some(())
    }
}

/// What is left of an op in each tile.
fn tile_of(op: &Target, handle: ValueId, sizes: &[i64], tile_loops: Vec<ValueId>) -> Target {
    let cut = |(own, &size): (&Loop, &i64)| Loop { size: if size > 0 { size } else { own.size }, ..*own };
    Target {
        handle,
        loops: op.loops.iter().zip(sizes).map(cut).collect(),
        produced: Vec::new(),
        tile_loops,
        ..op.clone()
    }
}

pub(super) fn tile(script: &mut Script, op: &Target) -> Option<Target> {
    let sizes = script.tile_sizes(&vec![true; op.loops.len()]);
    let order = if script.b.one_in(4) { script.any_order(sizes.len()) } else { Vec::new() };
    let (handle, loops) = script.tile_with(op.handle, &sizes, &order);
    // The tiles of two parallel loops touch different elements, so they may run in any order.
    let is_parallel = sizes.iter().zip(&op.loops).all(|(&size, own)| size == 0 || !own.reduces);
    if is_parallel && loops.len() > 1 && !op.on_tensors && script.b.one_in(3) {
        script.giving(transform("loop.unroll_and_jam", &loops[..1]).with("factor", Attr::i64(2)), 0);
        return None;
    }
    Some(tile_of(op, handle, &sizes, loops))
}

pub(super) fn tile_in_parallel(script: &mut Script, op: &Target) -> Option<Target> {
    let sizes = script.parallel_sizes(op);
    let meaning = script.b.one_of(&["static_tile_sizes", "static_num_threads"]);
    let (handle, forall) = script.tile_with_forall(op.handle, meaning, &sizes);
    // These take only a loop on buffers.
    if !op.on_tensors && script.b.one_in(2) {
        let rank = sizes.iter().filter(|&&size| size > 0).count();
        let (step, results) = script.b.one_of(&[("loop.forall_to_for", rank), ("loop.forall_to_parallel", 1)]);
        script.giving(transform(step, &[forall]), results);
        return None;
    }
    Some(Target { handle, produced: Vec::new(), tile_loops: Vec::new(), ..op.clone() })
}

/// This step chooses the tile sizes by itself. The mapping to threads that it gives the loop means nothing on the CPU.
pub(super) fn tile_for_threads(script: &mut Script, op: &Target) -> Option<Target> {
    let step = transform("structured.gpu.map_copy_to_threads", &[op.handle])
        .with("total_num_threads", Attr::i64(script.b.one_of(&[4, 8, 32])))
        .with("desired_bit_alignment", Attr::i64(script.b.one_of(&[64, 128])));
    script.giving(step, 2);
    script.makes(&MADE_BY_TILING);
    None
}

pub(super) fn on_tile_loops(script: &mut Script, op: &Target) -> Option<Target> {
    let target = script.b.one_of(&op.tile_loops);
    if op.on_tensors && script.b.one_in(4) {
        script.pipeline(target);
    } else {
        script.on_counted_loop(target, true);
    }
    None
}

/// Tiles an op, and takes all of its producers into the loops.
pub(super) fn fuse(script: &mut Script, op: &Target) -> Option<Target> {
    let sizes = script.parallel_sizes(op);
    let step = transform("structured.fuse", &[])
        .with_segments(&[&[op.handle], &[], &[]])
        .with("static_tile_sizes", Attr::i64s(&sizes));
    let mut step = script.with_some_of(step, &["apply_cleanup"]);
    let mut loops = sizes.iter().filter(|&&size| size > 0).count();
    if script.b.one_in(4) {
        step = step.with("use_forall", Attr::Unit);
        loops = 1;
    } else if script.b.one_in(4) {
        step = step.with("static_tile_interchange", Attr::i64s(&script.any_order(sizes.len())));
    }
    let handle = script.giving(step, 1 + loops)[0];
    script.makes(&MADE_BY_TILING);
    Some(tile_of(op, handle, &sizes, Vec::new()))
}

/// Tiles an op, and takes one producer into the loop.
pub(super) fn fuse_producer(script: &mut Script, op: &Target) -> Option<Target> {
    let position = Attr::i64(script.b.one_of(&op.produced));
    let producer =
        script.giving(transform("get_producer_of_operand", &[op.handle]).with("operand_number", position), 1);
    let sizes = script.parallel_sizes(op);
    let container = if script.b.one_in(3) {
        script.tile_with(op.handle, &sizes, &[]).1[0]
    } else {
        script.tile_with_forall(op.handle, "static_tile_sizes", &sizes).1
    };
    script.giving(transform("structured.fuse_into_containing_op", &[producer[0], container]), 2);
    None
}

/// Gives an op a consumer that only copies its result, and fuses the two.
pub(super) fn fuse_into_copy(script: &mut Script, op: &Target) -> Option<Target> {
    let result = op.result?;
    let ty = script.b.ty(result);
    let rank = ty.shape().map(<[i64]>::len).filter(|&rank| rank > 0)?;
    let uncopied = script.b.module.new_value(ty.clone());
    let elements = [(); 2].map(|()| script.b.module.new_value(ty.element().clone()));
    let body = Block { arguments: elements.into(), ops: vec![Op::new("linalg.yield").with_operands(&elements[..1])] };
    script.b.module.walk_mut(&mut |owner| {
        for block in owner.blocks_mut() {
            let Some(position) = block.ops.iter().position(|op| op.results == [result] && op.attr(MARK).is_some())
            else {
                continue;
            };
            let producer = &mut block.ops[position];
            producer.results = vec![uncopied];
            let output = &producer.operands[producer.operands.len() - 1..];
            let mut copy =
                Op::new("linalg.copy").with_segments(&[&[uncopied], output]).with_regions(vec![body.clone().into()]);
            copy.results = vec![result];
            block.ops.insert(position + 1, copy);
        }
    });
    let (_, handle) = script.mark_any(|op| op.results == [result])?;
    let loops = vec![Loop { size: DYNAMIC, reduces: false }; rank];
    fuse(script, &Target { loops, ..op.rebuilt(handle) });
    None
}

pub(super) fn tile_reduction(script: &mut Script, op: &Target) -> Option<Target> {
    let sizes = script.tile_sizes(&op.loops.iter().map(|own| own.reduces).collect::<Vec<_>>());
    let with_forall = transform("structured.tile_reduction_using_forall", &[op.handle]);
    let step = match script.b.below(4) {
        0 => with_forall.with("num_threads", Attr::i64s(&sizes)),
        1 => with_forall.with("tile_sizes", Attr::i64s(&sizes)),
        _ => transform("structured.tile_reduction_using_for", &[op.handle]).with("tile_sizes", numbers(&sizes)),
    };
    // The results are the fill, the partial reduction, the op that combines the parts, and the loop.
    let partial = script.giving(step, 4)[1];
    script.makes(&MADE_BY_TILING);
    Some(Target { tile_loops: Vec::new(), ..op.rebuilt(partial) })
}

fn split_step(handles: &[ValueId], dimension: usize, point: i64) -> Op {
    transform("structured.split", handles)
        .with("dimension", Attr::i64(dimension as i64))
        .with("static_chunk_sizes", Attr::i64(point))
}

pub(super) fn split(script: &mut Script, op: &Target) -> Option<Target> {
    let dimension = script.b.below(op.loops.len());
    let point = script.b.between(1..=3);
    script.giving(split_step(&[op.handle], dimension, point), 1);
    script.makes(&MADE_BY_TILING);
    None
}

/// Splits a loop at the points that another step computes, so that tiles of a few sizes would fill it.
pub(super) fn split_unevenly(script: &mut Script, op: &Target) -> Option<Target> {
    let dimension = op.loops.iter().position(|own| own.size > 2)?;
    let is_continuous = script.b.one_in(2);
    let (name, count) = if is_continuous { ("continuous_tile_sizes", 2) } else { ("multitile_sizes", 3) };
    let sizes = transform(&format!("structured.{name}"), &[op.handle])
        .with("dimension", Attr::i64(dimension as i64))
        .with("target_size", Attr::i64(2));
    // As parameters they are computed at once, and else by the program.
    let ty = if script.b.one_in(2) { parameter() } else { any_op() };
    let points = script.step(sizes, &vec![ty; count])[count - 1];
    let step = split_step(&[op.handle, points], dimension, DYNAMIC);
    script.giving(if is_continuous { step.with("multiway", Attr::Unit) } else { step }, 1);
    script.makes(&MADE_BY_TILING);
    None
}

/// Tiles a convolution or a pooling until its windows have one row, and then drops that dimension.
pub(super) fn decompose_windows(script: &mut Script, op: &Target) -> Option<Target> {
    let mut sizes = vec![0; op.loops.len()];
    let first_reduction = op.loops.iter().position(|own| own.reduces)?;
    // The rows of the output follow the batch, or the batch and the channel. Those of the window are reduced first.
    let has_channels_first = op.name.contains("nchw");
    let reduces_channels_first = has_channels_first && op.name.starts_with("linalg.conv");
    let output_row = if has_channels_first && !op.name.contains("depthwise") { 2 } else { 1 };
    // A plain 2-D convolution has four loops, and neither a batch nor channels.
    let output_row = if op.loops.len() == 4 { 0 } else { output_row };
    let window_row = first_reduction + usize::from(reduces_channels_first);
    *sizes.get_mut(output_row)? = 1;
    *sizes.get_mut(window_row)? = 1;
    let (handle, loops) = script.tile_with(op.handle, &sizes, &[]);
    let tile = tile_of(op, handle, &sizes, loops);
    Some(tile.rebuilt(rewrite(script, "decompose", &tile)))
}
