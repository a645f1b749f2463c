//! What the compiler did with a case. It stands in for coverage where neither blocks nor patterns can be seen.
//!
//! A *feature* is that a pass has changed an op, that this op had some kind of type, layout or attribute, or that the
//! pass has made another op in its place.

use plumb_ir::{Attr, DYNAMIC, Layout, Module, Op, Type};
use plumb_lowering::Pass;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};

/// Features are hashed to numbers below this, which is several times as many as a night reaches.
pub const FEATURES: usize = 1 << 20;

/// If a pass has changed more kinds of op than this, it is anyone's guess which became which.
const MOST_PAIRED: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub features: BTreeSet<u32>,
    /// Each pass that ran, and whether it changed the program, if it was watched by itself.
    pub passes: BTreeMap<String, Option<bool>>,
    /// The passes that followed the optimizations.
    pub lowering: Vec<Pass>,
}

/// How many ops a module has of each name and list of traits.
#[derive(Default)]
pub(crate) struct Census(FxHashMap<(u64, Vec<u64>), usize>);

fn hash(what: impl Hash) -> u64 {
    FxBuildHasher.hash_one(what)
}

fn add_traits_of(ty: &Type, traits: &mut Vec<u64>) {
    let width = ty.element().width().map(|width| if width.is_power_of_two() { width } else { 0 });
    traits.push(hash((std::mem::discriminant(ty.element()), width)));
    let Some(shaped) = ty.shaped() else { return };
    let (kind, shape) = (std::mem::discriminant(ty), ty.shape().unwrap_or_default());
    traits.push(hash((kind, shaped.shape.as_ref().map(|shape| shape.len().min(3)))));
    traits.extend(shape.iter().filter(|&&size| size <= 1).map(|size| hash((kind, "size", size))));
    let class = |number: i64| if number == DYNAMIC { DYNAMIC } else { number.clamp(-1, 2) };
    match &shaped.layout {
        Layout::Identity | Layout::OfAGraph => {}
        Layout::Other(_) => traits.push(hash("map")),
        Layout::Strided(strided) => {
            traits.extend(strided.strides.iter().map(|&stride| hash(("stride", class(stride)))));
            traits.push(hash(("offset", class(strided.offset).min(1))));
        }
    }
}

fn traits_of(module: &Module, op: &Op) -> Vec<u64> {
    let mut traits = Vec::new();
    op.operands.iter().chain(&op.results).for_each(|&value| add_traits_of(module.type_of(value), &mut traits));
    traits.extend(op.properties.entries().iter().map(|(name, attr)| match attr {
        Attr::Opaque(text) if text.starts_with('#') => hash((name, text)),
        Attr::Number(bits, _) if &**name != "value" => hash((name, (*bits).min(16))),
        _ => hash(name),
    }));
    traits.sort_unstable();
    traits.dedup();
    traits
}

impl Census {
    pub fn of(module: &Module) -> Self {
        let mut census = Self::default();
        // Constants come and go with whatever uses them.
        module.walk(&mut |op| {
            if !op.name.ends_with(".constant") {
                *census.0.entry((hash(&op.name), traits_of(module, op))).or_default() += 1;
            }
        });
        census
    }

    fn beyond<'c>(&'c self, other: &'c Self) -> impl Iterator<Item = &'c (u64, Vec<u64>)> {
        self.0.iter().filter(|(kind, count)| other.0.get(*kind).is_none_or(|own| own < count)).map(|entry| entry.0)
    }
}

/// A number below [`FEATURES`] for each op of a module with each kind of type, layout or attribute that it has there.
pub fn kinds_of_ops(module: &Module) -> BTreeSet<u32> {
    let mut effects = Effects::default();
    effects.note_lowering(module, &[]);
    effects.features
}

impl Effects {
    /// A lowering is watched as a whole. It changes every op.
    pub(crate) fn note_lowering(&mut self, module: &Module, passes: &[Pass]) {
        self.note("lowering", &Census::of(module), &Census::default());
        self.lowering = passes.into();
        for pass in passes {
            self.passes.entry(pass.name.clone()).or_default();
        }
    }

    /// Notes what a pass has made of a module.
    pub(crate) fn note(&mut self, pass: &str, before: &Census, after: &Census) {
        let names = |own: &Census, other| own.beyond(other).map(|kind| kind.0).collect::<BTreeSet<_>>();
        let (pass, gone, new) = (hash(pass), names(before, after), names(after, before));
        let mut add = |parts: [u64; 3]| _ = self.features.insert((hash(parts) % FEATURES as u64) as u32);
        for (name, traits) in before.beyond(after) {
            traits.iter().chain([&0]).for_each(|&own| add([pass, *name, own]));
        }
        new.iter().for_each(|&name| add([pass, 0, name]));
        if gone.len() <= MOST_PAIRED {
            gone.iter().for_each(|&old| new.iter().for_each(|&name| add([pass, old, name])));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn features(pass: &str, layout: &str, into: &str) -> BTreeSet<u32> {
        let census = |name: &str| {
            let ty = format!("memref<4xi32{layout}>");
            Census::of(
                &plumb_ir::read(&format!("%0 = \"a.source\"() : () -> {ty}\n\"{name}\"(%0) : ({ty}) -> ()")).unwrap(),
            )
        };
        let mut effects = Effects::default();
        effects.note(pass, &census("a.old"), &census(into));
        effects.features
    }

    #[test]
    fn the_pass_the_layout_and_the_new_op_each_make_a_feature() {
        let plain = features("p", ", strided<[2]>", "a.new");
        assert!(features("p", "", "a.old").is_empty());
        assert_eq!(features("p", ", strided<[3]>", "a.new"), plain);
        assert_eq!(features("p", ", strided<[-2]>", "a.new").difference(&plain).count(), 1);
        assert_eq!(features("p", ", strided<[2]>", "a.other").difference(&plain).count(), 2);
        assert!(features("q", ", strided<[2]>", "a.new").is_disjoint(&plain));
    }
}
