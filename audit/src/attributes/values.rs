//! The types and the attribute values that instances of ops are made of. The verifier says which suit an op.

use super::definitions::{Records, items, text};
use serde_json::Value;

#[rustfmt::skip]
pub(super) const TYPES: &[&str] = &[
    "i32", "f32", "!llvm.ptr", "index", "i64", "i1", "f16", "i16", "i8", "f64", "bf16", "f8E4M3FN", "f8E8M0FNU", "f4E2M1FN",
    "!llvm.ptr<1>", "!llvm.ptr<3>", "!llvm.ptr<4>", "!llvm.ptr<5>", "!llvm.ptr<6>", "!llvm.ptr<7>", "!llvm.ptr<8>",
    "vector<4xf32>", "vector<4xi32>", "vector<4xi1>", "vector<2xf16>", "vector<2xbf16>", "vector<2xf32>", "vector<2xi32>",
    "vector<2xi16>", "vector<2xi8>", "vector<4xi8>", "vector<3xi32>", "vector<4xf16>", "vector<4xi16>", "vector<4xindex>",
    "vector<8xf16>", "vector<8xbf16>", "vector<8xf32>", "vector<8xi32>", "vector<8xi16>", "vector<16xf16>", "vector<16xbf16>",
    "vector<16xf32>", "vector<16xi32>", "vector<32xf32>", "vector<4x!llvm.ptr>", "vector<4xf8E4M3FN>", "vector<4x4xf32>",
    "memref<16xf32>", "memref<16xi32>", "memref<16xf32, 3>", "memref<16x16xf16, 3>", "memref<?xf32>",
    "!llvm.struct<(i32, i1)>", "!llvm.struct<(i32, i32)>", "!llvm.struct<(f32, f32, f32, f32)>",
    "!gpu.async.token", "!nvgpu.device.async.token",
];

/// Part of the name of the C++ type that stores an attribute, and values of that type.
#[rustfmt::skip]
const BY_STORAGE: &[(&str, &[&str])] = &[
    ("Unit", &["unit"]),
    ("Bool", &["false", "true"]),
    ("bool", &["false", "true", "unit"]),
    ("Float", &["1.0 : f32", "1.0 : f64"]),
    ("String", &["\"name\""]),
    ("TypeAttr", &["f32", "i32", "f16", "i8", "bf16", "vector<4xf32>"]),
    ("DenseI32Array", &["array<i32: 0>", "array<i32>", "array<i32: 1, 1, 1>", "array<i32: 0, 1, 2, 3>"]),
    ("DenseI64Array", &["array<i64: 0>", "array<i64>", "array<i64: 1>"]),
    ("AffineMap", &["affine_map<(d0) -> (d0)>"]),
    ("ConstantRange", &["#llvm.constant_range<i32, 0, 32>", "#llvm.constant_range<i64, 0, 32>"]),
    ("Dereferenceable", &["#llvm.dereferenceable<bytes = 8>"]),
    ("MMAShape", &["#nvvm.shape<m = 16, n = 8, k = 8>", "#nvvm.shape<m = 16, n = 16, k = 16>"]),
    ("::ArrayAttr", &[
        "[#llvm.alias_scope<id = distinct[0]<>, domain = <id = distinct[1]<>>>]",
        "[#llvm.access_group<id = distinct[2]<>>]",
        "[#llvm.tbaa_tag<base_type = <id = \"a\", members = {<#llvm.tbaa_root<id = \"r\">, 0>}>, access_type = <id = \"a\", members = {<#llvm.tbaa_root<id = \"r\">, 0>}>, offset = 0>]",
        "[false]", "[true]", "[0]", "[{}]", "[]",
    ]),
];

/// The values to try for an integer attribute.
const NUMBERS: [i64; 8] = [1, 0, 4, 2, 16, 8, 32, 64];

struct Spelling {
    text: String,
    is_default: bool,
}

/// The spellings to try for an attribute, and those among them that are its declared default.
pub(super) fn values_of(records: &Records, attribute: &Value) -> (Vec<String>, Vec<String>) {
    // Wrappers such as `OptionalAttr` and `DefaultValuedAttr` name the attribute that they wrap as their base.
    let bases = std::iter::successors(Some(attribute), |record| {
        ["baseAttr", "baseProperty"].iter().map(|field| records.at(&record[field])).find(|base| !base.is_null())
    });
    let base = bases.last().unwrap_or(attribute);
    // The default is a C++ expression, such as `::mlir::arith::FastMathFlags::none`, `false` or `0`.
    let default = text(&attribute["defaultValue"]).rsplit("::").next().unwrap_or_default();
    let storage = text(&base["storageType"]);
    let mut spellings = enum_spellings(records, base, default);
    if spellings.is_empty() && storage.contains("IntegerAttr") {
        spellings = integer_spellings(records, base, default);
    } else if spellings.is_empty() {
        let listed = BY_STORAGE.iter().filter(|row| storage.contains(row.0)).flat_map(|row| row.1);
        spellings = listed.map(|&value| Spelling { text: value.into(), is_default: value == default }).collect();
    }
    let defaults =
        spellings.iter().filter(|spelling| spelling.is_default).map(|spelling| spelling.text.clone()).collect();
    (spellings.into_iter().map(|spelling| spelling.text).collect(), defaults)
}

/// Each case of an enum attribute. Any other attribute has none.
fn enum_spellings(records: &Records, base: &Value, default: &str) -> Vec<Spelling> {
    // An `EnumAttr` refers to its enum, and an enum that is stored as an integer lists the cases itself.
    let referred = records.at(&base["enum"]);
    let kind = if referred.is_null() { base } else { referred };
    let mnemonic = text(&base["mnemonic"]);
    let dialect = records.at(&base["dialect"])["name"].as_str().unwrap_or("llvm");
    let width = kind["bitwidth"].as_i64().or(records.at(&kind["valueType"])["bitwidth"].as_i64()).unwrap_or(32);
    let mut spellings = Vec::new();
    for case in items(&kind["enumerants"]).map(|case| records.at(case)) {
        let word = text(&case["str"]);
        let texts = if mnemonic.is_empty() {
            vec![format!("{} : i{width}", case["value"])]
        } else {
            vec![format!("#{dialect}.{mnemonic}<{word}>"), format!("#{dialect}<{mnemonic} {word}>")]
        };
        let is_default = case["symbol"] == default;
        spellings.extend(texts.into_iter().map(|text| Spelling { text, is_default }));
    }
    spellings
}

/// The declared default comes last.
fn integer_spellings(records: &Records, base: &Value, default: &str) -> Vec<Spelling> {
    let ty = records.at(&base["valueType"])["bitwidth"].as_i64().map_or("index".into(), |width| format!("i{width}"));
    let declared = match default {
        "false" => Some(0),
        "true" => Some(1),
        _ => default.parse::<i64>().ok(),
    };
    let numbers = NUMBERS.into_iter().filter(|&number| Some(number) != declared).chain(declared);
    numbers.map(|number| Spelling { text: format!("{number} : {ty}"), is_default: Some(number) == declared }).collect()
}
