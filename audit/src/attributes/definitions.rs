//! A toolchain's op definitions, as `llvm-tblgen --dump-json` gives them.

use super::values::values_of;
use plumb_lowering::Toolchain;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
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
    /// It has regions or successors, which the search cannot build.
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
    /// The numbers of values to try for it, the likeliest first.
    pub counts: &'static [usize],
}

impl Group {
    fn of(record: &Value) -> Self {
        let counts: &[usize] = if is_a(record, "Variadic") {
            &[1, 0, 2, 4]
        } else if is_a(record, "Optional") {
            &[0, 1]
        } else {
            &[1]
        };
        // A constraint with no summary goes by the name of its predicate.
        let constraint = if record["summary"] == "" { &record["predicate"]["def"] } else { &record["summary"] };
        Self { constraint: text(constraint).into(), counts }
    }
}

/// The records of one file.
pub(super) struct Records(Value);

impl Records {
    /// Runs `llvm-tblgen` on a `.td` file.
    fn dump(toolchain: &Toolchain, tblgen: &Path, file: &Path) -> Result<Self, String> {
        let mut command = Command::new(tblgen);
        for folder in toolchain.includes() {
            command.arg("-I").arg(folder);
        }
        command.arg("--dump-json").arg(file);
        let done = command.output().map_err(|error| format!("{}: {error}", tblgen.display()))?;
        serde_json::from_slice(&done.stdout).map(Self).map_err(|_| {
            let stderr = String::from_utf8_lossy(&done.stderr);
            format!("{}: {}", file.display(), stderr.lines().next().unwrap_or("it is no JSON"))
        })
    }

    /// The record that a field refers to.
    pub fn at(&self, reference: &Value) -> &Value {
        &self.0[reference["def"].as_str().unwrap_or_default()]
    }

    /// The constraint and the name of each entry of a dag such as `(ins I32:$lhs, Arg<AnyMemRef>:$base)`.
    fn arguments<'r>(&'r self, list: &'r Value) -> impl Iterator<Item = (&'r Value, &'r str)> {
        items(&list["args"]).map(|pair| {
            let record = self.at(&pair[0]);
            let constraint = if is_a(record, "OpVariable") { self.at(&record["constraint"]) } else { record };
            (constraint, text(&pair[1]))
        })
    }

    fn has_trait(&self, owner: &Value, name: &str) -> bool {
        items(&owner["traits"]).any(|own| own["def"] == name || self.has_trait(self.at(own), name))
    }

    fn definition(&self, op: &Value) -> Definition {
        let is_attr = |(record, _): &(&Value, &str)| is_a(record, "Attr") || is_a(record, "Property");
        let group = |(record, _): (&Value, &str)| Group::of(record);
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

/// The elements of a field that is a list. Any other field has none.
pub(super) fn items(field: &Value) -> impl Iterator<Item = &Value> {
    field.as_array().into_iter().flatten()
}

/// The ops of a dialect that have optional attributes, in order of name.
pub(super) fn read(toolchain: &Toolchain, dialect: &str) -> Result<Vec<Definition>, String> {
    let tblgen = toolchain.tool("llvm-tblgen").ok_or("it has no `llvm-tblgen`")?;
    let names = DIALECTS.iter().filter(|row| row.0 == dialect).flat_map(|row| row.1);
    let locate = |name: &&str| {
        toolchain.includes().iter().map(|folder| folder.join("mlir/Dialect").join(name)).find(|file| file.is_file())
    };
    let files: Vec<PathBuf> = names.filter_map(locate).collect();
    if files.is_empty() {
        return Err(format!("its headers have no `.td` file for `{dialect}`"));
    }
    let mut definitions = BTreeMap::new();
    for file in files {
        let records = Records::dump(toolchain, &tblgen, &file)?;
        for name in items(&records.0["!instanceof"]["Op"]) {
            let op = records.definition(&records.0[text(name)]);
            if op.name.split('.').next() == Some(dialect) && op.attrs.iter().any(|attr| attr.is_optional) {
                definitions.insert(op.name.clone(), op);
            }
        }
    }
    Ok(definitions.into_values().collect())
}
