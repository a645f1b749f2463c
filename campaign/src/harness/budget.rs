//! How often a campaign does the costly work that can wait or be left out. That goes by the count of cases, which
//! unlike a clock is the same in every run.

#[derive(Clone, Copy)]
pub(super) enum Expense {
    /// Reducing a repeat of a fault, in case it has another cause.
    ReducingARepeat,
    /// The same for a hang, where each candidate that keeps it is waited for.
    ReducingARepeatedHang,
    /// Having each of the other builds on this machine check a finding, for its draft.
    AskingOtherBuilds,
    /// Reducing and writing up a crash, a hang or invalid IR, in a run that has a [queue](super::queue) for those.
    ReducingALoudFault,
}

#[derive(Default)]
pub(super) struct Budget {
    /// Those of this run so far.
    pub cases: u64,
    /// How often each expense has been made.
    spent: [u64; 4],
}

impl Expense {
    /// How often it may be made at once, and how many cases earn each further time.
    fn terms(self) -> (u64, u64) {
        match self {
            Self::ReducingARepeat => (1, 50),
            Self::ReducingARepeatedHang | Self::AskingOtherBuilds => (1, 2_000),
            // That is about a tenth of the time. New ones grow rarer, so a long run catches up.
            Self::ReducingALoudFault => (10, 400),
        }
    }
}

impl Budget {
    pub fn covers(&self, expense: Expense) -> bool {
        let (at_once, cases_for_each) = expense.terms();
        self.spent[expense as usize] < at_once + self.cases / cases_for_each
    }

    pub fn spend(&mut self, expense: Expense) {
        self.spent[expense as usize] += 1;
    }

    /// Spends it if it is covered, and says whether it was.
    pub fn try_to_spend(&mut self, expense: Expense) -> bool {
        let is_covered = self.covers(expense);
        if is_covered {
            self.spend(expense);
        }
        is_covered
    }
}
