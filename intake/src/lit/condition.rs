//! lit's boolean expressions of features, such as `asserts && !(target={{arm.*}} || system-windows)`.

use crate::error::{Problem, quoted};
use regex_lite::RegexBuilder;

const MAX_NESTING: usize = 64;
const MAX_REGEX_BYTES: usize = 16 << 10;

/// How much work an expression may take, in bytes.
pub(super) fn cost(text: &str) -> usize {
    text.len() + text.matches("{{").count() * MAX_REGEX_BYTES
}

/// The value of each expression in a list with commas.
pub(super) fn evaluate_list(text: &str, features: &[&str]) -> Result<Vec<bool>, Problem> {
    let mut parser = Parser { rest: text, features, depth: 0 };
    let mut values = Vec::new();
    while !parser.rest.trim_start().is_empty() {
        let malformed = || Problem::Condition(quoted(text));
        values.push(parser.or().ok_or_else(malformed)?);
        if !parser.eat(",") && !parser.rest.is_empty() {
            return Err(malformed());
        }
    }
    Ok(values)
}

pub(super) fn evaluate(text: &str, features: &[&str]) -> Result<bool, Problem> {
    match evaluate_list(text, features)?[..] {
        [value] => Ok(value),
        _ => Err(Problem::Condition(quoted(text))),
    }
}

/// Each rule gives the value of what it has read, or `None` if that is malformed.
struct Parser<'t> {
    rest: &'t str,
    features: &'t [&'t str],
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn or(&mut self) -> Option<bool> {
        let mut value = self.and()?;
        while self.eat("||") {
            value |= self.and()?;
        }
        Some(value)
    }

    fn and(&mut self) -> Option<bool> {
        let mut value = self.not()?;
        while self.eat("&&") {
            value &= self.not()?;
        }
        Some(value)
    }

    fn not(&mut self) -> Option<bool> {
        let mut is_negated = false;
        while self.eat("!") {
            is_negated = !is_negated;
        }
        if !self.eat("(") {
            return Some(self.feature()? != is_negated);
        }
        if self.depth == MAX_NESTING {
            return None;
        }
        self.depth += 1;
        let value = self.or()?;
        self.depth -= 1;
        self.eat(")").then_some(value != is_negated)
    }

    /// A name, in which parts between `{{` and `}}` are regular expressions.
    fn feature(&mut self) -> Option<bool> {
        let start = self.rest;
        let mut pattern = String::new();
        loop {
            let is_plain = |character: char| character.is_ascii_alphanumeric() || "-+=._".contains(character);
            let tail = self.rest.trim_start_matches(is_plain);
            pattern += &regex_lite::escape(&self.rest[..self.rest.len() - tail.len()]);
            self.rest = tail;
            let Some(regex) = tail.strip_prefix("{{") else { break };
            let (regex, tail) = regex.split_once("}}")?;
            pattern += &format!("(?:{regex})");
            self.rest = tail;
        }
        match &start[..start.len() - self.rest.len()] {
            "" => None,
            "true" => Some(true),
            name if !name.contains("{{") => Some(self.features.contains(&name)),
            _ => {
                let regex = RegexBuilder::new(&format!("^{pattern}$")).size_limit(MAX_REGEX_BYTES).build().ok()?;
                Some(self.features.iter().any(|feature| regex.is_match(feature)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FEATURES: [&str; 2] = ["asserts", "target=x86_64-linux"];

    #[test]
    fn evaluates_with_the_usual_precedence() {
        let list = "asserts || a && b, (asserts || a) && b, !a && !!true, target={{x86.*|arm}}-linux, target={{x86}}";
        assert_eq!(evaluate_list(list, &FEATURES), Ok(vec![true, false, true, true, false]));
    }

    #[test]
    fn refuses_what_is_malformed() {
        for text in ["", "a b", "a &&", "(a", "a)", "{{a", "{{(}}", "a, b", &"(".repeat(100_000)] {
            assert!(evaluate(text, &FEATURES).is_err(), "{text}");
        }
    }
}
