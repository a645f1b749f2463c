//! The steps that tile, fuse, split, pad, pack and vectorize a `linalg` op.

use super::{Script, any_op, handle_to, transform};
use plumb_ir::{Attr, Type, ValueId};

/// What a schedule must know of a `linalg` op.
#[derive(Clone)]
pub(crate) struct Structured {
    /// One that its region takes.
    pub argument: ValueId,
    /// The size of each loop, and whether it reduces.
    pub loops: Vec<(i64, bool)>,
    pub operands: usize,
    pub on_tensors: bool,
}

fn numbers(values: impl IntoIterator<Item = i64>) -> Attr {
    Attr::Array(values.into_iter().map(Attr::i64).collect())
}

fn not_scalable(count: usize) -> Attr {
    Attr::Ints(1, vec![0; count].into())
}

impl Script<'_, '_> {
    /// Later ops are likelier, as they have producers.
    pub(super) fn on_any_structured_op(&mut self) -> Option<()> {
        let count = self.b.structured.len();
        let position = self.b.below(count).max(self.b.below(count));
        let mut own = self.b.structured.get(position).filter(|own| !own.loops.is_empty())?.clone();
        let (_, mut target) = self.marked(own.argument)?;
        if own.loops.len() > 1 && self.b.one_in(6) {
            let order = self.b.permutation(own.loops.len());
            let generic = self.giving(transform("structured.generalize", &[target]), 1);
            let interchange = Attr::i64s(&order.iter().map(|&dim| dim as i64).collect::<Vec<_>>());
            target = self
                .giving(transform("structured.interchange", &generic).with("iterator_interchange", interchange), 1)[0];
            own.loops = order.iter().map(|&dim| own.loops[dim]).collect();
        }
        let steps = [
            Self::tile,
            Self::tile,
            Self::tile,
            Self::tile_in_parallel,
            Self::fuse,
            Self::fuse,
            Self::vectorize,
            Self::vectorize,
            Self::vectorize_all,
            Self::split,
            Self::split_reduction,
            Self::split_reduction,
            Self::pack,
            Self::pad,
        ];
        self.b.one_of(&steps)(self, target, &own).or_else(|| self.tile(target, &own))
    }

    /// A size for each loop, which is 0 where it is left whole. `None` if no loop is `wanted`.
    fn sizes(&mut self, own: &Structured, wanted: fn(bool) -> bool) -> Option<Vec<i64>> {
        let dims: Vec<usize> = (0..own.loops.len()).filter(|&dim| wanted(own.loops[dim].1)).collect();
        let sure = *dims.get(self.b.below(dims.len()))?;
        let size = |dim| {
            if dim == sure || (dims.contains(&dim) && self.b.one_in(2)) { self.b.one_of(&[2, 1, 3, 2]) } else { 0 }
        };
        Some((0..own.loops.len()).map(size).collect())
    }

    fn tile(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let sizes = self.sizes(own, |_| true)?;
        let mut op = transform("structured.tile_using_for", &[target])
            .with("static_sizes", Attr::i64s(&sizes))
            .with("scalable_sizes", not_scalable(sizes.len()));
        if self.b.one_in(4) {
            let order: Vec<i64> = self.b.permutation(sizes.len()).into_iter().map(|dim| dim as i64).collect();
            op = op.with("interchange", Attr::i64s(&order));
        }
        let loops = sizes.iter().filter(|&&size| size > 0).map(|_| handle_to("scf.for"));
        let results = self.step(op, &[any_op()].into_iter().chain(loops).collect::<Vec<_>>());
        let loops =
            own.loops.iter().zip(sizes).map(|(&(whole, reduces), size)| (if size > 0 { size } else { whole }, reduces));
        let tile = Structured { loops: loops.collect(), ..own.clone() };
        match self.b.below(6) {
            0 | 1 => drop(self.vectorize(results[0], &tile)),
            2 => drop(self.pad(results[0], &tile)),
            3 | 4 => {
                let position = 1 + self.b.below(results.len() - 1);
                self.on_loop(results[position], true);
            }
            _ => {}
        }
        Some(())
    }

    fn tile_in_parallel(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let (sizes, meaning) =
            (self.sizes(own, |reduces| !reduces)?, self.b.one_of(&["static_tile_sizes", "static_num_threads"]));
        let op = transform("structured.tile_using_forall", &[]).with_segments(&[&[target], &[], &[], &[], &[]]);
        self.giving(op.with(meaning, Attr::i64s(&sizes)), 2);
        Some(())
    }

    fn fuse(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let sizes = self.sizes(own, |reduces| !reduces).filter(|_| own.on_tensors)?;
        let mut op = transform("structured.fuse", &[])
            .with_segments(&[&[target], &[], &[]])
            .with("static_tile_sizes", Attr::i64s(&sizes));
        if self.b.one_in(3) {
            op = op.with("apply_cleanup", Attr::Unit);
        }
        self.giving(op, 1 + sizes.iter().filter(|&&size| size > 0).count());
        Some(())
    }

    /// With sizes, which are no less than those of the loops, it uses masks.
    fn vectorize(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let sizes: Vec<i64> = own.loops.iter().map(|own| own.0.max(1) + self.b.one_of(&[0, 0, 1])).collect();
        let mut op = transform("structured.vectorize", &[target]);
        if self.b.one_in(2) && sizes.iter().product::<i64>() <= 32 {
            op = op.with("static_vector_sizes", Attr::i64s(&sizes)).with("scalable_sizes", not_scalable(sizes.len()));
        }
        self.giving(op, 0);
        Some(())
    }

    fn vectorize_all(&mut self, _: ValueId, _: &Structured) -> Option<()> {
        let functions = self.all("func.func");
        let op = transform("structured.vectorize_children_and_apply_patterns", &[functions]);
        let op = if self.b.one_in(2) { op.with("vectorize_padding", Attr::Unit) } else { op };
        self.giving(op, 1);
        Some(())
    }

    fn split(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let (dim, point) = (self.b.below(own.loops.len()) as i64, self.b.between(1..=3));
        let op = transform("structured.split", &[target]).with("dimension", Attr::i64(dim));
        self.giving(op.with("static_chunk_sizes", Attr::i64(point)), 1);
        Some(())
    }

    fn split_reduction(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let sizes = self.sizes(own, |reduces| reduces).filter(|_| own.on_tensors)?;
        let split = transform("structured.split_reduction", &[target]).with("split_factor", Attr::i64(2));
        let op = match self.b.below(4) {
            0 => split,
            1 => split.with("inner_parallel", Attr::Unit),
            _ => transform("structured.tile_reduction_using_for", &[target]).with("tile_sizes", numbers(sizes)),
        };
        self.giving(op, 4);
        Some(())
    }

    /// It pads with zeros, which only a parallel loop is sure to ignore.
    fn pack(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let sizes = self.sizes(own, |reduces| !reduces).filter(|_| own.on_tensors)?;
        self.giving(transform("structured.pack", &[target]).with("static_packed_sizes", Attr::i64s(&sizes)), 1);
        Some(())
    }

    fn pad(&mut self, target: ValueId, own: &Structured) -> Option<()> {
        let dims: Vec<i64> = (0..).zip(&own.loops).filter_map(|(dim, own)| (!own.1).then_some(dim)).collect();
        (own.on_tensors && !dims.is_empty()).then_some(())?;
        let element: Type = self.b.ty(own.argument);
        let op = transform("structured.pad", &[target])
            .with("padding_values", Attr::Array(vec![Attr::Number(0, element); own.operands].into()))
            .with("static_pad_to_multiple_of", Attr::i64s(&vec![self.b.between(1..=3); dims.len()]))
            .with("padding_dimensions", numbers(dims))
            .with("copy_back_op", Attr::string(self.b.one_of(&["none", "linalg.copy"])));
        self.giving(op, 3);
        Some(())
    }
}
