//! The archive that `make dist` builds.

mod common;
use common::files_in;
use std::path::Path;
use std::process::Command;

#[test]
fn the_archive_fuzzes_when_it_is_unpacked_elsewhere() {
    let (folder, built) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_BIN_EXE_mlir-plumb")).parent().unwrap());
    let packed = Command::new("scripts/dist").arg(built).arg(folder.path().join("dist")).output().unwrap();
    assert!(packed.status.success(), "{packed:?}");
    let (archive, place) = (String::from_utf8(packed.stdout).unwrap(), folder.path().join("some where"));
    std::fs::create_dir(&place).unwrap();
    assert!(Command::new("tar").args(["-xzf", archive.trim(), "-C"]).arg(&place).status().unwrap().success());
    let script = "scripts/setup && bin/mlir-plumb-replay --version && . share/bash-completion/completions/mlir-plumb &&
        complete -p mlir-plumb && bin/mlir-plumb fuzz --seed 1 --cases 30 --no-reduce";
    let root = &files_in(place)[0];
    let done = Command::new("bash").args(["-c", script]).current_dir(root).output().unwrap();
    assert!(done.status.code() == Some(1) && !files_in(root.join("plumb-out/findings")).is_empty(), "{done:?}");
}
