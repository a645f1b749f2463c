//! What fast-math flags make of a result.
//!
//! `nnan` and `ninf` are promises. Each other flag is a licence to change the result, in ways that are not encoded: the
//! target may then give anything. The source matches that only with the same op on the same operands, under the
//! same licences, and otherwise gives what it would without them.

use crate::choices::Question;
use crate::encoder::Encoder;
use crate::float::Float;
use crate::term::Term;
use crate::value::float_kind;
use crate::why::{Result, Why};
use plumb_ir::{Attr, Op, ValueId};

const LICENCES: [&str; 5] = ["reassoc", "nsz", "arcp", "contract", "afn"];

#[derive(Default)]
pub(super) struct FastMath {
    no_nans: bool,
    no_infs: bool,
    /// A bit for each of [`LICENCES`].
    licences: u8,
}

impl FastMath {
    pub fn of(op: &Op) -> Result<Self> {
        let mut flags = Self::default();
        for name in ["fastmath", "fastmathFlags"] {
            for word in op.attr(name).into_iter().flat_map(Attr::keywords) {
                match word {
                    "none" => {}
                    "nnan" => flags.no_nans = true,
                    "ninf" => flags.no_infs = true,
                    "fast" => flags = Self { no_nans: true, no_infs: true, licences: (1 << LICENCES.len()) - 1 },
                    _ => {
                        let position = LICENCES.iter().position(|&licence| licence == word);
                        flags.licences |= 1 << position.ok_or_else(|| Why::attribute(op, name))?;
                    }
                }
            }
        }
        Ok(flags)
    }

    pub fn is_broken_by(&self, float: Float) -> Term {
        (Term::truth(self.no_nans) & float.is_nan()) | (Term::truth(self.no_infs) & float.is_infinite())
    }

    /// `strict` is the result without flags.
    pub fn result(&self, e: &mut Encoder, op: &Op, operands: &[Float], strict: Term) -> Term {
        if self.licences == 0 {
            return strict;
        }
        let kind = |values: &[ValueId]| values.first().and_then(|&value| float_kind(e.type_of(value)));
        let (from, to) = (kind(&op.operands), kind(&op.results));
        let mut subject: Vec<Term> = operands.iter().map(|operand| operand.canonical()).collect();
        subject.sort();
        // This stands for the op's attributes, and for the order of its operands where that matters.
        subject.push(to.map_or(strict, |to| Float::read(strict, to).canonical()));
        let question = Question::UnderFastMath { op: op.name.clone(), licences: self.licences, from, to };
        e.choose(Term::truth(true), question, &subject, strict)
    }
}
