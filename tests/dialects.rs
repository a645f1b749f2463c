//! The ops of the larger dialects, each beside native code.

mod common;
#[path = "semantics/mlir.rs"]
mod mlir;
#[path = "../benches/reach/planting.rs"]
mod planting;
#[path = "semantics/sections.rs"]
mod sections;

use mlir::Mlir;
use plumb_generator::{Config, TestCase};
use plumb_ir::{Module, Op};
use plumb_oracle::{Number, Options, modelled_ops};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

const LARGER_DIALECTS: [&str; 7] = ["affine", "linalg", "math", "memref", "tensor", "tosa", "vector"];

/// The ops that MLIR 22 has in those dialects and that the oracle does not model, by the reason.
const NOT_MODELLED: &[(&str, &str)] = &[
    ("The oracle has no transfers that finish later", "memref.dma_start memref.dma_wait"),
    (
        "Their documentation does not give the matrices that they multiply by",
        "linalg.winograd_filter_transform linalg.winograd_input_transform linalg.winograd_output_transform",
    ),
    (
        "A shape is modelled only as a constant",
        "tosa.add_shape tosa.concat_shape tosa.dim tosa.div_ceil_shape tosa.div_floor_shape tosa.exp2_shape
         tosa.log2_ceil_shape tosa.log2_floor_shape tosa.max_shape tosa.min_shape tosa.mod_shape tosa.mul_shape
         tosa.slice_shape tosa.sub_shape",
    ),
    (
        "Their floats of 4 and 6 bits are not modelled",
        "tosa.cast_from_block_scaled tosa.cast_to_block_scaled tosa.matmul_t_block_scaled",
    ),
    ("Its meaning is its user's", "tosa.custom"),
    ("They have no rule yet", "tosa.variable tosa.variable_read tosa.variable_write"),
];

/// The modelled ops of those dialects that no test compares with native code, by the reason.
const NOT_COMPARED: &[(&str, &str)] = &[
    (
        "Only older versions of MLIR have them",
        "linalg.batch_matmul_transpose_a linalg.batch_matmul_transpose_b linalg.elemwise_binary linalg.elemwise_unary
         linalg.matmul_transpose_a linalg.matmul_transpose_b tensor.pack tensor.unpack vector.splat",
    ),
    ("MLIR 22 cannot lower them", "tensor.bitcast tensor.gather tensor.scatter"),
];

fn listed(exemptions: &[(&str, &str)]) -> BTreeSet<String> {
    exemptions.iter().flat_map(|(_, ops)| ops.split_whitespace()).map(String::from).collect()
}

fn program(body: &str) -> String {
    format!("func.func @main() {{\n{body}\nreturn\n}}")
}

fn printed(module: &Module) -> Vec<Number> {
    plumb_oracle::run(module, "main", Options::default()).unwrap().printed
}

/// The names of the ops that the oracle runs. One in a region that is never entered is not among them.
fn ops_that_run(module: &Module) -> BTreeSet<String> {
    let names = RefCell::new(BTreeSet::new());
    let note = |op: &Op| _ = names.borrow_mut().insert(op.name.clone());
    plumb_oracle::run(module, "main", Options { on_op: Some(&note), ..Options::default() }).unwrap();
    names.into_inner().iter().map(ToString::to_string).collect()
}

fn assert_native_code_agrees(sources: Vec<String>) {
    let mut mlir = Mlir::new();
    for source in sources {
        mlir.compare(&source, "").unwrap_or_else(|failure| panic!("{failure} in\n{source}"));
        let printed = printed(&mlir.read(&source).unwrap());
        assert!(!printed.is_empty() && !printed.contains(&Number::Unspecified), "{printed:?} in\n{source}");
    }
}

fn ops_of(dialect: &str) -> impl Iterator<Item = &'static str> {
    modelled_ops().filter_map(move |op| op.strip_prefix(dialect)?.strip_prefix('.'))
}

/// Defines `%{name}`, with small numbers that differ from its neighbours'. Gives its type.
fn tensor(text: &mut String, name: &str, shape: &[usize], element: &str) -> String {
    fn nested(shape: &[usize], next: &mut dyn FnMut() -> String) -> String {
        let Some((&size, inner)) = shape.split_first() else { return next() };
        format!("[{}]", (0..size).map(|_| nested(inner, next)).collect::<Vec<_>>().join(", "))
    }
    let (mut random, ty) =
        (fastrand::Rng::with_seed(text.len() as u64), shape.iter().map(|size| format!("{size}x")).collect::<String>());
    let mut next = || {
        if element == "f32" {
            format!("{}.25", random.i32(1..9))
        } else {
            [-7, -2, 1, 3, 4, 9][random.usize(..6)].to_string()
        }
    };
    *text += &format!("%{name} = arith.constant dense<{}> : tensor<{ty}{element}>\n", nested(shape, &mut next));
    format!("tensor<{ty}{element}>")
}

/// Prints each element of `%result`.
fn printing(shape: &[usize], ty: &str, element: &str) -> String {
    let indices: Vec<String> = (0..shape.len()).map(|dim| format!("%i{dim}")).collect();
    let loops: String =
        indices.iter().zip(shape).map(|(index, size)| format!("affine.for {index} = 0 to {size} {{\n")).collect();
    format!(
        "{loops}%own = tensor.extract %result[{}] : {ty}\nvector.print %own : {element}\n{}",
        indices.join(", "),
        "}\n".repeat(shape.len())
    )
}

/// The ranks or the shapes of a named op's inputs and of its output. Every loop runs twice.
fn shapes_of(name: &str) -> Option<Vec<Vec<usize>>> {
    let words: Vec<&str> = name.trim_start_matches("depthwise_").trim_end_matches("_q").split('_').collect();
    let windows = |layout: &str| layout.chars().map(|dim| if "dhw".contains(dim) { 3 } else { 2 }).collect::<Vec<_>>();
    let ranks: &[usize] = match (name.trim_start_matches("quantized_"), &words[..]) {
        (_, ["conv", rank]) => {
            let rank = usize::from(rank.as_bytes()[0] - b'0');
            return Some(vec![vec![3; rank], vec![2; rank], vec![2; rank]]);
        }
        (_, ["conv", _, input, filter]) => {
            return Some(vec![
                windows(input),
                vec![2; filter.len()],
                vec![2; input.len() + usize::from(filter.contains('m'))],
            ]);
        }
        (_, ["pooling", input, ..]) => {
            return Some(vec![windows(input), vec![2; input.len() - 2], vec![2; input.len()]]);
        }
        ("dot", _) => &[1, 1, 0],
        ("matvec", _) => &[2, 1, 1],
        ("vecmat", _) => &[1, 2, 1],
        ("batch_matvec", _) => &[3, 2, 2],
        ("batch_vecmat", _) => &[2, 3, 2],
        ("batch_matmul", _) => &[3, 3, 3],
        ("batch_reduce_matmul", _) => &[3, 3, 2],
        ("mmt4d", _) => &[4, 4, 4],
        ("batch_mmt4d", _) => &[5, 5, 5],
        ("matmul" | "add" | "sub" | "mul" | "div" | "div_unsigned" | "max" | "min" | "powf", _) => &[2, 2, 2],
        (own, _) if own == "copy" || OF_FLOATS.contains(&own) => &[2, 2],
        _ => return None,
    };
    Some(ranks.iter().map(|&rank| vec![2; rank]).collect())
}

const OF_FLOATS: [&str; 14] = [
    "abs",
    "ceil",
    "erf",
    "exp",
    "floor",
    "log",
    "negf",
    "powf",
    "reciprocal",
    "round",
    "rsqrt",
    "sqrt",
    "square",
    "tanh",
];

fn programs_of_named_linalg_ops() -> Vec<String> {
    let mut programs = Vec::new();
    for (name, mut shapes) in ops_of("linalg").filter_map(|name| Some((name, shapes_of(name)?))) {
        let (element, output, mut text) =
            (if OF_FLOATS.contains(&name) { "f32" } else { "i32" }, shapes.pop().unwrap(), String::new());
        let mut inputs: Vec<(String, String)> = (0..)
            .zip(&shapes)
            .map(|(n, shape)| (format!("%in{n}"), tensor(&mut text, &format!("in{n}"), shape, element)))
            .collect();
        if name.ends_with("_q") || name.starts_with("quantized") {
            text += "%first = arith.constant 2 : i32\n%second = arith.constant -3 : i32\n";
            inputs.extend(["%first", "%second"].map(|point| (point.into(), "i32".into())));
        }
        let (ty, (values, types)): (_, (Vec<_>, Vec<_>)) =
            (tensor(&mut text, "out", &output, element), inputs.into_iter().unzip());
        text += &format!(
            "%result = linalg.{name} ins({} : {}) outs(%out : {ty}) -> {ty}\n",
            values.join(", "),
            types.join(", ")
        );
        programs.push(program(&(text + &printing(&output, &ty, element))));
    }
    programs
}

#[test]
fn named_linalg_ops_do_what_native_code_does() {
    let programs = programs_of_named_linalg_ops();
    assert!(programs.len() >= 75, "{}", programs.len());
    assert_native_code_agrees(programs);
}

fn programs_of_float_functions() -> Vec<String> {
    let mut programs = Vec::new();
    for name in ops_of("math").filter(|name| !["absi", "ipowi", "fpowi", "sincos", "clampf"].contains(name)) {
        if name.starts_with("is") || name.starts_with("ct") {
            continue;
        }
        let count = 1 + usize::from(["atan2", "copysign", "powf"].contains(&name)) + 2 * usize::from(name == "fma");
        let call = |(number, (ty, first)): (usize, (&str, f64))| {
            let first = if name == "acosh" { first.abs() + 1.0 } else { first };
            let operands = [format!("%x{number}"), format!("%y{number}"), format!("%x{number}")][..count].join(", ");
            format!(
                "%x{number} = arith.constant {first:?} : {ty}\n%y{number} = arith.constant -3.0 : {ty}
                 %r{number} = math.{name} {operands} : {ty}\nvector.print %r{number} : {ty}\n"
            )
        };
        let points = [("f32", 0.5), ("f32", -0.75), ("f64", 0.3), ("f64", -2.5), ("f16", 0.125)];
        programs.push(program(&points.into_iter().enumerate().map(call).collect::<String>()));
    }
    programs
}

#[test]
fn each_function_of_floats_is_near_what_native_code_gives() {
    assert_native_code_agrees(programs_of_float_functions());
}

#[test]
fn a_tolerance_covers_an_approximation_and_no_other_function() {
    let printed = |name: &str| {
        let body = format!("%x = arith.constant 0.5 : f32\n%r = math.{name} %x : f32\nvector.print %r : f32");
        printed(&Mlir::new().read(&program(&body)).unwrap())[0]
    };
    let (sine, value) = (printed("sin"), 0.5_f64.sin());
    assert!(sine.allows(Number::Float(value + 2e-5)) && !sine.allows(Number::Float(value + 2e-4)));
    assert!(!sine.allows(printed("tanh")) && !printed("sqrt").allows(Number::Float(0.5_f64.sqrt() + 2e-7)));
}

#[test]
fn each_function_of_complex_numbers_is_near_what_native_code_gives() {
    let exact = ["constant", "create", "bitcast", "re", "im", "eq", "neq", "powi"];
    let mut programs = Vec::new();
    for name in ops_of("complex").filter(|name| !exact.contains(name)) {
        let second = if ["add", "sub", "mul", "div", "pow", "atan2"].contains(&name) { ", %y" } else { "" };
        let parts = match name {
            "abs" | "angle" => "vector.print %r : f64",
            _ => {
                "%re = complex.re %r : complex<f64> %im = complex.im %r : complex<f64> vector.print %re : f64 vector.print %im : f64"
            }
        };
        let body = format!(
            "%x = complex.constant [-0.5, 1.25] : complex<f64>\n%y = complex.constant [2.0, -0.75] : complex<f64>
             %r = complex.{name} %x{second} : complex<f64>\n{parts}"
        );
        programs.push(program(&body));
    }
    assert_native_code_agrees(programs);
}

#[test]
fn each_op_of_the_larger_dialects_is_modelled_or_exempt() {
    let dialects = common::plumb_on("", &["doctor", "--ops", "--json"]).json();
    let mut not_modelled = BTreeSet::new();
    for name in LARGER_DIALECTS {
        assert!(dialects[name]["generated"].as_array().unwrap().len() >= 10, "{name}: {}", dialects[name]);
        let ops = dialects[name]["neither"].as_array().unwrap();
        not_modelled.extend(ops.iter().map(|op| format!("{name}.{}", op.as_str().unwrap())));
    }
    assert_eq!(not_modelled, listed(NOT_MODELLED));
    assert!(dialects["tosa"]["generated"].as_array().unwrap().contains(&"conv2d".into()));
}

/// An op counts if it runs in a program that agrees with native code. The other tests see to that for written programs.
#[test]
fn each_op_of_the_larger_dialects_is_compared_with_native_code_or_exempt() {
    // Some programs with an op cannot be lowered, or do not run it.
    const TRIES: u32 = 12;
    let mut mlir = Mlir::new();
    let in_larger_dialect = |op: &&str| LARGER_DIALECTS.contains(&op.split('.').next().unwrap());
    let mut lacking: BTreeSet<String> = modelled_ops().filter(in_larger_dialect).map(String::from).collect();

    let sections = sections::all().into_iter().filter(|section| section.header("expect").is_some());
    let sections = sections.map(|section| section.source);
    for source in sections.chain(programs_of_named_linalg_ops()).chain(programs_of_float_functions()) {
        lacking = &lacking - &ops_that_run(&mlir.read(&source).unwrap());
    }

    let exempt = listed(NOT_COMPARED);
    let mut tries = BTreeMap::<String, u32>::new();
    for number in 0..12_000 {
        if lacking.is_subset(&exempt) {
            break;
        }
        let module = TestCase::numbered(3, number, &Config::default()).program;
        let is_wanted = |name: &str| lacking.contains(name) && tries.get(name) < Some(&TRIES);
        if !module.has(|op| is_wanted(&op.name)) {
            continue;
        }
        let run = ops_that_run(&module);
        if !run.iter().any(|name| is_wanted(name)) {
            continue;
        }
        for name in &run {
            *tries.entry(name.clone()).or_default() += 1;
        }
        let schedule = match module.has(|op| op.dialect() == "transform") {
            true if module.has(|op| op.symbol_name() == Some(plumb_lowering::LOWER_PACKS)) => {
                "--transform-interpreter --transform-interpreter=entry-point=lower_packs"
            }
            true => "--transform-interpreter",
            false => "",
        };
        if mlir.agrees_on_generated(&module, schedule) {
            lacking = &lacking - &run;
        }
    }
    assert_eq!(
        lacking, exempt,
        "the ops on the left are not compared with native code, and those on the right are exempt"
    );
}

/// A region or a map that is not MLIR's own would make the oracle run another op than the compiler lowers.
#[test]
fn generated_named_ops_are_what_mlir_builds_from_their_names() {
    let mut mlir = Mlir::new();
    let mut count = 0;
    let is_named =
        |op: &plumb_ir::Op| op.dialect() == "linalg" && !["generic", "yield", "index"].contains(&&op.name[7..]);
    let cases =
        (0..).map(|number| TestCase::numbered(4, number, &Config::default())).filter(|case| case.program.has(is_named));
    for case in cases.take(400) {
        // MLIR cannot read back all that it prints.
        let Some(custom) = mlir.custom(&case.program) else { continue };
        count += 1;
        assert_eq!(printed(&case.program), printed(&mlir.read(&custom).unwrap()), "{custom}");
    }
    assert!(count >= 350, "{count}");
}

#[test]
fn most_faults_that_are_planted_in_lowered_programs_are_noticed() {
    let tallies = planting::plant(&mut Mlir::new().tools, 100);
    assert!(tallies.len() == 4 && tallies.values().map(|tally| tally[1]).sum::<usize>() >= 50, "{tallies:?}");
}
