//! What a program holds, as far as the choice of passes depends on it.

use plumb_ir::{FloatKind, Layout, Module, Type};
use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub(crate) struct Traits {
    ops: BTreeSet<plumb_ir::Name>,
    pub tensors: bool,
    pub vectors: bool,
    /// An op such as `arith.addi` works on whole tensors.
    pub elementwise_tensors: bool,
    pub returns_memrefs: bool,
    /// Some integer has more than 64 bits.
    pub wide_integers: bool,
    /// Some float has 8 bits.
    pub byte_floats: bool,
    /// Some buffer is allocated with an affine map for its layout.
    pub affine_layouts: bool,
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
        }
    }

    fn take_in(&mut self, module: &Module) {
        module.walk(&mut |op| {
            self.ops.insert(op.name.clone());
            let types = || op.operands.iter().chain(&op.results).map(|&value| module.type_of(value));
            let tensors = types().any(|ty| matches!(ty, Type::Tensor(_)));
            self.tensors |= tensors;
            self.wide_integers |= types().any(|ty| ty.element().width() > Some(64));
            self.byte_floats |= types().any(|ty| matches!(ty.element(), Type::Float(FloatKind::Byte(_))));
            self.affine_layouts |= op.name.starts_with("memref.alloc")
                && types().filter_map(Type::shaped).any(|ty| matches!(ty.layout, Layout::Other(_)));
            self.vectors |= types().any(|ty| matches!(ty, Type::Vector(_)) || ty.has_scalable_vector());
            self.elementwise_tensors |= tensors && matches!(op.dialect(), "arith" | "math") && !op.operands.is_empty();
            self.returns_memrefs |= &*op.name == "func.return" && types().any(|ty| matches!(ty, Type::MemRef(_)));
        });
    }

    /// Whether some op's name begins with `prefix`.
    pub fn has(&self, prefix: &str) -> bool {
        self.ops.iter().any(|name| name.starts_with(prefix))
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
