//! The ops that one piece of a compiler handles alike, and the patterns that are written once for each of them.

use regex_lite::Regex;
use std::sync::LazyLock;

/// The ops of one line differ in a sign, or in which way a comparison goes. Each goes by the first.
const ARITHMETIC: [&str; 21] = [
    "addi subi",
    "addf subf",
    "add sub",
    "divsi divui",
    "divs divu",
    "remsi remui",
    "rems remu",
    "ceildivsi ceildivui",
    "ceildivs ceildivu",
    "shli shrsi shrui",
    "shl shrs shru",
    "minsi minui maxsi maxui",
    "mins minu maxs maxu",
    "minimumf maximumf",
    "minnumf maxnumf",
    "minimum maximum",
    "extsi extui",
    "index_cast index_castui",
    "sitofp uitofp",
    "fptosi fptoui",
    "mulsi_extended mului_extended",
];

/// These have a folder each, but a pattern for one is mostly a copy of that for the other. The first word of a line may
/// be just a name for the rest.
const COUNTERPARTS: [&str; 12] = [
    "access load store",
    "vector_load vector_store",
    "transfer transfer_read transfer_write",
    "maskedload maskedstore",
    "expandload compressstore",
    "gather scatter",
    "raw_buffer_load raw_buffer_store",
    "map apply min max",
    "alloc alloca",
    "reshaping expand_shape collapse_shape",
    "insert_slice parallel_insert_slice",
    "reduce_min reduce_max",
];

/// The words by which the names of the patterns for such ops differ.
const WORDS_FOR_SIBLINGS: [&str; 12] =
    ["Load", "Store", "Read", "Write", "Apply", "Min", "Max", "Minimum", "Maximum", "Add", "Sub", "Op"];

fn among(lines: &[&str], op: &str) -> Option<String> {
    let (dialect, name) = op.split_once('.')?;
    let line = lines.iter().find(|line| line.split(' ').any(|member| member == name))?;
    Some(format!("{dialect}.{}", line.split(' ').next()?))
}

pub(crate) fn is_arithmetic(op: &str) -> bool {
    ["arith.", "math.", "index."].iter().any(|dialect| op.starts_with(dialect))
}

/// What stands for an op and for those that share its folder's logic.
pub(crate) fn arithmetic_family(op: &str) -> String {
    among(&ARITHMETIC, op).unwrap_or_else(|| op.into())
}

/// What stands for an op and for those that a pattern or a pass treats as it does that op.
pub(crate) fn family(op: &str) -> String {
    let has_any = |parts: &[&str]| op.starts_with("linalg.") && parts.iter().any(|part| op.contains(part));
    if has_any(&["conv", "pooling"]) {
        "linalg.convolution".into()
    } else if has_any(&["matmul", "matvec", "vecmat", "dot", "mmt4d", "contract"]) {
        "linalg.contraction".into()
    } else {
        among(&COUNTERPARTS, op).unwrap_or_else(|| arithmetic_family(op))
    }
}

/// A pattern's name and the family of its op, with nothing that tells siblings apart.
pub(crate) fn pattern_family(pattern: &str, op: &str) -> [String; 2] {
    // Capitals that stand alone are a type, a sign or a side, as in `SubILHS` and `IndexCastUI`.
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]?[a-z][a-z0-9]*").expect("it is well-formed"));
    let template = pattern.split('<').next().unwrap_or(pattern);
    let words: Vec<&str> = WORD.find_iter(template).map(|word| word.as_str()).collect();
    let (_, name) = op.split_once('.').unwrap_or_default();
    let names_the_op = words.iter().any(|word| name.starts_with(&format!("{:.3}", word.to_lowercase())));
    let takes_any_arithmetic = is_arithmetic(op) && !names_the_op;
    let stem: String = match template.rsplit_once("::") {
        // It has no name but its op's and its purpose.
        Some((owner, purpose)) if owner == op => purpose.into(),
        _ => words.into_iter().filter(|word| !WORDS_FOR_SIBLINGS.contains(word)).collect(),
    };
    [stem, if takes_any_arithmetic { "arithmetic".into() } else { family(op) }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copies_of_a_pattern_are_one_family_and_its_other_ops_are_not() {
        let are_alike = |[a, b]: [[&str; 2]; 2]| pattern_family(a[0], a[1]) == pattern_family(b[0], b[1]);
        assert!(are_alike([["HoistLoadOp", "memref.load"], ["HoistStoreOp", "memref.store"]]));
        assert!(are_alike([["AddIMergeLHS", "arith.addi"], ["SubIRHSMerge", "arith.subi"]]));
        assert!(are_alike([["Widen<MulFOp>", "arith.mulf"], ["Widen<SqrtOp>", "math.sqrt"]]));
        assert!(!are_alike([["HoistLoadOp", "memref.load"], ["HoistLoadOp", "vector.load"]]));
        assert!(!are_alike([["Tile", "linalg.conv_1d"], ["Tile", "tensor.pad"]]));
        assert!(!are_alike([["math.ceil::expand", "math.ceil"], ["math.round::expand", "math.round"]]));
    }
}
