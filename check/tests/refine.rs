//! Properties of `refine` and of `verdict`.

use plumb_check::{Evidence, Observation, Observer, Reason, Testimony, Verdict, refine, verdict};
use plumb_oracle::Number;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn number() -> impl Strategy<Value = Number> {
    prop_oneof![3 => (0..3i128).prop_map(Number::Int), 1 => Just(Number::Unspecified)]
}

/// So few and short that two of them are often related.
fn printed() -> impl Strategy<Value = Vec<Number>> {
    vec(number(), 0..3)
}

fn refining(source: &[Number], target: &[Number]) -> Evidence {
    let [source, target] =
        [source, target].map(|printed| Observation { printed: printed.into(), ..Default::default() });
    refine(&source, &target)
}

fn holds(source: &[Number], target: &[Number]) -> bool {
    matches!(refining(source, target), Evidence::Holds { .. })
}

/// Some of the open numbers are given a value.
fn settled(numbers: &[Number], values: &[Number]) -> Vec<Number> {
    numbers.iter().zip(values).map(|(&own, &value)| if own.is_definite() { own } else { value }).collect()
}

fn testimony() -> impl Strategy<Value = Testimony> {
    let observer = prop_oneof![Just(Observer::Oracle), Just(Observer::Native), Just(Observer::Device)];
    (observer, 0..2usize, printed(), printed()).prop_map(|(observer, input, source, target)| Testimony {
        observer,
        input: Some(input),
        evidence: refining(&source, &target),
    })
}

proptest! {
    #![proptest_config(Config { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_observation_refines_itself_on_its_definite_numbers(source in printed()) {
        let definite = source.iter().filter(|number| number.is_definite()).count();
        match refining(&source, &source) {
            Evidence::Holds { compared } => prop_assert!(compared == definite && (definite > 0 || source.is_empty())),
            Evidence::Unknown(Reason::NothingDefinite) => prop_assert_eq!(definite, 0),
            other => prop_assert!(false, "{other:?}"),
        }
    }

    #[test]
    fn settling_open_numbers_step_by_step_refines(source in printed(), first in vec(number(), 3), second in vec(number(), 3)) {
        let middle = settled(&source, &first);
        prop_assert_eq!(holds(&source, &source), holds(&source, &middle));
        prop_assert_eq!(holds(&source, &source), holds(&source, &settled(&middle, &second)));
    }

    #[test]
    fn it_holds_only_if_each_definite_number_is_kept(source in printed(), target in printed()) {
        let is_kept = source.len() == target.len()
            && source.iter().zip(&target).all(|(own, other)| !own.is_definite() || own == other);
        prop_assert!(is_kept || !holds(&source, &target));
    }

    #[test]
    fn it_is_violated_just_if_lengths_or_definite_numbers_differ(source in printed(), target in printed()) {
        let differs = source.len() != target.len()
            || source.iter().zip(&target).any(|(own, other)| own.is_definite() && other.is_definite() && own != other);
        prop_assert_eq!(matches!(refining(&source, &target), Evidence::Violated(_)), differs);
    }

    #[test]
    fn agreement_takes_evidence_and_no_violation(testimonies in vec(testimony(), 0..4)) {
        let judgement = verdict(&testimonies);
        let is_violated = testimonies.iter().any(|own| matches!(own.evidence, Evidence::Violated(_)));
        let is_evidence = |own: &Testimony| own.observer != Observer::Device && matches!(own.evidence, Evidence::Holds { .. });
        prop_assert_eq!(judgement.verdict.is_fault(), is_violated);
        prop_assert!(judgement.verdict != Verdict::Agree || testimonies.iter().any(is_evidence));
    }
}
