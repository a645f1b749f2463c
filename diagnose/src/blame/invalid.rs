//! The culprit of IR that does not verify.

use super::patterns::{Moment, Scene, Sought, only_folds};
use crate::culprit::Culprit;
use crate::probes::{Probed, Reach};
use crate::signature::diagnostic_signature;
use plumb_check::Tools;
use plumb_lowering::{Failure, Ir, Pass};

pub(super) fn culprit(tools: &mut Tools, scene: Scene, complaint: &str) -> Culprit {
    let last_right = match scene.bisect(tools, Sought::InvalidIr) {
        Moment::In(attempt) => return scene.culprit_of(&attempt),
        Moment::After(last_right) => last_right,
    };
    let signature = diagnostic_signature(complaint);
    // Without probes, an op whose result is unused is erased before it is folded.
    for reach in [Reach::Nothing, Reach::Everything] {
        let ir = last_right.as_ref().unwrap_or(scene.before);
        if let Some((probed, line)) = broken_line(tools, scene, ir, reach, &only_folds(), &signature) {
            return Culprit::Folder { op: probed.name_on(line) };
        }
    }
    let broken = broken_line(tools, scene, scene.before, Reach::Nothing, scene.pass, &signature);
    match broken.map_or(Culprit::PASS, |(probed, line)| scene.culprit_on(tools, &probed, line)) {
        Culprit::Pass { op, .. } => Culprit::Pass { op, damage: Some(signature) },
        pattern => pattern,
    }
}

/// The line of the op that the verifier names, if the pass draws a complaint with this signature from it.
fn broken_line(
    tools: &mut Tools,
    scene: Scene,
    ir: &Ir,
    reach: Reach,
    pass: &Pass,
    signature: &str,
) -> Option<(Probed, u32)> {
    let probed = Probed::new(ir.module().ok()?, reach)?;
    let (line, complaint) = match scene.compile_located(tools, &probed.ir, pass) {
        Err(Failure::Invalid(complaint)) => (line_in(&complaint), complaint),
        // It verifies, and yet does not read back. The line that the parser stops on has the op's location.
        Ok(printed) => {
            let complaint = tools.compiler.verify(&printed.afresh(), scene.settings()).err()?.to_string();
            let text = line_in(&complaint).and_then(|line| printed.text().lines().nth((line as usize).checked_sub(1)?));
            let location = text.and_then(|text| text.rsplit_once(&format!("\"{}\"", probed.ir.name())));
            (location.and_then(|(_, place)| line_in(place)), complaint)
        }
        Err(_) => return None,
    };
    (diagnostic_signature(complaint.lines().next()?) == signature).then_some((probed, line.unwrap_or(0)))
}

/// That of `file:line:column`.
fn line_in(place: &str) -> Option<u32> {
    place.split(':').nth(1)?.parse().ok()
}
