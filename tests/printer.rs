//! The library driver prints generic form by itself. It must be, to the byte, what `mlir-opt` prints.

use plumb_generator::{Case, Config};
use plumb_lowering::{Driver, Form, PATTERN_MARK, Toolchain};
use std::process::Command;

const SEPARATOR: &str = "// -----\n";

/// The module as we print it, and as MLIR does with its locations.
fn both_forms(driver: &mut dyn Driver) -> [String; 2] {
    [Form::Generic, Form::Located].map(|form| driver.print(form).unwrap())
}

fn assert_as_stock(toolchain: &Toolchain, modules: &[[String; 2]]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let located: Vec<String> = modules.iter().map(|[_, located]| format!("{located}\n")).collect();
    std::fs::write(file.path(), located.join(SEPARATOR)).unwrap();
    let flags = ["--split-input-file", "--allow-unregistered-dialect", "--mlir-print-op-generic"];
    let mut opt = Command::new(toolchain.opt().unwrap());
    let done = opt.args(flags).arg("--mlir-print-local-scope").arg(file.path()).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let stock = String::from_utf8(done.stdout).unwrap();
    assert_eq!(stock.split(SEPARATOR).count(), modules.len());
    for ([ours, _], stock) in modules.iter().zip(stock.split(SEPARATOR)) {
        ours.lines().zip(stock.lines()).for_each(|(ours, stock)| assert_eq!(ours, stock));
        assert_eq!(ours.trim_end(), stock.trim_end());
    }
}

#[test]
fn generated_programs_before_and_after_their_passes() {
    let toolchain = Toolchain::locate(None).unwrap();
    let (mut driver, config, mut modules) = (toolchain.driver(None).unwrap(), Config::default(), Vec::new());
    driver.mark(&["LoadOpLowering".into()]);
    for case in (0..100).map(|number| Case::numbered(9, number, &config)) {
        driver.load(case.program.to_string().as_bytes(), "case").unwrap();
        for passes in [&[][..], &case.plan.optimizations, &case.plan.lowering] {
            if driver.apply(passes).is_err() {
                break;
            }
            modules.push(both_forms(&mut *driver));
        }
    }
    assert!(modules.len() > 250 && modules.iter().any(|[ours, _]| ours.contains(PATTERN_MARK)));
    assert_as_stock(&toolchain, &modules);
}

#[test]
fn forms_that_no_generated_program_has() {
    let sources = [
        r#""a.regions"() ({}, {^empty:}, {^first(%x: i1): "a.use"(%x) : (i1) -> ()}) {"odd name" = "\0A\""} : () -> ()"#,
        r#""a.blocks"() ({
            "a.br"()[^twice, ^twice, ^once] : () -> ()
          ^never(%x: i8):
            %two:2 = "a.make"() <"no dictionary"> : () -> (i1, (i1) -> i1)
            %function = "a.make"(%two#1, %x) : ((i1) -> i1, i8) -> ((i1) -> i1)
            "a.br"()[^twice] : () -> ()
          ^once:
            "a.br"()[^once] : () -> ()
          ^twice:
            "a.end"() : () -> ()
          }) : () -> ()"#,
        r#""a.b"() {one = distinct[7]<1>, two = [distinct[8]<1>, distinct[7]<1>]} : () -> ()"#,
        r#""a.b"() {two = distinct[7]<2>} : () -> ()"#,
        r#"%0 = "a.b"() : () -> !llvm.struct<"node", (i32, ptr)>"#,
        r#""a.b"() {bytes = dense<[1, 2]> : tensor<2xi8>, map = affine_map<(d0) -> (d0 + 1)>} : () -> ()"#,
        "module {}",
    ];
    let toolchain = Toolchain::locate(None).unwrap();
    let mut driver = toolchain.driver(None).unwrap();
    // The second time, each spelling is known.
    let modules = sources.iter().chain(&sources).map(|source| {
        driver.load(source.as_bytes(), "odd").unwrap();
        both_forms(&mut *driver)
    });
    assert_as_stock(&toolchain, &modules.collect::<Vec<_>>());
}
