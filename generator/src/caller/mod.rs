//! A `main` for somebody else's function: it makes inputs, calls the function, and prints its results and its buffers.

mod inputs;
mod isolate;
mod writer;

use inputs::{Chooser, Input};
pub use isolate::with_entry;
use plumb_ir::{FunctionType, Module, Op};
use plumb_oracle::{Cause, Datum, Options, Run};
use std::ops::Range;
use writer::Writer;

/// The name of the function that is written.
pub const ENTRY: &str = "main";

/// Most functions are defined on a good part of the inputs. One that is on none of these needs a caller of its own.
const MOST_TRIED: usize = 400;
/// All calls go into one program. This many ops take about a tenth of a second to check.
const MOST_OPS: usize = 1_200;
/// For all tries together. An extreme bound makes a loop that never ends, so later tries get far less.
const MOST_STEPS: u64 = 8_000_000;
const STEPS_OF_A_LATER_TRY: u64 = 50_000;

/// A function, with inputs on which it is defined.
pub struct Caller {
    /// The function, and what it needs of its module.
    module: Module,
    /// Its name in the module that it came from.
    function: String,
    signature: FunctionType,
    calls: Vec<Call>,
}

struct Call {
    inputs: Vec<Input>,
    /// What each result and each buffer holds afterwards, if it can be read. Poison is not printed.
    seen: Vec<Option<Datum>>,
    is_disputed: bool,
}

pub enum NoCaller {
    /// The type of an argument or a result is not one that can be made or printed.
    Type(String),
    /// The function was undefined or unsupported on every input. This is the most telling run.
    Stopped(Box<Run>),
}

impl Caller {
    /// `function` is a function with a body, in a module that verifies. The inputs depend on nothing else.
    pub fn new(module: &Module, function: &Op) -> Result<Self, NoCaller> {
        Self::searching(module, function, 1, 1)
    }

    /// With other inputs for each seed, and far fewer.
    pub(crate) fn brief(module: &Module, function: &Op, seed: u64) -> Result<Self, NoCaller> {
        Self::searching(module, function, seed, 20)
    }

    /// `haste` divides each limit.
    fn searching(module: &Module, function: &Op, seed: u64, haste: usize) -> Result<Self, NoCaller> {
        let (most_ops, most_steps) = (MOST_OPS / haste, MOST_STEPS / haste as u64);
        let (name, signature) = (function.symbol_name().unwrap_or_default(), writer::signature(module, function));
        let unprintable = signature.results.iter().find(|ty| !inputs::is_plain(ty));
        if let Some(ty) = signature.inputs.iter().find(|ty| !inputs::can_make(ty)).or(unprintable) {
            return Err(NoCaller::Type(format!("cannot call @{name}, which takes or returns {ty}")));
        }
        let module = isolate::isolated(module, name);
        let mut caller = Self { module, function: name.into(), signature, calls: Vec::new() };
        let (mut chooser, mut tried) = (Chooser::new(&caller.module, seed), Vec::new());
        let (mut ops, mut steps, mut longest, mut stopped) = (0, 0, 0, None::<Run>);
        for number in 0..MOST_TRIED / haste {
            let inputs = chooser.inputs(&caller.signature.inputs, number + (seed.wrapping_sub(1) % 30) as usize);
            if tried.contains(&inputs) {
                continue;
            }
            tried.push(inputs.clone());
            let mut call = Call { inputs, seen: Vec::new(), is_disputed: false };
            let budget = if number == 0 { most_steps / 2 } else { STEPS_OF_A_LATER_TRY + 2 * longest };
            let Some(run) = caller.try_out(&call, budget) else { continue };
            steps += run.steps;
            if let Err(stop) = &run.end {
                let is_hopeless = caller.calls.is_empty() && matches!(stop.cause, Cause::Unsupported(_)) && number > 20;
                // That one input is unsupported says more than that others are undefined.
                let is_weaker =
                    |earlier: &Run| !stop.is_undefined() && earlier.end.as_ref().is_err_and(|stop| stop.is_undefined());
                if stopped.as_ref().is_none_or(is_weaker) {
                    stopped = Some(run);
                }
                if is_hopeless {
                    break;
                }
            } else {
                (longest, call.is_disputed) = (longest.max(run.steps), !run.disputes.is_empty());
                call.seen = run.probes.into_iter().map(|probe| probe.value).collect();
                ops += caller
                    .written(&caller.module, [&call])
                    .map_or(0, |program| program.op_count() - caller.module.op_count());
                caller.calls.push(call);
            }
            if ops > most_ops || steps > most_steps {
                break;
            }
        }
        caller.calls.sort_by_key(|call| call.is_disputed || call.aliases());
        match stopped {
            Some(run) if caller.calls.is_empty() => Err(NoCaller::Stopped(Box::new(run))),
            _ => Ok(caller),
        }
    }

    /// Runs one call, with a probe on whatever might be printed.
    fn try_out(&self, call: &Call, steps: u64) -> Option<Run> {
        let mut writer = Writer::new(self.module.clone(), &self.callee(), &self.signature).ok()?;
        writer.call(&call.inputs).ok()?.into_iter().for_each(|value| writer.probe(value));
        plumb_oracle::run(&writer.finish(), ENTRY, Options { steps, ..Options::default() }).ok()
    }

    fn callee(&self) -> String {
        isolate::new_name(&self.function)
    }

    fn written<'c>(&self, module: &Module, calls: impl IntoIterator<Item = &'c Call>) -> Result<Module, String> {
        let mut writer = Writer::new(module.clone(), &self.callee(), &self.signature)?;
        for call in calls {
            let values = writer.call(&call.inputs)?;
            values
                .into_iter()
                .zip(&call.seen)
                .for_each(|(value, seen)| seen.iter().for_each(|seen| writer.print(value, seen)));
        }
        Ok(writer.finish())
    }

    /// How many inputs there are. Those that rest on a disputed reading, as aliased arguments do, come last.
    pub fn count(&self) -> usize {
        self.calls.len()
    }

    pub(crate) fn undisputed(&self) -> usize {
        self.calls.iter().take_while(|call| !call.is_disputed && !call.aliases()).count()
    }

    pub fn aliases(&self, call: usize) -> bool {
        self.calls[call].aliases()
    }

    /// The call as it might be written, such as `@f(3, [1, 2])`.
    pub fn describe(&self, call: usize) -> String {
        let short = |text: String| if text.len() > 70 { format!("{text:.60}…") } else { text };
        let inputs: Vec<String> = self.calls[call].inputs.iter().map(|input| short(input.to_string())).collect();
        format!("@{}({})", self.function, inputs.join(", "))
    }

    /// The function, with an [`ENTRY`] that makes these calls.
    pub fn program(&self, calls: Range<usize>) -> Result<Module, String> {
        self.written(&self.module, &self.calls[calls])
    }

    /// The same for the function as a compiler left it, perhaps bufferized or lowered to the `llvm` dialect.
    pub fn compiled_program(&self, compiled: &Module, calls: Range<usize>) -> Result<Module, String> {
        self.written(&isolate::isolated(compiled, &self.function), &self.calls[calls])
    }
}

impl Call {
    fn aliases(&self) -> bool {
        self.inputs.iter().any(|input| input.same_as.is_some())
    }
}

/// The functions of a module that nothing in it calls, or that something outside it may.
pub fn roots(module: &Module) -> Vec<&Op> {
    let named: std::collections::HashSet<_> = module.body().iter().flat_map(Op::symbols_named).collect();
    let is_root = |function: &&Op| {
        let is_private = function.attr("sym_visibility").and_then(|visibility| visibility.as_str()) == Some("private");
        !is_private || !function.symbol_name().is_some_and(|name| named.contains(name))
    };
    module.body().iter().filter(|op| isolate::is_function(op) && op.defines_function()).filter(is_root).collect()
}

/// A function with what it needs of its module, and its name there.
pub(crate) fn apart(module: &Module, function: &str) -> (Module, String) {
    (isolate::isolated(module, function), isolate::new_name(function))
}
