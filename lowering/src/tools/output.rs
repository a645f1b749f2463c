//! Reading what an `*-opt` tool prints.

use crate::actions::{Nesting, without_namespaces};
use crate::cost::{Cost, PARSING};
use crate::failure::Attempt;
use crate::pipeline::Pass;
use std::collections::HashMap;

/// For each pass, its options, and the values of those that take only some.
#[derive(Default)]
pub(super) struct Help(HashMap<String, HashMap<String, Vec<String>>>);

impl Help {
    /// A pass is indented by six, its options by eight, and their values begin with `=`.
    pub fn read(text: &str) -> Self {
        let (mut help, mut pass, mut option) = (Self::default(), None, None);
        for line in text.lines().skip_while(|line| line.trim() != "Passes:") {
            let word = line.split_whitespace().next().unwrap_or_default();
            let name = word.trim_start_matches(['-', '=']).split(['=', '[']).next().unwrap_or_default().to_owned();
            match (line.len() - line.trim_start().len(), word.starts_with("--")) {
                (6, true) => pass = Some(help.0.entry(name).or_default()),
                (8, true) => {
                    option = pass.as_mut().map(|options| options.insert(name.clone(), Vec::new())).map(|_| name)
                }
                (_, true) => pass = None,
                _ if word.starts_with('=') => {
                    pass.as_mut()
                        .zip(option.as_ref())
                        .and_then(|(options, option)| options.get_mut(option))
                        .into_iter()
                        .for_each(|values| values.push(name.clone()));
                }
                _ => {}
            }
        }
        help
    }

    /// `None` if the tool has not listed its passes.
    pub fn lists(&self, pass: &Pass) -> Option<bool> {
        let takes = |options: &HashMap<String, Vec<String>>| {
            pass.options.split_whitespace().all(|word| {
                let (name, value) = word.split_once('=').unwrap_or((word, ""));
                options.get(name).is_some_and(|values| values.is_empty() || values.iter().any(|own| own == value))
            })
        };
        (!self.0.is_empty()).then(|| self.0.get(&pass.name).is_some_and(takes))
    }
}

/// The first few errors, one to a line, as the C API words them.
pub(super) fn diagnostics(stderr: &str, name: &str) -> String {
    let errors = stderr.lines().filter(|line| line.contains("error: ")).take(5);
    let errors: Vec<String> = errors.map(|line| line.replacen("<stdin>", name, 1).replacen("error: ", "", 1)).collect();
    if errors.is_empty() {
        stderr.lines().find(|line| !line.trim().is_empty()).unwrap_or("it gave no reason").into()
    } else {
        errors.join("\n")
    }
}

/// The parser and the passes in the tree of `--mlir-timing`, whose rows are such as `0.0004 (  4.5%)  Inliner`.
pub(super) fn timing(stderr: &str) -> Cost {
    // A pass's time includes that of the rows below it. A nested pipeline is only a heading.
    let (mut cost, mut counted_depth) = (Cost::default(), usize::MAX);
    for (numbers, name) in stderr.lines().filter_map(|line| line.rsplit_once("%)")) {
        let (depth, name) = (name.len() - name.trim_start().len(), name.trim());
        if depth > counted_depth {
            continue;
        }
        counted_depth = if name.contains("Pipeline") { usize::MAX } else { depth };
        let seconds = numbers.split_whitespace().next().and_then(|seconds| seconds.parse().ok());
        if let Some(seconds) =
            seconds.filter(|_| counted_depth == depth && !["Output", "Rest", "Total"].contains(&name))
        {
            cost.add(if name == "Parser" { PARSING } else { name }, seconds);
        }
    }
    cost
}

/// The patterns in the log of `--log-actions-to`, with ops printed in generic form and with their locations.
pub(super) fn attempts(log: &str, announces_conversions: bool) -> Vec<Attempt> {
    let (mut nesting, mut attempts) = (Nesting::new(announces_conversions), Vec::new());
    for line in log.lines().filter_map(|line| Some(line.strip_prefix("[thread ")?.split_once("] ")?.1)) {
        let Some((_, action)) = line.split_once("Action ").filter(|_| line.starts_with("begins")) else {
            nesting.leave();
            continue;
        };
        let self_contained = nesting.enter(action.trim_start_matches('`'));
        let attempt = || {
            let named = action.strip_prefix("`apply-pattern pattern: ")?;
            let (pattern, op) = named
                .split_at([" (%", " (\""].iter().filter_map(|start| named.find(start)).min().unwrap_or(named.len()));
            let line = op.rsplit_once("\"<stdin>\":").and_then(|(_, place)| place.split(':').next()?.parse().ok());
            let op = op.split('"').nth(1).unwrap_or_default().into();
            Some(Attempt { pattern: without_namespaces(pattern), op, line: line.unwrap_or(0), self_contained })
        };
        attempts.extend(attempt());
    }
    attempts
}

/// The same IR without its locations.
pub(super) fn without_locations(ir: &str) -> String {
    let (mut kept, mut rest, mut depth) = (String::with_capacity(ir.len()), ir, 0);
    while let Some(start) = rest.find(['"', '(', ')']) {
        let (before, mark) = (&rest[..start], &rest[start..]);
        let mut is_escaped = false;
        let closes = |c: char| {
            let closes = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            closes
        };
        let length = mark.strip_prefix('"').map_or(1, |text| text.find(closes).map_or(mark.len(), |end| end + 2));
        match (depth, &mark[..1], before.strip_suffix(" loc")) {
            (0, "(", Some(before)) if !before.ends_with('=') => {
                kept += before;
                depth = 1;
            }
            (0, ..) => kept += &rest[..start + length],
            (_, "(", _) => depth += 1,
            (_, ")", _) => depth -= 1,
            _ => {}
        }
        rest = &mark[length..];
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn locations_go_and_strings_stay() {
        let located = r#"^bb0(%a: i1 loc("a)\"":1:2)): "x"() {s = " loc(", l = loc(unknown)} : () -> () loc(fused[callsite("f" at "g")])"#;
        assert_eq!(
            super::without_locations(located),
            r#"^bb0(%a: i1): "x"() {s = " loc(", l = loc(unknown)} : () -> ()"#
        );
    }
}
