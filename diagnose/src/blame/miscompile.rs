//! The culprit of IR that means something else.

use super::parting::{self, Parting, Way};
use super::patterns::{Moment, Scene, Sought, only_folds};
use super::{Blamed, ranges};
use crate::culprit::Culprit;
use crate::probes::{Probed, Reach};
use plumb_check::Tools;
use plumb_lowering::{Form, Ir, Pass, has_kernels};

pub(super) fn culprit(tools: &mut Tools, scene: Scene) -> Blamed {
    let blamed = where_it_shows(tools, scene);
    Blamed { root: ranges::culprit(tools, scene).or(blamed.root), ..blamed }
}

/// `vector.mask` only hands its mask to the op inside it.
fn masked_op(probed: &Probed, line: u32) -> Option<String> {
    let mask = probed.op_on(line).filter(|op| &*op.name == "vector.mask")?;
    Some(mask.blocks().next()?.ops.split_last()?.1.first()?.name.to_string())
}

fn where_it_shows(tools: &mut Tools, scene: Scene) -> Blamed {
    let last_right = match scene.bisect(tools, Sought::WrongIr) {
        Moment::In(attempt) => {
            // The explanation gives a line of the source, and so takes locations.
            let explains = scene.settings().form == Form::Located;
            let parting = explains.then(|| find_parting(tools, scene, scene.before, scene.pass)).flatten();
            let way = parting.map(|(_, parting)| parting.way);
            return Blamed { culprit: scene.culprit_of(&attempt), root: None, way };
        }
        Moment::After(last_right) => last_right,
    };
    let folded = find_parting(tools, scene, last_right.as_ref().unwrap_or(scene.before), &only_folds());
    let own = find_parting(tools, scene, scene.before, scene.pass);
    // Folding may have a fault of its own on this program, which is not the one that a pass without patterns has.
    let site = |(probed, parting): &(Probed, Parting)| probed.site(parting.line);
    let folded =
        folded.filter(|folded| last_right.is_some() || own.as_ref().is_none_or(|own| site(own) == site(folded)));
    if let Some((probed, parting)) = folded {
        return Blamed {
            culprit: Culprit::Folder { op: probed.name_on(parting.line) },
            root: masked_op(&probed, parting.line).map(|op| Culprit::Folder { op: Some(op) }),
            way: Some(parting.way),
        };
    }
    let Some((probed, parting)) = own else { return Culprit::PASS.into() };
    let culprit = match (scene.culprit_on(tools, &probed, parting.line), &parting.way) {
        (Culprit::Pass { op, .. }, Way::Speculated) => Culprit::Speculated { op },
        (Culprit::Pass { op, .. }, Way::Damaged(damage)) => Culprit::Pass { op, damage: Some(damage.clone()) },
        (culprit, _) => culprit,
    };
    let root = match (&culprit, masked_op(&probed, parting.line)) {
        (Culprit::Pattern { name, is_conversion, .. }, Some(op)) => {
            Some(Culprit::Pattern { name: name.clone(), op, is_conversion: *is_conversion })
        }
        _ => None,
    };
    Blamed { culprit, root, way: Some(parting.way) }
}

/// Where the runs before and after a pass part. Probes can keep a pass from doing it, so ever fewer are tried.
fn find_parting(tools: &mut Tools, scene: Scene, ir: &Ir, pass: &Pass) -> Option<(Probed, Parting)> {
    let module = ir.module().ok()?;
    let has_kernels = has_kernels(module);
    [Reach::Everything, Reach::Scalars, Reach::Nothing].into_iter().find_map(|reach| {
        let probed = Probed::new(module, reach)?;
        let after = Some(scene.judge_probed(scene.compile_located(tools, &probed.ir, pass).ok()?))
            .filter(|after| after.looks_wrong())?;
        let (wrong, compiled) = after.observations.first().zip(after.ir.module().ok())?;
        if let Some(parting) = parting::at_a_lost_barrier(&probed, wrong) {
            return Some((probed, parting));
        }
        // In a kernel, a value that differs before a promise is broken may well be one that nothing observes.
        if let Some(poison) = wrong.poison().filter(|poison| has_kernels && poison.flag.is_some()) {
            return Some((
                probed,
                Parting { line: poison.site.loc.line, way: Way::Damaged(poison.reason.signature()) },
            ));
        }
        let by_lines =
            (reach == Reach::Nothing && has_kernels).then(|| parting::by_lines(scene, &probed, compiled)).flatten();
        let by_probes = || {
            parting::by_probes(&probed, scene.judge_probed(probed.ir.clone()).observations.first()?, wrong, compiled)
        };
        by_lines.or_else(by_probes).map(|parting| (probed, parting))
    })
}
