//! Results that an implementation may get a little wrong, such as that of `math.exp`.
//!
//! A run takes the nearest float. A program with such a result is then run again with each one moved by its tolerance,
//! and what it observes may lie anywhere near what those runs give.

use crate::Scalar;
use crate::machine::Machine;
use plumb_ir::FloatKind;

/// The directions in which a run moves the approximate results, by turns.
pub(crate) const NUDGES: [[i8; 2]; 4] = [[1, 1], [-1, -1], [1, -1], [-1, 1]];

#[derive(Clone, Default)]
pub(crate) struct Tolerance {
    pub nudges: [i8; 2],
    /// How many approximate results there have been.
    pub count: usize,
    /// Whether a `linalg` reduction has had a result that is only bounded.
    pub has_bounded_sums: bool,
    pub reduction: Reduction,
    /// Whether there has been a zero of either sign, and which sign this run gives those.
    pub has_open_zeros: bool,
    pub has_negative_zeros: bool,
}

/// The kind of `linalg` reduction that is running, as far as that changes what the ops of its body give.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Reduction {
    #[default]
    None,
    /// A sum, which is bounded as a whole. A product in it may be fused.
    Sum,
    /// One whose form says nothing of what its order can change. A sum or a product that rounds is approximate.
    Unknown,
}

/// As a share of the result, or of 1 if that is greater. It allows for `powf` as `exp(y * log(x))`.
pub(crate) fn share(kind: FloatKind) -> f64 {
    2_f64.powi(match kind {
        FloatKind::Byte(_) => -1,
        FloatKind::BF16 => -3,
        FloatKind::F16 => -6,
        FloatKind::F32 => -15,
        FloatKind::F64 => -40,
    })
}

impl Machine<'_> {
    pub fn approximately(&mut self, value: f64, kind: FloatKind) -> Scalar {
        self.approximately_beside(value, value.abs(), kind)
    }

    /// A zero whose sign is left open. A program with one is run again with the other sign.
    pub fn either_zero(&mut self, kind: FloatKind) -> Scalar {
        let tolerance = &mut self.state.tolerance;
        tolerance.has_open_zeros = true;
        Scalar::Bits(kind.encode(if tolerance.has_negative_zeros { -0.0 } else { 0.0 }))
    }

    /// The error of one part of a complex number goes by the `size` of the whole.
    pub fn approximately_beside(&mut self, value: f64, size: f64, kind: FloatKind) -> Scalar {
        let tolerance = &mut self.state.tolerance;
        tolerance.count += 1;
        let direction = f64::from(tolerance.nudges[tolerance.count % 2]);
        let is_moved = value.is_finite() && direction != 0.0;
        Scalar::Bits(kind.encode(if is_moved { value + direction * share(kind) * size.max(1.0) } else { value }))
    }
}
