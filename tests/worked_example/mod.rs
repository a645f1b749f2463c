//! Running the commands that a page of the manual shows after a `$`, and holding their output to what it shows.

use std::path::Path;
use std::process::Command;

struct Step {
    command: String,
    shown: String,
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut is_in_a_session = false;
    for line in page.lines() {
        match (line.strip_prefix("    $ "), steps.last_mut()) {
            (Some(command), _) => {
                steps.push(Step { command: command.into(), shown: String::new() });
                is_in_a_session = true;
            }
            (None, Some(step)) if is_in_a_session && line.starts_with("    ") => {
                let part = if step.command.ends_with('\\') { &mut step.command } else { &mut step.shown };
                *part += &format!("\n{line}");
            }
            _ => is_in_a_session = false,
        }
    }
    steps
}

/// The manual wraps long lines.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The lines that are shown must be in the output, in order. `…` stands for anything.
pub fn run(page: &str, folder: &Path) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for name in ["docs", "tests"] {
        std::os::unix::fs::symlink(root.join(name), folder.join(name)).unwrap();
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_mlir-plumb")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let steps = steps(&std::fs::read_to_string(root.join(format!("docs/{page}.md"))).unwrap());
    assert!(steps.iter().any(|step| !step.shown.is_empty()), "{page}.md has no worked example");
    for Step { command, shown } in steps {
        let mut bash = Command::new("bash");
        let done = bash.args(["-c", &command]).current_dir(folder).env("PATH", &path).env("JITDUMPDIR", folder);
        let done = done.output().unwrap();
        assert!(!shown.is_empty() || done.status.success(), "{command}: {done:?}");
        let output = unwrapped(std::str::from_utf8(&done.stdout).unwrap());
        let mut rest = &output[..];
        for piece in shown.split(['\n', '…']).map(unwrapped) {
            let (_, after) = rest.split_once(&piece).unwrap_or_else(|| panic!("{command}: no `{piece}` in {done:?}"));
            rest = after;
        }
    }
}
