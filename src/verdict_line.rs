//! What `check` and `triage` say about a file, as text and as JSON.

use crate::parts::Part;
use crate::{Common, output};
use plumb_check::{Basis, Verdict};
use plumb_diagnose::Answer;
use plumb_lowering::Pipeline;
use plumb_oracle::Number;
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
    /// How many definite values and events were compared, on how many inputs, and by what.
    pub compared: usize,
    inputs: usize,
    pub evidence: Option<Basis>,
    executed: bool,
    /// What it ran on besides the oracle.
    ran_on: Option<String>,
    pub known: Option<String>,
    pub may_be: Option<String>,
    pub disputed: Option<String>,
    pub message: String,
    /// The function that was run, and its line.
    pub function: Option<String>,
    pub line: Option<usize>,
    /// The passes that ran, and the names of those that changed the IR.
    passes: Option<String>,
    changed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// For a stored finding, whether it is gone. It is `null` if this toolchain cannot tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Option<bool>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Line>,
    /// The passes that were asked for.
    #[serde(skip)]
    pub asked: Option<Pipeline>,
    /// The same for all lines that have no verdict for one cause.
    #[serde(skip)]
    pub reason: Option<String>,
    /// Where the source is undefined or unsupported.
    #[serde(skip)]
    site: Option<String>,
    /// The mark of a test that is expected to fail. It makes a fault known, whatever the lists say.
    #[serde(skip)]
    expected_failure: Option<String>,
}

fn as_numbers<S: Serializer>(printed: &Option<Vec<Number>>, serializer: S) -> Result<S::Ok, S::Error> {
    printed.as_deref().map(numbers).serialize(serializer)
}

impl Line {
    pub fn without_a_check(file: &str, verdict: Verdict, message: String) -> Self {
        Self {
            file: file.into(),
            verdict,
            pass: None,
            pattern: None,
            op: None,
            expected: None,
            actual: None,
            compared: 0,
            inputs: 0,
            evidence: None,
            executed: false,
            ran_on: None,
            known: None,
            may_be: None,
            disputed: None,
            message,
            function: None,
            line: None,
            passes: None,
            changed: Vec::new(),
            id: None,
            cause: None,
            dir: None,
            fixed: None,
            parts: Vec::new(),
            asked: None,
            reason: None,
            site: None,
            expected_failure: None,
        }
    }

    pub fn of_error(file: &str, error: &anyhow::Error) -> Self {
        let line = Self::without_a_check(file, Verdict::Error, format!("{error:#}"));
        Self { reason: Some("an error in the file or in its commands".into()), ..line }
    }

    pub fn of_answer(file: &str, answer: &Answer) -> Self {
        let outcome = &answer.examination.outcome;
        let diagnosis = answer.examination.diagnoses.first();
        let judgement = outcome.judgement();
        Self {
            pass: diagnosis.and_then(|diagnosis| diagnosis.pass.clone()),
            pattern: diagnosis.and_then(|diagnosis| diagnosis.culprit.pattern()).map(Into::into),
            op: diagnosis.and_then(|diagnosis| diagnosis.op.clone()),
            disputed: diagnosis.and_then(|diagnosis| diagnosis.disputed.clone()),
            expected: answer.expected.clone(),
            actual: answer.actual.clone(),
            compared: judgement.compared,
            inputs: answer.inputs,
            evidence: judgement.basis,
            executed: outcome.executed(),
            ran_on: outcome.ran_on.clone(),
            passes: answer.case.compiled.is_none().then(|| Pipeline(outcome.ran.clone()).to_string()),
            changed: outcome.changed(),
            reason: judgement.reason.map(|reason| reason.summary()),
            site: outcome.site().as_ref().and_then(output::place_of),
            ..Self::without_a_check(file, judgement.verdict, answer.message.clone())
        }
    }

    pub fn of_part(file: &str, part: &Part) -> Self {
        let mut line = match (&part.result, &part.expected_failure) {
            (Ok(answer), _) => Self::of_answer(file, answer),
            (Err(error), None) => Self::of_error(file, error),
            (Err(error), Some(mark)) => {
                let line =
                    Self::without_a_check(file, Verdict::Unsupported, format!("it fails as {mark} expects: {error:#}"));
                Self { reason: Some("the test is expected to fail".into()), ..line }
            }
        };
        line.line = Some(part.line);
        line.function = part.function.clone();
        line.asked = part.passes.clone();
        line.passes.take_if(|_| part.passes.is_none());
        if let Some(pass) = &part.dumped_pass {
            line.passes = Some(format!("--{pass}"));
            line.changed = vec![pass.clone()];
        }
        line.expected_failure = part.expected_failure.clone().filter(|_| line.verdict.is_fault());
        line.known = line.expected_failure.clone();
        if line.verdict == Verdict::Agree && part.passes.as_ref().is_some_and(|passes| passes.0.is_empty()) {
            line.message += "; no pass was given, so only the default lowering was checked";
        }
        line
    }

    /// Takes what the known lists say of its finding. Reduction can show that it only looked like a known fault.
    pub fn label_as(&mut self, finding: &Finding) {
        let earlier = self.may_be.take().or(self.known.take());
        self.known = finding.known.clone().or(self.expected_failure.clone());
        self.may_be = finding.may_be.clone().or(earlier).filter(|_| self.known.is_none());
    }

    /// Adds what a closer look has shown. The message and the numbers stay those of the user's own program.
    pub fn identify(&mut self, finding: &Finding) {
        self.label_as(finding);
        self.disputed = finding.disputed.clone();
        if finding.pattern.is_some() || self.pattern.is_none() {
            self.pattern = finding.pattern.clone();
            self.op = finding.op.clone().or(self.op.take());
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

    /// What tells one of its parts from the others, such as `:12 @f [--cse]`.
    pub fn label_of(&self, part: &Self) -> String {
        let has_several_pipelines = self.parts().iter().any(|part| part.asked.is_some() && part.asked != self.asked);
        let mut label = String::new();
        label.extend(part.line.map(|line| format!(":{line}")));
        label.extend(part.function.as_ref().map(|function| format!(" @{function}")));
        label.extend(
            part.asked
                .as_ref()
                .filter(|_| has_several_pipelines)
                .map(|passes| format!(" [{:.60}]", passes.to_string())),
        );
        label
    }

    pub fn show(&self, common: &Common) {
        for part in self.parts() {
            match part.verdict {
                Verdict::Error => output::note(format_args!("error: {}", part.message)),
                _ if common.json => {}
                _ if self.parts.is_empty() => part.print(&part.file),
                _ => part.print(&format!("{}{}", part.file, self.label_of(part))),
            }
        }
        if common.json {
            output::json(self);
        }
    }

    /// Such as "3 values compared on 1 input by the oracle; changed by canonicalize".
    fn evidence_in_words(&self) -> Option<String> {
        let witness = match self.evidence? {
            Basis::Proof => "the oracle, with a proof for all",
            Basis::Oracle => "the oracle",
            Basis::Native => "native code",
        };
        let changes = match &self.changed[..] {
            _ if self.passes.as_ref().is_none_or(String::is_empty) => String::new(),
            [] => "; no pass changed the IR".into(),
            names => format!("; changed by {}", names.join(", ")),
        };
        let compared = output::counted(self.compared as u64, "value");
        Some(format!("{compared} compared on {} by {witness}{changes}", output::counted(self.inputs as u64, "input")))
    }

    fn print(&self, name: &str) {
        let Self { verdict, message, pass, pattern, op, .. } = self;
        let status = match self.fixed {
            None => "",
            Some(Some(true)) => "fixed: ",
            Some(Some(false)) => "still there: ",
            Some(None) => "cannot tell: ",
        };
        let evidence = self.evidence_in_words();
        if !verdict.is_fault() {
            let evidence = evidence.map(|words| format!(" ({words})")).unwrap_or_default();
            output::line(format_args!("{name}: {status}{verdict}: {message}{evidence}"));
            return output::site(self.site.as_deref());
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
        if let Some(evidence) = evidence {
            output::line(format_args!("  evidence: {evidence}"));
        }
        output::standing(self.known.as_deref(), self.may_be.as_deref(), self.disputed.as_deref());
        if let (Some(dir), None) = (&self.dir, self.fixed) {
            output::line(format_args!("  {dir}"));
        }
    }
}
