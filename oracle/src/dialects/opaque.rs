//! Ops of dialects that the oracle does not know.
//!
//! Such an op stands for one meaning among those that it could have. If it is declared pure, its results are a function
//! of its name, its attributes and its operands. Otherwise it is an event, as a call of a function with no body is.

use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, unsupported};
use crate::{Array, Call, Datum, Int, Number, Scalar, Site, Value};
use plumb_ir::{Attr, DYNAMIC, Module, Name, Op, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// What a toolchain says of the ops of one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    /// They have no effects, so that a pass may move, merge or remove them.
    Pure,
    /// They may do anything.
    Unknown,
}

/// The opaque ops of one name, attributes and types that have run.
#[derive(Clone, Debug)]
pub struct OpaqueOp {
    /// The place of the first to run.
    pub site: Site,
    pub declared: Declared,
    /// How often they ran.
    pub runs: u64,
    /// Whether their results or writes were made up.
    pub(crate) has_stand_ins: bool,
    /// Its name with its attributes, if it has any.
    label: Name,
    identity: u64,
    /// A digest of the operands of each run of a pure op.
    applications: FxHashSet<u64>,
}

impl OpaqueOp {
    /// Whether the compiled IR in which these ran still has this op of its source, and gives a pure one all the operands
    /// that it had. If not, a pass may have used what it knows of the op's meaning, and a difference proves nothing.
    pub fn is_kept_in(&self, compiled: &[Self]) -> bool {
        compiled.iter().any(|other| other.identity == self.identity && self.applications.is_subset(&other.applications))
    }
}

/// What a run remembers of opaque ops.
#[derive(Clone, Default)]
pub(crate) struct OpaqueOps {
    pub ran: Vec<OpaqueOp>,
    /// Each number gives other stand-ins.
    pub draw: u64,
    /// The position in `ran` for the address of each op.
    positions: FxHashMap<usize, usize>,
}

pub(super) fn run(m: &mut Machine, op: &Op) -> Result<()> {
    match admit(m, op, (m.declared)(&op.name)) {
        Some(position) => run_admitted(m, op, position),
        None => super::unknown(op),
    }
}

/// For an op that takes a launch, in a program that has none: a function for the device, without its host.
pub(super) fn run_without_a_launch(m: &mut Machine, op: &Op, declared: Declared) -> Result<()> {
    let has_a_launch = || m.source.has(|other| other.name.starts_with("gpu.launch"));
    match admit(m, op, declared) {
        Some(position) if m.state.opaque.ran[position].runs > 0 || !has_a_launch() => run_admitted(m, op, position),
        // No thread is running, so this stops the run as unsupported.
        _ => m.thread().map(drop),
    }
}

fn run_admitted(m: &mut Machine, op: &Op, position: usize) -> Result<()> {
    let mut operands = Vec::new();
    for &id in &op.operands {
        let value = m.value(id)?.clone();
        if m.type_of(id).shaped().is_some() && matches!(value, Value::Scalar(_)) {
            return unsupported("passing a value whose shape is poison");
        }
        operands.push(m.datum(&value, m.type_of(id))?);
    }
    m.spend(8 + operands.iter().map(|datum| datum.elements.len() as u64 / 2).sum::<u64>())?;
    let entry = &mut m.state.opaque.ran[position];
    entry.runs += 1;
    let identity = entry.identity;
    let results = match entry.declared {
        Declared::Pure => {
            let seed = digest((identity, operands.iter().map(bits_of).collect::<Vec<_>>()));
            let indefinite = indefinite_result(m, op, &operands);
            // Passes may settle an open operand, so that only the others tell one application from another.
            if indefinite.is_none() {
                m.state.opaque.ran[position].applications.insert(seed);
            }
            made_up(m, op, seed, indefinite)?
        }
        Declared::Unknown => {
            let callee = entry.label.clone();
            m.state.calls.push(Call { callee, printed_before: m.state.printed.len(), arguments: operands });
            forget_buffers(m, op)?;
            made_up(m, op, digest((identity, m.state.calls.len())), None)?
        }
    };
    m.bind(&op.results, results)
}

/// Gives the op's position among those that have run, unless it cannot be opaque.
fn admit(m: &mut Machine, op: &Op, declared: Declared) -> Option<usize> {
    let address = std::ptr::from_ref(op) as usize;
    if let Some(&position) = m.state.opaque.positions.get(&address) {
        return Some(position);
    }
    let is_numeric = |&id: &ValueId| matches!(m.type_of(id).element().width(), Some(1..=128));
    let has_encoding = |&id: &ValueId| matches!(m.type_of(id), Type::Tensor(tensor) if tensor.space.is_some());
    // Its dialect may know a result's sizes, or which buffer it is a view of.
    let can_be_made_up = |&id: &ValueId| {
        let ty = m.type_of(id);
        !is_memref(m, id) && (ty.shaped().is_none() || ty.shape().is_some_and(|shape| !shape.contains(&DYNAMIC)))
    };
    let identity = identity(m.module, op);
    let is_in_source = || m.source.has(|other| other.name == op.name && self::identity(m.source, other) == identity);
    let is_opaque = op.operands.iter().chain(&op.results).all(|id| is_numeric(id) && !has_encoding(id))
        && op.results.iter().all(can_be_made_up)
        && (declared == Declared::Unknown || !op.operands.iter().any(|&id| is_memref(m, id)))
        && m.state.simt.thread.is_none()
        // What a pass has made has a meaning that the source relies on.
        && (m.is_source() || is_in_source());
    if !is_opaque {
        return None;
    }
    let has_stand_ins = !op.results.is_empty() || op.operands.iter().any(|&id| is_memref(m, id));
    let opaque = &mut m.state.opaque;
    let position = opaque.ran.iter().position(|other| other.identity == identity).unwrap_or(opaque.ran.len());
    if position == opaque.ran.len() {
        let applications = FxHashSet::default();
        opaque.ran.push(OpaqueOp {
            site: op.into(),
            declared,
            runs: 0,
            has_stand_ins,
            label: label(op).into(),
            identity,
            applications,
        });
    }
    opaque.positions.insert(address, position);
    Some(position)
}

fn is_memref(m: &Machine, id: ValueId) -> bool {
    matches!(m.type_of(id), Type::MemRef(_))
}

/// As in `acme.scale{factor = 2 : i64}`.
fn label(op: &Op) -> String {
    let entries = op.properties.entries().iter().chain(op.attributes.entries());
    let mut entries: Vec<String> = entries.map(|(name, attr)| format!("{name} = {attr}")).collect();
    entries.sort_unstable();
    if entries.is_empty() { op.name.to_string() } else { format!("{}{{{}}}", op.name, entries.join(", ")) }
}

fn identity(module: &Module, op: &Op) -> u64 {
    let types = |values: &[ValueId]| values.iter().map(|&id| module.type_of(id).to_string()).collect::<Vec<_>>();
    digest((label(op), types(&op.operands), types(&op.results)))
}

/// It is the same in every run of one build.
fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// All NaNs are alike.
fn bits_of(datum: &Datum) -> (&Option<Vec<i64>>, Vec<u128>) {
    let bits = |number: &Number| match *number {
        Number::Int(int) => int as u128,
        Number::Float(float) if !float.is_nan() => float.to_bits().into(),
        _ => u128::MAX,
    };
    (&datum.shape, datum.elements.iter().map(bits).collect())
}

/// A function of an operand that has no one value has none either. That of poison need not be poison.
fn indefinite_result(m: &Machine, op: &Op, operands: &[Datum]) -> Option<Scalar> {
    let is_open = |number: &Number| !matches!(number, Number::Int(_) | Number::Float(_));
    // An approximate result looks like any other float.
    let has_floats = op.operands.iter().any(|&id| matches!(m.type_of(id).element(), Type::Float(_)));
    let may_be_approximate = has_floats && m.state.tolerance.count > 0;
    (may_be_approximate || operands.iter().flat_map(|datum| &datum.elements).any(is_open))
        .then_some(Scalar::Unspecified)
}

/// The op may write to its buffers or leave them alone, and its dialect may know which.
fn forget_buffers(m: &mut Machine, op: &Op) -> Result<()> {
    for &id in &op.operands {
        let Value::MemRef(view) = m.value(id)?.clone() else { continue };
        let is_writable = m.state.memory.allocation(view.aligned).is_some_and(|own| own.storage != Storage::Constant);
        if is_writable && !view.aliases_itself()? {
            let open = m.splat(view.sizes.clone(), Scalar::Unspecified)?;
            m.write_all(&view, m.type_of(id).element(), &open)?;
        }
    }
    Ok(())
}

fn made_up(m: &mut Machine, op: &Op, seed: u64, indefinite: Option<Scalar>) -> Result<Vec<Value>> {
    let seed = digest((seed, m.state.opaque.draw));
    let indices = likely_indices(op);
    let mut results = Vec::new();
    for (position, &id) in op.results.iter().enumerate() {
        let ty = m.type_of(id);
        let element = |lane: usize| {
            indefinite.unwrap_or_else(|| small_number(ty.element(), &indices, digest((seed, position, lane))))
        };
        results.push(match ty.shape() {
            Some(shape) => {
                Array { shape: shape.to_vec(), elements: (0..m.reserve(shape)?).map(element).collect() }.into()
            }
            None => element(0).into(),
        });
    }
    Ok(results)
}

/// The ids and sizes of a launch, in `gpu` and beyond, have their range in an `upper_bound` that passes rely on.
fn likely_indices(op: &Op) -> Range<u64> {
    let least = u64::from(super::gpu::ids::is_a_size(op));
    let bound = op.attr("upper_bound").and_then(Attr::as_i64).unwrap_or(i64::MAX);
    least..least + bound.clamp(1, 4).cast_unsigned()
}

/// One that is likely to be good as an index, or else as a divisor.
fn small_number(ty: &Type, indices: &Range<u64>, choice: u64) -> Scalar {
    match ty {
        Type::Float(kind) => Scalar::Bits(kind.encode((1 + choice % 64) as f64 / 4.0)),
        Type::Index => Scalar::index((indices.start + choice % (indices.end - indices.start)) as i64),
        _ => Int::new((1 + choice % 64).into(), ty.width().unwrap_or(64)).into(),
    }
}
