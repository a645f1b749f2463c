//! Choosing a series of passes that suit a program.

use crate::draw::{below, with_options};
use crate::gpu::{Platform, Target};
use crate::offer::Offer;
use crate::passes::{self, INTERPRETER, Property, Row};
use crate::pipeline::{Pass, Pipeline};
use crate::routes;
use crate::traits::LOWER_PACKS;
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
        let mut series = Series { traits: Traits::of(&[program]), passes: Vec::new(), offer };
        if series.traits.has("transform.") {
            series.run_schedule(bytes);
        }
        if series.traits.needs_packing() {
            series.draw(bytes, Some(Property::PacksElements));
        }
        let count = [1, 1, 2, 2, 3, 3, 4, 6][below(bytes, 8)];
        // Bufferizing among the optimizations lets the later ones work on buffers.
        let bufferize_before = below(bytes, 3 * count);
        for position in 0..count {
            if series.traits.tensors && position == bufferize_before {
                series.passes.extend(routes::bufferization(bytes, &mut series.traits));
            }
            if series.traits.tensors && position > 0 && series.traits.has("tosa.") && below(bytes, 3) == 2 {
                series.passes.extend(routes::from_tosa(&mut series.traits));
            }
            series.draw(bytes, (platform.target != Target::Cpu).then_some(Property::WorksInKernels));
        }
        let Series { traits, passes: mut optimizations, .. } = series;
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

/// The optimizations so far, and what the program holds after them.
struct Series<'o> {
    traits: Traits,
    passes: Vec<Pass>,
    offer: &'o Offer,
}

impl Series<'_> {
    /// Adds one pass that suits the program, and has the `wanted` property if there is one.
    fn draw(&mut self, bytes: &mut Unstructured, wanted: Option<Property>) {
        let is_suitable = |row: &&Row| {
            wanted.is_none_or(|property| row.properties.contains(&property))
                && (self.passes.is_empty() || !row.properties.contains(&Property::ComesFirst))
                && (row.suits)(&self.traits)
                && self.offer.has(row.name, "")
        };
        let suitable: Vec<&Row> = passes::optimizations(self.offer.has_test_passes).filter(is_suitable).collect();
        let Some(row) = by_weight(bytes, &suitable) else { return };
        let pass = with_options(bytes, row);
        if row.properties.contains(&Property::NeedsItsOptions) && !self.offer.has_all_of(&pass) {
            return;
        }
        self.passes.extend(row.prerequisites.iter().map(|name| routes::plain(name)));
        self.passes.push(pass);
        for op in row.makes {
            self.traits.add(op);
        }
        if row.properties.contains(&Property::FreesBuffers) {
            self.traits.add("memref.dealloc");
        }
    }

    /// Runs the program's schedule, lowers its packs, and removes it.
    fn run_schedule(&mut self, bytes: &mut Unstructured) {
        for (step, made) in MADE_BY_SCHEDULES {
            if self.traits.has(step) {
                made.iter().for_each(|op| self.traits.add(op));
            }
        }
        self.passes.push(routes::plain(INTERPRETER));
        if self.traits.lowers_packs {
            for _ in 0..below(bytes, 4) {
                self.draw(bytes, Some(Property::WorksOnPacks));
            }
            if self.traits.remove("linalg.pack") | self.traits.remove("linalg.unpack") {
                self.passes.push(Pass::new(INTERPRETER, &format!("entry-point={LOWER_PACKS}")));
                ["linalg.yield", "tensor.pad", "tensor.expand_shape"].into_iter().for_each(|op| self.traits.add(op));
            }
            self.traits.lowers_packs = false;
        }
        self.traits.remove("transform.");
        self.passes.push(routes::plain("symbol-dce"));
    }
}

/// The start of the name of a step of a schedule, and the ops that it may bring into the program.
const MADE_BY_SCHEDULES: &[(&str, &[&str])] = &[
    ("transform.structured.vectorize", &["vector.transfer_read", "vector.yield", "vector.multi_reduction"]),
    ("transform.structured.pack", &["linalg.pack"]),
    ("transform.structured.tile", &["scf.for", "affine.min", "linalg.yield"]),
    ("transform.structured.fuse", &["scf.for", "affine.min"]),
    ("transform.structured.pad", &["tensor.pad"]),
    ("transform.structured.promote", &["memref.alloc", "memref.dealloc"]),
    ("transform.structured.convert_to_loops", &["scf.for"]),
    ("transform.structured.bufferize_to_allocation", &["bufferization.to_tensor", "memref.dealloc", "linalg.yield"]),
    ("transform.structured.rewrite_in_destination_passing_style", &["linalg.yield"]),
    ("transform.structured.insert_slice_to_copy", &["linalg.yield"]),
    ("transform.apply_patterns.linalg", &["linalg.yield"]),
    ("transform.apply_patterns.linalg.pad_vectorization", &["vector.transfer_read"]),
    ("transform.apply_patterns.vector.split_transfer", &["linalg.yield", "memref.alloca", "scf.if"]),
    ("transform.bufferization", &["bufferization.alloc_tensor", "linalg.yield", "memref.alloc"]),
    ("transform.loop.outline", &["func.call"]),
];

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
