//! The steps that pad and pack the operands of a `linalg` op.
//!
//! They pad with zeros, which only a parallel loop is sure to ignore.

use super::script::{Script, any_op, boolean, handle_to, numbers, transform};
use super::structured::Target;
use plumb_ir::{Attr, ValueId};

const MADE_BY_PADDING: [&str; 2] = ["tensor.pad", "tensor.extract_slice"];

impl Script<'_, '_> {
    pub(super) fn lower_packs(&mut self) -> Option<()> {
        let mut step = transform("structured.lower_pack", &[self.all("linalg.pack")]);
        if self.b.one_in(4) {
            step = step.with("lowerPadLikeWithInsertSlice", boolean(false));
        }
        self.step(step, &["tensor.pad", "tensor.expand_shape", "linalg.transpose"].map(handle_to));
        Some(())
    }

    pub(super) fn lower_unpacks(&mut self) -> Option<()> {
        let mut step = transform("structured.lower_unpack", &[self.all("linalg.unpack")]);
        if self.b.one_in(4) {
            step = step.with("lowerUnpadLikeWithExtractSlice", boolean(false));
        }
        let results = ["tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"];
        let mut results = results.map(handle_to).to_vec();
        if self.b.lacking.has("transform.structured.lower_unpack", crate::Lacking::FOUR_RESULTS) {
            results.push(handle_to("linalg.copy"));
        }
        self.step(step, &results);
        Some(())
    }
}

pub(super) fn pack(script: &mut Script, op: &Target) -> Option<Target> {
    let sizes = script.parallel_sizes(op);
    let step = transform("structured.pack", &[op.handle]).with("static_packed_sizes", Attr::i64s(&sizes));
    let mut packed = script.giving(step, 1)[0];
    script.makes(&["linalg.pack", "linalg.unpack"]);
    if script.b.one_in(3) {
        // The output has one dimension for each parallel loop, and each of the tiled ones gets another.
        let outer = script.any_order(op.loops.iter().filter(|own| !own.reduces).count());
        let inner = script.any_order(sizes.iter().filter(|&&size| size > 0).count());
        let consumer = transform("get_consumers_of_result", &[packed]).with("result_number", Attr::i64(0));
        let unpack = script.step(consumer, &[handle_to("linalg.unpack")])[0];
        let step = transform("structured.pack_transpose", &[unpack, packed])
            .with("outer_perm", Attr::i64s(&outer))
            .with("inner_perm", Attr::i64s(&inner));
        packed = script.giving(step, 3)[0];
    }
    Some(op.rebuilt(packed))
}

/// This step packs, and so pads, the reduction too.
pub(super) fn pack_greedily(script: &mut Script, op: &Target) -> Option<Target> {
    let sizes = [(); 3].map(|()| script.b.between(1..=3));
    let step = transform("structured.pack_greedily", &[op.handle])
        .with("static_matmul_packed_sizes", Attr::i64s(&sizes))
        .with("matmul_inner_dims_order", Attr::i64s(&script.any_order(3)));
    script.makes(&["linalg.pack", "linalg.unpack"]);
    Some(op.rebuilt(script.giving(step, 1)[0]))
}

fn zeros(op: &Target) -> Attr {
    Attr::Array(op.elements.iter().map(|ty| Attr::Number(0, ty.clone())).collect())
}

/// Gives the padded op.
fn pad_operands(script: &mut Script, op: &Target, keeps_every_pad: bool) -> ValueId {
    let dims: Vec<i64> = (0..).zip(&op.loops).filter(|(_, own)| !own.reduces).map(|(dim, _)| dim).collect();
    let copy = script.b.one_of(&["none", "linalg.copy", "bufferization.materialize_in_destination"]);
    let mut step = transform("structured.pad", &[op.handle])
        .with("padding_values", zeros(op))
        .with("static_pad_to_multiple_of", Attr::i64s(&vec![script.b.between(1..=3); dims.len()]))
        .with("padding_dimensions", numbers(&dims))
        .with("copy_back_op", Attr::string(if keeps_every_pad { "none" } else { copy }));
    if keeps_every_pad {
        step = step.with("nofold_flags", numbers(&vec![1; op.elements.len()]));
    }
    script.makes(&MADE_BY_PADDING);
    script.giving(step, 3)[0]
}

pub(super) fn pad(script: &mut Script, op: &Target) -> Option<Target> {
    Some(op.rebuilt(pad_operands(script, op, false)))
}

/// Pads a tile, and moves the padding of one operand out of the loops.
pub(super) fn pad_and_hoist(script: &mut Script, op: &Target) -> Option<Target> {
    let padded = pad_operands(script, op, true);
    let position = Attr::i64(script.b.below(op.elements.len()) as i64);
    let producer = transform("get_producer_of_operand", &[padded]).with("operand_number", position);
    let pad = script.step(producer, &[handle_to("tensor.pad")]);
    let loops = Attr::i64(script.b.between(1..=op.tile_loops.len() as i64));
    let name = if script.b.one_in(4) { "tensor.make_loop_independent" } else { "structured.hoist_pad" };
    script.step(transform(name, &pad).with("num_loops", loops), &[any_op()]);
    None
}

/// Pads the loops themselves, and with them whichever operands they index.
pub(super) fn pad_loops(script: &mut Script, op: &Target) -> Option<Target> {
    let step = transform("structured.pad_tiling_interface", &[op.handle])
        .with("padding_values", zeros(op))
        .with("static_padding_sizes", Attr::i64s(&script.parallel_sizes(op)))
        .with("pad_to_multiple_of", Attr::Unit);
    script.makes(&MADE_BY_PADDING);
    Some(op.rebuilt(script.giving(step, 2)[0]))
}
