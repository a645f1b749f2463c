//! The steps on one op on tensors that has no loops of its own, such as `tensor.pad` or `linalg.pack`.

use super::script::{Script, any_value, handle_to, transform};
use plumb_ir::{Attr, DYNAMIC, Op, Type, ValueId};

#[derive(Clone, Copy)]
enum Step {
    Tile,
    Vectorize,
    Bufferize,
    Promote,
    Allocate,
    /// One with no options that gives one op.
    Rewrite(&'static str),
}

use Step::{Allocate, Bufferize, Promote, Rewrite, Tile, Vectorize};

const IN_PLACE: Step = Rewrite("structured.rewrite_in_destination_passing_style");

/// Each op with the steps that take it. The rarer ops come first, and are preferred.
const STEPS: &[(&str, &[Step])] = &[
    ("linalg.softmax", &[Rewrite("structured.decompose_interface"), Tile]),
    ("linalg.unpack", &[Tile, Vectorize]),
    ("linalg.pack", &[Tile, Vectorize]),
    ("tensor.pad", &[Tile, Tile, Vectorize, Vectorize, IN_PLACE, Bufferize]),
    ("tensor.insert_slice", &[Vectorize, Vectorize, Rewrite("structured.insert_slice_to_copy"), Bufferize, Promote]),
    ("tensor.generate", &[IN_PLACE]),
    ("tensor.from_elements", &[IN_PLACE, Promote]),
    ("bufferization.alloc_tensor", &[Bufferize]),
    ("tensor.insert", &[Bufferize, Promote]),
    ("tensor.empty", &[Allocate]),
];

impl Script<'_, '_> {
    pub(super) fn on_any_tensor_op(&mut self) -> Option<()> {
        let rows: Vec<_> = STEPS.iter().filter(|row| self.b.module.has(|op| &*op.name == row.0)).collect();
        let position = self.b.below(rows.len()).min(self.b.below(rows.len()));
        let (name, steps) = rows.get(position)?;
        let (op, handle) = self.mark_any(|op| &*op.name == *name && op.results.len() == 1)?;
        let sizes = self.loop_sizes(&op)?;
        match self.b.one_of(steps) {
            Tile => self.tile_tensor_op(&op, handle, sizes.len())?,
            Vectorize => self.vectorize(handle, if sizes.contains(&DYNAMIC) { &[] } else { &sizes }),
            Bufferize => self.bufferize(handle)?,
            Rewrite(step) => {
                self.giving(transform(step, &[handle]), 1);
            }
            Allocate => {
                let step = transform("bufferization.empty_tensor_to_alloc_tensor", &[handle]);
                self.step(step, &[handle_to("bufferization.alloc_tensor")]);
            }
            Promote => {
                let result = transform("get_result", &[handle]).with("raw_position_list", Attr::i64s(&[0]));
                let result = self.step(result, &[any_value()]);
                self.step(transform("structured.promote_tensor", &result), &[any_value()]);
            }
        }
        Some(())
    }

    pub(super) fn decompose_softmax(&mut self) -> Option<()> {
        let all = self.all("linalg.softmax");
        self.giving(transform("structured.decompose_interface", &[all]), 1);
        Some(())
    }

    /// The sizes of the loops that tiling and vectorizing take the op to have.
    fn loop_sizes(&self, op: &Op) -> Option<Vec<i64>> {
        let shape = |value: ValueId| Type::shape(&self.b.ty(value)).map(<[i64]>::to_vec);
        match &*op.name {
            "tensor.insert_slice" => shape(op.operands[0]),
            "linalg.pack" => Some(shape(op.results[0])?[..shape(op.operands[0])?.len()].to_vec()),
            _ => shape(op.results[0]),
        }
    }

    fn tile_tensor_op(&mut self, op: &Op, handle: ValueId, rank: usize) -> Option<()> {
        // A softmax needs all of the dimension that it sums over.
        let whole = op.attr("dimension").and_then(Attr::as_i64);
        let allowed: Vec<bool> = (0..rank as i64).map(|dim| Some(dim) != whole).collect();
        if !allowed.contains(&true) {
            return None;
        }
        let sizes = self.tile_sizes(&allowed);
        if self.b.one_in(4) {
            self.tile_with_forall(handle, "static_tile_sizes", &sizes);
        } else {
            self.tile_with(handle, &sizes, &[]);
        }
        Some(())
    }
}
