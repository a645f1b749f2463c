use plumb_lowering::worker::{Fate, Limits, Worker, cpu_time};
use std::hint::black_box;
use std::time::Duration;

const LIMITS: Limits = Limits { time: Duration::from_millis(200), memory: 64 << 20 };

/// Counts its requests, and misbehaves when it is told to.
fn counter() -> Worker<String, u32> {
    Worker::spawn(|| {
        let mut served = 0;
        move |request: String| {
            match &*request {
                "abort" => std::process::abort(),
                "spin" => while black_box(true) {},
                "sleep" => std::thread::sleep(2 * LIMITS.time),
                "hoard" => drop(black_box(vec![1_u8; 1 << 30])),
                _ => {}
            }
            served += 1;
            served
        }
    })
    .unwrap()
}

#[test]
fn a_death_costs_only_its_request() {
    let mut worker = counter();
    let fates = [
        ("abort", Fate::Signal(libc::SIGABRT)),
        ("spin", Fate::OutOfTime(LIMITS.time)),
        ("hoard", Fate::OutOfMemory(LIMITS.memory)),
    ];
    for (request, fate) in fates {
        assert_eq!(worker.call(&"count".into(), LIMITS).unwrap(), 1);
        assert_eq!(worker.call(&"count".into(), LIMITS).unwrap(), 2);
        assert_eq!(worker.call(&request.into(), LIMITS).unwrap_err().fate, fate);
    }
}

#[test]
fn waiting_is_no_hang() {
    assert_eq!(counter().call(&"sleep".into(), LIMITS).unwrap(), 1);
}

#[test]
fn a_refreshed_worker_remembers_nothing() {
    let mut worker = counter();
    assert_eq!(worker.call(&"count".into(), LIMITS).unwrap(), 1);
    worker.refresh();
    assert_eq!(worker.call(&"count".into(), LIMITS).unwrap(), 1);
}

#[test]
fn the_time_of_a_worker_counts_while_it_lives() {
    let (before, mut worker) = (cpu_time(), counter());
    worker.call(&"spin".into(), LIMITS).unwrap_err();
    assert!(cpu_time() - before >= LIMITS.time / 2);
}
