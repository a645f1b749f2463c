//! Looking beyond a case's own inputs for one on which the compiled function is wrong: among all, with the solver, or
//! among further tries. The oracle runs both sides on whatever is found, so nothing here can raise a false alarm.

use crate::evidence::{Evidence, Proof, Reason, Searched};
use crate::observation::Observation;
use crate::options::Search;
use crate::reference::{Demands, Reference};
use plumb_generator::caller::{every_input, further_inputs};
use plumb_ir::Module;
use plumb_lowering::{Ir, Meaning};
use plumb_oracle::{Input, Options, find_entry, signature};
use plumb_solver::{Answer, Solver};

/// Trying so many costs less than starting Z3.
const FEW_INPUTS: usize = 1_024;

/// What a run costs besides its ops, in steps.
const STEPS_TO_START: u64 = 10;

/// A try gets so many steps of the source on average. A dearer function gets fewer tries.
const STEPS_PER_TRY: u64 = 600;

/// An extreme bound makes a loop that never ends, so a run gets little more than the case's own inputs have taken.
const SPARE_STEPS: u64 = 1_000;

/// So many of the inputs that the oracle cannot settle are left for native code.
const MOST_UNSETTLED: usize = 8;

#[derive(Default)]
pub(super) struct Found {
    /// The case is to be checked on these too. The oracle has found the first wrong, or could not settle any.
    pub inputs: Vec<Input>,
    pub searched: Searched,
}

struct Searcher {
    /// It has one input at a time, and no reference passes: both sides have been through those.
    reference: Reference,
    compiled: Ir,
    demands: Demands,
    steps_of_a_run: u64,
    steps_left: u64,
    found: Found,
    is_refuted: bool,
    /// Whether each input so far has shown all that the function can do on it.
    is_conclusive: bool,
}

/// `compiled` is right on the reference's inputs.
pub(super) fn run(
    solver: Option<&Solver>,
    reference: &Reference,
    compiled: &Ir,
    demands: Demands,
    search: Search,
) -> Found {
    let Ok(compiled) = reference.meaning.of(compiled) else { return Found::default() };
    let source = &*reference.meant;
    let (Ok(target), Ok(function)) = (compiled.module(), find_entry(source, &reference.entry)) else {
        return Found::default();
    };
    let parameters = &signature(source, function).inputs;
    let longest = reference.observations.iter().map(cost).max().unwrap_or(0);
    let mut searcher = Searcher {
        reference: Reference { meaning: Meaning::new(reference.meaning.terms.clone(), None), ..reference.on_input(0) },
        compiled: compiled.clone(),
        demands,
        steps_of_a_run: SPARE_STEPS + 2 * longest,
        steps_left: STEPS_PER_TRY * search.tries as u64,
        found: Found::default(),
        is_refuted: false,
        is_conclusive: true,
    };
    let all = every_input(parameters).filter(|all| all.len() as u64 * longest <= searcher.steps_left);
    if all.as_ref().is_none_or(|all| all.len() > FEW_INPUTS)
        && let Some((solver, time)) = solver.zip(search.solver_time)
    {
        match solver.refines(source, target, &reference.entry, time) {
            Answer::Proved => searcher.found.searched.proof = Some(Proof::ByTheSolver),
            Answer::Counterexample(input) => searcher.try_on(input),
            Answer::Unknown(why) => tracing::info!("there is no proof: {why}"),
        }
    }
    match all {
        _ if searcher.is_refuted || searcher.found.searched.proof.is_some() => {}
        Some(all) => {
            if searcher.try_all(all.filter(|input| !reference.inputs.contains(input))) && searcher.is_conclusive {
                searcher.found.searched.proof = Some(Proof::ByExhaustion);
            }
        }
        None => searcher.try_further([source, target], parameters, &reference.inputs, search.tries),
    }
    if !reference.observations.iter().all(depends_on_its_input_alone) {
        searcher.found.searched.proof.take_if(|proof| *proof == Proof::ByExhaustion);
    }
    searcher.found
}

/// In steps. Each number that a run shows has to be copied and compared.
fn cost(run: &Observation) -> u64 {
    STEPS_TO_START + run.details.steps + run.numbers().count() as u64
}

/// A function with no body and an opaque op could do other things than their stand-ins do.
fn depends_on_its_input_alone(run: &Observation) -> bool {
    run.calls.is_empty() && run.details.opaque.is_empty()
}

impl Searcher {
    fn try_further(&mut self, sides: [&Module; 2], parameters: &[plumb_ir::Type], known: &[Input], tries: usize) {
        let is_cheap = self.steps_of_a_run < 2 * SPARE_STEPS;
        let steps_to_bisect = is_cheap.then_some(self.steps_of_a_run);
        self.try_all(further_inputs(sides, &self.reference.entry.clone(), parameters, known, tries, steps_to_bisect));
    }

    /// Says whether it has come to their end with no fault.
    fn try_all(&mut self, inputs: impl Iterator<Item = Input>) -> bool {
        for input in inputs {
            if self.is_refuted || self.steps_left < self.steps_of_a_run || plumb_sandbox::is_cancelled() {
                return false;
            }
            self.try_on(input);
        }
        !self.is_refuted
    }

    fn try_on(&mut self, input: Input) {
        let reference = &mut self.reference;
        let declared = &|name: &str| reference.opaque_ops.declared(name);
        let options = Options { steps: self.steps_of_a_run, declared, ..Options::default() };
        let Ok(run) = plumb_oracle::call(&reference.meant, &reference.entry, &input, options) else {
            self.is_conclusive = false;
            return;
        };
        let source = Observation::from(run).within(reference.meaning.terms.tolerance);
        self.steps_left = self.steps_left.saturating_sub(cost(&source));
        self.is_conclusive &= depends_on_its_input_alone(&source);
        if let Some(stop) = source.stop() {
            self.is_conclusive &= stop.is_undefined();
            return;
        }
        reference.inputs = vec![input];
        reference.observations = vec![source];
        match reference.judge(self.compiled.clone(), self.demands).evidence.remove(0) {
            Evidence::Holds { compared } => {
                self.found.searched.inputs += 1;
                self.found.searched.compared += compared;
            }
            Evidence::Unknown(Reason::NothingDefinite) => {}
            Evidence::Violated(_) => {
                self.found.inputs = std::mem::take(&mut reference.inputs);
                self.is_refuted = true;
            }
            Evidence::Unknown(_) => {
                self.is_conclusive = false;
                self.found.inputs.append(&mut reference.inputs);
                self.found.inputs.truncate(MOST_UNSETTLED);
            }
        }
    }
}
