//! The sets of rewrite patterns that a schedule can apply. Most are in no pass.

use super::{Script, transform};
use plumb_ir::{Attr, Block, Op, Type};

/// The start of an op's name, and the sets that work on such ops.
const SETS: &[(&str, &[&str])] = &[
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
    ("linalg.pack", &["canonicalization", "linalg.fold_pack_unpack_into_empty", "tensor.fold_into_pack_and_unpack"]),
    ("memref.subview", &["memref.extract_address_computations"]),
    ("tensor.concat", &["tensor.decompose_concat"]),
    ("tensor.empty", &["tensor.fold_tensor_empty"]),
    ("tensor.pad", &["linalg.decompose_pad", "linalg.pad_vectorization", "tensor.rewrite_as_constant"]),
    ("tensor.generate", &["tensor.rewrite_as_constant"]),
    (
        "tensor.extract_slice",
        &[
            "tensor.bubble_up_extract_slice",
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
            "tensor.fold_tensor_subset_ops_into_vector_transfers",
        ],
    ),
    ("vector.broadcast", &["vector.lower_broadcast", "vector.sink_ops", "vector.drop_unit_dims_with_shape_cast"]),
    ("vector.bitcast", &["vector.lower_bitcast"]),
    ("vector.contract", &["vector.lower_contraction", "vector.cast_away_vector_leading_one_dim"]),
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

impl Script<'_, '_> {
    /// One set at a time, since two could undo each other for ever.
    pub(super) fn with_any_patterns(&mut self) {
        let has_vectorized = self.steps.iter().any(|step| step.name.contains("vectorize"));
        let applies = |start: &str| {
            self.b.module.has(|op| op.name.starts_with(start))
                || (has_vectorized && ["vector.transfer", "vector.multi_reduction"].contains(&start))
        };
        let sets: Vec<&str> = SETS.iter().filter(|row| applies(row.0)).flat_map(|row| row.1).copied().collect();
        for _ in 0..sets.len().min(1 + self.b.below(3)) {
            let mut set = transform(&format!("apply_patterns.{}", self.b.one_of(&sets)), &[]);
            // By default it copies through `linalg`, which the route would not lower.
            if set.name.ends_with("full_partial") {
                set = set.with("split_transfer_strategy", Attr::int(1, Type::I32));
            }
            if !self.b.lacking.rules_out(&set) {
                self.apply_patterns(vec![set]);
            }
        }
    }

    pub(super) fn apply_patterns(&mut self, sets: Vec<Op>) {
        let (functions, sets) = (self.all("func.func"), Block { arguments: Vec::new(), ops: sets });
        self.giving(transform("apply_patterns", &[functions]).with_regions(vec![sets.into()]), 0);
    }
}
