//! A function for each scalar op, at each of several types and with each of its flags.

use crate::int::PREDICATES;
use std::fmt::Write;

const INTEGERS: &[&str] = &["i1", "i7", "i32", "i128"];
const FLOATS: &[&str] = &["f16", "bf16", "f32", "f64"];
const BYTE_FLOATS: &[&str] = &["f8E5M2", "f8E4M3FN", "f8E4M3FNUZ"];
const INDEX: &[&str] = &["index"];
const FLOAT_PREDICATES: &str = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno";

const NONE: &[&str] = &[""];
const OVERFLOW: &[&str] = &["", "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"];
const EXACT: &[&str] = &["", "exact"];
const FAST_MATH: &[&str] = &["", "fastmath<nnan>", "fastmath<ninf>"];
const LLVM_FAST_MATH: &[&str] = &["", "{fastmathFlags = #llvm.fastmath<nnan, ninf>}"];

/// Ops that are written alike. In `form`, `OP`, `FLAG` and `T` stand for a name, a flag and the operands' type.
struct Family {
    names: &'static str,
    form: &'static str,
    flags: &'static [&'static str],
    types: &'static [&'static str],
    /// The types of the results.
    results: &'static str,
}

const fn family(
    names: &'static str,
    form: &'static str,
    flags: &'static [&'static str],
    types: &'static [&'static str],
) -> Family {
    Family { names, form, flags, types, results: "T" }
}

impl Family {
    const fn giving(self, results: &'static str) -> Self {
        Self { results, ..self }
    }
}

const UNARY: &str = "OP %a FLAG : T";
const BINARY: &str = "OP %a, %b FLAG : T";
const FLAG_FIRST: &str = "OP FLAG %a, %b : T";
const UNARY_CALL: &str = "\"OP\"(%a) FLAG : (T) -> T";
const BINARY_CALL: &str = "OP(%a, %b) FLAG : (T, T) -> T";

const FAMILIES: &[Family] = &[
    family("arith.addi arith.subi arith.muli arith.shli", BINARY, OVERFLOW, INTEGERS),
    family("arith.divsi arith.divui arith.shrsi arith.shrui", BINARY, EXACT, INTEGERS),
    family("arith.ceildivsi arith.ceildivui arith.floordivsi arith.remsi arith.remui", BINARY, NONE, INTEGERS),
    family("arith.andi arith.ori arith.xori arith.minsi arith.minui arith.maxsi arith.maxui", BINARY, NONE, INTEGERS),
    family("arith.addui_extended", "OP %a, %b : T, i1", NONE, INTEGERS).giving("T, i1"),
    family("arith.mulsi_extended arith.mului_extended", BINARY, NONE, INTEGERS).giving("T, T"),
    family("arith.addf arith.subf arith.mulf arith.divf arith.remf", BINARY, FAST_MATH, FLOATS),
    family("arith.minimumf arith.maximumf arith.minnumf arith.maxnumf math.copysign", BINARY, FAST_MATH, FLOATS),
    family("arith.negf math.absf math.sqrt", UNARY, FAST_MATH, FLOATS),
    family("arith.select", "OP %a, %b, %c : T", NONE, &["i1"]),
    family("arith.cmpf", "OP ult, %a, %b FLAG : T", FAST_MATH, FLOATS).giving("i1"),
    family("arith.cmpf", "OP FLAG, %a, %b : T", &["false", "true"], &["f32"]).giving("i1"),
    family("math.ceil math.floor math.round math.roundeven math.trunc", UNARY, NONE, FLOATS),
    family("math.isnan math.isinf math.isnormal math.isfinite", UNARY, NONE, FLOATS).giving("i1"),
    family("math.fma", "OP %a, %b, %c FLAG : T", FAST_MATH, FLOATS),
    family("math.clampf", "OP %a to [%b, %c] : T", NONE, FLOATS),
    family("arith.addf arith.mulf arith.divf arith.remf arith.minimumf arith.maxnumf", BINARY, NONE, BYTE_FLOATS),
    family("math.copysign", BINARY, NONE, BYTE_FLOATS),
    family("arith.addf", BINARY, &["fastmath<nnan, ninf>"], BYTE_FLOATS),
    family("arith.negf math.absf math.sqrt math.floor", UNARY, NONE, BYTE_FLOATS),
    family("arith.cmpf", "OP ult, %a, %b : T", NONE, BYTE_FLOATS).giving("i1"),
    family("math.isnan math.isinf math.isnormal", UNARY, NONE, BYTE_FLOATS).giving("i1"),
    family("math.fma", "OP %a, %b, %c : T", NONE, BYTE_FLOATS),
    family("math.absi math.ctlz math.cttz math.ctpop", UNARY, NONE, INTEGERS),
    family("math.ipowi", BINARY, NONE, &["i1", "i7", "i16"]),
    family("index.add index.sub index.mul index.and index.or index.xor", "OP %a, %b", NONE, INDEX),
    family("index.divs index.divu index.ceildivs index.ceildivu index.floordivs", "OP %a, %b", NONE, INDEX),
    family("index.rems index.remu index.shl index.shrs index.shru", "OP %a, %b", NONE, INDEX),
    family("index.mins index.minu index.maxs index.maxu", "OP %a, %b", NONE, INDEX),
    family("llvm.add llvm.sub llvm.mul llvm.shl", BINARY, OVERFLOW, &["i8"]),
    family("llvm.sdiv llvm.udiv llvm.ashr llvm.lshr", FLAG_FIRST, EXACT, &["i8"]),
    family("llvm.or", FLAG_FIRST, &["", "disjoint"], &["i8"]),
    family("llvm.srem llvm.urem llvm.and llvm.xor", BINARY, NONE, &["i8"]),
    family("llvm.intr.smin llvm.intr.umin llvm.intr.smax llvm.intr.umax", BINARY_CALL, NONE, &["i8"]),
    family("llvm.intr.abs", UNARY_CALL, &["<{is_int_min_poison = true}>", "<{is_int_min_poison = false}>"], &["i8"]),
    family("llvm.intr.ctlz llvm.intr.cttz", UNARY_CALL, &["<{is_zero_poison = true}>"], &["i8"]),
    family("llvm.intr.ctlz llvm.intr.cttz", UNARY_CALL, &["<{is_zero_poison = false}>"], &["i8"]),
    family("llvm.intr.ctpop llvm.freeze", UNARY_CALL, NONE, &["i8"]),
    family("llvm.select", "OP %a, %b, %c : T, T", NONE, &["i1"]),
    family("llvm.fadd llvm.fsub llvm.fmul llvm.fdiv llvm.frem", BINARY, LLVM_FAST_MATH, &["f16"]),
    family("llvm.intr.minimum llvm.intr.maximum llvm.intr.copysign", BINARY_CALL, LLVM_FAST_MATH, &["f16"]),
    family("llvm.intr.minnum llvm.intr.maxnum", BINARY_CALL, LLVM_FAST_MATH, &["f16"]),
    family("llvm.fneg llvm.intr.fabs llvm.intr.sqrt llvm.intr.trunc", UNARY_CALL, LLVM_FAST_MATH, &["f16"]),
    family("llvm.intr.ceil llvm.intr.floor llvm.intr.round llvm.intr.roundeven", UNARY_CALL, NONE, &["f16"]),
    family("llvm.intr.fma llvm.intr.fmuladd", "OP(%a, %b, %c) : (T, T, T) -> T", NONE, &["f16"]),
    family(
        "llvm.intr.is.fpclass",
        "\"OP\"(%a) <{bit = FLAG : i32}> : (T) -> i1",
        &["3", "4", "8", "16", "32", "64", "128", "256", "512", "519"],
        &["f32"],
    )
    .giving("i1"),
];

/// The names, the form, the flags, and the types from and to which they convert.
type Conversions = (&'static str, &'static str, &'static [&'static str], &'static [[&'static str; 2]]);

const WIDER: &[[&str; 2]] = &[["i1", "i8"], ["i7", "i128"]];
const NARROWER: &[[&str; 2]] = &[["i8", "i1"], ["i128", "i32"]];
const WITH_INDEX: &[[&str; 2]] = &[["i8", "index"], ["i128", "index"], ["index", "i32"], ["index", "i65"]];
const TO_FLOATS: &[[&str; 2]] =
    &[["i1", "f32"], ["i7", "f64"], ["i16", "f16"], ["i32", "f16"], ["i64", "bf16"], ["i128", "f32"], ["i64", "f64"]];
const TO_INTEGERS: &[[&str; 2]] =
    &[["f32", "i1"], ["f64", "i8"], ["f16", "i16"], ["f16", "i64"], ["bf16", "i128"], ["f32", "i32"], ["f64", "i64"]];
const WIDER_FLOATS: &[[&str; 2]] = &[["f16", "f32"], ["bf16", "f32"], ["f16", "f64"], ["bf16", "f64"], ["f32", "f64"]];
const NARROWER_FLOATS: &[[&str; 2]] =
    &[["f32", "f16"], ["f32", "bf16"], ["f64", "f16"], ["f64", "bf16"], ["f64", "f32"]];
const ROUNDINGS: &[&str] =
    &["", "to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away", "fastmath<ninf>"];

const CONVERSIONS: &[Conversions] = &[
    ("arith.extsi arith.extui llvm.sext llvm.zext", UNARY, NONE, WIDER),
    ("llvm.zext", "OP FLAG %a : T", &["nneg"], WIDER),
    ("arith.trunci llvm.trunc", UNARY, OVERFLOW, NARROWER),
    ("arith.index_cast arith.index_castui index.casts index.castu", UNARY, NONE, WITH_INDEX),
    ("arith.bitcast llvm.bitcast", UNARY, NONE, &[["i32", "f32"], ["f64", "i64"], ["f16", "bf16"], ["f32", "f32"]]),
    ("builtin.unrealized_conversion_cast", UNARY, NONE, &[["index", "i64"]]),
    ("arith.extf", UNARY, NONE, WIDER_FLOATS),
    ("arith.truncf", UNARY, ROUNDINGS, NARROWER_FLOATS),
    ("arith.extf", UNARY, NONE, &[["f8E5M2FNUZ", "f16"], ["f8E3M4", "f64"]]),
    ("arith.truncf", UNARY, ROUNDINGS, &[["f16", "f8E4M3"], ["f32", "f8E4M3FN"], ["f64", "f8E4M3B11FNUZ"]]),
    ("arith.bitcast", UNARY, NONE, &[["f8E5M2", "i8"], ["f8E4M3FNUZ", "i8"], ["i8", "f8E4M3FN"]]),
    ("arith.sitofp arith.uitofp", UNARY, NONE, &[["i16", "f8E4M3FN"]]),
    ("arith.fptosi arith.fptoui", UNARY, NONE, &[["f8E5M2", "i8"]]),
    ("llvm.fpext", UNARY, NONE, &[["f16", "f32"]]),
    ("llvm.fptrunc", UNARY, NONE, &[["f32", "f16"]]),
    ("arith.sitofp arith.uitofp", UNARY, NONE, TO_FLOATS),
    ("llvm.sitofp llvm.uitofp", UNARY, NONE, &[["i16", "f16"]]),
    ("llvm.uitofp", "OP FLAG %a : T", &["nneg"], &[["i16", "f16"]]),
    ("arith.fptosi arith.fptoui", UNARY, NONE, TO_INTEGERS),
    ("llvm.fptosi llvm.fptoui", UNARY, NONE, &[["f32", "i8"]]),
];

/// The functions, in custom syntax. Each is named after its op.
pub fn functions() -> String {
    let mut text = String::new();
    for Family { names, form, flags, types, results } in FAMILIES {
        for ty in *types {
            spellings(names, form, flags).iter().for_each(|op| write_function(&mut text, op, ty, results));
        }
    }
    for (names, form, flags, pairs) in CONVERSIONS {
        for [from, to] in *pairs {
            let ops = spellings(names, &format!("{form} to {to}"), flags);
            ops.iter().for_each(|op| write_function(&mut text, op, from, to));
        }
    }
    for predicate in PREDICATES {
        write_function(&mut text, &format!("arith.cmpi {predicate}, %a, %b : T"), "i1", "i1");
        write_function(&mut text, &format!("arith.cmpi {predicate}, %a, %b : T"), "i128", "i1");
        write_function(&mut text, &format!("index.cmp {predicate}(%a, %b)"), "index", "i1");
        write_function(&mut text, &format!("llvm.icmp \"{predicate}\" %a, %b : T"), "i8", "i1");
    }
    for predicate in FLOAT_PREDICATES.split(' ') {
        write_function(&mut text, &format!("arith.cmpf {predicate}, %a, %b : T"), "f64", "i1");
        write_function(&mut text, &format!("llvm.fcmp \"{predicate}\" %a, %b : T"), "f16", "i1");
    }
    text
}

fn spellings(names: &str, form: &str, flags: &[&str]) -> Vec<String> {
    let with_flags = |name| flags.iter().map(move |flag| form.replace("OP", name).replace("FLAG", flag));
    names.split(' ').flat_map(with_flags).collect()
}

/// Each operand is an argument, or is poison for one value of `%which`.
fn write_function(text: &mut String, op: &str, ty: &str, results: &str) {
    let op = op.replace('T', ty);
    let results = results.replace('T', ty);
    let mut parameters = String::from("%which: i8");
    let mut body = format!("%poison = ub.poison : {ty}\n");
    for (operand, trigger) in [("%a", -128), ("%b", 127), ("%c", -1)] {
        if op.contains(operand) {
            write!(parameters, ", {operand}_in: {ty}").unwrap();
            writeln!(body, "{operand}_trigger = arith.constant {trigger} : i8").unwrap();
            writeln!(body, "{operand}_is_poison = arith.cmpi eq, %which, {operand}_trigger : i8").unwrap();
            writeln!(body, "{operand} = arith.select {operand}_is_poison, %poison, {operand}_in : {ty}").unwrap();
        }
    }
    let values = if results.contains(',') { "%low, %high" } else { "%result" };
    let name = op.replace('"', "");
    writeln!(text, "func.func @\"{name} ({ty})\"({parameters}) -> ({results}) {{").unwrap();
    writeln!(text, "{body}{values} = {op}\nreturn {values} : {results}\n}}").unwrap();
}
