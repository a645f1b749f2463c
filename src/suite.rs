//! What the answers of many files add up to: an exit code, a table and JUnit XML.

use crate::output;
use crate::policy::Policy;
use crate::verdict_line::Line;
use plumb_check::Verdict;
use plumb_reports::{SuiteCase, SuiteResult};
use std::collections::{BTreeMap, BTreeSet};

/// So many of the reasons for having no verdict are listed.
const REASONS: usize = 8;

#[derive(Default)]
pub struct Suite {
    files: u64,
    /// A part is one function through one pipeline.
    parts: u64,
    agreeing: u64,
    faults: BTreeMap<Verdict, u64>,
    reasons: BTreeMap<String, u64>,
    exit_codes: BTreeSet<u8>,
    /// The names of the passes that were asked for, and of those that have changed some IR.
    asked: BTreeSet<String>,
    changed: BTreeSet<String>,
    pub cases: Vec<SuiteCase>,
}

impl Suite {
    pub fn add(&mut self, line: &Line, changed: Vec<String>, policy: &Policy) {
        self.files += 1;
        self.changed.extend(changed);
        for part in line.parts() {
            self.parts += 1;
            self.asked.extend(part.asked.iter().flat_map(|passes| &passes.0).map(|pass| pass.name.clone()));
            let is_excused =
                part.fixed == Some(Some(true)) || (part.verdict.is_fault() && !policy.fails_on(part.known.as_deref()));
            if !is_excused {
                self.exit_codes.insert(part.verdict.exit_code());
            }
            match part.verdict {
                Verdict::Agree => self.agreeing += 1,
                fault if fault.is_fault() => *self.faults.entry(fault).or_default() += 1,
                other => {
                    *self.reasons.entry(part.reason.clone().unwrap_or_else(|| other.to_string())).or_default() += 1
                }
            }
            let result = match part.verdict {
                Verdict::Agree => SuiteResult::Passed,
                Verdict::Error => SuiteResult::Error,
                fault if fault.is_fault() && !is_excused => SuiteResult::Failed(fault),
                _ => SuiteResult::Skipped,
            };
            let name = format!("{}{}", part.file, line.label_of(part));
            self.cases.push(SuiteCase { file: part.file.clone(), name, result, message: part.message.clone() });
        }
    }

    pub fn progress(&self, files: usize) -> String {
        format!("{} of {files} files, {}", self.files, output::counted(self.faults.values().sum(), "fault"))
    }

    pub fn unchanging_passes(&self) -> Vec<&str> {
        self.asked.difference(&self.changed).map(String::as_str).collect()
    }

    /// The lowest that is not 0, of these and of the parts'.
    pub fn exit_code(&self, other: u8) -> u8 {
        self.exit_codes.iter().copied().chain([other]).filter(|&code| code != 0).min().unwrap_or(0)
    }

    pub fn table(&self) -> String {
        let faults: u64 = self.faults.values().sum();
        let share = |count: u64| format!("{count:>7} {:>4.0}%", 100.0 * count as f64 / self.parts.max(1) as f64);
        let mut rows = vec![
            format!("\n{} in {}", output::counted(self.parts, "function"), output::counted(self.files, "file")),
            format!("{}  judged", share(self.agreeing + faults)),
            format!("{}    agree", share(self.agreeing)),
            format!("{}    faults", share(faults)),
        ];
        rows.extend(self.faults.iter().map(|(verdict, &count)| format!("{}      {verdict}", share(count))));
        rows.push(format!("{}  not judged", share(self.reasons.values().sum())));
        let mut reasons: Vec<_> = self.reasons.iter().collect();
        reasons.sort_by_key(|&(_, &count)| std::cmp::Reverse(count));
        rows.extend(reasons.iter().take(REASONS).map(|&(reason, &count)| format!("{}    {reason}", share(count))));
        if let Some(rest @ [_, ..]) = reasons.get(REASONS..) {
            rows.push(format!("{}    other reasons", share(rest.iter().map(|reason| reason.1).sum())));
        }
        rows.join("\n")
    }
}
