//! Running a whole program.

use crate::machine::{Machine, State};
use crate::tolerance::NUDGES;
use crate::{Call, Cause, Datum, Dispute, Flag, Gpu, Launch, Number, Probe, Stop};
use plumb_ir::{Module, Op, Type};
use std::borrow::Cow;
use std::fmt::{self, Display};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The step budget. An op is a step, and one that works on many elements is several.
    pub steps: u64,
    /// Asked when an op breaks a flag's promise. If it says yes, the op behaves as it would without the flag.
    pub forgives: &'a dyn Fn(&Op, Flag) -> bool,
    /// For compiled IR, its source. That says which functions without a body are the program's own, and their types.
    pub source: Option<&'a Module>,
    /// New memory holds zeros, instead of being uninitialized.
    pub zeroes_memory: bool,
    pub gpu: Gpu,
    /// Whether to keep what a device needs to repeat each launch of a lowered kernel.
    pub records_launches: bool,
}

#[derive(Clone, Debug)]
pub struct Run {
    /// The numbers that were printed, up to the end or the stop.
    pub printed: Vec<Number>,
    pub calls: Vec<Call>,
    /// The entry's results, or why it did not return.
    pub end: Result<Vec<Datum>, Stop>,
    pub steps: u64,
    /// How many heap allocations were live at the end.
    pub leaked: usize,
    /// Whether some arithmetic had poison for an operand.
    pub computes_with_poison: bool,
    pub disputes: Vec<Dispute>,
    pub probes: Vec<Probe>,
    /// `None` if they were not recorded, or one cannot be repeated elsewhere.
    pub launches: Option<Vec<Launch>>,
}

/// The entry is no function that can be run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryError {
    Missing { entry: String, functions: Vec<String> },
    TakesArguments { entry: String },
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            steps: 10_000_000,
            forgives: &|_, _| false,
            source: None,
            zeroes_memory: false,
            gpu: Gpu::default(),
            records_launches: false,
        }
    }
}

/// Runs a function that takes no arguments. The module must be one that MLIR has verified.
pub fn run(module: &Module, entry: &str, options: Options) -> Result<Run, EntryError> {
    let is_defined = |op: &&Op| op.defines_function();
    let Some(function) = module.symbol(entry).filter(is_defined) else {
        let functions = module.body().iter().filter(is_defined).filter_map(Op::symbol_name).map(Into::into).collect();
        return Err(EntryError::Missing { entry: entry.into(), functions });
    };
    if function.blocks().next().is_some_and(|block| !block.arguments.is_empty()) {
        return Err(EntryError::TakesArguments { entry: entry.into() });
    }
    let narrowed = |ty: &Type| match ty.element() {
        Type::Index if options.gpu.has_narrow_index => ty.with_element(Type::I32),
        _ => ty.clone(),
    };
    let (types, mut retyped): (Vec<_>, _) =
        (result_types(module, function).iter().map(narrowed).collect(), Cow::Borrowed(module));
    if options.gpu.has_narrow_index {
        retyped.to_mut().retype(narrowed);
    }
    let (mut run, reliance) = run_once(&retyped, entry, &types, options, Reliance::default());
    // Addresses, idle strides and the order of threads are concrete, but a program cannot rely on them.
    let other = Reliance {
        on_addresses: reliance.on_addresses && &*function.name != "llvm.func",
        on_idle_strides: reliance.on_idle_strides && options.source.is_none(),
        nudges: None,
        ..reliance
    };
    if other.on_addresses || other.on_idle_strides || other.on_order {
        let (second, _) = run_once(&retyped, entry, &types, options, other);
        run.keep_what_is_alike(second, other);
    }
    for nudges in NUDGES.into_iter().filter(|_| reliance.nudges.is_some()) {
        let nudged = Reliance { nudges: Some(nudges), ..Reliance::default() };
        run.keep_what_is_alike(run_once(&retyped, entry, &types, options, nudged).0, nudged);
    }
    Ok(run)
}

/// What a run may have depended on, or what is to be different in the next.
#[derive(Clone, Copy, Default)]
struct Reliance {
    on_addresses: bool,
    /// Those of dimensions of size 1.
    on_idle_strides: bool,
    on_order: bool,
    /// Those of its approximate results, if it has any.
    nudges: Option<[i8; 2]>,
}

impl Run {
    /// Makes unspecified what is not the same in another run of the program.
    fn keep_what_is_alike(&mut self, other: Self, varied: Reliance) {
        let (is_reordered, is_nudged) = (varied.on_order, varied.nudges.is_some());
        let course = |run: &Self| (run.end.is_ok(), run.printed.len(), run.calls.len());
        if is_nudged && course(self) != course(&other) {
            let cause = Cause::Unsupported("a course that depends on how a result is approximated".into());
            self.end = Err(Stop { cause, site: None });
        }
        if is_reordered && self.end.is_ok() && other.end.is_err() {
            self.end = other.end.clone();
        }
        let arguments = self
            .calls
            .iter_mut()
            .zip(&other.calls)
            .flat_map(|(own, other)| own.arguments.iter_mut().zip(&other.arguments));
        let probes = self.probes.iter_mut().zip(&other.probes).filter(|_| !is_reordered);
        let probed = probes.filter_map(|(own, other)| own.value.as_mut().zip(other.value.as_ref()));
        let results = self.end.iter_mut().flatten().zip(other.end.iter().flatten()).chain(arguments).chain(probed);
        let results = results.flat_map(|(own, other)| own.elements.iter_mut().zip(&other.elements));
        let numbers = self.printed.iter_mut().zip(&other.printed).chain(results);
        numbers.for_each(|(own, &other)| *own = own.widened(other, is_nudged));
        let launches = self.launches.iter_mut().flatten().zip(other.launches.iter().flatten());
        launches.for_each(|(own, other)| own.keep_what_is_alike(other));
    }
}

fn run_once(module: &Module, entry: &str, types: &[Type], options: Options, varied: Reliance) -> (Run, Reliance) {
    let mut state = State::default();
    state.memory.displacement = if varied.on_addresses { 0x1_0000_3000 } else { 0 };
    (state.memory.is_zeroed, state.simt.gpu, state.simt.is_reversed) =
        (options.zeroes_memory, options.gpu, varied.on_order);
    state.idle_stride_shift = varied.on_idle_strides.into();
    state.tolerance.nudges = varied.nudges.unwrap_or_default();
    state.simt.launches = options.records_launches.then(Vec::new);
    let source = options.source.unwrap_or(module);
    let mut machine = Machine { forgives: options.forgives, source, ..Machine::new(module, &mut state, options.steps) };
    // These run code before and after the entry.
    let mut constructors = module.body().iter().filter(|op| op.name.starts_with("llvm.mlir.global_"));
    let end = constructors.try_for_each(|op| machine.execute(op)).and_then(|()| {
        machine.call_then(entry, Vec::new(), |m, results| {
            results.iter().zip(types).map(|(value, ty)| m.datum(value, ty)).collect()
        })
    });
    let on_idle_strides = state.reads_idle_strides;
    let State { printed, calls, computes_with_poison, steps, disputes, probes, memory, simt, tolerance, .. } = state;
    let nudges = (tolerance.count > 0).then_some(tolerance.nudges);
    let run = Run {
        printed,
        calls,
        computes_with_poison,
        end: end.map_err(|stop| *stop),
        steps,
        leaked: memory.leaked(),
        disputes,
        probes,
        launches: simt.launches,
    };
    (
        run,
        Reliance {
            on_addresses: memory.has_exposed_addresses(),
            on_idle_strides,
            on_order: simt.depends_on_order,
            nudges,
        },
    )
}

fn result_types(module: &Module, function: &Op) -> Vec<Type> {
    if let Some(signature) = function.signature() {
        return signature.results.clone();
    }
    let exit = function.blocks().filter_map(|block| block.ops.last()).find(|op| &*op.name == "llvm.return");
    exit.iter().flat_map(|op| &op.operands).map(|&id| module.type_of(id).clone()).collect()
}

impl Display for EntryError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing { entry, functions } if functions.is_empty() => {
                write!(f, "there is no function @{entry}, nor any other with a body")
            }
            Self::Missing { entry, functions } => {
                write!(f, "there is no function @{entry}, only @{}", functions.join(", @"))
            }
            Self::TakesArguments { entry } => write!(f, "@{entry} takes arguments, and an entry must take none"),
        }
    }
}

impl std::error::Error for EntryError {}

/// The run of a program that does nothing.
impl Default for Run {
    fn default() -> Self {
        let (printed, calls, disputes, probes, launches) = Default::default();
        Self {
            printed,
            calls,
            end: Ok(Vec::new()),
            steps: 0,
            leaked: 0,
            computes_with_poison: false,
            disputes,
            probes,
            launches,
        }
    }
}
