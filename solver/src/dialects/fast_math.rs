//! What fast-math flags make of a result.
//!
//! `nnan` and `ninf` are promises. Each other flag is a licence to change the result, in ways that are not encoded: the
//! target may then give anything. The source matches that only with the same operation on the same operands, under the
//! same licences, and otherwise gives what it would without them.

use crate::choices::Question;
use crate::encoder::Encoder;
use crate::float::Float;
use crate::term::Term;
use crate::why::{Result, Why};
use plumb_ir::{Attr, FloatKind, Op};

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

    /// `strict` is the result without flags. It is a float of the kind `to`, or else a condition.
    pub fn result(
        &self,
        e: &mut Encoder,
        from: FloatKind,
        to: Option<FloatKind>,
        operands: &[Term],
        strict: Term,
    ) -> Term {
        if self.licences == 0 {
            return strict;
        }
        let mut subject = [operands, &[strict]].concat();
        // Where the order of two operands matters, the strict result shows it.
        if let &[lhs, rhs] = operands {
            subject[0] = lhs.ult(rhs).select(lhs, rhs);
            subject[1] = lhs.ult(rhs).select(rhs, lhs);
        }
        let question = Question::UnderFastMath { licences: self.licences, arity: operands.len(), from, to };
        e.choose(Term::truth(true), question, &subject, strict)
    }
}
