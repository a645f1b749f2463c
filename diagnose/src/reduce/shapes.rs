//! Shrinking shapes. An edit changes all types alike, and the ops that spell out a size or take an index for each dimension.

use plumb_ir::{AffineExpr, AffineMap, Attr, DYNAMIC, Dense, Layout, Module, Op, ShapedType, Type, ValueId};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

const SLICE: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];

#[derive(Clone, Copy)]
pub(super) enum Edit {
    /// Every type of this rank loses this dimension.
    Drop { rank: usize, dim: usize },
    /// Every size `from` becomes `to`, and perhaps so does every bound, while every index stays below it.
    Resize { from: i64, to: i64, with_indices: bool },
}

/// Those that could apply, the boldest first.
pub(super) fn edits(module: &Module) -> Vec<Edit> {
    let values = module.root().definitions();
    let shapes: Vec<&[i64]> = values.iter().filter_map(|&value| module.type_of(value).shape()).collect();
    let ranks: BTreeSet<usize> = shapes.iter().map(|shape| shape.len()).filter(|&rank| rank > 1).collect();
    let sizes: BTreeSet<i64> = shapes.concat().into_iter().filter(|&size| size > 1).collect();
    let drops = ranks.into_iter().rev().flat_map(|rank| (0..rank).map(move |dim| Edit::Drop { rank, dim }));
    let smaller = |from: i64| {
        BTreeSet::from([1, 2, 4, from / 2]).into_iter().filter(move |&to| to < from).map(move |to| (from, to))
    };
    let resizes = sizes.into_iter().rev().flat_map(smaller);
    drops
        .chain(resizes.flat_map(|(from, to)| [true, false].map(|with_indices| Edit::Resize { from, to, with_indices })))
        .collect()
}

/// The module with each size from `least` on made as small as it can be while it differs from the others.
pub(crate) fn scaled_down(module: &Module, least: i64) -> Option<Module> {
    let values = module.root().definitions();
    let sizes = values.iter().filter_map(|&value| module.type_of(value).shape()).flatten();
    let large: BTreeSet<i64> = sizes.copied().filter(|&size| size >= least).collect();
    let mut edits = large.into_iter().zip(least..).map(|(from, to)| Edit::Resize { from, to, with_indices: true });
    edits.try_fold(module.clone(), |module, edit| edit.applied(&module))
}

impl Edit {
    pub fn applied(self, original: &Module) -> Option<Module> {
        let (mut module, mut constants, mut fits) = (original.clone(), HashMap::new(), true);
        original.walk(&mut |op| constants.extend(op.results.first().zip(op.attr("value").and_then(Attr::as_i64))));
        // Asking for a later dimension takes a new constant, which goes just before the op.
        let renumbered = module.new_value(Type::Index);
        let mut renumberings = Vec::new();
        module.walk_mut(&mut |op| {
            op.properties =
                op.properties.entries().iter().map(|(name, attr)| (name.clone(), self.attr(name, attr))).collect();
            if let Self::Drop { rank, dim } = self {
                fits &= drop_operands(original, op, rank, dim).is_some();
                if let (true, &[source, asked]) = (op.name.ends_with(".dim"), &op.operands[..])
                    && original.type_of(source).shape().is_some_and(|shape| shape.len() == rank)
                    && let Some(&asked) = constants.get(&asked).filter(|&&asked| asked > dim as i64)
                {
                    op.operands[1] = renumbered;
                    renumberings.push((op.results[0], asked - 1));
                }
            }
        });
        module.retype(|ty| self.ty(ty));
        for (result, dim) in renumberings {
            let constant = Op { results: vec![module.new_value(Type::Index)], ..Op::new("arith.constant") };
            let constant = constant.with("value", Attr::int(dim.into(), Type::Index));
            module.walk_mut(&mut |op| {
                for block in op.blocks_mut() {
                    if let Some(position) = block.ops.iter().position(|op| op.results == [result]) {
                        block.ops[position].operands[1] = constant.results[0];
                        block.ops.insert(position, constant.clone());
                    }
                }
            });
        }
        fits.then_some(module)
    }

    fn shape(self, shape: &[i64]) -> Vec<i64> {
        match self {
            Self::Drop { rank, dim } if shape.len() == rank => [&shape[..dim], &shape[dim + 1..]].concat(),
            Self::Drop { .. } => shape.to_vec(),
            Self::Resize { from, to, .. } => shape.iter().map(|&size| if size == from { to } else { size }).collect(),
        }
    }

    fn ty(self, ty: &Type) -> Type {
        let edited = |shaped: &ShapedType| {
            let mut shaped =
                ShapedType { shape: shaped.shape.as_deref().map(|shape| self.shape(shape)), ..shaped.clone() };
            if let (Layout::Strided(layout), Self::Drop { .. }) = (&mut shaped.layout, self) {
                layout.strides = self.shape(&layout.strides);
            }
            Rc::new(shaped)
        };
        let all = |types: &[Type]| types.iter().map(|ty| self.ty(ty)).collect();
        match ty {
            Type::Tensor(shaped) => Type::Tensor(edited(shaped)),
            Type::MemRef(shaped) => Type::MemRef(edited(shaped)),
            Type::Vector(shaped) => Type::Vector(edited(shaped)),
            Type::Function(function) => Type::function(all(&function.inputs), all(&function.results)),
            other => other.clone(),
        }
    }

    fn index(self, number: i64) -> i64 {
        match self {
            Self::Resize { from, to, with_indices: true } if number == from => to,
            Self::Resize { from, to, with_indices: true } if (to..from).contains(&number) => to - 1,
            _ => number,
        }
    }

    fn attr(self, name: &str, attr: &Attr) -> Attr {
        match (attr, self) {
            (Attr::Type(ty), _) => Attr::Type(self.ty(ty)),
            (Attr::Dense(dense), _) => Attr::Dense(Rc::new(self.dense(dense))),
            (Attr::Number(_, Type::Index), _) if name == "value" => {
                Attr::int(self.index(attr.as_i64().unwrap_or(0)).into(), Type::Index)
            }
            (Attr::Ints(_, sizes), Self::Resize { .. }) if matches!(name, "static_sizes" | "static_output_shape") => {
                Attr::i64s(&self.shape(sizes))
            }
            (Attr::Map(map), Self::Resize { .. }) => {
                let result = |expr: &AffineExpr| {
                    if let AffineExpr::Constant(number) = expr {
                        AffineExpr::Constant(self.index(*number))
                    } else {
                        expr.clone()
                    }
                };
                Attr::Map(Rc::new(AffineMap { results: map.results.iter().map(result).collect(), ..(**map).clone() }))
            }
            _ => attr.clone(),
        }
    }

    /// Keeps the elements whose indices still exist. A dimension that goes is taken at 0.
    fn dense(self, dense: &Dense) -> Dense {
        let old = dense.ty.shape().unwrap_or_default();
        let kept: Vec<i64> = match self {
            Self::Drop { rank, dim } => {
                (0..old.len()).map(|own| if (old.len(), own) == (rank, dim) { 1 } else { old[own] }).collect()
            }
            Self::Resize { .. } => self.shape(old),
        };
        let stays = |&(position, _): &(i64, &u128)| {
            old.iter()
                .zip(&kept)
                .rev()
                .try_fold(position, |rest, (&size, &kept)| (rest % size.max(1) < kept).then(|| rest / size.max(1)))
                .is_some()
        };
        let mut elements: Vec<u128> = (0..).zip(&dense.elements).filter(stays).map(|element| *element.1).collect();
        if elements.is_empty() && !kept.contains(&0) {
            elements.push(0);
        }
        Dense { ty: self.ty(&dense.ty), elements }
    }
}

/// Takes the operands that belong to a dimension off an op. `None` if the op has them in no way that is known here.
fn drop_operands(module: &Module, op: &mut Op, rank: usize, dim: usize) -> Option<()> {
    let shape_of = |value: &ValueId| module.type_of(*value).shape().filter(|shape| shape.len() == rank);
    let dynamic_place = |extents: &[i64]| {
        (extents[dim] == DYNAMIC).then(|| extents[..dim].iter().filter(|&&extent| extent == DYNAMIC).count())
    };
    let name = op.name.clone();
    match name.split_once('.')?.1 {
        "load" | "store" | "extract" | "insert"
            if matches!(op.dialect(), "memref" | "tensor")
                && op.operands.iter().any(|operand| shape_of(operand).is_some()) =>
        {
            op.operands.remove(op.operands.len().checked_sub(rank)? + dim);
        }
        "alloc" | "alloca" | "empty" | "alloc_tensor" => {
            if let Some(place) = op.results.first().and_then(shape_of).and_then(dynamic_place) {
                drop_operand(op, 0, place)?;
            }
        }
        _ if op.attr(SLICE[1]).and_then(Attr::as_ints).is_some_and(|sizes| sizes.len() == rank) => {
            let first = op.attr("operandSegmentSizes")?.as_ints()?.len().checked_sub(SLICE.len())?;
            for (segment, name) in (first..).zip(SLICE) {
                let extents = op.attr(name)?.as_ints()?.to_vec();
                if extents.len() == rank {
                    dynamic_place(&extents).map_or(Some(()), |place| drop_operand(op, segment, place))?;
                    op.properties.set(name, Attr::i64s(&Edit::Drop { rank, dim }.shape(&extents)));
                }
            }
        }
        _ => {}
    }
    Some(())
}

fn drop_operand(op: &mut Op, segment: usize, place: usize) -> Option<()> {
    let mut sizes = op.attr("operandSegmentSizes").and_then(Attr::as_ints).map(<[_]>::to_vec);
    let start = sizes.as_ref().map_or(0, |sizes| sizes[..segment].iter().sum::<i64>()) as usize;
    op.operands.remove(Some(start + place).filter(|&position| position < op.operands.len())?);
    if let Some(sizes) = &mut sizes {
        sizes[segment] -= 1;
        op.properties.set("operandSegmentSizes", Attr::Ints(32, sizes[..].into()));
    }
    Some(())
}
