//! How far generated programs reach: how often each pass changes one, and how many planted faults they show.

mod planting;

use plumb_check::Tools;
use plumb_generator::{TestCase, config_for};
use plumb_lowering::{Toolchain, renumbered};
use std::collections::BTreeMap;

const CASES: u64 = 12_000;
const PLANTED_FAULTS: usize = 1_000;

fn main() {
    let toolchain = Toolchain::locate(None).unwrap();
    let mut tools = Tools::new(&toolchain).unwrap();
    let (config, mut tallies) = (
        config_for(&toolchain, &mut *tools.compiler, &Default::default()).unwrap(),
        BTreeMap::<String, [u32; 2]>::new(),
    );
    for case in (0..CASES).map(|number| TestCase::numbered(1, number, &config)) {
        let Ok(mut module) = tools.read(case.program.to_string().as_bytes(), "case") else { continue };
        for pass in &case.plan.optimizations {
            let [given, changed] = tallies.entry(pass.name.clone()).or_default();
            // A few hundred tell enough.
            if *given >= 300 && std::ptr::eq(pass, &case.plan.optimizations[case.plan.optimizations.len() - 1]) {
                break;
            }
            let Some(after) = tools.compile(&module, pass) else { break };
            *given += 1;
            let [was, is] = [&module, &after].map(|module| renumbered(&mut *tools.compiler, &module.to_string()));
            *changed += u32::from(was != is);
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
    for (kind, [planted, noticed]) in planting::plant(&mut tools, PLANTED_FAULTS) {
        println!("{kind}: {noticed} of {planted} noticed");
    }
}
