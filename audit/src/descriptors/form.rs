//! The ways to write a DMA descriptor: each operand with its legal values, and its bits in the four groups of words.

use std::ops::Range;

/// Where groups 1 to 3 begin, in bits. Group 1 has eight words, and the others four.
const G1: usize = 128;
const G2: usize = 384;
const G3: usize = 512;

/// The first bit of each dimension's field, from the innermost. The innermost has no field for its stride.
const GLOBAL_SIZES: [usize; 5] = [G1 + 48, G1 + 80, G2, G2 + 32, G3 + 48];
const SHARED_SIZES: [usize; 5] = [G1 + 112, G1 + 128, G1 + 144, G2 + 112, G3 + 80];
const STRIDES: [usize; 4] = [G1 + 160, G1 + 208, G2 + 64, G3];

const GLOBAL: &str = "#gpu.address_space<global>";
const LDS: &str = "#gpu.address_space<workgroup>";

/// The type of a barrier. A toolchain without it takes an `i64`.
pub(super) const BARRIER: &str = "!amdgpu.ds_barrier_state";

/// The optional clauses.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Clause {
    Pad,
    Mask,
    Timeout,
    Barrier,
    Iterate,
}

#[derive(Clone)]
pub struct Form {
    pub rank: usize,
    pub element: &'static str,
    /// For a gather, the number of its indices and their width.
    pub gather: Option<(usize, usize)>,
    pub clauses: Vec<Clause>,
    pub barrier: &'static str,
}

#[derive(Clone)]
pub struct Operand {
    /// As the op's documentation has it.
    pub name: &'static str,
    /// Its place in a list, counted from the innermost dimension.
    pub dim: usize,
    pub ty: String,
    pub values: Vec<u64>,
    /// The bits of the descriptor that it may change.
    pub field: Range<usize>,
    pub clause: Option<Clause>,
}

impl Clause {
    pub const ALL: [Self; 5] = [Self::Pad, Self::Mask, Self::Timeout, Self::Barrier, Self::Iterate];

    pub fn enable_bit(self) -> Option<usize> {
        match self {
            Self::Barrier => Some(G1 + 18),
            Self::Iterate => Some(G1 + 19),
            Self::Pad => Some(G1 + 20),
            Self::Mask | Self::Timeout => None,
        }
    }

    /// Whether leaving it out must have the same effect as giving it 0.
    pub fn has_default(self) -> bool {
        self.enable_bit().is_none()
    }
}

impl Operand {
    fn ssa_name(&self) -> String {
        format!("%{}{}", self.name, self.dim)
    }

    /// Whether it is a size or a stride, for which the op takes a constant as an attribute.
    fn may_be_static(&self) -> bool {
        self.name.ends_with("sizes") || self.name.ends_with("strides")
    }
}

impl Form {
    /// Each rank and element type, with no clause, with each alone, and with all.
    pub fn all(ranks: &[usize], barrier: &'static str) -> Vec<Self> {
        use Clause::{Barrier, Iterate, Mask, Pad, Timeout};
        let sets: [&[Clause]; 7] = [&[], &[Pad], &[Mask], &[Mask, Timeout], &[Barrier], &[Iterate], &Clause::ALL];
        let tiles = ["i8", "f16", "i32", "f64"].map(|element| (element, None));
        let gathers = [("i8", Some((1, 32))), ("i16", Some((5, 16))), ("f32", Some((8, 32))), ("i64", Some((16, 16)))];
        let mut forms = Vec::new();
        for &rank in ranks {
            for (element, gather) in tiles.into_iter().chain(gathers) {
                if gather.is_some() && rank > 2 {
                    continue;
                }
                let may_iterate = (2..=3).contains(&rank) && gather.is_none();
                for set in sets {
                    if set == [Iterate] && !may_iterate {
                        continue;
                    }
                    let clauses = set.iter().copied().filter(|&clause| clause != Iterate || may_iterate).collect();
                    forms.push(Self { rank, element, gather, barrier, clauses });
                }
            }
        }
        forms
    }

    pub fn op(&self) -> &'static str {
        if self.gather.is_some() { "amdgpu.make_gather_dma_descriptor" } else { "amdgpu.make_dma_descriptor" }
    }

    pub fn base_op(&self) -> &'static str {
        if self.gather.is_some() { "amdgpu.make_gather_dma_base" } else { "amdgpu.make_dma_base" }
    }

    /// The same form without a clause. `None` if that would leave a timeout without the mask that it needs.
    pub fn without(&self, clause: Clause) -> Option<Self> {
        if clause == Clause::Mask && self.clauses.contains(&Clause::Timeout) {
            return None;
        }
        let clauses = self.clauses.iter().copied().filter(|&own| own != clause).collect();
        Some(Self { clauses, ..self.clone() })
    }

    pub fn operands(&self) -> Vec<Operand> {
        let each_bit = |width: usize| (0..width).map(|bit| 1 << bit).chain([(1 << width) - 1]).collect::<Vec<u64>>();
        let from_zero = |width| [vec![0], each_bit(width)].concat();
        let mut operands = Vec::new();
        let mut add = |name, dim, ty: &str, values, (start, width): (usize, usize), clause: Option<Clause>| {
            if clause.is_none_or(|clause| self.clauses.contains(&clause)) {
                operands.push(Operand { name, dim, ty: ty.into(), values, field: start..start + width, clause });
            }
        };
        for dim in 0..self.rank {
            add("global_indices", dim, "index", vec![0, 1], (64, 57), None);
            add("lds_indices", dim, "index", vec![0, 1], (32, 32), None);
            add("global_sizes", dim, "index", each_bit(32), (GLOBAL_SIZES[dim], 32), None);
            // A gather has the number of its indices in place of the outer size of its tile.
            if dim == 0 || self.gather.is_none() {
                add("shared_sizes", dim, "index", each_bit(16), (SHARED_SIZES[dim], 16), None);
            }
            if dim > 0 {
                add("global_strides", dim, "index", each_bit(48), (STRIDES[dim - 1], 48), None);
            }
        }
        if let Some((count, width)) = self.gather {
            for lane in 0..count {
                add("indices", lane, &format!("i{width}"), from_zero(width), (G2 + lane * width, width), None);
            }
        }
        add("pad_amount", 0, "i32", (1..=128).collect(), (G1 + 25, 7), Some(Clause::Pad));
        add("pad_interval", 0, "i32", (1..=8).map(|bit| 1 << bit).collect(), (G1 + 22, 3), Some(Clause::Pad));
        add("workgroup_mask", 0, "i16", from_zero(16), (G1, 16), Some(Clause::Mask));
        add("early_timeout", 0, "i1", vec![0, 1], (G1 + 21, 1), Some(Clause::Timeout));
        add("atomic_barrier_indices", 0, "index", from_zero(4), (G1 + 32, 16), Some(Clause::Barrier));
        add("global_increment", 0, "index", from_zero(48), (G2 + 64, 48), Some(Clause::Iterate));
        add("lds_increment", 0, "i32", from_zero(32), (G2 + 32, 32), Some(Clause::Iterate));
        add("iteration_count", 0, "index", (1..=256).collect(), (G2 + 112, 16), Some(Clause::Iterate));
        operands
    }

    /// A function that makes the descriptor and uses it. The operands are its arguments, unless `constants` gives them.
    pub fn function(&self, name: &str, constants: Option<&[u64]>) -> String {
        let operands = self.operands();
        let element = self.element;
        let shape = format!("{}{element}", "2x".repeat(self.rank));
        let global = format!("memref<{shape}, {GLOBAL}>");
        let lds = format!("memref<{shape}, {LDS}>");
        let mut lines = vec![format!("%global = memref.alloc() : {global}"), format!("%lds = memref.alloc() : {lds}")];
        let mut arguments = Vec::new();
        if let Some(constants) = constants {
            for (operand, number) in operands.iter().zip(constants).filter(|(operand, _)| !operand.may_be_static()) {
                lines.push(format!("{} = arith.constant {number} : {}", operand.ssa_name(), operand.ty));
            }
        } else {
            arguments.extend(operands.iter().map(|operand| format!("{}: {}", operand.ssa_name(), operand.ty)));
        }
        let mut base = format!("!amdgpu.tdm_base<{element}>");
        let mut indices = "";
        let mut indices_type = String::new();
        if let Some((count, width)) = self.gather {
            base = format!("!amdgpu.tdm_gather_base<{element}, i{width}>");
            indices = "[%indices]";
            indices_type = format!(", vector<{count}xi{width}>");
            let lanes: Vec<String> = (0..count).map(|lane| format!("%indices{lane}")).collect();
            lines.push(format!("%indices = vector.from_elements {} : vector<{count}xi{width}>", lanes.join(", ")));
        }
        let clauses = self.clause_text(&mut lines);
        let list = |name| self.list(&operands, constants, name);
        lines.extend([
            format!("%base = {} %global[{}], %lds[{}] : {global}, {lds} -> {base}", self.base_op(), list("global_indices"), list("lds_indices")),
            format!(
                "%descriptor = {} %base{indices} globalSize [{}] globalStride [{}] sharedSize [{}]{clauses} : {base}{indices_type} -> !amdgpu.tdm_descriptor",
                self.op(),
                list("global_sizes"),
                list("global_strides"),
                list("shared_sizes")
            ),
            "amdgpu.tensor_load_to_lds %descriptor : !amdgpu.tdm_descriptor".into(),
            "return".into(),
        ]);
        format!("func.func @{name}({}) {{\n  {}\n}}\n", arguments.join(", "), lines.join("\n  "))
    }

    /// The operands of this name as the op lists them, from the outermost dimension. A dimension with none gets 1.
    fn list(&self, operands: &[Operand], constants: Option<&[u64]>, name: &str) -> String {
        let entry = |dim| {
            let position = operands.iter().position(|operand| operand.name == name && operand.dim == dim);
            match (position, constants) {
                (None, _) => "1".into(),
                (Some(at), Some(constants)) if operands[at].may_be_static() => constants[at].to_string(),
                (Some(at), _) => operands[at].ssa_name(),
            }
        };
        (0..self.rank).rev().map(entry).collect::<Vec<_>>().join(", ")
    }

    /// The clauses as the op spells them. The ops that they need are added to `lines`.
    fn clause_text(&self, lines: &mut Vec<String>) -> String {
        let mut text = String::new();
        for clause in &self.clauses {
            match clause {
                Clause::Pad => text += " padShared(%pad_amount0 every %pad_interval0)",
                Clause::Mask => {
                    lines.push("%mask = llvm.bitcast %workgroup_mask0 : i16 to vector<16xi1>".into());
                    text += " workgroupMask %mask";
                }
                Clause::Timeout => text += " earlyTimeout %early_timeout0",
                Clause::Barrier => {
                    let barrier = format!("memref<16x{}, {LDS}>", self.barrier);
                    lines.push(format!("%barrier = memref.alloc() : {barrier}"));
                    text += &format!(" atomicBarrier(%barrier[%atomic_barrier_indices0] : {barrier})");
                }
                Clause::Iterate => text += " iterate %global_increment0, %lds_increment0, %iteration_count0",
            }
        }
        text
    }
}
