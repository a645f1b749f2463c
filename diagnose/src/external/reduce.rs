//! Making a function smaller along its data flow.
//!
//! Each try costs a run of the whole compiler, so there are only a few for each op, and shapes stay as they are.

use super::Mismatch;
use super::edits::Function;
use plumb_check::{Tools, npy};
use plumb_ir::ValueId;
use plumb_oracle::InputValue;

struct Reducer<'a> {
    tools: &'a mut Tools,
    has_time: &'a dyn Fn() -> bool,
    /// The smallest so far, in two forms.
    best: Mismatch,
    function: Function,
}

/// A function of several blocks stays as it is.
pub(super) fn smallest(tools: &mut Tools, original: Mismatch, has_time: &dyn Fn() -> bool) -> Mismatch {
    let case = &original.case;
    let Some(function) = Function::new(&case.program, &case.entry, &case.inputs[0]) else { return original };
    let mut reducer = Reducer { tools, has_time, best: original, function };
    reducer.keep_one_result();
    reducer.end_early();
    reducer.begin_late();
    reducer.skip_ops();
    reducer.best
}

impl Reducer<'_> {
    /// Takes the candidate if it shows the fault.
    fn propose(&mut self, candidate: Function) -> bool {
        if !(self.has_time)() {
            return false;
        }
        let Mismatch { case, diagnosis, .. } = &self.best;
        let shown = Mismatch::shown_by(self.tools, candidate.module(), &case.entry, candidate.input.clone(), diagnosis);
        let Some(shown) = shown else { return false };
        self.best = shown;
        self.function = candidate;
        true
    }

    /// Returns only a result that is wrong, or after a crash any that will do.
    fn keep_one_result(&mut self) {
        let mut results = self.function.results().to_vec();
        if results.len() < 2 {
            return;
        }
        if let Some(actual) = &self.best.actual {
            let mut pairs = self.best.expected.results().iter().zip(actual.results());
            results.retain(|_| pairs.next().is_some_and(|(expected, actual)| !expected.allows(actual)));
        }
        self.return_first_of(&results);
    }

    /// Returns the first tensor that has the fault already.
    fn end_early(&mut self) {
        let mut tensors = self.function.tensors();
        tensors.retain(|&tensor| self.function.results() != [tensor]);
        self.return_first_of(&tensors);
    }

    fn return_first_of(&mut self, values: &[ValueId]) {
        for &value in values {
            if self.propose(self.function.returning(value)) {
                return;
            }
        }
    }

    /// Takes tensors as arguments in place of computing them, the latest first.
    fn begin_late(&mut self) {
        for tensor in self.function.tensors().into_iter().rev() {
            if self.function.uses(tensor)
                && !self.function.results().contains(&tensor)
                && let Some(contents) = self.contents_of(tensor)
            {
                self.propose(self.function.taking(tensor, contents));
            }
        }
    }

    /// What the oracle makes of a tensor, if it knows every element.
    fn contents_of(&self, tensor: ValueId) -> Option<InputValue> {
        let part = self.function.returning(tensor);
        let module = part.module();
        let meant = self.tools.meaning.of_module(&module);
        let run = plumb_oracle::call(&meant, &self.best.case.entry, &part.input, Default::default()).ok()?;
        npy::exact_value(run.end.ok()?.first()?, self.function.type_of(tensor).element())
    }

    /// Uses an operand in place of an op's result. That reaches into the bodies of `linalg` ops.
    fn skip_ops(&mut self) {
        let mut tried = Vec::new();
        while let Some(pair) = self.function.shortcuts().into_iter().rfind(|pair| !tried.contains(pair)) {
            tried.push(pair);
            let [result, operand] = pair;
            if self.function.uses(result) {
                self.propose(self.function.replacing(result, operand));
            }
        }
    }
}
