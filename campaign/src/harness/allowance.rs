//! How often a campaign does the costly things that it can do without. They go by the count of cases, which unlike a
//! clock is the same in every run.

#[derive(Clone, Copy)]
pub(super) enum Luxury {
    /// Reducing a repeat of a fault, in case it has another cause.
    SecondLook,
    /// The same for a hang, where each candidate that keeps it is waited for.
    SecondLookAtAHang,
    /// Having each of the other builds on this machine check a finding, for its draft.
    OtherBuilds,
}

#[derive(Default)]
pub(super) struct Allowance {
    cases: u64,
    /// For each luxury.
    uses: [u64; 3],
}

impl Luxury {
    /// It is allowed once in so many cases.
    fn price(self) -> u64 {
        match self {
            Self::SecondLook => 50,
            Self::SecondLookAtAHang | Self::OtherBuilds => 2_000,
        }
    }
}

impl Allowance {
    pub fn count_a_case(&mut self) {
        self.cases += 1;
    }

    pub fn covers(&self, luxury: Luxury) -> bool {
        self.uses[luxury as usize] * luxury.price() <= self.cases
    }

    pub fn spend(&mut self, luxury: Luxury) {
        self.uses[luxury as usize] += 1;
    }
}
