//! The culprit of a crash, a hang or a memory error in the compiler, which its stack tells most of.

use super::patterns::Scene;
use crate::culprit::Culprit;
use crate::signature::diagnostic_signature;
use plumb_check::{Tools, Verdict};
use plumb_lowering::Failure;
use plumb_sandbox::{Death, Fate, MemoryError};

/// With a scene, it also looks for the pattern that was running.
pub(super) fn culprit(tools: &mut Tools, scene: Option<Scene>, death: &Death) -> Culprit {
    let by_stack = by_stack(death);
    let is_in_a_dialect = by_stack.is_settled();
    let Some(scene) = scene.filter(|_| !(death.is_hang() || (death.recurses && is_in_a_dialect))) else {
        return by_stack;
    };
    // What dies of IR that was broken before the first pattern is only a victim.
    if let Err(Failure::Invalid(complaint)) = tools.compiler.snapshot(scene.before, scene.pass, 0, scene.settings()) {
        return Culprit::BrokenIr(diagnostic_signature(&complaint));
    }
    if !is_in_a_dialect
        && let Err(Failure::Died { attempt: Some(attempt), .. }) =
            tools.compiler.trace(scene.before, scene.pass, scene.settings())
    {
        return scene.culprit_of(&attempt);
    }
    by_stack
}

fn by_stack(death: &Death) -> Culprit {
    // The verifier and the printer only stumble over what the pass has left dangling, on whichever op comes first.
    let is_victim = |frame: &String| frame.contains("::verify") || frame.contains("AsmPrinter");
    if death.complaint.is_none() && !death.is_hang() && death.frames.iter().any(is_victim) {
        return Culprit::Crash { function: None, place: Some("dangling".into()) };
    }
    let innermost = death.frames.iter().find(|frame| !frame.starts_with("llvm::")).or(death.frames.first());
    let (function, frame) = match death.fate {
        _ if death.recurses => (death.frames.iter().find(|frame| in_dialect(frame)), innermost),
        Fate::OutOfTime(_) => (stuck_in(&death.frames), None),
        _ => (innermost.filter(|frame| in_dialect(frame)), innermost),
    };
    Culprit::Crash {
        function: function.cloned(),
        place: death.complaint.as_deref().map(without_particulars).or(frame.cloned()),
    }
}

/// What a failed assertion or a fatal error says in every build and of every program.
fn without_particulars(complaint: &str) -> String {
    // An assertion begins with its file and its function.
    let complaint = complaint.find("Assertion").map_or(complaint, |start| &complaint[start..]);
    // Of a dump of one of LLVM's nodes, only the operation is the same from program to program.
    let node = complaint.split_once(" = ").filter(|_| complaint.contains("Cannot select"));
    let operation = node.and_then(|(_, node)| node.split([' ', '<']).next());
    operation.unwrap_or(complaint).chars().filter(|c| !c.is_ascii_digit()).take(120).collect()
}

/// What the pass has called and that does not return, unless that is a driver which only calls the pass's code again.
fn stuck_in(frames: &[String]) -> Option<&String> {
    let pass = frames.iter().position(|frame| frame.contains("OpToOpPassAdaptor"))?;
    let called = frames[..pass].iter().rfind(|frame| !frame.starts_with("llvm::") && !frame.contains("MLIRContext"))?;
    Some(called).filter(|frame| !["apply", "walk"].iter().any(|driver| frame.contains(driver)))
}

/// A dialect's own function, such as `mlir::memref::SubViewOp::verify`, says more than its caller does.
fn in_dialect(frame: &str) -> bool {
    frame.strip_prefix("mlir::").and_then(|rest| rest.split_once("::")).is_some_and(|(namespace, _)| {
        let is_cased = |case: fn(&char) -> bool| namespace.chars().all(|c| case(&c) || c == '_');
        namespace != "detail" && (is_cased(char::is_ascii_lowercase) || is_cased(char::is_ascii_uppercase))
    })
}

/// Of the errors of one step, the one with a dialect's own function near the top of its stack. Their order is luck.
pub(super) fn most_telling<'e>(errors: &'e [MemoryError], step: Option<&str>) -> (&'e MemoryError, Culprit) {
    let culprit = |error: &MemoryError| Culprit::MemoryError {
        function: error.frames.iter().take(4).find(|frame| in_dialect(frame)).cloned(),
        frame: error.frames.iter().find(|frame| frame.starts_with("mlir::")).cloned(),
    };
    let rank = |error: &&MemoryError| (!culprit(error).is_settled(), culprit(error).id(Verdict::UninitRead, step));
    let error = errors.iter().min_by_key(rank).unwrap_or(&errors[0]);
    (error, culprit(error))
}
