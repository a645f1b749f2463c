//! The ways to write a DMA descriptor: each operand with its legal values, and its bits in the four groups of words.

use std::fmt::Write;
use std::ops::Range;

/// Where groups 1 to 3 begin, in bits. Group 1 has eight words, and the others four.
const G1: usize = 128;
const G2: usize = 384;
const G3: usize = 512;

/// The first bit of each dimension's field, from the innermost. That dimension has no stride of its own.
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
    pub field: Range<usize>,
    pub clause: Option<Clause>,
}

impl Clause {
    pub const ALL: [Self; 5] = [Self::Pad, Self::Mask, Self::Timeout, Self::Barrier, Self::Iterate];

    pub fn enable_bit(self) -> Option<usize> {
        [(Self::Barrier, 18), (Self::Iterate, 19), (Self::Pad, 20)]
            .into_iter()
            .find(|row| row.0 == self)
            .map(|row| G1 + row.1)
    }

    /// Whether leaving it out is to be the same as giving it 0.
    pub fn has_default(self) -> bool {
        self.enable_bit().is_none()
    }
}

impl Form {
    /// Each rank and element type, with no clause, with each alone, and with all.
    pub fn all(ranks: &[usize], barrier: &'static str) -> Vec<Self> {
        use Clause::{Barrier, Iterate, Mask, Pad, Timeout};
        let sets: [&[Clause]; 7] = [&[], &[Pad], &[Mask], &[Mask, Timeout], &[Barrier], &[Iterate], &Clause::ALL];
        let kinds = ["i8", "f16", "i32", "f64"].map(|element| (element, None));
        let gathers =
            [("i8", (1, 32)), ("i16", (5, 16)), ("f32", (8, 32)), ("i64", (16, 16))].map(|row| (row.0, Some(row.1)));
        let mut forms = Vec::new();
        for (&rank, (element, gather)) in
            ranks.iter().flat_map(|rank| kinds.into_iter().chain(gathers).map(move |kind| (rank, kind)))
        {
            let is_legal = |clause: &Clause| *clause != Iterate || ((2..=3).contains(&rank) && gather.is_none());
            let sets =
                sets.iter().filter(|set| (gather.is_none() || rank <= 2) && (set.len() != 1 || is_legal(&set[0])));
            forms.extend(sets.map(|set| Self {
                rank,
                element,
                gather,
                barrier,
                clauses: set.iter().copied().filter(is_legal).collect(),
            }));
        }
        forms
    }

    pub fn op(&self) -> &'static str {
        if self.gather.is_some() { "amdgpu.make_gather_dma_descriptor" } else { "amdgpu.make_dma_descriptor" }
    }

    pub fn base_op(&self) -> &'static str {
        if self.gather.is_some() { "amdgpu.make_gather_dma_base" } else { "amdgpu.make_dma_base" }
    }

    /// A timeout needs a mask.
    pub fn without(&self, clause: Clause) -> Option<Self> {
        let clauses: Vec<Clause> = self.clauses.iter().copied().filter(|&own| own != clause).collect();
        (clause != Clause::Mask || !clauses.contains(&Clause::Timeout)).then(|| Self { clauses, ..self.clone() })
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
        for (count, width) in self.gather.into_iter() {
            (0..count).for_each(|lane| {
                add("indices", lane, &format!("i{width}"), from_zero(width), (G2 + lane * width, width), None)
            });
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

    /// A function that makes the descriptor and uses it. It takes each operand, unless it is given their constants.
    pub fn function(&self, name: &str, constants: Option<&[u64]>) -> String {
        let (operands, element) = (self.operands(), self.element);
        let value = |operand: &Operand| format!("%{}{}", operand.name, operand.dim);
        let arguments: Vec<String> = operands
            .iter()
            .filter(|_| constants.is_none())
            .map(|operand| format!("{}: {}", value(operand), operand.ty))
            .collect();
        let mut lines: Vec<String> = Vec::new();
        // In these lists a constant is an attribute.
        let is_listed = |operand: &Operand| operand.name.ends_with("sizes") || operand.name.ends_with("strides");
        let given = || operands.iter().zip(constants.unwrap_or_default());
        lines.extend(
            given()
                .filter(|pair| !is_listed(pair.0))
                .map(|(operand, number)| format!("{} = arith.constant {number} : {}", value(operand), operand.ty)),
        );
        let list = |name: &str| {
            let entry = |dim| {
                let position = operands.iter().position(|operand| (operand.name, operand.dim) == (name, dim));
                position.map_or_else(
                    || "1".into(),
                    |at| {
                        constants
                            .filter(|_| is_listed(&operands[at]))
                            .map_or_else(|| value(&operands[at]), |all| all[at].to_string())
                    },
                )
            };
            (0..self.rank).rev().map(entry).collect::<Vec<_>>().join(", ")
        };
        let shape = format!("{}{element}", "2x".repeat(self.rank));
        let (global, lds, barrier) = (
            format!("memref<{shape}, {GLOBAL}>"),
            format!("memref<{shape}, {LDS}>"),
            format!("memref<16x{}, {LDS}>", self.barrier),
        );
        let (mut base, mut indices, mut types) = (format!("!amdgpu.tdm_base<{element}>"), String::new(), String::new());
        if let Some((count, width)) = self.gather {
            let lanes: Vec<String> = (0..count).map(|lane| format!("%indices{lane}")).collect();
            (base, indices, types) = (
                format!("!amdgpu.tdm_gather_base<{element}, i{width}>"),
                "[%indices]".into(),
                format!(", vector<{count}xi{width}>"),
            );
            lines.push(format!("%indices = vector.from_elements {} : vector<{count}xi{width}>", lanes.join(", ")));
        }
        let mut clauses = String::new();
        for clause in &self.clauses {
            let (text, needs) = match clause {
                Clause::Pad => ("padShared(%pad_amount0 every %pad_interval0)".into(), None),
                Clause::Mask => (
                    "workgroupMask %mask".into(),
                    Some("%mask = llvm.bitcast %workgroup_mask0 : i16 to vector<16xi1>".into()),
                ),
                Clause::Timeout => ("earlyTimeout %early_timeout0".into(), None),
                Clause::Barrier => (
                    format!("atomicBarrier(%barrier[%atomic_barrier_indices0] : {barrier})"),
                    Some(format!("%barrier = memref.alloc() : {barrier}")),
                ),
                Clause::Iterate => ("iterate %global_increment0, %lds_increment0, %iteration_count0".into(), None),
            };
            let _ = write!(clauses, " {text}");
            lines.extend::<Option<String>>(needs);
        }
        lines.splice(0..0, [format!("%global = memref.alloc() : {global}"), format!("%lds = memref.alloc() : {lds}")]);
        lines.extend([
            format!("%base = {} %global[{}], %lds[{}] : {global}, {lds} -> {base}", self.base_op(), list("global_indices"), list("lds_indices")),
            format!(
                "%descriptor = {} %base{indices} globalSize [{}] globalStride [{}] sharedSize [{}]{clauses} : {base}{types} -> !amdgpu.tdm_descriptor",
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
}
