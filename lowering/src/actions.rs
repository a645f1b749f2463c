//! What MLIR's actions tell of rewrite patterns, whichever driver sees them.

/// The actions that are under way.
pub(crate) struct Nesting {
    tags: Vec<Kind>,
    announces_conversions: bool,
}

#[derive(PartialEq)]
enum Kind {
    /// The IR is not whole within it.
    Rewrite,
    Greedy,
    Other,
}

impl Nesting {
    pub fn new(announces_conversions: bool) -> Self {
        Self { tags: Vec::new(), announces_conversions }
    }

    /// Says whether the IR is whole before and after this action. `name` is its tag or its description.
    pub fn enter(&mut self, name: &str) -> bool {
        let is_whole =
            !self.tags.contains(&Kind::Rewrite) && (self.announces_conversions || self.tags.contains(&Kind::Greedy));
        self.tags.push(match name {
            _ if ["apply-pattern", "apply-conversion"].iter().any(|tag| name.starts_with(tag)) => Kind::Rewrite,
            _ if name.starts_with("Greedy") || name.starts_with("walk-and-apply") => Kind::Greedy,
            _ => Kind::Other,
        });
        is_whole
    }

    pub fn leave(&mut self) {
        self.tags.pop();
    }
}

/// `(anonymous namespace)::Fold<mlir::scf::ForOp>` becomes `Fold<ForOp>`, whichever compiler spelled it.
pub(crate) fn without_namespaces(name: &str) -> String {
    let name =
        name.replace("(anonymous namespace)", "anonymous").replace("{anonymous}", "anonymous").replace("> >", ">>");
    let mut short = String::new();
    for (position, part) in name.split("::").enumerate() {
        if position > 0 {
            short.truncate(short.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len());
        }
        short.push_str(part);
    }
    short
}

/// Whether the pattern is a plain function, and so has no class to be named by.
pub fn is_nameless(pattern: &str) -> bool {
    pattern.is_empty() || pattern.contains("FnPattern")
}

/// What a summary calls a pattern that was tried on this op.
pub(crate) fn name_of_pattern(class: &str, op: &str) -> String {
    if is_nameless(class) { format!("a function for {op}") } else { without_namespaces(class) }
}

#[cfg(test)]
mod tests {
    use super::without_namespaces;

    #[test]
    fn pattern_names_do_not_depend_on_the_compiler_that_built_mlir() {
        let clang = "(anonymous namespace)::Fold<mlir::scf::ForOp, mlir::Wrap<mlir::arith::AddIOp>>";
        let gcc = "{anonymous}::Fold<mlir::scf::ForOp, mlir::Wrap<mlir::arith::AddIOp> >";
        assert_eq!(without_namespaces(clang), "Fold<ForOp, Wrap<AddIOp>>");
        assert_eq!(without_namespaces(gcc), "Fold<ForOp, Wrap<AddIOp>>");
    }
}
