//! Cases from somebody else's function: it gets other constants, attributes, layouts and passes, and then inputs.
//!
//! An edit is only a guess. It is kept if the compiler still verifies the module and the function is still defined.

use crate::caller::{self, Effort, Inputs};
use crate::config::PLAN_BYTES;
use crate::draws::{CHUNK, CHUNKS_OF_THE_OUTLINE};
use crate::{Config, TestCase};
use arbitrary::Unstructured;
use fastrand::Rng;
use plumb_ir::{Attr, DYNAMIC, Dense, Layout, Module, Op, ShapedType, Strided, Type};
use plumb_lowering::{Pass, Plan, Platform};
use plumb_oracle::Int;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

const MOST_EDITS: usize = 4;

/// The optional attributes that an op may gain, by the start of its name. The verifier drops or refuses the others.
const OPTIONAL: [(&str, &str, &[&str]); 6] = [
    ("arith.addi", "overflowFlags", OVERFLOW),
    ("arith.subi", "overflowFlags", OVERFLOW),
    ("arith.muli", "overflowFlags", OVERFLOW),
    ("arith.shli", "overflowFlags", OVERFLOW),
    ("arith.trunci", "overflowFlags", OVERFLOW),
    ("vector.", "kind", &["#vector.kind<add>", "#vector.kind<mul>", "#vector.kind<maxsi>", "#vector.kind<minui>"]),
];
const OVERFLOW: &[&str] = &["#arith.overflow<none>", "#arith.overflow<nsw>", "#arith.overflow<nuw>"];

/// These say what an op is, and not how it behaves.
const FIXED: [&str; 4] =
    ["operandSegmentSizes", "resultSegmentSizes", "function_type", "linalg.memoized_indexing_maps"];

/// A function of the user's, and the passes that its file names.
pub struct Seed {
    pub module: Module,
    pub function: String,
    pub passes: Vec<Pass>,
}

fn random_from(bytes: &[u8]) -> Rng {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

impl Seed {
    /// Has the function and what it needs, and no passes.
    pub fn new(module: &Module, function: &str) -> Self {
        let (module, function) = caller::apart(module, function);
        Self { module, function, passes: Vec::new() }
    }

    /// The function as it is, with its own passes.
    pub fn case(&self, config: &Config) -> Option<TestCase> {
        let plan = |_: &Module| if config.aim.is_empty() { self.passes.clone() } else { config.aim.clone() };
        self.called(&self.module, 1, plan)
    }

    /// The first bytes choose the passes and the inputs. The chunk of a statement makes one edit.
    pub fn mutant(&self, bytes: &[u8], config: &Config, verifies: &mut dyn FnMut(&Module) -> bool) -> Option<TestCase> {
        let (head, rest) = bytes.split_at(bytes.len().min(PLAN_BYTES));
        let (mut versions, mut random) = (vec![self.module.clone()], random_from(head));
        for chunk in rest.chunks(CHUNK).skip(CHUNKS_OF_THE_OUTLINE).take(MOST_EDITS) {
            let (mut module, random) = (versions.last()?.clone(), &mut random_from(chunk));
            let edit = [edit_attribute, edit_attribute, edit_optional, edit_layout][random.usize(..4)];
            if edit(&mut module, &self.function, random).is_some() && verifies(&module) {
                versions.push(module);
            }
        }
        let (inputs, way) = (random.u64(..), random.u8(..4));
        let plan = |program: &Module| {
            let drawn =
                Plan::choose(&mut Unstructured::new(head), program, &config.offer, &Platform::default()).optimizations;
            match way {
                _ if !config.aim.is_empty() => config.aim.clone(),
                0 if !self.passes.is_empty() => self.passes.clone(),
                1 => [&drawn[..drawn.len().min(1)], &self.passes].concat(),
                _ => drawn,
            }
        };
        let case = versions.iter().rev().find_map(|module| self.called(module, inputs, plan))?;
        let used = bytes.len().min(PLAN_BYTES + (CHUNKS_OF_THE_OUTLINE + MOST_EDITS) * CHUNK);
        Some(TestCase { bytes: bytes[..used].into(), ..case })
    }

    /// The inputs are written into the program, so that a campaign can store and reduce it as it does its own.
    fn called(&self, module: &Module, seed: u64, plan: impl Fn(&Module) -> Vec<Pass>) -> Option<TestCase> {
        let open = caller::open(
            module,
            module.symbol(&self.function)?,
            &[],
            &Default::default(),
            Inputs::Searched(Effort::Brief { seed }),
        )
        .ok()?;
        let closed = caller::closed(&open, 0..open.inputs.len(), &Default::default()).ok()?.0;
        Some(TestCase { plan: Plan::of(&plan(&closed.program)), ..closed })
    }
}

/// Has `edit` change one of the ops that are `wanted`.
fn edit_an_op(
    module: &mut Module,
    random: &mut Rng,
    wanted: impl Fn(&Op) -> bool,
    mut edit: impl FnMut(&mut Op, &mut Rng),
) -> Option<()> {
    let mut count = 0;
    module.walk(&mut |op| count += usize::from(wanted(op)));
    let mut before = random.choice(0..count)?;
    module.walk_mut(&mut |op| {
        if wanted(op) {
            if before == 0 {
                edit(op, random);
            }
            before = before.wrapping_sub(1);
        }
    });
    Some(())
}

fn near(bits: u128, ty: &Type, random: &mut Rng) -> u128 {
    if let Type::Float(kind) = ty {
        let own = kind.decode(bits);
        return kind.encode([0.0, -0.0, 1.0, -own, own + 0.5, own * 2.0, f64::INFINITY][random.usize(..7)]);
    }
    let Some(width @ 1..=128) = ty.width() else { return bits };
    let [least, greatest] = [Int::min_signed(width), Int::max_signed(width)].map(Int::unsigned);
    let options =
        [bits.wrapping_add(1), bits.wrapping_sub(1), bits.wrapping_neg(), bits << 1, 0, 1, u128::MAX, least, greatest];
    Int::new(options[random.usize(..options.len())], width).unsigned()
}

fn varied(attr: &Attr, random: &mut Rng) -> Option<Attr> {
    Some(match attr {
        Attr::Number(bits, ty) => Attr::Number(near(*bits, ty, random), ty.clone()),
        Attr::Dense(dense) => {
            let (mut elements, position) = (dense.elements.clone(), random.choice(0..dense.elements.len())?);
            elements[position] = near(elements[position], dense.ty.element(), random);
            Attr::Dense(Rc::new(Dense { elements, ty: dense.ty.clone() }))
        }
        Attr::Ints(width, values) => {
            let (mut values, position) = (values.to_vec(), random.choice(0..values.len())?);
            values[position] =
                values[position].checked_add([1, -1][random.usize(..2)]).filter(|_| values[position] != DYNAMIC)?;
            Attr::Ints(*width, values.into())
        }
        Attr::Array(items) => {
            let (mut items, position) = (items.to_vec(), random.choice(0..items.len())?);
            items[position] = varied(&items[position], random)?;
            Attr::Array(items.into())
        }
        Attr::Map(map) if map.results.iter().all(|result| matches!(result, plumb_ir::AffineExpr::Constant(_))) => {
            let (mut map, position) = ((**map).clone(), random.choice(0..map.results.len())?);
            if let plumb_ir::AffineExpr::Constant(bound) = &mut map.results[position] {
                *bound = bound.saturating_add(random.i64(-2..=2));
            }
            Attr::Map(Rc::new(map))
        }
        _ => return None,
    })
}

/// Constants, predicates, offsets, bounds and the like.
fn edit_attribute(module: &mut Module, _: &str, random: &mut Rng) -> Option<()> {
    let is_open = |(name, attr): &(plumb_ir::Name, Attr)| {
        !FIXED.contains(&&**name) && varied(attr, &mut Rng::with_seed(0)).is_some()
    };
    // A named op has its maps and its body from its attributes, and the verifier does not compare them.
    let wanted = |op: &Op| op.dialect() != "linalg" && op.properties.entries().iter().any(is_open);
    edit_an_op(module, random, wanted, |op, random| {
        let open: Vec<_> = op.properties.entries().iter().filter(|entry| is_open(entry)).cloned().collect();
        let (name, attr) = &open[random.usize(..open.len())];
        varied(attr, random).into_iter().for_each(|attr| op.properties.set(name, attr));
    })
}

fn edit_optional(module: &mut Module, _: &str, random: &mut Rng) -> Option<()> {
    let row = |op: &Op| {
        OPTIONAL.iter().find(|row| op.name.starts_with(row.0) && (op.dialect() == "arith" || op.attr(row.1).is_some()))
    };
    edit_an_op(
        module,
        random,
        |op| row(op).is_some(),
        |op, random| {
            row(op).into_iter().for_each(|(_, name, values)| {
                op.properties.set(name, Attr::opaque(values[random.usize(..values.len())]))
            });
        },
    )
}

/// Gives a memref argument strides that are dynamic, reversed or padded.
fn edit_layout(module: &mut Module, function: &str, random: &mut Rng) -> Option<()> {
    let own = module.symbol(function)?;
    let (mut signature, arguments) = (own.signature()?.clone(), own.blocks().next()?.arguments.clone());
    let memrefs = (0..arguments.len()).filter(|&position| matches!(signature.inputs[position], Type::MemRef(_)));
    let position = random.choice(memrefs.collect::<Vec<_>>())?;
    let shaped = signature.inputs[position].shaped()?.clone();
    let shape = shaped.shape.as_deref()?;
    let mut layout = Strided::row_major(shape);
    match random.u8(..3) {
        1 if !shape.contains(&DYNAMIC) => {
            layout.strides.iter_mut().for_each(|stride| *stride = stride.saturating_mul(2))
        }
        2 if !shape.contains(&DYNAMIC) => {
            let dim = random.choice(0..shape.len())?;
            layout.offset = (shape[dim] - 1).max(0).checked_mul(layout.strides[dim])?;
            layout.strides[dim] *= -1;
        }
        _ => layout = Strided { strides: vec![DYNAMIC; shape.len()], offset: DYNAMIC },
    }
    let ty = Type::MemRef(Rc::new(ShapedType { layout: Layout::Strided(layout), ..shaped.clone() }));
    module.set_type(arguments[position], ty.clone());
    signature.inputs[position] = ty;
    let own = module.body_mut().iter_mut().find(|op| op.symbol_name() == Some(function))?;
    own.properties.set("function_type", Attr::Type(Type::Function(Rc::new(signature))));
    Some(())
}
