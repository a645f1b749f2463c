//! What stays the same in a symptom from one program to the next.

use plumb_check::{Difference, Symptom};

/// The first few words of a tool's diagnostic that do not depend on the program: no place, no numbers, nothing in quotes.
///
/// A diagnostic is all that MLIR, `spirv-val` or valgrind tell of the kind of an error.
pub fn diagnostic_signature(diagnostic: &str) -> String {
    let unquoted: String = diagnostic_text(diagnostic).split(['\'', '`']).step_by(2).collect();
    let is_plain = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    unquoted.split(' ').filter(is_plain).take(6).collect::<Vec<_>>().join(" ")
}

/// A diagnostic without its place.
pub(crate) fn diagnostic_text(diagnostic: &str) -> &str {
    let is_place =
        |end: &usize| diagnostic[..*end].rsplitn(3, ':').filter(|part| part.parse::<u32>().is_ok()).count() == 2;
    diagnostic.match_indices(": ").map(|found| found.0).find(is_place).map_or(diagnostic, |end| &diagnostic[end + 2..])
}

/// It tells apart the symptoms of one verdict. Findings store it.
pub(crate) fn symptom_signature(symptom: &Symptom) -> String {
    let of_difference = |difference: &Difference| match difference {
        Difference::Printed { .. } => "number",
        Difference::OutputLength { .. } => "length",
        Difference::Call { .. } => "call",
        Difference::Result { .. } => "result",
        Difference::Buffer { .. } => "buffer",
        Difference::Died(_) => "death",
        Difference::OnDevice(_) => "device",
    };
    match symptom {
        Symptom::Differs(difference) | Symptom::BackendDiffers(difference) => of_difference(difference).into(),
        Symptom::Runaway { .. } => "runaway".into(),
        Symptom::Undefined(stop) | Symptom::Uninitialized(stop, _) => stop.signature().unwrap_or_default(),
        Symptom::InvalidIr(diagnostic) | Symptom::InvalidSpirv(diagnostic) => diagnostic_signature(diagnostic),
        Symptom::Leaks(_)
        | Symptom::ProgramMemoryError(_)
        | Symptom::KernelMemoryError(_)
        | Symptom::CompilerMemoryError(_)
        | Symptom::CompilerDied(_) => String::new(),
    }
}
