//! One op in a function of its own, and the ways down to LLVM IR that it may have.

use plumb_check::{Patience, Tools};
use plumb_ir::Module;
use plumb_lowering::{Ir, Pipeline, Settings, default_lowering};
use std::collections::BTreeMap;

const SEEDS: [&str; 2] =
    [include_str!("../../../corpus/audit/mma-sync.mlir"), include_str!("../../../corpus/audit/others.mlir")];

/// Translation happens within the last pass.
const TO_DEVICE: &str = "nvvm-attach-target, gpu.module(convert-gpu-to-nvvm, reconcile-unrealized-casts), gpu-module-to-binary{format=llvm}";

/// Types and attributes are text.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Instance {
    pub op: String,
    pub attrs: BTreeMap<String, String>,
    pub operands: Vec<String>,
    pub results: Vec<String>,
    pub is_on_device: bool,
}

impl Instance {
    /// Those from `corpus/audit/`, for ops whose types and attributes depend on each other too closely for a search.
    pub fn seeds() -> Vec<Self> {
        let mut seeds = Vec::new();
        for module in SEEDS.iter().filter_map(|text| plumb_ir::read(text).ok()) {
            let types = |values: &[_]| values.iter().map(|&value| module.type_of(value).to_string()).collect();
            seeds.extend(module.body().iter().filter(|op| op.dialect() != "seed").map(|op| Self {
                op: op.name.to_string(),
                attrs:
                    op.properties.entries().iter().map(|(name, attr)| (name.to_string(), attr.to_string())).collect(),
                operands: types(&op.operands),
                results: types(&op.results),
                is_on_device: false,
            }));
        }
        seeds
    }

    /// The same with this value for an attribute, or without it.
    pub fn with(&self, name: &str, value: Option<&String>) -> Self {
        let mut attrs = self.attrs.clone();
        attrs.remove(name);
        attrs.extend(value.map(|value| (name.into(), value.clone())));
        Self { attrs, ..self.clone() }
    }

    /// The results are returned, so that nothing takes the op for dead.
    pub fn text(&self) -> String {
        let list = |count: usize, each: &dyn Fn(usize) -> String| (0..count).map(each).collect::<Vec<_>>().join(", ");
        let (inputs, outputs) = (self.operands.join(", "), self.results.join(", "));
        let parameters = list(self.operands.len(), &|n| format!("%a{n}: {}", self.operands[n]));
        let (arguments, results) =
            (list(self.operands.len(), &|n| format!("%a{n}")), list(self.results.len(), &|n| format!("%r{n}")));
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
        match lowered.text().contains("\"gpu.binary\"") {
            true => Some(lowered.text().into()),
            false => tools.compiler.translate(&lowered, settings).ok(),
        }
    }

    /// The first way that works, with the instance as that way needs it.
    pub fn route(&self, tools: &mut Tools, module: &Module) -> Option<(Self, Pipeline)> {
        let first: &[&str] = match self.op.split('.').next().unwrap_or_default() {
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
        first.iter().find_map(|&text| {
            let (instance, mut passes) =
                (Self { is_on_device: text == TO_DEVICE, ..self.clone() }, text.parse::<Pipeline>().ok()?);
            passes.0.extend(match self.op.split('.').next() {
                _ if instance.is_on_device => Vec::new(),
                Some("llvm" | "nvvm" | "rocdl") => {
                    "--convert-func-to-llvm --reconcile-unrealized-casts".parse::<Pipeline>().ok()?.0
                }
                _ => default_lowering(&[module]),
            });
            instance.translated(tools, &passes).is_some().then_some((instance, passes))
        })
    }
}
