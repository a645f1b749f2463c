//! Whether one observation refines another.

use crate::difference::Difference;
use crate::evidence::{Evidence, Reason, Symptom, Witness};
use crate::observation::{End, Observation};
use plumb_oracle::{Call, Number};

/// Compares a run of compiled code with the run of its source on the same input.
///
/// A number that the source leaves open may be anything, and is not counted. One that only the target leaves open
/// might be wrong, so then nothing is known.
pub fn refine(source: &Observation, target: &Observation) -> Evidence {
    if let Some(stop) = source.stop() {
        return Evidence::Unknown(Reason::of_source(stop, &source.calls));
    }
    let violated = |symptom| Evidence::Violated(Witness { symptom, compared: count_comparable(source, target) });
    match &target.end {
        End::Died(death) => return violated(Symptom::Differs(Difference::Died(death.clone()))),
        End::Stopped(stop) if stop.is_undefined() => return violated(Symptom::Undefined(stop.clone())),
        End::Stopped(stop) => {
            let so_far = &source.printed[..target.printed.len().min(source.printed.len())];
            return match output_difference(so_far, &target.printed) {
                Some(difference) => violated(Symptom::Differs(difference)),
                None => Evidence::Unknown(Reason::Target(Box::new(stop.clone()))),
            };
        }
        End::Returned(_) => {}
    }
    let difference = call_difference(&source.calls, &target.calls)
        .or_else(|| output_difference(&source.printed, &target.printed))
        .or_else(|| result_difference(source, target))
        .or_else(|| buffer_difference(source, target));
    if let Some(difference) = difference {
        return violated(Symptom::Differs(difference));
    }
    let mut definite = source.numbers().filter(|(_, number)| number.is_definite());
    if let Some((place, _)) = definite.find(|&(place, _)| !target.number_at(place).is_some_and(Number::is_definite)) {
        return Evidence::Unknown(Reason::LessDefinite(place));
    }
    match count_comparable(source, target) {
        0 if source.numbers().next().is_some() => Evidence::Unknown(Reason::NothingDefinite),
        compared => Evidence::Holds { compared },
    }
}

/// The numbers that are definite in both, the calls that both make, and the results that have a shape and no element.
fn count_comparable(source: &Observation, target: &Observation) -> usize {
    let is_definite_in_both = |&(place, number): &(_, Number)| {
        number.is_definite() && target.number_at(place).is_some_and(Number::is_definite)
    };
    let empty_results = source.results().iter().zip(target.results()).filter(|(own, _)| own.elements.is_empty());
    source.numbers().filter(is_definite_in_both).count()
        + source.calls.len().min(target.calls.len())
        + empty_results.count()
}

fn output_difference(expected: &[Number], actual: &[Number]) -> Option<Difference> {
    match expected.iter().zip(actual).position(|(expected, &actual)| !expected.allows(actual)) {
        Some(position) => {
            Some(Difference::Printed { position, expected: expected[position], actual: actual[position] })
        }
        None if expected.len() == actual.len() => None,
        None => Some(Difference::OutputLength { expected: expected.len(), actual: actual.len() }),
    }
}

fn call_difference(expected: &[Call], actual: &[Call]) -> Option<Difference> {
    let position = expected.iter().zip(actual).take_while(|(expected, actual)| expected.allows(actual)).count();
    let [expected, actual] = [expected, actual].map(|calls| calls.get(position).cloned());
    (expected.is_some() || actual.is_some()).then_some(Difference::Call { position, expected, actual })
}

fn result_difference(source: &Observation, target: &Observation) -> Option<Difference> {
    let mut pairs = source.results().iter().zip(target.results()).enumerate();
    let (position, (expected, actual)) = pairs.find(|(_, (expected, actual))| !expected.allows(actual))?;
    Some(Difference::Result { position, expected: expected.clone(), actual: actual.clone() })
}

/// A buffer that the source frees is not observed.
fn buffer_difference(source: &Observation, target: &Observation) -> Option<Difference> {
    source.buffers.iter().find_map(|buffer| {
        let expected = buffer.contents.as_ref()?;
        let actual = target.buffer(buffer.argument);
        let is_right = actual.is_some_and(|actual| expected.allows(actual));
        (!is_right).then(|| Difference::Buffer {
            argument: buffer.argument,
            expected: expected.clone(),
            actual: actual.cloned(),
        })
    })
}
