//! Times each stage of a case, on the same generated cases. Each iteration takes the next case in turn.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use plumb_check::{Checker, Detours};
use plumb_execute::{Jit, OptLevel};
use plumb_generator::{Case, Config};
use plumb_ir::Module;
use plumb_lowering::worker::Limits;
use plumb_lowering::{Driver, Failure, Form, Toolchain};
use plumb_oracle::Options;
use std::cell::RefCell;
use std::time::Duration;

const SEED: u64 = 1;
const CASES: usize = 100;

/// A case in which nothing goes wrong, as it is after each stage.
struct Sample {
    case: Case,
    source: String,
    optimized: String,
    lowered: String,
    lowered_module: Module,
    llvm_ir: String,
}

fn sample(driver: &mut dyn Driver, case: Case) -> Result<Sample, Failure> {
    let source = case.program.to_string();
    driver.load(source.as_bytes(), "")?;
    let optimized = driver.apply(&case.plan.optimizations).and_then(|()| driver.print(Form::Generic))?;
    let lowered = driver.apply(&case.plan.lowering).and_then(|()| driver.print(Form::Generic))?;
    let (lowered_module, llvm_ir) = (plumb_ir::read(&lowered).unwrap(), driver.translate()?);
    Ok(Sample { case, source, optimized, lowered, lowered_module, llvm_ir })
}

fn stages(criterion: &mut Criterion) {
    let (toolchain, config) = (Toolchain::locate(None).unwrap(), Config::default());
    let (mut driver, mut checker) = (toolchain.driver(None).unwrap(), Checker::new(&toolchain).unwrap());
    let cases = (0..).map(|number| Case::numbered(SEED, number, &config));
    let sound = cases.filter(|case| {
        checker
            .check(case.into(), &Detours::default())
            .is_ok_and(|outcome| outcome.executed && outcome.faults.is_empty())
    });
    let samples: Vec<Sample> = sound.filter_map(|case| sample(&mut *driver, case).ok()).take(CASES).collect();
    let (driver, mut jit, limits) = (RefCell::new(driver), Jit::default(), Limits::default());

    let mut group = criterion.benchmark_group("stage");
    group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2)).sample_size(10);
    // `loaded` is the text that the compiler must hold first. Loading it is not timed.
    let mut time = |name: &str, loaded: Option<fn(&Sample) -> &str>, stage: &mut dyn FnMut(&Sample)| {
        let mut turns = samples.iter().cycle();
        let mut prepare = || {
            let sample = turns.next().unwrap();
            loaded.iter().for_each(|text| driver.borrow_mut().load(text(sample).as_bytes(), "").unwrap());
            sample
        };
        group.bench_function(name, |bencher| bencher.iter_batched(&mut prepare, &mut *stage, BatchSize::PerIteration));
    };
    let mut numbers = 0..;
    time("generate", None, &mut |_| drop(Case::numbered(SEED, numbers.next().unwrap(), &config).program.to_string()));
    time("oracle on the source", None, &mut |s| drop(plumb_oracle::run(&s.case.program, "main", Options::default())));
    time("parse", None, &mut |s| driver.borrow_mut().load(s.source.as_bytes(), "").unwrap());
    // A pass that uses freed memory can pass once and crash another time.
    time("optimize", Some(|s| &s.source), &mut |s| drop(driver.borrow_mut().apply(&s.case.plan.optimizations)));
    time("lower", Some(|s| &s.optimized), &mut |s| drop(driver.borrow_mut().apply(&s.case.plan.lowering)));
    time("print the lowered IR", Some(|s| &s.lowered), &mut |_| drop(driver.borrow_mut().print(Form::Generic)));
    time("read the lowered IR", None, &mut |s| drop(plumb_ir::read(&s.lowered)));
    time("oracle on the lowered IR", None, &mut |s| {
        drop(plumb_oracle::run(&s.lowered_module, "main", Options::default()))
    });
    time("translate", Some(|s| &s.lowered), &mut |_| drop(driver.borrow_mut().translate()));
    time("native at -O0", None, &mut |s| drop(jit.run(&s.llvm_ir, "main", OptLevel::O0, limits, limits)));
    time("native at -O2", None, &mut |s| drop(jit.run(&s.llvm_ir, "main", OptLevel::O2, limits, limits)));
    time("whole check", None, &mut |s| drop(checker.check((&s.case).into(), &Detours::default())));
}

criterion_group!(benches, stages);
criterion_main!(benches);
