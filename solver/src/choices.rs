//! What the IR leaves open, such as the bits of a NaN.
//!
//! The target refines the source if, whatever the target chooses, the source could have chosen so as to match. So each
//! choice of the target is a free variable, and the source may follow any strategy. It takes what the target took for
//! the same question about the same operands. A poor strategy can lose a proof, but cannot make a false one.

use crate::term::{Format, Term};
use plumb_ir::{FloatKind, Name};

#[derive(PartialEq, Eq)]
pub(crate) enum Question {
    BitsOfNan(FloatKind),
    SignOfNan(Format),
    /// Whether `minnumf` or `maxnumf` gives the other of its two possible results.
    OtherExtreme(Format),
    IsFused(Format),
    ValueOfClamp(Format),
    /// The result of an op whose flags let a compiler change it.
    UnderFastMath {
        op: Name,
        licences: u8,
        from: Option<FloatKind>,
        to: Option<FloatKind>,
    },
    /// With the width.
    ValueOfFreeze(u32),
}

pub(crate) struct Choice {
    question: Question,
    operands: Vec<Term>,
    answer: Term,
    is_copied: bool,
}

pub(crate) enum Chooser {
    /// With the choices that it has made.
    Target(Vec<Choice>),
    /// With those of the target.
    Source(Vec<Choice>),
}

impl Chooser {
    /// Any value as wide as `usual`, which is what the source takes if the target had no such choice.
    pub fn choose(&mut self, question: Question, operands: &[Term], usual: Term) -> Term {
        match self {
            Self::Target(made) => {
                let answer = Term::variable(usual.width());
                made.push(Choice { question, operands: operands.into(), answer, is_copied: false });
                answer
            }
            Self::Source(of_target) => follow(of_target, question, operands, usual),
        }
    }

    /// The chooser for the source, once the target has been encoded with this one.
    pub fn follower(self) -> Self {
        let (Self::Target(choices) | Self::Source(choices)) = self;
        Self::Source(choices)
    }
}

fn follow(of_target: &mut [Choice], question: Question, operands: &[Term], usual: Term) -> Term {
    let same = of_target.iter_mut().filter(|choice| choice.question == question && choice.operands == operands);
    // Repeats of one op are paired in order.
    if let Some(choice) = same.min_by_key(|choice| choice.is_copied) {
        choice.is_copied = true;
        return choice.answer;
    }
    // The target has probably folded it.
    if operands.iter().all(|operand| operand.as_constant().is_some()) {
        return usual;
    }
    // Of several that have equal operands, it takes the first that it has not paired yet.
    let mut alike: Vec<&Choice> = of_target.iter().filter(|choice| choice.question == question).collect();
    alike.sort_by_key(|choice| choice.is_copied);
    let mut answer = usual;
    for choice in alike.into_iter().rev() {
        let are_equal = Term::all(choice.operands.iter().zip(operands).map(|(&theirs, &own)| theirs.equals(own)));
        answer = are_equal.select(choice.answer, answer);
    }
    answer
}
