//! The ops of the larger dialects, each beside native code.

use plumb_check::{Checker, Detours, Job, Outcome, Verdict};
use plumb_generator::{Case, Config};
use plumb_lowering::{Pipeline, Toolchain};
use plumb_oracle::{Number, modelled_ops};
use std::collections::{BTreeMap, BTreeSet};

fn checker() -> Checker {
    Checker::new(&Toolchain::locate(None).unwrap()).unwrap()
}

fn check(checker: &mut Checker, body: &str, passes: &str) -> Outcome {
    let (source, passes) = (format!("func.func @main() {{\n{body}\nreturn\n}}"), passes.parse::<Pipeline>().unwrap());
    let job = Job::file(source.as_bytes(), "test", &passes, "main");
    checker.check(job, &Detours::default()).unwrap_or_else(|error| panic!("{error} in\n{source}"))
}

fn assert_native_code_agrees(checker: &mut Checker, body: &str) {
    let outcome = check(checker, body, "");
    assert!(
        outcome.verdict == Verdict::Agree && outcome.executed,
        "{}: {} in\n{body}",
        outcome.verdict,
        outcome.message
    );
    let printed = outcome.expected.unwrap();
    assert!(!printed.is_empty() && !printed.contains(&Number::Unspecified), "{printed:?} in\n{body}");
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

#[test]
fn named_linalg_ops_do_what_native_code_does() {
    let (mut checker, mut count) = (checker(), 0);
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
        assert_native_code_agrees(&mut checker, &(text + &printing(&output, &ty, element)));
        count += 1;
    }
    assert!(count >= 75, "{count}");
}

#[test]
fn each_function_of_floats_is_near_what_native_code_gives() {
    let mut checker = checker();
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
        assert_native_code_agrees(&mut checker, &points.into_iter().enumerate().map(call).collect::<String>());
    }
}

#[test]
fn a_tolerance_covers_an_approximation_and_no_other_function() {
    let printed = |name: &str| {
        let body = format!("%x = arith.constant 0.5 : f32\n%r = math.{name} %x : f32\nvector.print %r : f32");
        check(&mut checker(), &body, "").expected.unwrap()[0]
    };
    let (sine, value) = (printed("sin"), 0.5_f64.sin());
    assert!(sine.allows(Number::Float(value + 2e-5)) && !sine.allows(Number::Float(value + 2e-4)));
    assert!(!sine.allows(printed("tanh")) && !printed("sqrt").allows(Number::Float(0.5_f64.sqrt() + 2e-7)));
}

#[test]
fn each_function_of_complex_numbers_is_near_what_native_code_gives() {
    let (mut checker, exact) = (checker(), ["constant", "create", "bitcast", "re", "im", "eq", "neq", "powi"]);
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
        assert_native_code_agrees(&mut checker, &body);
    }
}

/// An op counts if a generated program with it agrees, or if another test here or in `tests/semantics` runs it natively.
#[test]
fn nine_in_ten_ops_of_each_dialect_are_compared_with_native_code() {
    let (mut checker, mut detours, mut tries) = (checker(), Detours::default(), BTreeMap::<String, u32>::new());
    let mut agreed: BTreeSet<String> =
        ops_of("linalg").filter(|name| shapes_of(name).is_some()).map(|name| format!("linalg.{name}")).collect();
    for case in (0..12_000).map(|number| Case::numbered(3, number, &Config::default())) {
        // Nothing lowers a few ops, and those get only so many tries.
        if case.program.has(|op| !agreed.contains(&*op.name) && tries.get(&*op.name) < Some(&12)) {
            let schedule =
                if case.program.has(|op| op.dialect() == "transform") { "--transform-interpreter" } else { "" };
            let (module, passes) = (&case.program, &schedule.parse().unwrap());
            let job = Job {
                blames: detours.forgiven().count() < 2,
                ..Job::of(plumb_check::Program::Module { module, passes }, "main")
            };
            let outcome = checker
                .check(
                    Job { depth: plumb_check::Depth::Native, patience: plumb_check::Patience::Little, ..job },
                    &detours,
                )
                .unwrap();
            outcome.faults.iter().for_each(|fault| _ = detours.learn(fault));
            let mut names = BTreeSet::new();
            module.walk(&mut |op| _ = names.insert(op.name.to_string()));
            names.iter().for_each(|name| *tries.entry(name.clone()).or_default() += 1);
            agreed.extend(names.into_iter().filter(|_| outcome.verdict == Verdict::Agree && outcome.executed));
        }
    }
    let files: Vec<String> = std::fs::read_dir("tests/semantics")
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    let sections =
        files.iter().flat_map(|file| file.split("// -----\n")).filter(|section| section.starts_with("// expect:"));
    agreed.extend(
        sections
            .flat_map(|section| section.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)))
            .map(String::from),
    );
    // How many ops MLIR 22 has in each, less `tensor.bitcast`, `gather` and `scatter`, which it cannot lower.
    for (dialect, count) in
        [("affine", 14), ("vector", 39), ("linalg", 99), ("math", 46), ("tensor", 18), ("memref", 32)]
    {
        let (compared, others): (Vec<_>, Vec<_>) =
            ops_of(dialect).partition(|name| agreed.contains(&format!("{dialect}.{name}")));
        assert!(compared.len() * 10 >= count * 9, "{} of {dialect} are compared, and not {others:?}", compared.len());
    }
    let of_tosa = ops_of("tosa").filter(|name| agreed.contains(&format!("tosa.{name}"))).count();
    assert!(of_tosa >= 45, "{of_tosa}");
}

/// A region or a map that is not MLIR's own would make the oracle run another op than the compiler lowers.
#[test]
fn generated_named_ops_are_what_mlir_builds_from_their_names() {
    let (mut checker, mut count) = (checker(), 0);
    let is_named =
        |op: &plumb_ir::Op| op.dialect() == "linalg" && !["generic", "yield", "index"].contains(&&op.name[7..]);
    let cases =
        (0..).map(|number| Case::numbered(4, number, &Config::default())).filter(|case| case.program.has(is_named));
    for case in cases.take(400) {
        // MLIR cannot read back all that it prints.
        let Some(custom) = checker.custom(&case.program.to_string()) else { continue };
        count += 1;
        let rebuilt = checker.read(custom.as_bytes(), "custom").unwrap();
        let [own, rebuilt] = [&case.program, &rebuilt]
            .map(|module| plumb_oracle::run(module, "main", Default::default()).unwrap().printed);
        assert_eq!(own, rebuilt, "{custom}");
    }
    assert!(count >= 350, "{count}");
}

#[path = "../benches/reach/planting.rs"]
mod planting;

#[test]
fn most_faults_that_are_planted_in_lowered_programs_are_noticed() {
    let tallies = planting::plant(&mut checker(), 100);
    assert!(tallies.len() == 4 && tallies.values().map(|tally| tally[1]).sum::<usize>() >= 50, "{tallies:?}");
}
