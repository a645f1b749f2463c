//! Running a whole program.

use crate::machine::{Machine, State};
use crate::{Call, Datum, Dispute, Flag, Number, Probe, Stop};
use plumb_ir::{Module, Op, Type};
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
}

/// The entry is no function that can be run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryError {
    Missing { entry: String, functions: Vec<String> },
    TakesArguments { entry: String },
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { steps: 10_000_000, forgives: &|_, _| false, source: None, zeroes_memory: false }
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
    let types = result_types(module, function);
    let (mut run, exposed) = run_displaced(module, entry, &types, options, 0);
    // Addresses are concrete, but a program cannot rely on them. What changes when they move is unspecified.
    if exposed && &*function.name != "llvm.func" {
        let (moved, _) = run_displaced(module, entry, &types, options, 0x1_0000_3000);
        let arguments = run
            .calls
            .iter_mut()
            .zip(&moved.calls)
            .flat_map(|(own, other)| own.arguments.iter_mut().zip(&other.arguments));
        let probed = run
            .probes
            .iter_mut()
            .zip(&moved.probes)
            .filter_map(|(own, other)| own.value.as_mut().zip(other.value.as_ref()));
        let results = run.end.iter_mut().flatten().zip(moved.end.iter().flatten()).chain(arguments).chain(probed);
        let results = results.flat_map(|(own, other)| own.elements.iter_mut().zip(&other.elements));
        let numbers = run.printed.iter_mut().zip(&moved.printed).chain(results);
        numbers.filter(|(own, other)| own != other).for_each(|(own, _)| *own = Number::Unspecified);
    }
    Ok(run)
}

fn run_displaced(module: &Module, entry: &str, types: &[Type], options: Options, displacement: u64) -> (Run, bool) {
    let mut state = State::default();
    (state.memory.displacement, state.memory.is_zeroed) = (displacement, options.zeroes_memory);
    let source = options.source.unwrap_or(module);
    let mut machine = Machine { forgives: options.forgives, source, ..Machine::new(module, &mut state, options.steps) };
    // These run code before and after the entry.
    let mut constructors = module.body().iter().filter(|op| op.name.starts_with("llvm.mlir.global_"));
    let end = constructors.try_for_each(|op| machine.execute(op)).and_then(|()| {
        machine.call_then(entry, Vec::new(), |m, results| {
            results.iter().zip(types).map(|(value, ty)| m.datum(value, ty)).collect()
        })
    });
    let State { printed, calls, computes_with_poison, steps, disputes, probes, memory, .. } = state;
    let run = Run {
        printed,
        calls,
        computes_with_poison,
        end: end.map_err(|stop| *stop),
        steps,
        leaked: memory.leaked(),
        disputes,
        probes,
    };
    (run, memory.has_exposed_addresses())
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
        let (printed, calls, disputes, probes) = Default::default();
        Self { printed, calls, end: Ok(Vec::new()), steps: 0, leaked: 0, computes_with_poison: false, disputes, probes }
    }
}
