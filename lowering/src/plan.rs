//! Choosing a series of passes that suit a program.

use crate::passes::{INTERPRETER, Row, below, rows, with_options};
use crate::traits::Traits;
use crate::{Offer, Pass, Pipeline, Platform, Target, promises_deallocation, routes};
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

/// The passes, or their first words, that work within kernels and leave what every target converts.
const FOR_KERNELS: [&str; 13] = [
    "gpu-",
    "canonicalize",
    "cse",
    "sccp",
    "control-flow-sink",
    "loop-invariant-code-motion",
    "mem2reg",
    "sroa",
    "int-range-optimizations",
    "arith-unsigned-when-equivalent",
    "arith-expand",
    "scf-for-",
    "fold-memref-alias-ops",
];

impl Plan {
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
            let suits_target = |row: &Row| {
                platform.target == Target::Cpu || FOR_KERNELS.iter().any(|start| row.name.starts_with(start))
            };
            let suitable: Vec<&Row> = rows(offer.has_test_passes)
                .filter(|row| (row.suits)(&traits) && suits_target(row) && offer.has(row.name, ""))
                .collect();
            let mut ticket = below(bytes, suitable.iter().map(|row| row.weight as usize).sum());
            let drawn =
                suitable.iter().find(|row| ticket.checked_sub(row.weight as usize).map(|rest| ticket = rest).is_none());
            optimizations.extend(drawn.map(|row| with_options(bytes, row.name, row.options)));
            drawn.iter().flat_map(|row| row.makes).for_each(|op| traits.add(op));
            if optimizations.last().is_some_and(promises_deallocation) {
                traits.add("memref.dealloc");
            }
        }
        let mut lowering = match platform.target {
            Target::Cpu => routes::choose(bytes, traits, offer.converts_vectors_apart),
            _ => platform.route(bytes, program),
        };
        [&mut optimizations, &mut lowering].into_iter().for_each(|passes| offer.trim(passes));
        Self { optimizations, lowering, is_aimed: false }
    }

    /// These passes, on the program as it is or, now and then, as it is after bufferization.
    pub fn aimed_at(passes: &[Pass], bytes: &mut Unstructured, program: &Module, offer: &Offer) -> Self {
        let mut traits = Traits::of(&[program]);
        let mut optimizations =
            if traits.tensors && below(bytes, 4) == 3 { routes::bufferization(bytes, &mut traits) } else { Vec::new() };
        offer.trim(&mut optimizations);
        optimizations.extend_from_slice(passes);
        Self { optimizations, lowering: Vec::new(), is_aimed: true }
    }

    pub fn pipeline(&self) -> Pipeline {
        Pipeline([&self.optimizations[..], &self.lowering].concat())
    }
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
