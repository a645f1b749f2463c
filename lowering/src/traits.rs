//! What a program holds, as far as the choice of passes depends on it.

use plumb_ir::{DYNAMIC, FloatKind, Layout, Module, Op, Type};
use std::collections::BTreeSet;

/// The sequence of a schedule that lowers `linalg.pack` and `linalg.unpack`, which no pass does.
pub const LOWER_PACKS: &str = "lower_packs";

#[derive(Clone, Default)]
pub(crate) struct Traits {
    ops: BTreeSet<plumb_ir::Name>,
    pub tensors: bool,
    pub vectors: bool,
    /// An op such as `arith.addi` works on whole tensors.
    pub elementwise_tensors: bool,
    pub returns_memrefs: bool,
    pub returns_tensors: bool,
    /// Some function returns a memref that it has not allocated for that one result.
    pub returns_views: bool,
    pub returns_dynamic_shapes: bool,
    /// Some integer has more than 64 bits.
    pub wide_integers: bool,
    /// One of those is not `i128`, or is in a tensor.
    pub odd_wide_integers: bool,
    /// The ops that take or give a value of each kind.
    users: BTreeSet<(Kind, plumb_ir::Name)>,
    /// Some product of floats may be fused with a sum.
    pub contracts_floats: bool,
    /// It has a schedule with the sequence [`LOWER_PACKS`], which has not run yet.
    pub lowers_packs: bool,
    /// The size of a subgroup, if a kernel for NVIDIA or AMD says that its blocks have only whole ones.
    pub whole_subgroups: Option<i64>,
    /// Some float has 8 bits.
    pub byte_floats: bool,
    /// Some buffer is allocated with an affine map for its layout.
    pub affine_layouts: bool,
}

/// A kind of type that some pass converts. Such a pass refuses a program unless it knows every op on that kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    WideInteger,
    VectorOfSeveralDimensions,
    /// Its elements have two or four bits.
    BufferOfPartsOfBytes,
}

impl Kind {
    fn of(ty: &Type) -> Option<Self> {
        match ty {
            _ if ty.element().width() > Some(64) => Some(Self::WideInteger),
            Type::Vector(_) if ty.shape()?.len() > 1 => Some(Self::VectorOfSeveralDimensions),
            Type::MemRef(_) if matches!(ty.element(), Type::Int(2 | 4, _)) => Some(Self::BufferOfPartsOfBytes),
            _ => None,
        }
    }
}

impl Traits {
    pub fn of(modules: &[&Module]) -> Self {
        let mut traits = Self::default();
        modules.iter().for_each(|module| traits.take_in(module));
        traits
    }

    /// Those of a program that needs every step of a lowering.
    pub fn everything() -> Self {
        let ops = [
            "bufferization.",
            "linalg.",
            "memref.realloc",
            "memref.reshape",
            "arith.scaling_",
            "math.ipowi",
            "math.clampf",
            "math.erf",
            "vector.yield",
            "vector.multi_reduction",
            "tosa.",
            "complex.",
        ]
        .map(Into::into)
        .into();
        Self {
            ops,
            tensors: true,
            vectors: true,
            elementwise_tensors: true,
            returns_memrefs: true,
            wide_integers: true,
            byte_floats: true,
            affine_layouts: true,
            ..Self::default()
        }
    }

    fn take_in(&mut self, module: &Module) {
        module.walk(&mut |op| {
            self.ops.insert(op.name.clone());
            let types = || op.operands.iter().chain(&op.results).map(|&value| module.type_of(value));
            let tensors = types().any(|ty| matches!(ty, Type::Tensor(_)));
            self.tensors |= tensors;
            for ty in types().filter(|ty| ty.element().width() > Some(64)) {
                self.wide_integers = true;
                self.odd_wide_integers |= ty.element().width() != Some(128) || matches!(ty, Type::Tensor(_));
            }
            self.users.extend(types().filter_map(Kind::of).map(|kind| (kind, op.name.clone())));
            self.contracts_floats |= &*op.name == "arith.mulf" && op.attr("fastmath").is_some_and(allows_contraction);
            self.lowers_packs |= op.dialect() == "transform" && op.symbol_name() == Some(LOWER_PACKS);
            self.byte_floats |= types().any(|ty| matches!(ty.element(), Type::Float(FloatKind::Byte(_))));
            self.affine_layouts |= op.name.starts_with("memref.alloc")
                && types().filter_map(Type::shaped).any(|ty| matches!(ty.layout, Layout::Other(_)));
            self.vectors |= types().any(|ty| matches!(ty, Type::Vector(_)) || ty.has_scalable_vector());
            self.elementwise_tensors |= tensors && matches!(op.dialect(), "arith" | "math") && !op.operands.is_empty();
            if &*op.name == "gpu.module" {
                self.whole_subgroups = whole_subgroups(op);
            }
            if &*op.name == "func.func" {
                op.blocks().for_each(|block| self.take_in_returns(module, &block.ops));
            }
        });
    }

    /// Looks at what a block of a function returns, if it does.
    fn take_in_returns(&mut self, module: &Module, block: &[Op]) {
        let Some(end) = block.last().filter(|op| &*op.name == "func.return") else { return };
        for value in &end.operands {
            let ty = module.type_of(*value);
            self.returns_dynamic_shapes |= ty.shaped().is_some() && ty.shape().is_none_or(|own| own.contains(&DYNAMIC));
            self.returns_tensors |= matches!(ty, Type::Tensor(_));
            if matches!(ty, Type::MemRef(_)) {
                let is_allocated = block.iter().any(|op| &*op.name == "memref.alloc" && op.results.contains(value));
                let is_returned_once = end.operands.iter().filter(|&other| other == value).count() == 1;
                self.returns_memrefs = true;
                self.returns_views |= !(is_allocated && is_returned_once);
            }
        }
    }

    /// Whether some op's name begins with `prefix`.
    pub fn has(&self, prefix: &str) -> bool {
        self.ops.iter().any(|name| name.starts_with(prefix))
    }

    /// Whether it has ops whose names begin with `prefix`, and the rest of each name is one of the `known` words.
    pub fn has_only(&self, prefix: &str, known: &str) -> bool {
        are_all_known(self.ops.iter(), prefix, known)
    }

    /// The same among the ops on one kind of type.
    pub fn has_only_on(&self, kind: Kind, prefix: &str, known: &str) -> bool {
        are_all_known(self.users.iter().filter(|user| user.0 == kind).map(|user| &user.1), prefix, known)
    }

    /// LLVM packs the elements of a vector and not those of a buffer, so only an emulation can lower such an access.
    pub fn needs_packing(&self) -> bool {
        self.users.iter().any(|(kind, op)| *kind == Kind::BufferOfPartsOfBytes && op.starts_with("vector."))
    }

    /// Forgets the ops whose names begin with `prefix`, and says whether there were any.
    pub fn remove(&mut self, prefix: &str) -> bool {
        let had = self.has(prefix);
        self.ops.retain(|name| !name.starts_with(prefix));
        had
    }

    /// Notes an op that a pass may have added.
    pub fn add(&mut self, op: &str) {
        self.vectors |= op.starts_with("vector.");
        self.ops.insert(op.into());
    }
}

fn whole_subgroups(module: &Op) -> Option<i64> {
    let size = if module.attr("targets").is_some_and(|targets| targets.to_string().contains("gfx9")) { 64 } else { 32 };
    let has_whole_ones = |kernel: &Op| {
        let threads = kernel.attr("known_block_size").and_then(|sizes| Some(sizes.as_ints()?.iter().product::<i64>()));
        threads.is_some_and(|threads| threads % size == 0) && kernel.attr("spirv.entry_point_abi").is_none()
    };
    module
        .blocks()
        .flat_map(|block| &block.ops)
        .filter(|op| &*op.name == "gpu.func")
        .all(has_whole_ones)
        .then_some(size)
}

fn allows_contraction(flags: &plumb_ir::Attr) -> bool {
    let flags = flags.to_string();
    flags.contains("contract") || flags.contains("<fast>")
}

fn are_all_known<'n>(names: impl Iterator<Item = &'n plumb_ir::Name>, prefix: &str, known: &str) -> bool {
    let mut rests = names.filter_map(|name| name.strip_prefix(prefix)).peekable();
    rests.peek().is_some() && rests.all(|rest| known.split_whitespace().any(|word| word == rest))
}
