//! The ways to name a toolchain and to drive it, all on the default MLIR.

mod common;
mod plugin;
use common::{command, corpus, plumb, plumb_on, script};
use plumb_lowering::{Failure, Ir, Pass, Plugin, PluginKind, Settings, Toolchain, Wish};
use serde_json::Value;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const GROWING: &str = "faults/for-cast-fold-ignores-growing-tensor";

fn prefix() -> PathBuf {
    Toolchain::locate(None).unwrap().place().into()
}

/// An `*-opt` that does something before it becomes the real one.
fn wrapper(folder: &Path, first: &str) -> String {
    script(
        folder.join("my-opt"),
        &format!("#!/bin/bash\n{first}\nexec {} \"$@\"", prefix().join("bin/mlir-opt").display()),
    )
}

#[test]
fn the_tools_driver_blames_as_the_library_does() {
    for case in [
        GROWING,
        "faults/load-claims-nuw-on-dynamic-stride",
        "faults/licm-hoists-remainder-by-zero",
        "clean/loop-keeps-tensor-shape",
        "undefined/shift-by-full-width",
    ] {
        let answers =
            ["auto", "tools"].map(|driver| plumb_on(corpus(case), &["check", "--json", "a.mlir", "--driver", driver]));
        assert_eq!(answers[0].stdout, answers[1].stdout, "{case}");
        assert!(answers[1].stderr.contains("using the tools driver, since"));
    }
}

#[test]
fn a_campaign_on_an_opt_binary_batches_its_cases() {
    let folder = tempfile::tempdir().unwrap();
    let opt = wrapper(folder.path(), &format!("echo \"$*\" >>{}/starts", folder.path().display()));
    let flags =
        ["fuzz", "--json", "--mlir", &opt, "--seed", "1", "--cases", "96", "--ops", "12", "--jobs", "1", "--no-reduce"];
    let summary = plumb(folder.path(), &[&flags[..], &["--no-test-passes"]].concat()).json();
    assert!(
        summary["driver"] == "tools"
            && summary["executed"].as_u64() > Some(85)
            && summary["verdicts"]["error"].is_null(),
        "{summary}"
    );
    // Blaming a fault takes processes of its own, which run one pass each.
    let starts = std::fs::read_to_string(folder.path().join("starts")).unwrap();
    let whole =
        starts.lines().filter(|line| line.contains("split-input-file") || line.contains("reconcile-unrealized-casts"));
    assert!((2..40).contains(&whole.count()), "{starts}");
}

#[test]
fn a_tool_that_crashes_or_hangs_is_a_verdict() {
    for (misdeed, verdict) in [("kill -SEGV $$", "compiler-crash"), ("while :; do :; done", "compiler-hang")] {
        let folder = tempfile::tempdir().unwrap();
        let opt = wrapper(
            folder.path(),
            &format!("case \"$*\" in *--dump-pass*) ;; *--run-reproducer*|*--cse*) {misdeed};; esac"),
        );
        let line = plumb_on(
            "func.func @main() { return }",
            &["check", "--json", "a.mlir", "--mlir", &opt, "--passes", "--cse"],
        )
        .json();
        assert_eq!([&line["verdict"], &line["pass"]], [verdict, "cse"]);
    }
}

#[test]
fn a_pass_that_only_the_binary_has_is_run_there() {
    let line = plumb_on(
        corpus(GROWING),
        &[
            "check",
            "--json",
            "a.mlir",
            "--passes",
            "--one-shot-bufferize='bufferize-function-boundaries allow-return-allocs-from-loops' --test-lower-to-llvm",
        ],
    )
    .json();
    assert_eq!([&line["verdict"], &line["executed"]], [&Value::from("agree"), &Value::from(true)], "{line}");
}

#[test]
fn a_campaign_finds_the_fault_in_a_users_plugin() {
    let folder = tempfile::tempdir().unwrap();
    plugin::compile("drop_stores.cpp", &["-shared"], &folder.path().join("my plugin.so"));
    let text = "func.func @main() {\n%c = arith.constant 0 : index\n%m = memref.alloc() : memref<1xindex>\nmemref.store %c, %m[%c] : memref<1xindex>\n%x = memref.load %m[%c] : memref<1xindex>\nvector.print %x : index\nreturn\n}";
    std::fs::write(folder.path().join("a.mlir"), text).unwrap();
    let line = plumb(
        folder.path(),
        &["triage", "--json", "a.mlir", "--out", "one", "--passes", "--load-pass-plugin='my plugin.so' --drop-stores"],
    )
    .json();
    let script = folder.path().join(line["dir"].as_str().unwrap_or_else(|| panic!("{line}"))).join("reproduce.sh");
    assert_eq!(Command::new(script).output().unwrap().status.code(), Some(1));

    let flags = ["--load-pass-plugin", "my plugin.so", "--passes", "--drop-stores"];
    let summary = plumb(
        folder.path(),
        &[&["fuzz", "--json", "--seed", "1", "--cases", "48", "--no-reduce"][..], &flags].concat(),
    )
    .json();
    assert!(
        summary["findings"].as_array().unwrap().iter().any(|finding| finding["pass"] == "drop-stores"),
        "{summary}"
    );
}

/// A folder as CMake lays out a build, with the headers where its configuration says. It has a cache of its own.
#[test]
fn a_build_folder_is_linked_and_linked_anew_once_it_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let (lib, real) = (folder.path().join("build/lib"), prefix());
    std::fs::create_dir_all(lib.join("cmake/mlir")).unwrap();
    std::fs::write(
        lib.join("cmake/mlir/MLIRConfig.cmake"),
        format!("set(MLIR_INCLUDE_DIRS \"{}/include;/nowhere\")", real.display()),
    )
    .unwrap();
    for name in ["libMLIR.so", "libLLVM.so", "libMLIRCAPIRegisterEverything.a", "libMLIRCAPITarget.a"] {
        symlink(real.join("lib").join(name), lib.join(name)).unwrap();
    }
    let run = |arguments: &[&str]| {
        let done = command(folder.path(), arguments)
            .args(["--mlir", "build"])
            .env("XDG_CACHE_HOME", folder.path())
            .output()
            .unwrap();
        (done.status.code().unwrap(), String::from_utf8(done.stderr).unwrap())
    };
    let linked = || {
        common::files_in(folder.path().join("mlir-plumb"))
            .into_iter()
            .filter(|file| file.extension().is_some_and(|kind| kind == "so"))
            .collect::<Vec<_>>()
    };
    std::fs::copy(real.join("lib/libMLIRCAPIIR.a"), lib.join("libMLIRCAPIIR.a")).unwrap();
    let (_, log) = run(&["fuzz", "--cases", "1", "--no-reduce"]);
    assert!(log.contains("using the library driver"), "{log}");
    let first = linked();
    assert!(String::from_utf8_lossy(&std::fs::read(&first[0]).unwrap()).contains("plumbPrintGeneric"));

    std::fs::copy(real.join("lib/libMLIRCAPIIR.a"), lib.join("libMLIRCAPIIR.a")).unwrap();
    let (code, log) = run(&["fuzz", "--cases", "2", "--no-reduce"]);
    assert!(code < 2 && log.contains("is new to this folder"), "{log}");
    assert!(first.len() == 1 && linked().len() == 1 && linked() != first);
}

#[test]
fn what_is_no_toolchain_is_refused_with_the_reason() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("notes.txt"), "").unwrap();
    std::fs::write(folder.path().join("libbroken.so"), "no library").unwrap();
    script(folder.path().join("old-opt"), "#!/bin/sh\necho '  LLVM version 16.0.6'");
    script(folder.path().join("mute-opt"), "#!/bin/sh");
    for (place, reason) in [
        (".", "there is no bin/mlir-opt"),
        ("notes.txt", "no program and no shared library"),
        ("libbroken.so", "does not load"),
        ("old-opt", "is MLIR 16.0.6, and the oldest that works is 19"),
        ("mute-opt", "does not work as an `*-opt` tool"),
    ] {
        let done = command(folder.path(), &["fuzz", "--cases", "1", "--mlir", place])
            .env("XDG_CACHE_HOME", folder.path())
            .output()
            .unwrap();
        let log = String::from_utf8(done.stderr).unwrap();
        assert!(done.status.code() == Some(2) && log.contains(reason) && log.contains("help: "), "{log}");
    }
    assert!(!folder.path().join("plumb-out").exists());
}

#[test]
fn a_pass_remembers_nothing_of_the_file_before() {
    let power = "func.func @main() {
        %two = arith.constant 2 : i32
        %0 = func.call @power(%two) : (i32) -> i32
        vector.print %0 : i32
        return
      }
      func.func @power(%x: i32) -> i32 {
        %0 = math.ipowi %x, %x : i32
        return %0 : i32
      }";
    let answer = plumb_on(power, &["check", "--passes", "--convert-math-to-funcs", "a.mlir", "a.mlir", "a.mlir"]);
    assert_eq!((answer.code, answer.stdout.matches(": agree").count()), (0, 3), "{}", answer.stdout);
}

#[test]
fn a_module_is_not_blamed_for_what_a_pass_did_to_the_worker_before() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plugin.so");
    plugin::compile("leaves_handler.cpp", &["-shared"], &path);
    let plugins = vec![Plugin { kind: PluginKind::Pass, path }];
    let mut compiler = Toolchain::open(Wish { plugins, ..Wish::default() }).unwrap().compiler(None).unwrap();
    let settings = &Settings::default();
    compiler.compile(&Ir::new("module {}".into(), "first"), &[Pass::new("leaves-handler", "")], settings).unwrap();
    let second = compiler.verify(&Ir::new("module {".into(), "second"), settings);
    assert!(matches!(second, Err(Failure::Unreadable(_))), "{second:?}");
}

#[test]
fn a_campaign_is_refused_at_once_if_its_pass_cannot_run_on_a_module() {
    for driver in ["auto", "tools"] {
        let folder = tempfile::tempdir().unwrap();
        let fuzz = |passes| plumb(folder.path(), &["fuzz", "--driver", driver, "--cases", "2", "--passes", passes]);
        let refused = fuzz("--test-interface-pass");
        assert_eq!(refused.code, 2, "{}", refused.stderr);
        assert!(refused.stderr.contains("builtin.module(func.func(test-interface-pass))"), "{}", refused.stderr);
        assert_ne!(fuzz("builtin.module(func.func(test-interface-pass))").code, 2);
    }
}
