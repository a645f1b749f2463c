//! What `check` and `triage` say about a file, as text and as JSON.

use crate::{Common, output};
use plumb_check::{Outcome, Verdict};
use plumb_oracle::{Number, Site};
use plumb_reports::{Finding, numbers};
use serde::{Serialize, Serializer};

#[derive(Clone, Serialize)]
pub struct Line {
    pub file: String,
    pub verdict: Verdict,
    pass: Option<String>,
    pattern: Option<String>,
    op: Option<String>,
    #[serde(serialize_with = "as_numbers")]
    expected: Option<Vec<Number>>,
    #[serde(serialize_with = "as_numbers")]
    actual: Option<Vec<Number>>,
    executed: bool,
    /// What it ran on besides the oracle.
    ran_on: Option<String>,
    pub known: Option<String>,
    disputed: Option<String>,
    pub message: String,
    /// The function that was run, its line, and the passes.
    pub function: Option<String>,
    pub line: Option<usize>,
    pub passes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// For a stored finding, whether it is gone. It is `null` if this toolchain cannot tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Option<bool>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Line>,
    #[serde(skip)]
    site: Option<Site>,
}

fn as_numbers<S: Serializer>(printed: &Option<Vec<Number>>, serializer: S) -> Result<S::Ok, S::Error> {
    printed.as_deref().map(numbers).serialize(serializer)
}

impl Line {
    pub fn new(file: &str, outcome: &Outcome) -> Self {
        let fault = outcome.faults.first();
        let [pass, pattern, op, disputed] =
            fault.map_or([const { None }; 4], |f| [&f.pass, &f.pattern, &f.op, &f.disputed].map(Clone::clone));
        let Outcome { verdict, executed, ran_on, message, expected, site, .. } = outcome.clone();
        let actual = fault.map_or(expected.clone().filter(|_| verdict == Verdict::Agree), |fault| fault.actual.clone());
        let (known, function, line, passes, id, dir, fixed, parts) = Default::default();
        Self {
            file: file.into(),
            verdict,
            pass,
            pattern,
            op,
            expected,
            actual,
            executed,
            ran_on,
            known,
            disputed,
            message,
            function,
            line,
            passes,
            id,
            dir,
            fixed,
            parts,
            site,
        }
    }

    pub fn of_error(file: &str, error: &anyhow::Error) -> Self {
        Self::new(file, &Outcome::new(Verdict::Error, format!("{error:#}")))
    }

    /// Adds what a closer look has shown. The message and the numbers stay those of the user's own program.
    pub fn identify(&mut self, finding: &Finding) {
        (self.known, self.disputed) = (finding.known.clone(), finding.disputed.clone());
        if finding.pattern.is_some() || self.pattern.is_none() {
            (self.pattern, self.op) = (finding.pattern.clone(), finding.op.clone().or(self.op.take()));
        }
    }

    /// The line of a file with these parts is that of the gravest.
    pub fn of_parts(mut parts: Vec<Self>) -> Option<Self> {
        let gravest =
            parts.iter().min_by_key(|part| (!part.verdict.is_fault(), part.known.is_some(), part.verdict))?.clone();
        if parts.len() == 1 {
            parts.clear();
        }
        Some(Self { parts, ..gravest })
    }

    pub fn parts(&self) -> &[Self] {
        if self.parts.is_empty() { std::slice::from_ref(self) } else { &self.parts }
    }

    pub fn show(&self, common: &Common) {
        let has_several_pipelines = self.parts().iter().any(|part| part.passes.is_some() && part.passes != self.passes);
        for part in self.parts() {
            let mut name = part.file.clone();
            if !self.parts.is_empty() {
                name.extend(part.line.map(|line| format!(":{line}")));
                name.extend(part.function.as_ref().map(|function| format!(" @{function}")));
                name.extend(
                    part.passes.as_ref().filter(|_| has_several_pipelines).map(|passes| format!(" [{passes:.60}]")),
                );
            }
            match part.verdict {
                Verdict::Error => output::note(format_args!("error: {}", part.message)),
                _ if common.json => {}
                _ => part.print(&name),
            }
        }
        if common.json {
            output::json(self);
        }
    }

    fn print(&self, name: &str) {
        let Self { verdict, message, pass, pattern, op, .. } = self;
        let status = match self.fixed {
            None => "",
            Some(Some(true)) => "fixed: ",
            Some(Some(false)) => "still there: ",
            Some(None) => "cannot tell: ",
        };
        if !verdict.is_fault() {
            output::line(format_args!("{name}: {status}{verdict}: {message}"));
            return output::site(self.site.as_ref());
        }
        let blame = plumb_reports::blame(*verdict, pass.as_deref(), pattern.as_deref(), op.as_deref());
        output::line(format_args!("{name}: {status}{verdict} {blame}\n  {message}"));
        if let (Verdict::WrongResult | Verdict::BackendMismatch, Some(expected), Some(actual)) =
            (verdict, &self.expected, &self.actual)
            && expected != actual
        {
            output::line(format_args!(
                "  expected: {}\n  actual:   {}",
                output::numbers(expected),
                output::numbers(actual)
            ));
        }
        output::standing(self.known.as_deref(), self.disputed.as_deref());
        self.dir.iter().filter(|_| self.fixed.is_none()).for_each(|dir| output::line(format_args!("  {dir}")));
    }
}
