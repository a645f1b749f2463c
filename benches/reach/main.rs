//! How far generated programs reach: how often each pass changes one, and how many planted faults they show.

mod planting;

use plumb_check::Checker;
use plumb_generator::Case;
use plumb_lowering::Toolchain;
use std::collections::BTreeMap;

const CASES: u64 = 12_000;
const PLANTED_FAULTS: usize = 1_000;

fn main() {
    let mut checker = Checker::new(&Toolchain::locate(None).unwrap()).unwrap();
    let (config, mut tallies) = (checker.config(&Default::default()).unwrap(), BTreeMap::<String, [u32; 2]>::new());
    for case in (0..CASES).map(|number| Case::numbered(1, number, &config)) {
        let Ok(mut module) = checker.read(case.program.to_string().as_bytes(), "case") else { continue };
        for pass in &case.plan.optimizations {
            let [given, changed] = tallies.entry(pass.name.clone()).or_default();
            // A few hundred tell enough.
            if *given >= 300 && std::ptr::eq(pass, &case.plan.optimizations[case.plan.optimizations.len() - 1]) {
                break;
            }
            let Some(after) = checker.compile(&module, pass) else { break };
            *given += 1;
            *changed += u32::from(checker.renumbered(&after.to_string()) != checker.renumbered(&module.to_string()));
            module = after;
        }
    }
    let share = |[given, changed]: [u32; 2]| 100.0 * f64::from(changed) / f64::from(given.max(1));
    tallies.iter().for_each(|(pass, &tally)| println!("{pass:50} changes {:5.1}% of {}", share(tally), tally[0]));
    println!(
        "{} of {} passes change 5% or more",
        tallies.values().filter(|&&tally| share(tally) >= 5.0).count(),
        tallies.len()
    );
    for (kind, [planted, noticed]) in planting::plant(&mut checker, PLANTED_FAULTS) {
        println!("{kind}: {noticed} of {planted} noticed");
    }
}
