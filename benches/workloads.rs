//! The workloads of `mlir-plumb bench`, under criterion. An iteration takes all of a workload's programs through every
//! stage, and counts the CPU time of those stages alone. `MLIR_PLUMB_MLIR` chooses the toolchain.

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use plumb_lowering::Toolchain;
use plumb_measure::{Build, WORKLOADS, Workload};
use std::path::PathBuf;
use std::time::Duration;

fn workloads(criterion: &mut Criterion) {
    let toolchain = Toolchain::locate(std::env::var_os("MLIR_PLUMB_MLIR").map(PathBuf::from).as_deref()).unwrap();
    let (mut builds, mut group) = ([Build::new(&toolchain).unwrap()], criterion.benchmark_group("workload"));
    group.sampling_mode(SamplingMode::Flat).sample_size(10).warm_up_time(Duration::from_secs(1));
    for name in WORKLOADS {
        let workload = match Workload::generated(name, None, &mut builds) {
            Ok(workload) => workload,
            Err(error) => {
                eprintln!("leaving out {name}: {error}");
                continue;
            }
        };
        let pieces = workload.pieces(&mut builds[0], false);
        let mut seconds = || workload.cost(&mut builds[0], &pieces).unwrap().total();
        group.throughput(Throughput::Elements(workload.ops() as u64)).bench_function(name, |bencher| {
            bencher.iter_custom(|count| Duration::from_secs_f64((0..count).map(|_| seconds()).sum()))
        });
    }
}

criterion_group!(benches, workloads);
criterion_main!(benches);
