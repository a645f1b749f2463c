//! What each op means, and when it is undefined. `semantics/sections.rs` describes the files that say so.

mod common;
#[path = "semantics/mlir.rs"]
mod mlir;
#[path = "semantics/never_undefined.rs"]
mod never_undefined;
#[path = "semantics/sections.rs"]
mod sections;

use mlir::Mlir;
use plumb_generator::{Config, TestCase};
use plumb_ir::{Module, Op};
use plumb_oracle::{Cause, Options, PoisonReason, Run, Stop, Undefined, modelled_ops};
use sections::Section;
use std::collections::BTreeSet;

fn run(mlir: &mut Mlir, section: &Section) -> Result<Run, String> {
    let mut options = Options::default();
    if let Some(lanes) = section.header("lanes") {
        options.gpu.subgroup_size = lanes.parse().unwrap();
    }
    plumb_oracle::run(&section.read(mlir)?, "main", options).map_err(|error| error.to_string())
}

/// Says in what way the section does not do what its headers say.
fn verify(mlir: &mut Mlir, section: &Section) -> Result<(), String> {
    if let Some((verdict, part)) = section.header("verdict").and_then(|header| header.split_once(": ")) {
        return match mlir.compare(&section.source, "") {
            Err(answer) if answer.starts_with(verdict) && answer.contains(part) => Ok(()),
            answer => Err(format!("{answer:?}")),
        };
    }
    let run = run(mlir, section)?;
    let has = |stop: &Stop, name: &str| section.header(name).is_some_and(|part| stop.to_string().contains(part));
    match &run.end {
        Err(stop) if has(stop, if stop.is_undefined() { "undefined" } else { "unsupported" }) => return Ok(()),
        Err(stop) => return Err(stop.to_string()),
        Ok(_) => {}
    }
    let printed = run.printed.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let expected = section.header("expect").or(section.header("oracle"));
    let disputed = section.header("disputed");
    if expected.map_or(disputed.is_none(), |expected| expected != printed) {
        return Err(format!("it returns, and prints `{printed}`"));
    }
    if disputed.is_some_and(|part| !run.disputes.iter().any(|dispute| dispute.to_string().contains(part))) {
        return Err(format!("it relies on {:?}", run.disputes));
    }
    match section.header("expect") {
        Some(_) => mlir.compare(&section.source, section.header("passes").unwrap_or_default()),
        None => Ok(()),
    }
}

#[test]
fn each_section_means_what_its_header_says() {
    let mut mlir = Mlir::new();
    let mut failures = Vec::new();
    for section in sections::all() {
        if let Err(failure) = verify(&mut mlir, &section) {
            failures.push(format!("{}: {failure}", section.place));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// No block is prepared while each op is reported, so that such a run goes by the rules alone.
#[test]
fn prepared_blocks_do_what_the_rules_do() {
    let mut mlir = Mlir::new();
    let mut programs: Vec<Module> = sections::all().iter().filter_map(|section| section.read(&mut mlir).ok()).collect();
    for number in 0..150 {
        let case = TestCase::numbered(3, number, &Config::default());
        let passes = case.plan.pipeline().0;
        let lowered = passes.iter().try_fold(case.program.clone(), |module, pass| mlir.tools.compile(&module, pass));
        programs.extend(lowered.into_iter().chain([case.program]));
    }
    assert!(programs.iter().filter(|program| program.has(|op| &*op.name == "llvm.cond_br")).count() > 50);
    for program in &programs {
        let [prepared, by_rules] = [None, Some(&(|_: &Op| ()) as &dyn Fn(&Op))].map(|on_op| {
            let run = plumb_oracle::run(program, "main", Options { on_op, steps: 300_000, ..Options::default() });
            run.map(|run| (run.printed, run.end.map_err(|stop| stop.to_string()), run.disputes))
        });
        assert_eq!(prepared, by_rules, "{program}");
    }
}

/// Where and why each `// undefined:` section stops.
fn undefined_stops() -> Vec<Stop> {
    let mut mlir = Mlir::new();
    let sections = sections::all().into_iter().filter(|section| section.header("undefined").is_some());
    sections.filter_map(|section| run(&mut mlir, &section).ok()?.end.err()).filter(Stop::is_undefined).collect()
}

/// A new rule fails this until it has a section, or its author has said that it can have none.
#[test]
fn each_rule_is_undefined_in_some_section_or_never() {
    let stops = undefined_stops();
    let stopped: BTreeSet<&str> = stops.iter().filter_map(|stop| Some(&*stop.site.as_ref()?.op)).collect();
    let listed = never_undefined::ops();
    let never: BTreeSet<&str> = listed.iter().map(String::as_str).collect();
    let modelled: BTreeSet<&str> = modelled_ops().collect();

    let lacking: Vec<_> = modelled.iter().filter(|op| !stopped.contains(*op) && !never.contains(*op)).collect();
    assert!(
        lacking.is_empty(),
        "no `// undefined:` section stops at {lacking:?}, and they are not listed as never undefined"
    );
    let stale: Vec<_> = never.iter().filter(|op| stopped.contains(*op) || !modelled.contains(*op)).collect();
    assert!(
        stale.is_empty(),
        "{stale:?} are listed as never undefined, but a section stops there or they have no rule"
    );
}

/// A new check in an old rule fails this until a section reaches it.
#[test]
fn each_kind_of_undefined_behaviour_and_of_poison_is_reached() {
    let mut undefined: BTreeSet<&str> = Undefined::KINDS.iter().copied().collect();
    let mut poison: BTreeSet<&str> = PoisonReason::KINDS.iter().copied().collect();
    for stop in undefined_stops() {
        match stop.cause {
            Cause::Undefined(reason) => undefined.remove(reason.kind()),
            Cause::Poisoned { poison: origin, .. } => poison.remove(origin.reason.kind()),
            Cause::Unsupported(_) | Cause::Limit(_) => continue,
        };
    }
    assert!(undefined.is_empty() && poison.is_empty(), "no section reaches {undefined:?}, or poison by {poison:?}");
}
