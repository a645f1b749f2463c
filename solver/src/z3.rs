//! Asking Z3 whether a condition can hold, within a budget of CPU time.

use crate::term::{Assignment, Precision, Script, Term};
use crate::why::{Result, Why};
use plumb_sandbox::{Fate, Limits, Writes, run_tool};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const MEMORY: u64 = 1 << 30;

pub(crate) struct Z3<'p> {
    pub program: &'p Path,
    pub time_left: Duration,
}

impl Z3<'_> {
    /// Values for which `goal` holds, or `None` if there are none. Z3's model is checked by evaluating the goal.
    pub fn satisfy(&mut self, goal: Term) -> Result<Option<Assignment>> {
        if let Some(holds) = goal.as_constant() {
            return Ok((holds == 1).then(Assignment::default));
        }
        if goal.has_costly_parts() {
            match self.ask(goal, Precision::Abstract, self.time_left / 3) {
                Err(Why::Undecided | Why::OutOfTime) => {}
                answer => return answer,
            }
        }
        self.ask(goal, Precision::Exact, self.time_left)
    }

    pub fn ask(&mut self, goal: Term, precision: Precision, time: Duration) -> Result<Option<Assignment>> {
        let script = Script::new(goal, precision);
        let reply = self.run(&script.text, time)?;
        let unreadable = || Why::Failed(reply.lines().next().unwrap_or("it gave no reply").into());
        // An error in the script comes before the verdict, which then counts for nothing.
        match reply.split_once('\n').ok_or_else(unreadable)? {
            ("unsat", _) => Ok(None),
            ("unknown", _) => Err(Why::Undecided),
            ("sat", values) => {
                let model = script.read_model(values).ok_or_else(unreadable)?;
                if model.satisfies(goal) { Ok(Some(model)) } else { Err(Why::Undecided) }
            }
            _ => Err(unreadable()),
        }
    }

    fn run(&mut self, script: &str, time: Duration) -> Result<String> {
        if time.is_zero() {
            return Err(Why::OutOfTime);
        }
        let mut command = Command::new(self.program);
        command.args(["-smt2", "-in"]);
        let done = run_tool(&mut command, script.as_bytes(), Limits { time, memory: MEMORY }, Writes::Anywhere)
            .map_err(|error| Why::Failed(error.to_string()))?;
        self.time_left = self.time_left.saturating_sub(done.cpu_time);
        match done.end {
            // It exits with 1 after `unsat`, since there are then no values to give.
            Ok(_) => Ok(done.stdout),
            Err(death) if matches!(death.fate, Fate::OutOfTime(_) | Fate::Cancelled) => Err(Why::OutOfTime),
            Err(death) => Err(Why::Failed(death.to_string())),
        }
    }
}
