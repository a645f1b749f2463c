//! A toolchain's op definitions, as `llvm-tblgen --dump-json` gives them.

use super::values::values_of;
use plumb_lowering::Toolchain;
use serde_json::Value;
use std::collections::BTreeMap;
use std::process::Command;

/// For each dialect, the files under `mlir/Dialect` that define its ops in one version or another.
pub const DIALECTS: [(&str, &[&str]); 9] = [
    ("arith", &["Arith/IR/ArithOps.td"]),
    ("memref", &["MemRef/IR/MemRefOps.td"]),
    ("vector", &["Vector/IR/VectorOps.td"]),
    ("llvm", &["LLVMIR/LLVMOps.td", "LLVMIR/LLVMIntrinsicOps.td"]),
    ("gpu", &["GPU/IR/GPUOps.td"]),
    ("nvgpu", &["NVGPU/IR/NVGPUOps.td", "NVGPU/IR/NVGPU.td"]),
    ("nvvm", &["LLVMIR/NVVMOps.td"]),
    ("amdgpu", &["AMDGPU/IR/AMDGPUOps.td", "AMDGPU/IR/AMDGPU.td"]),
    ("rocdl", &["LLVMIR/ROCDLOps.td"]),
];

pub(super) struct Definition {
    pub name: String,
    pub attrs: Vec<Attribute>,
    pub operands: Vec<Group>,
    pub results: Vec<Group>,
    pub has_segments: bool,
    /// It has regions or successors, which are not built.
    pub is_structured: bool,
}

pub(super) struct Attribute {
    pub name: String,
    pub is_optional: bool,
    /// Spellings to try. Not all need parse, or suit the op.
    pub values: Vec<String>,
    /// Those of them that are its declared default.
    pub defaults: Vec<String>,
}

/// An operand or a result, or several of one kind.
pub(super) struct Group {
    /// The words in which the verifier describes the types that it may have.
    pub constraint: String,
    pub counts: &'static [usize],
}

/// The records of one file.
pub(super) struct Records(Value);

impl Records {
    /// The record that a field refers to.
    pub fn at(&self, reference: &Value) -> &Value {
        &self.0[reference["def"].as_str().unwrap_or_default()]
    }

    fn arguments<'r>(&'r self, list: &'r Value) -> impl Iterator<Item = (&'r Value, &'r str)> {
        list["args"].as_array().into_iter().flatten().map(|pair| {
            let record = self.at(&pair[0]);
            (
                if is_a(record, "OpVariable") { self.at(&record["constraint"]) } else { record },
                pair[1].as_str().unwrap_or_default(),
            )
        })
    }

    fn has_trait(&self, owner: &Value, name: &str) -> bool {
        owner["traits"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|own| own["def"] == name || self.has_trait(self.at(own), name))
    }

    fn definition(&self, op: &Value) -> Definition {
        let is_attr = |(record, _): &(&Value, &str)| is_a(record, "Attr") || is_a(record, "Property");
        let group = |(record, _): (&Value, &str)| {
            let counts: &[usize] = if is_a(record, "Variadic") {
                &[1, 0, 2, 4]
            } else if is_a(record, "Optional") {
                &[0, 1]
            } else {
                &[1]
            };
            Group {
                constraint: format!(
                    "{}{}",
                    text(&record["summary"]),
                    record["predicate"]["def"].as_str().filter(|_| record["summary"] == "").unwrap_or_default()
                ),
                counts,
            }
        };
        let attr = |(record, name): (&Value, &str)| {
            let (values, defaults) = values_of(self, record);
            Attribute {
                name: name.into(),
                is_optional: record["isOptional"] == 1 || !text(&record["defaultValue"]).is_empty(),
                values,
                defaults,
            }
        };
        Definition {
            name: format!("{}.{}", text(&self.at(&op["opDialect"])["name"]), text(&op["opName"])),
            attrs: self.arguments(&op["arguments"]).filter(is_attr).map(attr).collect(),
            operands: self.arguments(&op["arguments"]).filter(|argument| !is_attr(argument)).map(group).collect(),
            results: self.arguments(&op["results"]).map(group).collect(),
            has_segments: self.has_trait(op, "AttrSizedOperandSegments"),
            is_structured: ["regions", "successors"].iter().any(|field| self.arguments(&op[field]).next().is_some()),
        }
    }
}

pub(super) fn is_a(record: &Value, class: &str) -> bool {
    record["!superclasses"].as_array().is_some_and(|classes| classes.iter().any(|own| own == class))
}

pub(super) fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// The ops of a dialect that have optional attributes, in order of name.
pub(super) fn read(toolchain: &Toolchain, dialect: &str) -> Result<Vec<Definition>, String> {
    let tblgen = toolchain.tool("llvm-tblgen").ok_or("it has no `llvm-tblgen`")?;
    let names = DIALECTS.iter().filter(|row| row.0 == dialect).flat_map(|row| row.1);
    let files = names.filter_map(|name| {
        toolchain.includes().iter().map(|folder| folder.join("mlir/Dialect").join(name)).find(|file| file.is_file())
    });
    let (files, mut definitions): (Vec<_>, _) = (files.collect(), BTreeMap::new());
    if files.is_empty() {
        return Err(format!("its headers have no `.td` file for `{dialect}`"));
    }
    for file in files {
        let mut command = Command::new(&tblgen);
        toolchain.includes().iter().for_each(|folder| _ = command.arg("-I").arg(folder));
        let done =
            command.arg("--dump-json").arg(&file).output().map_err(|error| format!("{}: {error}", tblgen.display()))?;
        let complaint = || {
            format!(
                "{}: {}",
                file.display(),
                String::from_utf8_lossy(&done.stderr).lines().next().unwrap_or("it is no JSON")
            )
        };
        let records = Records(serde_json::from_slice(&done.stdout).map_err(|_| complaint())?);
        let ops = records.0["!instanceof"]["Op"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|name| records.definition(&records.0[text(name)]));
        let is_wanted = |op: &Definition| {
            op.name.split('.').next() == Some(dialect) && op.attrs.iter().any(|attr| attr.is_optional)
        };
        definitions.extend(ops.filter(is_wanted).map(|op| (op.name.clone(), op)));
    }
    Ok(definitions.into_values().collect())
}
