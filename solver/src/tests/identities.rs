//! Simplifying a term keeps its value.

use super::samples;
use crate::term::{self, Assignment, Operator, Term};
use fastrand::Rng;

const BINARY: [Operator; 15] = {
    use Operator::*;
    [And, Or, Xor, Add, Sub, Mul, MulHighS, MulHighU, DivS, DivU, RemS, RemU, Shl, ShrS, ShrU]
};

/// A term, and the constant that the same operators make of the values of its variables.
type Twins = (Term, Term);

fn combine(random: &mut Rng, pool: &[Twins]) -> Twins {
    let mut recent = |width: Option<u32>| {
        let fitting = pool.iter().rev().filter(|twins| width.is_none_or(|width| twins.0.width() == width));
        *random.choice(fitting.take(5).collect::<Vec<_>>()).unwrap()
    };
    let a = recent(None);
    let width = a.0.width();
    let mut b = recent(Some(width));
    let condition = recent(Some(1));
    if random.u8(..3) == 0 {
        let constant = Term::constant(samples::integer(random, width), width);
        b = (constant, constant);
    }
    let kind = random.u8(..10);
    let operator = random.choice(BINARY).unwrap();
    let comparison = random.choice([Operator::Equal, Operator::LessS, Operator::LessU]).unwrap();
    let new_width = random.u32(1..=3);
    let signed = random.bool();
    let build = |a: Term, b: Term, condition: Term| match kind {
        0 => !a,
        1 => Term::apply(comparison, &[a, b], 1),
        2 if signed => condition.select(a, b),
        2 => condition.select(b, a),
        3 => a.resize(new_width, signed),
        4 => a.extract(width / 2, width - width / 2),
        5 => (a & b) | (a & !b),
        _ => a.binary(operator, b),
    };
    (build(a.0, b.0, condition.0), build(a.1, b.1, condition.1))
}

#[test]
fn a_simplified_term_has_the_value_of_the_original() {
    let mut random = Rng::with_seed(1);
    for round in 0..2_000 {
        term::scope(|| {
            let values = [1, 1, 2, 2, 3, 3].map(|width| (Term::variable(width), random.u128(..1 << width)));
            let assignment: Assignment = values.into_iter().collect();
            let mut pool: Vec<Twins> = values.map(|(variable, bits)| (variable, variable.like(bits))).into();
            for _ in 0..12 {
                let (term, expected) = combine(&mut random, &pool);
                assert_eq!(Some(assignment.value_of(term)), expected.as_constant(), "in round {round}");
                pool.push((term, expected));
            }
        });
    }
}
