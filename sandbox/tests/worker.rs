use plumb_sandbox::{Fate, Limits, Worker, Writes, cpu_time};
use std::hint::black_box;
use std::time::Duration;

const LIMITS: Limits = Limits { time: Duration::from_millis(200), memory: 64 << 20 };

/// Counts its requests, and misbehaves when it is told to.
fn counter() -> Worker<String, u32> {
    Worker::spawn(Writes::Anywhere, || {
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
fn a_fork_that_dies_between_requests_costs_none_and_each_reply_is_still_to_its_own() {
    let mut echo = Worker::spawn(Writes::Anywhere, || |request: String| (request, std::process::id())).unwrap();
    // The long one is more than a socket holds.
    for request in ["first".into(), "second".into(), "long".repeat(100_000), "last".to_owned()] {
        let (reply, fork) = echo.call(&request, LIMITS).unwrap();
        assert!(reply == request, "{request:.10} has got the reply {reply:.10}");
        assert!(std::process::Command::new("sh").args(["-c", &format!("kill -9 {fork}")]).status().unwrap().success());
        while std::path::Path::new(&format!("/proc/{fork}")).exists() {
            std::thread::yield_now();
        }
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
    let before = cpu_time();
    let mut worker = counter();
    worker.call(&"spin".into(), LIMITS).unwrap_err();
    assert!(cpu_time() - before >= LIMITS.time / 2);
}

/// The cores that this thread may use, as in `0-3,8`.
fn cores() -> String {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap().trim().into()
}

#[test]
fn each_side_works_on_all_the_cores_that_it_was_given_and_no_others() {
    let stays = |given: &str| {
        let serve = |dies: bool| if dies { std::process::abort() } else { cores() };
        let mut worker = Worker::spawn(Writes::Anywhere, || serve).unwrap();
        for dies in [false, false, true, false] {
            assert_eq!(worker.call(&dies, LIMITS).ok().as_deref(), (!dies).then_some(given));
            assert_eq!(cores(), given);
        }
    };
    let all = cores();
    stays(&all);
    let last = all.rsplit([',', '-']).next().unwrap();
    let thread = std::fs::read_link("/proc/thread-self").unwrap();
    let mut taskset = std::process::Command::new("taskset");
    assert!(taskset.args(["-pc", last]).arg(thread.file_name().unwrap()).output().unwrap().status.success());
    stays(last);
}

#[test]
fn a_long_message_arrives_whole() {
    let text: String = (0..1_000_000).map(|number| number.to_string()).collect();
    assert!(
        Worker::spawn(Writes::Anywhere, || |text: String| text).unwrap().call(&text, Limits::default()).unwrap()
            == text
    );
}
