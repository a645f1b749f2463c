//! The library driver prints generic form by itself. It must be, to the byte, what `mlir-opt` prints.

use plumb_generator::{Config, TestCase};
use plumb_lowering::{Compiler, Form, Ir, PATTERN_MARK, Settings, Toolchain};
use std::process::Command;

const SEPARATOR: &str = "// -----\n";

/// The module as we print it, and as MLIR does with its locations.
fn both_forms(compiler: &mut dyn Compiler, ir: &Ir) -> [String; 2] {
    [Form::Generic, Form::Located]
        .map(|form| compiler.compile(ir, &[], &Settings { form, ..Settings::default() }).unwrap().text().into())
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
    let compiler = &mut *toolchain.compiler(None).unwrap();
    let marking = Settings { marked: vec!["LoadOpLowering".into()], ..Settings::default() };
    let mut modules = Vec::new();
    for case in (0..100).map(|number| TestCase::numbered(9, number, &Config::default())) {
        let mut ir = Ir::of(&case.program);
        for passes in [&[][..], &case.plan.optimizations, &case.plan.lowering] {
            let Ok(compiled) = compiler.compile(&ir, passes, &marking) else { break };
            ir = compiled;
            let [_, located] = both_forms(compiler, &ir);
            modules.push([ir.text().into(), located]);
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
    let compiler = &mut *toolchain.compiler(None).unwrap();
    // The second time, each spelling is known.
    let modules = sources.iter().chain(&sources).map(|&source| both_forms(compiler, &Ir::new(source.into(), "odd")));
    assert_as_stock(&toolchain, &modules.collect::<Vec<_>>());
}
