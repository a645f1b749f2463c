//! What the programs of the `tensors` profile must be like.

use plumb_generator::{Config, Profile, TestCase};
use plumb_ir::{FloatKind, Type};
use plumb_lowering::{Ir, Settings, Toolchain};
use plumb_oracle::{Number, Options};
use std::collections::BTreeSet;

fn cases(count: u64) -> impl Iterator<Item = TestCase> {
    (0..count).map(|number| TestCase::numbered(7, number, &Config::of_profile(Profile::Tensors)))
}

fn is_usual(ty: &Type) -> bool {
    matches!(ty, Type::Int(1 | 8 | 16 | 32 | 64, _) | Type::Float(FloatKind::F32))
}

fn is_static_tensor(ty: &Type) -> bool {
    let has_static_sizes = ty.shape().is_some_and(|shape| shape.iter().all(|&size| size > 0));
    matches!(ty, Type::Tensor(_)) && has_static_sizes && is_usual(ty.element())
}

/// Gives how many elements of the results are definite, and how many there are.
fn assert_defined(case: &TestCase) -> [usize; 2] {
    let mut numbers = Vec::new();
    for input in &case.inputs {
        let run = plumb_oracle::call(&case.program, &case.entry, input, Options::default()).unwrap();
        assert!(run.end.is_ok() && run.disputes.is_empty(), "{:?} {:?} in\n{case:?}", run.end, run.disputes);
        numbers.extend(run.end.unwrap().into_iter().flat_map(|result| result.elements));
    }
    assert!(!numbers.is_empty() && !numbers.contains(&Number::Poison), "{case:?}");
    [numbers.iter().filter(|number| number.is_definite()).count(), numbers.len()]
}

#[test]
fn a_model_is_one_valid_function_of_static_tensors() {
    let mut compiler = Toolchain::locate(None).unwrap().compiler(None).unwrap();
    let mut names = BTreeSet::new();
    let mut elements = BTreeSet::new();
    for case in cases(400) {
        if let Err(failure) = compiler.verify(&Ir::of(&case.program), &Settings::default()) {
            panic!("{failure} in\n{case:?}");
        }
        let [function] = case.program.body() else { panic!("{case:?}") };
        let signature = function.signature().unwrap();
        assert!(function.attr("sym_visibility").is_none());
        for ty in signature.inputs.iter().chain(&signature.results) {
            assert!(is_static_tensor(ty), "{ty} in\n{case:?}");
            elements.insert(ty.element().to_string());
        }
        for ty in function.definitions().into_iter().map(|value| case.program.type_of(value)) {
            let is_a_size = *ty == Type::Index || ty.to_string().starts_with("!tosa.shape");
            assert!(is_static_tensor(ty) || is_usual(ty) || is_a_size, "{ty} in\n{case:?}");
        }
        function.walk(&mut |op| _ = names.insert(op.name.to_string()));
    }
    let dialects: BTreeSet<&str> = names.iter().filter_map(|name| name.split('.').next()).collect();
    assert_eq!(dialects, ["arith", "func", "linalg", "math", "tensor", "tosa"].into());
    assert_eq!(Vec::from_iter(&elements), ["f32", "i1", "i16", "i32", "i64", "i8"]);
    for name in ["linalg.matmul", "linalg.softmax", "tosa.conv2d", "tensor.pad", "arith.divsi", "math.tanh"] {
        assert!(names.contains(name), "never generated: {name}");
    }
}

#[test]
fn a_model_is_defined_on_each_of_several_inputs() {
    let (mut definite, mut all, mut alike) = (0, 0, 0);
    for case in cases(400) {
        let counts = assert_defined(&case);
        definite += counts[0];
        all += counts[1];
        assert_eq!(case.inputs.len(), 3);
        alike += usize::from(case.inputs[0] == case.inputs[1]);
    }
    assert!(definite * 100 > all * 99 && alike < 10, "{definite} of {all} are definite, and {alike} have like inputs");
}

#[test]
fn a_model_depends_on_the_seed_and_its_number_alone() {
    let config = Config::of_profile(Profile::Tensors);
    let made = |seed, number| {
        let case = TestCase::numbered(seed, number, &config);
        (format!("{case:?}"), case.inputs)
    };
    let first = made(1, 5);
    assert!(made(2, 5) != first && made(1, 6) != first);
    assert!(made(1, 5) == first);
}

#[test]
fn any_bytes_make_a_defined_model() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in (0..1_000).step_by(5) {
        let alphabet = [random.u8(..), random.u8(..), 0, 255];
        let bytes: Vec<u8> = (0..length).map(|_| alphabet[random.usize(..1 + length % 4)]).collect();
        assert_defined(&TestCase::from_bytes(&bytes, &Config::of_profile(Profile::Tensors)));
    }
}
