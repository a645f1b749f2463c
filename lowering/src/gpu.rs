//! The targets, and the routes from a program with kernels down to each GPU's dialects.

use crate::draw::below;
use crate::passes::{Property, TO_BINARY};
use crate::pipeline::Pass;
use crate::routes::{cleanup, plain};
use crate::traits::Traits;
use arbitrary::Unstructured;
use plumb_ir::{DYNAMIC, Layout, Module, Op, ValueId};
use plumb_sandbox::cache_folder;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::LazyLock;

const DEVICE_DIALECTS: [&str; 6] = ["gpu", "nvgpu", "nvvm", "amdgpu", "rocdl", "spirv"];

/// The first of each is the default. For NVIDIA it is the oldest with all that is generated.
const NVIDIA_CHIPS: [&str; 1] = ["sm_80"];
const AMD_CHIPS: [&str; 6] = ["gfx1100", "gfx942", "gfx1201", "gfx1250", "gfx950", "gfx1250"];

/// What most Vulkan devices have. Without a width among these, its type would be emulated with another.
const VULKAN: &str = "ver=v1.3 client_api=Vulkan \
    caps=Shader,Int8,Int16,Int64,Float16,Float64,Int64Atomics,StorageBuffer8BitAccess,StorageBuffer16BitAccess,\
    GroupNonUniformArithmetic,GroupNonUniformClustered,GroupNonUniformShuffle,GroupNonUniformShuffleRelative \
    exts=SPV_KHR_storage_buffer_storage_class,SPV_KHR_8bit_storage,SPV_KHR_16bit_storage";

const TO_MATRICES: &str = "convert-vector-to-gpu";
const TO_AMDGPU: &str = "convert-arith-to-amdgpu";
const EMULATE_ATOMICS: &str = "amdgpu-emulate-atomics";

/// The start of an op's name, and a pass that works on such ops.
const FOR_AMD_BUFFERS: [(&str, &str); 3] = [
    ("amdgpu.gather_to_lds", "amdgpu-fold-memrefs-ops"),
    ("amdgpu.fat_raw_buffer_cast", "amdgpu-resolve-strided-metadata"),
    ("vector.masked", "amdgpu-maskedload-to-load"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Cpu,
    Nvvm,
    Rocdl,
    Spirv,
}

/// A target, and what a program's meaning and its lowering depend on there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Platform {
    pub target: Target,
    /// Such as `gfx942`. SPIR-V has none.
    pub chip: String,
    /// `index` has 32 bits.
    pub has_narrow_index: bool,
    /// A pass takes each vector of two dimensions to belong to a whole subgroup.
    pub shares_matrices: bool,
}

impl Target {
    pub const NAMES: [&str; 4] = ["cpu", "nvvm", "rocdl", "spirv"];

    /// The GPU that the name of a pass, an op or an attribute speaks of.
    fn named_in(text: &str) -> Option<Self> {
        let names = [
            ("spirv", Self::Spirv),
            ("nvvm", Self::Nvvm),
            ("nvgpu", Self::Nvvm),
            ("rocdl", Self::Rocdl),
            ("amdgpu", Self::Rocdl),
        ];
        names.into_iter().find(|name| text.contains(name.0)).map(|name| name.1)
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known =
            [Self::Cpu, Self::Nvvm, Self::Rocdl, Self::Spirv].into_iter().find(|target| target.to_string() == name);
        known.ok_or_else(|| format!("the targets are {}", Self::NAMES.join(", ")))
    }
}

pub fn has_kernels(module: &Module) -> bool {
    module.has(|op| op.name.starts_with("gpu.launch"))
}

/// Whether it has an op that no CPU can run.
pub fn is_for_a_gpu(module: &Module) -> bool {
    module.has(|op| DEVICE_DIALECTS.contains(&op.dialect()))
}

/// The pass that compiles the kernels of a lowered module.
pub(crate) fn to_binary(module: &Module) -> Pass {
    Platform::of(module, &[], None).to_binary()
}

/// The passes and the options that only some routes have, and that older versions may lack.
pub(crate) fn optional_steps() -> impl Iterator<Item = Pass> {
    let for_amd = FOR_AMD_BUFFERS.into_iter().map(|(_, name)| name).chain([TO_AMDGPU, EMULATE_ATOMICS]).map(plain);
    for_amd.chain([Pass::new(TO_MATRICES, "use-nvgpu"), Pass::new("convert-gpu-to-nvvm", "has-redux=true")])
}

impl Platform {
    /// The target with one of its chips.
    pub fn numbered(target: Target, number: usize) -> Self {
        let chips = match target {
            Target::Nvvm => &NVIDIA_CHIPS[..],
            Target::Rocdl => &AMD_CHIPS,
            _ => &[""],
        };
        let chip = chips[number % chips.len()].into();
        Self { target, chip, has_narrow_index: target == Target::Spirv, shares_matrices: false }
    }

    /// What the passes lower to, or else what is wished for, or else what the program is written for.
    pub fn of(module: &Module, passes: &[Pass], wish: Option<Target>) -> Self {
        if !has_kernels(module) && passes.iter().any(|pass| pass.has(Property::ReturnsToTheCpu)) {
            return Self::default();
        }
        let mut hints: Vec<String> = passes.iter().map(Pass::textual).collect();
        hints.extend(wish.map(|target| target.to_string()));
        module.walk(&mut |op| {
            hints.extend(DEVICE_DIALECTS[1..].contains(&op.dialect()).then(|| op.name.to_string()));
            hints.extend(
                ["targets", "spirv.entry_point_abi"].iter().filter_map(|name| Some(op.attr(name)?.to_string())),
            );
        });
        let by_default = if has_kernels(module) { Target::Nvvm } else { Target::Cpu };
        let mut platform =
            Self::numbered(hints.iter().find_map(|hint| Target::named_in(hint)).unwrap_or(by_default), 0);
        // Of the passes that name a chip, the last compiles for it. An earlier one may emulate for an older chip.
        let (of_passes, of_the_program) = hints.split_at(passes.len());
        let mut words = of_passes
            .iter()
            .rev()
            .chain(of_the_program)
            .flat_map(|hint| hint.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        let family = platform.chip.get(..3).unwrap_or(" ").to_owned();
        words.find(|word| word.starts_with(&family)).into_iter().for_each(|chip| platform.chip = chip.into());
        let has_option = |option: &str| {
            passes.iter().any(|pass| pass.options.split(' ').any(|own| own.trim_end_matches("=true") == option))
        };
        // Scalar `spirv` ops in a function of the host do not make its `index` 32 bits wide.
        let is_bound_for_spirv = || {
            has_kernels(module)
                || wish.is_some()
                || of_passes.iter().any(|pass| Target::named_in(pass).is_some())
                || module.has(|op| op.attr("spirv.entry_point_abi").is_some())
        };
        platform.has_narrow_index = match platform.target {
            Target::Cpu => false,
            Target::Spirv => is_bound_for_spirv() && !has_option("use-64bit-index"),
            _ => has_option("index-bitwidth=32"),
        };
        platform.shares_matrices = passes.iter().any(|pass| pass.has(Property::SharesMatrices));
        platform
    }

    /// Whether its instructions for floats of 8 bits take the formats that have no negative zero.
    pub fn has_fnuz_floats(&self) -> bool {
        self.chip.starts_with("gfx94")
    }

    /// For SPIR-V it is what MLIR assumes unless it is told otherwise.
    pub fn subgroup_size(&self) -> u32 {
        if self.chip.starts_with("gfx9") { 64 } else { 32 }
    }

    /// The `targets` of a GPU module, if a chip is part of what its kernels mean.
    pub fn attribute(&self) -> Option<String> {
        (self.subgroup_size() == 64).then(|| format!("#rocdl.target<chip = \"{}\">", self.chip))
    }

    /// The pass that compiles kernels for it.
    ///
    /// For AMD that wants ROCm's device libraries. It is given empty ones, so that their functions stay calls.
    pub fn to_binary(&self) -> Pass {
        static TOOLKIT: LazyLock<String> = LazyLock::new(|| {
            let (toolkit, libraries) = (cache_folder().join("empty-rocm"), ["ocml", "ockl", "hip", "opencl"]);
            let folder = toolkit.join("amdgcn/bitcode");
            let made = std::fs::create_dir_all(&folder).and_then(|()| {
                libraries.iter().try_for_each(|name| std::fs::write(folder.join(name).with_extension("bc"), ""))
            });
            made.map(|()| format!(" toolkit={{{}}}", toolkit.display())).unwrap_or_default()
        });
        Pass::new(TO_BINARY, &format!("format=isa{}", if self.target == Target::Rocdl { &TOOLKIT } else { "" }))
    }

    /// The plainest route from a module, which may be part of the way down. It ends short of [`TO_BINARY`].
    pub fn default_route(&self, module: &Module) -> Vec<Pass> {
        self.route(&mut Unstructured::new(&[]), module)
    }

    /// With no bytes, every choice is the first.
    pub(crate) fn route(&self, bytes: &mut Unstructured, module: &Module) -> Vec<Pass> {
        let mut traits = Traits::of(&[module]);
        let maps_loops = !has_kernels(module) && traits.has("scf.parallel");
        let outlines = maps_loops || traits.has("gpu.terminator");
        let is_aimless = |op: &Op| &*op.name == "gpu.module" && op.attr("targets").is_none();
        let attaches = outlines || (module.has(is_aimless) && module.root().attr("spirv.target_env").is_none());
        let converts = outlines || (traits.has("gpu.func") && !traits.has("spirv.module"));
        let steps =
            |steps: &[(bool, Pass)]| steps.iter().filter(|step| step.0).map(|step| step.1.clone()).collect::<Vec<_>>();
        let mut route = steps(&[
            (maps_loops, plain("gpu-map-parallel-loops")),
            (maps_loops, plain("convert-parallel-loops-to-gpu")),
            (outlines, plain("gpu-kernel-outlining")),
        ]);
        if converts {
            route.extend(self.to_the_vendors_ops(bytes, module, &mut traits));
        }
        route.extend(steps(&[
            (converts && (self.target == Target::Spirv || below(bytes, 6) == 5), plain("fold-memref-alias-ops")),
            (converts && self.target != Target::Spirv, plain("expand-strided-metadata")),
            (converts, plain("lower-affine")),
            (converts, plain("arith-expand")),
        ]));
        if self.target == Target::Spirv {
            route.extend((converts && below(bytes, 4) == 3).then(|| plain("gpu-async-region")));
            let is_wide = !self.has_narrow_index || below(bytes, 16) == 15;
            let is_unfinished =
                converts || module.has(|op| &*op.name == "spirv.module" && op.attr("vce_triple").is_none());
            // Without these, the conversion emulates `i8` with `i32`.
            let of_bytes = ["Int8,", "StorageBuffer8BitAccess,", "SPV_KHR_8bit_storage,"];
            let lacking = if below(bytes, 6) == 5 { &of_bytes[..] } else { &[] };
            let device = lacking.iter().fold(VULKAN.to_owned(), |device, part| device.replace(part, ""));
            route.extend(steps(&[
                (converts && attaches, Pass::new("spirv-attach-target", &device)),
                (converts, Pass::new("convert-gpu-to-spirv", if is_wide { "use-64bit-index" } else { "" })),
                (is_unfinished, plain("spirv-lower-abi-attrs")),
            ]));
            route.extend(cleanup(bytes, &["canonicalize", "cse"]));
            route.extend(is_unfinished.then(|| plain("spirv-update-vce")));
            return route;
        }
        let (name, chip) = (self.target, &self.chip);
        let (attached, own) = match self.target {
            Target::Nvvm => (
                format!("chip={chip} features=+ptx80"),
                if traits.has("gpu.subgroup_reduce") { "has-redux=true" } else { "" }.into(),
            ),
            _ => (format!("chip={chip} wave64={}", self.subgroup_size() == 64), format!("chipset={chip}")),
        };
        // The conversions of `nvgpu` and of vectors in memory have no such option.
        let needs_wide_index =
            ["nvgpu.", "vector.load", "vector.store", "vector.masked"].iter().any(|op| traits.has(op));
        let is_narrow = self.has_narrow_index || (below(bytes, 8) == 7 && !needs_wide_index);
        let is_bare = below(bytes, 2) == 1 && !outlines && takes_bare_pointers(module);
        let options = [(true, &*own), (is_narrow, "index-bitwidth=32"), (is_bare, "use-bare-ptr-memref-call-conv")];
        let options: Vec<&str> = options.into_iter().filter(|option| option.0).map(|option| option.1).collect();
        route.extend(steps(&[
            (converts && traits.has("nvgpu."), plain("convert-nvgpu-to-nvvm")),
            (converts, plain("convert-scf-to-cf")),
            (converts && traits.vectors, plain("convert-vector-to-llvm")),
            (attaches, Pass::new(&format!("{name}-attach-target"), &attached)),
            (converts, Pass::new(&format!("convert-gpu-to-{name}"), options.join(" ").trim())),
            (converts || traits.has("builtin.unrealized"), plain("reconcile-unrealized-casts")),
        ]));
        // The host's `index` has 64 bits, and its types know no address space.
        if converts && !is_narrow && !traits.has("memref.memory_space_cast") && below(bytes, 2) == 1 {
            route.extend(host_route(bytes, module, is_bare));
        }
        route.extend(cleanup(bytes, &["canonicalize", "cse"]));
        route
    }

    /// The passes that make or rewrite the ops of NVIDIA and AMD.
    fn to_the_vendors_ops(&self, bytes: &mut Unstructured, module: &Module, traits: &mut Traits) -> Vec<Pass> {
        let mut passes = Vec::new();
        if self.target == Target::Nvvm && traits.has("vector.contract") {
            let has_shape_of_mma_sync = |op: &Op| {
                &*op.name == "vector.contract"
                    && op.results.iter().all(|&sum| module.type_of(sum).shape() == Some(&[16, 8]))
            };
            let uses_nvgpu = module.has(has_shape_of_mma_sync);
            passes.push(Pass::new(TO_MATRICES, if uses_nvgpu { "use-nvgpu" } else { "" }));
            if uses_nvgpu {
                traits.add("nvgpu.mma.sync");
            }
        }
        if self.target != Target::Rocdl {
            return passes;
        }
        let chipset = format!("chipset={}", self.chip);
        if traits.byte_floats {
            let saturation = if below(bytes, 3) == 2 { " saturate-fp8-truncf" } else { "" };
            passes.push(Pass::new(TO_AMDGPU, &format!("{chipset}{saturation}")));
            traits.add("vector.extract");
        }
        if traits.has("amdgpu.raw_buffer_atomic") {
            // That chip has no atomics on floats, so emulating for it leaves ops that every later one has.
            let oldest = if below(bytes, 2) == 1 { "chipset=gfx900" } else { &chipset };
            passes.push(Pass::new(EMULATE_ATOMICS, oldest));
        }
        let optional = FOR_AMD_BUFFERS.into_iter().filter(|(op, _)| traits.has(op) && below(bytes, 3) != 0);
        passes.extend(optional.map(|(_, name)| plain(name)));
        passes
    }
}

/// Takes the host's side down to calls of a runtime. That converts only work on the device that has a token.
fn host_route(bytes: &mut Unstructured, module: &Module, is_bare: bool) -> Vec<Pass> {
    let blocks_the_host = |op: &Op| match &*op.name {
        "gpu.alloc" => op.results.len() == 1 && op.attr("hostShared").is_none(),
        "gpu.memcpy" | "gpu.memset" | "gpu.dealloc" => op.results.is_empty(),
        _ => false,
    };
    // The pass would make shared memory asynchronous too.
    let has_shared_memory = module.has(|op| op.attr("hostShared").is_some());
    let needs_tokens = module.has(blocks_the_host);
    // `gpu-to-llvm` converts only a copy between buffers that have the identity layout.
    let has_a_layout =
        |&value: &ValueId| module.type_of(value).shaped().is_some_and(|ty| ty.layout != Layout::Identity);
    let copies_a_view = module.has(|op| &*op.name == "gpu.memcpy" && op.operands.iter().any(has_a_layout));
    if (needs_tokens && has_shared_memory) || copies_a_view {
        return Vec::new();
    }
    let adds_tokens = needs_tokens || (!has_shared_memory && below(bytes, 2) == 1);
    let to_llvm = Pass::new("gpu-to-llvm", if is_bare { "use-bare-pointers-for-kernels" } else { "" });
    let tokens = adds_tokens.then(|| plain("gpu-async-region"));
    tokens.into_iter().chain([to_llvm, plain("reconcile-unrealized-casts")]).collect()
}

/// Whether the type of each memref that a kernel takes says all there is to say of its layout.
fn takes_bare_pointers(module: &Module) -> bool {
    let is_dynamic = |ty: &plumb_ir::ShapedType| {
        let layout =
            ty.strided().map(|layout| [layout.strides, vec![layout.offset], ty.shape.clone().unwrap_or_default()]);
        layout.is_none_or(|numbers| numbers.concat().contains(&DYNAMIC))
    };
    !module.has(|op| {
        &*op.name == "gpu.launch_func"
            && op.operands.iter().filter_map(|&value| module.type_of(value).shaped()).any(is_dynamic)
    })
}
