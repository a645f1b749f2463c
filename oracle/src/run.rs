//! Running a whole program.

use crate::dialects::attributes::ensure_understood;
use crate::entry::{ArgumentBuffer, Entry, Returned, follows_convention, signature};
use crate::machine::{Machine, State, at};
use crate::stand_ins::with_stand_ins;
use crate::tolerance::NUDGES;
use crate::{Call, Cause, Datum, Declared, Dispute, Flag, Gpu, Input, Launch, Number, OpaqueOp, Probe, Stop};
use crate::{data_layout, stop};
use plumb_ir::{FunctionType, Module, Op, Type};
use std::borrow::Cow;
use std::fmt::{self, Display};

/// The values of `vscale` that a program with scalable vectors is run with. LLVM has it be a power of two.
pub const VSCALES: [u32; 3] = [1, 2, 4];

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The step budget. An op is a step, and one that works on many elements is several.
    pub steps: u64,
    /// Asked when an op breaks a flag's promise. If it says yes, the op behaves as it would without the flag.
    pub forgives: &'a dyn Fn(&Op, Flag) -> bool,
    /// Asked for the name of each op of a dialect that the oracle does not know.
    pub declared: &'a dyn Fn(&str) -> Declared,
    /// For compiled IR, its source. That says which functions without a body are the program's own, and their types.
    pub source: Option<&'a Module>,
    /// New memory holds zeros, instead of being uninitialized.
    pub zeroes_memory: bool,
    pub gpu: Gpu,
    /// What the scalable dimensions of vectors are multiplied by.
    pub vscale: u32,
    /// Whether to keep what a device needs to repeat each launch of a lowered kernel.
    pub records_launches: bool,
    /// Called with each op that begins to run. No block is prepared then, so that the run is slower.
    pub on_op: Option<&'a dyn Fn(&Op)>,
}

#[derive(Clone, Debug)]
pub struct Run {
    /// The numbers that were printed, up to the end or the stop.
    pub printed: Vec<Number>,
    /// The calls of functions with no body, and each run of an opaque op that is not pure.
    pub calls: Vec<Call>,
    /// The ops of unknown dialects that have run with a made-up meaning.
    pub opaque: Vec<OpaqueOp>,
    /// The seed from which the results of those ops were made up.
    pub draw: u64,
    /// The entry's results, or why it did not return.
    pub end: Result<Vec<Datum>, Stop>,
    /// What the buffers of its memref arguments hold once it has returned.
    pub buffers: Vec<ArgumentBuffer>,
    pub steps: u64,
    /// How many heap allocations were live at the end.
    pub leaked: usize,
    /// The most that its allocations on the stack have taken at once.
    pub most_stack_bytes: u64,
    /// Whether some arithmetic had poison for an operand.
    pub computes_with_poison: bool,
    pub disputes: Vec<Dispute>,
    /// The `vscale` of the options, if the program has scalable vectors or has read it.
    pub vscale: Option<u32>,
    pub probes: Vec<Probe>,
    /// `None` if they were not recorded, or one cannot be repeated elsewhere.
    pub launches: Option<Vec<Launch>>,
}

/// The entry is no function that can be run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryError {
    Missing {
        entry: String,
        functions: Vec<String>,
    },
    TakesArguments {
        entry: String,
    },
    /// Passes have changed its signature in a way that the oracle does not know how to call.
    OtherConvention {
        entry: String,
    },
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            steps: 10_000_000,
            forgives: &|_, _| false,
            declared: &|_| Declared::Unknown,
            source: None,
            zeroes_memory: false,
            gpu: Gpu::default(),
            vscale: VSCALES[0],
            records_launches: false,
            on_op: None,
        }
    }
}

impl Options<'_> {
    /// With the width of `index` that the module declares.
    fn for_module(mut self, module: &Module) -> Self {
        self.gpu.has_narrow_index |= data_layout::has_narrow_index(module.root());
        self
    }
}

/// Runs a function that takes no arguments, as the whole program. The module must be one that MLIR has verified.
///
/// Its results are read before its stack is released.
pub fn run(module: &Module, entry: &str, options: Options) -> Result<Run, EntryError> {
    let options = options.for_module(module);
    let function = find_entry(module, entry)?;
    let actual = signature(module, function);
    if !actual.inputs.is_empty() {
        return Err(EntryError::TakesArguments { entry: entry.into() });
    }
    let types = narrowed(&actual, options.gpu).results;
    let start = |m: &mut Machine| {
        m.call_then(entry, Vec::new(), |m, results| {
            let results = results.iter().zip(&types).map(|(value, ty)| m.datum(value, ty));
            Ok((results.collect::<stop::Result<_>>()?, Vec::new()))
        })
    };
    let run_with = |draw| run_with_reruns(module, function, &start, options, draw);
    Ok(with_stand_ins(run_with, options, |source, options| run(source, entry, options)))
}

/// Calls a function on an input, as a caller would. The input is one for that function in [`Options::source`].
pub fn call(module: &Module, entry: &str, input: &Input, options: Options) -> Result<Run, EntryError> {
    let options = options.for_module(module);
    let function = find_entry(module, entry)?;
    let source = options.source.unwrap_or(module);
    let declared = narrowed(&signature(source, find_entry(source, entry)?), options.gpu);
    let actual = narrowed(&signature(module, function), options.gpu);
    if declared.inputs.len() != input.0.len() {
        return Err(EntryError::TakesArguments { entry: entry.into() });
    }
    if !follows_convention(&declared, &actual) {
        return Err(EntryError::OtherConvention { entry: entry.into() });
    }
    let callee = Entry { function, declared, actual };
    let run_with = |draw| run_with_reruns(module, function, &|m| callee.call(m, input), options, draw);
    Ok(with_stand_ins(run_with, options, |source, options| call(source, entry, input, options)))
}

/// The function of this name, if it has a body.
pub fn find_entry<'m>(module: &'m Module, entry: &str) -> Result<&'m Op, EntryError> {
    let is_defined = |op: &&Op| op.defines_function();
    module.symbol(entry).filter(is_defined).ok_or_else(|| EntryError::Missing {
        entry: entry.into(),
        functions: module.body().iter().filter(is_defined).filter_map(Op::symbol_name).map(Into::into).collect(),
    })
}

/// A type with `index` as wide as this target has it.
fn narrowed_type(ty: &Type, gpu: Gpu) -> Type {
    match ty.element() {
        Type::Index if gpu.has_narrow_index => ty.with_element(Type::I32),
        _ => ty.clone(),
    }
}

fn narrowed(signature: &FunctionType, gpu: Gpu) -> FunctionType {
    let all = |types: &[Type]| types.iter().map(|ty| narrowed_type(ty, gpu)).collect();
    FunctionType { inputs: all(&signature.inputs), results: all(&signature.results) }
}

/// How a run begins.
type Start<'s> = &'s dyn Fn(&mut Machine) -> stop::Result<Returned>;

/// Addresses, idle strides, the order of threads, open signs of zeros and approximations are concrete in a run, but a
/// program cannot rely on them. One that has met any of them is run again with others.
fn run_with_reruns(module: &Module, function: &Op, start: Start, options: Options, draw: u64) -> Run {
    let mut retyped = module.at_vscale(options.vscale);
    let has_scalable_vectors = matches!(retyped, Cow::Owned(_));
    if options.gpu.has_narrow_index {
        retyped.to_mut().retype(|ty| narrowed_type(ty, options.gpu));
    }
    let run_once = |varied| run_once(&retyped, start, options, draw, varied);
    let (mut run, reliance) = run_once(Reliance::default());
    let other = Reliance {
        on_addresses: reliance.on_addresses && &*function.name != "llvm.func",
        on_idle_strides: reliance.on_idle_strides && options.source.is_none(),
        nudges: None,
        ..reliance
    };
    if other.on_addresses || other.on_idle_strides || other.on_order || other.on_signs_of_zeros {
        let (second, _) = run_once(other);
        run.keep_what_is_alike(second, other);
    }
    if reliance.nudges.is_some() {
        for nudges in NUDGES {
            let nudged = Reliance { nudges: Some(nudges), ..Reliance::default() };
            let (rerun, _) = run_once(nudged);
            run.keep_what_is_alike(rerun, nudged);
        }
    }
    if has_scalable_vectors {
        run.vscale = Some(options.vscale);
    }
    run
}

/// What a run may have depended on, or what is to be different in the next.
#[derive(Clone, Copy, Default)]
struct Reliance {
    on_addresses: bool,
    /// The strides of dimensions of size 1.
    on_idle_strides: bool,
    on_order: bool,
    on_signs_of_zeros: bool,
    /// The directions in which its approximate results are moved, if it has any.
    nudges: Option<[i8; 2]>,
}

impl Reliance {
    fn description(self) -> String {
        let parts = [
            (self.on_addresses, "where its memory lies"),
            (self.on_idle_strides, "the stride of a dimension of size 1"),
            (self.on_order, "the order of threads"),
            (self.on_signs_of_zeros, "the sign of a zero"),
            (self.nudges.is_some(), "how a result is approximated"),
        ];
        let varied: Vec<&str> = parts.into_iter().filter(|part| part.0).map(|part| part.1).collect();
        varied.join(" or on ")
    }
}

impl Run {
    /// Each value that it shows besides those that it prints.
    fn data(&self) -> impl Iterator<Item = &Datum> {
        let arguments = self.calls.iter().flat_map(|call| &call.arguments);
        let buffers = self.buffers.iter().flat_map(|buffer| &buffer.contents);
        self.end.iter().flatten().chain(arguments).chain(buffers)
    }

    /// Whether both end alike, and observe the same events and shapes on the way.
    fn has_same_trace(&self, other: &Self) -> bool {
        let event = |call: &Call| (call.callee.clone(), call.printed_before);
        self.end.is_ok() == other.end.is_ok()
            && self.printed.len() == other.printed.len()
            && self.calls.iter().map(event).eq(other.calls.iter().map(event))
            && self.data().map(|datum| &datum.shape).eq(other.data().map(|datum| &datum.shape))
    }

    /// Makes unspecified what is not the same in another run of the program. If their traces differ, there is no
    /// telling which value belongs to which, and the run is unsupported.
    fn keep_what_is_alike(&mut self, other: Self, varied: Reliance) {
        let is_nudged = varied.nudges.is_some();
        if varied.on_order && self.end.is_ok() && other.end.is_err() {
            self.end = other.end.clone();
        } else if (is_nudged || self.end.is_ok()) && !self.has_same_trace(&other) {
            let cause = Cause::Unsupported(format!("a course that depends on {}", varied.description()));
            self.end = Err(Stop { cause, site: None });
        }
        let widen = |own: &mut [Number], other: &[Number]| {
            for (own, &other) in own.iter_mut().zip(other) {
                *own = own.widened(other, is_nudged);
            }
        };
        widen(&mut self.printed, &other.printed);
        let calls = self.calls.iter_mut().zip(&other.calls);
        let arguments = calls.flat_map(|(own, other)| own.arguments.iter_mut().zip(&other.arguments));
        let buffers = self.buffers.iter_mut().zip(&other.buffers);
        let buffers = buffers.filter_map(|(own, other)| own.contents.as_mut().zip(other.contents.as_ref()));
        let probes = self.probes.iter_mut().zip(&other.probes).filter(|_| !varied.on_order);
        let probed = probes.filter_map(|(own, other)| own.value.as_mut().zip(other.value.as_ref()));
        let results = self.end.iter_mut().flatten().zip(other.end.iter().flatten());
        for (own, other) in results.chain(arguments).chain(buffers).chain(probed) {
            widen(&mut own.elements, &other.elements);
        }
        for (own, other) in self.launches.iter_mut().flatten().zip(other.launches.iter().flatten()) {
            own.keep_what_is_alike(other);
        }
    }
}

/// Accounts for what the module says of itself, before the entry runs.
fn prepare(m: &mut Machine) -> stop::Result<()> {
    let module = m.module;
    at(module.root(), ensure_understood(module.root(), &["sym_name", "sym_visibility"]))?;
    data_layout::ensure_modelled(module.root(), m.state.simt.gpu.has_narrow_index)?;
    if data_layout::has_narrow_index(module.root()) {
        m.dispute(Dispute::NarrowIndex);
    }
    // These run code before and after the entry.
    let mut constructors = module.body().iter().filter(|op| op.name.starts_with("llvm.mlir.global_"));
    constructors.try_for_each(|op| m.execute(op))
}

/// Moves each allocation of a second run, by a distance that changes both halves of its address.
const DISPLACEMENT: u64 = 0x1_0000_3000;

fn initial_state(options: Options, draw: u64, varied: Reliance) -> State {
    let mut state = State::default();
    state.opaque.draw = draw;
    state.memory.displacement = if varied.on_addresses { DISPLACEMENT } else { 0 };
    state.memory.is_zeroed = options.zeroes_memory;
    state.simt.gpu = options.gpu;
    state.vscale = options.vscale;
    state.simt.is_reversed = varied.on_order;
    state.idle_stride_shift = varied.on_idle_strides.into();
    state.tolerance.has_negative_zeros = varied.on_signs_of_zeros;
    state.tolerance.nudges = varied.nudges.unwrap_or_default();
    state.simt.launches = options.records_launches.then(Vec::new);
    state
}

/// Runs the program with what `varied` names changed. Also gives what this run has relied on.
fn run_once(module: &Module, start: Start, options: Options, draw: u64, varied: Reliance) -> (Run, Reliance) {
    let mut state = initial_state(options, draw, varied);
    let source = options.source.unwrap_or(module);
    let mut machine = Machine {
        forgives: options.forgives,
        declared: options.declared,
        on_op: options.on_op,
        source,
        ..Machine::new(module, &mut state, options.steps)
    };
    let returned = prepare(&mut machine).and_then(|()| start(&mut machine));
    let (end, buffers) = match returned {
        Ok((results, buffers)) => (Ok(results), buffers),
        Err(stop) => (Err(*stop), Vec::new()),
    };
    let reliance = Reliance {
        on_addresses: state.memory.has_exposed_addresses(),
        on_idle_strides: state.reads_idle_strides,
        on_order: state.simt.depends_on_order,
        on_signs_of_zeros: state.tolerance.has_open_zeros,
        nudges: (state.tolerance.count > 0).then_some(state.tolerance.nudges),
    };
    let run = Run {
        printed: state.printed,
        calls: state.calls,
        opaque: state.opaque.ran,
        draw,
        end,
        buffers,
        steps: state.steps,
        leaked: state.memory.leaked(),
        most_stack_bytes: state.memory.most_stack_bytes,
        computes_with_poison: state.computes_with_poison,
        disputes: state.disputes,
        vscale: state.depends_on_vscale.then_some(options.vscale),
        probes: state.probes,
        launches: state.simt.launches,
    };
    (run, reliance)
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
            Self::OtherConvention { entry } => write!(f, "@{entry} has another calling convention than MLIR's default"),
        }
    }
}

impl std::error::Error for EntryError {}

/// The run of a program that does nothing.
impl Default for Run {
    fn default() -> Self {
        Self {
            printed: Vec::new(),
            calls: Vec::new(),
            opaque: Vec::new(),
            draw: 0,
            end: Ok(Vec::new()),
            buffers: Vec::new(),
            steps: 0,
            leaked: 0,
            most_stack_bytes: 0,
            computes_with_poison: false,
            disputes: Vec::new(),
            vscale: None,
            probes: Vec::new(),
            launches: None,
        }
    }
}
