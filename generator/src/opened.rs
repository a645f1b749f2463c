//! Giving a generated program several inputs: some constants of its `main` become arguments.

use crate::caller::{self, ENTRY, Effort};
use crate::config::INPUTS;
use crate::{Config, TestCase};
use fastrand::Rng;
use plumb_ir::{Attr, Op, Type};
use plumb_lowering::{Meaning, has_kernels};
use plumb_oracle::{Input, InputValue};

/// The generator has fitted each constant to its uses, so with more hardly any other input would be defined.
const MOST_ARGUMENTS: usize = 3;

/// The case with a few constants turned into arguments, and with their old values as its first input.
/// `None` for a program that has to stay closed.
pub(crate) fn opened(case: &TestCase, seed: u64, config: &Config) -> Option<TestCase> {
    if case.has_arguments() || has_kernels(&case.program) {
        return None;
    }
    let (mut program, entry) = caller::apart(&case.program, ENTRY);
    let function = program.body_mut().iter_mut().find(|op| op.symbol_name() == Some(&entry))?;
    let block = function.blocks_mut().next()?;
    let mut positions: Vec<usize> = (0..block.ops.len()).filter(|&at| value_of(&block.ops[at]).is_some()).collect();
    Rng::with_seed(seed).shuffle(&mut positions);
    positions.truncate(MOST_ARGUMENTS);
    positions.sort_unstable();
    let mut original = Input::default();
    for position in positions.into_iter().rev() {
        let constant = block.ops.remove(position);
        block.arguments.push(constant.results[0]);
        original.0.push(value_of(&constant)?);
    }
    let parameters = original.0.iter().map(|value| value.element.clone()).collect();
    // The `main` of a mutant may have gained results.
    let results = function.signature()?.results.clone();
    function.properties.set("function_type", Attr::Type(Type::function(parameters, results)));

    let count = config.inputs.unwrap_or(INPUTS);
    let mut inputs =
        caller::inputs_for(&program, &entry, &Meaning::default(), Effort::Brief { seed, count: count - 1 });
    inputs.insert(0, original);
    Some(TestCase { program, entry, inputs, ..case.clone() })
}

/// The value of a scalar constant. An `index` is mostly a size or a position, which few other values would fit.
fn value_of(op: &Op) -> Option<InputValue> {
    match op.attr("value") {
        Some(Attr::Number(bits, ty)) if &*op.name == "arith.constant" && *ty != Type::Index => Some(InputValue {
            element: ty.clone(),
            shape: None,
            layout: None,
            elements: vec![*bits],
            same_as: None,
            alignment: None,
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_keeps_its_results() {
        let program = r#""func.func"() <{sym_name = "main", function_type = () -> i32}> ({
              %0 = "arith.constant"() <{value = 5 : i32}> : () -> i32
              "func.return"(%0) : (i32) -> ()
            }) : () -> ()"#;
        let case = opened(&TestCase::new(plumb_ir::read(program).unwrap(), &[]), 1, &Config::default()).unwrap();
        let signature = case.program.symbol(&case.entry).unwrap().signature().unwrap();
        assert_eq!(signature.inputs, [Type::I32]);
        assert_eq!(signature.results, [Type::I32]);
    }
}
