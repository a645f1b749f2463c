//! What holds while a kernel is being written: which ops it may have, and how its values reach the host.
//!
//! Each thread is a lane of the kernel's body. The memrefs in the pool are only read, so no statement can race. What
//! writes has a buffer of its own, and each thread its own element.

use crate::builder::{Builder, Facts, is_definite};
use crate::config::MAX_KERNEL_BUFFERS;
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};
use plumb_lowering::{Platform, Target};
use plumb_oracle::{Int, Scalar, Value};

/// The ops whose result does not depend on the width of `index`, if their operands fit in 32 bits.
const KEEP_NARROW: [&str; 8] = ["cmp", "select", "and", "or", "xor", "min", "max", "constant"];

/// The predicates `false` and `true` of `arith.cmpf`.
const CONSTANT_PREDICATES: [i64; 2] = [0, 15];
/// The predicates `slt`, `sle`, `sgt` and `sge` of `arith.cmpi`.
const SIGNED_PREDICATES: [i64; 4] = [2, 3, 4, 5];

/// A buffer that the host prints, and the one that the kernel has in its place.
#[derive(Clone, Copy)]
pub(crate) struct Staged {
    pub on_host: ValueId,
    pub on_device: ValueId,
}

pub(crate) struct Kernel {
    pub platform: Platform,
    /// It is the body of parallel loops, and not yet on a GPU.
    pub is_loop: bool,
    /// It may have forms at the edge of what a target converts. Each can end a case, so few programs have them.
    pub has_rare_forms: bool,
    /// For each dimension in which threads differ, a thread's position and the extent. Those of blocks come first.
    pub ids: Vec<(ValueId, i64)>,
    pub block_dims: usize,
    /// The number of blocks and of threads, along x, y and z.
    pub sizes: [[i64; 3]; 2],
    /// Where each thread stores the words that it observes, one to a slot. It is made once their number is known.
    pub report: ValueId,
    pub slots: i64,
    /// The buffers that the host prints afterwards.
    pub results: Vec<ValueId>,
    pub buffers: usize,
    pub workgroup_memory: Vec<ValueId>,
    /// Whether the host gives the kernel buffers of the device's, or registers its own, for the results.
    pub manages_memory: bool,
    /// Whether it multiplies whole matrices.
    pub has_matrices: bool,
    pub staged: Vec<Staged>,
    pub registered: Vec<ValueId>,
}

impl Builder<'_> {
    pub fn in_kernel(&self) -> bool {
        self.kernel.is_some() && self.scopes.len() > 1
    }

    pub fn target(&self) -> Target {
        self.kernel.as_ref().map_or(Target::Cpu, |kernel| kernel.platform.target)
    }

    /// Whether to keep to the common forms of an op.
    pub fn avoids_rare_forms(&self) -> bool {
        self.kernel.as_ref().is_some_and(|kernel| !kernel.has_rare_forms)
    }

    /// A SPIR-V kernel takes a buffer, and no descriptor.
    pub fn needs_static_layouts(&self) -> bool {
        self.target() == Target::Spirv && !self.in_kernel()
    }

    /// The bits that a value may use. A program with a kernel means the same whether `index` has 32 or 64.
    pub fn width_of(&self, ty: &Type) -> u32 {
        if self.kernel.is_some() && *ty == Type::Index { 32 } else { ty.width().unwrap_or(64) }
    }

    /// The bits, cut to those that a value may use, and extended to its type.
    pub fn fitted(&self, bits: u128, ty: &Type) -> u128 {
        Int::from_signed(Int::new(bits, self.width_of(ty)).signed(), ty.width().unwrap_or(64)).unsigned()
    }

    /// Whether every GPU has the op's types, and gives these very results.
    pub fn kernel_admits(&mut self, op: &Op, results: &[Facts]) -> bool {
        let types: Vec<Type> = op.operands.iter().chain(&op.results).map(|&value| self.ty(value)).collect();
        let result_types = &types[op.operands.len()..];
        let computes = matches!(op.dialect(), "arith" | "index");
        let may_round = computes
            && results.iter().zip(result_types).any(|(facts, ty)| facts.iter().any(|fact| !is_exact(fact, ty)));
        // These need a device library, or the thread's rounding mode.
        let needs_support = &*op.name == "arith.remf" || op.attr("roundingmode").is_some();
        let is_converted = self.target() != Target::Spirv || self.spirv_takes(op, &types);
        if !types.iter().all(is_on_every_gpu) || may_round || needs_support || !is_converted {
            return false;
        }
        let computes_on_index = computes && types.contains(&Type::Index);
        !computes_on_index || self.is_same_in_32_bits(op, results)
    }

    /// The conversion to SPIR-V refuses some ops. Its booleans are no integers, so arithmetic on them is a rare form.
    fn spirv_takes(&self, op: &Op, types: &[Type]) -> bool {
        let predicate = op.attr("predicate").and_then(Attr::as_i64);
        let has_predicate_in = |predicates: &[i64]| predicate.is_some_and(|own| predicates.contains(&own));
        let takes_booleans = types[..op.operands.len()].last() == Some(&Type::I1);
        match &*op.name {
            "memref.dim" => false,
            "arith.cmpf" => !has_predicate_in(&CONSTANT_PREDICATES),
            "arith.cmpi" if takes_booleans => !has_predicate_in(&SIGNED_PREDICATES),
            "arith.index_cast" | "arith.index_castui" => !types.contains(&Type::I1),
            "arith.andi" | "arith.ori" | "arith.xori" | "arith.select" | "arith.extui" | "arith.extsi" => true,
            _ => op.dialect() != "index" && !(takes_booleans && self.avoids_rare_forms()),
        }
    }

    /// Whether an op on `index` does the same in 32 bits.
    fn is_same_in_32_bits(&mut self, op: &Op, results: &[Facts]) -> bool {
        let name = op.name.split_once('.').unwrap_or_default().1;
        if !op.operands.iter().all(|&operand| self.is_known(operand)) {
            let is_lossless = matches!(name, "index_cast" | "casts") && self.width_of(&self.ty(op.operands[0])) <= 32;
            return is_lossless || KEEP_NARROW.iter().any(|start| name.starts_with(start));
        }
        // The operands are known, so run a copy of the op with `i32` for `index` and compare the results.
        let narrowed = |ty: Type| if ty == Type::Index { Type::I32 } else { ty };
        let mut twin = op.clone();
        for operand in &mut twin.operands {
            *operand = self.new_value(narrowed(self.ty(*operand)), self.facts(*operand).cloned().collect());
        }
        let types: Vec<Type> = op.results.iter().map(|&result| self.ty(result)).collect();
        let narrow_types: Vec<Type> = types.iter().cloned().map(narrowed).collect();
        let Some(narrow) = self.evaluate(&mut twin, &narrow_types) else { return false };
        let is_same = |ty: &Type, (wide, narrow): (&Value, &Value)| match narrow {
            Value::Scalar(Scalar::Bits(bits)) => *wide == Scalar::Bits(self.fitted(*bits, ty)).into(),
            _ => !is_definite(wide),
        };
        types
            .iter()
            .zip(results.iter().zip(&narrow))
            .all(|(ty, (wide, narrow))| wide.iter().zip(narrow).all(|pair| is_same(ty, pair)))
    }

    /// A buffer that the host makes for the kernel, if it can take another.
    pub fn kernel_input(&mut self, element: &Type, make: impl FnOnce(&mut Self) -> Option<ValueId>) -> Option<ValueId> {
        let kernel = self.kernel.as_mut()?;
        if kernel.buffers >= MAX_KERNEL_BUFFERS || *element == Type::I1 {
            return None;
        }
        kernel.buffers += 1;
        self.in_main(make)
    }

    /// The indices of the thread's own element.
    pub fn own_indices(&self) -> Vec<ValueId> {
        self.kernel.iter().flat_map(|kernel| &kernel.ids).map(|&(position, _)| position).collect()
    }

    /// The shape with an element for each thread.
    pub fn grid_shape(&self) -> Vec<i64> {
        self.kernel.iter().flat_map(|kernel| &kernel.ids).map(|&(_, extent)| extent).collect()
    }

    /// Stores an integer of at most 32 bits in a new slot.
    pub fn report(&mut self, mut value: ValueId) -> Option<()> {
        if self.ty(value) != Type::I32 {
            let name = self.one_of(&["arith.extui", "arith.extsi"]);
            value = self.convert(name, value, Type::I32)?;
        }
        let kernel = self.kernel.as_mut()?;
        let report = kernel.report;
        let slot = kernel.slots;
        kernel.slots += 1;
        let slot = self.constant(&Type::Index, slot as u128);
        let store = Op::new("memref.store").with_operands(&[value, report, slot]).with_operands(&self.own_indices());
        self.assume(store, &[], Vec::new());
        Some(())
    }
}

fn is_on_every_gpu(ty: &Type) -> bool {
    match ty {
        Type::Int(width, _) => [1, 8, 16, 32, 64].contains(width),
        _ => *ty != Type::Float(FloatKind::BF16),
    }
}

/// Whether every GPU computes this result without rounding. A float has to be a small multiple of 1/16, and not -0.
fn is_exact(fact: &Value, ty: &Type) -> bool {
    let (Value::Scalar(Scalar::Bits(bits)), Type::Float(kind)) = (fact, ty) else { return true };
    let sixteenths = 16.0 * kind.decode(*bits);
    let is_negative_zero = sixteenths == 0.0 && *bits != 0;
    sixteenths.fract() == 0.0 && sixteenths.abs() <= 1024.0 && !is_negative_zero
}
