//! Sums and products whose order is open.

use super::{Ball, Format, lowest_bit};
use crate::Scalar;

/// What is needed of the terms of a sum in order to bound every way of adding them.
#[derive(Clone, Copy)]
pub(crate) struct Sum {
    format: Format,
    /// Of the centers of the finite terms, in `f64`.
    total: f64,
    /// The sum of their magnitudes.
    magnitude: f64,
    /// The sum of their radii.
    inherited: f64,
    /// Each is a multiple of this.
    unit: f64,
    /// How many are not zero. Adding a zero never rounds.
    count: f64,
    /// The sum of the infinities and NaNs.
    special: f64,
    /// The first term that is poison, or else one that is unspecified.
    indefinite: Option<Scalar>,
}

impl Sum {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            total: -0.0,
            magnitude: 0.0,
            inherited: 0.0,
            unit: f64::INFINITY,
            count: 0.0,
            special: 0.0,
            indefinite: None,
        }
    }

    pub fn add(&mut self, term: Scalar, is_negated: bool) {
        match Ball::of(term, self.format.kind) {
            Some(ball) => {
                let ball = if is_negated { ball.negated() } else { ball };
                if ball.center.is_finite() { self.add_finite(ball) } else { self.special += ball.center }
            }
            None if matches!(self.indefinite, Some(Scalar::Poison(_))) => {}
            None if matches!(term, Scalar::Poison(_)) => self.indefinite = Some(term),
            None => self.indefinite = Some(Scalar::Unspecified),
        }
    }

    /// A term that is no finite number leaves the sum not [finite](Self::is_finite).
    pub fn add_all(&mut self, terms: &[Ball], are_negated: bool) {
        // A copy stays in registers.
        let mut sum = *self;
        for &term in terms {
            sum.add_finite(if are_negated { term.negated() } else { term });
        }
        *self = sum;
    }

    #[inline]
    fn add_finite(&mut self, term: Ball) {
        self.total += term.center;
        self.magnitude += term.center.abs();
        self.inherited += term.radius;
        if term.reach() != 0.0 {
            self.count += 1.0;
            let unit = lowest_bit(term.center);
            self.unit = if unit < self.unit { unit } else { self.unit };
        }
    }

    /// Whether no term is poison or unspecified.
    pub fn has_only_numbers(&self) -> bool {
        self.indefinite.is_none()
    }

    pub fn is_finite(&self) -> bool {
        self.magnitude + self.inherited <= self.format.largest
    }

    pub fn result(&self) -> Scalar {
        if let Some(indefinite) = self.indefinite {
            return indefinite;
        }
        match self.of_finite_terms() {
            _ if self.special.is_nan() => Ball::exact(f64::NAN).scalar(self.format),
            // They may overflow, to either infinity.
            None => Scalar::Unspecified,
            Some(_) if self.special != 0.0 => Ball::exact(self.special).scalar(self.format),
            Some(ball) => ball.scalar(self.format),
        }
    }

    fn of_finite_terms(&self) -> Option<Ball> {
        let format = self.format;
        // Every partial sum is a multiple of the unit up to the magnitude.
        let holds_each_multiple = self.unit >= format.least_normal && self.magnitude * format.roundoff < self.unit;
        if self.inherited == 0.0 && holds_each_multiple && self.is_finite() {
            return Some(Ball::exact(self.total));
        }
        // No partial sum is beyond that of all the positive terms, or that of all the negative ones.
        let own_error = self.count * f64::EPSILON / 2.0 * self.magnitude;
        let one_sided = f64::midpoint(self.magnitude, self.total.abs()) + self.inherited + own_error;
        let reach = one_sided * (1.0 + format.growth(self.count)?);
        let radius = self.inherited + self.count * format.rounding_error(reach) + own_error;
        (reach <= format.largest).then_some(Ball { center: self.total, radius })
    }
}

/// Holds the product in every order. `None` if one of them may overflow.
pub(crate) fn product(factors: &[Ball], format: Format) -> Option<Ball> {
    let mut whole = Ball::exact(1.0);
    // No partial product is greater, and nor is what an underflow may be multiplied by afterwards.
    let mut greatest = 1.0;
    for &factor in factors {
        whole = whole.unrounded_product(factor);
        greatest *= factor.reach().max(1.0);
    }
    let count = factors.len() as f64;
    let growth = format.growth(count)?;
    let own_error = count * f64::EPSILON * whole.reach();
    let rounding = growth * whole.reach() + 2.0 * count * format.underflow * greatest;
    (whole.center.is_finite() && greatest * (1.0 + growth) <= format.largest)
        .then(|| whole.widened(rounding + own_error))
}
