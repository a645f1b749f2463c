use plumb_sandbox::{Limits, Worker, Writes, can_confine, run_tool, scratch_folder};
use std::path::PathBuf;
use std::process::Command;

#[test]
fn a_confined_worker_or_tool_writes_only_in_the_scratch_folder() {
    let outside = tempfile::tempdir().unwrap();
    for (writes, folder, may_write) in [
        (Writes::Anywhere, outside.path(), true),
        (Writes::ScratchOnly, scratch_folder().unwrap(), true),
        (Writes::ScratchOnly, outside.path(), !can_confine()),
    ] {
        let file = folder.join("precious");
        std::fs::write(&file, "kept").unwrap();
        let mut worker = Worker::spawn(writes, || |path: PathBuf| std::fs::write(path, "").is_ok()).unwrap();
        assert_eq!(worker.call(&file, Limits::default()).unwrap(), may_write);
        let mut tool = Command::new("sh");
        tool.args(["-c", "echo >/dev/null && echo lost >\"$0\""]).arg(&file);
        let done = run_tool(&mut tool, b"", Limits::default(), writes).unwrap();
        assert_eq!(done.exit_code == Some(0), may_write, "{}", done.stderr);
        assert_eq!(std::fs::read_to_string(&file).unwrap() == "kept", !may_write);
    }
}
