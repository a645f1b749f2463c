//! Choosing a series of passes that suit a program.

use crate::draw::{below, with_options};
use crate::gpu::{Platform, Target};
use crate::offer::Offer;
use crate::passes::{self, INTERPRETER, Property, Row};
use crate::pipeline::{Pass, Pipeline};
use crate::routes;
use crate::traits::Traits;
use arbitrary::Unstructured;
use plumb_ir::Module;

/// The passes of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub optimizations: Vec<Pass>,
    /// From there down to the `llvm` dialect.
    pub lowering: Vec<Pass>,
    /// Nothing is known of what the optimizations make, so the lowering is to be chosen after them.
    pub is_aimed: bool,
}

impl Plan {
    /// Just these passes. The lowering is chosen after them.
    pub fn of(passes: &[Pass]) -> Self {
        Self { optimizations: passes.into(), lowering: Vec::new(), is_aimed: true }
    }

    /// A series of passes that suit the program, and a route down from there.
    pub fn choose(bytes: &mut Unstructured, program: &Module, offer: &Offer, platform: &Platform) -> Self {
        let mut traits = Traits::of(&[program]);
        let mut optimizations = scheduling(&mut traits);
        let count = [1, 1, 2, 2, 3, 3, 4, 6][below(bytes, 8)];
        // Bufferizing among the optimizations lets the later ones work on buffers.
        let bufferize_before = below(bytes, 3 * count);
        for position in 0..count {
            if traits.tensors && position == bufferize_before {
                optimizations.extend(routes::bufferization(bytes, &mut traits));
            }
            if traits.tensors && position > 0 && traits.has("tosa.") && below(bytes, 3) == 2 {
                optimizations.extend(routes::from_tosa(&mut traits));
            }
            let suits_target =
                |row: &Row| platform.target == Target::Cpu || row.properties.contains(&Property::WorksInKernels);
            let suitable: Vec<&Row> = passes::optimizations(offer.has_test_passes)
                .filter(|row| (row.suits)(&traits) && suits_target(row) && offer.has(row.name, ""))
                .collect();
            let Some(row) = by_weight(bytes, &suitable) else { continue };
            optimizations.push(with_options(bytes, row));
            for op in row.makes {
                traits.add(op);
            }
            if row.properties.contains(&Property::FreesBuffers) {
                traits.add("memref.dealloc");
            }
        }
        let mut lowering = match platform.target {
            Target::Cpu => routes::choose(bytes, traits, offer.converts_vectors_apart),
            _ => platform.route(bytes, program),
        };
        offer.trim(&mut optimizations);
        offer.trim(&mut lowering);
        Self { optimizations, lowering, is_aimed: false }
    }

    pub fn pipeline(&self) -> Pipeline {
        Pipeline([&self.optimizations[..], &self.lowering].concat())
    }
}

fn by_weight<'r>(bytes: &mut Unstructured, rows: &[&'r Row]) -> Option<&'r Row> {
    let mut ticket = below(bytes, rows.iter().map(|row| row.weight as usize).sum());
    for row in rows {
        match ticket.checked_sub(row.weight as usize) {
            Some(rest) => ticket = rest,
            None => return Some(row),
        }
    }
    None
}

/// The passes that run the program's schedule and then remove it, if it has one.
fn scheduling(traits: &mut Traits) -> Vec<Pass> {
    if traits.has("transform.structured.vectorize") {
        ["vector.transfer_read", "vector.yield", "vector.multi_reduction"].into_iter().for_each(|op| traits.add(op));
    }
    if traits.has("transform.structured.lower_pack") || traits.has("transform.apply_patterns.linalg") {
        traits.add("linalg.yield");
    }
    if traits.has("transform.structured.tile") || traits.has("transform.structured.fuse") {
        traits.add("scf.for");
    }
    if traits.remove("transform.") { [INTERPRETER, "symbol-dce"].map(routes::plain).into() } else { Vec::new() }
}
