//! Conversions between `f64` and the floats of 8 bits, most of which SMT-LIB cannot express. They have so few results
//! that Z3 is given a table.

use super::{Format, Rounding, mask};
use plumb_ir::FloatKind;
use rustc_apfloat::Round;
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ByteConversion {
    /// A NaN becomes a signaling one, since these formats do not say which of theirs are quiet.
    Widen(FloatKind),
    Narrow(FloatKind, Rounding),
}

/// The result for each operand up to `last`, from the row before it on.
pub(super) struct Row {
    pub last: u128,
    pub result: u128,
}

impl ByteConversion {
    pub(super) fn fold(self, bits: u128) -> u128 {
        match self {
            Self::Widen(kind) if kind.decode(bits).is_nan() => Format::F64.infinity() + 1,
            Self::Widen(kind) => FloatKind::F64.encode(kind.decode(bits)),
            Self::Narrow(kind, rounding) => kind.encode_rounding(FloatKind::F64.decode(bits), round(rounding)),
        }
    }

    /// For operands of this width, in their order as unsigned numbers.
    pub(super) fn table(self, width: u32) -> Vec<Row> {
        let last_positive = mask(width - 1);
        let mut rows = Vec::new();
        self.tabulate(0..=last_positive, &mut rows);
        self.tabulate(last_positive + 1..=mask(width), &mut rows);
        rows
    }

    /// Among the operands of one sign, those that have the same result are adjacent.
    fn tabulate(self, operands: RangeInclusive<u128>, rows: &mut Vec<Row>) {
        let (first, last) = operands.into_inner();
        let result = self.fold(first);
        if result == self.fold(last) {
            rows.pop_if(|row| row.result == result);
            rows.push(Row { last, result });
        } else {
            let middle = first.midpoint(last);
            self.tabulate(first..=middle, rows);
            self.tabulate(middle + 1..=last, rows);
        }
    }
}

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::NearestAway => Round::NearestTiesToAway,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        Rounding::TowardZero => Round::TowardZero,
    }
}
