//! What each op means: one table for each dialect, and the helpers that several tables share.

mod affine;
mod apfloat;
mod arith;
mod asynchronous;
mod atomics;
pub(crate) mod attributes;
mod bufferization;
pub(crate) mod builtin;
mod cf;
mod combiner;
pub(crate) mod complex;
mod container;
mod elementwise;
mod fast_math;
mod foreign;
mod func;
mod function_like;
mod global_like;
mod gpu;
mod index;
mod linalg;
mod llvm;
mod math;
mod memref;
mod ml_program;
mod opaque;
mod quant;
mod runtime;
mod scf;
mod shape;
mod shortcut;
mod slice;
mod sparse_tensor;
mod spirv;
mod tensor;
mod tosa;
mod ub;
mod vector;

use crate::float::FloatOp;
use crate::int::IntOp;
use crate::machine::Machine;
use crate::stop::{Result, unsupported};
pub use affine::evaluate;
pub use apfloat::{APFLOAT_PREFIX, apfloat_functions};
pub(crate) use asynchronous::AsyncRuntime;
pub use asynchronous::lowered::ASYNC_RUNTIME_PREFIX;
pub(crate) use bufferization::Lender;
pub use elementwise::remove_flag;
pub(crate) use fast_math::FastMathState;
pub(crate) use function_like::is_return;
pub(crate) use gpu::buffers::Resource;
pub(crate) use gpu::copies::AsyncCopies;
pub(crate) use gpu::kernel::ensure_callable;
pub(crate) use gpu::streams::Streams;
pub(crate) use llvm::arguments::has_attributed_arguments;
pub use math::libm_functions;
pub(crate) use opaque::OpaqueOps;
pub use opaque::{Declared, OpaqueOp};
use plumb_ir::{Op, ValueId};
pub(crate) use runtime::call_external;
pub use runtime::is_provided;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use shortcut::Shortcut;
pub(crate) use spirv::Pointee;
use std::sync::LazyLock;

type Run = fn(&mut Machine, &Op) -> Result<()>;
/// Gives the number of the successor to take, and its arguments.
type Branch = for<'o> fn(&mut Machine, &'o Op) -> Result<(usize, &'o [ValueId])>;

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Run(Run),
    /// Arithmetic on two integers, lane by lane.
    Int(IntOp),
    /// Arithmetic on two floats, lane by lane.
    Float(FloatOp),
    Branch(Branch),
    /// A terminator that hands its operands to the enclosing op.
    Exit,
    /// It is of a dialect that has no table, and has no regions. It is a call, a return, a load of a
    /// constant global or an opaque op.
    Unknown,
}

impl Action {
    /// Runs an op that is no terminator.
    pub fn run(self, m: &mut Machine, op: &Op) -> Result<()> {
        match self {
            Self::Run(run) => run(m, op),
            Self::Int(operation) => elementwise::int_binary(m, op, operation),
            Self::Float(operation) => elementwise::float_binary(m, op, operation),
            Self::Unknown if function_like::is_call(m, op) => func::call(m, op),
            Self::Unknown => match global_like::loaded_constant(m, op) {
                Some(constant) => global_like::load(m, op, constant),
                None => opaque::run(m, op),
            },
            Self::Branch(_) | Self::Exit => unsupported("a terminator in the middle of a block"),
        }
    }
}

struct Rule {
    name: &'static str,
    /// The inherent attributes that the rule accounts for. Any other makes the op unsupported.
    attrs: &'static [&'static str],
    action: Action,
}

const fn op(name: &'static str, attrs: &'static [&'static str], run: Run) -> Rule {
    Rule { name, attrs, action: Action::Run(run) }
}

const fn int(name: &'static str, attrs: &'static [&'static str], operation: IntOp) -> Rule {
    Rule { name, attrs, action: Action::Int(operation) }
}

const fn float(name: &'static str, attrs: &'static [&'static str], operation: FloatOp) -> Rule {
    Rule { name, attrs, action: Action::Float(operation) }
}

const fn branch(name: &'static str, attrs: &'static [&'static str], choose: Branch) -> Rule {
    Rule { name, attrs, action: Action::Branch(choose) }
}

const fn exit(name: &'static str) -> Rule {
    Rule { name, attrs: &[], action: Action::Exit }
}

const TABLES: &[&[Rule]] = &[
    affine::OPS,
    arith::OPS,
    asynchronous::OPS,
    asynchronous::lowered::OPS,
    atomics::OPS,
    bufferization::OPS,
    builtin::OPS,
    cf::OPS,
    complex::OPS,
    func::OPS,
    gpu::amdgpu::OPS,
    gpu::buffers::OPS,
    gpu::byte_floats::OPS,
    gpu::collectives::OPS,
    gpu::copies::OPS,
    gpu::ids::OPS,
    gpu::launch::OPS,
    gpu::mfma::OPS,
    gpu::mma::OPS,
    gpu::nvvm::OPS,
    gpu::permutes::OPS,
    gpu::rocdl::OPS,
    gpu::sparse::OPS,
    gpu::tiles::OPS,
    gpu::wave_products::OPS,
    gpu::wmma::OPS,
    index::OPS,
    linalg::packing::OPS,
    linalg::structured::OF_ANY_RANK,
    linalg::structured::OPS,
    linalg::structured::WITH_MAPS,
    llvm::arithmetic::OPS,
    llvm::control::OPS,
    llvm::memory::OPS,
    llvm::values::OPS,
    llvm::vectors::OPS,
    llvm::vectors::REDUCTIONS,
    math::FUNCTIONS,
    math::INTRINSICS,
    math::OPS,
    memref::access::OPS,
    memref::allocation::OPS,
    memref::views::OPS,
    ml_program::OPS,
    quant::OPS,
    scf::OPS,
    shape::OPS,
    sparse_tensor::OPS,
    spirv::arithmetic::OPS,
    spirv::control::OPS,
    spirv::floats::OPS,
    spirv::groups::OPS,
    spirv::memory::OPS,
    tensor::OPS,
    tosa::control::OPS,
    tosa::movement::OPS,
    tosa::pointwise::OPS,
    tosa::sampling::OPS,
    tosa::sums::OPS,
    ub::OPS,
    vector::masks::OPS,
    vector::memory::OPS,
    vector::reductions::OPS,
    vector::scalable::OPS,
    vector::shapes::OPS,
];

/// The ops that share the start of their names and one rule, which sees to their attributes itself.
const FAMILIES: [(&str, Run); 6] = [
    (spirv::tosa::PREFIX, spirv::tosa::run),
    (gpu::mfma::PREFIX, gpu::mfma::intrinsic),
    (gpu::wave_products::PREFIX, gpu::wave_products::intrinsic),
    (gpu::sparse::AMD_PREFIX, gpu::sparse::amd_intrinsic),
    (gpu::sparse::ASSEMBLY, gpu::sparse::assembly),
    (gpu::byte_floats::SCALED_PREFIX, gpu::byte_floats::scaled_intrinsic),
];

static RULES: LazyLock<FxHashMap<&str, &Rule>> =
    LazyLock::new(|| TABLES.iter().copied().flatten().map(|rule| (rule.name, rule)).collect());

/// Those that have a table. The ops that it lacks are unsupported, and never opaque.
static DIALECTS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| modelled_ops().filter_map(|name| name.split('.').next()).collect());

/// The name of every op that the oracle models.
pub fn modelled_ops() -> impl Iterator<Item = &'static str> {
    TABLES.iter().copied().flatten().map(|rule| rule.name)
}

pub(crate) fn action(op: &Op) -> Result<Action> {
    let Some(rule) = RULES.get(&*op.name) else {
        if let Some(&(_, run)) = FAMILIES.iter().find(|(prefix, _)| op.name.starts_with(prefix)) {
            return Ok(Action::Run(run));
        }
        if DIALECTS.contains(op.dialect()) {
            return unsupported("this op");
        }
        if function_like::is_function(op) {
            return Ok(Action::Run(nothing));
        }
        return if op.regions.is_empty() && op.successors.is_empty() { Ok(Action::Unknown) } else { unknown(op) };
    };
    attributes::ensure_understood(op, rule.attrs)?;
    Ok(rule.action)
}

/// Stops at an op of an unknown dialect that can be given no meaning.
pub(crate) fn unknown<T>(op: &Op) -> Result<T> {
    unsupported(if op.dialect().is_empty() { "this op".to_owned() } else { format!("the {} dialect", op.dialect()) })
}

/// The rule of an op that has no effect where it stands, such as a function's definition.
fn nothing(_: &mut Machine, _: &Op) -> Result<()> {
    Ok(())
}
