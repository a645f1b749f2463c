//! Giving up early on a counted loop that the budget cannot pay for.

use crate::machine::Machine;
use crate::stop::Result;

/// A loop may take this many steps before it is judged, so that what it does wrong at once is still seen.
const STEPS_ON_TRUST: u64 = 100_000;
/// Where trips differ in cost, as in a triangular nest, later ones may be cheaper than any so far.
const MARGIN: u64 = 4;

/// What the trips of one loop have cost so far.
pub(crate) struct Pace {
    at_start: u64,
    at_last_trip: u64,
    begun: u64,
    cheapest: u64,
    dearest: u64,
}

impl Pace {
    pub fn new(m: &Machine) -> Self {
        Self { at_start: m.state.steps, at_last_trip: m.state.steps, begun: 0, cheapest: u64::MAX, dearest: 0 }
    }

    /// Call it before each trip. It stops the run if the remaining trips are beyond the budget.
    #[inline]
    pub fn ensure_affordable(&mut self, m: &Machine, remaining: u128) -> Result<()> {
        let now = m.state.steps;
        if self.begun > 0 {
            self.cheapest = self.cheapest.min(now - self.at_last_trip);
            self.dearest = self.dearest.max(now - self.at_last_trip);
        }
        self.at_last_trip = now;
        self.begun += 1;
        // The first trip may do what no other does.
        if self.begun <= 2 || now - self.at_start < STEPS_ON_TRUST {
            return Ok(());
        }
        let margin = if self.cheapest == self.dearest { 1 } else { MARGIN };
        m.ensure_affordable(u64::try_from(remaining).unwrap_or(u64::MAX).saturating_mul(self.cheapest) / margin)
    }
}
