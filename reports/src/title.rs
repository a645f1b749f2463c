//! One line on what is wrong, and the dialect under which upstream files it.

use crate::writeup::code;
use plumb_diagnose::{Circumstance, Culprit, Diagnosis, circumstances};
use plumb_lowering::Property;

/// A title names so many of the things that the reduced program cannot do without.
const CIRCUMSTANCES: usize = 2;

/// The words of a pass's name that say whose it is.
const OWNERS: [(&str, &str); 27] = [
    ("affine", "affine"),
    ("amdgpu", "amdgpu"),
    ("arith", "arith"),
    ("async", "async"),
    ("buffer", "bufferization"),
    ("bufferization", "bufferization"),
    ("bufferize", "bufferization"),
    ("buffers", "bufferization"),
    ("cf", "cf"),
    ("complex", "complex"),
    ("func", "func"),
    ("gpu", "gpu"),
    ("index", "index"),
    ("linalg", "linalg"),
    ("llvm", "llvm"),
    ("math", "math"),
    ("memref", "memref"),
    ("memrefs", "memref"),
    ("nvgpu", "nvgpu"),
    ("quant", "quant"),
    ("scf", "scf"),
    ("shape", "shape"),
    ("sparsification", "sparse"),
    ("spirv", "spirv"),
    ("tensor", "tensor"),
    ("tosa", "tosa"),
    ("vector", "vector"),
];

/// Such as "`LoadOpLowering` in `--convert-to-llvm` gives … where that does not hold, with a negative stride".
pub(crate) fn what_is_wrong(fault: &Diagnosis, is_reduced: bool) -> String {
    let mut title = format!("{} {}", culprit(fault), fault.effect.replace(['\n', '\r'], " "));
    if let Some(op) = fault.op.as_deref().map(code).filter(|op| !title.contains(op)) {
        title += &format!(", on {op}");
    }
    let conditions: Vec<&str> = if is_reduced { of_its_program(fault) } else { Vec::new() }
        .into_iter()
        .take(CIRCUMSTANCES)
        .map(Circumstance::phrase)
        .collect();
    if conditions.is_empty() { title } else { format!("{title}, with {}", conditions.join(" and ")) }
}

/// From the most telling on.
pub(crate) fn of_its_program(fault: &Diagnosis) -> Vec<Circumstance> {
    let program =
        fault.before.as_ref().filter(|_| fault.source_ran && fault.is_in_a_pass()).and_then(|ir| ir.module().ok());
    program.into_iter().flat_map(circumstances).collect()
}

fn culprit(fault: &Diagnosis) -> String {
    let pass = fault.pass.as_ref().map(|name| match fault.faulty_pass() {
        Some(pass) if pass.has(Property::NeedsSchedule) => "a schedule".into(),
        Some(pass) => {
            code(&format!("--{name}{}", pass.switches().iter().map(|own| format!("={own}")).collect::<String>()))
        }
        None => code(name),
    });
    let step = fault.op.as_deref().filter(|op| op.starts_with("transform."));
    match (&fault.culprit, pass) {
        (Culprit::Pattern { name, .. }, Some(pass)) => {
            format!("{} in {pass}", code(name.split('<').next().unwrap_or(name)))
        }
        (Culprit::Folder { op: Some(op) }, _) => format!("The folder of {}", code(op)),
        (Culprit::Folder { .. }, Some(pass)) => format!("A folder in {pass}"),
        (Culprit::Range { .. }, _) => "The integer range analysis".into(),
        (Culprit::Runtime { function }, _) => format!("{} in the runtime library", code(function)),
        (Culprit::Device(_), _) => "The device's compiler".into(),
        (Culprit::External(_), _) => "The compiler".into(),
        _ if fault.pass.as_deref() == Some(plumb_check::VALIDATION) => "The lowering to SPIR-V".into(),
        (_, Some(pass)) => step.map_or(pass.replacen("a schedule", "A schedule", 1), code),
        (_, None) => "Code generation".into(),
    }
}

/// That of the pass, or the one that it converts from. A pass of no dialect runs the patterns and the folders of the op's.
pub(crate) fn owner(fault: &Diagnosis) -> Option<&str> {
    let words = fault.pass.iter().flat_map(|pass| pass.split('-').take_while(|&word| word != "to"));
    let of_the_pass = { words }.find_map(|word| OWNERS.iter().find(|owner| owner.0 == word)).map(|owner| owner.1);
    let of_the_op = fault.op.as_deref().and_then(|op| match op.split('.').collect::<Vec<_>>()[..] {
        ["transform", "structured", ..] => Some("linalg"),
        ["transform", "loop", ..] => Some("scf"),
        ["transform", "apply_patterns", dialect, _, ..] | ["transform", dialect, _, ..] | [dialect, _, ..] => {
            Some(dialect)
        }
        _ => None,
    });
    let owner = match fault.culprit {
        Culprit::Folder { .. } | Culprit::Range { .. } | Culprit::Speculated { .. } => of_the_op.or(of_the_pass),
        Culprit::Runtime { .. } => Some("ExecutionEngine"),
        Culprit::Pass { .. } | Culprit::Unjudged
            if !fault.op.as_ref().is_some_and(|op| op.starts_with("transform.")) =>
        {
            of_the_pass
        }
        _ => of_the_pass.or(of_the_op),
    };
    owner.filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}
