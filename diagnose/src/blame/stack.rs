//! The pass after which a program needs more stack than native code has.

use crate::culprit::Culprit;
use crate::diagnosis::Diagnosis;
use plumb_check::{Difference, Fault, Step, Symptom, Tools};
use plumb_lowering::Ir;

/// What a program's main thread gets on Linux.
const STACK_BYTES: u64 = 8 << 20;

/// `None` unless native code has died, and some pass has taken the program's use of the stack beyond what there is.
pub(super) fn overflow(tools: &mut Tools, fault: &Fault) -> Option<Diagnosis> {
    let (Step::Native(_), Symptom::BackendDiffers(Difference::Died(_))) = (&fault.step, &fault.witness.symptom) else {
        return None;
    };
    let reference = &fault.reference;
    let at_first = reference.observations.first()?.details.most_stack_bytes;
    let mut ir = Ir::of(&reference.program);
    for pass in fault.passes.0.iter().take_while(|_| at_first < STACK_BYTES) {
        ir = tools.compiler.compile(&ir, std::slice::from_ref(pass), &reference.settings).ok()?;
        let bytes = reference.judge(ir.clone(), fault.demands).observations.first()?.details.most_stack_bytes;
        if bytes >= STACK_BYTES {
            let message =
                format!("{fault}. After the pass it takes {} KiB of stack, not {} KiB", bytes >> 10, at_first >> 10);
            let culprit = Culprit::Pass { op: None, damage: Some("stack".into()) };
            let diagnosis = Diagnosis::new(fault.verdict(), Some(&pass.name), culprit, message);
            return Some(Diagnosis { effect: "makes the program overflow its stack".into(), ..diagnosis });
        }
    }
    None
}
