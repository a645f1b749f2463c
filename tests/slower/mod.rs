//! Building `passes.cpp`.

use plumb_lowering::Toolchain;
use std::path::Path;
use std::process::Command;

/// The default MLIR with slower passes, as `--mlir` takes it. With no `share` of time, each pass first walks its module.
pub fn build(share: Option<f64>) -> String {
    let stock = Toolchain::locate(None).unwrap().place().to_owned();
    // Its path stays the same, so that what is cached for it is replaced and does not pile up.
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("slower-{}", share.unwrap_or_default()));
    drop(std::fs::remove_dir_all(&prefix));
    std::fs::create_dir_all(prefix.join("lib")).unwrap();
    std::os::unix::fs::symlink(stock.join("include"), prefix.join("include")).unwrap();
    let script = r#"set -e; cd "$0"; link="g++ -shared -fPIC -Wl,--no-as-needed -L$1/lib -Wl,-rpath,$1/lib"
        $link -o lib/whole.so -Wl,--whole-archive -lMLIRCAPIIR -lMLIRCAPIRegisterEverything -lMLIRCAPITarget \
            -Wl,--no-whole-archive -lMLIR -lLLVM
        $link -o lib/slower.so -O1 -Iinclude $3 "$2" "$PWD/lib/whole.so""#;
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/slower/passes.cpp");
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).args([&prefix, &stock, &source]).args(share.map(|share| format!("-DSHARE={share}")));
    assert!(shell.status().unwrap().success());
    prefix.join("lib/slower.so").display().to_string()
}
