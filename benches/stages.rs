//! Times each stage of a case, on the same generated cases. Each iteration takes the next case in turn.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use plumb_check::{Detours, Outcome, Tools, check};
use plumb_execute::{Jit, LlvmProgram, OptLevel};
use plumb_generator::{Config, TestCase};
use plumb_ir::Module;
use plumb_lowering::{Compiler, Failure, Ir, Settings, Toolchain};
use plumb_oracle::Options;
use plumb_sandbox::Limits;
use std::cell::RefCell;
use std::time::Duration;

const SEED: u64 = 1;
const CASES: usize = 100;

/// A case in which nothing goes wrong, as it is after each stage.
struct Sample {
    case: TestCase,
    source: Ir,
    optimized: Ir,
    lowered: Ir,
    lowered_module: Module,
    llvm_ir: String,
}

fn sample(compiler: &mut dyn Compiler, case: TestCase) -> Result<Sample, Failure> {
    let settings = &Settings::default();
    let source = Ir::of(&case.program);
    let optimized = compiler.compile(&source, &case.plan.optimizations, settings)?;
    let lowered = compiler.compile(&optimized, &case.plan.lowering, settings)?;
    let llvm_ir = compiler.translate(&lowered, settings)?;
    let lowered_module = lowered.module().unwrap().clone();
    Ok(Sample { case, source, optimized, lowered, lowered_module, llvm_ir })
}

fn whole_check(tools: &mut Tools, case: &TestCase) -> Option<Outcome> {
    check(tools, case, plumb_check::Options::in_campaign(case, &Detours::default())).ok()
}

fn stages(criterion: &mut Criterion) {
    let toolchain = Toolchain::locate(None).unwrap();
    let config = Config::default();
    let mut compiler = toolchain.compiler(None).unwrap();
    let mut tools = Tools::new(&toolchain).unwrap();
    let cases = (0..).map(|number| TestCase::numbered(SEED, number, &config));
    let sound =
        cases.filter(|case| whole_check(&mut tools, case).is_some_and(|own| own.executed() && own.faults.is_empty()));
    let samples: Vec<Sample> = sound.filter_map(|case| sample(&mut *compiler, case).ok()).take(CASES).collect();
    let compiler = RefCell::new(compiler);
    let settings = &Settings::default();
    let mut jit = Jit::default();

    let mut group = criterion.benchmark_group("stage");
    group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2)).sample_size(10);
    // `held` is the IR that the compiler must hold first. Loading it is not timed.
    let mut time = |name: &str, held: Option<fn(&Sample) -> &Ir>, stage: &mut dyn FnMut(&Sample)| {
        let mut turns = samples.iter().cycle();
        let mut prepare = || {
            let sample = turns.next().unwrap();
            held.iter().for_each(|ir| compiler.borrow_mut().verify(ir(sample), settings).unwrap());
            sample
        };
        group.bench_function(name, |bencher| bencher.iter_batched(&mut prepare, &mut *stage, BatchSize::PerIteration));
    };
    let mut numbers = 0..;
    time("generate", None, &mut |_| {
        drop(TestCase::numbered(SEED, numbers.next().unwrap(), &config).program.to_string())
    });
    time("oracle on the source", None, &mut |s| drop(plumb_oracle::run(&s.case.program, "main", Options::default())));
    time("parse", None, &mut |s| compiler.borrow_mut().verify(&s.source.afresh(), settings).unwrap());
    // A pass that uses freed memory can pass once and crash another time.
    time("optimize and print", Some(|s| &s.source), &mut |s| {
        drop(compiler.borrow_mut().compile(&s.source, &s.case.plan.optimizations, settings))
    });
    time("lower and print", Some(|s| &s.optimized), &mut |s| {
        drop(compiler.borrow_mut().compile(&s.optimized, &s.case.plan.lowering, settings))
    });
    time("read the lowered IR", None, &mut |s| drop(plumb_ir::read(s.lowered.text())));
    time("oracle on the lowered IR", None, &mut |s| {
        drop(plumb_oracle::run(&s.lowered_module, "main", Options::default()))
    });
    time("translate", Some(|s| &s.lowered), &mut |s| drop(compiler.borrow_mut().translate(&s.lowered, settings)));
    for level in [OptLevel::O0, OptLevel::O2] {
        time(&format!("native at -{level:?}"), None, &mut |s| {
            drop(jit.run(&LlvmProgram::closed(s.llvm_ir.clone(), level, Limits::default()), &s.case.inputs))
        });
    }
    time("whole check", None, &mut |s| drop(whole_check(&mut tools, &s.case)));
}

criterion_group!(benches, stages);
criterion_main!(benches);
