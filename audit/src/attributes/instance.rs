//! One op in a function of its own, and the pipelines that may lower it to LLVM IR.

use plumb_check::{Patience, Tools};
use plumb_ir::Module;
use plumb_lowering::{Ir, Pipeline, Settings, default_lowering};
use std::collections::BTreeMap;

const SEEDS: [&str; 2] =
    [include_str!("../../../corpus/audit/mma-sync.mlir"), include_str!("../../../corpus/audit/others.mlir")];

/// The pipeline for an op in a `gpu.module`. Its last pass does the translation to LLVM IR.
const TO_DEVICE: &str = "nvvm-attach-target, gpu.module(convert-gpu-to-nvvm, reconcile-unrealized-casts), gpu-module-to-binary{format=llvm}";

/// An op with its types and attributes, each as MLIR spells it.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Instance {
    pub op: String,
    pub attrs: BTreeMap<String, String>,
    pub operands: Vec<String>,
    pub results: Vec<String>,
    pub is_on_device: bool,
}

impl Instance {
    /// The instances in `corpus/audit/`, for ops whose types and attributes are too interdependent for a search.
    pub fn seeds() -> Vec<Self> {
        let mut seeds = Vec::new();
        for module in SEEDS.iter().filter_map(|text| plumb_ir::read(text).ok()) {
            let types = |values: &[_]| values.iter().map(|&value| module.type_of(value).to_string()).collect();
            for op in module.body().iter().filter(|op| op.dialect() != "seed") {
                let attrs = op.properties.entries().iter().map(|(name, attr)| (name.to_string(), attr.to_string()));
                seeds.push(Self {
                    op: op.name.to_string(),
                    attrs: attrs.collect(),
                    operands: types(&op.operands),
                    results: types(&op.results),
                    is_on_device: false,
                });
            }
        }
        seeds
    }

    /// The same with this value for an attribute, or without it.
    pub fn with(&self, name: &str, value: Option<&String>) -> Self {
        let mut attrs = self.attrs.clone();
        match value {
            Some(value) => attrs.insert(name.into(), value.clone()),
            None => attrs.remove(name),
        };
        Self { attrs, ..self.clone() }
    }

    /// A function that holds the op. It returns the results, so that no pass removes the op as dead.
    pub fn text(&self) -> String {
        let list = |count: usize, each: &dyn Fn(usize) -> String| (0..count).map(each).collect::<Vec<_>>().join(", ");
        let inputs = self.operands.join(", ");
        let outputs = self.results.join(", ");
        let parameters = list(self.operands.len(), &|n| format!("%a{n}: {}", self.operands[n]));
        let arguments = list(self.operands.len(), &|n| format!("%a{n}"));
        let results = list(self.results.len(), &|n| format!("%r{n}"));
        let attrs = self.attrs.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ");
        let function = format!(
            "func.func @f({parameters}) -> ({outputs}) {{\n  {results}{}\"{}\"({arguments}) {{{attrs}}} : ({inputs}) -> ({outputs})\n  \
             \"func.return\"({results}) : ({outputs}) -> ()\n}}\n",
            if results.is_empty() { "" } else { " = " },
            self.op
        );
        if self.is_on_device { format!("gpu.module @kernels {{\n{function}}}\n") } else { function }
    }

    /// The LLVM IR that these passes and the translation make of it. For a GPU, that is the module with its binary.
    pub fn translated(&self, tools: &mut Tools, passes: &Pipeline) -> Option<String> {
        let source = Ir::new(self.text(), "instance");
        let settings = &Settings { limits: Patience::Ample.limits(source.text().len()), ..Settings::default() };
        let lowered = tools.compiler.compile(&source, &passes.0, settings).ok()?;
        if lowered.text().contains("\"gpu.binary\"") {
            Some(lowered.text().into())
        } else {
            tools.compiler.translate(&lowered, settings).ok()
        }
    }

    /// The first pipeline that lowers and translates the op, with the instance in a `gpu.module` if it needs that.
    pub fn find_lowering(&self, tools: &mut Tools, module: &Module) -> Option<(Self, Pipeline)> {
        let dialect = self.op.split('.').next().unwrap_or_default();
        let conversions: &[&str] = match dialect {
            "nvvm" => &["", "--convert-nvvm-to-llvm"],
            "nvgpu" => &["--convert-nvgpu-to-nvvm --convert-nvvm-to-llvm"],
            "amdgpu" => &[
                "--convert-amdgpu-to-rocdl=chipset=gfx942",
                "--convert-amdgpu-to-rocdl=chipset=gfx950",
                "--convert-amdgpu-to-rocdl=chipset=gfx1200",
                "--convert-amdgpu-to-rocdl=chipset=gfx1250",
            ],
            "gpu" => &[TO_DEVICE, "--gpu-to-llvm"],
            _ => &[""],
        };
        conversions.iter().find_map(|&conversion| {
            let instance = Self { is_on_device: conversion == TO_DEVICE, ..self.clone() };
            let mut passes: Pipeline = conversion.parse().ok()?;
            let rest = match dialect {
                _ if instance.is_on_device => Vec::new(),
                "llvm" | "nvvm" | "rocdl" => {
                    "--convert-func-to-llvm --reconcile-unrealized-casts".parse::<Pipeline>().ok()?.0
                }
                _ => default_lowering(&[module]),
            };
            passes.0.extend(rest);
            instance.translated(tools, &passes).map(|_| (instance, passes))
        })
    }
}
