//! The sets of rewrite patterns that a schedule can apply. Most are in no pass.

use super::script::{Script, boolean, transform};
use plumb_ir::{Attr, Block, Op, Type};

/// The start of an op's name, and the sets that work on such ops.
pub(super) const SETS: &[(&str, &[&str])] = &[
    (
        "linalg.yield",
        &[
            "linalg.erase_unnecessary_inputs",
            "linalg.fold_add_into_dest",
            "linalg.fold_unit_extent_dims_via_reshapes",
            "linalg.fold_unit_extent_dims_via_slices",
            "linalg.tiling_canonicalization",
        ],
    ),
    (
        "linalg.pack",
        &[
            "canonicalization",
            "linalg.decompose_pack_unpack",
            "linalg.fold_pack_unpack_into_empty",
            "tensor.fold_into_pack_and_unpack",
        ],
    ),
    ("affine.min", &["scf.for_loop_canonicalization", "canonicalization"]),
    ("memref.dealloc", &["memref.alloc_to_alloca"]),
    ("memref.reshape", &["memref.expand_ops"]),
    (
        "memref.subview",
        &["memref.extract_address_computations", "memref.expand_strided_metadata", "memref.fold_memref_alias_ops"],
    ),
    ("tensor.dim", &["memref.resolve_ranked_shaped_type_result_dims"]),
    ("tensor.concat", &["tensor.decompose_concat"]),
    ("tensor.empty", &["tensor.fold_tensor_empty"]),
    ("tensor.pad", &["linalg.decompose_pad", "linalg.pad_vectorization", "tensor.rewrite_as_constant"]),
    ("tensor.generate", &["tensor.rewrite_as_constant"]),
    (
        "tensor.extract_slice",
        &[
            "tensor.bubble_up_extract_slice",
            "tensor.fold_tensor_subset_ops",
            "tensor.merge_consecutive_insert_extract_slice",
            "tensor.drop_redundant_insert_slice_rank_expansion",
        ],
    ),
    ("tensor.insert_slice", &["tensor.merge_consecutive_insert_extract_slice", "tensor.reassociative_reshape_folding"]),
    ("tensor.collapse_shape", &["tensor.bubble_up_extract_slice", "tensor.reassociative_reshape_folding"]),
    (
        "vector.transfer",
        &[
            "vector.cast_away_vector_leading_one_dim",
            "vector.drop_inner_most_unit_dims_from_xfer_ops",
            "vector.lower_transfer",
            "vector.materialize_masks",
            "vector.rank_reducing_subview_patterns",
            "vector.split_transfer_full_partial",
            "vector.transfer_permutation_patterns",
            "vector.transfer_to_scf",
            "tensor.fold_tensor_subset_ops_into_vector_transfers",
        ],
    ),
    (
        "vector.broadcast",
        &[
            "vector.lower_broadcast",
            "vector.sink_ops",
            "vector.elementwise_to_vector",
            "vector.rewrite_narrow_types",
            "vector.drop_unit_dims_with_shape_cast",
        ],
    ),
    ("vector.bitcast", &["vector.lower_bitcast", "vector.rewrite_narrow_types"]),
    ("vector.from_elements", &["vector.unroll_from_elements"]),
    ("vector.to_elements", &["vector.unroll_to_elements"]),
    ("vector.mask", &["vector.lower_masked_transfers", "vector.lower_masks"]),
    (
        "vector.contract",
        &[
            "vector.lower_contraction",
            "vector.lower_contraction",
            "vector.cast_away_vector_leading_one_dim",
            "vector.fold_arith_extension",
        ],
    ),
    ("vector.create_mask", &["vector.lower_create_mask", "vector.lower_masks"]),
    ("vector.constant_mask", &["vector.lower_masks", "vector.cast_away_vector_leading_one_dim"]),
    ("vector.extract", &["vector.sink_ops", "vector.sink_mem_ops", "vector.cast_away_vector_leading_one_dim"]),
    ("vector.gather", &["vector.lower_gather"]),
    ("vector.interleave", &["vector.interleave_to_shuffle", "vector.lower_interleave"]),
    ("vector.multi_reduction", &["vector.reduction_to_contract", "vector.lower_multi_reduction"]),
    ("vector.outerproduct", &["vector.lower_outerproduct"]),
    ("vector.shape_cast", &["vector.lower_shape_cast"]),
    ("vector.transpose", &["vector.lower_transpose", "vector.sink_ops", "vector.drop_unit_dims_with_shape_cast"]),
];

/// A set, its enum option, and the values of that enum that keep a program's meaning.
const STRATEGIES: &[(&str, &str, &[i128])] = &[
    ("vector.lower_contraction", "lowering_strategy", &[0, 1, 2, 3]),
    ("vector.lower_multi_reduction", "lowering_strategy", &[0, 1]),
    ("vector.lower_transpose", "lowering_strategy", &[0, 1, 2, 3]),
    // The third kind takes every transfer to be in bounds.
    ("vector.split_transfer_full_partial", "split_transfer_strategy", &[1, 2]),
];

impl Script<'_, '_> {
    /// One set at a time, since two could undo each other for ever.
    pub(super) fn with_any_patterns(&mut self) -> Option<()> {
        let rows: Vec<_> = SETS.iter().filter(|row| self.may_have(row.0)).collect();
        let sets: Vec<&str> = rows.into_iter().flat_map(|row| row.1).copied().collect();
        let name = *sets.get(self.b.below(sets.len()))?;
        // This set often does not terminate, and each time that costs as much as some tens of cases.
        if name == "vector.split_transfer_full_partial" && !self.b.one_in(4) {
            return None;
        }
        let set = self.with_options(name);
        self.apply_patterns(set);
        Some(())
    }

    pub(super) fn lower_scans(&mut self) -> Option<()> {
        self.apply_patterns(transform("apply_patterns.vector.lower_scan", &[]));
        Some(())
    }

    fn with_options(&mut self, name: &str) -> Op {
        let set = transform(&format!("apply_patterns.{name}"), &[]);
        if let Some((_, option, kinds)) = STRATEGIES.iter().find(|row| row.0 == name) {
            return set.with(option, Attr::int(self.b.one_of(kinds), Type::I32));
        }
        match name {
            "tensor.rewrite_as_constant" => self.with_some_of(set, &["aggressive"]),
            "tensor.fold_tensor_empty" => set.with("fold_single_use_only", boolean(self.b.one_in(2))),
            "vector.lower_transfer" => set.with("max_transfer_rank", Attr::i64(self.b.between(1..=3))),
            "vector.transfer_to_scf" => set.with("full_unroll", boolean(self.b.one_in(2))),
            _ => set,
        }
    }

    fn apply_patterns(&mut self, set: Op) {
        let functions = self.all("func.func");
        let sets = Block { arguments: Vec::new(), ops: vec![set] };
        self.giving(transform("apply_patterns", &[functions]).with_regions(vec![sets.into()]), 0);
    }
}
